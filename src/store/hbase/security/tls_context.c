#include "store/hbase/security/tls_context.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/buf.h"
#include "store/hbase/security/key_store.h"

struct sk_tls_context {
    const sk_tls_settings *settings;
    pthread_mutex_t lock; /* guards the rest */
    SSL_CTX *current;
    uint64_t edition; /* of the stores that it was made from */
};

/* ---- Stores ---------------------------------------------------------------------------------- */

static bool use_key(SSL_CTX *made, const sk_keyring *ring)
{
    bool ok =
        sk_ssl.SSL_CTX_use_certificate(made, sk_ssl.OPENSSL_sk_value(ring->certificates, 0)) &&
        sk_ssl.SSL_CTX_use_PrivateKey(made, ring->key) && sk_ssl.SSL_CTX_check_private_key(made);
    for (int i = 1; ok && i < sk_ssl.OPENSSL_sk_num(ring->certificates); i++)
        ok = sk_ssl.SSL_CTX_ctrl(made, SSL_CTRL_CHAIN_CERT, 1,
                                 sk_ssl.OPENSSL_sk_value(ring->certificates, i));
    return ok;
}

/* As in Java, any certificate of the store ends a chain, and not only a root. */
static bool trust(SSL_CTX *made, const sk_keyring *ring)
{
    bool ok = sk_ssl.X509_VERIFY_PARAM_set_flags(sk_ssl.SSL_CTX_get0_param(made),
                                                 X509_V_FLAG_PARTIAL_CHAIN);
    for (int i = 0; ok && i < sk_ssl.OPENSSL_sk_num(ring->certificates); i++)
        ok = sk_ssl.X509_STORE_add_cert(sk_ssl.SSL_CTX_get_cert_store(made),
                                        sk_ssl.OPENSSL_sk_value(ring->certificates, i));
    return ok;
}

static sk_status use_store(SSL_CTX *made, const sk_key_store *store, bool with_key, sk_error *err)
{
    sk_keyring ring;
    sk_status status = sk_key_store_read(&ring, store, with_key, err);
    if (!status && !(with_key ? use_key : trust)(made, &ring))
        status = sk_fail(err, SIDEKEY_INVALID, "%s", sk_openssl_reason());
    if (status) sk_error_prefix(err, "%s store %s", with_key ? "key" : "trust", store->path);
    sk_keyring_free(&ring);
    return status;
}

static uint64_t edition_of(const sk_key_store *store)
{
    struct stat about;
    if (!store->path || stat(store->path, &about)) return 0;
    return (uint64_t)about.st_ctim.tv_sec * 1000000000 + (uint64_t)about.st_ctim.tv_nsec;
}

/* ---- Protocols ------------------------------------------------------------------------------- */

/* OpenSSL keeps two lists, and has names of its own in the one for TLS 1.2. */
static void sort_ciphers(sk_buf *for_1_2, sk_buf *for_1_3, const char *ciphers)
{
    char name[128];
    for (sk_slice list = sk_slice_str(ciphers), item; sk_take_item(&item, &list);) {
        snprintf(name, sizeof name, "%.*s", SK_PRINT(item));
        const char *own = sk_ssl.OPENSSL_cipher_name(name);
        sk_buf *into = strstr(name, "_WITH_") ? for_1_2 : for_1_3;
        if (strcmp(own, "(NONE)") != 0) sk_buf_printf(into, "%s%s", into->size ? ":" : "", own);
    }
}

