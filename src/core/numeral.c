/* Reading numerals from text, and fitting them to a precision and scale. */
#include "core/numeral.h"

#include "core/ascii.h"

/* An exponent stops growing here, beyond what any length of text could make up for. */
#define EXPONENT_CEILING INT64_C(1000000000000000)

/* Returns how many digits there were. */
static inline size_t take_run(sk_numeral *numeral, sk_slice *in)
{
    size_t count = 0;
    for (; count < in->size && sk_ascii_is_digit(in->data[count]); count++)
        sk_numeral_push(numeral, in->data[count] - '0');
    *in = sk_slice_skip(*in, count);
    return count;
}

static bool read_exponent(int64_t *exponent, sk_slice text)
{
    if (!sk_take_char(&text, 'e') && !sk_take_char(&text, 'E')) return false;
    bool negative = sk_take_minus(&text);
    int64_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!sk_ascii_is_digit(text.data[i])) return false;
        if (size < EXPONENT_CEILING) size = size * 10 + (text.data[i] - '0');
    }
    *exponent = negative ? -size : size;
    return text.size > 0;
}

bool sk_numeral_parse(sk_numeral *numeral, sk_slice text)
{
    text = sk_ascii_trim(text);
    sk_numeral read = {.negative = sk_take_minus(&text)};
    size_t whole = take_run(&read, &text);
    size_t places = sk_take_char(&text, '.') ? take_run(&read, &text) : 0;
    int64_t exponent = 0;
    if (whole + places == 0 || (text.size && !read_exponent(&exponent, text))) return false;
    read.exponent += exponent - (int64_t)places;
    *numeral = read;
    return true;
}

/* Drops the last `count` digits, and returns whether they were all zero. */
static bool drop_digits(sk_uint128 *digits, int64_t count)
{
    sk_uint128 before = *digits;
    if (count > SK_DECIMAL_DIGITS) {
        *digits = 0;
        return before == 0;
    }
    sk_uint128 unit = (sk_uint128)sk_pow10((int)count);
    *digits = (before | unit) >> 64 ? before / unit : (uint64_t)before / (uint64_t)unit;
    return *digits * unit == before;
}

static sk_fit fit_to_scale(sk_decimal *out, const sk_numeral *numeral, int precision, int scale)
{
    sk_uint128 digits = numeral->digits;
    int64_t shift = digits ? numeral->exponent + scale : 0;
    sk_fit fit = numeral->cut ? SK_FIT_CUT : SK_FIT_EXACT;
    if (shift < 0) {
        if (!drop_digits(&digits, -shift)) fit = SK_FIT_CUT;
        shift = 0;
    }
    if (shift > precision || digits >= (sk_uint128)sk_pow10(precision - (int)shift)) {
        fit = SK_FIT_OVERFLOW;
        digits = (sk_uint128)sk_pow10(precision) - 1;
    } else {
        digits *= (sk_uint128)sk_pow10((int)shift);
    }
    *out = sk_decimal_of(numeral->negative ? -(sk_int128)digits : (sk_int128)digits, scale);
    return fit;
}

sk_fit sk_numeral_fit(sk_decimal *out, const sk_numeral *numeral, int precision, int scale)
{
    if (precision) return fit_to_scale(out, numeral, precision, scale);
    int64_t places = SK_MIN(SK_MAX(-numeral->exponent, 0), SK_DECIMAL_DIGITS);
    sk_fit fit = fit_to_scale(out, numeral, SK_DECIMAL_DIGITS, (int)places);
    *out = sk_decimal_trim(*out);
    return fit;
}
