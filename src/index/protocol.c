#include "index/protocol.h"

#include "core/entry.h"
#include "index/entry_batch.h"
#include "index/protocol_commit.h"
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
} attempt;

/* What each round leaves to the next. */
typedef struct progress {
    unsigned tries;
    sk_error setback; /* the last failure to commit */
    bool detached;    /* as in sk_drafter */
} progress;

typedef struct write_round {
    const sk_protocol *protocol;
    sk_view *view;
    const sk_cluster_ops *cluster;
    sk_planner planner;
    progress *so_far;
    sk_drafter drafter;
    sk_arena arena; /* for one round */
    attempt *attempts;
    sk_mutation *commits; /* one per attempt */
    size_t count;
    sk_buf pending; /* the cells of an announced entry */
    sk_entry_batch entries;
} write_round;

static bool is_open(const sk_job *job)
{
    return job->state == SK_JOB_OPEN || job->state == SK_JOB_IN_DOUBT;
}

/* ---- Read ------------------------------------------------------------------------------------ */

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

static sk_status add_attempt(write_round *self, sk_job *job, const sk_row *row,
                             const sk_intent *intent, sk_error *err)
{
    sk_mutation *commit = &self->commits[self->count];
    SK_TRY(sk_draft_commit(commit, &self->drafter, job, row, intent, err));
    if (!sk_commit_writes(commit)) {
        job->state = SK_JOB_DONE;
        return SIDEKEY_OK;
    }
    attempt *try = &self->attempts[self->count++];
    try->job = job;
    return prepare_steps(self, try, intent, err);
}

static sk_status prepare(write_round *self, sk_job *job, const sk_row *row, sk_error *err)
{
    const sk_protocol *protocol = self->protocol;
    if (!sk_stamp_is_valid(row->history->stamp))
        return sk_fail(err, SIDEKEY_CORRUPT,
                       "a row's cell " SK_STAMP_QUALIFIER
                       " is damaged, or comes from a newer Sidekey");
    if (job->state == SK_JOB_IN_DOUBT) sk_resolve_doubt(job, row);
    if (!is_open(job)) return SIDEKEY_OK;

    sk_intent intent = {0};
    SK_TRY(protocol->decide(&intent, protocol->context, (size_t)(job - protocol->jobs), row,
                            &self->planner, err));
    if (!intent.writes) {
        job->state = job->state == SK_JOB_IN_DOUBT ? SK_JOB_FORGOTTEN : SK_JOB_NOTHING;
        return SIDEKEY_OK;
    }
    return add_attempt(self, job, row, &intent, err);
}

/* Prepares the jobs that need no read. If there are any, the others wait for the next round. */
static sk_status guess_rows(write_round *self, sk_error *err)
{
    static const sk_row_history no_history;
    const sk_protocol *protocol = self->protocol;
    if (!protocol->guess || self->so_far->tries > 1 || sk_writes_stamps(self->view->table))
        return SIDEKEY_OK;
    for (size_t i = 0; i < protocol->count; i++) {
        sk_job *job = &protocol->jobs[i];
        sk_intent intent = {0};
        SK_TRY(protocol->guess(&intent, protocol->context, i, err));
        if (intent.writes)
            SK_TRY(
                add_attempt(self, job, &(sk_row){job->key, .history = &no_history}, &intent, err));
    }
    return SIDEKEY_OK;
}

static sk_status read_rows(write_round *self, sk_error *err)
{
    const sk_protocol *protocol = self->protocol;
    sk_session *session = self->view->session;
    sk_slice *keys = sk_arena_new(&self->arena, sk_slice, protocol->count);
    if (!keys) return sk_no_memory(err);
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
    sk_entry_add_pending(&self->pending, (sk_slice){0});
    SK_TRY(sk_buf_check(&self->pending, err));
    sk_slice pending = sk_buf_slice(&self->pending);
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
                      .send_by = view->read_at + view->table->lease_ms / 2,
                      .setback = &self->so_far->setback};
    sk_status status = SIDEKEY_OK;
    if (!self->protocol->repairs || sk_keeps_rule(SK_RULE_REPAIR_COMMITS))
        status = sk_mutate(view->session, &write, 1, err);
    else
        for (size_t i = 0; i < self->count; i++)
            self->commits[i].outcome = SK_APPLIED;
    for (size_t i = 0; i < self->count; i++) {
        const sk_mutation *sent = &self->commits[i];
        if (sent->outcome == SK_APPLIED) self->attempts[i].job->state = SK_JOB_DONE;
        if (sent->outcome == SK_MAYBE_APPLIED) self->attempts[i].job->state = SK_JOB_IN_DOUBT;
    }
    if (status != SIDEKEY_INVALID || self->so_far->detached || !sk_may_be_detached(view->table))
        return status;
    self->so_far->detached = true;
    return SIDEKEY_OK;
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
    self->attempts = sk_arena_new(&self->arena, attempt, self->protocol->count);
    self->commits = sk_arena_new(&self->arena, sk_mutation, self->protocol->count);
    if (self->arena.failed) return sk_no_memory(err);
    SK_TRY(guess_rows(self, err));
    if (!self->count) SK_TRY(read_rows(self, err));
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

static sk_status play_round(const sk_protocol *protocol, progress *so_far, sk_error *err)
{
    sk_view *view = protocol->view;
    SK_TRY(sk_view_renew(view, SK_CACHED, err));
    const sk_table *table = sk_table_retain(view->table);
    write_round self = {.protocol = protocol,
                        .view = view,
                        .cluster = view->session->ops->cluster,
                        .so_far = so_far};
    self.drafter = (sk_drafter){protocol, &self.arena, so_far->detached};
    sk_status status = sk_planner_init(&self.planner, table, NULL, false, err);
    self.planner.mode = SK_MAINTENANCE_CLIENT;
    if (!status) status = play(&self, err);
    sk_planner_free(&self.planner);
    sk_arena_free(&self.arena);
    sk_buf_free(&self.drafter.scratch);
    sk_buf_free(&self.pending);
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

static sk_status play_rounds(const sk_protocol *protocol, sk_error *err)
{
    const sidekey_db *db = protocol->view->db;
    uint64_t started = db->store->ops->cluster->steady_ms(db->store);
    for (progress so_far = {.tries = 1};; so_far.tries++) {
        SK_TRY(play_round(protocol, &so_far, err));
        if (!count_jobs(protocol, SK_JOB_OPEN) && !count_jobs(protocol, SK_JOB_IN_DOUBT))
            return SIDEKEY_OK;
        if (!sk_back_off(db, so_far.tries, started, err)) continue;
        if (!so_far.setback.status) return err->status;
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "a row could not be written in %u tries: %s",
                       so_far.tries, so_far.setback.message);
    }
}

sk_status sk_protocol_run(const sk_protocol *protocol, sk_error *err)
{
    sidekey_db *db = protocol->view->db;
    const sk_cluster_ops *cluster = db->store->ops->cluster;
    uint64_t token = cluster->random(db->store) | 1;
    for (size_t i = 0; i < protocol->count; i++)
        protocol->jobs[i].token = token;

    sk_status status = play_rounds(protocol, err);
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
