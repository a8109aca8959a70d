/* A key leaves the journal only after its repair, and only up to the version that was read before
 * that repair. A write that fails meanwhile has a higher one, and stays. So replay may stop
 * anywhere, or run twice at once. */
#include "index/journal_replay.h"

#include "index/repair.h"
#include "index/sweep.h"

enum { SORTER_MEMORY = 16 << 20 };

typedef struct replayer {
    const sk_view *view;
    const sk_index *index;
    uint64_t count;
    sk_view writing; /* closed if it only counts */
    sk_sorter *suspects;
    sk_arena arena;
} replayer;

static sk_status erase(replayer *self, const sk_row *keys, size_t count, sk_error *err)
{
    sk_arena_reset(&self->arena);
    sk_mutation *erasures = sk_arena_new(&self->arena, sk_mutation, count);
    if (!erasures) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        erasures[i] =
            (sk_mutation){.key = keys[i].key, .remove = true, .version = keys[i].history->newest};
    sk_write write = {.table = &self->index->journal, .mutations = erasures, .count = count};
    return sk_mutate(self->writing.session, &write, 1, err);
}

static sk_status visit(void *context, const sk_row *keys, size_t count, sk_error *err)
{
    replayer *self = context;
    self->count += count;
    if (!self->writing.session) return SIDEKEY_OK;
    sk_sorter_clear(self->suspects);
    for (size_t i = 0; i < count; i++)
        SK_TRY(sk_suspect(self->suspects, self->view->table, self->index, keys[i].key, err));
    SK_TRY(sk_repair(&self->writing, self->suspects, err));
    /* A repair passes over an index that is no longer maintained. */
    if (!sk_table_find_maintained(self->writing.table, self->index->stored.id))
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "it was dropped, disabled or rebuilt meanwhile");
    return erase(self, keys, count, err);
}

static sk_status prepare_to_write(replayer *self, sk_error *err)
{
    sidekey_db *db = self->view->db;
    SK_TRY(sk_sorter_open(&self->suspects, SORTER_MEMORY, db->store->spill_folder, err));
    return sk_view_open(&self->writing, db, SK_WRITE, self->view->table->name, err);
}

sk_status sk_journal_sweep(uint64_t *count, const sk_view *view, const sk_index *index, bool replay,
                           sk_pace *pace, sk_error *err)
{
    replayer self = {.view = view, .index = index};
    sk_sweep sweep = {.session = view->session,
                      .pace = pace,
                      .scan = {.table = &index->journal, .history = true},
                      .visit = visit,
                      .context = &self};
    sk_pace_begin(pace, replay ? "replaying the journal" : "reading the journal", 0, 0);
    sk_status status = replay ? prepare_to_write(&self, err) : SIDEKEY_OK;
    if (!status) status = sk_sweep_table(&sweep, err);
    if (status) sk_error_prefix(err, "the journal of index %s", index->name);
    *count += self.count;
    sk_view_close(&self.writing);
    sk_sorter_close(self.suspects);
    sk_arena_free(&self.arena);
    return status;
}
