/* The planner: chooses how to reach the rows of a request.
 *
 * It keeps no statistics. It ranks the table's own key and each usable index by the shape of the
 * conditions: most by how many leading columns are bound by equality, then by a range on the next
 * one and by whether rows come out in the order asked for, and last by covering.
 *
 * An async index ranks just below an exact one of its shape, and never joins in a read that would
 * be exact without it. A search index serves MATCH, and nothing else does: see match.h. */
#ifndef SK_QUERY_PATH_H
#define SK_QUERY_PATH_H

#include "core/rowkey.h"
#include "query/request.h"

typedef enum sk_sorting {
    SK_SORT_NONE, /* the path gives the order */
    SK_SORT_RUNS, /* it gives the first columns of the order: sort the rows that tie on those */
    SK_SORT_ALL,
} sk_sorting;

typedef struct sk_path {
    const sk_index *index; /* NULL to read the table itself, ... */
    sk_key_plan keys;      /* ... in these ranges, which narrow a search too */

    size_t points; /* leading columns bound by = or IN */
    bool ranged;   /* whether a condition on the next one narrows the read too */
    bool covered;  /* whether a trusted entry makes its row needless */

    sk_sorting sort;
    bool backward;
    /* The index gives order by its key columns from `order_start` up to `order_end`. Each value of
     * those before is read on its own, and the results are merged. */
    size_t order_start, order_end;

    int score;
    double share; /* a guess at the part of the table that it reads */
} sk_path;

/* Sets *second to another index that would spare *best some lookups; if none would, its index is
 * NULL. */
sk_status sk_choose_paths(sk_path *best, sk_path *second, const sk_request *request, sk_error *err);

static inline bool sk_path_searches(const sk_path *path)
{
    return path->index && sk_index_is_search(path->index);
}

/* Whether it is a search index with every column that the request matches. */
bool sk_index_has_matches(const sk_index *index, const sk_request *request);

/* The index that serves the request's matches, or NULL. Without one, its path is only a guess at a
 * cost, and must not be read. */
const sk_index *sk_find_search_index(const sk_request *request);

/* Whether every trusted entry that the path reads meets the restriction, with no need to test. */
bool sk_path_ensures(const sk_path *path, const sk_restriction *restriction);

/* Makes the request's order total, by adding the columns that break ties on this path. */
void sk_path_complete_order(const sk_path *path, sk_request *request);

/* Adds the plan in words. */
void sk_path_show(sk_buf *out, const sk_path *best, const sk_path *second,
                  const sk_request *request);

/* Adds what would spare a path through an index its lookups. */
void sk_path_advise(sk_buf *out, const sk_path *path, const sk_request *request);

/* Fails with the reason why the request needs a full scan, and the index that would spare it. */
sk_status sk_refuse_scan(const sk_request *request, sk_error *err);

#endif
