/* The entry point, and the SQL functions of docs/sqlite.md. */
#include <stdlib.h>

#include "core/real.h"
#include "host.h"
#include "sql/exact.h"

SQLITE_EXTENSION_INIT1

/* A function's first argument, which is text, and those that follow it. */
typedef struct call {
    host *host;
    sqlite3_context *context;
    const char *text;
    sqlite3_value **rest;
    size_t rest_count;
} call;

/* What a function does. It sets its own result, unless it fails. */
typedef sk_status function(const call *self, sk_error *err);

static sk_status return_text(const call *self, sk_buf *text, sk_error *err)
{
    const char *string = sk_buf_str(text);
    SK_TRY(sk_buf_check(text, err));
    sqlite3_result_text64(self->context, string, text->size, SQLITE_TRANSIENT, SQLITE_UTF8);
    return SIDEKEY_OK;
}

/* ---- sidekey_open(store, option...) ---------------------------------------------------------- */

static sk_status show_listed(size_t *count, host *self, sk_session *session, sk_error *err)
{
    sk_table_list list;
    sk_status status = sk_catalog_list(&list, self->sql.db->catalog, session, err);
    if (!status) status = sk_sql_refresh(&self->sql, session, err);
    for (size_t i = 0; !status && i < list.count; i++)
        status = sk_sql_show(&self->sql, list.tables[i], err);
    *count = list.count;
    sk_table_list_free(&list);
    return status;
}

/* Shows the host the catalog as it is now. */
static sk_status show_tables(size_t *count, host *self, sk_error *err)
{
    sk_session *session;
    memset(self->checked, 0, sizeof self->checked);
    SK_TRY(sk_session_begin(&session, self->sql.db->store, SK_READ, err));
    sk_status status = show_listed(count, self, session, err);
    sk_session_end(session);
    return status;
}

static void log_notice(void *context, const char *message)
{
    (void)context;
    sqlite3_log(SQLITE_NOTICE, "sidekey: %s", message);
}

static sk_status read_option(sidekey_options *options, const char *word, sk_error *err)
{
    static const char TIMEOUT[] = "timeout=";
    double seconds;
    bool overflow;
    if (strcmp(word, "allow-scan") == 0)
        options->scan_limit = SIDEKEY_ANY_SCAN;
    else if (strcmp(word, "wait") == 0)
        options->wait = true;
    else if (strcmp(word, "must-exist") == 0)
        options->must_exist = true;
    else if (strncmp(word, TIMEOUT, strlen(TIMEOUT)) == 0 &&
             sk_real_parse(&seconds, &overflow, sk_slice_str(word + strlen(TIMEOUT))) &&
             seconds >= 0.001 && seconds <= 1e9)
        options->timeout_ms = (uint64_t)(seconds * 1000);
    else
        return sk_fail(err, SIDEKEY_INVALID,
                       "'%s' is no option: there are 'allow-scan', 'wait', 'must-exist' and "
                       "'timeout=SECONDS'",
                       word);
    return SIDEKEY_OK;
}

/* In any other, text would reach the tables in that encoding. */
static bool is_utf8(sqlite3 *connection)
{
    sqlite3_stmt *test;
    const char *text = "SELECT 1 WHERE CAST('a' AS BLOB) <> x'61'";
    bool other =
        !sqlite3_prepare_v2(connection, text, -1, &test, NULL) && sqlite3_step(test) == SQLITE_ROW;
    sqlite3_finalize(test);
    return !other;
}

static void close_store(host *self)
{
    sidekey_sql_close(self->own);
    sidekey_close(self->sql.db);
    free(self->store);
    self->own = NULL;
    self->sql.db = NULL;
    self->store = NULL;
}

static sk_status open_store(host *self, const char *store, const sidekey_options *options,
                            sk_error *err)
{
    if (!is_utf8(self->sql.connection))
        return sk_fail(err, SIDEKEY_INVALID, "Sidekey needs a database whose encoding is UTF-8");
    self->store = strdup(store);
    sk_status status =
        self->store ? sidekey_open(&self->sql.db, store, options, err) : sk_no_memory(err);
    if (!status) status = sidekey_sql_open(&self->own, self->sql.db, err);
    if (status) close_store(self);
    return status;
}

