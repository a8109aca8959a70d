/* Statements: DDL, writes, and what is refused. */
#include <pthread.h>
#include <stdio.h>

#include "support/fixture.h"

static void ddl_with_and_without_conditions(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, v INT); CREATE INDEX i ON t (v);"
               "INSERT INTO t VALUES ('a', 1);"
               "CREATE TABLE IF NOT EXISTS T (other TEXT PRIMARY KEY);"
               "CREATE INDEX IF NOT EXISTS I ON t (k);"
               "DROP TABLE IF EXISTS none; DROP INDEX IF EXISTS none");
    assert_fails(f, "CREATE TABLE t (k TEXT PRIMARY KEY)", "table t already exists");
    assert_fails(f, "CREATE INDEX i ON t (v)", "index i already exists");
    assert_fails(f, "CREATE INDEX j ON none (v)", "no such table: none");
    assert_fails(f, "CREATE INDEX j ON t (w)", "no column w");
    assert_fails(f, "DROP INDEX j", "no such index: j");
    assert_fails(f, "CREATE TABLE u (k TEXT PRIMARY KEY) WITH (table = 't')", "belongs to table t");

    run_sql(f, "DROP INDEX i");
    assert_plan(f, "SELECT k FROM t WHERE v = 1", "full scan");
    run_sql(f, "CREATE INDEX i ON t (v); DROP TABLE t");
    assert_fails(f, "SELECT * FROM t", "no such table: t");
    run_sql(f, "CREATE TABLE t (id INT PRIMARY KEY, w TEXT); CREATE INDEX i ON t (w)");
    assert_rows(f, "SELECT count(w) FROM t", "0");
}

static void a_prepared_statement_follows_the_catalog(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, v INT)");
    sidekey_stmt *insert;
    const sidekey_value *row;
    must(f, sidekey_prepare(&insert, NULL, f->sql, "INSERT INTO t VALUES ('a', 1)", &f->err));
    must(f, sidekey_exec(f->db, "CREATE INDEX i ON t (v)", &f->err));
    must(f, sidekey_step(&row, insert, &f->err));
    assert_int_equal(verify_clean(f, "t").entries, 1);

    run_sql(f, "DROP TABLE t; CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT); SELECT * FROM t");
    assert_int_equal(sidekey_step(&row, insert, &f->err), SIDEKEY_NOT_FOUND);
    sidekey_stmt_close(insert);
    assert_rows(f, "SELECT count(*) FROM t", "0");
}

static void a_refused_row_fails_its_whole_statement(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, v INT NOT NULL, w INT);"
               "INSERT INTO t VALUES ('b', 1, 1)");
    assert_fails(f, "INSERT INTO t VALUES ('a', 2, 2), ('b', 2, 2)", "key 'b' already exists");
    assert_fails(f, "INSERT INTO t VALUES ('c', 2, 2), ('c', 3, 3)", "key 'c' already exists");
    assert_fails(f, "INSERT INTO t VALUES ('a', 2, 2), ('c', 'two', 2)", "column v: ");
    assert_fails(f, "INSERT INTO t (k) VALUES ('a')", "NOT NULL");
    assert_fails(f, "INSERT INTO t (v) VALUES (1)", "column k: ");
    assert_fails(f, "UPDATE t SET v = NULL", "NOT NULL");
    assert_rows(f, "SELECT * FROM t", "b|1|1");

    run_sql(f, "INSERT OR IGNORE INTO t VALUES ('a', 2, 2), ('b', 2, 2)");
    assert_rows(f, "SELECT * FROM t", "a|2|2\nb|1|1");
    run_sql(f, "INSERT OR REPLACE INTO t (k, v) VALUES ('b', 3)");
    assert_rows(f, "SELECT * FROM t", "a|2|2\nb|3|NULL");
}

static void rows_move_to_new_keys(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k INT PRIMARY KEY, v TEXT); CREATE INDEX i ON t (v);"
               "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')");
    if (f->on_hbase) { /* where a row cannot take a key that another leaves */
        assert_fails(f, "UPDATE OR REPLACE t SET k = k + 1", "would lose a row");
        run_sql(f, "UPDATE t SET k = k + 11; UPDATE t SET k = k - 10");
    } else {
        run_sql(f, "UPDATE t SET k = k + 1");
    }
    assert_rows(f, "SELECT * FROM t ORDER BY v", "2|a\n3|b\n4|c");
    assert_fails(f, "UPDATE t SET k = 4 WHERE k = 2", "already exists");
    assert_fails(f, "UPDATE OR IGNORE t SET k = 4 WHERE k = 2", "already exists");
    run_sql(f, "UPDATE OR REPLACE t SET k = 4 WHERE k = 2");
    assert_rows(f, "SELECT * FROM t ORDER BY v", "4|a\n3|b");
    verify_clean(f, "t");
}

