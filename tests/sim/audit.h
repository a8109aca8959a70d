/* The truth: every state that each row has had, as the servers saw it. After each step it checks
 *
 * - that a row changed only as the job whose commit landed meant it to, and only once;
 * - the invariant of tests/protocol/index.pml, for every index that is ready or was within the last
 *   lease. *Complete:* each row that should have an entry has one. *Sound:* each settled entry is
 *   what its row yields.
 *
 * A row is *in doubt* while a late writer mends its entries. Its old states then still count as
 * current. */
#ifndef SIM_AUDIT_H
#define SIM_AUDIT_H

#include "cluster.h"
#include "model.h"

typedef struct sim_moment {
    model_row row;
    bool in_doubt;
    bool by_expiry; /* no write led to it */
} sim_moment;

typedef struct sim_audit {
    sim_cluster *cluster;
    sk_buf histories[ROW_COUNT]; /* sim_moment */
    unsigned doubts[ROW_COUNT];  /* how many reasons there are */
    sk_table definition;         /* as the catalog has it now */
    uint64_t index_began;        /* when writers were last given another index to maintain */
    struct sim_trust {
        const sk_index *index; /* as it was when last ready; NULL if it never was */
        uint64_t until;        /* when the last reader will have heard that it no longer is */
    } trusted[INDEX_COUNT];
    uint64_t truncation_noticed; /* when every process will know of the last one */
    uint64_t late_commits;
} sim_audit;

/* One call of the public API, or the calls that make up one paged query. It lasts for the run. */
typedef struct sim_job {
    const char *name;
    bool mortal;              /* its process may crash */
    bool troubled;            /* a fault has struck it */
    size_t starts[ROW_COUNT]; /* the moment at which it found each row */
    uint64_t began;
    uint64_t expiries; /* the cluster's, by then */

    model_change changes[ROW_COUNT];
    bool landed[ROW_COUNT];
    bool over; /* it has said that nothing more will land */

    bool late;      /* the commit that is landing may have missed an index */
    unsigned mends; /* a bit for each row that it has put in doubt so */
} sim_job;

void audit_init(sim_audit *audit, sim_cluster *cluster);
void audit_free(sim_audit *audit);

/* ---- What the cluster tells ------------------------------------------------------------------ */

/* `job` is NULL for another program's write. */
void audit_mutation(sim_audit *audit, const sim_table *table, sk_slice key, sim_job *job);
void audit_all(sim_audit *audit);
void audit_truncation(sim_audit *audit);
/* Checks, once all is quiet, that no index has left its table behind. */
void audit_tables(const sim_audit *audit);
bool audit_index_began_since(const sim_audit *audit, const sim_table *table, uint64_t time);

/* ---- What jobs ask --------------------------------------------------------------------------- */

void audit_begin(sim_audit *audit, sim_job *job);
void audit_end(sim_audit *audit, sim_job *job);

/* Nothing is promised to a job that runs between a truncation and its notice. */
bool audit_met_truncation(const sim_audit *audit, const sim_job *job);

/* The states that a row has had since the job began, oldest first. There is at least one. They
 * live until the task sleeps. */
typedef struct sim_window {
    const sim_moment *first, *end;
} sim_window;

sim_window audit_window(const sim_audit *audit, const sim_job *job, size_t row);

/* Whether these columns, a bit for each, were the same whenever the row existed. */
bool window_is_steady(sim_window window, unsigned columns);
bool window_has_doubt(sim_window window);

#endif
