#include "store/hbase/security/kerberos.h"

#include <errno.h>
#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "core/schema.h"
#include "io/dynamic.h"

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(gss_acquire_cred_from) X(gss_display_status) X(gss_krb5_ccache_name) X(gss_release_buffer)   \
    X(gss_release_cred) X(krb5_build_principal) X(krb5_cc_close) X(krb5_cc_default)                \
    X(krb5_cc_destroy) X(krb5_cc_get_full_name) X(krb5_cc_get_principal) X(krb5_cc_initialize)     \
    X(krb5_cc_move) X(krb5_cc_new_unique) X(krb5_cc_retrieve_cred) X(krb5_cc_store_cred)           \
    X(krb5_free_context) X(krb5_free_cred_contents) X(krb5_free_default_realm)                     \
    X(krb5_free_error_message) X(krb5_free_principal) X(krb5_free_string)                          \
    X(krb5_free_unparsed_name) X(krb5_get_default_realm) X(krb5_get_error_message)                 \
    X(krb5_get_init_creds_keytab) X(krb5_get_renewed_creds) X(krb5_init_context) X(krb5_kt_close)  \
    X(krb5_kt_resolve) X(krb5_parse_name) X(krb5_unparse_name)

static struct { FUNCTIONS(SK_DYNAMIC_FIELD) } mit;
static sk_dynamic library = {"libgssapi_krb5.so.2", FUNCTIONS(SK_DYNAMIC_NAME), &mit};
/* clang-format on */

enum { LONGEST_RETRY_SECONDS = 60 };

struct sk_kerberos {
    const sk_kerberos_settings *settings;
    char *cache_name;
    char *default_realm; /* NULL if krb5.conf names none */
    _Atomic int64_t due; /* when the ticket is to be renewed */

    pthread_mutex_t lock; /* guards the rest */
    krb5_context context;
    krb5_ccache cache;
    sk_kerberos_ticket ticket;
};

static sk_status report(const sk_kerberos *login, krb5_error_code code, sk_error *err)
{
    const char *message = mit.krb5_get_error_message(login->context, code);
    sk_status status = code == KRB5_KDC_UNREACH ? SIDEKEY_UNAVAILABLE : SIDEKEY_IO;
    sk_error_set(err, status, "%s", message);
    mit.krb5_free_error_message(login->context, message);
    return status;
}

/* ---- Reading the ticket ---------------------------------------------------------------------- */

static krb5_error_code describe(sk_kerberos *login, const krb5_creds *found)
{
    char *name;
    const krb5_ticket_times *times = &found->times;
    krb5_error_code code = mit.krb5_unparse_name(login->context, found->client, &name);
    if (code) return code;
    /* The library's times are unsigned, in a signed type. */
    login->ticket = (sk_kerberos_ticket){
        .starts = (uint32_t)(times->starttime ? times->starttime : times->authtime),
        .expires = (uint32_t)times->endtime,
        .renews_until = (uint32_t)times->renew_till};
    snprintf(login->ticket.client, sizeof login->ticket.client, "%s", name);
    mit.krb5_free_unparsed_name(login->context, name);
    return 0;
}

/* Looks at the cache's ticket-granting ticket, which others may have replaced. */
static krb5_error_code read_ticket(sk_kerberos *login)
{
    krb5_context context = login->context;
    krb5_creds wanted = {0}, found = {0};
    char realm[256];
    login->ticket = (sk_kerberos_ticket){0};
    krb5_error_code code = mit.krb5_cc_get_principal(context, login->cache, &wanted.client);
    if (code) return code;
    snprintf(realm, sizeof realm, "%.*s", (int)wanted.client->realm.length,
             wanted.client->realm.data);
    code = mit.krb5_build_principal(context, &wanted.server, (unsigned)strlen(realm), realm,
                                    KRB5_TGS_NAME, realm, (char *)NULL);
    if (!code) code = mit.krb5_cc_retrieve_cred(context, login->cache, 0, &wanted, &found);
    if (!code) code = describe(login, &found);
    mit.krb5_free_cred_contents(context, &wanted);
    mit.krb5_free_cred_contents(context, &found);
    return code;
}

/* ---- Getting another ------------------------------------------------------------------------- */

/* With this host's full name in place of _HOST, as Hadoop has it. */
static void name_client(char *name, size_t size, const char *principal)
{
    const char *mark = strstr(principal, "/" SK_ANY_HOST);
    char host[NI_MAXHOST] = "";
    struct addrinfo hints = {.ai_flags = AI_CANONNAME}, *found;
    snprintf(name, size, "%s", principal);
    if (!mark || gethostname(host, sizeof host - 1)) return;
    if (!getaddrinfo(host, NULL, &hints, &found)) {
        snprintf(host, sizeof host, "%s", found->ai_canonname);
        freeaddrinfo(found);
    }
    for (char *at = host; *at; at++)
        *at = (char)sk_ascii_lower((uint8_t)*at);
    snprintf(name, size, "%.*s/%s%s", (int)(mark - principal), principal, host,
             mark + strlen("/" SK_ANY_HOST));
}

