/* The users of the product. An actor runs one process at a time, and starts another when that one
 * crashes. Each of its jobs calls the public API, and checks the answer against the audit. */
#ifndef SIM_ACTOR_H
#define SIM_ACTOR_H

#include "audit.h"
#include "run.h"

/* What a seed has its actors do. */
typedef struct sim_habits {
    size_t hot_rows;    /* most writes go to the first so many */
    size_t first_index; /* the indexes in use: so many from this one on, in a ring */
    size_t index_count;
    unsigned sql; /* these four in percent of an actor's jobs */
    unsigned deletes;
    unsigned definitions; /* the rest of an operator's are verifies */
    unsigned truncations;
} sim_habits;

typedef struct sim_actor {
    sim_world *world;
    sim_cluster *cluster;
    sim_audit *audit;
    const sim_habits *habits;
    sim_tally *tally;
    const char *name;
    bool mortal;
    uint64_t fixed_delay; /* as in sim_process */

    sim_process *process; /* NULL before its first job */
    sidekey_db *db;
    sidekey_sql *sql; /* NULL until it is needed */
    sim_job *job;
    unsigned job_count;
} sim_actor;

typedef void sim_role(sim_actor *actor);

/* Runs one job. */
void actor_perform(sim_actor *actor, sim_role *role);
void actor_stop(sim_actor *actor);

/* Notes how a call ended, and fails the run on an error that no weather explains. Returns whether
 * anyone is left to hear it. */
bool actor_hears(sim_actor *actor, sk_status status, const sk_error *err);

/* Runs one statement that yields no rows. */
sk_status actor_execute(int64_t *changes, sim_actor *actor, const char *statement, sk_error *err);

static inline const model_index *actor_index(const sim_actor *actor, size_t number)
{
    return &INDEXES[(actor->habits->first_index + number) % INDEX_COUNT];
}

/* ---- Roles ----------------------------------------------------------------------------------- */

sim_role act_as_writer, act_as_reader, act_as_operator;

/* Writes just after an index is created, when some processes know of it and some do not. */
sim_role act_as_ambusher;

/* Rewrites a column of the first row that no index holds, if an index is being built. Doing so
 * without a pause keeps the verify that ends the build from judging that row. */
sim_role act_as_pest;

/* Gives covered values to entries of the hot index, and takes them back. */
sim_role act_as_coverer;

/* These need a calm cluster, and fail the run unless all goes well. */
sim_role create_table, create_indexes, finish_builds, repair_all;

#endif
