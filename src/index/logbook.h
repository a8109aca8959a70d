/* What verifies and upkeep have done to an index: one page for each task, kept beside the catalog.
 *
 *     key     00 | 'U' | id of the index's table | task (1)
 *     value   format (1) | last run | current run | budget, bytes and entries covered
 *             | time of the failure | sized failure | stage | position
 *     run     = started | ended | rows | entries | missing | orphans | stale | pending | repaired
 *
 * Numbers are varints, and times epoch milliseconds. A rebuild starts an empty logbook. */
#ifndef SK_INDEX_LOGBOOK_H
#define SK_INDEX_LOGBOOK_H

#include "store/store.h"

typedef enum sk_task {
    SK_TASK_VERIFY, /* a user's, which counts only rows and faults; the rest are the daemon's */
    SK_TASK_RECENT, /* verifies: of what was written since the last, ... */
    SK_TASK_SAMPLE,
    SK_TASK_FULL,
    SK_TASK_JOURNAL, /* `entries` counts the keys replayed */
    SK_TASK_PENDING, /* `pending` counts the old pending entries repaired */
    SK_TASK_COVER,   /* of an index with cover = 'hot' */
    SK_TASK_COUNT
} sk_task;

/* As a word or two: "verify", "full verify", "journal replay" and so on. */
const char *sk_task_name(sk_task task);

static inline bool sk_task_verifies(sk_task task)
{
    return task <= SK_TASK_FULL;
}

typedef struct sk_task_run {
    uint64_t started; /* 0 if there is no such run */
    uint64_t ended;
    uint64_t rows, entries; /* those checked */
    uint64_t missing, orphans, stale, pending;
    uint64_t repaired; /* of the first three */
} sk_task_run;

/* A zeroed page is that of a task that has never run. */
typedef struct sk_page {
    sk_task_run last;    /* the latest that ended */
    sk_task_run current; /* one that is under way, or waits for its window */
    /* SK_TASK_COVER: what entries hold covered values, as of last.ended. */
    uint64_t budget, covered_bytes, covered_entries;
    uint64_t failed_at; /* 0 unless the latest attempt failed, ... */
    sk_slice failure;   /* ... with this message */
    uint64_t stage;     /* where the current run goes on */
    sk_slice position;

    sk_slice stored; /* as it was read */
} sk_page;

typedef struct sk_logbook {
    sk_page pages[SK_TASK_COUNT];
} sk_logbook;

/* One round trip. The slices live in the arena. */
sk_status sk_logbook_read(sk_logbook *book, sk_arena *arena, sk_session *session,
                          const sk_index *index, sk_error *err);

/* The verify of any kind that ended last; its `last.started` is 0 if there has been none. */
sk_task sk_logbook_last_verify(const sk_logbook *book);

/* Stores a page, unless someone else has since it was read. The session has SK_WRITE access. */
sk_status sk_logbook_write(sk_session *session, const sk_index *index, sk_task task,
                           const sk_page *page, sk_error *err);

sk_status sk_logbook_erase(sk_session *session, const sk_index *index, sk_error *err);

#endif