static krb5_error_code ask_with_keytab(krb5_creds *fresh, sk_kerberos *login, krb5_principal client)
{
    krb5_keytab keytab;
    krb5_error_code code = mit.krb5_kt_resolve(login->context, login->settings->keytab, &keytab);
    if (code) return code;
    code = mit.krb5_get_init_creds_keytab(login->context, fresh, client, keytab, 0, NULL, NULL);
    mit.krb5_kt_close(login->context, keytab);
    return code;
}

/* At one stroke, since other threads and processes read the cache. */
static krb5_error_code replace_ticket(sk_kerberos *login, krb5_creds *fresh)
{
    krb5_context context = login->context;
    krb5_ccache draft;
    krb5_error_code code = mit.krb5_cc_new_unique(context, "MEMORY", NULL, &draft);
    if (code) return code;
    code = mit.krb5_cc_initialize(context, draft, fresh->client);
    if (!code) code = mit.krb5_cc_store_cred(context, draft, fresh);
    if (!code) code = mit.krb5_cc_move(context, draft, login->cache);
    if (code) mit.krb5_cc_destroy(context, draft);
    return code ? code : read_ticket(login);
}

static sk_status renew(sk_kerberos *login, sk_error *err)
{
    const char *keytab = login->settings->keytab;
    char name[NI_MAXHOST];
    krb5_principal client = NULL;
    krb5_creds fresh = {0};
    name_client(name, sizeof name, keytab ? login->settings->principal : login->ticket.client);
    krb5_error_code code = mit.krb5_parse_name(login->context, name, &client);
    if (!code)
        code = keytab
                   ? ask_with_keytab(&fresh, login, client)
                   : mit.krb5_get_renewed_creds(login->context, &fresh, client, login->cache, NULL);
    if (!code) code = replace_ticket(login, &fresh);
    sk_status status = code ? report(login, code, err) : SIDEKEY_OK;
    if (status && keytab) sk_error_prefix(err, "cannot log in as %s with keytab %s", name, keytab);
    mit.krb5_free_cred_contents(login->context, &fresh);
    mit.krb5_free_principal(login->context, client);
    return status;
}

static sk_status report_expiry(const sk_kerberos *login, sk_error *err)
{
    char text[32];
    struct tm fields;
    strftime(text, sizeof text, "%F %T", gmtime_r(&(time_t){login->ticket.expires}, &fields));
    return sk_fail(err, SIDEKEY_IO, "the Kerberos ticket of %s in %s expired at %s UTC: run kinit",
                   login->ticket.client, login->cache_name, text);
}

static int64_t half_life(const sk_kerberos_ticket *ticket)
{
    return ticket->starts + (ticket->expires - ticket->starts) / 2;
}

/* A renewal that fails does no harm while the ticket lasts, and is tried again before its end. */
static sk_status ensure_ticket(sk_kerberos *login, sk_error *err)
{
    const sk_kerberos_ticket *ticket = &login->ticket;
    krb5_error_code code = read_ticket(login);
    int64_t now = time(NULL);
    bool has_keytab = login->settings->keytab, valid = now < ticket->expires;
    bool due = now >= login->due && now >= half_life(ticket);
    sk_status status = SIDEKEY_OK;
    if (valid ? due && (has_keytab || ticket->renews_until > ticket->expires) : has_keytab)
        status = renew(login, err);
    int64_t pause = SK_MIN((ticket->expires - now) / 4, LONGEST_RETRY_SECONDS);
    if (due || !valid) login->due = now + SK_MAX(pause, 1);
    login->due = SK_MAX(login->due, half_life(ticket));

    if (now < ticket->expires) return SIDEKEY_OK;
    if (status) return status;
    if (ticket->expires) return report_expiry(login, err);
    report(login, code, err);
    sk_error_prefix(err, "there is no Kerberos ticket; run kinit, or name a keytab");
    return SIDEKEY_IO;
}

static sk_status refresh(sk_kerberos *login, sk_error *err)
{
    pthread_mutex_lock(&login->lock);
    sk_status status = ensure_ticket(login, err);
    pthread_mutex_unlock(&login->lock);
    return status;
}

/* Open connections outlive their tickets. The next new one reports what is wrong. */
void sk_kerberos_keep_alive(sk_kerberos *login)
{
    sk_error ignored;
    if (time(NULL) < login->due || pthread_mutex_trylock(&login->lock)) return;
    ensure_ticket(login, &ignored);
    pthread_mutex_unlock(&login->lock);
}

/* ---- The login ------------------------------------------------------------------------------- */

