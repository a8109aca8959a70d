/* Lists, adds and removes replication peers. Their requests take no nonce, so one that was sent
 * twice may be refused for what it did itself. */
#include "store/hbase/admin_job.h"
#include "store/hbase/internal.h"

#include "replication.pb-c.h"

/* The servers apply these to their client for the peer. */
static const char *const SETTINGS[][2] = {
    {"replication.source.ratio", "1"}, /* use every daemon */
    /* Try again within a second of a daemon's return, not within five minutes. */
    {"replication.source.sleepforretries", "100"},
    {"replication.source.maxretriesmultiplier", "10"},
    {"replication.source.socketTimeoutMultiplier", "10"},
    {"hbase.ipc.max.request.size", "8388608"},
    {"hbase.replication.rpc.codec", "org.apache.hadoop.hbase.codec.KeyValueCodec"},
    {"hbase.client.rpc.compressor", ""},
    {"hbase.client.registry.impl", "org.apache.hadoop.hbase.client.ZKConnectionRegistry"},
    /* Whoever registers as a daemon must not be able to talk a server out of Kerberos. */
    {"hbase.ipc.client.fallback-to-simple-auth-allowed", "false"},
    {"hbase.rpc.crypto.encryption.aes.enabled", "false"},
};

sk_status sk_admin_locate_daemons(const char **quorum, const char **znode, sk_arena *arena,
                                  sk_store *store, sk_error *err)
{
    const sk_address *address = &((const sk_hbase *)store)->address;
    if (!address->quorum)
        return sk_fail(err, SIDEKEY_INVALID,
                       "HBase finds the daemons of asynchronous indexes through ZooKeeper: use an "
                       "hbase+zk:// address, or add ?zookeeper=HOST:PORT/ZNODE to this one");
    *quorum = address->quorum;
    *znode = sk_arena_printf(arena, "/sidekey%s/%s", address->quorum_znode, address->space);
    return *znode ? SIDEKEY_OK : sk_no_memory(err);
}

/* ---- Listing --------------------------------------------------------------------------------- */

static bool is_among(sk_slice name, const ProtobufCBinaryData *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sk_slice_equal(name, sk_pb_slice(names[i]))) return true;
    return false;
}

static const Skpb__TableFamilies *find_table(const Skpb__TableName *table,
                                             Skpb__TableFamilies *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (list[i]->table && is_among(sk_pb_slice(table->space), &list[i]->table->space, 1) &&
            is_among(sk_pb_slice(table->qualifier), &list[i]->table->qualifier, 1))
            return list[i];
    return NULL;
}

static bool names_family(const Skpb__TableFamilies *listed, const char *family)
{
    return family && is_among(sk_slice_str(family), listed->families, listed->n_families);
}

/* As HBase's ReplicationPeerConfig.needToReplicate() decides. */
static bool ships(const Skpb__PeerConfig *peer, const Skpb__TableName *table, const char *family)
{
    sk_slice space = sk_pb_slice(table->space);
    const Skpb__TableFamilies *listed;
    if (peer->replicates_all || !peer->has_replicates_all) {
        listed = find_table(table, peer->excluded_tables, peer->n_excluded_tables);
        return !is_among(space, peer->excluded_spaces, peer->n_excluded_spaces) &&
               (!listed || (listed->n_families && !names_family(listed, family)));
    }
    listed = find_table(table, peer->tables, peer->n_tables);
    return is_among(space, peer->spaces, peer->n_spaces) ||
           (listed && (!family || !listed->n_families || names_family(listed, family)));
}

static sk_status list_peers(const sk_peer **peers, size_t *count, sk_arena *arena,
                            sk_admin_job *job, const char *family)
{
    const Skpb__Empty all = SKPB__EMPTY__INIT;
    sk_master_call call = {"ListReplicationPeers", &all.base, &skpb__peer_list__descriptor};
    SK_TRY(sk_hbase_call_master(&call, arena, job->session, job->err));
    const Skpb__PeerList *found = call.response;
    sk_peer *list = sk_arena_new(arena, sk_peer, found->n_peers);
    if (!list) return sk_no_memory(job->err);
    *peers = list;
    *count = 0;
    for (size_t i = 0; i < found->n_peers; i++) {
        const Skpb__PeerList__Peer *peer = found->peers[i];
        if (ships(peer->config, &job->table, family))
            list[(*count)++] =
                (sk_peer){peer->id, peer->state->state == SKPB__PEER_STATE__STATE__ENABLED};
    }
    return SIDEKEY_OK;
}

