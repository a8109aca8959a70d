/* Values to and from the bytes of cells and row keys. Each encoding has a section here, and the
 * last one chooses among them.
 *
 * Invariant: what is encoded decodes to the same value. Other bytes may decode to it as well. */
#include "core/codec.h"

#include <math.h>

#include "core/ascii.h"
#include "core/bigdecimal.h"
#include "core/calendar.h"
#include "core/pattern.h"
#include "core/real.h"

enum {
    MOST_PADDING = 255,
    MILLISECOND_DIGITS = 13, /* of any time from 2001 on */
    NANOS_SIZE = 4,
};

static bool is_bytes(sk_type type)
{
    return type.id == SK_TEXT || type.id == SK_BLOB;
}

static bool is_time(sk_type type)
{
    return type.id == SK_DATE || type.id == SK_TIMESTAMP;
}

static bool is_integer(sk_type type)
{
    return type.id == SK_SMALLINT || type.id == SK_INT || type.id == SK_BIGINT;
}

/* Every encoding stores a DATE as its first millisecond. */
static inline int64_t stored_number(const sk_value *value)
{
    return value->kind == SIDEKEY_DATE ? value->as.integer * SK_MS_PER_DAY : value->as.integer;
}

static inline bool set_time(sk_value *value, sk_type type, int64_t timestamp)
{
    if (timestamp < SK_MIN_TIMESTAMP || timestamp > SK_MAX_TIMESTAMP) return false;
    bool is_date = type.id == SK_DATE;
    value->kind = is_date ? SIDEKEY_DATE : SIDEKEY_TIMESTAMP;
    value->as.integer = is_date ? timestamp / SK_MS_PER_DAY : timestamp;
    return !is_date || timestamp % SK_MS_PER_DAY == 0;
}

static inline bool set_bytes(sk_value *value, sk_type type, sk_slice bytes)
{
    value->kind = type.id == SK_TEXT ? SIDEKEY_TEXT : SIDEKEY_BLOB;
    value->as.bytes = bytes.data ? bytes : sk_slice_str("");
    return type.id == SK_BLOB || sk_is_utf8(bytes);
}

static inline bool set_decimal(sk_value *value, sk_type type, const sk_numeral *numeral)
{
    value->kind = SIDEKEY_DECIMAL;
    return sk_numeral_fit(&value->as.decimal, numeral, type.precision, type.scale) == SK_FIT_EXACT;
}

/* ---- binary: a Java primitive, big-endian ---------------------------------------------------- */

static const uint8_t primitive_sizes[] = {
    [SK_BOOLEAN] = 1, [SK_SMALLINT] = 2, [SK_INT] = 4,  [SK_BIGINT] = 8,
    [SK_REAL] = 4,    [SK_DOUBLE] = 8,   [SK_DATE] = 8, [SK_TIMESTAMP] = 8,
};

typedef union float_bits {
    float number;
    uint32_t bits;
} float_bits;

typedef union double_bits {
    double number;
    uint64_t bits;
} double_bits;

/* Spelt out, so that the compiler makes it one load and a byte swap. */
static inline uint64_t load_primitive(sk_slice bytes)
{
    const uint8_t *b = bytes.data;
    if (bytes.size != 8) return sk_load_be(b, bytes.size);
    return (uint64_t)b[0] << 56 | (uint64_t)b[1] << 48 | (uint64_t)b[2] << 40 |
           (uint64_t)b[3] << 32 | (uint64_t)b[4] << 24 | (uint64_t)b[5] << 16 |
           (uint64_t)b[6] << 8 | b[7];
}

static bool set_real(sk_value *value, double number)
{
    value->kind = SIDEKEY_DOUBLE;
    value->as.real = number == 0 ? 0 : number;
    return !isnan(number);
}

static inline bool from_bits(sk_value *value, sk_type type, uint64_t bits)
{
    value->kind = type.id == SK_BOOLEAN ? SIDEKEY_BOOLEAN : SIDEKEY_INTEGER;
    switch (type.id) {
    case SK_BOOLEAN: value->as.integer = bits != 0; return true;
    case SK_SMALLINT: value->as.integer = (int16_t)bits; return true;
    case SK_INT: value->as.integer = (int32_t)bits; return true;
    case SK_BIGINT: value->as.integer = (int64_t)bits; return true;
    case SK_REAL:
        return set_real(value, sk_real_widen((float_bits){.bits = (uint32_t)bits}.number));
    case SK_DOUBLE: return set_real(value, (double_bits){.bits = bits}.number);
    default: return set_time(value, type, (int64_t)bits);
    }
}

