#include "core/future.h"

#include <stdlib.h>

#include "core/entry.h"

/* Bounds on the work for one row in one index. Many states may share a key. */
enum { MAX_STATES = 8 * SK_MAX_PROSPECTS, MAX_STATE_BYTES = 1 << 30 };

/* ---- What indexes rely on -------------------------------------------------------------------- */

/* Adds the cells that a column is made from, and returns whether the row key has a part in it. */
static bool add_sources(sk_columns *cells, const sk_table *table, size_t number)
{
    const sk_column *column = &table->columns[number];
    if (column->source == SIDEKEY_FROM_CELL) sk_columns_add(cells, column->cell);
    bool in_key = sk_column_is_in_key(column);
    for (size_t i = 0; column->expr && i < table->column_count; i++)
        if (sk_columns_has(&column->inputs, i) && !table->columns[i].expr)
            in_key |= add_sources(cells, table, i);
    return in_key;
}

/* `bare` is a row with no cells. */
static void find_reliance(sk_reliance *out, const sk_table *table, const sk_index *index,
                          const sk_value *bare)
{
    out->dense = true;
    for (size_t i = 0; i < index->where_count; i++)
        if (!add_sources(&out->keyed, table, index->where[i].column))
            out->dense &= sk_restrictions_hold(&index->where[i], 1, bare);
    bool has_text = false; /* without any, a row has no document in a search index */
    for (size_t i = 0; i < index->key_count; i++) {
        size_t column = index->keys[i].column;
        bool in_key = add_sources(&out->keyed, table, column);
        has_text |= table->columns[column].codec.type.id == SK_TEXT &&
                    (in_key || !sk_is_null(&bare[column]));
    }
    out->dense &= has_text || !sk_index_is_search(index);
    out->cells = out->keyed;
    for (size_t i = 0; i < index->covered_count; i++)
        add_sources(&out->cells, table, index->covered[i]);
}

sk_status sk_planner_find_reliances(sk_planner *planner, sk_error *err)
{
    if (planner->reliances) return SIDEKEY_OK;
    const sk_table *table = planner->table;
    sk_reliance *reliances = sk_arena_new(&planner->lasting, sk_reliance, table->index_count);
    sk_row_decode(planner->before, NULL, &planner->decoder, sk_slice_str("?"), (sk_slice){0},
                  &planner->scratch);
    if (!reliances || planner->scratch.failed) return sk_no_memory(err);
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_planner_covers(planner, i))
            find_reliance(&reliances[i], table, &table->indexes[i], planner->before);
    planner->reliances = reliances;
    return SIDEKEY_OK;
}

/* ---- Futures --------------------------------------------------------------------------------- */

/* Whether the cell is the same for all time. */
static bool is_constant(sk_prospects cell)
{
    if (!cell.count) return true;
    const sk_prospect *last = &cell.list[cell.count - 1];
    for (const sk_prospect *above = cell.list; above < last; above++)
        if (!sk_slice_equal(above->value, last->value)) return false;
    return last->sure && last->expiry == SK_NEVER;
}

static bool existence_is_constant(const sk_future *future)
{
    return future->lasts || future->end == SK_ALREADY;
}

static const sk_slice *likely_value(sk_prospects cell)
{
    for (size_t i = 0; i < cell.count; i++)
        if (cell.list[i].sure) return &cell.list[i].value;
    return NULL;
}

/* Packs the next cell, which NULL leaves unset. *end is where the last set one ends. */
static void pack(sk_buf *cells, size_t *end, const sk_slice *value)
{
    if (value) {
        sk_cells_add(cells, *value);
        *end = cells->size;
    } else {
        sk_cells_add_empty(cells, SK_CELL_UNSET);
    }
}

sk_status sk_future_finish(sk_future *future, sk_planner *planner, sk_error *err)
{
    sk_buf *packed = &planner->packed;
    size_t end = 0;
    sk_buf_clear(packed);
    future->still = existence_is_constant(future);
    for (size_t i = 0; i < planner->table->stored.cell_count; i++) {
        pack(packed, &end, likely_value(future->cells[i]));
        future->still &= is_constant(future->cells[i]);
    }
    sk_slice cells = sk_arena_copy(&planner->kept, sk_slice_of(packed->data, end));
    future->likely = (sk_row_state){future->end != SK_ALREADY, cells};
    return packed->failed || !cells.data ? sk_no_memory(err) : SIDEKEY_OK;
}

static bool is_firm(const sk_future *future, const sk_planner *planner, size_t index)
{
    if (future->still) return true;
    const sk_reliance *reliance = &planner->reliances[index];
    for (size_t i = 0; i < planner->table->stored.cell_count; i++)
        if (sk_columns_has(&reliance->cells, i) && !is_constant(future->cells[i])) return false;
    return !reliance->dense || existence_is_constant(future);
}

