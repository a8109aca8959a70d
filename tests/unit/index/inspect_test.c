/* What inspect proposes for sampled cells. Every proposal made here must also parse, and decode the
 * whole of its own sample. */
#include "unit/catalog/definitions.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/rowkey.h"
#include "index/inspect.h"

enum { ROWS = 200 };

#define SOME_MS INT64_C(1772352000123)
#define PHOENIX_LONG (UINT64_C(1) << 63)

/* ---- Samples --------------------------------------------------------------------------------- */

typedef struct sample {
    bench *b;
    sk_buf cells; /* of sk_raw_cell */
} sample;

static sk_slice text(bench *b, const char *format, ...) SK_PRINTF(2, 3);
static sk_slice text(bench *b, const char *format, ...)
{
    char buffer[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    return sk_arena_copy(&b->arena, sk_slice_str(buffer));
}

static sk_slice number(bench *b, size_t size, uint64_t bits)
{
    uint8_t bytes[8];
    sk_store_be(bytes, size, bits);
    return sk_arena_copy(&b->arena, sk_slice_of(bytes, size));
}

static sk_slice join(bench *b, sk_slice front, sk_slice back)
{
    sk_buf both = {0};
    sk_buf_add(&both, front);
    sk_buf_add(&both, back);
    sk_slice kept = sk_arena_copy(&b->arena, sk_buf_slice(&both));
    sk_buf_free(&both);
    return kept;
}

static sk_slice backwards(bench *b, sk_slice bytes)
{
    sk_slice result = {0};
    for (size_t i = bytes.size; i-- > 0;)
        result = join(b, result, sk_slice_of(bytes.data + i, 1));
    return result;
}

/* Bytes written as in the HBase shell. */
static sk_slice raw(bench *b, const char *escaped)
{
    sk_buf bytes = {0};
    sk_unescape(&bytes, sk_slice_str(escaped));
    sk_slice kept = sk_arena_copy(&b->arena, sk_buf_slice(&bytes));
    sk_buf_free(&bytes);
    return kept;
}

static void put(sample *s, sk_slice row, const char *family, sk_slice qualifier, sk_slice value)
{
    sk_raw_cell cell = {row, {sk_slice_str(family), qualifier}, value};
    sk_buf_add(&s->cells, sk_slice_of(&cell, sizeof cell));
}

static void assert_decodes(bench *b, const char *proposal, const sk_raw_cell *cell)
{
    const sk_table *table = &b->table;
    for (const sk_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        sk_value value;
        bool good = true;
        if (sk_column_is_in_key(column)) {
            good = sk_rowkey_decode(&value, column, cell->row, &b->arena) && !sk_is_null(&value);
        } else {
            sk_cell_name name = table->stored.cells[column->cell];
            if (sk_slice_equal(name.family, cell->name.family) &&
                sk_slice_equal(name.qualifier, cell->name.qualifier))
                good = sk_codec_decode(&value, &column->codec, cell->value) && !sk_is_null(&value);
        }
        if (!good) give_up("column %s does not decode its sample:\n%s", column->name, proposal);
    }
}

/* Leaves the table that the proposal defines in b->table. */
static const char *propose(sample *s)
{
    static const sk_family FAMILIES[] = {{"cf"}, {"it's", 86400000}};
    bench *b = s->b;
    sk_specimen specimen = {
        "ns:my-table", {FAMILIES, SK_COUNT(FAMILIES)}, 1,
        false,         (sk_raw_cell *)s->cells.data,   s->cells.size / sizeof(sk_raw_cell)};
    sk_buf out = {0};
    if (sk_propose_table(&out, &specimen, &b->err))
        give_up("%s\n%s", b->err.message, sk_buf_str(&out));
    assert_int_equal(strlen(sk_buf_str(&out)), out.size);
    assert_true(sk_is_utf8(sk_buf_slice(&out)));
    const char *proposal = keep_text(b, &out), *rest;
    sk_buf_free(&out);

    sk_ddl ddl;
    assert_int_equal(sk_ddl_parse(&ddl, &rest, &b->arena, proposal, &b->err), SIDEKEY_OK);
    assert_string_equal(rest, "\n");
    assert_string_equal(define_table(b, proposal)->stored.name, "ns:my-table");
    for (size_t i = 0; specimen.cells && i < specimen.cell_count; i++)
        assert_decodes(b, proposal, &specimen.cells[i]);
    sk_buf_free(&s->cells);
    return proposal;
}

static void assert_has(const char *proposal, const char *part)
{
    if (!strstr(proposal, part)) give_up("no %s in:\n%s", part, proposal);
}

static void assert_lacks(const char *proposal, const char *part)
{
    if (strstr(proposal, part)) give_up("%s in:\n%s", part, proposal);
}

/* ---- Cells ----------------------------------------------------------------------------------- */

typedef struct column_case {
    const char *name;
    const char *values[4]; /* as in the HBase shell */
    const char *declared;
    const char *doubt; /* NULL if there must be none */
} column_case;

static void check_columns(bench *b, const column_case *cases, size_t count)
{
    for (const column_case *c = cases; c < cases + count; c++) {
        sample s = {b};
        for (size_t i = 0; i < SK_COUNT(c->values) && c->values[i]; i++)
            put(&s, text(b, "row-%c", 'a' + (int)i), "cf", sk_slice_str(c->name),
                raw(b, c->values[i]));
        const char *proposal = propose(&s);
        assert_has(proposal, (const char *)text(b, "\"%s\" %s\n)", c->name, c->declared).data);
        if (c->doubt) assert_has(proposal, c->doubt);
        if (!c->doubt) assert_lacks(proposal, "Ambiguous");
        if (!c->doubt) assert_lacks(proposal, "Mixed");
    }
}

static void reads_text(void **state)
{
    static const column_case CASES[] = {
        {"c", {"Ann", "张伟", "", "two\nlines"}, "TEXT"},
        {"c", {"a\\x01bcd\\x01efg", "hi\\x01jk"}, "TEXT"},
        {"c", {"7", "-12", "0", "99999999999"}, "BIGINT ENCODING text"},
        {"c", {"12.50", "-0.05", "1999.00"}, "DECIMAL(18,2) ENCODING text"},
        {"c", {"123456789012345.50"}, "DECIMAL(23,2) ENCODING text"},
        {"c", {"12.5", "3", "0.125"}, "DECIMAL ENCODING text"},
        {"c", {"12.0", "0.125"}, "DOUBLE ENCODING text"},
        {"c", {"true", "false"}, "BOOLEAN ENCODING text"},
        {"c", {"0000000012", "0000034000"}, "BIGINT ENCODING padded(10)"},
        {"c", {"2026-03-01", "1969-12-31"}, "DATE ENCODING text"},
        {"c", {"2026-03-01 08:00:00"}, "TIMESTAMP ENCODING text", "Read as UTC"},
        {"c",
         {"20260301", "19991231"},
         "DATE ENCODING date('yyyyMMdd')",
         "as BIGINT ENCODING text"},
        {"c", {"20260301080000"}, "TIMESTAMP ENCODING date('yyyyMMddHHmmss')", "Read as UTC"},
        {"c", {"2026-03-01T08:00:00Z"}, "TIMESTAMP ENCODING date('yyyy-MM-dd''T''HH:mm:ssXXX')"},
        {"c",
         {"2026-03-01T08:00:00.120+08:00"},
         "TIMESTAMP ENCODING date('yyyy-MM-dd''T''HH:mm:ss.SSSXXX', '+08:00')"},
        {"c", {"03/13/2026", "01/02/2026"}, "DATE ENCODING date('MM/dd/yyyy')"},
        {"c",
         {"01/02/2026"},
         "DATE ENCODING date('dd/MM/yyyy')",
         "as DATE ENCODING date('MM/dd/yyyy') that is '2026-01-02'"},
        {"c", {"1772352000123"}, "TIMESTAMP ENCODING padded(13)", "as BIGINT ENCODING text"},
        {"doc", {"{\"city\": \"Oslo\"}"}, "TEXT", "\"doc_city\" TEXT AS (\"doc\" ->> '$.city')"},
    };
    check_columns(*state, CASES, SK_COUNT(CASES));
}

static void loses_nothing(void **state)
{
    static const column_case CASES[] = {
        {"c", {"007", "123"}, "TEXT", "as BIGINT ENCODING padded(3)"},
        {"c", {"007", "12"}, "TEXT", "would write other bytes"},
        {"c", {"02134", "00501"}, "TEXT", "Ambiguous"},
        {"c", {"13800138000", "13912345678"}, "TEXT", "as BIGINT ENCODING text"},
        {"c", {"0044201234567", "0033123456789"}, "TEXT", "Ambiguous"},
        {"c", {"+4712345678", "+15551234"}, "TEXT", "would write other bytes"},
        {"homePhone", {"5551234", "55512345"}, "TEXT", "Ambiguous"},
        {"c", {"1.1", "1.10"}, "TEXT", "as DECIMAL ENCODING text"},
        {"c", {"12345678901234567890123"}, "TEXT", "Ambiguous"},
        {"c", {"Y", "N"}, "TEXT"},
        {"c", {"TRUE", "FALSE"}, "TEXT", "as BOOLEAN ENCODING text"},
        {"c", {"2026-03-01 08:00:00.123456"}, "TEXT"},
    };
    check_columns(*state, CASES, SK_COUNT(CASES));
}

static void reads_java_primitives(void **state)
{
    static const column_case CASES[] = {
        {"c", {"\\xFF", "\\x00"}, "BOOLEAN"},
        {"c", {"\\x00\\x07", "\\xFF\\xFE"}, "SMALLINT"},
        {"c", {"\\x00\\x00\\x00\\x2A", "\\xFF\\xFF\\xFF\\xFF"}, "INT"},
        {"c", {"\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x2A"}, "BIGINT"},
        {"c", {"\\x41\\x48\\x00\\x00", "\\x3D\\xCC\\xCC\\xCD"}, "REAL", "as INT that is"},
        {"c",
         {"\\x40\\x33\\xFD\\x70\\xA3\\xD7\\x0A\\x3D"},
         "DOUBLE",
         "such as 19.99.\n  -- Ambiguous: as BIGINT"},
        {"c", {"\\x00\\x00\\x00\\x02\\x04\\xE2", "\\x00\\x00\\x00\\x02\\xFB"}, "DECIMAL(18,2)"},
        {"c", {"\\x00\\x00\\x00\\x02\\x04\\xE2", "\\x00\\x00\\x00\\x03\\x01"}, "DECIMAL"},
        {"c", {"\\x00\\x00\\x01\\x9C\\xA8\\x69\\x48\\x7B"}, "TIMESTAMP", "as BIGINT that is 17"},
        {"user_id",
         {"\\x00\\x00\\x01\\x9C\\xA8\\x69\\x48\\x7B"},
         "BIGINT",
         "as TIMESTAMP that is '2026"},
        {"c",
         {"\\x00\\x00\\x00\\x00\\x69\\xA3\\xF2\\x00"},
         "BIGINT",
         "as TIMESTAMP ENCODING epoch_seconds"},
        {"seen_at",
         {"\\x00\\x00\\x00\\x00\\x69\\xA3\\xF2\\x00"},
         "TIMESTAMP ENCODING epoch_seconds",
         "as BIGINT"},
        {"seen_at",
         {"\\x69\\xA3\\xF2\\x00"},
         "INT",
         "'2026-03-01 08:00:00', but Sidekey would write other"},
        {"c", {"\\x00\\x00\\x00\\x2A", "\\x36\\x12\\x34\\x56"}, "INT"},
        {"c", {"PAID", "SENT"}, "TEXT", "as INT that is"},
        {"c", {"\\x89PNG\\x0D\\x0A\\x1A\\x0A\\x00", "\\xFF\\xD8\\xFF"}, "BLOB"},
    };
    check_columns(*state, CASES, SK_COUNT(CASES));
}

/* The codecs have tests of their own, so here they may write the samples. */
static void recognises_what_codecs_write(void **state)
{
    static const char *const CASES[][4] = {
        {"BOOLEAN ENCODING phoenix", "true", "false", "true"},
        {"SMALLINT ENCODING phoenix", "7", "-3", "1200"},
        {"INT ENCODING phoenix", "42", "-1", "100000"},
        {"BIGINT ENCODING phoenix", "42", "-1", "13800138000"},
        {"REAL ENCODING phoenix", "19.99", "0.1", "12.5"},
        {"DOUBLE ENCODING phoenix", "19.99", "-0.1", "12.5"},
        {"DECIMAL ENCODING phoenix", "19.99", "-0.1", "0"},
        {"DATE ENCODING phoenix", "2026-03-01", "1950-01-01", "1999-12-31"},
        {"TIMESTAMP ENCODING phoenix", "2026-03-01 08:00:00.123", "2020-01-01", "2021-01-01"},
        {"DATE", "2026-03-01", "1950-01-01", "1999-12-31"},
        {"DOUBLE", "-19.99", "-73.985", "0"},
    };
    bench *b = *state;
    for (size_t i = 0; i < SK_COUNT(CASES); i++) {
        const char *sql =
            repeated(b, "CREATE TABLE t (k BLOB PRIMARY KEY, c ", CASES[i][0], 1, ")");
        sk_codec codec = define_table(b, sql)->columns[1].codec;
        sample s = {b};
        for (size_t j = 1; j < SK_COUNT(CASES[i]); j++) {
            sk_value value;
            assert_true(sk_value_parse(&value, sk_slice_str(CASES[i][j]), codec.type));
            assert_int_equal(sk_codec_encode(&b->text, &codec, &value, &b->err), SIDEKEY_OK);
            put(&s, text(b, "%zu", j), "cf", sk_slice_str("c"),
                sk_arena_copy(&b->arena, sk_buf_slice(&b->text)));
            sk_buf_clear(&b->text);
        }
        assert_has(propose(&s), repeated(b, "\"c\" ", CASES[i][0], 1, "\n)"));
    }
}

static void names_an_odd_row(void **state)
{
    bench *b = *state;
    sample s = {b};
    for (size_t i = 0; i < ROWS; i++) {
        sk_slice row = text(b, "r%03zu", i), spelt = text(b, "%zu", i);
        put(&s, row, "cf", sk_slice_str("a"), i == 77 ? spelt : number(b, 8, i));
        put(&s, row, "cf", sk_slice_str("b"), i % 50 == 9 ? sk_slice_str("n/a") : spelt);
        put(&s, row, "cf", sk_slice_str("c"), number(b, 8, i == 5 ? UINT64_C(0x4029) << 48 : i));
        if (i % 4 == 0) put(&s, row, "cf", sk_slice_str("d"), spelt);
    }
    const char *proposal = propose(&s);
    assert_has(proposal, "199 of 200 values look like BIGINT, but row 'r077' has the BIGINT "
                         "ENCODING text 77.\n  \"a\" BLOB");
    assert_has(proposal, "196 of 200 values look like BIGINT ENCODING text, but row 'r009' has the "
                         "TEXT 'n/a'.\n  \"b\" TEXT");
    assert_has(proposal, "row 'r005' has the DOUBLE 12.5.\n  \"c\" BIGINT");
    assert_has(proposal, "In 50 of 200 rows, such as 100.\n  \"d\"");
}

/* ---- Keys ------------------------------------------------------------------------------------ */

static sk_slice key_of(bench *b, size_t shape, size_t i)
{
    static const char *const NAMES[] = {"ann", "bob", "carol"};
    uint64_t ms = SOME_MS + i * 1001;
    switch (shape) {
    case 0: return text(b, "%s_%04zu", NAMES[i % 3], i);
    case 1: return text(b, "%02zu|%zu|2026-03-%02zu", i % 16, i * 37, i % 28 + 1);
    case 2: return join(b, backwards(b, text(b, "%020zu", i * 7)), text(b, "138%08zu", i * 499979));
    case 3: return backwards(b, text(b, "%010zu", i));
    case 4: return text(b, "order%08zu", i);
    case 5: return number(b, 8, i * 1000);
    case 6: return join(b, number(b, 1, i % 16), join(b, number(b, 8, i), number(b, 8, ms)));
    case 7: return join(b, number(b, 4, i + 1), number(b, 4, i * 3));
    case 8: return join(b, text(b, "%s", NAMES[i % 3]), number(b, 8, INT64_MAX - ms));
    case 9: return text(b, "%06zu202603010800%02zu", i, i % 60);
    case 10: return text(b, "%08zx-12ab-4cde-8f00-0123456789ab", i * 7654321);
    case 11: return join(b, number(b, 8, PHOENIX_LONG + i), text(b, "%s", NAMES[i % 3]));
    case 12: return text(b, "u%zu#%" PRIu64, i, INT64_MAX - ms);
    case 13: return text(b, "%s:%zu%s", NAMES[i % 3], i, i % 2 ? ":x" : "");
    default: return text(b, "%04zx_%s%zu@example.org", i * 321, NAMES[i % 3], i);
    }
}

static void finds_key_fields(void **state)
{
    static const char *const SHAPES[][4] = {
        {"TEXT PRIMARY", "TEXT FROM KEY split('_', 0)",
         "BIGINT ENCODING padded(4) FROM KEY split('_', 1)"},
        {"TEXT PRIMARY", "\"salt\" BIGINT ENCODING padded(2) FROM KEY split('|', 0)",
         "BIGINT ENCODING text FROM KEY split('|', 1)",
         "DATE ENCODING text FROM KEY split('|', 2)"},
        {"TEXT PRIMARY", "BIGINT ENCODING padded(20) FROM KEY slice(0, 20) reverse",
         "TEXT FROM KEY slice(20, 11)"},
        {"TEXT PRIMARY", "BIGINT ENCODING padded(10) FROM KEY reverse"},
        {"TEXT PRIMARY", "TEXT FROM KEY slice(0, 5)",
         "BIGINT ENCODING padded(8) FROM KEY slice(5, 8)"},
        {"BIGINT PRIMARY"},
        {"BLOB PRIMARY", "\"salt\" BLOB FROM KEY slice(0, 1)", "BIGINT FROM KEY slice(1, 8)",
         "TIMESTAMP FROM KEY slice(9, 8)"},
        {"BLOB PRIMARY", "INT FROM KEY slice(0, 4)", "INT FROM KEY slice(4, 4)"},
        {"BLOB PRIMARY", "TEXT FROM KEY reverse slice(8) reverse",
         "BIGINT FROM KEY reverse slice(0, 8) reverse"},
        {"TEXT PRIMARY", "BIGINT ENCODING padded(6) FROM KEY slice(0, 6)",
         "date('yyyyMMddHHmmss') FROM KEY slice(6, 14)"},
        {"TEXT PRIMARY"},
        {"BLOB PRIMARY", "BIGINT ENCODING phoenix FROM KEY slice(0, 8)", "TEXT FROM KEY slice(8)"},
        {"TEXT PRIMARY", "TEXT FROM KEY split('#', 0)", "Long.MAX_VALUE less"},
        {"TEXT PRIMARY", "TEXT FROM KEY split(':', 0)"},
        {"TEXT PRIMARY", "\"salt\" TEXT FROM KEY split('_', 0)", "TEXT FROM KEY split('_', 1)"},
    };
    bench *b = *state;
    for (size_t shape = 0; shape < SK_COUNT(SHAPES); shape++) {
        sample s = {b};
        for (size_t i = 0; i < ROWS; i++)
            put(&s, key_of(b, shape, i), "cf", sk_slice_str("c"), sk_slice_str("x"));
        const char *proposal = propose(&s);
        size_t parts = 0;
        for (; parts < SK_COUNT(SHAPES[shape]) && SHAPES[shape][parts]; parts++)
            assert_has(proposal, SHAPES[shape][parts]);
        if (b->table.column_count != parts + 1) give_up("other fields in:\n%s", proposal);
    }
}

/* ---- Names and qualifiers -------------------------------------------------------------------- */

static void makes_names_of_any_qualifier(void **state)
{
    static const char *const CASES[][3] = {
        {"cf", "order", "\"order\" TEXT,"},
        {"cf", "Name", "\"Name\" TEXT,"},
        {"cf", "name", "\"cf_name\" TEXT FROM 'cf:name'"},
        {"it's", "name", "\"it_s_name\" TEXT FROM 'it''s:name'"},
        {"cf", "", "\"cf\" TEXT FROM 'cf:'"},
        {"cf", "_cursor", "\"cf__cursor\" TEXT FROM 'cf:_cursor'"},
        {"cf", "row_key", "\"row_key_2\" TEXT PRIMARY KEY"},
        {"cf", "a:b\"; --", "\"a_b_____\" TEXT FROM 'cf:a:b\"; --'"},
        {"cf", "x\\x0A); DROP", "FROM x'63663a780a293b2044524f50'"},
        {"cf", "\\x80\\x0B", "\"x800b\" TEXT FROM x'63663a800b'"},
        {"cf", "姓名", "\"姓名\" TEXT"},
    };
    bench *b = *state;
    sample s = {b};
    sk_slice row = raw(b, "k'\\x0A); --"), value = raw(b, "*/ '\\x0A\\x0D); DROP TABLE t; \\x5C");
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        put(&s, row, CASES[i][0], raw(b, CASES[i][1]), value);
    put(&s, row, "cf", sk_slice_str(repeated(b, "", "长", 300, "a")), value);
    put(&s, row, "cf", sk_slice_str(repeated(b, "", "长", 300, "b")), value);
    put(&s, row, "cf", sk_slice_str("_sk"), value);
    const char *proposal = propose(&s);
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        assert_has(proposal, CASES[i][2]);
    assert_int_equal(b->table.stored.cell_count, SK_COUNT(CASES) + 2);
    assert_string_equal(b->table.name, "my_table");
    assert_int_equal(b->table.maintenance, SK_MAINTENANCE_DEFAULT);
    assert_has(proposal, "family 'it''s' expire after 86400 seconds");
}

static void leaves_out_qualifiers_that_are_data(void **state)
{
    bench *b = *state;
    sample s = {b};
    for (size_t i = 0; i < ROWS; i++) {
        put(&s, text(b, "r%zu", i), "cf", sk_slice_str("name"), sk_slice_str("x"));
        put(&s, text(b, "r%zu", i), "cf", text(b, "friend%03zu", i), sk_slice_str("x"));
    }
    put(&s, text(b, "r1"), "it's", sk_slice_str("rare"), sk_slice_str("x"));
    assert_has(propose(&s), "Family 'cf' seems to use qualifiers as data. 200 are left out");
    assert_int_equal(b->table.stored.cell_count, 2);

    for (size_t i = 0; i < 6000; i++)
        put(&s, text(b, "r%zu", i % 2), "cf", number(b, 2, i / 2), sk_slice_str("x"));
    assert_has(propose(&s), "2900 are left out");
}

static void counts_each_row_once(void **state)
{
    sample s = {*state};
    put(&s, sk_slice_str("deleted"), "cf", sk_slice_str("_sk"), sk_slice_str("x"));
    assert_has(propose(&s), "No rows were found");
    assert_int_equal(s.b->table.column_count, 1);

    for (size_t i = 0; i < 6; i++)
        put(&s, text(s.b, "%zu", i % 3), "cf", sk_slice_str("c"), sk_slice_str("x"));
    const char *proposal = propose(&s);
    assert_has(proposal, "a sample of 3 rows");
    assert_has(proposal, "In every row");
}

static void refuses_sidekeys_own_tables(void **state)
{
    bench *b = *state;
    sk_specimen specimen = {.table = "ns:sidekey_catalog"};
    assert_refused(b, sk_propose_table(&b->text, &specimen, &b->err), specimen.table, "reserved");
}

/* Bytes that are mostly alike from one call with this `style` to the next. */
static sk_slice noise(bench *b, uint64_t style)
{
    static const char *const PIECES[] = {"0",          "000",      "7",
                                         "12",         "_",        "|",
                                         "-",          ".",        "'",
                                         "\"",         "a",        "é",
                                         "\\x0A",      "\\x00",    "\\x00\\x00\\x00",
                                         "\\x80",      "\\xFF",    "\\x7F\\xFF\\xFE",
                                         "\\xC1\\x02", "20260301", "922337",
                                         "{}"};
    sk_slice bytes = {0};
    for (size_t count = 1 + style % 7; count--; style /= SK_COUNT(PIECES)) {
        sk_slice piece =
            raw(b, roll(b, 12) ? PIECES[style / 7 % SK_COUNT(PIECES)] : PICK(b, PIECES));
        if (style / 7 % 5 == 0) piece = text(b, "%zu", roll(b, 10));
        bytes = join(b, bytes, piece);
    }
    return bytes;
}

static void any_sample_yields_a_table_that_reads_it(void **state)
{
    bench *b = *state;
    for (size_t round = 0; round < 1000; round++) {
        sample s = {b};
        uint64_t key_style = roll(b, INT32_MAX), value_style = roll(b, INT32_MAX);
        for (size_t i = 0, rows = 1 + roll(b, 12); i < rows; i++) {
            sk_slice row = noise(b, key_style); /* a row that comes twice has the same cells */
            bool known = false;
            for (size_t j = 0; j < s.cells.size / sizeof(sk_raw_cell); j++)
                known |= sk_slice_equal(((sk_raw_cell *)s.cells.data)[j].row, row);
            if (known) continue;
            put(&s, row, "cf", sk_slice_str("c"), noise(b, value_style));
            put(&s, row, "it's", noise(b, value_style), sk_slice_head(row, roll(b, 9)));
        }
        propose(&s);
        sk_arena_reset(&b->arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(reads_text),
        BENCH_TEST(loses_nothing),
        BENCH_TEST(reads_java_primitives),
        BENCH_TEST(recognises_what_codecs_write),
        BENCH_TEST(names_an_odd_row),
        BENCH_TEST(finds_key_fields),
        BENCH_TEST(makes_names_of_any_qualifier),
        BENCH_TEST(leaves_out_qualifiers_that_are_data),
        BENCH_TEST(counts_each_row_once),
        BENCH_TEST(refuses_sidekeys_own_tables),
        BENCH_TEST(any_sample_yields_a_table_that_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
