/* Runs a foreign scan. Each start is one query, or two where NULLs are to sort high: one for the
 * rows with NULL in the leading column, and one for the others. The inner scan of a join instead
 * fetches the rows for a whole window of values, and serves its starts from those. */
#include "fdw.h"

#include <commands/explain.h>
#include <executor/executor.h>
#include <utils/memutils.h>

#include "core/row.h"
#include "index/wait.h"
#include "query/hold.h"

typedef struct part {
    sk_arena arena;
    bool open, started;
    sk_query query; /* last, as it need not be cleared */
} part;

typedef struct scan {
    ForeignScanState *node;
    List *plan; /* its fdw_private */
    fdw_statement *statement;
    fdw_table *table;
    fdw_condition *conditions;
    int condition_count;
    List *operands;
    NullableDatum *values; /* of the operands, while it starts */
    const List *wanted;
    int cursor, after; /* those attributes, or 0 */
    bool sights;

    bool started;
    part *parts[2]; /* allocated when first needed */
    int current, part_count;
    int deferred; /* a column whose NULLs the first part skips, or -1 */
    const char *token;

    const fdw_window *window; /* NULL if the scan is on its own */
    uint64_t batch_number;    /* the window that `batch` answers */
    sk_hold batch;
    const sk_held_row *next, *end;

    uint64_t queries;
    sidekey_stats stats; /* of the parts that are closed */
    List *plans;         /* under EXPLAIN ANALYZE, each plan that was run */
} scan;

/* ---- Queries --------------------------------------------------------------------------------- */

static void close_part(scan *self, part *one)
{
    if (!one || !one->open) return;
    self->stats.entries_read += one->query.stats.entries_read;
    self->stats.rows_fetched += one->query.stats.rows_fetched;
    self->stats.bad_values += one->query.stats.bad_values;
    self->stats.requests += one->query.stats.requests;
    sk_query_close(&one->query);
    one->open = one->started = false;
}

static sk_status catch_up(void *context, sk_error *err)
{
    const scan *self = context;
    sk_view view = {self->table->db, self->statement->session, self->table->table};
    return sk_wait(&view, 0, view.db->store->cancelled, err);
}

/* A statement that writes must not overlook rows, so it waits whether asked to or not. */
static bool must_wait(const scan *self)
{
    const PlannedStmt *whole = self->statement->estate->es_plannedstmt;
    return (fdw_wait || whole->commandType != CMD_SELECT || whole->hasModifyingCTE) &&
           !list_member_ptr(self->statement->awaited, self->table->table);
}

/* The sum of LIMIT and OFFSET; 0 if that is unknown or huge. */
static uint64_t expected_rows(const scan *self)
{
    uint64_t rows = 0;
    for (int i = self->condition_count; i < list_length(self->operands); i++) {
        if (self->values[i].isnull && i == self->condition_count) return 0;
        if (!self->values[i].isnull)
            rows += SK_MIN((uint64_t)DatumGetInt64(self->values[i].value), UINT32_MAX);
    }
    return rows < UINT32_MAX ? rows : 0;
}

/* Readies a part with the first `count` conditions, and returns its request. */
static sk_request *open_part(scan *self, int number, int count)
{
    if (!self->parts[number]) {
        self->parts[number] =
            MemoryContextAlloc(self->statement->estate->es_query_cxt, sizeof(part));
        memset(self->parts[number], 0, offsetof(part, query));
    }
    part *one = self->parts[number];
    const sk_table *table = self->table->table;
    sk_request *request = &one->query.request;
    sk_error err;
    close_part(self, one);
    sk_arena_reset(&one->arena);
    one->open = true;
    fdw_check(sk_query_init(&one->query, &one->arena, table, &err), &err);
    for (int i = 0; i < count; i++)
        fdw_request_where(request, self->table, &self->conditions[i], self->values[i]);
    fdw_request_columns(request, self->table, self->wanted, list_nth(self->plan, FDW_ORDER));
    for (size_t i = 0; self->sights && i < table->column_count; i++)
        sk_columns_add(&request->wanted, i);
    request->db = self->table->db;
    request->expected = expected_rows(self);
    request->cancelled = request->db->store->cancelled;
    request->scan = &self->statement->scan;
    request->greedy = self->sights && request->db->store->ops->cluster && !request->order.count;
    request->context = self;
    return request;
}

