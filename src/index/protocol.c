#include "index/protocol.h"

#include "core/cells.h"
#include "core/entry.h"
#include "index/entry_batch.h"
#include "index/rules.h"
#include "store/cluster.h"
#include "store/state.h"
#include "store/stream.h"

enum { LONGEST_BACKOFF_MS = 64 };

/* A job's part in one round. */
typedef struct attempt {
    sk_job *job;
    sk_index_step *steps;
    size_t step_count;
    sk_check check;
} attempt;

typedef struct write_round {
    const sk_protocol *protocol;
    sk_view *view;
    const sk_cluster_ops *cluster;
    sk_planner planner;
    sk_arena arena; /* for one round */
    attempt *attempts;
    sk_mutation *commits; /* one per attempt */
    size_t count;
    sk_buf scratch;
    sk_entry_batch entries;
} write_round;

static bool is_open(const sk_job *job)
{
    return job->state == SK_JOB_OPEN || job->state == SK_JOB_IN_DOUBT;
}

/* ---- Read ------------------------------------------------------------------------------------ */

static void resolve_doubt(sk_job *job, sk_slice stamp)
{
    switch (sk_stamp_fate(stamp, job->token, job->base)) {
    case SK_LANDED: job->state = SK_JOB_DONE; break; /* its entries stay pending */
    case SK_BEATEN: job->state = SK_JOB_OPEN; break;
    case SK_FORGOTTEN: job->state = SK_JOB_FORGOTTEN; break;
    case SK_UNDECIDED: break; /* try again on the same stamp: at most one of the two can land */
    }
}

static sk_status choose_version(int64_t *version, const write_round *self, const sk_row *row,
                                const sk_intent *intent, sk_error *err)
{
    int64_t floor =
        SK_MAX(SK_MAX(row->history->newest, sk_stamp_version(row->history->stamp)), intent->floor);
    if (floor > INT64_MAX - 8)
        return sk_fail(err, SIDEKEY_INVALID,
                       "a row has a cell whose timestamp no write can exceed");
    *version = self->cluster->wall_ms(self->view->db->store);
    /* By two, since removing a row erases up to one below its version. */
    if (sk_keeps_rule(SK_RULE_VERSIONS)) *version = SK_MAX(*version, floor + 2);
    return SIDEKEY_OK;
}

/* Adds the cells that turn one state into the other, and sets the time of each cell afterwards. */
static void add_change(sk_buf *out, int64_t *times, sk_row_state before, const sk_intent *intent,
                       int64_t version)
{
    sk_slice old_cells = before.cells, new_cells = intent->after.cells, touched = intent->touched;
    for (size_t i = 0; old_cells.size || new_cells.size; i++) {
        sk_slice old, new, ignored;
        bool had = sk_cells_take(&old, &old_cells) == SK_CELL_SET;
        bool has = sk_cells_take(&new, &new_cells) == SK_CELL_SET;
        bool stays =
            sk_cells_take(&ignored, &touched) != SK_CELL_SET && had && sk_slice_equal(old, new);
        if (has && !stays)
            sk_cells_add(out, new);
        else
            sk_cells_add_empty(out, had && !has ? SK_CELL_ERASED : SK_CELL_UNSET);
        times[i] = has && stays ? before.times[i] : version;
    }
}

static sk_slice keep_scratch(write_round *self)
{
    sk_slice kept = sk_arena_copy(&self->arena, sk_buf_slice(&self->scratch));
    self->arena.failed |= self->scratch.failed;
    sk_buf_clear(&self->scratch);
    return kept;
}

static sk_row_state keep_state(sk_arena *arena, const sk_table *table, sk_row_state state)
{
    state.cells = sk_arena_copy(arena, state.cells);
    if (state.times)
        state.times =
            (const int64_t *)sk_arena_copy(
                arena, sk_slice_of(state.times, table->stored.cell_count * sizeof(int64_t)))
                .data;
    return state;
}

