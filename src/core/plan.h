/* The write plan: what a change to one row asks of each index.
 *
 * Given the row before and after, it names for every index whose entry changes the entry to put
 * and the one that retires. Each write protocol runs the same plan. Inside one transaction it puts
 * the first and erases the second. Without one it *announces* both as pending, commits the row,
 * and then *settles*: puts the first and erases the second. */
#ifndef SK_CORE_PLAN_H
#define SK_CORE_PLAN_H

#include "core/row.h"

/* A row at one moment. */
typedef struct sk_row_state {
    bool exists;
    sk_slice cells;
} sk_row_state;

typedef struct sk_index_step {
    size_t index;     /* its place in the table's indexes */
    sk_slice key;     /* of the entry to put; empty if the row now has none */
    sk_slice cells;   /* of that entry, settled */
    sk_slice retired; /* the key of the entry to erase; empty if there is none */
} sk_index_step;

typedef struct sk_planner {
    /* The last plan. It lives until the next. */
    sk_index_step steps[SK_MAX_INDEXES];
    size_t step_count;
    size_t bad_count; /* bad values among what it decoded of the row after, ... */
    sk_columns bad;   /* ... and their columns */

    const sk_table *table;
    const sk_index *only;
    sk_decoder decoder;
    sk_value *before, *after;
    sk_arena lasting, scratch;
    sk_buf bytes;
} sk_planner;

/* Plans for every index of the table, ready or not, or for `only` one. With `inspect`, it decodes
 * all columns rather than those that the indexes need, so as to notice every bad value. */
sk_status sk_planner_init(sk_planner *planner, const sk_table *table, const sk_index *only,
                          bool inspect, sk_error *err);
void sk_planner_free(sk_planner *planner);

/* With a `before` that does not exist, this yields the entries of the row `after`. */
sk_status sk_plan(sk_planner *planner, sk_slice row_key, sk_row_state before, sk_row_state after,
                  sk_error *err);

#endif
