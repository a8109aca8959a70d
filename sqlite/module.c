/* The virtual table as the host sees it: src/sql's, with a statement stood in before each call, and
 * any failure handed to the host after it. */
#include <stdlib.h>

#include "host.h"
#include "sql/scan.h"

/* The open cursors of one run of a statement. They share a snapshot, and join in batches. */
typedef struct reading {
    sidekey_stmt stmt;
    uint64_t moment;
    struct reading *next;
} reading;

int host_code(const sk_error *err)
{
    return err->status == SIDEKEY_EXISTS ? SQLITE_CONSTRAINT : SQLITE_ERROR;
}

/* Takes an SQLite code, or a status. */
static int report(sqlite3_vtab *vtab, int failed)
{
    sk_error *failure = &host_of(vtab)->sql.failure;
    int code = failed;
    if (failed && failure->status) {
        code = host_code(failure);
        sqlite3_free(vtab->zErrMsg);
        vtab->zErrMsg = sqlite3_mprintf("%s", failure->message);
    }
    failure->status = SIDEKEY_OK;
    return code;
}

/* ---- Preparing ------------------------------------------------------------------------------- */

/* The views and triggers of a database file may be a stranger's. */
static int connect(sqlite3 *connection, void *shown, int count, const char *const *arguments,
                   sqlite3_vtab **vtab, char **message)
{
    sqlite3_vtab_config(connection, SQLITE_VTAB_DIRECTONLY);
    return sk_vtab_module.xConnect(connection, shown, count, arguments, vtab, message);
}

/* A table that is gone fails once it is read. */
static sk_status renew(sk_shown *shown)
{
    sk_session *session;
    sk_error err;
    bool gone;
    sk_status status = sk_session_begin(&session, shown->sql->db->store, SK_READ, &err);
    if (!status) status = sk_shown_renew(&gone, shown, session, &err);
    if (status) shown->sql->failure = err;
    sk_session_end(session);
    return status;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    sk_shown *shown = ((sk_vtab *)vtab)->shown;
    if (renew(shown)) return report(vtab, SQLITE_ERROR);
    /* An UPDATE claims to use every column, those for paging included. */
    sidekey_stmt stmt = {.sql = shown->sql, .pages = info->colUsed != UINT64_MAX};
    shown->sql->current = &stmt;
    int code = sk_vtab_best_index(vtab, info);
    shown->sql->current = NULL;
    return report(vtab, code);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static sk_status find_reading(reading **found, host *self, const sk_table *table, sk_error *err)
{
    const sk_table *target;
    SK_TRY(running_check(self, table, err));
    SK_TRY(transaction_admit(&target, self, table, err));
    uint64_t moment = running_moment(self);
    for (*found = self->readings; *found; *found = (*found)->next)
        if ((*found)->moment == moment && (*found)->stmt.target == target) return SIDEKEY_OK;

    *found = malloc(sizeof **found);
    if (!*found) return sk_no_memory(err);
    sidekey_stmt stmt = {.sql = &self->sql,
                         .target = target ? sk_table_retain(target) : NULL,
                         .guarded = target && self->transaction.stmt.guarded,
                         .scan = {sk_db_scan_limit(self->sql.db)}};
    **found = (reading){stmt, moment, self->readings};
    self->readings = *found;
    return SIDEKEY_OK;
}

static void end_if_idle(host *self, reading *idle)
{
    if (idle->stmt.scans) return;
    reading **link = &self->readings;
    while (*link != idle)
        link = &(*link)->next;
    *link = idle->next;
    sk_session_end(idle->stmt.session);
    sk_table_release(idle->stmt.target);
    sk_buf_free(&idle->stmt.awaited);
    free(idle);
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    host *self = host_of(vtab);
    reading *run;
    if (find_reading(&run, self, ((sk_vtab *)vtab)->shown->table, &self->sql.failure))
        return report(vtab, SQLITE_ERROR);
    self->sql.current = &run->stmt;
    int code = sk_scan_open(vtab, cursor);
    end_if_idle(self, run);
    return report(vtab, code);
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    host *self = host_of(cursor->pVtab);
    reading *run = (reading *)((sk_sql_scan *)cursor)->stmt;
    int code = sk_scan_close(cursor);
    end_if_idle(self, run);
    return code;
}

static int filter(sqlite3_vtab_cursor *cursor, int site, const char *pushdown, int count,
                  sqlite3_value **arguments)
{
    return report(cursor->pVtab, sk_scan_filter(cursor, site, pushdown, count, arguments));
}

static int next(sqlite3_vtab_cursor *cursor)
{
    return report(cursor->pVtab, sk_scan_next(cursor));
}

static int column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int number)
{
    return report(cursor->pVtab, sk_scan_column(cursor, context, number));
}

/* ---- Writing --------------------------------------------------------------------------------- */

static int begin(sqlite3_vtab *vtab)
{
    return report(vtab, transaction_begin(vtab));
}

static int update(sqlite3_vtab *vtab, int count, sqlite3_value **arguments, sqlite3_int64 *rowid)
{
    (void)rowid;
    return report(vtab, transaction_add(vtab, count, arguments));
}

static int save(sqlite3_vtab *vtab, int savepoint)
{
    return report(vtab, transaction_save(vtab, savepoint));
}

static int undo(sqlite3_vtab *vtab, int savepoint)
{
    transaction_undo(vtab, savepoint);
    return SQLITE_OK;
}

/* This is xSync, since SQLite ignores a failure of xCommit. */
static int commit(sqlite3_vtab *vtab)
{
    return report(vtab, transaction_commit(vtab));
}

static int end(sqlite3_vtab *vtab)
{
    transaction_end(&host_of(vtab)->transaction);
    return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *vtab)
{
    return sk_vtab_module.xDisconnect(vtab);
}

const sqlite3_module host_module = {
    .iVersion = 2,
    .xConnect = connect,
    .xDisconnect = disconnect,
    .xBestIndex = best_index,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = sk_scan_eof,
    .xColumn = column,
    .xBegin = begin,
    .xUpdate = update,
    .xSavepoint = save,
    .xRollbackTo = undo,
    .xSync = commit,
    .xCommit = end,
    .xRollback = end,
};
