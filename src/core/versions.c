#include "core/versions.h"

#include <stdlib.h>

#include "core/stamp.h"

/* HBase's types of cell, and the byte that starts a family. */
enum {
    FAMILY = 0,
    PUT = 4,
    DELETE = 8,
    DELETE_FAMILY_VERSION = 10,
    DELETE_COLUMN = 12,
    DELETE_FAMILY = 14,
};

enum { UNCOVERED = -1 }; /* below every sequence */

/* The highest sequences among the markers met so far, on a way down the timestamps. */
typedef struct cover {
    int64_t time;
    int64_t exactly; /* of those that cover that timestamp alone */
    int64_t onwards; /* of those that cover all from it down */
} cover;

typedef struct version {
    sk_cell_name name;
    sk_slice value;
    uint8_t type;
    uint32_t most_versions;
    int64_t time, sequence, expiry;
    cover so_far; /* of a family's marker: what it and those above it cover */
} version;

/* Versions in order. */
typedef struct run {
    version **at;
    size_t count;
} run;

/* ---- Parsing --------------------------------------------------------------------------------- */

typedef struct parser {
    sk_slice rest;
    bool in_family;
    sk_slice family;
    uint64_t most_versions, ttl_ms;
} parser;

static bool take_family(parser *self)
{
    self->in_family = true;
    return sk_take_sized32(&self->family, &self->rest) &&
           sk_take_be(&self->most_versions, &self->rest, 4) &&
           sk_take_be(&self->ttl_ms, &self->rest, 8);
}

static bool is_cell_type(uint64_t type)
{
    return type == PUT || type == DELETE || type == DELETE_FAMILY_VERSION ||
           type == DELETE_COLUMN || type == DELETE_FAMILY;
}

static bool take_cell(version *out, parser *self, uint64_t type, const int64_t *restamp)
{
    uint64_t time, sequence, ttl_ms;
    if (!self->in_family || !is_cell_type(type) || !sk_take_be(&time, &self->rest, 8) ||
        !sk_take_be(&sequence, &self->rest, 8) || !sk_take_be(&ttl_ms, &self->rest, 8) ||
        !sk_take_sized32(&out->name.qualifier, &self->rest) ||
        !sk_take_sized32(&out->value, &self->rest))
        return false;
    out->name.family = self->family;
    out->type = (uint8_t)type;
    out->most_versions = (uint32_t)SK_MAX(self->most_versions, 1);
    out->time = restamp ? *restamp : (int64_t)time;
    out->sequence = SK_MAX((int64_t)sequence, 0);
    int64_t own = sk_expiry_of(out->time, (int64_t)ttl_ms);
    out->expiry = SK_MIN(own, sk_expiry_of(out->time, (int64_t)self->ttl_ms));
    return true;
}

/* Adds the list's cells to `out`, or returns false if it is malformed. */
static bool parse(sk_buf *out, sk_slice list, const int64_t *restamp)
{
    parser self = {list};
    for (uint64_t type; sk_take_be(&type, &self.rest, 1);) {
        version cell = {0};
        if (type == FAMILY ? !take_family(&self) : !take_cell(&cell, &self, type, restamp))
            return false;
        if (type != FAMILY) sk_buf_add(out, sk_slice_of(&cell, sizeof cell));
    }
    return true;
}

/* ---- Order ----------------------------------------------------------------------------------- */

#define RISING(a, b) (((a) > (b)) - ((a) < (b)))

static bool covers_family(const version *cell)
{
    return cell->type == DELETE_FAMILY || cell->type == DELETE_FAMILY_VERSION;
}

/* Within a family, its markers come first. Then come its columns. */
static int compare_groups(const version *a, const version *b)
{
    int order = sk_slice_compare(a->name.family, b->name.family);
    if (order) return order;
    if (covers_family(a) || covers_family(b)) return covers_family(b) - covers_family(a);
    return sk_slice_compare(a->name.qualifier, b->name.qualifier);
}

