/* Decimals, times and blobs through SQL: the promises of docs/decimals.md. */
#include "support/fixture.h"

#define NINES "99999999999999999999999999999999999999"

/* As text, the amounts sort 10.10, 100.00, 20.20, 9.00. */
static fixture *with_orders(void **state)
{
    fixture *f = *state;
    run_sql(f,
            "CREATE TABLE orders (id INT PRIMARY KEY, who TEXT, qty INT, rate DOUBLE, "
            "  amount DECIMAL(12,2), fee DECIMAL(38,2), at TIMESTAMP, day DATE);"
            "CREATE INDEX by_amount ON orders (amount);"
            "CREATE INDEX by_fee ON orders (fee);"
            "INSERT INTO orders VALUES "
            "  (1, '10', 3, 0.5, 10.10, 100, '2026-03-01 08:00:00', '2026-03-01'),"
            "  (2, '10', 20, 0.1, 20.20, 0.1, '2026-03-01', '2026-03-01'),"
            "  (3, '9', 9, 2, 9, 12345678901234567890.12, '2026-02-28 23:59:59.5', '2026-02-28'),"
            "  (4, '9', 1, NULL, 100, -5, '2026-03-02 00:00:00', '2026-03-03'),"
            "  (5, '1e1', NULL, 1, NULL, NULL, NULL, NULL)");
    return f;
}

static void assert_ids_at(fixture *f, const char *clauses, const char *ids, int line)
{
    const char *got =
        run_sql(f, "SELECT coalesce(group_concat(id, ' '), '') FROM (SELECT id FROM orders %s%s)",
                clauses, strstr(clauses, "ORDER BY") ? "" : " ORDER BY id");
    _assert_string_equal(got, ids, __FILE__, line);
}

#define assert_ids(f, clauses, ids) assert_ids_at(f, clauses, ids, __LINE__)

static void aggregates_are_exact(void **state)
{
    fixture *f = with_orders(state);
    assert_rows(f, "SELECT sum(amount), avg(amount), total(amount) FROM orders WHERE id < 3",
                "30.30|15.15|30.30");
    assert_rows(f, "SELECT sum(amount), avg(amount), total(amount) FROM orders WHERE id > 4",
                "NULL|NULL|0");
    assert_rows(f, "SELECT sum(fee), avg(fee), min(amount), max(amount) FROM orders",
                "12345678901234567985.22|3086419725308641996.305|9.00|100.00");
    assert_rows(f, "SELECT min(amount * 1), max(-amount), max(coalesce(amount, 0)) FROM orders",
                "9.00|-9.00|100.00");
    assert_rows(f, "SELECT id, max(amount + 0) FROM orders", "4|100.00");
    assert_rows(f, "SELECT sum(amount) FILTER (WHERE amount * 1 > 9.5) FROM orders", "130.30");
    assert_rows(f,
                "SELECT count(DISTINCT iif(id < 3, 9, amount)), sum(DISTINCT min(amount, 10.1)) "
                "FROM orders",
                "2|19.10");
    assert_rows(f, "SELECT who FROM orders GROUP BY who HAVING sum(amount) > 100", "9");
    assert_rows(f, "SELECT who, sum(amount) s FROM orders GROUP BY 1 HAVING s < 100.5", "10|30.30");
    assert_rows(f, "SELECT who FROM orders GROUP BY who ORDER BY max(amount) DESC", "9\n10\n1e1");
    assert_rows(
        f, "SELECT count(*) FROM orders WHERE id < 4 GROUP BY iif(id = 1, 9, amount) ORDER BY 1",
        "1\n2");
}

static void windows_are_exact(void **state)
{
    fixture *f = with_orders(state);
    assert_rows(f, "SELECT sum(amount) OVER (ORDER BY id ROWS 1 PRECEDING) FROM orders",
                "10.10\n30.30\n29.20\n109.00\n100.00");
    assert_rows(f,
                "SELECT id, avg(amount) OVER w, max(amount * 1) OVER w FROM orders WHERE id < 5 "
                "WINDOW w AS (ORDER BY amount * 2 ROWS 1 PRECEDING)",
                "3|9.00|9.00\n1|9.55|10.10\n2|15.15|20.20\n4|60.10|100.00");
    assert_rows(f, "SELECT lag(amount, 1, 0) OVER (ORDER BY id) > 10 FROM orders", "0\n1\n1\n0\n1");
    assert_fails(f, "SELECT count(*) OVER (ORDER BY amount RANGE 1 PRECEDING) FROM orders",
                 "RANGE");
    assert_rows(f, "SELECT count(*) OVER (ORDER BY amount RANGE UNBOUNDED PRECEDING) FROM orders",
                "1\n2\n3\n4\n5");
}

