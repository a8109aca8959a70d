/* How indexes are laid out, on a pretend cluster whose one table is computed row by row, so that it
 * can have any size. */
#include "unit/catalog/definitions.h"

#include <stdio.h>

#include "core/cells.h"
#include "core/entry.h"
#include "core/row.h"
#include "index/tune.h"

#define NOW_MS INT64_C(1772352000000)
#define MANY 100000000

static const char TABLE[] = "CREATE TABLE t (k BLOB PRIMARY KEY, spread BIGINT, status INT, "
                            "created TIMESTAMP, serial BIGINT, ticket BIGINT, seconds BIGINT, "
                            "sparse BIGINT, name TEXT)";

typedef enum key_style { PADDED, BINARY, HEXADECIMAL, WITH_OUTLIER } key_style;

typedef struct cluster {
    sk_session session;
    size_t rows, regions, servers;
    key_style style;
    size_t scans, rows_read;
    char notice[256];
    sk_index index;
    sk_blueprint blueprint;
} cluster;

typedef struct reader {
    sk_reader base;
    cluster *cluster;
    size_t start, end; /* the rows that are left */
    bool reverse;
    char key[32];
    sk_buf cells;
    sk_row_history history;
} reader;

/* ---- The pretend cluster --------------------------------------------------------------------- */

static sk_slice key_of(char key[32], const cluster *c, size_t row)
{
    if (c->style == WITH_OUTLIER && row + 1 == c->rows) return sk_slice_str("zzz");
    if (c->style == BINARY) {
        sk_store_be((uint8_t *)key, 8, row * 3);
        return sk_slice_of(key, 8);
    }
    snprintf(key, 32, c->style == HEXADECIMAL ? "%08zx" : "user_%09zu_x", row * 7);
    return sk_slice_str(key);
}

