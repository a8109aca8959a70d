/* Asks the master about tables and servers.
 *
 * Queries ask for a table's layout in passing, and must neither load the master nor depend on it.
 * So recent descriptors are kept, and so is the fact that the master did not answer, or refused.
 *
 * Threads: one lock guards what is kept, and is never held across a request. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "store/hbase/address.h"
#include "store/hbase/admin_job.h"

enum { KEEP_MS = 5000, MAX_KEPT = 256 };

typedef struct kept {
    uint64_t expires; /* by steady_ms(); 0 if the slot is free */
    sk_buf name;
    sk_buf schema; /* packed; empty if we may not see it */
} kept;

struct sk_admin {
    pthread_mutex_t lock;
    uint64_t silent_until; /* no master is sought in passing before this, ... */
    sk_error silence;      /* ... because of this */
    kept tables[MAX_KEPT];
};

sk_status sk_admin_open(sk_admin **admin, sk_error *err)
{
    *admin = calloc(1, sizeof **admin);
    if (!*admin) return sk_no_memory(err);
    pthread_mutex_init(&(*admin)->lock, NULL);
    return SIDEKEY_OK;
}

void sk_admin_close(sk_admin *admin)
{
    if (!admin) return;
    for (size_t i = 0; i < MAX_KEPT; i++) {
        sk_buf_free(&admin->tables[i].name);
        sk_buf_free(&admin->tables[i].schema);
    }
    pthread_mutex_destroy(&admin->lock);
    free(admin);
}

sk_status sk_admin_begin(sk_admin_job *job, sk_session *session, const char *table, sk_error *err)
{
    *job = (sk_admin_job){.session = session, .table = SKPB__TABLE_NAME__INIT, .err = err};
    SK_TRY(sk_hbase_resolve(&job->name, &job->arena, session->store, table, err));
    job->table.space = sk_pb_bytes(sk_slice_str(job->name.space));
    job->table.qualifier = sk_pb_bytes(sk_slice_str(job->name.qualifier));
    return SIDEKEY_OK;
}

/* ---- What is kept ---------------------------------------------------------------------------- */

static sk_admin *lock(const sk_admin_job *job)
{
    sk_admin *admin = sk_hbase_admin(job->session->store);
    pthread_mutex_lock(&admin->lock);
    return admin;
}

static kept *find(sk_admin *admin, const char *table)
{
    sk_slice name = sk_slice_str(table);
    for (kept *slot = admin->tables; slot < admin->tables + MAX_KEPT; slot++)
        if (slot->expires && sk_slice_equal(sk_buf_slice(&slot->name), name)) return slot;
    return NULL;
}

static kept *oldest(sk_admin *admin)
{
    kept *best = admin->tables;
    for (kept *slot = admin->tables; slot < admin->tables + MAX_KEPT; slot++)
        if (slot->expires < best->expires) best = slot;
    return best;
}

/* Keeps nothing if memory runs out. */
static void keep(sk_admin_job *job, const Skpb__TableSchema *schema, uint64_t asked)
{
    sk_admin *admin = lock(job);
    kept *slot = find(admin, job->name.full);
    if (!slot) slot = oldest(admin);
    sk_buf_clear(&slot->name);
    sk_buf_clear(&slot->schema);
    sk_buf_add_str(&slot->name, job->name.full);
    uint8_t *room =
        sk_buf_extend(&slot->schema, schema ? skpb__table_schema__get_packed_size(schema) : 0);
    if (room && schema) skpb__table_schema__pack(schema, room);
    slot->expires = room && !slot->name.failed ? asked + KEEP_MS : 0;
    admin->silent_until = 0;
    pthread_mutex_unlock(&admin->lock);
}

static void keep_silence(sk_admin_job *job)
{
    sk_admin *admin = lock(job);
    admin->silent_until = sk_admin_now(job) + KEEP_MS;
    admin->silence = *job->err;
    pthread_mutex_unlock(&admin->lock);
}

void sk_admin_forget(sk_admin_job *job)
{
    sk_admin *admin = lock(job);
    kept *slot = find(admin, job->name.full);
    if (slot) slot->expires = 0;
    pthread_mutex_unlock(&admin->lock);
}

/* Succeeds with *schema NULL if the master must be asked. */
static sk_status recall(Skpb__TableSchema **schema, sk_admin_job *job)
{
    sk_status status = SIDEKEY_OK;
    uint64_t now = sk_admin_now(job);
    sk_admin *admin = lock(job);
    const kept *slot = find(admin, job->name.full);
    *schema = NULL;
    if (slot && now < slot->expires && !slot->schema.size)
        status =
            sk_fail(job->err, SIDEKEY_IO, SK_DENIAL " for the descriptor of %s", job->name.full);
    else if (slot && now < slot->expires)
        *schema =
            sk_pb_unpack(&skpb__table_schema__descriptor, sk_buf_slice(&slot->schema), &job->arena);
    else if (now < admin->silent_until)
        status = sk_fail(job->err, SIDEKEY_UNAVAILABLE, "%s", admin->silence.message);
    pthread_mutex_unlock(&admin->lock);
    return status;
}

