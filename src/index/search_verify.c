#include "index/search_verify.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "core/row.h"
#include "index/confirm.h"
#include "index/finding.h"
#include "index/peering.h"
#include "index/search_index.h"
#include "index/sweep.h"
#include "index/ticket.h"
#include "index/wait.h"
#include "io/clock.h"
#include "io/sorter.h"
#include "search/admin.h"
#include "search/compare.h"
#include "search/hits.h"

enum { BATCH = SK_SWEEP_BATCH, SUSPECT_MEMORY = 16 << 20 };

typedef struct checker checker;

/* Takes rows that were fetched, and for each the record that named it. */
typedef sk_status visitor(checker *self, const sk_row *rows, const sk_record *records, size_t count,
                          sk_error *err);

struct checker {
    const sk_view *view;
    const sidekey_verify_options *options;
    sidekey_report *report;
    sk_pace *pace;
    sk_remote remote;
    sk_sorter *suspects, *sighted, *repairs; /* of row keys */
    int64_t ticket;
    sk_arena arena;

    sk_record records[BATCH];
    sk_slice keys[BATCH];
    sk_row listed[BATCH], fetched[BATCH];
    sk_comparison comparisons[BATCH];
};

/* ---- Findings -------------------------------------------------------------------------------- */

static const char *detail_of(sk_arena *arena, const sk_row *row, sk_comparison comparison)
{
    switch (comparison.verdict) {
    case SIDEKEY_SOUND: return "its document is on the search server";
    case SIDEKEY_MISSING: return "the search server has no document for it";
    case SIDEKEY_STALE:
        return comparison.column ? sk_arena_printf(arena, "its document differs in column %s",
                                                   comparison.column->name)
                                 : "its document is not as Sidekey wrote it";
    case SIDEKEY_ORPHAN: return "the search server has a document that no row yields";
    default:
        return row->exists ? "the row has no indexed text, or does not meet the index's WHERE"
                           : "there is no such row";
    }
}

static sidekey_finding finding_of(sk_arena *arena, const sk_remote *remote, const sk_row *row,
                                  sk_comparison comparison)
{
    sk_buf key = {0};
    sk_row_show_key(&key, remote->table, row->key);
    sidekey_finding finding = {
        comparison.verdict, sk_arena_str(arena, sk_slice_str(remote->index->name)),
        sk_arena_str(arena, sk_buf_slice(&key)), detail_of(arena, row, comparison),
        row->history ? row->history->newest : 0};
    arena->failed |= key.failed;
    sk_buf_free(&key);
    return finding;
}

sk_status sk_search_judge(sidekey_finding *finding, sk_arena *arena, const sk_view *view,
                          const sk_index *index, const sk_row *row, sk_error *err)
{
    sk_remote remote = sk_remote_of(view->db, view->table, index);
    sk_comparison comparison;
    remote.hasty = true;
    SK_TRY(sk_compare_documents(&comparison, &remote, row, 1, err));
    *finding = finding_of(arena, &remote, row, comparison);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status tell(checker *self, sidekey_finding finding, sk_error *err)
{
    if (self->arena.failed) return sk_no_memory(err);
    if (self->options->found) self->options->found(self->options->context, &finding);
    sk_arena_reset(&self->arena);
    return SIDEKEY_OK;
}

/* ---- Fetching rows --------------------------------------------------------------------------- */

static sk_status fetch(checker *self, const sk_record *records, size_t count, visitor *visit,
                       sk_error *err)
{
    sk_session *session = self->view->session;
    for (size_t i = 0; i < count; i++)
        self->keys[i] = records[i].key;
    sk_get get = {&self->view->table->stored, self->keys, count, .history = true};
    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, &get, err));
    sk_status status;
    for (size_t got; !(status = sk_read(self->fetched, &got, BATCH, reader, err)) && got &&
                     !(status = visit(self, self->fetched, records, got, err));)
        records += got;
    sk_reader_close(reader);
    return status;
}

/* Fetches each row that the sorter names, once. With `writes`, each batch first takes a ticket. */
static sk_status fetch_all(checker *self, sk_sorter *sorter, visitor *visit, bool writes,
                           sk_error *err)
{
    sk_sorter_pass pass = {sorter};
    while (sk_sorter_next(&pass, err)) {
        if (writes) SK_TRY(sk_ticket_take(&self->ticket, self->view, err));
        SK_TRY(fetch(self, pass.records, pass.count, visit, err));
        SK_TRY(sk_pace_advance(self->pace, pass.count, err));
    }
    return pass.status;
}

/* ---- Finding suspects ------------------------------------------------------------------------ */

static sk_status compare(checker *self, const sk_row *rows, size_t count, sk_error *err)
{
    return sk_compare_documents(self->comparisons, &self->remote, rows, count, err);
}

