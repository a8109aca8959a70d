/* Takes one of the daemon's tasks on one index a stretch further. What it knows between two
 * stretches is in the index's logbook, so any daemon can go on from there. A stretch is recorded
 * only after its repairs, so a crash repeats one and never skips one.
 *
 * Under access control, more users may read the catalog than the table. The logbook then names no
 * row: its position is the start of a region, and the exact one stays in a *bookmark*. */
#ifndef SK_INDEX_TASK_H
#define SK_INDEX_TASK_H

#include "catalog/db.h"
#include "index/logbook.h"

/* How often each task starts. The rate is the store's `rows_per_second`, which must be set. */
typedef struct sk_schedule {
    uint64_t verify_ms; /* the incremental and the sampled verify */
    uint64_t full_ms;
    uint64_t mend_ms; /* journal replay and the repair of pending entries; also how old those are */
    uint64_t cool_ms; /* as for sk_cover_start() */
    double sample;
} sk_schedule;

/* It starts zeroed. The caller frees `position`. */
typedef struct sk_bookmark {
    uint64_t page; /* a hash of the place in the logbook that it refines */
    sk_buf position;
} sk_bookmark;

/* Whether the task has a run under way on a ready index, or should start one. */
bool sk_task_is_due(sk_task task, const sk_page *page, const sk_index *index,
                    const sk_schedule *schedule, uint64_t wall_ms);

/* Reads a stretch, repairs what it finds, and stores the page. The store's notices tell of faults,
 * and of runs that end. */
sk_status sk_task_advance(sk_task task, const sk_page *page, sk_bookmark *bookmark,
                          const sk_view *view, const sk_index *index, const sk_schedule *schedule,
                          sk_error *err);

/* Stores the page with this failure, if that can be done. */
void sk_task_record_failure(sk_task task, const sk_page *page, const sk_view *view,
                            const sk_index *index, const char *message);

#endif
