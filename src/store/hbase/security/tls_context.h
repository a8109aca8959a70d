/* What all TLS connections of a store share: our key, whom we trust, and the protocols allowed.
 *
 * Threads: any number may share one. */
#ifndef SK_STORE_HBASE_SECURITY_TLS_CONTEXT_H
#define SK_STORE_HBASE_SECURITY_TLS_CONTEXT_H

#include "store/hbase/security/settings.h"

typedef struct sk_tls_context sk_tls_context;

/* Borrows the settings, and reads their stores. */
sk_status sk_tls_context_open(sk_tls_context **out, const sk_tls_settings *settings, sk_error *err);
void sk_tls_context_close(sk_tls_context *context); /* takes NULL */

const sk_tls_settings *sk_tls_settings_of(const sk_tls_context *context);

/* When our own certificate expires, in seconds since 1970; 0 if there is none. */
int64_t sk_tls_context_expiry(sk_tls_context *context);

/* OpenSSL's state for a new connection; NULL if memory ran out. If the settings say so, stores that
 * have changed are read again first. */
struct ssl_st *sk_tls_context_begin(sk_tls_context *context);

#endif
