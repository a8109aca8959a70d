/* Reads all of a stored table, several regions at once, in no order among them. */
#ifndef SK_INDEX_SWEEP_H
#define SK_INDEX_SWEEP_H

#include "core/plan.h"
#include "index/pace.h"

enum { SK_SWEEP_BATCH = 1024 };

typedef sk_status sk_rows_visitor(void *context, const sk_row *rows, size_t count, sk_error *err);

typedef struct sk_sweep {
    sk_session *session;
    sk_pace *pace;
    sk_scan scan;               /* all but its ranges */
    const sk_key_range *within; /* if set, all that sk_sweep_cover() covers */
    /* The ranges to read, whose starts advance as they are. See sk_sweep_cover(). */
    struct sk_sweep_range {
        sk_buf start, end;
        sk_buf origin; /* the start that it was added with */
        bool done;
    } * ranges;
    size_t range_count;
    /* Called with each batch of rows, before its range advances past them. */
    sk_rows_visitor *visit;
    void *context;
} sk_sweep;

/* Adds ranges that cover the table: one for each region, or for each few if it has very many. */
sk_status sk_sweep_cover(sk_sweep *sweep, sk_error *err);
sk_status sk_sweep_add_range(sk_sweep *sweep, sk_key_range range, sk_error *err);

/* Has the scan read only the cells that the planner's one index needs, if no row without them has
 * an entry, and if that leaves out enough to pay. The planner must outlive the sweep. */
sk_status sk_sweep_narrow(sk_sweep *sweep, sk_planner *planner, sk_error *err);

sk_status sk_sweep_run(sk_sweep *sweep, sk_error *err);
void sk_sweep_free(sk_sweep *sweep);

/* All three: covers the table, runs, and frees. If the pace has a stretch, it reads only that, and
 * moves it on. */
sk_status sk_sweep_table(sk_sweep *sweep, sk_error *err);

#endif
