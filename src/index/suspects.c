#include "index/suspects.h"

#include "catalog/journal.h"
#include "core/entry.h"
#include "core/keycode.h"
#include "store/stream.h"

/* A suspect is the record:
 *
 *     row key, as in keycode.h | id of the index's table | entry key  ->  mark | row key */
enum { ID_SIZE = 8, MARK_SIZE = 8, BATCH = 512 };

static const sk_type BLOB = {.id = SK_BLOB};

sk_status sk_suspect(sk_sorter *suspects, const sk_table *table, const sk_index *index,
                     sk_slice key, sk_error *err)
{
    return sk_suspect_again(suspects, table, index, key, 0, err);
}

sk_status sk_suspect_again(sk_sorter *suspects, const sk_table *table, const sk_index *index,
                           sk_slice key, uint64_t mark, sk_error *err)
{
    /* A key too malformed to name a row is filed under itself: no row yields it, so it goes. */
    sk_entry entry;
    sk_slice row_key = sk_entry_parse_key(&entry, table, index, key) ? entry.row_key : key;
    sk_buf filed = {0};
    sk_keycode_add(&filed, &(sk_value){SIDEKEY_BLOB, .as.bytes = row_key}, BLOB, false);
    sk_buf_add_be(&filed, ID_SIZE, index->stored.id);
    sk_buf_add(&filed, key);
    size_t size = filed.size;
    sk_buf_add_be(&filed, MARK_SIZE, mark);
    sk_buf_add(&filed, row_key);
    sk_slice record = sk_buf_slice(&filed);
    sk_status status = sk_buf_check(&filed, err);
    if (!status)
        status =
            sk_sorter_add(suspects, sk_slice_head(record, size), sk_slice_skip(record, size), err);
    sk_buf_free(&filed);
    return status;
}

static sk_suspect_entry unpack(sk_record record)
{
    sk_keycode_skip(&record.key, BLOB, false);
    return (sk_suspect_entry){.row_key = sk_slice_skip(record.value, MARK_SIZE),
                              .mark = sk_load_be(record.value.data, MARK_SIZE),
                              .index_id = sk_load_be(record.key.data, ID_SIZE),
                              .key = sk_slice_skip(record.key, ID_SIZE)};
}

static sk_status visit_all(sk_sorter *suspects, sk_suspect_visitor *visit, void *context,
                           sk_buf *last, sk_error *err)
{
    SK_TRY(sk_sorter_rewind(suspects, err));
    for (;;) {
        const sk_record *records;
        size_t count, size = 0;
        SK_TRY(sk_sorter_read(&records, &count, suspects, err));
        if (!count) return SIDEKEY_OK;
        sk_suspect_entry batch[BATCH];
        for (size_t i = 0; i < count; i++) {
            if (!sk_slice_equal(records[i].key, i ? records[i - 1].key : sk_buf_slice(last)))
                batch[size++] = unpack(records[i]);
            if (size < BATCH && (i + 1 < count || !size)) continue;
            SK_TRY(visit(context, batch, size, err));
            size = 0;
        }
        sk_buf_clear(last);
        sk_buf_add(last, records[count - 1].key);
        SK_TRY(sk_buf_check(last, err));
    }
}

sk_status sk_suspects_visit(sk_sorter *suspects, sk_suspect_visitor *visit, void *context,
                            sk_error *err)
{
    sk_buf last = {0};
    sk_status status = visit_all(suspects, visit, context, &last, err);
    sk_buf_free(&last);
    return status;
}

/* What a suspect was found to hold before stays: it came from the journal, which overrides. */
static sk_status note_answers(sk_suspect_entry *batch, size_t count, const sk_index *index,
                              const sk_get *get, sk_arena *arena, sk_session *session,
                              sk_error *err)
{
    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, get, err));
    sk_stream answers;
    sk_stream_init(&answers, reader);
    sk_status status = SIDEKEY_OK;
    for (sk_suspect_entry *suspect = batch; suspect < batch + count; suspect++) {
        const sk_row *found;
        if (suspect->index_id != index->stored.id) continue;
        if ((status = sk_stream_answer(&found, &answers, err))) break;
        if (found->history) suspect->version = SK_MAX(suspect->version, found->history->newest);
        if (suspect->stored || !found->exists) continue;
        suspect->stored = true;
        suspect->cells =
            get->table == &index->journal ? sk_journal_entry() : sk_arena_copy(arena, found->cells);
    }
    sk_reader_close(reader);
    return !status && arena->failed ? sk_no_memory(err) : status;
}

sk_status sk_suspects_fetch(sk_suspect_entry *batch, size_t count, sk_arena *arena,
                            const sk_view *view, sk_error *err)
{
    const sk_table *table = view->table;
    sk_slice *keys = sk_arena_new(arena, sk_slice, count);
    if (!keys) return sk_no_memory(err);
    for (sk_suspect_entry *each = batch; each < batch + count; each++)
        *each = (sk_suspect_entry){.row_key = each->row_key,
                                   .key = each->key,
                                   .index_id = each->index_id,
                                   .mark = each->mark};
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++) {
        sk_get get = {.table = &index->journal, .keys = keys, .history = true};
        for (size_t i = 0; i < count; i++)
            if (batch[i].index_id == index->stored.id) keys[get.key_count++] = batch[i].key;
        if (!get.key_count || index->state == SK_INDEX_IDLE) continue;
        if (sk_has_journal(index))
            SK_TRY(note_answers(batch, count, index, &get, arena, view->session, err));
        get.table = &index->stored;
        SK_TRY(note_answers(batch, count, index, &get, arena, view->session, err));
    }
    return SIDEKEY_OK;
}

sk_status sk_suspects_get_rows(sk_reader **reader, const sk_suspect_entry *batch, size_t count,
                               sk_arena *arena, const sk_view *view, sk_error *err)
{
    sk_slice *keys = sk_arena_new(arena, sk_slice, count);
    if (!keys) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        keys[i] = batch[i].row_key;
    sk_get get = {.table = &view->table->stored, .keys = keys, .key_count = count, .history = true};
    return view->session->ops->get(reader, view->session, &get, err);
}