static void a_statement_does_not_see_its_own_writes(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k INT PRIMARY KEY, v INT); CREATE INDEX i ON t (v);"
               "INSERT INTO t VALUES (1, 1), (2, 2); INSERT INTO t SELECT k + 2, v + 2 FROM t;"
               "UPDATE t SET v = v + 1 WHERE v > 0;"
               "UPDATE t SET v = u.v * 10 FROM t AS u WHERE u.k = t.k + 1;"
               "DELETE FROM t WHERE v = (SELECT min(v) FROM t)");
    assert_rows(f, "SELECT * FROM t ORDER BY k", "1|30\n2|40\n3|50");
}

static void generated_columns_are_not_written(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, low TEXT AS (lower(v)), v TEXT);"
               "INSERT INTO t VALUES ('a', 'Ab'); INSERT INTO t SELECT 'b', low, v FROM t");
    assert_rows(f, "SELECT * FROM t", "a|ab|Ab\nb|ab|Ab");
    assert_fails(f, "INSERT INTO t VALUES ('c', 'x', 'Y')", "column low: it is generated");
    assert_fails(f, "UPDATE t SET low = 'x'", "generated");
}

static void comparisons_across_types_are_sqlites(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, n INT); CREATE INDEX i ON t (n);"
               "INSERT INTO t VALUES ('05', 5), ('5', 6), ('x', NULL)");
    assert_rows(f, "SELECT k FROM t WHERE k = 5", "5");
    assert_rows(f, "SELECT k FROM t WHERE n = '5'", "05");
    assert_rows(f, "SELECT k FROM t WHERE n > 5.5", "5");
    assert_rows(f, "SELECT k FROM t WHERE n < 'text' ORDER BY k", "05\n5");
    assert_rows(f, "SELECT b.k FROM t a CROSS JOIN t b WHERE b.k = a.n ORDER BY 1", "05\n5");
}

static void what_sqlite_would_lose_is_refused(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY)");
    assert_fails(f, "BEGIN", "no transactions");
    assert_fails(f, "ATTACH 'other.db' AS other", "near \"ATTACH\"");
    assert_fails(f, "CREATE VIEW v AS SELECT 1", "of a table or an index");
    assert_fails(f, "INSERT INTO t VALUES ('a') RETURNING k", "RETURNING");
    assert_fails(f, "SELECT \"kk\" FROM t", "no such column");
    assert_fails(f, "EXPLAIN DROP TABLE t", "near \"DROP\"");
    assert_rows(f, "SELECT count(*) FROM t", "0");
}

static void explain_writes_nothing_unless_it_analyzes(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY); EXPLAIN INSERT INTO t VALUES ('a')");
    assert_rows(f, "SELECT count(*) FROM t", "0");
    assert_contains(run_sql(f, "EXPLAIN ANALYZE INSERT INTO t VALUES ('a')"), "total|NULL|1|");
    assert_plan(f, "DELETE FROM t WHERE k = 'a'", "row key lookup");
    assert_rows(f, "SELECT count(*) FROM t", "1");
}

static void a_wide_table_reads_its_last_columns(void **state)
{
    fixture *f = *state;
    sk_buf columns = {0};
    for (int i = 1; i < 1000; i++)
        sk_buf_printf(&columns, ", c%d INT", i);
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY%s); CREATE INDEX i ON t (c998)",
            sk_buf_str(&columns));
    sk_buf_free(&columns);
    assert_rows(f,
                "INSERT INTO t (k, c70, c998, c999) VALUES ('a', 1, 2, 3);"
                "SELECT c70, c999 FROM t WHERE c998 = 2",
                "1|3");
}

enum { WRITERS = 4, INCREMENTS = 50 };

static void *increment(void *db)
{
    sidekey_error err;
    for (int i = 0; i < INCREMENTS; i++)
        if (sidekey_exec(db, "UPDATE t SET n = n + 1 WHERE g = 'hot'", &err)) {
            fprintf(stderr, "%s\n", err.message);
            return db;
        }
    return NULL;
}

static void concurrent_increments_lose_nothing(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, g TEXT, n INT); CREATE INDEX by_n ON t (n);"
               "CREATE INDEX by_g ON t (g) INCLUDE (n);"
               "INSERT INTO t VALUES ('a', 'hot', 0), ('b', 'hot', 0), ('c', 'cold', 0)");
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, increment, f->db), 0);
    for (int i = 0; i < WRITERS; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    assert_rows(f, "SELECT k, n FROM t WHERE n >= 0 ORDER BY k", "a|200\nb|200\nc|0");
    verify_clean(f, "t");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(ddl_with_and_without_conditions),
        FIXTURE_TEST(a_prepared_statement_follows_the_catalog),
        FIXTURE_TEST(a_refused_row_fails_its_whole_statement),
        FIXTURE_TEST(rows_move_to_new_keys),
        FIXTURE_TEST(a_statement_does_not_see_its_own_writes),
        FIXTURE_TEST(generated_columns_are_not_written),
        FIXTURE_TEST(comparisons_across_types_are_sqlites),
        FIXTURE_TEST(what_sqlite_would_lose_is_refused),
        FIXTURE_TEST(explain_writes_nothing_unless_it_analyzes),
        FIXTURE_TEST(a_wide_table_reads_its_last_columns),
        FIXTURE_TEST(concurrent_increments_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
