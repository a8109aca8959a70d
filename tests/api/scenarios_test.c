/* Small inputs that broke other index systems, each with its right answer. */
#include "support/tamper.h"

/* ---- Values and order ------------------------------------------------------------------------ */

static void negatives_sort_first_in_any_encoding(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, b INT, x INT ENCODING text);"
               "CREATE INDEX by_b ON t (b); CREATE INDEX by_x ON t (x);"
               "INSERT INTO t VALUES ('p', 7, 7), ('q', 0, 0), ('r', -2, -2), ('s', 13, 13),"
               " ('t', 5, 5)");
    assert_plan(f, "SELECT b FROM t WHERE b < 5 ORDER BY b", "by_b");
    assert_rows(f, "SELECT b FROM t WHERE b < 5 ORDER BY b", "-2\n0");
    assert_plan(f, "SELECT x FROM t WHERE x < 5 ORDER BY x", "by_x");
    assert_rows(f, "SELECT x FROM t WHERE x < 5 ORDER BY x", "-2\n0");
    assert_rows(f, "SELECT x FROM t WHERE x IN (13, 5) ORDER BY x", "5\n13");
}

static void zero_bytes_do_not_blur_columns(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, a TEXT, b TEXT); CREATE INDEX ab ON t (a, b);"
               "INSERT INTO t VALUES ('1', 'a' || char(0), 'b'), ('2', 'a', char(0) || 'b')");
    assert_rows(f, "SELECT k FROM t WHERE a = 'a' || char(0) AND b = 'b'", "1");
    assert_rows(f, "SELECT k FROM t WHERE a = 'a' AND b = char(0) || 'b'", "2");
    assert_rows(f, "SELECT k FROM t WHERE a = 'a'", "2");
}

static void empty_is_not_null(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT); CREATE INDEX by_v ON t (v);"
               "INSERT INTO t VALUES ('empty', ''), ('absent', NULL)");
    assert_rows(f, "SELECT k FROM t WHERE v = ''", "empty");
    assert_plan(f, "SELECT k FROM t WHERE v IS NULL", "by_v");
    assert_rows(f, "SELECT k FROM t WHERE v IS NULL", "absent");
}

static void descending_keys_of_varying_length(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, s TEXT, d DECIMAL, r DOUBLE);"
               "CREATE INDEX by_s ON t (s DESC); CREATE INDEX by_d ON t (d DESC);"
               "CREATE INDEX by_r ON t (r DESC);"
               "INSERT INTO t VALUES ('1', 'aa', 1.1, 1.1), ('2', 'aaab', 1.112, 1.112),"
               " ('3', 'a', 1, 1), ('4', 'aaa', 1.11, 1.11)");
    assert_plan(f, "SELECT s FROM t WHERE s > 'a' ORDER BY s DESC", "by_s");
    assert_rows(f, "SELECT s FROM t WHERE s > 'a' ORDER BY s DESC", "aaab\naaa\naa");
    assert_rows(f, "SELECT d FROM t WHERE d > 1 ORDER BY d DESC", "1.112\n1.11\n1.1");
    assert_rows(f, "SELECT r FROM t WHERE r > 1 ORDER BY r DESC", "1.112\n1.11\n1.1");
}

static void a_bad_value_blocks_no_build(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, note TEXT);"
               "INSERT INTO t (k, n) VALUES ('good', 5)");
    tamper_cell(f, "t", "odd", "n", sk_slice_str("113"));
    run_sql(f, "CREATE INDEX by_n ON t (n)");
    assert_contains(sk_buf_str(&f->notices), "column n of row 'odd': '113'");
    assert_rows(f, "SELECT k FROM t WHERE n = 5", "good");
    assert_rows(f, "SELECT k FROM t WHERE n IS NULL", "odd");

    /* Neither a write to another column nor a move loses its bytes. */
    run_sql(f, "UPDATE t SET note = 'x'; UPDATE t SET k = 'odder' WHERE k = 'odd'");
    assert_int_equal(verify_clean(f, "t").bad_values, 1);
    run_sql(f, "UPDATE t SET n = NULL WHERE k = 'odder'");
    assert_int_equal(verify_clean(f, "t").bad_values, 0);
}

static void namesakes_are_both_found(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, name TEXT); CREATE INDEX by_name ON t (name);"
               "INSERT INTO t VALUES ('1', '张伟'), ('2', '张伟'), ('3', '李娜')");
    assert_rows(f, "SELECT k FROM t WHERE name = '张伟' ORDER BY k", "1\n2");
    assert_plan(f, "SELECT k FROM t WHERE name LIKE '张%'", "by_name");
    assert_rows(f, "SELECT k FROM t WHERE name LIKE '张%' ORDER BY k", "1\n2");
}

/* ---- Changes to a row ------------------------------------------------------------------------ */

static void create_orders(fixture *f)
{
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, user TEXT, status TEXT, amount INT, note TEXT);"
               "CREATE INDEX i ON t (user, status) INCLUDE (amount);"
               "INSERT INTO t VALUES ('1', 'u', 'NEW', 7, NULL)");
}

