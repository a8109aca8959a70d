/* The two stored forms of a Java BigDecimal. */
#include "core/bigdecimal.h"

/* ---- Bytes.toBytes ---------------------------------------------------------------------------
 *
 *     scale: 4 bytes, signed | digits: two's complement, big-endian, in as few bytes as hold them
 */

enum {
    SCALE_SIZE = 4,
    LONGEST = 128, /* bytes of digits; even with trailing zeros, no sane number has more */
};

/* Digits too long for the quick path, which may still fit once their trailing zeros are gone. */
static bool read_long(sk_numeral *numeral, sk_slice bytes)
{
    if (bytes.size > LONGEST) return false;
    uint8_t reversed[LONGEST * 3]; /* decimal digits, lowest first */
    size_t count = 0;
    numeral->negative = bytes.data[0] >= 0x80;
    /* The magnitude of a negative number is its complement, plus one. */
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned carry = bytes.data[i];
        if (numeral->negative) carry = (carry ^ 0xff) + (i == bytes.size - 1);
        for (size_t place = 0; place < count || carry; place++, carry /= 10) {
            if (place == count) reversed[count++] = 0;
            carry += reversed[place] * 256U;
            reversed[place] = (uint8_t)(carry % 10);
        }
    }
    while (count)
        sk_numeral_push(numeral, reversed[--count]);
    return true;
}

bool sk_bigdecimal_read(sk_numeral *numeral, sk_slice bytes)
{
    if (bytes.size <= SCALE_SIZE) return false;
    int64_t exponent = -(int64_t)(int32_t)sk_load_be(bytes.data, SCALE_SIZE);
    bytes = sk_slice_skip(bytes, SCALE_SIZE);
    if (bytes.size >= sizeof(sk_int128)) {
        *numeral = sk_numeral_of(0, exponent);
        return read_long(numeral, bytes);
    }
    sk_uint128 digits = bytes.data[0] >= 0x80 ? ~(sk_uint128)0 : 0;
    for (size_t i = 0; i < bytes.size; i++)
        digits = digits << 8 | bytes.data[i];
    *numeral = sk_numeral_of((sk_int128)digits, exponent);
    return true;
}

void sk_bigdecimal_write(sk_buf *out, sk_decimal number)
{
    sk_int128 digits = sk_decimal_digits(number);
    size_t size = 1;
    for (sk_int128 rest = (digits < 0 ? ~digits : digits) >> 7; rest; rest >>= 8)
        size++;
    uint8_t *room = sk_buf_extend(out, SCALE_SIZE + size);
    if (!room) return;
    sk_store_be(room, SCALE_SIZE, (uint64_t)number.scale);
    for (; size > 0; digits >>= 8)
        room[SCALE_SIZE + --size] = (uint8_t)digits;
}

/* ---- Phoenix ---------------------------------------------------------------------------------
 *
 * Base 100, without trailing zeros, where the first digit counts 100^e:
 *
 *     zero       0x80
 *     positive   0xC1 + e | each digit + 1
 *     negative   0x3E - e | 101 - each digit | 102, unless there are 20 digits
 */

enum {
    ZERO = 0x80,
    POSITIVE_BIAS = 0xc1,
    NEGATIVE_BIAS = 0x3e,
    NEGATIVE_DIGIT = 101,
    NEGATIVE_END = 102,
    MOST_DIGITS = 20,
};

bool sk_phoenix_decimal_read(sk_numeral *numeral, sk_slice bytes)
{
    *numeral = sk_numeral_of(0, 0);
    if (bytes.size < 2) return bytes.size == 1 && bytes.data[0] == ZERO;
    bool negative = numeral->negative = bytes.data[0] < ZERO;
    int exponent = negative ? NEGATIVE_BIAS - bytes.data[0] : bytes.data[0] - POSITIVE_BIAS;
    bool ended = negative && bytes.data[bytes.size - 1] == NEGATIVE_END;
    size_t count = bytes.size - 1 - ended;
    if (count > MOST_DIGITS || (negative && !ended && count < MOST_DIGITS)) return false;

    for (size_t i = 1; i <= count; i++) {
        int digit = negative ? NEGATIVE_DIGIT - bytes.data[i] : bytes.data[i] - 1;
        if (digit < 0 || digit > 99) return false;
        sk_numeral_push(numeral, (unsigned)digit / 10);
        sk_numeral_push(numeral, (unsigned)digit % 10);
    }
    numeral->exponent += 2 * (exponent + 1 - (int64_t)count);
    return numeral->digits != 0;
}

void sk_phoenix_decimal_write(sk_buf *out, sk_decimal number)
{
    bool negative = number.high < 0;
    sk_uint128 rest = sk_magnitude(sk_decimal_digits(number));
    if (!rest) {
        sk_buf_add_byte(out, ZERO);
        return;
    }
    uint8_t digits[MOST_DIGITS]; /* lowest first */
    int count = 0, zeros = 0;
    if (number.scale % 2) {
        digits[count++] = (uint8_t)(rest % 10 * 10);
        rest /= 10;
    }
    for (; rest; rest /= 100)
        digits[count++] = (uint8_t)(rest % 100);
    while (zeros < count && !digits[zeros])
        zeros++;

    int exponent = count - 1 - (number.scale + 1) / 2;
    sk_buf_add_byte(out, (uint8_t)(negative ? NEGATIVE_BIAS - exponent : POSITIVE_BIAS + exponent));
    for (int i = count - 1; i >= zeros; i--)
        sk_buf_add_byte(out, (uint8_t)(negative ? NEGATIVE_DIGIT - digits[i] : digits[i] + 1));
    if (negative && count - zeros < MOST_DIGITS) sk_buf_add_byte(out, NEGATIVE_END);
}
