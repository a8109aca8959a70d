/* sidekey_why(): one row beside every index entry that points to it. */
#include <stdlib.h>

#include "base/hash.h"
#include "catalog/journal.h"
#include "core/entry.h"
#include "core/local.h"
#include "index/confirm.h"
#include "index/finding.h"
#include "index/search_verify.h"
#include "index/wait.h"
#include "store/state.h"
#include "store/stream.h"

enum { WAIT_MS = 15000 };

typedef struct diagnosis {
    sidekey_diagnosis result; /* first, so that the two pointers convert */
    sk_buf findings;
    uint64_t faults; /* a hash of their entries' keys and versions */
    sk_arena arena;
} diagnosis;

static void add_finding(diagnosis *self, sidekey_finding finding)
{
    sk_buf_add(&self->findings, sk_slice_of(&finding, sizeof finding));
    self->result.finding_count++;
}

static void add_entry(diagnosis *self, sidekey_finding finding, sk_slice key, int64_t version)
{
    add_finding(self, finding);
    if (!sk_is_fault(finding.verdict)) return;
    self->result.clean = false;
    self->faults = sk_hash(key, self->faults + (uint64_t)version);
}

static void add_columns(diagnosis *self, const sk_planner *plan, const sk_row *row)
{
    const sk_table *table = plan->table;
    sidekey_row_column *columns =
        sk_arena_new(&self->arena, sidekey_row_column, table->column_count);
    for (size_t i = 0; columns && i < table->column_count; i++) {
        sk_value value = plan->after[i];
        if (value.kind == SIDEKEY_TEXT || value.kind == SIDEKEY_BLOB)
            value.as.bytes = sk_arena_copy(&self->arena, value.as.bytes);
        columns[i].name = sk_arena_str(&self->arena, sk_slice_str(table->columns[i].name));
        columns[i].value = value;
        if (sk_columns_has(&plan->bad, i))
            add_finding(self, sk_find_bad_value(&self->arena, table, i, row));
    }
    self->result.columns = columns;
    self->result.column_count = table->column_count;
}

/* Waits for the feed to pass the row. Sets *late if that takes too long. */
static sk_status await_feed(bool *late, const sk_view *view, sk_error *err)
{
    uint64_t limit = view->db->options.timeout_ms;
    sk_status status = sk_wait(view, limit ? limit : WAIT_MS, NULL, err);
    *late = status == SIDEKEY_UNAVAILABLE;
    if (*late) sk_db_notice(view->db, "%s", err->message);
    return *late ? SIDEKEY_OK : status;
}

static sk_status add_document(diagnosis *self, const sk_view *view, const sk_index *index,
                              const sk_row *row, sk_error *err)
{
    sidekey_finding finding;
    bool late = false;
    SK_TRY(sk_search_judge(&finding, &self->arena, view, index, row, err));
    if (sk_is_fault(finding.verdict)) {
        SK_TRY(await_feed(&late, view, err));
        SK_TRY(sk_search_judge(&finding, &self->arena, view, index, row, err));
    }
    if (late && sk_is_fault(finding.verdict)) finding.verdict = SIDEKEY_PENDING;
    add_entry(self, finding, row->key, 0);
    return SIDEKEY_OK;
}

static sk_status add_expected(diagnosis *self, const sk_view *view, const sk_planner *plan,
                              const sk_index_step *step, const sk_row *row, sk_error *err)
{
    const sk_index *index = &view->table->indexes[step->index];
    sk_suspect_entry entry = {.row_key = row->key, .key = step->key, .index_id = index->stored.id};
    SK_TRY(sk_suspects_fetch(&entry, 1, &self->arena, view, err));
    if (!entry.stored && sk_may_be_absent(plan, index, row->key, step->key)) return SIDEKEY_OK;
    bool late = false;
    if (!entry.stored && sk_index_is_async(index)) {
        SK_TRY(await_feed(&late, view, err));
        if (!late) SK_TRY(sk_suspects_fetch(&entry, 1, &self->arena, view, err));
    }
    sidekey_finding finding = sk_find_entry(&self->arena, view->table, index, step->key,
                                            &step->cells, entry.stored ? &entry.cells : NULL);
    if (late) finding.verdict = SIDEKEY_PENDING;
    finding.since = row->history ? row->history->newest : 0;
    add_entry(self, finding, step->key, entry.version);
    return SIDEKEY_OK;
}

