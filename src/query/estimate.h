/* Guesses for an SQL engine that orders its joins before it knows a query's values. */
#ifndef SK_QUERY_ESTIMATE_H
#define SK_QUERY_ESTIMATE_H

#include "query/path.h"

enum { SK_ASSUMED_ROWS = 1000000 }; /* in any table */

/* Adds a condition with a stand-in for its value, or for its `list` of values. */
sk_status sk_request_assume(sk_request *request, size_t column, sidekey_operator op, bool list,
                            sk_error *err);

typedef struct sk_estimate {
    double rows;
    double cost; /* 1 for each row of a scan */
} sk_estimate;

sk_estimate sk_path_estimate(const sk_path *path, const sk_request *request);

#endif
