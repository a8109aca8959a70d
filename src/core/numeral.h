/* A number of any size in base ten, on its way from one form to another. Text, doubles and stored
 * decimals all become numerals, so one function decides whether a number fits a column. */
#ifndef SK_CORE_NUMERAL_H
#define SK_CORE_NUMERAL_H

#include "core/decimal.h"

/* digits * 10^exponent */
typedef struct sk_numeral {
    sk_uint128 digits; /* at most 38 */
    int64_t exponent;
    bool negative;
    bool cut; /* more digits followed the 38, and not all were zero */
} sk_numeral;

static inline sk_numeral sk_numeral_of(sk_int128 digits, int64_t exponent)
{
    return (sk_numeral){sk_magnitude(digits), exponent, digits < 0, false};
}

/* Appends a digit, as if to a whole number. */
static inline void sk_numeral_push(sk_numeral *numeral, unsigned digit)
{
    if (numeral->digits < (sk_uint128)sk_pow10(SK_DECIMAL_DIGITS - 1)) {
        numeral->digits = numeral->digits * 10 + digit;
    } else {
        numeral->exponent++;
        numeral->cut |= digit != 0;
    }
}

/* Reads [+-]digits[.digits][e[+-]digits], with ASCII blanks around it. Zeros at the end are kept
 * as far as there is room. */
bool sk_numeral_parse(sk_numeral *numeral, sk_slice text);

typedef enum sk_fit {
    SK_FIT_EXACT,
    SK_FIT_CUT,      /* digits other than zero were dropped: the result is nearer to zero */
    SK_FIT_OVERFLOW, /* the result would have too many digits, and is the nearest that has not */
} sk_fit;

/* The numeral as a decimal with that scale and at most `precision` digits. Precision 0 stands for
 * a plain DECIMAL: any scale, and no trailing zeros. */
sk_fit sk_numeral_fit(sk_decimal *out, const sk_numeral *numeral, int precision, int scale);

#endif
