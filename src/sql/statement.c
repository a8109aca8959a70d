/* Runs a prepared statement. */
#include <stdlib.h>

#include "index/define.h"
#include "index/protocol.h"
#include "sql/sql.h"
#include "store/cluster.h"

/* So that SET n = n + 1 loses nothing, a statement that writes takes the store's lock before it
 * reads. A cluster has none. There each change is guarded by the row that it was computed from, and
 * the statement runs again for the rows that turn out to have changed. */
static sk_status begin_run(sidekey_stmt *stmt, sk_error *err)
{
    sidekey_db *db = stmt->sql->db;
    stmt->running = true;
    stmt->sql->cancelled = false;
    stmt->scan = (sk_scan_budget){sk_db_scan_limit(db)};
    if (!stmt->target || stmt->explain == SK_EXPLAIN) return SIDEKEY_OK;
    stmt->changes = 0;
    stmt->guarded = stmt->changes_rows && db->store->ops->cluster;
    sk_buf_clear(&stmt->redo);
    SK_TRY(sk_writer_init(&stmt->writer, db, stmt->target, err));
    return sk_writer_lock(&stmt->writer, err);
}

static void end_reads(sidekey_stmt *stmt)
{
    sqlite3_reset(stmt->prepared);
    sk_session_end(stmt->session);
    stmt->session = NULL;
    sk_buf_clear(&stmt->awaited);
}

static void end_run(sidekey_stmt *stmt)
{
    if (!stmt->running) return;
    end_reads(stmt);
    if (stmt->writer.table) sk_writer_free(&stmt->writer);
    stmt->running = false;
}

sk_status sk_sql_refuse_sort(sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID,
                   "to page with _cursor and _after, ORDER BY must name plain columns of that "
                   "table, with no expression, COLLATE, NULLS LAST or GROUP BY");
}

static sk_status step(bool *found, sidekey_stmt *stmt, sk_error *err)
{
    sidekey_sql *sql = stmt->sql;
    sql->current = stmt;
    sql->failure.status = SIDEKEY_OK;
    int code = sqlite3_step(stmt->prepared);
    sql->current = NULL;
    *found = code == SQLITE_ROW;
    if (!*found) return code == SQLITE_DONE ? SIDEKEY_OK : sk_sql_failure(sql, err);
    if (stmt->pages_directly && sqlite3_stmt_status(stmt->prepared, SQLITE_STMTSTATUS_SORT, false))
        return sk_sql_refuse_sort(err);
    return SIDEKEY_OK;
}

/* ---- Writes ---------------------------------------------------------------------------------- */

static int compare_keys(const void *a, const void *b)
{
    return sk_slice_compare(*(const sk_slice *)a, *(const sk_slice *)b);
}

bool sk_stmt_may_change(const sidekey_stmt *stmt, sk_slice key)
{
    return !stmt->redo.size ||
           bsearch(&key, stmt->redo.data, stmt->redo.size / sizeof key, sizeof key, compare_keys);
}

/* Limits the next run to the rows that the last commit left alone. */
static sk_status plan_redo(sidekey_stmt *stmt, sk_error *err)
{
    sk_buf conflicts = stmt->writer.conflicts;
    stmt->writer.conflicts = stmt->redo_keys;
    stmt->redo_keys = conflicts;
    sk_buf_clear(&stmt->redo);
    sk_slice key;
    for (sk_slice keys = sk_buf_slice(&conflicts); sk_take_sized(&key, &keys);)
        sk_buf_add(&stmt->redo, sk_slice_of(&key, sizeof key));
    stmt->scan.used = 0;
    SK_TRY(sk_buf_check(&stmt->redo, err));
    return sk_writer_lock(&stmt->writer, err);
}

