/* When a query last used each index. HBase's own counters cannot tell, since verifies read too.
 *
 * A process records a use at most once in ten minutes, without waiting and without caring whether
 * that works: a reader may lack the right to write. The record is
 *
 *     on a cluster   beside the catalog under 00 | 'Q' | id of the index's table: format (1), with
 *                    the time as its timestamp
 *     embedded       in the store's file `uses`, at 8 times that id: format (1) | time (7)
 *
 * The file keeps readers away from the store's write lock. */
#ifndef SK_CATALOG_USAGE_H
#define SK_CATALOG_USAGE_H

#include "catalog/db.h"

void sk_usage_note(sidekey_db *db, sk_session *session, const sk_index *index);

/* *time is in epoch milliseconds, and 0 if there is no record. */
sk_status sk_usage_read(int64_t *time, sk_session *session, const sk_index *index, sk_error *err);

/* On a cluster, removes the record of an index that is going. */
sk_status sk_usage_erase(sk_session *session, const sk_index *index, sk_error *err);

#endif
