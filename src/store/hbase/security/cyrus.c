#include "store/hbase/security/cyrus.h"

#include <limits.h>
#include <sasl/sasl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"
#include "io/dynamic.h"

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(sasl_client_init) X(sasl_client_new) X(sasl_client_start) X(sasl_client_step) X(sasl_decode) \
    X(sasl_dispose) X(sasl_encode) X(sasl_errdetail) X(sasl_errstring) X(sasl_getprop)             \
    X(sasl_server_init) X(sasl_server_new) X(sasl_server_start) X(sasl_server_step) X(sasl_setprop)

static struct { FUNCTIONS(SK_DYNAMIC_FIELD) } sasl;
/* clang-format on */

#define MECHANISM "GSSAPI"
#define CALLBACK(function) ((int (*)(void))(void (*)(void))(function))

/* Kerberos's own reason for a failure shows, on the side that accepts, only in the log. */
typedef struct sk_cyrus_log {
    sasl_callback_t callbacks[2];
    char reason[256];
} cyrus_log;

static int take_note(void *context, int level, const char *message)
{
    cyrus_log *log = context;
    const char *reason = message ? strstr(message, MECHANISM " Error: ") : NULL;
    (void)level;
    if (log && reason) snprintf(log->reason, sizeof log->reason, "%s", reason);
    return SASL_OK;
}

/* Otherwise the library would write to syslog. */
static const sasl_callback_t SILENCE[] = {{SASL_CB_LOG, CALLBACK(take_note), NULL},
                                          {SASL_CB_LIST_END, NULL, NULL}};

static sk_status check_start(int code, sk_error *err)
{
    if (code == SASL_OK) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_IO, "Cyrus SASL does not start: %s",
                   sasl.sasl_errstring(code, NULL, NULL));
}

static sk_status start_clients(sk_error *err)
{
    return check_start(sasl.sasl_client_init(SILENCE), err);
}

static sk_status start_servers(sk_error *err)
{
    return check_start(sasl.sasl_server_init(SILENCE, "sidekey"), err);
}

static sk_dynamic for_clients = {"libsasl2.so.2", FUNCTIONS(SK_DYNAMIC_NAME), &sasl, start_clients};
static sk_dynamic for_servers = {"libsasl2.so.2", "", NULL, start_servers};

/* ---- Failures -------------------------------------------------------------------------------- */

static sk_status report_protection(const sk_cyrus *cyrus, sk_error *err)
{
    sk_buf ours = {0};
    for (sk_protection each = SK_AUTHENTICATION; each <= SK_PRIVACY; each++)
        if (sk_kerberos_settings_of(cyrus->login)->protections >> each & 1)
            sk_buf_printf(&ours, "%s%s", ours.size ? "," : "", sk_protection_name(each));
    sk_error_set(err, SIDEKEY_IO, "its hbase.rpc.protection differs from ours, which is %s",
                 sk_buf_str(&ours));
    sk_buf_free(&ours);
    return SIDEKEY_IO;
}

/* The library's text is "GSSAPI Error: GENERALITIES (CAUSE)". */
static sk_status report(const sk_cyrus *cyrus, int code, sk_error *err)
{
    if (code == SASL_NOMEM) return sk_no_memory(err);
    if (code == SASL_TOOWEAK) return report_protection(cyrus, err);
    if (code == SASL_NOMECH)
        return sk_fail(err, SIDEKEY_IO,
                       "Cyrus SASL lacks its GSSAPI module (Debian: libsasl2-modules-gssapi-mit)");
    const char *reason = cyrus->log->reason, *cause = strchr(reason, '(');
    if (!*reason) return sk_fail(err, SIDEKEY_IO, "%s", sasl.sasl_errdetail(cyrus->exchange));
    sk_status status = strstr(reason, "contact any KDC") ? SIDEKEY_UNAVAILABLE : SIDEKEY_IO;
    if (!cause || !cause[1] || strstr(cause, "(Unknown") || strstr(cause, "(Success"))
        return sk_fail(err, status, "%s", reason);
    return sk_fail(err, status, "%.*s", (int)strlen(cause) - 2, cause + 1);
}

/* ---- The exchange ---------------------------------------------------------------------------- */

static sk_status prepare(sk_cyrus *cyrus, sk_kerberos *login, bool accepting, sk_error *err)
{
    *cyrus = (sk_cyrus){login, accepting, .log = calloc(1, sizeof *cyrus->log)};
    if (!cyrus->log) return sk_no_memory(err);
    cyrus->log->callbacks[0] = (sasl_callback_t){SASL_CB_LOG, CALLBACK(take_note), cyrus->log};
    SK_TRY(sk_dynamic_load(&for_clients, err));
    if (accepting) SK_TRY(sk_dynamic_load(&for_servers, err));
    return sk_kerberos_acquire(&cyrus->credential, login, accepting, err);
}

