/* CREATE TABLE. docs/tables.md is the reference.
 *
 * A column may depend on what follows it: the primary key, the family and the encoding come last,
 * and an expression may read later columns. So the statement is first read into drafts, and each
 * draft is then completed. */
#include "catalog/ddl_parser.h"

#include "core/ascii.h"
#include "core/rowkey.h"

enum {
    MAX_FAMILY = 127,      /* HBase keeps the size of a family's name in one signed byte */
    MAX_STORED_NAME = 255, /* a table's name is also that of its folder */
};

/* Holds Sidekey's own stamp in a data row. */
static const char OWN_QUALIFIER[] = "_sk";

typedef struct column_draft {
    sk_column column;
    bool has_source, has_encoding, has_nullability;
    sk_cell_name cell;    /* a part that was not written has no data */
    sk_parser expression; /* at its opening parenthesis */
} column_draft;

typedef struct table_draft {
    sk_table *table;
    sk_buf columns;       /* of column_draft */
    const char *key_name; /* of the primary key */
    const char *family;
    sk_codec encoding; /* without a type */
    sk_tuning tuning;
} table_draft;

/* ---- Names in HBase -------------------------------------------------------------------------- */

static sk_status check_family(const sk_parser *p, sk_slice family)
{
    if (family.size > MAX_FAMILY)
        return sk_fail(p->err, SIDEKEY_LIMIT, "the name of a family may have at most %d bytes",
                       MAX_FAMILY);
    bool legal = family.size && family.data[0] != '.' &&
                 !sk_slice_equal(family, sk_slice_str("recovered.edits"));
    for (size_t i = 0; legal && i < family.size; i++)
        legal = family.data[i] >= ' ' && !strchr(":/\\\x7f", family.data[i]);
    if (legal) return SIDEKEY_OK;
    return sk_parser_refuse(p, "HBase allows no such family: its name cannot be empty or "
                               "recovered.edits, start with a period, or hold a colon, a slash, a "
                               "backslash or a control character");
}

/* Skips letters, digits and `others`. Which characters above ASCII are letters is for HBase. */
static const char *skip_name_part(const char *at, const char *others)
{
    for (uint8_t c; (c = (uint8_t)*at); at++)
        if (c < 0x80 && !sk_ascii_is_letter(c) && !sk_ascii_is_digit(c) && !strchr(others, c))
            break;
    return at;
}

static bool is_hbase_table_name(const char *name)
{
    const char *colon = skip_name_part(name, "_");
    if (*colon == ':' && colon > name) name = colon + 1;
    return skip_name_part(name, "_") > name && !*skip_name_part(name, "_-.");
}

/* ---- Options --------------------------------------------------------------------------------- */

static sk_status read_table(void *target, sk_parser *p)
{
    const char **name = &((table_draft *)target)->table->stored.name;
    SK_TRY(sk_parse_setting(name, p));
    if (strlen(*name) > MAX_STORED_NAME)
        return sk_fail(p->err, SIDEKEY_LIMIT, "the name may have at most %d bytes",
                       MAX_STORED_NAME);
    const char *colon = strchr(*name, ':');
    if (is_hbase_table_name(*name)) return sk_check_not_reserved(p, colon ? colon + 1 : *name);
    return sk_parser_refuse(p, "HBase allows no such table: its name is [namespace:]name, in "
                               "letters, digits and _, with - and . inside the name");
}

static sk_status read_family(void *target, sk_parser *p)
{
    table_draft *draft = target;
    SK_TRY(sk_parse_setting(&draft->family, p));
    return check_family(p, sk_slice_str(draft->family));
}

static sk_status read_encoding(void *target, sk_parser *p)
{
    return sk_parse_encoding(&((table_draft *)target)->encoding, p);
}

static sk_status read_maintenance(void *target, sk_parser *p)
{
    return sk_parse_maintenance(&((table_draft *)target)->table->maintenance, p);
}

static const sk_option OPTIONS[] = {
    {"table", read_table},
    {"family", read_family},
    {"encoding", read_encoding},
    {"maintenance", read_maintenance},
    {"block_encoding", sk_parse_block_encoding, offsetof(table_draft, tuning)},
    {"compression", sk_parse_compression, offsetof(table_draft, tuning)},
    {"memstore", sk_parse_memstore, offsetof(table_draft, tuning)},
};