static sk_status start(sk_kerberos *login, sk_error *err)
{
    const sk_kerberos_settings *settings = login->settings;
    if (!settings->keytab != !settings->principal)
        return sk_fail(err, SIDEKEY_INVALID, "a keytab and its principal must be named together");
    if (settings->keytab && access(settings->keytab, R_OK))
        return sk_fail_errno(err, errno, "cannot read keytab %s", settings->keytab);

    krb5_error_code code = mit.krb5_init_context(&login->context);
    if (!code)
        code = settings->keytab
                   ? mit.krb5_cc_new_unique(login->context, "MEMORY", NULL, &login->cache)
                   : mit.krb5_cc_default(login->context, &login->cache);
    if (!code) code = mit.krb5_cc_get_full_name(login->context, login->cache, &login->cache_name);
    if (code) {
        report(login, code, err);
        sk_error_prefix(err, "Kerberos does not start");
        return SIDEKEY_IO;
    }
    mit.krb5_get_default_realm(login->context, &login->default_realm);
    return refresh(login, err);
}

sk_status sk_kerberos_open(sk_kerberos **out, const sk_kerberos_settings *settings, sk_error *err)
{
    *out = NULL;
    SK_TRY(sk_dynamic_load(&library, err));
    sk_kerberos *login = malloc(sizeof *login);
    if (!login) return sk_no_memory(err);
    *login = (sk_kerberos){.settings = settings, .lock = PTHREAD_MUTEX_INITIALIZER};
    sk_status status = start(login, err);
    if (status)
        sk_kerberos_close(login);
    else
        *out = login;
    return status;
}

void sk_kerberos_close(sk_kerberos *login)
{
    if (!login) return;
    if (login->cache)
        (login->settings->keytab ? mit.krb5_cc_destroy : mit.krb5_cc_close)(login->context,
                                                                            login->cache);
    if (login->context) {
        mit.krb5_free_string(login->context, login->cache_name);
        mit.krb5_free_default_realm(login->context, login->default_realm);
        mit.krb5_free_context(login->context);
    }
    pthread_mutex_destroy(&login->lock);
    free(login);
}

const sk_kerberos_settings *sk_kerberos_settings_of(const sk_kerberos *login)
{
    return login->settings;
}

const char *sk_kerberos_default_realm(const sk_kerberos *login)
{
    return login->default_realm ? login->default_realm : "";
}

sk_kerberos_ticket sk_kerberos_ticket_of(sk_kerberos *login)
{
    pthread_mutex_lock(&login->lock);
    sk_kerberos_ticket ticket = login->ticket;
    pthread_mutex_unlock(&login->lock);
    return ticket;
}

/* ---- Credentials ----------------------------------------------------------------------------- */

static sk_status report_gss(OM_uint32 major, OM_uint32 minor, sk_error *err)
{
    OM_uint32 ignored, more = 0;
    gss_buffer_desc text = {0};
    mit.gss_display_status(&ignored, minor ? minor : major,
                           minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more, &text);
    sk_error_set(err, SIDEKEY_IO, "Kerberos: %.*s", (int)text.length, (const char *)text.value);
    mit.gss_release_buffer(&ignored, &text);
    return SIDEKEY_IO;
}

sk_status sk_kerberos_acquire(void **credential, sk_kerberos *login, bool accepting, sk_error *err)
{
    gss_OID_desc kerberos_5 = {9, "\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"};
    gss_key_value_element_desc source = {"keytab", login->settings->keytab};
    if (!accepting) {
        SK_TRY(refresh(login, err));
        source = (gss_key_value_element_desc){"ccache", login->cache_name};
    }
    gss_cred_id_t acquired = GSS_C_NO_CREDENTIAL;
    OM_uint32 minor;
    OM_uint32 major = mit.gss_acquire_cred_from(
        &minor, GSS_C_NO_NAME, GSS_C_INDEFINITE, &(gss_OID_set_desc){1, &kerberos_5},
        accepting ? GSS_C_ACCEPT : GSS_C_INITIATE, &(gss_key_value_set_desc){1, &source}, &acquired,
        NULL, NULL);
    *credential = acquired;
    return GSS_ERROR(major) ? report_gss(major, minor, err) : SIDEKEY_OK;
}

void sk_kerberos_release(void *credential)
{
    OM_uint32 ignored;
    gss_cred_id_t acquired = credential;
    if (acquired) mit.gss_release_cred(&ignored, &acquired);
}

sk_status sk_kerberos_lend(sk_kerberos *login, sk_error *err)
{
    OM_uint32 minor;
    SK_TRY(refresh(login, err));
    OM_uint32 major = mit.gss_krb5_ccache_name(&minor, login->cache_name, NULL);
    return GSS_ERROR(major) ? report_gss(major, minor, err) : SIDEKEY_OK;
}

void sk_kerberos_reclaim(sk_kerberos *login)
{
    OM_uint32 ignored;
    (void)login;
    mit.gss_krb5_ccache_name(&ignored, NULL, NULL);
}
