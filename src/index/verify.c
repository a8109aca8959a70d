#include "index/verify.h"

#include <inttypes.h>

#include "base/hash.h"
#include "catalog/journal.h"
#include "core/entry.h"
#include "index/confirm.h"
#include "index/finding.h"
#include "index/journal_replay.h"
#include "index/repair.h"
#include "index/search_verify.h"
#include "index/spread.h"
#include "index/wait.h"
#include "io/clock.h"
#include "store/state.h"
#include "store/stream.h"

enum {
    SUSPECT_MEMORY = 16 << 20,
    WAITS = 2, /* a second one, as a row may change and change back with nothing to show for it */
};

typedef struct verifier {
    const sk_view *view;
    const sk_index *only; /* NULL for every ready index */
    sidekey_verify_options options;
    sidekey_report *report;
    sk_pace *pace;
    bool partial;
    bool is_new;        /* the index is at the end of its build */
    bool is_share;      /* of a verify that is spread, ... */
    sk_key_range range; /* ... and then it reads only this */
    uint64_t sample_seed;
    sk_suspect_finder *find; /* NULL unless the caller chooses the suspects */
    void *context;

    sk_planner planner;
    size_t index;    /* the place of the one being read */
    sk_tally *tally; /* `own`, unless a build has tallied the rows */
    sk_tally own;
    sk_sorter *suspects, *repairs;
    sk_sorter
        *awaited; /* entries that the feed may yet bring, marked with their rows' fingerprints */
    unsigned waits;
    bool feed_is_stuck;
    sk_arena arena;
} verifier;

static bool checks(const verifier *self, const sk_index *index)
{
    return self->only ? index == self->only : index->state == SK_INDEX_READY;
}

static sk_status tell(verifier *self, sidekey_finding finding, sk_error *err)
{
    if (self->arena.failed) return sk_no_memory(err);
    if (self->options.found) self->options.found(self->options.context, &finding);
    sk_arena_reset(&self->arena);
    return SIDEKEY_OK;
}

/* A cluster's servers draw the sample. Elsewhere it is drawn here. */
static bool is_sampled(const verifier *self, sk_slice key)
{
    return !self->options.sample || self->view->session->ops->cluster ||
           (double)sk_hash(key, self->sample_seed) <= self->options.sample * (double)UINT64_MAX;
}

/* Whether the db's fleet does the sweeping, and sees to all that it finds. */
static bool is_spread(const verifier *self)
{
    return self->view->db->fleet && !self->partial;
}

static sk_status sweep(verifier *self, const sk_stored_table *table, sk_rows_visitor *visit,
                       sk_error *err)
{
    if (is_spread(self)) return SIDEKEY_OK;
    bool of_rows = table == &self->view->table->stored;
    sk_sweep reading = {
        .session = self->view->session,
        .pace = self->pace,
        .scan = {.table = table,
                 .history = of_rows && self->view->table->ttl_ms,
                 .since = self->options.since,
                 .sample = self->options.sample},
        .within = self->is_share ? &self->range : NULL,
        .visit = visit,
        .context = self,
    };
    if (of_rows) SK_TRY(sk_sweep_narrow(&reading, &self->planner, err));
    return sk_sweep_table(&reading, err);
}

/* ---- Rows ------------------------------------------------------------------------------------ */

static sk_status expect_entry(verifier *self, const sk_index_step *step, sk_error *err)
{
    const sk_table *table = self->view->table;
    const sk_index *index = &table->indexes[step->index];
    if (!checks(self, index)) return SIDEKEY_OK;
    if (self->partial) return sk_suspect(self->suspects, table, index, step->key, err);
    return sk_tally_add(self->tally, SK_EXPECTED, step->index, step->key, step->cells, err);
}

static sk_status expect_rows(void *context, const sk_row *rows, size_t count, sk_error *err)
{
    verifier *self = context;
    const sk_table *table = self->view->table;
    const sk_planner *plan = &self->planner;
    for (const sk_row *row = rows; row < rows + count; row++) {
        if (!row->exists || !is_sampled(self, row->key)) continue;
        SK_TRY(sk_plan_row(&self->planner, row, err));
        self->report->rows++;
        self->report->bad_values += plan->bad_count;
        for (size_t i = 0; plan->bad_count && i < table->column_count; i++)
            if (sk_columns_has(&plan->bad, i))
                SK_TRY(tell(self, sk_find_bad_value(&self->arena, table, i, row), err));
        for (size_t i = 0; i < plan->step_count; i++)
            SK_TRY(expect_entry(self, &plan->steps[i], err));
    }
    return SIDEKEY_OK;
}

