/* A stored row as the write plan takes it. */
#ifndef SK_STORE_STATE_H
#define SK_STORE_STATE_H

#include "core/plan.h"
#include "core/stamp.h"
#include "store/store.h"

/* On a cluster, the row was read with its history. */
static inline sk_row_state sk_state_of(const sk_row *row)
{
    sk_row_state state = {.exists = row->exists, .cells = row->cells};
    if (row->history) {
        state.times = row->history->times;
        state.lingers = row->history->others || sk_stamp_is_live(row->history->stamp);
    }
    return state;
}

/* Plans the entries that a row should have. */
static inline sk_status sk_plan_row(sk_planner *planner, const sk_row *row, sk_error *err)
{
    return sk_plan(planner, row->key, (sk_row_state){0}, sk_state_of(row), err);
}

#endif
