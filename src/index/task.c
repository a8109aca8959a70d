#include "index/task.h"

#include <inttypes.h>

#include "base/hash.h"
#include "catalog/journal.h"
#include "core/entry.h"
#include "index/finding.h"
#include "index/journal_replay.h"
#include "index/repair.h"
#include "index/sweep.h"
#include "index/verify.h"
#include "store/cluster.h"

enum {
    OVERLAP_MS = 5 * 60 * 1000, /* of two incremental verifies, for clocks that differ */
    SKIPS_PER_ROW = 10,         /* a server skips so many for a sample at the price of one read */
    FAULTS_NAMED = 10,          /* in each stretch */
    SORTER_MEMORY = 16 << 20,
};

typedef struct runner {
    sk_task task;
    const sk_view *view;
    const sk_index *index;
    const sk_schedule *schedule;
    sk_page page;
    sk_stretch stretch;
    sk_pace pace;
    sidekey_report report; /* of this stretch */
    unsigned named;
    sk_sorter *suspects;
} runner;

static uint64_t wall_ms_of(const sk_view *view)
{
    return (uint64_t)view->session->ops->cluster->wall_ms(view->db->store);
}

bool sk_task_is_due(sk_task task, const sk_page *page, const sk_index *index,
                    const sk_schedule *schedule, uint64_t wall_ms)
{
    if (task == SK_TASK_JOURNAL && !sk_has_journal(index)) return false;
    if (task == SK_TASK_PENDING && (sk_index_is_async(index) || sk_index_is_local(index)))
        return false;
    if (wall_ms - page->failed_at < schedule->mend_ms) return false;
    uint64_t period = task == SK_TASK_FULL     ? schedule->full_ms
                      : sk_task_verifies(task) ? schedule->verify_ms
                                               : schedule->mend_ms;
    /* Somewhat early, or a daily run would start later each night, and at last miss its window. */
    return page->current.started || wall_ms - page->last.started >= period - period / 10;
}

/* The time `span` before the last run began or, if this is the first, `first_span` before now. */
static int64_t look_back(const runner *self, uint64_t span, uint64_t first_span)
{
    const sk_page *page = &self->page;
    int64_t time = page->last.started ? (int64_t)(page->last.started - span)
                                      : (int64_t)(page->current.started - first_span);
    return SK_MAX(time, 2); /* above the entries of a build */
}

/* ---- Verifying ------------------------------------------------------------------------------- */

static void name_fault(void *context, const sidekey_finding *finding)
{
    runner *self = context;
    if (sk_is_fault(finding->verdict) && self->named++ < FAULTS_NAMED)
        sk_db_notice(self->view->db, "Repairing index %s: %s entry for row %s", finding->subject,
                     sidekey_verdict_name(finding->verdict), finding->key);
}

static sk_status pay_for_skips(runner *self, double rows, sk_error *err)
{
    for (size_t left = (size_t)SK_MIN(rows, SK_LONGEST_STRETCH), stride; left; left -= stride) {
        stride = sk_pace_stride(&self->pace, left);
        SK_TRY(sk_pace_advance(&self->pace, stride, err));
    }
    return SIDEKEY_OK;
}

static sk_status verify(runner *self, sk_error *err)
{
    sidekey_verify_options options = {.repair = true, .found = name_fault, .context = self};
    if (self->task == SK_TASK_RECENT)
        options.since = look_back(self, OVERLAP_MS, self->schedule->verify_ms + OVERLAP_MS);
    if (self->task == SK_TASK_SAMPLE) options.sample = self->schedule->sample;
    double surcharge = options.sample ? (1 / options.sample - 1) / SKIPS_PER_ROW : 0;
    self->stretch.length = (size_t)((double)self->stretch.length / (1 + surcharge)) + 1;
    SK_TRY(sk_verify_stretch(&self->report, self->view, self->index, &options, &self->pace, err));
    return pay_for_skips(self, (double)self->stretch.read * surcharge, err);
}

/* ---- Pending entries ------------------------------------------------------------------------- */

static sk_status suspect_old(void *context, const sk_row *entries, size_t count, sk_error *err)
{
    runner *self = context;
    int64_t horizon = (int64_t)(self->page.current.started - self->schedule->mend_ms);
    self->report.entries += count;
    for (const sk_row *entry = entries; entry < entries + count; entry++) {
        if (!(sk_entry_flags(entry->cells) & SK_ENTRY_PENDING) || entry->history->newest > horizon)
            continue;
        self->report.pending++;
        SK_TRY(sk_suspect(self->suspects, self->view->table, self->index, entry->key, err));
    }
    return SIDEKEY_OK;
}

