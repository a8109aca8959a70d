/* Gives an index its entries. The index is in the view's table, and the view has SK_WRITE access.
 */
#ifndef SK_INDEX_BUILD_H
#define SK_INDEX_BUILD_H

#include "index/checkpoint.h"

/* With transactions: fills the index's empty table, while the write lock keeps the rows still. A
 * large index takes several transactions; the caller commits the last. */
sk_status sk_build_locked(const sk_view *view, const sk_index *index, sk_error *err);

/* On a cluster: fills an index that every writer already maintains, from the checkpoint on, which
 * the caller has taken, and then verifies and repairs it. The view is not renewed. */
sk_status sk_build_online(const sk_view *view, const sk_index *index, sk_checkpoint *checkpoint,
                          sk_error *err);

#endif
