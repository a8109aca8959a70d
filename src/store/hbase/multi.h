/* Carries a list of single-row operations to their regions in Multi requests, and retries them.
 *
 * It works in rounds. A round finds the region of each item that is not settled, and deals each
 * server's items into a few *lanes*. A server runs one request on one thread, so lanes are what
 * makes it work in parallel; each has one request under way, which bounds the load. */
#ifndef SK_STORE_HBASE_MULTI_H
#define SK_STORE_HBASE_MULTI_H

#include "store/hbase/internal.h"

#include "rows.pb-c.h"

/* The work in one request, in the units of sk_item.weight. */
enum { SK_REQUEST_WEIGHT = 1024 };
enum { SK_MAX_ITEM_ACTIONS = 3 };

/* The start of the caller's own struct. */
typedef struct sk_item {
    const char *table; /* its full name */
    sk_slice key;
    size_t weight;
    bool alone;       /* it is an atomic region action of its own; otherwise it is one action */
    uint64_t send_by; /* if not 0, it is settled instead of being sent after this */
    bool settled;
    sk_region *region; /* the multi's own */
} sk_item;

/* A request in the making. Whoever adds to it may leave the checks for memory to the multi. */
typedef struct sk_draft {
    Skpb__RegionAction *region_action;
    sk_buf cells;
    sk_arena *arena;
} sk_draft;

/* Adds an empty action to the region action. */
Skpb__Action *sk_draft_action(sk_draft *draft);

typedef struct sk_multi_ops {
    void (*encode)(sk_draft *draft, const sk_item *item, void *context);
    /* `held` is false if the item had a condition or a guard, and it failed. The cells are
     * well-formed. */
    sk_status (*succeed)(sk_item *item, bool held, sk_slice cells, void *context, sk_error *err);
    /* If not NULL, hears of each failed attempt, and may settle the item. */
    void (*fail)(sk_item *item, const sk_fault *fault);
} sk_multi_ops;

/* The caller sets the first five, and zeroes the rest. */
typedef struct sk_multi {
    sk_hbase_session *session;
    const sk_multi_ops *ops;
    void *context;
    sk_item **items; /* which it reorders, and drops once they are settled */
    size_t count;

    struct sk_lane *lanes;
    size_t lane_count;
    bool needs_pause;
    const char *failed_table; /* set with `failure` */
    sk_error failure;         /* the first that is final, or else the latest */
} sk_multi;

/* Sends the first requests. It waits only to look up regions. */
sk_status sk_multi_start(sk_multi *multi, uint64_t deadline, sk_error *err);

/* Waits until every item is settled. After a failure it sends no more, but still awaits what it has
 * sent, so that each attempt is heard of. */
sk_status sk_multi_finish(sk_multi *multi, uint64_t deadline, sk_error *err);

/* Instead of those two: sends what it readily can, once, and hears nothing. */
void sk_multi_post(sk_multi *multi);

/* Abandons what is under way. */
void sk_multi_free(sk_multi *multi);

#endif
