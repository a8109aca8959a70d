#include "store/hbase/wire.h"

enum {
    SIZE_BYTES = 4,
    CELL_SIZES = 8,             /* of the key and the value */
    KEY_FIXED = 3 + SK_KEY_TAIL /* with the sizes of the row and the family */
};

/* ---- Messages -------------------------------------------------------------------------------- */

static void *allocate(void *arena, size_t size)
{
    return sk_arena_alloc(arena, size);
}

static void leave_to_arena(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

void *sk_pb_unpack(const ProtobufCMessageDescriptor *type, sk_slice bytes, sk_arena *arena)
{
    ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};
    return protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
}

void *sk_pb_unpack_stored(const ProtobufCMessageDescriptor *type, sk_slice bytes, sk_arena *arena)
{
    sk_slice magic = sk_slice_str("PBUF");
    if (!sk_slice_starts_with(bytes, magic)) return NULL;
    return sk_pb_unpack(type, sk_slice_skip(bytes, magic.size), arena);
}

void *sk_pb_new(const ProtobufCMessageDescriptor *type, size_t count, sk_arena *arena)
{
    uint8_t *messages = sk_arena_alloc(arena, count * type->sizeof_message);
    for (size_t i = 0; messages && i < count; i++)
        protobuf_c_message_init(type, messages + i * type->sizeof_message);
    return messages;
}

void *sk_pb_list(const ProtobufCMessageDescriptor *type, size_t count, sk_arena *arena)
{
    uint8_t *messages = sk_pb_new(type, count, arena);
    void **list = messages ? sk_arena_new(arena, void *, count) : NULL;
    for (size_t i = 0; list && i < count; i++)
        list[i] = messages + i * type->sizeof_message;
    return list;
}

ProtobufCBinaryData sk_pb_pack(const ProtobufCMessage *message, sk_arena *arena)
{
    uint8_t *bytes = sk_arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){bytes ? protobuf_c_message_pack(message, bytes) : 0, bytes};
}

/* ---- Frames ---------------------------------------------------------------------------------- */

sk_status sk_framer_feed(sk_buf *frame, sk_framer *framer, sk_slice *in, sk_error *err)
{
    *frame = (sk_buf){0};
    for (; framer->prefix_bytes < SIZE_BYTES; framer->prefix_bytes++) {
        if (!in->size) return SIDEKEY_OK;
        framer->size = framer->size << 8 | in->data[0];
        *in = sk_slice_skip(*in, 1);
    }
    if (framer->size > SK_MAX_FRAME)
        return sk_fail(err, SIDEKEY_CORRUPT, "a frame claims to hold %zu bytes", framer->size);

    size_t lacking = framer->size - framer->frame.size;
    if (!sk_buf_reserve(&framer->frame, lacking)) return sk_no_memory(err);
    sk_slice part = sk_slice_head(*in, lacking);
    sk_buf_add(&framer->frame, part);
    *in = sk_slice_skip(*in, part.size);
    if (part.size == lacking) {
        *frame = framer->frame;
        *framer = (sk_framer){0};
    }
    return SIDEKEY_OK;
}

/* There must be room. */
static void add_message(sk_buf *out, const ProtobufCMessage *message)
{
    out->size += protobuf_c_message_pack(message, out->data + out->size);
}

void sk_add_greeting(sk_buf *out, const char *service, const char *user, bool with_tags)
{
    Skpb__ConnectionHeader__User who = SKPB__CONNECTION_HEADER__USER__INIT;
    Skpb__ConnectionHeader__Version version = SKPB__CONNECTION_HEADER__VERSION__INIT;
    Skpb__ConnectionHeader header = SKPB__CONNECTION_HEADER__INIT;

    /* Servers choose features, such as cell blocks for gets, by the version that a client gives. */
    version.version = "2.5.0-sidekey";
    version.url = version.revision = version.user = version.date = version.checksum = "";
    SK_PB_SET(&version, major, 2);
    SK_PB_SET(&version, minor, 5);
    who.name = (char *)user;
    header.user = user ? &who : NULL;
    header.service = (char *)service;
    header.cell_codec = with_tags ? SK_CELL_CODEC "WithTags" : SK_CELL_CODEC;
    header.version = &version;

    size_t size = protobuf_c_message_get_packed_size(&header.base);
    if (!sk_buf_reserve(out, SK_PREAMBLE.size + SIZE_BYTES + size)) return;
    sk_buf_add(out, SK_PREAMBLE);
    sk_buf_add_be(out, SIZE_BYTES, size);
    add_message(out, &header.base);
}

