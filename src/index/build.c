#include "index/build.h"

#include <inttypes.h>
#include <stdio.h>

#include "catalog/questions.h"
#include "core/entry.h"
#include "core/versions.h"
#include "index/finding.h"
#include "index/freight.h"
#include "index/reconcile.h"
#include "index/rules.h"
#include "index/search_verify.h"
#include "index/spread.h"
#include "index/ticket.h"
#include "index/trail.h"
#include "index/verify.h"
#include "index/writeset.h"
#include "search/bulk.h"
#include "store/cluster.h"
#include "store/state.h"

enum {
    BUILD_VERSION = 1, /* below every live write, so that what a build read never undoes one */
    CHECKPOINT_MS = 1000,
};

typedef struct builder {
    const sk_view *view;
    const sk_index *index;
    char subject[SK_MAX_NAME + 8];
    sk_pace pace;
    sk_sweep sweep;
    sk_planner planner;
    uint64_t bad_values;
    sidekey_finding first_bad;
    sk_arena lasting;

    sk_writeset set; /* with transactions */

    sk_freight freight;   /* on a cluster */
    uint64_t rows_aboard; /* read since its last delivery */
    sk_tally built;       /* zeroed unless it can stand in for a second scan */
    sk_checkpoint *checkpoint;
    uint64_t saved_at;

    int64_t ticket; /* for an asynchronous index: taken before any row is read */
    sk_entry_batch trails;
    sk_arena of_trails;
    sk_buf trail;
} builder;

static sk_status start(builder *self, const sk_view *view, const sk_index *index, sk_error *err)
{
    *self = (builder){.view = view, .index = index};
    snprintf(self->subject, sizeof self->subject, "build %s", index->name);
    self->pace = (sk_pace){.db = view->db, .subject = self->subject, .context = self};
    self->sweep = (sk_sweep){
        .session = view->session,
        .pace = &self->pace,
        .scan = {.table = &view->table->stored, .history = view->table->ttl_ms != NULL},
        .context = self,
    };
    /* The coprocessor shows what a scan cannot: hidden versions, and the TTLs of single cells. */
    if (view->session->ops->cluster && sk_index_is_coprocessed(index))
        self->sweep.scan.question = sk_slice_str(SK_ASK_VERSIONS);
    return sk_planner_init(&self->planner, view->table, index, false, err);
}

static sk_status finish(builder *self, sk_status status)
{
    if (!status && self->bad_values && !self->lasting.failed)
        sk_db_notice(self->view->db,
                     "index %s: %" PRIu64 " bad value%s read as NULL (verify lists all); "
                     "the first is column %s of row '%s': %s",
                     self->index->name, self->bad_values, self->bad_values == 1 ? "" : "s",
                     self->first_bad.subject, self->first_bad.key, self->first_bad.detail);
    sk_sweep_free(&self->sweep);
    sk_planner_free(&self->planner);
    sk_arena_free(&self->lasting);
    sk_writeset_free(&self->set);
    sk_freight_free(&self->freight);
    sk_tally_free(&self->built);
    sk_entry_batch_free(&self->trails);
    sk_arena_free(&self->of_trails);
    sk_buf_free(&self->trail);
    return status;
}

/* Turns a row that came as its versions into the likeliest one, and plans for all that it may be.
 */
static sk_status plan_versions(builder *self, sk_row *row, sk_row_history *history, sk_error *err)
{
    sk_versions all;
    sk_arena_reset(&self->planner.kept);
    SK_TRY(sk_versions_read(&all, &self->planner, row->cells, (sk_slice){0}, NULL, err));
    *history = (sk_row_history){.newest = all.newest_put};
    row->cells = all.future.likely.cells;
    row->history = self->view->table->ttl_ms ? history : NULL;
    sk_status status =
        sk_plan_futures(&self->planner, row->key, &SK_NO_FUTURE, &all.future, false, err);
    if (status != SIDEKEY_LIMIT) return status;
    return sk_fail(err, status,
                   "a row has too many old versions that may come back: major-compact the table, "
                   "and build again");
}

/* Sets *newest as in a row's history if its table has a TTL, and otherwise to 0. */
static sk_status plan_row(int64_t *newest, builder *self, sk_row row, sk_error *err)
{
    const sk_planner *plan = &self->planner;
    sk_row_history history;
    SK_TRY(self->sweep.scan.question.size ? plan_versions(self, &row, &history, err)
                                          : sk_plan_row(&self->planner, &row, err));
    *newest = row.history ? row.history->newest : 0;
    if (plan->bad_count && !self->bad_values) {
        size_t column = 0;
        while (!sk_columns_has(&plan->bad, column))
            column++;
        self->first_bad = sk_find_bad_value(&self->lasting, plan->table, column, &row);
    }
    self->bad_values += plan->bad_count;
    return SIDEKEY_OK;
}