static void start_part(scan *self, part *one)
{
    fdw_statement *statement = self->statement;
    sk_query *query = &one->query;
    sk_error err;
    query->request.catch_up = must_wait(self) ? catch_up : NULL;
    fdw_check(sk_query_start(query, statement->session, &err), &err);
    one->started = true;
    self->queries++;
    statement->matches |= query->request.match_count > 0;

    MemoryContext before = MemoryContextSwitchTo(statement->estate->es_query_cxt);
    if (query->request.catch_up && query->path.index && sk_index_is_async(query->path.index))
        statement->awaited = lappend(statement->awaited, (void *)self->table->table);
    if (statement->estate->es_instrument) {
        String *text = makeString(fdw_show_plan(&query->path, &query->second, &query->request));
        self->plans = list_append_unique(self->plans, text);
    }
    MemoryContextSwitchTo(before);
}

/* ---- NULLs that sort high -------------------------------------------------------------------- */

/* Spoils the request. */
static bool resumes_at_null(sk_request *request, size_t lead)
{
    sk_position position;
    sk_error err;
    fdw_check(sk_token_read(&position, request, sk_token_seed(request), &err), &err);
    return sk_is_null(&position.row[lead]);
}

/* A primary key is NULL only where it does not decode, and only a full scan finds such rows. So
 * they are looked for at the end, and only if one was passed. In descending order and in pages,
 * they keep the place of their bytes. */
static void defer_null_keys(scan *self, sk_request *request, bool descending)
{
    size_t key = request->table->key_column;
    if (descending || request->after) return;
    self->deferred = (int)key;
    sk_columns_add(&request->wanted, key);
    fdw_request_test(open_part(self, 1, self->condition_count), key, SIDEKEY_IS_NULL);
}

static void split_at_nulls(scan *self, sk_request *first)
{
    int attribute = linitial_int(list_nth(self->plan, FDW_ORDER));
    size_t lead = fdw_column(self->table, abs(attribute));
    bool nulls_first = attribute < 0;
    if (lead == first->table->key_column) {
        defer_null_keys(self, first, nulls_first);
        return;
    }
    if (first->after && *first->after) {
        self->current = resumes_at_null(first, lead) != nulls_first;
        first = open_part(self, 0, self->condition_count);
    }
    sk_request *second = open_part(self, 1, self->condition_count);
    fdw_request_test(first, lead, nulls_first ? SIDEKEY_IS_NULL : SIDEKEY_NOT_NULL);
    fdw_request_test(second, lead, nulls_first ? SIDEKEY_NOT_NULL : SIDEKEY_IS_NULL);
    if (second->after && self->current == 0) second->after = "";
    self->part_count = 2;
    /* NULLs are usually few, so the query behind them shares their round trip. */
    if (nulls_first && self->current == 0) start_part(self, self->parts[1]);
}

/* ---- Joins ----------------------------------------------------------------------------------- */

/* Returns false if the rows are too many to hold, and so are worth a query for each value. */
static bool fetch_batch(scan *self, const fdw_condition *joined, size_t column)
{
    sk_request *request = open_part(self, 0, self->condition_count - 1);
    fdw_request_any_of(request, self->table, joined, self->window->values, self->window->count);
    sk_columns_add(&request->wanted, column);
    sk_hold_free(&self->batch);
    start_part(self, self->parts[0]);
    sk_query *query = &self->parts[0]->query;
    sk_error err;
    fdw_check(sk_hold_fill(&self->batch, query, SIZE_MAX, &err), &err);
    if (query->row) return false;
    sk_hold_sort(&self->batch, column);
    self->batch_number = self->window->number;
    return true;
}

