/* What CREATE INDEX defines and refuses. */
#include "unit/catalog/definitions.h"

static const char TABLE[] = "CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, s TEXT, flag BOOLEAN,"
                            " money DECIMAL(20,2), x DOUBLE, day DATE, raw BLOB)";

static sk_status try_index(sk_index *index, bench *b, const char *sql)
{
    if (!b->table.name) define_table(b, TABLE);
    return sk_ddl_define_index(index, &b->arena, sql, &b->table, &b->err);
}

static sk_index define_index(bench *b, const char *sql)
{
    sk_index index;
    if (try_index(&index, b, sql)) give_up("%.300s: %s", sql, b->err.message);
    return index;
}

static void defines_keys_and_options(void **state)
{
    sk_index index = define_index(*state, "CREATE INDEX i ON t (S, n DESC, day ASC)");
    assert_string_equal(index.name, "i");
    assert_int_equal(index.key_count, 3);
    assert_true(index.keys[0].column == 2 && !index.keys[0].descending);
    assert_true(index.keys[1].column == 1 && index.keys[1].descending);
    assert_false(index.keys[2].descending);
    assert_false(index.covered_count || index.where_count || index.buckets || index.salt);

    static const char *const ORDERS[] = {
        "INCLUDE (x, s, flag, x) WHERE flag WITH (buckets = 256, salt = 'rowkey', maintenance = "
        "async)",
        "INCLUDE (x, flag) WITH (maintenance = 'async', salt = rowkey, buckets = 256) WHERE flag",
    };
    for (size_t i = 0; i < SK_COUNT(ORDERS); i++) {
        index =
            define_index(*state, repeated(*state, "CREATE INDEX i ON t (s) ", ORDERS[i], 1, ""));
        assert_int_equal(index.covered_count, 2);
        assert_true(index.covered[0] == 5 && index.covered[1] == 3);
        assert_int_equal(index.where_count, 1);
        assert_int_equal(index.buckets, 256);
        assert_int_equal(index.salt, SK_SALT_ROW_KEY);
        assert_int_equal(index.maintenance, SK_MAINTENANCE_ASYNC);
    }
}

static void show_interval(sk_buf *out, const sk_interval *interval)
{
    sk_buf_add_str(out, interval->low.side == SK_EDGE_BELOW ? "[" : "(");
    sk_value_show(out, &interval->low.value);
    sk_buf_add_str(out, " ");
    if (interval->high.side != SK_EDGE_TOP) sk_value_show(out, &interval->high.value);
    sk_buf_add_str(out, interval->high.side == SK_EDGE_ABOVE ? "]" : ")");
}

static const char *show_predicate(bench *b, const char *where)
{
    sk_index index = define_index(b, repeated(b, "CREATE INDEX i ON t (k) WHERE ", where, 1, ""));
    for (size_t i = 0; i < index.where_count; i++) {
        const sk_restriction *restriction = &index.where[i];
        sk_buf_printf(&b->text, "%s%s", i ? " " : "", b->table.columns[restriction->column].name);
        for (size_t j = 0; j < restriction->ranges.count; j++)
            show_interval(&b->text, &restriction->ranges.intervals[j]);
    }
    return keep_text(b, &b->text);
}