/* ---- Where a column comes from --------------------------------------------------------------- */

static sk_status parse_slice(sk_key_step *step, sk_parser *p)
{
    *step = (sk_key_step){.kind = SK_STEP_SLICE};
    SK_TRY(sk_parser_expect(p, "("));
    SK_TRY(sk_parse_count(&step->offset, p, "an offset", 0, SK_MAX_ROW_KEY - 1));
    if (sk_parser_accept(p, ","))
        SK_TRY(sk_parse_count(&step->length, p, "a length", 1, SK_MAX_ROW_KEY - step->offset));
    return sk_parser_expect(p, ")");
}

static sk_status parse_split(sk_key_step *step, sk_parser *p)
{
    *step = (sk_key_step){.kind = SK_STEP_SPLIT};
    SK_TRY(sk_parser_expect(p, "("));
    SK_TRY(sk_parse_bytes(&step->separator, p, "a separator"));
    if (!step->separator.size) return sk_parser_refuse(p, "the separator of split() is empty");
    if (step->separator.size > SK_MAX_NAME)
        return sk_fail(p->err, SIDEKEY_LIMIT, "a separator may have at most %d bytes", SK_MAX_NAME);
    SK_TRY(sk_parser_expect(p, ","));
    SK_TRY(sk_parse_count(&step->part, p, "a part", 0, SK_MAX_ROW_KEY));
    return sk_parser_expect(p, ")");
}

static sk_status parse_key_steps(sk_column *column, sk_parser *p)
{
    sk_key_step steps[SK_MAX_KEY_STEPS];
    size_t count = 0;
    for (;;) {
        sk_key_step step = {.kind = SK_STEP_REVERSE};
        if (sk_parser_accept(p, "slice"))
            SK_TRY(parse_slice(&step, p));
        else if (sk_parser_accept(p, "split"))
            SK_TRY(parse_split(&step, p));
        else if (!sk_parser_accept(p, "reverse"))
            break;
        if (count == SK_MAX_KEY_STEPS)
            return sk_fail(p->err, SIDEKEY_LIMIT, "a key field may have at most %d steps",
                           SK_MAX_KEY_STEPS);
        steps[count++] = step;
    }
    sk_key_step *kept = sk_arena_new(p->arena, sk_key_step, count);
    if (!kept) return sk_no_memory(p->err);
    column->steps = memcpy(kept, steps, count * sizeof *steps);
    column->step_count = count;
    return SIDEKEY_OK;
}

static sk_status parse_cell(sk_cell_name *cell, sk_parser *p)
{
    sk_slice name;
    SK_TRY(sk_parse_bytes(&name, p, "KEY, or a cell"));
    if (!name.size) return sk_parser_refuse(p, "write an empty qualifier as FROM 'family:'");
    const uint8_t *colon = memchr(name.data, ':', name.size);
    cell->qualifier = name;
    if (!colon) return SIDEKEY_OK;
    cell->family = sk_slice_head(name, (size_t)(colon - name.data));
    cell->qualifier = sk_slice_skip(name, cell->family.size + 1);
    return check_family(p, cell->family);
}

static sk_status skip_expression(column_draft *draft, sk_parser *p)
{
    draft->expression = *p;
    SK_TRY(sk_parser_expect(p, "("));
    for (size_t open = 1; open; sk_parser_advance(p)) {
        if (p->token.kind == SK_TOKEN_END) return sk_parser_expected(p, "\")\"");
        open += sk_token_is(p->token, "(");
        open -= sk_token_is(p->token, ")");
    }
    if (!sk_parser_accept(p, "VIRTUAL")) sk_parser_accept(p, "STORED");
    return SIDEKEY_OK;
}

/* ---- Reading the statement ------------------------------------------------------------------- */

static const char ONE_KEY[] = "a table has one primary key column, its row key; to read several "
                              "columns from that key, declare them with FROM KEY";
