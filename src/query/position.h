/* Places in a query's result, and the tokens that carry them from page to page.
 *
 * A row's position is its values under a total order, encoded so that positions compare as bytes.
 * A token holds that order along with the position, so it means the same under any plan: the next
 * page simply asks for that order, from there on.
 *
 *     token    base64url of: format (1) | column count | columns | position | check (4 bytes)
 *     column   its number * 2, plus 1 if descending; counts and columns are varints
 *
 * The check is a hash of the rest, of the table's definition and of the order that was asked for.
 */
#ifndef SK_QUERY_POSITION_H
#define SK_QUERY_POSITION_H

#include "query/request.h"

typedef struct sk_position {
    sk_slice bytes; /* empty for the start of the result */
    sk_value *row;  /* the order's columns, and those that the row key gives */
    sk_slice key;
} sk_position;

void sk_position_add(sk_buf *out, const sk_request *request, const sk_value *row, sk_slice key);

/* Reads a position under the request's order. What results lives in the request's arena. */
sk_status sk_position_read(sk_position *position, const sk_request *request, sk_slice bytes,
                           sk_error *err);

/* What ties a token to its query. Take it before the order is made total. */
uint64_t sk_token_seed(const sk_request *request);

void sk_token_add(sk_buf *out, const sk_request *request, uint64_t seed, sk_slice position);

/* Reads request->after, and replaces the request's order with the token's. */
sk_status sk_token_read(sk_position *position, sk_request *request, uint64_t seed, sk_error *err);

#endif
