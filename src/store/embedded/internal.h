/* What the files of the embedded store share.
 *
 *     embedded.c   stores, sessions and transactions
 *     folder.c     the files: creating and opening them, their locks, LMDB's errors
 *     tables.c     the store's own records; creating, dropping and measuring tables
 *     read.c       scans and gets
 *     write.c      mutations
 *     block.c      the format of rows */
#ifndef SK_STORE_EMBEDDED_INTERNAL_H
#define SK_STORE_EMBEDDED_INTERNAL_H

#include <lmdb.h>
#include <pthread.h>
#include <sys/types.h>

#include "store/embedded/block.h"

typedef struct sk_lmdb_session sk_lmdb_session;
typedef struct sk_lmdb_reader sk_lmdb_reader;

typedef struct sk_lmdb_store {
    sk_store base;
    char *path; /* absolute */
    int folder;
    MDB_env *env;
    MDB_dbi dbi;
    size_t page_size;
    size_t max_bytes;

    /* Its entry in the process's list of open stores, under that list's lock. */
    struct sk_lmdb_store *next;
    size_t references;
    pid_t process;
    dev_t device;
    ino_t inode;

    pthread_mutex_t idle_lock;
    sk_lmdb_session *idle; /* ended sessions, kept with their reader slots for reuse */
    size_t idle_count;
} sk_lmdb_store;

struct sk_lmdb_session {
    sk_session base;
    sk_lmdb_store *store;
    sk_lmdb_session *next_idle;

    MDB_txn *snapshot; /* reset, but for while `snapshot_live` */
    bool snapshot_live;
    sk_lmdb_reader *idle_readers;
    size_t open_readers;

    int write_lock;     /* a descriptor, or -1 in a read session */
    MDB_txn *writing;   /* NULL until the first write after a commit */
    bool write_failed;  /* `writing` may hold half of a change */
    size_t dirty_bytes; /* of the blocks written */
    size_t dirty_spots; /* places in LMDB's tree that were written to */
};

static inline sk_slice sk_lmdb_slice(MDB_val value)
{
    return sk_slice_of(value.mv_data, value.mv_size);
}

static inline MDB_val sk_lmdb_value(const void *data, size_t size)
{
    return (MDB_val){size, (void *)data};
}

/* ---- embedded.c ------------------------------------------------------------------------------ */

/* The transaction that the session reads from, begun if need be. */
sk_status sk_lmdb_reading(MDB_txn **txn, sk_lmdb_session *session, sk_error *err);

/* ---- folder.c -------------------------------------------------------------------------------- */

/* Sets `path` and `folder`, takes the lock that lets one process open the store at a time, creates
 * the store if need be, and sets `device` and `inode`. */
sk_status sk_lmdb_find(sk_lmdb_store *store, const char *path, bool must_exist, sk_error *err);

/* Opens the environment that was found, and lets other processes do so. */
sk_status sk_lmdb_attach(sk_lmdb_store *store, sk_error *err);

/* Undoes as much of those two as was done. */
void sk_lmdb_detach(sk_lmdb_store *store);

/* Waits until no other session, of any process, may write. */
sk_status sk_lmdb_lock(int *lock, sk_lmdb_store *store, sk_error *err);
void sk_lmdb_unlock(int lock);

/* Commits, or gives back the disk space that the attempt took. Needs the write lock. */
sk_status sk_lmdb_commit(sk_lmdb_store *store, MDB_txn *txn, sk_error *err);

/* Turns what an LMDB call returned into a status. */
sk_status sk_lmdb_describe(const sk_lmdb_store *store, int code, sk_error *err);

static inline sk_status sk_lmdb_check(const sk_lmdb_store *store, int code, sk_error *err)
{
    if (!code) return SIDEKEY_OK;
    sk_status status = sk_lmdb_describe(store, code, err);
    return status ? status : SIDEKEY_IO;
}

/* ---- tables.c -------------------------------------------------------------------------------- */

/* Writes what a new store starts with. */
sk_status sk_lmdb_format(sk_lmdb_store *store, MDB_txn *txn, sk_error *err);
sk_status sk_lmdb_check_format(sk_lmdb_store *store, MDB_txn *txn, sk_error *err);

sk_status sk_lmdb_create_table(sk_lmdb_session *session, sk_stored_table *table, sk_error *err);
sk_status sk_lmdb_drop_table(sk_lmdb_session *session, const sk_stored_table *table, sk_error *err);
sk_status sk_lmdb_measure(sk_size *size, sk_session *base, const sk_stored_table *table,
                          sk_error *err);

/* Frees the blocks of dropped tables, in transactions of its own. Needs the write lock. */
sk_status sk_lmdb_reclaim(sk_lmdb_store *store, sk_error *err);

/* ---- read.c ---------------------------------------------------------------------------------- */

/* A position among the blocks of one table. */
typedef struct sk_block_cursor {
    const sk_lmdb_store *store;
    const sk_stored_table *table;
    MDB_cursor *lmdb;
    sk_slice key, bytes; /* of the current block, until the transaction writes or ends */
} sk_block_cursor;

/* Moves to the block where a row belongs or, given NULL, to the last. */
sk_status sk_block_seek(sk_block_cursor *cursor, const sk_slice *row_key, sk_error *err);

/* Moves to the next or previous block. If there is none, it empties `key`. */
sk_status sk_block_step(sk_block_cursor *cursor, bool backwards, sk_error *err);

#define sk_block_damaged(cursor, err)                                                              \
    sk_fail(err, SIDEKEY_CORRUPT, "the store %s is damaged: a block of %s cannot be read",         \
            (cursor)->store->path, (cursor)->table->name)

sk_status sk_lmdb_scan(sk_reader **out, sk_session *base, const sk_scan *scan, sk_error *err);
sk_status sk_lmdb_get(sk_reader **out, sk_session *base, const sk_get *get, sk_error *err);
sk_status sk_lmdb_read(sk_row *rows, size_t *count, size_t capacity, sk_reader *base,
                       sk_error *err);
void sk_lmdb_close_reader(sk_reader *base);
void sk_lmdb_free_readers(sk_lmdb_session *session);

/* ---- write.c --------------------------------------------------------------------------------- */

/* Applies a write in the session's open write transaction. */
sk_status sk_lmdb_write(sk_lmdb_session *session, const sk_write *write, sk_error *err);

#endif
