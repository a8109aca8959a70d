/* The embedded store loads one large batch far faster than many small ones, but a mistake should
 * show early. So the first commit comes soon, and each later one after eight times as many rows.
 * HBase gains nothing from large batches, so there they stay small enough to end soon. */
#include "load/sink.h"

#include <inttypes.h>

#include "console/text.h"

enum { FIRST_BATCH = 128 * 1024, GROWTH = 8, HBASE_BATCH = 2048, HBASE_BYTES = 8 << 20 };

sk_status sink_open(sink *k, sk_arena *arena, sidekey_db *db, const sidekey_table_info *table,
                    const bool *chosen, sk_error *err)
{
    const char **names = sk_arena_new(arena, const char *, table->column_count);
    k->columns = sk_arena_new(arena, size_t, table->column_count);
    k->values = sk_arena_new(arena, sidekey_value, table->column_count);
    if (!names || !k->columns || !k->values) return sk_no_memory(err);
    for (size_t i = 0; i < table->column_count; i++) {
        if (!chosen[i]) continue;
        names[k->width] = table->columns[i].name;
        k->columns[k->width++] = i;
    }
    k->batch_rows = k->on_hbase ? HBASE_BATCH : FIRST_BATCH;
    return sidekey_batch_open(&k->batch, db, table->name, names, k->width, err);
}

void sink_close(sink *k)
{
    sidekey_batch_close(k->batch);
}

sk_status sink_add(sink *k, const sidekey_value *row, uint64_t first, uint64_t last, sk_error *err)
{
    for (size_t i = 0; i < k->width; i++) {
        const sidekey_value *value = &row[k->columns[i]];
        k->values[i] = *value;
        if (value->kind == SIDEKEY_TEXT || value->kind == SIDEKEY_BLOB)
            k->pending_bytes += value->as.bytes.size;
    }
    SK_TRY(sidekey_batch_add(k->batch, k->action, k->values, first, err));
    k->pending++;
    k->pending_through = last;
    return SIDEKEY_OK;
}

bool sink_is_due(const sink *k)
{
    return k->pending >= k->batch_rows || (k->on_hbase && k->pending_bytes >= HBASE_BYTES);
}

sk_status sink_commit(sink *k, sk_error *err)
{
    if (!k->pending) return SIDEKEY_OK;
    if (!k->on_hbase && sink_is_due(k)) k->batch_rows *= GROWTH;
    sidekey_outcome outcome = {0};
    sk_status status = sidekey_batch_commit(&outcome, k->batch, SIDEKEY_APPLY_EARLIER, err);
    k->pending = k->pending_bytes = 0;
    if (status && !outcome.refused && !outcome.applied) outcome.skipped = 0; /* it did nothing */
    k->present += outcome.skipped;
    k->replaced += outcome.replaced;
    if (status && !outcome.refused) {
        k->stray = outcome.applied + outcome.skipped;
        k->stray_through = k->pending_through;
        k->unknown = status == SIDEKEY_OUTCOME_UNKNOWN;
        return status;
    }
    k->loaded += outcome.applied + outcome.skipped;
    k->through = status ? outcome.refused_tag - 1 : k->pending_through;
    k->refused_line = status ? outcome.refused_tag : 0;
    return status;
}

static void add_aside(sk_buf *out, uint64_t count, const char *one, const char *many)
{
    if (!count) return;
    sk_buf_add_str(out, " (");
    text_add_count(out, count, one, many);
    sk_buf_add_byte(out, ')');
}

void sink_describe(sk_buf *out, const sink *k, const char *table, bool complete)
{
    sk_buf_add_str(out, "Loaded ");
    text_add_count(out, k->loaded + k->stray, "row", "rows");
    sk_buf_printf(out, " into %s", table);
    add_aside(out, k->present, "was there already", "were there already");
    add_aside(out, k->replaced, "replaced a row", "replaced rows");
    if (!complete && k->loaded) sk_buf_printf(out, ", through line %" PRIu64, k->through);
    if (k->stray) {
        sk_buf_add_str(out, k->loaded ? " and " : ": ");
        text_add_number(out, k->stray);
        sk_buf_printf(out, " of the rows on lines %" PRIu64 " to %" PRIu64, k->through + 1,
                      k->stray_through);
    }
    if (k->unknown) sk_buf_printf(out, ", and perhaps more up to line %" PRIu64, k->stray_through);
    sk_buf_add_byte(out, '.');
    if (k->stray || k->unknown) sk_buf_add_str(out, " The same command will load the rest.");
}
