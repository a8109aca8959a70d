/* Runs the property test over a range of seeds, each with tables of its own.
 *
 *     SIDEKEY_SEED    the first seed (1); set alone, it replays that one
 *     SIDEKEY_SEEDS   how many
 *     SIDEKEY_STEPS   queries and writes for each seed
 *     SIDEKEY_CHURN   how often indexes come and go, from 0 to 100: lower it where that is slow
 *     SIDEKEY_TRACE   1 prints every statement
 *
 *     SIDEKEY_TEST_POSTGRES   the address of a server to send the SQL through: see postgres.c
 *
 * A replay needs the same SIDEKEY_STEPS and SIDEKEY_CHURN. */
#include "property.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/fixture.h"

enum {
    DEFAULT_SEEDS = 100,
    DEFAULT_STEPS = 200,
    DEFAULT_CHURN = 25,
    HBASE_SEEDS = 12, /* where each table and index takes a second to create */
    HBASE_CHURN = 8,
    STEPS_TO_COVER = 2000, /* a shorter run may miss a kind of plan by chance */
};

static const char *const FEATURE_NAMES[FEATURE_COUNT] = {
    "covered reads",
    "lookups",
    "intersections",
    "row key ranges",
    "backward scans",
    "partial indexes",
    "reads covered where hot",
    "local indexes",
    "salts of a column",
    "salts of the row key",
    "pages across a change of indexes",
};

void abandon(void)
{
    fail();
    abort(); /* not reached */
}

static uint64_t setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

static void step(world *w, void (*action)(world *))
{
    w->doing = NULL;
    w->parameter_count = 0;
    sk_arena_reset(&w->scratch);
    action(w);
}

static void verify(world *w)
{
    announce(w, "-- verify");
    sidekey_report found;
    sidekey_error err;
    require(w, sidekey_verify(&found, w->db, w->tables[INDEXED], NULL, &err), &err);
    uint64_t rows = (uint64_t)evaluate(w, "count(*) FROM native").as.integer;
    if (found.missing || found.orphans || found.stale)
        report(w, "%" PRIu64 " missing, %" PRIu64 " orphans, %" PRIu64 " stale", found.missing,
               found.orphans, found.stale);
    if (found.rows != rows || found.indexes != w->index_count)
        report(w, "it saw %" PRIu64 " rows and %" PRIu64 " indexes", found.rows, found.indexes);
}

static void write_and_check(world *w)
{
    write_rows(w);
    if (chance(w, 20)) compare_tables(w);
}

static void run_seed(world *w, uint64_t steps)
{
    open_native(w);
    step(w, create_tables);
    for (size_t before_rows = below(w, 3); before_rows > 0; before_rows--)
        step(w, create_index);
    step(w, fill_tables);
    for (size_t after_rows = 1 + below(w, 3); after_rows > 0; after_rows--)
        step(w, create_index);
    for (uint64_t i = 0; i < steps; i++) {
        size_t roll = below(w, 100);
        step(w, roll < 20 ? write_and_check : roll < 35 ? query_report : query_rows);
        if (w->on_hbase && i % 10 == 0) step(w, move_covers);
        if (below(w, 1000) < w->churn) step(w, create_or_drop_index);
    }
    step(w, compare_tables);
    step(w, verify);
    step(w, drop_tables);
    sqlite3_close(w->native);
    sk_arena_free(&w->scratch);
    sk_arena_free(&w->lasting);
}

static void indexes_change_no_answer(void **state)
{
    fixture *f = *state;
    uint64_t first = setting("SIDEKEY_SEED", 1), steps = setting("SIDEKEY_STEPS", DEFAULT_STEPS);
    uint64_t seeds = setting("SIDEKEY_SEEDS", getenv("SIDEKEY_SEED") ? 1
                                              : f->on_hbase          ? HBASE_SEEDS
                                                                     : DEFAULT_SEEDS);
    unsigned churn = (unsigned)setting("SIDEKEY_CHURN", f->on_hbase ? HBASE_CHURN : DEFAULT_CHURN);
    print_message("seeds %" PRIu64 " to %" PRIu64 ", of %" PRIu64 " steps\n", first,
                  first + seeds - 1, steps);
    bool takes_local = !f->on_hbase || f->coprocessed;
    uint64_t features[FEATURE_COUNT] = {0};
    const char *through = getenv("SIDEKEY_TEST_POSTGRES");
    struct pg_conn *postgres = through ? open_postgres(through, f->store) : NULL;
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        world w = {.seed = seed,
                   .random = seed,
                   .db = f->db,
                   .sql = f->sql,
                   .postgres = postgres,
                   .churn = churn,
                   .on_hbase = f->on_hbase,
                   .coprocessed = f->coprocessed,
                   .takes_local = takes_local,
                   .trace = setting("SIDEKEY_TRACE", 0),
                   .features = features};
        run_seed(&w, steps);
    }
    close_postgres(postgres);
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        print_message("%8" PRIu64 " %s\n", features[i], FEATURE_NAMES[i]);
        bool due = seeds >= 10 && seeds * steps >= STEPS_TO_COVER &&
                   (churn || i != PAGE_ACROSS_INDEXES) && (f->on_hbase || i != HOT_COVER);
        due &= takes_local || i != LOCAL_INDEX;
        if (due && !features[i]) fail_msg("there were no %s", FEATURE_NAMES[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(indexes_change_no_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