static sk_status check_same(const host *self, const char *store, const sidekey_options *options,
                            sk_error *err)
{
    const sidekey_options *first = &self->sql.db->options;
    if (strcmp(self->store, store) == 0 && first->scan_limit == options->scan_limit &&
        first->wait == options->wait && first->timeout_ms == options->timeout_ms)
        return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "this connection has opened %s, and cannot change its store or its options",
                   self->store);
}

static sk_status check_committed(const host *self, sk_error *err)
{
    const sk_table *target = self->transaction.stmt.target;
    if (!target) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "a transaction is writing table %s: commit it first",
                   target->name);
}

static sk_status open_function(const call *self, sk_error *err)
{
    sidekey_options options = {.size = sizeof options, .notice = log_notice};
    for (size_t i = 0; i < self->rest_count; i++) {
        const char *word = (const char *)sqlite3_value_text(self->rest[i]);
        SK_TRY(read_option(&options, word ? word : "", err));
    }
    size_t count;
    SK_TRY(check_committed(self->host, err));
    SK_TRY(self->host->store ? check_same(self->host, self->text, &options, err)
                             : open_store(self->host, self->text, &options, err));
    SK_TRY(show_tables(&count, self->host, err));
    sqlite3_result_int64(self->context, (sqlite3_int64)count);
    return SIDEKEY_OK;
}

/* ---- sidekey_exec(statements, parameter...) and sidekey_explain(statement, parameter...) ----- */

static sk_status check_open(const host *self, sk_error *err)
{
    if (self->store) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "no store is open: first SELECT sidekey_open(store)");
}

static sk_status bind(sidekey_stmt *stmt, const call *self, sk_error *err)
{
    sk_value *values = calloc(self->rest_count + 1, sizeof *values);
    if (!values) return sk_no_memory(err);
    for (size_t i = 0; i < self->rest_count; i++)
        values[i] = sk_value_from_sql(self->rest[i]);
    sk_status status = sidekey_bind(stmt, values, self->rest_count, err);
    free(values);
    return status;
}

static sk_status run(int64_t *changes, sidekey_stmt *stmt, const call *self, sk_error *err)
{
    if (stmt->column_count)
        return sk_fail(err, SIDEKEY_INVALID,
                       "sidekey_exec() cannot return rows: run a query as it is");
    const sk_value *row;
    size_t tables;
    SK_TRY(bind(stmt, self, err));
    SK_TRY(sidekey_step(&row, stmt, err));
    *changes += SK_MAX(sidekey_changes(stmt), 0);
    if (stmt->ddl.kind != SK_DDL_CREATE_TABLE && stmt->ddl.kind != SK_DDL_DROP_TABLE)
        return SIDEKEY_OK;
    return show_tables(&tables, self->host, err);
}

static sk_status exec_function(const call *self, sk_error *err)
{
    SK_TRY(check_open(self->host, err));
    SK_TRY(check_committed(self->host, err)); /* it may hold the lock that this would wait for */
    int64_t changes = 0;
    for (const char *rest = self->text; *rest;) {
        sidekey_stmt *stmt;
        const char *text = rest;
        rest = ""; /* with parameters, there may be only one statement */
        SK_TRY(sidekey_prepare(&stmt, self->rest_count ? NULL : &rest, self->host->own, text, err));
        sk_status status = stmt ? run(&changes, stmt, self, err) : SIDEKEY_OK;
        sidekey_stmt_close(stmt);
        SK_TRY(status);
    }
    sqlite3_result_int64(self->context, changes);
    return SIDEKEY_OK;
}

static sk_status add_plan(sk_buf *plan, sidekey_stmt *stmt, const call *self, sk_error *err)
{
    if (stmt->explain != SK_EXPLAIN)
        return sk_fail(err, SIDEKEY_INVALID, "sidekey_explain() takes a statement without ANALYZE");
    if (self->rest_count) SK_TRY(bind(stmt, self, err));
    for (const sk_value *row;;) {
        SK_TRY(sidekey_step(&row, stmt, err));
        if (!row) return return_text(self, plan, err);
        if (plan->size) sk_buf_add_byte(plan, '\n');
        sk_buf_add(plan, row->as.bytes);
    }
}

