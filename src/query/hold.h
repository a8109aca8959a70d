/* Copies of a query's rows, for joins that fetch the partners of many rows at once. */
#ifndef SK_QUERY_HOLD_H
#define SK_QUERY_HOLD_H

#include "query/query.h"

enum { SK_MOST_HELD_BYTES = 8 << 20 };

typedef struct sk_held_row {
    const sk_value *values; /* as in sk_query */
    sk_slice key;
} sk_held_row;

/* A zeroed hold is empty. */
typedef struct sk_hold {
    sk_arena arena;
    sk_buf rows; /* sk_held_row */
    size_t bytes;
} sk_hold;

static inline sk_held_row *sk_hold_first(const sk_hold *hold)
{
    return (sk_held_row *)hold->rows.data;
}

static inline size_t sk_hold_count(const sk_hold *hold)
{
    return hold->rows.size / sizeof(sk_held_row);
}

/* Leaves it empty. */
void sk_hold_free(sk_hold *hold);

/* Copies the columns that the request wants. */
sk_status sk_hold_add(sk_hold *hold, const sk_request *request, sk_held_row row, sk_error *err);

/* Holds the query's next rows, until it ends or the hold has `count` or is full. */
sk_status sk_hold_fill(sk_hold *hold, sk_query *query, size_t count, sk_error *err);

/* Once sorted by a column, a hold finds the rows that have a value there: NULL if none has. */
void sk_hold_sort(sk_hold *hold, size_t column);
void sk_hold_find(const sk_held_row **first, const sk_held_row **end, const sk_hold *hold,
                  size_t column, const sk_value *value);

#endif
