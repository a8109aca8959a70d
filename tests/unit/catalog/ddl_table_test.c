/* Recognising DDL, and what CREATE TABLE defines and refuses. */
#include "unit/catalog/definitions.h"

#include "core/rowkey.h"

static const char CONTACTS[] =
    "CREATE TABLE contacts (\n"
    "  k       BLOB PRIMARY KEY,\n"
    "  user_id BIGINT FROM KEY slice(0, 20) reverse ENCODING padded(20),\n"
    "  phone   TEXT   FROM KEY split('_', 1), -- a comment\n"
    "  Name    TEXT NOT NULL,\n"
    "  balance DECIMAL(12,2) ENCODING binary FROM 'pay:bal:x' NULL,\n"
    "  city    TEXT   AS (doc ->> '$.address.city'),\n"
    "  seen    TIMESTAMP FROM 'last' ENCODING date('yyyyMMddHH', 'Asia/Shanghai'),\n"
    "  doc     TEXT,\n"
    "  label   TEXT   GENERATED ALWAYS AS (city || substr(phone, -4)) STORED\n"
    ") WITH (table = 'prod:s_contact', family = cf, maintenance = 'Coprocessor')";

static sk_ddl parse(bench *b, const char *text, const char *expected_rest)
{
    sk_ddl ddl;
    const char *rest = NULL;
    if (sk_ddl_parse(&ddl, &rest, &b->arena, text, &b->err)) give_up("%s", b->err.message);
    if (ddl.kind) assert_string_equal(rest, expected_rest);
    return ddl;
}

static void reads_names_and_finds_the_end(void **state)
{
    sk_ddl ddl =
        parse(*state, "; /* ; */ create table \"a;b\" (k TEXT FROM ';') -- c\n; next", " next");
    assert_int_equal(ddl.kind, SK_DDL_CREATE_TABLE);
    assert_string_equal(ddl.table, "a;b");
    assert_string_equal(ddl.sql, "create table \"a;b\" (k TEXT FROM ';')");
    assert_false(ddl.conditional || ddl.index);

    ddl = parse(*state, "CREATE INDEX IF NOT EXISTS i ON [订单] (a)", "");
    assert_true(ddl.kind == SK_DDL_CREATE_INDEX && ddl.conditional);
    assert_string_equal(ddl.index, "i");
    assert_string_equal(ddl.table, "订单");

    ddl = parse(*state, "DROP TABLE IF EXISTS t;", "");
    assert_true(ddl.kind == SK_DDL_DROP_TABLE && ddl.conditional && !ddl.index);
    ddl = parse(*state, "DROP INDEX i", "");
    assert_true(ddl.kind == SK_DDL_DROP_INDEX && !ddl.conditional && !ddl.table);
}

static void leaves_other_statements_alone(void **state)
{
    static const char *const OTHERS[] = {"",
                                         "-- CREATE TABLE",
                                         "SELECT 'broken",
                                         "CREATE",
                                         "CREATE TEMP VIEW v AS SELECT 1",
                                         "DROP VIEW v"};
    for (size_t i = 0; i < SK_COUNT(OTHERS); i++)
        assert_int_equal(parse(*state, OTHERS[i], NULL).kind, SK_DDL_NONE);
}

static void assert_cell(const sk_table *table, size_t column, const char *family,
                        const char *qualifier)
{
    assert_int_equal(table->columns[column].source, SIDEKEY_FROM_CELL);
    const sk_cell_name *cell = &table->stored.cells[table->columns[column].cell];
    assert_true(sk_slice_equal(cell->family, sk_slice_str(family)));
    assert_true(sk_slice_equal(cell->qualifier, sk_slice_str(qualifier)));
}

static void defines_every_kind_of_column(void **state)
{
    const sk_table *table = define_table(*state, CONTACTS);
    const sk_column *columns = table->columns;
    assert_string_equal(table->name, "contacts");
    assert_string_equal(table->sql, CONTACTS);
    assert_string_equal(table->stored.name, "prod:s_contact");
    assert_int_equal(table->maintenance, SK_MAINTENANCE_COPROCESSOR);
    assert_int_equal(table->column_count, 9);
    assert_int_equal(columns[table->key_column].source, SIDEKEY_FROM_KEY);

    assert_int_equal(columns[1].step_count, 2);
    assert_int_equal(columns[1].steps[0].length, 20);
    assert_int_equal(columns[1].steps[1].kind, SK_STEP_REVERSE);
    assert_int_equal(columns[1].codec.width, 20);
    assert_int_equal(columns[2].steps[0].part, 1);

    assert_int_equal(table->stored.cell_count, 4);
    assert_cell(table, 3, "cf", "Name");
    assert_cell(table, 4, "pay", "bal:x");
    assert_cell(table, 6, "cf", "last");
    assert_int_equal(columns[7].cell, 3);
    assert_true(columns[3].not_null && !columns[4].not_null);

    sk_value seen;
    assert_true(sk_codec_decode(&seen, &columns[6].codec, sk_slice_str("1970010109")));
    assert_int_equal(seen.as.integer, 3600000);
    assert_int_equal(columns[8].inputs.words[0], 1 << 2 | 1 << 5 | 1 << 7);
}

