/* A table as SQLite sees it, and SQLite's writes to it.
 *
 * It is declared WITHOUT ROWID, with a hidden primary key `_row`, since the declared one reads as
 * NULL where it does not decode. `_row` is the row key's bytes. It is also all that SQLite tells of
 * the row that it updates or deletes, so in a guarded statement the row's digest follows them. */
#include "sql/exact.h"
#include "sql/sql.h"

/* SQLite takes a column's affinity from the words INT, TEXT, BLOB and REAL in its type. */
static const char *const DECLARED_TYPES[] = {
    [SIDEKEY_NULL] = "",
    [SIDEKEY_BOOLEAN] = "BOOLEAN INT",
    [SIDEKEY_INTEGER] = "BIGINT",
    [SIDEKEY_DOUBLE] = "REAL",
    [SIDEKEY_DECIMAL] = "DECIMAL TEXT",
    [SIDEKEY_DATE] = "DATE TEXT",
    [SIDEKEY_TIMESTAMP] = "TIMESTAMP TEXT",
    [SIDEKEY_TEXT] = "TEXT",
    [SIDEKEY_BLOB] = "BLOB",
};

sidekey_kind sk_declared_kind(const char *type)
{
    for (size_t kind = 0; type && kind < SK_COUNT(DECLARED_TYPES); kind++)
        if (strcmp(type, DECLARED_TYPES[kind]) == 0) return (sidekey_kind)kind;
    return SIDEKEY_NULL;
}

const char *sk_collation_of(const sk_column *column)
{
    switch (column->codec.type.id) {
    case SK_DECIMAL: return SK_DECIMAL_COLLATION;
    case SK_DATE:
    case SK_TIMESTAMP: return SK_TIME_COLLATION;
    default: return "BINARY";
    }
}

sk_value sk_value_from_sql(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) return sidekey_null();
    if (type == SQLITE_INTEGER) return sidekey_integer(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT) return sidekey_double(sqlite3_value_double(value));
    const void *bytes = sqlite3_value_blob(value);
    sk_slice slice = sk_slice_of(bytes ? bytes : "", (size_t)sqlite3_value_bytes(value));
    return (sk_value){type == SQLITE_TEXT ? SIDEKEY_TEXT : SIDEKEY_BLOB, .as.bytes = slice};
}

