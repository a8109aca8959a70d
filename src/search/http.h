/* One HTTP request to a search server.
 *
 * The catalog names only a URL. How to reach it (credentials, certificates, a proxy) is in the JSON
 * file that $SIDEKEY_SEARCH_CONFIG names, under that very URL, and redirects are not followed. So
 * whoever can write the catalog cannot have a password sent elsewhere. The file is read for each
 * request, which lets it change under a running daemon. */
#ifndef SK_SEARCH_HTTP_H
#define SK_SEARCH_HTTP_H

#include "catalog/db.h"

/* As sk_http_send(). Connections stay open in the db. */
sk_status sk_search_send(sk_buf *answer, sk_http *request, sidekey_db *db, sk_error *err);

#endif
