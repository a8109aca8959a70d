/* How a column's values are spelt as the bytes of a cell or a row key. docs/types.md is the
 * reference for each encoding. */
#ifndef SK_CORE_CODEC_H
#define SK_CORE_CODEC_H

#include "base/arena.h"
#include "core/value.h"

typedef enum sk_encoding {
    SK_ENCODING_BINARY, /* Java's Bytes.toBytes */
    SK_ENCODING_TEXT,
    SK_ENCODING_PHOENIX,
    SK_ENCODING_EPOCH_SECONDS,
    SK_ENCODING_PADDED, /* padded(width) */
    SK_ENCODING_DATE,   /* date('pattern', 'zone') */
} sk_encoding;

typedef struct sk_codec {
    sk_type type;
    sk_encoding encoding;
    unsigned width;                   /* SK_ENCODING_PADDED */
    const struct sk_pattern *pattern; /* SK_ENCODING_DATE: from sk_codec_set_pattern() */
} sk_codec;

/* Compiles a java.text.SimpleDateFormat pattern into the codec. `zone` is UTC, an offset such as
 * +08:00, or a name such as Asia/Shanghai, whose TZif file `read_zone` must then supply. */
typedef sk_status sk_zone_reader(sk_slice *tzif, sk_arena *arena, const char *zone, sk_error *err);
sk_status sk_codec_set_pattern(sk_codec *codec, sk_arena *arena, const char *pattern,
                               const char *zone, sk_zone_reader *read_zone, sk_error *err);

/* Fails, naming both, unless the encoding can spell the type. */
sk_status sk_codec_check(const sk_codec *codec, sk_error *err);

/* Reads a canonical value, which may borrow `bytes`. Returns false, with *value NULL, for bytes
 * that spell no value of the type. Under `phoenix`, no bytes at all are a NULL and not a fault. */
bool sk_codec_decode(sk_value *value, const sk_codec *codec, sk_slice bytes);

/* Adds a canonical value that is not NULL. Fails with SIDEKEY_INVALID if it would not read back
 * the same, such as milliseconds in epoch_seconds. The caller checks `out` for lack of memory. */
sk_status sk_codec_encode(sk_buf *out, const sk_codec *codec, const sk_value *value, sk_error *err);

/* The size of every encoded value, or 0 if it varies. */
size_t sk_codec_width(const sk_codec *codec);

/* How encoded values sort as bytes. */
typedef enum sk_byte_order {
    SK_UNORDERED,
    SK_ORDERED,
    SK_ORDERED_BY_SIGN, /* two's complement: in order, but the negative ones after the others */
} sk_byte_order;

sk_byte_order sk_codec_order(const sk_codec *codec);

/* For the ends of a range, under a codec that is not SK_UNORDERED: adds the encoding of the
 * greatest spellable value at or below `value`, which came from sk_value_locate(). Returns false,
 * and adds nothing, if `value` is outside what the codec can spell. */
bool sk_codec_encode_floor(sk_buf *out, const sk_codec *codec, const sk_value *value);

#endif
