/* One HTTP request to a search server, through libcurl.
 *
 * The catalog names only a URL. How to reach it (credentials, certificates, a proxy) is in the JSON
 * file that $SIDEKEY_SEARCH_CONFIG names, under that very URL, and redirects are not followed. So
 * whoever can write the catalog cannot have a password sent elsewhere. The file is read for each
 * request, which lets it change under a running daemon. */
#ifndef SK_SEARCH_HTTP_H
#define SK_SEARCH_HTTP_H

#include <stdatomic.h>

#include "catalog/db.h"

typedef struct sk_http {
    const char *server; /* its URL */
    const char *method;
    const char *path; /* from the slash that follows `server` */
    sk_slice body;    /* JSON, if any, ... */
    bool lines;       /* ... or several lines of it */
    uint64_t timeout_ms;
    const atomic_bool *cancelled; /* NULL, or a flag that stops the request */

    long code;        /* of the answer */
    bool unreachable; /* it failed because no connection came about */
} sk_http;

/* Replaces `answer` with the answer's body. It is SIDEKEY_UNAVAILABLE if another try may get one,
 * and SIDEKEY_LIMIT if it is too large. Connections stay open in the db. */
sk_status sk_http_send(sk_buf *answer, sk_http *request, sidekey_db *db, sk_error *err);

#endif
