/* A store's folder, which holds LMDB's data.mdb and lock.mdb.
 *
 * Two locks are ours, both flock()s, which end with their process:
 *
 * - The folder's is held while a store is created or opened. A new store is written under another
 *   name and then renamed, so data.mdb is either whole or not there. It also keeps a process from
 *   using a lock.mdb that another died while setting up.
 * - That of data.mdb is the write lock. Unlike LMDB's own, it lasts across commits. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/embedded/internal.h"

#define DATA_FILE "data.mdb"
#define NEW_DATA_FILE "data.mdb.new"
#define LOCK_FILE "lock.mdb"

/* LMDB makes a reader slot of each 64 bytes of its lock file: about 4,000. */
enum { LOCK_FILE_SIZE = 256 << 10 };

/* ---- Errors ---------------------------------------------------------------------------------- */

sk_status sk_lmdb_describe(const sk_lmdb_store *store, int code, sk_error *err)
{
    const char *path = store->path;
    switch (code) {
    case MDB_MAP_FULL:
    case MDB_MAP_RESIZED:
        return sk_fail(err, SIDEKEY_FULL,
                       "the store %s is full: it needs more than max_store_bytes, which is %zu",
                       path, store->max_bytes);
    case MDB_READERS_FULL:
        return sk_fail(err, SIDEKEY_UNAVAILABLE,
                       "the store %s has too many queries open at once: close some cursors", path);
    case MDB_INVALID:
    case MDB_VERSION_MISMATCH:
        return sk_fail(
            err, SIDEKEY_CORRUPT,
            "%s is not a Sidekey store: its " DATA_FILE " is damaged, or another program's", path);
    case MDB_BAD_VALSIZE:
        return sk_fail(err, SIDEKEY_LIMIT,
                       "rows whose keys agree in their first %d bytes may take 4 GiB at most",
                       SK_MAX_BOUND);
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
    case MDB_CURSOR_FULL:
    case MDB_NOTFOUND:
    case MDB_KEYEXIST:
        return sk_fail(err, SIDEKEY_CORRUPT, "the store %s is damaged (%s)", path,
                       mdb_strerror(code));
    default:
        if (code > 0) return sk_fail_errno(err, code, "store %s", path);
        return sk_fail(err, SIDEKEY_IO, "store %s: %s", path, mdb_strerror(code));
    }
}

/* ---- Committing ------------------------------------------------------------------------------ */

static int data_file(MDB_env *env)
{
    int file = -1;
    mdb_env_get_fd(env, &file);
    return file;
}

static off_t committed_size(const sk_lmdb_store *store)
{
    MDB_envinfo info;
    mdb_env_info(store->env, &info);
    return (off_t)((info.me_last_pgno + 1) * store->page_size);
}

/* LMDB reports a short write as EIO. Asking for more space brings out the reason. */
static int explain_short_write(int file)
{
    struct stat status;
    int code = fstat(file, &status) ? 0 : posix_fallocate(file, status.st_size, 4 << 20);
    return code == ENOSPC || code == EDQUOT || code == EFBIG ? code : EIO;
}

/* Cuts off what a failed commit added. LMDB begins no transaction if that may yet be in use. */
static void trim(sk_lmdb_store *store)
{
    MDB_txn *txn;
    if (mdb_txn_begin(store->env, NULL, 0, &txn)) return;
    while (ftruncate(data_file(store->env), committed_size(store)) && errno == EINTR)
        continue;
    mdb_txn_abort(txn);
}

sk_status sk_lmdb_commit(sk_lmdb_store *store, MDB_txn *txn, sk_error *err)
{
    int code = mdb_txn_commit(txn);
    if (code == EIO) code = explain_short_write(data_file(store->env));
    if (code) trim(store);
    return sk_lmdb_check(store, code, err);
}

/* ---- Locks ----------------------------------------------------------------------------------- */

/* Returns an errno value. Nothing can end a wait in flock(), so a store that may be cancelled
 * polls.
 */
static int wait_for_lock(int file, const sk_store *store)
{
    enum { POLL_US = 500 };
    while (flock(file, LOCK_EX | (store->cancelled ? LOCK_NB : 0))) {
        if (errno != EINTR && errno != EWOULDBLOCK) return errno;
        if (sk_store_is_cancelled(store)) return ECANCELED;
        usleep(POLL_US);
    }
    return 0;
}

/* A descriptor of its own makes the lock shut out other threads too. */
sk_status sk_lmdb_lock(int *lock, sk_lmdb_store *store, sk_error *err)
{
    int file = openat(store->folder, DATA_FILE, O_RDONLY | O_CLOEXEC);
    int code = file < 0 ? errno : wait_for_lock(file, &store->base);
    if (!code) {
        *lock = file;
        return SIDEKEY_OK;
    }
    if (file >= 0) close(file);
    if (code == ECANCELED) return sk_fail(err, SIDEKEY_CANCELLED, "interrupted");
    return sk_fail_errno(err, code, "lock the store %s for writing", store->path);
}

