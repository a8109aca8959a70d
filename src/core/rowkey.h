/* Row keys, and the columns that come from them: the primary key and the key fields.
 *
 * A key decodes only if its value would encode to the same bytes, so "007" is no INT ENCODING text
 * here. That makes the mapping one to one, and lets a condition become a range of keys. */
#ifndef SK_CORE_ROWKEY_H
#define SK_CORE_ROWKEY_H

#include "core/schema.h"

/* Keys from `start` up to, but not including, `end`. An empty `end` is past every key. */
typedef struct sk_key_range {
    sk_slice start, end;
} sk_key_range;

enum { SK_MAX_KEY_STEPS = 16 }; /* of one field */

/* The bytes that a field's slices leave it, or 0 if that depends on the key. */
size_t sk_rowkey_field_width(const sk_column *column);

/* Reads the primary key or a field. A field that the key is too short for is NULL. Returns false,
 * with *value NULL, if the bytes are there but do not decode. The value may borrow the key or the
 * arena; the caller checks arena->failed. */
bool sk_rowkey_decode(sk_value *value, const sk_column *column, sk_slice key, sk_arena *arena);

/* Adds the key of a row, given as one canonical value per column: the primary key's encoding or,
 * if that is NULL, what the fields make up. Fails with a message that starts "column NAME: " if
 * the fields leave part of the key open, if a field that is not NULL would not read back from the
 * key, if they make up a key that the primary key cannot read, or if the key is empty or longer
 * than SK_MAX_ROW_KEY. Uses `arena` for scratch. */
sk_status sk_rowkey_encode(sk_buf *key, const sk_table *table, const sk_value *row, sk_arena *arena,
                           sk_error *err);

/* How conditions narrow a scan of the table itself. */
typedef struct sk_key_plan {
    /* Disjoint ranges that hold every matching row, and perhaps others. They rise, except that
     * with `ordered` they follow that column, whose negative values may have the highest keys. */
    const sk_key_range *ranges;
    size_t range_count;
    bool exact_keys; /* each range holds one key: its start */
    /* The columns that narrowed the ranges, in key order: all by equality, but for the last if
     * `last_is_range`. None means a full scan. */
    size_t bound[SK_MAX_KEY_COLUMNS];
    size_t bound_count;
    bool last_is_range;
    bool ordered; /* reading the ranges in turn yields matching rows sorted by `order_column` */
} sk_key_plan;

/* Plans from one entry per column: its allowed values, or NULL if it has no condition. Uses the
 * primary key or the leading fields, whichever narrows more. `order_column` is the column that the
 * caller wants rows sorted by, or SIZE_MAX. A field gives order only where its condition excludes
 * NULL; a primary key that does not decode keeps the place of its bytes. */
sk_status sk_rowkey_plan(sk_key_plan *plan, sk_arena *arena, const sk_table *table,
                         const sk_ranges *const *allowed, size_t order_column, sk_error *err);

/* Turns the bytes into the lowest string above all that start with them; empty if there is none. */
void sk_prefix_end(sk_buf *prefix);

/* sk_prefix_end() in place. Returns the new size. */
size_t sk_raise_prefix(uint8_t *bytes, size_t size);

#endif
