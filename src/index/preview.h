/* Folds sorted changes over the rows as they are now, without writing anything. */
#ifndef SK_INDEX_PREVIEW_H
#define SK_INDEX_PREVIEW_H

#include "catalog/db.h"
#include "core/change.h"
#include "io/sorter.h"

/* The refusal with the lowest tag so far. No change from that tag on counts. */
typedef struct sk_refusal {
    bool found;
    uint64_t tag;
    sk_error error;
} sk_refusal;

/* Folds one packed change, unless a refusal shuts it out. Notes if it is refused itself. */
sk_status sk_fold_unless_refused(sk_folder *folder, sk_refusal *refusal, sk_slice packed,
                                 sk_error *err);

/* Reports the refusal as a commit's result. */
sk_status sk_refusal_report(sidekey_outcome *outcome, const sk_refusal *refusal, sk_error *err);

typedef sk_status sk_row_visitor(void *context, const sk_folder *row, sk_error *err);

/* Calls `visit`, if it is not NULL, for each row after its last change. Rows come in key order, so
 * once a refusal is found, some that were visited before may have had changes that follow it. */
sk_status sk_preview(sk_refusal *refusal, const sk_view *view, sk_sorter *changes,
                     sk_row_visitor *visit, void *context, sk_error *err);

#endif
