/* Runs a request: plans it, reads along the path, and puts the rows in order.
 *
 *     request -> path -> strands -> merge -> source -> [sort] -> rows
 *                        hits, or probe ---^
 */
#ifndef SK_QUERY_QUERY_H
#define SK_QUERY_QUERY_H

#include "query/sort.h"
#include "query/source.h"

typedef struct sk_query {
    sk_request request;

    /* The current row, with one value per column of the table, of which the wanted ones are set.
     * NULL before the first and after the last. It lives until the next. */
    const sk_value *row;
    sk_slice key;
    sidekey_stats stats;

    sk_path path, second;
    sk_position after;
    bool skipping; /* rows at or before `after` may still come */
    uint64_t token_seed;
    sk_probe probe;
    sk_row_sort sort;
    bool sorting; /* rows are being taken from `sort` */
    bool held;    /* the source's row is the one that ended the run being taken */
    bool began, ended;
    sk_buf position, run, text;
    sk_source source;
} sk_query;

/* Clears the query and readies its request for the caller to fill in. The caller closes the query,
 * also after a failure, and only then releases the arena and the table. */
sk_status sk_query_init(sk_query *query, sk_arena *arena, const sk_table *table, sk_error *err);
sk_status sk_query_start(sk_query *query, sk_session *session, sk_error *err);
sk_status sk_query_next(sk_query *query, sk_error *err);
void sk_query_close(sk_query *query);

/* The token for the current row, if the request has an `after`. It lives as long as the row. */
sk_status sk_query_token(const char **token, sk_query *query, sk_error *err);

#endif
