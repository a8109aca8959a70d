/* The cluster's own doings, and the life of a process: its sessions, delays, pauses and crash. */
#include "cluster.h"

#include <stdlib.h>

#include "audit.h"

/* ---- The servers ----------------------------------------------------------------------------- */

sim_table *cluster_table(const sim_cluster *cluster, const char *name)
{
    sim_table *table = cluster->tables;
    while (table && strcmp(table->name, name) != 0)
        table = table->next;
    return table;
}

sim_table *cluster_create(sim_cluster *cluster, const sk_blueprint *blueprint)
{
    sim_table *table = table_create(cluster->world, blueprint);
    table->next = cluster->tables;
    return cluster->tables = table;
}

/* All tables at once, since an entry and its row may expire in the same instant. */
static void expire(void *context)
{
    sim_cluster *cluster = context;
    bool any = false;
    for (sim_table *table = cluster->tables; table; table = table->next)
        any |= table_expire(table);
    if (!any) return;
    cluster->expiries++;
    world_note(cluster->world, "cells expire");
    audit_all(cluster->audit);
}

static void schedule_expiry(sim_cluster *cluster, const sim_row *row)
{
    sim_world *world = cluster->world;
    for (sim_cell *cell = row->cells; cell; cell = cell->next) {
        if (!cell->time || cell->expires == cell->watched) continue;
        cell->watched = cell->expires;
        uint64_t life_ms = (uint64_t)(cell->expires - world_wall_ms(world));
        if (cell->expires) world_after(world, life_ms * MS - world->now % MS, expire, cluster);
    }
}

sk_write_outcome cluster_apply(sim_cluster *cluster, sim_table *table, const sk_stored_table *shape,
                               const sk_mutation *mutation, sim_job *job)
{
    if (world_percent(cluster->world, cluster->weather.compactions)) {
        world_note(cluster->world, "%s is compacted", table->name);
        table_compact(table, table->index && !cluster->forgetful ? SK_GRACE_MS : 0);
    }
    sk_write_outcome outcome = table_apply(table, shape, mutation);
    if (outcome != SK_APPLIED) return outcome;
    schedule_expiry(cluster, table_row(table, mutation->key));
    audit_mutation(cluster->audit, table, mutation->key, job);
    return outcome;
}

/* ---- Faults ---------------------------------------------------------------------------------- */

uint64_t process_delay(sim_process *process, sim_delay kind)
{
    sim_world *world = process->world;
    uint64_t lease = process->cluster->lease_ms * MS, delay = world_span(world, MS / 8, 2 * MS);
    if (process->fixed_delay) return kind == DELAY_PAUSE ? 0 : process->fixed_delay;
    if (!world_percent(world, process->cluster->weather.slow[kind])) return delay;

    const uint64_t limits[] = {lease / 2, 2 * lease, 8 * lease, 8 * lease, process->patience};
    uint64_t most = world_pick(world, limits);
    most = SK_MIN(most, process->patience);
    uint64_t extra =
        world_percent(world, 50) ? world_below(world, most) : world_span(world, MS, most);
    process->patience -= extra;
    return delay + extra;
}

bool process_suffers(sim_process *process, unsigned percent)
{
    bool strikes = world_percent(process->world, percent) && !process->job->mends;
    process->job->troubled |= strikes;
    return strikes;
}

static void crash(void *context)
{
    sim_process *process = context;
    if (process->crashed || !process->job->mortal || process->job->mends) return;
    world_note(process->world, "%s crashes", process->name);
    process->crashed = process->job->troubled = true;
}

static void set_clock(sim_process *process)
{
    uint64_t most = process->cluster->weather.skew_ms;
    process->skew_ms = (int64_t)world_below(process->world, 2 * most + 1) - (int64_t)most;
}

static sk_status pause_and_check(sim_process *process, sk_error *err)
{
    sim_world *world = process->world;
    uint64_t pause = process_delay(process, DELAY_PAUSE);
    if (pause > 2 * MS) {
        world_note(world, "%s pauses", process->name);
        world_sleep(world, pause);
    }
    process->crashed |= *world->failure != 0;
    return process->crashed ? sk_fail(err, SIDEKEY_UNAVAILABLE, "the process has crashed")
                            : SIDEKEY_OK;
}

sk_status process_call(sim_process *process, sk_error *err)
{
    sim_world *world = process->world;
    const sim_weather *weather = &process->cluster->weather;
    if (world_below(world, 1000) < weather->crashes)
        world_after(world, world_below(world, 3 * MS), crash, process);
    if (world_percent(world, weather->clock_steps)) set_clock(process);
    sk_status status = pause_and_check(process, err);
    if (status) world_sleep(world, MS); /* lets the deadline of a retrying caller pass */
    return status;
}

sk_status process_return(sim_process *process, sk_status status, sk_error *err)
{
    sk_error ignored;
    if (status) world_note(process->world, "%s hears: %s", process->name, err->message);
    (void)pause_and_check(process, &ignored);
    return status;
}

/* ---- The store ------------------------------------------------------------------------------- */

static void close_store(sk_store *store)
{
    (void)store; /* requests on their way still point to it */
}

static sk_status begin(sk_session **session, sk_store *store, sk_access access, sk_error *err)
{
    (void)access;
    if (!(*session = malloc(sizeof **session))) return sk_no_memory(err);
    **session = (sk_session){.ops = store->ops, .store = store};
    return SIDEKEY_OK;
}

static void end(sk_session *session)
{
    free(session);
}

static sk_status measure(sk_size *size, sk_session *session, const sk_stored_table *table,
                         sk_error *err)
{
    (void)session, (void)table, (void)err;
    *size = (sk_size){-1, -1};
    return SIDEKEY_OK;
}

static const sk_store_ops OPS = {.close = close_store,
                                 .begin = begin,
                                 .end = end,
                                 .scan = sim_scan,
                                 .get = sim_get,
                                 .read = sim_read,
                                 .close_reader = sim_close_reader,
                                 .mutate = sim_mutate,
                                 .drop_table = sim_drop_table,
                                 .measure = measure,
                                 .cluster = &sim_cluster_ops};

sim_process *process_start(sim_cluster *cluster, const char *name)
{
    sim_process *process = world_new(cluster->world, sim_process, 1);
    *process = (sim_process){.store = {.ops = &OPS,
                                       .spill_folder = P_tmpdir,
                                       .maintenance = SK_MAINTENANCE_CLIENT,
                                       .lease_ms = cluster->lease_ms},
                             .cluster = cluster,
                             .world = cluster->world,
                             .name = name,
                             .steady_base_ms = world_span(cluster->world, 1, 1000000000)};
    set_clock(process);
    return process;
}
