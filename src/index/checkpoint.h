/* How far a build on a cluster has come, kept beside the catalog under: 00 | id of the index's
 * table.
 *
 *     format (1) | owner (8 bytes) | time (8) | rows done (varint) | start and end of each range
 * left
 *
 * Every row outside those ranges has its entries stored: they become durable before the checkpoint
 * moves, so a crash repeats a batch and never skips one.
 *
 * Under access control, more users may read the catalog than the table. A range then keeps the
 * start that it began with until it is done: a region's boundary, which hbase:meta shows to all
 * anyway.
 *
 * A builder replaces only the checkpoint that it last wrote. So another takes over, or anyone
 * cancels the build, simply by writing one with a different owner. */
#ifndef SK_INDEX_CHECKPOINT_H
#define SK_INDEX_CHECKPOINT_H

#include "index/sweep.h"

typedef struct sk_checkpoint {
    sk_session *session;
    uint8_t key[9];
    sk_buf stored;
    bool discreet; /* it names no row */

    bool exists;
    uint64_t owner; /* random; 0 if the build was cancelled */
    int64_t time;   /* by the owner's clock */
    uint64_t rows;
    sk_slice ranges;
} sk_checkpoint;

/* Becomes the owner of an index's checkpoint. The caller frees it, also after a failure. */
sk_status sk_checkpoint_take(sk_checkpoint *checkpoint, sk_session *session, const sk_index *index,
                             sk_error *err);
void sk_checkpoint_free(sk_checkpoint *checkpoint);

/* Adds the ranges that are left to a sweep, or covers its table if the build has not begun. */
sk_status sk_checkpoint_resume(const sk_checkpoint *checkpoint, sk_sweep *sweep, sk_error *err);

/* Stores `owner`, `rows` and what is left of the sweep or, if that is NULL, the ranges as they
 * were. Sets *saved unless someone else has written a checkpoint since this one was read. */
sk_status sk_checkpoint_save(bool *saved, sk_checkpoint *checkpoint, const sk_sweep *sweep,
                             sk_error *err);

/* Makes whoever is building the index stop. */
sk_status sk_checkpoint_cancel(sk_session *session, const sk_index *index, sk_error *err);

/* Removes an index's checkpoint, if it has one. */
sk_status sk_checkpoint_remove(sk_session *session, const sk_index *index, sk_error *err);

typedef struct sk_build_standing {
    uint64_t rows;
    size_t ranges_left;
    bool stalled; /* it was cancelled, or its builder has gone silent */
} sk_build_standing;

/* Sets how the build of an index stands, and adds that in words. */
sk_status sk_checkpoint_show(sk_buf *out, sk_build_standing *standing, sk_session *session,
                             const sk_index *index, sk_error *err);

#endif
