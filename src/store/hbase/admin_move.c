/* Finds and moves single regions.
 *
 * The master answers a request to move whether or not it does so: it passes over a server that is
 * decommissioned, or outside the table's RSGroup. Only hbase:meta tells. */
#include <stdlib.h>

#include "store/hbase/admin_job.h"
#include "store/hbase/internal.h"

enum { ARRIVAL_MS = 10000, POLL_MS = 100, ENCODED_NAME = 32 };

typedef struct trip {
    sk_admin_job job;
    sk_slice key;
    Skpb__ServerName server;
    const char *address; /* the server, as regions name it */
} trip;

static sk_status begin(trip *self, sk_session *session, const char *table, sk_slice key,
                       const char *server, sk_error *err)
{
    *self = (trip){.key = key, .server = SKPB__SERVER_NAME__INIT};
    SK_TRY(sk_admin_begin(&self->job, session, table, err));
    sk_arena *arena = &self->job.arena;
    size_t host = strcspn(server, ",");
    char *rest;
    self->server.host = sk_arena_printf(arena, "%.*s", (int)host, server);
    SK_PB_SET(&self->server, port, (uint32_t)strtoul(server + host + 1, &rest, 10));
    SK_PB_SET(&self->server, start_code, strtoull(rest + 1, NULL, 10));
    self->address = sk_arena_printf(arena, "%.*s:%u", (int)host, server, self->server.port);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Sets *name, in the job's arena, to the region's. */
static sk_status locate(bool *there, sk_slice *name, trip *self)
{
    sk_admin_job *job = &self->job;
    sk_hbase_session *session = sk_hbase_session_of(job->session);
    sk_retry retry = {sk_hbase_deadline(job->session->store)};
    sk_spot spot = {job->name.full, self->key};
    sk_region *region;
    while (sk_locate(&region, session, &spot, retry.deadline, job->err))
        SK_TRY(sk_retry_pause(&retry, session, job->err));
    *there = strcmp(region->server, self->address) == 0;
    *name = sk_arena_copy(&job->arena, region->name);
    sk_region_release(region);
    return name->data ? SIDEKEY_OK : sk_no_memory(job->err);
}

sk_status sk_admin_is_on(bool *there, sk_session *session, const char *table, sk_slice key,
                         const char *server, sk_error *err)
{
    trip self;
    sk_slice name;
    sk_status status = begin(&self, session, table, key, server, err);
    if (!status) status = locate(there, &name, &self);
    sk_arena_free(&self.job.arena);
    return status;
}

/* The master takes only the encoded name, which is the HASH in TABLE,START,ID.HASH. */
static sk_status ask_to_move(trip *self, sk_slice name)
{
    sk_admin_job *job = &self->job;
    if (name.size <= ENCODED_NAME)
        return sk_fail(job->err, SIDEKEY_CORRUPT, "a region's name has no hash");
    Skpb__RegionSpecifier region = SKPB__REGION_SPECIFIER__INIT;
    region.type = SKPB__REGION_SPECIFIER__TYPE__ENCODED_NAME;
    region.value = sk_pb_bytes(sk_slice_of(name.data + name.size - ENCODED_NAME - 1, ENCODED_NAME));
    Skpb__MoveRegion request = SKPB__MOVE_REGION__INIT;
    request.region = &region;
    request.server = &self->server;
    sk_master_call call = {"MoveRegion", &request.base, &skpb__empty__descriptor};
    return sk_hbase_call_master(&call, &job->arena, job->session, job->err);
}

static sk_status move(trip *self)
{
    sk_admin_job *job = &self->job;
    uint64_t deadline = 0;
    for (;; sk_sleep_ms(POLL_MS)) {
        bool there;
        sk_slice name;
        sk_hbase_forget_table(job->session->store, job->name.full);
        SK_TRY(locate(&there, &name, self));
        if (there) return SIDEKEY_OK;
        if (!deadline) {
            SK_TRY(ask_to_move(self, name));
            deadline =
                SK_MIN(sk_admin_now(job) + ARRIVAL_MS, sk_hbase_deadline(job->session->store));
        } else if (sk_admin_now(job) >= deadline) {
            return sk_fail(job->err, SIDEKEY_UNAVAILABLE, "the master gives it no region of %s",
                           job->name.full);
        }
    }
}

sk_status sk_admin_move(sk_session *session, const char *table, sk_slice key, const char *server,
                        sk_error *err)
{
    trip self;
    sk_status status = begin(&self, session, table, key, server, err);
    if (!status) status = move(&self);
    sk_arena_free(&self.job.arena);
    return status;
}
