#include "index/locked.h"

#include "core/change.h"
#include "index/writeset.h"
#include "store/stream.h"

typedef struct committer {
    const sk_view *view;
    sk_folder folder; /* on the row whose changes are being read; its key is empty at first */
    sk_planner planner;
    sk_writeset set;
    sk_buf keys, carried[2];
    uint64_t skipped;

    bool refused; /* the refusal with the lowest tag: no change from that tag on counts */
    uint64_t refused_tag;
    sk_error refusal;
} committer;

static sk_status finish_row(committer *self, sk_error *err)
{
    const sk_folder *row = &self->folder;
    self->skipped += row->outcome.skipped;
    if (!row->outcome.applied) return SIDEKEY_OK;
    SK_TRY(sk_writeset_add_row(&self->set, row->key, row->before, row->after, &row->outcome, err));
    SK_TRY(sk_plan(&self->planner, row->key, row->before, row->after, err));
    return sk_writeset_add_plan(&self->set, &self->planner, err);
}

static sk_status fold(committer *self, sk_slice packed, sk_error *err)
{
    sk_change change = sk_change_unpack(packed);
    if (self->refused && change.tag >= self->refused_tag) return SIDEKEY_OK;
    sk_status status = sk_fold(&self->folder, &change, err);
    if (!status || !self->folder.outcome.refused) return status;
    self->refused = true;
    self->refused_tag = change.tag;
    self->refusal = *err;
    return SIDEKEY_OK;
}

/* The current row's changes may go on in the next batch, so it must stop borrowing this one. */
static sk_status carry_row(committer *self, sk_error *err)
{
    sk_folder *row = &self->folder;
    sk_buf *copy = &self->carried[row->key.data == self->carried[0].data];
    sk_slice *parts[] = {&row->key, &row->before.cells, &row->after.cells};
    sk_buf_clear(copy);
    for (size_t i = 0; i < SK_COUNT(parts); i++)
        sk_buf_add(copy, *parts[i]);
    SK_TRY(sk_buf_check(copy, err));
    sk_slice bytes = sk_buf_slice(copy);
    for (size_t i = 0; i < SK_COUNT(parts); i++)
        sk_take_bytes(parts[i], &bytes, parts[i]->size);
    return SIDEKEY_OK;
}

/* Starts fetching each row that the records name, but for the current one. */
static sk_status fetch_rows(sk_reader **reader, committer *self, const sk_record *records,
                            size_t count, sk_error *err)
{
    sk_buf_clear(&self->keys);
    sk_slice *keys = sk_buf_extend(&self->keys, count * sizeof *keys);
    if (!keys) return sk_no_memory(err);
    sk_get get = {.table = &self->view->table->stored, .keys = keys};
    for (size_t i = 0; i < count; i++)
        if (!sk_slice_equal(records[i].key, i ? records[i - 1].key : self->folder.key))
            keys[get.key_count++] = records[i].key;
    return self->view->session->ops->get(reader, self->view->session, &get, err);
}

static sk_status plan_batch(committer *self, sk_reader *reader, const sk_record *records,
                            size_t count, sk_error *err)
{
    sk_stream rows;
    sk_stream_init(&rows, reader);
    for (size_t i = 0; i < count; i++) {
        if (!sk_slice_equal(records[i].key, self->folder.key)) {
            const sk_row *row;
            SK_TRY(finish_row(self, err));
            SK_TRY(sk_stream_answer(&row, &rows, err));
            sk_fold_start(&self->folder, records[i].key, (sk_row_state){row->exists, row->cells});
        }
        SK_TRY(fold(self, records[i].value, err));
    }
    return carry_row(self, err);
}

static sk_status plan_all(committer *self, sk_sorter *changes, sk_error *err)
{
    uint64_t done = 0, total = sk_sorter_count(changes);
    self->skipped = 0;
    sk_writeset_clear(&self->set);
    sk_fold_start(&self->folder, (sk_slice){0}, (sk_row_state){0});
    SK_TRY(sk_sorter_rewind(changes, err));
    for (;;) {
        const sk_record *records;
        size_t count;
        sk_reader *reader;
        SK_TRY(sk_sorter_read(&records, &count, changes, err));
        if (!count) return finish_row(self, err);
        SK_TRY(fetch_rows(&reader, self, records, count, err));
        sk_status status = plan_batch(self, reader, records, count, err);
        sk_reader_close(reader);
        SK_TRY(status);
        done += count;
        if (total >= SK_PROGRESS_STEP)
            SK_TRY(sk_db_progress(self->view->db, self->view->table->name, "indexing", done, total,
                                  err));
    }
}

static sk_status commit(sidekey_outcome *outcome, committer *self, sk_sorter *changes,
                        sidekey_on_refusal on_refusal, sk_error *err)
{
    const sk_table *table = self->view->table;
    SK_TRY(sk_folder_init(&self->folder, table, err));
    SK_TRY(sk_planner_init(&self->planner, table, NULL, false, err));
    SK_TRY(sk_writeset_init(&self->set, self->view, err));
    SK_TRY(plan_all(self, changes, err));

    if (!self->refused || on_refusal == SIDEKEY_APPLY_EARLIER) {
        /* Rows come in key order, so the first pass planned some that follow the refusal. */
        if (self->refused) SK_TRY(plan_all(self, changes, err));
        sk_sorter_clear(changes);
        sk_status status = sk_writeset_commit(&self->set, err);
        *outcome = self->set.durable;
        outcome->skipped = self->skipped;
        SK_TRY(status);
    }
    if (!self->refused) return SIDEKEY_OK;
    outcome->refused = true;
    outcome->refused_tag = self->refused_tag;
    *err = self->refusal;
    return err->status;
}

sk_status sk_commit_locked(sidekey_outcome *outcome, const sk_view *view, sk_sorter *changes,
                           sidekey_on_refusal on_refusal, sk_error *err)
{
    committer self = {.view = view};
    sk_status status = commit(outcome, &self, changes, on_refusal, err);
    sk_folder_free(&self.folder);
    sk_planner_free(&self.planner);
    sk_writeset_free(&self.set);
    sk_buf_free(&self.keys);
    sk_buf_free(&self.carried[0]);
    sk_buf_free(&self.carried[1]);
    return status;
}
