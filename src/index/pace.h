/* Long reads: reports their progress, and on a cluster holds them to the user's rate. */
#ifndef SK_INDEX_PACE_H
#define SK_INDEX_PACE_H

#include "catalog/db.h"
#include "index/stretch.h"

typedef struct sk_pace {
    const sidekey_db *db;
    const char *subject;
    /* If set, called at each advance. It may stop the work by failing. */
    sk_status (*tick)(void *context, sk_error *err);
    void *context;
    sk_stretch *stretch; /* if set, only that part of a table is read */

    const char *step;
    uint64_t done, total;
    uint64_t reported;         /* `done`, as of the last report */
    uint64_t reported_at, due; /* steady times, the second in microseconds */
} sk_pace;

/* Starts on a step, of which `done` was done before. `total` is 0 if unknown. */
void sk_pace_begin(sk_pace *pace, const char *step, uint64_t done, uint64_t total);

/* How many rows to read at once, so that a low rate is kept smoothly: at most `most`. */
size_t sk_pace_stride(const sk_pace *pace, size_t most);

sk_status sk_pace_advance(sk_pace *pace, uint64_t rows, sk_error *err);

#endif
