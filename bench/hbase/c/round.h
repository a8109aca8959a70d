/* Runs numbered operations on several threads, and times them. driver/workers.py has the terms. */
#ifndef BENCH_ROUND_H
#define BENCH_ROUND_H

#include "shape.h"

typedef enum purpose { TIMING, HASHING, PROBING } purpose;

typedef struct round_plan {
    sidekey_db *db;
    const shape *shape;
    const char *table;
    bool by_sql;
    operation kind;
    purpose purpose;
    uint64_t threads, milliseconds, first, end;
} round_plan;

typedef struct round_result {
    uint64_t operations, rows, hash;
    uint64_t elapsed_ns, median_ns, p99_ns;
} round_result;

round_result round_run(const round_plan *plan);

#endif
