/* An SQLite connection, and the tables that it has been shown.
 *
 * Each table is an eponymous virtual table: a module of the same name. It is registered when a
 * statement first fails for want of it, and withdrawn when the catalog no longer has it. */
#include <stdlib.h>

#include "sql/exact.h"
#include "sql/sql.h"

enum { MAX_STATEMENT = 64 << 20 };

static sk_shown *find_shown(const sidekey_sql *sql, const char *name)
{
    sk_shown *shown = sql->shown;
    while (shown && !sk_same_name(shown->table->name, name))
        shown = shown->next;
    return shown;
}

/* ---- What a statement does ------------------------------------------------------------------- */

static const sk_table *note_table(sidekey_stmt *stmt, const sk_table *table)
{
    const sk_table *const *tables = (const sk_table *const *)stmt->tables.data;
    for (size_t i = 0; i < stmt->tables.size / sizeof *tables; i++)
        if (tables[i]->stored.id == table->stored.id) return tables[i];
    sk_buf_add(&stmt->tables, sk_slice_of(&table, sizeof table));
    return stmt->tables.failed ? NULL : sk_table_retain(table);
}

void sk_sql_forget_tables(sidekey_stmt *stmt)
{
    const sk_table *const *tables = (const sk_table *const *)stmt->tables.data;
    for (size_t i = 0; i < stmt->tables.size / sizeof *tables; i++)
        sk_table_release(tables[i]);
    sk_buf_free(&stmt->tables);
    stmt->target = NULL;
}

sk_status sk_stmt_assign(sidekey_stmt *stmt, const char *name, sk_error *err)
{
    size_t column;
    SK_TRY(sk_table_find_column(&column, stmt->target, name, err));
    sk_columns_add(&stmt->assigned, column);
    if (stmt->target->columns[column].source != SIDEKEY_GENERATED) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "column %s is generated, and cannot be set", name);
}

/* SQLite's authorizer is the one place that tells which columns an UPDATE sets. */
static int observe(void *context, int action, const char *name, const char *column_name,
                   const char *database, const char *trigger)
{
    (void)database, (void)trigger;
    sidekey_sql *sql = context;
    sidekey_stmt *stmt = sql->current;
    bool writes = action == SQLITE_INSERT || action == SQLITE_UPDATE || action == SQLITE_DELETE;
    const sk_shown *shown = writes || action == SQLITE_READ ? find_shown(sql, name) : NULL;
    if (!shown || !stmt) return SQLITE_OK;
    const sk_table *table = note_table(stmt, shown->table);
    if (!table) {
        (void)sk_no_memory(&sql->failure);
        return SQLITE_DENY;
    }
    if (writes) stmt->target = table;
    stmt->changes_rows |= action == SQLITE_UPDATE || action == SQLITE_DELETE;
    if (action == SQLITE_READ)
        stmt->pages |= sk_same_name(column_name, "_cursor") || sk_same_name(column_name, "_after");
    if (action != SQLITE_UPDATE) return SQLITE_OK;
    return sk_stmt_assign(stmt, column_name, &sql->failure) ? SQLITE_DENY : SQLITE_OK;
}

/* ---- Showing tables -------------------------------------------------------------------------- */

/* SQLite calls this once no statement uses the module any more. */
static void free_shown(void *module_data)
{
    sk_shown *shown = module_data;
    sk_table_release(shown->table);
    free(shown);
}

sk_status sk_sql_show(sidekey_sql *sql, const sk_table *table, sk_error *err)
{
    if (find_shown(sql, table->name)) return SIDEKEY_OK;
    sk_shown *shown = malloc(sizeof *shown);
    if (!shown) return sk_no_memory(err);
    *shown = (sk_shown){sql->shown, sql, sk_table_retain(table)};
    if (sqlite3_create_module_v2(sql->connection, table->name, sql->module, shown, free_shown))
        return sk_no_memory(err);
    sql->shown = shown;
    return SIDEKEY_OK;
}

static sk_status show_named(sidekey_sql *sql, sk_session *session, const char *name, sk_error *err)
{
    const sk_table *table;
    SK_TRY(sk_catalog_find(&table, sql->db->catalog, session, name, err));
    sk_status status = sk_sql_show(sql, table, err);
    sk_table_release(table);
    return status;
}

sk_status sk_shown_renew(bool *gone, sk_shown *shown, sk_session *session, sk_error *err)
{
    const sk_table *table;
    sk_status status =
        sk_catalog_find(&table, shown->sql->db->catalog, session, shown->table->name, err);
    if (status && status != SIDEKEY_NOT_FOUND) return status;
    *gone = status || sk_check_same_table(shown->table, table, err);
    sk_table_release(*gone ? table : shown->table);
    if (!*gone) shown->table = table;
    return SIDEKEY_OK;
}

static void withdraw(sk_shown **link)
{
    const sk_shown *shown = *link;
    *link = shown->next;
    const sk_table *table = sk_table_retain(shown->table); /* `shown` may go with the module */
    sqlite3_create_module(shown->sql->connection, table->name, NULL, NULL);
    sk_table_release(table);
}

