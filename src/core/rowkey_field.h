/* What the rowkey files share. To them the primary key is just a field with no steps. */
#ifndef SK_CORE_ROWKEY_FIELD_H
#define SK_CORE_ROWKEY_FIELD_H

#include "core/rowkey.h"

/* ---- Bytes: rowkey.c -------------------------------------------------------------------------
 * A function that takes an arena yields no bytes if memory runs out; check arena->failed. */

/* Where the separator first starts, or the size of `bytes` if nowhere. */
size_t sk_find_separator(sk_slice bytes, sk_slice separator);

/* Drops what comes before the result of a slice or a split; false if there is too little. */
bool sk_skip_to_field(sk_slice *bytes, const sk_key_step *step);

/* The result of all of a column's steps; false if the key is too short for them. */
bool sk_field_bytes(sk_slice *bytes, const sk_column *column, sk_slice key, sk_arena *arena);

sk_slice sk_reversed(sk_arena *arena, sk_slice bytes);

/* ---- From a field's values to keys: rowkey_span.c -------------------------------------------- */

/* A field that can be found from the front of a key. A key's *tail* is what runs from the start of
 * the field to the end of the key. */
typedef struct sk_field {
    const sk_column *column;
    /* How the field ends within the tail; the later the name, the more equality tells. */
    enum {
        SK_ENDS_SOMEWHERE, /* as after nested splits: at one of several things */
        SK_ENDS_AT_WIDTH,
        SK_ENDS_AT_SEPARATOR, /* or with the key */
        SK_ENDS_WITH_KEY,
    } ending;
    size_t width; /* of every value, by the slices or the codec; 0 if it varies */
    sk_slice separator;
    bool reversed;
} sk_field;

/* False for a column that is counted from the back, by a step after `reverse`. */
bool sk_field_of(sk_field *field, const sk_column *column);

/* Whether the tail follows this prefix, in every key that has both the prefix and the field. */
bool sk_field_follows(const sk_field *field, sk_slice prefix);

/* How tails sort, compared with the field's values. */
sk_byte_order sk_field_order(const sk_field *field);

/* A range of keys, or of tails. */
typedef struct sk_span {
    sk_key_range range;
    enum { SK_SPAN_EXACT, SK_SPAN_PREFIX, SK_SPAN_BETWEEN } kind; /* the first two: of `start` */
    size_t rank; /* spans are read by rank, and then by key */
} sk_span;

typedef struct sk_spans {
    sk_span *items;
    size_t count;
} sk_spans;

/* The tails in which the field has an allowed value, and perhaps others. NULL is not allowed.
 *
 * The first takes points, and ranks its spans by value. They are disjoint unless the field
 * SK_ENDS_SOMEWHERE. The second takes a field whose codec is ordered and that is not reversed; its
 * spans may overlap. */
sk_spans sk_spans_of_points(sk_arena *arena, const sk_field *field, sk_ranges allowed);
sk_spans sk_spans_of_intervals(sk_arena *arena, const sk_field *field, sk_ranges allowed);

/* A copy of one run of bytes followed by another, and then a zero that is not counted. */
sk_slice sk_joined(sk_arena *arena, sk_slice front, sk_slice back);

#endif
