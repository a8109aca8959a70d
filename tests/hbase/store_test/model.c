/* Seeded writes, gets and scans over several regions, against an array. */
#include "harness.h"

/* Keys come in pairs, "m" and a byte, and that with a zero, so that neighbours have none between.
 */
enum { KEYS = 512, ROUNDS = 40, READS = 25, MOST_RANGES = 12 };

typedef struct model_row {
    uint8_t key[3];
    sk_slice cells, stamp;
} model_row;

typedef struct model {
    harness *h;
    unsigned seed;
    int64_t version;
    model_row rows[KEYS];
} model;

static size_t pick(model *m, size_t bound)
{
    return (size_t)rand_r(&m->seed) % bound;
}

static sk_slice key_of(const model *m, size_t i)
{
    return i < KEYS ? sk_slice_of(m->rows[i].key, 2 + i % 2) : sk_slice_str("n");
}

static bool exists(const model_row *row)
{
    return row->cells.size || (row->stamp.size && row->stamp.data[0] == SK_STAMP_LIVE);
}

static sk_mutation random_mutation(model *m, size_t i)
{
    static const char *const changes[] = {"x,y,z", "p", ",q", ",,r", "-,s,-", "-,-,-", "t,-", ""};
    harness *h = m->h;
    sk_mutation mutation = {key_of(m, i), .remove = !pick(m, 4), .version = m->version};
    if (!mutation.remove) mutation.cells = packed(h, changes[pick(m, SK_COUNT(changes))]);
    if (pick(m, 2) || (!mutation.remove && !mutation.cells.size))
        mutation.stamp = text(h, "%c%zu", mutation.remove ? 2 : SK_STAMP_LIVE, pick(m, 1000));
    if (pick(m, 2)) return mutation;
    sk_check *check = sk_arena_new(&h->arena, sk_check, 1);
    assert_non_null(check);
    sk_slice guess = m->rows[pick(m, 4) ? i : pick(m, KEYS)].stamp;
    *check = (sk_check){SK_STAMP_CELL, !guess.size, guess};
    mutation.check = check;
    return mutation;
}

static void apply(model *m, model_row *row, const sk_mutation *mutation)
{
    bool holds = !mutation->check || sk_slice_equal(mutation->check->bytes, row->stamp);
    assert_int_equal(mutation->outcome, holds ? SK_APPLIED : SK_CONDITION_FAILED);
    if (!holds) return;
    sk_buf cells = {0};
    if (!mutation->remove) sk_cells_apply(&cells, row->cells, mutation->cells);
    if (mutation->remove || mutation->stamp.size) row->stamp = mutation->stamp;
    row->cells = sk_arena_copy(&m->h->arena, sk_buf_slice(&cells));
    sk_buf_free(&cells);
}

static void write_some(model *m)
{
    sk_mutation mutations[KEYS];
    size_t rows[KEYS], count = 0, stride = 1 + pick(m, 30);
    m->version += 2;
    for (size_t i = pick(m, stride); i < KEYS; i += 1 + pick(m, stride)) {
        rows[count] = i;
        mutations[count++] = random_mutation(m, i);
    }
    must(&m->h->own, write_rows(&m->h->own, &m->h->table, mutations, count));
    for (size_t i = 0; i < count; i++)
        apply(m, &m->rows[rows[i]], &mutations[i]);
}

static void expect_row(model *m, sk_stream *stream, size_t i, bool history)
{
    const sk_row *row = next_row(&m->h->own, stream);
    assert_slice(row->key, key_of(m, i));
    assert_int_equal(row->exists, exists(&m->rows[i]));
    assert_slice(row->cells, m->rows[i].cells);
    assert_int_equal(row->history != NULL, history);
    if (row->history) assert_slice(row->history->stamp, m->rows[i].stamp);
}

static void get_some(model *m)
{
    client *own = &m->h->own;
    size_t wanted[3 * KEYS], count = pick(m, 2) ? pick(m, 30) : pick(m, SK_COUNT(wanted));
    sk_slice keys[SK_COUNT(wanted)];
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(m, wanted[i] = pick(m, KEYS));
    sk_get get = {&m->h->table, keys, count, .history = pick(m, 2)};
    sk_stream stream = {0};
    must(own, own->session->ops->get(&stream.reader, own->session, &get, &own->err));
    for (size_t i = 0; i < count; i++)
        expect_row(m, &stream, wanted[i], get.history);
    assert_int_equal(drain(own, stream.reader), 0);
}

static void scan_some(model *m)
{
    client *own = &m->h->own;
    sk_key_range ranges[MOST_RANGES];
    bool inside[KEYS] = {0};
    size_t count = 0, most = 1 + pick(m, MOST_RANGES), span = pick(m, 2) ? 4 : KEYS / most;
    for (size_t i = pick(m, 3) ? pick(m, KEYS) : 0; i < KEYS && count < most; i += pick(m, span)) {
        size_t end = i + 1 + pick(m, span);
        ranges[count++] = (sk_key_range){i ? key_of(m, i) : (sk_slice){0},
                                         end <= KEYS ? key_of(m, end) : (sk_slice){0}};
        for (; i < end && i < KEYS; i++)
            inside[i] = true;
    }
    sk_scan scan = {&m->h->table, ranges, count, .reverse = pick(m, 2), .history = pick(m, 2)};
    static const sk_columns every_cell = {{(1 << CELLS) - 1}};
    if (pick(m, 2)) scan.only = &every_cell;
    scan.expected = pick(m, 2) * pick(m, 30);
    sk_stream stream = {0};
    must(own, own->session->ops->scan(&stream.reader, own->session, &scan, &own->err));
    size_t stop = pick(m, 5) ? KEYS : pick(m, KEYS);
    for (size_t step = 0; step < stop; step++) {
        size_t i = scan.reverse ? KEYS - 1 - step : step;
        if (inside[i] && exists(&m->rows[i])) expect_row(m, &stream, i, scan.history);
    }
    const sk_row *extra = NULL;
    if (stop == KEYS) must(own, sk_stream_next(&extra, &stream, &own->err));
    assert_null(extra);
    sk_reader_close(stream.reader);
}

void seeded_operations_match_a_model(void **state)
{
    const char *seed = getenv("SIDEKEY_SEED");
    model m = {*state, seed ? (unsigned)strtoul(seed, NULL, 10) : 1};
    m.version = m.h->ops->wall_ms(m.h->own.store);
    for (size_t i = 0; i < KEYS; i++)
        m.rows[i] = (model_row){{'m', (uint8_t)(i / 2)}};
    for (int round = 0; round < ROUNDS; round++) {
        write_some(&m);
        if (round % 15 == 5) java(&m.h->java, "flush %s:rows", m.h->space);
        get_some(&m);
        for (int i = 0; i < READS; i++)
            scan_some(&m);
    }
}
