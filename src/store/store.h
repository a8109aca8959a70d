/* What Sidekey needs of a store: HBase's data model, with calls shaped for a network.
 *
 * A table is rows in key order, each a few named cells, packed as in core/cells.h. Every call takes
 * a batch. Reads are started and then collected, so that several can be under way at once. A write
 * reports an outcome for each row, which may be "unknown".
 *
 * Some stores also have transactions and a lock that shuts out other writers. The embedded store
 * does, and HBase does not; `transactions` tells the layers above which write protocol to run. The
 * others are clusters: see cluster.h. Fields marked "cluster" mean nothing to the rest.
 *
 * Threads: a store serves many. A session and its readers serve one at a time. */
#ifndef SK_STORE_STORE_H
#define SK_STORE_STORE_H

#include <stdatomic.h>

#include "core/rowkey.h"
#include "core/stamp.h"

typedef struct sk_store sk_store;
typedef struct sk_session sk_session;
typedef struct sk_reader sk_reader;

/* The id of the catalog's table, which a store has from the start. */
enum { SK_CATALOG_ID = 1 };

/* ---- Reading --------------------------------------------------------------------------------- */

/* On a cluster, a row of a table that has a stamp family may hold one more cell, its *stamp*, with
 * the qualifier _sk. Conditional writes hinge on it. The store reads only its first byte: a stamp
 * makes a row exist if that is SK_STAMP_LIVE, and any other cell always does. */

typedef struct sk_row_history {
    sk_slice stamp;       /* empty if there is none */
    int64_t newest;       /* the highest timestamp among all cells read; 0 if there are none */
    const int64_t *times; /* the timestamp of each of the table's cells that is set */
    bool others;          /* the row has cells that the table does not name, its stamp aside */
} sk_row_history;

typedef struct sk_row {
    sk_slice key;
    sk_slice cells;
    bool exists; /* false only in the answer to a get */
    /* Cluster: set if it was asked for, even where the row does not exist. Otherwise NULL. */
    const sk_row_history *history;
    const struct sk_row *joined; /* set only by a scan with a `join` */
} sk_row;

typedef struct sk_scan {
    const sk_stored_table *table;
    const sk_key_range *ranges; /* rising and disjoint */
    size_t range_count;
    bool reverse;    /* from the end of the last range to the start of the first */
    size_t expected; /* how many rows the caller will probably read; 0 for all */

    /* Cluster: NULL reads whole rows. Otherwise the store may read only these cells, by number, and
     * then overlooks the rows that have none of them. */
    const sk_columns *only;
    bool history;
    bool bulk; /* cluster: the rows will not be wanted again, so servers should not cache them */
    int64_t since;     /* cluster: if not 0, overlook the cells with a lower timestamp */
    double sample;     /* cluster: if not 0, the chance that each row is returned */
    sk_slice question; /* cluster: as in sk_get, and answered for each row */
    uint64_t deadline; /* cluster: if not 0, the steady_ms() at which the whole scan gives up */
    /* Cluster, for the guest that holds a local index: NULL, or the `table` and `only` of a get.
     * Each entry may then bring the answer for its row as `joined`. Where that is NULL, ask. */
    const struct sk_get *join;
} sk_scan;

typedef struct sk_get {
    const sk_stored_table *table;
    const sk_slice *keys; /* in any order; each gets one row in answer, in the same order */
    size_t key_count;
    const sk_columns *only; /* these two as in sk_scan */
    bool history;
    /* Cluster: if not empty, it is put to the coprocessor of each key's region, and the row's
     * `cells` are the answer, not packed. A region without one fails the read. */
    sk_slice question;
    bool expendable; /* cluster: as in sk_write; the reader is only to be closed */
} sk_get;

/* ---- Writing --------------------------------------------------------------------------------- */

typedef enum sk_write_outcome {
    SK_NOT_APPLIED, /* and it never will be */
    SK_APPLIED,
    SK_CONDITION_FAILED, /* likewise never */
    SK_MAYBE_APPLIED,    /* a request went unanswered: it may have landed, or may yet */
} sk_write_outcome;

