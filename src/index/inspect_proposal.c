/* Writes the proposed CREATE TABLE: each column under comments that say what was seen.
 *
 * Sampled bytes reach the text only through inspect_sql.h and sk_value_show(), which never write
 * the line break that would end a comment. */
#include "index/inspect.h"

#include <inttypes.h>

#include "catalog/ddl.h"
#include "core/ascii.h"
#include "core/json.h"
#include "core/pattern.h"
#include "index/inspect_census.h"
#include "index/inspect_key.h"
#include "index/inspect_sql.h"

typedef struct proposal {
    sk_buf *out;
    const sk_specimen *specimen;
    sk_arena arena;
    sk_census census;
    sk_slice family;    /* of the cells that name none; it may have no data */
    const char **names; /* those taken: one for each of the census's columns, then others */
    size_t name_count;
    sk_buf scratch;
} proposal;

static void add_bytes(sk_buf *out, sk_slice bytes)
{
    sk_value_show(out, &(sk_value){SIDEKEY_TEXT, {.bytes = bytes}});
}

/* ---- Names ----------------------------------------------------------------------------------- */

static bool is_free(proposal *self)
{
    const char *name = sk_buf_str(&self->scratch);
    if (!*name || sk_is_reserved_column(name)) return false;
    for (size_t i = 0; i < self->name_count; i++)
        if (sk_same_name(name, self->names[i])) return false;
    return true;
}

/* Takes the name in `scratch`, with a number behind it if need be. */
static const char *take_name(proposal *self)
{
    size_t size = self->scratch.size;
    /* Past 9 it skips ahead, so that hundreds of equal names need not each count through all. */
    for (size_t n = 2; !is_free(self) && !self->scratch.failed;
         n += n == 9 ? self->name_count : 1) {
        self->scratch.size = size;
        sk_buf_printf(&self->scratch, "_%zu", n);
    }
    const char *name = sk_arena_str(&self->arena, sk_buf_slice(&self->scratch));
    self->scratch.size = 0;
    return self->names[self->name_count++] = name ? name : "";
}

static void name_cell(proposal *self, sk_cell_name cell)
{
    sk_add_name(&self->scratch, cell.qualifier);
    if (!is_free(self)) {
        self->scratch.size = 0;
        sk_add_name(&self->scratch, cell.family);
        if (cell.qualifier.size) sk_buf_add_byte(&self->scratch, '_');
        sk_add_name(&self->scratch, cell.qualifier);
    }
    take_name(self);
}

/* The family with the most columns. */
static sk_slice choose_family(const proposal *self)
{
    const sk_layout *layout = &self->specimen->layout;
    sk_slice best = {0};
    size_t most = 0;
    for (size_t i = 0; i < layout->family_count; i++) {
        sk_slice family = sk_slice_str(layout->families[i].name);
        size_t count = 1;
        for (size_t j = 0; j < self->census.column_count; j++)
            count += sk_slice_equal(self->census.columns[j].name.family, family);
        if (count <= most || !sk_is_literal_text(family)) continue;
        best = family;
        most = count;
    }
    return best;
}

/* ---- Comments -------------------------------------------------------------------------------- */

/* A value from the middle, since the first rows are often tests, and not an empty one. */
static sk_slice example_of(const sk_values *values)
{
    for (size_t i = 0; i < values->count; i++) {
        sk_slice value = values->items[(values->count / 2 + i) % values->count];
        if (value.size) return value;
    }
    return values->items[0];
}

static void add_mixture(sk_buf *out, const sk_guess *guess, const sk_values *values,
                        const sk_slice *rows)
{
    sk_buf_printf(out, "  -- Mixed: %zu of %zu values look like ", values->count - guess->odd_count,
                  values->count);
    sk_add_reading(out, &guess->usual);
    sk_buf_add_str(out, ", but row ");
    add_bytes(out, rows[guess->odd]);
    sk_buf_add_str(out, " has the ");
    sk_add_reading(out, &guess->odd_reading);
    sk_buf_add_byte(out, ' ');
    sk_add_example(out, &guess->odd_reading, values->items[guess->odd]);
    sk_buf_add_str(out, ".\n");
}

static bool lacks_zone(const sk_codec *codec)
{
    if (codec->type.id != SK_TIMESTAMP) return false;
    return codec->encoding == SK_ENCODING_TEXT ||
           (codec->encoding == SK_ENCODING_DATE && !codec->pattern->has_offset);
}

