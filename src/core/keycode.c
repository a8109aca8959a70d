#include "core/keycode.h"

#include <endian.h>

#include "core/decimal.h"

enum { TAG_NULL = 0x00, TAG_PRESENT = 0x01, TAG_ZERO = 0x80, END = 0x00, ESCAPE = 0x01 };
enum { FRACTION_DIGITS = 38 };

static const uint64_t SIGN = UINT64_C(1) << 63;

static size_t significant_bytes(uint64_t number)
{
    return number ? 8 - (size_t)__builtin_clzll(number) / 8 : 0;
}

/* The writers and readers below see each byte through `flip`: FF for a descending value, else 00.
 */

static uint64_t spread(uint8_t byte)
{
    return UINT64_C(0x0101010101010101) * byte;
}

/* Stores the low `size` bytes of a word, and may overwrite up to 8 bytes in all. */
static uint8_t *put_word(uint8_t *at, size_t size, uint64_t bits)
{
    bits = htobe64(bits << (64 - 8 * size) % 64);
    memcpy(at, &bits, sizeof bits);
    return at + size;
}

static inline void add_integer(sk_buf *out, sk_int128 number, uint8_t flip)
{
    sk_uint128 bits = (sk_uint128)number, magnitude = number < 0 ? ~bits : bits;
    size_t high = significant_bytes((uint64_t)(magnitude >> 64));
    size_t low = high ? 8 : significant_bytes((uint64_t)magnitude);
    if (!sk_buf_reserve(out, 1 + sizeof bits)) return;
    uint8_t *at = out->data + out->size;
    *at++ = (uint8_t)(number < 0 ? TAG_ZERO - 1 - (high + low) : TAG_ZERO + high + low) ^ flip;
    if (high) at = put_word(at, high, (uint64_t)(bits >> 64) ^ spread(flip));
    put_word(at, low, (uint64_t)bits ^ spread(flip));
    out->size += 1 + high + low;
}

static void add_decimal(sk_buf *out, sidekey_decimal decimal, sk_type type, uint8_t flip)
{
    sk_int128 digits = sk_decimal_digits(decimal);
    if (type.precision) {
        add_integer(out, digits, flip);
        return;
    }
    sk_int128 unit = sk_pow10(decimal.scale), fraction = digits % unit;
    add_integer(out, digits / unit - (fraction < 0), flip);
    if (fraction < 0) fraction += unit;
    add_integer(out, fraction * sk_pow10(FRACTION_DIGITS - decimal.scale), flip);
}

static void add_double(sk_buf *out, double number, uint8_t flip)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    sk_buf_add_byte(out, TAG_PRESENT ^ flip);
    sk_buf_add_be(out, sizeof bits, (number < 0 ? ~bits : bits | SIGN) ^ spread(flip));
}

static void add_string(sk_buf *out, sk_slice bytes, uint8_t flip)
{
    if (!sk_buf_reserve(out, 2 * bytes.size + 2)) return;
    uint8_t *at = out->data + out->size;
    *at++ = TAG_PRESENT ^ flip;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte <= ESCAPE) {
            *at++ = ESCAPE ^ flip;
            byte++;
        }
        *at++ = byte ^ flip;
    }
    *at++ = END ^ flip;
    out->size = (size_t)(at - out->data);
}

void sk_keycode_add(sk_buf *out, const sk_value *value, sk_type type, bool descending)
{
    uint8_t flip = descending ? 0xff : 0;
    switch (value->kind) {
    case SIDEKEY_NULL: sk_buf_add_byte(out, TAG_NULL ^ flip); break;
    case SIDEKEY_DOUBLE: add_double(out, value->as.real, flip); break;
    case SIDEKEY_DECIMAL: add_decimal(out, value->as.decimal, type, flip); break;
    case SIDEKEY_TEXT:
    case SIDEKEY_BLOB: add_string(out, value->as.bytes, flip); break;
    default: add_integer(out, value->as.integer, flip);
    }
}

static size_t integer_size(uint8_t tag)
{
    return tag >= TAG_ZERO ? tag - TAG_ZERO : TAG_ZERO - 1 - tag;
}

/* Takes the bytes of one value that is not NULL, or of one part of a DECIMAL. */
static inline bool take_encoding(sk_slice *bytes, sk_slice *in, sk_type_id type, uint8_t flip)
{
    if (!in->size) return false;
    if (type == SK_TEXT || type == SK_BLOB) {
        const uint8_t *end = memchr(in->data, END ^ flip, in->size);
        return end && sk_take_bytes(bytes, in, (size_t)(end - in->data) + 1);
    }
    size_t size = type == SK_REAL || type == SK_DOUBLE ? 8 : integer_size(in->data[0] ^ flip);
    return size <= sizeof(sk_int128) && sk_take_bytes(bytes, in, 1 + size);
}

