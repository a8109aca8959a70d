/* Reading columns out of a row key. rowkey_compose.c goes the other way, and rowkey_plan.c turns
 * conditions into ranges of keys. */
#include "core/rowkey_field.h"

size_t sk_rowkey_field_width(const sk_column *column)
{
    size_t width = 0;
    for (size_t i = 0; i < column->step_count; i++) {
        const sk_key_step *step = &column->steps[i];
        if (step->kind == SK_STEP_SPLIT) width = 0;
        if (step->kind == SK_STEP_SLICE)
            width = step->length ? step->length : width - SK_MIN(width, step->offset);
    }
    return width;
}

size_t sk_find_separator(sk_slice bytes, sk_slice separator)
{
    if (!bytes.size) return 0;
    const uint8_t *at = memmem(bytes.data, bytes.size, separator.data, separator.size);
    return at ? (size_t)(at - bytes.data) : bytes.size;
}

bool sk_skip_to_field(sk_slice *bytes, const sk_key_step *step)
{
    sk_slice skipped;
    if (step->kind == SK_STEP_SLICE) return sk_take_bytes(&skipped, bytes, step->offset);
    for (size_t i = 0; i < step->part; i++) {
        size_t size = sk_find_separator(*bytes, step->separator) + step->separator.size;
        if (!sk_take_bytes(&skipped, bytes, size)) return false;
    }
    return true;
}

sk_slice sk_reversed(sk_arena *arena, sk_slice bytes)
{
    uint8_t *copy = sk_arena_alloc(arena, bytes.size);
    if (!copy) return (sk_slice){0};
    for (size_t i = 0; i < bytes.size; i++)
        copy[i] = bytes.data[bytes.size - 1 - i];
    return sk_slice_of(copy, bytes.size);
}

bool sk_field_bytes(sk_slice *bytes, const sk_column *column, sk_slice key, sk_arena *arena)
{
    for (size_t i = 0; i < column->step_count; i++) {
        const sk_key_step *step = &column->steps[i];
        if (step->kind == SK_STEP_REVERSE) {
            key = sk_reversed(arena, key);
            continue;
        }
        if (!sk_skip_to_field(&key, step) || key.size < step->length) return false;
        if (step->kind == SK_STEP_SPLIT) key.size = sk_find_separator(key, step->separator);
        if (step->length) key.size = step->length;
    }
    *bytes = key;
    return true;
}

/* Whether no two spellings decode to one value, which saves encoding it again to find out. */
static bool has_one_spelling(const sk_codec *codec)
{
    switch (codec->type.id) {
    case SK_TEXT:
    case SK_BLOB: return true;
    case SK_SMALLINT:
    case SK_INT:
    case SK_BIGINT: return codec->encoding != SK_ENCODING_TEXT;
    case SK_DATE:
    case SK_TIMESTAMP:
        return codec->encoding == SK_ENCODING_BINARY || codec->encoding == SK_ENCODING_PADDED;
    default: return false;
    }
}

static bool encodes_to(sk_slice bytes, const sk_codec *codec, const sk_value *value,
                       sk_arena *arena)
{
    sk_buf again = {0};
    sk_error ignored;
    bool same = !sk_codec_encode(&again, codec, value, &ignored) &&
                sk_slice_equal(sk_buf_slice(&again), bytes);
    arena->failed |= again.failed;
    sk_buf_free(&again);
    return same;
}

bool sk_rowkey_decode(sk_value *value, const sk_column *column, sk_slice key, sk_arena *arena)
{
    const sk_codec *codec = &column->codec;
    value->kind = SIDEKEY_NULL;
    if (column->step_count && !sk_field_bytes(&key, column, key, arena)) return true;
    /* An empty part of a key is a missing number, not a bad one. */
    if (!sk_codec_decode(value, codec, key)) return key.size == 0;
    if (has_one_spelling(codec) || sk_is_null(value) || encodes_to(key, codec, value, arena))
        return true;
    value->kind = SIDEKEY_NULL;
    return false;
}

size_t sk_raise_prefix(uint8_t *bytes, size_t size)
{
    while (size && bytes[size - 1] == 0xff)
        size--;
    if (size) bytes[size - 1]++;
    return size;
}

void sk_prefix_end(sk_buf *prefix)
{
    prefix->size = sk_raise_prefix(prefix->data, prefix->size);
}
