/* Borrowed bytes, and the few things done with them everywhere. */
#ifndef SK_BASE_SLICE_H
#define SK_BASE_SLICE_H

#include <assert.h>
#include <string.h>

#include "sidekey.h"

#define SK_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SK_MAX(a, b) ((a) > (b) ? (a) : (b))

/* The two arguments of a "%.*s". */
#define SK_PRINT(slice) (int)(slice).size, (const char *)(slice).data

typedef sidekey_bytes sk_slice;

/* Only an empty slice may have no data. Static analysis must be told; the product need not check.
 */
#ifdef __clang_analyzer__
#define SK_ASSUME_DATA(slice) assert(!(slice).size || (slice).data)
#else
#define SK_ASSUME_DATA(slice) ((void)0)
#endif

static inline sk_slice sk_slice_of(const void *data, size_t size)
{
    return (sk_slice){data, size};
}

static inline sk_slice sk_slice_str(const char *string)
{
    return sk_slice_of(string, strlen(string));
}

/* The first `size` bytes, or all if there are fewer. */
static inline sk_slice sk_slice_head(sk_slice s, size_t size)
{
    return sk_slice_of(s.data, SK_MIN(s.size, size));
}

/* What follows the first `size` bytes, which must be there. */
static inline sk_slice sk_slice_skip(sk_slice s, size_t size)
{
    return size ? sk_slice_of(s.data + size, s.size - size) : s;
}

static inline int sk_slice_compare(sk_slice a, sk_slice b)
{
    SK_ASSUME_DATA(a);
    SK_ASSUME_DATA(b);
    size_t common = SK_MIN(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool sk_slice_equal(sk_slice a, sk_slice b)
{
    SK_ASSUME_DATA(a);
    SK_ASSUME_DATA(b);
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool sk_slice_starts_with(sk_slice s, sk_slice prefix)
{
    return sk_slice_equal(sk_slice_head(s, prefix.size), prefix);
}

/* Big-endian integers of 1 to 8 bytes. */
static inline uint64_t sk_load_be(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

static inline void sk_store_be(uint8_t *bytes, size_t size, uint64_t number)
{
    for (size_t i = size; i-- > 0; number >>= 8)
        bytes[i] = (uint8_t)number;
}

/* Varints hold 7 bits a byte, lowest first, as in Protocol Buffers. */
enum { SK_VARINT_MAX = 10 };

static inline size_t sk_store_varint(uint8_t *bytes, uint64_t number)
{
    size_t size = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size] = (uint8_t)number;
    return size + 1;
}

/* The sk_take functions consume the front of *in, and return false if it is too short. */
static inline bool sk_take_varint(uint64_t *number, sk_slice *in)
{
    *number = 0;
    for (size_t i = 0; i < in->size && i < SK_VARINT_MAX; i++) {
        *number |= (uint64_t)(in->data[i] & 0x7f) << (7 * i);
        if (in->data[i] < 0x80) {
            *in = sk_slice_skip(*in, i + 1);
            return true;
        }
    }
    return false;
}

static inline bool sk_take_bytes(sk_slice *bytes, sk_slice *in, uint64_t size)
{
    SK_ASSUME_DATA(*in);
    if (size > in->size) return false;
    *bytes = sk_slice_of(in->data, size);
    *in = sk_slice_skip(*in, size);
    return true;
}

static inline bool sk_take_be(uint64_t *number, sk_slice *in, size_t size)
{
    sk_slice bytes;
    if (!sk_take_bytes(&bytes, in, size)) return false;
    *number = sk_load_be(bytes.data, size);
    return true;
}

/* Takes what sk_buf_add_sized32() wrote. */
static inline bool sk_take_sized32(sk_slice *bytes, sk_slice *in)
{
    uint64_t size;
    return sk_take_be(&size, in, 4) && sk_take_bytes(bytes, in, size);
}

/* Takes what sk_buf_add_sized() wrote. */
static inline bool sk_take_sized(sk_slice *bytes, sk_slice *in)
{
    uint64_t size;
    return sk_take_varint(&size, in) && sk_take_bytes(bytes, in, size);
}

#endif
