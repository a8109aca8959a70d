/* What a store without transactions offers instead: the parts of HBase that the write protocol,
 * online builds and adoption lean on. Time and chance come through it too, so that a simulator can
 * stand in for all of it.
 *
 * Results live in the caller's arena. A table that does not exist is SIDEKEY_NOT_FOUND. */
#ifndef SK_STORE_CLUSTER_H
#define SK_STORE_CLUSTER_H

#include "io/sorter.h"
#include "store/access.h"
#include "store/load.h"
#include "store/replication.h"

/* Clock error plus the life of a request is assumed to stay under this. Erasures are remembered for
 * as long, so that a late request cannot bring back what they erased. */
#define SK_GRACE_MS (INT64_C(3) * 24 * 60 * 60 * 1000)

#define SK_NOT_SERVING (UINT64_C(1) << 62) /* in the incarnation of a table that is not enabled */

enum { SK_DEFAULT_TIMEOUT_MS = 60000 };

/* The one table that Sidekey keeps for itself. It is missing until the first table is defined. */
#define SK_CATALOG_NAME "sidekey_catalog"

typedef struct sk_family {
    const char *name;
    int64_t ttl_ms;     /* 0 if its cells live for ever */
    bool keeps_expired; /* MIN_VERSIONS > 0: expired cells may stay visible */
    const char *block_encoding, *compression;
    bool replicated; /* REPLICATION_SCOPE is 1 */
} sk_family;

/* How a table runs the coprocessor. Its descriptor holds this, in the values that the coprocessor's
 * Attachment.java names. */
typedef struct sk_attachment {
    uint64_t token;      /* random, and new whenever it is attached; 0 if it is not */
    const char *jar;     /* a URI; NULL if the servers load it statically */
    const char *table;   /* the full name of the HBase table, which a clone's is not */
    const char *catalog; /* the catalog's full name, ... */
    const char *row;     /* ... and the key of the definition there */
    uint64_t lease_ms;
} sk_attachment;

/* A table whose descriptor has an attachment or, with a token of 0, what is left of one. */
typedef struct sk_attached {
    const char *name; /* in full */
    sk_attachment attachment;
} sk_attached;

/* A coprocessor that only answers questions, in a table that exists to find out if it can. */
typedef struct sk_trial {
    const char *jar; /* as in sk_attachment */
    /* Regions open even where it does not load. Otherwise the master must be able to load it. */
    bool lenient;
} sk_trial;

typedef struct sk_layout {
    const sk_family *families; /* by name */
    size_t family_count;
    sk_attachment attachment;
    sk_encryption encryption; /* of the first family that has any */
    bool heeds_cell_acls;     /* hbase.security.access.early_out is false */
    bool unlabelled;          /* its owner has declared that no cell has a visibility label */
    const sk_family *guests;  /* the families of its guests, which are not among the others */
    size_t guest_count;
} sk_layout;

/* A table to create. It gets a family for each that its cells and stamps name, with one version. */
typedef struct sk_blueprint {
    const sk_stored_table *table;
    sk_tuning tuning; /* what is unset gets ROW_INDEX_V1 blocks, and otherwise HBase's defaults */
    const sk_slice *splits; /* rising; tuning.regions is not used */
    size_t split_count;
    bool index;            /* it is only scanned, and keeps its erasures for SK_GRACE_MS, ... */
    bool hints;            /* ... unless its entries are hints, which may as well come back */
    int64_t ttl_ms;        /* 0 for none */
    const sk_trial *trial; /* NULL for any other table */
    sk_encryption encryption;
    /* For a guest, which only adds a family: the table is kept from splitting within this. */
    sk_key_prefix together;
} sk_blueprint;

/* A cell under its own name, for looking at a table that has no definition. */
typedef struct sk_raw_cell {
    sk_slice row;
    sk_cell_name name;
    sk_slice value;
    int64_t time;
} sk_raw_cell;

/* Rows for a table of one cell, to be written as files that its servers take in. They count as
 * puts that arrive at some time during the call, perhaps twice. */
typedef struct sk_bulk_load {
    const sk_stored_table *table;
    sk_sorter *rows; /* with distinct keys, and values from sk_bulk_row_add() */
    /* The URI of a depot, which is made private. The files are gone afterwards, but it stays. */
    const char *folder;
    uint64_t send_by; /* no file is handed over once steady_ms() has passed this */
    /* Called often, with the number of rows written. It may use the session, or fail. */
    sk_status (*tick)(void *context, uint64_t done, sk_error *err);
    void *context;
} sk_bulk_load;

static inline void sk_bulk_row_add(sk_buf *value, int64_t version, sk_slice cells)
{
    sk_buf_add_varint(value, (uint64_t)version);
    sk_buf_add(value, cells);
}

/* Returns the cells. */
static inline sk_slice sk_bulk_row_split(int64_t *version, sk_slice value)
{
    uint64_t number;
    sk_take_varint(&number, &value);
    *version = (int64_t)number;
    return value;
}

