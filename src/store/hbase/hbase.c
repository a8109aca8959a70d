/* Opens and closes the store, and lends out its sessions.
 *
 * A session owns its connections, so no call waits for a lock or another thread. Ended sessions
 * wait in the store with their connections open, and the latest is lent first. */
#include "store/hbase/hbase.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/hash.h"
#include "store/hbase/access.h"
#include "store/hbase/admin.h"
#include "store/hbase/internal.h"

enum {
    IDLE_SESSIONS = 256,
    FAREWELL_MS = 1000, /* for expendable writes, on closing */
    /* Opening waits this long for the registry, and then for hbase:meta. */
    REGISTRY_MS = 4000,
    META_MS = 2000,
    HANDSHAKES_MS = 20000, /* on top, where it is secured: a server's first ones are slow */
};

static sk_hbase *store_of(sk_store *store)
{
    return (sk_hbase *)store;
}

/* ---- Sessions and readers -------------------------------------------------------------------- */

static sk_status begin_session(sk_session **out, sk_store *base, sk_access access, sk_error *err)
{
    sk_hbase *store = store_of(base);
    (void)access;
    pthread_mutex_lock(&store->lock);
    sk_hbase_session *session = store->idle;
    if (session) {
        store->idle = session->next_idle;
        store->idle_count--;
    }
    pthread_mutex_unlock(&store->lock);

    if (!session) session = calloc(1, sizeof *session);
    *out = (sk_session *)session;
    if (!session) return sk_no_memory(err);
    session->base = (sk_session){base->ops, base};
    session->store = store;
    session->link.user = store->user;
    session->link.security = &store->security;
    return SIDEKEY_OK;
}

static void free_session(sk_hbase_session *session, uint64_t deadline)
{
    sk_link_close(&session->link, deadline);
    sk_arena_free(&session->scratch);
    free(session);
}

static void end_session(sk_session *base)
{
    sk_hbase_session *session = sk_hbase_session_of(base);
    sk_hbase *store = session->store;
    pthread_mutex_lock(&store->lock);
    bool kept = store->idle_count < IDLE_SESSIONS;
    if (kept) {
        session->next_idle = store->idle;
        store->idle = session;
        store->idle_count++;
    }
    pthread_mutex_unlock(&store->lock);
    if (!kept) free_session(session, sk_steady_ms() + FAREWELL_MS);
}

static sk_status read_rows(sk_row *rows, size_t *count, size_t capacity, sk_reader *reader,
                           sk_error *err)
{
    return ((sk_hbase_reader *)reader)->read(rows, count, capacity, reader, err);
}

static void close_reader(sk_reader *reader)
{
    ((sk_hbase_reader *)reader)->close(reader);
}

/* ---- Time, chance and names ------------------------------------------------------------------ */

static int64_t wall_ms(sk_store *store)
{
    (void)store;
    return sk_wall_ms();
}

static uint64_t steady_ms(sk_store *store)
{
    (void)store;
    return sk_steady_ms();
}

static void sleep_ms(sk_store *store, uint64_t ms)
{
    (void)store;
    sk_sleep_ms(ms);
}

uint64_t sk_hbase_random(sk_store *store)
{
    uint64_t draw[] = {store_of(store)->seed, store_of(store)->draws++};
    return sk_hash(sk_slice_of(draw, sizeof draw), 0);
}

sk_status sk_hbase_resolve(sk_table_name *name, sk_arena *arena, const sk_store *store,
                           const char *table, sk_error *err)
{
    return sk_table_name_parse(name, arena, ((const sk_hbase *)store)->address.space, table, err);
}

/* A name that HBase would refuse is left as it is, for the call that uses it to refuse. */
static const char *full_name(sk_store *store, sk_arena *arena, const char *table)
{
    sk_table_name name;
    sk_error error;
    sk_status status = sk_hbase_resolve(&name, arena, store, table, &error);
    if (status == SIDEKEY_INVALID) return sk_arena_str(arena, sk_slice_str(table));
    return status ? NULL : name.full;
}