/* A scan by time gives only the recent cells of a row, so it is fetched again, whole. */
static sk_status expect_recent_rows(void *context, const sk_row *recent, size_t count,
                                    sk_error *err)
{
    verifier *self = context;
    sk_session *session = self->view->session;
    sk_slice keys[SK_SWEEP_BATCH];
    for (size_t i = 0; i < count; i++)
        keys[i] = recent[i].key;
    sk_get get = {
        .table = &self->view->table->stored, .keys = keys, .key_count = count, .history = true};
    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, &get, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    const sk_row *row;
    sk_status status;
    while (!(status = sk_stream_next(&row, &rows, err)) && row &&
           !(status = expect_rows(self, row, 1, err)))
        continue;
    sk_reader_close(reader);
    return status;
}

/* ---- Entries --------------------------------------------------------------------------------- */

static sk_status count_verdict(verifier *self, sidekey_verdict verdict, const sk_index *index,
                               sk_slice key, sk_error *err)
{
    if (verdict == SIDEKEY_SOUND || verdict == SIDEKEY_EXCLUDED) return SIDEKEY_OK;
    self->report->pending += verdict == SIDEKEY_PENDING;
    self->report->missing += verdict == SIDEKEY_MISSING;
    self->report->orphans += verdict == SIDEKEY_ORPHAN;
    self->report->stale += verdict == SIDEKEY_STALE;
    return self->options.repair ? sk_suspect(self->repairs, self->view->table, index, key, err)
                                : SIDEKEY_OK;
}

static sk_status count_confirmed(void *context, const sk_confirmed *entry, sk_error *err)
{
    verifier *self = context;
    sidekey_verdict verdict = sk_judge(entry->index, entry->expected, entry->stored);
    self->report->entries += self->partial && entry->stored;
    if (verdict == SIDEKEY_MISSING && sk_index_is_async(entry->index) && !self->is_new) {
        if (self->feed_is_stuck || (self->waits && entry->fingerprint != entry->mark)) {
            verdict = SIDEKEY_PENDING;
        } else if (self->waits < WAITS) {
            SK_TRY(sk_suspect_again(self->awaited, self->view->table, entry->index, entry->key,
                                    entry->fingerprint, err));
            return sk_pace_advance(self->pace, 1, err);
        }
    }
    if (sk_is_fault(verdict)) {
        sidekey_finding finding = sk_find_entry(&self->arena, self->view->table, entry->index,
                                                entry->key, entry->expected, entry->stored);
        finding.since = entry->since;
        SK_TRY(tell(self, finding, err));
    }
    SK_TRY(count_verdict(self, verdict, entry->index, entry->key, err));
    return sk_pace_advance(self->pace, 1, err);
}

static sk_status suspect_entries(void *context, const sk_row *entries, size_t count, sk_error *err)
{
    verifier *self = context;
    const sk_table *table = self->view->table;
    for (size_t i = 0; i < count; i++)
        if (is_sampled(self, entries[i].key))
            SK_TRY(sk_suspect(self->suspects, table, &table->indexes[self->index], entries[i].key,
                              err));
    return SIDEKEY_OK;
}

static sk_status tally_entries(void *context, const sk_row *entries, size_t count, sk_error *err)
{
    verifier *self = context;
    const sk_table *table = self->view->table;
    self->report->entries += count;
    for (const sk_row *entry = entries; entry < entries + count; entry++) {
        /* Rows yield bare entries, so the values of a promoted one need a closer look. A share
         * has no suspects of its own, and lets such an entry differ instead. */
        bool promoted =
            !self->is_share && sk_entry_is_promoted(&table->indexes[self->index], entry->cells);
        SK_TRY(sk_tally_add(self->tally, SK_STORED, self->index, entry->key,
                            promoted ? sk_entry_bare() : entry->cells, err));
        if (promoted)
            SK_TRY(
                sk_suspect(self->suspects, table, &table->indexes[self->index], entry->key, err));
    }
    return SIDEKEY_OK;
}

static sk_status note_difference(void *context, size_t index, sk_slice key, bool pending,
                                 sk_error *err)
{
    verifier *self = context;
    const sk_table *table = self->view->table;
    SK_TRY(pending ? count_verdict(self, SIDEKEY_PENDING, &table->indexes[index], key, err)
                   : sk_suspect(self->suspects, table, &table->indexes[index], key, err));
    return self->pace->tick ? self->pace->tick(self->pace->context, err) : SIDEKEY_OK;
}

/* ---- The passes ------------------------------------------------------------------------------ */

/* This comes first, since each entry that still waits makes a suspect. */
static sk_status sweep_journals(verifier *self, sk_error *err)
{
    const sk_table *table = self->view->table;
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++)
        if (checks(self, index) && sk_has_journal(index))
            SK_TRY(sk_journal_sweep(&self->report->journaled, self->view, index,
                                    self->options.repair, self->pace, err));
    return SIDEKEY_OK;
}