void sk_lmdb_unlock(int lock)
{
    flock(lock, LOCK_UN); /* closing is not enough if the process has forked */
    close(lock);
}

/* ---- Opening --------------------------------------------------------------------------------- */

static sk_status open_environment(sk_lmdb_store *store, const char *path, unsigned flags,
                                  sk_error *err)
{
    int code = mdb_env_create(&store->env);
    if (!code) code = mdb_env_set_mapsize(store->env, store->max_bytes);
    if (!code) code = mdb_env_open(store->env, path, flags, 0666);
    if (code == ENOMEM)
        return sk_fail(err, SIDEKEY_NO_MEMORY,
                       "cannot reserve %zu bytes of address space for the store %s: lower "
                       "max_store_bytes, or raise the limit on virtual memory",
                       store->max_bytes, store->path);
    SK_TRY(sk_lmdb_check(store, code, err));
    fcntl(data_file(store->env), F_SETFD, FD_CLOEXEC); /* LMDB sets it on its other files */
    MDB_stat tree;
    mdb_env_stat(store->env, &tree);
    store->page_size = tree.ms_psize;
    return SIDEKEY_OK;
}

static sk_status write_first_records(sk_lmdb_store *store, sk_error *err)
{
    MDB_txn *txn;
    SK_TRY(sk_lmdb_check(store, mdb_txn_begin(store->env, NULL, 0, &txn), err));
    sk_status status = sk_lmdb_check(store, mdb_dbi_open(txn, NULL, 0, &store->dbi), err);
    if (!status) status = sk_lmdb_format(store, txn, err);
    if (!status) return sk_lmdb_commit(store, txn, err);
    mdb_txn_abort(txn);
    return status;
}

static sk_status create_store(sk_lmdb_store *store, sk_error *err)
{
    char *path;
    if (asprintf(&path, "%s/" NEW_DATA_FILE, store->path) < 0) return sk_no_memory(err);
    unlink(path);
    sk_status status = open_environment(store, path, MDB_NOSUBDIR | MDB_NOLOCK, err);
    if (!status) status = write_first_records(store, err);
    mdb_env_close(store->env);
    store->env = NULL;
    if (!status && (renameat(AT_FDCWD, path, store->folder, DATA_FILE) || fsync(store->folder)))
        status = sk_fail_errno(err, errno, "create the store %s", store->path);
    if (status) unlink(path);
    free(path);
    return status;
}

/* Makes a new folder's name durable, where its parent may be read. */
static void sync_parent(const char *path)
{
    int folder = open(path, O_PATH | O_CLOEXEC);
    if (folder < 0) return;
    int parent = openat(folder, "..", O_RDONLY | O_CLOEXEC);
    close(folder);
    if (parent < 0) return;
    fsync(parent);
    close(parent);
}

static sk_status make_folders(const char *path, sk_error *err)
{
    char *part = strdup(path);
    if (!part) return sk_no_memory(err);
    sk_status status = SIDEKEY_OK;
    for (size_t end = 1; !status && path[end - 1]; end++) {
        if (path[end] && path[end] != '/') continue;
        part[end] = 0;
        if (mkdir(part, 0777) == 0)
            sync_parent(part);
        else if (errno != EEXIST)
            status = sk_fail_errno(err, errno, "create the folder %s", part);
        part[end] = path[end];
    }
    free(part);
    return status;
}

static sk_status no_store(const char *path, sk_error *err)
{
    return sk_fail(err, SIDEKEY_NOT_FOUND, "there is no store at %s", path);
}

static sk_status open_folder(sk_lmdb_store *store, const char *path, bool must_exist, sk_error *err)
{
    if (!*path) return sk_fail(err, SIDEKEY_INVALID, "the store's folder has no name");
    if (access(path, F_OK) && errno == ENOENT)
        SK_TRY(must_exist ? no_store(path, err) : make_folders(path, err));
    store->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->folder < 0 && errno == ENOTDIR)
        return sk_fail(err, SIDEKEY_INVALID, "%s cannot be a store: it is not a folder", path);
    if (store->folder < 0 || !(store->path = realpath(path, NULL)))
        return sk_fail_errno(err, errno, "open the store %s", path);
    return sk_lmdb_check(store, wait_for_lock(store->folder, &store->base), err);
}

