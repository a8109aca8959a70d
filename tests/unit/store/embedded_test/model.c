/* Seeded random writes and reads, against an array with a place for each possible key. */
#include "harness.h"

#include "base/arena.h"

enum { KEYS = 1500, CELLS = 3, TABLES = 2, STEPS = 250 };

typedef struct model_row {
    bool exists;
    sk_slice cells[CELLS]; /* data is NULL if unset */
} model_row;

typedef struct world {
    fixture *f;
    unsigned short seed[3];
    sk_arena arena;
    sk_slice keys[KEYS]; /* rising */
    size_t key_count;
    size_t largest_cell;
    uint8_t noise[80000];
    sk_stored_table tables[TABLES];
    model_row rows[TABLES][KEYS], committed[TABLES][KEYS];
    sk_session *session;
} world;

static size_t below(world *w, size_t limit)
{
    return (size_t)nrand48(w->seed) % limit;
}

static int compare_keys(const void *a, const void *b)
{
    return sk_slice_compare(*(const sk_slice *)a, *(const sk_slice *)b);
}

/* With `long_keys`, many share a prefix about as long as a block's bound may be. */
static void make_keys(world *w, bool long_keys)
{
    static const size_t prefixes[] = {0, 0, 0, 100, 495, 498, 499, 500, 501, 700};
    sk_buf key = {0};
    for (size_t i = 0; i < KEYS; i++) {
        size_t family = long_keys ? below(w, SK_COUNT(prefixes)) : 0;
        sk_buf_clear(&key);
        sk_buf_add(&key, sk_slice_of(w->noise + family, prefixes[family]));
        for (size_t size = 1 + below(w, 8); size--;)
            sk_buf_add_byte(&key, (uint8_t) "\0\1a\xff"[below(w, 4)]);
        if (long_keys && !below(w, 300)) sk_buf_add(&key, sk_slice_of(w->noise, 32000));
        w->keys[i] = sk_arena_copy(&w->arena, sk_buf_slice(&key));
    }
    sk_buf_free(&key);
    qsort(w->keys, KEYS, sizeof *w->keys, compare_keys);
    for (size_t i = 0; i < KEYS; i++)
        if (!i || !sk_slice_equal(w->keys[i], w->keys[w->key_count - 1]))
            w->keys[w->key_count++] = w->keys[i];
}

/* ---- Writes ---------------------------------------------------------------------------------- */

static sk_slice random_cell(world *w)
{
    return sk_slice_of(w->noise + below(w, 100), below(w, below(w, 100) ? 40 : w->largest_cell));
}

static const sk_check *random_check(bool *holds, world *w, const model_row *row, sk_arena *arena)
{
    sk_check *check = sk_arena_new(arena, sk_check, 1);
    check->cell = below(w, CELLS);
    check->absent = below(w, 2);
    sk_slice cell = row->cells[check->cell];
    check->bytes = below(w, 2) ? cell : random_cell(w);
    *holds = check->absent ? !cell.data : cell.data && sk_slice_equal(cell, check->bytes);
    return check;
}

/* Makes a mutation, applies it to the model, and returns the outcome that it must have. */
static sk_write_outcome random_mutation(sk_mutation *mutation, world *w, model_row *row,
                                        sk_arena *arena)
{
    bool holds = true;
    if (!below(w, 8)) mutation->check = random_check(&holds, w, row, arena);
    model_row after = *row;
    after.exists = true;
    sk_buf cells = {0};
    for (size_t i = 0, count = below(w, CELLS + 1); i < count; i++) {
        sk_cell_state state = below(w, 2) ? SK_CELL_SET : (sk_cell_state)below(w, 2);
        if (state != SK_CELL_UNSET) after.cells[i] = (sk_slice){0};
        if (state == SK_CELL_SET)
            sk_cells_add(&cells, after.cells[i] = random_cell(w));
        else
            sk_cells_add_empty(&cells, state);
    }
    mutation->cells = sk_arena_copy(arena, sk_buf_slice(&cells));
    sk_buf_free(&cells);
    if (holds) *row = mutation->remove ? (model_row){0} : after;
    return holds ? SK_APPLIED : SK_CONDITION_FAILED;
}