static sk_status check_rows(verifier *self, sk_error *err)
{
    self->tally = &self->own;
    SK_TRY(sk_tally_init(self->tally, self->view->db->store->spill_folder, err));
    sk_pace_begin(self->pace, "checking rows", 0, 0);
    return sweep(self, &self->view->table->stored,
                 self->options.since ? expect_recent_rows : expect_rows, err);
}

static sk_status pass_over(verifier *self, const sk_index *index, sk_error *err)
{
    self->report->outdated += index->state == SK_INDEX_OUTDATED;
    return tell(self, sk_find_not_ready(&self->arena, index), err);
}

static sk_status take_suspects(verifier *self, sk_error *err)
{
    const sk_table *table = self->view->table;
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++)
        if (!checks(self, index))
            SK_TRY(pass_over(self, index, err));
        else if (!sk_index_is_search(index))
            self->report->indexes++;
    return self->find(self->context, self->suspects, err);
}

static sk_status find_suspects(verifier *self, sk_error *err)
{
    const sk_table *table = self->view->table;
    if (!self->tally) SK_TRY(check_rows(self, err));
    sk_pace_begin(self->pace, "checking entries", 0, sk_sorter_count(self->tally->spool));
    for (self->index = 0; self->index < table->index_count; self->index++) {
        const sk_index *index = &table->indexes[self->index];
        if (checks(self, index)) {
            if (sk_index_is_search(index)) continue;
            self->report->indexes++;
            SK_TRY(
                sweep(self, &index->stored, self->partial ? suspect_entries : tally_entries, err));
        } else {
            SK_TRY(pass_over(self, index, err));
        }
    }
    return sk_tally_compare(self->tally, note_difference, self, err);
}

static sk_status suspect_stretch(verifier *self, sk_error *err)
{
    const sk_table *table = self->view->table;
    if (sk_index_is_search(self->only)) return SIDEKEY_OK;
    self->index = (size_t)(self->only - table->indexes);
    sk_pace_begin(self->pace, "checking", 0, 0);
    if (self->pace->stretch->stage == SK_STAGE_ENTRIES)
        return sweep(self, &self->only->stored, suspect_entries, err);
    return sweep(self, &table->stored, self->options.since ? expect_recent_rows : expect_rows, err);
}

/* A repair need not know whose fault it is that an entry is missing. */
static sk_status await_feed(verifier *self, sk_error *err)
{
    sk_status status = sk_wait(self->view, 0, NULL, err);
    self->waits++;
    if (status != SIDEKEY_UNAVAILABLE) return status;
    sk_error_prefix(err, "cannot tell whether %" PRIu64 " absent entries are faults",
                    (uint64_t)sk_sorter_count(self->suspects));
    if (!self->options.repair) return status;
    sk_db_notice(self->view->db, "%s", err->message);
    self->feed_is_stuck = true;
    return SIDEKEY_OK;
}

static sk_status judge_suspects(verifier *self, sk_error *err)
{
    for (;;) {
        sk_pace_begin(self->pace, "looking closer", 0, sk_sorter_count(self->suspects));
        SK_TRY(sk_confirm(self->view, self->suspects, count_confirmed, self, err));
        if (!sk_sorter_count(self->awaited)) return SIDEKEY_OK;
        sk_sorter *judged = self->suspects;
        self->suspects = self->awaited;
        self->awaited = judged;
        sk_sorter_clear(judged);
        SK_TRY(await_feed(self, err));
    }
}

static sk_status repair(verifier *self, sk_error *err)
{
    SK_TRY(sk_repair_beside(self->view, self->repairs, err));
    self->report->repaired = self->report->missing + self->report->orphans + self->report->stale;
    return SIDEKEY_OK;
}

static sk_status settle_suspects(verifier *self, sk_error *err)
{
    SK_TRY(judge_suspects(self, err));
    return sk_sorter_count(self->repairs) ? repair(self, err) : SIDEKEY_OK;
}