static sk_status explain_function(const call *self, sk_error *err)
{
    SK_TRY(check_open(self->host, err));
    char *text = sqlite3_mprintf("EXPLAIN %s", self->text);
    if (!text) return sk_no_memory(err);
    sidekey_stmt *stmt;
    sk_buf plan = {0};
    sk_status status = sidekey_prepare(&stmt, NULL, self->host->own, text, err);
    if (!status) status = add_plan(&plan, stmt, self, err);
    sidekey_stmt_close(stmt);
    sk_buf_free(&plan);
    sqlite3_free(text);
    return status;
}

/* ---- sidekey_exact(statement) ---------------------------------------------------------------- */

static sk_status exact_function(const call *self, sk_error *err)
{
    SK_TRY(check_open(self->host, err));
    sk_buf exact = {0};
    sk_status status = host_correct(&exact, self->host, self->text, err);
    if (!exact.size) sk_buf_add_str(&exact, self->text);
    if (!status) status = return_text(self, &exact, err);
    sk_buf_free(&exact);
    return status;
}

/* ---- Loading --------------------------------------------------------------------------------- */

static const struct {
    const char *name;
    int arguments; /* -1 for any number */
    function *work;
} FUNCTIONS[] = {
    {"sidekey_open", -1, open_function},
    {"sidekey_exec", -1, exec_function},
    {"sidekey_explain", -1, explain_function},
    {"sidekey_exact", 1, exact_function},
};

typedef struct binding {
    host *host;
    function *work;
} binding;

/* All that the extension keeps for one connection. */
typedef struct loaded {
    binding bindings[SK_COUNT(FUNCTIONS)];
    host host;
} loaded;

static void dispatch(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const binding *bound = sqlite3_user_data(context);
    const char *text = count ? (const char *)sqlite3_value_text(arguments[0]) : NULL;
    sk_error err;
    sk_status status =
        text ? bound->work(&(call){bound->host, context, text, arguments + 1, (size_t)count - 1},
                           &err)
             : sk_fail(&err, SIDEKEY_INVALID, "the function's first argument is missing or NULL");
    if (!status) return;
    sqlite3_result_error(context, err.message, -1);
    sqlite3_result_error_code(context, host_code(&err));
}

/* The host has rolled back, and closed every cursor. */
static void unload(void *state)
{
    close_store(&((loaded *)state)->host);
    free(state);
}

static int load(sqlite3 *connection)
{
    loaded *state = calloc(1, sizeof *state);
    if (!state) return SQLITE_NOMEM;
    state->host.sql.connection = connection;
    state->host.sql.module = &host_module;
    int code = SQLITE_OK;
    for (size_t i = 0; !code && i < SK_COUNT(FUNCTIONS); i++) { /* the first owns the state */
        state->bindings[i] = (binding){&state->host, FUNCTIONS[i].work};
        code = sqlite3_create_function_v2(connection, FUNCTIONS[i].name, FUNCTIONS[i].arguments,
                                          SQLITE_UTF8 | SQLITE_DIRECTONLY, &state->bindings[i],
                                          dispatch, NULL, NULL, i ? NULL : unload);
    }
    return code ? code : sk_exact_register(connection);
}

static bool is_loaded(sqlite3 *connection)
{
    sqlite3_stmt *test;
    int code = sqlite3_prepare_v2(connection, "SELECT sidekey_exact('')", -1, &test, NULL);
    sqlite3_finalize(test);
    return code == SQLITE_OK;
}

/* SQLite derives this name from that of the file. */
SIDEKEY_API int sqlite3_sidekeysqlite_init(sqlite3 *connection, char **message,
                                           const sqlite3_api_routines *api);

int sqlite3_sidekeysqlite_init(sqlite3 *connection, char **message, const sqlite3_api_routines *api)
{
    enum { OLDEST = 3038000 }; /* the first that hands over IN lists and constants */
    static const sqlite3_api_routines *_Atomic first;
    const sqlite3_api_routines *earlier = NULL;
    if (api->libversion_number() < OLDEST) {
        *message = api->mprintf("Sidekey needs SQLite 3.38 or later, not %s", api->libversion());
        return SQLITE_ERROR;
    }
    if (!atomic_compare_exchange_strong(&first, &earlier, api) && earlier != api) {
        *message = api->mprintf("another copy of SQLite in this process has loaded Sidekey");
        return SQLITE_ERROR;
    }
    SQLITE_EXTENSION_INIT2(api)
    return is_loaded(connection) ? SQLITE_OK : load(connection);
}