sk_status sk_lmdb_find(sk_lmdb_store *store, const char *path, bool must_exist, sk_error *err)
{
    SK_TRY(open_folder(store, path, must_exist, err));
    if (faccessat(store->folder, DATA_FILE, F_OK, 0) && errno == ENOENT)
        SK_TRY(must_exist ? no_store(path, err) : create_store(store, err));
    struct stat data;
    if (fstatat(store->folder, DATA_FILE, &data, 0)) return sk_lmdb_check(store, errno, err);
    /* LMDB would take an empty file for a new store. */
    if (!S_ISREG(data.st_mode) || !data.st_size) return sk_lmdb_check(store, MDB_INVALID, err);
    store->device = data.st_dev;
    store->inode = data.st_ino;
    return SIDEKEY_OK;
}

/* LMDB would leave the file sparse and write to it through a mapping, which is a SIGBUS on a full
 * disk. Returns an errno value. */
static int allocate_lock_file(const sk_lmdb_store *store)
{
    int file = openat(store->folder, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) return errno;
    struct stat status;
    int code = fstat(file, &status) ? errno : 0;
    if (!code && SK_MIN(status.st_size, status.st_blocks * 512) < LOCK_FILE_SIZE)
        code = posix_fallocate(file, 0, LOCK_FILE_SIZE);
    close(file);
    return code;
}

/* Counts from LMDB's list of free pages, which is database 0. Each value there is a count, then
 * that many page numbers. */
static size_t count_free_pages(MDB_txn *txn, size_t from_page)
{
    MDB_cursor *cursor;
    if (mdb_cursor_open(txn, 0, &cursor)) return 0;
    size_t count = 0;
    for (MDB_val key, value; !mdb_cursor_get(cursor, &key, &value, MDB_NEXT);) {
        for (size_t page, at = sizeof page; at + sizeof page <= value.mv_size; at += sizeof page) {
            memcpy(&page, (const uint8_t *)value.mv_data + at, sizeof page);
            count += page >= from_page;
        }
    }
    mdb_cursor_close(cursor);
    return count;
}

/* Reading a page past the end of the file is a SIGBUS, as after a copy that was cut short. But LMDB
 * itself may leave free pages at the end unwritten, so a short file is padded while we look. */
static sk_status check_length(sk_lmdb_store *store, MDB_txn *txn, sk_error *err)
{
    int file = data_file(store->env);
    MDB_envinfo info;
    mdb_env_info(store->env, &info);
    if (info.me_last_txnid != mdb_txn_id(txn)) return SIDEKEY_OK; /* in use, so not a copy */
    struct stat status;
    if (fstat(file, &status)) return sk_lmdb_check(store, errno, err);
    size_t pages = info.me_last_pgno + 1, present = (size_t)status.st_size / store->page_size;
    if (present >= pages) return SIDEKEY_OK;

    int code = posix_fallocate(file, (off_t)(pages * store->page_size) - 1, 1);
    SK_TRY(sk_lmdb_check(store, code, err));
    if (count_free_pages(txn, present) >= pages - present) return SIDEKEY_OK;
    if (ftruncate(file, status.st_size)) return sk_lmdb_check(store, errno, err);
    return sk_fail(err, SIDEKEY_CORRUPT,
                   "the store %s is damaged: " DATA_FILE " is cut short, at %lld bytes of %zu",
                   store->path, (long long)status.st_size, pages * store->page_size);
}

/* LMDB's own order, only faster. */
static int compare_keys(const MDB_val *a, const MDB_val *b)
{
    return sk_key_compare(sk_lmdb_slice(*a), sk_lmdb_slice(*b));
}

sk_status sk_lmdb_attach(sk_lmdb_store *store, sk_error *err)
{
    SK_TRY(sk_lmdb_check(store, allocate_lock_file(store), err));
    SK_TRY(open_environment(store, store->path, MDB_NOTLS, err));
    flock(store->folder, LOCK_UN);
    SK_TRY(sk_lmdb_check(store, mdb_reader_check(store->env, NULL), err));
    MDB_txn *txn;
    SK_TRY(sk_lmdb_check(store, mdb_txn_begin(store->env, NULL, MDB_RDONLY, &txn), err));
    sk_status status = check_length(store, txn, err);
    if (!status) status = sk_lmdb_check(store, mdb_dbi_open(txn, NULL, 0, &store->dbi), err);
    if (!status) status = sk_lmdb_check(store, mdb_set_compare(txn, store->dbi, compare_keys), err);
    if (!status) status = sk_lmdb_check_format(store, txn, err);
    mdb_txn_abort(txn);
    return status;
}

void sk_lmdb_detach(sk_lmdb_store *store)
{
    mdb_env_close(store->env);
    if (store->folder >= 0) sk_lmdb_unlock(store->folder);
    free(store->path);
}