static int declare(sqlite3 *connection, const sk_table *table)
{
    sqlite3_str *text = sqlite3_str_new(connection);
    sqlite3_str_appendall(text, "CREATE TABLE t(_row BLOB HIDDEN PRIMARY KEY, _key BLOB HIDDEN, "
                                "_cursor TEXT HIDDEN, _after TEXT HIDDEN");
    for (const sk_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        sqlite3_str_appendf(text, ", \"%w\" %s COLLATE \"%w\"", column->name,
                            DECLARED_TYPES[sk_type_kind(column->codec.type)],
                            sk_collation_of(column));
    sqlite3_str_appendall(text, ") WITHOUT ROWID");
    char *declaration = sqlite3_str_finish(text);
    int code = declaration ? sqlite3_declare_vtab(connection, declaration) : SQLITE_NOMEM;
    sqlite3_free(declaration);
    return code;
}

static int connect(sqlite3 *connection, void *module_data, int count, const char *const *arguments,
                   sqlite3_vtab **out, char **message)
{
    (void)count, (void)arguments, (void)message;
    sk_shown *shown = module_data;
    int code = declare(connection, shown->table);
    if (code) return code;
    sk_vtab *vtab = sqlite3_malloc(sizeof *vtab);
    if (!vtab) return SQLITE_NOMEM;
    *vtab = (sk_vtab){.shown = shown};
    *out = &vtab->base;
    return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *vtab)
{
    sqlite3_free(vtab);
    return SQLITE_OK;
}

/* ---- Writes ---------------------------------------------------------------------------------- */

static void give(sidekey_stmt *stmt, size_t column, sqlite3_value **columns)
{
    stmt->values[column] = sk_value_from_sql(columns[SK_SQL_HIDDEN + column]);
    stmt->given[column] = &stmt->values[column];
}

static sk_status insert_row(sidekey_stmt *stmt, int on_conflict, sqlite3_value **columns,
                            sk_error *err)
{
    for (size_t i = 0; i < SK_SQL_HIDDEN; i++)
        if (sqlite3_value_type(columns[i]) != SQLITE_NULL)
            return sk_fail(err, SIDEKEY_INVALID, "a hidden column cannot be set");
    for (size_t i = 0; i < stmt->target->column_count; i++)
        give(stmt, i, columns);
    sidekey_action action = on_conflict == SQLITE_REPLACE  ? SIDEKEY_REPLACE
                            : on_conflict == SQLITE_IGNORE ? SIDEKEY_IGNORE
                                                           : SIDEKEY_INSERT;
    return sk_writer_add(&stmt->writer, (sk_change){.action = action}, (sk_slice){0}, stmt->given,
                         err);
}

/* Only the assigned columns are written, so the others keep their very bytes. */
static sk_status update_row(sidekey_stmt *stmt, int on_conflict, sk_slice key, uint64_t guard,
                            sqlite3_value **columns, sk_error *err)
{
    const sk_table *table = stmt->target;
    bool sets_key = sk_columns_has(&stmt->assigned, table->key_column), sets_field = false;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!sk_columns_has(&stmt->assigned, i)) continue;
        give(stmt, i, columns);
        sets_field |= table->columns[i].source == SIDEKEY_FROM_FIELD;
    }
    if (!sets_key && !sets_field)
        return sk_writer_add(&stmt->writer, (sk_change){SIDEKEY_UPDATE, .guard = guard}, key,
                             stmt->given, err);

    for (size_t i = 0; !sets_key && i < table->column_count; i++)
        if (table->columns[i].source == SIDEKEY_FROM_FIELD) give(stmt, i, columns);
    /* OR IGNORE fails here like a plain UPDATE: the row would have left its key for none. */
    sk_change arrival = {on_conflict == SQLITE_REPLACE ? SIDEKEY_REPLACE : SIDEKEY_INSERT,
                         .guard = guard};
    return sk_writer_move(&stmt->writer, arrival, key, stmt->given, err);
}

/* SQLite passes the old row's key or NULL, then the new key and every column, or nothing. */
static int update(sqlite3_vtab *vtab, int count, sqlite3_value **arguments, sqlite3_int64 *rowid)
{
    (void)rowid;
    sidekey_sql *sql = ((sk_vtab *)vtab)->shown->sql;
    sidekey_stmt *stmt = sql->current;
    sk_error *err = &sql->failure;
    if (stmt->explain == SK_EXPLAIN) return SQLITE_OK;
    sk_value row = sk_value_from_sql(arguments[0]);
    int on_conflict = count > 1 ? sqlite3_vtab_on_conflict(sql->connection) : 0;
    if (sk_is_null(&row)) return sk_sql_code(insert_row(stmt, on_conflict, arguments + 2, err));

    sk_slice key = row.as.bytes;
    uint64_t guard = 0;
    if (stmt->guarded) {
        key.size -= SK_GUARD_SIZE;
        guard = sk_load_be(key.data + key.size, SK_GUARD_SIZE);
    }
    if (!sk_stmt_may_change(stmt, key)) return SQLITE_OK;
    if (count > 1)
        return sk_sql_code(update_row(stmt, on_conflict, key, guard, arguments + 2, err));
    return sk_sql_code(sk_writer_add(&stmt->writer, (sk_change){SIDEKEY_DELETE, .guard = guard},
                                     key, stmt->given, err));
}

const sqlite3_module sk_vtab_module = {
    .xConnect = connect,
    .xDisconnect = disconnect,
    .xBestIndex = sk_vtab_best_index,
    .xOpen = sk_scan_open,
    .xClose = sk_scan_close,
    .xFilter = sk_scan_filter,
    .xNext = sk_scan_next,
    .xEof = sk_scan_eof,
    .xColumn = sk_scan_column,
    .xUpdate = update,
};