static sk_status write_rows(sidekey_stmt *stmt, sk_error *err)
{
    sidekey_db *db = stmt->sql->db;
    uint64_t started = 0;
    for (unsigned tries = 1;; tries++) {
        bool found;
        SK_TRY(step(&found, stmt, err));
        end_reads(stmt); /* first, so that the store can reuse what the snapshot held */
        sidekey_outcome outcome;
        sk_status status = sk_writer_commit(&outcome, &stmt->writer, SIDEKEY_APPLY_NONE, err);
        stmt->changes += (int64_t)outcome.applied;
        if (status || !stmt->writer.conflicts.size) return status;
        if (tries == 1 || outcome.applied) started = db->store->ops->cluster->steady_ms(db->store);
        SK_TRY(sk_back_off(db, tries, started, err));
        SK_TRY(plan_redo(stmt, err));
    }
}

/* ---- Stepping -------------------------------------------------------------------------------- */

sk_status sk_stmt_advance(bool *found, sidekey_stmt *stmt, sk_error *err)
{
    *found = false;
    sk_status status = stmt->running ? SIDEKEY_OK : begin_run(stmt, err);
    if (!status) status = stmt->writer.table ? write_rows(stmt, err) : step(found, stmt, err);
    if (status && stmt->changes > 0)
        sk_error_prefix(err, "stopped after changing %lld rows", (long long)stmt->changes);
    if (status || !*found) end_run(stmt);
    return status;
}

sidekey_status sidekey_step(const sidekey_value **row, sidekey_stmt *stmt, sidekey_error *err)
{
    *row = NULL;
    if (!stmt->prepared) return sk_define(stmt->sql->db, &stmt->ddl, err);
    if (stmt->explain) return sk_explain_step(row, stmt, err);
    bool found;
    SK_TRY(sk_stmt_advance(&found, stmt, err));
    if (!found) return SIDEKEY_OK;
    for (size_t i = 0; i < stmt->column_count; i++)
        stmt->row[i] = sk_value_from_sql(sqlite3_column_value(stmt->prepared, (int)i));
    *row = stmt->row;
    return SIDEKEY_OK;
}

static int bind(sqlite3_stmt *prepared, int number, const sk_value *value)
{
    switch (value->kind) {
    case SIDEKEY_NULL: return sqlite3_bind_null(prepared, number);
    case SIDEKEY_BOOLEAN:
    case SIDEKEY_INTEGER: return sqlite3_bind_int64(prepared, number, value->as.integer);
    case SIDEKEY_DOUBLE: return sqlite3_bind_double(prepared, number, value->as.real);
    default: break;
    }
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_slice bytes = sidekey_format(buffer, value);
    const char *data = bytes.size ? (const char *)bytes.data : "";
    if (value->kind == SIDEKEY_BLOB)
        return sqlite3_bind_blob64(prepared, number, data, bytes.size, SQLITE_TRANSIENT);
    return sqlite3_bind_text64(prepared, number, data, bytes.size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

sidekey_status sidekey_bind(sidekey_stmt *stmt, const sidekey_value *values, size_t count,
                            sidekey_error *err)
{
    end_run(stmt);
    stmt->reported = 0;
    int expected = sqlite3_bind_parameter_count(stmt->prepared);
    if (count != (size_t)expected)
        return sk_fail(err, SIDEKEY_INVALID, "the statement has %d parameters, not %zu", expected,
                       count);
    stmt->sql->failure.status = SIDEKEY_OK;
    for (int i = 0; i < expected; i++)
        if (bind(stmt->prepared, i + 1, &values[i])) return sk_sql_failure(stmt->sql, err);
    return SIDEKEY_OK;
}

size_t sidekey_columns(const sidekey_result_column **columns, const sidekey_stmt *stmt)
{
    *columns = stmt->columns;
    return stmt->column_count;
}

int64_t sidekey_changes(const sidekey_stmt *stmt)
{
    return stmt->explain ? -1 : stmt->changes;
}

void sidekey_stmt_close(sidekey_stmt *stmt)
{
    if (!stmt) return;
    end_run(stmt);
    sqlite3_finalize(stmt->prepared);
    sk_sql_forget_tables(stmt);
    sk_buf_free(&stmt->awaited);
    sk_buf_free(&stmt->redo_keys);
    sk_buf_free(&stmt->redo);
    sk_buf_free(&stmt->sites);
    sk_buf_free(&stmt->report);
    sk_arena_free(&stmt->arena);
    free(stmt);
}
