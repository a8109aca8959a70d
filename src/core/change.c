#include "core/change.h"

#include "core/cells.h"
#include "core/rowkey.h"

void sk_change_pack(sk_buf *out, sk_change change)
{
    sk_buf_add_byte(out, (uint8_t)change.action);
    sk_buf_add_varint(out, change.tag);
    sk_buf_add_varint(out, change.guard);
    sk_buf_add(out, change.cells);
}

sk_change sk_change_unpack(sk_slice packed)
{
    sk_change change = {.action = packed.data[0], .cells = sk_slice_skip(packed, 1)};
    sk_take_varint(&change.tag, &change.cells);
    sk_take_varint(&change.guard, &change.cells);
    return change;
}

static bool gives_whole_row(sidekey_action action)
{
    return action != SIDEKEY_UPSERT && action != SIDEKEY_UPDATE && action != SIDEKEY_DELETE;
}

/* ---- From values ----------------------------------------------------------------------------- */

sk_status sk_encoder_init(sk_encoder *encoder, const sk_table *table, sk_error *err)
{
    *encoder = (sk_encoder){.table = table};
    sk_arena *arena = &encoder->lasting;
    encoder->row = sk_arena_new(arena, sk_value, table->column_count);
    encoder->derived = sk_arena_new(arena, sk_value, table->column_count);
    encoder->buffers = sk_arena_calloc(arena, table->column_count, SIDEKEY_FORMAT_SIZE);
    encoder->decoder = sk_decoder_make(arena, table, NULL, NULL);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

void sk_encoder_free(sk_encoder *encoder)
{
    sk_buf_free(&encoder->key);
    sk_buf_free(&encoder->change);
    sk_arena_free(&encoder->lasting);
    sk_arena_free(&encoder->scratch);
}

static sk_status add_cell(sk_buf *cells, const sk_codec *codec, const sk_value *value,
                          sk_error *err)
{
    size_t start = sk_cells_open(cells);
    SK_TRY(sk_codec_encode(cells, codec, value, err));
    if (sk_cells_close(cells, start) <= SK_MAX_VALUE) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_LIMIT, "a value may have at most %d MB", SK_MAX_VALUE / 1000000);
}

static sk_status encode_column(sk_encoder *encoder, size_t number, sidekey_action action,
                               const sk_value *given, sk_error *err)
{
    const sk_column *column = &encoder->table->columns[number];
    sk_value *value = &encoder->row[number];
    value->kind = SIDEKEY_NULL;
    if (action == SIDEKEY_DELETE && !sk_column_is_in_key(column)) return SIDEKEY_OK;
    if (given)
        SK_TRY(sk_value_convert(value, encoder->buffers[number], given, column->codec.type, err));
    if (column->source != SIDEKEY_FROM_CELL) return SIDEKEY_OK;
    if (!sk_is_null(value)) return add_cell(&encoder->change, &column->codec, value, err);
    sk_cells_add_empty(&encoder->change, given ? SK_CELL_ERASED : SK_CELL_UNSET);
    return SIDEKEY_OK;
}

/* A value given for a generated column is stored nowhere, so it must be what the row yields. */
static sk_status check_generated(sk_encoder *encoder, sk_error *err)
{
    const sk_table *table = encoder->table;
    sk_change change = sk_change_unpack(sk_buf_slice(&encoder->change));
    sk_row_decode(encoder->derived, NULL, &encoder->decoder, sk_buf_slice(&encoder->key),
                  change.cells, &encoder->scratch);
    if (encoder->scratch.failed) return sk_no_memory(err);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].source == SIDEKEY_GENERATED && !sk_is_null(&encoder->row[i]) &&
            sk_value_compare(&encoder->row[i], &encoder->derived[i]) != 0)
            return sk_fail(err, SIDEKEY_INVALID,
                           "column %s: it is generated, and the row yields another value",
                           table->columns[i].name);
    return SIDEKEY_OK;
}

sk_status sk_encode(sk_encoder *encoder, sk_change change, sk_slice key,
                    const sk_value *const *given, sk_error *err)
{
    const sk_table *table = encoder->table;
    sk_buf_clear(&encoder->key);
    sk_buf_clear(&encoder->change);
    sk_arena_reset(&encoder->scratch);
    sk_change_pack(&encoder->change, change);

    bool gives_generated = false;
    for (size_t i = 0; i < table->column_count; i++) {
        sk_status status = encode_column(encoder, i, change.action, given[i], err);
        if (!status && encoder->change.size > SK_MAX_ROW)
            status = sk_fail(err, SIDEKEY_LIMIT, "a row may have at most %d MiB", SK_MAX_ROW >> 20);
        if (status) {
            sk_error_prefix(err, "column %s", table->columns[i].name);
            return status;
        }
        gives_generated |= table->columns[i].expr && !sk_is_null(&encoder->row[i]);
    }
    if (key.size)
        sk_buf_add(&encoder->key, key);
    else
        SK_TRY(sk_rowkey_encode(&encoder->key, table, encoder->row, &encoder->scratch, err));
    if (encoder->key.failed || encoder->change.failed) return sk_no_memory(err);
    return gives_generated ? check_generated(encoder, err) : SIDEKEY_OK;
}

