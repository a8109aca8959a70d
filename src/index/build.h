/* Gives an index its entries. The index is in the view's table, and the view has SK_WRITE access.
 */
#ifndef SK_INDEX_BUILD_H
#define SK_INDEX_BUILD_H

#include "index/checkpoint.h"
#include "io/sorter.h"

/* With transactions: fills the index's empty table, while the write lock keeps the rows still. A
 * large index takes several transactions; the caller commits the last. */
sk_status sk_build_locked(const sk_view *view, const sk_index *index, sk_error *err);

/* On a cluster: fills an index that every writer already maintains, from the checkpoint on, which
 * the caller has taken, and then verifies and repairs it. The view is not renewed. */
sk_status sk_build_online(const sk_view *view, const sk_index *index, sk_checkpoint *checkpoint,
                          sk_error *err);

/* One share of a build that is spread: adds the entries of a range of rows to a sorter, as for
 * sk_bulk_load, and counts those rows. */
sk_status sk_build_range(uint64_t *rows, sk_sorter *entries, const sk_view *view,
                         const sk_index *index, sk_key_range range, int64_t ticket, sk_error *err);

#endif
