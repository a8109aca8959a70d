#include "session.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_CONDITIONS = 4 };

/* A question as a query. It points into itself. */
typedef struct request {
    sidekey_query query;
    size_t selected[MAX_COLUMNS];
    const char *names[MAX_COLUMNS];
    sidekey_condition where[MAX_CONDITIONS];
    sidekey_value values[MAX_CONDITIONS];
    char texts[MAX_CONDITIONS][MAX_WIDTH];
    sidekey_order newest;
} request;

void check(sidekey_status status, const sidekey_error *err)
{
    if (status) errx(2, "Sidekey: %s", err->message);
}

session session_open(sidekey_db *db, const shape *s, const char *table, bool by_sql)
{
    session self = {.db = db, .shape = s, .table = table};
    if (by_sql) check(sidekey_sql_open(&self.sql, db, &self.err), &self.err);
    return self;
}

void session_close(session *self)
{
    for (size_t i = 0; i < READ_COUNT; i++)
        sidekey_stmt_close(self->statements[i]);
    sidekey_sql_close(self->sql);
    sidekey_batch_close(self->batch);
}

/* ---- Reads ----------------------------------------------------------------------------------- */

static void add_condition(request *r, const shape *s, size_t column, sidekey_operator op,
                          uint64_t number)
{
    size_t i = r->query.where_count++;
    r->values[i] = shape_value(r->texts[i], s, column, number);
    r->where[i] = (sidekey_condition){s->names[column], op, &r->values[i], 1};
}

static void compose(request *r, const session *self, question q)
{
    const shape *s = self->shape;
    bool covered = q.kind == PAGE || q.kind == RANGE;
    bool paged = q.kind == PAGE || q.kind == LOOKUP_PAGE;
    r->newest = (sidekey_order){s->names[TIME], true};
    r->query = (sidekey_query){.size = sizeof r->query,
                               .table = self->table,
                               .columns = r->names,
                               .where = r->where,
                               .order = &r->newest,
                               .order_count = paged,
                               .limit = paged ? PAGE_ROWS : 0};
    for (size_t column = 0; column < s->column_count; column++) {
        if (covered ? column != KEY && column != STATE && column != AMOUNT : column == TIME)
            continue;
        r->selected[r->query.column_count] = column;
        r->names[r->query.column_count++] = s->names[column];
    }
    if (s->keyed_by_owner) add_condition(r, s, OWNER, SIDEKEY_EQ, shape_number(s, OWNER, q.from));
    if (!covered) add_condition(r, s, STATE, SIDEKEY_EQ, q.state);
    add_condition(r, s, covered ? OWNER : TIME, q.kind == PAGE ? SIDEKEY_EQ : SIDEKEY_GE, q.from);
    if (q.kind != PAGE) add_condition(r, s, covered ? OWNER : TIME, SIDEKEY_LT, q.to);
}

static void take_row(digest *sum, const request *r, const sidekey_value *row)
{
    sum->rows++;
    if (!sum->columns) return;
    uint64_t hash = 0;
    for (size_t i = 0; i < r->query.column_count; i++) {
        if (!(sum->columns >> r->selected[i] & 1)) continue;
        char buffer[SIDEKEY_FORMAT_SIZE];
        sidekey_bytes text = sidekey_format(buffer, &row[i]);
        for (size_t at = 0; at <= text.size; at++)
            hash = (hash ^ (at < text.size ? text.data[at] : ',')) * 0x100000001B3;
    }
    sum->hash = sum->hash * (r->query.order_count ? 31 : 1) + hash;
}

static void prepare(sidekey_stmt **stmt, session *self, const sidekey_query *query)
{
    static const char *const operators[] = {
        [SIDEKEY_EQ] = "=", [SIDEKEY_GE] = ">=", [SIDEKEY_LT] = "<"};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) err(2, "SQL");
    for (size_t i = 0; i < query->column_count; i++)
        fprintf(out, "%s %s", i ? "," : "SELECT", query->columns[i]);
    fprintf(out, " FROM %s", query->table);
    for (size_t i = 0; i < query->where_count; i++)
        fprintf(out, " %s %s %s ?", i ? "AND" : "WHERE", query->where[i].column,
                operators[query->where[i].op]);
    if (query->limit) fprintf(out, " ORDER BY %s DESC LIMIT %d", query->order->column, PAGE_ROWS);
    if (fclose(out)) err(2, "SQL");
    check(sidekey_prepare(stmt, NULL, self->sql, text, &self->err), &self->err);
    free(text);
}

void session_read(digest *sum, session *self, question q)
{
    sidekey_error *err = &self->err;
    const sidekey_value *row;
    request r;
    compose(&r, self, q);
    if (self->sql) {
        sidekey_stmt **stmt = &self->statements[q.kind];
        if (!*stmt) prepare(stmt, self, &r.query);
        check(sidekey_bind(*stmt, r.values, r.query.where_count, err), err);
        while (check(sidekey_step(&row, *stmt, err), err), row)
            take_row(sum, &r, row);
        return;
    }
    sidekey_cursor *cursor;
    check(sidekey_select(&cursor, self->db, &r.query, err), err);
    while (check(sidekey_next(&row, cursor, err), err), row)
        take_row(sum, &r, row);
    sidekey_cursor_close(cursor);
}

/* ---- Writes: upserts, like HBase's Put and Phoenix's UPSERT ---------------------------------- */

static void add_row(session *self, const size_t *columns, const uint64_t *numbers, size_t count)
{
    const char *names[MAX_COLUMNS];
    char texts[MAX_COLUMNS][MAX_WIDTH];
    sidekey_value values[MAX_COLUMNS];
    sidekey_error *err = &self->err;
    for (size_t i = 0; i < count; i++) {
        names[i] = self->shape->names[columns[i]];
        values[i] = shape_value(texts[i], self->shape, columns[i], numbers[i]);
    }
    if (!self->batch)
        check(sidekey_batch_open(&self->batch, self->db, self->table, names, count, err), err);
    check(sidekey_batch_add(self->batch, SIDEKEY_UPSERT, values, 0, err), err);
}

static void commit(session *self)
{
    check(sidekey_batch_commit(NULL, self->batch, SIDEKEY_APPLY_NONE, &self->err), &self->err);
}

void session_insert(session *self, uint64_t serial, size_t count)
{
    const shape *s = self->shape;
    for (size_t i = 0; i < count; i++) {
        uint64_t row = shape_change(s, INSERT, serial + i).row, numbers[MAX_COLUMNS];
        size_t columns[MAX_COLUMNS], filled = 0;
        for (size_t column = 0; column < s->column_count; column++) {
            if (column == NOTE) continue;
            columns[filled] = column;
            numbers[filled++] = shape_number(s, column, row);
        }
        add_row(self, columns, numbers, filled);
    }
    commit(self);
}

void session_update(session *self, change c)
{
    size_t columns[] = {KEY, c.column};
    uint64_t numbers[] = {shape_number(self->shape, KEY, c.row), c.number};
    add_row(self, columns, numbers, 2);
    commit(self);
}
