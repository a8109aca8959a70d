/* A plan in words, for EXPLAIN and for errors. It names conditions but not their values. */
#include <inttypes.h>

#include "base/quote.h"
#include "catalog/record.h"
#include "query/match.h"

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

static void show_matches(sk_buf *out, const sk_request *request)
{
    for (size_t i = 0; i < request->match_count; i++)
        sk_buf_printf(out, "%s%s MATCH ?", i ? " AND " : " (",
                      request->table->columns[request->matches[i].column].name);
    sk_buf_add_byte(out, ')');
}

static void show_index(sk_buf *out, const sk_path *path, const sk_request *request)
{
    const sk_index *index = path->index;
    sk_buf_printf(out, "%s%s%s%sindex %s", index->partial ? "partial " : "",
                  sk_index_is_local(index) ? "local " : "",
                  sk_index_is_async(index) ? "async " : "",
                  sk_index_is_search(index) ? "search " : "", index->name);
    if (sk_index_is_search(index))
        show_matches(out, request);
    else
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
    if (best->index && best->covered && sk_index_covers_hot(best->index))
        sk_buf_add_str(out, " where hot");
    if (best->index && !best->covered && best->index->stored.guest)
        sk_buf_add_str(out, " in the server");
    if (best->sort != SK_SORT_NONE)
        sk_buf_add_str(out, best->sort == SK_SORT_ALL ? ", then sort" : ", then sort ties");
}

/* ---- A scan that went too far ---------------------------------------------------------------- */

/* Equalities first, then one range or else the order. Returns how many columns that makes. */
static size_t suggest_columns(sk_key_column keys[SK_MAX_KEY_COLUMNS], const sk_request *request)
{
    size_t count = 0;
    const sk_restriction *range = NULL;
    for (size_t i = 0; i < request->where_count && count < SK_MAX_KEY_COLUMNS; i++) {
        if (sk_ranges_are_points(request->where[i].ranges))
            keys[count++] = (sk_key_column){request->where[i].column, false};
        else if (!range)
            range = &request->where[i];
    }
    if (range && count < SK_MAX_KEY_COLUMNS) keys[count++] = (sk_key_column){range->column, false};
    for (size_t i = 0; !range && i < request->order.count && count < SK_MAX_KEY_COLUMNS; i++) {
        sk_key_column by = request->order.columns[i];
        if (by.column != SK_ROW_KEY && !request->allowed[by.column]) keys[count++] = by;
    }
    return count;
}

static void suggest_index(sk_buf *out, const sk_request *request)
{
    const sk_table *table = request->table;
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++)
        if (index->state != SK_INDEX_READY && !sk_index_is_search(index) &&
            request->allowed[index->keys[0].column]) {
            sk_buf_printf(
                out, " Index %s would serve it, but is not ready: it is %s (see sidekey status).",
                index->name, sk_index_state_name(index->state));
            return;
        }
    sk_key_column keys[SK_MAX_KEY_COLUMNS];
    size_t count = suggest_columns(keys, request);
    if (!count) return;
    sk_buf name = {0};
    sk_buf_printf(&name, "%.60s_by_%.60s", table->name, table->columns[keys[0].column].name);
    sk_buf_add_str(out, " This would: CREATE INDEX ");
    sk_add_sql_name(out, sk_buf_str(&name));
    sk_buf_free(&name);
    sk_buf_add_str(out, " ON ");
    sk_add_sql_name(out, table->name);
    for (size_t i = 0; i < count; i++) {
        sk_buf_add_str(out, i ? ", " : " (");
        sk_add_sql_name(out, table->columns[keys[i].column].name);
        if (keys[i].descending) sk_buf_add_str(out, " DESC");
    }
    const sk_ranges *first = request->allowed[keys[0].column];
    bool reads_nulls = table->attachment && (!first || sk_ranges_allow_null(*first));
    sk_buf_add_str(out, reads_nulls ? ") WITH (nulls = 'keep');" : ");");
}

sk_status sk_refuse_scan(const sk_request *request, sk_error *err)
{
    sk_buf advice = {0};
    suggest_index(&advice, request);
    sk_error_set(err, SIDEKEY_LIMIT,
                 "stopped a full scan of %s after %" PRIu64 " rows (--allow-scan allows it). "
                 "No index or key range serves this query.%s",
                 request->table->name, request->scan->limit, sk_buf_str(&advice));
    sk_buf_free(&advice);
    return SIDEKEY_LIMIT;
}

/* ---- A MATCH that nothing serves ------------------------------------------------------------- */

static void suggest_search_index(sk_buf *out, const sk_request *request)
{
    const sk_table *table = request->table;
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++) {
        if (!sk_index_has_matches(index, request)) continue;
        if (index->state == SK_INDEX_READY)
            sk_buf_printf(out, "Index %s holds only some rows: add its WHERE to the query.",
                          index->name);
        else
            sk_buf_printf(out, "Index %s is not ready: it is %s (see sidekey status).", index->name,
                          sk_index_state_name(index->state));
        return;
    }
    sk_buf_add_str(out, "This makes one: CREATE INDEX NAME ON ");
    sk_add_sql_name(out, table->name);
    sk_columns named = {0};
    for (size_t i = 0; i < request->match_count; i++) {
        size_t column = request->matches[i].column;
        if (sk_columns_has(&named, column)) continue;
        sk_columns_add(&named, column);
        sk_buf_add_str(out, i ? ", " : " USING opensearch (");
        sk_add_sql_name(out, table->columns[column].name);
    }
    sk_buf_add_str(out, ") WITH (url = 'http://HOST:9200');");
}

sk_status sk_refuse_match(const sk_request *request, sk_error *err)
{
    sk_buf advice = {0};
    if (request->db->store->ops->cluster)
        suggest_search_index(&advice, request);
    else
        sk_buf_add_str(&advice, "An embedded store has none: use LIKE.");
    sk_error_set(err, SIDEKEY_INVALID,
                 "MATCH on table %s needs one ready search index with all the columns matched. %s",
                 request->table->name, sk_buf_str(&advice));
    sk_buf_free(&advice);
    return SIDEKEY_INVALID;
}
