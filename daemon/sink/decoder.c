/* Each step names the next, and how many bytes that needs. Nothing is allocated for bytes that have
 * only been announced. */
#include "sink/decoder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sink.pb-c.h"

enum {
    SIZE_BYTES = 4,
    MAX_HEADER = 64 << 10,
    MAX_ENTRY = 1 << 20, /* without its cells */
    MAX_ENTRY_LIST = 16 << 20,
    KEPT_BYTES = 4096, /* of an idle connection's buffer */
    SIZED_FIELD = 2,   /* Protocol Buffers' wire type */
    ENTRY_FIELD = 1,
};

typedef sk_status step(decoder *d, sk_slice bytes, sk_error *err);

struct decoder {
    bool keeps_values;

    /* After `skipped` bytes, `next` gets `wanted` bytes, which gather in `held` if they straggle.
     */
    uint64_t skipped, wanted;
    step *next;
    sk_buf held;
    uint64_t left; /* of the frame, beyond those */

    /* A part that follows its size as a varint. */
    struct {
        const char *name;
        uint64_t size, most;
        unsigned shift;
        step *reader;
    } part;

    uint32_t call;
    bool call_ended;
    uint64_t block_size;
    sk_buf entry_list;
    sk_slice unread_entries;
    sk_arena arena; /* for unpacking; it holds nothing between calls of decoder_feed() */

    change entry; /* the current one */
    sk_buf table; /* its table's name */
    uint64_t cells_left;
    size_t change_ends_at; /* a weight of the parcel; 0 if the next cell starts a change */

    /* The current cell. */
    sk_buf key;
    uint64_t key_size, value_size, tags_size;

    parcel *parcel;
};

static step on_frame_size, on_cell_sizes;

static sk_status malformed(const char *what, sk_error *err)
{
    return sk_fail(err, SIDEKEY_CORRUPT, "%s is malformed", what);
}

static sk_status check_size(const char *what, uint64_t size, uint64_t most, sk_error *err)
{
    if (size <= most) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_LIMIT, "%s of %" PRIu64 " bytes is over the limit of %" PRIu64,
                   what, size, most);
}

static sk_status expect(decoder *d, step *next, uint64_t skipped, uint64_t wanted, sk_error *err)
{
    if (skipped + wanted > d->left) return sk_fail(err, SIDEKEY_CORRUPT, "a frame ends too soon");
    d->left -= skipped + wanted;
    d->skipped = skipped;
    d->wanted = wanted;
    d->next = next;
    return SIDEKEY_OK;
}

static sk_status expect_unframed(decoder *d, step *next, uint64_t wanted, sk_error *err)
{
    d->left = wanted;
    return expect(d, next, 0, wanted, err);
}

static void *unpack(decoder *d, const ProtobufCMessageDescriptor *type, sk_slice bytes)
{
    sk_arena_reset(&d->arena);
    return sk_pb_unpack(type, bytes, &d->arena);
}

/* ---- Entries and their cells ----------------------------------------------------------------- */

static sk_status read_entry(decoder *d, sk_slice bytes, sk_error *err)
{
    SK_TRY(check_size("an entry's key", bytes.size, MAX_ENTRY, err));
    const Skpb__LogEntry *entry = unpack(d, &skpb__log_entry__descriptor, bytes);
    if (!entry) return malformed("an entry", err);
    sk_slice table = sk_pb_slice(entry->key->table);
    if (!is_table_name(table)) return malformed("a table's name", err);
    sk_buf_clear(&d->table);
    sk_buf_add(&d->table, table);
    d->entry =
        (change){.edit = {.table = sk_buf_slice(&d->table), .sequence = entry->key->sequence},
                 .time = (int64_t)entry->key->write_time,
                 .parts = 1};
    d->cells_left = entry->cell_count;
    d->change_ends_at = 0;
    return sk_buf_check(&d->table, err);
}

static sk_status end_call(decoder *d, sk_error *err)
{
    if (d->left) return sk_fail(err, SIDEKEY_CORRUPT, "a call has cells that no entry claims");
    sk_buf_free(&d->entry_list);
    sk_buf_free(&d->key);
    d->call_ended = true;
    return expect_unframed(d, on_frame_size, SIZE_BYTES, err);
}

/* The list is walked here, as unpacking all of it could take many times its size. */
static sk_status to_next_cell(decoder *d, sk_slice bytes, sk_error *err)
{
    while (!d->cells_left) {
        uint64_t tag;
        if (!d->unread_entries.size) return end_call(d, err);
        if (!sk_take_varint(&tag, &d->unread_entries) || (tag & 7) != SIZED_FIELD ||
            !sk_take_sized(&bytes, &d->unread_entries))
            return malformed("a list of entries", err);
        if (tag >> 3 == ENTRY_FIELD) SK_TRY(read_entry(d, bytes, err));
    }
    d->cells_left--;
    return expect(d, on_cell_sizes, 0, 3 * SIZE_BYTES, err);
}

