/* Requests with MATCH. Only a search index can tell which rows meet one, so there is no choice of
 * path: its hits name the rows, in row key order, and each counts only if it still has the text
 * that was indexed. */
#ifndef SK_QUERY_MATCH_H
#define SK_QUERY_MATCH_H

#include "query/path.h"
#include "query/position.h"

/* Fails with the reason why no index serves the request's matches. */
sk_status sk_refuse_match(const sk_request *request, sk_error *err);

/* Readies the search of a path through a search index. `after` is as for sk_strands_make(). */
sk_status sk_match_open(sk_hits *hits, const sk_path *path, const sk_request *request,
                        const sk_position *after, sk_error *err);

/* Whether a decoded row has, in each matched column, the text that its hit was found by. */
bool sk_match_stands(const sk_path *path, const sk_request *request, const sk_row *hit,
                     const sk_value *row);

#endif
