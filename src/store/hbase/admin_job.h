/* One call of admin.h on one table, and what its parts share: admin.c asks,
 * admin_change.c changes, admin_move.c moves regions, and admin_peers.c manages replication. */
#ifndef SK_STORE_HBASE_ADMIN_JOB_H
#define SK_STORE_HBASE_ADMIN_JOB_H

#include "store/hbase/admin.h"
#include "store/hbase/admin_schema.h"

typedef struct sk_admin_job {
    sk_session *session;
    sk_arena arena;
    sk_table_name name;
    Skpb__TableName table; /* the same, for requests */
    sk_error *err;
} sk_admin_job;

/* The caller frees job->arena, even after a failure. */
sk_status sk_admin_begin(sk_admin_job *job, sk_session *session, const char *table, sk_error *err);

static inline uint64_t sk_admin_now(const sk_admin_job *job)
{
    return job->session->ops->cluster->steady_ms(job->session->store);
}

/* The table's descriptor as the master has it now. */
sk_status sk_admin_fetch(Skpb__TableSchema **schema, sk_admin_job *job, bool in_passing);

/* Drops the descriptor that was kept for answers in passing. */
void sk_admin_forget(sk_admin_job *job);

/* Asks the master about its servers. `deadline` is as in sk_master_call. */
sk_status sk_admin_ask_status(const Skpb__ClusterStatus__Holder **cluster, sk_arena *arena,
                              sk_session *session, Skpb__AboutCluster__Topic topic,
                              uint64_t deadline, sk_error *err);

/* Runs the procedure that a request asks for, to its end. A failure starts "VERB HBase table". */
sk_status sk_admin_run(sk_session *session, const char *table, const char *verb, const char *method,
                       const ProtobufCMessage *request, sk_error *err);

#endif
