/* Writers: batches and SQL. The audit checks each commit as it lands; here the answer is checked
 * against what landed. So a counter ends between its acknowledged and its possible increments. */
#include <inttypes.h>

#include "actor.h"

static const char *const ACTIONS[] = {
    [SIDEKEY_INSERT] = "insert",   [SIDEKEY_ENSURE] = "ensure", [SIDEKEY_IGNORE] = "ignore",
    [SIDEKEY_REPLACE] = "replace", [SIDEKEY_UPSERT] = "upsert", [SIDEKEY_UPDATE] = "update",
    [SIDEKEY_DELETE] = "delete"};

static size_t pick_row(sim_actor *actor)
{
    return world_below(actor->world,
                       world_percent(actor->world, 85) ? actor->habits->hot_rows : ROW_COUNT);
}

/* The columns that are no keys get values that tell one write from another. */
static int64_t pick_value(sim_world *world, size_t column)
{
    if (world_percent(world, 8)) return NONE;
    return (int64_t)world_below(world, column <= COLUMN_B ? VALUE_COUNT : 100000);
}

static model_change pick_change(sim_world *world, sidekey_action action, unsigned columns)
{
    model_change change = {.made = true, .action = action, .columns = columns};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        change.values[i] = columns >> i & 1 ? pick_value(world, i) : NONE;
    return change;
}

/* ---- Checking the answer --------------------------------------------------------------------- */

static bool had_nothing_to_do(const model_change *change, sim_window window)
{
    /* A search may miss a row whose index key changes meanwhile. */
    if (change->filtered && !window_is_steady(window, 1 << COLUMN_A | 1 << COLUMN_B)) return true;
    for (const sim_moment *moment = window.first; moment < window.end; moment++) {
        model_row after = model_apply(change, &moment->row);
        if (model_equal(&after, &moment->row) && !model_refuses(change, &moment->row)) return true;
    }
    return false;
}

/* What a change erases may have expired since the writer read it. */
static bool was_overtaken_by_expiry(const sim_actor *actor, const model_change *change)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (change->columns >> i & 1 && change->values[i] != NONE) return false;
    return change->action == SIDEKEY_UPSERT && actor->job->expiries != actor->cluster->expiries;
}

static bool was_refused(const model_change *change, sim_window window)
{
    for (const sim_moment *moment = window.first; moment < window.end; moment++)
        if (model_refuses(change, &moment->row)) return true;
    return false;
}

static void check_answer(sim_actor *actor, sk_status status, uint64_t applied, const sk_error *err)
{
    sim_job *job = actor->job;
    if (!actor_hears(actor, status, err) || audit_met_truncation(actor->audit, job)) return;
    actor->tally->counts[TALLY_WRITES] += !status && applied;
    actor->tally->counts[TALLY_UNKNOWN_WRITES] += status == SIDEKEY_OUTCOME_UNKNOWN;
    if (status == SIDEKEY_OUTCOME_UNKNOWN) return;

    job->over = true;
    uint64_t landed = 0;
    bool refused = false;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        sim_window window = audit_window(actor->audit, job, row);
        landed += job->landed[row];
        if (job->landed[row]) continue;
        refused |= was_refused(&job->changes[row], window);
        if (!status && !had_nothing_to_do(&job->changes[row], window) &&
            !was_overtaken_by_expiry(actor, &job->changes[row]))
            world_fail(actor->world, "%s was acknowledged, but never changed %s", job->name,
                       ROW_KEYS[row]);
    }
    if (landed > applied)
        world_fail(actor->world, "%s changed %" PRIu64 " rows, but reported %" PRIu64, job->name,
                   landed, applied);
    if (status == SIDEKEY_EXISTS && !refused)
        world_fail(actor->world, "%s was refused for no reason: %s", job->name, err->message);
}

/* ---- Batches --------------------------------------------------------------------------------- */

static sidekey_action pick_action(sim_actor *actor)
{
    static const sidekey_action OTHERS[] = {SIDEKEY_INSERT, SIDEKEY_ENSURE,  SIDEKEY_IGNORE,
                                            SIDEKEY_UPDATE, SIDEKEY_REPLACE, SIDEKEY_REPLACE,
                                            SIDEKEY_UPDATE, SIDEKEY_UPSERT,  SIDEKEY_UPSERT,
                                            SIDEKEY_UPSERT, SIDEKEY_UPSERT};
    if (world_percent(actor->world, actor->habits->deletes)) return SIDEKEY_DELETE;
    return world_pick(actor->world, OTHERS);
}

