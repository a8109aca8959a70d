/* Which path serves a query, and how much it reads. The property test checks the answers. */
#include <stdio.h>
#include <stdlib.h>

#include "support/fixture.h"

/* 2,000 orders: 50 each of 40 users, four statuses, a minute apart. */
static int setup(void **state)
{
    fixture_setup(state);
    run_sql(
        *state,
        "CREATE TABLE orders (id TEXT PRIMARY KEY, user TEXT, status TEXT, at TIMESTAMP,"
        " amount DECIMAL(12,2), shop INT, note TEXT);"
        "WITH RECURSIVE s(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 1999)"
        " INSERT INTO orders SELECT printf('o%%04d', i), 'u' || (i %% 40),"
        " json_extract('[\"NEW\",\"PAID\",\"SENT\",\"DONE\"]', '$[' || (i / 7 %% 4) || ']'),"
        " datetime('2026-03-01', i || ' minutes'), i, i %% 9, 'n' || i FROM s;"
        "CREATE INDEX by_user ON orders (user, at DESC) INCLUDE (amount);"
        "CREATE INDEX by_status ON orders (status, at DESC) WITH (buckets = 4, salt = 'rowkey');"
        "CREATE INDEX by_shop ON orders (shop) WITH (buckets = 8, salt = 'column');"
        "CREATE INDEX unpaid ON orders (amount) WHERE status = 'NEW'");
    return 0;
}

typedef struct work {
    long rows, entries, fetched;
} work;

/* The figures on the first line of EXPLAIN ANALYZE, whose plan must have `plan` in it. */
static work analyze(fixture *f, const char *query, const char *plan)
{
    const char *report = run_sql(f, "EXPLAIN ANALYZE %s", query);
    assert_contains(report, plan);
    char *at = strchr(report, '|');
    long figures[4];
    for (size_t i = 0; i < SK_COUNT(figures); i++)
        figures[i] = strtol(at + 1, &at, 10);
    return (work){figures[1], figures[2], figures[3]};
}

static void a_covered_page_never_touches_the_table(void **state)
{
    work done =
        analyze(*state, "SELECT id, amount FROM orders WHERE user = 'u7' ORDER BY at DESC LIMIT 20",
                "orders: index by_user (user = ?), covered|");
    assert_int_equal(done.entries, 20);
    assert_int_equal(done.fetched, 0);
}

static void a_page_fetches_only_its_own_rows(void **state)
{
    work done = analyze(*state, "SELECT note FROM orders WHERE user = 'u7' ORDER BY at LIMIT 20",
                        "by_user (user = ?), backward, with row lookups|");
    assert_int_equal(done.entries, 20);
    assert_int_equal(done.fetched, 20);
}

static void covered_values_filter_before_lookups(void **state)
{
    work done =
        analyze(*state, "SELECT note FROM orders WHERE user = 'u7' AND amount < 100", "by_user");
    assert_int_equal(done.entries, 50);
    assert_int_equal(done.fetched, 3);
}

static void ranges_take_iso_times(void **state)
{
    const char *query = "SELECT id FROM orders WHERE user = 'u0' AND at >= '2026-03-01T10:00+08:00'"
                        " AND at < '2026-03-02'";
    work done = analyze(*state, query, "(user = ? AND at in a range)");
    assert_int_equal(done.entries, 33);
    assert_int_equal(done.rows, 33);
    assert_fails((fixture *)*state, "SELECT id FROM orders WHERE at > 'yesterday'",
                 "condition on column at");
}

static void buckets_and_lists_merge_in_order(void **state)
{
    fixture *f = *state;
    const char *query =
        "SELECT id FROM orders WHERE status IN ('NEW', 'DONE') ORDER BY at DESC LIMIT 3";
    assert_true(analyze(f, query, "(status IN (...)) over 4 buckets, covered|").entries <= 3);
    assert_rows(f, query, "o1994\no1993\no1992");
    assert_int_equal(
        analyze(f, "SELECT id FROM orders WHERE shop = 3", "in 1 of 8 buckets").entries, 222);
}

static void prefixes_narrow_in_any_case(void **state)
{
    assert_int_equal(
        analyze(*state, "SELECT id FROM orders WHERE user LIKE 'U3%'", "by_user").entries, 550);
    assert_int_equal(
        analyze(*state, "SELECT id FROM orders WHERE user GLOB 'U3*'", "by_user").entries, 0);
}

static void ties_are_sorted_run_by_run(void **state)
{
    fixture *f = *state;
    const char *query = "SELECT id FROM orders ORDER BY shop, note DESC LIMIT 2";
    assert_true(analyze(f, query, "then sort ties").fetched < 250);
    assert_rows(f, query, "o0999\no0990");
}

static void a_limit_that_was_only_a_hint(void **state)
{
    fixture *f = *state;
    assert_rows(f, "SELECT id FROM orders WHERE note LIKE '%77' ORDER BY note DESC LIMIT 3",
                "o0977\no0877\no0777");
}

static void a_partial_index_is_chosen_by_the_parameter(void **state)
{
    fixture *f = *state;
    sidekey_stmt *stmt;
    must(f,
         sidekey_prepare(&stmt, NULL, f->sql,
                         "EXPLAIN SELECT id FROM orders WHERE status = ? AND amount = 3", &f->err));
    const char *cases[][2] = {{"NEW", "partial index unpaid"}, {"PAID", "index by_status"}};
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        const sidekey_value status = sidekey_text(cases[i][0]), *row;
        must(f, sidekey_bind(stmt, &status, 1, &f->err));
        must(f, sidekey_step(&row, stmt, &f->err));
        assert_contains((const char *)row->as.bytes.data, cases[i][1]);
    }
    sidekey_stmt_close(stmt);
}

