/* The functions of OpenSSL that TLS needs, loaded when a store first asks for it. */
#ifndef SK_STORE_HBASE_SECURITY_OPENSSL_H
#define SK_STORE_HBASE_SECURITY_OPENSSL_H

#define OPENSSL_NO_DEPRECATED /* its old macros take names such as sk_value */
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "io/dynamic.h"

/* clang-format off */
#define SK_OPENSSL_FUNCTIONS(X)                                                                    \
    X(ASN1_TIME_to_tm) X(BIO_ctrl) X(BIO_free) X(BIO_new) X(BIO_new_mem_buf) X(BIO_read)           \
    X(BIO_s_mem) X(BIO_write) X(CRYPTO_free) X(ERR_clear_error) X(ERR_peek_error)                  \
    X(ERR_reason_error_string) X(EVP_Digest) X(EVP_PKEY_free) X(EVP_sha1) X(OPENSSL_cipher_name)   \
    X(OPENSSL_sk_new_null) X(OPENSSL_sk_num) X(OPENSSL_sk_pop_free) X(OPENSSL_sk_push)             \
    X(OPENSSL_sk_unshift) X(OPENSSL_sk_value) X(OPENSSL_utf82uni) X(PEM_read_bio_PrivateKey)       \
    X(PEM_read_bio_X509) X(PKCS12_free) X(PKCS12_parse) X(SSL_CTX_check_private_key)               \
    X(SSL_CTX_ctrl) X(SSL_CTX_free) X(SSL_CTX_get0_certificate) X(SSL_CTX_get0_param)              \
    X(SSL_CTX_get_cert_store) X(SSL_CTX_new) X(SSL_CTX_set_cipher_list)                            \
    X(SSL_CTX_set_ciphersuites) X(SSL_CTX_set_default_verify_paths)                                \
    X(SSL_CTX_set_session_id_context) X(SSL_CTX_use_PrivateKey) X(SSL_CTX_use_certificate)         \
    X(SSL_do_handshake) X(SSL_free) X(SSL_get0_peer_certificate) X(SSL_get_error)      \
    X(SSL_get_verify_result) X(SSL_new) X(SSL_read) X(SSL_set1_host) X(SSL_set_accept_state)       \
    X(SSL_set_bio) X(SSL_set_connect_state) X(SSL_set_verify) X(SSL_write) X(TLS_method)           \
    X(X509_SIG_free) X(X509_SIG_get0) X(X509_STORE_add_cert) X(X509_VERIFY_PARAM_set_flags)        \
    X(X509_check_host) X(X509_check_ip_asc) X(X509_free) X(X509_get0_notAfter)                     \
    X(X509_verify_cert_error_string) X(d2i_AutoPrivateKey) X(d2i_PKCS12) X(d2i_X509)               \
    X(d2i_X509_SIG)

extern struct sk_openssl { SK_OPENSSL_FUNCTIONS(SK_DYNAMIC_FIELD) } sk_ssl;
/* clang-format on */

sk_status sk_openssl_load(sk_error *err);

/* The cause of this thread's latest failure. */
const char *sk_openssl_reason(void);

#endif
