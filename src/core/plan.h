/* The write plan: what a change to one row asks of each index.
 *
 * Given the row before and after, it names for every index whose entry changes the entry to put
 * and the one that retires. Each write protocol runs the same plan. Inside one transaction it puts
 * the first and erases the second. Without one it *announces* both as pending, commits the row,
 * and then *settles*: puts the first and erases the second.
 *
 * With cover = 'hot' an entry is put bare, but it still counts as changed whenever its covered
 * values would. So a write need not know whether the entry has been promoted. */
#ifndef SK_CORE_PLAN_H
#define SK_CORE_PLAN_H

#include "core/row.h"

/* A row at one moment. */
typedef struct sk_row_state {
    bool exists;
    sk_slice cells;
    /* These two matter only if the table's cells expire. */
    const int64_t *times; /* of each cell that is set */
    bool lingers;         /* the row may outlive all its cells */
} sk_row_state;

typedef struct sk_index_step {
    size_t index;     /* its place in the table's indexes */
    sk_slice key;     /* of the entry to put; empty if the row now has none */
    sk_slice cells;   /* of that entry, settled */
    sk_slice retired; /* the key of the entry to erase; empty if there is none */
} sk_index_step;

typedef struct sk_planner {
    /* The last plan. It lives until the next. */
    sk_index_step *steps; /* an index has several only if the row may change by itself */
    size_t step_count;
    size_t bad_count; /* bad values among what it decoded of the row after, ... */
    sk_columns bad;   /* ... and their columns */

    const sk_table *table;
    const sk_index *only;
    sk_maintenance mode; /* if set after init, it plans only for the indexes in this mode */
    bool in_full;        /* if set after init, no entry is bare */
    sk_decoder decoder;
    sk_value *before, *after;
    sk_index_step *one_each;
    sk_arena lasting, scratch, kept;
    sk_buf bytes;

    /* For rows that may change with no write: see future.h. */
    const struct sk_reliance *reliances;
    sk_buf versions, packed, old_outlook, new_outlook;
} sk_planner;

/* Plans for every index whose entries writers maintain, ready or not, or for `only` one. With
 * `inspect`, it decodes all columns rather than those that the indexes need, so as to notice every
 * bad value. */
sk_status sk_planner_init(sk_planner *planner, const sk_table *table, const sk_index *only,
                          bool inspect, sk_error *err);
void sk_planner_free(sk_planner *planner);

/* Whether it plans for the index at this place in the table's. */
bool sk_planner_covers(const sk_planner *planner, size_t index);

/* The two halves of sk_plan_lasting(). */
sk_status sk_plan_in_full(sk_planner *planner, sk_slice row_key, sk_row_state before,
                          sk_row_state after, sk_error *err);
void sk_plan_strip(sk_planner *planner);

/* The two kinds of plan: for a table whose cells last, and for one whose cells expire. */
sk_status sk_plan_lasting(sk_planner *planner, sk_slice row_key, sk_row_state before,
                          sk_row_state after, sk_error *err);
sk_status sk_plan_expiring(sk_planner *planner, sk_slice row_key, sk_row_state before,
                           sk_row_state after, sk_error *err);

/* With a `before` that does not exist, this yields the entries of the row `after`. */
static inline sk_status sk_plan(sk_planner *planner, sk_slice row_key, sk_row_state before,
                                sk_row_state after, sk_error *err)
{
    return (planner->table->ttl_ms ? sk_plan_expiring : sk_plan_lasting)(planner, row_key, before,
                                                                         after, err);
}

/* The cells that the last plan puts under this key of an index; NULL if it puts none. */
const sk_slice *sk_planned_cells(const sk_planner *planner, size_t index, sk_slice key);

#endif