/* Ends the comment that the caller began with an example, and adds any doubts. */
static void add_findings(sk_buf *out, const sk_guess *guess, const sk_values *values,
                         const sk_slice *rows)
{
    sk_slice example = example_of(values);
    sk_buf_add_str(out, ", such as ");
    sk_add_example(out, &guess->best, example);
    sk_buf_add_str(out, ".\n");
    for (const sk_reading *rival = guess->rivals; rival < guess->rivals + guess->rival_count;
         rival++) {
        sk_buf_add_str(out, "  -- Ambiguous: as ");
        sk_add_reading(out, rival);
        sk_buf_add_str(out, " that is ");
        sk_add_example(out, rival, example);
        sk_buf_add_str(out, rival->respells ? ", but Sidekey would write other bytes.\n" : ".\n");
    }
    if (guess->odd_count) add_mixture(out, guess, values, rows);
    if (lacks_zone(&guess->best.codec))
        sk_buf_add_str(
            out, "  -- Read as UTC. For local times, use ENCODING date('pattern', 'zone').\n");
}

static bool is_json(sk_slice value)
{
    sk_slice found;
    value = sk_ascii_trim(value);
    return value.size && (value.data[0] == '{' || value.data[0] == '[') &&
           sk_json_find(&found, value, (sk_json_path){0});
}

/* The name of an object's first member, if a path can hold it as it is. */
static sk_slice first_member(sk_slice json)
{
    json = sk_ascii_trim(json);
    if (!sk_take_char(&json, '{')) return (sk_slice){0};
    json = sk_ascii_trim(json);
    if (!sk_take_char(&json, '"')) return (sk_slice){0};
    for (size_t i = 0; i < json.size && i <= 24; i++) {
        uint8_t byte = json.data[i];
        if (byte == '"') return sk_slice_head(json, i);
        if (!sk_ascii_is_letter(byte) && !sk_ascii_is_digit(byte) && byte != '_') break;
    }
    return (sk_slice){0};
}

static void add_json_advice(sk_buf *out, const char *name, const sk_values *values)
{
    size_t documents = 0;
    for (size_t i = 0; i < values->count; i++)
        documents += is_json(values->items[i]);
    if (2 * documents <= values->count) return;
    sk_slice member = first_member(example_of(values));
    if (!member.size) member = sk_slice_str("member");
    sk_buf_printf(out,
                  "  -- JSON. To index a member, add a column such as: \"%s_%.*s\" TEXT AS (\"%s\" "
                  "->> '$.%.*s')\n",
                  name, SK_PRINT(member), name, SK_PRINT(member));
}

static void add_left_out(const proposal *self)
{
    const sk_sampled_column *other = self->census.others, *end = other + self->census.other_count;
    while (other < end) {
        const sk_sampled_column *first = other;
        while (other < end && sk_slice_equal(other->name.family, first->name.family))
            other++;
        sk_buf_add_str(self->out, "-- Family ");
        add_bytes(self->out, first->name.family);
        sk_buf_printf(self->out, " seems to use qualifiers as data. %td are left out, such as ",
                      other - first);
        add_bytes(self->out, first->name.qualifier);
        sk_buf_add_str(self->out, ".\n");
    }
}

static void add_preface(const proposal *self)
{
    const sk_specimen *specimen = self->specimen;
    sk_buf *out = self->out;
    size_t rows = self->census.key_count;
    if (rows)
        sk_buf_printf(out,
                      "-- Guessed from %s %zu row%s, in %zu region%s. Check it against the code "
                      "that writes them.\n",
                      specimen->complete ? "the table's" : "a sample of", rows, rows > 1 ? "s" : "",
                      specimen->regions, specimen->regions > 1 ? "s" : "");
    else
        sk_buf_add_str(out, "-- No rows were found, so declare the columns yourself.\n");
    if (rows) add_left_out(self);
    for (size_t i = 0; i < specimen->layout.family_count; i++) {
        const sk_family *family = &specimen->layout.families[i];
        if (!family->ttl_ms) continue;
        sk_buf_add_str(out, "-- Cells of family ");
        add_bytes(out, sk_slice_str(family->name));
        sk_buf_printf(out, " expire after %" PRId64 " seconds.\n", family->ttl_ms / 1000);
    }
    sk_buf_add_str(
        out, "-- To index the table, add a maintenance mode to WITH:\n"
             "--   'coprocessor' is exact whoever writes, and the default after sidekey install;\n"
             "--   'async' follows any client with some lag, and needs sidekey serve;\n"
             "--   'client' misses every write that does not go through Sidekey.\n");
}

/* ---- Columns --------------------------------------------------------------------------------- */

static void add_declaration(sk_buf *out, const char *name, const sk_reading *reading)
{
    sk_buf_printf(out, "  \"%s\" ", name);
    sk_add_reading(out, reading);
}