static sk_status add_cell(decoder *d, const sk_raw_cell *cell, cell_detail detail, sk_error *err)
{
    if (!d->parcel && !(d->parcel = parcel_new())) return sk_no_memory(err);
    parcel *p = d->parcel;
    if (p->weight >= d->change_ends_at ||
        !sk_slice_equal(cell->row, parcel_change(p, parcel_count(p) - 1)->edit.row)) {
        d->entry.edit.row = cell->row;
        parcel_add_change(p, &d->entry);
        SK_TRY(sk_buf_check(&p->changes, err));
        d->change_ends_at = p->weight + CHANGE_WEIGHT;
    }
    parcel_add_cell(p, cell->name, detail);
    return SIDEKEY_OK;
}

/* Gets the tail of the key, and then the value if that is kept. */
static sk_status on_cell_end(decoder *d, sk_slice bytes, sk_error *err)
{
    sk_raw_cell cell;
    cell_detail detail = {.value = sk_slice_skip(bytes, SK_KEY_TAIL), .value_size = d->value_size};
    sk_buf_add(&d->key, sk_slice_head(bytes, SK_KEY_TAIL));
    SK_TRY(sk_buf_check(&d->key, err));
    if (!sk_key_parse(&cell, &detail.type, sk_buf_slice(&d->key)) ||
        cell.row.size > SK_MAX_HBASE_KEY)
        return malformed("a cell", err);
    detail.time = cell.time;
    detail.qualifier_size = cell.name.qualifier.size + (d->key_size - d->key.size);
    if (d->key_size > d->key.size) cell.name.qualifier = (sk_slice){0};

    /* That family holds HBase's own events, such as bulk loads. */
    if (cell.row.size && !sk_slice_equal(cell.name.family, sk_slice_str("METAFAMILY")))
        SK_TRY(add_cell(d, &cell, detail, err));
    return expect(d, to_next_cell, d->value_size - detail.value.size + d->tags_size, 0, err);
}

static sk_status on_key_head(decoder *d, sk_slice bytes, sk_error *err)
{
    sk_buf_clear(&d->key);
    sk_buf_add(&d->key, bytes);
    uint64_t kept = d->keeps_values && d->value_size <= MAX_KEPT_VALUE ? d->value_size : 0;
    return expect(d, on_cell_end, d->key_size - SK_KEY_TAIL - bytes.size, SK_KEY_TAIL + kept, err);
}

static sk_status on_cell_sizes(decoder *d, sk_slice bytes, sk_error *err)
{
    uint64_t size = sk_load_be(bytes.data, SIZE_BYTES);
    d->key_size = sk_load_be(bytes.data + SIZE_BYTES, SIZE_BYTES);
    d->value_size = sk_load_be(bytes.data + 2 * SIZE_BYTES, SIZE_BYTES);
    uint64_t untagged = 2 * SIZE_BYTES + d->key_size + d->value_size;
    if (d->key_size < SK_KEY_TAIL || untagged > size || size - 2 * SIZE_BYTES > d->left)
        return malformed("a cell", err);
    d->tags_size = size - untagged;
    return expect(d, on_key_head, 0, SK_MIN(d->key_size, MAX_KEPT_KEY) - SK_KEY_TAIL, err);
}

/* ---- Calls ----------------------------------------------------------------------------------- */

static sk_status on_size_byte(decoder *d, sk_slice bytes, sk_error *err)
{
    if (d->part.shift > 28) return malformed("a size", err);
    d->part.size |= (uint64_t)(bytes.data[0] & 0x7f) << d->part.shift;
    d->part.shift += 7;
    if (bytes.data[0] & 0x80) return expect(d, on_size_byte, 0, 1, err);
    SK_TRY(check_size(d->part.name, d->part.size, d->part.most, err));
    return expect(d, d->part.reader, 0, d->part.size, err);
}

static sk_status expect_part(decoder *d, step *reader, const char *name, uint64_t most,
                             sk_error *err)
{
    d->part.name = name;
    d->part.most = most;
    d->part.reader = reader;
    d->part.size = d->part.shift = 0;
    return expect(d, on_size_byte, 0, 1, err);
}

static sk_status on_entry_list(decoder *d, sk_slice bytes, sk_error *err)
{
    if (d->left != d->block_size) return malformed("a cell block", err);
    sk_buf_add(&d->entry_list, bytes);
    SK_TRY(sk_buf_check(&d->entry_list, err));
    d->unread_entries = sk_buf_slice(&d->entry_list);
    return expect(d, to_next_cell, 0, 0, err);
}

