/* Makes up tables and indexes. */
#include "property.h"

#include <inttypes.h>

/* The column definitions so far, for each side. */
typedef struct definitions {
    const char *sidekey, *native;
} definitions;

size_t any_column(world *w)
{
    return below(w, w->column_count);
}

static column *add_column(world *w, const type *of, sidekey_source source)
{
    static const char LETTERS[] = {[SIDEKEY_FROM_FIELD] = 'f', 'c', 'g'};
    column *added = &w->columns[w->column_count];
    *added = (column){.name = "k", .type = of, .source = source};
    if (w->column_count)
        added->name = keep(w, format(w, "%c%zu", LETTERS[source], w->column_count));
    w->column_count++;
    return added;
}

static void define(world *w, definitions *d, const column *c, const char *sidekey,
                   const char *native)
{
    d->sidekey =
        listed(w, d->sidekey, ",\n  ", format(w, "%s %s %s", c->name, c->type->name, sidekey));
    d->native = listed(w, d->native, ", ",
                       format(w, "%s %s %s", c->name, c->type->family->native_type, native));
}

static void add_to_pool(world *w, column *to, const char *literal)
{
    to->pool[to->pool_size++] = (sample){0, keep(w, literal)};
}

/* ---- Keys ------------------------------------------------------------------------------------ */

static const char *ordinary_key(world *w, const type *of, int number)
{
    switch (of->family->kind) {
    case SIDEKEY_TEXT: return format(w, "'k%d'", number);
    case SIDEKEY_BLOB: return format(w, "x'%02x7f'", 2 * number);
    case SIDEKEY_INTEGER: return format(w, "%d", (of->tier && number % 2 ? -7 : 7) * (number + 40));
    case SIDEKEY_TIMESTAMP:
        return format(w, "'2025-12-%02d %02d:00:00'", 1 + number / 24, number % 24);
    default: return NULL;
    }
}

static void add_plain_key(world *w, definitions *d)
{
    const type *of;
    do
        of = any_type(w);
    while (!ordinary_key(w, of, 0));
    column *key = add_column(w, of, SIDEKEY_FROM_KEY);
    define(w, d, key, format(w, "PRIMARY KEY ENCODING %s", of->encoding), "PRIMARY KEY");
    bool is_bytes = of->family->kind == SIDEKEY_TEXT || of->family->kind == SIDEKEY_BLOB;
    for (size_t i = 0; i < of->family->sample_count; i++) /* a key is never empty */
        if (of->family->samples[i].tier <= (is_bytes ? 0 : of->tier) &&
            can_say(w, key, of->family->samples[i]))
            key->pool[key->pool_size++] = of->family->samples[i];
    for (int i = 0; i < 120; i++)
        add_to_pool(w, key, ordinary_key(w, of, i));
}

/* Some bytes of a key, and the field's value that they spell. */
typedef struct piece {
    const char *bytes, *literal;
} piece;

typedef struct field {
    const char *type, *source;
    piece pieces[13];
} field;

