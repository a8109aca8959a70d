/* Of several daemons, the one *on duty* does the upkeep. It keeps changing a value beside the
 * catalog, and another takes over once it has seen that stand still for a term, so no two clocks
 * need agree. Two on duty at once would only repeat some work.
 *
 *     key     00 | 'D'
 *     value   format (1) | random (8) */
#ifndef SK_INDEX_DUTY_H
#define SK_INDEX_DUTY_H

#include "catalog/db.h"

enum { SK_DUTY_TICK_MS = 1000, SK_DUTY_TERM_MS = 10000 };

/* It starts zeroed. */
typedef struct sk_duty {
    sk_buf own, seen;    /* the value last written, and last read */
    uint64_t seen_since; /* steady times */
    uint64_t until;      /* this process is on duty till then */
} sk_duty;

/* Keeps the duty, or takes it if it is free. Call it every SK_DUTY_TICK_MS. Without a catalog there
 * is no duty, which is no failure. */
sk_status sk_duty_seek(sk_duty *duty, sidekey_db *db, sk_error *err);

/* Lets another take over at once, and frees the duty. */
void sk_duty_resign(sk_duty *duty, sidekey_db *db);

#endif
