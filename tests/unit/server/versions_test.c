/* Plans against a small model of HBase, which knows nothing of prospects. Whatever the model shows,
 * after any flushes, compactions and expiries, must have an entry, and each settled entry must be
 * exactly what it shows. */
#include <stdio.h>

#include "unit/catalog/definitions.h"
#include "unit/server/calls.h"

#include "catalog/record.h"
#include "core/entry.h"
#include "core/versions.h"

enum { SEEDS = 1500, EVENTS = 40, MOST_CELLS = 3 * EVENTS, MOST_ENTRIES = 1024, ROOM = 64 << 10 };
enum { MEMSTORE = 0, FAMILY_COUNT = 2, DECLARED = 3 };

static const char TABLE[] = "CREATE TABLE t (k TEXT PRIMARY KEY, x TEXT, y TEXT, z TEXT FROM 'e:z',"
                            " g TEXT AS (coalesce(y, z)), h TEXT AS (k || x))";
static const index_spec INDEXES[] = {
    {"CREATE INDEX a ON t (x)"},
    {"CREATE INDEX b ON t (x) INCLUDE (z)", .more = ",\"skips_nulls\":true"},
    {"CREATE INDEX c ON t (y, z) WHERE x = 'p'"},
    {"CREATE INDEX d ON t (g) INCLUDE (x) WHERE g IS NOT NULL"},
    {"CREATE INDEX e ON t (h) WHERE h IS NOT NULL"},
    {"CREATE INDEX f ON t (k) WHERE z IS NULL"},
    {0},
};
static const char *const FAMILIES[] = {"d", "e"}, *const VALUES[] = {"p", "q", "\1"};
static const struct {
    size_t family;
    const char *qualifier;
} COLUMNS[] = {{0, "x"}, {0, "y"}, {1, "z"}, {1, "other"}, {0, "_sk"}};

typedef struct cell {
    size_t column; /* of a family's marker, only the family counts */
    uint8_t type;
    int64_t time, sequence, ttl_ms;
    const char *value;
    size_t file;
} cell;

typedef struct entry {
    size_t index;
    sk_slice key, value;
} entry;

typedef struct world {
    bench *b;
    void *room;
    sk_planner planner;
    uint32_t most_versions[FAMILY_COUNT];
    int64_t ttl_ms[FAMILY_COUNT], now, sequence;
    size_t files;
    cell cells[MOST_CELLS]; /* in the order written */
    size_t cell_count;
    entry entries[MOST_ENTRIES];
    size_t entry_count;
} world;

/* ---- HBase ----------------------------------------------------------------------------------- */

static size_t family_of(const cell *c)
{
    return COLUMNS[c->column].family;
}

static bool has_expired(const world *w, const cell *c)
{
    int64_t age = w->now - c->time, family_ttl = w->ttl_ms[family_of(c)];
    return (family_ttl && age > family_ttl) || (c->ttl_ms && age > c->ttl_ms);
}

static bool hides(const cell *marker, const cell *put)
{
    bool column = marker->column == put->column, family = family_of(marker) == family_of(put);
    switch (marker->type) {
    case DELETE: return column && put->time == marker->time;
    case DELETE_COLUMN: return column && put->time <= marker->time;
    case DELETE_FAMILY_VERSION: return family && put->time == marker->time;
    case DELETE_FAMILY: return family && put->time <= marker->time;
    default: return false;
    }
}

/* Sets each cell's rank among the versions that a scan of the chosen cells finds in its column, or
 * -1 if the scan passes it over. */
static void scan(int *ranks, const world *w, const bool *chosen)
{
    bool live[MOST_CELLS] = {0};
    for (size_t i = 0; i < w->cell_count; i++) {
        live[i] = chosen[i] && w->cells[i].type == PUT && !has_expired(w, &w->cells[i]);
        for (size_t j = 0; j < w->cell_count; j++)
            live[i] &= !chosen[j] || !hides(&w->cells[j], &w->cells[i]);
        for (size_t j = 0; j < i && live[i]; j++)
            live[j] &=
                w->cells[j].column != w->cells[i].column || w->cells[j].time != w->cells[i].time;
    }
    for (size_t i = 0; i < w->cell_count; i++) {
        ranks[i] = live[i] ? 0 : -1;
        for (size_t j = 0; j < w->cell_count && live[i]; j++)
            ranks[i] += live[j] && w->cells[j].column == w->cells[i].column &&
                        w->cells[j].time > w->cells[i].time;
    }
}

