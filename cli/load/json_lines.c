/* Loads a file with one JSON object a line.
 *
 * Jansson would round a number to a double, so the outer object is split here, and each number goes
 * on as the digits that were written. Jansson decodes strings that have escapes, checks nested
 * values, which load as they were written, and words the syntax errors. */
#include "console/text.h"
#include "load/loader.h"

enum { DECODING = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL };

typedef struct reader {
    loader *loader;
    sk_slice line, rest;
    uint64_t *set_on_line; /* for each column */
} reader;

static void skip_blanks(reader *r)
{
    while (r->rest.size && is_blank(r->rest.data[0]))
        r->rest = sk_slice_skip(r->rest, 1);
}

static bool sees(reader *r, uint8_t c)
{
    skip_blanks(r);
    return r->rest.size && r->rest.data[0] == c;
}

static bool take(reader *r, uint8_t c)
{
    if (!sees(r, c)) return false;
    r->rest = sk_slice_skip(r->rest, 1);
    return true;
}

static bool take_word(sk_slice *text, reader *r, const char *word)
{
    return sk_slice_starts_with(r->rest, sk_slice_str(word)) &&
           sk_take_bytes(text, &r->rest, strlen(word));
}

static bool take_by_library(sk_slice *text, reader *r)
{
    json_error_t error;
    json_t *value = json_loadb((const char *)r->rest.data, r->rest.size,
                               DECODING | JSON_DISABLE_EOF_CHECK, &error);
    if (!value || !sk_take_bytes(text, &r->rest, (size_t)error.position)) {
        json_decref(value);
        return false;
    }
    if (json_is_string(value))
        *text = sk_arena_copy(&r->loader->row_arena,
                              sk_slice_of(json_string_value(value), json_string_length(value)));
    json_decref(value);
    return true;
}

static bool take_string(sk_slice *text, reader *r)
{
    const uint8_t *start = r->rest.data + 1, *at = start;
    while (*at != '"' && *at != '\\' && *at >= ' ') /* at the latest, the line end stops this */
        at++;
    if (*at != '"') return take_by_library(text, r);
    *text = sk_slice_of(start, (size_t)(at - start));
    r->rest = sk_slice_skip(r->rest, text->size + 2);
    return true;
}

static bool take_other(sk_slice *text, reader *r)
{
    size_t size = text_json_number(r->rest);
    if (size) return sk_take_bytes(text, &r->rest, size);
    return take_word(text, r, "true") || take_word(text, r, "false") || take_by_library(text, r);
}

static sk_status fail_syntax(reader *r, sk_error *err)
{
    json_error_t error;
    json_t *value = json_loadb((const char *)r->line.data, r->line.size, DECODING, &error);
    bool valid = value != NULL;
    json_decref(value);
    if (valid) return loader_fail(r->loader, err, "the line is not a JSON object");
    bool cut = json_error_code(&error) == json_error_premature_end_of_input;
    return loader_fail(r->loader, err, "invalid JSON at character %d: %s%s", error.column,
                       error.text,
                       cut ? "; if objects span lines, convert the file with jq -c ." : "");
}

static sk_status read_member(reader *r, sk_error *err)
{
    loader *l = r->loader;
    sk_slice key, text;
    if (!sees(r, '"') || !take_string(&key, r) || !take(r, ':')) return fail_syntax(r, err);
    bool string = sees(r, '"'), null = !string && take_word(&text, r, "null");
    if (!null && !(string ? take_string(&text, r) : take_other(&text, r)))
        return fail_syntax(r, err);
    if (!key.data) return sk_no_memory(err);

    size_t column;
    SK_TRY(names_find(&column, &l->names, key, err));
    SK_TRY(loader_name(l, column, key, err));
    if (column == NO_COLUMN) return SIDEKEY_OK;
    if (r->set_on_line[column] == l->input.line)
        return loader_fail(l, err, "the object names column %s twice",
                           l->table->columns[column].name);
    r->set_on_line[column] = l->input.line;
    if (null) return SIDEKEY_OK;
    return loader_set(l, column, text, string ? LITERAL_STRING : LITERAL_JSON, err);
}

static sk_status read_object(reader *r, sk_error *err)
{
    loader *l = r->loader;
    for (size_t i = 0; i < l->table->column_count; i++)
        l->row[i].kind = SIDEKEY_NULL;
    if (!take(r, '{')) return fail_syntax(r, err);
    if (!sees(r, '}')) {
        do
            SK_TRY(read_member(r, err));
        while (take(r, ','));
    }
    if (!take(r, '}') || text_trim(r->rest).size) return fail_syntax(r, err);
    if (!l->sink.batch) SK_TRY(loader_begin(l, true, err));
    return loader_add(l, 0, err);
}

sk_status json_lines_load(loader *l, sk_error *err)
{
    reader r = {.loader = l,
                .set_on_line = sk_arena_new(&l->session->arena, uint64_t, l->table->column_count)};
    if (!r.set_on_line) return sk_no_memory(err);
    for (input *in = &l->input; !in->ended || input_window(in).size;) {
        size_t size = text_first_line(&r.line, input_window(in), in->ended);
        if (!size) {
            SK_TRY(loader_more(l, err));
            continue;
        }
        if (size > MAX_RECORD) return loader_fail_too_long(l, err);
        r.rest = r.line;
        if (text_trim(r.line).size) SK_TRY(read_object(&r, err));
        input_consume(in, size, 1);
    }
    return SIDEKEY_OK;
}
