#include "index/writeset.h"

#include <stdlib.h>

#include "core/cells.h"
#include "core/entry.h"

/* With a batch's own sorter, these keep a writer under 256 MB. */
enum { ROW_MEMORY = 16 << 20, ENTRY_MEMORY = 48 << 20, TRANSACTION_MEMORY = 96 << 20 };

/* Records in the sorters:
 *
 *     rows       row key             ->  remove (1 byte) | applied | replaced (varints) | cells
 *     entries    index | entry key   ->  cells, or nothing to erase it
 */

sk_status sk_writeset_init(sk_writeset *set, const sk_view *view, sk_error *err)
{
    *set = (sk_writeset){.view = view};
    const char *folder = view->db->store->spill_folder;
    SK_TRY(sk_sorter_open(&set->rows, ROW_MEMORY, folder, err));
    return sk_sorter_open(&set->entries, ENTRY_MEMORY, folder, err);
}

void sk_writeset_free(sk_writeset *set)
{
    sk_sorter_close(set->rows);
    sk_sorter_close(set->entries);
    sk_buf_free(&set->record);
}

void sk_writeset_clear(sk_writeset *set)
{
    sk_sorter_clear(set->rows);
    sk_sorter_clear(set->entries);
}

sk_status sk_writeset_add_row(sk_writeset *set, sk_slice key, sk_row_state before,
                              sk_row_state after, const sidekey_outcome *outcome, sk_error *err)
{
    sk_buf *record = &set->record;
    sk_buf_clear(record);
    sk_buf_add_byte(record, !after.exists);
    sk_buf_add_varint(record, outcome->applied);
    sk_buf_add_varint(record, outcome->replaced);
    if (after.exists) sk_cells_diff(record, before.cells, after.cells);
    SK_TRY(sk_buf_check(record, err));
    return sk_sorter_add(set->rows, key, sk_buf_slice(record), err);
}

sk_status sk_writeset_add_entry(sk_writeset *set, size_t index, sk_slice key, sk_slice cells,
                                sk_error *err)
{
    sk_buf_clear(&set->record);
    sk_buf_add_byte(&set->record, (uint8_t)index);
    sk_buf_add(&set->record, key);
    SK_TRY(sk_buf_check(&set->record, err));
    return sk_sorter_add(set->entries, sk_buf_slice(&set->record), cells, err);
}

sk_status sk_writeset_add_plan(sk_writeset *set, const sk_planner *planner, sk_error *err)
{
    for (size_t i = 0; i < planner->step_count; i++) {
        const sk_index_step *step = &planner->steps[i];
        if (step->key.size)
            SK_TRY(sk_writeset_add_entry(set, step->index, step->key, step->cells, err));
        if (step->retired.size)
            SK_TRY(sk_writeset_add_entry(set, step->index, step->retired, (sk_slice){0}, err));
    }
    return SIDEKEY_OK;
}

/* ---- Applying -------------------------------------------------------------------------------- */

typedef enum write_stage { ANNOUNCE, ROWS, SETTLE } write_stage;

typedef struct applier {
    sk_writeset *set;
    const char *subject;
    bool atomic;    /* give up rather than commit part of the set, ... */
    bool too_large; /* ... and say so here */
    uint64_t done, total;
    sidekey_outcome written; /* of the rows so far, committed or not */
    sk_buf mutations, pending;
} applier;

static sk_status write_rows(applier *self, sk_mutation *mutations, const sk_record *records,
                            size_t count, sk_error *err)
{
    for (size_t i = 0; i < count; i++) {
        sk_slice cells = sk_slice_skip(records[i].value, 1);
        uint64_t applied, replaced;
        sk_take_varint(&applied, &cells);
        sk_take_varint(&replaced, &cells);
        self->written.applied += applied;
        self->written.replaced += replaced;
        mutations[i].key = records[i].key;
        mutations[i].cells = cells;
        mutations[i].remove = records[i].value.data[0];
    }
    const sk_view *view = self->set->view;
    return sk_mutate(view->session, &(sk_write){&view->table->stored, mutations, count}, 1, err);
}