/* Rewrites what one family has in these files as the last of them or, from the memstore, as a new
 * one. */
static void rewrite(world *w, size_t family, size_t first, size_t last, bool major)
{
    bool chosen[MOST_CELLS] = {0};
    int ranks[MOST_CELLS] = {0};
    for (size_t i = 0; i < w->cell_count; i++)
        chosen[i] = family_of(&w->cells[i]) == family && w->cells[i].file >= first &&
                    w->cells[i].file <= last;
    scan(ranks, w, chosen);
    size_t kept = 0, file = last == MEMSTORE ? ++w->files : last;
    for (size_t i = 0; i < w->cell_count; i++) {
        cell c = w->cells[i];
        bool stays = c.type == PUT ? ranks[i] >= 0 && ranks[i] < (int)w->most_versions[family]
                                   : !major && !has_expired(w, &c);
        if (chosen[i]) c.file = file;
        if (chosen[i] && major) c.sequence = 0;
        if (!chosen[i] || stays) w->cells[kept++] = c;
    }
    w->cell_count = kept;
}

/* What a reader gets. It lives in the bench's text and in `times`. */
static sk_row_state shown(const world *w, int64_t times[DECLARED])
{
    bool all[MOST_CELLS];
    int ranks[MOST_CELLS] = {0};
    const cell *top[SK_COUNT(COLUMNS)] = {0};
    memset(all, true, sizeof all);
    scan(ranks, w, all);
    for (size_t i = 0; i < w->cell_count; i++)
        if (ranks[i] == 0) top[w->cells[i].column] = &w->cells[i];

    bool lingers = top[DECLARED] || (top[DECLARED + 1] && top[DECLARED + 1]->value[0] == 1);
    bool exists = lingers;
    sk_buf_clear(&w->b->text);
    for (size_t i = 0; i < DECLARED; i++) {
        exists |= top[i] != NULL;
        times[i] = top[i] ? top[i]->time : 0;
        if (top[i])
            sk_cells_add(&w->b->text, sk_slice_str(top[i]->value));
        else
            sk_cells_add_empty(&w->b->text, SK_CELL_UNSET);
    }
    return (sk_row_state){exists, sk_buf_slice(&w->b->text), times, lingers};
}

/* ---- The coprocessor and its indexes --------------------------------------------------------- */

static void list_cell(sk_buf *list, const world *w, const cell *c, int64_t sequence)
{
    size_t family = family_of(c);
    bool of_family = c->type == DELETE_FAMILY || c->type == DELETE_FAMILY_VERSION;
    add_family(list, FAMILIES[family], w->most_versions[family], w->ttl_ms[family]);
    add_cell(list, c->type, c->time, sequence, c->ttl_ms,
             of_family ? "" : COLUMNS[c->column].qualifier,
             sk_slice_str(c->type == PUT ? c->value : ""));
}

static entry *find_entry(world *w, size_t index, sk_slice key)
{
    for (entry *each = w->entries; each < w->entries + w->entry_count; each++)
        if (each->index == index && sk_slice_equal(each->key, key)) return each;
    return NULL;
}

static void apply_step(world *w, const plan_step *step, bool settles)
{
    entry *own = find_entry(w, step->place, step->key);
    if (!own && w->entry_count == MOST_ENTRIES) give_up("%s", "too many entries");
    if (!own) own = &w->entries[w->entry_count++];
    sk_slice value = settles && step->settling == SK_HOOK_PUT ? step->settled : step->announced;
    *own = (entry){step->place, sk_arena_copy(&w->b->arena, step->key),
                   sk_arena_copy(&w->b->arena, value)};
    if (settles && step->settling == SK_HOOK_ERASE) *own = w->entries[--w->entry_count];
}

