/* The protocol holds under the simulator, and fails there without any one of its rules. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "run.h"

enum { SEEDS = 300, SEEDS_TO_CATCH_A_RULE = 2000, SEEDS_REPLAYED = 10 };

static void promises_hold_with_every_rule(void **state)
{
    (void)state;
    sim_trial trial = {.seed = 1, .without = WITHOUT_NOTHING};
    if (!sim_run(&trial, SEEDS)) {
        sim_report(stderr, &trial);
        fail();
    }
    for (size_t i = 0; i < TALLY_COUNT; i++)
        if (!trial.tally.counts[i]) fail_msg("there were no %s", TALLY_NAMES[i]);
}

static void every_rule_is_needed(void **state)
{
    (void)state;
    for (unsigned rule = 0; rule < WITHOUT_NOTHING; rule++) {
        assert_non_null(RULE_NAMES[rule]);
        sim_trial trial = {.seed = 1, .without = rule};
        if (sim_run(&trial, SEEDS_TO_CATCH_A_RULE))
            fail_msg("nothing fails without %s", RULE_NAMES[rule]);
        print_message("without %s, seed %" PRIu64 ": %s\n", RULE_NAMES[rule], trial.seed,
                      trial.failure);
    }
}

static char *trace_of(uint64_t seed)
{
    char *text;
    size_t size;
    sim_trial trial = {
        .seed = seed, .without = WITHOUT_NOTHING, .trace = open_memstream(&text, &size)};
    assert_non_null(trial.trace);
    sim_run(&trial, 1);
    assert_int_equal(fclose(trial.trace), 0);
    return text;
}

static void a_seed_decides_every_step(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS_REPLAYED; seed++) {
        char *first = trace_of(seed), *other = trace_of(seed + 1), *again = trace_of(seed);
        assert_true(strcmp(first, again) == 0);
        assert_true(strcmp(first, other) != 0);
        free(first);
        free(other);
        free(again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(promises_hold_with_every_rule),
        cmocka_unit_test(every_rule_is_needed),
        cmocka_unit_test(a_seed_decides_every_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