/* ---- Outlooks: all the entries that a row needs, as steps with `key` and `cells` ------------- */

static size_t count_of(const sk_buf *outlook)
{
    return outlook->size / sizeof(sk_index_step);
}

static sk_index_step *steps_of(const sk_buf *outlook)
{
    return (sk_index_step *)outlook->data;
}

static sk_status keep(sk_buf *outlook, sk_planner *planner, sk_index_step step, sk_error *err)
{
    step.key = sk_arena_copy(&planner->kept, step.key);
    step.cells = sk_arena_copy(&planner->kept, step.cells);
    sk_buf_add(outlook, sk_slice_of(&step, sizeof step));
    return outlook->failed || planner->kept.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* What one cell may show at one time, and which of that the state in hand has. */
typedef struct dial {
    size_t cell;
    const sk_slice **options; /* all different; NULL stands for no value */
    size_t count, at;
} dial;

/* Goes through the states that matter to one index's keys. */
typedef struct walk {
    sk_planner *planner;
    sk_slice row_key;
    size_t index;
    sk_buf *outlook;
    size_t first_step; /* of this index */
    dial *dials;       /* by rising cell */
    size_t dial_count;
    size_t states, bytes;
} walk;

static sk_status too_many(const walk *self, sk_error *err)
{
    return sk_fail(err, SIDEKEY_LIMIT,
                   "the row's versions may give it more than %d keys in index %s", SK_MAX_PROSPECTS,
                   self->planner->table->indexes[self->index].name);
}

static sk_status make_dials(walk *self, const sk_future *future, sk_error *err)
{
    sk_planner *planner = self->planner;
    const sk_columns *keyed = &planner->reliances[self->index].keyed;
    size_t cell_count = planner->table->stored.cell_count, count = 0;
    for (size_t i = 0; i < cell_count; i++)
        count += sk_columns_has(keyed, i);
    self->dials = sk_arena_new(&planner->kept, dial, count);
    if (!self->dials) return sk_no_memory(err);
    for (size_t i = 0; i < cell_count; i++) {
        if (!sk_columns_has(keyed, i)) continue;
        if (future->cells[i].count > SK_MAX_PROSPECTS) return too_many(self, err);
        const sk_slice **options =
            sk_arena_new(&planner->kept, const sk_slice *, future->cells[i].count + 1);
        if (!options) return sk_no_memory(err);
        self->dials[self->dial_count++] = (dial){i, options};
    }
    return SIDEKEY_OK;
}

/* Sets the options at `time`, and returns when the cell may gain others. Until then it can only
 * lose some, which makes no new state. */
static int64_t set_dial(dial *self, sk_prospects cell, int64_t time)
{
    self->count = self->at = 0;
    for (size_t i = 0; i < cell.count; i++) {
        const sk_prospect *prospect = &cell.list[i];
        if (prospect->expiry <= time) continue;
        size_t same = 0;
        while (same < self->count && !sk_slice_equal(*self->options[same], prospect->value))
            same++;
        if (same == self->count) self->options[self->count++] = &prospect->value;
        if (prospect->sure) return prospect->expiry;
    }
    self->options[self->count++] = NULL;
    return SK_NEVER;
}

/* Moves to the next state; false after the last. */
static bool turn_dials(walk *self)
{
    for (size_t i = 0; i < self->dial_count; i++) {
        if (++self->dials[i].at < self->dials[i].count) return true;
        self->dials[i].at = 0;
    }
    return false;
}

static sk_status add_hint(walk *self, sk_slice key, sk_error *err)
{
    size_t count = count_of(self->outlook);
    for (size_t i = self->first_step; i < count; i++)
        if (sk_slice_equal(steps_of(self->outlook)[i].key, key)) return SIDEKEY_OK;
    if (count - self->first_step == SK_MAX_PROSPECTS) return too_many(self, err);
    return keep(self->outlook, self->planner, (sk_index_step){self->index, key, sk_entry_hint()},
                err);
}

static sk_status add_state(walk *self, sk_error *err)
{
    sk_planner *planner = self->planner;
    sk_buf *packed = &planner->packed;
    sk_buf_clear(packed);
    for (size_t cell = 0, next = 0, end; next < self->dial_count; cell++) {
        const dial *own = self->dials[next].cell == cell ? &self->dials[next++] : NULL;
        pack(packed, &end, own ? own->options[own->at] : NULL);
    }
    SK_TRY(sk_buf_check(packed, err));
    self->bytes += packed->size;
    if (++self->states > MAX_STATES || self->bytes > MAX_STATE_BYTES) return too_many(self, err);

    const sk_index *index = &planner->table->indexes[self->index];
    sk_arena_reset(&planner->scratch);
    sk_buf_clear(&planner->bytes);
    sk_row_decode(planner->before, NULL, &planner->decoder, self->row_key, sk_buf_slice(packed),
                  &planner->scratch);
    if (sk_entry_exists(index, planner->before))
        sk_entry_add_key(&planner->bytes, planner->table, index, planner->before, self->row_key);
    if (planner->scratch.failed || planner->bytes.failed) return sk_no_memory(err);
    return planner->bytes.size ? add_hint(self, sk_buf_slice(&planner->bytes), err) : SIDEKEY_OK;
}

static sk_status add_hints(walk *self, const sk_future *future, sk_error *err)
{
    SK_TRY(make_dials(self, future, err));
    for (int64_t time = SK_ALREADY, next; time < future->end; time = next) {
        next = SK_NEVER;
        for (dial *each = self->dials; each < self->dials + self->dial_count; each++) {
            int64_t change = set_dial(each, future->cells[each->cell], time);
            next = SK_MIN(next, change);
        }
        do
            SK_TRY(add_state(self, err));
        while (turn_dials(self));
    }
    return SIDEKEY_OK;
}

/* If `lenient`, an index in which the row has too many keys is left out. */
static sk_status foresee(sk_buf *outlook, sk_planner *planner, sk_slice row_key,
                         const sk_future *future, bool lenient, sk_error *err)
{
    sk_buf_clear(outlook);
    for (size_t i = 0; i < planner->table->index_count; i++) {
        if (!sk_planner_covers(planner, i) || is_firm(future, planner, i)) continue;
        walk self = {planner, row_key, i, outlook, count_of(outlook)};
        sk_status status = add_hints(&self, future, err);
        if (status == SIDEKEY_LIMIT && lenient)
            outlook->size = self.first_step * sizeof(sk_index_step);
        else if (status)
            return status;
    }
    SK_TRY(sk_plan_in_full(planner, row_key, (sk_row_state){0}, future->likely, err));
    for (size_t i = 0; i < planner->step_count; i++)
        if (is_firm(future, planner, planner->steps[i].index))
            SK_TRY(keep(outlook, planner, planner->steps[i], err));
    return SIDEKEY_OK;
}

/* ---- Plans ----------------------------------------------------------------------------------- */

static int compare_steps(const void *a, const void *b)
{
    const sk_index_step *left = a, *right = b;
    if (left->index != right->index) return left->index < right->index ? -1 : 1;
    return sk_slice_compare(left->key, right->key);
}

static void sort(sk_buf *outlook)
{
    if (outlook->size)
        qsort(outlook->data, count_of(outlook), sizeof(sk_index_step), compare_steps);
}

static const sk_index_step *find(const sk_buf *outlook, const sk_index_step *wanted)
{
    if (!outlook->size) return NULL;
    return bsearch(wanted, outlook->data, count_of(outlook), sizeof *wanted, compare_steps);
}

/* A hint is put again by every write, since its own life counts from the last. */
static sk_status compare(sk_planner *planner, sk_buf *before, sk_buf *after, bool restate,
                         sk_error *err)
{
    sk_index_step *steps =
        sk_arena_new(&planner->kept, sk_index_step, count_of(before) + count_of(after));
    if (!steps) return sk_no_memory(err);
    sort(before);
    sort(after);
    planner->steps = steps;
    for (size_t i = 0; i < count_of(after); i++) {
        const sk_index_step *new = &steps_of(after)[i], *old = restate ? NULL : find(before, new);
        if (!old || sk_entry_flags(new->cells) || !sk_slice_equal(old->cells, new->cells))
            *steps++ = *new;
    }
    for (size_t i = 0; i < count_of(before); i++) {
        const sk_index_step *old = &steps_of(before)[i];
        if (!find(after, old)) *steps++ = (sk_index_step){.index = old->index, .retired = old->key};
    }
    planner->step_count = (size_t)(steps - planner->steps);
    sk_plan_strip(planner);
    return SIDEKEY_OK;
}

sk_status sk_plan_futures(sk_planner *planner, sk_slice row_key, const sk_future *before,
                          const sk_future *after, bool restate, sk_error *err)
{
    if (before->still && after->still && !restate)
        return sk_plan_lasting(planner, row_key, before->likely, after->likely, err);
    SK_TRY(sk_planner_find_reliances(planner, err));
    SK_TRY(foresee(&planner->old_outlook, planner, row_key, before, true, err));
    SK_TRY(foresee(&planner->new_outlook, planner, row_key, after, false, err));
    return compare(planner, &planner->old_outlook, &planner->new_outlook, restate, err);
}