static sk_status suspect_rows(checker *self, const sk_row *rows, const sk_record *records,
                              size_t count, sk_error *err)
{
    (void)records;
    SK_TRY(compare(self, rows, count, err));
    for (size_t i = 0; i < count; i++) {
        self->report->entries += self->comparisons[i].version > 0;
        if (sk_is_fault(self->comparisons[i].verdict))
            SK_TRY(sk_sorter_add(self->suspects, rows[i].key, (sk_slice){0}, err));
    }
    return SIDEKEY_OK;
}

/* A scan by time gives only the recent cells of a row, so it is fetched again, whole. */
static sk_status check_rows(void *context, const sk_row *rows, size_t count, sk_error *err)
{
    checker *self = context;
    if (!self->options->since) return suspect_rows(self, rows, NULL, count, err);
    for (size_t i = 0; i < count; i++)
        self->records[i].key = rows[i].key;
    return fetch(self, self->records, count, suspect_rows, err);
}

static sk_status suspect_absent(checker *self, const sk_row *rows, const sk_record *records,
                                size_t count, sk_error *err)
{
    (void)records;
    for (size_t i = 0; i < count; i++) {
        self->report->entries += !rows[i].exists;
        if (!rows[i].exists) SK_TRY(sk_sorter_add(self->suspects, rows[i].key, (sk_slice){0}, err));
    }
    return SIDEKEY_OK;
}

static sk_status check_hits(checker *self, sk_hits *hits, sk_error *err)
{
    double share = self->options->sample;
    uint64_t seed = sk_clock_ns();
    sk_stretch *stretch = self->pace->stretch;
    sk_search all = {.after = stretch ? sk_buf_slice(&stretch->position) : (sk_slice){0}};
    SK_TRY(sk_hits_open(hits, &self->remote, &all, err));
    while (!stretch || stretch->read < stretch->length) {
        size_t count, kept = 0;
        SK_TRY(sk_hits_read(self->listed, &count, sk_pace_stride(self->pace, BATCH), hits, err));
        if (stretch)
            SK_TRY(sk_stretch_end_at(stretch, count ? self->listed[count - 1].key : (sk_slice){0},
                                     (sk_slice){0}, err));
        if (!count) break;
        for (size_t i = 0; i < count; i++)
            if (!share || (double)sk_hash(self->listed[i].key, seed) <= share * (double)UINT64_MAX)
                self->records[kept++].key = self->listed[i].key;
        if (kept) SK_TRY(fetch(self, self->records, kept, suspect_absent, err));
        if (stretch) stretch->read += kept;
        SK_TRY(sk_pace_advance(self->pace, kept, err));
    }
    return SIDEKEY_OK;
}

static sk_status find_suspects(checker *self, sk_error *err)
{
    sk_sweep sweep = {.session = self->view->session,
                      .pace = self->pace,
                      .scan = {.table = &self->view->table->stored,
                               .since = self->options->since,
                               .sample = self->options->sample},
                      .visit = check_rows,
                      .context = self};
    SK_TRY(sk_remote_refresh(&self->remote, err));
    sk_pace_begin(self->pace, "checking documents", 0, 0);
    sk_stretch *stretch = self->pace->stretch;
    bool reads_rows = sk_stretch_is_in(stretch, SK_STAGE_ROWS);
    if (reads_rows) SK_TRY(sk_sweep_table(&sweep, err));
    if (stretch && reads_rows) return SIDEKEY_OK;
    if (self->options->since) /* documents are not searched by age */
        return stretch ? sk_stretch_end_at(stretch, (sk_slice){0}, (sk_slice){0}, err) : SIDEKEY_OK;
    sk_hits hits = {0};
    sk_status status = check_hits(self, &hits, err);
    sk_hits_close(&hits);
    return status;
}

/* ---- Looking closer -------------------------------------------------------------------------- */

static uint64_t sight_of(const checker *self, const sk_row *row, sk_comparison comparison)
{
    return sk_row_fingerprint(self->view->table, row) + (uint64_t)comparison.version;
}

static sk_status sight(checker *self, const sk_row *rows, const sk_record *records, size_t count,
                       sk_error *err)
{
    (void)records;
    SK_TRY(compare(self, rows, count, err));
    for (size_t i = 0; i < count; i++) {
        uint64_t seen = sight_of(self, &rows[i], self->comparisons[i]);
        bool repeats = i && sk_slice_equal(rows[i].key, rows[i - 1].key);
        if (sk_is_fault(self->comparisons[i].verdict) && !repeats)
            SK_TRY(sk_sorter_add(self->sighted, rows[i].key, sk_slice_of(&seen, sizeof seen), err));
    }
    return SIDEKEY_OK;
}