sk_status sk_sql_refresh(sidekey_sql *sql, sk_session *session, sk_error *err)
{
    for (sk_shown **link = &sql->shown; *link;) {
        bool gone;
        SK_TRY(sk_shown_renew(&gone, *link, session, err));
        if (gone)
            withdraw(link);
        else
            link = &(*link)->next;
    }
    return SIDEKEY_OK;
}

static sk_status prepare(sqlite3_stmt **prepared, const char **rest, sidekey_stmt *stmt,
                         sk_session *session, const char *text, sk_error *err)
{
    static const char MISSING[] = "no such table: ";
    sidekey_sql *sql = stmt->sql;
    SK_TRY(sk_sql_refresh(sql, session, err));
    for (;;) {
        sk_sql_forget_tables(stmt);
        sk_buf_clear(&stmt->sites);
        sql->failure.status = SIDEKEY_OK;
        if (!sqlite3_prepare_v2(sql->connection, text, -1, prepared, rest)) return SIDEKEY_OK;
        const char *message = sqlite3_errmsg(sql->connection);
        size_t skip = strlen(MISSING);
        if (strncmp(message, MISSING, skip) != 0 || find_shown(sql, message + skip))
            return sk_sql_failure(sql, err);
        SK_TRY(show_named(sql, session, message + skip, err));
    }
}

sk_status sk_sql_prepare(sqlite3_stmt **prepared, const char **rest, sidekey_stmt *stmt,
                         const char *text, sk_error *err)
{
    sidekey_sql *sql = stmt->sql;
    sk_session *session;
    SK_TRY(sk_session_begin(&session, sql->db->store, SK_READ, err));
    sql->current = stmt;
    sk_status status = prepare(prepared, rest, stmt, session, text, err);
    sql->current = NULL;
    sk_session_end(session);
    return status;
}

/* ---- The connection -------------------------------------------------------------------------- */

sk_status sk_sql_failure(sidekey_sql *sql, sk_error *err)
{
    if (sql->failure.status) {
        *err = sql->failure;
        return err->status;
    }
    const char *message = sqlite3_errmsg(sql->connection);
    switch (sqlite3_errcode(sql->connection)) {
    case SQLITE_NOMEM: return sk_no_memory(err);
    case SQLITE_INTERRUPT: return sk_fail(err, SIDEKEY_CANCELLED, "interrupted");
    case SQLITE_TOOBIG: return sk_fail(err, SIDEKEY_LIMIT, "%s", message);
    case SQLITE_FULL: return sk_fail(err, SIDEKEY_FULL, "the disk for temporary files is full");
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR: return sk_fail(err, SIDEKEY_IO, "a temporary file: %s", message);
    default:
        return sk_fail(err, strncmp(message, "no such ", 8) ? SIDEKEY_INVALID : SIDEKEY_NOT_FOUND,
                       "%s", message);
    }
}

static int is_cancelled(void *context)
{
    return ((sidekey_sql *)context)->cancelled;
}

/* SQLite calls this for a MATCH that it could not hand to the table. */
static void refuse_match(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count, (void)arguments;
    sqlite3_result_error(context,
                         "MATCH works only as a condition `column MATCH text` of a WHERE or an ON, "
                         "joined to the others by AND. For OR use UNION, and for NOT use NOT IN",
                         -1);
}

static int configure(sidekey_sql *sql)
{
    static const char *const KEPT_MODULES[] = {"json_each", "json_tree", NULL};
    enum { STEPS_BETWEEN_CHECKS = 10000 };
    sqlite3 *connection = sql->connection;
    sqlite3_drop_modules(connection, (const char **)KEPT_MODULES);
    sqlite3_limit(connection, SQLITE_LIMIT_SQL_LENGTH, MAX_STATEMENT);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    /* A misspelt "name" is an error, not a string. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    /* Binding a parameter never prepares the statement again. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    sqlite3_progress_handler(connection, STEPS_BETWEEN_CHECKS, is_cancelled, sql);
    sqlite3_set_authorizer(connection, observe, sql);
    int code = sqlite3_create_function(connection, "match", 2, SQLITE_UTF8, NULL, refuse_match,
                                       NULL, NULL);
    return code ? code : sk_exact_register(connection);
}

sidekey_status sidekey_sql_open(sidekey_sql **out, sidekey_db *db, sidekey_error *err)
{
    *out = NULL;
    sidekey_sql *sql = calloc(1, sizeof *sql);
    if (!sql) return sk_no_memory(err);
    sql->db = db;
    sql->module = &sk_vtab_module;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(":memory:", &sql->connection, flags, NULL) || configure(sql)) {
        sidekey_sql_close(sql);
        return sk_no_memory(err);
    }
    *out = sql;
    return SIDEKEY_OK;
}

void sidekey_sql_close(sidekey_sql *sql)
{
    if (!sql) return;
    sqlite3_close(sql->connection);
    free(sql);
}

void sidekey_interrupt(sidekey_sql *sql)
{
    sql->cancelled = true;
}

bool sidekey_complete(const char *text)
{
    return sqlite3_complete(text);
}
