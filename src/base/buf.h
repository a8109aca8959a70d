/* A growing run of bytes. A zeroed sk_buf is empty.
 *
 * A failed allocation sets `failed` and drops that write, so a caller writes freely and checks
 * once, with sk_buf_check(), before it uses the result. */
#ifndef SK_BASE_BUF_H
#define SK_BASE_BUF_H

#include "base/error.h"
#include "base/slice.h"

typedef struct sk_buf {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} sk_buf;

bool sk_buf_grow(sk_buf *buf, size_t extra);
void sk_buf_free(sk_buf *buf);

/* Makes room for `extra` more bytes at data + size. */
static inline bool sk_buf_reserve(sk_buf *buf, size_t extra)
{
    return (buf->data && extra <= buf->capacity - buf->size) || sk_buf_grow(buf, extra);
}

/* Adds `size` bytes for the caller to fill; NULL if memory ran out. */
static inline void *sk_buf_extend(sk_buf *buf, size_t size)
{
    if (!sk_buf_reserve(buf, size)) return NULL;
    buf->size += size;
    return buf->data + buf->size - size;
}

static inline void sk_buf_add(sk_buf *buf, sk_slice bytes)
{
    uint8_t *room = sk_buf_extend(buf, bytes.size);
    if (room && bytes.size) memcpy(room, bytes.data, bytes.size);
}

static inline void sk_buf_add_byte(sk_buf *buf, uint8_t byte)
{
    if (sk_buf_reserve(buf, 1)) buf->data[buf->size++] = byte;
}

static inline void sk_buf_add_str(sk_buf *buf, const char *string)
{
    sk_buf_add(buf, sk_slice_str(string));
}

static inline void sk_buf_add_be(sk_buf *buf, size_t size, uint64_t number)
{
    uint8_t *room = sk_buf_extend(buf, size);
    if (room) sk_store_be(room, size, number);
}

static inline void sk_buf_add_varint(sk_buf *buf, uint64_t number)
{
    if (sk_buf_reserve(buf, SK_VARINT_MAX))
        buf->size += sk_store_varint(buf->data + buf->size, number);
}

/* Adds the size as a varint, then the bytes. */
static inline void sk_buf_add_sized(sk_buf *buf, sk_slice bytes)
{
    sk_buf_add_varint(buf, bytes.size);
    sk_buf_add(buf, bytes);
}

/* Likewise, with the size in 4 big-endian bytes. */
static inline void sk_buf_add_sized32(sk_buf *buf, sk_slice bytes)
{
    sk_buf_add_be(buf, 4, bytes.size);
    sk_buf_add(buf, bytes);
}

void sk_buf_printf(sk_buf *buf, const char *format, ...) SK_PRINTF(2, 3);

/* The contents as a C string, without counting the terminator; "" if memory ran out. */
const char *sk_buf_str(sk_buf *buf);

static inline sk_slice sk_buf_slice(const sk_buf *buf)
{
    return sk_slice_of(buf->data, buf->size);
}

/* Empties the buffer and keeps its memory. */
static inline void sk_buf_clear(sk_buf *buf)
{
    buf->size = 0;
    buf->failed = false;
}

static inline sk_status sk_buf_check(const sk_buf *buf, sk_error *err)
{
    return buf->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

#endif
