/* Keeps decimals and timestamps exact inside SQLite, which has no such types.
 *
 * They travel as text, in columns with TEXT affinity and a collation that compares by value. That
 * covers a bare column. The result of an expression has neither affinity nor collation, and
 * arithmetic would go through doubles, so statements are rewritten before SQLite sees them. */
#ifndef SK_SQL_EXACT_H
#define SK_SQL_EXACT_H

#include <sqlite3.h>

#include "core/schema.h"

#define SK_DECIMAL_COLLATION "sidekey_decimal"
#define SK_TIME_COLLATION "sidekey_time" /* for DATE and TIMESTAMP */

/* Adds the collations, and the functions that rewritten statements call. Returns an SQLite code. */
int sk_exact_register(sqlite3 *connection);

/* Rewrites one statement that SQLite has accepted, and that uses `tables`. Leaves `out` empty if
 * nothing need change. Parameters keep their numbers, but result columns may lose their names.
 * Sets each of `kinds` that is SIDEKEY_NULL, one per result column, where it can tell more. */
sk_status sk_exact_rewrite(sk_buf *out, sidekey_kind *kinds, size_t kind_count,
                           const char *statement, const sk_table *const *tables, size_t table_count,
                           sk_error *err);

/* Likewise for a statement that others run, and whose author must make the edits: they are only
 * those that its answer depends on, and the result needs no more. */
sk_status sk_exact_correct(sk_buf *out, const char *statement, const sk_table *const *tables,
                           size_t table_count, sk_error *err);

#endif
