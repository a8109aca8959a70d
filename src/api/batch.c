/* Batches of the C API: named columns in front of a writer. */
#include <stdlib.h>

#include "index/writer.h"

struct sidekey_batch {
    sk_writer writer;
    size_t *columns; /* the table's number for each of the batch's */
    size_t column_count;
    const sk_value **given; /* by the table's numbers */
    uint64_t last_tag;
};

static sk_status choose_columns(sidekey_batch *batch, const char *const *names, size_t count,
                                sk_error *err)
{
    const sk_table *table = batch->writer.table;
    batch->column_count = names ? count : table->column_count;
    batch->columns = calloc(batch->column_count + 1, sizeof *batch->columns);
    batch->given = calloc(table->column_count, sizeof *batch->given);
    if (!batch->columns || !batch->given) return sk_no_memory(err);

    sk_columns chosen = {0};
    bool has_key = false;
    for (size_t i = 0; i < batch->column_count; i++) {
        size_t column = i;
        if (names) SK_TRY(sk_table_find_column(&column, table, names[i], err));
        if (sk_columns_has(&chosen, column))
            return sk_fail(err, SIDEKEY_INVALID, "column %s is named twice",
                           table->columns[column].name);
        sk_columns_add(&chosen, column);
        has_key |= sk_column_is_in_key(&table->columns[column]);
        batch->columns[i] = column;
    }
    if (has_key) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "the columns lack %s, the primary key of table %s",
                   table->columns[table->key_column].name, table->name);
}

sidekey_status sidekey_batch_open(sidekey_batch **out, sidekey_db *db, const char *table,
                                  const char *const *columns, size_t column_count,
                                  sidekey_error *err)
{
    *out = NULL;
    sk_view view;
    SK_TRY(sk_view_open(&view, db, SK_READ, table, err));
    sidekey_batch *batch = calloc(1, sizeof *batch);
    sk_status status =
        batch ? sk_writer_init(&batch->writer, db, view.table, err) : sk_no_memory(err);
    sk_view_close(&view);
    if (!status) status = choose_columns(batch, columns, column_count, err);
    if (status)
        sidekey_batch_close(batch);
    else
        *out = batch;
    return status;
}

sidekey_status sidekey_batch_add(sidekey_batch *batch, sidekey_action action,
                                 const sidekey_value *values, uint64_t tag, sidekey_error *err)
{
    if ((unsigned)action > SIDEKEY_DELETE)
        return sk_fail(err, SIDEKEY_INVALID, "there is no action number %d", (int)action);
    if (tag < batch->last_tag)
        return sk_fail(err, SIDEKEY_INVALID, "a change's tag must not be below the one before");
    for (size_t i = 0; i < batch->column_count; i++)
        batch->given[batch->columns[i]] = &values[i];
    SK_TRY(
        sk_writer_add(&batch->writer, (sk_change){action, tag}, (sk_slice){0}, batch->given, err));
    batch->last_tag = tag;
    return SIDEKEY_OK;
}

sidekey_status sidekey_batch_commit(sidekey_outcome *outcome, sidekey_batch *batch,
                                    sidekey_on_refusal on_refusal, sidekey_error *err)
{
    sidekey_outcome unwanted;
    batch->last_tag = 0;
    return sk_writer_commit(outcome ? outcome : &unwanted, &batch->writer, on_refusal, err);
}

void sidekey_batch_close(sidekey_batch *batch)
{
    if (!batch) return;
    sk_writer_free(&batch->writer);
    free(batch->columns);
    free(batch->given);
    free(batch);
}
