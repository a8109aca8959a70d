#include "index/conditional.h"

#include "core/cells.h"
#include "index/preview.h"
#include "index/protocol_commit.h"
#include "index/repair.h"
#include "index/rules.h"
#include "store/cluster.h"
#include "store/state.h"

enum { MEND_MEMORY = 4 << 20 };

/* The changes to one job's row, and what its last attempt made of them. */
typedef struct row_changes {
    const sk_record *records;
    size_t count;
    sidekey_outcome outcome;
    bool conflicted;
} row_changes;

typedef struct committer {
    const sk_conditional *commit;
    sidekey_outcome *outcome;
    sk_refusal refusal;
    sk_folder folder;
    sk_buf touched[2];
    sk_arena arena; /* for one batch */
    row_changes *rows;
    uint64_t rows_met, rows_found; /* so far: whether to expect that a row exists */
} committer;

static sk_status fold_row(sk_intent *intent, committer *self, row_changes *changes,
                          sk_row_state row, sk_refusal *refusal, sk_error *err)
{
    sk_folder *folder = &self->folder;
    sk_fold_start(folder, changes->records->key, row);
    for (size_t i = 0; i < changes->count; i++) {
        uint64_t applied = folder->outcome.applied;
        SK_TRY(sk_fold_unless_refused(folder, refusal, changes->records[i].value, err));
        if (folder->outcome.applied == applied) continue;
        sk_change change = sk_change_unpack(changes->records[i].value);
        intent->computed |= change.guard && change.action != SIDEKEY_DELETE;
        sk_buf *touched = &self->touched[applied % 2];
        sk_buf_clear(touched);
        sk_cells_apply(touched, intent->touched, change.cells);
        SK_TRY(sk_buf_check(touched, err));
        intent->touched = sk_buf_slice(touched);
    }
    changes->outcome = folder->outcome;
    changes->conflicted = folder->conflicted;
    intent->writes = folder->outcome.applied > 0;
    intent->after = folder->after;
    return SIDEKEY_OK;
}

static sk_status decide(sk_intent *intent, void *context, size_t job, const sk_row *row,
                        sk_planner *planner, sk_error *err)
{
    (void)planner;
    committer *self = context;
    return fold_row(intent, self, &self->rows[job], sk_state_of(row), &self->refusal, err);
}

/* ---- Writes without a read ------------------------------------------------------------------- */

static bool only_set_cells(const row_changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        sk_change change = sk_change_unpack(changes->records[i].value);
        if (change.action != SIDEKEY_UPSERT || change.guard ||
            !sk_cells_have(change.cells, SK_CELL_SET) ||
            sk_cells_have(change.cells, SK_CELL_ERASED))
            return false;
    }
    return true;
}

static bool expects_new_row(const committer *self, const row_changes *changes)
{
    sidekey_action action = sk_change_unpack(changes->records->value).action;
    return (action == SIDEKEY_INSERT || action == SIDEKEY_ENSURE || action == SIDEKEY_IGNORE) &&
           2 * self->rows_found <= self->rows_met;
}

static sk_status guess(sk_intent *intent, void *context, size_t job, sk_error *err)
{
    committer *self = context;
    row_changes *changes = &self->rows[job];
    intent->blind = !self->folder.required.count && only_set_cells(changes);
    if (!intent->blind && !expects_new_row(self, changes)) return SIDEKEY_OK;
    sk_refusal refusal = self->refusal; /* only the real row can refuse a change */
    SK_TRY(fold_row(intent, self, changes, (sk_row_state){0}, &refusal, err));
    if (refusal.found != self->refusal.found || refusal.tag != self->refusal.tag)
        intent->writes = false;
    intent->writes &= intent->after.exists; /* or nothing would be sent to test the guess */
    return SIDEKEY_OK;
}

static sk_status count_row(void *context, const sk_folder *row, sk_error *err)
{
    (void)err;
    committer *self = context;
    self->rows_met++;
    self->rows_found += row->before.exists;
    return SIDEKEY_OK;
}

/* ---- Writes that outlast their lease --------------------------------------------------------- */

static sk_status suspect_missed(sk_sorter *suspects, const sk_protocol *batch,
                                const sk_table *known, sk_planner *planner, sk_error *err)
{
    const sk_table *table = batch->view->table;
    for (const sk_job *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        if (job->state == SK_JOB_OPEN || job->state == SK_JOB_NOTHING) continue;
        const sk_row_state states[] = {job->before, job->after};
        for (size_t i = 0; i < SK_COUNT(states); i++) {
            SK_TRY(sk_plan(planner, job->key, (sk_row_state){0}, states[i], err));
            for (size_t j = 0; j < planner->step_count; j++) {
                const sk_index *index = &table->indexes[planner->steps[j].index];
                if (!sk_table_find_maintained(known, index->stored.id))
                    SK_TRY(sk_suspect(suspects, table, index, planner->steps[j].key, err));
            }
        }
    }
    return SIDEKEY_OK;
}

/* A blind write does not know which entries it retired. It is made only where no index is in
 * `client` mode, so any that is now was missed. */
static sk_status check_mendable(const sk_protocol *batch, sk_error *err)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->jobs[i].blind && sk_has_client_index(batch->view->table))
            return sk_fail(err, SIDEKEY_UNAVAILABLE,
                           "the write took longer than the table's lease");
    return SIDEKEY_OK;
}