static cell random_cell(world *w, bool plain)
{
    static const uint8_t MARKERS[] = {DELETE, DELETE, DELETE_COLUMN, DELETE_FAMILY_VERSION,
                                      DELETE_FAMILY};
    bench *b = w->b;
    cell c = {roll(b, SK_COUNT(COLUMNS)), PUT, .sequence = w->sequence};
    c.time = w->now + (int64_t)roll(b, 5) - 2;
    c.value = PICK(b, VALUES);
    if (!plain && !roll(b, 4))
        c.type = PICK(b, MARKERS);
    else if (!plain && !roll(b, 5))
        c.ttl_ms = 1 + (int64_t)roll(b, 8);
    return c;
}

/* One write in eight fails after it has announced. */
static void write_some(world *w)
{
    sk_buf parts[PART_COUNT] = {0}, rows = {0}, plan = {0};
    size_t count = 1 + roll(w->b, 3);
    w->sequence++;
    for (size_t i = 0; i < w->cell_count; i++)
        list_cell(&parts[STORED_PART], w, &w->cells[i], w->cells[i].sequence);
    for (size_t i = w->cell_count; i < w->cell_count + count; i++) {
        w->cells[i] = random_cell(w, false);
        list_cell(&parts[WRITTEN_PART], w, &w->cells[i], WRITTEN);
    }
    add_row(&rows, sk_slice_str("row"), parts);
    assert_int_equal(sk_hook_plan(&plan, w->room, sk_buf_slice(&rows), &w->b->err), SIDEKEY_OK);

    bool lands = roll(w->b, 8);
    sk_slice rest = sk_buf_slice(&plan);
    plan_item item;
    assert_true(take_item(&item, &rest));
    assert_int_equal(item.verdict, SK_HOOK_PROCEED);
    for (plan_step step; take_step(&step, &rest);)
        apply_step(w, &step, lands);
    if (lands) w->cell_count += count;
    sk_buf_free(&rows);
    sk_buf_free(&plan);
}

/* Returns how many entries are settled. */
static size_t check_entries(world *w, uint64_t seed)
{
    int64_t times[DECLARED];
    sk_planner *due = &w->planner;
    assert_int_equal(
        sk_plan_lasting(due, sk_slice_str("row"), (sk_row_state){0}, shown(w, times), &w->b->err),
        SIDEKEY_OK);
    for (size_t i = 0; i < due->step_count; i++)
        if (!find_entry(w, due->steps[i].index, due->steps[i].key))
            give_up("seed %d: index %zu lacks an entry", (int)seed, due->steps[i].index);

    size_t settled = 0;
    for (const entry *each = w->entries; each < w->entries + w->entry_count; each++) {
        if (each->value.data[0]) continue;
        const sk_slice *planned = sk_planned_cells(due, each->index, each->key);
        sk_slice cells = planned ? *planned : (sk_slice){0}, value;
        sk_cells_take(&value, &cells);
        if (!sk_slice_equal(value, each->value))
            give_up("seed %d: index %zu has a wrong settled entry", (int)seed, each->index);
        settled++;
    }
    return settled;
}

static world *start_world(bench *b, uint64_t seed, bool expires)
{
    sk_arena_reset(&b->arena);
    world *w = sk_arena_new(&b->arena, world, 1);
    void *room = sk_arena_alloc(&b->arena, ROOM);
    if (!w || !room) give_up("%s", "out of memory");
    b->random = seed;
    w->b = b;
    w->room = room;
    w->now = 100;
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        w->most_versions[i] = 1 + (uint32_t)roll(b, 3);
        w->ttl_ms[i] = expires && roll(b, 3) ? 4 + (int64_t)roll(b, 12) : 0;
    }
    char ttls[64] = "";
    if (expires)
        snprintf(ttls, sizeof ttls, ",\"ttl_ms\":[%d,%d,%d]", (int)w->ttl_ms[0], (int)w->ttl_ms[0],
                 (int)w->ttl_ms[1]);
    sk_buf record = {0}, summary = {0};
    add_record(&record, TABLE, ttls, INDEXES);
    if (sk_hook_compile(&summary, room, ROOM, sk_buf_slice(&record), &b->err) ||
        sk_record_read(&b->table, &b->arena, sk_buf_slice(&record), &b->err) ||
        sk_planner_init(&w->planner, &b->table, NULL, false, &b->err))
        give_up("%s", b->err.message);
    sk_buf_free(&record);
    sk_buf_free(&summary);
    return w;
}

