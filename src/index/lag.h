/* How far a table's feed is behind, and why. */
#ifndef SK_INDEX_LAG_H
#define SK_INDEX_LAG_H

#include "catalog/db.h"

typedef struct sk_lag {
    int64_t ms;           /* in the slowest region; -1 if no beacon has arrived yet */
    const char *obstacle; /* what stops the feed, and the cure; NULL if nothing is known to */
} sk_lag;

/* The table has an index that follows the feed. The text lives in the arena. */
sk_status sk_lag_measure(sk_lag *lag, sk_arena *arena, const sk_view *view, sk_error *err);

/* The obstacle, or else what would bring the lag down; "" if it is low. */
const char *sk_lag_advice(const sk_lag *lag);

#endif
