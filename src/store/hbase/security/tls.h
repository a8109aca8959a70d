/* TLS for either end of a connection, without sockets. Bytes for the other end are added to `out`,
 * also by a call that fails: they then tell it why. */
#ifndef SK_STORE_HBASE_SECURITY_TLS_H
#define SK_STORE_HBASE_SECURITY_TLS_H

#include "base/buf.h"
#include "store/hbase/security/tls_context.h"

typedef struct sk_tls {
    const sk_tls_settings *settings;
    struct ssl_st *state;
    struct bio_st *incoming, *outgoing;
    bool accepting;
    bool ready;   /* the handshake is over, and the other end is who it should be */
    bool trusted; /* it has sent data, so it has accepted us too */
    char peer[256];
} sk_tls;

/* The caller frees it, also after a failure. `address` is the client's, in digits. */
sk_status sk_tls_connect(sk_tls *tls, sk_buf *out, sk_tls_context *context, const char *host,
                         sk_error *err);
sk_status sk_tls_accept(sk_tls *tls, sk_tls_context *context, const char *address, sk_error *err);
void sk_tls_free(sk_tls *tls);

/* It must be ready. */
sk_status sk_tls_write(sk_buf *out, sk_tls *tls, sk_slice plain, sk_error *err);

/* Adds to `plain` all that the bytes complete. */
sk_status sk_tls_read(sk_buf *plain, sk_buf *out, sk_tls *tls, sk_slice in, sk_error *err);

#endif