/* ---- With transactions ----------------------------------------------------------------------- */

static sk_status gather_entries(void *context, const sk_row *rows, size_t count, sk_error *err)
{
    builder *self = context;
    for (size_t i = 0; i < count; i++) {
        int64_t newest;
        SK_TRY(plan_row(&newest, self, rows[i], err));
        SK_TRY(sk_writeset_add_plan(&self->set, &self->planner, err));
    }
    return SIDEKEY_OK;
}

static sk_status build_locked(builder *self, sk_error *err)
{
    self->sweep.visit = gather_entries;
    sk_pace_begin(&self->pace, "reading rows", 0, 0);
    SK_TRY(sk_writeset_init(&self->set, self->view, err));
    SK_TRY(sk_sweep_cover(&self->sweep, err));
    SK_TRY(sk_sweep_run(&self->sweep, err));
    return sk_writeset_apply_entries(&self->set, self->subject, err);
}

sk_status sk_build_locked(const sk_view *view, const sk_index *index, sk_error *err)
{
    builder self;
    sk_status status = start(&self, view, index, err);
    return finish(&self, status ? status : build_locked(&self, err));
}

/* ---- On a cluster ---------------------------------------------------------------------------- */

/* A hint may take its row's time, as it decides nothing. It must, where its table has a TTL. */
static int64_t version_of(const builder *self, int64_t newest, sk_slice cells)
{
    if (self->ticket) return sk_hint_version(self->ticket, newest);
    if (!sk_keeps_rule(SK_RULE_BUILD_VERSION))
        return self->view->session->ops->cluster->wall_ms(self->view->db->store);
    return sk_entry_flags(cells) ? SK_MAX(newest, BUILD_VERSION) : BUILD_VERSION;
}

static void add_trail(builder *self, sk_slice row_key)
{
    size_t place = (size_t)(self->index - self->view->table->indexes);
    self->trail.size = 0;
    sk_trail_add_cells(&self->trail, &self->planner, place, row_key);
    if (self->trail.size)
        sk_entry_batch_add(&self->trails, place, row_key,
                           sk_arena_copy(&self->of_trails, sk_buf_slice(&self->trail)),
                           self->ticket);
}

static sk_status put_trails(builder *self, sk_error *err)
{
    if (self->trail.failed || self->of_trails.failed) return sk_no_memory(err);
    self->trails.to_trails = true;
    SK_TRY(sk_entry_batch_send(&self->trails, self->view, SK_DURABLY, err));
    sk_arena_reset(&self->of_trails);
    return SIDEKEY_OK;
}

static sk_status ship_entries(void *context, const sk_row *rows, size_t count, sk_error *err)
{
    builder *self = context;
    const sk_planner *plan = &self->planner;
    self->rows_aboard += count;
    for (size_t i = 0; i < count; i++) {
        int64_t newest;
        SK_TRY(plan_row(&newest, self, rows[i], err));
        for (const sk_index_step *step = plan->steps; step < plan->steps + plan->step_count;
             step++) {
            SK_TRY(sk_freight_add(&self->freight, step->key, step->cells,
                                  version_of(self, newest, step->cells), err));
            if (self->built.sums)
                SK_TRY(sk_tally_add(&self->built, SK_EXPECTED, step->index, step->key, step->cells,
                                    err));
        }
        if (self->index->trail.name) add_trail(self, rows[i].key);
    }
    return self->index->trail.name ? put_trails(self, err) : SIDEKEY_OK;
}

/* The rows are planned only to count their bad values. */
static sk_status ship_documents(void *context, const sk_row *rows, size_t count, sk_error *err)
{
    builder *self = context;
    int64_t newest;
    for (size_t i = 0; i < count; i++)
        SK_TRY(plan_row(&newest, self, rows[i], err));
    sk_remote remote = sk_remote_of(self->view->db, self->view->table, self->index);
    sk_refusals refusals; /* the verify at the end meets them again, and tells */
    SK_TRY(sk_bulk_write(&refusals, &remote, rows, count, self->ticket, err));
    self->checkpoint->rows += count;
    return SIDEKEY_OK;
}

/* The sweep is ahead of what is stored while rows are aboard: the checkpoint then stays put. */
static const sk_sweep *progress_of(const builder *self)
{
    return self->rows_aboard || !self->sweep.ranges ? NULL : &self->sweep;
}

static sk_status save_checkpoint(builder *self, sk_error *err)
{
    sk_store *store = self->view->db->store;
    bool saved;
    SK_TRY(sk_checkpoint_save(&saved, self->checkpoint, progress_of(self), err));
    self->saved_at = store->ops->cluster->steady_ms(store);
    if (saved) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_CANCELLED,
                   "it was cancelled, dropped, or taken over by another process");
}

