/* Writes rows to a search index through the bulk API.
 *
 * A document is always written whole, at an external version: the server keeps the highest, so
 * requests may be repeated and may overtake each other. It forgets a deletion after a minute. What
 * comes later still leaves an orphan, which no query returns, and verify finds. */
#ifndef SK_SEARCH_BULK_H
#define SK_SEARCH_BULK_H

#include "search/remote.h"

/* Documents that the server will never take. */
typedef struct sk_refusals {
    uint64_t count;
    sk_slice first; /* its row's key */
    sk_error cause; /* ... and why */
} sk_refusals;

/* Puts each row's document, or deletes it if the row yields none. It fails as sk_remote_call()
 * does, and any of the rows may then have been written. */
sk_status sk_bulk_write(sk_refusals *refusals, const sk_remote *remote, const sk_row *rows,
                        size_t count, int64_t version, sk_error *err);

#endif
