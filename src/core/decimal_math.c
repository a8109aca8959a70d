/* Comparing decimals, and their arithmetic.
 *
 * Work is done on magnitudes of 256 bits, which hold any product of two decimals. An operation
 * therefore fails only if its result does not fit, never because a step on the way did not. */
#include "core/decimal.h"

typedef struct wide {
    sk_uint128 high, low;
} wide;

static wide wide_of(sk_uint128 number)
{
    return (wide){0, number};
}

static bool wide_less(wide a, wide b)
{
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static wide wide_add(wide a, wide b)
{
    sk_uint128 low = a.low + b.low;
    return (wide){a.high + b.high + (low < a.low), low};
}

static wide wide_subtract(wide a, wide b)
{
    return (wide){a.high - b.high - (a.low < b.low), a.low - b.low};
}

/* Both are below 2^127, so the two cross products add up without a carry. */
static inline wide wide_product(sk_uint128 a, sk_uint128 b)
{
    sk_uint128 a_low = (uint64_t)a, b_low = (uint64_t)b;
    if ((a | b) >> 64 == 0) return wide_of(a_low * b_low);
    sk_uint128 cross = (a >> 64) * b_low + a_low * (b >> 64);
    return wide_add((wide){(a >> 64) * (b >> 64), a_low * b_low}, (wide){cross >> 64, cross << 64});
}

static wide wide_divide(wide *remainder, wide number, wide divisor)
{
    if (!number.high && !divisor.high) {
        sk_uint128 quotient = number.low / divisor.low;
        *remainder = wide_of(number.low - quotient * divisor.low);
        return wide_of(quotient);
    }
    /* Long division: the bits of the quotient come in as those of the number go out. */
    wide rest = {0, 0};
    for (int bit = 0; bit < 256; bit++) {
        rest = wide_add(wide_add(rest, rest), wide_of(number.high >> 127));
        number = wide_add(number, number);
        if (!wide_less(rest, divisor)) {
            rest = wide_subtract(rest, divisor);
            number.low |= 1;
        }
    }
    *remainder = rest;
    return number;
}

static bool is_negative(sk_decimal number)
{
    return number.high < 0;
}

static sk_uint128 magnitude_of(sk_decimal number)
{
    return sk_magnitude(sk_decimal_digits(number));
}

/* The magnitude at a scale that is up to 38 above the number's own. */
static inline wide at_scale(sk_decimal number, int scale)
{
    return wide_product(magnitude_of(number), (sk_uint128)sk_pow10(scale - number.scale));
}

static bool fits(wide magnitude)
{
    return wide_less(magnitude, wide_of((sk_uint128)sk_pow10(SK_DECIMAL_DIGITS)));
}

/* Makes a decimal, shedding zeros from the end of the fraction if it must. */
static bool narrow(sk_decimal *out, wide magnitude, bool negative, int scale)
{
    for (; scale > SK_DECIMAL_DIGITS || !fits(magnitude); scale--) {
        wide last;
        magnitude = wide_divide(&last, magnitude, wide_of(10));
        if (scale == 0 || last.low) return false;
    }
    *out = sk_decimal_of(negative ? -(sk_int128)magnitude.low : (sk_int128)magnitude.low, scale);
    return true;
}

int sk_decimal_compare(sk_decimal a, sk_decimal b)
{
    if (a.scale == b.scale || is_negative(a) != is_negative(b)) {
        sk_int128 x = sk_decimal_digits(a), y = sk_decimal_digits(b);
        return (x > y) - (x < y);
    }
    int scale = SK_MAX(a.scale, b.scale);
    wide x = at_scale(a, scale), y = at_scale(b, scale);
    int order = wide_less(y, x) - wide_less(x, y);
    return is_negative(a) ? -order : order;
}

bool sk_decimal_add(sk_decimal *out, sk_decimal a, sk_decimal b)
{
    int scale = SK_MAX(a.scale, b.scale);
    wide x = at_scale(a, scale), y = at_scale(b, scale);
    if (is_negative(a) == is_negative(b)) return narrow(out, wide_add(x, y), is_negative(a), scale);
    if (wide_less(x, y)) return narrow(out, wide_subtract(y, x), is_negative(b), scale);
    return narrow(out, wide_subtract(x, y), is_negative(a), scale);
}

bool sk_decimal_subtract(sk_decimal *out, sk_decimal a, sk_decimal b)
{
    return sk_decimal_add(out, a, sk_decimal_of(-sk_decimal_digits(b), b.scale));
}

bool sk_decimal_multiply(sk_decimal *out, sk_decimal a, sk_decimal b)
{
    return narrow(out, wide_product(magnitude_of(a), magnitude_of(b)),
                  is_negative(a) != is_negative(b), a.scale + b.scale);
}

bool sk_decimal_remainder(sk_decimal *out, sk_decimal a, sk_decimal b)
{
    if (!magnitude_of(b)) return false;
    int scale = SK_MAX(a.scale, b.scale);
    wide remainder;
    wide_divide(&remainder, at_scale(a, scale), at_scale(b, scale));
    return narrow(out, remainder, is_negative(a), scale);
}

bool sk_decimal_divide(sk_decimal *out, sk_decimal a, sk_decimal b, int scale)
{
    if (!magnitude_of(b) || scale < 0 || scale > SK_DECIMAL_DIGITS) return false;
    /* The scales of dividend and divisor must differ by that of the quotient. */
    int dividend_scale = SK_MAX(a.scale, b.scale + scale);
    int first_step = dividend_scale - SK_DECIMAL_DIGITS;
    /* If this fails, the dividend has over 76 digits, and so the quotient over 38. */
    if (first_step > a.scale && !sk_decimal_rescale(&a, a, first_step)) return false;

    wide divisor = at_scale(b, dividend_scale - scale), remainder;
    wide quotient = wide_divide(&remainder, at_scale(a, dividend_scale), divisor);
    quotient = wide_add(quotient, wide_of(!wide_less(wide_add(remainder, remainder), divisor)));
    return fits(quotient) && narrow(out, quotient, is_negative(a) != is_negative(b), scale);
}
