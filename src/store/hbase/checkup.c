#include "store/hbase/checkup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/hbase/internal.h"
#include "store/hbase/zookeeper.h"

#include "checkup.pb-c.h"

enum {
    ANSWER_MS = 10000,
    MAX_SKEW_MS = 30000, /* HBase allows its own servers as much */
    DAY = 24 * 60 * 60,
    EXPIRY_WARNING_DAYS = 14,
};

#define NETWORK_FIX "check that it runs, and that no firewall keeps this host from its port"

/* ---- Before opening -------------------------------------------------------------------------- */

static bool check_login(const sk_checkup *checkup, const sk_kerberos_settings *settings)
{
    const char *source = settings->keytab ? settings->keytab : "ticket cache";
    sk_kerberos *login;
    sk_error err;
    if (sk_kerberos_open(&login, settings, &err)) {
        sk_checkup_blame(checkup, "kerberos", source,
                         "name a keytab that you can read and its principal, or neither", &err);
        return false;
    }
    sk_kerberos_ticket ticket = sk_kerberos_ticket_of(login);
    sk_checkup_pass(checkup, "kerberos", source, "%s, valid for %" PRId64 " min and %s",
                    ticket.client, (ticket.expires - sk_wall_ms() / 1000) / 60,
                    settings->keytab || ticket.renews_until > ticket.expires ? "renewed as needed"
                                                                             : "not renewable");
    sk_kerberos_close(login);
    return true;
}

static bool check_stores(const sk_checkup *checkup, const sk_tls_settings *settings)
{
    const char *renewal = "renew the certificate in the key store";
    sk_tls_context *context;
    sk_error err;
    if (sk_tls_context_open(&context, settings, &err)) {
        sk_checkup_blame(checkup, "tls", "stores", "correct the properties hbase.rpc.tls.*", &err);
        return false;
    }
    int64_t expiry = sk_tls_context_expiry(context), left = expiry - sk_wall_ms() / 1000;
    sk_tls_context_close(context);
    if (!expiry)
        sk_checkup_pass(checkup, "tls", "stores", "there is no certificate of our own");
    else if (left < 0)
        sk_checkup_fail(checkup, "tls", "stores", renewal, "our certificate has expired");
    else if (left < EXPIRY_WARNING_DAYS * DAY)
        sk_checkup_warn(checkup, "tls", "stores", renewal,
                        "our certificate expires in %" PRId64 " hours", left / 3600);
    else
        sk_checkup_pass(checkup, "tls", "stores", "our certificate is valid for %" PRId64 " days",
                        left / DAY);
    if (!settings->checks_server_names)
        sk_checkup_warn(checkup, "tls", "host names",
                        "set hbase.client.netty.tls.verify.server.hostname to true",
                        "any trusted certificate passes for any server");
    return true;
}

static bool check_zookeeper(const sk_checkup *checkup, const sk_address *address, sk_arena *arena)
{
    bool any = false;
    for (size_t i = 0; i < address->seed_count; i++) {
        const char *seed = address->seeds[i];
        sk_slice master;
        sk_error err;
        sk_status status = sk_zookeeper_read(&master, arena, seed, address->znode, "master",
                                             sk_steady_ms() + ANSWER_MS, &err);
        any |= !status;
        if (!status)
            sk_checkup_pass(checkup, "zookeeper", seed, "has HBase under %s", address->znode);
        else
            sk_checkup_blame(checkup, "zookeeper", seed,
                             status == SIDEKEY_UNAVAILABLE
                                 ? NETWORK_FIX
                                 : "use the cluster's hbase.zookeeper.quorum and "
                                   "zookeeper.znode.parent",
                             &err);
    }
    return any;
}

