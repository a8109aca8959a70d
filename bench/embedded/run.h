/* One contestant doing one workload. Each step runs in a process of its own, so that none inherits
 * a cache or a heap from another, and its memory can be measured. */
#ifndef BENCH_RUN_H
#define BENCH_RUN_H

#include "engine.h"

enum { TIMED_PAGES = 50000, TIMED_INSERTS = 1000 };

typedef enum activity { LOAD, BUILD, PAGES, INSERTS } activity;

typedef struct workload {
    const char *name;  /* for --workloads */
    const char *title; /* for the report */
    activity activity;
    query page;
    bool random_ids;
    unsigned sidekey_setup, sqlite_setup;
} workload;

typedef struct contestant {
    const engine *engine;
    unsigned setup;
    const workload *workload;
    const dataset *data;
    const char *folder; /* made and removed here */
    size_t rounds_done;
    bool on_trial; /* only its time matters, so what it wrote is not read back */
} contestant;

typedef struct result {
    double seconds; /* of the whole load or build, or of one page or insert */
    double peak_mb; /* of private memory */
    digest answers; /* to the queries; the same for every contestant that is right */
} result;

/* Round number n of INSERTS needs n * TIMED_INSERTS extra orders in the data. */
result run_round(contestant *c);

/* Removes what the rounds left on disk. */
void run_finish(contestant *c);

#endif