static void arithmetic_is_exact(void **state)
{
    static const char *const CASES[][2] = {
        {"amount + 20.2", "30.30"},
        {"amount - 10.1 - 0.1 - 0.2 + 0.3", "0.00"},
        {"amount * 1.50", "15.1500"},
        {"1 + amount * qty - 2 * -amount", "51.50"},
        {"(amount + 1) * (1.0000001 - 1)", "0.000001110"},
        {"qty * 0.1 + amount", "10.40"},
        {"qty / 2 * amount", "10.10"},
        {"amount * rate", "5.050"},
        {"fee / 8", "12.50"},
        {"fee / 30", "3.333333333333333"},
        {"-fee / 15", "-6.666666666666667"},
        {"fee / 3e20", "0.0000000000000000003333333333333333"},
        {"fee * 1e20 / 3", "3333333333333333333333.33333333"},
        {"amount / 0", "NULL"},
        {"amount % 0.0", "NULL"},
        {"amount + NULL", "NULL"},
        {"-amount % 3", "-1.10"},
        {"mod(amount, 0.75)", "0.35"},
        {"abs(-amount)", "10.10"},
        {"round(amount * 0.25, 2) || ' ' || round(-amount * 5) || ' ' || round(amount, 3)",
         "2.53 -51 10.100"},
        {"floor(-amount) || ceil(amount) || trunc(-amount) || ceiling(fee)", "-1111-10100"},
        {"CAST(rate AS DECIMAL) / 4", "0.125"},
        {"CAST(1.005 AS DECIMAL(3,2))", "1.01"},
        {"CAST(amount AS REAL) / 2", "5.05"},
        {"CAST('" NINES "' AS DECIMAL) - fee + fee", NINES},
        {"CAST(" NINES " AS DECIMAL) / 7", "14285714285714285714285714285714285714"},
    };
    fixture *f = with_orders(state);
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        assert_string_equal(run_sql(f, "SELECT %s FROM orders WHERE id = 1", CASES[i][0]),
                            CASES[i][1]);
    assert_fails(f, "SELECT fee * fee FROM orders", "decimal overflow");
    assert_fails(f, "SELECT sum(amount * 0 + " NINES ") FROM orders", "decimal overflow");
    assert_fails(f, "SELECT amount + 'ten' FROM orders", "'ten' is not a decimal");
    assert_fails(f, "SELECT CAST(amount AS DECIMAL(4,2)) FROM orders", "100.00 is too large");
}

static void long_chains_do_not_nest(void **state)
{
    fixture *f = with_orders(state);
    sk_buf terms = {0};
    for (int i = 0; i < 900; i++)
        sk_buf_add_str(&terms, " + 0.01");
    assert_string_equal(run_sql(f, "SELECT amount%s FROM orders WHERE id = 1", sk_buf_str(&terms)),
                        "19.10");
    sk_buf_free(&terms);
}

static void comparisons_go_by_value(void **state)
{
    fixture *f = with_orders(state);
    assert_ids(f, "WHERE coalesce(amount, 0) > 9.5", "1 2 4");
    assert_ids(f, "WHERE 9.5 > ifnull(amount, 0)", "3 5");
    assert_ids(f, "WHERE 100 IN (amount, fee)", "1 4");
    assert_ids(f, "WHERE amount * 2 IN (18, 20.2)", "1 3");
    assert_ids(f, "WHERE amount * 1 IN (qty, id)", "3");
    assert_ids(f, "WHERE amount * 2 NOT BETWEEN 19 AND 1e2", "3 4");
    assert_ids(f, "WHERE 10 BETWEEN fee AND amount", "2 4");
    assert_ids(f, "WHERE +amount IS NOT DISTINCT FROM 9", "3");
    assert_ids(f, "WHERE nullif(amount, 9) IS NULL", "3 5");
    assert_ids(f, "WHERE CASE amount + 0 WHEN 9 THEN 1 WHEN 10.1 THEN 1 END", "1 3");
    assert_ids(f, "WHERE CASE WHEN qty > 5 THEN amount ELSE 50 END > 30", "1 4 5");
    assert_ids(f, "WHERE (amount * 1, id) > (10.1, 1)", "2 4");
    assert_ids(f, "WHERE qty >= amount", "3");
    assert_ids(f, "WHERE rate = fee", "2");
    assert_ids(f, "WHERE who < amount", "1 2 4");
    assert_ids(f, "WHERE qty < amount + 0.00000000000000000001", "1 2 3 4");
    assert_ids(f, "WHERE amount = '9' COLLATE BINARY", "");
    assert_ids(f, "WHERE amount > 0 ORDER BY -amount", "4 2 1 3");
    assert_ids(f, "ORDER BY max(amount, fee, 15) DESC NULLS FIRST, id", "5 3 1 4 2");
}

