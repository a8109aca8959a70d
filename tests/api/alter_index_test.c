/* ALTER INDEX DISABLE and REBUILD, and the options that a rebuild must keep. */
#include "support/fixture.h"

static int setup(void **state)
{
    fixture_setup(state);
    run_sql(*state, "CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT, w TEXT);"
                    "INSERT INTO t VALUES ('1', 'a', 'x'), ('2', 'a', 'y'), ('3', NULL, 'z')");
    return 0;
}

static void assert_state(fixture *f, const char *state)
{
    sidekey_catalog *catalog;
    must(f, sidekey_describe(&catalog, f->db, "t", true, &f->err));
    const sidekey_index_info *index = catalog->tables[0].indexes;
    assert_string_equal(index->state, state);
    assert_string_equal(index->maintenance, f->on_hbase ? "client" : "");
    assert_int_equal(index->journal.entries, -1);
    sidekey_catalog_free(catalog);
}

static void a_disabled_index_is_passed_by_until_it_is_rebuilt(void **state)
{
    fixture *f = *state;
    const char *query = "SELECT k, w FROM t WHERE v = 'a' ORDER BY k";
    run_sql(f, "CREATE INDEX i ON t (v) INCLUDE (w); ALTER INDEX i DISABLE; alter index I disable");
    run_sql(f, "CREATE INDEX IF NOT EXISTS i ON t (v) INCLUDE (w)");
    assert_state(f, "offline");
    run_sql(f, "UPDATE t SET w = 'new' WHERE k = '1'; DELETE FROM t WHERE k = '2';"
               "INSERT INTO t VALUES ('4', 'a', 'late')");
    assert_null(strstr(run_sql(f, "EXPLAIN %s", query), "index i "));
    assert_rows(f, query, "1|new\n4|late");
    assert_int_equal(verify_clean(f, "t").indexes, 0);

    run_sql(f, "ALTER INDEX i REBUILD");
    assert_state(f, "ready");
    assert_plan(f, query, "index i ");
    assert_rows(f, query, "1|new\n4|late");
    settle(f, "t");
    assert_int_equal(verify_clean(f, "t").entries, 3);

    run_sql(f, "ALTER INDEX i DISABLE; DROP INDEX i");
    assert_fails(f, "ALTER INDEX i DISABLE", "no such index: i");
    assert_fails(f, "ALTER INDEX i REBUILD", "no such index: i");
}

static void an_index_that_skips_nulls_is_not_asked_for_them(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE INDEX i ON t (v) WITH (nulls = 'skip') WHERE w <> 'y';"
               "ALTER INDEX i REBUILD");
    assert_int_equal(verify_clean(f, "t").entries, 1);
    assert_plan(f, "SELECT k FROM t WHERE v = 'a' AND w = 'x'", "index i ");
    assert_rows(f, "SELECT k FROM t WHERE v IS NULL AND w = 'z'", "3");
    assert_rows(f, "SELECT k FROM t WHERE w <> 'y' ORDER BY v LIMIT 5", "3\n1");
}

static void the_embedded_store_needs_no_journal(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT); INSERT INTO t VALUES ('1', 'a');"
               "CREATE INDEX i ON t (v) WITH (on_failure = 'journal')");
    assert_state(f, "ready");
    assert_rows(f, "SELECT k FROM t WHERE v = 'a'", "1");
    assert_int_equal(verify_clean(f, "t").journaled, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_disabled_index_is_passed_by_until_it_is_rebuilt, setup,
                                        fixture_teardown),
        cmocka_unit_test_setup_teardown(an_index_that_skips_nulls_is_not_asked_for_them, setup,
                                        fixture_teardown),
        cmocka_unit_test_setup_teardown(the_embedded_store_needs_no_journal, fixture_setup_embedded,
                                        fixture_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
