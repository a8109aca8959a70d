#include "index/writer.h"

#include "core/cells.h"
#include "index/conditional.h"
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
    sk_buf_free(&writer->conflicts);
    *writer = (sk_writer){0};
}

sk_status sk_writer_lock(sk_writer *writer, sk_error *err)
{
    if (writer->session) return SIDEKEY_OK;
    return sk_session_begin(&writer->session, writer->db->store, SK_WRITE, err);
}

sk_status sk_writer_add(sk_writer *writer, sk_change change, sk_slice key,
                        const sk_value *const *given, sk_error *err)
{
    sk_encoder *encoder = &writer->encoder;
    SK_TRY(sk_encode(encoder, change, key, given, err));
    writer->refusable |= change.action == SIDEKEY_INSERT || change.action == SIDEKEY_ENSURE;
    return sk_sorter_add(writer->changes, sk_buf_slice(&encoder->key),
                         sk_buf_slice(&encoder->change), err);
}

/* ---- Moving a row ---------------------------------------------------------------------------- */

static sk_status add_packed(sk_sorter *sorter, sk_slice key, sk_buf *packed, sk_error *err)
{
    SK_TRY(sk_buf_check(packed, err));
    SK_TRY(sk_sorter_add(sorter, key, sk_buf_slice(packed), err));
    sk_buf_clear(packed);
    return SIDEKEY_OK;
}

/* Copies the row's cells as they are, so that even a bad value survives the move. */
static sk_status add_move(sk_writer *writer, sk_change arrival, const sk_row *row, sk_buf *packed,
                          sk_error *err)
{
    const sk_encoder *encoder = &writer->encoder;
    if (row->history && row->history->others)
        return sk_fail(err, SIDEKEY_INVALID,
                       "a row cannot get another key: it has cells that table %s does not declare, "
                       "which would be lost",
                       writer->table->name);
    if (!writer->arrivals)
        SK_TRY(sk_sorter_open(&writer->arrivals, ARRIVAL_MEMORY, writer->db->store->spill_folder,
                              err));
    sk_change_pack(packed, (sk_change){SIDEKEY_DELETE, arrival.tag, arrival.guard});
    SK_TRY(add_packed(writer->changes, row->key, packed, err));
    sk_change_pack(packed, (sk_change){arrival.action, arrival.tag});
    sk_cells_apply(packed, row->cells, sk_change_unpack(sk_buf_slice(&encoder->change)).cells);
    return add_packed(writer->arrivals, sk_buf_slice(&encoder->key), packed, err);
}

sk_status sk_writer_move(sk_writer *writer, sk_change change, sk_slice key,
                         const sk_value *const *given, sk_error *err)
{
    sk_encoder *encoder = &writer->encoder;
    SK_TRY(sk_encode(encoder, (sk_change){SIDEKEY_UPDATE, change.tag, change.guard}, (sk_slice){0},
                     given, err));
    if (sk_slice_equal(key, sk_buf_slice(&encoder->key)))
        return sk_sorter_add(writer->changes, key, sk_buf_slice(&encoder->change), err);

    sk_reader *reader;
    sk_row row;
    sk_buf packed = {0};
    sk_status status =
        sk_get_one(&row, &reader, writer->session, &writer->table->stored, &key, err);
    if (!status && row.exists) status = add_move(writer, change, &row, &packed, err);
    sk_reader_close(reader);
    sk_buf_free(&packed);
    return status;
}

/* A sorter, read one record at a time. */
typedef struct records {
    sk_sorter *sorter;
    const sk_record *next;
    size_t left; /* 0 at the end */
} records;

static sk_status advance(records *self, sk_error *err)
{
    if (self->left && --self->left) {
        self->next++;
        return SIDEKEY_OK;
    }
    return sk_sorter_read(&self->next, &self->left, self->sorter, err);
}

static sk_status start_reading(records *self, sk_sorter *sorter, sk_error *err)
{
    *self = (records){.sorter = sorter};
    SK_TRY(sk_sorter_rewind(sorter, err));
    return advance(self, err);
}

/* ---- With transactions ----------------------------------------------------------------------- */

