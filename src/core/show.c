/* Bytes and values as messages show them: on one line, as valid UTF-8, with nothing invisible. */
#include "core/ascii.h"
#include "core/utf8.h"
#include "core/value.h"

enum {
    MOST_PER_CHARACTER = 4, /* bytes written, escaped or not */
    CUT_AT = 80,            /* bytes of a shown value */
};

static bool is_printable(uint32_t character)
{
    static const uint32_t hidden[][2] = {
        {0x0000, 0x001f}, /* controls */
        {0x007f, 0x00a0}, /* more controls, and the no-break space */
        {0x200b, 0x200f}, /* of zero width */
        {0x2028, 0x202f}, /* line breaks, and changes of direction */
        {0x2060, 0x206f}, /* more of both */
        {0xfeff, 0xfeff}, /* the byte order mark */
    };
    for (size_t i = 0; i < SK_COUNT(hidden); i++)
        if (character >= hidden[i][0] && character <= hidden[i][1]) return false;
    return character != '\\';
}

static char *put_hex(char *out, sk_slice *in)
{
    static const char digits[] = "0123456789ABCDEF";
    *out++ = digits[in->data[0] >> 4];
    *out++ = digits[in->data[0] & 15];
    *in = sk_slice_skip(*in, 1);
    return out;
}

/* Moves one printable character, or else one byte as \xHH. Returns the end of what it wrote. */
static char *put_escaped(char *out, sk_slice *in)
{
    uint32_t character;
    size_t size = sk_utf8_read(&character, *in);
    if (!size || !is_printable(character)) {
        *out++ = '\\';
        *out++ = 'x';
        return put_hex(out, in);
    }
    memcpy(out, in->data, size);
    *in = sk_slice_skip(*in, size);
    return out + size;
}

void sk_escape(sk_buf *out, sk_slice bytes)
{
    while (bytes.size) {
        char piece[MOST_PER_CHARACTER];
        sk_buf_add(out, sk_slice_of(piece, (size_t)(put_escaped(piece, &bytes) - piece)));
    }
}

static int hex_value(uint8_t byte)
{
    if (sk_ascii_is_digit(byte)) return byte - '0';
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'f' ? (byte | 0x20) - 'a' + 10 : -1;
}

void sk_unescape(sk_buf *out, sk_slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t *at = text.data + i;
        if (text.size - i >= 4 && at[0] == '\\' && at[1] == 'x' && hex_value(at[2]) >= 0 &&
            hex_value(at[3]) >= 0) {
            sk_buf_add_byte(out, (uint8_t)(hex_value(at[2]) * 16 + hex_value(at[3])));
            i += 3;
        } else {
            sk_buf_add_byte(out, at[0]);
        }
    }
}

static void quote(char shown[SK_SHOWN_SIZE], sk_slice bytes, bool as_hex)
{
    char *out = stpcpy(shown, as_hex ? "x'" : "'");
    while (bytes.size && out - shown < CUT_AT) {
        if (!as_hex && bytes.data[0] == '\'') *out++ = '\'';
        out = as_hex ? put_hex(out, &bytes) : put_escaped(out, &bytes);
    }
    stpcpy(out, bytes.size ? "...'" : "'");
}

const char *sk_value_shown(char shown[SK_SHOWN_SIZE], const sk_value *value)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    switch (value->kind) {
    case SIDEKEY_NULL: stpcpy(shown, "NULL"); break;
    case SIDEKEY_BOOLEAN: stpcpy(shown, value->as.integer ? "TRUE" : "FALSE"); break;
    case SIDEKEY_DATE:
    case SIDEKEY_TIMESTAMP:
    case SIDEKEY_TEXT:
    case SIDEKEY_BLOB:
        quote(shown, sidekey_format(buffer, value), value->kind == SIDEKEY_BLOB);
        break;
    default: sidekey_format(shown, value);
    }
    return shown;
}

void sk_value_show(sk_buf *out, const sk_value *value)
{
    char shown[SK_SHOWN_SIZE];
    sk_buf_add_str(out, sk_value_shown(shown, value));
}
