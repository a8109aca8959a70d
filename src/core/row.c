#include "core/row.h"

#include "base/hash.h"
#include "core/cells.h"
#include "core/rowkey.h"

sk_decoder sk_decoder_make(sk_arena *arena, const sk_table *table, const sk_columns *wanted,
                           sk_columns *done)
{
    uint16_t *columns = sk_arena_alloc(arena, table->column_count * sizeof *columns);
    sk_columns needed = {0};
    for (size_t i = 0; i < table->column_count; i++) {
        if (wanted && !sk_columns_has(wanted, i)) continue;
        sk_columns_add(&needed, i);
        if (table->columns[i].expr) sk_columns_add_all(&needed, &table->columns[i].inputs);
    }
    size_t count = 0;
    for (int generated = 0; columns && generated <= 1; generated++)
        for (size_t i = 0; i < table->column_count; i++)
            if (sk_columns_has(&needed, i) && !(done && sk_columns_has(done, i)) &&
                (table->columns[i].source == SIDEKEY_GENERATED) == generated)
                columns[count++] = (uint16_t)i;
    if (done) sk_columns_add_all(done, &needed);
    return (sk_decoder){table, columns, count};
}

static bool generate(sk_value *value, const sk_column *column, const sk_value *row, sk_arena *arena)
{
    sk_value result;
    sk_error ignored;
    char *buffer = sk_arena_alloc(arena, SIDEKEY_FORMAT_SIZE);
    if (buffer && sk_expr_eval(&result, column->expr, row, arena) &&
        sk_value_convert(value, buffer, &result, column->codec.type, &ignored) == SIDEKEY_OK)
        return true;
    value->kind = SIDEKEY_NULL;
    return false;
}

size_t sk_row_decode(sk_value *row, sk_columns *bad, const sk_decoder *decoder, sk_slice key,
                     sk_slice cells, sk_arena *arena)
{
    size_t bad_count = 0, next_cell = 0;
    for (size_t i = 0; i < decoder->count; i++) {
        size_t number = decoder->columns[i];
        const sk_column *column = &decoder->table->columns[number];
        bool good = true;
        if (column->source == SIDEKEY_FROM_CELL) {
            sk_slice bytes;
            for (; next_cell < column->cell; next_cell++)
                sk_cells_take(&bytes, &cells);
            next_cell++;
            if (sk_cells_take(&bytes, &cells) == SK_CELL_SET)
                good = sk_codec_decode(&row[number], &column->codec, bytes);
            else
                row[number].kind = SIDEKEY_NULL;
        } else if (column->source == SIDEKEY_GENERATED) {
            good = generate(&row[number], column, row, arena);
        } else {
            good = sk_rowkey_decode(&row[number], column, key, arena);
        }
        bad_count += !good;
        if (!good && bad) sk_columns_add(bad, number);
    }
    return bad_count;
}

uint64_t sk_row_digest(const sk_table *table, const sk_value *row)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        char buffer[SIDEKEY_FORMAT_SIZE];
        digest = sk_hash(sidekey_format(buffer, &row[i]), digest + row[i].kind);
    }
    return digest | 1;
}

void sk_row_show_key(sk_buf *out, const sk_table *table, sk_slice key)
{
    const sk_column *column = &table->columns[table->key_column];
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_arena arena = {0};
    sk_value value;
    if (sk_rowkey_decode(&value, column, key, &arena)) {
        sk_escape(out, sidekey_format(buffer, &value));
    } else if (column->codec.type.id == SK_TEXT) {
        sk_escape(out, key);
    } else { /* every byte escaped, so that it cannot be taken for a value */
        for (size_t i = 0; i < key.size; i++)
            sk_buf_printf(out, "\\x%02X", key.data[i]);
    }
    sk_arena_free(&arena);
}

sk_status sk_row_parse_key(sk_buf *key, const sk_table *table, const char *text, sk_error *err)
{
    const sk_column *column = &table->columns[table->key_column];
    sk_type type = column->codec.type;
    if (type.id == SK_TEXT || type.id == SK_BLOB || strstr(text, "\\x")) {
        sk_unescape(key, sk_slice_str(text));
    } else {
        char buffer[SIDEKEY_FORMAT_SIZE];
        sk_value given = sidekey_text(text), value;
        SK_TRY(sk_value_convert(&value, buffer, &given, type, err));
        SK_TRY(sk_codec_encode(key, &column->codec, &value, err));
    }
    SK_TRY(sk_buf_check(key, err));
    if (key->size && key->size <= SK_MAX_ROW_KEY) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "a row key has 1 to %d bytes", SK_MAX_ROW_KEY);
}
