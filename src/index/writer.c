#include "index/writer.h"

#include "core/cells.h"
#include "index/locked.h"

enum { CHANGE_MEMORY = 32 << 20, ARRIVAL_MEMORY = 8 << 20 };

sk_status sk_writer_init(sk_writer *writer, sidekey_db *db, const sk_table *table, sk_error *err)
{
    *writer = (sk_writer){.db = db, .table = sk_table_retain(table)};
    SK_TRY(sk_encoder_init(&writer->encoder, table, err));
    return sk_sorter_open(&writer->changes, CHANGE_MEMORY, db->store->spill_folder, err);
}

void sk_writer_free(sk_writer *writer)
{
    sk_session_end(writer->session);
    sk_sorter_close(writer->changes);
    sk_sorter_close(writer->arrivals);
    sk_encoder_free(&writer->encoder);
    sk_table_release(writer->table);
    *writer = (sk_writer){0};
}

sk_status sk_writer_lock(sk_writer *writer, sk_error *err)
{
    if (writer->session) return SIDEKEY_OK;
    return sk_session_begin(&writer->session, writer->db->store, SK_WRITE, err);
}

sk_status sk_writer_add(sk_writer *writer, sidekey_action action, uint64_t tag, sk_slice key,
                        const sk_value *const *given, sk_error *err)
{
    sk_encoder *encoder = &writer->encoder;
    SK_TRY(sk_encode(encoder, action, tag, key, given, err));
    return sk_sorter_add(writer->changes, sk_buf_slice(&encoder->key),
                         sk_buf_slice(&encoder->change), err);
}

/* ---- Moving a row ---------------------------------------------------------------------------- */

/* Copies the row's cells as they are, so that even a bad value survives the move. */
static sk_status add_move(sk_writer *writer, sidekey_action action, const sk_row *row,
                          sk_buf *scratch, sk_error *err)
{
    const sk_encoder *encoder = &writer->encoder;
    sk_change update = sk_change_unpack(sk_buf_slice(&encoder->change));
    sk_change_add_header(scratch, SIDEKEY_DELETE, update.tag);
    SK_TRY(sk_buf_check(scratch, err));
    SK_TRY(sk_sorter_add(writer->changes, row->key, sk_buf_slice(scratch), err));

    sk_buf_clear(scratch);
    sk_change_add_header(scratch, action, update.tag);
    sk_cells_apply(scratch, row->cells, update.cells);
    SK_TRY(sk_buf_check(scratch, err));
    if (!writer->arrivals)
        SK_TRY(sk_sorter_open(&writer->arrivals, ARRIVAL_MEMORY, writer->db->store->spill_folder,
                              err));
    return sk_sorter_add(writer->arrivals, sk_buf_slice(&encoder->key), sk_buf_slice(scratch), err);
}

sk_status sk_writer_move(sk_writer *writer, sidekey_action action, uint64_t tag, sk_slice key,
                         const sk_value *const *given, sk_error *err)
{
    sk_encoder *encoder = &writer->encoder;
    SK_TRY(sk_encode(encoder, SIDEKEY_UPDATE, tag, (sk_slice){0}, given, err));
    if (sk_slice_equal(key, sk_buf_slice(&encoder->key)))
        return sk_sorter_add(writer->changes, key, sk_buf_slice(&encoder->change), err);

    sk_reader *reader;
    sk_row row;
    sk_buf scratch = {0};
    sk_status status =
        sk_get_one(&row, &reader, writer->session, &writer->table->stored, &key, err);
    if (!status && row.exists) status = add_move(writer, action, &row, &scratch, err);
    sk_reader_close(reader);
    sk_buf_free(&scratch);
    return status;
}

static sk_status admit_arrivals(sk_writer *writer, sk_error *err)
{
    SK_TRY(sk_sorter_rewind(writer->arrivals, err));
    for (;;) {
        const sk_record *records;
        size_t count;
        SK_TRY(sk_sorter_read(&records, &count, writer->arrivals, err));
        if (!count) return SIDEKEY_OK;
        for (size_t i = 0; i < count; i++)
            SK_TRY(sk_sorter_add(writer->changes, records[i].key, records[i].value, err));
    }
}

/* ---- Committing ------------------------------------------------------------------------------ */

static sk_status commit(sidekey_outcome *outcome, sk_writer *writer, sidekey_on_refusal on_refusal,
                        sk_error *err)
{
    if (writer->arrivals) SK_TRY(admit_arrivals(writer, err));
    if (!sk_sorter_count(writer->changes)) return SIDEKEY_OK;
    SK_TRY(sk_writer_lock(writer, err));

    /* Indexes may have come or gone since the changes were gathered. */
    sk_view view = {.db = writer->db, .session = writer->session};
    SK_TRY(sk_catalog_find(&view.table, view.db->catalog, view.session, writer->table->name, err));
    sk_status status = sk_check_same_table(writer->table, view.table, err);
    if (!status) status = sk_commit_locked(outcome, &view, writer->changes, on_refusal, err);
    sk_table_release(view.table);
    return status;
}

sk_status sk_writer_commit(sidekey_outcome *outcome, sk_writer *writer,
                           sidekey_on_refusal on_refusal, sk_error *err)
{
    *outcome = (sidekey_outcome){0};
    sk_status status = commit(outcome, writer, on_refusal, err);
    if (writer->arrivals) { /* a move is one change, made of two */
        uint64_t moves = sk_sorter_count(writer->arrivals);
        outcome->applied -= SK_MIN(moves, outcome->applied);
        sk_sorter_clear(writer->arrivals);
    }
    sk_sorter_clear(writer->changes);
    sk_session_end(writer->session);
    writer->session = NULL;
    return status;
}