static inline uint64_t to_bits(const sk_value *value, sk_type type)
{
    switch (type.id) {
    case SK_BOOLEAN: return value->as.integer ? 0xff : 0;
    case SK_REAL: return (float_bits){(float)value->as.real}.bits;
    case SK_DOUBLE: return (double_bits){value->as.real}.bits;
    default: return (uint64_t)stored_number(value);
    }
}

static inline bool decode_binary(sk_value *value, sk_type type, sk_slice bytes)
{
    sk_numeral numeral;
    if (is_bytes(type)) return set_bytes(value, type, bytes);
    if (type.id == SK_DECIMAL)
        return sk_bigdecimal_read(&numeral, bytes) && set_decimal(value, type, &numeral);
    return bytes.size == primitive_sizes[type.id] && from_bits(value, type, load_primitive(bytes));
}

static inline void encode_binary(sk_buf *out, sk_type type, const sk_value *value)
{
    if (is_bytes(type))
        sk_buf_add(out, value->as.bytes);
    else if (type.id == SK_DECIMAL)
        sk_bigdecimal_write(out, value->as.decimal);
    else
        sk_buf_add_be(out, primitive_sizes[type.id], to_bits(value, type));
}

/* ---- text: as printed, in words that Java parses --------------------------------------------- */

static void encode_text(sk_buf *out, const sk_value *value)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    if (value->kind == SIDEKEY_BOOLEAN)
        sk_buf_add_str(out, value->as.integer ? "true" : "false");
    else if (value->kind == SIDEKEY_DOUBLE && isinf(value->as.real))
        sk_buf_add_str(out, value->as.real > 0 ? "Infinity" : "-Infinity");
    else
        sk_buf_add(out, sidekey_format(buffer, value));
}

/* ---- phoenix: the primitives of binary, changed so that they sort -----------------------------
 *
 * Integers and times have their sign bit flipped. So have positive floats, while negative ones
 * have every bit flipped; then 1 is added. A TIMESTAMP ends in 4 bytes of nanoseconds. */

static uint64_t sign_bit(sk_type type)
{
    return UINT64_C(0x80) << 8 * (primitive_sizes[type.id] - 1);
}

static uint64_t to_sortable(uint64_t bits, sk_type type)
{
    if (type.id == SK_BOOLEAN) return bits != 0;
    if (type.id != SK_REAL && type.id != SK_DOUBLE) return bits ^ sign_bit(type);
    return (bits & sign_bit(type) ? ~bits : bits ^ sign_bit(type)) + 1;
}

static uint64_t from_sortable(uint64_t bits, sk_type type)
{
    if (type.id == SK_BOOLEAN) return bits;
    if (type.id != SK_REAL && type.id != SK_DOUBLE) return bits ^ sign_bit(type);
    bits--;
    return bits & sign_bit(type) ? bits ^ sign_bit(type) : ~bits;
}

/* Early versions of Phoenix repeated the milliseconds in the nanoseconds. */
static bool adds_nothing(uint64_t nanoseconds, int64_t timestamp)
{
    int64_t millisecond = timestamp - sk_floor_div(timestamp, 1000) * 1000;
    return nanoseconds == 0 || nanoseconds == (uint64_t)millisecond * 1000000;
}

static bool decode_phoenix(sk_value *value, sk_type type, sk_slice bytes)
{
    sk_numeral numeral;
    if (!bytes.size) {
        value->kind = SIDEKEY_NULL;
        return true;
    }
    if (is_bytes(type)) return set_bytes(value, type, bytes);
    if (type.id == SK_DECIMAL)
        return sk_phoenix_decimal_read(&numeral, bytes) && set_decimal(value, type, &numeral);

    sk_slice primitive;
    if (!sk_take_bytes(&primitive, &bytes, primitive_sizes[type.id]) ||
        !from_bits(value, type, from_sortable(load_primitive(primitive), type)))
        return false;
    return !bytes.size || (type.id == SK_TIMESTAMP && bytes.size == NANOS_SIZE &&
                           adds_nothing(sk_load_be(bytes.data, NANOS_SIZE), value->as.integer));
}