/* Turns puts and erasures alike into pending entries. */
static sk_status make_pending(applier *self, sk_mutation *mutations, size_t count, sk_error *err)
{
    sk_buf_clear(&self->pending);
    for (size_t i = 0; i < count; i++) {
        size_t start = self->pending.size;
        sk_entry_add_pending(&self->pending, mutations[i].cells);
        mutations[i].cells.size = self->pending.size - start;
        mutations[i].remove = false;
    }
    SK_TRY(sk_buf_check(&self->pending, err));
    sk_slice bytes = sk_buf_slice(&self->pending);
    for (size_t i = 0; i < count; i++)
        sk_take_bytes(&mutations[i].cells, &bytes, mutations[i].cells.size);
    return SIDEKEY_OK;
}

static sk_status write_entries(applier *self, sk_mutation *mutations, const sk_record *records,
                               size_t count, write_stage stage, sk_error *err)
{
    const sk_view *view = self->set->view;
    sk_write writes[SK_MAX_INDEXES];
    size_t write_count = 0;
    for (size_t i = 0; i < count; i++) {
        const sk_stored_table *table = &view->table->indexes[records[i].key.data[0]].stored;
        if (!write_count || writes[write_count - 1].table != table)
            writes[write_count++] = (sk_write){table, &mutations[i], 0};
        writes[write_count - 1].count++;
        mutations[i].key = sk_slice_skip(records[i].key, 1);
        mutations[i].cells = records[i].value;
        mutations[i].remove = !records[i].value.size;
    }
    if (stage == ANNOUNCE) SK_TRY(make_pending(self, mutations, count, err));
    return sk_mutate(view->session, writes, write_count, err);
}

static sk_status commit(applier *self, sk_error *err)
{
    SK_TRY(sk_session_commit(self->set->view->session, err));
    self->set->durable = self->written;
    return SIDEKEY_OK;
}

static sk_status apply_stage(applier *self, write_stage stage, sk_error *err)
{
    const sk_view *view = self->set->view;
    sk_sorter_pass pass = {stage == ROWS ? self->set->rows : self->set->entries};
    while (sk_sorter_next(&pass, err)) {
        sk_buf_clear(&self->mutations);
        sk_mutation *mutations = sk_buf_extend(&self->mutations, pass.count * sizeof *mutations);
        if (!mutations) return sk_no_memory(err);
        memset(mutations, 0, pass.count * sizeof *mutations);
        SK_TRY(stage == ROWS
                   ? write_rows(self, mutations, pass.records, pass.count, err)
                   : write_entries(self, mutations, pass.records, pass.count, stage, err));

        self->done += pass.count;
        if (self->total >= SK_PROGRESS_STEP)
            SK_TRY(
                sk_db_progress(view->db, self->subject, "writing", self->done, self->total, err));
        if (view->session->ops->transactions->uncommitted(view->session) <= TRANSACTION_MEMORY)
            continue;
        self->too_large = self->atomic;
        if (self->too_large) return SIDEKEY_OK;
        SK_TRY(commit(self, err));
    }
    return pass.status;
}

static sk_status apply(applier *self, bool atomic, sk_error *err)
{
    const sk_writeset *set = self->set;
    self->atomic = atomic;
    self->too_large = false;
    self->written = (sidekey_outcome){0};
    self->done = 0;
    self->total = sk_sorter_count(set->rows) + sk_sorter_count(set->entries) * (atomic ? 1 : 2);
    for (write_stage stage = atomic ? ROWS : ANNOUNCE; stage <= SETTLE && !self->too_large; stage++)
        SK_TRY(apply_stage(self, stage, err));
    if (!self->too_large) return commit(self, err);
    set->view->session->ops->transactions->rollback(set->view->session);
    return SIDEKEY_OK;
}

static void applier_free(applier *self)
{
    sk_buf_free(&self->mutations);
    sk_buf_free(&self->pending);
}

sk_status sk_writeset_commit(sk_writeset *set, sk_error *err)
{
    applier self = {.set = set, .subject = set->view->table->name};
    uint64_t bytes = sk_sorter_bytes(set->rows) + sk_sorter_bytes(set->entries);
    sk_status status = apply(&self, bytes <= TRANSACTION_MEMORY, err);
    if (!status && self.too_large) status = apply(&self, false, err);
    applier_free(&self);
    return status;
}

sk_status sk_writeset_apply_entries(sk_writeset *set, const char *subject, sk_error *err)
{
    applier self = {.set = set, .subject = subject, .total = sk_sorter_count(set->entries)};
    sk_status status = apply_stage(&self, SETTLE, err);
    applier_free(&self);
    return status;
}