typedef struct sk_cluster_ops {
    int64_t (*wall_ms)(sk_store *store);    /* since 1970; may be wrong, and may step */
    uint64_t (*steady_ms)(sk_store *store); /* above 0, never steps, and runs through a suspend */
    void (*sleep)(sk_store *store, uint64_t ms);
    uint64_t (*random)(sk_store *store);

    /* Sets a number for each table that changes whenever the table is created, truncated or
     * restored, and may also when it is merely disabled; 0 if it does not exist. One round trip,
     * which needs no master. */
    sk_status (*identify)(uint64_t *incarnations, sk_session *session, const char *const *tables,
                          size_t count, sk_error *err);

    /* Asks the master. With `in_passing`, the answer may be a few seconds old, and if no master
     * answers promptly it fails with SIDEKEY_UNAVAILABLE instead of waiting for one. */
    sk_status (*describe)(sk_layout *layout, sk_arena *arena, sk_session *session,
                          const char *table, bool in_passing, sk_error *err);

    /* The table's regions, in key order. They cover all keys, whatever splits meanwhile. */
    sk_status (*regions)(const sk_key_range **ranges, size_t *count, sk_arena *arena,
                         sk_session *session, const char *table, sk_error *err);
    sk_status (*count_servers)(size_t *count, sk_session *session, sk_error *err);

    /* Creates the table, and its namespace if need be, and returns once it serves. Fails with
     * SIDEKEY_EXISTS if the name is taken. Tables are dropped by drop_table, to which one that is
     * already gone is no failure. */
    sk_status (*create)(sk_session *session, const sk_blueprint *blueprint, sk_error *err);
    /* Changes what `tuning` sets, but for `regions`, in the table and its families. */
    sk_status (*alter)(sk_session *session, const char *table, const sk_tuning *tuning,
                       sk_error *err);

    /* Changes the table's attachment, and returns once every region has opened with it. NULL leaves
     * the descriptor as it was before the first: its guests go too, as nothing would hide them. */
    sk_status (*attach)(sk_session *session, const char *table, const sk_attachment *attachment,
                        sk_error *err);
    /* Lists them in all namespaces, whichever catalogs they belong to. */
    sk_status (*attached)(const sk_attached **tables, size_t *count, sk_arena *arena,
                          sk_session *session, sk_error *err);

    /* The live region servers, each as "HOST,PORT,STARTCODE". */
    sk_status (*servers)(const char *const **names, size_t *count, sk_arena *arena,
                         sk_session *session, sk_error *err);
    /* Has the master move the region that holds `key` to one of those, unless it is there. Fails
     * with SIDEKEY_UNAVAILABLE if it does not arrive. */
    sk_status (*move)(sk_session *session, const char *table, sk_slice key, const char *server,
                      sk_error *err);
    /* Whether that region is on that server, as far as is known without asking again. */
    sk_status (*is_on)(bool *there, sk_session *session, const char *table, sk_slice key,
                       const char *server, sk_error *err);

    /* Has the next request for that key ask where its region is. */
    void (*doubt)(sk_store *store, const char *table, sk_slice key);

    /* The name under which the cluster knows a table, as "namespace:name" or, in the default
     * namespace, "name". Every call takes this form or any other. NULL if memory ran out. */
    const char *(*full_name)(sk_store *store, sk_arena *arena, const char *table);

    /* The newest cells of up to `rows` rows from one end of a range, in whole rows, cut short once
     * they pass `bytes`. */
    sk_status (*peek)(const sk_raw_cell **cells, size_t *count, sk_arena *arena,
                      sk_session *session, const char *table, sk_key_range range, bool reverse,
                      size_t rows, size_t bytes, sk_error *err);

    /* NULL if the cluster takes no files. After a failure, any of the rows may have been loaded. */
    sk_status (*bulk_load)(sk_session *session, const sk_bulk_load *load, sk_error *err);

    /* What the servers last told the master of these tables, which it waits for only briefly. NULL
     * if the cluster keeps no figures. */
    sk_status (*load)(sk_cluster_load *load, sk_arena *arena, sk_session *session,
                      const char *const *tables, size_t count, sk_error *err);

    const sk_replication_ops *replication; /* NULL if the cluster has no asynchronous indexes */
    const sk_access_ops *access;           /* NULL if it has no such thing as access control */
} sk_cluster_ops;

static inline sk_status sk_find_policy(unsigned *policy, sk_session *session, sk_error *err)
{
    const sk_access_ops *access = session->ops->cluster->access;
    *policy = 0;
    return access ? access->policy(policy, session, false, err) : SIDEKEY_OK;
}

/* False only if every user is known to be free to read every table. It does not wait for a master.
 */
static inline bool sk_may_be_guarded(sk_session *session)
{
    const sk_access_ops *access = session->ops->cluster->access;
    unsigned policy;
    return access && (access->policy(&policy, session, true, &(sk_error){0}) || policy);
}

#endif
