#include "query/query.h"

#include "catalog/usage.h"
#include "io/clock.h"
#include "query/match.h"

enum { DIVE = 1024 }; /* entries of two indexes to count before choosing between them */

sk_status sk_query_init(sk_query *query, sk_arena *arena, const sk_table *table, sk_error *err)
{
    memset(query, 0, offsetof(sk_query, source.fetched.rows));
    return sk_request_init(&query->request, arena, table, err);
}

void sk_query_close(sk_query *query)
{
    sk_source_close(&query->source);
    sk_probe_close(&query->probe);
    sk_row_sort_close(&query->sort);
    sk_buf_free(&query->position);
    sk_buf_free(&query->run);
    sk_buf_free(&query->text);
}

/* ---- Planning -------------------------------------------------------------------------------- */

/* Lets the planner use that no row before the position is wanted, as far as the order's leading
 * column says it. */
static sk_status narrow_to_position(sk_query *query, sk_error *err)
{
    sk_request *request = &query->request;
    sk_key_column lead = request->order.columns[sk_request_next_order(request, 0)];
    if (lead.column == SK_ROW_KEY) return SIDEKEY_OK;
    sk_interval *rest = sk_arena_new(request->arena, sk_interval, 1);
    sk_ranges *ranges = sk_arena_new(request->arena, sk_ranges, 1);
    if (!rest || !ranges) return sk_no_memory(err);
    sk_value value = query->after.row[lead.column];
    /* NULL comes last in descending order, but a primary key is read only where it has values. */
    sk_edge lowest = {.side = lead.column == request->table->key_column && !sk_is_null(&value)
                                  ? SK_EDGE_ABOVE
                                  : SK_EDGE_BELOW};
    *rest = lead.descending ? (sk_interval){lowest, {value, SK_EDGE_ABOVE}}
                            : (sk_interval){{value, SK_EDGE_BELOW}, {.side = SK_EDGE_TOP}};
    *ranges = (sk_ranges){rest, 1};
    const sk_ranges *allowed = request->allowed[lead.column];
    if (allowed) SK_TRY(sk_ranges_intersect(ranges, request->arena, *allowed, *ranges, err));
    /* A column left with one value would pass for a constant, though the position may differ. */
    if (!sk_ranges_only_value(*ranges)) request->allowed[lead.column] = ranges;
    return SIDEKEY_OK;
}

/* With no statistics, a look at both indexes tells which should lead: the one that is found to
 * hold few entries for this query. The other goes on as the probe. */
static sk_status dive(sk_query *query, sk_session *session, sk_error *err)
{
    sk_probe first, *second = &query->probe;
    uint64_t start = sk_clock_ns();
    sk_status status = sk_probe_open(&first, session, &query->path, &query->request, DIVE, err);
    if (!status)
        status = sk_probe_open(second, session, &query->second, &query->request, DIVE, err);
    if (!status) status = sk_probe_advance(&first, DIVE, err);
    if (!status) status = sk_probe_advance(second, SK_MIN(DIVE, 16 * first.entries), err);
    query->stats.entries_read += first.entries + second->entries;
    query->stats.scan_ns += query->request.timed ? sk_clock_ns() - start : 0;

    if (second->complete && second->entries < first.entries) {
        sk_path path = query->path;
        query->path = query->second;
        query->second = path;
        sk_probe probe = first;
        first = *second;
        *second = probe;
    }
    sk_probe_close(&first);
    if (query->path.covered) {
        sk_probe_close(second);
        query->second.index = NULL;
    }
    return status;
}

static sk_status start(sk_query *query, sk_session *session, sk_error *err)
{
    sk_request *request = &query->request;
    if (request->after) query->token_seed = sk_token_seed(request);
    if (request->after && *request->after) {
        SK_TRY(sk_token_read(&query->after, request, query->token_seed, err));
        SK_TRY(narrow_to_position(query, err));
        query->skipping = true;
    }
    if (request->match_count && !sk_find_search_index(request))
        return sk_refuse_match(request, err);
    SK_TRY(sk_choose_paths(&query->path, &query->second, request, err));
    if (request->catch_up && query->path.index && sk_index_is_async(query->path.index))
        SK_TRY(request->catch_up(request->context, err));
    if (query->second.index) SK_TRY(dive(query, session, err));
    if (request->order.count || request->after) sk_path_complete_order(&query->path, request);
    for (size_t i = 0; i < request->order.count; i++)
        if (request->order.columns[i].column != SK_ROW_KEY)
            sk_columns_add(&request->wanted, request->order.columns[i].column);

    sk_source *source = &query->source;
    source->request = request;
    source->path = &query->path;
    source->session = session;
    source->probe = &query->probe;
    source->stats = &query->stats;
    return sk_source_open(source, &query->after, err);
}

sk_status sk_query_start(sk_query *query, sk_session *session, sk_error *err)
{
    uint64_t before = session->requests;
    sk_status status = start(query, session, err);
    query->stats.requests += session->requests - before;
    return status;
}

/* ---- Reading --------------------------------------------------------------------------------- */