static void doubt(sk_store *store, const char *table, sk_slice key)
{
    sk_arena arena = {0};
    sk_spot spot = {full_name(store, &arena, table), key};
    sk_region *region = spot.table ? sk_region_cache_find(&store_of(store)->regions, &spot) : NULL;
    if (region) sk_region_cache_doubt(&store_of(store)->regions, region, SK_RELOCATE);
    sk_region_release(region);
    sk_arena_free(&arena);
}

struct sk_admin *sk_hbase_admin(const sk_store *store)
{
    return ((const sk_hbase *)store)->admin;
}

const sk_security *sk_hbase_security(const sk_store *store)
{
    return &((const sk_hbase *)store)->security;
}

/* ---- The store ------------------------------------------------------------------------------- */

static void close_store(sk_store *base)
{
    sk_hbase *store = store_of(base);
    uint64_t deadline = sk_steady_ms() + FAREWELL_MS;
    while (store->idle) {
        sk_hbase_session *session = store->idle;
        store->idle = session->next_idle;
        free_session(session, deadline);
    }
    sk_admin_close(store->admin);
    sk_security_close(&store->security);
    sk_region_cache_free(&store->regions);
    pthread_mutex_destroy(&store->lock);
    sk_arena_free(&store->arena);
    free(store);
}

static const sk_replication_ops replication_ops = {
    .locate = sk_admin_locate_daemons,
    .peers = sk_admin_peers,
    .add_peer = sk_admin_add_peer,
    .remove_peer = sk_admin_remove_peer,
    .raise_scopes = sk_admin_raise_scopes,
    .restore_scopes = sk_admin_restore_scopes,
    .read_point = sk_hbase_read_point,
};

static const sk_cluster_ops cluster_ops = {
    .wall_ms = wall_ms,
    .steady_ms = steady_ms,
    .sleep = sleep_ms,
    .random = sk_hbase_random,
    .identify = sk_hbase_identify,
    .describe = sk_admin_describe,
    .regions = sk_hbase_regions,
    .count_servers = sk_admin_count_servers,
    .create = sk_admin_create,
    .alter = sk_admin_alter,
    .attach = sk_admin_attach,
    .attached = sk_admin_attached,
    .servers = sk_admin_servers,
    .move = sk_admin_move,
    .is_on = sk_admin_is_on,
    .doubt = doubt,
    .full_name = full_name,
    .peek = sk_hbase_peek,
    .bulk_load = sk_hbase_bulk_load,
    .load = sk_admin_load,
    .replication = &replication_ops,
    .access = &sk_hbase_access,
};

static const sk_store_ops store_ops = {
    .close = close_store,
    .begin = begin_session,
    .end = end_session,
    .scan = sk_hbase_scan,
    .get = sk_hbase_get_fastest,
    .read = read_rows,
    .close_reader = close_reader,
    .mutate = sk_hbase_mutate,
    .drop_table = sk_admin_drop_table,
    .measure = sk_admin_measure,
    .cluster = &cluster_ops,
};

/* Whom servers are told that they serve, as Hadoop's clients choose it. */
static const char *copy_user(sk_arena *arena)
{
    char room[4096];
    struct passwd entry, *found = NULL;
    const char *name = getenv("HADOOP_USER_NAME");
    if (!name || !*name) {
        getpwuid_r(geteuid(), &entry, room, sizeof room, &found);
        name = found ? found->pw_name : "sidekey";
    }
    return sk_arena_str(arena, sk_slice_str(name));
}

static sk_status configure(sk_hbase *store, const char *address, const sidekey_options *options,
                           sk_error *err)
{
    const char *folder = getenv("TMPDIR");
    SK_TRY(sk_address_parse(&store->address, &store->arena, address, err));
    if (getrandom(&store->seed, sizeof store->seed, 0) < 0)
        return sk_fail_errno(err, errno, "cannot get random bytes");
    store->good_seed = store->seed % store->address.seed_count;
    store->timeout_ms = options->timeout_ms ? options->timeout_ms : SK_DEFAULT_TIMEOUT_MS;
    store->timeout_ms = SK_MIN(store->timeout_ms, UINT64_MAX / 4); /* it is added to the clock */
    SK_TRY(sk_security_open(&store->security, &store->address.security, err));
    if (!store->security.kerberos) store->user = copy_user(&store->arena);
    store->base.maintenance = store->address.maintenance;
    store->base.lease_ms = store->address.lease_ms;
    store->base.spill_folder =
        sk_arena_str(&store->arena, sk_slice_str(folder && *folder ? folder : "/tmp"));
    return store->arena.failed ? sk_no_memory(err) : sk_admin_open(&store->admin, err);
}