static sk_status run_passes(verifier *self, sk_error *err)
{
    const char *folder = self->view->db->store->spill_folder;
    SK_TRY(sk_planner_init(&self->planner, self->view->table, self->only, !self->only, err));
    SK_TRY(sk_sorter_open(&self->suspects, SUSPECT_MEMORY, folder, err));
    SK_TRY(sk_sorter_open(&self->repairs, SUSPECT_MEMORY, folder, err));
    SK_TRY(sk_sorter_open(&self->awaited, SUSPECT_MEMORY, folder, err));
    if (self->find) {
        SK_TRY(take_suspects(self, err));
        return settle_suspects(self, err);
    }
    if (self->is_share) {
        SK_TRY(sk_tally_compare(self->tally, note_difference, self, err));
        return settle_suspects(self, err);
    }
    if (!self->pace->stretch) SK_TRY(sweep_journals(self, err));
    SK_TRY(self->pace->stretch ? suspect_stretch(self, err) : find_suspects(self, err));
    SK_TRY(is_spread(self) ? sk_spread_verify(self->report, self->view, self->only, &self->options,
                                              self->pace, err)
                           : settle_suspects(self, err));
    const sk_table *table = self->view->table;
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_index_is_search(&table->indexes[i]) && checks(self, &table->indexes[i]))
            SK_TRY(sk_search_verify(self->report, self->view, &table->indexes[i], &self->options,
                                    self->pace, err));
    return SIDEKEY_OK;
}

static sk_status verify(verifier *self, sk_error *err)
{
    sk_status status = run_passes(self, err);
    sk_planner_free(&self->planner);
    sk_tally_free(&self->own);
    sk_sorter_close(self->suspects);
    sk_sorter_close(self->repairs);
    sk_sorter_close(self->awaited);
    sk_arena_free(&self->arena);
    return status;
}

sk_status sk_verify(sidekey_report *report, const sk_view *view,
                    const sidekey_verify_options *options, sk_error *err)
{
    if (!(options->sample >= 0 && options->sample <= 1))
        return sk_fail(err, SIDEKEY_INVALID, "a sample is a share between 0 and 1");
    sk_pace pace = {.db = view->db, .subject = "verify"};
    verifier self = {.view = view,
                     .options = *options,
                     .report = report,
                     .pace = &pace,
                     .sample_seed = sk_clock_ns()};
    if (!view->session->ops->cluster || options->since < 0) self.options.since = 0;
    if (options->sample == 1) self.options.sample = 0;
    self.partial = self.options.since || self.options.sample;
    return verify(&self, err);
}

sk_status sk_verify_stretch(sidekey_report *report, const sk_view *view, const sk_index *index,
                            const sidekey_verify_options *options, sk_pace *pace, sk_error *err)
{
    verifier self = {.view = view,
                     .only = index,
                     .options = *options,
                     .report = report,
                     .pace = pace,
                     .partial = true};
    bool of_rows = pace->stretch->stage == SK_STAGE_ROWS;
    if (options->sample == 1) self.options.sample = 0;
    sk_status status = verify(&self, err);
    if (of_rows && !report->rows) report->rows = pace->stretch->read;
    report->entries = of_rows ? 0 : pace->stretch->read;
    return status;
}

sk_status sk_verify_chosen(sidekey_report *report, const sk_view *view,
                           const sidekey_verify_options *options, sk_suspect_finder *find,
                           void *context, sk_error *err)
{
    sk_pace pace = {.db = view->db, .subject = "verify"};
    verifier self = {
        view, NULL, *options, report, &pace, .partial = true, .find = find, .context = context};
    return verify(&self, err);
}

sk_status sk_verify_new_index(const sk_view *view, const sk_index *index, sk_tally *built,
                              sk_pace *pace, sk_error *err)
{
    sidekey_report report = {0};
    verifier self = {.view = view,
                     .only = index,
                     .options.repair = true,
                     .report = &report,
                     .pace = pace,
                     .is_new = true,
                     .tally = built};
    return verify(&self, err);
}

/* ---- Shares ---------------------------------------------------------------------------------- */

static verifier share_of(sidekey_report *report, sk_tally *tally, const sk_verify_scope *scope)
{
    return (verifier){.view = scope->view,
                      .only = scope->only,
                      .options = scope->options,
                      .report = report,
                      .pace = scope->pace,
                      .is_new = scope->only,
                      .is_share = true,
                      .tally = tally};
}

sk_status sk_verify_range(sidekey_report *report, sk_tally *tally, const sk_verify_scope *scope,
                          const sk_index *source, sk_key_range range, sk_error *err)
{
    const sk_table *table = scope->view->table;
    verifier self = share_of(report, tally, scope);
    self.range = range;
    self.index = source ? (size_t)(source - table->indexes) : 0;
    sk_pace_begin(self.pace, source ? "checking entries" : "checking rows", 0, 0);
    sk_status status = sk_planner_init(&self.planner, table, self.only, !self.only, err);
    if (!status)
        status = source ? sweep(&self, &source->stored, tally_entries, err)
                        : sweep(&self, &table->stored, expect_rows, err);
    sk_planner_free(&self.planner);
    sk_arena_free(&self.arena);
    return status;
}

sk_status sk_verify_tally(sidekey_report *report, sk_tally *tally, const sk_verify_scope *scope,
                          sk_error *err)
{
    verifier self = share_of(report, tally, scope);
    return verify(&self, err);
}