static sk_status keep_checkpoint(void *context, sk_error *err)
{
    builder *self = context;
    sk_store *store = self->view->db->store;
    bool due = store->ops->cluster->steady_ms(store) - self->saved_at >= CHECKPOINT_MS;
    return due ? save_checkpoint(self, err) : SIDEKEY_OK;
}

static sk_status deliver(builder *self, sk_error *err)
{
    SK_TRY(sk_freight_deliver(&self->freight, err));
    self->checkpoint->rows += self->rows_aboard;
    self->rows_aboard = 0;
    return SIDEKEY_OK;
}

/* Follows each batch of rows, once the sweep has moved past them. */
static sk_status deliver_if_due(void *context, sk_error *err)
{
    builder *self = context;
    if (!sk_freight_is_due(&self->freight)) return keep_checkpoint(self, err);
    bool is_round = self->freight.round;
    SK_TRY(deliver(self, err));
    return is_round ? save_checkpoint(self, err) : keep_checkpoint(self, err);
}

static sk_status sweep_rows(builder *self, sk_rows_visitor *visit, sk_error *err)
{
    self->sweep.visit = visit;
    SK_TRY(sk_sweep_narrow(&self->sweep, &self->planner, err));
    SK_TRY(sk_checkpoint_resume(self->checkpoint, &self->sweep, err));
    SK_TRY(save_checkpoint(self, err));
    sk_pace_begin(&self->pace, "reading rows", self->checkpoint->rows, 0);
    if (sk_index_is_async(self->index)) SK_TRY(sk_ticket_take(&self->ticket, self->view, err));
    if (!self->view->db->fleet || visit != ship_entries) return sk_sweep_run(&self->sweep, err);
    return sk_spread_build(&self->checkpoint->rows, &self->sweep, self->view, self->index,
                           self->ticket, err);
}

static sk_status build_search_index(builder *self, sk_error *err)
{
    self->pace.tick = keep_checkpoint;
    SK_TRY(sweep_rows(self, ship_documents, err));
    SK_TRY(save_checkpoint(self, err));
    return sk_search_verify_new_index(self->view, self->index, &self->pace, err);
}

static sk_status fill_index(builder *self, sk_error *err)
{
    self->pace.tick = keep_checkpoint;
    SK_TRY(sk_freight_init(&self->freight, self->view, self->index, self->pace, err));
    self->pace.tick = deliver_if_due;
    SK_TRY(sweep_rows(self, ship_entries, err));
    SK_TRY(deliver(self, err));
    self->pace.tick = keep_checkpoint;
    return save_checkpoint(self, err);
}

/* The coprocessor's drain leaves no write unseen, so a build that reads all the rows itself knows
 * what the index must hold. A client's write may come late, and only the rows can tell of that. */
static sk_status build_online(builder *self, sk_error *err)
{
    if (sk_index_is_search(self->index)) return build_search_index(self, err);
    bool knows_all =
        sk_index_is_coprocessed(self->index) && !self->checkpoint->rows && !self->view->db->fleet;
    if (knows_all) SK_TRY(sk_tally_init(&self->built, self->view->db->store->spill_folder, err));
    SK_TRY(fill_index(self, err));
    return sk_verify_new_index(self->view, self->index, knows_all ? &self->built : NULL,
                               &self->pace, err);
}

sk_status sk_build_online(const sk_view *view, const sk_index *index, sk_checkpoint *checkpoint,
                          sk_error *err)
{
    builder self;
    sk_status status = start(&self, view, index, err);
    self.checkpoint = checkpoint;
    if (!status) status = build_online(&self, err);
    if (status == SIDEKEY_CANCELLED) { /* by the user, if it is still ours */
        sk_error ignored;
        bool saved;
        checkpoint->owner = 0;
        sk_checkpoint_save(&saved, checkpoint, progress_of(&self), &ignored);
    }
    return finish(&self, status);
}

sk_status sk_build_range(uint64_t *rows, sk_sorter *entries, const sk_view *view,
                         const sk_index *index, sk_key_range range, int64_t ticket, sk_error *err)
{
    builder self;
    sk_status status = start(&self, view, index, err);
    self.ticket = ticket;
    self.freight.round = entries; /* which is never delivered */
    self.sweep.within = &range;
    self.sweep.visit = ship_entries;
    sk_pace_begin(&self.pace, "reading rows", 0, 0);
    if (!status) status = sk_sweep_narrow(&self.sweep, &self.planner, err);
    if (!status) status = sk_sweep_cover(&self.sweep, err);
    if (!status) status = sk_sweep_run(&self.sweep, err);
    *rows = self.rows_aboard;
    self.freight.round = NULL;
    return finish(&self, status);
}
