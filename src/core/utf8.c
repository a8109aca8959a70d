/* Checking UTF-8. Every TEXT cell passes through here, so ASCII goes by a word at a time. */
#include "core/utf8.h"

#include "core/value.h"

static inline uint64_t load(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* The last load overlaps the one before it, which spares a loop over the tail. */
static inline bool is_ascii(sk_slice bytes)
{
    const uint8_t *data = bytes.data;
    size_t size = bytes.size;
    uint64_t seen = 0;
    if (size >= 8) {
        for (size_t i = 0; i + 8 < size; i += 8)
            seen |= load(data + i, 8);
        seen |= load(data + size - 8, 8);
    } else if (size >= 4) {
        seen = load(data, 4) | load(data + size - 4, 4);
    } else if (size) {
        seen = data[0] | data[size / 2] | data[size - 1];
    }
    return !(seen & UINT64_C(0x8080808080808080));
}

bool sk_is_utf8(sk_slice bytes)
{
    if (is_ascii(bytes)) return true;
    while (bytes.size) {
        uint32_t character;
        size_t size = sk_utf8_read(&character, bytes);
        if (!size) return false;
        bytes = sk_slice_skip(bytes, size);
    }
    return true;
}
