/* Finds the active master and the server of hbase:meta, through ZooKeeper or HBase's own registry,
 * and calls the master. */
#include <stdio.h>

#include "store/hbase/internal.h"
#include "store/hbase/zookeeper.h"

enum { IN_PASSING_MS = 1000 };

sk_status sk_call_server(sk_master_call *call, sk_arena *arena, sk_hbase_session *session,
                         const char *server, const char *service, uint64_t deadline, sk_error *err)
{
    sk_call *sent;
    sk_request request = {.server = server,
                          .service = service,
                          .method = call->method,
                          .message = call->request,
                          .patience_ms = sk_ms_until(deadline) + 1};
    SK_TRY(sk_call_start(&sent, &session->link, &request, err));
    sk_call_wait(sent, &session->link, deadline);

    sk_status status = SIDEKEY_OK;
    if (sent->failed) {
        memcpy(call->exception, sent->fault.exception, sizeof call->exception);
        status = sk_fault_report(&sent->fault, err);
    } else {
        call->response = sk_pb_unpack(call->response_type, sent->message, arena);
        if (!call->response) status = sk_pb_failure(err, arena, server);
    }
    sk_call_release(sent, NULL);
    return status;
}

/* ---- The registry ---------------------------------------------------------------------------- */

typedef struct inquiry {
    sk_hbase_session *session;
    sk_role role;
    sk_arena arena;
    const Skpb__ServerName *found;
} inquiry;

static sk_status ask_zookeeper(inquiry *asked, const char *seed, uint64_t deadline, sk_error *err)
{
    sk_slice data;
    SK_TRY(sk_zookeeper_read(&data, &asked->arena, seed, asked->session->store->address.znode,
                             asked->role == SK_ROLE_META ? "meta-region-server" : "master",
                             deadline, err));
    if (!data.size) return SIDEKEY_OK;
    const Skpb__Whereabouts *place =
        sk_pb_unpack_stored(&skpb__whereabouts__descriptor, data, &asked->arena);
    if (!place) return sk_pb_failure(err, &asked->arena, seed);
    asked->found = place->server;
    return SIDEKEY_OK;
}

static sk_status ask_server(inquiry *asked, const char *seed, uint64_t deadline, sk_error *err)
{
    const Skpb__Empty nothing = SKPB__EMPTY__INIT;
    sk_master_call call = {"GetActiveMaster", &nothing.base, &skpb__whereabouts__descriptor};
    if (asked->role == SK_ROLE_META) {
        call.method = "GetMetaRegionLocations";
        call.response_type = &skpb__meta_locations__descriptor;
    }
    SK_TRY(sk_call_server(&call, &asked->arena, asked->session, seed, "ClientMetaService", deadline,
                          err));
    if (asked->role == SK_ROLE_MASTER) {
        asked->found = ((const Skpb__Whereabouts *)call.response)->server;
        return SIDEKEY_OK;
    }
    const Skpb__MetaLocations *meta = call.response;
    for (size_t i = 0; i < meta->n_locations; i++)
        if (meta->locations[i]->region->replica == 0) asked->found = meta->locations[i]->server;
    return SIDEKEY_OK;
}

/* Each seed gets an equal share of the time that is left. */
static sk_status ask_seeds(inquiry *asked, uint64_t deadline, sk_error *err)
{
    sk_hbase *store = asked->session->store;
    const sk_address *address = &store->address;
    size_t first = store->good_seed, count = address->seed_count;
    for (size_t i = 0; i < count; i++) {
        size_t number = (first + i) % count;
        uint64_t until = sk_steady_ms() + sk_ms_until(deadline) / (count - i);
        sk_status status = address->znode ? ask_zookeeper(asked, address->seeds[number], until, err)
                                          : ask_server(asked, address->seeds[number], until, err);
        if (!status) store->good_seed = number;
        if (status != SIDEKEY_UNAVAILABLE) return status;
    }
    if (count > 1) sk_error_prefix(err, "none of %zu servers answered", count);
    return SIDEKEY_UNAVAILABLE;
}

sk_status sk_registry_find(char server[SK_SERVER_NAME], sk_hbase_session *session, sk_role role,
                           uint64_t deadline, sk_error *err)
{
    inquiry asked = {session, role};
    sk_status status = ask_seeds(&asked, deadline, err);
    server[0] = 0;
    if (asked.found)
        snprintf(server, SK_SERVER_NAME, "%s:%u", asked.found->host, asked.found->port);
    sk_arena_free(&asked.arena);
    return status;
}

/* ---- The master ------------------------------------------------------------------------------ */

static void copy_master(sk_hbase *store, char *to, const char *from)
{
    pthread_mutex_lock(&store->lock);
    snprintf(to, SK_SERVER_NAME, "%s", from);
    pthread_mutex_unlock(&store->lock);
}

static sk_status try_master(sk_master_call *call, sk_arena *arena, sk_hbase_session *session,
                            uint64_t deadline, sk_error *err)
{
    sk_hbase *store = session->store;
    char master[SK_SERVER_NAME];
    call->exception[0] = 0;
    copy_master(store, master, store->master);
    if (!master[0]) SK_TRY(sk_registry_find(master, session, SK_ROLE_MASTER, deadline, err));
    if (!master[0]) return sk_fail(err, SIDEKEY_UNAVAILABLE, "no master is running");
    sk_status status = sk_call_server(call, arena, session, master, "MasterService", deadline, err);
    copy_master(store, store->master, status == SIDEKEY_UNAVAILABLE ? "" : master);
    return status;
}

sk_status sk_hbase_call_master(sk_master_call *call, sk_arena *arena, sk_session *session,
                               sk_error *err)
{
    sk_hbase_session *own = sk_hbase_session_of(session);
    sk_retry retry = {call->deadline ? call->deadline : sk_hbase_deadline(session->store)};
    uint64_t patience = call->in_passing ? IN_PASSING_MS : sk_patience_ms(own->store);
    sk_status status;
    do {
        uint64_t until = sk_steady_ms() + patience;
        status = try_master(call, arena, own, SK_MIN(until, retry.deadline), err);
    } while (status && !call->in_passing && !sk_retry_pause(&retry, own, err));
    if (status == SIDEKEY_UNAVAILABLE) sk_error_prefix(err, "the HBase master is unavailable");
    return status;
}
