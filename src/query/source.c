#include "query/source.h"

#include "catalog/heat.h"
#include "io/clock.h"
#include "query/match.h"
#include "query/strands.h"

enum {
    FIRST_BATCH = 256,
    LARGEST_BATCH = 1024,
    LARGEST_LOOKUP = 4096, /* on a cluster, where more keys at once mean fewer and shorter seeks */
    PROBE_RATIO = 16, /* entries of a second index that are worth reading to spare one lookup */
};

typedef struct sk_candidate {
    const sk_row *stored;
    bool fetched;
    bool checked;         /* its row must be seen to yield it */
    const sk_row *joined; /* its row, if that came with it */
    sk_slice run;
} candidate;

static uint64_t now(const sk_source *source)
{
    return source->request->timed ? sk_clock_ns() : 0;
}

/* ---- Setting up ------------------------------------------------------------------------------ */

static void prepare_for_entries(sk_source *source)
{
    const sk_request *request = source->request;
    const sk_table *table = request->table;
    sk_columns used = source->path->covered ? request->wanted : (sk_columns){0}, in_key = {0};
    source->tests = sk_arena_alloc(request->arena, request->where_count * sizeof *source->tests);
    for (size_t i = 0; source->tests && i < request->where_count; i++) {
        const sk_restriction *restriction = &request->where[i];
        if (sk_path_ensures(source->path, restriction) ||
            !sk_columns_has(&source->path->index->known, restriction->column))
            continue;
        source->tests[source->test_count++] = *restriction;
        sk_columns_add(&used, restriction->column);
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (sk_column_is_in_key(&table->columns[i]) && sk_columns_has(&used, i))
            sk_columns_add(&in_key, i);
    const sk_index *index = source->path->index;
    for (size_t i = 0; sk_index_covers_hot(index) && i < index->covered_count; i++)
        source->needs_values |= sk_columns_has(&used, index->covered[i]);
    source->from_entry = used;
    source->from_key = sk_decoder_make(request->arena, table, &in_key, NULL);
}

/* A store overlooks the rows that have none of the cells asked for, so asking for just those needed
 * is right only if such a row cannot match. */
static const sk_columns *cells_to_read(const sk_request *request, const sk_columns *needed)
{
    const sk_column *columns = request->table->columns;
    bool needs_a_cell = false;
    for (size_t i = 0; i < request->where_count; i++)
        needs_a_cell |= columns[request->where[i].column].source == SIDEKEY_FROM_CELL &&
                        !sk_ranges_allow_null(request->where[i].ranges);
    sk_columns *cells = needs_a_cell ? sk_arena_new(request->arena, sk_columns, 1) : NULL;
    for (size_t i = 0; cells && i < request->table->column_count; i++)
        if (sk_columns_has(needed, i) && columns[i].source == SIDEKEY_FROM_CELL)
            sk_columns_add(cells, columns[i].cell);
    return cells;
}

static bool is_full_scan(const sk_path *path)
{
    return !path->index && !path->keys.bound_count;
}

sk_status sk_source_open(sk_source *source, const sk_position *after, sk_error *err)
{
    const sk_request *request = source->request;
    bool searches = sk_path_searches(source->path);
    const sk_index *index = searches ? NULL : source->path->index;
    sk_arena *arena = request->arena;
    sk_columns tested = {0}, done = {0};
    for (size_t i = 0; i < request->where_count; i++)
        sk_columns_add(&tested, request->where[i].column);
    source->tested = sk_decoder_make(arena, request->table, &tested, &done);
    source->rest = sk_decoder_make(arena, request->table, &request->wanted, &done);
    if (index) source->indexed = sk_decoder_make(arena, request->table, &index->inputs, &done);
    source->row = sk_arena_new(arena, sk_value, request->table->column_count);
    source->next = source->usable = source->count = source->capacity = source->test_count = 0;
    if (index) prepare_for_entries(source);
    source->only = source->session->ops->cluster ? cells_to_read(request, &done) : NULL;
    if (arena->failed) return sk_no_memory(err);

    if (searches) {
        bool few = request->expected && source->path->sort == SK_SORT_NONE;
        source->first_batch = few ? SK_MIN(request->expected, LARGEST_BATCH) : FIRST_BATCH;
        return sk_match_open(&source->hits, source->path, request, after, err);
    }

    sk_strands strands;
    SK_TRY(sk_strands_make(&strands, source->path, request, after, err));
    strands.bulk = is_full_scan(source->path) && !strands.expected;
    /* A full scan reads whole rows, so that each one counts against its budget. */
    if (!index && !is_full_scan(source->path)) strands.only = source->only;
    source->first_batch = strands.expected ? SK_MIN(strands.expected, LARGEST_BATCH) : FIRST_BATCH;
    /* Where cells expire, most entries are hints, and need their rows even if they cover. */
    if (index && index->stored.guest && (!source->path->covered || request->table->ttl_ms)) {
        source->join = (sk_get){.table = &request->table->stored, .only = source->only};
        strands.join = &source->join;
    }
    return sk_merge_open(&source->merge, arena, source->session, &strands, err);
}

static void end_lookups(sk_source *source)
{
    sk_reader_close(source->fetched.reader);
    source->fetched.reader = NULL;
}

void sk_source_close(sk_source *source)
{
    end_lookups(source);
    sk_merge_close(&source->merge);
    sk_hits_close(&source->hits);
    sk_arena_free(&source->scratch);
    sk_buf_free(&source->entry_key);
}

/* ---- Judging one row or entry ---------------------------------------------------------------- */

static void decode(sk_source *source, const sk_decoder *decoder, sk_slice cells)
{
    if (decoder->count)
        source->stats->bad_values +=
            sk_row_decode(source->row, NULL, decoder, source->key, cells, &source->scratch);
}

static sk_status damaged(const sk_source *source, sk_error *err)
{
    return sk_fail(err, SIDEKEY_CORRUPT, "index %s has a malformed entry: run verify --repair",
                   source->path->index->name);
}

static sk_status accept_entry(bool *accepted, sk_source *source, const sk_row *stored,
                              sk_error *err)
{
    sk_arena_reset(&source->scratch);
    if (!sk_entry_decode(source->row, &source->key, source->request->table, source->path->index,
                         &source->from_entry, stored->key, stored->cells, &source->scratch))
        return damaged(source, err);
    decode(source, &source->from_key, (sk_slice){0});
    if (source->scratch.failed) return sk_no_memory(err);
    *accepted = sk_restrictions_hold(source->tests, source->test_count, source->row);
    return SIDEKEY_OK;
}

static bool yields_entry(sk_source *source, sk_slice cells, sk_slice entry_key)
{
    const sk_index *index = source->path->index;
    decode(source, &source->indexed, cells);
    if (!sk_entry_exists(index, source->row)) return false;
    sk_buf_clear(&source->entry_key);
    sk_entry_add_key(&source->entry_key, source->request->table, index, source->row, source->key);
    return sk_slice_equal(sk_buf_slice(&source->entry_key), entry_key);
}

/* `named_by` is the entry that led to the row, or NULL. */
static sk_status accept_row(bool *accepted, sk_source *source, const sk_row *row,
                            const candidate *named_by, sk_error *err)
{
    const sk_request *request = source->request;
    *accepted = false;
    if (!row->exists) return SIDEKEY_OK;
    source->stats->rows_fetched++;
    sk_arena_reset(&source->scratch);
    source->key = row->key;
    decode(source, &source->tested, row->cells);
    *accepted = sk_restrictions_hold(request->where, request->where_count, source->row);
    if (*accepted && named_by && request->match_count)
        *accepted = sk_match_stands(source->path, request, named_by->stored, source->row);
    if (*accepted) decode(source, &source->rest, row->cells);
    if (*accepted && named_by && named_by->checked)
        *accepted = yields_entry(source, row->cells, named_by->stored->key);
    return source->scratch.failed || source->entry_key.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* ---- Batches --------------------------------------------------------------------------------- */

/* The first batch is what the caller expects to need. If that was not enough, they grow. */
static sk_status grow_batch(sk_source *source, sk_error *err)
{
    bool looks_up = source->session->ops->cluster && source->path->index && !source->path->covered;
    size_t largest = looks_up && !sk_path_searches(source->path) ? LARGEST_LOOKUP : LARGEST_BATCH;
    if (source->count < source->capacity || source->capacity == largest) return SIDEKEY_OK;
    sk_arena *arena = source->request->arena;
    size_t capacity =
        source->capacity ? SK_MIN(2 * source->capacity, largest) : source->first_batch;
    source->capacity = capacity;
    source->batch = sk_arena_alloc(arena, capacity * sizeof *source->batch);
    if (source->path->index) {
        source->candidates = sk_arena_alloc(arena, capacity * sizeof *source->candidates);
        source->keys = sk_arena_alloc(arena, capacity * sizeof *source->keys);
    }
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status advance_probe(sk_source *source, sk_error *err)
{
    uint64_t before = source->probe->entries;
    SK_TRY(sk_probe_advance(source->probe, PROBE_RATIO * source->count, err));
    source->stats->entries_read += source->probe->entries - before;
    return SIDEKEY_OK;
}

static sk_slice run_of(const sk_source *source, const sk_entry *entry)
{
    const sk_path *path = source->path;
    if (path->sort == SK_SORT_RUNS)
        return sk_entry_span(entry, source->request->table, path->index, path->order_start,
                             path->order_end);
    return entry->cut && source->request->order.count ? entry->values : (sk_slice){0};
}

/* Sets *wanted unless the entry can be ruled out, and adds its row to the get if that is needed. */
static sk_status sift_entry(bool *wanted, candidate *next, sk_get *get, sk_source *source,
                            sk_error *err)
{
    const sk_path *path = source->path;
    const sk_row *stored = next->stored;
    *wanted = true;
    if (sk_path_searches(path)) {
        next->fetched = true;
        source->keys[get->key_count++] = stored->key;
        return SIDEKEY_OK;
    }
    bool lacking = source->needs_values && sk_entry_is_bare(path->index, stored->cells);
    if (path->covered && !lacking && path->sort != SK_SORT_RUNS &&
        sk_entry_is_plain(stored->key, stored->cells))
        return SIDEKEY_OK;
    sk_entry entry;
    if (!sk_entry_parse(&entry, source->request->table, path->index, stored->key, stored->cells))
        return damaged(source, err);
    bool trusted = sk_entry_is_trusted(&entry) && !lacking;
    next->run = run_of(source, &entry);
    next->fetched = !(trusted && path->covered);
    if (!next->fetched) return SIDEKEY_OK;
    /* In a snapshot, the row of a trusted entry cannot have moved on since the entry was read. */
    next->checked = !source->request->greedy && !(trusted && source->session->ops->transactions);
    *wanted = !sk_probe_rules_out(source->probe, entry.row_key);
    if (*wanted && trusted && source->test_count) SK_TRY(accept_entry(wanted, source, stored, err));
    if (source->join.table) next->joined = stored->joined;
    if (*wanted && !next->joined) source->keys[get->key_count++] = entry.row_key;
    return SIDEKEY_OK;
}

/* Keeps the batch's entries that may still match, and starts to fetch the rows that they need. */
static sk_status sift_entries(sk_source *source, sk_error *err)
{
    sk_get get = {
        .table = &source->request->table->stored, .keys = source->keys, .only = source->only};
    candidate *kept = source->candidates;
    for (size_t i = 0; i < source->count; i++) {
        bool wanted;
        *kept = (candidate){.stored = &source->batch[i]};
        SK_TRY(sift_entry(&wanted, kept, &get, source, err));
        kept += wanted;
    }
    source->usable = (size_t)(kept - source->candidates);
    if (!get.key_count) return SIDEKEY_OK;

    uint64_t start = now(source);
    sk_reader *reader;
    SK_TRY(source->session->ops->get(&reader, source->session, &get, err));
    sk_stream_init(&source->fetched, reader);
    source->stats->lookup_ns += now(source) - start;
    return SIDEKEY_OK;
}

static sk_status read_batch(sk_source *source, sk_error *err)
{
    const atomic_bool *cancelled = source->request->cancelled;
    if (cancelled && *cancelled) return sk_fail(err, SIDEKEY_CANCELLED, "interrupted");
    end_lookups(source);
    SK_TRY(grow_batch(source, err));
    source->next = source->usable = 0;

    uint64_t start = now(source);
    SK_TRY(
        sk_path_searches(source->path)
            ? sk_hits_read(source->batch, &source->count, source->capacity, &source->hits, err)
            : sk_merge_read(source->batch, &source->count, source->capacity, &source->merge, err));
    SK_TRY(advance_probe(source, err));
    source->stats->scan_ns += now(source) - start;
    if (!source->path->index) {
        source->usable = source->count;
        return SIDEKEY_OK;
    }
    source->stats->entries_read += source->count;
    if (source->needs_values && source->path->covered && source->count)
        sk_heat_note(source->request->db->heat, source->session, source->request->table,
                     source->path->index, source->batch, source->count);
    return sift_entries(source, err);
}

static sk_status accept_candidate(bool *accepted, sk_source *source, const candidate *next,
                                  sk_error *err)
{
    source->run = next->run;
    if (!next->fetched) return accept_entry(accepted, source, next->stored, err);
    if (next->joined) return accept_row(accepted, source, next->joined, next, err);
    const sk_row *row;
    uint64_t start = now(source);
    SK_TRY(sk_stream_answer(&row, &source->fetched, err));
    source->stats->lookup_ns += now(source) - start;
    return accept_row(accepted, source, row, next, err);
}

sk_status sk_source_next(bool *found, sk_source *source, sk_error *err)
{
    for (*found = false; !*found;) {
        while (source->next == source->usable) {
            SK_TRY(read_batch(source, err));
            if (!source->count) return SIDEKEY_OK;
        }
        sk_scan_budget *budget = source->request->scan;
        if (is_full_scan(source->path) && budget->used++ == budget->limit)
            return sk_refuse_scan(source->request, err);
        size_t at = source->next++;
        SK_TRY(source->path->index ? accept_candidate(found, source, &source->candidates[at], err)
                                   : accept_row(found, source, &source->batch[at], NULL, err));
    }
    return SIDEKEY_OK;
}