/* Holds if the row's cell number `cell` has exactly these bytes or, with `absent`, is not there.
 * To a cluster, an empty cell is absent too. */
#define SK_STAMP_CELL SIZE_MAX
typedef struct sk_check {
    size_t cell;
    bool absent;
    sk_slice bytes;
} sk_check;

/* An atomic change to one row. */
typedef struct sk_mutation {
    sk_slice key;
    sk_slice cells;        /* to set or erase; the row exists afterwards, even with no cells */
    bool remove;           /* remove the row instead */
    const sk_check *check; /* NULL, or what must hold for it to apply */
    sk_write_outcome outcome;

    /* Cluster: the timestamp of the cells that it sets, and the highest that it erases; 0 leaves
     * that to the server. The highest timestamp wins. In a tie an erasure wins, then the later put.
     */
    int64_t version;
    /* Cluster: if not empty, the row's new stamp. With `remove`, every family of the row is erased
     * up to version - 1 only, so that the stamp shows. */
    sk_slice stamp;
    uint64_t stamp_life_ms; /* if not 0, the stamp expires this long after `version` */
    /* Cluster: if not empty, for the coprocessor, as in core/note.h. A region without one refuses
     * the mutation. A guard counts as a check; a repair has no cells. */
    sk_slice note;
    /* Cluster: it waits out the row's plain Puts, at the price of its own sync of the log.
     * Otherwise one that is under way escapes the guard, and may end up beneath this. */
    bool exclusive;
    bool fleeting; /* cluster: its erasures are logged, but expire just after `version` */
} sk_mutation;

/* Mutations of one table, with keys strictly rising. */
typedef struct sk_write {
    const sk_stored_table *table;
    sk_mutation *mutations;
    size_t count;

    /* Cluster: if not 0, nothing is sent, or sent again, once steady_ms() has passed this. What
     * that holds back is SK_NOT_APPLIED, or stays SK_MAYBE_APPLIED, and is no failure of the call.
     */
    uint64_t send_by;
    /* Cluster: losing these is harmless. The store sends them once, without a log entry, and does
     * not wait for the answer or set outcomes. Closing the store waits a moment for them. */
    bool expendable;
    /* Cluster: if not NULL, it is set to why an attempt failed, even if the call does not. */
    sk_error *setback;
} sk_write;

/* ---- The interface --------------------------------------------------------------------------- */

typedef enum sk_access {
    SK_READ, /* with transactions, reads one snapshot */
    /* With transactions, waits for the store's write lock and holds it to the end of the session,
     * across commits. The session reads its own writes, but must close its readers to write. */
    SK_WRITE,
} sk_access;

typedef struct sk_size {
    int64_t rows, bytes; /* -1 if the store cannot tell */
} sk_size;

typedef struct sk_transaction_ops {
    /* The memory that uncommitted writes hold. The caller bounds it by committing. */
    size_t (*uncommitted)(sk_session *session);
    /* Makes the writes so far durable and visible, all at once; the session goes on. On failure
     * they are rolled back. */
    sk_status (*commit)(sk_session *session, sk_error *err);
    void (*rollback)(sk_session *session);
} sk_transaction_ops;

