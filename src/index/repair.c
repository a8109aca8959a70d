#include "index/repair.h"

#include "core/note.h"
#include "index/protocol.h"
#include "index/reconcile.h"
#include "index/writeset.h"
#include "store/state.h"
#include "store/stream.h"

typedef struct repairer {
    sk_view *view;
    bool promotes;
    sk_arena arena; /* for one batch */

    sk_planner planner; /* with transactions */
    sk_writeset set;

    sk_suspect_entry *
        *firsts; /* on a cluster: each job's suspects start here, and end at the next's */
    sk_index_step *steps;
    sk_buf note;
} repairer;

/* The step that makes a suspect what the planner's row yields. False if its index is gone, or is
 * not the writers' to maintain. */
static bool find_cure(sk_index_step *step, const sk_planner *planner,
                      const sk_suspect_entry *suspect)
{
    const sk_index *index = sk_table_find_maintained(planner->table, suspect->index_id);
    if (!index || index->maintenance != SK_MAINTENANCE_CLIENT) return false;
    size_t number = (size_t)(index - planner->table->indexes);
    const sk_slice *cells = sk_planned_cells(planner, number, suspect->key);
    *step = cells ? (sk_index_step){.index = number, .key = suspect->key, .cells = *cells}
                  : (sk_index_step){.index = number, .retired = suspect->key};
    return true;
}

/* ---- With transactions ----------------------------------------------------------------------- */

static sk_status cure_locked(repairer *self, const sk_suspect_entry *suspect, sk_stream *rows,
                             sk_error *err)
{
    const sk_row *row;
    sk_index_step step;
    SK_TRY(sk_stream_answer(&row, rows, err));
    SK_TRY(sk_plan_row(&self->planner, row, err));
    if (!find_cure(&step, &self->planner, suspect)) return SIDEKEY_OK;
    return sk_writeset_add_entry(&self->set, step.index, suspect->key, step.cells, err);
}

