/* What lies between HBase's frames and a socket on a secured cluster: SASL, TLS, or SASL inside
 * TLS. The client and the daemon's sink both use it. It knows no sockets.
 *
 * The caller seals and opens the very bytes of an unsecured connection. Every call may add bytes
 * for the other end to `wire`, even one that fails. After a failure a shield can only be freed. A
 * refusal, by either end, is not SIDEKEY_UNAVAILABLE: trying again would not help. */
#ifndef SK_STORE_HBASE_SECURITY_SHIELD_H
#define SK_STORE_HBASE_SECURITY_SHIELD_H

#include "base/buf.h"
#include "store/hbase/security/kerberos.h"
#include "store/hbase/security/tls_context.h"

/* A store's means of securing connections. Each is NULL if it is not in use. */
typedef struct sk_security {
    sk_kerberos *kerberos;
    sk_tls_context *tls;
} sk_security;

/* Borrows the settings. The caller closes it, also after a failure. */
sk_status sk_security_open(sk_security *security, const sk_security_settings *settings,
                           sk_error *err);
void sk_security_close(sk_security *security);

static inline bool sk_is_secured(const sk_security *security)
{
    return security && (security->kerberos || security->tls);
}

/* Fails unless it has what accepting connections takes: a keytab, a key store. */
sk_status sk_security_check_accepting(const sk_security *security, sk_error *err);

typedef struct sk_shield sk_shield;

/* The caller frees *out, also after a failure. `service` is HBase's, as "MasterService", and
 * `address` the client's, in digits. */
sk_status sk_shield_connect(sk_shield **out, sk_buf *wire, const sk_security *security,
                            const char *host, const char *service, sk_error *err);
sk_status sk_shield_accept(sk_shield **out, const sk_security *security, const char *address,
                           sk_error *err);
void sk_shield_free(sk_shield *shield); /* takes NULL */

/* Whether the handshakes are over. Nothing may be sealed before. */
bool sk_shield_is_ready(const sk_shield *shield);

/* The most to seal at once. It fits one of the tokens that Java takes. */
enum { SK_SEAL_BYTES = 60 << 10 };

sk_status sk_shield_seal(sk_buf *wire, sk_shield *shield, sk_slice plain, sk_error *err);

/* Takes bytes that have come. *plain lives until the next opening, and may be empty. */
sk_status sk_shield_open(sk_slice *plain, sk_buf *wire, sk_shield *shield, sk_slice in,
                         sk_error *err);

#endif