/* ---- Tables ---------------------------------------------------------------------------------- */

sk_status sk_admin_fetch(Skpb__TableSchema **schema, sk_admin_job *job, bool in_passing)
{
    Skpb__AboutTable request = SKPB__ABOUT_TABLE__INIT;
    request.name = &job->table;
    sk_master_call call = {.method = "GetTableDescriptors",
                           .request = &request.base,
                           .response_type = &skpb__table_schemas__descriptor,
                           .in_passing = in_passing};
    uint64_t asked = sk_admin_now(job);
    sk_status status = sk_hbase_call_master(&call, &job->arena, job->session, job->err);
    if (status == SIDEKEY_UNAVAILABLE) keep_silence(job);
    if (sk_was_denied(status, job->err)) keep(job, NULL, asked);
    if (status) return status;

    const Skpb__TableSchemas *found = call.response;
    if (found->n_schemas == 0) {
        sk_admin_forget(job);
        return sk_fail(job->err, SIDEKEY_NOT_FOUND, "HBase has no table %s", job->name.full);
    }
    *schema = found->schemas[0];
    keep(job, *schema, asked);
    return SIDEKEY_OK;
}

sk_status sk_admin_describe(sk_layout *layout, sk_arena *arena, sk_session *session,
                            const char *table, bool in_passing, sk_error *err)
{
    sk_admin_job job;
    Skpb__TableSchema *schema = NULL;
    sk_status status = sk_admin_begin(&job, session, table, err);
    if (!status && in_passing) status = recall(&schema, &job);
    if (!status && !schema) status = sk_admin_fetch(&schema, &job, in_passing);
    if (!status) status = sk_schema_layout(layout, arena, schema, err);
    sk_arena_free(&job.arena);
    return status;
}

sk_status sk_admin_attached(const sk_attached **tables, size_t *count, sk_arena *arena,
                            sk_session *session, sk_error *err)
{
    const Skpb__Empty all = SKPB__EMPTY__INIT;
    sk_master_call call = {"GetTableDescriptors", &all.base, &skpb__table_schemas__descriptor};
    SK_TRY(sk_hbase_call_master(&call, arena, session, err));
    const Skpb__TableSchemas *found = call.response;
    sk_attached *list = sk_arena_new(arena, sk_attached, found->n_schemas);
    if (!list) return sk_no_memory(err);
    *tables = list;
    *count = 0;
    for (size_t i = 0; i < found->n_schemas; i++) {
        const Skpb__TableName *name = found->schemas[i]->name;
        sk_attachment attachment = sk_schema_attachment(arena, found->schemas[i]);
        if (!name || !attachment.catalog) continue;
        const char *space = sk_arena_str(arena, sk_pb_slice(name->space)),
                   *qualifier = sk_arena_str(arena, sk_pb_slice(name->qualifier));
        if (!space || !qualifier) return sk_no_memory(err);
        sk_table_name parsed;
        SK_TRY(sk_table_name_parse(&parsed, arena, space, qualifier, err));
        list[(*count)++] = (sk_attached){parsed.full, attachment};
    }
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* ---- Servers --------------------------------------------------------------------------------- */

sk_status sk_admin_ask_status(const Skpb__ClusterStatus__Holder **cluster, sk_arena *arena,
                              sk_session *session, Skpb__AboutCluster__Topic topic,
                              uint64_t deadline, sk_error *err)
{
    Skpb__AboutCluster request = SKPB__ABOUT_CLUSTER__INIT;
    request.topic = topic;
    sk_master_call call = {.method = "GetClusterStatus",
                           .request = &request.base,
                           .response_type = &skpb__cluster_status__descriptor,
                           .deadline = deadline};
    SK_TRY(sk_hbase_call_master(&call, arena, session, err));
    *cluster = ((const Skpb__ClusterStatus *)call.response)->cluster;
    return SIDEKEY_OK;
}

sk_status sk_admin_count_servers(size_t *count, sk_session *session, sk_error *err)
{
    sk_arena arena = {0};
    const Skpb__ClusterStatus__Holder *cluster;
    sk_status status = sk_admin_ask_status(&cluster, &arena, session,
                                           SKPB__ABOUT_CLUSTER__TOPIC__SERVER_NAMES, 0, err);
    if (!status) *count = cluster->n_server_names;
    sk_arena_free(&arena);
    return status;
}

sk_status sk_admin_servers(const char *const **names, size_t *count, sk_arena *arena,
                           sk_session *session, sk_error *err)
{
    const Skpb__ClusterStatus__Holder *cluster;
    SK_TRY(sk_admin_ask_status(&cluster, arena, session, SKPB__ABOUT_CLUSTER__TOPIC__SERVER_NAMES,
                               0, err));
    const char **list = sk_arena_new(arena, const char *, cluster->n_server_names);
    for (size_t i = 0; list && i < cluster->n_server_names; i++) {
        const Skpb__ServerName *server = cluster->server_names[i];
        list[i] = sk_arena_printf(arena, "%s,%" PRIu32 ",%" PRIu64, server->host, server->port,
                                  server->start_code);
    }
    *names = list;
    *count = cluster->n_server_names;
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}
