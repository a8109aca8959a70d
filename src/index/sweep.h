/* Reads a whole table and yields the entries that its rows should have. Building an index and
 * verifying one differ only in what they do with those. */
#ifndef SK_INDEX_SWEEP_H
#define SK_INDEX_SWEEP_H

#include "catalog/db.h"
#include "core/plan.h"

typedef struct sk_sweep {
    const sk_view *view;
    const char *subject;  /* for progress reports */
    const sk_index *only; /* with `inspect`, as for sk_planner_init() */
    bool inspect;
    /* Called for each row, in key order, with its entries and bad values in `plan`. */
    sk_status (*visit)(void *context, const sk_row *row, const sk_planner *plan, sk_error *err);
    void *context;
} sk_sweep;

sk_status sk_sweep_run(const sk_sweep *sweep, sk_error *err);

#endif