static void kinds_pass_through_subqueries(void **state)
{
    fixture *f = with_orders(state);
    assert_ids(f, "WHERE amount > (SELECT avg(amount) FROM orders)", "4");
    assert_ids(f, "o WHERE (SELECT amount FROM orders WHERE id = o.id + 1) > 15", "1 3");
    assert_ids(f, "WHERE amount IN (SELECT qty FROM orders)", "3");
    assert_ids(f, "WHERE qty IN (SELECT amount - 0.2 FROM orders)", "2");
    assert_ids(f, "WHERE (id, amount * 1) IN (VALUES (3, 9), (1, 10.1), (2, 9))", "1 3");
    assert_ids(f, "WHERE amount * 1 IN (SELECT value FROM json_each('[9, 10.1]'))", "1 3");
    assert_rows(
        f,
        "WITH v(x) AS (VALUES (18), (20.2)) SELECT id FROM orders WHERE amount * 2 IN v ORDER BY 1",
        "1\n3");
    assert_rows(
        f, "SELECT sum(x) FROM (SELECT * FROM (SELECT amount * 2 AS x FROM orders)) WHERE x > 19",
        "260.60");
    assert_rows(f, "SELECT \"sum(amount)\" + 1 FROM (SELECT sum(amount) FROM orders)", "140.30");
    assert_rows(f,
                "WITH b AS (SELECT max(y) z FROM a), a(x, y) AS (SELECT id, fee + 0 FROM orders) "
                "SELECT z + 0.01 FROM b",
                "12345678901234567890.13");
    assert_rows(f,
                "WITH RECURSIVE r(n, total) AS (SELECT 1, 0 UNION ALL SELECT n + 1, total * 1.1 + "
                "amount FROM r, orders WHERE id = n AND total < 40) SELECT total FROM r",
                "0\n10.10\n31.310\n43.4410");
    assert_rows(
        f, "WITH p(x) AS (SELECT 0.07) SELECT amount * x, qty * x > 1 FROM orders, p WHERE id = 1",
        "0.7070|0");
    assert_rows(f,
                "SELECT count(*) FROM (SELECT DISTINCT amount * 1.0 x FROM orders) a "
                "JOIN (SELECT DISTINCT amount * 1 y FROM orders) b ON x = y",
                "4");
}

static void compounds_compare_by_value(void **state)
{
    fixture *f = with_orders(state);
    assert_rows(f,
                "SELECT qty FROM orders WHERE id = 2 UNION SELECT amount FROM orders WHERE id < 4 "
                "ORDER BY qty",
                "9.00\n10.10\n20\n20.20");
    assert_rows(
        f, "SELECT count(*) FROM (SELECT 9 UNION SELECT amount FROM orders UNION SELECT 1e2)", "5");
    assert_rows(f,
                "SELECT amount * 1 FROM orders WHERE id < 4 EXCEPT SELECT 10.1 ORDER BY amount * 1",
                "9.00\n20.20");
    assert_rows(f, "SELECT max(x) FROM (SELECT 99 x UNION ALL SELECT amount FROM orders)",
                "100.00");
    assert_fails(f, "SELECT * FROM (SELECT qty FROM orders) UNION SELECT amount FROM orders",
                 "name the columns");
}

