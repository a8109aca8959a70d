/* What EXPLAIN ANALYZE suggests for a read whose lookups are slow. */
#include "base/quote.h"
#include "query/path.h"

/* Adds the columns that the request needs and the path's entries lack. Returns how many. */
static size_t add_uncovered(sk_buf *out, const sk_path *path, const sk_request *request)
{
    sk_columns needed = request->wanted;
    for (size_t i = 0; i < request->where_count; i++)
        if (!sk_path_ensures(path, &request->where[i]))
            sk_columns_add(&needed, request->where[i].column);
    size_t count = 0;
    for (size_t i = 0; i < request->table->column_count; i++) {
        if (!sk_columns_has(&needed, i) || sk_columns_has(&path->index->known, i)) continue;
        sk_buf_add_str(out, count++ ? ", " : "INCLUDE (");
        sk_add_sql_name(out, request->table->columns[i].name);
    }
    return count;
}

void sk_path_advise(sk_buf *out, const sk_path *path, const sk_request *request)
{
    const char *name = path->index->name;
    if (sk_index_is_async(path->index)) {
        sk_buf_printf(out, "index %s is asynchronous, so each entry needs its row: ask for fewer",
                      name);
    } else if (add_uncovered(out, path, request)) {
        sk_buf_printf(out, ") in index %s would spare it", name);
    } else {
        sk_buf_printf(out, "entries of index %s are pending, long, cold or expiring: see ", name);
        sk_buf_add_str(out, "sidekey status");
    }
}
