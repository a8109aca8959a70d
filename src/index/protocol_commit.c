#include "index/protocol_commit.h"

#include "core/cells.h"
#include "core/note.h"
#include "index/rules.h"
#include "store/cluster.h"
#include "store/state.h"

static bool maintains(const sk_table *table, sk_maintenance mode)
{
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++)
        if (index->state != SK_INDEX_IDLE && index->maintenance == mode) return true;
    return false;
}

bool sk_has_client_index(const sk_table *table)
{
    return maintains(table, SK_MAINTENANCE_CLIENT);
}

bool sk_may_be_detached(const sk_table *table)
{
    return table->attachment && !table->stampless && !maintains(table, SK_MAINTENANCE_COPROCESSOR);
}

bool sk_writes_stamps(const sk_table *table)
{
    return !table->attachment || !table->stampless || sk_has_client_index(table);
}

static uint64_t guard_of(const sk_row *row)
{
    return sk_guard_of(row->exists, row->cells, row->history->newest);
}

/* ---- Drafting -------------------------------------------------------------------------------- */

static sk_slice keep_scratch(sk_drafter *self)
{
    sk_slice kept = sk_arena_copy(self->arena, sk_buf_slice(&self->scratch));
    self->arena->failed |= self->scratch.failed;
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

static sk_status raise_version(int64_t *version, const sk_row *row, const sk_intent *intent,
                               sk_error *err)
{
    int64_t floor =
        SK_MAX(SK_MAX(row->history->newest, sk_stamp_version(row->history->stamp)), intent->floor);
    if (floor > INT64_MAX - 8)
        return sk_fail(err, SIDEKEY_INVALID,
                       "a row has a cell whose timestamp no write can exceed");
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
        times[i] = has && stays && before.times ? before.times[i] : version;
    }
}

static void add_guard(sk_mutation *commit, sk_drafter *self, uint64_t guard)
{
    sk_buf_add_byte(&self->scratch, SK_NOTE_WRITE);
    sk_buf_add_be(&self->scratch, 8, guard);
    commit->note = keep_scratch(self);
}

static void add_check(sk_mutation *commit, sk_arena *arena, sk_slice stamp)
{
    sk_check *check = sk_arena_new(arena, sk_check, 1);
    if (check) *check = (sk_check){SK_STAMP_CELL, !stamp.size, sk_arena_copy(arena, stamp)};
    if (sk_keeps_rule(SK_RULE_EXCLUSION)) commit->check = check;
}

static void finish_stamped(sk_mutation *commit, sk_drafter *self, const sk_job *job,
                           const sk_row *row, sk_row_state after)
{
    const sk_protocol *protocol = self->protocol;
    sk_slice stamp = row->history->stamp;
    /* Cells that the table does not name may expire, so they do not stand for a written row. */
    bool live = protocol->repairs ? sk_stamp_is_live(stamp) : after.exists && !after.cells.size;
    sk_stamp_add(&self->scratch, stamp, live, commit->version, job->token);
    commit->stamp = keep_scratch(self);
    commit->stamp_life_ms = after.exists ? 0 : SK_GRACE_MS;

    /* The coprocessor gives all of a guarded write one timestamp, so erasing the whole row would
     * hide the new stamp. Erasing cell by cell does not, but reaches only those that have a name.
     */
    if (protocol->view->table->attachment && !self->detached && !protocol->repairs &&
        !(commit->remove && row->history->others)) {
        commit->remove = false;
        add_guard(commit, self, guard_of(row));
    } else {
        add_check(commit, self->arena, stamp);
    }
}

/* All that a stamp still does here is to keep a row that has no cells, for as long as it has none.
 */
static void finish_stampless(sk_mutation *commit, sk_drafter *self, const sk_job *job,
                             const sk_row *row, const sk_intent *intent)
{
    bool live = !intent->after.cells.size && !row->history->others;
    if (intent->after.exists && live != sk_stamp_is_live(row->history->stamp)) {
        sk_stamp_add(&self->scratch, (sk_slice){0}, live, commit->version, job->token);
        commit->stamp = keep_scratch(self);
    }
    commit->version = 0;
    if (!intent->blind) add_guard(commit, self, guard_of(row));
}