static sk_status limit_protocols(SSL_CTX *made, const sk_tls_settings *settings, sk_error *err)
{
    sk_buf for_1_2 = {0}, for_1_3 = {0};
    sort_ciphers(&for_1_2, &for_1_3, settings->ciphers);
    bool any = !*settings->ciphers;
    long least = settings->needs_1_3 || !(any || for_1_2.size) ? TLS1_3_VERSION : TLS1_2_VERSION;
    long most = any || for_1_3.size ? TLS1_3_VERSION : TLS1_2_VERSION;
    bool ok = least <= most &&
              sk_ssl.SSL_CTX_ctrl(made, SSL_CTRL_SET_MIN_PROTO_VERSION, least, NULL) &&
              sk_ssl.SSL_CTX_ctrl(made, SSL_CTRL_SET_MAX_PROTO_VERSION, most, NULL) &&
              (!for_1_2.size || sk_ssl.SSL_CTX_set_cipher_list(made, sk_buf_str(&for_1_2))) &&
              (!for_1_3.size || sk_ssl.SSL_CTX_set_ciphersuites(made, sk_buf_str(&for_1_3)));
    sk_buf_free(&for_1_2);
    sk_buf_free(&for_1_3);
    if (ok) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "hbase.rpc.tls.ciphersuites names none that OpenSSL has for these protocols");
}

/* ---- The context ----------------------------------------------------------------------------- */

static sk_status configure(SSL_CTX *made, const sk_tls_settings *settings, sk_error *err)
{
    /* Without one, a client that resumes a session would be refused. */
    sk_ssl.SSL_CTX_set_session_id_context(made, (const uint8_t *)"sidekey", 7);
    SK_TRY(limit_protocols(made, settings, err));
    if (settings->keys.path) SK_TRY(use_store(made, &settings->keys, true, err));
    if (settings->trust.path) return use_store(made, &settings->trust, false, err);
    return sk_ssl.SSL_CTX_set_default_verify_paths(made) ? SIDEKEY_OK : sk_no_memory(err);
}

/* After a failure, which may be a store half written, the old ones stay in use. */
static sk_status load_if_changed(sk_tls_context *context, sk_error *err)
{
    const sk_tls_settings *settings = context->settings;
    uint64_t edition = edition_of(&settings->keys) + edition_of(&settings->trust);
    if (context->current && edition == context->edition) return SIDEKEY_OK;
    SSL_CTX *made = sk_ssl.SSL_CTX_new(sk_ssl.TLS_method());
    sk_status status = made ? configure(made, settings, err) : sk_no_memory(err);
    sk_ssl.SSL_CTX_free(status ? made : context->current); /* connections hold on to theirs */
    if (status) return status;
    context->current = made;
    context->edition = edition;
    return SIDEKEY_OK;
}

sk_status sk_tls_context_open(sk_tls_context **out, const sk_tls_settings *settings, sk_error *err)
{
    *out = NULL;
    SK_TRY(sk_openssl_load(err));
    sk_tls_context *context = malloc(sizeof *context);
    if (!context) return sk_no_memory(err);
    *context = (sk_tls_context){settings, PTHREAD_MUTEX_INITIALIZER};
    sk_status status = load_if_changed(context, err);
    if (status)
        sk_tls_context_close(context);
    else
        *out = context;
    return status;
}

void sk_tls_context_close(sk_tls_context *context)
{
    if (!context) return;
    sk_ssl.SSL_CTX_free(context->current);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

const sk_tls_settings *sk_tls_settings_of(const sk_tls_context *context)
{
    return context->settings;
}

int64_t sk_tls_context_expiry(sk_tls_context *context)
{
    struct tm fields;
    pthread_mutex_lock(&context->lock);
    const X509 *own = sk_ssl.SSL_CTX_get0_certificate(context->current);
    bool known = own && sk_ssl.ASN1_TIME_to_tm(sk_ssl.X509_get0_notAfter(own), &fields);
    pthread_mutex_unlock(&context->lock);
    return known ? timegm(&fields) : 0;
}

struct ssl_st *sk_tls_context_begin(sk_tls_context *context)
{
    sk_error ignored;
    pthread_mutex_lock(&context->lock);
    if (context->settings->reloads) load_if_changed(context, &ignored);
    SSL *state = sk_ssl.SSL_new(context->current);
    pthread_mutex_unlock(&context->lock);
    return state;
}