static void has_defaults(void **state)
{
    const sk_table *table = define_table(
        *state, "CREATE TABLE t (key INT, \"unique\" INT, CONSTRAINT pk PRIMARY KEY (\"UNIQUE\"))");
    assert_string_equal(table->stored.name, "t");
    assert_int_equal(table->key_column, 1);
    assert_int_equal(table->stored.cell_count, 1);
    assert_int_equal(table->maintenance, SK_MAINTENANCE_DEFAULT);
    assert_int_equal(table->columns[0].codec.encoding, SK_ENCODING_BINARY);
    assert_cell(table, 0, "d", "key");
}

static void knows_other_names_of_types(void **state)
{
    static const char *const NAMES[][2] = {
        {"integer", "BIGINT"},   {"FLOAT", "DOUBLE"},       {"DOUBLE PRECISION", "DOUBLE"},
        {"VARCHAR(20)", "TEXT"}, {"VARBINARY", "BLOB"},     {"BOOL", "BOOLEAN"},
        {"NUMERIC", "DECIMAL"},  {"DATETIME", "TIMESTAMP"}, {"NUMERIC(5)", "DECIMAL(5,0)"},
    };
    for (size_t i = 0; i < SK_COUNT(NAMES); i++) {
        char name[SK_TYPE_NAME_SIZE];
        const char *sql = repeated(*state, "CREATE TABLE t (k ", NAMES[i][0], 1, " PRIMARY KEY)");
        sk_type type = define_table(*state, sql)->columns->codec.type;
        assert_string_equal(sk_type_name(name, type), NAMES[i][1]);
    }
}

static void table_encoding_reaches_what_it_can_spell(void **state)
{
    const char *front = "CREATE TABLE t (k INT PRIMARY KEY, b BLOB, d DOUBLE, own INT ENCODING "
                        "'phoenix') WITH (encoding = ";
    const sk_column *columns =
        define_table(*state, repeated(*state, front, "text", 1, ")"))->columns;
    assert_int_equal(columns[0].codec.encoding, SK_ENCODING_TEXT);
    assert_int_equal(columns[1].codec.encoding, SK_ENCODING_BINARY);
    assert_int_equal(columns[3].codec.encoding, SK_ENCODING_PHOENIX);

    columns = define_table(*state, repeated(*state, front, "'padded(6)'", 1, ")"))->columns;
    assert_int_equal(columns[0].codec.width, 6);
    assert_int_equal(columns[2].codec.encoding, SK_ENCODING_BINARY);
}

/* Each case goes between `front` and `back`, and has a part of its message beside it. */
static void assert_all_refused(bench *b, const char *front, const char *back,
                               const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *sql = repeated(b, front, cases[i][0], 1, back);
        assert_refused(b, try_table(b, sql), sql, cases[i][1]);
    }
}

static void refuses_statements(void **state)
{
    static const char *const CASES[][2] = {
        {"CREATE TABLE", "syntax error at the end: expected the name of the table"},
        {"CREATE TABLE IF EXISTS t (k INT)", "near \"IF\": expected IF NOT EXISTS"},
        {"CREATE TABLE t (a INT)", "needs a PRIMARY KEY"},
        {"CREATE TABLE t (a INT, b INT, PRIMARY KEY (a, b))", "FROM KEY"},
        {"CREATE TABLE t (a INT, PRIMARY KEY (b))", "no column b"},
        {"CREATE TABLE t (a INT FROM 'x', PRIMARY KEY (a))", "only one of"},
        {"CREATE TABLE t (k INT PRIMARY KEY) WITHOUT ROWID", "expected WITH or the end"},
        {"CREATE TABLE t (k INT PRIMARY KEY, a INT AS (lower(k)", "at the end: expected \")\""},
        {"CREATE TABLE t (k INT FROM 'x); SELECT 1", "expected a closing quote"},
        {"CREATE TABLE t AS SELECT 1", "INSERT ... SELECT"},
        {"CREATE TEMP TABLE t (k INT)", "temporary"},
        {"CREATE TABLE ns.t (k INT)", "WITH (table"},
        {"CREATE TABLE SQLite_t (k INT)", "reserved"},
        {"CREATE TABLE sidekey_t (k INT)", "reserved"},
        {"CREATE TABLE \"\" (k INT)", "empty"},
        {"CREATE TABLE \"a\nb\" (k INT)", "control character"},
        {"CREATE TABLE caf\xe9 (k INT)", "UTF-8"},
        {"DROP TABLE a, b", "near \",\": expected the end of the statement"},
        {"DROP TABLE a", "no CREATE TABLE"},
    };
    assert_all_refused(*state, "", "", CASES, SK_COUNT(CASES));
}