static const char ONE_SOURCE[] = "a column may have only one of PRIMARY KEY, FROM and AS";
static const char NO_UNIQUE[] = "UNIQUE is not supported: only the primary key is unique";
static const char NO_CHECK[] = "CHECK is not supported: other HBase clients would not obey it";
static const char NO_FOREIGN[] = "foreign keys are not supported";
static const char NO_SEQUENCE[] = "AUTOINCREMENT is not supported: give each row its key";

static const sk_refusal COLUMN_REFUSALS[] = {
    {"DEFAULT", "DEFAULT is not supported: a missing cell is NULL, and a generated column can "
                "replace that with coalesce()"},
    {"UNIQUE", NO_UNIQUE},
    {"CHECK", NO_CHECK},
    {"REFERENCES", NO_FOREIGN},
    {"COLLATE", sk_no_collate},
    {"AUTOINCREMENT", NO_SEQUENCE},
    {"AUTO_INCREMENT", NO_SEQUENCE},
    {0},
};

static const sk_refusal CONSTRAINT_REFUSALS[] = {
    {"UNIQUE (", NO_UNIQUE},
    {"CHECK (", NO_CHECK},
    {"FOREIGN KEY", NO_FOREIGN},
    {0},
};

static const sk_refusal NAME_REFUSALS[] = {
    {"AS", "CREATE TABLE AS is not supported: declare the columns, then use INSERT ... SELECT"},
    {".", "a table's name has one part; name a table in a namespace with WITH (table = 'ns:name')"},
    {0},
};

static sk_status set_key(table_draft *draft, const sk_parser *p, const char *name)
{
    if (draft->key_name) return sk_parser_refuse(p, "%s", ONE_KEY);
    draft->key_name = name;
    return SIDEKEY_OK;
}

static sk_status set_source(column_draft *draft, const sk_parser *p, sidekey_source source)
{
    if (draft->has_source) return sk_parser_refuse(p, "%s", ONE_SOURCE);
    draft->has_source = true;
    draft->column.source = source;
    return SIDEKEY_OK;
}

static sk_status set_once(bool *given, const sk_parser *p, const char *clause)
{
    if (*given) return sk_parser_refuse(p, "%s is given twice", clause);
    *given = true;
    return SIDEKEY_OK;
}

static sk_status parse_clause(table_draft *table, column_draft *draft, sk_parser *p)
{
    sk_column *column = &draft->column;
    if (sk_parser_accept(p, "PRIMARY KEY")) {
        sk_parser_accept(p, "ASC");
        return set_key(table, p, column->name);
    }
    bool not_null = sk_parser_accept(p, "NOT NULL");
    if (not_null || sk_parser_accept(p, "NULL")) {
        column->not_null = not_null;
        return set_once(&draft->has_nullability, p, "NULL or NOT NULL");
    }
    if (sk_parser_accept(p, "FROM KEY")) {
        SK_TRY(set_source(draft, p, SIDEKEY_FROM_FIELD));
        return parse_key_steps(column, p);
    }
    if (sk_parser_accept(p, "FROM")) {
        SK_TRY(set_source(draft, p, SIDEKEY_FROM_CELL));
        return parse_cell(&draft->cell, p);
    }
    if (sk_parser_accept(p, "GENERATED ALWAYS AS") || sk_parser_accept(p, "AS")) {
        SK_TRY(set_source(draft, p, SIDEKEY_GENERATED));
        return skip_expression(draft, p);
    }
    if (sk_parser_accept(p, "ENCODING")) {
        SK_TRY(set_once(&draft->has_encoding, p, "ENCODING"));
        return sk_parse_encoding(&column->codec, p);
    }
    SK_TRY(sk_parser_screen(p, COLUMN_REFUSALS));
    return sk_parser_expected(p, "%sPRIMARY KEY, NOT NULL, FROM, ENCODING, AS, \",\" or \")\"",
                              column->source == SIDEKEY_FROM_FIELD ? "slice, split, reverse, "
                                                                   : "");
}

static sk_status parse_type_and_clauses(table_draft *table, column_draft *draft, sk_parser *p)
{
    SK_TRY(sk_parse_type(&draft->column.codec.type, p));
    while (!sk_parser_at(p, ",") && !sk_parser_at(p, ")"))
        SK_TRY(parse_clause(table, draft, p));
    return SIDEKEY_OK;
}