static void names_resolve_as_in_sqlite(void **state)
{
    fixture *f = with_orders(state);
    run_sql(f, "CREATE TABLE stock (id INT PRIMARY KEY, amount INT, \"end\" DECIMAL(5,1));"
               "INSERT INTO stock VALUES (1, 7, 0.1), (9, 9, 0.2)");
    assert_rows(
        f,
        "SELECT o.amount / 2, stock.amount / 2, [END] * 3 FROM orders AS o JOIN stock USING (id)",
        "5.05|3|0.3");
    assert_rows(f, "SELECT orders.amount / 2 FROM stock orders WHERE id = 1", "3");
    assert_rows(f,
                "SELECT (SELECT amount / 2 + fee FROM stock WHERE id = 1) FROM orders WHERE id = 1",
                "103.00");
    assert_rows(f, "WITH orders AS (SELECT 7 amount) SELECT amount / 2 FROM orders", "3");
    assert_rows(f, "SELECT qty amount FROM orders WHERE amount / 2 = 4.5", "9");
    assert_rows(f, "SELECT s.id FROM (stock s JOIN orders o ON s.amount = o.amount * 1)", "9");
    assert_rows(
        f,
        "SELECT * FROM (SELECT id, fee FROM orders) NATURAL JOIN (SELECT id, \"end\" FROM stock) "
        "UNION SELECT 1, 100, 0.10",
        "1|100|0.10");
    assert_rows(f,
                "SELECT count(*) FROM (SELECT amount FROM orders) FULL JOIN "
                "(SELECT fee amount FROM orders) USING (amount) WHERE amount > 15",
                "3");
}

/* SQLite passes a COLLATE up through CASE and calls, to text that has nothing to do with it. */
static void text_stays_text(void **state)
{
    fixture *f = with_orders(state);
    assert_ids(f, "ORDER BY CASE WHEN coalesce(amount, 1) * 2 > 0 THEN who END, id", "1 2 5 3 4");
    assert_ids(f, "WHERE iif(coalesce(amount, 1) > 0, who, '') = '10'", "1 2");
    assert_ids(f, "WHERE iif(coalesce(amount, 1) > 0, who, '') = '1E1' COLLATE NOCASE", "5");
    assert_rows(f, "SELECT count(DISTINCT iif(coalesce(amount, 1) > 0, who, '')) FROM orders", "3");
    assert_rows(f,
                "SELECT 'amount * 2' -- amount * 2\n, amount/*x*/*2 FROM orders WHERE(amount)+0=9",
                "amount * 2|18.00");
}

static void long_literals_keep_their_digits(void **state)
{
    fixture *f = with_orders(state);
    assert_ids(f, "WHERE fee = 12345678901234567890.12", "3");
    assert_ids(f, "WHERE fee IN (12345678901234567890.13, 0.1)", "2");
    assert_ids(f, "WHERE fee > -5.0000000000000000000000000000000000000000001", "1 2 3 4");
    assert_ids(f, "WHERE qty > 8.99999999999999999999", "2 3");
    assert_plan(f, "SELECT id FROM orders WHERE fee = 12345678901234567890.12", "by_fee");
    run_sql(
        f,
        "UPDATE orders SET fee = -12345678901234.56, who = 12345678901234567890123 WHERE id = 1;"
        "UPDATE orders SET (rate, fee) = (0.30000000000000004, 99999999999999999999 + 0.5) WHERE "
        "id = 2;"
        "UPDATE orders SET fee = fee + 0.01 WHERE id = 3;"
        "INSERT INTO orders (id, fee) SELECT * FROM (VALUES (6, 1234567890123456789.01), (7, 1))");
    assert_rows(f, "SELECT fee FROM orders WHERE id NOT IN (4, 5) ORDER BY id",
                "-12345678901234.56\n99999999999999999999.50\n12345678901234567890.13\n"
                "1234567890123456789.01\n1.00");
    assert_ids(f, "WHERE who = 12345678901234567890123 OR rate = 0.30000000000000004", "1 2");
    assert_fails(f, "UPDATE orders SET amount = amount * 1.075", "round()");
    assert_rows(
        f, "UPDATE orders SET amount = round(amount * 1.075, 2); SELECT sum(amount) FROM orders",
        "149.76");
    verify_clean(f, "orders");
}