/* Adds each stored entry that names the row, but that the row does not yield. */
static sk_status add_strays(diagnosis *self, const sk_view *view, size_t number,
                            const sk_planner *plan, sk_slice row_key, sk_error *err)
{
    const sk_index *index = &view->table->indexes[number];
    sk_reader *reader;
    sk_key_range all = {0};
    if (sk_index_is_local(index)) all = sk_local_range(index->local, row_key, &self->arena);
    sk_scan scan = {
        .table = &index->stored, .ranges = &all, .range_count = 1, .history = true, .bulk = true};
    SK_TRY(sk_has_journal(index)
               ? sk_journal_scan(&reader, view->session, index, &scan, SK_JOURNAL_WINDOW, err)
               : view->session->ops->scan(&reader, view->session, &scan, err));
    sk_stream entries;
    sk_stream_init(&entries, reader);
    sk_status status;
    const sk_row *stored;
    for (uint64_t read = 0; !(status = sk_stream_next(&stored, &entries, err)) && stored; read++) {
        if (read == sk_db_scan_limit(view->db)) {
            sk_db_notice(view->db,
                         "index %s is too large to search for stray entries without --allow-scan",
                         index->name);
            break;
        }
        sk_entry entry;
        if (!sk_entry_parse_key(&entry, view->table, index, stored->key) ||
            !sk_slice_equal(entry.row_key, row_key) || sk_planned_cells(plan, number, stored->key))
            continue;
        sidekey_finding finding =
            sk_find_entry(&self->arena, view->table, index, stored->key, NULL, &stored->cells);
        finding.since = stored->history ? stored->history->newest : 0;
        add_entry(self, finding, stored->key, finding.since);
    }
    sk_reader_close(reader);
    return status;
}

static sk_status add_index(diagnosis *self, const sk_view *view, size_t number,
                           const sk_planner *plan, const sk_row *row, sk_error *err)
{
    const sk_index *index = &view->table->indexes[number];
    if (index->state != SK_INDEX_READY) {
        add_finding(self, sk_find_not_ready(&self->arena, index));
        return SIDEKEY_OK;
    }
    if (sk_index_is_search(index)) return add_document(self, view, index, row, err);
    size_t found_before = self->result.finding_count;
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].index == number)
            SK_TRY(add_expected(self, view, plan, &plan->steps[i], row, err));
    SK_TRY(add_strays(self, view, number, plan, row->key, err));
    if (self->result.finding_count == found_before)
        add_finding(self, sk_find_excluded(&self->arena, view->table, index, row));
    return SIDEKEY_OK;
}

static sk_status diagnose(diagnosis *self, const sk_view *view, sk_planner *plan, const sk_row *row,
                          sk_error *err)
{
    SK_TRY(sk_plan_row(plan, row, err));
    self->result.exists = row->exists;
    self->result.clean = true;
    if (row->exists) add_columns(self, plan, row);
    for (size_t i = 0; i < view->table->index_count; i++)
        SK_TRY(add_index(self, view, i, plan, row, err));
    self->result.findings = (const sidekey_finding *)self->findings.data;
    return self->arena.failed || self->findings.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Sets *still unless a change of the row may have faked a fault: see confirm.h. */
static sk_status look(bool *still, sk_streak *streak, diagnosis *self, const sk_view *view,
                      sk_planner *plan, sk_slice key, sk_error *err)
{
    const sk_stored_table *table = &view->table->stored;
    sk_reader *first, *second = NULL;
    sk_row before, after;
    sk_status status = sk_get_one(&before, &first, view->session, table, &key, err);
    if (!status) status = diagnose(self, view, plan, &before, err);
    *still = status || self->result.clean || !before.history;
    if (!*still && !(status = sk_get_one(&after, &second, view->session, table, &key, err))) {
        uint64_t digest = sk_row_fingerprint(view->table, &before);
        if (digest == sk_row_fingerprint(view->table, &after))
            *still = sk_streak_convicts(streak, view->table, digest + self->faults);
        else
            streak->looks = 0;
    }
    sk_reader_close(first);
    sk_reader_close(second);
    return status;
}

static sk_status look_until_still(sidekey_diagnosis **out, const sk_view *view, sk_planner *plan,
                                  sk_slice key, sk_error *err)
{
    enum { TRIES = 20 };
    sk_streak streak = {0};
    for (int tries = 0; tries < TRIES; tries++) {
        diagnosis *self = calloc(1, sizeof *self);
        if (!self) return sk_no_memory(err);
        bool still;
        sk_status status = look(&still, &streak, self, view, plan, key, err);
        if (!status && still) {
            *out = &self->result;
            return SIDEKEY_OK;
        }
        sidekey_diagnosis_free(&self->result);
        SK_TRY(status);
    }
    return sk_fail(err, SIDEKEY_UNAVAILABLE, "the row keeps changing while its entries are read");
}

sidekey_status sidekey_why(sidekey_diagnosis **out, sidekey_db *db, const char *table,
                           const char *key, sidekey_error *err)
{
    *out = NULL;
    sk_view view;
    SK_TRY(sk_view_open(&view, db, SK_READ, table, err));
    sk_buf row_key = {0};
    sk_planner plan;
    sk_status status = sk_planner_init(&plan, view.table, NULL, true, err);
    plan.in_full = true;
    if (!status) status = sk_row_parse_key(&row_key, view.table, key, err);
    if (!status) status = look_until_still(out, &view, &plan, sk_buf_slice(&row_key), err);
    sk_planner_free(&plan);
    sk_buf_free(&row_key);
    sk_view_close(&view);
    return status;
}

void sidekey_diagnosis_free(sidekey_diagnosis *result)
{
    diagnosis *self = (diagnosis *)result;
    if (!self) return;
    sk_buf_free(&self->findings);
    sk_arena_free(&self->arena);
    free(self);
}
