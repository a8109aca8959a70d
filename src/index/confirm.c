#include "index/confirm.h"

#include <stdlib.h>

#include "base/hash.h"
#include "index/finding.h"
#include "store/state.h"
#include "store/stream.h"

enum { TRIES = 12, LOOKS_TO_CONVICT = 4 };

/* What one reading of a suspect's row gave. */
typedef struct sighting {
    uint64_t digest;
    int64_t written;
    bool yields;    /* the row yields the suspect's key, ... */
    sk_slice cells; /* ... with these */
} sighting;

typedef struct confirmer {
    const sk_view *view;
    sk_confirmed_visitor *visit;
    void *context;
    sk_planner planner;
    sk_arena arena;
} confirmer;

uint64_t sk_row_fingerprint(const sk_table *table, const sk_row *row)
{
    uint64_t digest = sk_hash(row->cells, row->exists);
    if (!row->history) return digest;
    digest = sk_hash(row->history->stamp, digest);
    size_t size = row->history->times ? table->stored.cell_count * sizeof(int64_t) : 0;
    return sk_hash(sk_slice_of(row->history->times, size), digest);
}

bool sk_streak_convicts(sk_streak *streak, const sk_table *table, uint64_t seen)
{
    *streak = (sk_streak){seen, streak->seen == seen ? streak->looks + 1 : 1};
    return !table->attachment || streak->looks >= LOOKS_TO_CONVICT;
}

static sk_status sight(sighting *seen, confirmer *self, const sk_suspect_entry *suspect,
                       sk_stream *rows, sk_error *err)
{
    const sk_table *table = self->view->table;
    const sk_row *row;
    SK_TRY(sk_stream_answer(&row, rows, err));
    SK_TRY(sk_plan_row(&self->planner, row, err));
    size_t index = (size_t)(sk_table_find_maintained(table, suspect->index_id) - table->indexes);
    const sk_slice *cells = sk_planned_cells(&self->planner, index, suspect->key);
    if (cells && sk_may_be_absent(&self->planner, &table->indexes[index], row->key, suspect->key))
        cells = NULL;
    *seen = (sighting){.digest = sk_row_fingerprint(table, row), .yields = cells};
    if (cells) seen->cells = sk_arena_copy(&self->arena, *cells);
    if (row->history) seen->written = row->history->newest;
    return self->arena.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static sk_status sight_all(sighting **seen, confirmer *self, const sk_suspect_entry *batch,
                           size_t count, sk_error *err)
{
    sk_reader *reader;
    if (!(*seen = sk_arena_new(&self->arena, sighting, count))) return sk_no_memory(err);
    SK_TRY(sk_suspects_get_rows(&reader, batch, count, &self->arena, self->view, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = sight(&(*seen)[i], self, &batch[i], &rows, err);
    sk_reader_close(reader);
    return status;
}

/* What was just read of an index counts only if writers were still maintaining it. */
static sk_status check_indexes(const sk_view *view, const sk_suspect_entry *batch, size_t count,
                               sk_error *err)
{
    const sk_table *table;
    SK_TRY(sk_catalog_find(&table, view->db->catalog, view->session, view->table->name, err));
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; i < count && !status; i++) {
        const sk_index *now = sk_table_find_maintained(table, batch[i].index_id);
        if (!now || now->state > SK_INDEX_READY)
            status = sk_fail(err, SIDEKEY_UNAVAILABLE,
                             "index %s was dropped, rebuilt or outdated meanwhile",
                             sk_table_find_maintained(view->table, batch[i].index_id)->name);
    }
    sk_table_release(table);
    return status;
}

static bool is_conclusive(sk_streak *streak, const sk_table *table, const sk_confirmed *entry,
                          uint64_t digest, int64_t version)
{
    return !sk_is_fault(sk_judge(entry->index, entry->expected, entry->stored)) ||
           sk_streak_convicts(streak, table, digest + (uint64_t)version);
}

/* Leaves the suspects that need another look at the front of the batch, each beside its streak, and
 * sets *count to how many. */
static sk_status look(confirmer *self, sk_suspect_entry *batch, sk_streak *streaks, size_t *count,
                      sk_error *err)
{
    sighting *first, *second;
    sk_arena_reset(&self->arena);
    SK_TRY(sight_all(&first, self, batch, *count, err));
    SK_TRY(sk_suspects_fetch(batch, *count, &self->arena, self->view, err));
    SK_TRY(sight_all(&second, self, batch, *count, err));
    SK_TRY(check_indexes(self->view, batch, *count, err));
    size_t left = 0;
    for (size_t i = 0; i < *count; i++) {
        const sk_suspect_entry *suspect = &batch[i];
        sk_confirmed entry = {
            .index = sk_table_find_maintained(self->view->table, suspect->index_id),
            .key = suspect->key,
            .expected = first[i].yields ? &first[i].cells : NULL,
            .stored = suspect->stored ? &suspect->cells : NULL,
            .since = SK_MAX(first[i].written, suspect->version),
            .fingerprint = first[i].digest,
            .mark = suspect->mark,
        };
        if (first[i].digest != second[i].digest) {
            streaks[i].looks = 0;
        } else if (is_conclusive(&streaks[i], self->view->table, &entry, first[i].digest,
                                 suspect->version)) {
            SK_TRY(self->visit(self->context, &entry, err));
            continue;
        }
        streaks[left] = streaks[i];
        batch[left++] = *suspect;
    }
    *count = left;
    return SIDEKEY_OK;
}

static sk_status visit_batch(void *context, sk_suspect_entry *batch, size_t count, sk_error *err)
{
    sk_streak *streaks = calloc(count, sizeof *streaks);
    sk_status status = streaks ? SIDEKEY_OK : sk_no_memory(err);
    for (int tries = 0; !status && count && tries < TRIES; tries++)
        status = look(context, batch, streaks, &count, err);
    free(streaks);
    return status;
}

sk_status sk_confirm(const sk_view *view, sk_sorter *suspects, sk_confirmed_visitor *visit,
                     void *context, sk_error *err)
{
    confirmer self = {.view = view, .visit = visit, .context = context};
    sk_status status = sk_planner_init(&self.planner, view->table, NULL, false, err);
    self.planner.in_full = true;
    if (!status) status = sk_suspects_visit(suspects, visit_batch, &self, err);
    sk_planner_free(&self.planner);
    sk_arena_free(&self.arena);
    return status;
}
