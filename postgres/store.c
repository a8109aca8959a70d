/* The stores that this backend has open, and how their work is cancelled and fails. */
#include "fdw.h"

#include <signal.h>

#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <storage/ipc.h>
#include <utils/memutils.h>

/* ---- Cancelling ------------------------------------------------------------------------------ */

/* Sidekey watches this flag, and returns. Only then may PostgreSQL act on its own. A cancel request
 * and statement_timeout both arrive as SIGINT. */
static atomic_bool interrupted;
static pqsigfunc on_cancel, on_terminate;

static void note_signal(int number)
{
    (number == SIGINT ? on_cancel : on_terminate)(number);
    interrupted = true;
}

static void watch_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    on_cancel = pqsignal(SIGINT, note_signal);
    on_terminate = pqsignal(SIGTERM, note_signal);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void fdw_heed_interrupts(void)
{
    if (interrupted) interrupted = false;
    CHECK_FOR_INTERRUPTS();
}

static bool may_go_on(void *context, const sidekey_progress *progress)
{
    (void)context, (void)progress;
    return !interrupted;
}

/* ---- Errors ---------------------------------------------------------------------------------- */

/* None is of class 08, for which a pool would drop a sound connection to PostgreSQL. */
static const int CODES[] = {
    [SIDEKEY_INVALID] = ERRCODE_DATA_EXCEPTION,
    [SIDEKEY_NOT_FOUND] = ERRCODE_UNDEFINED_OBJECT,
    [SIDEKEY_EXISTS] = ERRCODE_UNIQUE_VIOLATION,
    [SIDEKEY_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
    [SIDEKEY_NO_MEMORY] = ERRCODE_OUT_OF_MEMORY,
    [SIDEKEY_FULL] = ERRCODE_DISK_FULL,
    [SIDEKEY_IO] = ERRCODE_IO_ERROR,
    [SIDEKEY_CORRUPT] = ERRCODE_DATA_CORRUPTED,
    [SIDEKEY_CANCELLED] = ERRCODE_QUERY_CANCELED,
    [SIDEKEY_UNAVAILABLE] = ERRCODE_FDW_UNABLE_TO_ESTABLISH_CONNECTION,
    [SIDEKEY_OUTCOME_UNKNOWN] = ERRCODE_T_R_STATEMENT_COMPLETION_UNKNOWN,
};

void fdw_raise(const sk_error *err)
{
    const char *message = err->message; /* which may have been cut within a character */
    int size = pg_encoding_verifymbstr(PG_UTF8, message, (int)strlen(message));
    /* Before an error, PostgreSQL's own says who cancelled. But it would hide a write's fate. */
    if (err->status != SIDEKEY_OUTCOME_UNKNOWN) fdw_heed_interrupts();
    ereport(ERROR, errcode(CODES[err->status]), errmsg("%.*s", size, message),
            err->status == SIDEKEY_LIMIT && strstr(message, "--allow-scan")
                ? errhint("Here, SET sidekey.allow_scan = on allows it.")
                : 0);
}

void fdw_on_reset(MemoryContextCallbackFunction release, void *argument)
{
    MemoryContextCallback *callback = palloc_object(MemoryContextCallback);
    *callback = (MemoryContextCallback){release, argument};
    MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
}

static void free_arena(void *arena)
{
    sk_arena_free(arena);
}

sk_arena *fdw_new_arena(void)
{
    sk_arena *arena = palloc0_object(sk_arena);
    fdw_on_reset(free_arena, arena);
    return arena;
}

/* ---- Stores ---------------------------------------------------------------------------------- */

typedef struct open_store {
    struct open_store *next;
    sidekey_db *db;
    char name[];
} open_store;

static open_store *open_stores;

/* Closing lets the last entries be settled. */
static void close_stores(int code, Datum unused)
{
    (void)code, (void)unused;
    for (; open_stores; open_stores = open_stores->next)
        sidekey_close(open_stores->db);
}

static sidekey_db *open_anew(fdw_server server)
{
    if (GetDatabaseEncoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("Sidekey needs a database with the encoding UTF8, not %s",
                       GetDatabaseEncodingName()));
    if (!on_cancel) {
        watch_signals();
        on_proc_exit(close_stores, 0);
    }
    size_t size = strlen(server.store) + 1;
    open_store *added = MemoryContextAlloc(TopMemoryContext, sizeof *added + size);
    sidekey_options options = {.size = sizeof options,
                               .must_exist = true,
                               .progress = may_go_on,
                               .timeout_ms = server.timeout_ms,
                               .scan_limit = server.scan_limit};
    sk_error err;
    if (sidekey_open(&added->db, server.store, &options, &err)) {
        pfree(added);
        fdw_raise(&err);
    }
    added->db->store->cancelled = &interrupted;
    memcpy(added->name, server.store, size);
    added->next = open_stores;
    open_stores = added;
    return added->db;
}

sidekey_db *fdw_open_store(List *server_options)
{
    fdw_server server = fdw_read_server(server_options);
    fdw_heed_interrupts();
    for (const open_store *each = open_stores; each; each = each->next)
        if (strcmp(each->name, server.store) == 0 &&
            each->db->options.timeout_ms == server.timeout_ms &&
            each->db->options.scan_limit == server.scan_limit)
            return each->db;
    return open_anew(server);
}