sk_status sk_admin_peers(const sk_peer **peers, size_t *count, sk_arena *arena, sk_session *session,
                         const char *table, const char *family, sk_error *err)
{
    sk_admin_job job;
    sk_status status = sk_admin_begin(&job, session, table, err);
    if (!status) status = list_peers(peers, count, arena, &job, family);
    if (status) sk_error_prefix(err, "list HBase's replication peers");
    sk_arena_free(&job.arena);
    return status;
}

/* ---- Adding and removing --------------------------------------------------------------------- */

/* There is room. */
static void add_setting(Skpb__PeerConfig *config, const char *key, const char *value)
{
    Skpb__Setting *setting = config->configuration[config->n_configuration++];
    setting->key = sk_pb_bytes(sk_slice_str(key));
    setting->value = sk_pb_bytes(sk_slice_str(value));
}

static sk_status configure(Skpb__PeerConfig *config, sk_admin_job *job)
{
    const char *quorum, *znode;
    SK_TRY(sk_admin_locate_daemons(&quorum, &znode, &job->arena, job->session->store, job->err));
    config->cluster_key = sk_arena_printf(&job->arena, "%s:%s", quorum, znode);
    config->n_tables = 1;
    config->tables = sk_pb_list(&skpb__table_families__descriptor, 1, &job->arena);
    config->configuration =
        sk_pb_list(&skpb__setting__descriptor, SK_COUNT(SETTINGS) + 1, &job->arena);
    if (!config->cluster_key || !config->tables || !config->configuration)
        return sk_no_memory(job->err);
    config->tables[0]->table = &job->table;
    for (size_t i = 0; i < SK_COUNT(SETTINGS); i++)
        add_setting(config, SETTINGS[i][0], SETTINGS[i][1]);
    /* To the servers, a daemon is a region server of another cluster. */
    const sk_kerberos_settings *kerberos =
        &((const sk_hbase *)job->session->store)->address.security.kerberos;
    if (kerberos->enabled)
        add_setting(config, kerberos->region_server.property, kerberos->daemon.full);
    SK_PB_SET(config, replicates_all, false);
    SK_PB_SET(config, serial, true);
    return SIDEKEY_OK;
}

sk_status sk_admin_add_peer(sk_session *session, const char *id, const char *table, sk_error *err)
{
    Skpb__PeerConfig config = SKPB__PEER_CONFIG__INIT;
    Skpb__PeerState enabled = SKPB__PEER_STATE__INIT;
    Skpb__AddPeer request = SKPB__ADD_PEER__INIT;
    request.id = (char *)id;
    request.config = &config;
    request.state = &enabled;
    sk_admin_job job;
    sk_status status = sk_admin_begin(&job, session, table, err);
    if (!status) status = configure(&config, &job);
    if (!status)
        status = sk_admin_run(session, table, "add a replication peer for", "AddReplicationPeer",
                              &request.base, err);
    sk_arena_free(&job.arena);
    /* The master runs one procedure for a peer at a time, so whichever added it has ended. */
    return status && strstr(err->message, "already exists") ? SIDEKEY_OK : status;
}

sk_status sk_admin_remove_peer(sk_session *session, const char *id, const char *table,
                               sk_error *err)
{
    Skpb__RemovePeer request = SKPB__REMOVE_PEER__INIT;
    request.id = (char *)id;
    sk_status status = sk_admin_run(session, table, "remove the replication peer of",
                                    "RemoveReplicationPeer", &request.base, err);
    return status && strstr(err->message, "ReplicationPeerNotFound") ? SIDEKEY_OK : status;
}