/* SASL takes a range of strengths: 0 is authentication, 1 integrity, and any more privacy. */
static sk_status configure(sk_cyrus *cyrus, sk_error *err)
{
    unsigned wanted = sk_kerberos_settings_of(cyrus->login)->protections;
    sasl_security_properties_t range = {.maxbufsize = SK_MAX_WRAPPED};
    while (!(wanted >> range.min_ssf & 1))
        range.min_ssf++;
    range.max_ssf = wanted >> SK_PRIVACY ? INT_MAX : wanted >> SK_INTEGRITY;
    int code = sasl.sasl_setprop(cyrus->exchange, SASL_SEC_PROPS, &range);
    if (code == SASL_OK)
        code = sasl.sasl_setprop(cyrus->exchange, SASL_GSS_CREDS, cyrus->credential);
    return code == SASL_OK ? SIDEKEY_OK : report(cyrus, code, err);
}

sk_status sk_cyrus_connect(sk_cyrus *cyrus, sk_kerberos *login, const char *service,
                           const char *host, sk_error *err)
{
    SK_TRY(prepare(cyrus, login, false, err));
    SK_TRY(check_start(
        sasl.sasl_client_new(service, host, NULL, NULL, cyrus->log->callbacks, 0, &cyrus->exchange),
        err));
    return configure(cyrus, err);
}

/* The names go unused: the credential takes a ticket for any key in the keytab. */
sk_status sk_cyrus_accept(sk_cyrus *cyrus, sk_kerberos *login, sk_error *err)
{
    SK_TRY(prepare(cyrus, login, true, err));
    SK_TRY(check_start(sasl.sasl_server_new("sidekey", "localhost", NULL, NULL, NULL,
                                            cyrus->log->callbacks, 0, &cyrus->exchange),
                       err));
    return configure(cyrus, err);
}

void sk_cyrus_free(sk_cyrus *cyrus)
{
    if (cyrus->exchange) sasl.sasl_dispose(&cyrus->exchange);
    sk_kerberos_release(cyrus->credential);
    free(cyrus->log);
}

static sk_status conclude(sk_cyrus *cyrus, sk_error *err)
{
    const void *strength;
    int code = sasl.sasl_getprop(cyrus->exchange, SASL_SSF, &strength);
    if (code != SASL_OK) return report(cyrus, code, err);
    cyrus->protection = SK_MIN(*(const sasl_ssf_t *)strength, (sasl_ssf_t)SK_PRIVACY);
    cyrus->done = sk_kerberos_settings_of(cyrus->login)->protections >> cyrus->protection & 1;
    return cyrus->done ? SIDEKEY_OK : report_protection(cyrus, err);
}

sk_status sk_cyrus_step(sk_slice *out, sk_cyrus *cyrus, sk_slice in, sk_error *err)
{
    sasl_conn_t *exchange = cyrus->exchange;
    const char *given = in.size ? (const char *)in.data : "", *made = NULL;
    unsigned given_size = (unsigned)in.size, size = 0;
    int code;
    if (cyrus->accepting)
        code = cyrus->started
                   ? sasl.sasl_server_step(exchange, given, given_size, &made, &size)
                   : sasl.sasl_server_start(exchange, MECHANISM, given, given_size, &made, &size);
    else
        code = cyrus->started
                   ? sasl.sasl_client_step(exchange, given, given_size, NULL, &made, &size)
                   : sasl.sasl_client_start(exchange, MECHANISM, NULL, &made, &size, NULL);
    cyrus->started = true;
    *out = sk_slice_of(made, size);
    if (code == SASL_CONTINUE) return SIDEKEY_OK;
    return code == SASL_OK ? conclude(cyrus, err) : report(cyrus, code, err);
}

/* The library leaves out the default realm. */
void sk_cyrus_name_client(char *name, size_t size, const sk_cyrus *cyrus)
{
    const void *user = "";
    sasl.sasl_getprop(cyrus->exchange, SASL_AUTHUSER, &user);
    bool whole = strchr(user, '@');
    snprintf(name, size, "%s%s%s", (const char *)user, whole ? "" : "@",
             whole ? "" : sk_kerberos_default_realm(cyrus->login));
}

/* ---- Data ------------------------------------------------------------------------------------ */

static sk_status convert(sk_slice *out, sk_cyrus *cyrus, __typeof__(sasl_encode) *how, sk_slice in,
                         sk_error *err)
{
    const char *made = NULL;
    unsigned size = 0;
    int code = how(cyrus->exchange, (const char *)in.data, (unsigned)in.size, &made, &size);
    *out = sk_slice_of(made, size);
    return code == SASL_OK ? SIDEKEY_OK : report(cyrus, code, err);
}

sk_status sk_cyrus_wrap(sk_slice *tokens, sk_cyrus *cyrus, sk_slice plain, sk_error *err)
{
    return convert(tokens, cyrus, sasl.sasl_encode, plain, err);
}

sk_status sk_cyrus_unwrap(sk_slice *plain, sk_cyrus *cyrus, sk_slice token, sk_error *err)
{
    return convert(plain, cyrus, sasl.sasl_decode, token, err);
}
