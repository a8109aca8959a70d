/* Reads a key store or a trust store in one of HBase's formats: JKS, PKCS12 or PEM. */
#ifndef SK_STORE_HBASE_SECURITY_KEY_STORE_H
#define SK_STORE_HBASE_SECURITY_KEY_STORE_H

#include "store/hbase/security/openssl.h"
#include "store/hbase/security/settings.h"

typedef struct sk_keyring {
    EVP_PKEY *key;               /* the first; NULL if it was not wanted */
    OPENSSL_STACK *certificates; /* at least one. With a key, its own comes first. */
} sk_keyring;

/* OpenSSL must be loaded. The caller frees the result, also after a failure. */
sk_status sk_key_store_read(sk_keyring *ring, const sk_key_store *store, bool with_key,
                            sk_error *err);
void sk_keyring_free(sk_keyring *ring);

#endif
