/* A result as one JSON array, with an object a line. Decimals are numbers with all their digits.
 * A result that a failure cuts short lacks its closing bracket, so no reader takes it for whole. */
#include <stdlib.h>

#include "console/text.h"
#include "output/printer.h"

typedef struct json_keys {
    sk_buf text;   /* "key": for each column */
    size_t ends[]; /* of each in `text` */
} json_keys;

static void add_escaped(sk_buf *out, sk_slice valid)
{
    size_t start = 0;
    for (size_t i = 0; i < valid.size; i++) {
        uint8_t c = valid.data[i];
        if (c >= ' ' && c != '"' && c != '\\') continue;
        sk_buf_add(out, sk_slice_of(valid.data + start, i - start));
        start = i + 1;
        uint8_t name = c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c;
        sk_buf_add_str(out, name < ' ' ? "\\u00" : "\\");
        if (name < ' ')
            text_add_hex(out, sk_slice_of(&c, 1));
        else
            sk_buf_add_byte(out, name);
    }
    sk_buf_add(out, sk_slice_skip(valid, start));
}

/* Only a cast makes text that is not UTF-8, which JSON cannot carry. */
static void add_characters(sk_buf *out, sk_slice text)
{
    while (text.size) {
        size_t valid = text_valid_size(text);
        if (valid)
            add_escaped(out, sk_slice_head(text, valid));
        else
            sk_buf_add_str(out, "\\ufffd");
        text = sk_slice_skip(text, SK_MAX(valid, 1));
    }
}

static void add_string(sk_buf *out, sk_slice text)
{
    sk_buf_add_byte(out, '"');
    add_characters(out, text);
    sk_buf_add_byte(out, '"');
}

void json_add_value(sk_buf *out, const sidekey_value *value, sidekey_kind column)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_slice text = sidekey_format(buffer, value);
    sidekey_kind kind = value->kind;
    if (kind == SIDEKEY_NULL) {
        sk_buf_add_str(out, "null");
    } else if (kind == SIDEKEY_BOOLEAN || (kind == SIDEKEY_INTEGER && column == SIDEKEY_BOOLEAN)) {
        sk_buf_add_str(out, value->as.integer ? "true" : "false");
    } else if (kind == SIDEKEY_BLOB) {
        sk_buf_add_str(out, "\"\\");
        add_blob(out, text);
        sk_buf_add_byte(out, '"');
    } else if ((kind != SIDEKEY_TEXT || column == SIDEKEY_DECIMAL) && text.size &&
               text_json_number(text) == text.size) {
        sk_buf_add(out, text);
    } else {
        add_string(out, text); /* dates too, and infinity, for which JSON has no number */
    }
}

/* A name that repeats, as in a join, is numbered: readers would keep only one of equal keys. */
static void add_key(sk_buf *out, const sidekey_result_column *columns, size_t column)
{
    size_t earlier = 0;
    for (size_t i = 0; i < column; i++)
        earlier += strcmp(columns[i].name, columns[column].name) == 0;
    sk_buf_add_byte(out, '"');
    add_characters(out, sk_slice_str(columns[column].name));
    if (earlier) sk_buf_printf(out, ":%zu", earlier);
    sk_buf_add_str(out, "\":");
}

static sk_status open_array(printer *p, sk_error *err)
{
    json_keys *keys = p->state = calloc(1, sizeof *keys + p->column_count * sizeof keys->ends[0]);
    if (!keys) return sk_no_memory(err);
    for (size_t i = 0; i < p->column_count; i++) {
        add_key(&keys->text, p->columns, i);
        keys->ends[i] = keys->text.size;
    }
    sk_buf_add_byte(&p->console->out, '[');
    return sk_buf_check(&keys->text, err);
}

static sk_status print_object(printer *p, const sidekey_value *values, sk_error *err)
{
    const json_keys *keys = p->state;
    sk_buf *out = &p->console->out;
    sk_buf_add_str(out, p->rows ? ",\n{" : "{");
    for (size_t i = 0, start = 0; i < p->column_count; start = keys->ends[i++]) {
        sk_buf_add(out, sk_slice_of(keys->text.data + start, keys->ends[i] - start));
        json_add_value(out, &values[i], p->columns[i].kind);
        sk_buf_add_byte(out, i + 1 < p->column_count ? ',' : '}');
    }
    return sk_buf_check(out, err);
}

static sk_status close_array(printer *p, bool complete, sk_error *err)
{
    json_keys *keys = p->state;
    if (keys) sk_buf_free(&keys->text);
    free(keys);
    if (!p->console->out_broken) sk_buf_add_str(&p->console->out, complete ? "]\n" : "\n");
    return sk_buf_check(&p->console->out, err);
}

const format json_format = {"json", open_array, print_object, close_array};