static void happen(world *w)
{
    bench *b = w->b;
    size_t family = roll(b, FAMILY_COUNT), first = 1 + roll(b, w->files);
    switch (roll(b, 8)) {
    case 0: rewrite(w, family, MEMSTORE, MEMSTORE, false); break;
    case 1: rewrite(w, family, first, SK_MAX(SK_MIN(first + 2, w->files), first), false); break;
    case 2:
        if (roll(b, 2)) rewrite(w, family, MEMSTORE, MEMSTORE, false);
        if (w->files) rewrite(w, family, 1, w->files, true);
        break;
    case 3:
    case 4: w->now += (int64_t)roll(b, 6); break;
    default: write_some(w);
    }
}

/* ---- Tests ----------------------------------------------------------------------------------- */

static void entries_hold_through_all_that_hbase_does(void **state)
{
    size_t settled = 0, all = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        world *w = start_world(*state, seed, seed % 2);
        for (size_t i = 0; i < EVENTS; i++) {
            happen(w);
            settled += check_entries(w, seed);
            all += w->entry_count;
        }
        sk_planner_free(&w->planner);
    }
    assert_in_range(settled, all / 20, all - all / 20); /* both kinds are common */
}

static void assert_same_plan(const sk_planner *a, const sk_planner *b)
{
    assert_int_equal(a->step_count, b->step_count);
    for (size_t i = 0; i < a->step_count; i++) {
        const sk_slice *cells = sk_planned_cells(b, a->steps[i].index, a->steps[i].key);
        assert_true(cells && sk_slice_equal(*cells, a->steps[i].cells));
    }
}

/* Verification plans from what a reader sees, and must find the coprocessor's entries right. */
static void plain_rows_get_the_entries_that_clients_plan(void **state)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        world *w = start_world(*state, seed, seed % 4);
        sk_error *err = &w->b->err;
        sk_buf list = {0};
        for (size_t count = roll(w->b, 7); w->cell_count < count; w->cell_count++) {
            w->sequence++;
            w->cells[w->cell_count] = random_cell(w, true);
            list_cell(&list, w, &w->cells[w->cell_count], w->sequence);
        }
        int64_t times[DECLARED];
        sk_slice key = sk_slice_str("row");
        sk_planner versions;
        assert_int_equal(sk_planner_init(&versions, &w->b->table, NULL, false, err), SIDEKEY_OK);
        assert_int_equal(sk_plan_versions(&versions, key, (sk_slice){0}, sk_buf_slice(&list), err),
                         SIDEKEY_OK);
        assert_int_equal(sk_plan(&w->planner, key, (sk_row_state){0}, shown(w, times), err),
                         SIDEKEY_OK);
        assert_same_plan(&versions, &w->planner);
        sk_planner_free(&versions);
        sk_planner_free(&w->planner);
        sk_buf_free(&list);
    }
}

static void bad_values_are_those_of_the_likely_row(void **state)
{
    world *w = start_world(*state, 1, false);
    sk_buf *list = &w->b->text;
    add_family(list, "d", 3, 0);
    add_cell(list, PUT, 9, 2, 5, "x", sk_slice_str("\xff"));
    add_cell(list, PUT, 8, 1, 0, "x", sk_slice_str("p"));
    add_cell(list, PUT, 9, 2, 5, "y", sk_slice_str("p"));
    add_cell(list, PUT, 8, 1, 0, "y", sk_slice_str("\xff"));
    assert_int_equal(sk_plan_versions(&w->planner, sk_slice_str("row"), (sk_slice){0},
                                      sk_buf_slice(list), &w->b->err),
                     SIDEKEY_OK);
    assert_int_equal(w->planner.bad_count, 1);
    assert_true(sk_columns_has(&w->planner.bad, 1));
    sk_planner_free(&w->planner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(entries_hold_through_all_that_hbase_does),
        BENCH_TEST(plain_rows_get_the_entries_that_clients_plan),
        BENCH_TEST(bad_values_are_those_of_the_likely_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
