#include "query/position.h"

#include "base/base64.h"
#include "base/hash.h"
#include "core/keycode.h"
#include "core/rowkey.h"

enum { FORMAT = 1, CHECK_SIZE = 4 };

static sk_type type_of(const sk_request *request, size_t column)
{
    return column == SK_ROW_KEY ? (sk_type){.id = SK_BLOB}
                                : request->table->columns[column].codec.type;
}

void sk_position_add(sk_buf *out, const sk_request *request, const sk_value *row, sk_slice key)
{
    sk_value key_value = {.kind = SIDEKEY_BLOB, .as.bytes = key};
    for (size_t i = 0; i < request->order.count; i++) {
        sk_key_column by = request->order.columns[i];
        sk_keycode_add(out, by.column == SK_ROW_KEY ? &key_value : &row[by.column],
                       type_of(request, by.column), by.descending);
    }
}

static sk_status not_a_token(sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID,
                   "the cursor is damaged, or comes from a query with another table or ORDER BY");
}

sk_status sk_position_read(sk_position *position, const sk_request *request, sk_slice bytes,
                           sk_error *err)
{
    const sk_table *table = request->table;
    sk_arena *arena = request->arena;
    position->bytes = bytes = sk_arena_copy(arena, bytes);
    position->row = sk_arena_new(arena, sk_value, table->column_count);
    if (arena->failed) return sk_no_memory(err);

    sk_value key = {0};
    for (size_t i = 0; i < request->order.count; i++) {
        sk_key_column by = request->order.columns[i];
        if (!sk_keycode_take(by.column == SK_ROW_KEY ? &key : &position->row[by.column], &bytes,
                             type_of(request, by.column), by.descending, arena))
            return not_a_token(err);
    }
    if (sk_is_null(&key)) return not_a_token(err);
    position->key = key.as.bytes;
    for (size_t i = 0; i < table->column_count; i++)
        if (sk_column_is_in_key(&table->columns[i]))
            sk_rowkey_decode(&position->row[i], &table->columns[i], position->key, arena);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* ---- Tokens ---------------------------------------------------------------------------------- */

static uint64_t column_code(sk_key_column column)
{
    return column.column * 2 + column.descending;
}

uint64_t sk_token_seed(const sk_request *request)
{
    uint64_t seed = sk_hash(sk_slice_str(request->table->sql), 0);
    for (size_t i = 0; i < request->order.count; i++)
        seed = seed * 31 + column_code(request->order.columns[i]) + 1;
    return seed;
}

static uint64_t check_of(sk_slice bytes, uint64_t seed)
{
    return (uint32_t)sk_hash(bytes, seed);
}

void sk_token_add(sk_buf *out, const sk_request *request, uint64_t seed, sk_slice position)
{
    size_t start = out->size;
    sk_buf_add_byte(out, FORMAT);
    sk_buf_add_varint(out, request->order.count);
    for (size_t i = 0; i < request->order.count; i++)
        sk_buf_add_varint(out, column_code(request->order.columns[i]));
    sk_buf_add(out, position);
    if (out->failed) return;
    sk_buf_add_be(out, CHECK_SIZE, check_of(sk_slice_skip(sk_buf_slice(out), start), seed));
    sk_base64_encode(out, start);
}

static bool take_order(sk_request *request, sk_slice *in)
{
    uint64_t count, code;
    if (!sk_take_varint(&count, in)) return false;
    request->order.count = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (!sk_take_varint(&code, in)) return false;
        if (code / 2 != SK_ROW_KEY && code / 2 >= request->table->column_count) return false;
        sk_request_order(request, code / 2, code % 2);
    }
    return true;
}

sk_status sk_token_read(sk_position *position, sk_request *request, uint64_t seed, sk_error *err)
{
    uint8_t *room = sk_arena_alloc(request->arena, strlen(request->after));
    if (!room) return sk_no_memory(err);
    sk_slice bytes;
    if (!sk_base64_decode(&bytes, room, request->after) || bytes.size <= CHECK_SIZE)
        return not_a_token(err);
    bytes.size -= CHECK_SIZE;
    if (sk_load_be(bytes.data + bytes.size, CHECK_SIZE) != check_of(bytes, seed))
        return not_a_token(err);
    if (bytes.data[0] != FORMAT)
        return sk_fail(err, SIDEKEY_INVALID, "the cursor has format %d, and this Sidekey reads %d",
                       bytes.data[0], FORMAT);
    bytes = sk_slice_skip(bytes, 1);
    if (!take_order(request, &bytes)) return not_a_token(err);
    return sk_position_read(position, request, bytes, err);
}
