#include "store/hbase/security/shield.h"

#include <stdlib.h>

#include "store/hbase/security/sasl.h"
#include "store/hbase/security/tls.h"

enum { KEPT_BYTES = 256 << 10 };

struct sk_shield {
    bool has_sasl, has_tls;
    sk_sasl sasl;
    sk_tls tls;
    sk_buf unsent;    /* from SASL, for TLS */
    sk_buf decrypted; /* from TLS */
    sk_buf unwrapped; /* from SASL */
};

/* ---- A store's security ---------------------------------------------------------------------- */

sk_status sk_security_open(sk_security *security, const sk_security_settings *settings,
                           sk_error *err)
{
    *security = (sk_security){0};
    if (settings->tls.enabled) SK_TRY(sk_tls_context_open(&security->tls, &settings->tls, err));
    if (!settings->kerberos.enabled) return SIDEKEY_OK;
    return sk_kerberos_open(&security->kerberos, &settings->kerberos, err);
}

void sk_security_close(sk_security *security)
{
    sk_kerberos_close(security->kerberos);
    sk_tls_context_close(security->tls);
}

sk_status sk_security_check_accepting(const sk_security *security, sk_error *err)
{
    if (security->tls && !sk_tls_settings_of(security->tls)->keys.path)
        return sk_fail(err, SIDEKEY_INVALID,
                       "to take connections over TLS, set hbase.rpc.tls.keystore.location");
    if (!security->kerberos) return SIDEKEY_OK;
    const sk_kerberos_settings *settings = sk_kerberos_settings_of(security->kerberos);
    if (settings->keytab) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "to take connections with Kerberos, a ticket is not enough: name a keytab that "
                   "holds %s, with ?keytab=FILE&principal=NAME",
                   settings->daemon.full);
}

/* ---- Starting -------------------------------------------------------------------------------- */

static sk_status create(sk_shield **out, const sk_security *security, sk_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out) return sk_no_memory(err);
    (*out)->has_sasl = security->kerberos;
    (*out)->has_tls = security->tls;
    return SIDEKEY_OK;
}

static sk_buf *sasl_outlet(sk_shield *shield, sk_buf *wire)
{
    return shield->has_tls ? &shield->unsent : wire;
}

static const sk_principal *principal_of(const sk_kerberos *login, const char *service)
{
    const sk_kerberos_settings *settings = sk_kerberos_settings_of(login);
    bool is_master = strcmp(service, "MasterService") == 0 ||
                     (strcmp(service, "ClientMetaService") == 0 && settings->seeds_are_masters);
    return is_master ? &settings->master : &settings->region_server;
}

sk_status sk_shield_connect(sk_shield **out, sk_buf *wire, const sk_security *security,
                            const char *host, const char *service, sk_error *err)
{
    SK_TRY(create(out, security, err));
    sk_shield *shield = *out;
    if (shield->has_tls) SK_TRY(sk_tls_connect(&shield->tls, wire, security->tls, host, err));
    if (shield->has_sasl)
        SK_TRY(sk_sasl_connect(&shield->sasl, sasl_outlet(shield, wire), security->kerberos,
                               principal_of(security->kerberos, service), host, err));
    return sk_buf_check(wire, err);
}

sk_status sk_shield_accept(sk_shield **out, const sk_security *security, const char *address,
                           sk_error *err)
{
    SK_TRY(create(out, security, err));
    sk_shield *shield = *out;
    if (shield->has_tls) SK_TRY(sk_tls_accept(&shield->tls, security->tls, address, err));
    return shield->has_sasl ? sk_sasl_accept(&shield->sasl, security->kerberos, err) : SIDEKEY_OK;
}

void sk_shield_free(sk_shield *shield)
{
    if (!shield) return;
    sk_sasl_free(&shield->sasl);
    sk_tls_free(&shield->tls);
    sk_buf_free(&shield->unsent);
    sk_buf_free(&shield->decrypted);
    sk_buf_free(&shield->unwrapped);
    free(shield);
}

bool sk_shield_is_ready(const sk_shield *shield)
{
    return shield->has_sasl ? sk_sasl_is_ready(&shield->sasl) : shield->tls.ready;
}

/* ---- Data ------------------------------------------------------------------------------------ */

/* Passes on what SASL has to say, as soon as TLS can take it. */
static sk_status forward(sk_buf *wire, sk_shield *shield, sk_error *err)
{
    SK_TRY(sk_buf_check(&shield->unsent, err));
    if (shield->unsent.size && shield->tls.ready) {
        SK_TRY(sk_tls_write(wire, &shield->tls, sk_buf_slice(&shield->unsent), err));
        shield->unsent.size = 0;
    }
    return sk_buf_check(wire, err);
}

sk_status sk_shield_seal(sk_buf *wire, sk_shield *shield, sk_slice plain, sk_error *err)
{
    if (shield->has_sasl)
        SK_TRY(sk_sasl_write(sasl_outlet(shield, wire), &shield->sasl, plain, err));
    else
        SK_TRY(sk_tls_write(wire, &shield->tls, plain, err));
    return forward(wire, shield, err);
}

static sk_buf *emptied(sk_buf *buf)
{
    if (buf->capacity > KEPT_BYTES) sk_buf_free(buf);
    sk_buf_clear(buf);
    return buf;
}

sk_status sk_shield_open(sk_slice *plain, sk_buf *wire, sk_shield *shield, sk_slice in,
                         sk_error *err)
{
    if (shield->has_tls) {
        SK_TRY(sk_tls_read(emptied(&shield->decrypted), wire, &shield->tls, in, err));
        in = sk_buf_slice(&shield->decrypted);
    }
    if (shield->has_sasl) {
        sk_buf *unwrapped = emptied(&shield->unwrapped);
        if (sk_sasl_read(unwrapped, sasl_outlet(shield, wire), &shield->sasl, in, err)) {
            forward(wire, shield, &(sk_error){0});
            return err->status;
        }
        SK_TRY(sk_buf_check(unwrapped, err));
        in = sk_buf_slice(unwrapped);
    }
    *plain = in;
    return forward(wire, shield, err);
}
