/* The two collations, and the reading of numbers of any length that the decimal one rests on. */
#ifndef SK_SQL_EXACT_COLLATE_H
#define SK_SQL_EXACT_COLLATE_H

#include "base/slice.h"

/* A number as it is spelt: 0.DIGITS times ten to the power of `exponent`. */
typedef struct sk_spelling {
    int sign;        /* -1, 0 or 1 */
    sk_slice digits; /* from the first to the last that is not zero; the point may lie between */
    size_t digit_count;
    int64_t exponent;
} sk_spelling;

/* Reads what sk_numeral_parse() does, but keeps every digit; and SQLite's Inf. */
bool sk_spelling_read(sk_spelling *spelling, sk_slice text);

/* Total orders: by value, then text that has none, by its bytes. */
int sk_collate_decimals(void *unused, int a_size, const void *a, int b_size, const void *b);
int sk_collate_times(void *unused, int a_size, const void *a, int b_size, const void *b);

#endif