static void random_writes(world *w)
{
    static const size_t lengths[] = {1, 3, 60, KEYS}, gaps[] = {1, 1, 4, 150};
    static const size_t removed_percent[] = {0, 0, 30, 95, 100};
    sk_arena arena = {0};
    sk_write writes[TABLES];
    sk_write_outcome expected[TABLES][KEYS] = {0};
    for (size_t t = 0; t < TABLES; t++) {
        size_t length = lengths[below(w, 4)], gap = gaps[below(w, 4)];
        size_t removed = removed_percent[below(w, 5)], count = 0;
        sk_mutation *mutations = sk_arena_new(&arena, sk_mutation, length);
        size_t k = below(w, 6) ? below(w, w->key_count) : 0;
        for (; k < w->key_count && count < length; k += 1 + below(w, gap), count++) {
            mutations[count] = (sk_mutation){.key = w->keys[k], .remove = below(w, 100) < removed};
            expected[t][count] = random_mutation(&mutations[count], w, &w->rows[t][k], &arena);
        }
        writes[t] = (sk_write){&w->tables[t], mutations, count};
    }
    assert_ok(w->f, w->session->ops->mutate(w->session, writes, TABLES, &w->f->err));
    for (size_t t = 0; t < TABLES; t++)
        for (size_t i = 0; i < writes[t].count; i++)
            assert_int_equal(writes[t].mutations[i].outcome, expected[t][i]);
    sk_arena_free(&arena);
}

/* ---- Reads ----------------------------------------------------------------------------------- */

static void expect_row(sk_row row, sk_slice key, const model_row *expected)
{
    assert_true(sk_slice_equal(row.key, key));
    assert_int_equal(row.exists, expected->exists);
    for (size_t i = 0; i < CELLS; i++) {
        sk_slice bytes;
        sk_cell_state state = sk_cells_take(&bytes, &row.cells);
        assert_int_equal(state, expected->cells[i].data ? SK_CELL_SET : SK_CELL_UNSET);
        assert_true(sk_slice_equal(bytes, expected->cells[i]));
    }
    assert_int_equal(row.cells.size, 0);
}

/* The reader must yield the rows of these key numbers. Closes it. */
static void expect_rows(world *w, sk_reader *reader, const model_row *table, const size_t *wanted,
                        size_t total)
{
    sk_row rows[100];
    size_t seen = 0, count;
    do {
        size_t capacity = 1 + below(w, SK_COUNT(rows));
        assert_ok(w->f, sk_read(rows, &count, capacity, reader, &w->f->err));
        assert_in_range(count, 0, SK_MIN(capacity, total - seen));
        for (size_t i = 0; i < count && seen < total; i++, seen++)
            expect_row(rows[i], w->keys[wanted[seen]], &table[wanted[seen]]);
    } while (count);
    assert_int_equal(seen, total);
    sk_reader_close(reader);
}

static void random_scan(world *w, sk_session *session, size_t t, const model_row *table)
{
    static const size_t spans[] = {3, 40, 400, 100 * KEYS};
    sk_key_range ranges[30];
    sk_scan scan = {.table = &w->tables[t], .ranges = ranges, .reverse = below(w, 2)};
    size_t wanted[KEYS] = {0}, total = 0, span = spans[below(w, 4)];
    size_t k = below(w, 2) ? below(w, w->key_count) : 0;
    for (; k < w->key_count && scan.range_count < SK_COUNT(ranges); k += below(w, span)) {
        size_t end = k + 1 + below(w, span);
        ranges[scan.range_count++] = (sk_key_range){
            k ? w->keys[k] : (sk_slice){0}, end < w->key_count ? w->keys[end] : (sk_slice){0}};
        for (; k < SK_MIN(end, w->key_count); k++)
            if (table[k].exists) wanted[total++] = k;
    }
    for (size_t i = 0; scan.reverse && i < total / 2; i++) {
        size_t number = wanted[i];
        wanted[i] = wanted[total - 1 - i];
        wanted[total - 1 - i] = number;
    }
    sk_reader *reader;
    assert_ok(w->f, session->ops->scan(&reader, session, &scan, &w->f->err));
    expect_rows(w, reader, table, wanted, total);
}

