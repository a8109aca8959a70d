/* Doubles and floats to and from base ten, correctly rounded, whatever the locale. */
#ifndef SK_CORE_REAL_H
#define SK_CORE_REAL_H

#include "core/numeral.h"

/* The nearest double, which may be infinite. The numeral is not cut. */
double sk_real_of(const sk_numeral *numeral);

/* Reads a numeral, Inf or Infinity. Sets *overflow if a numeral came out infinite. */
bool sk_real_parse(double *number, bool *overflow, sk_slice text);

/* The decimal that a finite double most likely stands for: its first 15 digits, which hides the
 * noise of binary arithmetic. From 1e13 up those would lose cents, and it is the shortest form. */
sk_numeral sk_real_significant(double number);

/* The double nearest to the float's shortest form: 0.1 for 0.1f. It casts back to the float. */
double sk_real_widen(float number);

/* Writes the shortest form that reads back, laid out as SQLite does (2.0, 1.5e+20, Inf), and a
 * terminator. Returns the length. */
size_t sk_real_format(char buffer[SIDEKEY_FORMAT_SIZE], double number);

#endif