bool sk_is_reserved_column(const char *name)
{
    static const char *const RESERVED[] = {"_cursor", "_after", "_key", "_row"};
    for (size_t i = 0; i < SK_COUNT(RESERVED); i++)
        if (sk_same_name(name, RESERVED[i])) return true;
    return false;
}

static sk_status check_column_name(const table_draft *table, const sk_parser *p, const char *name)
{
    if (sk_is_reserved_column(name))
        return sk_parser_refuse(p,
                                "the name %s is reserved; to read a cell of that name, "
                                "call the column something else and add FROM '%s'",
                                name, name);
    const column_draft *earlier = (const column_draft *)table->columns.data;
    for (size_t i = 0; i < table->columns.size / sizeof *earlier; i++)
        if (sk_same_name(name, earlier[i].column.name))
            return sk_parser_refuse(p, "column %s is declared twice", name);
    return SIDEKEY_OK;
}

static sk_status parse_column(table_draft *table, sk_parser *p)
{
    column_draft draft = {.column.source = SIDEKEY_FROM_CELL};
    if (table->columns.size / sizeof draft == SK_MAX_COLUMNS)
        return sk_fail(p->err, SIDEKEY_LIMIT, "a table may have at most %d columns",
                       SK_MAX_COLUMNS);
    SK_TRY(sk_parse_name(&draft.column.name, p, "column"));
    SK_TRY(check_column_name(table, p, draft.column.name));
    sk_status status = parse_type_and_clauses(table, &draft, p);
    SK_TRY(sk_parser_within(p, status, "column", draft.column.name));
    sk_buf_add(&table->columns, sk_slice_of(&draft, sizeof draft));
    return sk_buf_check(&table->columns, p->err);
}

static sk_status parse_key_constraint(table_draft *draft, sk_parser *p)
{
    const char *name;
    SK_TRY(sk_parser_expect(p, "("));
    SK_TRY(sk_parse_name(&name, p, "column"));
    sk_parser_accept(p, "ASC");
    if (sk_parser_at(p, ",")) return sk_parser_refuse(p, "%s", ONE_KEY);
    SK_TRY(sk_parser_expect(p, ")"));
    return set_key(draft, p, name);
}

static sk_status parse_element(table_draft *draft, sk_parser *p)
{
    bool named = sk_parser_accept(p, "CONSTRAINT");
    const char *ignored;
    if (named) SK_TRY(sk_parse_name(&ignored, p, "constraint"));
    SK_TRY(sk_parser_screen(p, CONSTRAINT_REFUSALS));
    if (sk_parser_accept(p, "PRIMARY KEY")) return parse_key_constraint(draft, p);
    return named ? sk_parser_expected(p, "PRIMARY KEY") : parse_column(draft, p);
}

static sk_status parse_body(table_draft *draft, sk_parser *p)
{
    SK_TRY(sk_parser_screen(p, NAME_REFUSALS));
    SK_TRY(sk_parser_expect(p, "("));
    do
        SK_TRY(parse_element(draft, p));
    while (sk_parser_accept(p, ","));
    SK_TRY(sk_parser_expect(p, ")"));
    bool has_options = sk_parser_accept(p, "WITH");
    if (has_options) SK_TRY(sk_parse_options(draft, p, OPTIONS, SK_COUNT(OPTIONS)));
    if (p->token.kind == SK_TOKEN_END) return SIDEKEY_OK;
    return sk_parser_expected(p, "%sthe end of the statement", has_options ? "" : "WITH or ");
}

/* ---- Completing the columns ------------------------------------------------------------------ */

static sk_status complete_codec(sk_column *column, const column_draft *draft,
                                const table_draft *table, const sk_parser *p)
{
    if (!draft->has_encoding) {
        sk_codec inherited = table->encoding;
        sk_error ignored;
        inherited.type = column->codec.type;
        if (inherited.type.id != SK_BLOB && !sk_codec_check(&inherited, &ignored))
            column->codec = inherited;
    }
    SK_TRY(sk_codec_check(&column->codec, p->err));
    size_t room = sk_rowkey_field_width(column), width = sk_codec_width(&column->codec);
    if (!room || !width || room == width) return SIDEKEY_OK;
    return sk_parser_refuse(p, "its slice has %zu bytes, but its type and ENCODING take %zu", room,
                            width);
}

