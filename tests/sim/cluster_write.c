/* Mutations. A call decides at once what each will meet with, schedules the requests that reach a
 * server, and sleeps until the last answer is due. */
#include <inttypes.h>

#include "audit.h"
#include "cluster.h"

typedef struct call {
    sim_process *process;
    bool doomed;   /* time will run out */
    uint64_t span; /* until it returns */
    const char *missing_table;
} call;

/* It owns all its bytes, for it may arrive when its sender is long gone. */
typedef struct request {
    sim_process *process;
    sim_job *job;
    uint64_t sent;
    uint64_t incarnation;
    sk_stored_table shape;
    sk_mutation mutation;
    sk_check check;
    call *call;               /* NULL if no answer gets back, ... */
    sk_write_outcome *answer; /* ... to here */
} request;

static sk_stored_table copy_shape(sim_world *world, const sk_stored_table *shape)
{
    sk_cell_name *cells = world_new(world, sk_cell_name, shape->cell_count);
    for (size_t i = 0; i < shape->cell_count; i++)
        cells[i] = (sk_cell_name){world_copy(world, shape->cells[i].family),
                                  world_copy(world, shape->cells[i].qualifier)};
    return (sk_stored_table){.name = world_text(world, "%s", shape->name),
                             .cells = cells,
                             .cell_count = shape->cell_count,
                             .stamp_family = world_copy(world, shape->stamp_family)};
}

static void note_request(const request *self, const char *fate)
{
    sim_world *world = self->process->world;
    const sk_mutation *mutation = &self->mutation;
    world_note(world, "%s's %s of %s %s at %" PRId64 ", sent at %" PRIu64 ", %s%s: %s",
               self->job->name, mutation->check ? "commit" : "write", self->shape.name,
               world_escape(world, mutation->key), mutation->version, self->sent / MS, fate,
               self->call ? "" : " unheard",
               mutation->remove ? "remove" : world_escape(world, mutation->cells));
}

/* Whether it is a commit that may know nothing of an index whose build did not wait for it. */
static bool is_late(const request *self, const sim_table *table)
{
    const sim_cluster *cluster = self->process->cluster;
    uint64_t lease = cluster->lease_ms * MS;
    return self->mutation.check && cluster->world->now - self->sent > lease / 2 &&
           audit_index_began_since(cluster->audit, table, self->sent - lease);
}

static void arrive(void *context)
{
    request *self = context;
    sim_cluster *cluster = self->process->cluster;
    sim_table *table = cluster_table(cluster, self->shape.name);
    if (!table && self->call) {
        self->call->missing_table = self->shape.name;
        if (self->mutation.check) *self->answer = SK_NOT_APPLIED;
    }
    /* Only a store that is still waiting sends it on to the regions of a new table. */
    if (!table || (!self->call && table->incarnation != self->incarnation)) return;

    bool late = is_late(self, table);
    if (late && (!self->call || self->call->doomed || self->process->crashed)) return;
    note_request(self, late ? "arrives late" : "arrives");
    self->job->late = late;
    if (late) /* nor must its mending run out of time */
        self->process->patience = SK_MIN(self->process->patience, SK_DEFAULT_TIMEOUT_MS * MS / 2);
    sk_write_outcome outcome =
        cluster_apply(cluster, table, &self->shape, &self->mutation, self->job);
    if (outcome != SK_APPLIED) world_note(cluster->world, "    its check fails");
    if (self->call) *self->answer = outcome;
}

/* Sends a copy of the mutation after `wait`, to arrive after `delay` more. */
static request *send(sim_process *process, const sk_write *write, const sk_mutation *mutation,
                     uint64_t wait, uint64_t delay)
{
    sim_world *world = process->world;
    sim_cluster *cluster = process->cluster;
    const sim_table *table = cluster_table(cluster, write->table->name);
    request *self = world_new(world, request, 1);
    *self = (request){.process = process,
                      .job = process->job,
                      .sent = world->now + wait,
                      .incarnation = table ? table->incarnation : 0,
                      .shape = copy_shape(world, write->table),
                      .mutation = *mutation};
    self->mutation.key = world_copy(world, mutation->key);
    self->mutation.cells = world_copy(world, mutation->cells);
    self->mutation.stamp = world_copy(world, mutation->stamp);
    if (mutation->check) {
        self->check = *mutation->check;
        self->check.bytes = world_copy(world, self->check.bytes);
        self->mutation.check = &self->check;
    }
    world_after(world, wait + delay, arrive, self);
    cluster->quiet_at = SK_MAX(cluster->quiet_at, self->sent + delay);
    return self;
}

