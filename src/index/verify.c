/* sidekey_verify(): sorts the entries that a table's rows yield, and walks them beside the entries
 * that each index holds. Both sides are read from one snapshot, so writers cause no false alarm. */
#include "core/entry.h"
#include "index/finding.h"
#include "index/repair.h"
#include "index/sweep.h"
#include "store/stream.h"

enum { EXPECTED_MEMORY = 64 << 20, SUSPECT_MEMORY = 16 << 20 };

typedef struct verifier {
    sk_view view;
    sidekey_verify_options options;
    sidekey_report *report;
    sk_sorter *expected; /* index (1 byte) | entry key -> cells */
    sk_sorter *suspects;
    const sk_record *next, *end; /* what is left of the last read from `expected` */
    sk_buf key;
    sk_arena arena;
} verifier;

static sk_status tell(verifier *self, sidekey_finding finding, sk_error *err)
{
    if (self->arena.failed) return sk_no_memory(err);
    if (self->options.found) self->options.found(self->options.context, &finding);
    sk_arena_reset(&self->arena);
    return SIDEKEY_OK;
}

static sk_status expect_row(void *context, const sk_row *row, const sk_planner *plan, sk_error *err)
{
    verifier *self = context;
    const sk_table *table = self->view.table;
    self->report->rows++;
    self->report->bad_values += plan->bad_count;
    for (size_t i = 0; plan->bad_count && i < table->column_count; i++)
        if (sk_columns_has(&plan->bad, i))
            SK_TRY(tell(self, sk_find_bad_value(&self->arena, table, i, row), err));

    for (const sk_index_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (table->indexes[step->index].state != SK_INDEX_READY) continue;
        sk_buf_clear(&self->key);
        sk_buf_add_byte(&self->key, (uint8_t)step->index);
        sk_buf_add(&self->key, step->key);
        SK_TRY(sk_buf_check(&self->key, err));
        SK_TRY(sk_sorter_add(self->expected, sk_buf_slice(&self->key), step->cells, err));
    }
    return SIDEKEY_OK;
}

/* The next entry that this index should hold, without taking it; NULL if there are no more. */
static sk_status peek_expected(const sk_record **record, verifier *self, size_t index,
                               sk_error *err)
{
    if (self->next == self->end) {
        size_t count;
        SK_TRY(sk_sorter_read(&self->next, &count, self->expected, err));
        self->end = count ? self->next + count : self->next;
    }
    *record = self->next != self->end && self->next->key.data[0] == index ? self->next : NULL;
    return SIDEKEY_OK;
}

static sk_status judge(verifier *self, const sk_index *index, sk_slice key,
                       const sk_slice *expected, const sk_slice *stored, sk_error *err)
{
    const sk_table *table = self->view.table;
    sidekey_report *report = self->report;
    sidekey_verdict verdict = sk_judge(expected, stored);
    if (verdict == SIDEKEY_SOUND) return SIDEKEY_OK;
    report->pending += verdict == SIDEKEY_PENDING;
    report->missing += verdict == SIDEKEY_MISSING;
    report->orphans += verdict == SIDEKEY_ORPHAN;
    report->stale += verdict == SIDEKEY_STALE;
    if (sk_is_fault(verdict))
        SK_TRY(tell(self, sk_find_entry(&self->arena, table, index, key, expected, stored), err));
    return self->options.repair ? sk_suspect(self->suspects, table, index, key, err) : SIDEKEY_OK;
}

static sk_status compare(verifier *self, size_t number, sk_stream *entries, sk_error *err)
{
    const sk_index *index = &self->view.table->indexes[number];
    const sk_row *stored;
    SK_TRY(sk_stream_next(&stored, entries, err));
    for (;;) {
        const sk_record *expected;
        SK_TRY(peek_expected(&expected, self, number, err));
        if (!expected && !stored) return SIDEKEY_OK;
        sk_slice key = expected ? sk_slice_skip(expected->key, 1) : stored->key;
        int order = !expected ? 1 : !stored ? -1 : sk_slice_compare(key, stored->key);
        SK_TRY(judge(self, index, order > 0 ? stored->key : key,
                     order <= 0 ? &expected->value : NULL, order >= 0 ? &stored->cells : NULL,
                     err));
        if (order <= 0) self->next++;
        if (order < 0) continue;
        SK_TRY(sk_stream_next(&stored, entries, err));
        if (++self->report->entries % SK_PROGRESS_STEP == 0)
            SK_TRY(sk_db_progress(self->view.db, "verify", "comparing entries",
                                  self->report->entries, sk_sorter_count(self->expected), err));
    }
}

static sk_status verify_index(verifier *self, size_t number, sk_error *err)
{
    const sk_index *index = &self->view.table->indexes[number];
    if (index->state != SK_INDEX_READY)
        return tell(self, sk_find_not_ready(&self->arena, index), err);
    self->report->indexes++;
    sk_reader *reader;
    SK_TRY(sk_scan_all(&reader, self->view.session, &index->stored, err));
    sk_stream entries;
    sk_stream_init(&entries, reader);
    sk_status status = compare(self, number, &entries, err);
    sk_reader_close(reader);
    return status;
}

static sk_status verify(verifier *self, sk_error *err)
{
    sk_view *view = &self->view;
    const char *folder = view->db->store->spill_folder;
    SK_TRY(sk_sorter_open(&self->expected, EXPECTED_MEMORY, folder, err));
    SK_TRY(sk_sorter_open(&self->suspects, SUSPECT_MEMORY, folder, err));
    sk_sweep sweep = {
        .view = view, .subject = "verify", .inspect = true, .visit = expect_row, .context = self};
    SK_TRY(sk_sweep_run(&sweep, err));
    SK_TRY(sk_sorter_rewind(self->expected, err));
    for (size_t i = 0; i < view->table->index_count; i++)
        SK_TRY(verify_index(self, i, err));
    if (!self->options.repair) return SIDEKEY_OK;

    sk_sorter_clear(self->expected);
    sk_session_end(view->session);
    view->session = NULL;
    SK_TRY(sk_repair(view->db, view->table, self->suspects, err));
    self->report->repaired = self->report->missing + self->report->orphans + self->report->stale;
    return SIDEKEY_OK;
}

sidekey_status sidekey_verify(sidekey_report *report, sidekey_db *db, const char *table,
                              const sidekey_verify_options *options, sidekey_error *err)
{
    *report = (sidekey_report){0};
    verifier self = {.report = report};
    SK_TRY(sk_copy_sized(&self.options, sizeof self.options, options, err));
    SK_TRY(sk_view_open(&self.view, db, SK_READ, table, err));
    sk_status status = verify(&self, err);
    sk_sorter_close(self.expected);
    sk_sorter_close(self.suspects);
    sk_buf_free(&self.key);
    sk_arena_free(&self.arena);
    sk_view_close(&self.view);
    return status;
}
