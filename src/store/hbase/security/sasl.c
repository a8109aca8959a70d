#include "store/hbase/security/sasl.h"

#include <inttypes.h>

#include "store/hbase/wire.h"

#define KERBEROS_PREAMBLE sk_slice_of("HBas\0\x51", 6)
#define SWITCH_TO_SIMPLE ((uint32_t)-88)

enum { WORD = 4, SUCCESS = 0, REFUSAL = 1, MAX_TOKEN = 64 << 10 };

/* Each of these consumes one message, or leaves *in as it is until all of that has come. */
typedef sk_status message_reader(sk_buf *plain, sk_buf *out, sk_sasl *sasl, sk_slice *in,
                                 sk_error *err);

/* ---- Connecting ------------------------------------------------------------------------------ */

static sk_status answer_server(sk_buf *out, sk_sasl *sasl, sk_slice challenge, sk_error *err)
{
    sk_slice token;
    SK_TRY(sk_cyrus_step(&token, &sasl->cyrus, challenge, err));
    sk_buf_add_sized32(out, token);
    return SIDEKEY_OK;
}

static sk_status blame_principal(const sk_sasl *sasl, sk_error *err)
{
    sk_error_prefix(err, "cannot authenticate to %s (%s)", sasl->peer->full, sasl->peer->property);
    return err->status;
}

sk_status sk_sasl_connect(sk_sasl *sasl, sk_buf *out, sk_kerberos *login,
                          const sk_principal *server, const char *host, sk_error *err)
{
    *sasl = (sk_sasl){.peer = server};
    if (strcmp(server->host, SK_ANY_HOST) != 0) host = server->host;
    SK_TRY(sk_cyrus_connect(&sasl->cyrus, login, server->service, host, err));
    sk_buf_add(out, KERBEROS_PREAMBLE);
    return answer_server(out, sasl, (sk_slice){0}, err) ? blame_principal(sasl, err) : SIDEKEY_OK;
}

static sk_status read_reply(sk_buf *plain, sk_buf *out, sk_sasl *sasl, sk_slice *in, sk_error *err)
{
    (void)plain;
    sk_slice rest = *in, first, second;
    uint64_t outcome;
    if (!sk_take_be(&outcome, &rest, WORD) || rest.size < WORD) return SIDEKEY_OK;
    if (outcome > REFUSAL)
        return sk_fail(err, SIDEKEY_IO, "it does not speak HBase's SASL, and may require TLS");
    if (outcome == SUCCESS && sk_load_be(rest.data, WORD) == SWITCH_TO_SIMPLE)
        return sk_fail(err, SIDEKEY_IO,
                       "it does not use Kerberos, and Sidekey never falls back to simple "
                       "authentication");
    if (!sk_take_sized32(&first, &rest)) return SIDEKEY_OK;
    if (outcome == SUCCESS) {
        *in = rest;
        return answer_server(out, sasl, first, err);
    }
    if (!sk_take_sized32(&second, &rest)) return SIDEKEY_OK;
    sk_error_set(err, SIDEKEY_IO, "it refused the ticket: %.*s", SK_PRINT(second));
    return blame_principal(sasl, err);
}

/* ---- Accepting ------------------------------------------------------------------------------- */

sk_status sk_sasl_accept(sk_sasl *sasl, sk_kerberos *login, sk_error *err)
{
    *sasl = (sk_sasl){.peer = &sk_kerberos_settings_of(login)->region_server};
    return sk_cyrus_accept(&sasl->cyrus, login, err);
}

static sk_status read_preamble(sk_buf *plain, sk_buf *out, sk_sasl *sasl, sk_slice *in,
                               sk_error *err)
{
    (void)plain, (void)out;
    sk_slice preamble;
    sasl->greeted = sk_take_bytes(&preamble, in, KERBEROS_PREAMBLE.size);
    if (!sasl->greeted || sk_slice_equal(preamble, KERBEROS_PREAMBLE)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "it does not authenticate with Kerberos");
}

static bool is_named(const char *name, const sk_principal *pattern)
{
    if (strcmp(pattern->host, SK_ANY_HOST) != 0) return strcmp(name, pattern->full) == 0;
    size_t size = strlen(pattern->service);
    return strncmp(name, pattern->service, size) == 0 && name[size] == '/' &&
           strcmp(strchr(name, '@') + 1, pattern->realm) == 0;
}