static sk_status on_header(decoder *d, sk_slice bytes, sk_error *err)
{
    const Skpb__RequestHeader *header = unpack(d, &skpb__request_header__descriptor, bytes);
    if (!header || !header->has_call_id || !header->method || !header->message_follows)
        return malformed("a call's header", err);
    if (strcmp(header->method, "ReplicateWALEntry") != 0)
        return sk_fail(err, SIDEKEY_INVALID, "only ReplicateWALEntry is served, not %.64s",
                       header->method);
    d->call = header->call_id;
    d->block_size = header->cell_block ? header->cell_block->size : 0;
    return expect_part(d, on_entry_list, "a list of entries", MAX_ENTRY_LIST, err);
}

static sk_status on_frame_size(decoder *d, sk_slice bytes, sk_error *err)
{
    d->left = sk_load_be(bytes.data, SIZE_BYTES);
    SK_TRY(check_size("a frame", d->left, SK_MAX_FRAME, err));
    return expect_part(d, on_header, "a call's header", MAX_HEADER, err);
}

/* ---- The start of a connection --------------------------------------------------------------- */

static bool is(const char *text, const char *word)
{
    return text && strcmp(text, word) == 0;
}

static sk_status on_greeting(decoder *d, sk_slice bytes, sk_error *err)
{
    const Skpb__ConnectionHeader *header = unpack(d, &skpb__connection_header__descriptor, bytes);
    if (!header) return malformed("the greeting", err);
    if (!is(header->service, "AdminService"))
        return sk_fail(err, SIDEKEY_INVALID, "only AdminService is served");
    if (header->cell_compressor || !(is(header->cell_codec, SK_CELL_CODEC) ||
                                     is(header->cell_codec, SK_CELL_CODEC "WithTags")))
        return sk_fail(err, SIDEKEY_INVALID, "cells must come uncompressed, in KeyValueCodec");
    return expect_unframed(d, on_frame_size, SIZE_BYTES, err);
}

static sk_status on_greeting_size(decoder *d, sk_slice bytes, sk_error *err)
{
    uint64_t size = sk_load_be(bytes.data, SIZE_BYTES);
    SK_TRY(check_size("a greeting", size, MAX_HEADER, err));
    return expect_unframed(d, on_greeting, size, err);
}

static sk_status on_preamble(decoder *d, sk_slice bytes, sk_error *err)
{
    if (!sk_slice_equal(bytes, SK_PREAMBLE))
        return sk_fail(err, SIDEKEY_INVALID, "this is not HBase's RPC without SASL or TLS");
    return expect_unframed(d, on_greeting_size, SIZE_BYTES, err);
}

/* ---- The stream ------------------------------------------------------------------------------ */

decoder *decoder_new(bool keeps_values)
{
    decoder *d = malloc(sizeof *d);
    if (d)
        *d = (decoder){
            .keeps_values = keeps_values, .next = on_preamble, .wanted = SK_PREAMBLE.size};
    return d;
}

void decoder_free(decoder *d)
{
    if (!d) return;
    sk_buf_free(&d->held);
    sk_buf_free(&d->entry_list);
    sk_buf_free(&d->table);
    sk_buf_free(&d->key);
    sk_arena_free(&d->arena);
    parcel_free(d->parcel);
    free(d);
}

/* Whether all that the next step wants has come. */
static bool gather(sk_slice *bytes, decoder *d, sk_slice *in)
{
    size_t skipped = SK_MIN(d->skipped, in->size);
    *in = sk_slice_skip(*in, skipped);
    d->skipped -= skipped;
    if (d->skipped) return false;
    if (!d->held.size && sk_take_bytes(bytes, in, d->wanted)) return true;
    sk_slice more = sk_slice_head(*in, d->wanted - d->held.size);
    *in = sk_slice_skip(*in, more.size);
    if (more.size) sk_buf_add(&d->held, more);
    *bytes = sk_buf_slice(&d->held);
    return bytes->size == d->wanted;
}

sk_status decoder_feed(bool *call_ended, decoder *d, sk_slice *in, sk_error *err)
{
    d->call_ended = false;
    for (sk_slice bytes; !d->call_ended && gather(&bytes, d, in);) {
        SK_TRY(d->next(d, bytes, err));
        d->held.size = 0;
        if (d->held.capacity > KEPT_BYTES) sk_buf_free(&d->held);
    }
    sk_arena_free(&d->arena);
    *call_ended = d->call_ended;
    return sk_buf_check(&d->held, err);
}

sk_status decoder_take(parcel **p, decoder *d, sk_error *err)
{
    if (!d->parcel && !(d->parcel = parcel_new())) return sk_no_memory(err);
    SK_TRY(parcel_seal(d->parcel, err));
    *p = d->parcel;
    (*p)->call = d->call;
    (*p)->ends_call = d->call_ended;
    d->parcel = NULL;
    d->change_ends_at = 0;
    return SIDEKEY_OK;
}

size_t decoder_gathered(const decoder *d)
{
    return d->parcel ? d->parcel->weight : 0;
}

size_t decoder_weight(const decoder *d)
{
    return decoder_gathered(d) + d->held.size + d->entry_list.size + d->key.capacity;
}