static sk_status locate(sk_query *query, const sk_value *row, sk_slice key, sk_error *err)
{
    sk_buf_clear(&query->position);
    sk_position_add(&query->position, &query->request, row, key);
    return sk_buf_check(&query->position, err);
}

static bool needs_sorting(const sk_query *query)
{
    return query->path.sort == SK_SORT_ALL || query->source.run.size;
}

/* Advances the source to its next row behind `after`, or sets `ended`. */
static sk_status pull(sk_query *query, sk_error *err)
{
    sk_source *source = &query->source;
    for (;;) {
        bool found;
        SK_TRY(sk_source_next(&found, source, err));
        query->ended = !found;
        if (!found || !query->skipping) return SIDEKEY_OK;
        SK_TRY(locate(query, source->row, source->key, err));
        if (sk_slice_compare(sk_buf_slice(&query->position), query->after.bytes) > 0) break;
    }
    query->skipping = needs_sorting(query);
    return SIDEKEY_OK;
}

/* Sorts the source's row with all that follow it in the same run. */
static sk_status sort_run(sk_query *query, sk_error *err)
{
    const sk_request *request = &query->request;
    sk_source *source = &query->source;
    uint64_t given = query->stats.rows_returned;
    SK_TRY(sk_row_sort_start(&query->sort, request, source->session->store->spill_folder,
                             request->expected > given ? request->expected - given : 0, err));
    sk_buf_clear(&query->run);
    sk_buf_add(&query->run, source->run);
    SK_TRY(sk_buf_check(&query->run, err));
    do {
        SK_TRY(locate(query, source->row, source->key, err));
        SK_TRY(sk_row_sort_add(&query->sort, sk_buf_slice(&query->position), source->row,
                               source->key, err));
        SK_TRY(pull(query, err));
    } while (!query->ended && (query->path.sort == SK_SORT_ALL ||
                               sk_slice_equal(source->run, sk_buf_slice(&query->run))));
    query->held = !query->ended;
    query->sorting = true;
    return SIDEKEY_OK;
}

/* The caller reads on past what it expected, which is all that the sort kept: read again from the
 * last row given, as the next page would. */
static sk_status restart(sk_query *query, sk_error *err)
{
    SK_TRY(sk_position_read(&query->after, &query->request, query->sort.position, err));
    query->request.expected = 0;
    query->skipping = true;
    query->held = query->ended = false;
    sk_source_close(&query->source);
    return sk_source_open(&query->source, &query->after, err);
}

static sk_status yield(sk_query *query, const sk_value *row, sk_slice key)
{
    query->row = row;
    query->key = key;
    query->stats.rows_returned++;
    return SIDEKEY_OK;
}

static sk_status find_next(sk_query *query, sk_error *err)
{
    query->row = NULL;
    for (;;) {
        if (query->sorting) {
            sk_sorted result;
            SK_TRY(sk_row_sort_next(&result, &query->sort, err));
            if (result == SK_SORTED_ROW) return yield(query, query->sort.row, query->sort.key);
            query->sorting = false;
            if (result == SK_SORTED_SHORT) SK_TRY(restart(query, err));
        }
        if (!query->held && !query->ended) SK_TRY(pull(query, err));
        if (query->ended) return SIDEKEY_OK;
        query->held = false;
        if (!needs_sorting(query)) return yield(query, query->source.row, query->source.key);
        SK_TRY(sort_run(query, err));
    }
}

/* This waits for the first read, since EXPLAIN starts a query too. */
static void note_use(sk_query *query, sk_session *session)
{
    query->began = true;
    if (query->path.index) sk_usage_note(query->request.db, session, query->path.index);
    if (query->second.index) sk_usage_note(query->request.db, session, query->second.index);
}

sk_status sk_query_next(sk_query *query, sk_error *err)
{
    sk_session *session = query->source.session;
    if (!query->began) note_use(query, session);
    uint64_t before = session->requests;
    sk_status status = find_next(query, err);
    query->stats.requests += session->requests - before;
    return status;
}

sk_status sk_query_token(const char **token, sk_query *query, sk_error *err)
{
    if (!query->request.after)
        return sk_fail(err, SIDEKEY_INVALID, "to get positions, set the query's `after` to \"\"");
    if (!query->row) return sk_fail(err, SIDEKEY_INVALID, "the cursor is not on a row");
    const sk_request *request = &query->request;
    size_t lead = request->order.columns[sk_request_next_order(request, 0)].column;
    if (lead == request->table->key_column && sk_is_null(&query->row[lead]))
        return sk_fail(err, SIDEKEY_INVALID,
                       "a page cannot end on a row whose key is no valid %s: leave such rows out "
                       "with IS NOT NULL, or page in another order",
                       request->table->columns[lead].name);
    SK_TRY(locate(query, query->row, query->key, err));
    sk_buf_clear(&query->text);
    sk_token_add(&query->text, &query->request, query->token_seed, sk_buf_slice(&query->position));
    *token = sk_buf_str(&query->text);
    return sk_buf_check(&query->text, err);
}
