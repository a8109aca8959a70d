/* One run of the simulator: the product's own code, on a simulated cluster, under a workload and
 * faults that a seed chooses. The same seed gives the same run, step for step. */
#ifndef SIM_RUN_H
#define SIM_RUN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "index/rules.h"

/* What a run may do without: an sk_rule, or one of these. */
enum {
    WITHOUT_GRACE = SK_RULE_COUNT, /* the cluster forgets the erasures of indexes at once */
    WITHOUT_NOTHING,
};

/* As the command line spells them. */
extern const char *const RULE_NAMES[WITHOUT_NOTHING + 1];

/* What runs have exercised. */
typedef enum sim_count {
    TALLY_WRITES,
    TALLY_UNKNOWN_WRITES,
    TALLY_LATE_COMMITS,
    TALLY_COVERED_READS,
    TALLY_LOOKUP_READS,
    TALLY_BUILDS,
    TALLY_VERIFIES,
    TALLY_PENDING_REPAIRED,
    TALLY_PROMOTIONS,
    TALLY_COVER_MOVES,
    TALLY_CRASHES,
    TALLY_COUNT,
} sim_count;

extern const char *const TALLY_NAMES[TALLY_COUNT];

typedef struct sim_tally {
    uint64_t counts[TALLY_COUNT];
} sim_tally;

typedef struct sim_trial {
    uint64_t seed;
    unsigned without;
    FILE *trace;        /* NULL, or where every step is written */
    sim_tally tally;    /* runs add to it */
    char failure[1024]; /* of the last run; empty if it passed */
} sim_trial;

/* Runs `count` seeds from trial->seed on, and leaves that at the first one to fail. Returns whether
 * all passed. */
bool sim_run(sim_trial *trial, uint64_t count);

/* Prints the failure, and the command that replays it. */
void sim_report(FILE *out, const sim_trial *trial);

#endif
