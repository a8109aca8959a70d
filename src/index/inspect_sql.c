#include "index/inspect_sql.h"

#include "core/ascii.h"
#include "core/pattern.h"
#include "core/utf8.h"

enum { NAME_BYTES = 48 }; /* kept of each thing that a name is made from */

bool sk_is_literal_text(sk_slice bytes)
{
    sk_buf escaped = {0};
    sk_escape(&escaped, bytes);
    bool same = escaped.size == bytes.size && !escaped.failed;
    sk_buf_free(&escaped);
    return same;
}

static void add_hex(sk_buf *out, sk_slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        sk_buf_printf(out, "%02x", bytes.data[i]);
}

void sk_add_literal(sk_buf *out, sk_slice bytes)
{
    bool text = sk_is_literal_text(bytes);
    sk_buf_add_str(out, text ? "'" : "x'");
    if (!text) add_hex(out, bytes);
    for (size_t i = 0; text && i < bytes.size; i++) {
        if (bytes.data[i] == '\'') sk_buf_add_byte(out, '\'');
        sk_buf_add_byte(out, bytes.data[i]);
    }
    sk_buf_add_byte(out, '\'');
}

void sk_add_name(sk_buf *out, sk_slice bytes)
{
    if (!sk_is_plain_text(bytes)) {
        sk_buf_add_byte(out, 'x');
        add_hex(out, sk_slice_head(bytes, NAME_BYTES / 2));
        return;
    }
    for (size_t at = 0, size; at < bytes.size && at < NAME_BYTES; at += size) {
        uint32_t code;
        size = sk_utf8_read(&code, sk_slice_skip(bytes, at));
        sk_slice character = sk_slice_of(bytes.data + at, size);
        bool kept = size > 1
                        ? sk_is_literal_text(character)
                        : sk_ascii_is_letter((uint8_t)code) || sk_ascii_is_digit((uint8_t)code);
        sk_buf_add(out, kept ? character : sk_slice_str("_"));
    }
}

void sk_add_reading(sk_buf *out, const sk_reading *reading)
{
    static const char *const ENCODINGS[] = {
        [SK_ENCODING_TEXT] = "text",     [SK_ENCODING_PHOENIX] = "phoenix",
        [SK_ENCODING_PADDED] = "padded", [SK_ENCODING_EPOCH_SECONDS] = "epoch_seconds",
        [SK_ENCODING_DATE] = "date",
    };
    const sk_codec *codec = &reading->codec;
    char type[SK_TYPE_NAME_SIZE];
    sk_buf_add_str(out, sk_type_name(type, codec->type));
    if (codec->encoding == SK_ENCODING_BINARY) return;
    sk_buf_printf(out, " ENCODING %s", ENCODINGS[codec->encoding]);
    if (codec->encoding == SK_ENCODING_PADDED) sk_buf_printf(out, "(%u)", codec->width);
    if (codec->encoding != SK_ENCODING_DATE) return;
    sk_buf_add_byte(out, '(');
    sk_add_literal(out, sk_slice_str(codec->pattern->source));
    if (*reading->zone) sk_buf_printf(out, ", '%s'", reading->zone);
    sk_buf_add_byte(out, ')');
}

void sk_add_example(sk_buf *out, const sk_reading *reading, sk_slice bytes)
{
    sk_value value;
    sk_codec_decode(&value, &reading->codec, bytes);
    sk_value_show(out, &value);
}

void sk_add_steps(sk_buf *out, const sk_key_step *steps, size_t count)
{
    sk_buf_add_str(out, " FROM KEY");
    for (const sk_key_step *step = steps; step < steps + count; step++) {
        if (step->kind == SK_STEP_REVERSE) {
            sk_buf_add_str(out, " reverse");
        } else if (step->kind == SK_STEP_SPLIT) {
            sk_buf_add_str(out, " split(");
            sk_add_literal(out, step->separator);
            sk_buf_printf(out, ", %zu)", step->part);
        } else if (step->length) {
            sk_buf_printf(out, " slice(%zu, %zu)", step->offset, step->length);
        } else {
            sk_buf_printf(out, " slice(%zu)", step->offset);
        }
    }
}
