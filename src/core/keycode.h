/* Values as bytes that sort as the values do. No encoding is a prefix of another, so encodings
 * joined end to end sort as tuples. This is a stored format: see entry.h.
 *
 *     NULL                 00
 *     integer n >= 0       80 + size, then n in the fewest big-endian bytes (none for 0)
 *     integer n < 0        7F - size, then n's low bytes, as many as ~n needs
 *     DECIMAL(p,s)         its digits, as an integer
 *     DECIMAL              its floor, then its fraction times 10^38, as two integers
 *     REAL, DOUBLE         01, then the IEEE bits with the sign flipped, or all if negative
 *     TEXT, BLOB           01, the bytes with 00 as 01 01 and 01 as 01 02, then 00
 *
 * Booleans, dates and timestamps are integers. A descending value has every byte inverted. */
#ifndef SK_CORE_KEYCODE_H
#define SK_CORE_KEYCODE_H

#include "base/arena.h"
#include "core/value.h"

/* The most bytes that a value takes, TEXT and BLOB aside. */
enum { SK_KEYCODE_MAX_NUMBER = 34 };

void sk_keycode_add(sk_buf *out, const sk_value *value, sk_type type, bool descending);

/* Takes a value off the front of *in; false if the bytes end first or are malformed. The value may
 * borrow *in or the arena, and the caller checks arena->failed. */
bool sk_keycode_take(sk_value *value, sk_slice *in, sk_type type, bool descending, sk_arena *arena);

/* Like sk_keycode_take(), without making the value. */
bool sk_keycode_skip(sk_slice *in, sk_type type, bool descending);

#endif