static void note_attempt(sk_job *job, const sk_row *row, const sk_intent *intent, bool stamped)
{
    /* While an attempt without a stamp may yet land, a later one's stamp proves nothing. */
    if (job->state != SK_JOB_IN_DOUBT || job->trace != SK_TRACE_GUARD)
        job->trace = stamped ? SK_TRACE_STAMP : intent->blind ? SK_TRACE_NONE : SK_TRACE_GUARD;
    job->base = job->trace == SK_TRACE_STAMP ? sk_stamp_token(row->history->stamp) : guard_of(row);
    job->blind |= intent->blind;
    job->computed = intent->computed;
}

sk_status sk_draft_commit(sk_mutation *commit, sk_drafter *drafter, sk_job *job, const sk_row *row,
                          const sk_intent *intent, sk_error *err)
{
    const sk_protocol *protocol = drafter->protocol;
    const sk_table *table = protocol->view->table;
    sk_store *store = protocol->view->db->store;
    bool stamped = sk_writes_stamps(table);
    sk_row_state before = sk_state_of(row), after = intent->after;
    *commit = (sk_mutation){.key = job->key,
                            .remove = before.exists && !after.exists,
                            .version = store->ops->cluster->wall_ms(store),
                            .exclusive = intent->computed};
    if (stamped) SK_TRY(raise_version(&commit->version, row, intent, err));

    int64_t *times = sk_arena_new(drafter->arena, int64_t, table->stored.cell_count);
    if (!times) return sk_no_memory(err);
    add_change(&drafter->scratch, times, before, intent, commit->version);
    commit->cells = keep_scratch(drafter);
    if (stamped)
        finish_stamped(commit, drafter, job, row, after);
    else
        finish_stampless(commit, drafter, job, row, intent);

    bool live = sk_stamp_is_live(commit->stamp.size ? commit->stamp : row->history->stamp);
    after.times = times;
    after.lingers = after.exists && (live || row->history->others);
    note_attempt(job, row, intent, stamped);
    job->before = keep_state(protocol->arena, table, before);
    job->after = keep_state(protocol->arena, table, after);
    return drafter->arena->failed || protocol->arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

bool sk_commit_writes(const sk_mutation *commit)
{
    return commit->remove || commit->stamp.size || sk_cells_have(commit->cells, SK_CELL_SET) ||
           sk_cells_have(commit->cells, SK_CELL_ERASED);
}

/* ---- Doubt ----------------------------------------------------------------------------------- */

static void trace_by_stamp(sk_job *job, sk_slice stamp)
{
    switch (sk_stamp_fate(stamp, job->token, job->base)) {
    case SK_LANDED: job->state = SK_JOB_DONE; break; /* its entries stay pending */
    case SK_BEATEN: job->state = SK_JOB_OPEN; break;
    case SK_FORGOTTEN: job->state = SK_JOB_FORGOTTEN; break;
    case SK_UNDECIDED: break; /* try again on the same stamp: at most one of the two can land */
    }
}

/* Who made the row what it is matters only to a computed change: two increments look like one. */
static void trace_by_guard(sk_job *job, const sk_row *row)
{
    if (guard_of(row) == job->base) return; /* try again: at most one of the two can land */
    bool intended =
        row->exists == job->after.exists && sk_slice_equal(row->cells, job->after.cells);
    job->state = intended && !job->computed ? SK_JOB_DONE : SK_JOB_FORGOTTEN;
}

void sk_resolve_doubt(sk_job *job, const sk_row *row)
{
    if (job->trace == SK_TRACE_STAMP) trace_by_stamp(job, row->history->stamp);
    if (job->trace == SK_TRACE_GUARD) trace_by_guard(job, row);
}
