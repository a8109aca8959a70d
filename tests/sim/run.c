/* A run sets a table up, lets actors loose on it for a few rounds of bad weather, and then expects
 * a calm cluster to come out clean.
 *
 * Each seed switches most faults off and a few far up, since a bug that needs three things to go
 * wrong is found sooner when nothing else does. */
#include "run.h"

#include <inttypes.h>

#include "actor.h"
#include "core/cells.h"

const char *const RULE_NAMES[] = {[SK_RULE_INDEX_FIRST] = "index-first",
                                  [SK_RULE_RETIRE_MARK] = "retire-mark",
                                  [SK_RULE_EXCLUSION] = "exclusion",
                                  [SK_RULE_VERSIONS] = "versions",
                                  [SK_RULE_KNOWN_COMMIT] = "known-commit",
                                  [SK_RULE_REPAIR_COMMITS] = "repair-commits",
                                  [SK_RULE_ANNOUNCE_ONLY] = "announce-only",
                                  [SK_RULE_DRAIN] = "drain",
                                  [SK_RULE_LATE_WRITE] = "late-write",
                                  [SK_RULE_BUILD_VERSION] = "build-version",
                                  [WITHOUT_GRACE] = "grace",
                                  [WITHOUT_NOTHING] = "nothing"};

const char *const TALLY_NAMES[] = {[TALLY_WRITES] = "acknowledged writes",
                                   [TALLY_UNKNOWN_WRITES] = "writes of unknown outcome",
                                   [TALLY_LATE_COMMITS] = "late commits around a build",
                                   [TALLY_COVERED_READS] = "covered pages",
                                   [TALLY_LOOKUP_READS] = "pages with lookups",
                                   [TALLY_BUILDS] = "builds resumed or redone",
                                   [TALLY_VERIFIES] = "verifies",
                                   [TALLY_PENDING_REPAIRED] = "pending entries repaired",
                                   [TALLY_PROMOTIONS] = "promotions",
                                   [TALLY_COVER_MOVES] = "entries moved by reported heat",
                                   [TALLY_CRASHES] = "crashes"};

/* A global, since the product asks with no context. */
static unsigned broken_rule = WITHOUT_NOTHING;

bool sk_keeps_rule(sk_rule rule)
{
    return rule != broken_rule;
}

typedef struct run {
    sim_world world;
    sim_cluster cluster;
    sim_audit audit;
    sim_habits habits;
    sim_tally *tally;
    uint64_t ttl;  /* 0 for none */
    uint64_t pace; /* the most that a writer or a reader waits between jobs */
    bool ambush;   /* the first round aims at the narrow windows of an index's creation */
    unsigned rounds_left, playing, cast;
    sim_actor director;
} run;

static uint64_t lease_of(const run *self)
{
    return self->cluster.lease_ms * MS;
}

/* ---- What the seed chooses ------------------------------------------------------------------- */

static unsigned pick_rate(sim_world *world, unsigned most)
{
    if (world_percent(world, 50)) return 0;
    return (unsigned)world_span(world, SK_MAX(most / 8, 1), most);
}

static sim_weather pick_weather(run *self)
{
    sim_world *world = &self->world;
    sim_weather weather = {.skew_ms = self->cluster.weather.skew_ms};
    for (size_t kind = 0; kind < DELAY_COUNT; kind++)
        weather.slow[kind] = pick_rate(world, kind == DELAY_READ || kind == DELAY_PAUSE ? 8 : 50);
    weather.lost = pick_rate(world, 40);
    weather.lost_settles = pick_rate(world, 80);
    weather.busy = pick_rate(world, 30);
    weather.failed_calls = pick_rate(world, 4);
    weather.crashes = pick_rate(world, 30);
    weather.compactions = pick_rate(world, 80);
    weather.clock_steps = pick_rate(world, 20);
    weather.longest = self->ttl                  ? self->ttl / 3
                      : world_percent(world, 20) ? 12 * HOUR
                                                 : 40 * lease_of(self);
    return weather;
}

static void pick_habits(run *self)
{
    sim_world *world = &self->world;
    sim_habits *habits = &self->habits;
    habits->hot_rows = world_span(world, 1, ROW_COUNT);
    habits->first_index = world_below(world, INDEX_COUNT);
    habits->index_count = world_span(world, 1, INDEX_COUNT);
    habits->sql = pick_rate(world, 60);
    habits->deletes = pick_rate(world, 40);
    habits->definitions = world_percent(world, 50) ? 0 : 40 + (unsigned)world_below(world, 60);
    habits->truncations = world_percent(world, 8) ? 15 : 0;
    self->ambush = habits->definitions && world_percent(world, 40);
    if (!self->ambush) return;
    habits->hot_rows = 1;
    habits->definitions = 100;
}

