#include "store/hbase/security/settings.h"

#include "core/schema.h"

#define TLS "hbase.rpc.tls."

static const char *const PROTECTIONS[] = {"authentication", "integrity", "privacy", NULL};

const char *sk_protection_name(sk_protection protection)
{
    return PROTECTIONS[protection];
}

/* ---- Values ---------------------------------------------------------------------------------- */

bool sk_take_item(sk_slice *item, sk_slice *list)
{
    if (!list->size) return false;
    const uint8_t *comma = memchr(list->data, ',', list->size);
    size_t size = comma ? (size_t)(comma - list->data) : list->size;
    *item = sk_trimmed(sk_slice_head(*list, size));
    *list = sk_slice_skip(*list, size + (comma != NULL));
    return true;
}

/* Sets *choice to the place of `value` among the words, which end with NULL. */
static sk_status choose(unsigned *choice, const char *name, const char *value,
                        const char *const *words, sk_error *err)
{
    for (*choice = 0; words[*choice]; ++*choice)
        if (sk_same_name(value, words[*choice])) return SIDEKEY_OK;
    sk_buf all = {0};
    for (const char *const *word = words; *word; word++)
        sk_buf_printf(&all, "%s%s", word == words ? "" : word[1] ? ", " : " or ", *word);
    sk_error_set(err, SIDEKEY_INVALID, "%s is \"%.40s\", and Sidekey takes only %s", name, value,
                 sk_buf_str(&all));
    sk_buf_free(&all);
    return SIDEKEY_INVALID;
}

/* The first word is the default. */
static sk_status get_choice(unsigned *choice, const sk_properties *site, const char *name,
                            const char *const *words, sk_error *err)
{
    const char *value;
    SK_TRY(sk_property_get(&value, site, name, words[0], err));
    return choose(choice, name, value, words, err);
}

static sk_status get_flag(bool *flag, const sk_properties *site, const char *name, bool usual,
                          sk_error *err)
{
    const char *words[] = {usual ? "true" : "false", usual ? "false" : "true", NULL};
    unsigned choice;
    SK_TRY(get_choice(&choice, site, name, words, err));
    *flag = choice ? !usual : usual;
    return SIDEKEY_OK;
}

/* NULL if it is not set. */
static sk_status get_text(const char **text, const sk_properties *site, const char *name,
                          sk_error *err)
{
    SK_TRY(sk_property_get(text, site, name, "", err));
    if (!**text) *text = NULL;
    return SIDEKEY_OK;
}

static sk_status refuse(const sk_properties *site, const char *name, const char *feature,
                        sk_error *err)
{
    bool wanted;
    SK_TRY(get_flag(&wanted, site, name, false, err));
    if (!wanted) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "%s is true, and Sidekey does not support %s", name,
                   feature);
}

/* ---- Kerberos -------------------------------------------------------------------------------- */