static sk_status convict(checker *self, const sk_row *rows, const sk_record *records, size_t count,
                         sk_error *err)
{
    sidekey_report *report = self->report;
    SK_TRY(compare(self, rows, count, err));
    for (size_t i = 0; i < count; i++) {
        sk_comparison comparison = self->comparisons[i];
        uint64_t seen = sight_of(self, &rows[i], comparison);
        if (!sk_is_fault(comparison.verdict) ||
            !sk_slice_equal(records[i].value, sk_slice_of(&seen, sizeof seen)))
            continue;
        if (self->options->repair)
            SK_TRY(sk_sorter_add(self->repairs, rows[i].key, (sk_slice){0}, err));
        /* Expiry leaves nothing in the log. */
        if (self->view->table->ttl_ms && comparison.verdict == SIDEKEY_ORPHAN) {
            report->pending++;
            continue;
        }
        report->missing += comparison.verdict == SIDEKEY_MISSING;
        report->orphans += comparison.verdict == SIDEKEY_ORPHAN;
        report->stale += comparison.verdict == SIDEKEY_STALE;
        report->repaired += self->options->repair;
        SK_TRY(tell(self, finding_of(&self->arena, &self->remote, &rows[i], comparison), err));
    }
    return SIDEKEY_OK;
}

static sk_status repair(checker *self, const sk_row *rows, const sk_record *records, size_t count,
                        sk_error *err)
{
    (void)records;
    sk_refusals refusals;
    SK_TRY(sk_bulk_write(&refusals, &self->remote, rows, count, self->ticket, err));
    sk_search_index_tell_refusals(self->view, self->remote.index, &refusals);
    self->report->repaired -= SK_MIN(refusals.count, self->report->repaired);
    return SIDEKEY_OK;
}

static sk_status repair_all(checker *self, sk_sorter *rows, sk_error *err)
{
    SK_TRY(fetch_all(self, rows, repair, true, err));
    return sk_remote_refresh(&self->remote, err);
}

/* ---- The passes ------------------------------------------------------------------------------ */

static sk_status mend(checker *self, sk_error *err)
{
    self->remote.hasty = false;
    SK_TRY(find_suspects(self, err));
    return repair_all(self, self->suspects, err);
}

/* A repair need not know whose fault a difference is. */
static sk_status judge(checker *self, sk_error *err)
{
    SK_TRY(find_suspects(self, err));
    sk_pace_begin(self->pace, "looking closer", 0, 0);
    SK_TRY(fetch_all(self, self->suspects, sight, false, err));
    uint64_t count = sk_sorter_count(self->sighted);
    sk_status status = count ? sk_wait(self->view, 0, NULL, err) : SIDEKEY_OK;
    if (status)
        sk_error_prefix(err, "cannot tell whether %" PRIu64 " differences are faults", count);
    if (status == SIDEKEY_UNAVAILABLE && self->options->repair) {
        sk_db_notice(self->view->db, "%s", err->message);
        self->report->pending += count;
        return repair_all(self, self->sighted, err);
    }
    SK_TRY(status);
    SK_TRY(fetch_all(self, self->sighted, convict, false, err));
    return repair_all(self, self->repairs, err);
}

static sk_status count_lost(checker *self, sk_error *err)
{
    sk_index lost = *self->remote.index;
    SK_TRY(sk_peering_mark(self->view, self->remote.index, SK_BASIS_SEARCH, err));
    lost.state = SK_INDEX_OUTDATED;
    lost.broken = SK_BASIS_SEARCH;
    self->report->outdated++;
    return tell(self, sk_find_not_ready(&self->arena, &lost), err);
}

static sk_status verify(checker *self, sk_error *err)
{
    sk_status status = judge(self, err);
    sk_error cause;
    self->report->indexes += !status;
    if (status != SIDEKEY_NOT_FOUND) return status;
    return sk_remote_refresh(&self->remote, &cause) == SIDEKEY_NOT_FOUND ? count_lost(self, err)
                                                                         : status;
}

static sk_status run(sk_status (*work)(checker *, sk_error *), sidekey_report *report,
                     const sk_view *view, const sk_index *index,
                     const sidekey_verify_options *options, sk_pace *pace, sk_error *err)
{
    checker *self = calloc(1, sizeof *self);
    if (!self) return sk_no_memory(err);
    self->view = view;
    self->options = options;
    self->report = report;
    self->pace = pace;
    self->remote = sk_remote_of(view->db, view->table, index);
    self->remote.hasty = true;
    sk_sorter **sorters[] = {&self->suspects, &self->sighted, &self->repairs};
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; !status && i < SK_COUNT(sorters); i++)
        status = sk_sorter_open(sorters[i], SUSPECT_MEMORY, view->db->store->spill_folder, err);
    if (!status) status = work(self, err);
    for (size_t i = 0; i < SK_COUNT(sorters); i++)
        sk_sorter_close(*sorters[i]);
    sk_arena_free(&self->arena);
    free(self);
    return status;
}

sk_status sk_search_verify(sidekey_report *report, const sk_view *view, const sk_index *index,
                           const sidekey_verify_options *options, sk_pace *pace, sk_error *err)
{
    return run(verify, report, view, index, options, pace, err);
}

sk_status sk_search_verify_new_index(const sk_view *view, const sk_index *index, sk_pace *pace,
                                     sk_error *err)
{
    return run(mend, &(sidekey_report){0}, view, index, &(sidekey_verify_options){0}, pace, err);
}