static const struct {
    const char *type, *opening;
    field fields[2];
} SHAPES[] = {
    {"TEXT",
     "'",
     {{"TEXT",
       "split('_', 0)",
       {{"a", "'a'"},
        {"aa", "'aa'"},
        {"aA", "'aA'"},
        {"a%", "'a%'"},
        {"A", "'A'"},
        {"b", "'b'"},
        {"1", "'1'"},
        {"10", "'10'"},
        {"张", "'张'"},
        {"张伟", "'张伟'"}}},
      {"BIGINT",
       "split('_', 1) ENCODING text",
       {{"_0", "0"},
        {"_1", "1"},
        {"_2", "2"},
        {"_5", "5"},
        {"_10", "10"},
        {"_13", "13"},
        {"_100", "100"},
        {"_-1", "-1"},
        {"_-256", "-256"},
        {"_9223372036854775807", "9223372036854775807"},
        {"", "NULL"}}}}},
    {"BLOB",
     "x'",
     {{"INT",
       "slice(0, 3) reverse ENCODING padded(3)",
       {{"303030", "0"},
        {"313030", "1"},
        {"323030", "2"},
        {"353030", "5"},
        {"303130", "10"},
        {"333130", "13"},
        {"303031", "100"},
        {"353532", "255"},
        {"363532", "256"},
        {"393939", "999"}}},
      {"TEXT",
       "slice(3)",
       {{"61", "'a'"},
        {"6161", "'aa'"},
        {"616161", "'aaa'"},
        {"62", "'b'"},
        {"41", "'A'"},
        {"31", "'1'"},
        {"3130", "'10'"},
        {"e5bca0", "'张'"},
        {"e5bca0e4bc9f", "'张伟'"},
        {"00", "CAST(x'00' AS TEXT)"},
        {"6100", "CAST(x'6100' AS TEXT)"}}}}},
    {"BLOB",
     "x'",
     {{"INT",
       "slice(0, 4)",
       {{"00000000", "0"},
        {"00000001", "1"},
        {"00000002", "2"},
        {"000000ff", "255"},
        {"00000100", "256"},
        {"7fffffff", "2147483647"},
        {"80000000", "-2147483648"},
        {"ffffff00", "-256"},
        {"fffffffe", "-2"},
        {"ffffffff", "-1"}}},
      {"SMALLINT",
       "slice(4, 2)",
       {{"0000", "0"},
        {"0001", "1"},
        {"0005", "5"},
        {"000d", "13"},
        {"00ff", "255"},
        {"7fff", "32767"},
        {"8000", "-32768"},
        {"ff00", "-256"},
        {"fffe", "-2"},
        {"ffff", "-1"},
        {"", "NULL"}}}}},
    {"TEXT",
     "'",
     {{"TEXT",
       "slice(0, 2)",
       {{"aa", "'aa'"},
        {"ab", "'ab'"},
        {"a%", "'a%'"},
        {"Ab", "'Ab'"},
        {"10", "'10'"},
        {"b ", "'b '"},
        {"zz", "'zz'"},
        {"é", "'é'"}}},
      {"DATE",
       "slice(2, 8) ENCODING date('yyyyMMdd')",
       {{"19000101", "'1900-01-01'"},
        {"19691231", "'1969-12-31'"},
        {"19700101", "'1970-01-01'"},
        {"20240229", "'2024-02-29'"},
        {"20251231", "'2025-12-31'"},
        {"20260101", "'2026-01-01'"},
        {"20260228", "'2026-02-28'"},
        {"20260301", "'2026-03-01'"},
        {"20260302", "'2026-03-02'"},
        {"99991231", "'9999-12-31'"},
        {"", "NULL"}}}}},
};

/* Native SQLite is told each key's fields. */
static void define_field(world *w, definitions *d, const column *c, const char *source)
{
    const char *cases = "";
    for (size_t i = 0; i < c->pool_size; i++)
        cases = format(w, "%s WHEN %s THEN %s", cases, w->columns[0].pool[i].spellings,
                       c->pool[i].spellings);
    define(w, d, c, format(w, "FROM KEY %s", source), format(w, "AS (CASE k%s END) STORED", cases));
}

static void add_key_with_fields(world *w, definitions *d)
{
    size_t shape = below(w, SK_COUNT(SHAPES));
    const field *fields = SHAPES[shape].fields;
    column *key = add_column(w, type_named(SHAPES[shape].type), SIDEKEY_FROM_KEY);
    column *first = add_column(w, type_named(fields[0].type), SIDEKEY_FROM_FIELD);
    column *second = add_column(w, type_named(fields[1].type), SIDEKEY_FROM_FIELD);
    for (const piece *a = fields[0].pieces; a->bytes; a++) {
        for (const piece *b = fields[1].pieces; b->bytes; b++) {
            if (!can_say(w, second, (sample){0, b->literal})) continue;
            add_to_pool(w, key, format(w, "%s%s%s'", SHAPES[shape].opening, a->bytes, b->bytes));
            add_to_pool(w, first, a->literal);
            add_to_pool(w, second, b->literal);
        }
    }
    define(w, d, key, "PRIMARY KEY", "PRIMARY KEY");
    define_field(w, d, first, fields[0].source);
    define_field(w, d, second, fields[1].source);
}

