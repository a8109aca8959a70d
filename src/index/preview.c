#include "index/preview.h"

#include "store/stream.h"

sk_status sk_fold_unless_refused(sk_folder *folder, sk_refusal *refusal, sk_slice packed,
                                 sk_error *err)
{
    sk_change change = sk_change_unpack(packed);
    if (refusal->found && change.tag >= refusal->tag) return SIDEKEY_OK;
    sk_status status = sk_fold(folder, &change, err);
    if (!status || !folder->outcome.refused) return status;
    *refusal = (sk_refusal){true, change.tag, *err};
    return SIDEKEY_OK;
}

sk_status sk_refusal_report(sidekey_outcome *outcome, const sk_refusal *refusal, sk_error *err)
{
    if (!refusal->found) return SIDEKEY_OK;
    outcome->refused = true;
    outcome->refused_tag = refusal->tag;
    *err = refusal->error;
    return err->status;
}

typedef struct previewer {
    const sk_view *view;
    sk_refusal *refusal;
    sk_row_visitor *visit;
    void *context;
    sk_folder folder; /* on the row whose changes are being read; its key is empty at first */
    sk_buf keys, carried[2];
} previewer;

static sk_status finish_row(previewer *self, sk_error *err)
{
    return self->visit && self->folder.key.size ? self->visit(self->context, &self->folder, err)
                                                : SIDEKEY_OK;
}

/* The current row's changes may go on in the next batch, so it must stop borrowing this one. */
static sk_status carry_row(previewer *self, sk_error *err)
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
static sk_status fetch_rows(sk_reader **reader, previewer *self, const sk_record *records,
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

static sk_status fold_batch(previewer *self, sk_reader *reader, const sk_record *records,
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
        SK_TRY(sk_fold_unless_refused(&self->folder, self->refusal, records[i].value, err));
    }
    return carry_row(self, err);
}

static sk_status fold_all(previewer *self, sk_sorter *changes, sk_error *err)
{
    const sk_view *view = self->view;
    uint64_t done = 0, total = sk_sorter_count(changes);
    SK_TRY(sk_folder_init(&self->folder, view->table, err));
    SK_TRY(sk_sorter_rewind(changes, err));
    for (;;) {
        const sk_record *records;
        size_t count;
        sk_reader *reader;
        SK_TRY(sk_sorter_read(&records, &count, changes, err));
        if (!count) return finish_row(self, err);
        SK_TRY(fetch_rows(&reader, self, records, count, err));
        sk_status status = fold_batch(self, reader, records, count, err);
        sk_reader_close(reader);
        SK_TRY(status);
        done += count;
        if (total >= SK_PROGRESS_STEP)
            SK_TRY(sk_db_progress(view->db, view->table->name, "checking rows", done, total, err));
    }
}

sk_status sk_preview(sk_refusal *refusal, const sk_view *view, sk_sorter *changes,
                     sk_row_visitor *visit, void *context, sk_error *err)
{
    previewer self = {.view = view, .refusal = refusal, .visit = visit, .context = context};
    sk_status status = fold_all(&self, changes, err);
    sk_folder_free(&self.folder);
    sk_buf_free(&self.keys);
    sk_buf_free(&self.carried[0]);
    sk_buf_free(&self.carried[1]);
    return status;
}
