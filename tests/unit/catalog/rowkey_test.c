/* Row keys by example: reading fields, composing keys, and how tight the planned ranges are. */
#include "unit/catalog/definitions.h"

#include "core/rowkey.h"

static const char CONTACTS[] = "CREATE TABLE t (k BLOB PRIMARY KEY,"
                               " user_id BIGINT FROM KEY slice(0, 20) reverse ENCODING padded(20),"
                               " phone TEXT FROM KEY slice(20), name TEXT)";

static const char EVENTS[] = "CREATE TABLE t (k TEXT PRIMARY KEY, user TEXT FROM KEY split('_', 0),"
                             " at BIGINT FROM KEY split('_', 1) ENCODING padded(4), note TEXT)";

static const char READINGS[] = "CREATE TABLE t (k BLOB PRIMARY KEY, site TEXT FROM KEY slice(0, 2),"
                               " level SMALLINT FROM KEY slice(2, 2))";

static void define_columns(bench *b, const char *columns)
{
    define_table(b, repeated(b, "CREATE TABLE t (", columns, 1, ")"));
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* The key, in which \xHH is a byte, as a column declared so reads it. */
static const char *read_field(bench *b, const char *declaration, const char *key)
{
    define_columns(b, repeated(b, "k BLOB PRIMARY KEY, f ", declaration, 1, ""));
    sk_buf bytes = {0};
    sk_value value;
    sk_unescape(&bytes, sk_slice_str(key));
    if (sk_rowkey_decode(&value, &b->table.columns[1], sk_buf_slice(&bytes), &b->arena))
        sk_value_show(&b->text, &value);
    else
        sk_buf_add_str(&b->text, sk_is_null(&value) ? "bad" : "bad, but not NULL");
    sk_buf_free(&bytes);
    return keep_text(b, &b->text);
}

static void reads_fields(void **state)
{
    static const char *const CASES[][3] = {
        {"TEXT FROM KEY", "abc", "'abc'"},
        {"TEXT FROM KEY slice(1, 2)", "abcd", "'bc'"},
        {"TEXT FROM KEY slice(1, 2)", "ab", "NULL"},
        {"TEXT FROM KEY slice(2)", "ab", "''"},
        {"TEXT FROM KEY slice(3)", "ab", "NULL"},
        {"TEXT FROM KEY split('_', 1)", "a_b_c", "'b'"},
        {"TEXT FROM KEY split('_', 1)", "a_", "''"},
        {"TEXT FROM KEY split('_', 1)", "a", "NULL"},
        {"TEXT FROM KEY split('__', 1)", "a___b", "'_b'"},
        {"TEXT FROM KEY split(x'00', 1)", "a\\x00b", "'b'"},
        {"TEXT FROM KEY reverse split('_', 0) reverse", "a_b_cd", "'cd'"},
        {"TEXT FROM KEY slice(0, 1)", "张", "bad"},
        {"INT FROM KEY", "\\xFF\\xFF\\xFF\\xFE", "-2"},
        {"INT FROM KEY split('_', 1) ENCODING text", "a_7", "7"},
        {"INT FROM KEY split('_', 1) ENCODING text", "a_007", "bad"},
        {"INT FROM KEY split('_', 1) ENCODING text", "a__c", "NULL"},
        {"DECIMAL(4,2) FROM KEY ENCODING text", "1.50", "1.50"},
        {"DECIMAL(4,2) FROM KEY ENCODING text", "1.5", "bad"},
        {"BOOLEAN FROM KEY", "\\x01", "bad"},
    };
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        assert_string_equal(read_field(*state, CASES[i][0], CASES[i][1]), CASES[i][2]);
}

/* ---- Composing ------------------------------------------------------------------------------- */

/* The key of a row of the last table, or the message. Columns past those given are NULL. */
#define KEY_OF(b, ...) key_of(b, (const char *[8]){__VA_ARGS__})

static const char *key_of(bench *b, const char *const *texts)
{
    sk_value row[8] = {0};
    for (size_t i = 0; i < b->table.column_count; i++)
        if (texts[i])
            assert_true(
                sk_value_parse(&row[i], sk_slice_str(texts[i]), b->table.columns[i].codec.type));
    sk_buf key = {0};
    sk_buf_add_str(&key, "kept");
    if (sk_rowkey_encode(&key, &b->table, row, &b->arena, &b->err))
        sk_buf_add_str(&b->text, b->err.message);
    else
        sk_escape(&b->text, sk_slice_skip(sk_buf_slice(&key), 4));
    assert_memory_equal(key.data, "kept", 4);
    sk_buf_free(&key);
    return keep_text(b, &b->text);
}

static void composes_keys_from_fields(void **state)
{
    bench *b = *state;
    define_table(b, CONTACTS);
    assert_string_equal(KEY_OF(b, NULL, "123", "555"), "32100000000000000000555");
    define_table(b, EVENTS);
    assert_string_equal(KEY_OF(b, NULL, "ann", "42"), "ann_0042");
    assert_string_equal(KEY_OF(b, NULL, "", "42"), "_0042");
    assert_string_equal(KEY_OF(b, "ann_0042_x", "ann"), "ann_0042_x");
    assert_string_equal(KEY_OF(b, "anything"), "anything");

    define_columns(b,
                   "k TEXT PRIMARY KEY, c TEXT FROM KEY slice(2) split('|', 1),"
                   "a TEXT FROM KEY slice(0, 2), b TEXT FROM KEY slice(2) split('|', 0) reverse");
    assert_string_equal(KEY_OF(b, NULL, "z", "07", "abc"), "07cba|z");
    define_columns(b, "k TEXT PRIMARY KEY, a TEXT FROM KEY reverse slice(0, 2),"
                      "b TEXT FROM KEY reverse slice(2)");
    assert_string_equal(KEY_OF(b, NULL, "12", "345"), "54321");
}

static void overlapping_fields_need_no_value(void **state)
{
    bench *b = *state;
    define_columns(b, "k TEXT PRIMARY KEY, initial TEXT FROM KEY slice(0, 1),"
                      "a TEXT FROM KEY split('_', 0), b TEXT FROM KEY split('_', 1)");
    assert_string_equal(KEY_OF(b, NULL, NULL, "ann", "x"), "ann_x");
    assert_string_equal(KEY_OF(b, NULL, "a", "ann", "x"), "ann_x");
    assert_string_equal(KEY_OF(b, NULL, "b", "ann", "x"),
                        "column initial: 'b' would read back from the row key 'ann_x' as 'a'");
}

static void assert_starts(const char *text, const char *start)
{
    if (strncmp(text, start, strlen(start)) != 0) give_up("\"%s\" for \"%s\"", text, start);
}

static void refuses_keys_that_would_not_read_back(void **state)
{
    bench *b = *state;
    define_table(b, EVENTS);
    assert_starts(KEY_OF(b, NULL), "column k: the primary key cannot be NULL");
    assert_starts(KEY_OF(b, ""), "column k: a row key cannot be empty");
    assert_starts(KEY_OF(b, NULL, "ann"), "column at: it is part of the row key");
    assert_starts(KEY_OF(b, NULL, NULL, "1"), "column user: it is part of the row key");
    assert_starts(KEY_OF(b, NULL, "a_b", "1"), "column user: 'a_b' would read back");
    assert_starts(KEY_OF(b, NULL, "a", "12345"), "column at: cannot store 12345");
    assert_starts(KEY_OF(b, "bob_0001", "ann"), "column user: 'ann' would read back");

    const char *longest = repeated(b, "", "x", SK_MAX_ROW_KEY, "");
    assert_string_equal(KEY_OF(b, longest), longest);
    assert_starts(KEY_OF(b, NULL, longest, "1"), "column k: a row key may have at most");
    assert_int_equal(b->err.status, SIDEKEY_LIMIT);

    define_table(b, CONTACTS);
    assert_starts(KEY_OF(b, NULL, "1"), "column phone: it is part of the row key");
    define_table(b, READINGS);
    assert_starts(KEY_OF(b, NULL, "abc", "1"), "column site: 'abc' takes 3 bytes");
    define_columns(b, "k TEXT PRIMARY KEY, a TEXT FROM KEY slice(0, 1), b TEXT FROM KEY slice(2)");
    assert_starts(KEY_OF(b, NULL, "a", "b"), "column k: the key fields leave the row key open");
    define_columns(b, "k TEXT PRIMARY KEY, n INT FROM KEY");
    assert_starts(KEY_OF(b, NULL, "-1"), "column k: the row key that the fields make up is not");
}

/* ---- Planning -------------------------------------------------------------------------------- */

/* Conditions are written as those of a partial index. `where` and `order` may be NULL. */
static sk_key_plan plan_for(bench *b, const char *where, const char *order)
{
    const sk_ranges *allowed[8] = {0};
    sk_index index = {0};
    if (where && sk_ddl_define_index(&index, &b->arena,
                                     repeated(b, "CREATE INDEX i ON t (k) WHERE ", where, 1, ""),
                                     &b->table, &b->err))
        give_up("%s", b->err.message);
    for (size_t i = 0; i < index.where_count; i++)
        allowed[index.where[i].column] = &index.where[i].ranges;
    size_t column = SIZE_MAX;
    if (order) assert_int_equal(sk_table_find_column(&column, &b->table, order, &b->err), 0);
    sk_key_plan plan;
    assert_int_equal(sk_rowkey_plan(&plan, &b->arena, &b->table, allowed, column, &b->err), 0);
    return plan;
}

/* Such as "user at< : [a_5 a`) ordered". A column has < if it is bound by a range. */
static const char *show_plan(bench *b, const char *where, const char *order)
{
    sk_key_plan plan = plan_for(b, where, order);
    for (size_t i = 0; i < plan.bound_count; i++)
        sk_buf_printf(&b->text, "%s%s ", b->table.columns[plan.bound[i]].name,
                      plan.last_is_range && i + 1 == plan.bound_count ? "<" : "");
    sk_buf_add_str(&b->text, ":");
    for (size_t i = 0; i < plan.range_count; i++) {
        sk_buf_add_str(&b->text, plan.exact_keys ? " " : " [");
        sk_escape(&b->text, plan.ranges[i].start);
        if (plan.exact_keys) continue;
        sk_buf_add_str(&b->text, " ");
        sk_escape(&b->text, plan.ranges[i].end);
        sk_buf_add_str(&b->text, ")");
    }
    if (plan.ordered) sk_buf_add_str(&b->text, " ordered");
    return keep_text(b, &b->text);
}

#define assert_plan(where, order, shown) assert_string_equal(show_plan(b, where, order), shown)

static void plans_by_the_primary_key(void **state)
{
    bench *b = *state;
    define_table(b, EVENTS);
    assert_plan(NULL, NULL, ": [ )");
    assert_plan("note = 'x'", "k", ": [ ) ordered");
    assert_plan("k IS NOT NULL", "note", ": [ )");
    assert_plan("k IN ('b', 'a', '') AND user = 'a'", NULL, "k : a b");
    assert_plan("k > 'a' AND k <= 'c'", "k", "k< : [a\\x00 c\\x00) ordered");
    assert_plan("k = 'a' OR k IS NULL", NULL, ": [ )");
    assert_plan("k = 'a' AND k = 'b'", NULL, "k :");

    define_columns(b, "k SMALLINT PRIMARY KEY");
    assert_plan(NULL, "k", ": [\\x80 ) [ \\x80) ordered");
    assert_plan("k IN (1, -1, 70000, 2.5)", "k", "k : \\xFF\\xFF \\x00\\x01 ordered");
    assert_plan("k IN (1, -1)", NULL, "k : \\x00\\x01 \\xFF\\xFF");
    assert_plan("k BETWEEN -2 AND 2", NULL, "k< : [ \\x00\\x03) [\\xFF\\xFE )");
    assert_plan("k > -1", NULL, "k< : [ \\x80)");

    define_columns(b, "k INT PRIMARY KEY ENCODING text");
    assert_plan("k IN (10, 9)", "k", "k : 9 10 ordered");
    assert_plan("k > 9", "k", ": [ )");
}

static void plans_by_sliced_fields(void **state)
{
    bench *b = *state;
    define_table(b, CONTACTS);
    assert_plan("user_id = 12", NULL, "user_id : [21000000000000000000 21000000000000000001)");
    assert_plan("user_id = 12 AND phone = '55'", NULL, "user_id phone : 2100000000000000000055");
    assert_plan("user_id = 12 AND phone >= '5' AND phone < '6'", "phone",
                "user_id phone< : [210000000000000000005 210000000000000000006) ordered");
    assert_plan("user_id = -1", NULL, "user_id :");
    assert_plan("user_id > 12", "user_id", ": [ )");
    assert_plan("phone = '55'", NULL, ": [ )");

    define_table(b, READINGS);
    assert_plan("site = 'toolong'", NULL, "site :");
    assert_plan("site > 'ab' AND site <= 'cde'", "site", "site< : [ac ce) ordered");
    assert_plan("site = 'ab'", "level", "site : [ab ac)");
    assert_plan("site = 'ab' AND level IS NOT NULL", "level",
                "site : [ab\\x80 ac) [ab ab\\x80) ordered");
}

static void plans_by_split_fields(void **state)
{
    bench *b = *state;
    define_table(b, EVENTS);
    assert_plan("user = 'a'", "k", "user : [a a\\x00) [a_ a`) ordered");
    assert_plan("user = 'a_b'", NULL, "user :");
    assert_plan("user = 'a' AND at BETWEEN 5 AND 20", "at", "user at< : [a_0005 a_0021) ordered");
    assert_plan("user IN ('a', 'a1') AND at >= 5", "at", "user at< : [a1_0005 a1`) [a_0005 a`)");
    assert_plan("user IN ('a', 'a1') AND at >= 5", "user",
                "user at< : [a_0005 a`) [a1_0005 a1`) ordered");
    assert_plan("user = 'a' AND at = 5", NULL, "user at : [a_0005 a_0005\\x00) [a_0005_ a_0005`)");
    assert_plan("user >= 'ab' AND user < 'ac'", "user", "user< : [ab ac)");
    assert_plan("user < 'm'", NULL, "user< : [ m)");
    assert_plan("user >= 'a' AND user < 'a1'", NULL, "user< : [a a`)");

    define_columns(b, "k TEXT PRIMARY KEY, user TEXT FROM KEY split('_', 0),"
                      "day TIMESTAMP FROM KEY split('_', 1) ENCODING date('yyyyMMdd', '+08:00')");
    assert_plan("user = 'a' AND day >= '2026-03-01' AND day < '2026-03-03 16:00:00'", NULL,
                "user day< : [a_20260302 a_20260304)");
}

static void minds_what_may_follow_a_field(void **state)
{
    bench *b = *state;
    define_columns(b, "k TEXT PRIMARY KEY, user TEXT FROM KEY split('__', 0)");
    assert_plan("user = 'a_'", NULL, "user : a_");

    define_columns(b, "k TEXT PRIMARY KEY, user TEXT FROM KEY split('|', 0) split('#', 0)");
    assert_plan("user IN ('a', 'ab')", "user", "user : [a b)");
    assert_plan("user >= 'a' AND user < 'am'", NULL, "user< : [a b)");
}

static const char *list_of(bench *b, const char *front, const char *quote, int count)
{
    sk_buf_printf(&b->text, "%s IN (", front);
    for (int i = 0; i < count; i++)
        sk_buf_printf(&b->text, "%s%d%s%s", quote, i, quote, i + 1 < count ? "," : ") AND ");
    return keep_text(b, &b->text);
}

static sk_key_plan plan_lists(bench *b, int users, int phones)
{
    const char *first = list_of(b, "user_id", "", users),
               *second = list_of(b, "phone", "'", phones);
    return plan_for(b, repeated(b, first, second, 1, "name = ''"), NULL);
}

static void caps_only_the_product_of_lists(void **state)
{
    bench *b = *state;
    define_table(b, CONTACTS);
    assert_int_equal(plan_lists(b, 100, 100).range_count, 10000);
    assert_int_equal(plan_lists(b, 101, 100).range_count, 101);
    assert_int_equal(plan_lists(b, 20000, 1).bound_count, 2);
    assert_int_equal(plan_lists(b, 1, 20000).range_count, 20000);

    define_table(b, EVENTS);
    const char *user = repeated(b, "user = '", "x", 30000, "'");
    assert_int_equal(
        plan_for(b, repeated(b, list_of(b, "at", "", 9000), user, 1, ""), NULL).bound_count, 1);
}

static void prefix_end_carries(void **state)
{
    sk_buf *text = &((bench *)*state)->text;
    sk_prefix_end(text);
    assert_int_equal(text->size, 0);
    sk_buf_add_str(text, "\xfe\xff\xff");
    sk_prefix_end(text);
    assert_string_equal(sk_buf_str(text), "\xff");
    sk_prefix_end(text);
    assert_int_equal(text->size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(reads_fields),
        BENCH_TEST(composes_keys_from_fields),
        BENCH_TEST(overlapping_fields_need_no_value),
        BENCH_TEST(refuses_keys_that_would_not_read_back),
        BENCH_TEST(plans_by_the_primary_key),
        BENCH_TEST(plans_by_sliced_fields),
        BENCH_TEST(plans_by_split_fields),
        BENCH_TEST(minds_what_may_follow_a_field),
        BENCH_TEST(caps_only_the_product_of_lists),
        BENCH_TEST(prefix_end_carries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
