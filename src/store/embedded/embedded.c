/* Stores, sessions and their transactions.
 *
 * A read session is an LMDB read transaction. A write session holds the write lock, reads from a
 * snapshot until it first writes, and from then until it commits uses a write transaction.
 *
 * Ended sessions wait in their store for reuse, so beginning one allocates nothing, makes no system
 * call, and takes no lock that another process could hold. */
#include "store/embedded/embedded.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/embedded/internal.h"

#define DEFAULT_MAX_BYTES (UINT64_C(1) << 40)

enum { IDLE_SESSIONS = 32 };

/* LMDB's locks belong to the process, so it must open an environment only once. */
static struct {
    pthread_mutex_t lock;
    sk_lmdb_store *first;
} open_stores = {PTHREAD_MUTEX_INITIALIZER, NULL};

/* ---- Transactions ---------------------------------------------------------------------------- */

static int begin_snapshot(sk_lmdb_session *session)
{
    if (session->snapshot) return mdb_txn_renew(session->snapshot);
    MDB_env *env = session->store->env;
    int code = mdb_txn_begin(env, NULL, MDB_RDONLY, &session->snapshot);
    if (code != MDB_READERS_FULL || mdb_reader_check(env, NULL)) return code;
    return mdb_txn_begin(env, NULL, MDB_RDONLY, &session->snapshot);
}

static void end_snapshot(sk_lmdb_session *session)
{
    assert(!session->open_readers);
    if (session->snapshot_live) mdb_txn_reset(session->snapshot);
    session->snapshot_live = false;
}

sk_status sk_lmdb_reading(MDB_txn **txn, sk_lmdb_session *session, sk_error *err)
{
    if (!session->writing && !session->snapshot_live) {
        SK_TRY(sk_lmdb_check(session->store, begin_snapshot(session), err));
        session->snapshot_live = true;
    }
    *txn = session->writing ? session->writing : session->snapshot;
    return SIDEKEY_OK;
}

static sk_status after_failure(sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID, "an earlier write of this transaction failed");
}

static sk_status start_write(sk_lmdb_session *session, sk_error *err)
{
    assert(session->write_lock >= 0);
    end_snapshot(session);
    if (session->write_failed) return after_failure(err);
    if (session->writing) return SIDEKEY_OK;
    int code = mdb_txn_begin(session->store->env, NULL, 0, &session->writing);
    return sk_lmdb_check(session->store, code, err);
}

static sk_status finish_write(sk_lmdb_session *session, sk_status status)
{
    if (status) session->write_failed = true;
    return status;
}

/* Takes the write transaction, if there is one, from the session. */
static MDB_txn *take_writes(sk_lmdb_session *session)
{
    MDB_txn *txn = session->writing;
    assert(!txn || !session->open_readers);
    session->writing = NULL;
    session->write_failed = false;
    session->dirty_bytes = session->dirty_spots = 0;
    return txn;
}

static void rollback(sk_session *base)
{
    MDB_txn *txn = take_writes((sk_lmdb_session *)base);
    if (txn) mdb_txn_abort(txn);
}

static sk_status commit(sk_session *base, sk_error *err)
{
    sk_lmdb_session *session = (sk_lmdb_session *)base;
    if (session->write_failed) {
        rollback(base);
        return after_failure(err);
    }
    if (!session->writing) return SIDEKEY_OK;
    SK_TRY(sk_lmdb_commit(session->store, take_writes(session), err));
    /* The caller's writes are durable whatever comes of this, and the next commit tries again. */
    sk_error ignored;
    sk_lmdb_reclaim(session->store, &ignored);
    return SIDEKEY_OK;
}

/* Each spot written to copies a leaf of LMDB's tree, until all have been copied. */
static size_t uncommitted(sk_session *base)
{
    sk_lmdb_session *session = (sk_lmdb_session *)base;
    MDB_stat tree;
    if (!session->writing || mdb_stat(session->writing, session->store->dbi, &tree)) return 0;
    size_t pages = SK_MIN(session->dirty_spots, tree.ms_leaf_pages + tree.ms_branch_pages);
    return session->dirty_bytes + pages * tree.ms_psize;
}

/* ---- Writes ---------------------------------------------------------------------------------- */

static sk_status mutate(sk_session *base, const sk_write *writes, size_t count, sk_error *err)
{
    sk_lmdb_session *session = (sk_lmdb_session *)base;
    sk_status status = start_write(session, err);
    for (size_t i = 0; !status && i < count; i++)
        status = sk_lmdb_write(session, &writes[i], err);
    for (size_t i = 0; status && i < count; i++)
        for (size_t j = 0; j < writes[i].count; j++)
            writes[i].mutations[j].outcome = SK_NOT_APPLIED;
    return finish_write(session, status);
}

static sk_status create_table(sk_session *base, sk_stored_table *table, sk_error *err)
{
    sk_lmdb_session *session = (sk_lmdb_session *)base;
    sk_status status = start_write(session, err);
    return finish_write(session, status ? status : sk_lmdb_create_table(session, table, err));
}

static sk_status drop_table(sk_session *base, const sk_stored_table *table, sk_error *err)
{
    sk_lmdb_session *session = (sk_lmdb_session *)base;
    sk_status status = start_write(session, err);
    return finish_write(session, status ? status : sk_lmdb_drop_table(session, table, err));
}

/* ---- Sessions -------------------------------------------------------------------------------- */

static void free_session(sk_lmdb_session *session)
{
    sk_lmdb_free_readers(session);
    if (session->snapshot) mdb_txn_abort(session->snapshot);
    free(session);
}

