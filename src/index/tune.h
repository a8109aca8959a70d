/* Chooses, from a sample of its table, how an index should be laid out on a cluster. */
#ifndef SK_INDEX_TUNE_H
#define SK_INDEX_TUNE_H

#include "catalog/db.h"
#include "store/cluster.h"

/* Sets index->buckets and index->salt where the statement left them open, and the blueprint's
 * tuning and splits, which live in the arena. Whatever the statement chose stands. Says what it
 * chose, and why, in one notice. The index need not be in the view's table yet. */
sk_status sk_tune_index(sk_blueprint *blueprint, sk_index *index, sk_arena *arena,
                        const sk_view *view, sk_error *err);

#endif
