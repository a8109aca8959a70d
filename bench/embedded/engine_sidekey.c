/* Sidekey, with its default settings, through include/sidekey.h. */
#include <err.h>
#include <stdlib.h>

#include "engine.h"
#include "sidekey.h"

typedef struct store {
    unsigned setup;
    sidekey_db *db;
    sidekey_batch *batch;
    sidekey_sql *sql;
    sidekey_stmt *statements[QUERY_COUNT];
    sidekey_error err;
} store;

static void check(const store *s, sidekey_status status)
{
    if (status) errx(2, "Sidekey: %s", s->err.message);
}

static void *open_store(const char *folder, unsigned setup)
{
    store *s = calloc(1, sizeof *s);
    if (!s) err(2, "Sidekey");
    s->setup = setup;
    check(s, sidekey_open(&s->db, folder, NULL, &s->err));
    return s;
}

static void execute(store *s, const char *statements)
{
    check(s, sidekey_exec(s->db, statements, &s->err));
}

static void create_table(void *self)
{
    execute(self, "CREATE TABLE orders (order_id TEXT PRIMARY KEY, user_id TEXT, status TEXT,"
                  " create_time TIMESTAMP, amount DECIMAL(12,2))");
}

static void create_indexes(void *self)
{
    execute(self, "CREATE INDEX idx_user_order ON orders (user_id, create_time DESC)"
                  " INCLUDE (status, amount);"
                  "CREATE INDEX idx_status_order ON orders (status, create_time DESC)");
}

static sidekey_value text_of(const word *w)
{
    return sidekey_text_n(w->text, w->size);
}

static void insert(void *self, const order *orders, size_t count)
{
    store *s = self;
    if (!s->batch) check(s, sidekey_batch_open(&s->batch, s->db, "orders", NULL, 0, &s->err));
    for (size_t i = 0; i < count; i++) {
        const order *o = &orders[i];
        sidekey_value row[] = {text_of(&o->id), text_of(&o->user), text_of(o->status),
                               sidekey_timestamp(o->time_ms), sidekey_scaled(o->cents, 2)};
        check(s, sidekey_batch_add(s->batch, SIDEKEY_INSERT, row, i, &s->err));
    }
    check(s, sidekey_batch_commit(NULL, s->batch, SIDEKEY_APPLY_NONE, &s->err));
}

/* SQL gives a decimal as its text. */
static int64_t cents_of(const sidekey_value *amount)
{
    if (amount->kind == SIDEKEY_DECIMAL) return (int64_t)amount->as.decimal.low;
    int64_t cents = 0;
    for (size_t i = 0; i < amount->as.bytes.size; i++)
        if (amount->as.bytes.data[i] != '.') cents = cents * 10 + amount->as.bytes.data[i] - '0';
    return cents;
}

static void take_row(digest *sum, const sidekey_value *row)
{
    digest_bytes(sum, row[0].as.bytes.data, row[0].as.bytes.size);
    digest_bytes(sum, row[1].as.bytes.data, row[1].as.bytes.size);
    digest_end_row(sum, sum->hashing ? cents_of(&row[2]) : 0);
}

static const size_t parameter_counts[QUERY_COUNT] = {[USER_PAGE] = 1, [STATUS_PAGE] = 2};

static void select_by_sql(digest *sum, store *s, query kind, const sidekey_value *parameters)
{
    static const char *const texts[] = {USER_PAGE_SQL, STATUS_PAGE_SQL, ALL_ROWS_SQL};
    sidekey_stmt **stmt = &s->statements[kind];
    if (!s->sql) check(s, sidekey_sql_open(&s->sql, s->db, &s->err));
    if (!*stmt) check(s, sidekey_prepare(stmt, NULL, s->sql, texts[kind], &s->err));
    check(s, sidekey_bind(*stmt, parameters, parameter_counts[kind], &s->err));
    for (const sidekey_value *row; check(s, sidekey_step(&row, *stmt, &s->err)), row;)
        take_row(sum, row);
}

static void select_by_call(digest *sum, store *s, query kind, const sidekey_value *parameters)
{
    const char *columns[] = {"order_id", kind == USER_PAGE ? "status" : "user_id", "amount"};
    sidekey_condition where[] = {
        {kind == USER_PAGE ? "user_id" : "status", SIDEKEY_EQ, &parameters[0], 1},
        {"create_time", SIDEKEY_LE, &parameters[1], 1}};
    sidekey_order newest = {"create_time", true}, by_id = {"order_id", false};
    sidekey_query request = {.size = sizeof request,
                             .table = "orders",
                             .columns = columns,
                             .column_count = 3,
                             .where = where,
                             .where_count = parameter_counts[kind],
                             .order = kind == ALL_ROWS ? &by_id : &newest,
                             .order_count = 1,
                             .limit = kind == ALL_ROWS ? 0 : PAGE_ROWS};
    sidekey_cursor *cursor;
    check(s, sidekey_select(&cursor, s->db, &request, &s->err));
    for (const sidekey_value *row; check(s, sidekey_next(&row, cursor, &s->err)), row;)
        take_row(sum, row);
    sidekey_cursor_close(cursor);
}

static void select_rows(digest *sum, void *self, query kind, const page_key *key)
{
    store *s = self;
    sidekey_value parameters[] = {text_of(&key->name), sidekey_timestamp(key->time_ms)};
    (s->setup & SETUP_SQL ? select_by_sql : select_by_call)(sum, s, kind, parameters);
}

static void close_store(void *self)
{
    store *s = self;
    for (query kind = 0; kind < QUERY_COUNT; kind++)
        sidekey_stmt_close(s->statements[kind]);
    sidekey_sql_close(s->sql);
    sidekey_batch_close(s->batch);
    sidekey_close(s->db);
    free(s);
}

const engine sidekey_engine = {"Sidekey", open_store,  create_table, create_indexes,
                               insert,    select_rows, close_store};
