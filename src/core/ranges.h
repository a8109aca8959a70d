/* The values that conditions on one column let through, as sorted, disjoint intervals.
 *
 * Every operator becomes such a set, with NULL as the lowest value. AND is then intersection,
 * "does this query stay inside that partial index" is inclusion, and a filter is a search. */
#ifndef SK_CORE_RANGES_H
#define SK_CORE_RANGES_H

#include "base/arena.h"
#include "core/value.h"

/* A place between values: just below `value`, just above it, or above them all. */
typedef struct sk_edge {
    sk_value value;
    enum { SK_EDGE_BELOW, SK_EDGE_ABOVE, SK_EDGE_TOP } side;
} sk_edge;

typedef struct sk_interval {
    sk_edge low, high;
} sk_interval;

typedef struct sk_ranges {
    const sk_interval *intervals;
    size_t count;
} sk_ranges;

/* A column, and the values that it may have. */
typedef struct sk_restriction {
    size_t column;
    sk_ranges ranges;
} sk_restriction;

/* The set for one condition on a column of `type`. It borrows nothing from `values`. */
sk_status sk_ranges_make(sk_ranges *out, sk_arena *arena, sk_type type, sidekey_operator op,
                         const sk_value *values, size_t count, sk_error *err);

/* `out` may be one of the operands. */
sk_status sk_ranges_intersect(sk_ranges *out, sk_arena *arena, sk_ranges a, sk_ranges b,
                              sk_error *err);
sk_status sk_ranges_unite(sk_ranges *out, sk_arena *arena, sk_ranges a, sk_ranges b, sk_error *err);

bool sk_ranges_contain(sk_ranges ranges, const sk_value *value);
bool sk_ranges_include(sk_ranges outer, sk_ranges inner);
bool sk_ranges_allow_null(sk_ranges ranges);

/* Whether each interval is a single value: its low.value. */
bool sk_ranges_are_points(sk_ranges ranges);

/* The one value that the set holds, or NULL if it holds none or several. */
const sk_value *sk_ranges_only_value(sk_ranges ranges);

/* Whether a row, given as one value per column, meets every restriction. */
bool sk_restrictions_hold(const sk_restriction *restrictions, size_t count, const sk_value *row);

#endif
