/* Commits changes on a store that has transactions, under its write lock.
 *
 * It first reads the rows and plans everything, so that a refused change is known before anything
 * is written, and then applies the resulting write set. */
#ifndef SK_INDEX_LOCKED_H
#define SK_INDEX_LOCKED_H

#include "catalog/db.h"
#include "io/sorter.h"

/* `changes` holds packed changes by row key, and may be cleared. The view has SK_WRITE access.
 * Rows that are no longer as their guards say are added to `conflicts`, as in sk_writer. If there
 * is one, nothing is applied. */
sk_status sk_commit_locked(sidekey_outcome *outcome, sk_buf *conflicts, const sk_view *view,
                           sk_sorter *changes, sidekey_on_refusal on_refusal, sk_error *err);

#endif
