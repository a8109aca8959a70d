/* Estimates how many of an index's entries writes have left unsettled, from a bounded sample. */
#ifndef SK_HEALTH_PENDING_H
#define SK_HEALTH_PENDING_H

#include "store/store.h"

typedef struct sk_pending_sample {
    uint64_t entries;
    uint64_t pending; /* but not those of writes that may still be under way */
} sk_pending_sample;

/* Reads both ends of a few of these regions of the index or, with none, of the whole of it. On a
 * cluster it gives up after a few seconds. */
sk_status sk_sample_pending(sk_pending_sample *sample, sk_session *session, const sk_index *index,
                            const sidekey_load *load, sk_error *err);

#endif
