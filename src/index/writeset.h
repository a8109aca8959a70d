/* Mutations of a table and its indexes, gathered in any order and number, then applied in key order
 * to a store that has transactions. Key order is what makes a large write cheap: each block of the
 * store is rewritten once.
 *
 * A set that fits one transaction is applied in one. A larger one follows the order of the write
 * protocol, so that readers, and whoever comes after a crash, are right between its transactions:
 * every entry is announced as pending, then the rows are written, then the entries are settled. */
#ifndef SK_INDEX_WRITESET_H
#define SK_INDEX_WRITESET_H

#include "catalog/db.h"
#include "core/plan.h"
#include "io/sorter.h"

typedef struct sk_writeset {
    const sk_view *view;
    sk_sorter *rows, *entries;
    sk_buf record;
    sidekey_outcome durable; /* of the rows that were committed */
} sk_writeset;

/* The view's session has SK_WRITE access. The caller frees the set, also after a failure. */
sk_status sk_writeset_init(sk_writeset *set, const sk_view *view, sk_error *err);
void sk_writeset_free(sk_writeset *set);
void sk_writeset_clear(sk_writeset *set);

/* Add each row, and each entry, at most once. An entry with empty `cells` is erased. */
sk_status sk_writeset_add_row(sk_writeset *set, sk_slice key, sk_row_state before,
                              sk_row_state after, const sidekey_outcome *outcome, sk_error *err);
sk_status sk_writeset_add_entry(sk_writeset *set, size_t index, sk_slice key, sk_slice cells,
                                sk_error *err);
sk_status sk_writeset_add_plan(sk_writeset *set, const sk_planner *planner, sk_error *err);

/* Applies the set and commits it. */
sk_status sk_writeset_commit(sk_writeset *set, sk_error *err);

/* For a set of entries alone, each right by itself: applies them, committing as often as memory
 * asks, but leaves the last transaction to the caller. Progress is reported on `subject`. */
sk_status sk_writeset_apply_entries(sk_writeset *set, const char *subject, sk_error *err);

#endif
