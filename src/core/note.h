/* What Sidekey tells the coprocessor along with a write. Numbers are big-endian.
 *
 *     own write   'W' | guard (8)
 *     repair      'R' | floor (8) | (id of an index's table (8) | size (4) | entry key)*
 *     catch-up    'L'
 *
 * An own write applies only if sk_guard_of() its row is still the guard, and takes a timestamp that
 * nothing in the row hides. A repair changes no value: it makes the entries that it names what the
 * row yields, at a version above the floor. With SK_NOTE_PROMOTES added to the floor, none of them
 * is left bare. The coprocessor makes the third for itself, after a bulk load. */
#ifndef SK_CORE_NOTE_H
#define SK_CORE_NOTE_H

#include "base/hash.h"

enum { SK_NOTE_WRITE = 'W', SK_NOTE_REPAIR = 'R', SK_NOTE_LOAD = 'L' };

#define SK_NOTE_PROMOTES (UINT64_C(1) << 63)

/* Of a row as an ordinary read gives it: whether it exists, its packed cells without trailing unset
 * ones, and the highest timestamp among all its cells, or 0 if it has none. */
static inline uint64_t sk_guard_of(bool exists, sk_slice cells, int64_t newest)
{
    return sk_hash(cells, 2 * (uint64_t)newest + exists);
}

#endif