static void random_get(world *w, sk_session *session, size_t t, const model_row *table)
{
    sk_slice keys[150];
    size_t wanted[150] = {0}, strides[] = {4, w->key_count}, stride = strides[below(w, 2)];
    sk_get get = {&w->tables[t], keys, below(w, 150)};
    for (size_t i = 0, k = below(w, w->key_count); i < get.key_count; i++) {
        k = (k + w->key_count - 1 + below(w, stride)) % w->key_count;
        keys[i] = w->keys[k];
        wanted[i] = k;
    }
    sk_reader *reader;
    assert_ok(w->f, session->ops->get(&reader, session, &get, &w->f->err));
    expect_rows(w, reader, table, wanted, get.key_count);
}

static void check_reads(world *w, sk_session *session, model_row rows[TABLES][KEYS])
{
    for (size_t t = 0; t < TABLES; t++) {
        random_scan(w, session, t, rows[t]);
        random_get(w, session, t, rows[t]);
        sk_size size;
        assert_ok(w->f, session->ops->measure(&size, session, &w->tables[t], &w->f->err));
        for (size_t k = 0; k < w->key_count; k++)
            size.rows -= rows[t][k].exists;
        assert_int_equal(size.rows, 0);
    }
}

/* ---- The test -------------------------------------------------------------------------------- */

static void random_step(world *w)
{
    random_writes(w);
    size_t choice = below(w, 20);
    if (choice < 5) {
        assert_ok(w->f, sk_session_commit(w->session, &w->f->err));
        memcpy(w->committed, w->rows, sizeof w->rows);
    } else if (choice == 5) {
        w->session->ops->transactions->rollback(w->session);
        memcpy(w->rows, w->committed, sizeof w->rows);
    } else if (choice == 6) {
        sk_session_end(w->session);
        reopen(w->f, NULL);
        w->session = begin(w->f, SK_WRITE);
        memcpy(w->rows, w->committed, sizeof w->rows);
    }
    check_reads(w, w->session, w->rows);
    sk_session *snapshot = begin(w->f, SK_READ);
    check_reads(w, snapshot, w->committed);
    sk_session_end(snapshot);
}

static void run(fixture *f, unsigned short seed, bool long_keys, size_t largest_cell)
{
    world *w = test_calloc(1, sizeof *w);
    w->f = f;
    w->seed[1] = seed;
    w->largest_cell = largest_cell;
    for (size_t i = 0; i < sizeof w->noise; i++)
        w->noise[i] = (uint8_t)below(w, 256);
    make_keys(w, long_keys);
    w->session = begin(f, SK_WRITE);
    for (size_t t = 0; t < TABLES; t++) {
        w->tables[t].name = "random";
        assert_ok(f, w->session->ops->create_table(w->session, &w->tables[t], &f->err));
    }
    assert_ok(f, sk_session_commit(w->session, &f->err));
    for (size_t i = 0; i < STEPS; i++)
        random_step(w);
    sk_session_end(w->session);
    sk_arena_free(&w->arena);
    test_free(w);
}

static void agrees_with_the_model_on_small_rows(void **state)
{
    for (unsigned short seed = 1; seed <= 3; seed++)
        run(*state, seed, false, 200);
}

static void agrees_with_the_model_on_rows_larger_than_a_block(void **state)
{
    run(*state, 4, false, 6000);
    run(*state, 5, false, 75000);
}

static void agrees_with_the_model_on_long_keys(void **state)
{
    run(*state, 6, true, 200);
    run(*state, 7, true, 6000);
}

int run_model_tests(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(agrees_with_the_model_on_small_rows),
        STORE_TEST(agrees_with_the_model_on_rows_larger_than_a_block),
        STORE_TEST(agrees_with_the_model_on_long_keys),
    };
    return cmocka_run_group_tests_name("model", tests, NULL, NULL);
}
