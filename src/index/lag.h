/* How far a table's feed is behind, and why. */
#ifndef SK_INDEX_LAG_H
#define SK_INDEX_LAG_H

#include "catalog/db.h"

typedef struct sk_lag {
    int64_t ms;           /* in the slowest region; -1 if no beacon has arrived yet */
    const char *obstacle; /* what stops the feed, and the cure; NULL if nothing is known to */
    enum { SK_LAG_NO_DAEMON, SK_LAG_FAILING, SK_LAG_PEER_DISABLED, SK_LAG_PEER_REMOVED } cause;
    const char *peer; /* its id, if it is disabled */
} sk_lag;

enum { SK_LOW_LAG_MS = 400 }; /* stock servers, which look at their logs once a second, exceed it */

/* The table has an index that follows the feed. The text lives in the arena. */
sk_status sk_lag_measure(sk_lag *lag, sk_arena *arena, const sk_view *view, sk_error *err);

#endif
