#include "index/verify.h"

#include "base/hash.h"
#include "catalog/journal.h"
#include "index/confirm.h"
#include "index/finding.h"
#include "index/journal_replay.h"
#include "index/repair.h"
#include "index/sweep.h"
#include "io/clock.h"
#include "store/state.h"
#include "store/stream.h"

enum { EXPECTED_MEMORY = 64 << 20, SUSPECT_MEMORY = 16 << 20 };

typedef struct verifier {
    const sk_view *view;
    const sk_index *only; /* NULL for every ready index */
    sidekey_verify_options options;
    sidekey_report *report;
    sk_pace *pace;
    bool partial;
    uint64_t sample_seed;

    sk_planner planner;
    const sk_index *index;       /* the one being read */
    sk_sorter *expected;         /* index (1 byte) | entry key -> cells */
    const sk_record *next, *end; /* what is left of the last read from `expected` */
    sk_sorter *suspects, *repairs;
    sk_buf scratch;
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

static sk_status sweep(verifier *self, const sk_stored_table *table, sk_rows_visitor *visit,
                       sk_error *err)
{
    sk_sweep reading = {
        .session = self->view->session,
        .pace = self->pace,
        .scan = {.table = table,
                 .history = self->view->table->ttl_ms != NULL,
                 .since = self->options.since,
                 .sample = self->options.sample},
        .visit = visit,
        .context = self,
    };
    return sk_sweep_table(&reading, err);
}

/* ---- Rows ------------------------------------------------------------------------------------ */

static sk_status expect_entry(verifier *self, const sk_index_step *step, sk_error *err)
{
    const sk_table *table = self->view->table;
    const sk_index *index = &table->indexes[step->index];
    if (!checks(self, index)) return SIDEKEY_OK;
    if (self->partial) return sk_suspect(self->suspects, table, index, step->key, err);
    sk_buf_clear(&self->scratch);
    sk_buf_add_byte(&self->scratch, (uint8_t)step->index);
    sk_buf_add(&self->scratch, step->key);
    SK_TRY(sk_buf_check(&self->scratch, err));
    return sk_sorter_add(self->expected, sk_buf_slice(&self->scratch), step->cells, err);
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
    sidekey_verdict verdict = sk_judge(entry->expected, entry->stored);
    self->report->entries += self->partial && entry->stored;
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
    for (size_t i = 0; i < count; i++)
        if (is_sampled(self, entries[i].key))
            SK_TRY(sk_suspect(self->suspects, self->view->table, self->index, entries[i].key, err));
    return SIDEKEY_OK;
}

static sk_status compare_entry(verifier *self, sk_slice key, const sk_slice *expected,
                               const sk_slice *stored, sk_error *err)
{
    sidekey_verdict verdict = sk_judge(expected, stored);
    if (sk_is_fault(verdict))
        return sk_suspect(self->suspects, self->view->table, self->index, key, err);
    return count_verdict(self, verdict, self->index, key, err);
}

/* Takes the expected entries of the index up to `stored`, or to its end if that is NULL. */
static sk_status compare_up_to(verifier *self, const sk_row *stored, sk_error *err)
{
    size_t number = (size_t)(self->index - self->view->table->indexes);
    for (;; self->next++) {
        if (self->next == self->end) {
            size_t count;
            SK_TRY(sk_sorter_read(&self->next, &count, self->expected, err));
            self->end = count ? self->next + count : self->next;
        }
        if (self->next == self->end || self->next->key.data[0] != number) break;
        sk_slice key = sk_slice_skip(self->next->key, 1);
        int order = stored ? sk_slice_compare(key, stored->key) : -1;
        if (order > 0) break;
        if (order == 0) return compare_entry(self, key, &self->next++->value, &stored->cells, err);
        SK_TRY(compare_entry(self, key, &self->next->value, NULL, err));
    }
    return stored ? compare_entry(self, stored->key, NULL, &stored->cells, err) : SIDEKEY_OK;
}

static sk_status compare_entries(void *context, const sk_row *entries, size_t count, sk_error *err)
{
    verifier *self = context;
    self->report->entries += count;
    for (size_t i = 0; i < count; i++)
        SK_TRY(compare_up_to(self, &entries[i], err));
    return SIDEKEY_OK;
}

static sk_status compare_index(verifier *self, sk_error *err)
{
    sk_sweep in_order = {.session = self->view->session,
                         .pace = self->pace,
                         .scan.table = &self->index->stored,
                         .visit = compare_entries,
                         .context = self};
    sk_status status = sk_sweep_add_range(&in_order, (sk_key_range){0}, err);
    if (!status) status = sk_sweep_run(&in_order, err);
    sk_sweep_free(&in_order);
    return status ? status : compare_up_to(self, NULL, err);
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

static sk_status find_suspects(verifier *self, sk_error *err)
{
    const sk_table *table = self->view->table;
    sk_pace_begin(self->pace, "checking rows", 0, 0);
    SK_TRY(
        sweep(self, &table->stored, self->options.since ? expect_recent_rows : expect_rows, err));
    SK_TRY(sk_sorter_rewind(self->expected, err));
    sk_pace_begin(self->pace, "checking entries", 0, sk_sorter_count(self->expected));
    for (size_t i = 0; i < table->index_count; i++) {
        const sk_index *index = self->index = &table->indexes[i];
        if (checks(self, index)) {
            self->report->indexes++;
            SK_TRY(self->partial ? sweep(self, &index->stored, suspect_entries, err)
                                 : compare_index(self, err));
        } else {
            self->report->outdated += index->state == SK_INDEX_OUTDATED;
            SK_TRY(tell(self, sk_find_not_ready(&self->arena, index), err));
        }
    }
    sk_sorter_clear(self->expected);
    return SIDEKEY_OK;
}

static sk_status repair(verifier *self, sk_error *err)
{
    sk_view writing;
    SK_TRY(sk_view_open(&writing, self->view->db, SK_WRITE, self->view->table->name, err));
    sk_status status = sk_repair(&writing, self->repairs, err);
    sk_view_close(&writing);
    if (!status)
        self->report->repaired =
            self->report->missing + self->report->orphans + self->report->stale;
    return status;
}

static sk_status run_passes(verifier *self, sk_error *err)
{
    const char *folder = self->view->db->store->spill_folder;
    SK_TRY(sk_planner_init(&self->planner, self->view->table, self->only, !self->only, err));
    SK_TRY(sk_sorter_open(&self->expected, EXPECTED_MEMORY, folder, err));
    SK_TRY(sk_sorter_open(&self->suspects, SUSPECT_MEMORY, folder, err));
    SK_TRY(sk_sorter_open(&self->repairs, SUSPECT_MEMORY, folder, err));
    SK_TRY(sweep_journals(self, err));
    SK_TRY(find_suspects(self, err));
    sk_pace_begin(self->pace, "looking closer", 0, sk_sorter_count(self->suspects));
    SK_TRY(sk_confirm(self->view, self->suspects, count_confirmed, self, err));
    return sk_sorter_count(self->repairs) ? repair(self, err) : SIDEKEY_OK;
}

static sk_status verify(verifier *self, sk_error *err)
{
    sk_status status = run_passes(self, err);
    sk_planner_free(&self->planner);
    sk_sorter_close(self->expected);
    sk_sorter_close(self->suspects);
    sk_sorter_close(self->repairs);
    sk_buf_free(&self->scratch);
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

sk_status sk_verify_new_index(const sk_view *view, const sk_index *index, sk_pace *pace,
                              sk_error *err)
{
    sidekey_report report = {0};
    verifier self = {
        .view = view, .only = index, .options.repair = true, .report = &report, .pace = pace};
    return verify(&self, err);
}
