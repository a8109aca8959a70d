/* Where the entries of a local index lie.
 *
 * Its first column is a field that leads the row key, and each entry's key starts with the *prefix*
 * that all rows with that value share: the field's bytes, and its separator if it has one. So an
 * entry lies among those rows, and in their region unless a region boundary *cuts* the prefix.
 *
 * Like a bucket, a prefix is a function of the first value alone, and its end can be told. That is
 * all that answers depend on. A few rows lie apart from their entries: one whose key is the bare
 * field, without a separator, and those whose prefix is cut short at SK_LOCAL_PREFIX_MAX. */
#ifndef SK_CORE_LOCAL_H
#define SK_CORE_LOCAL_H

#include "core/rowkey.h"

enum { SK_LOCAL_PREFIX_MAX = 256 };

/* False unless the column is a field that leads the row key, and that more may follow. */
bool sk_local_prefix_of(sk_key_prefix *prefix, const sk_column *column);

/* Adds the prefix of a row key in which that field is not NULL. */
void sk_local_add(sk_buf *out, sk_key_prefix prefix, sk_slice row_key);

/* Adds the prefix of the rows whose first indexed column has the value of this point, or nothing if
 * no row key can hold it. The caller checks arena->failed. */
void sk_local_add_point(sk_buf *out, const sk_table *table, const sk_index *index,
                        const sk_interval *point, sk_arena *arena);

/* The keys of the entries that have a row's prefix. The caller checks arena->failed. */
sk_key_range sk_local_range(sk_key_prefix prefix, sk_slice row_key, sk_arena *arena);

/* The size of the prefix that an entry's key starts with. A malformed key may be shorter. */
size_t sk_local_size(sk_key_prefix prefix, sk_slice entry_key);

/* Whether keys with one prefix can lie on both sides of a region boundary. */
bool sk_local_is_cut(sk_key_prefix prefix, sk_slice boundary);

#endif