static void predicates_become_ranges(void **state)
{
    static const char *const CASES[][2] = {
        {"n == 5", "n[5 5]"},
        {"n != -5", "n(NULL -5)(-5 )"},
        {"n <= 0x10", "n(NULL 16]"},
        {"5 < n", "n(5 )"},
        {"+5 >= n", "n(NULL 5]"},
        {"n >= -9223372036854775808", "n[-9223372036854775808 )"},
        {"n < 1e300", "n(NULL 9223372036854775807]"},
        {"n > 2.5", "n(2 )"},
        {"n = NULL", "n"},
        {"n IN (3, 1, 3)", "n[1 1][3 3]"},
        {"n NOT IN (1, 3)", "n(NULL 1)(1 3)(3 )"},
        {"n BETWEEN 1 AND 3 AND s IS NOT NULL", "n[1 3] s(NULL )"},
        {"n NOT BETWEEN 1 AND 3", "n(NULL 1)(3 )"},
        {"s IS NULL OR s = 'it''s'", "s[NULL NULL]['it''s' 'it''s']"},
        {"s > 'a' AND n > 1 AND (n < 9 AND s < 'c')", "n(1 9) s('a' 'c')"},
        {"n = 0 OR n > 2 AND n < 5 OR (n BETWEEN 4 AND 7)", "n[0 0](2 7]"},
        {"(n = 1 OR n = 2) AND (s = 'a' OR 'b' = s) AND n <> 1", "n[2 2] s['a' 'a']['b' 'b']"},
        {"money = 123456789012345678.91", "money[123456789012345678.91 123456789012345678.91]"},
        {"money > -0.005", "money[0.00 )"},
        {"x = 0.1", "x[0.1 0.1]"},
        {"day >= '2026-03-01'", "day['2026-03-01' )"},
    };
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        assert_string_equal(show_predicate(*state, CASES[i][0]), CASES[i][1]);

    assert_string_equal(show_predicate(*state, "flag"), show_predicate(*state, "flag = 1"));
    assert_string_equal(show_predicate(*state, "TRUE = flag"), show_predicate(*state, "flag = 1"));
    assert_string_equal(show_predicate(*state, "NOT flag"), show_predicate(*state, "flag = 0"));
    assert_string_equal(show_predicate(*state, "raw = x'61'"), show_predicate(*state, "raw = 'a'"));
}

static void reads_what_to_do_with_failures_and_nulls(void **state)
{
    sk_index index = define_index(*state, "CREATE INDEX i ON t (s)");
    assert_true(!index.journals && index.nulls == SK_NULLS_DEFAULT);
    index = define_index(*state, "CREATE INDEX i ON t (s) WITH (on_failure = fail, nulls = keep)");
    assert_true(!index.journals && index.nulls == SK_NULLS_KEEP && !index.where_count);

    index = define_index(*state, "CREATE INDEX i ON t (s, n) WITH (on_failure = 'journal',"
                                 " nulls = 'skip') WHERE flag AND (s IS NULL OR s = 'a')");
    assert_true(index.journals && index.nulls == SK_NULLS_SKIP);
    assert_int_equal(index.where_count, 2);
    assert_int_equal(index.where[1].column, 2);
    assert_non_null(sk_ranges_only_value(index.where[1].ranges));
}

static size_t count_intervals(bench *b, const char *front, const char *between, int count,
                              const char *back)
{
    sk_buf_printf(&b->text, "CREATE INDEX i ON t (k) WHERE %s0", front);
    for (int i = 1; i < count; i++)
        sk_buf_printf(&b->text, "%s%d", between, i * 7919 % count);
    sk_buf_add_str(&b->text, back);
    return define_index(b, keep_text(b, &b->text)).where->ranges.count;
}

static void takes_long_lists(void **state)
{
    assert_int_equal(count_intervals(*state, "n IN (", ",", 50000, ")"), 50000);
    assert_int_equal(count_intervals(*state, "n = ", " OR n = ", 10000, ""), 10000);
    assert_int_equal(count_intervals(*state, "n <> ", " AND n <> ", 10000, ""), 10001);
}