static sk_status add_change(sim_actor *actor, sidekey_batch *batch, size_t row, uint64_t tag,
                            sk_error *err)
{
    const model_change *change = &actor->job->changes[row];
    unsigned columns = change->columns;
    sidekey_value values[1 + COLUMN_COUNT] = {sidekey_text(ROW_KEYS[row])};
    model_row shown = {.exists = true};
    for (size_t i = 0, count = 1; i < COLUMN_COUNT; i++) {
        if (columns >> i & 1) values[count++] = model_value(change->values[i]);
        shown.values[i] = change->values[i];
    }
    world_note(actor->world, "%s: %s %s %s, of columns %#x", actor->job->name,
               ACTIONS[change->action], ROW_KEYS[row], model_show(actor->world, &shown), columns);
    return sidekey_batch_add(batch, change->action, values, tag, err);
}

/* Commits the job's changes, all of which set these columns. */
static void commit_changes(sim_actor *actor, unsigned columns)
{
    const char *names[1 + COLUMN_COUNT] = {"k"};
    size_t count = 1;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (columns >> i & 1) names[count++] = COLUMN_NAMES[i];

    sk_error err;
    sidekey_batch *batch;
    sidekey_outcome outcome = {0};
    sk_status status = sidekey_batch_open(&batch, actor->db, "t", names, count, &err);
    size_t first = world_below(actor->world, ROW_COUNT);
    for (size_t tag = 0; !status && tag < ROW_COUNT; tag++) {
        size_t row = (first + tag) % ROW_COUNT;
        if (actor->job->changes[row].made) status = add_change(actor, batch, row, tag, &err);
    }
    sidekey_on_refusal on_refusal =
        world_percent(actor->world, 50) ? SIDEKEY_APPLY_NONE : SIDEKEY_APPLY_EARLIER;
    if (!status) status = sidekey_batch_commit(&outcome, batch, on_refusal, &err);
    sidekey_batch_close(batch);
    check_answer(actor, status, outcome.applied, &err);
}

static void write_batch(sim_actor *actor)
{
    sim_world *world = actor->world;
    unsigned columns = (unsigned)world_below(world, 1 << COLUMN_COUNT);
    if (world_percent(world, 30)) columns = (1 << COLUMN_COUNT) - 1;
    for (unsigned left = world_percent(world, 70) ? 1 : 4; left; left--) {
        size_t row = pick_row(actor);
        actor->job->changes[row] = pick_change(world, pick_action(actor), columns);
    }
    commit_changes(actor, columns);
}

/* ---- SQL ------------------------------------------------------------------------------------- */

static const char *pick_statement(model_change *change, sim_actor *actor)
{
    sim_world *world = actor->world;
    *change = (model_change){.made = true, .action = SIDEKEY_DELETE};
    if (world_percent(world, actor->habits->deletes)) return "DELETE FROM t";

    change->action = SIDEKEY_UPDATE;
    change->increments = true;
    if (world_percent(world, 50)) return "UPDATE t SET n = n + 1";
    change->columns = 1 << COLUMN_B;
    change->values[COLUMN_B] = (int64_t)world_below(world, VALUE_COUNT);
    return world_text(world, "UPDATE t SET n = n + 1, b = %" PRId64, change->values[COLUMN_B]);
}

static void write_sql(sim_actor *actor)
{
    sim_world *world = actor->world;
    model_change change;
    const char *text = pick_statement(&change, actor);
    if (world_percent(world, 75)) {
        size_t row = pick_row(actor);
        actor->job->changes[row] = change;
        text = world_text(world, "%s WHERE k = '%s'", text, ROW_KEYS[row]);
    } else {
        change.filtered = true;
        change.where_a = (int64_t)world_below(world, VALUE_COUNT);
        for (size_t row = 0; row < ROW_COUNT; row++)
            actor->job->changes[row] = change;
        text = world_text(world, "%s WHERE a = %" PRId64, text, change.where_a);
    }
    sk_error err;
    int64_t changes;
    sk_status status = actor_execute(&changes, actor, text, &err);
    check_answer(actor, status, (uint64_t)changes, &err);
}

void act_as_writer(sim_actor *actor)
{
    (world_percent(actor->world, actor->habits->sql) ? write_sql : write_batch)(actor);
}

/* ---- Lying in wait for a new index ----------------------------------------------------------- */

void act_as_ambusher(sim_actor *actor)
{
    sim_world *world = actor->world;
    if (world->now - actor->audit->index_began < actor->cluster->lease_ms * MS / 4)
        write_batch(actor);
    else
        commit_changes(actor, 0); /* writes nothing, but keeps a definition cached */
}

void act_as_pest(sim_actor *actor)
{
    const sk_table *table = &actor->audit->definition;
    bool building = false;
    for (size_t i = 0; i < table->index_count; i++)
        building |= table->indexes[i].state == SK_INDEX_BUILDING;
    if (!building) {
        world_sleep(actor->world, actor->cluster->lease_ms * MS / 8);
        return;
    }
    actor->job->changes[0] = pick_change(actor->world, SIDEKEY_UPSERT, 1 << COLUMN_U);
    commit_changes(actor, 1 << COLUMN_U);
}