static bool encode_phoenix(sk_buf *out, sk_type type, const sk_value *value)
{
    if (is_bytes(type)) {
        sk_buf_add(out, value->as.bytes);
        return value->as.bytes.size > 0;
    }
    if (type.id == SK_DECIMAL)
        sk_phoenix_decimal_write(out, value->as.decimal);
    else
        sk_buf_add_be(out, primitive_sizes[type.id], to_sortable(to_bits(value, type), type));
    if (type.id == SK_TIMESTAMP) sk_buf_add_be(out, NANOS_SIZE, 0);
    return true;
}

/* ---- epoch_seconds: a long, though an int is read too ---------------------------------------- */

static bool decode_seconds(sk_value *value, sk_type type, sk_slice bytes)
{
    if (bytes.size != 8 && bytes.size != 4) return false;
    uint64_t bits = load_primitive(bytes);
    int64_t seconds = bytes.size == 4 ? (int32_t)bits : (int64_t)bits;
    return seconds > INT64_MIN / 1000 && seconds < INT64_MAX / 1000 &&
           set_time(value, type, seconds * 1000);
}

static void encode_seconds_floor(sk_buf *out, const sk_value *value)
{
    sk_buf_add_be(out, 8, (uint64_t)sk_floor_div(stored_number(value), 1000));
}

/* ---- padded(n): n digits --------------------------------------------------------------------- */