static size_t first_from(const cluster *c, sk_slice key)
{
    size_t low = 0, high = c->rows;
    while (low < high) {
        char buffer[32];
        size_t middle = low + (high - low) / 2;
        if (sk_slice_compare(key_of(buffer, c, middle), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t scatter(size_t row, uint64_t factor)
{
    return (row + 1) * factor >> 24;
}

static void add_number(sk_buf *cells, size_t size, uint64_t number)
{
    size_t start = sk_cells_open(cells);
    sk_buf_add_be(cells, size, number);
    sk_cells_close(cells, start);
}

/* Returns when the row was written, which has nothing to do with its key. */
static int64_t add_cells(sk_buf *cells, size_t row)
{
    uint64_t age = scatter(row, UINT64_C(0xc2b2ae3d27d4eb4f)) >> 8;
    uint64_t spread = scatter(row, UINT64_C(0x9e3779b97f4a7c15));
    add_number(cells, 8, spread);
    add_number(cells, 4, spread % 5);
    add_number(cells, 8, spread);
    add_number(cells, 8, row * 10);
    add_number(cells, 8, (UINT64_C(1) << 50) - age);
    add_number(cells, 8, NOW_MS / 1000 - spread % 10000000);
    if (spread % 10 == 0) add_number(cells, 8, spread);
    return NOW_MS - (int64_t)age;
}

static sk_status scan(sk_reader **out, sk_session *session, const sk_scan *request, sk_error *err)
{
    cluster *c = (cluster *)session;
    assert_true(request->expected && !request->only && !request->since && request->sample == 0);
    reader *r = calloc(1, sizeof *r);
    if (!r) return sk_no_memory(err);
    sk_key_range range = request->ranges[0];
    assert_true(!range.end.size || sk_slice_compare(range.start, range.end) < 0);
    *r = (reader){{session->ops},
                  c,
                  first_from(c, range.start),
                  range.end.size ? first_from(c, range.end) : c->rows,
                  request->reverse};
    c->scans++;
    *out = &r->base;
    return SIDEKEY_OK;
}

static sk_status read_rows(sk_row *rows, size_t *count, size_t capacity, sk_reader *base,
                           sk_error *err)
{
    reader *r = (reader *)base;
    *count = SK_MIN(capacity, r->start < r->end);
    if (!*count) return SIDEKEY_OK;
    size_t row = r->reverse ? --r->end : r->start++;
    r->cluster->rows_read++;
    sk_buf_clear(&r->cells);
    r->history.newest = add_cells(&r->cells, row);
    *rows = (sk_row){key_of(r->key, r->cluster, row), sk_buf_slice(&r->cells), true, &r->history};
    return sk_buf_check(&r->cells, err);
}

static void close_reader(sk_reader *base)
{
    sk_buf_free(&((reader *)base)->cells);
    free(base);
}

static sk_status regions(const sk_key_range **out, size_t *count, sk_arena *arena,
                         sk_session *session, const char *table, sk_error *err)
{
    const cluster *c = (cluster *)session;
    assert_string_equal(table, "t");
    sk_key_range *ranges = sk_arena_new(arena, sk_key_range, c->regions);
    if (!ranges) return sk_no_memory(err);
    for (size_t i = 1; i < c->regions; i++) {
        char key[32];
        ranges[i - 1].end = ranges[i].start =
            sk_arena_copy(arena, key_of(key, c, i * c->rows / c->regions));
    }
    *out = ranges;
    *count = c->regions;
    return SIDEKEY_OK;
}

static sk_status describe(sk_layout *layout, sk_arena *arena, sk_session *session,
                          const char *table, bool in_passing, sk_error *err)
{
    static const sk_family FAMILIES[] = {{"a", .compression = "NONE"}, {"d", .compression = "LZ4"}};
    (void)arena, (void)session, (void)table, (void)in_passing, (void)err;
    *layout = (sk_layout){FAMILIES, SK_COUNT(FAMILIES)};
    return SIDEKEY_OK;
}

static sk_status count_servers(size_t *count, sk_session *session, sk_error *err)
{
    (void)err;
    *count = ((cluster *)session)->servers;
    return SIDEKEY_OK;
}

static int64_t wall_ms(sk_store *store)
{
    (void)store;
    return NOW_MS;
}

static void keep_notice(void *context, const char *message)
{
    cluster *c = context;
    assert_string_equal(c->notice, "");
    snprintf(c->notice, sizeof c->notice, "%s", message);
}

/* Tunes an index, and checks what holds for all. Returns the notice. */
static const char *tune(bench *b, cluster *c, const char *definition)
{
    static const sk_cluster_ops CLUSTER = {.wall_ms = wall_ms,
                                           .describe = describe,
                                           .regions = regions,
                                           .count_servers = count_servers};
    static const sk_store_ops OPS = {
        .scan = scan, .read = read_rows, .close_reader = close_reader, .cluster = &CLUSTER};
    sidekey_db db = {.options = {.notice = keep_notice, .context = c}};
    sk_view view = {.db = &db, .session = &c->session, .table = define_table(b, TABLE)};
    c->session.ops = &OPS;
    c->scans = c->rows_read = 0;
    *c->notice = 0;
    const char *sql = repeated(b, "CREATE INDEX i ON t ", definition, 1, "");
    if (sk_ddl_define_index(&c->index, &b->arena, sql, view.table, &b->err) ||
        sk_tune_index(&c->blueprint, &c->index, &b->arena, &view, &b->err))
        give_up("%s: %s", sql, b->err.message);

    assert_true(c->index.buckets && c->index.salt);
    assert_in_range(c->scans, 1, 512);
    assert_in_range(c->rows_read, 0, 5120);
    const sk_slice *splits = c->blueprint.splits;
    assert_int_equal(c->blueprint.split_count + 1, c->blueprint.tuning.regions);
    for (size_t i = 0; i < c->blueprint.split_count; i++)
        assert_true(sk_slice_compare(i ? splits[i - 1] : (sk_slice){0}, splits[i]) < 0);
    return c->notice;
}

static void assert_tuned(bench *b, cluster *c, const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strstr(tune(b, c, cases[i][0]), cases[i][1]))
            give_up("%s: \"%s\" lacks \"%s\"", cases[i][0], c->notice, cases[i][1]);
}

/* No region of the last index gets under half its share of the entries, or over twice. */
static void assert_balanced(bench *b, const cluster *c)
{
    enum { TRIED = 4000 };
    size_t counts[64] = {0}, count = c->blueprint.tuning.regions;
    sk_decoder decoder = sk_decoder_make(&b->arena, &b->table, NULL, NULL);
    sk_buf cells = {0}, entry = {0};
    for (size_t i = 0; i < TRIED; i++) {
        char buffer[32];
        sk_value values[16];
        size_t row = roll(b, c->rows), region = 0;
        sk_slice key = key_of(buffer, c, row);
        cells.size = entry.size = 0;
        add_cells(&cells, row);
        sk_row_decode(values, NULL, &decoder, key, sk_buf_slice(&cells), &b->arena);
        sk_entry_add_key(&entry, &b->table, &c->index, values, key);
        while (region + 1 < count &&
               sk_slice_compare(c->blueprint.splits[region], sk_buf_slice(&entry)) <= 0)
            region++;
        counts[region]++;
    }
    sk_buf_free(&cells);
    sk_buf_free(&entry);
    for (size_t i = 0; i < count; i++)
        assert_in_range(counts[i], TRIED / count / 2, TRIED / count * 2);
}

/* ---- Tests ----------------------------------------------------------------------------------- */

static void salts_only_what_would_crowd(void **state)
{
    static const char *const CASES[][2] = {
        {"(spread)", "index i: no salt (spread spreads writes), 6 regions, ROW_INDEX_V1 blocks, "
                     "compression LZ4, memstore 64MB"},
        {"(sparse DESC)", "no salt"},
        {"(status, created)", "3 buckets by row key (status has few values), 3 regions"},
        {"(created DESC)", "3 buckets by row key (created is a time)"},
        {"(serial DESC)", "by row key (serial looks like a sequence)"},
        {"(ticket)", "by row key (ticket follows the time of writing)"},
        {"(seconds)", "by row key (seconds looks like a time)"},
        {"(spread) WHERE status = 99", "no salt (spread has no values to judge by), 1 region,"},
    };
    assert_tuned(*state, &(cluster){.rows = MANY, .regions = 3, .servers = 3}, CASES,
                 SK_COUNT(CASES));
}

static void keeps_what_the_user_chose(void **state)
{
    static const char *const CASES[][2] = {
        {"(status) WITH (buckets = 1)", "no salt (as defined), 4 regions"},
        {"(spread) WITH (buckets = 8)", "8 buckets by column"},
        {"(status) WITH (buckets = 8)", "8 buckets by row key (status has few values), 8 regions"},
        {"(sparse) WITH (buckets = 8)", "8 buckets by row key (sparse is mostly one value)"},
        {"(status) WITH (salt = 'column')", "2 buckets by column (as defined)"},
        {"(spread) WITH (buckets = 256, salt = 'rowkey')",
         "256 buckets by row key (as defined), 16 regions"},
        {"(spread) WITH (regions = 1024)", "no salt (spread spreads writes), 1024 regions"},
        {"(spread) WITH (regions = 64)", "memstore 16MB"},
        {"(status) WITH (regions = 1, block_encoding = diff, compression = none, memstore = "
         "'1500KB')",
         "1 region, DIFF blocks, compression NONE, memstore 1500KB"},
    };
    assert_tuned(*state, &(cluster){.rows = MANY, .regions = 1, .servers = 2}, CASES,
                 SK_COUNT(CASES));
}

static void leaves_modest_indexes_whole(void **state)
{
    static const char *const SMALL[][2] = {
        {"(created)", "no salt (the table is small), 1 region,"},
        {"(spread)", "no salt (the table is small), 1 region,"},
        {"(status) WITH (buckets = 4)", "4 buckets by "},
    };
    static const size_t SIZES[] = {1, 33, 500, 2000};
    for (size_t i = 0; i < SK_COUNT(SIZES); i++)
        for (key_style style = PADDED; style <= WITH_OUTLIER; style++)
            assert_tuned(*state,
                         &(cluster){.rows = SIZES[i], .regions = 1, .servers = 2, .style = style},
                         SMALL, SK_COUNT(SMALL));

    static const char *const ALONE[][2] = {
        {"(status)", "no salt (there is one server), 1 region,"}};
    assert_tuned(*state, &(cluster){.rows = MANY, .regions = 9, .servers = 1}, ALONE, 1);
}

static void judges_an_empty_table_by_its_types(void **state)
{
    static const char *const CASES[][2] = {
        {"(created)", "2 buckets by row key (created is a time), 2 regions"},
        {"(name)", "no salt (name has no values to judge by), 1 region,"},
        {"(name) WITH (regions = 8)", "8 buckets by column"},
        {"(name) WITH (regions = 1024, buckets = 1)", "1024 regions"},
        {"(spread DESC) WITH (regions = 1024, buckets = 3)", "1024 regions"},
    };
    assert_tuned(*state, &(cluster){.regions = 1, .servers = 2}, CASES, SK_COUNT(CASES));
}

static void splits_evenly(void **state)
{
    static const char *const INDEXES[] = {
        "(spread)",
        "(k)", /* even only if the sample is */
        "(sparse DESC)",
        "(created) WITH (regions = 4)",
        "(spread) WITH (buckets = 16, regions = 5)",
        "(status) WITH (buckets = 3, regions = 12)",
    };
    static const size_t REGIONS[] = {1, 5, 2000};
    for (key_style style = PADDED; style <= WITH_OUTLIER; style++) {
        for (size_t i = 0; i < SK_COUNT(REGIONS) * SK_COUNT(INDEXES); i++) {
            cluster c = {.rows = MANY, .regions = REGIONS[i % 3], .servers = 2, .style = style};
            const char *index = INDEXES[i / 3];
            if (c.regions > 100 && !strstr(index, "WITH"))
                index = repeated(*state, index, " WITH (regions = 4)", 1, "");
            tune(*state, &c, index);
            assert_in_range(c.blueprint.tuning.regions, 4, 12);
            assert_balanced(*state, &c);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(salts_only_what_would_crowd),
        BENCH_TEST(keeps_what_the_user_chose),
        BENCH_TEST(leaves_modest_indexes_whole),
        BENCH_TEST(judges_an_empty_table_by_its_types),
        BENCH_TEST(splits_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