/* Within a group the newest come first, and at one timestamp the markers. */
static int compare_versions(const void *left, const void *right)
{
    const version *a = *(version *const *)left, *b = *(version *const *)right;
    int order = compare_groups(a, b);
    if (!order) order = RISING(b->time, a->time);
    if (!order) order = RISING(b->type, a->type);
    if (!order) order = RISING(b->sequence, a->sequence);
    return order ? order : RISING(b, a);
}

static run take_group(run *all)
{
    run group = {all->at, 1};
    while (group.count < all->count && compare_groups(all->at[0], all->at[group.count]) == 0)
        group.count++;
    *all = (run){all->at + group.count, all->count - group.count};
    return group;
}

/* ---- Markers --------------------------------------------------------------------------------- */

static const cover NO_COVER = {0, UNCOVERED, UNCOVERED};

static void meet(cover *self, const version *marker)
{
    if (marker->time != self->time) *self = (cover){marker->time, UNCOVERED, self->onwards};
    bool onwards = marker->type == DELETE_COLUMN || marker->type == DELETE_FAMILY;
    int64_t *sequence = onwards ? &self->onwards : &self->exactly;
    *sequence = SK_MAX(*sequence, marker->sequence);
}

/* The highest sequence that covers a timestamp which is above none of those met. */
static int64_t covering(const cover *self, int64_t time)
{
    return time == self->time ? SK_MAX(self->exactly, self->onwards) : self->onwards;
}

static void meet_family_markers(run markers)
{
    cover so_far = NO_COVER;
    for (size_t i = 0; i < markers.count; i++) {
        meet(&so_far, markers.at[i]);
        markers.at[i]->so_far = so_far;
    }
}

