/* Processes on many machines that share the builds and verifies of a db, such as Spark's executors.
 *
 * A fleet knows nothing of indexes. It runs a job as one map, one shuffle and one reduce, over
 * bytes that it does not read, with the calls of share.h:
 *
 *     for each input   map it, and take the blocks that come of that, each addressed to a part
 *     for each part    hand in its blocks, in any order, and reduce them to a result
 *
 * It may run any of those again, also twice at once, provided that a part gets the blocks of each
 * input from one run. */
#ifndef SK_INDEX_FLEET_H
#define SK_INDEX_FLEET_H

#include "base/buf.h"

typedef struct sk_fleet_job {
    const char *name;
    sk_slice orders; /* for every share */
    const sk_slice *inputs;
    size_t input_count, part_count;
} sk_fleet_job;

/* It runs one job at a time. */
typedef struct sk_fleet sk_fleet;
struct sk_fleet {
    sk_status (*start)(sk_fleet *fleet, const sk_fleet_job *job, sk_error *err);
    /* Waits for a fraction of a second. Once the job is done, it adds one result of each part. */
    sk_status (*await)(bool *done, sk_buf *results, sk_fleet *fleet, sk_error *err);
    void (*cancel)(sk_fleet *fleet);
};

#endif
