/* The collations, and what the rewriter leaves alone. tests/api/decimal_sql_test.c checks what
 * rewritten statements answer. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "catalog/ddl.h"
#include "sql/exact.h"
#include "sql/exact_collate.h"

typedef int collation(void *, int, const void *, int, const void *);

/* Rising; the texts of one row are equal. */
static const char *const DECIMALS[][6] = {
    {"-Inf"},
    {"-1e400"},
    {"-100000000000000000000000000000000000000001"},
    {"-12.5", "-12.50", "-1.25e1"},
    {"-2"},
    {"-0.01", "-1.0e-02"},
    {"0", "-0", "0.00", "0e99", " 00 ", ".0"},
    {"1e-400"},
    {"0.09"},
    {"0.10", ".1", "0.1", "+0.1"},
    {"1", "1.", "01", "1.0"},
    {"1.00000000000000000000000000000000000000001"},
    {"1.00000000000000000000000000000000000000002"},
    {"9.99"},
    {"10.01", "1001e-2"},
    {"10.10"},
    {"100", "1E2"},
    {"1.0e+20", "100000000000000000000", "100000000000000000000.00"},
    {"99999999999999999999999999999999999999"},
    {"1e99999999999999999999999"},
    {"Inf"},
    {""},
    {"."},
    {"1.2.3"},
    {"12.5x"},
    {"1e"},
    {"n/a"},
};

static const char *const TIMES[][6] = {
    {"0000-01-01", "0000-01-01 00:00:00"},
    {"1969-12-31 23:59:59.999", "-1"},
    {"1970-01-01", "0"},
    {"2024-02-29"},
    {"2026-03-01", "2026-03-01 00:00:00", "2026-03-01 00:00:00.000", "2026/03/01", "2026-3-1"},
    {"2026-03-01 08:00:00", "2026-03-01T16:00:00+08:00", "2026-03-01T08:00", "1772352000000",
     "2026-03-01T08:00:00"},
    {"2026-03-01 08:00:00.0005", "1772352000000.5"},
    {"2026-03-01 08:00:00.001"},
    {"2026-03-01 09:00:00"},
    {"9999-12-31 23:59:59.999"},
    {""},
    {"2026-00-01"},
    {"2026-02-29"},
    {"2026-03-01 24:00:00"},
    {"soon"},
};

static int order(collation *collate, const char *a, const char *b)
{
    int result = collate(NULL, (int)strlen(a), a, (int)strlen(b), b);
    return (result > 0) - (result < 0);
}

/* If `stored` is a value of the type, a condition must place `constant` as the collation does. */
static void check_against_conditions(collation *collate, sk_type type, const char *stored,
                                     const char *constant)
{
    sk_value value, located;
    sk_value given = {.kind = SIDEKEY_TEXT, .as.bytes = sk_slice_str(constant)};
    sk_place place;
    sk_error err;
    char buffer[SIDEKEY_FORMAT_SIZE];
    if (!sk_value_parse(&value, sk_slice_str(stored), type) ||
        sk_value_locate(&located, &place, buffer, &given, type, &err))
        return;
    int expected = sk_value_compare(&value, &located);
    if (!expected) expected = (place == SK_JUST_BELOW) - (place == SK_JUST_ABOVE);
    assert_int_equal(order(collate, stored, constant), (expected > 0) - (expected < 0));
}

static void check_order(collation *collate, const char *const (*texts)[6], size_t count,
                        sk_type type)
{
    for (size_t i = 0; i < count * 6; i++) {
        for (size_t j = 0; j < count * 6; j++) {
            const char *a = texts[i / 6][i % 6], *b = texts[j / 6][j % 6];
            if (!a || !b) continue;
            if (order(collate, a, b) != (i / 6 > j / 6) - (i / 6 < j / 6))
                fail_msg("'%s' against '%s' gives %d", a, b, order(collate, a, b));
            check_against_conditions(collate, type, a, b);
        }
    }
}

static void decimals_sort_by_value(void **state)
{
    (void)state;
    check_order(sk_collate_decimals, DECIMALS, SK_COUNT(DECIMALS), (sk_type){SK_DECIMAL, 0, 0});
    check_order(sk_collate_decimals, DECIMALS, SK_COUNT(DECIMALS), (sk_type){SK_DECIMAL, 4, 2});
}

static void times_sort_by_value(void **state)
{
    (void)state;
    check_order(sk_collate_times, TIMES, SK_COUNT(TIMES), (sk_type){.id = SK_TIMESTAMP});
    check_order(sk_collate_times, TIMES, SK_COUNT(TIMES), (sk_type){.id = SK_DATE});
}