static int64_t family_covering(run markers, int64_t time)
{
    size_t low = 0, high = markers.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (markers.at[middle]->time >= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? covering(&markers.at[low - 1]->so_far, time) : UNCOVERED;
}

/* ---- Columns --------------------------------------------------------------------------------- */

typedef struct column {
    sk_cell_name name;
    sk_prospects prospects;
    int64_t end;        /* the latest expiry among its prospects, ... */
    int64_t sure_until; /* ... and among the sure ones */
    bool declared;
} column;

static void add_prospect(column *self, sk_prospect new)
{
    if (new.expiry <= self->sure_until) return;
    self->end = SK_MAX(self->end, new.expiry);
    if (new.sure) self->sure_until = new.expiry;

    sk_prospects *known = &self->prospects;
    if (known->count > SK_MAX_PROSPECTS) return;
    for (size_t i = 0; !new.sure &&i < known->count; i++)
        if (known->list[i].expiry >= new.expiry && sk_slice_equal(known->list[i].value, new.value))
            return;
    known->list[known->count++] = new;
}

/* `room` holds a prospect for each of the cells. */
static column read_column(run cells, run family_markers, sk_prospect *room)
{
    column self = {cells.at[0]->name, {room, 0}, SK_ALREADY, SK_ALREADY};
    cover own = NO_COVER;
    const version *above = NULL;
    for (size_t i = 0, puts = 0; i < cells.count && self.sure_until != SK_NEVER; i++) {
        const version *cell = cells.at[i];
        if (cell->type != PUT) {
            meet(&own, cell);
            continue;
        }
        int64_t marker = family_covering(family_markers, cell->time);
        marker = SK_MAX(marker, covering(&own, cell->time));
        bool surplus = puts++ >= cell->most_versions || (above && above->time == cell->time);
        above = cell;
        if (marker < cell->sequence)
            add_prospect(&self,
                         (sk_prospect){cell->value, cell->expiry, marker == UNCOVERED && !surplus});
    }
    return self;
}

/* Returns how many columns there are. They come in the order of their names. */
static size_t read_columns(column *columns, sk_prospect *room, run all)
{
    size_t count = 0;
    run markers = {0};
    while (all.count) {
        run group = take_group(&all);
        const version *first = group.at[0];
        if (covers_family(first)) {
            meet_family_markers(markers = group);
            continue;
        }
        if (markers.count && !sk_slice_equal(markers.at[0]->name.family, first->name.family))
            markers.count = 0;
        columns[count] = read_column(group, markers, room);
        room += columns[count++].prospects.count;
    }
    return count;
}

static int compare_to_column(const void *name, const void *candidate)
{
    return sk_compare_cell_names(name, &((const column *)candidate)->name);
}

/* ---- Rows ------------------------------------------------------------------------------------ */

/* Counts a column that the table does not name. Clients cannot tell when such a cell expires, so
 * where any do, it is taken to go at any time or never, and their plans agree with these. */
static void count_undeclared(sk_future *future, const sk_table *table, const column *other)
{
    size_t living = other->prospects.count;
    if (table->stored.stamp_family.size &&
        sk_slice_equal(other->name.family, table->stored.stamp_family) &&
        sk_slice_equal(other->name.qualifier, sk_slice_str(SK_STAMP_QUALIFIER)) &&
        living <= SK_MAX_PROSPECTS) {
        for (size_t i = 0; i < other->prospects.count; i++) {
            sk_slice stamp = other->prospects.list[i].value;
            living -= !stamp.size || stamp.data[0] != SK_STAMP_LIVE;
        }
    }
    if (living) future->end = SK_NEVER;
    future->lasts |= !table->ttl_ms && other->sure_until == SK_NEVER &&
                     living == other->prospects.count && living <= SK_MAX_PROSPECTS;
}

static sk_status read_future(sk_future *future, sk_planner *planner, run all, sk_error *err)
{
    const sk_stored_table *table = &planner->table->stored;
    column *columns = sk_arena_alloc(&planner->kept, all.count * sizeof *columns);
    sk_prospect *room = sk_arena_alloc(&planner->kept, all.count * sizeof *room);
    sk_prospects *cells = sk_arena_new(&planner->kept, sk_prospects, table->cell_count);
    if (!columns || !room || !cells) return sk_no_memory(err);
    size_t count = read_columns(columns, room, all);

    future->cells = cells;
    for (size_t i = 0; i < table->cell_count; i++) {
        column *own = bsearch(&table->cells[i], columns, count, sizeof *own, compare_to_column);
        if (!own) continue;
        own->declared = true;
        cells[i] = own->prospects;
        future->end = SK_MAX(future->end, own->end);
        future->lasts |= own->sure_until == SK_NEVER;
    }
    for (size_t i = 0; i < count; i++)
        if (!columns[i].declared) count_undeclared(future, planner->table, &columns[i]);
    return sk_future_finish(future, planner, err);
}

sk_status sk_versions_read(sk_versions *out, sk_planner *planner, sk_slice stored, sk_slice written,
                           const int64_t *restamp, sk_error *err)
{
    *out = (sk_versions){SK_NO_FUTURE, INT64_MIN, INT64_MIN};
    sk_buf *parsed = &planner->versions;
    sk_buf_clear(parsed);
    if (!parse(parsed, stored, NULL) || !parse(parsed, written, restamp))
        return sk_fail(err, SIDEKEY_CORRUPT, "the list of a row's versions is malformed");
    SK_TRY(sk_buf_check(parsed, err));
    if (!parsed->data || !parsed->size) return SIDEKEY_OK;

    run all = {.count = parsed->size / sizeof(version)};
    all.at = sk_arena_alloc(&planner->kept, all.count * sizeof *all.at);
    if (!all.at) return sk_no_memory(err);
    for (size_t i = 0; i < all.count; i++) {
        version *cell = all.at[i] = (version *)parsed->data + i;
        int64_t *newest = cell->type == PUT ? &out->newest_put : &out->newest_marker;
        *newest = SK_MAX(*newest, cell->time);
    }
    qsort(all.at, all.count, sizeof *all.at, compare_versions);
    return read_future(&out->future, planner, all, err);
}

sk_status sk_plan_versions(sk_planner *planner, sk_slice row_key, sk_slice before, sk_slice after,
                           sk_error *err)
{
    sk_versions old, new;
    sk_arena_reset(&planner->kept);
    SK_TRY(sk_versions_read(&old, planner, before, (sk_slice){0}, NULL, err));
    SK_TRY(sk_versions_read(&new, planner, after, (sk_slice){0}, NULL, err));
    return sk_plan_futures(planner, row_key, &old.future, &new.future, false, err);
}