static sk_status prepare_commit(write_round *self, attempt *try, const sk_row *row,
                                const sk_intent *intent, sk_error *err)
{
    const sk_table *table = self->view->table;
    sk_job *job = try->job;
    sk_slice stamp = row->history->stamp;
    sk_row_state before = sk_state_of(row), after = intent->after;
    sk_mutation *commit = &self->commits[self->count];
    *commit = (sk_mutation){.key = job->key, .remove = before.exists && !after.exists};
    SK_TRY(choose_version(&commit->version, self, row, intent, err));

    int64_t *times = sk_arena_new(&self->arena, int64_t, table->stored.cell_count);
    if (!times) return sk_no_memory(err);
    if (after.exists) add_change(&self->scratch, times, before, intent, commit->version);
    commit->cells = keep_scratch(self);
    /* Cells that the table does not name may expire, so they do not stand for a written row. */
    bool live =
        self->protocol->repairs ? sk_stamp_is_live(stamp) : after.exists && !after.cells.size;
    sk_stamp_add(&self->scratch, stamp, live, commit->version, job->token);
    commit->stamp = keep_scratch(self);
    commit->stamp_life_ms = after.exists ? 0 : SK_GRACE_MS;
    try->check = (sk_check){SK_STAMP_CELL, !stamp.size, sk_arena_copy(&self->arena, stamp)};
    if (sk_keeps_rule(SK_RULE_EXCLUSION)) commit->check = &try->check;

    after.times = times;
    after.lingers = after.exists && (live || row->history->others);
    job->base = sk_stamp_token(stamp);
    job->before = keep_state(self->protocol->arena, table, before);
    job->after = keep_state(self->protocol->arena, table, after);
    return self->arena.failed || self->protocol->arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status prepare_steps(write_round *self, attempt *try, const sk_intent *intent,
                               sk_error *err)
{
    const sk_index_step *steps = intent->steps;
    try->step_count = intent->step_count;
    if (!self->protocol->repairs) {
        SK_TRY(sk_plan(&self->planner, try->job->key, try->job->before, try->job->after, err));
        steps = self->planner.steps;
        try->step_count = self->planner.step_count;
    }
    try->steps = sk_arena_new(&self->arena, sk_index_step, try->step_count);
    for (size_t i = 0; try->steps && i < try->step_count; i++)
        try->steps[i] = (sk_index_step){steps[i].index, sk_arena_copy(&self->arena, steps[i].key),
                                        sk_arena_copy(&self->arena, steps[i].cells),
                                        sk_arena_copy(&self->arena, steps[i].retired)};
    return self->arena.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status prepare(write_round *self, sk_job *job, const sk_row *row, sk_error *err)
{
    const sk_protocol *protocol = self->protocol;
    if (!sk_stamp_is_valid(row->history->stamp))
        return sk_fail(err, SIDEKEY_CORRUPT,
                       "a row's cell " SK_STAMP_QUALIFIER
                       " is damaged, or comes from a newer Sidekey");
    if (job->state == SK_JOB_IN_DOUBT) resolve_doubt(job, row->history->stamp);
    if (!is_open(job)) return SIDEKEY_OK;

    sk_intent intent = {0};
    SK_TRY(protocol->decide(&intent, protocol->context, (size_t)(job - protocol->jobs), row,
                            &self->planner, err));
    if (!intent.writes) {
        job->state = job->state == SK_JOB_IN_DOUBT ? SK_JOB_FORGOTTEN : SK_JOB_NOTHING;
        return SIDEKEY_OK;
    }
    attempt *try = &self->attempts[self->count];
    try->job = job;
    SK_TRY(prepare_commit(self, try, row, &intent, err));
    SK_TRY(prepare_steps(self, try, &intent, err));
    self->count++;
    return SIDEKEY_OK;
}

static sk_status read_rows(write_round *self, sk_error *err)
{
    const sk_protocol *protocol = self->protocol;
    sk_session *session = self->view->session;
    sk_slice *keys = sk_arena_new(&self->arena, sk_slice, protocol->count);
    self->attempts = sk_arena_new(&self->arena, attempt, protocol->count);
    self->commits = sk_arena_new(&self->arena, sk_mutation, protocol->count);
    if (self->arena.failed) return sk_no_memory(err);
    sk_get get = {.table = &self->view->table->stored, .keys = keys, .history = true};
    for (size_t i = 0; i < protocol->count; i++)
        if (is_open(&protocol->jobs[i])) keys[get.key_count++] = protocol->jobs[i].key;

    sk_reader *reader;
    SK_TRY(session->ops->get(&reader, session, &get, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    sk_status status = SIDEKEY_OK;
    for (sk_job *job = protocol->jobs; !status && job < protocol->jobs + protocol->count; job++) {
        const sk_row *row;
        if (is_open(job) && !(status = sk_stream_answer(&row, &rows, err)))
            status = prepare(self, job, row, err);
    }
    sk_reader_close(reader);
    return status;
}

/* ---- Announce, commit, settle ---------------------------------------------------------------- */

static sk_status announce(write_round *self, sk_error *err)
{
    sk_entry_add_pending(&self->scratch, (sk_slice){0});
    sk_slice pending = keep_scratch(self);
    if (self->arena.failed) return sk_no_memory(err);
    for (size_t i = 0; i < self->count; i++) {
        const attempt *try = &self->attempts[i];
        int64_t version = self->commits[i].version;
        for (const sk_index_step *step = try->steps; step < try->steps + try->step_count; step++) {
            if (step->key.size && sk_keeps_rule(SK_RULE_INDEX_FIRST))
                sk_entry_batch_add(&self->entries, step->index, step->key,
                                   sk_entry_flags(step->cells) ? step->cells : pending, version);
            if (step->retired.size && sk_keeps_rule(SK_RULE_RETIRE_MARK))
                sk_entry_batch_add(&self->entries, step->index, step->retired, pending, version);
        }
    }
    return sk_entry_batch_send(&self->entries, self->view, SK_DURABLY, err);
}

/* A commit is sent only in the first half of the lease under which it was planned. That leaves the
 * other half for it to land before a new index's build begins to scan. */
static sk_status commit(write_round *self, sk_error *err)
{
    sk_view *view = self->view;
    sk_write write = {.table = &view->table->stored,
                      .mutations = self->commits,
                      .count = self->count,
                      .send_by = view->read_at + view->table->lease_ms / 2};
    sk_status status = SIDEKEY_OK;
    if (!self->protocol->repairs || sk_keeps_rule(SK_RULE_REPAIR_COMMITS))
        status = sk_mutate(view->session, &write, 1, err);
    else
        for (size_t i = 0; i < self->count; i++)
            self->commits[i].outcome = SK_APPLIED;
    for (size_t i = 0; i < self->count; i++) {
        if (self->commits[i].outcome == SK_APPLIED) self->attempts[i].job->state = SK_JOB_DONE;
        if (self->commits[i].outcome == SK_MAYBE_APPLIED)
            self->attempts[i].job->state = SK_JOB_IN_DOUBT;
    }
    return status;
}

static sk_status settle(write_round *self, sk_error *err)
{
    const sk_index *indexes = self->view->table->indexes;
    for (size_t i = 0; i < self->count; i++) {
        const attempt *try = &self->attempts[i];
        const sk_mutation *committed = &self->commits[i];
        if (committed->outcome != SK_APPLIED &&
            (committed->outcome != SK_MAYBE_APPLIED || sk_keeps_rule(SK_RULE_KNOWN_COMMIT)))
            continue;
        for (const sk_index_step *step = try->steps; step < try->steps + try->step_count; step++) {
            if (indexes[step->index].state == SK_INDEX_ANNOUNCING &&
                sk_keeps_rule(SK_RULE_ANNOUNCE_ONLY))
                continue;
            if (step->key.size && !sk_entry_flags(step->cells))
                sk_entry_batch_add(&self->entries, step->index, step->key, step->cells,
                                   committed->version);
            if (step->retired.size)
                sk_entry_batch_add(&self->entries, step->index, step->retired, (sk_slice){0},
                                   committed->version);
        }
    }
    bool repairs = self->protocol->repairs;
    sk_status status =
        sk_entry_batch_send(&self->entries, self->view, repairs ? SK_DURABLY : SK_IF_POSSIBLE, err);
    return repairs ? status : SIDEKEY_OK;
}

/* Renews the view, and sets *same unless its definition is now another than the round's. */
static sk_status renew(bool *same, write_round *self, sk_freshness freshness, sk_error *err)
{
    SK_TRY(sk_view_renew(self->view, freshness, err));
    *same = self->view->table->revision == self->planner.table->revision;
    return SIDEKEY_OK;
}

static sk_status play(write_round *self, sk_error *err)
{
    bool same;
    SK_TRY(read_rows(self, err));
    if (!self->count) return SIDEKEY_OK;
    if (announce(self, err)) { /* unless an index was dropped meanwhile, the write fails here */
        sk_error ignored;
        if (!renew(&same, self, SK_FRESH, &ignored) && !same) return SIDEKEY_OK;
        sk_error_prefix(err, "write to an index of %s", self->view->table->name);
        return err->status;
    }
    SK_TRY(renew(&same, self, SK_CACHED, err));
    if (!same) return SIDEKEY_OK;
    SK_TRY(commit(self, err));
    return settle(self, err);
}

static sk_status play_round(const sk_protocol *protocol, sk_error *err)
{
    sk_view *view = protocol->view;
    SK_TRY(sk_view_renew(view, SK_CACHED, err));
    const sk_table *table = sk_table_retain(view->table);
    write_round self = {.protocol = protocol, .view = view, .cluster = view->session->ops->cluster};
    sk_status status = sk_planner_init(&self.planner, table, NULL, false, err);
    if (!status) status = play(&self, err);
    sk_planner_free(&self.planner);
    sk_arena_free(&self.arena);
    sk_buf_free(&self.scratch);
    sk_entry_batch_free(&self.entries);
    sk_table_release(table);
    return status;
}

sk_status sk_back_off(const sidekey_db *db, unsigned tries, uint64_t started, sk_error *err)
{
    sk_store *store = db->store;
    const sk_cluster_ops *cluster = store->ops->cluster;
    uint64_t timeout = db->options.timeout_ms ? db->options.timeout_ms : SK_DEFAULT_TIMEOUT_MS;
    if (cluster->steady_ms(store) - started > timeout)
        return sk_fail(err, SIDEKEY_UNAVAILABLE,
                       "a row could not be written in %u tries: other writers keep changing it, or "
                       "its server does not answer",
                       tries);
    uint64_t longest = SK_MIN(UINT64_C(1) << SK_MIN(tries, 16), LONGEST_BACKOFF_MS);
    cluster->sleep(store, cluster->random(store) % longest);
    return SIDEKEY_OK;
}

static size_t count_jobs(const sk_protocol *protocol, int state)
{
    size_t count = 0;
    for (size_t i = 0; i < protocol->count; i++)
        count += (int)protocol->jobs[i].state == state;
    return count;
}

sk_status sk_protocol_run(const sk_protocol *protocol, sk_error *err)
{
    sidekey_db *db = protocol->view->db;
    const sk_cluster_ops *cluster = db->store->ops->cluster;
    uint64_t started = cluster->steady_ms(db->store), token = cluster->random(db->store) | 1;
    for (size_t i = 0; i < protocol->count; i++)
        protocol->jobs[i].token = token;

    sk_status status;
    for (unsigned tries = 1; !(status = play_round(protocol, err)); tries++)
        if (!(count_jobs(protocol, SK_JOB_OPEN) + count_jobs(protocol, SK_JOB_IN_DOUBT)) ||
            (status = sk_back_off(db, tries, started, err)))
            break;

    size_t unknown = count_jobs(protocol, SK_JOB_IN_DOUBT) + count_jobs(protocol, SK_JOB_FORGOTTEN);
    if (unknown) {
        if (!status) sk_error_set(err, status, "its server did not answer");
        sk_error_prefix(err, "%zu row%s may or may not have been written", unknown,
                        unknown == 1 ? "" : "s");
        status = SIDEKEY_OUTCOME_UNKNOWN;
    } else if (status == SIDEKEY_OUTCOME_UNKNOWN) {
        status = SIDEKEY_UNAVAILABLE; /* only an entry is in doubt, which changes no answer */
    }
    return status ? err->status = status : SIDEKEY_OK;
}