/* ---- Other columns --------------------------------------------------------------------------- */

/* Neighbours in a list of samples are alike, so half of the pools are a run of them. */
static const column *add_cell(world *w, definitions *d, const type *of)
{
    column *cell = add_column(w, of, SIDEKEY_FROM_CELL);
    size_t count = of->family->sample_count, size = 2 + below(w, 8), at = below(w, count);
    for (bool run = chance(w, 50); cell->pool_size < size;
         at = run ? (at + 1) % count : below(w, count))
        if (of->family->samples[at].tier <= of->tier && can_say(w, cell, of->family->samples[at]))
            cell->pool[cell->pool_size++] = of->family->samples[at];
    const char *place = chance(w, 20) ? format(w, "FROM 'e:%s' ", cell->name) : "";
    define(w, d, cell, format(w, "%sENCODING %s", place, of->encoding), "");
    return cell;
}

static void add_generated(world *w, definitions *d, const char *type_name, const char *expression,
                          const char *guard)
{
    const column *added = add_column(w, type_named(type_name), SIDEKEY_GENERATED);
    define(w, d, added, format(w, "AS (%s)", expression),
           format(w, "AS (iif(%s, %s, NULL))", guard, expression));
}

static void add_document(world *w, definitions *d)
{
    static const char *const PATHS[] = {"$.address.city", "$.tags[0]", "$.tags[#-1]"};
    const char *name = add_cell(w, d, &DOCUMENT_TYPE)->name;
    const char *valid = format(w, "json_valid(%s)", name);
    add_generated(w, d, "TEXT", format(w, "%s ->> '%s'", name, PICK(w, PATHS)), valid);
    if (chance(w, 50))
        add_generated(w, d, "BIGINT", format(w, "json_extract(%s, '$.n')", name), valid);
}

static void derive_from(world *w, definitions *d, const column *source)
{
    static const char *const CALLS[][3] = {
        {"TEXT", "lower(", ")"},         {"TEXT", "upper(", ") || '!'"},
        {"TEXT", "substr(", ", -2)"},    {"TEXT", "substr(", ", 1, 1)"},
        {"TEXT", "coalesce(", ", 'a')"}, {"TEXT", "trim(", ", 'a ')"},
        {"INT", "length(", ")"},
    };
    const char *const *call = PICK(w, CALLS);
    sidekey_kind kind = source->type->family->kind;
    if (kind == SIDEKEY_TEXT)
        add_generated(w, d, call[0], format(w, "%s%s%s", call[1], source->name, call[2]), "TRUE");
    else if (kind == SIDEKEY_TIMESTAMP)
        add_generated(w, d, "DATE", format(w, "date(%s)", source->name), "TRUE");
    else if (kind == SIDEKEY_INTEGER)
        add_generated(w, d, "BIGINT", format(w, "coalesce(%s, 0)", source->name), "TRUE");
}

static void run_ddl(world *w, const char *sql)
{
    sidekey_error err;
    announce(w, format(w, "%s;", sql));
    require(w, sidekey_exec(w->db, sql, &err), &err);
}

void create_tables(world *w)
{
    w->tables[INDEXED] = keep(w, format(w, "indexed_%" PRIu64, w->seed));
    w->tables[TWIN] = keep(w, format(w, "twin_%" PRIu64, w->seed));
    w->tables[NATIVE] = "native";
    definitions d = {"", ""};
    if (chance(w, 55))
        add_plain_key(w, &d);
    else
        add_key_with_fields(w, &d);
    for (size_t cells = 2 + below(w, 5); cells > 0; cells--)
        add_cell(w, &d, any_type(w));
    if (chance(w, 25)) add_document(w, &d);
    for (size_t tries = below(w, 3); tries > 0; tries--)
        derive_from(w, &d, &w->columns[any_column(w)]);

    const char *script = format(w, "CREATE TABLE @ (\n  %s\n)", either(w, d.sidekey, d.native));
    w->definition = keep(w, render(w, INDEXED, script)->text);
    run_ddl(w, w->definition);
    run_ddl(w, render(w, TWIN, script)->text);
    change(w, NATIVE, script);
    if (w->postgres) import_tables(w);
}

