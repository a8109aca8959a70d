/* UTF-8, strictly: no overlong forms, no surrogates, nothing above U+10FFFF. The check of a whole
 * text, sk_is_utf8(), is declared in value.h. */
#ifndef SK_CORE_UTF8_H
#define SK_CORE_UTF8_H

#include "base/slice.h"

/* Reads the first character of `bytes`, which are not empty. Returns its size; 0 if malformed. */
static inline size_t sk_utf8_read(uint32_t *character, sk_slice bytes)
{
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t lead = bytes.data[0];
    *character = lead;
    if (lead < 0x80) return 1;
    size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc0 || lead > 0xf4 || size > bytes.size) return 0;

    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes.data[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes.data[i] & 0x3fU);
    }
    *character = code;
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < lowest[size] || code > 0x10ffff || surrogate ? 0 : size;
}

#endif
