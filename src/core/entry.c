#include "core/entry.h"

#include "base/hash.h"
#include "core/keycode.h"
#include "core/local.h"

static sk_type type_of(const sk_table *table, size_t column)
{
    return table->columns[column].codec.type;
}

uint8_t sk_entry_bucket(const sk_index *index, sk_slice salted)
{
    return (uint8_t)(sk_hash(salted, 0) % index->buckets);
}

void sk_entry_add_key(sk_buf *out, const sk_table *table, const sk_index *index,
                      const sk_value *row, sk_slice row_key)
{
    bool salted = sk_entry_salt_size(index);
    if (salted) sk_buf_add_byte(out, 0);
    if (sk_index_is_local(index)) sk_local_add(out, index->local, row_key);
    size_t start = out->size, first_size = 0;
    for (size_t i = 0; i < index->key_count && out->size - start < SK_ENTRY_VALUES_MAX; i++) {
        sk_key_column key = index->keys[i];
        sk_keycode_add(out, &row[key.column], type_of(table, key.column), key.descending);
        if (i == 0) first_size = out->size - start;
    }
    if (out->failed) return;
    if (salted) {
        sk_slice first = sk_slice_of(out->data + start, first_size);
        out->data[start - 1] =
            sk_entry_bucket(index, index->salt == SK_SALT_COLUMN ? first : row_key);
    }
    out->size = SK_MIN(out->size, start + SK_ENTRY_VALUES_MAX);
    sk_buf_add(out, row_key);
}

sk_slice sk_entry_hint(void)
{
    static const uint8_t CELLS[] = {SK_CELL_SET + 1, SK_ENTRY_HINT};
    return sk_slice_of(CELLS, sizeof CELLS);
}

sk_slice sk_entry_bare(void)
{
    static const uint8_t CELLS[] = {SK_CELL_SET + 1, 0};
    return sk_slice_of(CELLS, sizeof CELLS);
}

void sk_entry_add_cells(sk_buf *out, const sk_table *table, const sk_index *index,
                        const sk_value *row)
{
    if (sk_index_is_async(index)) {
        sk_buf_add(out, sk_entry_hint());
        return;
    }
    size_t before = out->size, start = sk_cells_open(out);
    sk_buf_add_byte(out, 0);
    for (size_t i = 0; i < index->covered_count; i++)
        sk_keycode_add(out, &row[index->covered[i]], type_of(table, index->covered[i]), false);
    if (sk_cells_close(out, start) <= SK_ENTRY_COVERED_MAX) return;
    out->size = before;
    sk_buf_add(out, sk_entry_hint());
}

void sk_entry_add_pending(sk_buf *out, sk_slice settled_cells)
{
    sk_slice cell;
    sk_cells_take(&cell, &settled_cells);
    if (!cell.size) cell = sk_slice_of("", 1); /* flags, and nothing more */
    sk_cells_add(out, cell);
    if (!out->failed) out->data[out->size - cell.size] |= SK_ENTRY_PENDING;
}

uint8_t sk_entry_flags(sk_slice cells)
{
    sk_slice cell;
    sk_cells_take(&cell, &cells);
    return cell.size ? cell.data[0] : 0;
}

uint32_t sk_entry_covered_size(sk_slice cells)
{
    sk_slice cell;
    sk_cells_take(&cell, &cells);
    return cell.size && !cell.data[0] ? (uint32_t)cell.size - 1 : 0;
}

/* Skips key columns `first` up to `end`; false if the bytes end first. */
static bool skip_columns(sk_slice *in, const sk_table *table, const sk_index *index, size_t first,
                         size_t end)
{
    for (const sk_key_column *key = index->keys + first; key < index->keys + end; key++)
        if (!sk_keycode_skip(in, type_of(table, key->column), key->descending)) return false;
    return true;
}

/* Skips an entry key's bucket or prefix; false if the bytes end first. */
static inline bool skip_lead(sk_slice *key, const sk_index *index)
{
    sk_slice lead;
    return sk_take_bytes(&lead, key,
                         sk_index_is_local(index) ? sk_local_size(index->local, *key)
                                                  : sk_entry_salt_size(index));
}

