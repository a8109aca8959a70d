#include "core/local.h"

#include "core/rowkey_field.h"

bool sk_local_prefix_of(sk_key_prefix *prefix, const sk_column *column)
{
    sk_field field;
    *prefix = (sk_key_prefix){0};
    if (column->source != SIDEKEY_FROM_FIELD || !sk_field_of(&field, column) ||
        !sk_field_follows(&field, (sk_slice){0}))
        return false;
    if (field.ending == SK_ENDS_AT_WIDTH) prefix->width = field.width;
    if (field.ending == SK_ENDS_AT_SEPARATOR) prefix->separator = field.separator;
    return prefix->width || prefix->separator.size;
}

size_t sk_local_size(sk_key_prefix prefix, sk_slice entry_key)
{
    if (prefix.width) return prefix.width;
    sk_slice head = sk_slice_head(entry_key, SK_LOCAL_PREFIX_MAX);
    size_t at = sk_find_separator(head, prefix.separator);
    return at < head.size ? at + prefix.separator.size : SK_LOCAL_PREFIX_MAX;
}

void sk_local_add(sk_buf *out, sk_key_prefix prefix, sk_slice row_key)
{
    size_t start = out->size;
    sk_buf_add(out, sk_slice_head(row_key, SK_LOCAL_PREFIX_MAX));
    sk_buf_add(out, prefix.separator);
    if (out->failed) return;
    sk_slice added = sk_slice_skip(sk_buf_slice(out), start);
    out->size = start + sk_slice_head(added, sk_local_size(prefix, added)).size;
}

void sk_local_add_point(sk_buf *out, const sk_table *table, const sk_index *index,
                        const sk_interval *point, sk_arena *arena)
{
    sk_field field;
    if (!sk_field_of(&field, &table->columns[index->keys[0].column])) return;
    sk_spans keys = sk_spans_of_points(arena, &field, (sk_ranges){point, 1});
    if (keys.count) sk_local_add(out, index->local, keys.items[0].range.start);
}

sk_key_range sk_local_range(sk_key_prefix prefix, sk_slice row_key, sk_arena *arena)
{
    sk_buf bytes = {0};
    sk_local_add(&bytes, prefix, row_key);
    sk_key_range range = {.start = sk_arena_copy(arena, sk_buf_slice(&bytes))};
    sk_prefix_end(&bytes);
    range.end = sk_arena_copy(arena, sk_buf_slice(&bytes));
    arena->failed |= bytes.failed;
    sk_buf_free(&bytes);
    return range;
}

bool sk_local_is_cut(sk_key_prefix prefix, sk_slice boundary)
{
    if (prefix.width) return boundary.size > prefix.width;
    return sk_find_separator(boundary, prefix.separator) + prefix.separator.size < boundary.size;
}