static sk_status admit(sk_buf *plain, sk_sasl *sasl, sk_error *err)
{
    char name[512];
    sk_cyrus_name_client(name, sizeof name, &sasl->cyrus);
    if (!strchr(name, '@') || !is_named(name, sasl->peer)) {
        sasl->cyrus.done = false;
        return sk_fail(err, SIDEKEY_IO, "%.200s is not a region server: %s is %s", name,
                       sasl->peer->property, sasl->peer->full);
    }
    sk_buf_add(plain, SK_PREAMBLE);
    return SIDEKEY_OK;
}

static sk_status read_request(sk_buf *plain, sk_buf *out, sk_sasl *sasl, sk_slice *in,
                              sk_error *err)
{
    sk_slice rest = *in, token, reply;
    if (!sk_take_sized32(&token, &rest)) return SIDEKEY_OK;
    *in = rest;
    sk_status status = sk_cyrus_step(&reply, &sasl->cyrus, token, err);
    if (!status && sasl->cyrus.done) return admit(plain, sasl, err);
    sk_buf_add_be(out, WORD, status ? REFUSAL : SUCCESS);
    if (status) sk_buf_add_sized32(out, sk_slice_str("javax.security.sasl.SaslException"));
    sk_buf_add_sized32(out, status ? sk_slice_str(err->message) : reply);
    return status;
}

/* ---- Data ------------------------------------------------------------------------------------ */

sk_status sk_sasl_write(sk_buf *out, sk_sasl *sasl, sk_slice plain, sk_error *err)
{
    if (!sasl->greeted) plain = sk_slice_skip(plain, SK_PREAMBLE.size);
    sasl->greeted = true;
    if (sasl->cyrus.protection != SK_AUTHENTICATION)
        SK_TRY(sk_cyrus_wrap(&plain, &sasl->cyrus, plain, err));
    sk_buf_add(out, plain);
    return SIDEKEY_OK;
}

/* HBase wraps each message whole, whatever size was agreed. */
static sk_status read_data(sk_buf *plain, sk_buf *out, sk_sasl *sasl, sk_slice *in, sk_error *err)
{
    (void)out;
    sk_slice token;
    if (sasl->cyrus.protection == SK_AUTHENTICATION) {
        sk_take_bytes(&token, in, in->size);
        sk_buf_add(plain, token);
        return SIDEKEY_OK;
    }
    uint64_t size = in->size < WORD ? 0 : sk_load_be(in->data, WORD);
    if (size > SK_MAX_WRAPPED)
        return sk_fail(err, SIDEKEY_LIMIT,
                       "it sent %" PRIu64 " bytes in one message, and with %s Cyrus SASL takes "
                       "16 MiB; TLS has no such limit",
                       size, sk_protection_name(sasl->cyrus.protection));
    if (!sk_take_bytes(&token, in, WORD + size)) return SIDEKEY_OK;
    if (sk_cyrus_unwrap(&token, &sasl->cyrus, token, err)) {
        sk_error_prefix(err, "a message was damaged on its way");
        return err->status = SIDEKEY_UNAVAILABLE;
    }
    sk_buf_add(plain, token);
    return SIDEKEY_OK;
}

static message_reader *next_reader(const sk_sasl *sasl)
{
    if (sasl->cyrus.done) return read_data;
    if (!sasl->cyrus.accepting) return read_reply;
    return sasl->greeted ? read_request : read_preamble;
}

sk_status sk_sasl_read(sk_buf *plain, sk_buf *out, sk_sasl *sasl, sk_slice in, sk_error *err)
{
    sk_buf *held = &sasl->held;
    if (!sk_buf_reserve(held, in.size)) return sk_no_memory(err);
    sk_buf_add(held, in);
    SK_ASSUME_DATA(sk_buf_slice(held));
    in = sk_buf_slice(held);
    for (size_t before = 0; in.size && in.size != before;) {
        before = in.size;
        SK_TRY(next_reader(sasl)(plain, out, sasl, &in, err));
    }
    if (!sasl->cyrus.done && in.size > MAX_TOKEN)
        return sk_fail(err, SIDEKEY_IO, "its Kerberos token is too large");
    if (!in.size)
        sk_buf_free(held);
    else if (in.size < held->size)
        memmove(held->data, in.data, in.size);
    held->size = in.size;
    return SIDEKEY_OK;
}

void sk_sasl_free(sk_sasl *sasl)
{
    sk_cyrus_free(&sasl->cyrus);
    sk_buf_free(&sasl->held);
}