/* Arrivals come last among a key's changes, so a row may take a key that another leaves. */
static sk_status commit_locked(sidekey_outcome *outcome, sk_writer *writer, const sk_view *view,
                               sidekey_on_refusal on_refusal, sk_error *err)
{
    records arrivals = {0};
    if (writer->arrivals) SK_TRY(start_reading(&arrivals, writer->arrivals, err));
    while (arrivals.left) {
        SK_TRY(sk_sorter_add(writer->changes, arrivals.next->key, arrivals.next->value, err));
        SK_TRY(advance(&arrivals, err));
    }
    sk_status status =
        sk_commit_locked(outcome, &writer->conflicts, view, writer->changes, on_refusal, err);
    if (writer->arrivals) /* a move is one change, made of two */
        outcome->applied -= SK_MIN(sk_sorter_count(writer->arrivals), outcome->applied);
    return status;
}

/* ---- On a cluster ---------------------------------------------------------------------------- */

static sk_status check_arrivals(sk_writer *writer, sk_error *err)
{
    records changes, arrivals;
    SK_TRY(start_reading(&changes, writer->changes, err));
    SK_TRY(start_reading(&arrivals, writer->arrivals, err));
    while (changes.left && arrivals.left) {
        int order = sk_slice_compare(changes.next->key, arrivals.next->key);
        if (order == 0)
            return sk_fail(
                err, SIDEKEY_EXISTS,
                "a row cannot move to a key that already exists and that the same statement "
                "changes: on HBase a crash between the two would lose a row");
        SK_TRY(advance(order < 0 ? &changes : &arrivals, err));
    }
    return SIDEKEY_OK;
}

/* Rows reach their new keys before they leave the old, so a crash may double one but loses none. */
static sk_status commit_on_cluster(sidekey_outcome *outcome, sk_writer *writer, sk_view *view,
                                   sidekey_on_refusal on_refusal, sk_error *err)
{
    sk_conditional commit = {view, writer->arrivals, on_refusal, true, &writer->conflicts};
    bool moves = writer->arrivals && sk_sorter_count(writer->arrivals);
    if (moves) {
        SK_TRY(check_arrivals(writer, err));
        SK_TRY(sk_commit_conditional(outcome, &commit, err));
        *outcome = (sidekey_outcome){0};
    }
    commit.changes = writer->changes;
    commit.refusable = writer->refusable;
    for (size_t i = 0; i < writer->table->column_count; i++)
        commit.refusable |= writer->table->columns[i].not_null && i != writer->table->key_column;
    SK_TRY(sk_commit_conditional(outcome, &commit, err));
    if (!moves || !writer->conflicts.size) return SIDEKEY_OK;
    return sk_fail(
        err, SIDEKEY_OUTCOME_UNKNOWN,
        "another writer changed a row while it was getting a new key, so it is now under both");
}

/* ---- Committing ------------------------------------------------------------------------------ */

static sk_status commit(sidekey_outcome *outcome, sk_writer *writer, sidekey_on_refusal on_refusal,
                        sk_error *err)
{
    if (!sk_sorter_count(writer->changes)) return SIDEKEY_OK;
    SK_TRY(sk_writer_lock(writer, err));
    sk_view view = {writer->db, writer->session, sk_table_retain(writer->table)};
    sk_status status = sk_view_renew(&view, SK_CACHED, err); /* indexes may have come or gone */
    if (!status)
        status = view.session->ops->cluster
                     ? commit_on_cluster(outcome, writer, &view, on_refusal, err)
                     : commit_locked(outcome, writer, &view, on_refusal, err);
    sk_table_release(view.table);
    return status;
}

sk_status sk_writer_commit(sidekey_outcome *outcome, sk_writer *writer,
                           sidekey_on_refusal on_refusal, sk_error *err)
{
    *outcome = (sidekey_outcome){0};
    sk_buf_clear(&writer->conflicts);
    sk_status status = commit(outcome, writer, on_refusal, err);
    if (writer->arrivals) sk_sorter_clear(writer->arrivals);
    sk_sorter_clear(writer->changes);
    writer->refusable = false;
    sk_session_end(writer->session);
    writer->session = NULL;
    return status;
}
