#include "store/hbase/security/tls.h"

#include <netdb.h>

#include "store/hbase/security/openssl.h"

enum { RECORD_BYTES = 16 << 10 };

static void collect(sk_buf *out, const sk_tls *tls)
{
    long size = sk_ssl.BIO_ctrl(tls->outgoing, BIO_CTRL_PENDING, 0, NULL);
    void *room = size > 0 ? sk_buf_extend(out, (size_t)size) : NULL;
    if (room) sk_ssl.BIO_read(tls->outgoing, room, (int)size);
}

/* Tells whether a call that returned `result` failed, or only lacks bytes. */
static sk_status judge(const sk_tls *tls, int result, sk_error *err)
{
    int kind = sk_ssl.SSL_get_error(tls->state, result);
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_ZERO_RETURN) return SIDEKEY_OK;
    int code = ERR_GET_REASON(sk_ssl.ERR_peek_error());
    const char *reason = sk_openssl_reason();
    long verdict = sk_ssl.SSL_get_verify_result(tls->state);
    if (tls->trusted) return sk_fail(err, SIDEKEY_UNAVAILABLE, "TLS failed: %s", reason);
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH)
        return sk_fail(err, SIDEKEY_IO, "its certificate is not for the host %s", tls->peer);
    if (verdict != X509_V_OK)
        return sk_fail(err, SIDEKEY_IO, "its certificate is not trusted: %s",
                       sk_ssl.X509_verify_cert_error_string(verdict));
    if (code == SSL_R_WRONG_VERSION_NUMBER)
        return sk_fail(err, SIDEKEY_IO, "it does not speak TLS, and Sidekey never falls back");
    if (code >= SSL_AD_REASON_OFFSET)
        return sk_fail(err, SIDEKEY_IO, "it refused the TLS handshake, %s: %s",
                       tls->settings->keys.path ? "perhaps for our certificate"
                                                : "perhaps since we have no key store",
                       reason);
    return sk_fail(err, SIDEKEY_IO, "the TLS handshake failed: %s", reason);
}

/* ---- The handshake --------------------------------------------------------------------------- */

static bool find_name(char name[NI_MAXHOST], const char *address)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST}, *found;
    if (getaddrinfo(address, NULL, &hints, &found)) return false;
    int code =
        getnameinfo(found->ai_addr, found->ai_addrlen, name, NI_MAXHOST, NULL, 0, NI_NAMEREQD);
    freeaddrinfo(found);
    return !code;
}

/* As HBase does. Only a client whose certificate is trusted can make us wait for DNS. */
static sk_status check_client(const sk_tls *tls, sk_error *err)
{
    char name[NI_MAXHOST];
    X509 *shown = sk_ssl.SSL_get0_peer_certificate(tls->state);
    if (!shown || !tls->settings->checks_client_names ||
        sk_ssl.X509_check_ip_asc(shown, tls->peer, 0) == 1 ||
        (tls->settings->looks_up_clients && find_name(name, tls->peer) &&
         sk_ssl.X509_check_host(shown, name, 0, 0, NULL) == 1))
        return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_IO, "its certificate is not for the host %s", tls->peer);
}

static sk_status shake_hands(sk_tls *tls, sk_error *err)
{
    sk_ssl.ERR_clear_error();
    int result = sk_ssl.SSL_do_handshake(tls->state);
    if (result != 1) return judge(tls, result, err);
    if (tls->accepting) SK_TRY(check_client(tls, err));
    tls->ready = true;
    return SIDEKEY_OK;
}

static sk_status begin(sk_tls *tls, sk_tls_context *context, const char *peer, sk_error *err)
{
    *tls = (sk_tls){sk_tls_settings_of(context), sk_tls_context_begin(context)};
    snprintf(tls->peer, sizeof tls->peer, "%s", peer);
    if (!tls->state) return sk_no_memory(err);
    tls->incoming = sk_ssl.BIO_new(sk_ssl.BIO_s_mem());
    tls->outgoing = sk_ssl.BIO_new(sk_ssl.BIO_s_mem());
    sk_ssl.SSL_set_bio(tls->state, tls->incoming, tls->outgoing);
    return tls->incoming && tls->outgoing ? SIDEKEY_OK : sk_no_memory(err);
}

sk_status sk_tls_connect(sk_tls *tls, sk_buf *out, sk_tls_context *context, const char *host,
                         sk_error *err)
{
    SK_TRY(begin(tls, context, host, err));
    sk_ssl.SSL_set_connect_state(tls->state);
    sk_ssl.SSL_set_verify(tls->state, SSL_VERIFY_PEER, NULL);
    if (tls->settings->checks_server_names && !sk_ssl.SSL_set1_host(tls->state, host))
        return sk_fail(err, SIDEKEY_IO, "cannot check the host's name: %s", sk_openssl_reason());
    SK_TRY(shake_hands(tls, err));
    collect(out, tls);
    return SIDEKEY_OK;
}

sk_status sk_tls_accept(sk_tls *tls, sk_tls_context *context, const char *address, sk_error *err)
{
    static const int MODES[] = {
        [SK_CLIENTS_NEED] = SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
        [SK_CLIENTS_WANT] = SSL_VERIFY_PEER,
        [SK_CLIENTS_NONE] = SSL_VERIFY_NONE,
    };
    SK_TRY(begin(tls, context, address, err));
    tls->accepting = true;
    sk_ssl.SSL_set_accept_state(tls->state);
    sk_ssl.SSL_set_verify(tls->state, MODES[tls->settings->client_certificates], NULL);
    return SIDEKEY_OK;
}

void sk_tls_free(sk_tls *tls)
{
    if (tls->state) sk_ssl.SSL_free(tls->state);
}

/* ---- Data ------------------------------------------------------------------------------------ */

sk_status sk_tls_write(sk_buf *out, sk_tls *tls, sk_slice plain, sk_error *err)
{
    sk_ssl.ERR_clear_error();
    if (sk_ssl.SSL_write(tls->state, plain.data, (int)plain.size) <= 0)
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "TLS failed: %s", sk_openssl_reason());
    collect(out, tls);
    return SIDEKEY_OK;
}

static sk_status decrypt(sk_buf *plain, sk_tls *tls, sk_error *err)
{
    sk_ssl.ERR_clear_error();
    while (sk_buf_reserve(plain, RECORD_BYTES)) {
        int size = sk_ssl.SSL_read(tls->state, plain->data + plain->size, RECORD_BYTES);
        if (size <= 0) return judge(tls, size, err);
        plain->size += (size_t)size;
        tls->trusted = true;
    }
    return sk_no_memory(err);
}

sk_status sk_tls_read(sk_buf *plain, sk_buf *out, sk_tls *tls, sk_slice in, sk_error *err)
{
    if (sk_ssl.BIO_write(tls->incoming, in.data, (int)in.size) <= 0) return sk_no_memory(err);
    sk_status status = tls->ready ? SIDEKEY_OK : shake_hands(tls, err);
    if (!status && tls->ready) status = decrypt(plain, tls, err);
    collect(out, tls);
    return status;
}