/* A commit that took longer than the lease may have landed behind the build of an index that it did
 * not know. Before it is acknowledged, its rows' entries in such an index are repaired. */
static sk_status mend(const sk_protocol *batch, const sk_table *known, uint64_t known_at,
                      sk_error *err)
{
    sk_view *view = batch->view;
    sk_store *store = view->db->store;
    if (store->ops->cluster->steady_ms(store) - known_at < known->lease_ms ||
        !sk_keeps_rule(SK_RULE_LATE_WRITE))
        return SIDEKEY_OK;
    sk_status status = sk_view_renew(view, SK_CACHED, err);
    if (status) return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
    if (view->table->revision == known->revision) return SIDEKEY_OK;
    SK_TRY(check_mendable(batch, err));

    sk_sorter *suspects = NULL;
    sk_planner planner;
    status = sk_planner_init(&planner, view->table, NULL, false, err);
    planner.mode = SK_MAINTENANCE_CLIENT; /* the coprocessor sees a write when it lands */
    if (!status) status = sk_sorter_open(&suspects, MEND_MEMORY, store->spill_folder, err);
    if (!status) status = suspect_missed(suspects, batch, known, &planner, err);
    sk_planner_free(&planner);
    if (!status) status = sk_repair(view, suspects, err);
    sk_sorter_close(suspects);
    return status;
}

/* ---- Batches --------------------------------------------------------------------------------- */

/* Returns how many jobs wrote, or may have. */
static size_t tally(committer *self, const sk_protocol *batch)
{
    size_t written = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const row_changes *row = &self->rows[i];
        const sk_job *job = &batch->jobs[i];
        written += job->state != SK_JOB_OPEN && job->state != SK_JOB_NOTHING;
        if (job->state != SK_JOB_DONE && job->state != SK_JOB_NOTHING) continue;
        self->rows_met++;
        self->rows_found += row->outcome.skipped || row->outcome.replaced;
        self->outcome->applied += row->outcome.applied;
        self->outcome->replaced += row->outcome.replaced;
        self->outcome->skipped += row->outcome.skipped;
        /* A row that a statement met twice has two changes, of which one applying is enough. */
        if (row->conflicted && !row->outcome.applied)
            sk_buf_add_sized(self->commit->conflicts, job->key);
    }
    return written;
}

static sk_status commit_batch(committer *self, const sk_record *records, size_t count,
                              sk_error *err)
{
    sk_view *view = self->commit->view;
    sk_arena_reset(&self->arena);
    sk_protocol batch = {.view = view,
                         .arena = &self->arena,
                         .decide = decide,
                         .guess = guess,
                         .context = self,
                         .jobs = sk_arena_new(&self->arena, sk_job, count)};
    self->rows = sk_arena_new(&self->arena, row_changes, count);
    if (self->arena.failed) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (!i || !sk_slice_equal(records[i].key, records[i - 1].key)) {
            self->rows[batch.count].records = &records[i];
            batch.jobs[batch.count++].key = records[i].key;
        }
        self->rows[batch.count - 1].count++;
    }

    const sk_table *known = sk_table_retain(view->table);
    uint64_t known_at = view->read_at;
    sk_status status = sk_protocol_run(&batch, err);
    sk_error late;
    if (tally(self, &batch) && mend(&batch, known, known_at, &late)) {
        if (!status) *err = late;
        if (status != SIDEKEY_OUTCOME_UNKNOWN)
            sk_error_prefix(err,
                            "rows were written, but an index that was created meanwhile, if any, "
                            "may lack them until verify --repair");
        status = err->status = SIDEKEY_OUTCOME_UNKNOWN;
    }
    sk_table_release(known);
    return status ? status : sk_buf_check(self->commit->conflicts, err);
}

static bool must_stop(const committer *self)
{
    return self->refusal.found && self->commit->on_refusal == SIDEKEY_APPLY_NONE;
}

static sk_status commit_all(committer *self, const sk_table *table, sk_error *err)
{
    const sk_conditional *commit = self->commit;
    uint64_t done = 0, total = sk_sorter_count(commit->changes);
    SK_TRY(sk_folder_init(&self->folder, table, err));
    if (commit->refusable && total > 1)
        SK_TRY(sk_preview(&self->refusal, commit->view, commit->changes, count_row, self, err));
    SK_TRY(sk_sorter_rewind(commit->changes, err));
    const sk_record *records = NULL;
    for (size_t left = 0; done < total && !must_stop(self);) {
        if (!left) SK_TRY(sk_sorter_read(&records, &left, commit->changes, err));
        size_t count = SK_MIN(left, SK_PROTOCOL_BATCH);
        SK_TRY(commit_batch(self, records, count, err));
        records += count;
        left -= count;
        done += count;
        if (done < total)
            SK_TRY(sk_db_progress(commit->view->db, table->name, "writing", done, total, err));
    }
    return sk_refusal_report(self->outcome, &self->refusal, err);
}

sk_status sk_commit_conditional(sidekey_outcome *outcome, const sk_conditional *commit,
                                sk_error *err)
{
    committer self = {.commit = commit, .outcome = outcome};
    const sk_table *table = sk_table_retain(commit->view->table); /* the view's may be replaced */
    sk_status status = commit_all(&self, table, err);
    sk_folder_free(&self.folder);
    sk_table_release(table);
    sk_buf_free(&self.touched[0]);
    sk_buf_free(&self.touched[1]);
    sk_arena_free(&self.arena);
    return status;
}
