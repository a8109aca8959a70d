/* Reading and writing the ASCII of numbers and dates, whatever the locale. The sk_take functions
 * consume the front of *in if it matches, and otherwise leave it alone. */
#ifndef SK_CORE_ASCII_H
#define SK_CORE_ASCII_H

#include "base/slice.h"

static inline bool sk_ascii_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool sk_ascii_is_letter(uint8_t byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static inline bool sk_ascii_is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline sk_slice sk_ascii_trim(sk_slice text)
{
    while (text.size && sk_ascii_is_blank(text.data[text.size - 1]))
        text.size--;
    while (text.size && sk_ascii_is_blank(text.data[0]))
        text = sk_slice_skip(text, 1);
    return text;
}

/* Whether `text` is `word`, which is in lower case, in any case. */
static inline bool sk_ascii_is_word(sk_slice text, const char *word)
{
    if (text.size != strlen(word)) return false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if ((sk_ascii_is_letter(byte) ? byte | 0x20 : byte) != (uint8_t)word[i]) return false;
    }
    return true;
}

static inline bool sk_take_char(sk_slice *in, uint8_t byte)
{
    if (!in->size || in->data[0] != byte) return false;
    *in = sk_slice_skip(*in, 1);
    return true;
}

static inline bool sk_take_prefix(sk_slice *in, sk_slice prefix)
{
    if (!sk_slice_starts_with(*in, prefix)) return false;
    *in = sk_slice_skip(*in, prefix.size);
    return true;
}

/* Takes a + or - if there is one, and returns whether it was a minus. */
static inline bool sk_take_minus(sk_slice *in)
{
    return !sk_take_char(in, '+') && sk_take_char(in, '-');
}

/* Takes from `least` to `most` digits, and at most 9. */
static inline bool sk_take_digits(int *number, sk_slice *in, size_t least, size_t most)
{
    size_t count = 0;
    int sum = 0;
    for (; count < most && count < in->size && sk_ascii_is_digit(in->data[count]); count++)
        sum = sum * 10 + (in->data[count] - '0');
    if (count < least) return false;
    *number = sum;
    *in = sk_slice_skip(*in, count);
    return true;
}

/* Writes the last `width` digits of a number, with zeros in front. Returns their end. */
static inline char *sk_put_fixed(char *out, uint64_t number, size_t width)
{
    for (size_t i = width; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + width;
}

static inline size_t sk_count_digits(uint64_t number)
{
    size_t count = 1;
    for (uint64_t bound = 10; count < 20 && number >= bound; bound *= 10)
        count++;
    return count;
}

/* Writes all the digits of a number, and zeros in front up to `width`. Returns their end. */
static inline char *sk_put_digits(char *out, uint64_t number, size_t width)
{
    size_t count = sk_count_digits(number);
    return sk_put_fixed(out, number, SK_MAX(count, width));
}

static inline char *sk_put_signed(char *out, int64_t number, size_t width)
{
    if (number < 0) *out++ = '-';
    return sk_put_digits(out, number < 0 ? -(uint64_t)number : (uint64_t)number, width);
}

/* Terminates the text from `start` to `end`, and returns its length. */
static inline size_t sk_put_end(const char *start, char *end)
{
    *end = '\0';
    return (size_t)(end - start);
}

#endif
