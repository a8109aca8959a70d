/* Indexes that a search server holds: what the life of an async index asks of them. */
#ifndef SK_INDEX_SEARCH_INDEX_H
#define SK_INDEX_SEARCH_INDEX_H

#include "search/bulk.h"

/* Fails unless the index's server answers, and takes our credentials. A timeout of 0 is the db's.
 */
sk_status sk_search_index_check(const sk_view *view, const sk_index *index, uint64_t timeout_ms,
                                sk_error *err);

/* Creates it empty, under its `stored.name`. It is SIDEKEY_INVALID if the server refuses. */
sk_status sk_search_index_create(const sk_view *view, const sk_index *index, sk_error *err);

/* If the server cannot be told, a notice says what is left there, so that a server which is gone
 * for good does not keep its index in the catalog. */
void sk_search_index_drop(const sk_view *view, const sk_index *index);

/* Makes the documents of these rows, existing or not, what the rows yield, unless a higher version
 * has been there. The rows are read after the ticket `version` was taken, and hold at least the
 * index's inputs.
 *
 * A document that the server will never take gets a notice, and an index that is no longer on the
 * server is marked as outdated. Neither is a failure. After one, the call must be repeated. */
sk_status sk_search_index_write(const sk_view *view, const sk_index *index, const sk_row *rows,
                                size_t count, int64_t version, sk_error *err);

void sk_search_index_tell_refusals(const sk_view *view, const sk_index *index,
                                   const sk_refusals *refusals);

/* Returns once MATCH sees all that has been written to the index, or it is marked as outdated.
 * `timeout_ms` and `cancelled` are as in sk_remote. */
sk_status sk_search_index_refresh(const sk_view *view, const sk_index *index, uint64_t timeout_ms,
                                  const atomic_bool *cancelled, sk_error *err);

/* Counts its documents and bytes. Both are -1, with a notice, if the server does not tell. */
sk_size sk_search_index_measure(const sk_view *view, const sk_index *index);

#endif
