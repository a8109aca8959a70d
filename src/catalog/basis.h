/* Notices what happens to a table on a cluster behind Sidekey's back.
 *
 * Truncating, restoring or recreating a table changes its rows with no write, and so does a new
 * TTL. Each index records the state of those things when its build began, and answers only while
 * they are still so. HBase's API cannot tell a restore from a table that was merely disabled, so in
 * `client` mode that counts too. The coprocessor can tell, and also marks bulk loads. */
#ifndef SK_CATALOG_BASIS_H
#define SK_CATALOG_BASIS_H

#include "store/cluster.h"

/* The SK_BASIS_TTL of a table that has these families. */
uint64_t sk_basis_of_layout(const sk_layout *layout);

/* Records one of the parts of an index's basis that is a table. */
sk_status sk_basis_take(sk_index *index, sk_basis part, sk_session *session, const sk_table *table,
                        sk_error *err);

/* Copies the table's indexes into `indexes`. It sets each one's `broken` to the part of
 * its basis that has changed, or SK_BASIS_COUNT. Where a table was merely disabled, it renews the
 * basis and sets *renewed. */
sk_status sk_basis_check(sk_index *indexes, bool *renewed, sk_session *session,
                         const sk_table *table, sk_error *err);

/* What happened, in words. */
const char *sk_basis_story(sk_basis broken);

#endif
