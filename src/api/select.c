/* Cursors of the C API: named columns and a limit in front of a query. */
#include "index/wait.h"
#include "query/query.h"

struct sidekey_cursor {
    sk_arena arena; /* which holds the cursor too */
    sk_view view;
    size_t *columns;
    sk_value *row;
    size_t column_count;
    uint64_t limit;
    sk_scan_budget scan;
    sk_error failure; /* a cursor that has failed stays so */
    const char *plan;
    sk_query query;
};

static sk_status catch_up(void *view, sk_error *err)
{
    return sk_wait(view, 0, NULL, err);
}

static sk_status translate(sidekey_cursor *cursor, const sidekey_query *spec, sk_error *err)
{
    const sk_table *table = cursor->view.table;
    sk_request *request = &cursor->query.request;
    size_t column, count = spec->columns ? spec->column_count : table->column_count;
    cursor->column_count = count;
    cursor->columns = sk_arena_new(&cursor->arena, size_t, count);
    cursor->row = sk_arena_new(&cursor->arena, sk_value, count);
    if (spec->after) request->after = sk_arena_str(&cursor->arena, sk_slice_str(spec->after));
    if (cursor->arena.failed) return sk_no_memory(err);

    for (size_t i = 0; i < count; i++) {
        column = i;
        if (spec->columns) SK_TRY(sk_table_find_column(&column, table, spec->columns[i], err));
        cursor->columns[i] = column;
        sk_columns_add(&request->wanted, column);
    }
    for (size_t i = 0; i < spec->where_count; i++) {
        const sidekey_condition *where = &spec->where[i];
        SK_TRY(sk_table_find_column(&column, table, where->column, err));
        SK_TRY(
            sk_request_where(request, column, where->op, where->values, where->value_count, err));
    }
    for (size_t i = 0; i < spec->order_count; i++) {
        SK_TRY(sk_table_find_column(&column, table, spec->order[i].column, err));
        sk_request_order(request, column, spec->order[i].descending);
    }
    request->db = cursor->view.db;
    request->catch_up = spec->wait || request->db->options.wait ? catch_up : NULL;
    request->context = &cursor->view;
    request->expected = spec->limit;
    request->timed = spec->timed;
    cursor->scan =
        (sk_scan_budget){spec->allow_scan ? SIDEKEY_ANY_SCAN : sk_db_scan_limit(cursor->view.db)};
    request->scan = &cursor->scan;
    cursor->limit = spec->limit ? spec->limit : UINT64_MAX;
    return SIDEKEY_OK;
}

sidekey_status sidekey_select(sidekey_cursor **out, sidekey_db *db, const sidekey_query *query,
                              sidekey_error *err)
{
    *out = NULL;
    sidekey_query spec;
    sk_view view;
    SK_TRY(sk_copy_sized(&spec, sizeof spec, query, err));
    SK_TRY(sk_view_open(&view, db, SK_READ, spec.table, err));
    sk_arena arena = {0};
    sidekey_cursor *cursor = sk_arena_alloc(&arena, sizeof *cursor);
    if (!cursor) {
        sk_view_close(&view);
        return sk_no_memory(err);
    }
    cursor->arena = arena;
    cursor->view = view;
    cursor->failure.status = SIDEKEY_OK;
    cursor->plan = NULL;
    sk_status status = sk_query_init(&cursor->query, &cursor->arena, view.table, err);
    if (!status) status = translate(cursor, &spec, err);
    if (!status) status = sk_query_start(&cursor->query, view.session, err);
    if (status)
        sidekey_cursor_close(cursor);
    else
        *out = cursor;
    return status;
}

sidekey_status sidekey_next(const sidekey_value **row, sidekey_cursor *cursor, sidekey_error *err)
{
    sk_query *query = &cursor->query;
    *row = NULL;
    if (query->stats.rows_returned == cursor->limit) {
        query->row = NULL;
        return SIDEKEY_OK;
    }
    if (cursor->failure.status || sk_query_next(query, &cursor->failure)) {
        *err = cursor->failure;
        return err->status;
    }
    if (!query->row) return SIDEKEY_OK;
    for (size_t i = 0; i < cursor->column_count; i++)
        cursor->row[i] = query->row[cursor->columns[i]];
    *row = cursor->row;
    return SIDEKEY_OK;
}

sidekey_status sidekey_position(const char **token, sidekey_cursor *cursor, sidekey_error *err)
{
    return sk_query_token(token, &cursor->query, err);
}

const char *sidekey_plan(sidekey_cursor *cursor)
{
    if (cursor->plan) return cursor->plan;
    const sk_query *query = &cursor->query;
    sk_buf text = {0};
    sk_path_show(&text, &query->path, &query->second, &query->request);
    if (!text.failed) cursor->plan = sk_arena_str(&cursor->arena, sk_buf_slice(&text));
    sk_buf_free(&text);
    return cursor->plan;
}

const sidekey_stats *sidekey_cursor_stats(const sidekey_cursor *cursor)
{
    return &cursor->query.stats;
}

void sidekey_cursor_close(sidekey_cursor *cursor)
{
    if (!cursor) return;
    sk_query_close(&cursor->query);
    sk_view_close(&cursor->view);
    sk_arena_free(&cursor->arena);
}