/* Gives the column the next of the table's `cells`. */
static sk_status complete_cell(sk_column *column, sk_cell_name *cells, sk_cell_name cell,
                               const table_draft *draft, const sk_parser *p)
{
    if (!cell.family.data) cell.family = sk_slice_str(draft->family);
    if (!cell.qualifier.data) cell.qualifier = sk_slice_str(column->name);
    if (sk_slice_equal(cell.qualifier, sk_slice_str(OWN_QUALIFIER)))
        return sk_parser_refuse(p, "the qualifier %s is reserved", OWN_QUALIFIER);
    for (const sk_column *other = draft->table->columns; other < column; other++) {
        const sk_cell_name *taken = &cells[other->cell];
        if (other->source == SIDEKEY_FROM_CELL && sk_slice_equal(taken->family, cell.family) &&
            sk_slice_equal(taken->qualifier, cell.qualifier))
            return sk_parser_refuse(p, "its cell is also that of column %s", other->name);
    }
    column->cell = draft->table->stored.cell_count++;
    cells[column->cell] = cell;
    return SIDEKEY_OK;
}

static sk_status complete_column(sk_column *column, sk_cell_name *cells, column_draft *draft,
                                 const table_draft *table, const sk_parser *p)
{
    if (column->source == SIDEKEY_FROM_KEY && draft->has_source)
        return sk_parser_refuse(p, "%s", ONE_SOURCE);
    if (column->source == SIDEKEY_GENERATED) {
        if (draft->has_encoding)
            return sk_parser_refuse(p, "a generated column is not stored, so it has no ENCODING");
        return sk_parse_generated(column, &draft->expression, table->table);
    }
    SK_TRY(complete_codec(column, draft, table, p));
    if (column->source != SIDEKEY_FROM_CELL) return SIDEKEY_OK;
    return complete_cell(column, cells, draft->cell, table, p);
}

static sk_status complete_table(table_draft *draft, const sk_parser *p)
{
    if (!draft->key_name)
        return sk_parser_refuse(p, "the table needs a PRIMARY KEY column, which is its row key; "
                                   "other columns can read parts of that key with FROM KEY");
    sk_table *table = draft->table;
    column_draft *drafts = (column_draft *)draft->columns.data;
    table->column_count = draft->columns.size / sizeof *drafts;
    sk_column *columns = sk_arena_new(p->arena, sk_column, table->column_count);
    sk_cell_name *cells = sk_arena_new(p->arena, sk_cell_name, table->column_count);
    if (!columns || !cells) return sk_no_memory(p->err);
    table->columns = columns;
    table->tuning = draft->tuning;
    table->stored.cells = cells;
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] = drafts[i].column;

    SK_TRY(sk_table_find_column(&table->key_column, table, draft->key_name, p->err));
    columns[table->key_column].source = SIDEKEY_FROM_KEY;
    for (size_t i = 0; i < table->column_count; i++) {
        sk_status status = complete_column(&columns[i], cells, &drafts[i], draft, p);
        SK_TRY(sk_parser_within(p, status, "column", columns[i].name));
    }
    return SIDEKEY_OK;
}

sk_status sk_ddl_define_table(sk_table *table, sk_arena *arena, const char *sql,
                              const char *default_family, sk_error *err)
{
    sk_ddl head;
    sk_parser p;
    SK_TRY(sk_parse_definition(&head, &p, SK_DDL_CREATE_TABLE, arena, sql, err));
    *table = (sk_table){.name = head.table, .sql = head.sql, .stored.name = head.table};
    table_draft draft = {.table = table,
                         .family = sk_arena_str(arena, sk_slice_str(default_family))};
    if (!draft.family) return sk_no_memory(err);

    sk_status status = parse_body(&draft, &p);
    if (!status) status = complete_table(&draft, &p);
    sk_buf_free(&draft.columns);
    return status;
}