static void pick_times(run *self)
{
    sim_world *world = &self->world;
    self->cluster.lease_ms = world_span(world, 50, 400);
    uint64_t lease = lease_of(self);
    if (world_percent(world, 25)) self->ttl = world_span(world, 10, 100) * lease;

    uint64_t most_ms = (self->ttl ? self->ttl / 4 : 5 * HOUR) / MS;
    const uint64_t skews[] = {0, 5, self->cluster.lease_ms, most_ms};
    self->cluster.weather.skew_ms = world_pick(world, skews);
    self->pace = world_span(world, self->habits.definitions ? lease / 4 : MS, 2 * lease);
    self->rounds_left = 1 + (unsigned)world_below(world, self->ttl ? 3 : 2);
}

/* ---- A table that was there before ----------------------------------------------------------- */

/* Each cell has a time of its own, by some other program's clock. */
static void add_old_cell(run *self, sim_table *table, size_t row, size_t cell)
{
    sim_world *world = &self->world;
    uint8_t value[8];
    sk_store_be(value, sizeof value, world_below(world, cell <= COLUMN_B ? VALUE_COUNT : 100000));
    sk_buf cells = {0};
    for (size_t i = 0; i < cell; i++)
        sk_cells_add_empty(&cells, SK_CELL_UNSET);
    sk_cells_add(&cells, sk_slice_of(value, sizeof value));

    uint64_t age_ms = world_below(world, (self->ttl ? self->ttl : HOUR) / MS);
    sk_mutation put = {.key = sk_slice_str(ROW_KEYS[row]),
                       .cells = world_copy(world, sk_buf_slice(&cells)),
                       .version = world_wall_ms(world) - (int64_t)age_ms +
                                  (int64_t)self->cluster.weather.skew_ms};
    cluster_apply(&self->cluster, table, &MODEL_TABLE, &put, NULL);
    sk_buf_free(&cells);
}

static void create_old_table(run *self)
{
    sim_world *world = &self->world;
    const sk_slice splits[] = {sk_slice_str("k1"), sk_slice_str("k35")};
    sk_blueprint blueprint = {.table = &MODEL_TABLE,
                              .splits = splits,
                              .split_count = world_below(world, SK_COUNT(splits) + 1),
                              .ttl_ms = (int64_t)(self->ttl / MS)};
    sim_table *table = cluster_create(&self->cluster, &blueprint);
    if (world_percent(world, 40)) /* one family's cells last longer, or for ever */
        table->families[world_below(world, 2)].ttl_ms *= world_percent(world, 50) ? 2 : 0;
    unsigned fullness = (unsigned)world_below(world, 100);
    for (size_t row = 0; row < ROW_COUNT; row++)
        for (size_t cell = 0; cell < MODEL_TABLE.cell_count; cell++)
            if (world_percent(world, fullness)) add_old_cell(self, table, row, cell);
}

/* ---- Rounds ---------------------------------------------------------------------------------- */

typedef struct part {
    run *run;
    sim_actor actor;
    sim_role *role;
    unsigned jobs;
    uint64_t pace;
} part;

static sim_actor make_actor(run *self, const char *name, bool mortal)
{
    return (sim_actor){&self->world, &self->cluster, &self->audit, &self->habits,
                       self->tally,  name,           mortal};
}

static void direct(void *context);

static void play(void *context)
{
    part *self = context;
    sim_world *world = &self->run->world;
    for (unsigned i = 0; i < self->jobs && !*world->failure; i++) {
        world_sleep(world, world_below(world, self->pace));
        actor_perform(&self->actor, self->role);
    }
    actor_stop(&self->actor);
    if (--self->run->playing == 0) direct(self->run);
}

static sim_actor *cast(run *self, const char *kind, sim_role *role, unsigned jobs, uint64_t pace)
{
    const char *name = world_text(&self->world, "%s%u", kind, ++self->cast);
    part *added = world_new(&self->world, part, 1);
    *added = (part){self, make_actor(self, name, true), role, jobs, pace};
    self->playing++;
    world_spawn(&self->world, play, added);
    return &added->actor;
}

