/* The options that tune a table or an index, and ALTER INDEX. */
#include "unit/catalog/definitions.h"

static const char TABLE[] = "CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT)";

static sk_status try_index(sk_index *index, bench *b, const char *options)
{
    const char *sql = repeated(b, "CREATE INDEX i ON t (n) WITH (", options, 1, ")");
    return sk_ddl_define_index(index, &b->arena, sql, define_table(b, TABLE), &b->err);
}

static void tunes_indexes(void **state)
{
    sk_index index;
    assert_int_equal(try_index(&index, *state,
                               "block_encoding = 'fast_diff', compression = Gz, buckets = 4,"
                               "memstore = '64 mb', regions = 1024"),
                     SIDEKEY_OK);
    assert_string_equal(index.tuning.block_encoding, "FAST_DIFF");
    assert_string_equal(index.tuning.compression, "GZ");
    assert_int_equal(index.tuning.memstore_bytes, 64 << 20);
    assert_int_equal(index.tuning.regions, 1024);
    assert_int_equal(index.buckets, 4);

    assert_int_equal(try_index(&index, *state, "memstore = '1024KB'"), SIDEKEY_OK);
    assert_int_equal(index.tuning.memstore_bytes, 1 << 20);
    assert_false(index.tuning.block_encoding || index.tuning.compression || index.tuning.regions);
}

static void tunes_tables(void **state)
{
    bench *b = *state;
    const char *options = " WITH (block_encoding = none, compression = 'zstd', memstore = '16GB')";
    sk_tuning tuning = define_table(b, repeated(b, TABLE, options, 1, ""))->tuning;
    assert_string_equal(tuning.block_encoding, "NONE");
    assert_string_equal(tuning.compression, "ZSTD");
    assert_int_equal(tuning.memstore_bytes, UINT64_C(16) << 30);

    const char *sql = repeated(b, TABLE, " WITH (regions = 4)", 1, "");
    assert_refused(b, try_table(b, sql), sql, "unknown option regions");
}

static void refuses_what_hbase_would(void **state)
{
    static const char *const CASES[][2] = {
        {"block_encoding = 'PREFIX_TREE'", "NONE, PREFIX, DIFF, FAST_DIFF or ROW_INDEX_V1"},
        {"compression = gzip", "option compression: syntax error near \"gzip\": expected NONE, GZ"},
        {"compression = 1", "expected NONE, GZ"},
        {"memstore = '1023KB'", "from '1MB' to '16GB'"},
        {"memstore = '17GB'", "from '1MB' to '16GB'"},
        {"memstore = '99999999999999999999GB'", "from '1MB' to '16GB'"},
        {"memstore = '64'", "from '1MB' to '16GB'"},
        {"memstore = '-64MB'", "from '1MB' to '16GB'"},
        {"memstore = '1.5GB'", "from '1MB' to '16GB'"},
        {"memstore = 64MB", "in quotes"},
        {"regions = 0", "from 1 to 1024"},
        {"regions = 1025", "from 1 to 1024"},
        {"regions = 2, regions = 2", "given twice"},
    };
    sk_index index;
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        assert_refused(*state, try_index(&index, *state, CASES[i][0]), CASES[i][0], CASES[i][1]);
}

static void alters_indexes(void **state)
{
    bench *b = *state;
    sk_ddl ddl;
    const char *rest;
    const char *text = "alter index \"By n\" set (compression = snappy, memstore = '2GB'); next";
    assert_int_equal(sk_ddl_parse(&ddl, &rest, &b->arena, text, &b->err), SIDEKEY_OK);
    assert_int_equal(ddl.kind, SK_DDL_ALTER_INDEX);
    assert_string_equal(ddl.index, "By n");
    assert_string_equal(ddl.tuning.compression, "SNAPPY");
    assert_int_equal(ddl.tuning.memstore_bytes, UINT64_C(2) << 30);
    assert_false(ddl.table || ddl.conditional || ddl.tuning.block_encoding);
    assert_string_equal(rest, " next");
    assert_int_equal(sk_ddl_parse(&ddl, &rest, &b->arena, "ALTER INDEX i disable", &b->err),
                     SIDEKEY_OK);
    assert_int_equal(ddl.kind, SK_DDL_DISABLE_INDEX);
    assert_int_equal(sk_ddl_parse(&ddl, &rest, &b->arena, "ALTER INDEX i REBUILD;", &b->err),
                     SIDEKEY_OK);
    assert_int_equal(ddl.kind, SK_DDL_REBUILD_INDEX);

    static const char *const CASES[][2] = {
        {"ALTER INDEX", "the name of the index"},
        {"ALTER INDEX i", "expected SET, DISABLE or REBUILD"},
        {"ALTER INDEX i DISABLE REBUILD", "the end of the statement"},
        {"ALTER INDEX i SET ()", "the name of the option"},
        {"ALTER INDEX i SET (regions = 2)", "use block_encoding, compression or memstore"},
        {"ALTER INDEX i SET (buckets = 2)", "unknown option buckets"},
        {"ALTER INDEX i SET (compression = gz) now", "the end of the statement"},
    };
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        assert_refused(b, sk_ddl_parse(&ddl, &rest, &b->arena, CASES[i][0], &b->err), CASES[i][0],
                       CASES[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(tunes_indexes),
        BENCH_TEST(tunes_tables),
        BENCH_TEST(refuses_what_hbase_would),
        BENCH_TEST(alters_indexes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
