/* Finds out whether the coprocessor works, native library and all, by asking it "hello". */
#ifndef SK_INDEX_INSTALL_PROBE_H
#define SK_INDEX_INSTALL_PROBE_H

#include "catalog/db.h"

/* Tries a jar, or with NULL the class loaded statically, on each of the servers that the cluster
 * named, and on the master. It uses a table of its own, which no bad jar can make abort a server,
 * and drops that again. */
sk_status sk_probe_servers(const sidekey_db *db, sk_session *session, const char *jar,
                           const char *const *servers, size_t count, sk_error *err);

/* Asks every region of a table. */
sk_status sk_probe_regions(sk_session *session, const char *table, sk_error *err);

#endif
