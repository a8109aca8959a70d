/* The coprocessor as `sidekey install` left it on a cluster, and the tables that run it. */
#ifndef SK_INDEX_INSTALLATION_H
#define SK_INDEX_INSTALLATION_H

#include "catalog/db.h"

sk_status sk_is_installed(bool *installed, sk_session *session, sk_error *err);

/* Makes all regions of the table run the installed coprocessor, and sets *token to what its
 * layout's attachment then has. It changes nothing if they already do. Fails with SIDEKEY_INVALID,
 * and says what to run, if none is installed. */
sk_status sk_attach(uint64_t *token, sk_session *session, const sk_table *table, sk_error *err);

#endif