static void add_field(proposal *self, const sk_key_field *field, size_t number)
{
    static const char *const ROLES[] = {
        [SK_ROLE_NONE] = "Part of the key",
        [SK_ROLE_CONSTANT] = "The same in every key",
        [SK_ROLE_SALT] = "Perhaps a salt, which writes must supply",
        [SK_ROLE_REVERSED] = "Probably written backwards",
        [SK_ROLE_COUNTDOWN] = "Probably Long.MAX_VALUE less epoch milliseconds",
    };
    if (field->role == SK_ROLE_SALT)
        sk_buf_add_str(&self->scratch, "salt");
    else
        sk_buf_printf(&self->scratch, "key_%zu", number);
    sk_buf_printf(self->out, ",\n  -- %s", ROLES[field->role]);
    add_findings(self->out, &field->guess, &field->values, self->census.keys);
    add_declaration(self->out, take_name(self), &field->guess.best);
    sk_add_steps(self->out, field->steps, field->step_count);
}

static void add_key(proposal *self)
{
    const sk_census *census = &self->census;
    sk_key_shape shape = {.whole.guess.best.codec.type.id = SK_BLOB};
    if (census->key_count) {
        sk_guess_key(&shape, &self->arena, census->keys, census->key_count);
        if (self->arena.failed) return;
        sk_buf_add_str(self->out, "  -- The row key");
        add_findings(self->out, &shape.whole.guess, &shape.whole.values, census->keys);
    }
    sk_buf_add_str(&self->scratch, "row_key");
    add_declaration(self->out, take_name(self), &shape.whole.guess.best);
    sk_buf_add_str(self->out, " PRIMARY KEY");
    for (size_t i = 0; i < shape.field_count; i++)
        add_field(self, &shape.fields[i], i + 1);
}

static void add_source(proposal *self, const char *name, sk_cell_name cell)
{
    if (sk_slice_equal(cell.family, self->family) &&
        sk_slice_equal(cell.qualifier, sk_slice_str(name)))
        return;
    sk_buf_add(&self->scratch, cell.family);
    sk_buf_add_byte(&self->scratch, ':');
    sk_buf_add(&self->scratch, cell.qualifier);
    sk_buf_add_str(self->out, " FROM ");
    sk_add_literal(self->out, sk_buf_slice(&self->scratch));
    self->scratch.size = 0;
}

static void add_cell(proposal *self, const char *name, const sk_sampled_column *column)
{
    sk_values values = {column->values, column->count, column->name.qualifier};
    sk_guess guess = sk_guess_column(&self->arena, &values);
    if (column->count == self->census.key_count)
        sk_buf_add_str(self->out, ",\n  -- In every row");
    else
        sk_buf_printf(self->out, ",\n  -- In %zu of %zu rows", column->count,
                      self->census.key_count);
    add_findings(self->out, &guess, &values, column->rows);
    if (guess.best.codec.type.id == SK_TEXT) add_json_advice(self->out, name, &values);
    add_declaration(self->out, name, &guess.best);
    add_source(self, name, column->name);
}

/* ---- The statement --------------------------------------------------------------------------- */

static void add_statement(proposal *self)
{
    const char *table = self->specimen->table, *colon = strchr(table, ':');
    sk_buf_add_str(self->out, "CREATE TABLE \"");
    sk_add_name(self->out, sk_slice_str(colon ? colon + 1 : table));
    sk_buf_add_str(self->out, "\" (\n");
    add_key(self);
    for (size_t i = 0; i < self->census.column_count; i++)
        add_cell(self, self->names[i], &self->census.columns[i]);
    sk_buf_add_str(self->out, "\n) WITH (table = ");
    sk_add_literal(self->out, sk_slice_str(table));
    if (self->family.data) {
        sk_buf_add_str(self->out, ", family = ");
        sk_add_literal(self->out, self->family);
    }
    sk_buf_add_str(self->out, ");\n");
}

static sk_status propose(proposal *self, sk_error *err)
{
    const sk_census *census = &self->census;
    SK_TRY(sk_take_census(&self->census, &self->arena, self->specimen->cells,
                          self->specimen->cell_count, err));
    self->names =
        sk_arena_new(&self->arena, const char *, census->column_count + 1 + SK_MOST_FIELDS);
    if (!self->names) return sk_no_memory(err);
    self->family = choose_family(self);
    for (size_t i = 0; i < census->column_count; i++)
        name_cell(self, census->columns[i].name);

    size_t start = self->out->size;
    add_preface(self);
    add_statement(self);
    const char *text = sk_buf_str(self->out);
    if (self->arena.failed || self->scratch.failed || self->out->failed) return sk_no_memory(err);
    sk_table table; /* the parser knows which tables are Sidekey's own */
    return sk_ddl_define_table(&table, &self->arena, text + start, "d", err);
}

sk_status sk_propose_table(sk_buf *out, const sk_specimen *specimen, sk_error *err)
{
    proposal self = {.out = out, .specimen = specimen};
    sk_status status = propose(&self, err);
    sk_arena_free(&self.arena);
    sk_buf_free(&self.scratch);
    return status;
}
