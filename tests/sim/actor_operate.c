/* Operators: they create, build, drop and verify indexes, and now and then truncate the table. */
#include <inttypes.h>

#include "actor.h"

static void execute(sim_actor *actor, const char *statement)
{
    sk_error err;
    int64_t changes;
    actor_hears(actor, actor_execute(&changes, actor, statement, &err), &err);
}

static void create_index(sim_actor *actor, const model_index *index)
{
    execute(actor, world_text(actor->world, "CREATE INDEX IF NOT EXISTS %s ON t %s", index->name,
                              index->definition));
}

static void build_index(sim_actor *actor, const char *name)
{
    sk_error err;
    world_note(actor->world, "%s: build %s", actor->job->name, name);
    sk_status status = sidekey_build(actor->db, name, &err);
    if (actor_hears(actor, status, &err)) actor->tally->counts[TALLY_BUILDS] += !status;
}

static void cancel_build(sim_actor *actor, const char *name)
{
    sk_error err;
    world_note(actor->world, "%s: cancel the build of %s", actor->job->name, name);
    sk_status status = sidekey_cancel_build(actor->db, name, &err);
    if (status != SIDEKEY_INVALID) actor_hears(actor, status, &err); /* else none was running */
}

static void truncate_table(sim_actor *actor)
{
    world_note(actor->world, "%s truncates the table", actor->job->name);
    table_truncate(cluster_table(actor->cluster, MODEL_TABLE.name));
    audit_truncation(actor->audit);
}

/* The audit holds every ready index to be right, so any fault is a false alarm. */
static void check_finding(void *context, const sidekey_finding *finding)
{
    sim_actor *actor = context;
    if (finding->verdict == SIDEKEY_NOT_READY || actor->process->crashed ||
        audit_met_truncation(actor->audit, actor->job))
        return;
    size_t row = model_row_number(sk_slice_str(finding->key));
    if (row < ROW_COUNT && window_has_doubt(audit_window(actor->audit, actor->job, row))) return;
    world_fail(actor->world, "%s raised a false alarm: %s in %s for %s: %s", actor->job->name,
               sidekey_verdict_name(finding->verdict), finding->subject, finding->key,
               finding->detail);
}

static sidekey_report verify(sim_actor *actor, sidekey_verify_options options)
{
    options.size = sizeof options;
    options.found = check_finding;
    options.context = actor;
    world_note(actor->world, "%s: verify%s", actor->job->name, options.repair ? " and repair" : "");
    sidekey_report report;
    sk_error err;
    sk_status status = sidekey_verify(&report, actor->db, "t", &options, &err);
    if (actor_hears(actor, status, &err) && !status) {
        actor->tally->counts[TALLY_VERIFIES]++;
        actor->tally->counts[TALLY_PENDING_REPAIRED] += options.repair ? report.pending : 0;
    }
    return report;
}

static void change_definitions(sim_actor *actor)
{
    const model_index *index =
        actor_index(actor, world_below(actor->world, actor->habits->index_count));
    const sk_index *defined = sk_table_find_index(&actor->audit->definition, index->name);
    bool ready = defined && defined->state == SK_INDEX_READY;
    uint64_t choice = world_below(actor->world, 100);
    if (!defined || choice < 10)
        create_index(actor, index);
    else if (choice < (ready ? 45 : 20))
        execute(actor, world_text(actor->world, "DROP INDEX IF EXISTS %s", index->name));
    else if (!ready && choice < 35)
        cancel_build(actor, index->name);
    else
        build_index(actor, index->name);
}

void act_as_operator(sim_actor *actor)
{
    sim_world *world = actor->world;
    if (world_percent(world, actor->habits->truncations)) {
        truncate_table(actor);
    } else if (world_percent(world, actor->habits->definitions)) {
        change_definitions(actor);
    } else {
        sidekey_verify_options options = {.repair = world_percent(world, 70)};
        if (world_percent(world, 15)) options.sample = 0.5;
        if (world_percent(world, 15))
            options.since = world_wall_ms(world) - (int64_t)world_below(world, 1000);
        verify(actor, options);
    }
}

/* ---- Before and after the storm -------------------------------------------------------------- */

void create_table(sim_actor *actor)
{
    execute(actor, CREATE_TABLE);
}

void create_indexes(sim_actor *actor)
{
    for (size_t i = 0; i < actor->habits->index_count; i++)
        if (!world_percent(actor->world, actor->habits->definitions))
            create_index(actor, actor_index(actor, i));
}

void finish_builds(sim_actor *actor)
{
    for (const model_index *index = INDEXES; index < INDEXES + INDEX_COUNT; index++) {
        const sk_index *defined = sk_table_find_index(&actor->audit->definition, index->name);
        if (defined && defined->state != SK_INDEX_READY) build_index(actor, index->name);
    }
}

void repair_all(sim_actor *actor)
{
    sidekey_report report;
    uint64_t expiries;
    do { /* a cell that expires leaves its hint behind, which counts as pending */
        expiries = actor->cluster->expiries;
        verify(actor, (sidekey_verify_options){.repair = true});
        report = verify(actor, (sidekey_verify_options){0});
    } while (expiries != actor->cluster->expiries);
    if (report.missing || report.orphans || report.stale || report.outdated || report.pending ||
        report.indexes != actor->audit->definition.index_count)
        world_fail(actor->world,
                   "after a repair, verify checks %" PRIu64 " indexes of %zu and finds %" PRIu64
                   " outdated, with %" PRIu64 " faults and %" PRIu64 " pending entries",
                   report.indexes, actor->audit->definition.index_count, report.outdated,
                   report.missing + report.orphans + report.stale, report.pending);
}
