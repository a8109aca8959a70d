/* The entries of a build on their way to a cluster.
 *
 * Where it can stage files, it gathers a *round* of entries, sorts them and bulk-loads them.
 * Otherwise, and from the first load that fails, it puts them. Either way an entry has the version
 * that it was given, so it stands to live writes just the same. */
#ifndef SK_INDEX_FREIGHT_H
#define SK_INDEX_FREIGHT_H

#include "index/entry_batch.h"
#include "index/pace.h"
#include "io/sorter.h"

typedef struct sk_freight {
    const sk_view *view;
    const sk_index *index;
    sk_pace pace;   /* of a delivery */
    bool stopped;   /* by that */
    sk_arena arena; /* for `staging` */
    const char *staging;

    sk_sorter *round; /* NULL if it puts */
    bool proven;      /* the servers have loaded a round */
    uint64_t begun_at;
    uint64_t share_expires; /* 0 unless it is one share of a build */
    sk_buf value;

    sk_entry_batch batch;
    sk_arena batched;
} sk_freight;

/* A long delivery advances a copy of `pace`. The caller frees it, also after a failure. */
sk_status sk_freight_init(sk_freight *freight, const sk_view *view, const sk_index *index,
                          sk_pace pace, sk_error *err);
/* Likewise for one of many that share the staging folder, and leave it be. All its rows were read
 * after the time of day `read_since`. */
sk_status sk_freight_init_share(sk_freight *freight, const sk_view *view, const sk_index *index,
                                sk_pace pace, int64_t read_since, sk_error *err);
void sk_freight_free(sk_freight *freight); /* takes a zeroed one */

/* Copies an entry, whose row was read since the last delivery. */
sk_status sk_freight_add(sk_freight *freight, sk_slice key, sk_slice cells, int64_t version,
                         sk_error *err);

/* Whether it is time to deliver. Puts are always due. */
bool sk_freight_is_due(const sk_freight *freight);

/* Makes all that was added durable. */
sk_status sk_freight_deliver(sk_freight *freight, sk_error *err);

#endif
