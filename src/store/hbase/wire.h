/* HBase's frames and cell blocks, without sockets. Every size is checked before it is used.
 *
 *     frame = u32 size of the rest, varint size, header, [varint size, message], [cell block]
 *     cell  = u32 size of the rest, u32 key size, u32 value size, key, value, [tags]
 *     key   = u16 size, row, u8 size, family, qualifier, i64 timestamp, u8 type
 *
 * Integers are big-endian. A cell block is cells end to end. */
#ifndef SK_STORE_HBASE_WIRE_H
#define SK_STORE_HBASE_WIRE_H

#include "store/hbase/client.h"

#include "rpc.pb-c.h"

enum { SK_MAX_FRAME = 512 << 20, SK_MAX_HBASE_KEY = 32767 };

/* ---- Messages -------------------------------------------------------------------------------- */

/* Sets an optional field. */
#define SK_PB_SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

/* An array of `count` empty messages, and with sk_pb_list() one of pointers to them, as a repeated
 * field takes. Like sk_pb_pack(), they leave arena->failed set if memory ran out. */
void *sk_pb_new(const ProtobufCMessageDescriptor *type, size_t count, sk_arena *arena);
void *sk_pb_list(const ProtobufCMessageDescriptor *type, size_t count, sk_arena *arena);
ProtobufCBinaryData sk_pb_pack(const ProtobufCMessage *message, sk_arena *arena);

/* Decodes a message as HBase stores one, behind the bytes "PBUF". Fails as sk_pb_unpack() does. */
void *sk_pb_unpack_stored(const ProtobufCMessageDescriptor *type, sk_slice bytes, sk_arena *arena);

/* Why sk_pb_unpack() returned NULL, where `sender` is whose message it was. */
#define sk_pb_failure(err, arena, sender)                                                          \
    ((arena)->failed ? sk_no_memory(err)                                                           \
                     : sk_fail(err, SIDEKEY_CORRUPT, "%s sent a malformed answer", sender))

/* ---- Frames ---------------------------------------------------------------------------------- */

/* Cuts a stream into frames. A zeroed one is at the start of a frame. */
typedef struct sk_framer {
    size_t prefix_bytes; /* how much of the frame's size has come */
    size_t size;
    sk_buf frame;
} sk_framer;

/* Consumes *in up to the end of a frame, and hands that over without its size. frame->data is NULL
 * if more is needed. One over SK_MAX_FRAME is SIDEKEY_CORRUPT. */
sk_status sk_framer_feed(sk_buf *frame, sk_framer *framer, sk_slice *in, sk_error *err);

/* What a client sends first: version 0, and no credentials. A u32 size and a header follow. */
#define SK_PREAMBLE sk_slice_of("HBas\0\x50", 6)
#define SK_CELL_CODEC "org.apache.hadoop.hbase.codec.KeyValueCodec"

/* These add nothing if memory runs out, and leave out->failed set. `message` may be NULL, and so
 * may `user` where Kerberos tells who that is. */
void sk_add_greeting(sk_buf *out, const char *service, const char *user, bool with_tags);
void sk_add_frame(sk_buf *out, const ProtobufCMessage *header, const ProtobufCMessage *message,
                  sk_slice cells);

typedef struct sk_response {
    const Skpb__ResponseHeader *header; /* lives in the arena */
    sk_slice message, cells;            /* parts of the frame; empty after an exception */
} sk_response;

/* Fails as sk_pb_unpack() does. */
bool sk_response_parse(sk_response *response, sk_slice frame, sk_arena *arena);

/* ---- Cells ----------------------------------------------------------------------------------- */

typedef enum sk_cell_type {
    SK_PUT_CELL = 4,
    SK_VERSION_MARKER = 8,
    SK_FAMILY_VERSION_MARKER = 10,
    SK_COLUMN_MARKER = 12,
    SK_FAMILY_MARKER = 14
} sk_cell_type;

enum { SK_KEY_TAIL = 9 }; /* the timestamp and the type */

/* The timestamp that a server replaces with its own time. */
#define SK_SERVER_TIME INT64_MAX

/* The row must fit SK_MAX_HBASE_KEY, and the family 127 bytes. */
void sk_add_key(sk_buf *out, const sk_raw_cell *cell, sk_cell_type type);
void sk_add_cell(sk_buf *block, const sk_raw_cell *cell, sk_cell_type type);

/* Sets all of the cell but its value. False if the key is malformed. */
bool sk_key_parse(sk_raw_cell *cell, sk_cell_type *type, sk_slice key);

/* These consume the front of a block, and return false at its end or where it is malformed. */
bool sk_take_cell(sk_raw_cell *cell, sk_slice *block);
bool sk_take_cells(sk_slice *cells, sk_slice *block, size_t count);
/* Takes all the cells that share the first one's row. */
bool sk_take_row(sk_slice *key, sk_slice *cells, sk_slice *block);

#endif
