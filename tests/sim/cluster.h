/* A simulated cluster, and the processes that reach it through store/store.h and store/cluster.h.
 *
 * Every call yields to the other processes. Each row that it reads and each mutation that it sends
 * is an event of its own, which the weather may delay, repeat or lose. The faults stay within what
 * docs/protocol.md assumes:
 *
 * - Clock error plus the life of a request stays under the grace period, and under a table's TTL.
 * - Around the creation of an index, a commit lands within half a lease, or never, or is
 *   acknowledged to a writer that then lives to mend the index. */
#ifndef SIM_CLUSTER_H
#define SIM_CLUSTER_H

#include "tables.h"

typedef enum sim_delay {
    DELAY_READ,
    DELAY_PUT,    /* an unconditional mutation */
    DELAY_COMMIT, /* a conditional one */
    DELAY_SETTLE, /* an expendable one */
    DELAY_ADMIN,
    DELAY_PAUSE, /* the process itself, on its way into or out of a call */
    DELAY_COUNT,
} sim_delay;

/* How often each fault strikes, in percent. A zeroed one is calm. */
typedef struct sim_weather {
    unsigned slow[DELAY_COUNT];
    unsigned lost; /* a request or its reply; the store repeats it if it may */
    unsigned lost_settles;
    unsigned busy; /* a server turns a request away, and the store sends it again later */
    unsigned failed_calls;
    unsigned crashes; /* in thousandths of the calls */
    unsigned compactions;
    unsigned clock_steps;
    uint64_t longest; /* the most that delays add to one job */
    uint64_t skew_ms; /* the most that a clock is wrong by */
} sim_weather;

typedef struct sim_cluster {
    sim_world *world;
    struct sim_audit *audit; /* hears of every change */
    sim_weather weather;
    uint64_t lease_ms;
    bool forgetful; /* compactions ignore the grace period */
    sim_table *tables;
    uint64_t expiries; /* how often cells have expired */
    uint64_t quiet_at; /* when the last request on its way will have arrived */
} sim_cluster;

/* NULL if there is none. */
sim_table *cluster_table(const sim_cluster *cluster, const char *name);
sim_table *cluster_create(sim_cluster *cluster, const sk_blueprint *blueprint);

/* Applies a mutation now. `job` is the sender's, or NULL. */
struct sim_job;
sk_write_outcome cluster_apply(sim_cluster *cluster, sim_table *table, const sk_stored_table *shape,
                               const sk_mutation *mutation, struct sim_job *job);

/* ---- Processes ------------------------------------------------------------------------------- */

typedef struct sim_process {
    sk_store store; /* first, so that the two pointers convert */
    sim_cluster *cluster;
    sim_world *world;
    const char *name;
    struct sim_job *job;  /* what it is doing */
    uint64_t patience;    /* how much more that job may be delayed */
    uint64_t fixed_delay; /* if not 0, what each leg of a request takes, whatever the weather */
    int64_t skew_ms;
    uint64_t steady_base_ms;
    /* From then on its calls fail without effect, so that the product's code unwinds. What it has
     * sent may still land, and nobody hears what it returns. */
    bool crashed;
} sim_process;

sim_process *process_start(sim_cluster *cluster, const char *name);

/* ---- For the files that implement the calls -------------------------------------------------- */

static inline sim_process *process_of(const sk_session *session)
{
    return (sim_process *)session->store;
}

/* How long one leg of a request takes. */
uint64_t process_delay(sim_process *process, sim_delay kind);

/* Whether a fault of this frequency strikes. None strikes a writer that has an index to mend. */
bool process_suffers(sim_process *process, unsigned percent);

/* Every call starts with the first, and unless that fails, ends with the second. */
sk_status process_call(sim_process *process, sk_error *err);
sk_status process_return(sim_process *process, sk_status status, sk_error *err);

static inline sk_status cluster_no_table(const char *name, sk_error *err)
{
    return sk_fail(err, SIDEKEY_NOT_FOUND, "the cluster has no table %s", name);
}

static inline sk_status cluster_no_answer(sk_status status, sk_error *err)
{
    return sk_fail(err, status, "the cluster did not answer in time");
}

sk_status sim_scan(sk_reader **out, sk_session *session, const sk_scan *scan, sk_error *err);
sk_status sim_get(sk_reader **out, sk_session *session, const sk_get *get, sk_error *err);
sk_status sim_read(sk_row *rows, size_t *count, size_t capacity, sk_reader *base, sk_error *err);
void sim_close_reader(sk_reader *base);
sk_status sim_mutate(sk_session *session, const sk_write *writes, size_t count, sk_error *err);
sk_status sim_drop_table(sk_session *session, const sk_stored_table *table, sk_error *err);
extern const sk_cluster_ops sim_cluster_ops;

#endif
