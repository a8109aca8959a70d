/* sidekey_why_where(): a verify of what bears on one condition.
 *
 * Two kinds of entry are suspects: those that the rows meeting the condition yield, and those that
 * a query with the condition would read. The rows are sought without any index, since indexes are
 * what is in doubt. Where that search is cut short, the rows that entries name still count. */
#include "catalog/ddl_parser.h"
#include "core/entry.h"
#include "index/suspects.h"
#include "index/verify.h"
#include "query/query.h"
#include "query/strands.h"
#include "store/state.h"

enum { BATCH = 256 };

typedef struct inquiry {
    sk_view view;
    sk_arena arena;
    sk_index filter; /* only its `where` is set */
    sk_planner planner;
    sk_sorter *suspects;
    sk_pace pace;
    uint64_t rows;
    bool complete;

    sk_arena batch; /* holds the keys of the rows to fetch */
    sk_slice keys[BATCH];
    size_t key_count;
} inquiry;

static sk_status parse_condition(inquiry *self, const char *condition, sk_error *err)
{
    sk_parser p = sk_parser_start(condition ? condition : "", &self->arena, err);
    SK_TRY(sk_parse_predicate(&self->filter, &p, self->view.table));
    if (p.token.kind == SK_TOKEN_END) return SIDEKEY_OK;
    return sk_parser_expected(&p, "the end of the condition");
}

static void restrict_request(sk_request *request, const inquiry *self)
{
    request->db = self->view.db;
    for (size_t i = 0; i < self->filter.where_count; i++) {
        sk_restriction *restriction = &request->where[request->where_count++];
        *restriction = self->filter.where[i];
        request->allowed[restriction->column] = &restriction->ranges;
    }
}

/* ---- What rows yield ------------------------------------------------------------------------- */

