/* The expressions of generated columns, set against the real SQLite on random inputs. They keep
 * the meaning of version 3.40, whose JSON functions are stricter than those of later ones. */
#include "unit/catalog/definitions.h"

#include <math.h>
#include <sqlite3.h>

enum { EXPRESSIONS = 3000, ROWS = 12 };
enum { K, S, DOC, RAW, N, X, FLAG, MONEY, AT, COLUMNS };

static const char *const NAMES[] = {"k", "s", "doc", "raw", "n", "x", "flag", "money", "at"};

static const sk_expr *compile(bench *b, const char *type, const char *expression)
{
    sk_buf_printf(&b->text,
                  "CREATE TABLE t (k TEXT PRIMARY KEY, s TEXT, doc TEXT, raw BLOB, n BIGINT,"
                  " x DOUBLE, flag BOOLEAN, money DECIMAL(9,2), at TIMESTAMP, g %s AS (%s))",
                  type, expression);
    return define_table(b, keep_text(b, &b->text))->columns[COLUMNS].expr;
}

/* ---- Random rows ----------------------------------------------------------------------------- */

static sk_value keep_bytes(bench *b, sidekey_kind kind)
{
    size_t size = b->text.size;
    return (sk_value){kind, {.bytes = sk_slice_of(keep_text(b, &b->text), size)}};
}

static sk_value random_text(bench *b, sidekey_kind kind)
{
    static const char *const PARTS[] = {"a", "Z", " ", " ", "é", "张", "😀", "2", "-", "[", "@"};
    static const uint8_t BYTES[] = {0, 0, 0x80, 0xc3, 0xff};
    for (size_t count = roll(b, 7); count > 0; count--) {
        if (roll(b, 8) == 0)
            sk_buf_add_byte(&b->text, kind == SIDEKEY_BLOB ? PICK(b, BYTES) : 0);
        else
            sk_buf_add_str(&b->text, PICK(b, PARTS));
    }
    return keep_bytes(b, kind);
}

static void add_json(bench *b, int depth)
{
    static const char *const SCALARS[] = {
        "null",
        "true",
        "false",
        "0",
        "-0",
        "-12",
        "2.50",
        "-0.0",
        "1e2",
        "1E-7",
        "1e999",
        "9223372036854775807",
        "9223372036854775808",
        "-9223372036854775808",
        "\"\"",
        "\" a张 \"",
        "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"",
        "\"\\u00e9\\u5F20\\u0041\"",
        "\"a\\u0000b\"",
        "\"\\ud83d\\ude00\"",
        "\"\\ud83d\\u0041\\ude00\\ud83d\"",
        "\"{\\\"a\\\": [1, 2]}\"",
    };
    static const char *const KEYS[] = {"a", "a", "a", "b", "a.b", "", "\\u0061", "张"};
    static const char *const BLANKS[] = {"", "", "", " ", "\n\t\r"};
    size_t kind = depth == 0 ? 0 : roll(b, 5);
    sk_buf_add_str(&b->text, PICK(b, BLANKS));
    if (kind == 0) {
        sk_buf_add_str(&b->text, PICK(b, SCALARS));
    } else {
        bool object = kind > 2;
        sk_buf_add_str(&b->text, object ? "{" : "[");
        for (size_t count = roll(b, 5); count > 0; count--) {
            if (object) sk_buf_printf(&b->text, " \"%s\" :", PICK(b, KEYS));
            add_json(b, (int)roll(b, (size_t)depth));
            if (count > 1) sk_buf_add_str(&b->text, ",");
        }
        sk_buf_add_str(&b->text, object ? "}" : "]");
    }
    sk_buf_add_str(&b->text, PICK(b, BLANKS));
}

static sk_value random_document(bench *b)
{
    static const char DAMAGE[] = "\"\\,:[]{}0.e+-xu\f"; /* and its terminator */
    add_json(b, 4);
    if (roll(b, 5) == 0) b->text.data[roll(b, b->text.size)] = (uint8_t)PICK(b, DAMAGE);
    return keep_bytes(b, SIDEKEY_TEXT);
}

static void make_row(sk_value *row, bench *b)
{
    static const int64_t INTEGERS[] = {0, 1, 2, -1, -3, 7, INT64_MIN, INT64_MAX, 4294967298};
    static const double REALS[] = {0,       2,        -1.5,   0.1 + 0.2,
                                   1e-5,    1e14,     1e15,   100000000000000.5,
                                   1.0 / 3, -2.5e300, 5e-324, INFINITY};
    row[K] = random_text(b, SIDEKEY_TEXT);
    row[S] = random_text(b, SIDEKEY_TEXT);
    row[DOC] = random_document(b);
    row[RAW] = random_text(b, SIDEKEY_BLOB);
    row[N] = sidekey_integer(PICK(b, INTEGERS));
    row[X] = sidekey_double(PICK(b, REALS));
    row[FLAG] = sidekey_boolean(roll(b, 2));
    row[MONEY] = sidekey_scaled((int64_t)roll(b, 1000) - 500, 2);
    row[AT] =
        sidekey_timestamp(((int64_t)roll(b, 200000) - 100000) * 43200000 - (int64_t)roll(b, 2));
    if (roll(b, 2)) row[roll(b, COLUMNS)] = sidekey_null();
}

