#include "base/base64.h"

static const char BASE64URL[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/* Working backwards, it needs no second buffer. */
void sk_base64_encode(sk_buf *buf, size_t start)
{
    size_t size = buf->size - start, length = (size * 8 + 5) / 6;
    if (!sk_buf_extend(buf, length - size)) return;
    uint8_t *data = buf->data + start;
    for (size_t i = length; i-- > 0;) {
        size_t byte = i * 6 / 8, shift = 10 - i * 6 % 8;
        unsigned pair = data[byte] << 8 | (shift < 8 && byte + 1 < size ? data[byte + 1] : 0);
        data[i] = (uint8_t)BASE64URL[pair >> shift & 63];
    }
}

bool sk_base64_decode(sk_slice *bytes, uint8_t *room, const char *text)
{
    unsigned bits = 0, count = 0;
    for (*bytes = sk_slice_of(room, 0); *text; text++) {
        const char *digit = strchr(BASE64URL, *text);
        if (!digit) return false;
        bits = bits << 6 | (unsigned)(digit - BASE64URL);
        count += 6;
        if (count < 8) continue;
        count -= 8;
        room[bytes->size++] = (uint8_t)(bits >> count);
    }
    return true;
}