static sk_status suspect_yield(inquiry *self, const sk_row *row, sk_error *err)
{
    const sk_table *table = self->view.table;
    const sk_planner *plan = &self->planner;
    SK_TRY(sk_plan_row(&self->planner, row, err));
    for (const sk_index_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (table->indexes[step->index].state == SK_INDEX_READY)
            SK_TRY(sk_suspect(self->suspects, table, &table->indexes[step->index], step->key, err));
    return SIDEKEY_OK;
}

static sk_status fetch_rows(inquiry *self, sk_error *err)
{
    sk_session *session = self->view.session;
    sk_get get = {&self->view.table->stored, self->keys, self->key_count, .history = true};
    if (!get.key_count) return SIDEKEY_OK;
    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, &get, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    const sk_row *row;
    sk_status status;
    while (!(status = sk_stream_next(&row, &rows, err)) && row &&
           !(status = suspect_yield(self, row, err)))
        continue;
    sk_reader_close(reader);
    self->key_count = 0;
    sk_arena_reset(&self->batch);
    return status ? status : sk_pace_advance(&self->pace, get.key_count, err);
}

static sk_status add_row(inquiry *self, sk_slice key, sk_error *err)
{
    self->keys[self->key_count++] = sk_arena_copy(&self->batch, key);
    if (self->batch.failed) return sk_no_memory(err);
    return self->key_count == BATCH ? fetch_rows(self, err) : SIDEKEY_OK;
}

static sk_status seek_rows(inquiry *self, sk_error *err)
{
    sk_table bare = *self->view.table;
    bare.index_count = 0;
    sk_scan_budget budget = {sk_db_scan_limit(self->view.db)};
    sk_query query;
    sk_status status = sk_query_init(&query, &self->arena, &bare, err);
    if (!status) {
        restrict_request(&query.request, self);
        query.request.scan = &budget;
        status = sk_query_start(&query, self->view.session, err);
    }
    while (!status && !(status = sk_query_next(&query, err)) && query.row)
        status = add_row(self, query.key, err);
    self->rows = query.stats.rows_returned;
    self->complete = !status;
    sk_query_close(&query);
    return status == SIDEKEY_LIMIT && budget.used > budget.limit ? SIDEKEY_OK : status;
}

/* ---- What indexes hold ----------------------------------------------------------------------- */

/* Unlike the planner, this takes an index wherever the condition narrows it at all. */
static sk_path narrow(const sk_index *index, const sk_request *request)
{
    sk_path path = {.index = index, .sort = SK_SORT_ALL};
    const sk_ranges *first = request->allowed[index->keys[0].column];
    path.points = first && sk_ranges_are_points(*first);
    if (!path.points && sk_index_is_local(index)) return path;
    while (path.points && path.points < index->key_count &&
           sk_request_constant(request, index->keys[path.points].column))
        path.points++;
    path.ranged =
        path.points < index->key_count && request->allowed[index->keys[path.points].column];
    return path;
}

/* Whether the entry's own key leaves it possible that its row meets the condition. */
static bool may_match(const inquiry *self, const sk_index *index, const sk_row *stored,
                      sk_value *values, sk_arena *scratch)
{
    sk_columns keys = {0};
    sk_slice row_key;
    if (!sk_entry_is_plain(stored->key, stored->cells)) return true;
    for (size_t i = 0; i < index->key_count; i++)
        sk_columns_add(&keys, index->keys[i].column);
    if (!sk_entry_decode(values, &row_key, self->view.table, index, &keys, stored->key,
                         stored->cells, scratch))
        return true;
    for (size_t i = 0; i < self->filter.where_count; i++)
        if (sk_columns_has(&keys, self->filter.where[i].column) &&
            !sk_restrictions_hold(&self->filter.where[i], 1, values))
            return false;
    return true;
}

static sk_status suspect_entries(inquiry *self, const sk_index *index, sk_merge *merge,
                                 sk_arena *scratch, sk_error *err)
{
    const sk_table *table = self->view.table;
    sk_row entries[BATCH];
    for (size_t count;;) {
        SK_TRY(sk_merge_read(entries, &count, BATCH, merge, err));
        if (!count) return SIDEKEY_OK;
        sk_arena_reset(scratch);
        sk_value *values = sk_arena_new(scratch, sk_value, table->column_count);
        for (const sk_row *stored = entries; values && stored < entries + count; stored++) {
            sk_entry entry;
            if (!may_match(self, index, stored, values, scratch)) continue;
            SK_TRY(sk_suspect(self->suspects, table, index, stored->key, err));
            if (!self->complete && sk_entry_parse_key(&entry, table, index, stored->key))
                SK_TRY(add_row(self, entry.row_key, err));
        }
        if (scratch->failed) return sk_no_memory(err);
        SK_TRY(sk_pace_advance(&self->pace, count, err));
    }
}

static sk_status seek_entries(inquiry *self, const sk_index *index, sk_error *err)
{
    sk_request request;
    SK_TRY(sk_request_init(&request, &self->arena, self->view.table, err));
    restrict_request(&request, self);
    for (size_t i = 0; i < request.where_count; i++)
        if (!request.where[i].ranges.count) return SIDEKEY_OK;
    sk_path path = narrow(index, &request);
    if (!path.points && !path.ranged) return SIDEKEY_OK;
    sk_strands strands;
    SK_TRY(sk_strands_make(&strands, &path, &request, &(sk_position){0}, err));
    sk_merge merge = {0};
    sk_arena scratch = {0};
    sk_status status = sk_merge_open(&merge, &self->arena, self->view.session, &strands, err);
    if (!status) status = suspect_entries(self, index, &merge, &scratch, err);
    sk_merge_close(&merge);
    sk_arena_free(&scratch);
    return status;
}

static sk_status find_suspects(void *context, sk_sorter *suspects, sk_error *err)
{
    inquiry *self = context;
    const sk_table *table = self->view.table;
    self->suspects = suspects;
    sk_pace_begin(&self->pace, "finding rows and entries", 0, 0);
    SK_TRY(seek_rows(self, err));
    for (size_t i = 0; i < table->index_count; i++)
        if (table->indexes[i].state == SK_INDEX_READY && !sk_index_is_search(&table->indexes[i]))
            SK_TRY(seek_entries(self, &table->indexes[i], err));
    return fetch_rows(self, err);
}

sidekey_status sidekey_why_where(sidekey_report *report, bool *complete, sidekey_db *db,
                                 const char *table, const char *condition,
                                 const sidekey_verify_options *given, sidekey_error *err)
{
    *report = (sidekey_report){0};
    sidekey_verify_options options;
    inquiry self = {.pace = {.db = db, .subject = "why"}};
    SK_TRY(sk_copy_sized(&options, sizeof options, given, err));
    SK_TRY(sk_view_open(&self.view, db, SK_READ, table, err));
    sk_status status = sk_planner_init(&self.planner, self.view.table, NULL, false, err);
    if (!status) status = parse_condition(&self, condition, err);
    if (!status) status = sk_verify_chosen(report, &self.view, &options, find_suspects, &self, err);
    report->rows = self.rows;
    *complete = self.complete;
    sk_planner_free(&self.planner);
    sk_arena_free(&self.batch);
    sk_arena_free(&self.arena);
    sk_view_close(&self.view);
    return status;
}
