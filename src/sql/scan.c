/* SQLite's cursors. Each xFilter is one query; the inner table of a join gets many. */
#include "sql/scan.h"

#include <stdlib.h>

#include "index/wait.h"

typedef sk_sql_scan scan;

static sk_status find_table(scan *self, const sk_table *shown, sk_error *err)
{
    sidekey_stmt *stmt = self->stmt;
    sidekey_db *db = stmt->sql->db;
    if (!stmt->session) SK_TRY(sk_session_begin(&stmt->session, db->store, SK_READ, err));
    SK_TRY(sk_catalog_find(&self->table, db->catalog, stmt->session, shown->name, err));
    return sk_check_same_table(shown, self->table, err);
}

int sk_scan_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
    const sk_shown *shown = ((sk_vtab *)vtab)->shown;
    scan *self = malloc(sizeof *self);
    if (!self) return SQLITE_NOMEM;
    memset(self, 0, offsetof(scan, query));
    self->stmt = shown->sql->current;
    self->older = self->stmt->scans;
    self->stmt->scans = self;
    sk_status status = find_table(self, shown->table, &shown->sql->failure);
    if (status)
        sk_scan_close(&self->base);
    else
        *cursor = &self->base;
    return sk_sql_code(status);
}

static void end_query(scan *self)
{
    self->current = (sk_held_row){0};
    self->next = self->end = NULL;
    self->queries = false;
    self->setback = NULL;
    if (!self->started) return;
    if (self->stmt->explain) sk_explain_count(self->stmt, self->site, &self->query.stats);
    sk_query_close(&self->query);
    self->started = false;
}

int sk_scan_close(sqlite3_vtab_cursor *cursor)
{
    scan *self = (scan *)cursor;
    scan **link = &self->stmt->scans;
    while (*link != self)
        link = &(*link)->older;
    *link = self->older;
    end_query(self);
    sk_join_free(self);
    sk_arena_free(&self->arena);
    sk_table_release(self->table);
    free(self);
    return SQLITE_OK;
}

static bool is_guarded(const scan *self)
{
    return self->stmt->guarded && self->stmt->target->stored.id == self->table->stored.id;
}

/* A statement that writes must not overlook rows, so it waits whether asked to or not. */
static bool waits(const sidekey_stmt *stmt)
{
    return stmt->explain != SK_EXPLAIN && (stmt->target || stmt->sql->db->options.wait);
}

static sk_status catch_up(void *context, sk_error *err)
{
    const scan *self = context;
    sidekey_stmt *stmt = self->stmt;
    uint64_t id;
    for (sk_slice ids = sk_buf_slice(&stmt->awaited); sk_take_varint(&id, &ids);)
        if (id == self->table->stored.id) return SIDEKEY_OK;
    sk_view view = {stmt->sql->db, stmt->session, self->table};
    SK_TRY(sk_wait(&view, 0, &stmt->sql->cancelled, err));
    sk_buf_add_varint(&stmt->awaited, self->table->stored.id);
    return sk_buf_check(&stmt->awaited, err);
}

static sk_status make_request(scan *self, const char *pushdown, sqlite3_value **arguments,
                              sk_error *err)
{
    sidekey_stmt *stmt = self->stmt;
    sk_query *query = &self->query;
    sk_request *request = &query->request;
    end_query(self);
    sk_arena_reset(&self->arena);
    self->started = true;
    SK_TRY(sk_query_init(query, &self->arena, self->table, err));
    SK_TRY(sk_pushdown_apply(request, pushdown, arguments, err));
    request->db = stmt->sql->db;
    request->catch_up = waits(stmt) ? catch_up : NULL;
    request->context = self;
    request->timed = stmt->explain == SK_EXPLAIN_ANALYZE;
    request->cancelled = &stmt->sql->cancelled;
    request->scan = &stmt->scan;
    request->greedy &= is_guarded(self);
    for (size_t i = 0; is_guarded(self) && i < self->table->column_count; i++)
        sk_columns_add(&request->wanted, i);
    return SIDEKEY_OK;
}

sk_status sk_scan_start(scan *self, sk_error *err)
{
    sk_query *query = &self->query;
    SK_TRY(sk_query_start(query, self->stmt->session, err));
    if (!self->stmt->explain) return SIDEKEY_OK;
    return sk_explain_set_plan(self->stmt, self->site, &query->path, &query->second,
                               &query->request, err);
}

