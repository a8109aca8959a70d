/* The write protocol of `client` maintenance, for a store with no transactions. docs/protocol.md
 * explains why it is right.
 *
 * It takes a batch of rows through rounds of four steps, each one call to the store:
 *
 *     read       each row, with its stamp; decide the write; choose a version above the row's
 *     announce   the entries that come and those that retire, durably, as pending
 *     commit     each row, provided that its stamp is still the one read
 *     settle     for rows known to have committed: put the entries, erase the retired ones
 *
 * A row whose commit loses to another write, or goes unanswered, starts again from its read.
 *
 * Indexes in `coprocessor` mode take no part. Where they are all that a table has, the commit is
 * the only step that a write cannot do without: see protocol_commit.h. */
#ifndef SK_INDEX_PROTOCOL_H
#define SK_INDEX_PROTOCOL_H

#include "catalog/db.h"
#include "core/plan.h"

enum { SK_PROTOCOL_BATCH = 512 };

/* One row's write. */
typedef struct sk_job {
    sk_slice key;
    enum {
        SK_JOB_OPEN,    /* not applied */
        SK_JOB_NOTHING, /* there was nothing to write */
        SK_JOB_DONE,
        SK_JOB_IN_DOUBT,  /* a commit went unanswered, and nothing is known of it yet, ... */
        SK_JOB_FORGOTTEN, /* ... or ever will be */
    } state;
    sk_row_state before, after; /* of its last attempt; they live in the batch's arena */

    bool blind; /* some attempt was, so those two may tell only a part */

    /* How to learn the fate of an unanswered commit. A blind one is simply sent again. */
    enum { SK_TRACE_STAMP, SK_TRACE_GUARD, SK_TRACE_NONE } trace;
    uint64_t token, base; /* as for sk_stamp_fate(); or `base` is the guard */
    bool computed;
} sk_job;

/* What to do to a row, given how it is now. */
typedef struct sk_intent {
    bool writes;
    sk_row_state after;
    sk_slice touched; /* cells to write even where they do not change */
    bool computed;    /* from what the row held before, as an increment is */
    bool blind;       /* of a guess: it only sets cells, and is right whatever the row holds */
    /* For a repair, which has no change to plan from: its steps, and the version to outdo. */
    const sk_index_step *steps;
    size_t step_count;
    int64_t floor;
} sk_intent;

typedef struct sk_protocol {
    sk_view *view; /* renewed as the work goes on */
    sk_arena *arena;
    sk_job *jobs; /* by rising key, with only the key set */
    size_t count;
    /* Called for each open job in each round. The intent need only live until the next call. It may
     * use the planner, which is for the view's table. */
    sk_status (*decide)(sk_intent *intent, void *context, size_t job, const sk_row *row,
                        sk_planner *planner, sk_error *err);
    /* If not NULL, it is asked first, where no stamps are written. It decides for a row that does
     * not exist, and gives an intent that writes if that is worth sending without a read. */
    sk_status (*guess)(sk_intent *intent, void *context, size_t job, sk_error *err);
    void *context;
    bool repairs; /* wait for the settling, which is the point of a repair */
} sk_protocol;

/* Fails with SIDEKEY_OUTCOME_UNKNOWN if any job is left in doubt. Other jobs may be done even so.
 */
sk_status sk_protocol_run(const sk_protocol *protocol, sk_error *err);

/* Waits before try number `tries` + 1 of something that lost to another writer. Fails once the
 * store's timeout has passed since the steady time `started`. */
sk_status sk_back_off(const sidekey_db *db, unsigned tries, uint64_t started, sk_error *err);

#endif
