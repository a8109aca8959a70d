/* The write plan for a table whose cells expire, told from the cells that a reader sees. Each of
 * those is its cell's one prospect, and sure. */
#include "core/cells.h"
#include "core/future.h"

static sk_status future_of(sk_future *future, sk_planner *planner, sk_row_state row, sk_error *err)
{
    *future = SK_NO_FUTURE;
    if (!row.exists) return SIDEKEY_OK;
    size_t count = planner->table->stored.cell_count;
    sk_prospects *cells = sk_arena_new(&planner->kept, sk_prospects, count);
    sk_prospect *prospects = sk_arena_new(&planner->kept, sk_prospect, count);
    if (!cells || !prospects) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        sk_slice value;
        if (sk_cells_take(&value, &row.cells) != SK_CELL_SET) continue;
        int64_t ttl_ms = planner->table->ttl_ms[i];
        int64_t expiry = ttl_ms ? sk_expiry_of(row.times[i], ttl_ms) : SK_NEVER;
        prospects[i] = (sk_prospect){value, expiry, true};
        cells[i] = (sk_prospects){&prospects[i], 1};
        future->end = SK_MAX(future->end, expiry);
    }
    future->cells = cells;
    future->lasts = future->end == SK_NEVER;
    if (row.lingers) future->end = SK_NEVER;
    return sk_future_finish(future, planner, err);
}

sk_status sk_plan_expiring(sk_planner *planner, sk_slice row_key, sk_row_state before,
                           sk_row_state after, sk_error *err)
{
    sk_future old, new;
    sk_arena_reset(&planner->kept);
    SK_TRY(future_of(&old, planner, before, err));
    SK_TRY(future_of(&new, planner, after, err));
    return sk_plan_futures(planner, row_key, &old, &new, false, err);
}