/* ---- Random expressions ---------------------------------------------------------------------- */

/* In a template, E is an expression, D a document, I a position and P a path. */
static void add_template(bench *b, const char *text, int depth);

static void add_part(bench *b, char part, int depth)
{
    static const char *const FORMS[] = {
        "substr(E, I)",
        "substring(E, I, I)",
        "substr(E, I, I)",
        "lower(E)",
        "upper(E)",
        "trim(E)",
        "ltrim(E, 'a张 ')",
        "rtrim(E, '0.é')",
        "trim(E, '')",
        "length(E)",
        "(E) || (E)",
        "(E) || '-' || (E) || s",
        "coalesce(E, E, E, E)",
        "ifnull(E, E)",
        "date(at)",
        "D ->> '$P'",
        "D ->> '$PP'",
        "json_extract(D, '$P')",
        "D ->> '$'",
        "D ->> 'a' || s",
        "D ->> 1",
        "D ->> '0'",
        "D ->> '[#-1]'",
        "D ->> 'a.a'",
        "D ->> 'a' ->> 0",
    };
    static const char *const LITERALS[] = {
        "NULL", "TRUE", "'it''s'", "x''",  "x'41'",
        "-7",   "1.50", "1e3",     "0x10", "9223372036854775808"};
    static const char *const STEPS[] = {".a",  ".a",  ".b",    ".\"a.b\"", ".\"\"", ".张",
                                        "[0]", "[1]", "[#-1]", "[#-2]",    "[#]"};
    if (part == 'P')
        sk_buf_add_str(&b->text, PICK(b, STEPS));
    else if (part == 'D' && roll(b, 10))
        sk_buf_add_str(&b->text, "doc");
    else if (part == 'D')
        add_template(b, "(E)", depth);
    else if (part == 'I' && roll(b, 4))
        sk_buf_printf(&b->text, "%d", (int)roll(b, 15) - 7);
    else if (depth > 0)
        add_template(b, PICK(b, FORMS), (int)roll(b, (size_t)depth));
    else
        sk_buf_add_str(&b->text, roll(b, 6) ? PICK(b, NAMES) : PICK(b, LITERALS));
}

static void add_template(bench *b, const char *text, int depth)
{
    for (; *text; text++) {
        if (strchr("EDIP", *text))
            add_part(b, *text, depth);
        else
            sk_buf_add_byte(&b->text, (uint8_t)*text);
    }
}

/* ---- The comparison -------------------------------------------------------------------------- */

/* A value as SQL sees it. */
static sk_value in_sql(bench *b, sk_value value)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    if (value.kind == SIDEKEY_BOOLEAN) return sidekey_integer(value.as.integer);
    if (value.kind != SIDEKEY_DECIMAL && value.kind != SIDEKEY_DATE &&
        value.kind != SIDEKEY_TIMESTAMP)
        return value;
    sk_buf_add(&b->text, sidekey_format(buffer, &value));
    return keep_bytes(b, SIDEKEY_TEXT);
}

static void bind(sqlite3_stmt *statement, int number, sk_value value)
{
    const char *bytes = (const char *)value.as.bytes.data;
    int size = (int)value.as.bytes.size;
    switch (value.kind) {
    case SIDEKEY_INTEGER: sqlite3_bind_int64(statement, number, value.as.integer); break;
    case SIDEKEY_DOUBLE: sqlite3_bind_double(statement, number, value.as.real); break;
    case SIDEKEY_TEXT: sqlite3_bind_text(statement, number, bytes, size, NULL); break;
    case SIDEKEY_BLOB: sqlite3_bind_blob(statement, number, bytes, size, NULL); break;
    default: sqlite3_bind_null(statement, number);
    }
}

static sk_value result_of(sqlite3_stmt *statement)
{
    int type = sqlite3_column_type(statement, 0);
    if (type == SQLITE_NULL) return sidekey_null();
    if (type == SQLITE_INTEGER) return sidekey_integer(sqlite3_column_int64(statement, 0));
    if (type == SQLITE_FLOAT) return sidekey_double(sqlite3_column_double(statement, 0));
    const void *data = sqlite3_column_blob(statement, 0);
    sk_slice bytes = sk_slice_of(data, (size_t)sqlite3_column_bytes(statement, 0));
    return (sk_value){type == SQLITE_TEXT ? SIDEKEY_TEXT : SIDEKEY_BLOB, {.bytes = bytes}};
}