static void an_update_keeps_covered_values(void **state)
{
    fixture *f = *state;
    create_orders(f);
    run_sql(f, "UPDATE t SET status = 'PAID' WHERE k = '1'");
    assert_rows(f, "SELECT amount FROM t WHERE user = 'u' AND status = 'PAID'", "7");
    assert_rows(f, "SELECT amount FROM t WHERE user = 'u' AND status = 'NEW'", "");
}

static void a_covered_column_becomes_null(void **state)
{
    fixture *f = *state;
    create_orders(f);
    run_sql(f, "UPDATE t SET amount = NULL");
    assert_rows(f, "SELECT k FROM t WHERE user = 'u' AND amount = 7", "");
    assert_rows(f, "SELECT k FROM t WHERE user = 'u' AND amount IS NULL", "1");
}

static void deleted_values_never_return(void **state)
{
    fixture *f = *state;
    create_orders(f);
    run_sql(f, "DELETE FROM t; INSERT INTO t (k, note) VALUES ('1', 'only this')");
    assert_rows(f, "SELECT k FROM t WHERE user = 'u'", "");
    assert_rows(f, "SELECT * FROM t", "1|NULL|NULL|NULL|only this");
    run_sql(f, "UPDATE t SET user = 'u', status = 'NEW', amount = 7");
    assert_rows(f, "SELECT k, amount FROM t WHERE user = 'u' AND status = 'NEW'", "1|7");
    verify_clean(f, "t");
}

static void there_and_back_at_once(void **state)
{
    fixture *f = *state;
    create_orders(f);
    for (int i = 0; i < 20; i++)
        run_sql(f, "UPDATE t SET user = 'v' WHERE k = '1'; UPDATE t SET user = 'u' WHERE k = '1'");
    assert_rows(f, "SELECT k FROM t WHERE user = 'u'", "1");
    assert_rows(f, "SELECT k FROM t WHERE user = 'v'", "");
    settle(f, "t");
    assert_int_equal(verify_clean(f, "t").entries, 1);
}

/* ---- Pages ----------------------------------------------------------------------------------- */

static void a_page_resumes_after_a_prefix(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT); CREATE INDEX by_v ON t (v);"
               "INSERT INTO t VALUES ('1', '1'), ('10', '1'), ('2', '10')");
    const char *cursor = run_sql(f, "SELECT _cursor FROM t WHERE _after = '' ORDER BY v LIMIT 1");
    assert_string_equal(run_sql(f, "SELECT v, k FROM t WHERE _after = '%s' ORDER BY v", cursor),
                        "1|10\n10|2");
}

static void a_limit_counts_rows_not_candidates(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k INT PRIMARY KEY, g TEXT, n INT); CREATE INDEX by_g ON t (g);"
               "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 100)"
               " INSERT INTO t SELECT i, 'g', i FROM s");
#define PAGE "FROM t WHERE g = 'g' AND n > 93 AND _after = '%s' LIMIT 5"
    assert_string_equal(run_sql(f, "SELECT k " PAGE, ""), "94\n95\n96\n97\n98");
    const char *cursor = strrchr(run_sql(f, "SELECT _cursor " PAGE, ""), '\n') + 1;
    assert_string_equal(run_sql(f, "SELECT k " PAGE, cursor), "99\n100");
}

/* ---- Faults ---------------------------------------------------------------------------------- */

static void pending_entries_answer_from_their_rows(void **state)
{
    fixture *f = *state;
    create_orders(f);
    /* One write lost its settle; the next announced a new amount and never committed. */
    run_sql(f, "UPDATE t SET amount = 2");
    tamper_entries(f, "i", "1", MAKE_PENDING);
    tamper_cell(f, "t", "1", "amount", sk_slice_of("\0\0\0\1", 4));
    assert_rows(f, "SELECT amount FROM t WHERE user = 'u' AND amount = 1", "1");
    assert_rows(f, "SELECT amount FROM t WHERE user = 'u' AND amount = 2", "");

    /* A pending entry whose row has gone elsewhere finds nothing, even inside the range asked. */
    tamper_cell(f, "t", "1", "status", sk_slice_str("PAID"));
    assert_rows(f, "SELECT k FROM t WHERE user = 'u' AND status = 'NEW'", "");
    assert_rows(f, "SELECT k FROM t WHERE user = 'u'", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(negatives_sort_first_in_any_encoding),
        FIXTURE_TEST(zero_bytes_do_not_blur_columns),
        FIXTURE_TEST(empty_is_not_null),
        FIXTURE_TEST(descending_keys_of_varying_length),
        FIXTURE_TEST(a_bad_value_blocks_no_build),
        FIXTURE_TEST(namesakes_are_both_found),
        FIXTURE_TEST(an_update_keeps_covered_values),
        FIXTURE_TEST(a_covered_column_becomes_null),
        FIXTURE_TEST(deleted_values_never_return),
        FIXTURE_TEST(there_and_back_at_once),
        FIXTURE_TEST(a_page_resumes_after_a_prefix),
        FIXTURE_TEST(a_limit_counts_rows_not_candidates),
        FIXTURE_TEST(pending_entries_answer_from_their_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
