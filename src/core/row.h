/* Turns a stored row into values. A decoded row is an array with one value per column of the
 * table, of which a decoder fills in only its own. */
#ifndef SK_CORE_ROW_H
#define SK_CORE_ROW_H

#include "core/schema.h"

typedef struct sk_decoder {
    const sk_table *table;
    const uint16_t *columns; /* rising, but with the generated ones last */
    size_t count;
} sk_decoder;

/* Makes a decoder for `wanted` (NULL for all) and the columns that those are generated from, less
 * any in `done` (NULL for none), which the caller decodes first. Adds its columns to `done`. The
 * caller checks arena->failed. */
sk_decoder sk_decoder_make(sk_arena *arena, const sk_table *table, const sk_columns *wanted,
                           sk_columns *done);

/* Decodes a row's key and packed cells. A bad value, one that does not decode as its type, reads as
 * NULL: returns how many there were, and adds their columns to `bad` unless that is NULL. Values
 * borrow the row or the arena; the caller checks arena->failed. */
size_t sk_row_decode(sk_value *row, sk_columns *bad, const sk_decoder *decoder, sk_slice key,
                     sk_slice cells, sk_arena *arena);

/* A hash of all the row's values, which is never 0. */
uint64_t sk_row_digest(const sk_table *table, const sk_value *row);

/* Adds a row key as messages show it: the primary key's value, or its escaped bytes. */
void sk_row_show_key(sk_buf *out, const sk_table *table, sk_slice key);

/* Adds the row key that sk_row_show_key() shows as `text`. */
sk_status sk_row_parse_key(sk_buf *key, const sk_table *table, const char *text, sk_error *err);

#endif