static void two_indexes_intersect(void **state)
{
    fixture *f = *state;
    work done = analyze(f, "SELECT note FROM orders WHERE shop = 3 AND user = 'u7'",
                        "by_user (user = ?) intersected with index by_shop");
    assert_int_equal(done.rows, 5);
    assert_int_equal(done.fetched, 5);
}

static void an_or_uses_an_index_for_each_side(void **state)
{
    fixture *f = *state;
    const char *query = "SELECT count(*) FROM orders WHERE user = 'u7' OR shop = 3";
    assert_plan(f, query, "by_user");
    assert_plan(f, query, "by_shop");
    assert_rows(f, query, "267");
}

static void a_join_looks_rows_up(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE users (name TEXT PRIMARY KEY, city TEXT);"
               "CREATE INDEX in_city ON users (city);"
               "INSERT INTO users VALUES ('u1', 'Oslo'), ('u2', 'Oslo'), ('u3', 'Lima')");
    const char *query = "SELECT name, count(*), sum(amount) FROM users JOIN orders ON user = name"
                        " WHERE city = 'Oslo' GROUP BY name";
    assert_plan(f, query, "users: index in_city");
    assert_plan(f, query, "orders: index by_user (user = ?)");
    assert_rows(f, query, "u1|50|49050.00\nu2|50|49100.00");
}

static void key_fields_become_key_ranges(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE contacts (k BLOB PRIMARY KEY,"
               " user_id BIGINT FROM KEY slice(0, 20) reverse ENCODING padded(20),"
               " phone TEXT FROM KEY slice(20), name TEXT, doc TEXT,"
               " city TEXT AS (doc ->> '$.address.city'), tail TEXT AS (substr(phone, -4)));"
               "INSERT INTO contacts (user_id, phone, name, doc) VALUES"
               " (12, '5550001', 'Ana', '{\"address\": {\"city\": \"Lima\"}}'),"
               " (12, '5550002', 'Bo', NULL), (21, '5550001', 'Ana', 'not JSON');"
               "CREATE INDEX by_name ON contacts (user_id, name);"
               "CREATE INDEX by_city ON contacts (city); CREATE INDEX by_tail ON contacts (tail)");
    assert_int_equal(
        analyze(f, "SELECT doc FROM contacts WHERE user_id = 12", "row key range").fetched, 2);
    assert_plan(f, "SELECT doc FROM contacts WHERE user_id = 12 AND name = 'Bo'", "by_name");
    assert_plan(f, "SELECT name FROM contacts WHERE city = 'Lima'", "by_city");
    assert_rows(f, "SELECT user_id, name FROM contacts WHERE city = 'Lima'", "12|Ana");
    assert_rows(f, "SELECT user_id FROM contacts WHERE tail = '0001' ORDER BY 1", "12\n21");

    run_sql(f, "UPDATE contacts SET phone = '5550009' WHERE name = 'Bo'");
    assert_rows(f, "SELECT CAST(k AS TEXT) FROM contacts WHERE tail = '0009'",
                "210000000000000000005550009");
    assert_int_equal(verify_clean(f, "contacts").bad_values, 1);
}

static void a_late_page_costs_what_the_first_does(void **state)
{
    fixture *f = *state;
    const char *orders[] = {"", "ORDER BY id DESC", "ORDER BY shop", "ORDER BY status DESC, at"};
    for (size_t i = 0; i < SK_COUNT(orders); i++) {
        char query[256];
        snprintf(query, sizeof query, "SELECT id FROM orders WHERE _after = '%s' %s LIMIT 20",
                 run_sql(f, "SELECT _cursor FROM orders %s LIMIT 1 OFFSET 1900", orders[i]),
                 orders[i]);
        work done = analyze(f, query, "orders");
        assert_int_equal(done.rows, 20);
        assert_in_range(done.entries + done.fetched, 20, 64);
    }
}

static void a_cursor_is_refused_where_it_would_mislead(void **state)
{
    fixture *f = *state;
    char query[256];
    snprintf(query, sizeof query, "SELECT id FROM orders WHERE _after = '%s' ORDER BY amount",
             run_sql(f, "SELECT _cursor FROM orders ORDER BY at LIMIT 1"));
    assert_fails(f, query, "another table or ORDER BY");
    assert_fails(f, "SELECT id FROM orders WHERE _after = 'AQIDBAUGBwg'", "cursor is damaged");
    assert_fails(f, "SELECT id, _cursor FROM orders ORDER BY length(note)", "plain columns");
    assert_fails(f, "SELECT id FROM orders WHERE _after > ''", "_after works only as");
}

#define TEST(name) cmocka_unit_test(name)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_covered_page_never_touches_the_table),
        TEST(a_page_fetches_only_its_own_rows),
        TEST(covered_values_filter_before_lookups),
        TEST(ranges_take_iso_times),
        TEST(buckets_and_lists_merge_in_order),
        TEST(prefixes_narrow_in_any_case),
        TEST(ties_are_sorted_run_by_run),
        TEST(a_limit_that_was_only_a_hint),
        TEST(a_partial_index_is_chosen_by_the_parameter),
        TEST(two_indexes_intersect),
        TEST(an_or_uses_an_index_for_each_side),
        TEST(a_join_looks_rows_up),
        TEST(key_fields_become_key_ranges),
        TEST(a_late_page_costs_what_the_first_does),
        TEST(a_cursor_is_refused_where_it_would_mislead),
    };
    return cmocka_run_group_tests(tests, setup, fixture_teardown);
}