static inline uint64_t read_word(sk_slice bytes, uint64_t bits, uint8_t flip)
{
    for (size_t i = 0; i < bytes.size; i++)
        bits = bits << 8 | (uint8_t)(bytes.data[i] ^ flip);
    return bits;
}

static inline sk_int128 read_integer(sk_slice bytes, uint8_t flip)
{
    uint64_t fill = (uint8_t)(bytes.data[0] ^ flip) < TAG_ZERO ? UINT64_MAX : 0;
    sk_slice digits = sk_slice_skip(bytes, 1);
    if (digits.size < 8) return (int64_t)read_word(digits, fill, flip);
    size_t high = digits.size - 8;
    return (sk_int128)((sk_uint128)read_word(sk_slice_head(digits, high), fill, flip) << 64 |
                       read_word(sk_slice_skip(digits, high), fill, flip));
}

static double read_double(sk_slice bytes, uint8_t flip)
{
    uint64_t bits = read_word(sk_slice_skip(bytes, 1), 0, flip);
    bits = bits & SIGN ? bits ^ SIGN : ~bits;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static sk_slice read_string(sk_slice bytes, uint8_t flip, sk_arena *arena)
{
    sk_slice body = sk_slice_of(bytes.data + 1, bytes.size - 2);
    if (!flip && !memchr(body.data, ESCAPE, body.size)) return body;
    uint8_t *copy = sk_arena_alloc(arena, body.size);
    size_t size = 0;
    for (size_t i = 0; copy && i < body.size; i++) {
        uint8_t byte = body.data[i] ^ flip;
        copy[size++] = byte == ESCAPE ? (uint8_t)((body.data[++i] ^ flip) - 1) : byte;
    }
    return sk_slice_of(copy, size);
}

/* Joins the floor of a plain DECIMAL with the fraction that follows it. */
static bool take_fraction(sidekey_decimal *decimal, sk_int128 floor, sk_slice *in, uint8_t flip)
{
    sk_slice bytes;
    if (!take_encoding(&bytes, in, SK_DECIMAL, flip)) return false;
    sk_int128 fraction = read_integer(bytes, flip);
    int scale = FRACTION_DIGITS;
    for (int step = 32; step; step /= 2) {
        if (step > scale || fraction % sk_pow10(step)) continue;
        fraction /= sk_pow10(step);
        scale -= step;
    }
    sk_uint128 digits = (sk_uint128)floor * (sk_uint128)sk_pow10(scale) + (sk_uint128)fraction;
    *decimal = sk_decimal_of((sk_int128)digits, scale);
    return true;
}

static inline bool take_null(sk_slice *in, uint8_t flip)
{
    sk_slice tag;
    return in->size && in->data[0] == (TAG_NULL ^ flip) && sk_take_bytes(&tag, in, 1);
}

/* Most strings are short, ascending and free of escapes, and one look at each byte takes them. */
static inline bool take_plain_string(sk_slice *body, sk_slice *in)
{
    enum { SHORT = 32 };
    size_t end = 1, most = SK_MIN(in->size, SHORT);
    while (end < most && in->data[end] > ESCAPE)
        end++;
    if (end >= most || in->data[end] != END) return false;
    *body = sk_slice_of(in->data + 1, end - 1);
    *in = sk_slice_skip(*in, end + 1);
    return true;
}

bool sk_keycode_take(sk_value *value, sk_slice *in, sk_type type, bool descending, sk_arena *arena)
{
    uint8_t flip = descending ? 0xff : 0;
    sk_slice bytes = {0};
    value->kind = SIDEKEY_NULL;
    if (take_null(in, flip)) return true;
    value->kind = type.id == SK_TEXT ? SIDEKEY_TEXT : sk_type_kind(type);
    if (type.id == SK_TEXT && !flip && take_plain_string(&value->as.bytes, in)) return true;
    if (!take_encoding(&bytes, in, type.id, flip)) return false;
    switch (value->kind) {
    case SIDEKEY_TEXT:
    case SIDEKEY_BLOB: value->as.bytes = read_string(bytes, flip, arena); break;
    case SIDEKEY_DOUBLE: value->as.real = read_double(bytes, flip); break;
    case SIDEKEY_DECIMAL:
        if (!type.precision)
            return take_fraction(&value->as.decimal, read_integer(bytes, flip), in, flip);
        value->as.decimal = sk_decimal_of(read_integer(bytes, flip), type.scale);
        break;
    default: value->as.integer = (int64_t)read_integer(bytes, flip);
    }
    return true;
}

bool sk_keycode_skip(sk_slice *in, sk_type type, bool descending)
{
    uint8_t flip = descending ? 0xff : 0;
    sk_slice bytes;
    if (take_null(in, flip)) return true;
    bool has_fraction = type.id == SK_DECIMAL && !type.precision;
    return take_encoding(&bytes, in, type.id, flip) &&
           (!has_fraction || take_encoding(&bytes, in, type.id, flip));
}