static void end(sk_session *base)
{
    sk_lmdb_session *session = (sk_lmdb_session *)base;
    sk_lmdb_store *store = session->store;
    end_snapshot(session);
    if (session->write_lock >= 0) {
        rollback(base);
        sk_lmdb_unlock(session->write_lock);
        session->write_lock = -1;
    }
    pthread_mutex_lock(&store->idle_lock);
    /* One without a reader slot would hide those that have one when the slots run out. */
    bool kept = session->snapshot && store->idle_count < IDLE_SESSIONS;
    if (kept) {
        session->next_idle = store->idle;
        store->idle = session;
        store->idle_count++;
    }
    pthread_mutex_unlock(&store->idle_lock);
    if (!kept) free_session(session);
}

static sk_lmdb_session *take_session(sk_lmdb_store *store)
{
    pthread_mutex_lock(&store->idle_lock);
    sk_lmdb_session *session = store->idle;
    if (session) {
        store->idle = session->next_idle;
        store->idle_count--;
    }
    pthread_mutex_unlock(&store->idle_lock);
    if (!session && (session = malloc(sizeof *session)))
        *session = (sk_lmdb_session){
            .base = {store->base.ops, &store->base, 0}, .store = store, .write_lock = -1};
    return session;
}

static sk_status begin_reading(sk_lmdb_session *session, sk_error *err)
{
    MDB_txn *txn;
    SK_TRY(sk_lmdb_reading(&txn, session, err));
    session->base.epoch = mdb_txn_id(txn);
    return SIDEKEY_OK;
}

static sk_status begin_writing(sk_lmdb_session *session, sk_error *err)
{
    sk_lmdb_store *store = session->store;
    session->base.epoch = 0;
    SK_TRY(sk_lmdb_lock(&session->write_lock, store, err));
    /* The snapshots of dead processes would keep every freed page from being reused. */
    SK_TRY(sk_lmdb_check(store, mdb_reader_check(store->env, NULL), err));
    /* A writer that died at the end of its commit leaves it hidden from snapshots until the next
     * write transaction begins. This session must not read what it would then not write over. */
    SK_TRY(start_write(session, err));
    rollback(&session->base);
    return SIDEKEY_OK;
}

static sk_status begin(sk_session **out, sk_store *base, sk_access access, sk_error *err)
{
    *out = NULL;
    sk_lmdb_session *session = take_session((sk_lmdb_store *)base);
    if (!session) return sk_no_memory(err);
    sk_status status =
        access == SK_READ ? begin_reading(session, err) : begin_writing(session, err);
    if (status)
        end(&session->base);
    else
        *out = &session->base;
    return status;
}

/* ---- Stores ---------------------------------------------------------------------------------- */

static void free_store(sk_lmdb_store *store)
{
    while (store->idle) {
        sk_lmdb_session *session = store->idle;
        store->idle = session->next_idle;
        free_session(session);
    }
    sk_lmdb_detach(store);
    pthread_mutex_destroy(&store->idle_lock);
    free(store);
}

static void close_store(sk_store *base)
{
    sk_lmdb_store *store = (sk_lmdb_store *)base;
    pthread_mutex_lock(&open_stores.lock);
    if (--store->references == 0) {
        sk_lmdb_store **link = &open_stores.first;
        while (*link != store)
            link = &(*link)->next;
        *link = store->next;
        free_store(store);
    }
    pthread_mutex_unlock(&open_stores.lock);
}

static const sk_transaction_ops transaction_ops = {uncommitted, commit, rollback};

static const sk_store_ops store_ops = {
    .close = close_store,
    .begin = begin,
    .end = end,
    .scan = sk_lmdb_scan,
    .get = sk_lmdb_get,
    .read = sk_lmdb_read,
    .close_reader = sk_lmdb_close_reader,
    .mutate = mutate,
    .create_table = create_table,
    .drop_table = drop_table,
    .measure = sk_lmdb_measure,
    .transactions = &transaction_ops,
};

/* Sets *shared to this process's store for the files that `found` names: itself, if it is first.
 * The list may also hold a parent's stores, which do not survive fork(). */
static sk_status share(sk_lmdb_store **shared, sk_lmdb_store *found, sk_error *err)
{
    sk_lmdb_store *store = open_stores.first;
    while (store && (store->process != found->process || store->device != found->device ||
                     store->inode != found->inode))
        store = store->next;
    if (!store) {
        SK_TRY(sk_lmdb_attach(found, err));
        store = found;
        store->base.spill_folder = store->path;
        store->next = open_stores.first;
        open_stores.first = store;
    }
    store->references++;
    *shared = store;
    return SIDEKEY_OK;
}

sk_status sk_embedded_open(sk_store **store, const char *folder, const sidekey_options *options,
                           sk_error *err)
{
    *store = NULL;
    sk_lmdb_store *found = malloc(sizeof *found), *shared = NULL;
    if (!found) return sk_no_memory(err);
    uint64_t max_bytes = options ? options->max_store_bytes : 0;
    *found = (sk_lmdb_store){.base.ops = &store_ops,
                             .folder = -1,
                             .max_bytes = max_bytes ? max_bytes : DEFAULT_MAX_BYTES,
                             .process = getpid(),
                             .idle_lock = PTHREAD_MUTEX_INITIALIZER};
    sk_status status = sk_lmdb_find(found, folder, options && options->must_exist, err);
    if (!status) {
        pthread_mutex_lock(&open_stores.lock);
        status = share(&shared, found, err);
        /* A failed attempt closes lock.mdb, which must not overlap another thread's opening it. */
        if (shared != found) free_store(found);
        pthread_mutex_unlock(&open_stores.lock);
    } else {
        free_store(found);
    }
    if (shared) *store = &shared->base;
    return status;
}
