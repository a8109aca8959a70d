/* Upkeep: what `sidekey serve` does for a catalog's ready indexes, of any mode, by a schedule.
 *
 * It works in *turns*. A turn takes each index's tasks one short stretch further, so that a large
 * or a failing index holds up no other for long. It serves one thread. */
#ifndef SK_INDEX_UPKEEP_H
#define SK_INDEX_UPKEEP_H

#include "index/task.h"

/* The caller sets the first four, and zeroes the rest. */
typedef struct sk_upkeep {
    sidekey_db *db; /* on a cluster; its progress callback may cancel a turn */
    sk_schedule schedule;
    bool (*is_off_peak)(void *context); /* verifies go on only while this holds */
    void *context;

    struct sk_ward *wards; /* what it remembers of each index */
} sk_upkeep;

/* Sets *busy if the next turn should follow at once. A task that fails is recorded, and tried again
 * later: the turn goes on, and then reports the last such failure. */
sk_status sk_upkeep_turn(bool *busy, sk_upkeep *upkeep, sk_error *err);

/* Frees what it remembers, which is of no use once another daemon has had the duty. */
void sk_upkeep_forget(sk_upkeep *upkeep);

#endif