static void refuses_columns(void **state)
{
    static const char *const CASES[][2] = {
        {"", "near \")\": expected the name of the column"},
        {"b", "column b: syntax error near \")\": expected a type: TEXT, BLOB"},
        {"b JSON", "DATE or TIMESTAMP"},
        {"b INT(11)", "takes no size"},
        {"b DECIMAL(39)", "a precision from 1 to 38"},
        {"b DECIMAL(4, 5)", "a scale from 0 to 4"},
        {"A INT", "column A is declared twice"},
        {"b INT FROM 'd:a'", "column b: its cell is also that of column a"},
        {"b INT PRIMARY KEY", "FROM KEY"},
        {"_Cursor INT", "reserved"},
        {"_sk INT", "qualifier _sk is reserved"},
        {"b INT FROM 'x:_sk'", "qualifier _sk is reserved"},
        {"b INT FROM ':x'", "no such family"},
        {"b INT FROM ''", "empty qualifier"},
        {"b INT FROM x", "expected KEY, or a cell in single quotes"},
        {"b INT DEFAULT 0", "DEFAULT is not supported"},
        {"b INT UNIQUE", "UNIQUE is not supported"},
        {"UNIQUE (a)", "UNIQUE is not supported"},
        {"CONSTRAINT c CHECK (a > 0)", "CHECK is not supported"},
        {"b INT REFERENCES u", "foreign keys"},
        {"b TEXT COLLATE NOCASE", "lower(name)"},
        {"b INT AUTOINCREMENT", "AUTOINCREMENT is not supported"},
        {"b INT NULL NOT NULL", "twice"},
        {"b INT FROM KEY AS (a)", "only one of"},
        {"b INT FROM KEY slise(1)", "near \"slise\": expected slice, split, reverse"},
        {"b INT FROM KEY slice(-1)", "an offset from 0"},
        {"b TEXT FROM KEY slice(1, 0)", "a length from 1"},
        {"b TEXT FROM KEY split('', 0)", "is empty"},
        {"b BIGINT FROM KEY slice(0, 20)",
         "its slice has 20 bytes, but its type and ENCODING take 8"},
        {"b INT ENCODING utf8", "expected an encoding: binary, text"},
        {"b INT ENCODING 'text x'", "the end of the encoding"},
        {"b TEXT ENCODING padded(3)", "column b: encoding padded cannot hold TEXT"},
        {"b DATE ENCODING date('yyyy', 'Mars/Olympus')", "no time zone Mars/Olympus"},
        {"b INT AS (a) ENCODING text", "no ENCODING"},
    };
    assert_all_refused(*state, "CREATE TABLE t (k INT PRIMARY KEY, a INT, ", ")", CASES,
                       SK_COUNT(CASES));
}

static void refuses_expressions(void **state)
{
    static const char *const CASES[][2] = {
        {"", "expected a column, a constant or a function"},
        {"nowhere", "column g: table t has no column nowhere"},
        {"g", "itself"},
        {"later", "declare that one first"},
        {"a + 1", "near \"+\""},
        {"a -> 'x'", "no operators but || and ->>"},
        {"a, a", "expected \")\""},
        {"?", "near \"?\""},
        {"12abc", "expected a number"},
        {"random()", "cannot call random(): use coalesce, date"},
        {"substr(a)", "at least 2 arguments, not 1"},
        {"lower(a, a)", "at most 1 argument, not 2"},
        {"trim(a, a)", "must be a string"},
        {"date('now')", "DATE or TIMESTAMP column"},
        {"a ->> a", "expected a JSON path"},
        {"a ->> -1", "expected a JSON path"},
        {"a ->> '$.'", "a JSON path is"},
        {"json_extract(a, 'x')", "a JSON path is"},
        {"k || a ->> 'x'", "add parentheses"},
    };
    assert_all_refused(*state, "CREATE TABLE t (k INT PRIMARY KEY, a TEXT, g TEXT AS (",
                       "), later TEXT AS (a))", CASES, SK_COUNT(CASES));
}

