#include "search/document.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "core/entry.h"

enum { HASH_SIZE = 8, LONGEST_BLOB_TERM = 1024 };

static const char HEX[] = "0123456789abcdef";

/* ---- Names ----------------------------------------------------------------------------------- */

/* Does not terminate the text. */
static void write_hex(char *text, sk_slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        text[2 * i] = HEX[bytes.data[i] >> 4];
        text[2 * i + 1] = HEX[bytes.data[i] & 15];
    }
}

const char *sk_field_name(char name[SK_FIELD_NAME_SIZE], const sk_column *column)
{
    char *out = name;
    for (const char *in = column->name; *in; in++) {
        uint8_t byte = sk_ascii_lower((uint8_t)*in);
        if (byte >= 0x80 || (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') ||
            (byte == '_' && out > name)) {
            *out++ = *in;
        } else {
            *out = '%';
            write_hex(out + 1, sk_slice_of(in, 1));
            out += 3;
        }
    }
    *out = 0;
    return name;
}

const char *sk_document_id(char id[SK_DOCUMENT_ID_SIZE], const sk_index *index, sk_slice row_key)
{
    if (2 * row_key.size < SK_DOCUMENT_ID_SIZE) {
        write_hex(id, row_key);
        id[2 * row_key.size] = 0;
    } else {
        snprintf(id, SK_DOCUMENT_ID_SIZE, "h%016" PRIx64 "%016" PRIx64,
                 sk_hash(row_key, index->stored.id), sk_hash(row_key, ~index->stored.id));
    }
    return id;
}

/* ---- The mapping ----------------------------------------------------------------------------- */

static json_t *property_of(sk_type_id type, const char *analyzer)
{
    static const char *const TYPES[] = {
        [SK_BOOLEAN] = "boolean", [SK_SMALLINT] = "short", [SK_INT] = "integer",
        [SK_BIGINT] = "long",     [SK_REAL] = "double",    [SK_DOUBLE] = "double",
        [SK_DECIMAL] = "double",  [SK_DATE] = "date",      [SK_TIMESTAMP] = "date"};
    if (type == SK_TEXT) return json_pack("{s:s, s:s}", "type", "text", "analyzer", analyzer);
    if (type == SK_BLOB)
        return json_pack("{s:s, s:i}", "type", "keyword", "ignore_above", LONGEST_BLOB_TERM);
    return json_pack("{s:s}", "type", TYPES[type]);
}

json_t *sk_document_properties(const sk_table *table, const sk_index *index, const char *analyzer)
{
    json_t *properties = json_pack("{s:{s:s}, s:{s:s}, s:{s:s, s:b}}", SK_KEY_FIELD, "type",
                                   "keyword", SK_KEY_REST_FIELD, "type", "keyword", SK_HASHES_FIELD,
                                   "type", "keyword", "index", false);
    char name[SK_FIELD_NAME_SIZE];
    for (size_t i = 0; i < index->key_count; i++) {
        const sk_column *column = &table->columns[index->keys[i].column];
        properties = sk_json_set(properties, sk_field_name(name, column),
                                 property_of(column->codec.type.id, analyzer));
    }
    return properties;
}

/* ---- Values ---------------------------------------------------------------------------------- */

json_t *sk_json_hex(sk_slice bytes)
{
    char *text = malloc(2 * bytes.size + 1);
    if (!text) return NULL;
    write_hex(text, bytes);
    json_t *hex = json_stringn_nocheck(text, 2 * bytes.size);
    free(text);
    return hex;
}

bool sk_json_unhex(sk_buf *out, const json_t *hex)
{
    const char *text = json_string_value(hex);
    size_t size = json_string_length(hex);
    if (!text || size % 2 || strspn(text, HEX) != size) return false;
    for (size_t i = 0; i < size; i += 2)
        sk_buf_add_byte(
            out, (uint8_t)((strchr(HEX, text[i]) - HEX) << 4 | (strchr(HEX, text[i + 1]) - HEX)));
    return true;
}

json_t *sk_field_value(const sk_value *value)
{
    char text[SIDEKEY_FORMAT_SIZE];
    switch (value->kind) {
    case SIDEKEY_BOOLEAN: return json_boolean(value->as.integer);
    case SIDEKEY_INTEGER: return json_integer(value->as.integer);
    case SIDEKEY_DOUBLE: return json_real(SK_MAX(-DBL_MAX, SK_MIN(value->as.real, DBL_MAX)));
    case SIDEKEY_BLOB: return sk_json_hex(value->as.bytes);
    case SIDEKEY_TEXT:
        return json_stringn(value->as.bytes.size ? (const char *)value->as.bytes.data : "",
                            value->as.bytes.size);
    default:
        sidekey_format(text, value);
        if (value->kind == SIDEKEY_TIMESTAMP) text[strlen("2026-03-01")] = 'T';
        return json_string(text);
    }
}

static uint64_t hash_value(const sk_index *index, const sk_value *value)
{
    char text[SIDEKEY_FORMAT_SIZE];
    return sk_is_null(value) ? 0 : sk_hash(sidekey_format(text, value), index->stored.id);
}

bool sk_document_holds(const sk_index *index, sk_slice hashes, size_t column, const sk_value *value)
{
    uint64_t hash;
    for (size_t i = 0; i < index->key_count && sk_take_be(&hash, &hashes, HASH_SIZE); i++)
        if (index->keys[i].column == column)
            return !sk_is_null(value) && hash == hash_value(index, value);
    return false;
}

/* ---- Documents ------------------------------------------------------------------------------- */

sk_status sk_documenter_init(sk_documenter *self, const sk_table *table, const sk_index *index,
                             sk_error *err)
{
    *self = (sk_documenter){.index = index};
    self->decoder = sk_decoder_make(&self->lasting, table, &index->inputs, NULL);
    self->values = sk_arena_new(&self->lasting, sk_value, table->column_count);
    return self->lasting.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

void sk_documenter_free(sk_documenter *self)
{
    sk_arena_free(&self->lasting);
    sk_arena_free(&self->scratch);
}

static bool has_text(const sk_documenter *self)
{
    for (size_t i = 0; i < self->index->key_count; i++)
        if (self->values[self->index->keys[i].column].kind == SIDEKEY_TEXT) return true;
    return false;
}

static json_t *write_document(const sk_documenter *self, sk_slice row_key)
{
    const sk_index *index = self->index;
    uint8_t hashes[SK_MAX_KEY_COLUMNS][HASH_SIZE];
    char name[SK_FIELD_NAME_SIZE];
    json_t *document = json_object();
    for (size_t i = 0; i < index->key_count; i++) {
        size_t column = index->keys[i].column;
        const sk_value *value = &self->values[column];
        sk_store_be(hashes[i], HASH_SIZE, hash_value(index, value));
        if (!sk_is_null(value))
            document =
                sk_json_set(document, sk_field_name(name, &self->decoder.table->columns[column]),
                            sk_field_value(value));
    }
    sk_slice head = sk_slice_head(row_key, SK_KEY_FIELD_BYTES);
    document = sk_json_set(document, SK_KEY_FIELD, sk_json_hex(head));
    document =
        sk_json_set(document, SK_KEY_REST_FIELD, sk_json_hex(sk_slice_skip(row_key, head.size)));
    return sk_json_set(document, SK_HASHES_FIELD,
                       sk_json_hex(sk_slice_of(hashes, index->key_count * HASH_SIZE)));
}

sk_status sk_document_make(json_t **document, sk_documenter *self, const sk_row *row, sk_error *err)
{
    *document = NULL;
    if (!row->exists) return SIDEKEY_OK;
    sk_arena_reset(&self->scratch);
    sk_row_decode(self->values, NULL, &self->decoder, row->key, row->cells, &self->scratch);
    if (self->scratch.failed) return sk_no_memory(err);
    if (!has_text(self) || !sk_entry_exists(self->index, self->values)) return SIDEKEY_OK;
    *document = write_document(self, row->key);
    return *document ? SIDEKEY_OK : sk_no_memory(err);
}
