/* Exact decimal numbers: at most 38 digits, at a scale of 0 to 38.
 *
 * Every function takes valid decimals and yields them. One that returns bool returns false, and
 * leaves *out alone, if the result has no such form. */
#ifndef SK_CORE_DECIMAL_H
#define SK_CORE_DECIMAL_H

#include "base/slice.h"

__extension__ typedef __int128 sk_int128;
__extension__ typedef unsigned __int128 sk_uint128;

typedef sidekey_decimal sk_decimal;

enum { SK_DECIMAL_DIGITS = 38 };

/* The number without its point: 1250 for 12.50. */
static inline sk_int128 sk_decimal_digits(sk_decimal number)
{
    return (sk_int128)((sk_uint128)number.high << 64 | number.low);
}

static inline sk_decimal sk_decimal_of(sk_int128 digits, int scale)
{
    return (sk_decimal){(uint64_t)digits, (int64_t)(digits >> 64), scale};
}

static inline sk_uint128 sk_magnitude(sk_int128 digits)
{
    return digits < 0 ? -(sk_uint128)digits : (sk_uint128)digits;
}

extern const sk_int128 sk_powers_of_ten[SK_DECIMAL_DIGITS + 1];

/* For an exponent of 0 to 38. */
static inline sk_int128 sk_pow10(int exponent)
{
    return sk_powers_of_ten[exponent];
}

/* The one function that takes any decimal, such as a caller's. */
static inline bool sk_decimal_is_valid(sk_decimal number)
{
    return number.scale >= 0 && number.scale <= SK_DECIMAL_DIGITS &&
           sk_magnitude(sk_decimal_digits(number)) < (sk_uint128)sk_pow10(SK_DECIMAL_DIGITS);
}

/* Reads [+-]digits[.digits][e[+-]digits], with ASCII blanks around it. The scale is as written, so
 * "12.50" has 2, unless the number only fits without some of its trailing zeros. */
bool sk_decimal_parse(sk_decimal *out, sk_slice text);

/* Writes the number with all the places of its scale, and a terminator. Returns the length. */
size_t sk_decimal_format(char buffer[SIDEKEY_FORMAT_SIZE], sk_decimal number);

/* The nearest double. */
double sk_decimal_to_double(sk_decimal number);

/* A double as sk_real_significant() reads it, without trailing zeros: 0.1 + 0.2 gives 0.3. */
bool sk_decimal_from_double(sk_decimal *out, double number);

/* -1, 0 or 1, whatever the scales. */
int sk_decimal_compare(sk_decimal a, sk_decimal b);

/* The same number without zeros at the end of its fraction. */
sk_decimal sk_decimal_trim(sk_decimal number);

/* The same number at another scale; false also if that would drop a digit other than zero. */
bool sk_decimal_rescale(sk_decimal *out, sk_decimal number, int scale);

/* The number at `scale`, with halves rounded away from zero. A negative scale rounds to tens,
 * hundreds and so on, and gives a result of scale 0. */
bool sk_decimal_round(sk_decimal *out, sk_decimal number, int scale);

/* These four are exact. A product has the sum of the scales and the others the larger one, but a
 * result that is too long at that scale sheds trailing zeros before it is given up. A remainder
 * has the sign of `a`, and fails if `b` is zero. */
bool sk_decimal_add(sk_decimal *out, sk_decimal a, sk_decimal b);
bool sk_decimal_subtract(sk_decimal *out, sk_decimal a, sk_decimal b);
bool sk_decimal_multiply(sk_decimal *out, sk_decimal a, sk_decimal b);
bool sk_decimal_remainder(sk_decimal *out, sk_decimal a, sk_decimal b);

/* a / b at a scale of 0 to 38, with halves rounded away from zero. Fails if `b` is zero. */
bool sk_decimal_divide(sk_decimal *out, sk_decimal a, sk_decimal b, int scale);

#endif