static bool serve_from_batch(scan *self)
{
    int last = self->condition_count - 1;
    size_t column = fdw_column(self->table, self->conditions[last].attribute);
    if (self->batch_number != self->window->number &&
        !fetch_batch(self, &self->conditions[last], column)) {
        sk_hold_free(&self->batch);
        self->window = NULL;
        return false;
    }
    sk_request *request = open_part(self, 0, 0); /* it finds the value as the column holds it */
    fdw_request_where(request, self->table, &self->conditions[last], self->values[last]);
    const sk_value *value = sk_request_constant(request, column);
    if (value) sk_hold_find(&self->next, &self->end, &self->batch, column, value);
    return true;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

static void start(scan *self)
{
    ExprContext *context = self->node->ss.ps.ps_ExprContext;
    ListCell *cell;
    foreach (cell, self->operands) {
        NullableDatum *value = &self->values[foreach_current_index(cell)];
        value->value = ExecEvalExpr(lfirst(cell), context, &value->isnull);
    }
    self->started = true;
    self->current = self->part_count = 0;
    self->deferred = -1;
    self->next = self->end = NULL;
    if (self->window && serve_from_batch(self)) return;

    sk_request *request = open_part(self, 0, self->condition_count);
    self->token = request->after
                      ? MemoryContextStrdup(self->statement->estate->es_query_cxt, request->after)
                      : NULL;
    self->part_count = 1;
    if (boolVal(list_nth(self->plan, FDW_NULLS_HIGH))) split_at_nulls(self, request);
}

/* Its values are NULL at the end. */
static sk_held_row next_row(scan *self)
{
    if (self->next != self->end) return *self->next++;
    while (self->current < self->part_count) {
        part *one = self->parts[self->current];
        sk_query *query = &one->query;
        sk_error err;
        if (!one->started) start_part(self, one);
        fdw_check(sk_query_next(query, &err), &err);
        if (!query->row)
            close_part(self, self->parts[self->current++]);
        else if (self->deferred >= 0 && !self->current && sk_is_null(&query->row[self->deferred]))
            self->part_count = 2;
        else
            return (sk_held_row){query->row, query->key};
    }
    return (sk_held_row){0};
}

static void set_text(TupleTableSlot *slot, int attribute, const char *text)
{
    slot->tts_values[attribute - 1] = CStringGetTextDatum(text);
    slot->tts_isnull[attribute - 1] = false;
}

static void fill_paging(TupleTableSlot *slot, scan *self)
{
    const char *token;
    sk_error err;
    if (self->after) set_text(slot, self->after, self->token);
    if (!self->cursor) return;
    fdw_check(sk_query_token(&token, &self->parts[self->current]->query, &err), &err);
    set_text(slot, self->cursor, token);
}

TupleTableSlot *fdw_next_row(ForeignScanState *node)
{
    scan *self = node->fdw_state;
    TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
    fdw_heed_interrupts();
    if (!self->started) start(self);
    sk_held_row row = next_row(self);
    if (!row.values) return slot;
    fdw_fill_slot(slot, self->table, self->wanted, false, row.values, row.key);
    if (self->token) fill_paging(slot, self);
    if (self->sights)
        fdw_note_sighting(&slot->tts_tid, self->statement,
                          (fdw_sighting){row.key, sk_row_digest(self->table->table, row.values)});
    return ExecStoreVirtualTuple(slot);
}

bool fdw_reads_one_row(const PlanState *node)
{
    const ForeignScanState *state = (const ForeignScanState *)node;
    if (!IsA(node, ForeignScanState) || state->fdwroutine->IterateForeignScan != fdw_next_row)
        return false;
    const scan *self = state->fdw_state;
    if (self->part_count != 1) return false;
    const sk_path *path = &self->parts[0]->query.path;
    return !path->index && path->keys.exact_keys && path->keys.range_count == 1;
}

/* ---- Beginning and ending -------------------------------------------------------------------- */

void fdw_stop_scan(ForeignScanState *node)
{
    scan *self = node->fdw_state;
    if (!self) return;
    close_part(self, self->parts[0]);
    close_part(self, self->parts[1]);
    self->started = false;
}

static void release(void *argument)
{
    scan *self = argument;
    for (size_t i = 0; i < SK_COUNT(self->parts); i++) {
        close_part(self, self->parts[i]);
        if (self->parts[i]) sk_arena_free(&self->parts[i]->arena);
    }
    sk_hold_free(&self->batch);
}

static void read_plan(scan *self, const ForeignScan *plan)
{
    List *conditions = list_nth(self->plan, FDW_CONDITIONS);
    self->conditions = palloc(list_length(conditions) * sizeof(fdw_condition));
    ListCell *cell;
    foreach (cell, conditions) {
        const List *each = lfirst(cell);
        self->conditions[self->condition_count++] = (fdw_condition){
            linitial_int(each), lsecond_int(each), lthird_int(each), (Oid)lfourth_int(each)};
    }
    self->operands = ExecInitExprList(plan->fdw_exprs, &self->node->ss.ps);
    self->values = palloc(list_length(self->operands) * sizeof(NullableDatum));
    self->wanted = list_nth(self->plan, FDW_WANTED);
    foreach (cell, self->wanted) {
        if (fdw_column(self->table, lfirst_int(cell)) == FDW_CURSOR)
            self->cursor = lfirst_int(cell);
        if (fdw_column(self->table, lfirst_int(cell)) == FDW_AFTER) self->after = lfirst_int(cell);
    }
    self->sights = boolVal(list_nth(self->plan, FDW_SIGHTS));
}

void fdw_begin_scan(ForeignScanState *node, int flags)
{
    if (flags & EXEC_FLAG_EXPLAIN_ONLY) return;
    const ForeignScan *plan = (ForeignScan *)node->ss.ps.plan;
    EState *estate = node->ss.ps.state;
    List *description = list_nth(plan->fdw_private, FDW_DESCRIPTION);
    sidekey_db *db = fdw_open_store(list_nth(description, FDW_SERVER_OPTIONS));
    scan *self = node->fdw_state = palloc_object(scan);
    *self = (scan){node, plan->fdw_private, fdw_statement_of(estate, db)};
    self->table =
        fdw_open_table(node->ss.ss_currentRelation, description, db, self->statement->session);
    fdw_on_reset(release, self);
    read_plan(self, plan);
    int window = intVal(list_nth(self->plan, FDW_WINDOW));
    if (window >= 0) /* a join begins its outer side first */
        self->window = (fdw_window *)DatumGetPointer(estate->es_param_exec_vals[window].value);
}

void fdw_explain_scan(ForeignScanState *node, ExplainState *explain)
{
    fdw_stop_scan(node);
    const scan *self = node->fdw_state;
    List *plan = ((ForeignScan *)node->ss.ps.plan)->fdw_private;
    StringInfo text = makeStringInfo();
    ListCell *cell;
    foreach (cell, self && self->plans ? self->plans : list_make1(list_nth(plan, FDW_PLAN_TEXT)))
        appendStringInfo(text, "%s%s", text->len ? "; " : "", strVal(lfirst(cell)));
    ExplainPropertyText("Sidekey Plan", text->data, explain);
    if (!explain->analyze || !self) return;
    ExplainPropertyUInteger("Sidekey Queries", NULL, self->queries, explain);
    ExplainPropertyUInteger("Entries Read", NULL, self->stats.entries_read, explain);
    ExplainPropertyUInteger("Rows Fetched", NULL, self->stats.rows_fetched, explain);
    if (self->stats.bad_values)
        ExplainPropertyUInteger("Bad Values", NULL, self->stats.bad_values, explain);
    if (self->stats.requests)
        ExplainPropertyUInteger("HBase Requests", NULL, self->stats.requests, explain);
}