typedef struct sk_store_ops {
    void (*close)(sk_store *store);
    sk_status (*begin)(sk_session **session, sk_store *store, sk_access access, sk_error *err);
    /* Rolls back what was not committed. The session's readers must be closed. */
    void (*end)(sk_session *session);

    /* Start a read without waiting for it. The request is copied; what it points to must outlive
     * the reader. */
    sk_status (*scan)(sk_reader **reader, sk_session *session, const sk_scan *scan, sk_error *err);
    sk_status (*get)(sk_reader **reader, sk_session *session, const sk_get *get, sk_error *err);
    /* Waits for up to `capacity` more rows; *count is 0 only at the end. Their bytes live until
     * the next read from this reader. */
    sk_status (*read)(sk_row *rows, size_t *count, size_t capacity, sk_reader *reader,
                      sk_error *err);
    void (*close_reader)(sk_reader *reader);

    /* Sends all the writes at once, in no order among themselves, and sets every outcome. A failed
     * check is no failure of the call. With transactions, a failure must be rolled back.
     *
     * A cluster repeats a mutation until it is applied or time runs out. But one with a check it
     * repeats only if it surely was not applied: else it is SK_MAYBE_APPLIED, for the caller to
     * resolve, which is no failure of the call either. A call that fails is SIDEKEY_OUTCOME_UNKNOWN
     * if it leaves any mutation SK_MAYBE_APPLIED. */
    sk_status (*mutate)(sk_session *session, const sk_write *writes, size_t count, sk_error *err);

    /* Creates an empty table, and sets table->id. NULL for a cluster, which has its own. */
    sk_status (*create_table)(sk_session *session, sk_stored_table *table, sk_error *err);
    /* With transactions, the table goes at the next commit; a large one's space comes back in
     * further transactions that the store runs itself, and resumes after a crash. */
    sk_status (*drop_table)(sk_session *session, const sk_stored_table *table, sk_error *err);
    sk_status (*measure)(sk_size *size, sk_session *session, const sk_stored_table *table,
                         sk_error *err);

    const sk_transaction_ops *transactions; /* NULL if the store has none, ... */
    const struct sk_cluster_ops *cluster;   /* ... and then this is set */
} sk_store_ops;

/* Each implementation's structs start with these. */
struct sk_store {
    const sk_store_ops *ops;
    const char *spill_folder; /* for temporary files */
    /* Cluster: what its address says of tables that name no choice of their own. */
    sk_maintenance maintenance;
    uint64_t lease_ms;
    /* NULL, or a flag that ends waits for servers and for the write lock with SIDEKEY_CANCELLED.
     * Only a program that has the store to itself may set it. */
    const atomic_bool *cancelled;
};

static inline bool sk_store_is_cancelled(const sk_store *store)
{
    return store->cancelled && *store->cancelled;
}

struct sk_session {
    const sk_store_ops *ops;
    sk_store *store;
    /* What was read of the catalog under one epoch may serve every session with the same. 0 means
     * that it must be read again. */
    uint64_t epoch;
    uint64_t requests; /* cluster: how many it has sent to read or write rows, retries included */
};

struct sk_reader {
    const sk_store_ops *ops;
};

static inline sk_status sk_session_begin(sk_session **session, sk_store *store, sk_access access,
                                         sk_error *err)
{
    return store->ops->begin(session, store, access, err);
}

static inline void sk_session_end(sk_session *session)
{
    if (session) session->ops->end(session);
}

/* Commits, on a store that has transactions; elsewhere every write is already durable. */
static inline sk_status sk_session_commit(sk_session *session, sk_error *err)
{
    const sk_transaction_ops *transactions = session->ops->transactions;
    return transactions ? transactions->commit(session, err) : SIDEKEY_OK;
}

static inline sk_status sk_read(sk_row *rows, size_t *count, size_t capacity, sk_reader *reader,
                                sk_error *err)
{
    return reader->ops->read(rows, count, capacity, reader, err);
}

/* Gets one row with its history. It lives until the caller closes *reader, as it must even after a
 * failure. */
static inline sk_status sk_get_one(sk_row *row, sk_reader **reader, sk_session *session,
                                   const sk_stored_table *table, const sk_slice *key, sk_error *err)
{
    size_t count;
    sk_get get = {.table = table, .keys = key, .key_count = 1, .history = true};
    *reader = NULL;
    SK_TRY(session->ops->get(reader, session, &get, err));
    return sk_read(row, &count, 1, *reader, err);
}

static inline sk_status sk_mutate(sk_session *session, const sk_write *writes, size_t count,
                                  sk_error *err)
{
    return session->ops->mutate(session, writes, count, err);
}

static inline void sk_reader_close(sk_reader *reader)
{
    if (reader) reader->ops->close_reader(reader);
}

#endif
