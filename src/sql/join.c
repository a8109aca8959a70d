/* Joins on a cluster, in batches.
 *
 * SQLite runs a join's inner table once for each outer row, which would be a round trip each, and
 * does not tell what it will ask next. But if the value asked for stands in another cursor's row,
 * that cursor's coming rows probably hold the coming values. So it reads ahead, and one query
 * fetches the rows for them all. A wrong guess only costs time: a batch serves no run whose
 * conditions it does not answer exactly. */
#include <stdlib.h>

#include "sql/scan.h"

enum { FIRST_WIDTH = 8, MOST_WIDTH = 1024, GROWTH = 4, MOST_HELD_BYTES = 8 << 20 };

/* ---- Holding rows ---------------------------------------------------------------------------- */

static sk_sql_row *first_of(const sk_hold *hold)
{
    return (sk_sql_row *)hold->rows.data;
}

static size_t count_of(const sk_hold *hold)
{
    return hold->rows.size / sizeof(sk_sql_row);
}

static void free_hold(sk_hold *hold)
{
    sk_arena_free(&hold->arena);
    sk_buf_free(&hold->rows);
    *hold = (sk_hold){0};
}

static sk_status hold_row(sk_hold *hold, const sk_request *request, sk_sql_row row, sk_error *err)
{
    size_t count = request->table->column_count;
    sk_value *values = sk_arena_new(&hold->arena, sk_value, count);
    hold->bytes += count * sizeof *values + row.key.size;
    for (size_t i = 0; values && i < count; i++) {
        if (!sk_columns_has(&request->wanted, i)) continue;
        values[i] = row.values[i];
        if (values[i].kind != SIDEKEY_TEXT && values[i].kind != SIDEKEY_BLOB) continue;
        values[i].as.bytes = sk_arena_copy(&hold->arena, values[i].as.bytes);
        hold->bytes += values[i].as.bytes.size;
    }
    sk_sql_row copy = {values, sk_arena_copy(&hold->arena, row.key)};
    sk_buf_add(&hold->rows, sk_slice_of(&copy, sizeof copy));
    return hold->arena.failed || hold->rows.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Holds the query's next rows, until it ends or the hold has `count` or is full. */
static sk_status fill_hold(sk_hold *hold, sk_query *query, size_t count, sk_error *err)
{
    while (count_of(hold) < count && hold->bytes < MOST_HELD_BYTES) {
        SK_TRY(sk_query_next(query, err));
        if (!query->row) break;
        SK_TRY(hold_row(hold, &query->request, (sk_sql_row){query->row, query->key}, err));
    }
    return SIDEKEY_OK;
}

void sk_join_free(sk_sql_scan *scan)
{
    free_hold(&scan->ahead);
    free_hold(&scan->join.batch);
    sk_arena_free(&scan->join.arena);
}

/* ---- The outer cursor ------------------------------------------------------------------------ */

typedef struct lead {
    sk_sql_scan *outer;
    size_t column; /* of the outer's */
    size_t joined; /* the inner's restriction */
} lead;

static bool shows_value(lead *found, sk_sql_scan *outer, const sk_value *value)
{
    const sk_request *request = &outer->query.request;
    if (!outer->current.values || request->after) return false; /* a token is of the query's row */
    for (size_t i = 0; i < outer->table->column_count; i++) {
        const sk_value *own = &outer->current.values[i];
        if (sk_columns_has(&request->wanted, i) && own->kind == value->kind &&
            sk_value_compare(own, value) == 0) {
            *found = (lead){outer, i};
            return true;
        }
    }
    return false;
}

static bool find_lead(lead *found, const sk_sql_scan *inner, const char *pushdown)
{
    const sk_request *request = &inner->query.request;
    for (size_t i = 0; i < request->where_count; i++) {
        const sk_value *value = sk_ranges_only_value(request->where[i].ranges);
        if (!value || sk_is_null(value) || !sk_pushdown_joins(pushdown, request->where[i].column))
            continue;
        for (sk_sql_scan *outer = inner->stmt->scans; outer; outer = outer->older) {
            if (outer == inner || !shows_value(found, outer, value)) continue;
            found->joined = i;
            return true;
        }
    }
    return false;
}

/* The statement may end before it reaches a failure, so that is kept until then. */
static sk_status read_ahead(sk_sql_scan *outer, size_t count, sk_error *err)
{
    if (outer->next < outer->end || !outer->queries || outer->setback) return SIDEKEY_OK;
    sk_hold fresh = {0};
    sk_error *setback = sk_arena_new(&fresh.arena, sk_error, 1);
    if (!setback || hold_row(&fresh, &outer->query.request, outer->current, err)) {
        free_hold(&fresh);
        return sk_no_memory(err);
    }
    if (fill_hold(&fresh, &outer->query, count, setback)) outer->setback = setback;
    free_hold(&outer->ahead);
    outer->ahead = fresh;
    outer->current = *first_of(&fresh);
    outer->next = first_of(&fresh) + 1;
    outer->end = first_of(&fresh) + count_of(&fresh);
    return fresh.arena.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Lets the restriction through the values of the outer's current row and of those to come. */
static sk_status widen(sk_request *request, lead by, size_t width, sk_error *err)
{
    const sk_sql_scan *outer = by.outer;
    const sk_hold *batch = &outer->join.batch; /* if it is an inner table itself */
    const sk_sql_row *next = outer->queries ? outer->next : first_of(batch);
    const sk_sql_row *end = outer->queries ? outer->end : next + count_of(batch);
    if (!outer->queries && count_of(batch) >= width) next = outer->next;

    sk_value *values = sk_arena_new(request->arena, sk_value, width);
    if (!values) return sk_no_memory(err);
    size_t count = 0;
    values[count++] = outer->current.values[by.column];
    for (; next < end && count < width; next++)
        values[count++] = next->values[by.column];
    sk_restriction *joined = &request->where[by.joined];
    sk_columns_add(&request->wanted, joined->column);
    return sk_ranges_make(&joined->ranges, request->arena,
                          request->table->columns[joined->column].codec.type, SIDEKEY_EQ, values,
                          count, err);
}

/* ---- The inner cursor ------------------------------------------------------------------------ */

static int compare_rows(const void *a, const void *b, void *column)
{
    const sk_sql_row *left = a, *right = b;
    size_t number = *(const size_t *)column;
    int order = sk_value_compare(&left->values[number], &right->values[number]);
    return order ? order : sk_slice_compare(left->key, right->key);
}

/* The value that the request asks the batch for; NULL if it asks anything else. */
static const sk_value *value_asked(const sk_join *join, const sk_request *request)
{
    if (!join->where_count || join->where_count != request->where_count) return NULL;
    for (size_t i = 0; i < join->where_count; i++) {
        const sk_restriction *had = &join->where[i], *asked = &request->where[i];
        if (had->column != asked->column) return NULL;
        if (i != join->joined && !(sk_ranges_include(had->ranges, asked->ranges) &&
                                   sk_ranges_include(asked->ranges, had->ranges)))
            return NULL;
    }
    const sk_value *value = sk_ranges_only_value(request->where[join->joined].ranges);
    return value && sk_ranges_contain(join->where[join->joined].ranges, value) ? value : NULL;
}

static void serve(sk_sql_scan *inner, const sk_value *value)
{
    sk_join *join = &inner->join;
    const sk_sql_row *rows = first_of(&join->batch);
    size_t column = join->where[join->joined].column, count = count_of(&join->batch), low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sk_value_compare(&rows[middle].values[column], value) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < count && sk_value_compare(&rows[end].values[column], value) == 0)
        end++;
    join->hits++;
    if (low == end) return;
    inner->next = rows + low;
    inner->end = rows + end;
}

/* Sets the next batch's width by the use that was made of this one. */
static void retire_batch(sk_join *join)
{
    if (join->hits < 2) /* the guess was wrong */
        join->width = 0;
    else if (join->hits < join->width / GROWTH / 2)
        join->width /= GROWTH;
    else if (join->batch.bytes < MOST_HELD_BYTES / GROWTH / 2)
        join->width = SK_MIN(join->width * GROWTH, MOST_WIDTH);
    join->where_count = 0;
}

/* Leaves `where_count` 0 if the rows are too many to hold. */
static sk_status fetch_batch(sk_sql_scan *inner, lead by, sk_error *err)
{
    sk_join *join = &inner->join;
    sk_query *query = &inner->query;
    sk_request *request = &query->request;
    join->hits = 0;
    free_hold(&join->batch);
    SK_TRY(read_ahead(by.outer, join->width, err));
    SK_TRY(widen(request, by, join->width, err));
    SK_TRY(sk_scan_start(inner, err));
    SK_TRY(fill_hold(&join->batch, query, SIZE_MAX, err));
    if (query->row) {
        join->width = join->width > FIRST_WIDTH ? join->width / GROWTH / GROWTH : 0;
        return SIDEKEY_OK;
    }
    if (count_of(&join->batch))
        qsort_r(first_of(&join->batch), count_of(&join->batch), sizeof(sk_sql_row), compare_rows,
                &request->where[by.joined].column);

    sk_arena older = join->arena;
    join->arena = inner->arena;
    inner->arena = older;
    join->where = request->where;
    join->where_count = request->where_count;
    join->joined = by.joined;
    return SIDEKEY_OK;
}

sk_status sk_join_serve(sk_joining *outcome, sk_sql_scan *inner, const char *pushdown,
                        sk_error *err)
{
    sk_join *join = &inner->join;
    const sk_request *request = &inner->query.request;
    *outcome = SK_JOIN_ALONE;
    if (join->pushdown != pushdown) { /* its first run, which may be its only one */
        join->pushdown = pushdown;
        join->where_count = 0;
        join->width = inner->stmt->session->ops->cluster ? FIRST_WIDTH : 0;
        return SIDEKEY_OK;
    }
    const sk_value *value = value_asked(join, request);
    if (!value) {
        lead by;
        if (!join->width || !find_lead(&by, inner, pushdown)) return SIDEKEY_OK;
        if (join->where_count) retire_batch(join);
        if (!join->width) return SIDEKEY_OK;
        value = sk_ranges_only_value(request->where[by.joined].ranges);
        SK_TRY(fetch_batch(inner, by, err));
    }
    *outcome = join->where_count ? SK_JOIN_SERVED : SK_JOIN_SPOILT;
    if (join->where_count) serve(inner, value);
    return SIDEKEY_OK;
}