static void refuses_options(void **state)
{
    static const char *const CASES[][2] = {
        {"ttl = 5", "unknown option ttl: use table, family, encoding, maintenance, block_encoding, "
                    "compression or memstore"},
        {"family = a, FAMILY = b", "given twice"},
        {"family 'a'", "expected \"=\""},
        {"family = ''", "option family: HBase allows no such family"},
        {"family = '.a'", "no such family"},
        {"family = 'a/b'", "no such family"},
        {"family = 'recovered.edits'", "no such family"},
        {"table = 'a b'", "no such table"},
        {"table = 'a:b:c'", "no such table"},
        {"table = 'ns:'", "no such table"},
        {"table = '-a'", "no such table"},
        {"table = 'sidekey_catalog'", "reserved"},
        {"maintenance = 'sync'", "expected client, coprocessor or async"},
    };
    assert_all_refused(*state, "CREATE TABLE t (k INT PRIMARY KEY) WITH (", ")", CASES,
                       SK_COUNT(CASES));
}

static void assert_limit(bench *b, const char *front, const char *middle, size_t most,
                         const char *back)
{
    define_table(b, repeated(b, front, middle, most, back));
    assert_int_equal(try_table(b, repeated(b, front, middle, most + 1, back)), SIDEKEY_LIMIT);
}

static const char *with_columns(bench *b, int count)
{
    sk_buf_add_str(&b->text, "CREATE TABLE t (k INT PRIMARY KEY");
    for (int i = 1; i < count; i++)
        sk_buf_printf(&b->text, ", c%d INT", i);
    sk_buf_add_str(&b->text, ")");
    return keep_text(b, &b->text);
}

static void holds_to_its_limits(void **state)
{
    bench *b = *state;
    const char *generated = "CREATE TABLE t (k TEXT PRIMARY KEY, g TEXT AS (k";
    assert_limit(b, "CREATE TABLE ", "t", SK_MAX_NAME, " (k INT PRIMARY KEY)");
    assert_limit(b, "CREATE TABLE t (k INT PRIMARY KEY) WITH (family = '", "f", 127, "')");
    assert_limit(b, "CREATE TABLE t (k INT PRIMARY KEY, f INT FROM KEY", " reverse",
                 SK_MAX_KEY_STEPS, ")");
    assert_limit(b, generated, " || k", SK_MAX_DEPTH, "))");
    assert_limit(b, generated, " ->> 0", SK_MAX_DEPTH, "))");
    assert_int_equal(define_table(b, with_columns(b, SK_MAX_COLUMNS))->column_count,
                     SK_MAX_COLUMNS);
    assert_int_equal(try_table(b, with_columns(b, SK_MAX_COLUMNS + 1)), SIDEKEY_LIMIT);
    assert_int_equal(try_table(b, repeated(b, "CREATE TABLE t ('", "x", SK_MAX_VALUE, "')")),
                     SIDEKEY_LIMIT);

    const char *opened =
        repeated(b, "CREATE TABLE t (k TEXT PRIMARY KEY, g TEXT AS (", "lower((", 50000, "k");
    assert_int_equal(try_table(b, repeated(b, opened, "))", 50000, "))")), SIDEKEY_LIMIT);
}

/* Whatever a slip of the hand makes of a statement parses, or gets one line that says why not. */
static void survives_damaged_statements(void **state)
{
    bench *b = *state;
    size_t refused = 0, size = strlen(CONTACTS);
    for (int i = 0; i < 4000; i++) {
        size_t cut = roll(b, size), from = roll(b, size), resume = cut + roll(b, 12);
        sk_buf_printf(&b->text, "%.*s%.*s%s", (int)cut, CONTACTS, (int)roll(b, 12), CONTACTS + from,
                      CONTACTS + SK_MIN(resume, size));
        if (try_table(b, keep_text(b, &b->text))) {
            refused++;
            if (!b->err.message[0] || strchr(b->err.message, '\n')) give_up("%s", b->err.message);
        }
        sk_arena_reset(&b->arena);
    }
    assert_in_range(refused, 2000, 3900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(reads_names_and_finds_the_end),
        BENCH_TEST(leaves_other_statements_alone),
        BENCH_TEST(defines_every_kind_of_column),
        BENCH_TEST(has_defaults),
        BENCH_TEST(knows_other_names_of_types),
        BENCH_TEST(table_encoding_reaches_what_it_can_spell),
        BENCH_TEST(refuses_statements),
        BENCH_TEST(refuses_columns),
        BENCH_TEST(refuses_expressions),
        BENCH_TEST(refuses_options),
        BENCH_TEST(holds_to_its_limits),
        BENCH_TEST(survives_damaged_statements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