static sk_status mend_pending(runner *self, sk_error *err)
{
    const sk_view *view = self->view;
    sk_sweep sweep = {.session = view->session,
                      .pace = &self->pace,
                      .scan = {.table = &self->index->stored,
                               .history = true,
                               .since = look_back(self, self->schedule->mend_ms, SK_GRACE_MS)},
                      .visit = suspect_old,
                      .context = self};
    SK_TRY(sk_sorter_open(&self->suspects, SORTER_MEMORY, view->db->store->spill_folder, err));
    sk_pace_begin(&self->pace, "looking for pending entries", 0, 0);
    SK_TRY(sk_sweep_table(&sweep, err));
    return self->report.pending ? sk_repair_beside(view, self->suspects, err) : SIDEKEY_OK;
}

/* ---- Stretches ------------------------------------------------------------------------------- */

static void add_report(sk_task_run *run, const sidekey_report *report)
{
    run->rows += report->rows;
    run->entries += report->entries;
    run->missing += report->missing;
    run->orphans += report->orphans;
    run->stale += report->stale;
    run->pending += report->pending;
    run->repaired += report->repaired;
}

static void tell_of_end(const runner *self)
{
    const sk_task_run *run = &self->page.last;
    const sidekey_db *db = self->view->db;
    const char *name = self->index->name;
    if (sk_task_verifies(self->task))
        sk_db_notice(db,
                     "The %s of index %s checked %" PRIu64 " rows and %" PRIu64
                     " entries, and repaired %" PRIu64 " faults",
                     sk_task_name(self->task), name, run->rows, run->entries, run->repaired);
    else if (self->task == SK_TASK_JOURNAL && run->entries)
        sk_db_notice(db, "Replayed %" PRIu64 " journaled entries of index %s", run->entries, name);
    else if (run->pending)
        sk_db_notice(db, "Repaired %" PRIu64 " pending entries of index %s", run->pending, name);
}

static sk_status read_stretch(runner *self, sk_error *err)
{
    if (sk_task_verifies(self->task)) return verify(self, err);
    if (self->task == SK_TASK_PENDING) return mend_pending(self, err);
    return sk_journal_sweep(&self->report.entries, self->view, self->index, true, &self->pace, err);
}

static uint64_t place_of(const sk_page *page)
{
    return sk_hash(page->position, SK_STAGE_OVER * page->current.started + page->stage);
}

static sk_status advance(runner *self, sk_bookmark *bookmark, sk_error *err)
{
    sk_page *page = &self->page;
    sk_stretch *stretch = &self->stretch;
    if (!page->current.started) {
        page->current.started = wall_ms_of(self->view);
        page->stage = sk_task_verifies(self->task) ? SK_STAGE_ROWS : SK_STAGE_ENTRIES;
    }
    stretch->stage = (enum sk_stage)page->stage;
    stretch->length = SK_MIN(self->view->db->options.rows_per_second, SK_LONGEST_STRETCH);
    sk_buf_add(&stretch->position, bookmark->page == place_of(page)
                                       ? sk_buf_slice(&bookmark->position)
                                       : page->position);
    SK_TRY(sk_buf_check(&stretch->position, err));
    SK_TRY(read_stretch(self, err));

    add_report(&page->current, &self->report);
    page->stage = stretch->stage;
    page->position = sk_buf_slice(sk_may_be_guarded(self->view->session) ? &stretch->boundary
                                                                         : &stretch->position);
    page->failed_at = 0;
    page->failure = (sk_slice){0};
    if (stretch->stage >= SK_STAGE_OVER) {
        page->last = page->current;
        page->last.ended = wall_ms_of(self->view);
        page->current = (sk_task_run){0};
    }
    SK_TRY(sk_logbook_write(self->view->session, self->index, self->task, page, err));
    sk_buf earlier = bookmark->position;
    *bookmark = (sk_bookmark){place_of(page), stretch->position};
    stretch->position = earlier;
    if (!page->current.started) tell_of_end(self);
    return SIDEKEY_OK;
}

sk_status sk_task_advance(sk_task task, const sk_page *page, sk_bookmark *bookmark,
                          const sk_view *view, const sk_index *index, const sk_schedule *schedule,
                          sk_error *err)
{
    runner self = {task, view, index, schedule, *page};
    self.pace = (sk_pace){.db = view->db, .subject = index->name, .stretch = &self.stretch};
    sk_status status = advance(&self, bookmark, err);
    sk_stretch_free(&self.stretch);
    sk_sorter_close(self.suspects);
    return status;
}

void sk_task_record_failure(sk_task task, const sk_page *page, const sk_view *view,
                            const sk_index *index, const char *message)
{
    sk_page failed = *page;
    sk_error ignored;
    failed.failed_at = wall_ms_of(view);
    failed.failure =
        sk_slice_str(sk_may_be_guarded(view->session) ? "the daemon's log has the cause" : message);
    sk_logbook_write(view->session, index, task, &failed, &ignored);
}
