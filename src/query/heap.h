/* A binary heap in an array of any type. It is inline, so that the compiler can fix the size of an
 * item and the order at each use. */
#ifndef SK_QUERY_HEAP_H
#define SK_QUERY_HEAP_H

#include "base/slice.h"

/* Whether item `a` belongs nearer the top than `b`. */
typedef bool sk_heap_order(const void *a, const void *b, const void *context);

/* Moves the item at `at` down to its place. `spare` has room for one item. */
static inline void sk_sift_down(void *heap, size_t count, size_t size, size_t at, void *spare,
                                sk_heap_order *above, const void *context)
{
    uint8_t *items = heap;
    memcpy(spare, items + at * size, size);
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && above(items + (child + 1) * size, items + child * size, context))
            child++;
        if (!above(items + child * size, spare, context)) break;
        memcpy(items + at * size, items + child * size, size);
    }
    memcpy(items + at * size, spare, size);
}

#endif
