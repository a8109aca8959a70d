/* What a query asks of one table. The C API and SQL both translate to this, and to nothing more. */
#ifndef SK_QUERY_REQUEST_H
#define SK_QUERY_REQUEST_H

#include "search/hits.h"

/* In an order, the bytes of the row key stand as this column. Nothing can follow it. */
enum { SK_ROW_KEY = SK_MAX_COLUMNS };

typedef struct sk_order {
    sk_key_column *columns; /* with room for every column and SK_ROW_KEY */
    size_t count;
} sk_order;

/* The rows that may be read by scans which nothing narrows. The queries of a statement share one.
 */
typedef struct sk_scan_budget {
    uint64_t limit, used;
} sk_scan_budget;

typedef struct sk_request {
    const sk_table *table;
    sk_arena *arena; /* holds the request, and the query that runs it */

    /* The caller sets these itself. */
    sidekey_db *db;
    sk_columns wanted;
    uint64_t expected; /* how many rows it will probably read; 0 for all. Only a hint. */
    const char *after; /* as in sidekey_query */
    bool timed;
    const atomic_bool *cancelled; /* NULL, or a flag that stops the query */
    sk_scan_budget *scan;
    /* For a statement that changes the rows it finds: better to meet a row twice, or out of order,
     * than to miss one whose index key is changing. */
    bool greedy;
    /* If set, it is called before an async index is read, to wait for that. */
    sk_status (*catch_up)(void *context, sk_error *err);
    void *context;

    sk_restriction *where; /* at most one per column */
    size_t where_count;
    /* By column, or NULL: what the planner may narrow its reads to. It starts as `where`. */
    const sk_ranges **allowed;
    sk_match *matches;
    size_t match_count;
    sk_order order;
} sk_request;

sk_status sk_request_init(sk_request *request, sk_arena *arena, const sk_table *table,
                          sk_error *err);

/* Adds a condition. The values are copied. */
sk_status sk_request_where(sk_request *request, size_t column, sidekey_operator op,
                           const sk_value *values, size_t count, sk_error *err);

/* Adds a column to sort by. */
void sk_request_order(sk_request *request, size_t column, bool descending);

/* The value that the conditions fix a column to, or NULL. */
static inline const sk_value *sk_request_constant(const sk_request *request, size_t column)
{
    if (column == SK_ROW_KEY || !request->allowed[column]) return NULL;
    return sk_ranges_only_value(*request->allowed[column]);
}

/* The first place in the order, from `start` on, whose column is not constant; else its count. */
size_t sk_request_next_order(const sk_request *request, size_t start);

/* Whether sorting by the column is sorting by the bytes of the row key. */
bool sk_sorts_as_row_key(const sk_table *table, size_t column);

#endif