/* ---- To rows --------------------------------------------------------------------------------- */

sk_status sk_folder_init(sk_folder *folder, const sk_table *table, sk_error *err)
{
    *folder = (sk_folder){0};
    sk_columns required = {0};
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].not_null && i != table->key_column) sk_columns_add(&required, i);
    folder->required = sk_decoder_make(&folder->lasting, table, &required, NULL);
    folder->whole = sk_decoder_make(&folder->lasting, table, NULL, NULL);
    folder->values = sk_arena_new(&folder->lasting, sk_value, 2 * table->column_count);
    return folder->lasting.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

void sk_folder_free(sk_folder *folder)
{
    sk_buf_free(&folder->cells[0]);
    sk_buf_free(&folder->cells[1]);
    sk_arena_free(&folder->lasting);
    sk_arena_free(&folder->scratch);
}

void sk_fold_start(sk_folder *folder, sk_slice key, sk_row_state row)
{
    folder->key = key;
    folder->before = folder->after = row;
    folder->outcome = (sidekey_outcome){0};
    folder->conflicted = folder->vanished = false;
}

static sk_status refuse(sk_folder *folder, const sk_change *change, sk_status status,
                        const char *column, const char *reason, sk_error *err)
{
    sk_buf key = {0};
    sk_row_show_key(&key, folder->required.table, folder->key);
    sk_error_set(err, status, "column %s: the row with key '%.200s' %s", column, sk_buf_str(&key),
                 reason);
    sk_buf_free(&key);
    folder->outcome.refused = true;
    folder->outcome.refused_tag = change->tag;
    return status;
}

/* A NOT NULL column may stay NULL, as in a row that other code wrote, but not become so. */
static sk_status check_required(sk_folder *folder, const sk_change *change, sk_slice cells,
                                sk_error *err)
{
    const sk_decoder *required = &folder->required;
    sk_value *new = folder->values, *old = new + required->table->column_count;
    sk_arena_reset(&folder->scratch);
    sk_row_decode(new, NULL, required, folder->key, cells, &folder->scratch);
    if (folder->after.exists)
        sk_row_decode(old, NULL, required, folder->key, folder->after.cells, &folder->scratch);
    if (folder->scratch.failed) return sk_no_memory(err);
    for (size_t i = 0; i < required->count; i++) {
        size_t number = required->columns[i];
        const sk_column *column = &required->table->columns[number];
        if (column->not_null && sk_is_null(&new[number]) &&
            !(folder->after.exists && sk_is_null(&old[number])))
            return refuse(folder, change, SIDEKEY_INVALID, column->name,
                          "needs a value, as the column is NOT NULL", err);
    }
    return SIDEKEY_OK;
}

static sk_status check_guard(bool *holds, sk_folder *folder, uint64_t guard, sk_error *err)
{
    sk_arena_reset(&folder->scratch);
    sk_row_decode(folder->values, NULL, &folder->whole, folder->key, folder->after.cells,
                  &folder->scratch);
    if (folder->scratch.failed) return sk_no_memory(err);
    *holds = sk_row_digest(folder->whole.table, folder->values) == guard;
    folder->conflicted |= !*holds;
    return SIDEKEY_OK;
}

sk_status sk_fold(sk_folder *folder, const sk_change *change, sk_error *err)
{
    const sk_table *table = folder->required.table;
    sidekey_action action = change->action;
    bool exists = folder->after.exists, holds = true;
    if (exists && change->guard) SK_TRY(check_guard(&holds, folder, change->guard, err));
    if (!holds) return SIDEKEY_OK;
    folder->vanished |= !exists && change->guard;
    sk_buf *cells = &folder->cells[folder->turn];
    sk_buf_clear(cells);
    if (action != SIDEKEY_DELETE)
        sk_cells_apply(cells, gives_whole_row(action) ? (sk_slice){0} : folder->after.cells,
                       change->cells);
    SK_TRY(sk_buf_check(cells, err));

    bool ensured = action == SIDEKEY_ENSURE && exists &&
                   sk_slice_equal(sk_buf_slice(cells), folder->after.cells);
    if (ensured || (exists ? action == SIDEKEY_IGNORE
                           : action == SIDEKEY_UPDATE || action == SIDEKEY_DELETE)) {
        folder->outcome.skipped++;
        return SIDEKEY_OK;
    }
    if (exists && (action == SIDEKEY_INSERT || action == SIDEKEY_ENSURE))
        return refuse(
            folder, change, SIDEKEY_EXISTS, table->columns[table->key_column].name,
            action == SIDEKEY_INSERT ? "already exists" : "already exists, with other values", err);
    if (action != SIDEKEY_DELETE && folder->required.count)
        SK_TRY(check_required(folder, change, sk_buf_slice(cells), err));

    folder->after = (sk_row_state){action != SIDEKEY_DELETE, sk_buf_slice(cells)};
    folder->turn ^= 1;
    folder->outcome.applied++;
    folder->outcome.replaced += exists;
    return SIDEKEY_OK;
}