static sk_status get_principal(sk_principal *principal, const sk_properties *site, const char *name,
                               const char *fallback, sk_error *err)
{
    const char *full;
    SK_TRY(sk_property_get(&full, site, name, fallback, err));
    const char *slash = strchr(full, '/'), *at = slash ? strchr(slash, '@') : NULL;
    if (!at || slash == full || at == slash + 1 || !at[1])
        return sk_fail(err, SIDEKEY_INVALID, "%s must be SERVICE/HOST@REALM, and is \"%.100s\"",
                       name, full);
    *principal = (sk_principal){
        name, full, sk_arena_str(site->arena, sk_slice_of(full, (size_t)(slash - full))),
        sk_arena_str(site->arena, sk_slice_of(slash + 1, (size_t)(at - slash - 1))), at + 1};
    return site->arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status get_protections(unsigned *protections, const sk_properties *site, sk_error *err)
{
    const char *name = "hbase.rpc.protection", *value;
    SK_TRY(sk_property_get(&value, site, name, PROTECTIONS[SK_AUTHENTICATION], err));
    for (sk_slice list = sk_slice_str(value), item; sk_take_item(&item, &list);) {
        unsigned choice;
        const char *word = sk_arena_str(site->arena, item);
        if (!word) return sk_no_memory(err);
        SK_TRY(choose(&choice, name, word, PROTECTIONS, err));
        *protections |= 1u << choice;
    }
    return *protections ? SIDEKEY_OK : sk_fail(err, SIDEKEY_INVALID, "%s is empty", name);
}

static sk_status read_kerberos(sk_kerberos_settings *kerberos, const sk_properties *site,
                               sk_error *err)
{
    unsigned method;
    SK_TRY(get_choice(&method, site, "hbase.security.authentication",
                      (const char *[]){"simple", "kerberos", NULL}, err));
    kerberos->enabled = method;
    if (!kerberos->enabled) return SIDEKEY_OK;

    const sk_principal *server = &kerberos->region_server;
    SK_TRY(get_protections(&kerberos->protections, site, err));
    SK_TRY(get_principal(&kerberos->region_server, site, "hbase.regionserver.kerberos.principal",
                         "", err));
    SK_TRY(get_principal(&kerberos->master, site, "hbase.master.kerberos.principal", "", err));
    const char *daemon = sk_arena_printf(site->arena, "sidekey/" SK_ANY_HOST "@%s", server->realm);
    if (!daemon) return sk_no_memory(err);
    SK_TRY(get_principal(&kerberos->daemon, site, "sidekey.serve.kerberos.principal", daemon, err));
    kerberos->seeds_are_masters = !sk_property_raw(site, "hbase.client.bootstrap.servers");
    SK_TRY(get_text(&kerberos->principal, site, "hbase.client.keytab.principal", err));
    return get_text(&kerberos->keytab, site, "hbase.client.keytab.file", err);
}

/* ---- TLS ------------------------------------------------------------------------------------- */

/* Its format is told from its contents, as Java too reads PKCS12 where it is told JKS. */
static sk_status get_store(sk_key_store *store, const sk_properties *site, const char *location,
                           const char *password, const char *type, sk_error *err)
{
    unsigned format;
    SK_TRY(get_choice(&format, site, type, (const char *[]){"JKS", "PKCS12", "PEM", NULL}, err));
    SK_TRY(get_text(&store->path, site, location, err));
    return sk_property_get(&store->password, site, password, "", err);
}

#define GET_STORE(store, name)                                                                     \
    get_store(store, site, TLS name ".location", TLS name ".password", TLS name ".type", err)

static sk_status get_protocols(sk_tls_settings *tls, const sk_properties *site, sk_error *err)
{
    const char *one, *list;
    SK_TRY(sk_property_get(&one, site, TLS "protocol", "TLSv1.2", err));
    SK_TRY(sk_property_get(&list, site, TLS "enabledProtocols", one, err));
    tls->needs_1_3 = strstr(list, "TLSv1.3") && !strstr(list, "TLSv1.2");
    return sk_property_get(&tls->ciphers, site, TLS "ciphersuites", "", err);
}

static sk_status read_tls(sk_tls_settings *tls, const sk_properties *site, sk_error *err)
{
    SK_TRY(get_flag(&tls->enabled, site, "hbase.client.netty.tls.enabled", false, err));
    if (!tls->enabled) return SIDEKEY_OK;

    SK_TRY(refuse(site, TLS "clr", "revocation lists", err));
    SK_TRY(refuse(site, TLS "ocsp", "OCSP", err));
    SK_TRY(GET_STORE(&tls->keys, "keystore"));
    SK_TRY(GET_STORE(&tls->trust, "truststore"));
    SK_TRY(get_flag(&tls->reloads, site, TLS "certReload", false, err));
    SK_TRY(get_protocols(tls, site, err));
    SK_TRY(get_flag(&tls->checks_server_names, site,
                    "hbase.client.netty.tls.verify.server.hostname", true, err));

    unsigned mode;
    SK_TRY(get_choice(&mode, site, "hbase.server.netty.tls.client.auth.mode",
                      (const char *[]){"NEED", "WANT", "NONE", NULL}, err));
    tls->client_certificates = mode;
    SK_TRY(get_flag(&tls->checks_client_names, site,
                    "hbase.server.netty.tls.verify.client.hostname", true, err));
    return get_flag(&tls->looks_up_clients, site, TLS "host-verification.reverse-dns.enabled", true,
                    err);
}

sk_status sk_security_settings_read(sk_security_settings *settings, const sk_properties *site,
                                    sk_error *err)
{
    *settings = (sk_security_settings){0};
    SK_TRY(refuse(site, "hbase.zookeeper.property.client.secure", "TLS to ZooKeeper", err));
    SK_TRY(read_kerberos(&settings->kerberos, site, err));
    return read_tls(&settings->tls, site, err);
}
