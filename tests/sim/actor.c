#include "actor.h"

#include "catalog/db.h"

void actor_stop(sim_actor *actor)
{
    sidekey_sql_close(actor->sql);
    sidekey_close(actor->db);
    actor->sql = NULL;
    actor->db = NULL;
    actor->process = NULL;
}

static void start(sim_actor *actor)
{
    sk_error err;
    sidekey_options options = {.size = sizeof options,
                               .detach_builds = actor->mortal && world_percent(actor->world, 20)};
    actor->process = process_start(actor->cluster, actor->name);
    actor->process->fixed_delay = actor->fixed_delay;
    if (sk_db_open(&actor->db, &actor->process->store, &options, &err))
        world_fail(actor->world, "%s cannot start: %s", actor->name, err.message);
}

void actor_perform(sim_actor *actor, sim_role *role)
{
    sim_world *world = actor->world;
    if (!actor->process) start(actor);
    if (*world->failure) return;

    actor->job = actor->process->job = world_new(world, sim_job, 1);
    actor->job->name = world_text(world, "%s.%u", actor->name, ++actor->job_count);
    actor->job->mortal = actor->mortal;
    actor->process->patience = actor->cluster->weather.longest;
    audit_begin(actor->audit, actor->job);
    role(actor);
    audit_end(actor->audit, actor->job);
    if (!actor->process->crashed) return;
    actor->tally->counts[TALLY_CRASHES]++;
    actor_stop(actor);
}

bool actor_hears(sim_actor *actor, sk_status status, const sk_error *err)
{
    if (actor->process->crashed) return false;
    const char *name = actor->job->name;
    world_note(actor->world, "%s returns: %s", name, status ? err->message : "ok");
    bool weather = status == SIDEKEY_UNAVAILABLE || status == SIDEKEY_OUTCOME_UNKNOWN;
    bool rival =
        status == SIDEKEY_NOT_FOUND || status == SIDEKEY_EXISTS || status == SIDEKEY_CANCELLED;
    if (status && !(actor->mortal && (weather || rival)))
        world_fail(actor->world, "%s failed: %s", name, err->message);
    return true;
}

sk_status actor_execute(int64_t *changes, sim_actor *actor, const char *statement, sk_error *err)
{
    world_note(actor->world, "%s: %s", actor->job->name, statement);
    *changes = 0;
    if (!actor->sql) SK_TRY(sidekey_sql_open(&actor->sql, actor->db, err));
    sidekey_stmt *stmt;
    SK_TRY(sidekey_prepare(&stmt, NULL, actor->sql, statement, err));
    const sidekey_value *row;
    sk_status status = sidekey_step(&row, stmt, err);
    *changes = sidekey_changes(stmt);
    sidekey_stmt_close(stmt);
    return status;
}
