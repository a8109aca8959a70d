/* A plan in words, for EXPLAIN. It names conditions but not their values. */
#include "query/path.h"

static void show_condition(sk_buf *out, const char *name, const sk_ranges *ranges)
{
    const sk_value *only = sk_ranges_only_value(*ranges);
    if (only)
        sk_buf_printf(out, sk_is_null(only) ? "%s IS NULL" : "%s = ?", name);
    else if (sk_ranges_are_points(*ranges))
        sk_buf_printf(out, "%s IN (...)", name);
    else if (ranges->count == 1)
        sk_buf_printf(out, "%s in a range", name);
    else
        sk_buf_printf(out, "%s in ranges", name);
}

static void show_bound(sk_buf *out, const sk_path *path, const sk_request *request)
{
    size_t count = path->points + path->ranged;
    for (size_t i = 0; i < count; i++) {
        size_t column = path->index ? path->index->keys[i].column : path->keys.bound[i];
        sk_buf_add_str(out, i ? " AND " : " (");
        show_condition(out, request->table->columns[column].name, request->allowed[column]);
    }
    if (count) sk_buf_add_byte(out, ')');
}

static void show_index(sk_buf *out, const sk_path *path, const sk_request *request)
{
    const sk_index *index = path->index;
    sk_buf_printf(out, "%sindex %s", index->where_count ? "partial " : "", index->name);
    show_bound(out, path, request);
    if (index->buckets == 1) return;
    if (index->salt == SK_SALT_COLUMN && sk_request_constant(request, index->keys[0].column))
        sk_buf_printf(out, " in 1 of %u buckets", index->buckets);
    else
        sk_buf_printf(out, " over %u buckets", index->buckets);
}

void sk_path_show(sk_buf *out, const sk_path *best, const sk_path *second,
                  const sk_request *request)
{
    sk_buf_printf(out, "%s: ", request->table->name);
    if (best->index) {
        show_index(out, best, request);
    } else {
        sk_buf_add_str(out, !best->keys.range_count  ? "no row can match"
                            : best->keys.exact_keys  ? "row key lookup"
                            : best->keys.bound_count ? "row key range"
                                                     : "full scan");
        if (best->keys.range_count) show_bound(out, best, request);
    }
    if (second->index) {
        sk_buf_add_str(out, " intersected with ");
        show_index(out, second, request);
    }
    if (best->backward) sk_buf_add_str(out, ", backward");
    if (best->index) sk_buf_add_str(out, best->covered ? ", covered" : ", with row lookups");
    if (best->sort != SK_SORT_NONE)
        sk_buf_add_str(out, best->sort == SK_SORT_ALL ? ", then sort" : ", then sort ties");
}