/* Either a quick build meets slow commits, or a slow one meets a row that never holds still. */
static void start_ambush(run *self)
{
    sim_world *world = &self->world;
    sim_weather *weather = &self->cluster.weather;
    bool quick = world_percent(world, 50);
    *weather = (sim_weather){.slow[DELAY_COMMIT] = quick ? 40 : 0,
                             .lost = quick ? weather->lost : 0,
                             .compactions = weather->compactions,
                             .longest = weather->longest,
                             .skew_ms = weather->skew_ms};
    cast(self, "operator", act_as_operator, 1, 0)->fixed_delay = quick ? MS / 4 : 3 * MS;
    for (int i = 0; i < 4; i++)
        cast(self, "writer", act_as_ambusher, 24, lease_of(self) / 8);
    if (!quick) cast(self, "pest", act_as_pest, 120, 0);
    cast(self, "reader", act_as_reader, 6, lease_of(self));
    self->ambush = false;
}

static void start_round(run *self)
{
    sim_world *world = &self->world;
    world_note(world, "%s begins", self->ambush ? "an ambush" : "a round");
    self->cluster.weather = pick_weather(self);
    if (self->ambush) {
        start_ambush(self);
        return;
    }
    for (uint64_t left = 2 + world_below(world, 3); left; left--)
        cast(self, "writer", act_as_writer, 12, self->pace);
    for (uint64_t left = 1 + world_below(world, 2); left; left--)
        cast(self, "reader", act_as_reader, 10, self->pace);
    for (uint64_t left = 1 + world_below(world, 2); left; left--)
        cast(self, "operator", act_as_operator, 4, 2 * self->pace);
    for (uint64_t left = 1 + world_below(world, 2); left; left--)
        cast(self, "daemon", act_as_coverer, 12, self->pace);
}

/* Waits until no request is on its way, and every cached definition is old. */
static void await_quiet(run *self)
{
    uint64_t now = self->world.now;
    world_sleep(&self->world, SK_MAX(self->cluster.quiet_at, now) - now + lease_of(self));
}

static void finish(run *self)
{
    sim_role *const steps[] = {finish_builds, repair_all, act_as_reader};
    world_note(&self->world, "the weather clears");
    for (size_t i = 0; i < SK_COUNT(steps); i++) {
        await_quiet(self);
        actor_perform(&self->director, steps[i]);
    }
    actor_stop(&self->director);
    audit_tables(&self->audit);
}

/* Runs between rounds, in the task of the last actor to finish. */
static void direct(void *context)
{
    run *self = context;
    sim_world *world = &self->world;
    self->cluster.weather = (sim_weather){.skew_ms = self->cluster.weather.skew_ms};
    if (!self->rounds_left--) {
        finish(self);
        return;
    }
    /* Long enough for cells to expire, or for erasures and the stamps of deleted rows to go. */
    if (self->ttl)
        world_sleep(world, world_below(world, self->ttl));
    else if (world_percent(world, 20))
        world_sleep(world, SK_GRACE_MS * MS - world_below(world, 2 * self->pace));
    start_round(self);
}

static void set_up(void *context)
{
    run *self = context;
    world_sleep(&self->world, SECOND);
    if (self->ttl || world_percent(&self->world, 60)) create_old_table(self);
    actor_perform(&self->director, create_table);
    actor_perform(&self->director, create_indexes);
    direct(self);
}

static void run_seed(sim_trial *trial)
{
    run self = {.world = {.chance = trial->seed, .trace = trial->trace}, .tally = &trial->tally};
    self.cluster = (sim_cluster){
        .world = &self.world, .audit = &self.audit, .forgetful = trial->without == WITHOUT_GRACE};
    self.director = make_actor(&self, "director", false);
    pick_habits(&self);
    pick_times(&self);
    world_note(&self.world,
               "lease %" PRIu64 " ms, TTL %" PRIu64 " ms, clocks off by %" PRIu64 " ms",
               self.cluster.lease_ms, self.ttl / MS, self.cluster.weather.skew_ms);
    audit_init(&self.audit, &self.cluster);

    world_spawn(&self.world, set_up, &self);
    world_run(&self.world);

    snprintf(trial->failure, sizeof trial->failure, "%s", self.world.failure);
    trial->tally.counts[TALLY_LATE_COMMITS] += self.audit.late_commits;
    audit_free(&self.audit);
    world_free(&self.world);
}

bool sim_run(sim_trial *trial, uint64_t count)
{
    broken_rule = trial->without;
    for (; count; count--, trial->seed++) {
        run_seed(trial);
        if (*trial->failure) return false;
    }
    return true;
}

void sim_report(FILE *out, const sim_trial *trial)
{
    fprintf(out, "seed %" PRIu64 " fails: %s\n", trial->seed, trial->failure);
    fprintf(out, "To replay it: %s --first %" PRIu64 " --seeds 1 --without %s --trace\n",
            SIMULATE_PATH, trial->seed, RULE_NAMES[trial->without]);
}