static sk_status advance(scan *self, sk_error *err)
{
    self->current = self->next < self->end ? *self->next++ : (sk_held_row){0};
    if (self->current.values || !self->queries) return SIDEKEY_OK;
    if (self->setback) return (*err = *self->setback).status;
    SK_TRY(sk_query_next(&self->query, err));
    self->current = (sk_held_row){self->query.row, self->query.key};
    return SIDEKEY_OK;
}

static sk_status run(scan *self, int site, const char *pushdown, sqlite3_value **arguments,
                     sk_error *err)
{
    sk_joining joining = SK_JOIN_ALONE;
    SK_TRY(make_request(self, pushdown, arguments, err));
    self->site = (size_t)site;
    self->has_after = sk_pushdown_has_after(pushdown);
    if (!is_guarded(self)) SK_TRY(sk_join_serve(&joining, self, pushdown, err));
    if (joining == SK_JOIN_SPOILT) SK_TRY(make_request(self, pushdown, arguments, err));
    self->queries = joining != SK_JOIN_SERVED;
    if (self->queries) SK_TRY(sk_scan_start(self, err));
    /* A plain EXPLAIN plans with the real values, but reads no row. */
    return self->stmt->explain == SK_EXPLAIN ? SIDEKEY_OK : advance(self, err);
}

int sk_scan_filter(sqlite3_vtab_cursor *cursor, int site, const char *pushdown, int count,
                   sqlite3_value **arguments)
{
    (void)count;
    scan *self = (scan *)cursor;
    return sk_sql_code(run(self, site, pushdown, arguments, &self->stmt->sql->failure));
}

int sk_scan_next(sqlite3_vtab_cursor *cursor)
{
    scan *self = (scan *)cursor;
    return sk_sql_code(advance(self, &self->stmt->sql->failure));
}

int sk_scan_eof(sqlite3_vtab_cursor *cursor)
{
    return !((scan *)cursor)->current.values;
}

static void give_value(sqlite3_context *context, const sk_value *value)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_slice bytes;
    switch (value->kind) {
    case SIDEKEY_NULL: break;
    case SIDEKEY_BOOLEAN:
    case SIDEKEY_INTEGER: sqlite3_result_int64(context, value->as.integer); break;
    case SIDEKEY_DOUBLE: sqlite3_result_double(context, value->as.real); break;
    default:
        bytes = sidekey_format(buffer, value);
        const char *data = bytes.size ? (const char *)bytes.data : "";
        if (value->kind == SIDEKEY_BLOB)
            sqlite3_result_blob(context, data, (int)bytes.size, SQLITE_TRANSIENT);
        else
            sqlite3_result_text(context, data, (int)bytes.size, SQLITE_TRANSIENT);
    }
}

static sk_status give_guarded_row(scan *self, sqlite3_context *context, sk_error *err)
{
    sk_slice key = self->current.key;
    uint8_t *bytes = sqlite3_malloc64(key.size + SK_GUARD_SIZE);
    if (!bytes) return sk_no_memory(err);
    memcpy(bytes, key.data, key.size);
    sk_store_be(bytes + key.size, SK_GUARD_SIZE, sk_row_digest(self->table, self->current.values));
    sqlite3_result_blob64(context, bytes, key.size + SK_GUARD_SIZE, sqlite3_free);
    return SIDEKEY_OK;
}

static sk_status give_hidden(scan *self, sqlite3_context *context, int column, sk_error *err)
{
    sk_query *query = &self->query;
    const char *text = query->request.after;
    if (column == SK_SQL_ROW && is_guarded(self)) return give_guarded_row(self, context, err);
    if (column == SK_SQL_ROW || column == SK_SQL_KEY) {
        give_value(context, &(sk_value){SIDEKEY_BLOB, .as.bytes = self->current.key});
        return SIDEKEY_OK;
    }
    if (!text || sqlite3_vtab_nochange(context)) return SIDEKEY_OK; /* an UPDATE asks for all */
    if (column == SK_SQL_CURSOR)
        SK_TRY(sk_query_token(&text, query, err));
    else if (!self->has_after)
        return sk_fail(err, SIDEKEY_INVALID, "_after works only as WHERE ... AND _after = value");
    sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
    return SIDEKEY_OK;
}

int sk_scan_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column)
{
    scan *self = (scan *)cursor;
    if (column < SK_SQL_HIDDEN)
        return sk_sql_code(give_hidden(self, context, column, &self->stmt->sql->failure));
    size_t number = (size_t)column - SK_SQL_HIDDEN;
    /* An UPDATE needs none of the columns that it leaves alone, but for the fields of a new key. */
    if (!sqlite3_vtab_nochange(context) || sk_column_is_in_key(&self->table->columns[number]))
        give_value(context, &self->current.values[number]);
    return SQLITE_OK;
}