static void refuses_what_it_cannot_keep_exact(void **state)
{
    static const char *const CASES[][2] = {
        {"()", "expected the name of the column"},
        {"(nowhere)", "no column nowhere"},
        {"(n, N)", "twice"},
        {"(n s)", "near \"s\": expected \",\" or \")\""},
        {"(lower(s))", "generated column"},
        {"(s ->> 'a')", "generated column"},
        {"((n))", "generated column"},
        {"(n) INCLUDE (n + 1)", "generated column"},
        {"(s COLLATE NOCASE)", "COLLATE is not supported"},
        {"(s DESC NULLS LAST)", "NULL is the lowest"},
        {"USING btree (s)", "expected opensearch or elasticsearch"},
        {"(s) USING opensearch", "USING goes between"},
        {"USING opensearch (s)", "needs WITH (url"},
        {"USING opensearch (n) WITH (url = 'http://h')", "needs a TEXT column"},
        {"USING opensearch (s DESC) WITH (url = 'http://h')", "has no order"},
        {"USING opensearch (s) INCLUDE (n) WITH (url = 'http://h')", "covers nothing"},
        {"USING opensearch (s) WITH (url = 'file:///x')", "http:// or https://"},
        {"USING opensearch (s) WITH (url = 'http:///x')", "http:// or https://"},
        {"USING opensearch (s) WITH (url = 'http://u:p@h')", "SIDEKEY_SEARCH_CONFIG"},
        {"USING opensearch (s) WITH (url = 'http://h/?key=k')", "SIDEKEY_SEARCH_CONFIG"},
        {"USING opensearch (s) WITH (url = 'http://h/a b')", "may hold only"},
        {"USING opensearch (s) WITH (buckets = 2)", "use url, analyzer, shards or maintenance"},
        {"USING opensearch (s) WITH (maintenance = 'client')", "expected async"},
        {"(s) WHERE flag WHERE flag", "near \"WHERE\""},
        {"(s) WITH (buckets = 0)",
         "option buckets: syntax error near \"0\": expected a number from 1 to 256"},
        {"(s) WITH (buckets = 257)", "from 1 to 256"},
        {"(s) WITH (salt = 'hash')", "expected column or rowkey"},
        {"(s) WITH (url = 'x')",
         "use buckets, salt, maintenance, on_failure, nulls, cover, cover_size"},
        {"(s) WITH (on_failure = 'ignore')", "expected fail or journal"},
        {"(s) WITH (nulls = 'first')", "expected keep or skip"},
        {"(s) WHERE", "at the end: expected a column"},
        {"(s) WHERE lower(s) = 'a'", "generated column"},
        {"(s) WHERE s LIKE 'a%'", "generated column"},
        {"(s) WHERE n = x", "generated column"},
        {"(s) WHERE n > 1 + 1", "generated column"},
        {"(s) WHERE 1 = 1", "generated column"},
        {"(s) WHERE NOT n = 1", "generated column"},
        {"(s) WHERE n IN (SELECT 1)", "generated column"},
        {"(s) WHERE n = 1 OR s = 'a'", "OR joins conditions on n and s"},
        {"(s) WHERE n = 1 AND flag OR n = 2", "OR joins conditions on n and flag"},
        {"(s) WHERE n", "column n is not BOOLEAN"},
        {"(s) WHERE n = 'many'", "column n: 'many' is not a valid BIGINT"},
        {"(s) WHERE (n = 1", "expected \")\""},
    };
    bench *b = *state;
    sk_index index;
    for (size_t i = 0; i < SK_COUNT(CASES); i++) {
        const char *sql = repeated(b, "CREATE INDEX i ON t ", CASES[i][0], 1, "");
        assert_refused(b, try_index(&index, b, sql), sql, CASES[i][1]);
    }
    static const char *const HEADS[][2] = {
        {"CREATE UNIQUE INDEX i ON t (s)", "UNIQUE indexes are not supported"},
        {"CREATE LOCAL INDEX i ON t (s)", "a local index "},
        {"CREATE INDEX ON t (s)", "expected the name of the index"},
    };
    for (size_t i = 0; i < SK_COUNT(HEADS); i++)
        assert_refused(b, try_index(&index, b, HEADS[i][0]), HEADS[i][0], HEADS[i][1]);
}

static void holds_to_its_limits(void **state)
{
    bench *b = *state;
    sk_index index;
    const char *where = "CREATE INDEX i ON t (s) WHERE ";
    assert_int_equal(try_index(&index, b, repeated(b, where, "(", 100000, "flag")), SIDEKEY_LIMIT);
    const char *list = repeated(b, where, "n IN (0", 1, "");
    assert_int_equal(try_index(&index, b, repeated(b, list, ",0", SK_MAX_IN_LIST, ")")),
                     SIDEKEY_LIMIT);

    define_table(b, "CREATE TABLE t (a INT PRIMARY KEY, b INT, c INT, d INT, e INT, f INT, g INT,"
                    "h INT, i INT, j INT, k INT, l INT, m INT, n INT, o INT, p INT, q INT)");
    const char *keys = "CREATE INDEX i ON t (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p";
    assert_int_equal(define_index(b, repeated(b, keys, "", 0, ")")).key_count, SK_MAX_KEY_COLUMNS);
    assert_int_equal(try_index(&index, b, repeated(b, keys, ", q", 1, ")")), SIDEKEY_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(defines_keys_and_options),
        BENCH_TEST(predicates_become_ranges),
        BENCH_TEST(reads_what_to_do_with_failures_and_nulls),
        BENCH_TEST(refuses_what_it_cannot_keep_exact),
        BENCH_TEST(takes_long_lists),
        BENCH_TEST(refuses_what_it_cannot_keep_exact),
        BENCH_TEST(holds_to_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
