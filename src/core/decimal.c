/* Decimals as text, as doubles, and at other scales. The arithmetic is in decimal_math.c. */
#include "core/decimal.h"

#include <math.h>

#include "core/ascii.h"
#include "core/real.h"

#define E18 ((sk_int128)1000000000000000000)
#define SIX_FROM(power)                                                                            \
    (power), (power)*10, (power)*100, (power)*1000, (power)*10000, (power)*100000
#define EIGHTEEN_FROM(power)                                                                       \
    SIX_FROM(power), SIX_FROM((power)*1000000), SIX_FROM((power)*1000000000000)

const sk_int128 sk_powers_of_ten[SK_DECIMAL_DIGITS + 1] = {EIGHTEEN_FROM((sk_int128)1),
                                                           EIGHTEEN_FROM(E18), (E18 * E18),
                                                           (E18 * E18) * 10, (E18 * E18) * 100};

static sk_numeral numeral_of(sk_decimal number)
{
    return sk_numeral_of(sk_decimal_digits(number), -number.scale);
}

static bool from_numeral(sk_decimal *out, const sk_numeral *numeral, int scale)
{
    sk_decimal number;
    if (sk_numeral_fit(&number, numeral, SK_DECIMAL_DIGITS, scale) != SK_FIT_EXACT) return false;
    *out = number;
    return true;
}

static int written_scale(const sk_numeral *numeral)
{
    return (int)SK_MIN(SK_MAX(-numeral->exponent, 0), SK_DECIMAL_DIGITS);
}

bool sk_decimal_parse(sk_decimal *out, sk_slice text)
{
    sk_numeral numeral;
    return sk_numeral_parse(&numeral, text) && from_numeral(out, &numeral, written_scale(&numeral));
}

/* Writes at least `width` digits, and returns their end. */
static char *put_magnitude(char *out, sk_uint128 digits, size_t width)
{
    enum { LOW = 19 };
    if (digits >> 64 == 0) return sk_put_digits(out, (uint64_t)digits, width);
    sk_uint128 unit = (sk_uint128)sk_pow10(LOW);
    out = sk_put_digits(out, (uint64_t)(digits / unit), width > LOW ? width - LOW : 1);
    return sk_put_fixed(out, (uint64_t)(digits % unit), LOW);
}

size_t sk_decimal_format(char buffer[SIDEKEY_FORMAT_SIZE], sk_decimal number)
{
    char *out = buffer;
    size_t places = (size_t)number.scale;
    if (number.high < 0) *out++ = '-';
    out = put_magnitude(out, sk_magnitude(sk_decimal_digits(number)), places + 1);
    if (places) {
        char *point = out++ - places;
        memmove(point + 1, point, places);
        *point = '.';
    }
    return sk_put_end(buffer, out);
}

double sk_decimal_to_double(sk_decimal number)
{
    sk_numeral numeral = numeral_of(number);
    return sk_real_of(&numeral);
}

bool sk_decimal_from_double(sk_decimal *out, double number)
{
    if (!isfinite(number)) return false;
    sk_numeral numeral = sk_real_significant(number);
    return from_numeral(out, &numeral, written_scale(&numeral));
}

sk_decimal sk_decimal_trim(sk_decimal number)
{
    sk_int128 digits = sk_decimal_digits(number);
    int scale = number.scale;
    for (; scale > 0 && digits != (int64_t)digits; scale--) {
        if (digits % 10) return sk_decimal_of(digits, scale);
        digits /= 10;
    }
    for (; scale > 0 && (int64_t)digits % 10 == 0; scale--)
        digits = (int64_t)digits / 10;
    return sk_decimal_of(digits, scale);
}

bool sk_decimal_rescale(sk_decimal *out, sk_decimal number, int scale)
{
    sk_numeral numeral = numeral_of(number);
    return scale >= 0 && scale <= SK_DECIMAL_DIGITS && from_numeral(out, &numeral, scale);
}

bool sk_decimal_round(sk_decimal *out, sk_decimal number, int scale)
{
    if (scale >= number.scale) return sk_decimal_rescale(out, number, scale);
    sk_numeral numeral = numeral_of(number);
    int64_t dropped = (int64_t)number.scale - scale;
    if (dropped > SK_DECIMAL_DIGITS) {
        numeral.digits = 0;
    } else {
        sk_uint128 unit = (sk_uint128)sk_pow10((int)dropped);
        numeral.digits = (numeral.digits + unit / 2) / unit;
    }
    numeral.exponent += dropped;
    return from_numeral(out, &numeral, SK_MAX(scale, 0));
}
