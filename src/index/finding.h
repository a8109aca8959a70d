/* Judges an index entry against what its row yields, and puts the result into words. */
#ifndef SK_INDEX_FINDING_H
#define SK_INDEX_FINDING_H

#include "core/plan.h"
#include "store/store.h"

/* The verdict on one entry key. `expected` is the cells that the row yields under that key and
 * `stored` those that the index holds; either is NULL if there are none. */
sidekey_verdict sk_judge(const sk_index *index, const sk_slice *expected, const sk_slice *stored);

static inline bool sk_is_fault(sidekey_verdict verdict)
{
    return verdict == SIDEKEY_MISSING || verdict == SIDEKEY_ORPHAN || verdict == SIDEKEY_STALE;
}

/* Whether the index need not hold an entry that was just planned for a row. That is so of a key
 * that the row would only gain as cells expire: the coprocessor sees their own TTLs, as no client
 * does, and may know that the row goes first. */
bool sk_may_be_absent(const sk_planner *plan, const sk_index *index, sk_slice row_key,
                      sk_slice key);

/* The strings of these findings live in the arena. The caller checks arena->failed. */
sidekey_finding sk_find_entry(sk_arena *arena, const sk_table *table, const sk_index *index,
                              sk_slice key, const sk_slice *expected, const sk_slice *stored);
sidekey_finding sk_find_bad_value(sk_arena *arena, const sk_table *table, size_t column,
                                  const sk_row *row);
sidekey_finding sk_find_excluded(sk_arena *arena, const sk_table *table, const sk_index *index,
                                 const sk_row *row);
sidekey_finding sk_find_not_ready(sk_arena *arena, const sk_index *index);

#endif
