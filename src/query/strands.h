/* Turns a path into the key ranges to read. */
#ifndef SK_QUERY_STRANDS_H
#define SK_QUERY_STRANDS_H

#include "query/merge.h"
#include "query/path.h"
#include "query/position.h"

/* If the path gives order and `after` is not the start, the ranges begin at that position or a
 * little before it. They live in the request's arena. */
sk_status sk_strands_make(sk_strands *out, const sk_path *path, const sk_request *request,
                          const sk_position *after, sk_error *err);

#endif