void sk_add_frame(sk_buf *out, const ProtobufCMessage *header, const ProtobufCMessage *message,
                  sk_slice cells)
{
    size_t header_size = protobuf_c_message_get_packed_size(header);
    size_t message_size = message ? protobuf_c_message_get_packed_size(message) : 0;
    size_t most = SIZE_BYTES + 2 * SK_VARINT_MAX + header_size + message_size + cells.size;
    if (!sk_buf_reserve(out, most)) return;

    size_t start = out->size;
    out->size += SIZE_BYTES;
    sk_buf_add_varint(out, header_size);
    add_message(out, header);
    if (message) {
        sk_buf_add_varint(out, message_size);
        add_message(out, message);
    }
    sk_buf_add(out, cells);
    sk_store_be(out->data + start, SIZE_BYTES, out->size - start - SIZE_BYTES);
}

bool sk_response_parse(sk_response *response, sk_slice frame, sk_arena *arena)
{
    sk_slice bytes;
    *response = (sk_response){0};
    if (!sk_take_sized(&bytes, &frame)) return false;
    const Skpb__ResponseHeader *header =
        sk_pb_unpack(&skpb__response_header__descriptor, bytes, arena);
    if (!header || !header->has_call_id) return false;
    response->header = header;
    if (header->exception) return true;
    if (!sk_take_sized(&response->message, &frame)) return false;
    response->cells = frame;
    return frame.size == (header->cell_block ? header->cell_block->size : 0);
}

/* ---- Cells ----------------------------------------------------------------------------------- */

void sk_add_key(sk_buf *out, const sk_raw_cell *cell, sk_cell_type type)
{
    sk_buf_add_be(out, 2, cell->row.size);
    sk_buf_add(out, cell->row);
    sk_buf_add_be(out, 1, cell->name.family.size);
    sk_buf_add(out, cell->name.family);
    sk_buf_add(out, cell->name.qualifier);
    sk_buf_add_be(out, 8, (uint64_t)cell->time);
    sk_buf_add_byte(out, (uint8_t)type);
}

void sk_add_cell(sk_buf *block, const sk_raw_cell *cell, sk_cell_type type)
{
    sk_cell_name name = cell->name;
    size_t key_size = KEY_FIXED + cell->row.size + name.family.size + name.qualifier.size;
    sk_buf_add_be(block, SIZE_BYTES, CELL_SIZES + key_size + cell->value.size);
    sk_buf_add_be(block, SIZE_BYTES, key_size);
    sk_buf_add_be(block, SIZE_BYTES, cell->value.size);
    sk_add_key(block, cell, type);
    sk_buf_add(block, cell->value);
}

/* Takes bytes that follow their own size, which is `width` bytes long. */
static inline bool take_prefixed(sk_slice *bytes, sk_slice *in, size_t width)
{
    sk_slice size;
    return sk_take_bytes(&size, in, width) &&
           sk_take_bytes(bytes, in, sk_load_be(size.data, width));
}

static inline bool parse_key(sk_raw_cell *cell, sk_slice key)
{
    if (!take_prefixed(&cell->row, &key, 2) || !take_prefixed(&cell->name.family, &key, 1) ||
        key.size < SK_KEY_TAIL)
        return false;
    cell->name.qualifier = sk_slice_head(key, key.size - SK_KEY_TAIL);
    cell->time = (int64_t)sk_load_be(key.data + key.size - SK_KEY_TAIL, 8);
    return true;
}

bool sk_key_parse(sk_raw_cell *cell, sk_cell_type *type, sk_slice key)
{
    if (!parse_key(cell, key)) return false;
    *type = (sk_cell_type)key.data[key.size - 1];
    return true;
}

bool sk_take_cell(sk_raw_cell *cell, sk_slice *block)
{
    sk_slice rest = *block, body, sizes, key;
    if (!take_prefixed(&body, &rest, SIZE_BYTES) || !sk_take_bytes(&sizes, &body, CELL_SIZES) ||
        !sk_take_bytes(&key, &body, sk_load_be(sizes.data, SIZE_BYTES)) ||
        !sk_take_bytes(&cell->value, &body, sk_load_be(sizes.data + SIZE_BYTES, SIZE_BYTES)) ||
        !parse_key(cell, key))
        return false;
    *block = rest;
    return true;
}

bool sk_take_cells(sk_slice *cells, sk_slice *block, size_t count)
{
    sk_slice rest = *block;
    sk_raw_cell cell;
    for (size_t i = 0; i < count; i++)
        if (!sk_take_cell(&cell, &rest)) return false;
    return sk_take_bytes(cells, block, block->size - rest.size);
}

bool sk_take_row(sk_slice *key, sk_slice *cells, sk_slice *block)
{
    sk_slice rest = *block;
    sk_raw_cell cell;
    if (!sk_take_cell(&cell, &rest)) return false;
    *key = cell.row;
    size_t left = rest.size;
    while (sk_take_cell(&cell, &rest) && sk_slice_equal(cell.row, *key))
        left = rest.size;
    return sk_take_bytes(cells, block, block->size - left);
}
