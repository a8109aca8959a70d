/* Doubles and floats to and from base ten.
 *
 * Numbers of everyday size take exact integer paths, and the rest go through libc. Only the
 * decimal point depends on the locale there, so strtod() is never shown one, and the one that
 * snprintf() writes is skipped unread. */
#include "core/real.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/ascii.h"

/* ---- Reading --------------------------------------------------------------------------------- */

enum {
    EXACT_POWERS = 22,     /* 10^22 is the last power of ten that a double holds exactly */
    DECIDING_DIGITS = 768, /* no point halfway between two doubles has more */
    EXPONENT_ROOM = 24,
};

/* Reads the digits from `start` to `end`, behind which there is EXPONENT_ROOM. */
static double read_digits(char *start, char *end, int64_t exponent, bool negative)
{
    *end++ = 'e';
    sk_put_end(start, sk_put_signed(end, exponent, 1));
    double number = strtod(start, NULL);
    return negative ? -number : number;
}

double sk_real_of(const sk_numeral *numeral)
{
    static const double powers[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int64_t exponent = numeral->exponent;
    if (numeral->digits >> DBL_MANT_DIG == 0 && llabs(exponent) <= EXACT_POWERS) {
        /* Both operands are exact, so the one operation rounds correctly. */
        double digits = (double)(int64_t)numeral->digits;
        double number = exponent < 0 ? digits / powers[-exponent] : digits * powers[exponent];
        return numeral->negative ? -number : number;
    }
    char text[SIDEKEY_FORMAT_SIZE + EXPONENT_ROOM];
    size_t size = sk_decimal_format(text, sk_decimal_of((sk_int128)numeral->digits, 0));
    return read_digits(text, text + size, exponent, numeral->negative);
}

/* For a numeral that was cut: goes back to its text for the other digits. */
static double read_long(const sk_numeral *numeral, sk_slice text)
{
    char digits[DECIDING_DIGITS + 1 + EXPONENT_ROOM];
    size_t count = 0;
    for (size_t i = 0; i < text.size && (text.data[i] | 0x20) != 'e'; i++) {
        uint8_t byte = text.data[i];
        if (!sk_ascii_is_digit(byte)) continue;
        /* Past the deciding digits, it only matters whether any is not zero. */
        bool zero_counts = count > 0 && count < DECIDING_DIGITS;
        if (count <= DECIDING_DIGITS && (byte != '0' || zero_counts)) digits[count++] = (char)byte;
    }
    int64_t exponent = numeral->exponent + SK_DECIMAL_DIGITS - (int64_t)count;
    return read_digits(digits, digits + count, exponent, numeral->negative);
}

bool sk_real_parse(double *number, bool *overflow, sk_slice text)
{
    sk_numeral numeral;
    if (sk_numeral_parse(&numeral, text)) {
        *number = numeral.cut ? read_long(&numeral, text) : sk_real_of(&numeral);
        *overflow = isinf(*number);
        return true;
    }
    text = sk_ascii_trim(text);
    *number = sk_take_minus(&text) ? -INFINITY : INFINITY;
    *overflow = false;
    return sk_ascii_is_word(text, "inf") || sk_ascii_is_word(text, "infinity");
}

/* ---- The shortest form ----------------------------------------------------------------------- */

typedef struct binary_format {
    int bits;      /* of the mantissa */
    int sure;      /* any decimal of so many digits survives a trip through the format */
    int enough;    /* so many digits tell any two of its numbers apart */
    double normal; /* below this, the mantissa has fewer bits */
} binary_format;

static const binary_format doubles = {DBL_MANT_DIG, DBL_DIG, DBL_DECIMAL_DIG, DBL_MIN};
static const binary_format floats = {FLT_MANT_DIG, FLT_DIG, FLT_DECIMAL_DIG, FLT_MIN};

/* A positive number, rounded to `count` digits. */
static sk_numeral round_by_libc(double number, int count)
{
    char text[SIDEKEY_FORMAT_SIZE];
    snprintf(text, sizeof text, "%.*e", count - 1, number);
    const char *exponent = strrchr(text, 'e');
    sk_numeral numeral = {.exponent = strtol(exponent + 1, NULL, 10) - (count - 1)};
    sk_numeral_push(&numeral, (unsigned)(text[0] - '0'));
    for (const char *digit = exponent - (count - 1); digit < exponent; digit++)
        sk_numeral_push(&numeral, (unsigned)(*digit - '0'));
    return numeral;
}

static sk_numeral without_zeros(sk_numeral numeral)
{
    uint64_t digits = (uint64_t)numeral.digits;
    for (; digits && digits % 10 == 0; digits /= 10)
        numeral.exponent++;
    numeral.digits = digits;
    return numeral;
}

static double read_back(const sk_numeral *numeral, const binary_format *format)
{
    double number = sk_real_of(numeral);
    return format == &floats ? (float)number : number;
}

static sk_numeral shortest_by_trial(double number, const binary_format *format)
{
    for (int count = number < format->normal ? 1 : format->sure; count < format->enough; count++) {
        sk_numeral numeral = round_by_libc(number, count);
        /* Above a power of two the numbers lie twice as far apart, so the farther decimal may read
         * back where the nearer one does not. */
        if (read_back(&numeral, format) < number) numeral.digits++;
        if (read_back(&numeral, format) == number) return without_zeros(numeral);
    }
    return without_zeros(round_by_libc(number, format->enough));
}

typedef struct scaled {
    uint64_t whole;
    bool fraction;
} scaled;

/* mantissa * 2^twos * 10^tens, which must be below 2^64. */
static inline scaled scale(uint64_t mantissa, int twos, int tens)
{
    sk_uint128 product = mantissa * (sk_uint128)(sk_pow10(tens) >> tens);
    int shift = -(twos + tens);
    if (shift <= 0) return (scaled){(uint64_t)(product << -shift), false};
    return (scaled){(uint64_t)(product >> shift), product >> shift << shift != product};
}

/* The whole number from `low` to `high` that ends in the most zeros, and is nearest to `exact`. */
static sk_numeral roundest_between(uint64_t low, uint64_t high, scaled exact)
{
    int dropped = 0;
    for (; (low + 9) / 10 <= high / 10; dropped++) {
        low = (low + 9) / 10;
        high /= 10;
    }
    uint64_t unit = (uint64_t)sk_pow10(dropped);
    uint64_t digits = exact.whole / unit, rest = exact.whole % unit;
    digits += 2 * rest > unit || (2 * rest == unit && (exact.fraction || digits % 2));
    return sk_numeral_of(SK_MIN(SK_MAX(digits, low), high), dropped);
}

/* The fewest digits that read back as a positive, finite number. Every decimal does that lies
 * between the points halfway to its neighbours; all three are scaled up to whole numbers with a
 * digit to spare. */
static sk_numeral shortest(double number, const binary_format *format)
{
    enum { MOST_TENS = 31 }; /* 5^31 times a mantissa fits 128 bits */
    int twos;
    double fraction = frexp(number, &twos);
    int tens = format->enough - (int)floor((twos - 1) * (M_LN2 / M_LN10));
    if (tens < 0 || tens > MOST_TENS) return shortest_by_trial(number, format);

    uint64_t quarters = (uint64_t)(fraction * (double)(UINT64_C(4) << format->bits));
    twos -= format->bits + 2;
    scaled low = scale(quarters - (fraction == 0.5 ? 1 : 2), twos, tens);
    scaled high = scale(quarters + 2, twos, tens);
    bool wins_ties = quarters % 8 == 0;
    sk_numeral numeral =
        roundest_between(low.whole + (low.fraction || !wins_ties),
                         high.whole - (!high.fraction && !wins_ties), scale(quarters, twos, tens));
    numeral.exponent -= tens;
    return numeral;
}

sk_numeral sk_real_significant(double number)
{
    double size = fabs(number);
    if (size == 0) return sk_numeral_of(0, 0);
    sk_numeral numeral = shortest(size, &doubles);
    if (size < 1e13 && numeral.digits >= (sk_uint128)sk_pow10(DBL_DIG))
        numeral = without_zeros(round_by_libc(size, DBL_DIG));
    numeral.negative = number < 0;
    return numeral;
}

double sk_real_widen(float number)
{
    if (number == 0 || !isfinite(number)) return number;
    sk_numeral numeral = shortest(fabsf(number), &floats);
    numeral.negative = number < 0;
    return sk_real_of(&numeral);
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* Writes digits / 10^places, with at least one digit on each side of the point. */
static char *put_with_point(char *out, uint64_t digits, int places)
{
    if (places < 1) {
        digits *= (uint64_t)sk_pow10(1 - places);
        places = 1;
    }
    return out + sk_decimal_format(out, sk_decimal_of(digits, places));
}

size_t sk_real_format(char buffer[SIDEKEY_FORMAT_SIZE], double number)
{
    char *out = buffer;
    if (number < 0) *out++ = '-';
    if (number == 0 || !isfinite(number))
        return (size_t)(stpcpy(out, number == 0 ? "0.0" : isnan(number) ? "NaN" : "Inf") - buffer);

    sk_numeral numeral = shortest(fabs(number), &doubles);
    uint64_t digits = (uint64_t)numeral.digits;
    int after_first = (int)sk_count_digits(digits) - 1;
    int exponent = (int)numeral.exponent + after_first;
    if (exponent >= -4 && exponent < DBL_DIG)
        return sk_put_end(buffer, put_with_point(out, digits, after_first - exponent));
    out = put_with_point(out, digits, after_first);
    *out++ = 'e';
    if (exponent > 0) *out++ = '+';
    return sk_put_end(buffer, sk_put_signed(out, exponent, 2));
}