static sk_status visit_locked(void *context, sk_suspect_entry *batch, size_t count, sk_error *err)
{
    repairer *self = context;
    sk_reader *reader;
    sk_arena_reset(&self->arena);
    SK_TRY(sk_suspects_get_rows(&reader, batch, count, &self->arena, self->view, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = cure_locked(self, &batch[i], &rows, err);
    sk_reader_close(reader);
    return status;
}

static sk_status repair_locked(repairer *self, sk_sorter *suspects, sk_error *err)
{
    SK_TRY(sk_planner_init(&self->planner, self->view->table, NULL, false, err));
    SK_TRY(sk_writeset_init(&self->set, self->view, err));
    SK_TRY(sk_suspects_visit(suspects, visit_locked, self, err));
    SK_TRY(sk_writeset_apply_entries(&self->set, "repair", err));
    return sk_session_commit(self->view->session, err);
}

/* ---- On a cluster ---------------------------------------------------------------------------- */

static sk_status decide(sk_intent *intent, void *context, size_t job, const sk_row *row,
                        sk_planner *planner, sk_error *err)
{
    repairer *self = context;
    planner->in_full = self->promotes;
    SK_TRY(sk_plan_row(planner, row, err));
    *intent = (sk_intent){.after = sk_state_of(row), .steps = self->steps};
    for (const sk_suspect_entry *suspect = self->firsts[job]; suspect < self->firsts[job + 1];
         suspect++) {
        intent->step_count += find_cure(&self->steps[intent->step_count], planner, suspect);
        intent->floor = SK_MAX(intent->floor, suspect->version);
    }
    intent->writes = intent->step_count > 0;
    return SIDEKEY_OK;
}

static sk_status repair_as_client(repairer *self, sk_suspect_entry *batch, size_t count,
                                  sk_error *err)
{
    sk_arena *arena = &self->arena;
    sk_protocol protocol = {.view = self->view,
                            .arena = arena,
                            .decide = decide,
                            .context = self,
                            .jobs = sk_arena_new(arena, sk_job, count),
                            .repairs = true};
    self->firsts = sk_arena_new(arena, sk_suspect_entry *, count + 1);
    self->steps = sk_arena_new(arena, sk_index_step, count);
    if (arena->failed) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (i && sk_slice_equal(batch[i].row_key, batch[i - 1].row_key)) continue;
        self->firsts[protocol.count] = &batch[i];
        protocol.jobs[protocol.count++].key = batch[i].row_key;
    }
    self->firsts[protocol.count] = batch + count;
    return sk_protocol_run(&protocol, err);
}

/* Makes the note for the suspects that share the first one's row, and returns how many they are. */
static size_t write_note(repairer *self, const sk_suspect_entry *suspects, size_t limit)
{
    sk_buf *note = &self->note;
    size_t count = 0;
    int64_t floor = 0;
    for (; count < limit && sk_slice_equal(suspects[count].row_key, suspects->row_key); count++)
        floor = SK_MAX(floor, suspects[count].version);
    sk_buf_clear(note);
    sk_buf_add_byte(note, SK_NOTE_REPAIR);
    sk_buf_add_be(note, 8, (uint64_t)floor | (self->promotes ? SK_NOTE_PROMOTES : 0));
    for (size_t i = 0; i < count; i++) {
        sk_buf_add_be(note, 8, suspects[i].index_id);
        sk_buf_add_be(note, 4, suspects[i].key.size);
        sk_buf_add(note, suspects[i].key);
    }
    return count;
}

static sk_status repair_by_notes(repairer *self, const sk_suspect_entry *batch, size_t count,
                                 sk_error *err)
{
    sk_write write = {&self->view->table->stored, sk_arena_new(&self->arena, sk_mutation, count)};
    if (!write.mutations) return sk_no_memory(err);
    for (size_t done = 0; done < count;) {
        sk_mutation *repair = &write.mutations[write.count++];
        repair->key = batch[done].row_key;
        done += write_note(self, batch + done, count - done);
        repair->note = sk_arena_copy(&self->arena, sk_buf_slice(&self->note));
        if (self->note.failed || self->arena.failed) return sk_no_memory(err);
    }
    sk_status status = sk_mutate(self->view->session, &write, 1, err);
    /* A repair changes no answer, so no doubt hangs on it. */
    return status == SIDEKEY_OUTCOME_UNKNOWN ? err->status = SIDEKEY_UNAVAILABLE : status;
}

static sk_status visit_on_cluster(void *context, sk_suspect_entry *batch, size_t count,
                                  sk_error *err)
{
    repairer *self = context;
    sk_arena_reset(&self->arena);
    sk_suspect_entry *coprocessed = sk_arena_new(&self->arena, sk_suspect_entry, count);
    if (!coprocessed) return sk_no_memory(err);
    SK_TRY(sk_view_renew(self->view, SK_CACHED, err));
    SK_TRY(sk_reconcile_suspects(self->view, batch, count, err));
    SK_TRY(sk_suspects_fetch(batch, count, &self->arena, self->view, err));

    size_t theirs = 0, ours = 0;
    for (size_t i = 0; i < count; i++) {
        const sk_index *index = sk_table_find_maintained(self->view->table, batch[i].index_id);
        if (index && sk_index_is_coprocessed(index))
            coprocessed[theirs++] = batch[i];
        else if (!index || !sk_index_is_async(index))
            batch[ours++] = batch[i];
    }
    if (theirs) SK_TRY(repair_by_notes(self, coprocessed, theirs, err));
    return ours ? repair_as_client(self, batch, ours, err) : SIDEKEY_OK;
}

static sk_status repair(repairer self, sk_sorter *suspects, sk_error *err)
{
    sk_status status = self.view->session->ops->cluster
                           ? sk_suspects_visit(suspects, visit_on_cluster, &self, err)
                           : repair_locked(&self, suspects, err);
    sk_writeset_free(&self.set);
    sk_planner_free(&self.planner);
    sk_arena_free(&self.arena);
    sk_buf_free(&self.note);
    return status;
}

sk_status sk_repair(sk_view *view, sk_sorter *suspects, sk_error *err)
{
    return repair((repairer){.view = view}, suspects, err);
}

sk_status sk_repair_beside(const sk_view *view, sk_sorter *suspects, sk_error *err)
{
    sk_view writing;
    SK_TRY(sk_view_open(&writing, view->db, SK_WRITE, view->table->name, err));
    sk_status status = sk_repair(&writing, suspects, err);
    sk_view_close(&writing);
    return status;
}

sk_status sk_promote(sk_view *view, sk_sorter *suspects, sk_error *err)
{
    return repair((repairer){.view = view, .promotes = true}, suspects, err);
}