bool sk_hbase_check_address(const sk_checkup *checkup, const char *text)
{
    sk_arena arena = {0};
    sk_address address;
    sk_error err;
    bool sound = !sk_address_parse(&address, &arena, text, &err);
    if (sound) {
        const sk_security_settings *security = &address.security;
        sk_checkup_pass(checkup, "settings", "store", "%s authentication, %s TLS, namespace %s",
                        security->kerberos.enabled ? "Kerberos" : "simple",
                        security->tls.enabled ? "with" : "no", address.space);
        if (security->kerberos.enabled) sound &= check_login(checkup, &security->kerberos);
        if (security->tls.enabled) sound &= check_stores(checkup, &security->tls);
        if (address.znode) sound &= check_zookeeper(checkup, &address, &arena);
    } else {
        sk_checkup_fail(checkup, "settings", "store", "correct the address or its hbase-site.xml",
                        "%s", err.message);
    }
    sk_arena_free(&arena);
    return sound;
}

/* ---- Servers --------------------------------------------------------------------------------- */

static void check_version(const sk_checkup *checkup, const char *version)
{
    char *rest;
    long major = strtol(version, &rest, 10), minor = strtol(rest + (*rest == '.'), NULL, 10);
    if (major < 2 || (major == 2 && minor < 4))
        sk_checkup_fail(checkup, "version", "HBase", "upgrade to HBase 2.4 or later", "%s",
                        version);
    else if (major > 2)
        sk_checkup_warn(checkup, "version", "HBase", "try it on a copy first: only 2.x is tested",
                        "%s", version);
    else
        sk_checkup_pass(checkup, "version", "HBase", "%s", version);
}

/* A server's time is that of its last report to the master, a few seconds ago. */
static void check_clock(const sk_checkup *checkup, const char *server, int64_t ahead_ms)
{
    if (llabs(ahead_ms) <= MAX_SKEW_MS)
        sk_checkup_pass(checkup, "clock", server, "within %d s of ours", MAX_SKEW_MS / 1000);
    else
        sk_checkup_fail(checkup, "clock", server, "set the clocks of both hosts by NTP",
                        "about %lld s %s ours", llabs(ahead_ms) / 1000,
                        ahead_ms > 0 ? "ahead of" : "behind");
}

static void check_server(const sk_checkup *checkup, sk_arena *arena, sk_session *session,
                         const Skpb__Health__Server *server, int64_t now)
{
    const Skpb__Empty nothing = SKPB__EMPTY__INIT;
    sk_master_call call = {"GetServerInfo", &nothing.base, &skpb__empty__descriptor};
    char name[SK_SERVER_NAME];
    sk_error err;
    snprintf(name, sizeof name, "%s:%u", server->name->host, server->name->port);
    if (sk_call_server(&call, arena, sk_hbase_session_of(session), name, "AdminService",
                       sk_steady_ms() + ANSWER_MS, &err))
        sk_checkup_blame(checkup, "region server", name, NETWORK_FIX, &err);
    else
        sk_checkup_pass(checkup, "region server", name, "accepts us");
    if (server->report->time) check_clock(checkup, name, (int64_t)server->report->time - now);
}

bool sk_hbase_check_servers(const sk_checkup *checkup, sk_session *session)
{
    Skpb__AboutHealth__Topic topics[] = {SKPB__ABOUT_HEALTH__TOPIC__VERSION,
                                         SKPB__ABOUT_HEALTH__TOPIC__LIVE_SERVERS};
    Skpb__AboutHealth request = SKPB__ABOUT_HEALTH__INIT;
    request.topics = topics;
    request.n_topics = SK_COUNT(topics);
    sk_master_call call = {"GetClusterStatus", &request.base, &skpb__health__descriptor};
    sk_arena arena = {0};
    sk_error err;
    bool answers = !sk_hbase_call_master(&call, &arena, session, &err);
    int64_t now = sk_wall_ms();
    if (answers) {
        const Skpb__Health__Holder *cluster = ((const Skpb__Health *)call.response)->cluster;
        sk_checkup_pass(checkup, "master", sk_hbase_session_of(session)->store->master,
                        "accepts us");
        if (cluster->version) check_version(checkup, cluster->version->text);
        for (size_t i = 0; i < cluster->n_servers; i++)
            check_server(checkup, &arena, session, cluster->servers[i], now);
    } else {
        sk_checkup_blame(checkup, "master", "cluster", NETWORK_FIX, &err);
    }
    sk_arena_free(&arena);
    return answers;
}