void drop_tables(world *w)
{
    run_ddl(w, format(w, "DROP TABLE %s", w->tables[INDEXED]));
    run_ddl(w, format(w, "DROP TABLE %s", w->tables[TWIN]));
}

/* ---- Indexes --------------------------------------------------------------------------------- */

static const char *choose_columns(world *w, index_model *index)
{
    bool taken[MAX_COLUMNS] = {0};
    const char *keys = "", *covered = "";
    for (size_t tries = 1 + index->local + below(w, 3); tries > 0; tries--) {
        sort_key key = {any_column(w), chance(w, 35)};
        if (index->local && !index->key_count) key.column = 1; /* the field that leads the key */
        if (taken[key.column]) continue;
        taken[key.column] = true;
        index->keys[index->key_count++] = key;
        keys = listed(w, keys, ", ", sort_script(w, key));
    }
    for (size_t tries = below(w, 4); tries > 0; tries--) {
        size_t place = any_column(w);
        if (taken[place]) continue;
        taken[place] = true;
        index->covered[index->covered_count++] = place;
        covered = listed(w, covered, ", ", w->columns[place].name);
    }
    return *covered ? format(w, "(%s) INCLUDE (%s)", keys, covered) : format(w, "(%s)", keys);
}

/* A definition takes only finite literals, and no prefixes. */
static const char *choose_predicate(world *w, index_model *index)
{
    condition *where = &index->where;
    *where = any_condition(w, any_column(w));
    if (where->op == SIDEKEY_PREFIX || (where->op < SIDEKEY_PREFIX && !where->value_count))
        return "";
    const char *values = "";
    for (size_t i = 0; i < where->value_count; i++) {
        where->values[i].spellings = keep(w, where->values[i].spellings);
        values = listed(w, values, ", ", any_literal(w, where->values[i]));
    }
    index->partial = !strstr(values, "CAST(") && !strstr(values, "1e999");
    if (!index->partial) return "";
    return format(w, " WHERE %s", test_script(w, w->columns[where->column].name, where, values));
}

static bool covers_more_than_keys(const index_model *index)
{
    for (size_t i = 0; i < index->key_count; i++)
        if (index->covered_count && index->keys[i].column == index->covered[0]) return false;
    return index->covered_count > 0;
}

void create_index(world *w)
{
    index_model *index = &w->indexes[w->index_count];
    bool local = w->takes_local && w->columns[1].source == SIDEKEY_FROM_FIELD && chance(w, 45);
    *index = (index_model){.salted = !local && chance(w, 35), .local = local};
    index->name = keep(w, format(w, "ix%zu_%" PRIu64, w->indexes_made++, w->seed));
    index->salted_by_key = index->salted && chance(w, 50);
    const char *columns = choose_columns(w, index);
    const char *where = chance(w, 30) ? choose_predicate(w, index) : "";
    const char *salt = format(w, "buckets = %zu, salt = '%s'", 2 + below(w, 7),
                              index->salted_by_key ? "rowkey" : "column");
    const char *options = index->salted ? salt : "";
    index->hot = w->on_hbase && !local && covers_more_than_keys(index) && chance(w, 50);
    if (index->hot) options = listed(w, options, ", ", "cover = 'hot'");
    index->sql = keep(w, format(w, "CREATE %sINDEX %s ON %s %s%s%s", local ? "LOCAL " : "",
                                index->name, w->tables[INDEXED], columns, where,
                                *options ? format(w, " WITH (%s)", options) : ""));
    run_ddl(w, index->sql);
    w->index_count++;
}

void create_or_drop_index(world *w)
{
    if (below(w, MAX_INDEXES) >= w->index_count || w->index_count < 2) {
        create_index(w);
        return;
    }
    index_model *index = &w->indexes[below(w, w->index_count)];
    run_ddl(w, format(w, "DROP INDEX %s", index->name));
    *index = w->indexes[--w->index_count];
}
