/* The arithmetic of a scan: what is left of its ranges, and the *leg* of that which one scanner on
 * one region can read. */
#ifndef SK_STORE_HBASE_LEG_H
#define SK_STORE_HBASE_LEG_H

#include "store/hbase/regions.h"

#include "rows.pb-c.h"

/* How far a scan has come. A zeroed one, once given its scan, is at the start. */
typedef struct sk_course {
    const sk_scan *scan;
    size_t passed; /* ranges that are wholly read */
    /* Unless it is empty, the lowest key that is left or, in reverse, the lowest that is not. */
    sk_buf position;
    bool after; /* going forward, the position itself is read too */
} sk_course;

typedef struct sk_leg {
    sk_key_range span;
    bool after;                 /* without span.start itself */
    const sk_key_range *ranges; /* those that the span meets, rising */
    size_t range_count;
} sk_leg;

/* Sets where the course goes on, or returns false at its end. The spot's table is left alone. */
bool sk_course_next(sk_spot *spot, sk_course *course);

/* The next leg, given the keys of the region at that spot. It borrows both until the course moves.
 */
sk_leg sk_course_leg(const sk_course *course, sk_key_range region);

/* These leave position.failed set if memory ran out. */
void sk_course_pass_row(sk_course *course, sk_slice key);
void sk_course_pass_leg(sk_course *course, const sk_leg *leg);

/* Sets a request's bounds and its filter. The caller checks arena->failed. */
void sk_leg_describe(Skpb__Scan *message, const sk_leg *leg, const sk_scan *scan, sk_arena *arena);

#endif
