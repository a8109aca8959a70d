/* What asynchronous indexes need of a cluster: HBase's replication, with Sidekey's daemons as the
 * peer. Results live in the caller's arena. */
#ifndef SK_STORE_REPLICATION_H
#define SK_STORE_REPLICATION_H

#include "store/store.h"

typedef struct sk_peer {
    const char *id;
    bool enabled;
} sk_peer;

typedef struct sk_replication_ops {
    /* Where the catalog's daemons register: ZooKeeper's "HOST:PORT,...", and a path in it. */
    sk_status (*locate)(const char **quorum, const char **znode, sk_arena *arena, sk_store *store,
                        sk_error *err);

    /* The peers that get a family of the table once it is replicated or, with NULL, any of them. */
    sk_status (*peers)(const sk_peer **peers, size_t *count, sk_arena *arena, sk_session *session,
                       const char *table, const char *family, sk_error *err);
    /* Adds a serial peer that ships the table's replicated families to those daemons, and reopens
     * its regions. It gets every edit from the return on. */
    sk_status (*add_peer)(sk_session *session, const char *id, const char *table, sk_error *err);
    /* One that is already gone is no failure. */
    sk_status (*remove_peer)(sk_session *session, const char *id, const char *table, sk_error *err);

    /* Has these families replicated, and notes in the table's descriptor which ones were not. */
    sk_status (*raise_scopes)(sk_session *session, const char *table, const char *const *families,
                              size_t count, sk_error *err);
    /* Undoes all that was so noted. */
    sk_status (*restore_scopes)(sk_session *session, const char *table, sk_error *err);

    /* Sets the sequence number up to which readers see the edits of the region that holds `key`.
     * That region's end key replaces the contents of `end`. */
    sk_status (*read_point)(uint64_t *sequence, sk_buf *end, sk_session *session, const char *table,
                            sk_slice key, sk_error *err);
} sk_replication_ops;

#endif