static bool may_send(sim_process *process, const sk_write *write, uint64_t wait)
{
    return !write->send_by ||
           sim_cluster_ops.steady_ms(&process->store) + (process->world->now % MS + wait) / MS <=
               write->send_by;
}

/* Plays the store's attempts at one mutation. Returns how long they take. */
static uint64_t attempt(call *self, const sk_write *write, sk_mutation *mutation)
{
    sim_process *process = self->process;
    sim_world *world = process->world;
    const sim_weather *weather = &process->cluster->weather;
    sim_delay kind = mutation->check ? DELAY_COMMIT : DELAY_PUT;
    uint64_t wait = 0;
    while (may_send(process, write, wait)) {
        if (self->doomed && world_percent(world, 30)) break;
        if (process_suffers(process, weather->busy)) {
            wait += process_delay(process, kind);
            continue;
        }
        mutation->outcome = SK_MAYBE_APPLIED;
        uint64_t delay = process_delay(process, kind);
        if (!process_suffers(process, self->doomed ? 50 : weather->lost)) {
            request *sent = send(process, write, mutation, wait, delay);
            sent->call = self;
            sent->answer = &mutation->outcome;
            return wait + delay + process_delay(process, kind);
        }
        if (world_percent(world, 75)) send(process, write, mutation, wait, delay);
        wait += process_delay(process, kind);
        if (mutation->check) break;
    }
    return wait;
}

static void play(call *self, const sk_write *write)
{
    sim_process *process = self->process;
    for (sk_mutation *mutation = write->mutations; mutation < write->mutations + write->count;
         mutation++) {
        if (mutation > write->mutations && sk_slice_compare(mutation[-1].key, mutation->key) >= 0)
            world_fail(process->world, "%s sent keys that do not rise", process->job->name);
        if (!write->expendable) {
            uint64_t span = attempt(self, write, mutation);
            self->span = SK_MAX(self->span, span);
        } else if (may_send(process, write, 0) &&
                   !world_percent(process->world, process->cluster->weather.lost_settles)) {
            send(process, write, mutation, 0, process_delay(process, DELAY_SETTLE));
        }
    }
}

static size_t count_outcomes(const sk_write *writes, size_t count, sk_write_outcome outcome)
{
    size_t found = 0;
    for (const sk_write *write = writes; write < writes + count; write++)
        for (size_t i = 0; !write->expendable && i < write->count; i++)
            found += write->mutations[i].outcome == outcome;
    return found;
}

sk_status sim_mutate(sk_session *session, const sk_write *writes, size_t count, sk_error *err)
{
    sim_process *process = process_of(session);
    for (const sk_write *write = writes; write < writes + count; write++)
        for (size_t i = 0; !write->expendable && i < write->count; i++)
            write->mutations[i].outcome = SK_NOT_APPLIED;
    SK_TRY(process_call(process, err));

    session->requests++;
    call self = {process, process_suffers(process, process->cluster->weather.failed_calls)};
    for (size_t i = 0; i < count; i++)
        play(&self, &writes[i]);
    if (self.span) world_sleep(process->world, self.span);

    sk_status status = SIDEKEY_OK;
    bool unknown = count_outcomes(writes, count, SK_MAYBE_APPLIED);
    if (self.missing_table)
        status = cluster_no_table(self.missing_table, err);
    else if (self.doomed && (unknown || count_outcomes(writes, count, SK_NOT_APPLIED)))
        status = cluster_no_answer(SIDEKEY_UNAVAILABLE, err);
    if (status && unknown) status = err->status = SIDEKEY_OUTCOME_UNKNOWN;
    return process_return(process, status, err);
}
