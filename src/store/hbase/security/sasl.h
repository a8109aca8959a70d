/* HBase's SASL, for either end of a connection, without sockets.
 *
 *     client   "HBas", 0, 81, then tokens: u32 size, bytes
 *     server   a reply to each but the last: u32 0, u32 size, bytes
 *              or a refusal: u32 1, u32 size, Java class, u32 size, message
 *              or, if it has no Kerberos: u32 0, i32 -88
 *
 * Then come the bytes of an unsecured connection: as they are or, with integrity or privacy,
 * wrapped in tokens. The caller sends and gets that stream whole, with its usual preamble, for
 * which the exchange above stands. Bytes for the other end are added to `out`. */
#ifndef SK_STORE_HBASE_SECURITY_SASL_H
#define SK_STORE_HBASE_SECURITY_SASL_H

#include "base/buf.h"
#include "store/hbase/security/cyrus.h"

typedef struct sk_sasl {
    sk_cyrus cyrus;
    const sk_principal *peer; /* who the other end must be */
    bool greeted;             /* the preamble has been dealt with */
    sk_buf held;              /* the start of a token */
} sk_sasl;

/* The caller frees it, also after a failure. */
sk_status sk_sasl_connect(sk_sasl *sasl, sk_buf *out, sk_kerberos *login,
                          const sk_principal *server, const char *host, sk_error *err);
/* It lets in region servers alone. */
sk_status sk_sasl_accept(sk_sasl *sasl, sk_kerberos *login, sk_error *err);
void sk_sasl_free(sk_sasl *sasl);

static inline bool sk_sasl_is_ready(const sk_sasl *sasl)
{
    return sasl->cyrus.done;
}

/* It must be ready. A client's first bytes must hold the whole preamble. */
sk_status sk_sasl_write(sk_buf *out, sk_sasl *sasl, sk_slice plain, sk_error *err);

/* Adds to `plain` what the bytes complete. A token over SK_MAX_WRAPPED is SIDEKEY_LIMIT. */
sk_status sk_sasl_read(sk_buf *plain, sk_buf *out, sk_sasl *sasl, sk_slice in, sk_error *err);

#endif