/* Returns whether the result was a value, and not NULL or an error. */
static bool compare_row(bench *b, const sk_expr *expr, sqlite3_stmt *statement)
{
    sk_value row[COLUMNS], ours;
    make_row(row, b);
    sqlite3_reset(statement);
    for (int i = 0; i < COLUMNS; i++)
        bind(statement, i + 1, in_sql(b, row[i]));
    bool valid = sk_expr_eval(&ours, expr, row, &b->arena);
    bool valid_there = sqlite3_step(statement) == SQLITE_ROW;
    sk_value theirs = valid_there ? result_of(statement) : sidekey_null();
    ours = in_sql(b, ours);
    if (valid == valid_there && ours.kind == theirs.kind && sk_value_compare(&ours, &theirs) == 0)
        return !sk_is_null(&ours);

    char shown[2][SK_SHOWN_SIZE];
    give_up("%s gives %s, but here %s", sqlite3_expanded_sql(statement),
            valid_there ? sk_value_shown(shown[0], &theirs) : "an error",
            valid ? sk_value_shown(shown[1], &ours) : "an error");
}

static sqlite3_stmt *prepare(bench *b, sqlite3 *db, const char *expression, bool as_text)
{
    sqlite3_stmt *statement;
    sk_buf_printf(&b->text, as_text ? "SELECT CAST(%s AS TEXT)" : "SELECT %s", expression);
    for (size_t i = 0; i < COLUMNS; i++)
        sk_buf_printf(&b->text, "%s ?%zu AS %s", i ? "," : " FROM (SELECT", i + 1, NAMES[i]);
    sk_buf_add_str(&b->text, ")");
    if (sqlite3_prepare_v2(db, keep_text(b, &b->text), -1, &statement, NULL))
        give_up("%s: %s", expression, sqlite3_errmsg(db));
    return statement;
}

static void expressions_mean_what_they_do_in_sqlite(void **state)
{
    bench *b = *state;
    sqlite3 *db;
    size_t values = 0;
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    for (size_t seed = 0; seed < EXPRESSIONS; seed++) {
        b->random = seed;
        add_template(b, "E", 4);
        const char *expression = keep_text(b, &b->text);
        bool as_text = roll(b, 4) == 0;
        const sk_expr *expr = compile(b, as_text ? "TEXT" : "BIGINT", expression);
        sqlite3_stmt *statement = prepare(b, db, expression, as_text);
        for (int i = 0; i < ROWS; i++)
            values += compare_row(b, expr, statement);
        sqlite3_finalize(statement);
        sk_arena_reset(&b->arena);
    }
    sqlite3_close(db);
    assert_true(values > EXPRESSIONS * ROWS / 3);
}

/* ---- Where Sidekey goes further -------------------------------------------------------------- */

static const char *evaluate(bench *b, const char *type, const char *expression, const char *doc)
{
    sk_value row[COLUMNS] = {[DOC] = sidekey_text(doc)}, result;
    if (!sk_expr_eval(&result, compile(b, type, expression), row, &b->arena)) return "malformed";
    sk_value_show(&b->text, &result);
    return keep_text(b, &b->text);
}

static void decimals_never_pass_through_a_double(void **state)
{
    const char *doc = "{\"p\": 12345678901234567890.123456789, \"tiny\": 1e-60}";
    assert_string_equal(evaluate(*state, "DECIMAL", "coalesce(doc ->> 'no', doc ->> 'p')", doc),
                        "12345678901234567890.123456789");
    assert_string_equal(evaluate(*state, "DECIMAL", "ifnull(s, -0.12345678901234567891)", doc),
                        "-0.12345678901234567891");
    assert_string_equal(evaluate(*state, "DECIMAL", "doc ->> 'tiny'", doc), "malformed");
}

static void results_have_a_limit(void **state)
{
    const char *half = repeated(*state, "", "x", SK_MAX_VALUE / 2, "");
    assert_string_equal(evaluate(*state, "INT", "length(doc || doc)", half), "10000000");
    assert_string_equal(evaluate(*state, "INT", "length(doc || doc || 1)", half), "malformed");
    const char *opened = repeated(*state, "", "upper(", 50, "doc");
    assert_string_equal(evaluate(*state, "TEXT", repeated(*state, opened, ")", 50, ""), half),
                        "malformed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(expressions_mean_what_they_do_in_sqlite),
        BENCH_TEST(decimals_never_pass_through_a_double),
        BENCH_TEST(results_have_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