static void times_compare_as_moments(void **state)
{
    fixture *f = with_orders(state);
    assert_ids(f, "WHERE +at = '2026-03-01T16:00:00+08:00'", "1");
    assert_ids(f, "WHERE at = day", "2");
    assert_ids(f, "WHERE coalesce(at, day) IN ('2026-03-01', 1772352000000)", "1 2");
    assert_ids(f, "WHERE CAST(at AS DATE) < '2026-03-01T00:00Z'", "3");
    assert_rows(
        f, "SELECT who FROM orders GROUP BY who HAVING max(at) >= '2026-03-01T08:00' ORDER BY 1",
        "10\n9");
    assert_rows(f, "SELECT count(*) FROM (SELECT day FROM orders INTERSECT SELECT at FROM orders)",
                "2");
    assert_rows(f, "SELECT CAST('2026-03-01T16:00+08:00' AS TIMESTAMP)", "2026-03-01 08:00:00");
    assert_fails(f, "SELECT max(at) > '20260301' FROM orders", "ambiguous");
    assert_ids(f, "WHERE coalesce(at, 'never') = 'never'", "5");
    assert_fails(f, "SELECT CAST('soon' AS DATE)", "'soon' is not a valid");
}

static void text_meets_a_blob_as_bytes(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k BLOB PRIMARY KEY, name TEXT);"
               "INSERT INTO t VALUES ('a', 'b'), ('b', 'b'), ('cd', 'x'), (x'ff', 'a')");
    assert_rows(f, "SELECT name FROM t WHERE k = 'a' OR 'cd' = +k ORDER BY 1", "b\nx");
    assert_rows(f, "SELECT count(*) FROM t WHERE +k BETWEEN 'b' AND 'z'", "2");
    assert_rows(f, "SELECT count(*) FROM t WHERE k NOT IN ('a', x'62')", "2");
    assert_rows(f, "SELECT count(*) FROM t WHERE substr(k, 1, 1) = 'c' OR k = name", "2");
    assert_rows(f, "SELECT count(*) FROM t WHERE k IN (SELECT name FROM t)", "2");
    assert_plan(f, "SELECT name FROM t WHERE k IN ('a', 'b')", "row key lookup");
}

static void conditions_still_reach_indexes(void **state)
{
    fixture *f = with_orders(state);
    assert_plan(f, "SELECT sum(amount) * 2 FROM orders WHERE amount > 9.5", "by_amount (amount in");
    assert_plan(f, "SELECT id FROM orders WHERE amount = 0.1 + 0.2", "by_amount (amount =");
    assert_plan(f, "SELECT b.id FROM orders a, orders b WHERE a.id = 3 AND a.qty = b.amount",
                "by_amount (amount =");
}

static void results_keep_names_kinds_and_parameters(void **state)
{
    static const sidekey_result_column EXPECTED[] = {
        {"amount * ?", SIDEKEY_DECIMAL},
        {"latest", SIDEKEY_TIMESTAMP},
        {"coalesce(fee, 'n/a')", SIDEKEY_NULL},
    };
    fixture *f = with_orders(state);
    sidekey_stmt *stmt;
    must(f,
         sidekey_prepare(&stmt, NULL, f->sql,
                         "SELECT amount * ?, max(at) AS latest, coalesce(fee, 'n/a') FROM orders "
                         "WHERE fee + 0 = ?",
                         &f->err));
    const sidekey_result_column *columns;
    assert_int_equal(sidekey_columns(&columns, stmt), SK_COUNT(EXPECTED));
    for (size_t i = 0; i < SK_COUNT(EXPECTED); i++) {
        assert_string_equal(columns[i].name, EXPECTED[i].name);
        assert_int_equal(columns[i].kind, EXPECTED[i].kind);
    }
    sidekey_value values[] = {sidekey_double(0.1 + 0.2), sidekey_scaled(1, 1)};
    const sidekey_value *row;
    must(f, sidekey_bind(stmt, values, 2, &f->err));
    must(f, sidekey_step(&row, stmt, &f->err));
    assert_true(row && sk_slice_equal(row[0].as.bytes, sk_slice_str("6.060")));
    sidekey_stmt_close(stmt);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(aggregates_are_exact),
        FIXTURE_TEST(windows_are_exact),
        FIXTURE_TEST(arithmetic_is_exact),
        FIXTURE_TEST(long_chains_do_not_nest),
        FIXTURE_TEST(comparisons_go_by_value),
        FIXTURE_TEST(kinds_pass_through_subqueries),
        FIXTURE_TEST(compounds_compare_by_value),
        FIXTURE_TEST(names_resolve_as_in_sqlite),
        FIXTURE_TEST(text_stays_text),
        FIXTURE_TEST(long_literals_keep_their_digits),
        FIXTURE_TEST(times_compare_as_moments),
        FIXTURE_TEST(text_meets_a_blob_as_bytes),
        FIXTURE_TEST(conditions_still_reach_indexes),
        FIXTURE_TEST(results_keep_names_kinds_and_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
