/* Joins on a cluster, in batches.
 *
 * SQLite runs a join's inner table once for each outer row, which would be a round trip each, and
 * does not tell what it will ask next. But if the value asked for stands in another cursor's row,
 * that cursor's coming rows probably hold the coming values. So it reads ahead, and one query
 * fetches the rows for them all. A wrong guess only costs time: a batch serves no run whose
 * conditions it does not answer exactly. */
#include "sql/scan.h"

enum { FIRST_WIDTH = 8, MOST_WIDTH = 1024, GROWTH = 4 };

void sk_join_free(sk_sql_scan *scan)
{
    sk_hold_free(&scan->ahead);
    sk_hold_free(&scan->join.batch);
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
    if (!setback || sk_hold_add(&fresh, &outer->query.request, outer->current, err)) {
        sk_hold_free(&fresh);
        return sk_no_memory(err);
    }
    if (sk_hold_fill(&fresh, &outer->query, count, setback)) outer->setback = setback;
    sk_hold_free(&outer->ahead);
    outer->ahead = fresh;
    outer->current = *sk_hold_first(&fresh);
    outer->next = sk_hold_first(&fresh) + 1;
    outer->end = sk_hold_first(&fresh) + sk_hold_count(&fresh);
    return fresh.arena.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Lets the restriction through the values of the outer's current row and of those to come. */
static sk_status widen(sk_request *request, lead by, size_t width, sk_error *err)
{
    const sk_sql_scan *outer = by.outer;
    const sk_hold *batch = &outer->join.batch; /* if it is an inner table itself */
    const sk_held_row *next = outer->queries ? outer->next : sk_hold_first(batch);
    const sk_held_row *end = outer->queries ? outer->end : next + sk_hold_count(batch);
    if (!outer->queries && sk_hold_count(batch) >= width) next = outer->next;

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
    join->hits++;
    sk_hold_find(&inner->next, &inner->end, &join->batch, join->where[join->joined].column, value);
}

/* Sets the next batch's width by the use that was made of this one. */
static void retire_batch(sk_join *join)
{
    if (join->hits < 2) /* the guess was wrong */
        join->width = 0;
    else if (join->hits < join->width / GROWTH / 2)
        join->width /= GROWTH;
    else if (join->batch.bytes < SK_MOST_HELD_BYTES / GROWTH / 2)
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
    sk_hold_free(&join->batch);
    SK_TRY(read_ahead(by.outer, join->width, err));
    SK_TRY(widen(request, by, join->width, err));
    SK_TRY(sk_scan_start(inner, err));
    SK_TRY(sk_hold_fill(&join->batch, query, SIZE_MAX, err));
    if (query->row) {
        join->width = join->width > FIRST_WIDTH ? join->width / GROWTH / GROWTH : 0;
        return SIDEKEY_OK;
    }
    sk_hold_sort(&join->batch, request->where[by.joined].column);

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
