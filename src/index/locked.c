#include "index/locked.h"

#include "index/preview.h"
#include "index/writeset.h"

typedef struct committer {
    sk_planner planner;
    sk_writeset set;
    uint64_t skipped;
    sk_buf *conflicts;
} committer;

static sk_status plan_row(void *context, const sk_folder *row, sk_error *err)
{
    committer *self = context;
    self->skipped += row->outcome.skipped;
    if (row->conflicted || row->vanished) sk_buf_add_sized(self->conflicts, row->key);
    SK_TRY(sk_buf_check(self->conflicts, err));
    if (!row->outcome.applied) return SIDEKEY_OK;
    SK_TRY(sk_writeset_add_row(&self->set, row->key, row->before, row->after, &row->outcome, err));
    SK_TRY(sk_plan(&self->planner, row->key, row->before, row->after, err));
    return sk_writeset_add_plan(&self->set, &self->planner, err);
}

static sk_status commit(sidekey_outcome *outcome, committer *self, const sk_view *view,
                        sk_sorter *changes, sidekey_on_refusal on_refusal, sk_error *err)
{
    sk_refusal refusal;
    refusal.found = false;
    SK_TRY(sk_planner_init(&self->planner, view->table, NULL, false, err));
    SK_TRY(sk_writeset_init(&self->set, view, err));
    SK_TRY(sk_preview(&refusal, view, changes, plan_row, self, err));
    if (self->conflicts->size) return SIDEKEY_OK;
    if (refusal.found) {
        if (on_refusal == SIDEKEY_APPLY_NONE) return sk_refusal_report(outcome, &refusal, err);
        self->skipped = 0;
        sk_writeset_clear(&self->set);
        SK_TRY(sk_preview(&refusal, view, changes, plan_row, self, err));
    }
    sk_sorter_clear(changes);
    sk_status status = sk_writeset_commit(&self->set, err);
    *outcome = self->set.durable;
    outcome->skipped = self->skipped;
    return status ? status : sk_refusal_report(outcome, &refusal, err);
}

sk_status sk_commit_locked(sidekey_outcome *outcome, sk_buf *conflicts, const sk_view *view,
                           sk_sorter *changes, sidekey_on_refusal on_refusal, sk_error *err)
{
    committer self = {.conflicts = conflicts};
    sk_status status = commit(outcome, &self, view, changes, on_refusal, err);
    sk_planner_free(&self.planner);
    sk_writeset_free(&self.set);
    return status;
}