bool sk_entry_parse_key(sk_entry *entry, const sk_table *table, const sk_index *index, sk_slice key)
{
    if (!skip_lead(&key, index)) return false;
    entry->values = sk_slice_head(key, SK_ENTRY_VALUES_MAX);
    sk_slice rest = entry->values;
    entry->cut = !skip_columns(&rest, table, index, 0, index->key_count);
    if (!entry->cut) entry->values.size -= rest.size;
    entry->row_key = sk_slice_skip(key, entry->values.size);
    return entry->row_key.size > 0;
}

bool sk_entry_parse(sk_entry *entry, const sk_table *table, const sk_index *index, sk_slice key,
                    sk_slice cells)
{
    sk_slice cell;
    sk_cells_take(&cell, &cells);
    if (!cell.size) return false;
    entry->flags = cell.data[0];
    entry->covered = sk_slice_skip(cell, 1);
    return sk_entry_parse_key(entry, table, index, key);
}

sk_slice sk_entry_span(const sk_entry *entry, const sk_table *table, const sk_index *index,
                       size_t first, size_t end)
{
    sk_slice rest = entry->values;
    skip_columns(&rest, table, index, 0, first);
    sk_slice span = rest;
    if (skip_columns(&rest, table, index, first, end)) span.size -= rest.size;
    return span;
}

static inline bool take_column(sk_value *row, sk_slice *in, const sk_table *table,
                               sk_key_column held, const sk_columns *wanted, sk_arena *arena)
{
    sk_type type = type_of(table, held.column);
    return sk_columns_has(wanted, held.column)
               ? sk_keycode_take(&row[held.column], in, type, held.descending, arena)
               : sk_keycode_skip(in, type, held.descending);
}

bool sk_entry_decode(sk_value *row, sk_slice *row_key, const sk_table *table, const sk_index *index,
                     const sk_columns *wanted, sk_slice key, sk_slice cells, sk_arena *arena)
{
    for (size_t i = 0; i < index->where_count; i++) {
        const sk_value *fixed = sk_ranges_only_value(index->where[i].ranges);
        if (fixed) row[index->where[i].column] = *fixed;
    }
    sk_slice covered, skipped;
    sk_cells_take(&covered, &cells);
    if (!skip_lead(&key, index) || !sk_take_bytes(&skipped, &covered, 1)) return false;
    for (size_t i = 0; i < index->key_count; i++)
        if (!take_column(row, &key, table, index->keys[i], wanted, arena)) return false;
    bool bare = !covered.size && sk_index_covers_hot(index);
    for (size_t i = 0; !bare && i < index->covered_count; i++)
        if (!take_column(row, &covered, table, (sk_key_column){index->covered[i], false}, wanted,
                         arena))
            return false;
    *row_key = key;
    return key.size > 0;
}

static bool show_value(sk_buf *out, const char *before, sk_slice *in, const sk_column *column,
                       bool descending)
{
    sk_arena arena = {0};
    sk_value value;
    bool whole = sk_keycode_take(&value, in, column->codec.type, descending, &arena);
    sk_buf_printf(out, "%s%s = ", before, column->name);
    if (whole)
        sk_value_show(out, &value);
    else
        sk_buf_add_str(out, "(cut)");
    sk_arena_free(&arena);
    return whole;
}

void sk_entry_show(sk_buf *out, const sk_entry *entry, const sk_table *table, const sk_index *index)
{
    sk_slice values = entry->values, covered = entry->covered;
    for (size_t i = 0; i < index->key_count; i++)
        if (!show_value(out, i ? ", " : "", &values, &table->columns[index->keys[i].column],
                        index->keys[i].descending))
            break;
    for (size_t i = 0; i < index->covered_count && covered.size; i++)
        if (!show_value(out, i ? ", " : ", covering ", &covered, &table->columns[index->covered[i]],
                        false))
            break;
}
