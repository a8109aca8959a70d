#include "index/repair.h"

#include "core/entry.h"
#include "index/writeset.h"
#include "store/stream.h"

/* A suspect is the record: row key -> id of the index's table (8 bytes) | entry key. */
enum { ID_SIZE = 8 };

sk_status sk_suspect(sk_sorter *suspects, const sk_table *table, const sk_index *index,
                     sk_slice key, sk_error *err)
{
    /* A key too malformed to name a row is filed under itself: no row yields it, so it goes. */
    sk_entry entry;
    sk_slice row_key = sk_entry_parse_key(&entry, table, index, key) ? entry.row_key : key;
    sk_buf value = {0};
    sk_buf_add_be(&value, ID_SIZE, index->stored.id);
    sk_buf_add(&value, key);
    sk_status status = sk_buf_check(&value, err);
    if (!status) status = sk_sorter_add(suspects, row_key, sk_buf_slice(&value), err);
    sk_buf_free(&value);
    return status;
}

typedef struct repairer {
    sk_view view;
    sk_planner planner;
    sk_writeset set;
    sk_slice keys[1024];
} repairer;

static sk_status repair_entry(repairer *self, sk_slice suspect, const sk_row *row, sk_error *err)
{
    const sk_table *table = self->view.table;
    sk_slice key = sk_slice_skip(suspect, ID_SIZE), cells = {0};
    size_t index = 0;
    while (index < table->index_count &&
           table->indexes[index].stored.id != sk_load_be(suspect.data, ID_SIZE))
        index++;
    if (index == table->index_count) return SIDEKEY_OK;

    sk_planner *planner = &self->planner;
    SK_TRY(sk_plan(planner, row->key, (sk_row_state){0}, (sk_row_state){row->exists, row->cells},
                   err));
    for (size_t i = 0; i < planner->step_count; i++)
        if (planner->steps[i].index == index && sk_slice_equal(planner->steps[i].key, key))
            cells = planner->steps[i].cells;
    return sk_writeset_add_entry(&self->set, index, key, cells, err);
}

static sk_status repair_batch(repairer *self, const sk_record *suspects, size_t count,
                              sk_error *err)
{
    sk_session *session = self->view.session;
    for (size_t i = 0; i < count; i++)
        self->keys[i] = suspects[i].key;
    sk_get get = {.table = &self->view.table->stored, .keys = self->keys, .key_count = count};
    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, &get, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; i < count && !status; i++) {
        const sk_row *row;
        status = sk_stream_answer(&row, &rows, err);
        if (!status) status = repair_entry(self, suspects[i].value, row, err);
    }
    sk_reader_close(reader);
    return status;
}

static sk_status repair_all(repairer *self, sk_sorter *suspects, sk_error *err)
{
    SK_TRY(sk_planner_init(&self->planner, self->view.table, NULL, false, err));
    SK_TRY(sk_writeset_init(&self->set, &self->view, err));
    SK_TRY(sk_sorter_rewind(suspects, err));
    for (;;) {
        const sk_record *records;
        size_t count;
        SK_TRY(sk_sorter_read(&records, &count, suspects, err));
        if (!count) break;
        SK_TRY(repair_batch(self, records, count, err));
    }
    SK_TRY(sk_writeset_apply_entries(&self->set, "repair", err));
    return sk_session_commit(self->view.session, err);
}

sk_status sk_repair(sidekey_db *db, const sk_table *table, sk_sorter *suspects, sk_error *err)
{
    if (!sk_sorter_count(suspects)) return SIDEKEY_OK;
    repairer self = {0};
    sk_status status = sk_view_open(&self.view, db, SK_WRITE, table->name, err);
    if (!status) status = repair_all(&self, suspects, err);
    sk_writeset_free(&self.set);
    sk_planner_free(&self.planner);
    sk_view_close(&self.view);
    return status;
}
