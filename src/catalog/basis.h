/* Notices what happens to a table on a cluster behind Sidekey's back.
 *
 * Truncating, restoring or recreating a table changes its rows with no write, and so does a new
 * TTL. Each index records the state of those things when its build began, and answers only while
 * they are still so. HBase cannot tell a restore from a table that was merely disabled, so that
 * counts too. */
#ifndef SK_CATALOG_BASIS_H
#define SK_CATALOG_BASIS_H

#include "store/cluster.h"

/* The SK_BASIS_TTL of a table that has these families. */
uint64_t sk_basis_of_layout(const sk_layout *layout);

/* Sets, for each index of the table, the part of its basis that has changed, or SK_BASIS_COUNT. */
sk_status sk_basis_check(sk_basis broken[SK_MAX_INDEXES], sk_session *session,
                         const sk_table *table, sk_error *err);

/* What happened, in words. */
const char *sk_basis_story(sk_basis broken);

#endif