static sk_status rewrite(sk_buf *out, const char *statement)
{
    sk_arena arena = {0};
    sk_table table;
    sk_error err;
    assert_int_equal(sk_ddl_define_table(&table, &arena,
                                         "CREATE TABLE t (k BLOB PRIMARY KEY, name TEXT, qty INT, "
                                         "rate DOUBLE, amount DECIMAL(12,2), at TIMESTAMP)",
                                         "d", &err),
                     SIDEKEY_OK);
    const sk_table *tables[] = {&table};
    sk_status status = sk_exact_rewrite(out, NULL, 0, statement, tables, 1, &err);
    sk_arena_free(&arena);
    return status;
}

static void plain_statements_are_left_alone(void **state)
{
    (void)state;
    static const char *const STATEMENTS[] = {
        "SELECT * FROM t WHERE amount > 12.5 AND at >= '2026-03-01' ORDER BY amount DESC, at",
        "SELECT amount FROM t WHERE amount IN (1, -2.5, ?) OR -5 < amount OR at BETWEEN ? AND ?",
        "SELECT name FROM t WHERE (at, amount) < (?, ?) AND k = x'00' AND k IS NOT NULL",
        "SELECT a.k FROM t a JOIN t b ON a.amount = b.amount AND a.at < b.at AND a.k = b.k",
        "SELECT sum(qty) * 1.5, avg(rate), max(name), count(DISTINCT amount) FROM t GROUP BY at",
        "SELECT rate * 3.141592653589793238 FROM t WHERE rate = 0.30000000000000004",
        "SELECT date(at), amount || '', CAST(amount AS REAL) * 2 FROM t WHERE at > date('now')",
        "SELECT qty AS amount FROM (SELECT qty FROM t) WHERE amount * 2 > 1",
        "SELECT (SELECT sum(amount) FROM (SELECT 1 AS amount)) FROM t",
        "INSERT INTO t (k, amount, rate) VALUES ('a', 12.50, 0.30000000000000004), (?, -1, NULL)",
        "UPDATE t SET k = 'a', amount = 1.5, (at, qty) = ('2026-03-01', qty + 1) WHERE amount = 2",
        "DELETE FROM t WHERE amount IS NULL OR qty > -9223372036854775808",
    };
    for (size_t i = 0; i < SK_COUNT(STATEMENTS); i++) {
        sk_buf out = {0};
        assert_int_equal(rewrite(&out, STATEMENTS[i]), SIDEKEY_OK);
        if (out.size) fail_msg("%s\nbecame\n%s", STATEMENTS[i], sk_buf_str(&out));
    }
}

/* SQLite has checked every statement that gets here, but the walk must not rely on it. */
static void any_tokens_are_walked_to_an_end(void **state)
{
    (void)state;
    static const char *const WORDS[] = {
        "SELECT",
        "FROM",
        "WITH",
        "AS",
        "VALUES",
        "UNION",
        "INSERT INTO t",
        "UPDATE t SET",
        "WHERE",
        "JOIN",
        "ON",
        "USING",
        "NATURAL",
        "CASE",
        "WHEN",
        "END",
        "CAST",
        "DECIMAL",
        "OVER",
        "FILTER",
        "WINDOW",
        "IN",
        "NOT",
        "IS",
        "BETWEEN",
        "COLLATE",
        "ORDER BY",
        "sum",
        "max",
        "t",
        "k",
        "amount",
        "at",
        "(",
        "(",
        ")",
        ")",
        ",",
        ".",
        "*",
        "-",
        "=",
        "0.5",
        "'a'",
        "'",
    };
    uint32_t random = 1;
    sk_buf statement = {0}, out = {0};
    for (int round = 0; round < 20000; round++) {
        sk_buf_clear(&statement);
        sk_buf_add_str(&statement, round % 4 ? "SELECT " : "");
        for (int i = 0; i < round % 24; i++) {
            random = random * 1664525 + 1013904223;
            sk_buf_printf(&statement, "%s ", WORDS[(random >> 16) % SK_COUNT(WORDS)]);
        }
        sk_status status = rewrite(&out, sk_buf_str(&statement));
        assert_true(status == SIDEKEY_OK || status == SIDEKEY_INVALID);
    }
    sk_buf_free(&statement);
    sk_buf_free(&out);
}

static void nesting_is_bounded(void **state)
{
    (void)state;
    sk_buf statement = {0}, out = {0};
    sk_buf_add_str(&statement, "SELECT ");
    for (int i = 0; i < 100000; i++)
        sk_buf_add_str(&statement, "(");
    assert_int_equal(rewrite(&out, sk_buf_str(&statement)), SIDEKEY_LIMIT);
    sk_buf_free(&statement);
    sk_buf_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_sort_by_value),
        cmocka_unit_test(times_sort_by_value),
        cmocka_unit_test(plain_statements_are_left_alone),
        cmocka_unit_test(any_tokens_are_walked_to_an_end),
        cmocka_unit_test(nesting_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