static bool decode_padded(sk_value *value, const sk_codec *codec, sk_slice bytes)
{
    if (bytes.size != codec->width) return false;
    int64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        if (!sk_ascii_is_digit(bytes.data[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, bytes.data[i] - '0', &number))
            return false;
    /* A number that is too great for the type does not come out the same. */
    return from_bits(value, codec->type, (uint64_t)number) && value->as.integer == number;
}

static bool encode_padded(sk_buf *out, const sk_codec *codec, int64_t number)
{
    if (number < 0 || sk_count_digits((uint64_t)number) > codec->width) return false;
    char *room = sk_buf_extend(out, codec->width);
    if (room) sk_put_fixed(room, (uint64_t)number, codec->width);
    return true;
}

/* ---- date('pattern', 'zone') ----------------------------------------------------------------- */

/* A DATE is the day that the text names, wherever that was. */
static const sk_zone *zone_of(const sk_codec *codec)
{
    static const sk_zone utc = {0};
    return codec->type.id == SK_DATE ? &utc : &codec->pattern->zone;
}

static bool decode_date(sk_value *value, const sk_codec *codec, sk_slice bytes)
{
    int64_t timestamp;
    return sk_pattern_read(&timestamp, codec->pattern, zone_of(codec), bytes) &&
           set_time(value, codec->type, timestamp);
}

static bool encode_date(sk_buf *out, const sk_codec *codec, int64_t timestamp)
{
    char buffer[SK_PATTERN_TEXT_SIZE];
    int64_t reread;
    sk_slice text = sk_pattern_write(buffer, codec->pattern, zone_of(codec), timestamp);
    if (!sk_pattern_read(&reread, codec->pattern, zone_of(codec), text) || reread != timestamp)
        return false;
    sk_buf_add(out, text);
    return true;
}

static sk_status load_zone(sk_zone *zone, sk_arena *arena, const char *name,
                           sk_zone_reader *read_zone, sk_error *err)
{
    sk_slice text = sk_slice_str(name), tzif;
    int seconds = 0;
    if (sk_ascii_is_word(text, "utc") || sk_ascii_is_word(text, "gmt")) return SIDEKEY_OK;
    /* To Java, GMT+8 is east of Greenwich. The file of that name is west of it. */
    sk_take_prefix(&text, sk_slice_str("GMT"));
    if (sk_take_offset(&seconds, &text) && !text.size) {
        zone->first_offset = seconds * 1000;
        return SIDEKEY_OK;
    }
    if (!read_zone)
        return sk_fail(err, SIDEKEY_INVALID, "time zone '%s' is not UTC or an offset", name);
    SK_TRY(read_zone(&tzif, arena, name, err));
    sk_status status = sk_zone_parse(zone, arena, tzif, err);
    if (status) sk_error_prefix(err, "time zone '%s'", name);
    return status;
}

sk_status sk_codec_set_pattern(sk_codec *codec, sk_arena *arena, const char *pattern,
                               const char *zone, sk_zone_reader *read_zone, sk_error *err)
{
    sk_pattern *compiled = sk_arena_new(arena, sk_pattern, 1);
    if (!compiled) return sk_no_memory(err);
    sk_status status = sk_pattern_compile(compiled, arena, pattern, err);
    if (status) {
        char shown[SK_SHOWN_SIZE];
        sk_value text = sidekey_text(pattern);
        sk_error_prefix(err, "date pattern %s", sk_value_shown(shown, &text));
        return status;
    }
    if (zone) SK_TRY(load_zone(&compiled->zone, arena, zone, read_zone, err));
    codec->encoding = SK_ENCODING_DATE;
    codec->pattern = compiled;
    return SIDEKEY_OK;
}

/* ---- Any encoding ---------------------------------------------------------------------------- */

static sk_status mismatch(sk_error *err, const char *encoding, const char *types, sk_type type)
{
    char name[SK_TYPE_NAME_SIZE];
    return sk_fail(err, SIDEKEY_INVALID, "encoding %s cannot hold %s: it is for %s", encoding,
                   sk_type_name(name, type), types);
}

static sk_status check_padded(const sk_codec *codec, sk_error *err)
{
    if (!is_integer(codec->type) && codec->type.id != SK_TIMESTAMP)
        return mismatch(err, "padded", "SMALLINT, INT, BIGINT and TIMESTAMP", codec->type);
    if (codec->width < 1 || codec->width > MOST_PADDING)
        return sk_fail(err, SIDEKEY_INVALID, "encoding padded takes a width of 1 to %d",
                       MOST_PADDING);
    if (codec->type.id == SK_TIMESTAMP && codec->width < MILLISECOND_DIGITS)
        return sk_fail(
            err, SIDEKEY_INVALID,
            "encoding padded(%u) cannot hold TIMESTAMP: epoch milliseconds take %d digits",
            codec->width, MILLISECOND_DIGITS);
    return SIDEKEY_OK;
}

sk_status sk_codec_check(const sk_codec *codec, sk_error *err)
{
    sk_type type = codec->type;
    switch (codec->encoding) {
    case SK_ENCODING_PADDED: return check_padded(codec, err);
    case SK_ENCODING_EPOCH_SECONDS:
        return is_time(type) ? SIDEKEY_OK
                             : mismatch(err, "epoch_seconds", "DATE and TIMESTAMP", type);
    case SK_ENCODING_DATE:
        if (!is_time(type)) return mismatch(err, "date", "DATE and TIMESTAMP", type);
        if (!codec->pattern) return sk_fail(err, SIDEKEY_INVALID, "encoding date needs a pattern");
        if (type.id == SK_DATE && codec->pattern->has_offset)
            return mismatch(err, "date with an offset (X or Z)", "TIMESTAMP", type);
        return SIDEKEY_OK;
    default: return SIDEKEY_OK;
    }
}

static inline bool decode(sk_value *value, const sk_codec *codec, sk_slice bytes)
{
    switch (codec->encoding) {
    case SK_ENCODING_BINARY: return decode_binary(value, codec->type, bytes);
    case SK_ENCODING_TEXT: return sk_value_parse(value, bytes, codec->type);
    case SK_ENCODING_PHOENIX: return decode_phoenix(value, codec->type, bytes);
    case SK_ENCODING_EPOCH_SECONDS: return decode_seconds(value, codec->type, bytes);
    case SK_ENCODING_PADDED: return decode_padded(value, codec, bytes);
    default: return decode_date(value, codec, bytes);
    }
}

bool sk_codec_decode(sk_value *value, const sk_codec *codec, sk_slice bytes)
{
    if (decode(value, codec, bytes)) return true;
    *value = sidekey_null();
    return false;
}

/* Returns false, and adds nothing, if the value would not read back. */
static inline bool encode(sk_buf *out, const sk_codec *codec, const sk_value *value)
{
    switch (codec->encoding) {
    case SK_ENCODING_BINARY: encode_binary(out, codec->type, value); return true;
    case SK_ENCODING_TEXT: encode_text(out, value); return true;
    case SK_ENCODING_PHOENIX: return encode_phoenix(out, codec->type, value);
    case SK_ENCODING_EPOCH_SECONDS:
        if (stored_number(value) % 1000) return false;
        encode_seconds_floor(out, value);
        return true;
    case SK_ENCODING_PADDED: return encode_padded(out, codec, value->as.integer);
    default: return encode_date(out, codec, stored_number(value));
    }
}

static sk_status explain_date(sk_error *err, const sk_codec *codec, const sk_value *value)
{
    char shown[SK_SHOWN_SIZE];
    sk_value reread;
    int64_t timestamp;
    if (sk_pattern_reread(&timestamp, codec->pattern, zone_of(codec), stored_number(value)) &&
        set_time(&reread, codec->type, timestamp))
        return sk_fail(err, SIDEKEY_INVALID, "encoding date('%s') would read it back as %s",
                       codec->pattern->source, sk_value_shown(shown, &reread));
    return sk_fail(err, SIDEKEY_INVALID, "encoding date('%s') could not read it back",
                   codec->pattern->source);
}

static sk_status explain(sk_error *err, const sk_codec *codec, const sk_value *value)
{
    switch (codec->encoding) {
    case SK_ENCODING_PHOENIX:
        return sk_fail(err, SIDEKEY_INVALID, "encoding phoenix reads an empty value as NULL");
    case SK_ENCODING_EPOCH_SECONDS:
        return sk_fail(err, SIDEKEY_INVALID, "encoding epoch_seconds has no milliseconds");
    case SK_ENCODING_PADDED:
        return sk_fail(err, SIDEKEY_INVALID, "encoding padded(%u) has %s", codec->width,
                       value->as.integer < 0 ? "no negative numbers" : "too few digits");
    default: return explain_date(err, codec, value);
    }
}

sk_status sk_codec_encode(sk_buf *out, const sk_codec *codec, const sk_value *value, sk_error *err)
{
    if (encode(out, codec, value)) return SIDEKEY_OK;
    char shown[SK_SHOWN_SIZE];
    sk_status status = explain(err, codec, value);
    sk_error_prefix(err, "cannot store %s", sk_value_shown(shown, value));
    return status;
}

size_t sk_codec_width(const sk_codec *codec)
{
    sk_type_id id = codec->type.id;
    switch (codec->encoding) {
    case SK_ENCODING_BINARY: return primitive_sizes[id];
    case SK_ENCODING_TEXT: return id == SK_DATE ? strlen("2026-03-01") : 0;
    case SK_ENCODING_PHOENIX: return primitive_sizes[id] + (id == SK_TIMESTAMP ? NANOS_SIZE : 0);
    case SK_ENCODING_EPOCH_SECONDS: return 8;
    case SK_ENCODING_PADDED: return codec->width;
    default: return codec->pattern->width;
    }
}

sk_byte_order sk_codec_order(const sk_codec *codec)
{
    sk_type type = codec->type;
    if (is_bytes(type) || type.id == SK_BOOLEAN) return SK_ORDERED;
    switch (codec->encoding) {
    case SK_ENCODING_BINARY:
    case SK_ENCODING_EPOCH_SECONDS:
        return is_integer(type) || is_time(type) ? SK_ORDERED_BY_SIGN : SK_UNORDERED;
    case SK_ENCODING_TEXT: return is_time(type) ? SK_ORDERED : SK_UNORDERED;
    case SK_ENCODING_DATE: return codec->pattern->ordered ? SK_ORDERED : SK_UNORDERED;
    default: return SK_ORDERED;
    }
}

bool sk_codec_encode_floor(sk_buf *out, const sk_codec *codec, const sk_value *value)
{
    int64_t floor;
    switch (codec->encoding) {
    case SK_ENCODING_EPOCH_SECONDS: encode_seconds_floor(out, value); return true;
    case SK_ENCODING_DATE:
        return sk_pattern_floor(&floor, codec->pattern, zone_of(codec), stored_number(value)) &&
               encode_date(out, codec, floor);
    default: return encode(out, codec, value);
    }
}
