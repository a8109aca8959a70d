/* One side of a GSSAPI exchange by Cyrus SASL: tokens in, tokens out, and then the wrapping of data
 * at the level agreed. It knows nothing of HBase's framing. What it returns lives until the next
 * call. */
#ifndef SK_STORE_HBASE_SECURITY_CYRUS_H
#define SK_STORE_HBASE_SECURITY_CYRUS_H

#include "store/hbase/security/kerberos.h"

/* SASL states the size of the largest wrapped token in 24 bits, and Cyrus takes none larger. */
enum { SK_MAX_WRAPPED = 0xffffff };

/* A zeroed one can be freed. */
typedef struct sk_cyrus {
    sk_kerberos *login;
    bool accepting;
    bool started, done;
    sk_protection protection; /* once it is done */

    struct sasl_conn *exchange;
    void *credential;
    struct sk_cyrus_log *log;
} sk_cyrus;

/* The caller frees it, also after a failure. */
sk_status sk_cyrus_connect(sk_cyrus *cyrus, sk_kerberos *login, const char *service,
                           const char *host, sk_error *err);
sk_status sk_cyrus_accept(sk_cyrus *cyrus, sk_kerberos *login, sk_error *err);
void sk_cyrus_free(sk_cyrus *cyrus);

/* A client's first step takes no token. It fails rather than agree on a protection that the
 * settings do not name. */
sk_status sk_cyrus_step(sk_slice *out, sk_cyrus *cyrus, sk_slice in, sk_error *err);

/* For the side that accepts, once it is done: the client's principal, with its realm. */
void sk_cyrus_name_client(char *name, size_t size, const sk_cyrus *cyrus);

/* A wrapped token starts with its u32 size. */
sk_status sk_cyrus_wrap(sk_slice *tokens, sk_cyrus *cyrus, sk_slice plain, sk_error *err);
sk_status sk_cyrus_unwrap(sk_slice *plain, sk_cyrus *cyrus, sk_slice token, sk_error *err);

#endif