static uint64_t within(const sk_hbase *store, uint64_t ms)
{
    if (sk_is_secured(&store->security)) ms += HANDSHAKES_MS;
    return sk_steady_ms() + SK_MIN(ms, store->timeout_ms);
}

static sk_status ask_registry(sk_hbase_session *session, sk_error *err)
{
    sk_hbase *store = session->store;
    char meta[SK_SERVER_NAME];
    sk_status status =
        sk_registry_find(meta, session, SK_ROLE_META, within(store, REGISTRY_MS), err);
    if (status == SIDEKEY_UNAVAILABLE)
        sk_error_prefix(err, store->address.znode
                                 ? "cannot reach ZooKeeper"
                                 : "cannot reach an HBase master or region server (ZooKeeper "
                                   "takes hbase+zk://)");
    if (!status && meta[0]) sk_region_release(sk_place_meta(store, meta));
    return status;
}

static bool master_answers(sk_hbase_session *session)
{
    const Skpb__Empty nothing = SKPB__EMPTY__INIT;
    sk_master_call call = {"IsMasterRunning", &nothing.base, &skpb__empty__descriptor,
                           .in_passing = true};
    sk_arena arena = {0};
    sk_error ignored;
    sk_status status = sk_hbase_call_master(&call, &arena, &session->base, &ignored);
    sk_arena_free(&arena);
    return !status || call.exception[0];
}

/* ZooKeeper outlives HBase, and may name hosts that cannot be reached from here. Looking up the
 * catalog shows that they can, and is the first thing that any caller needs. */
static sk_status reach_servers(sk_hbase_session *session, sk_error *err)
{
    sk_hbase *store = session->store;
    sk_table_name catalog;
    sk_region *region;
    SK_TRY(sk_hbase_resolve(&catalog, &store->arena, &store->base, SK_CATALOG_NAME, err));
    sk_status status =
        sk_locate(&region, session, &(sk_spot){catalog.full}, within(store, META_MS), err);
    sk_region_release(region);
    if (status == SIDEKEY_NOT_FOUND) return SIDEKEY_OK;
    if (status != SIDEKEY_UNAVAILABLE) return status;
    /* With a master, hbase:meta is only between servers, which later calls wait out. */
    if (master_answers(session)) return SIDEKEY_OK;
    sk_error_prefix(err, "HBase is down or out of reach");
    return status;
}

/* A secured server hangs up on a plain client, and its reason is often lost on the way. */
static void suggest_security(const sk_hbase *store, sk_error *err)
{
    if (store->security.kerberos || strstr(err->message, "reach ZooKeeper") ||
        !(strstr(err->message, "closed the connection") ||
          strstr(err->message, "Authentication is required")))
        return;
    sk_error cause = *err;
    sk_error_set(err, cause.status,
                 "%s (if it requires Kerberos or TLS, the store must be an hbase-site.xml that "
                 "says so)",
                 cause.message);
}

static sk_status find_cluster(sk_hbase *store, sk_error *err)
{
    sk_session *session;
    SK_TRY(begin_session(&session, &store->base, SK_READ, err));
    sk_status status = ask_registry(sk_hbase_session_of(session), err);
    if (!status) status = reach_servers(sk_hbase_session_of(session), err);
    if (status) suggest_security(store, err);
    end_session(session);
    return status;
}

sk_status sk_hbase_open(sk_store **store, const char *address, const sidekey_options *options,
                        sk_error *err)
{
    sk_hbase *hbase = malloc(sizeof *hbase);
    *store = NULL;
    if (!hbase) return sk_no_memory(err);
    *hbase = (sk_hbase){
        .base.ops = &store_ops, .regions = SK_REGION_CACHE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};
    sk_status status = configure(hbase, address, options, err);
    if (!status) status = find_cluster(hbase, err);
    if (status)
        close_store(&hbase->base);
    else
        *store = &hbase->base;
    return status;
}
