#include "kafka/message.h"

#include <jansson.h>
#include <openssl/evp.h>

enum { FORMAT = 1, MAX_MESSAGE = 1 << 20 };

/* ---- Writing --------------------------------------------------------------------------------- */

static const char *type_name(sk_cell_type type)
{
    switch (type) {
    case SK_PUT_CELL: return "put";
    case SK_VERSION_MARKER: return "delete_version";
    case SK_COLUMN_MARKER: return "delete_column";
    case SK_FAMILY_VERSION_MARKER: return "delete_family_version";
    case SK_FAMILY_MARKER: return "delete_family";
    }
    return "unknown";
}

static json_t *base64(sk_buf *scratch, sk_slice bytes)
{
    sk_buf_clear(scratch);
    if (!sk_buf_reserve(scratch, bytes.size / 3 * 4 + 5)) return NULL;
    int size = EVP_EncodeBlock(scratch->data, bytes.data, (int)bytes.size);
    return json_stringn_nocheck((const char *)scratch->data, (size_t)size);
}

/* Sets the bytes or, if they were not kept, their size. False if memory ran out. */
static bool set_bytes(json_t *object, sk_buf *scratch, const char *name, const char *size_name,
                      sk_slice bytes, size_t size)
{
    if (bytes.size == size) return json_object_set_new(object, name, base64(scratch, bytes)) == 0;
    return json_object_set_new(object, size_name, json_integer((json_int_t)size)) == 0;
}

static json_t *cell_to_json(sk_buf *scratch, sk_cell_name name, const cell_detail *d)
{
    json_t *cell = json_pack("{ss sI so}", "type", type_name(d->type), "timestamp",
                             (json_int_t)d->time, "family", base64(scratch, name.family));
    bool done = cell && set_bytes(cell, scratch, "qualifier", "qualifier_size", name.qualifier,
                                  d->qualifier_size);
    if (done && d->type == SK_PUT_CELL)
        done = set_bytes(cell, scratch, "value", "value_size", d->value, d->value_size);
    if (done) return cell;
    json_decref(cell);
    return NULL;
}

static int add_text(const char *text, size_t size, void *out)
{
    sk_buf_add(out, sk_slice_of(text, size));
    return 0;
}

sk_status message_encode(sk_buf *out, const change *c, unsigned partitions, sk_error *err)
{
    const sk_edit *edit = &c->edit;
    json_t *message = json_pack(
        "{si ss ss% so sI sI s[]}", "format", FORMAT, "kind", partitions ? "beacon" : "change",
        "table", (const char *)edit->table.data, edit->table.size, "row", base64(out, edit->row),
        "sequence", (json_int_t)edit->sequence, "time", (json_int_t)c->time, "cells");
    json_t *cells = json_object_get(message, "cells");
    int failed = !message;
    for (size_t i = 0; !failed && i < edit->cell_count; i++)
        failed = json_array_append_new(cells, cell_to_json(out, edit->cells[i], &c->details[i]));
    if (!failed && partitions)
        failed = json_object_set_new(message, "partitions", json_integer(partitions));
    sk_buf_clear(out);
    if (!failed) failed = json_dump_callback(message, add_text, out, JSON_COMPACT);
    json_decref(message);
    return failed ? sk_no_memory(err) : sk_buf_check(out, err);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static sk_slice text_of(const json_t *object, const char *name)
{
    const json_t *string = json_object_get(object, name);
    return sk_slice_of(json_string_value(string), json_string_length(string));
}

/* False if the field is missing or not base64. */
static bool bytes_of(sk_slice *bytes, sk_arena *arena, const json_t *object, const char *name)
{
    sk_slice text = text_of(object, name);
    uint8_t *room = text.data ? sk_arena_alloc(arena, text.size + 1) : NULL;
    int size = room ? EVP_DecodeBlock(room, text.data, (int)text.size) : -1;
    for (size_t i = text.size; size > 0 && i + 2 > text.size && text.data[i - 1] == '='; i--)
        size--;
    *bytes = sk_slice_of(room, size < 0 ? 0 : (size_t)size);
    return size >= 0;
}

/* Lists the names of the cells. If they cannot be read, it lists none, which stands for any. */
static void read_cells(sk_edit *edit, sk_arena *arena, const json_t *cells)
{
    size_t count = json_array_size(cells);
    sk_cell_name *names = sk_arena_new(arena, sk_cell_name, count);
    for (size_t i = 0; names && i < count; i++) {
        const json_t *cell = json_array_get(cells, i);
        if (!bytes_of(&names[i].family, arena, cell, "family")) return;
        bytes_of(&names[i].qualifier, arena, cell, "qualifier"); /* or else the whole family */
    }
    edit->cells = names;
    edit->cell_count = names ? count : 0;
}

/* Every version of the format names its table and row alike, and that is hint enough. */
static sk_status read_change(change *c, sk_arena *arena, const json_t *message, sk_error *err)
{
    sk_edit *edit = &c->edit;
    edit->table = text_of(message, "table");
    bool has_row = bytes_of(&edit->row, arena, message, "row");
    if (json_integer_value(json_object_get(message, "format")) == FORMAT)
        read_cells(edit, arena, json_object_get(message, "cells"));
    if (arena->failed) return sk_no_memory(err);
    if (!is_table_name(edit->table)) return sk_fail(err, SIDEKEY_CORRUPT, "it names no table");
    if (!has_row || !edit->row.size || edit->row.size > SK_MAX_HBASE_KEY)
        return sk_fail(err, SIDEKEY_CORRUPT, "it names no row");
    if (!sk_edit_is_beacon(edit)) return SIDEKEY_OK;

    json_int_t partitions = json_integer_value(json_object_get(message, "partitions"));
    if (partitions <= c->part || partitions > MAX_PARTITIONS)
        return sk_fail(err, SIDEKEY_CORRUPT, "it is a beacon for other partitions");
    c->parts = (unsigned)partitions;
    return SIDEKEY_OK;
}

sk_status message_decode(parcel *p, sk_slice text, unsigned partition, sk_error *err)
{
    if (text.size > MAX_MESSAGE) return sk_fail(err, SIDEKEY_CORRUPT, "it is over 1 MB");
    json_error_t why;
    json_t *message = json_loadb((const char *)text.data, text.size, 0, &why);
    if (!message && json_error_code(&why) == json_error_out_of_memory) return sk_no_memory(err);
    if (!message) return sk_fail(err, SIDEKEY_CORRUPT, "it is not JSON");

    sk_arena arena = {0};
    change c = {.part = partition};
    sk_status status = read_change(&c, &arena, message, err);
    if (!status) parcel_add_change(p, &c);
    for (size_t i = 0; !status && i < c.edit.cell_count; i++)
        parcel_add_cell(p, c.edit.cells[i], (cell_detail){0});
    sk_arena_free(&arena);
    json_decref(message);
    return status;
}
