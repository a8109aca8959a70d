#include "index/cover.h"

#include "catalog/heat.h"
#include "core/entry.h"
#include "index/repair.h"
#include "index/sweep.h"
#include "store/cluster.h"
#include "store/state.h"
#include "store/stream.h"

enum {
    BATCH = 512,
    MOST_APPLICANTS = 16 * BATCH, /* in one round */
    ROUND_MS = 500,
    ENTRIES_PER_MS = 200, /* a review looks at them all, so many make for fewer rounds */
    SORTER_MEMORY = 16 << 20,
};

typedef struct cover_round {
    sk_ranking *ranking;
    const sk_view *view;
    const sk_index *index;
    sk_pace pace;
    sk_planner planner;
    sk_sorter *suspects;
    sk_view writing; /* repairs renew it, which `index` would not survive */
    sk_arena arena;  /* for one batch */
} cover_round;

void sk_cover_start(sk_cover *cover, const sk_view *view, const sk_index *index,
                    uint64_t covered_bytes, uint64_t cool_ms)
{
    uint64_t now = view->session->ops->cluster->steady_ms(view->db->store);
    *cover = (sk_cover){.ranking = {index->hot_bytes, cool_ms, now, covered_bytes},
                        .census.stage = covered_bytes ? SK_STAGE_ENTRIES : SK_STAGE_OVER,
                        .due = now};
}

void sk_cover_free(sk_cover *cover)
{
    sk_ranking_free(&cover->ranking);
    sk_stretch_free(&cover->census);
}

/* How many rows the rate allows in a second, up to `most`. */
static size_t second_of(const cover_round *self, size_t most)
{
    uint64_t rate = self->view->db->options.rows_per_second;
    return rate ? SK_MIN(rate, most) : most;
}

/* ---- The census ------------------------------------------------------------------------------ */

static sk_status restore(void *context, const sk_row *entries, size_t count, sk_error *err)
{
    cover_round *self = context;
    for (const sk_row *entry = entries; entry < entries + count; entry++) {
        uint32_t bytes = sk_entry_covered_size(entry->cells);
        if (bytes) SK_TRY(sk_ranking_restore(self->ranking, entry->key, bytes, err));
    }
    return SIDEKEY_OK;
}

static sk_status take_census(cover_round *self, sk_stretch *census, sk_error *err)
{
    if (census->stage == SK_STAGE_OVER) return SIDEKEY_OK;
    sk_pace pace = self->pace;
    sk_sweep sweep = {.session = self->view->session,
                      .pace = &pace,
                      .scan.table = &self->index->stored,
                      .visit = restore,
                      .context = self};
    pace.stretch = census;
    census->length = second_of(self, SK_LONGEST_STRETCH);
    SK_TRY(sk_sweep_table(&sweep, err));
    if (census->stage == SK_STAGE_OVER) self->ranking->unfound = 0;
    return SIDEKEY_OK;
}

/* ---- Deciding -------------------------------------------------------------------------------- */

static sk_slice row_key_of(const cover_round *self, sk_slice key)
{
    sk_entry entry;
    bool names_row = sk_entry_parse_key(&entry, self->view->table, self->index, key);
    return names_row ? entry.row_key : (sk_slice){0};
}

static sk_status sight(void *context, sk_slice key, uint32_t bytes, sk_error *err)
{
    cover_round *self = context;
    return row_key_of(self, key).size ? sk_ranking_sight(self->ranking, key, bytes, err)
                                      : SIDEKEY_OK;
}

static sk_status weigh(cover_round *self, sk_ranked *applicant, sk_stream *rows, sk_error *err)
{
    const sk_row *row;
    SK_TRY(sk_stream_answer(&row, rows, err));
    SK_TRY(sk_plan_row(&self->planner, row, err));
    sk_slice key = sk_ranked_key(applicant);
    const sk_table *table = self->view->table;
    const sk_slice *cells =
        sk_planned_cells(&self->planner, (size_t)(self->index - table->indexes), key);
    sk_entry entry;
    bool may_hold = cells && sk_entry_parse_key(&entry, table, self->index, key) && !entry.cut;
    return sk_ranking_admit(self->ranking, applicant, may_hold ? sk_entry_covered_size(*cells) : 0,
                            err);
}

static sk_status weigh_batch(cover_round *self, sk_ranked *const *entries, size_t count,
                             sk_error *err)
{
    sk_suspect_entry *batch = sk_arena_new(&self->arena, sk_suspect_entry, count);
    if (!batch) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        batch[i].row_key = row_key_of(self, sk_ranked_key(entries[i]));
    sk_reader *reader;
    SK_TRY(sk_suspects_get_rows(&reader, batch, count, &self->arena, self->view, err));
    sk_stream rows;
    sk_stream_init(&rows, reader);
    sk_status status = SIDEKEY_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = weigh(self, entries[i], &rows, err);
    sk_reader_close(reader);
    return status;
}

/* ---- Moving ---------------------------------------------------------------------------------- */

static sk_status list_suspects(cover_round *self, sk_ranked *const *entries, size_t count,
                               sk_error *err)
{
    sk_sorter_clear(self->suspects);
    for (size_t i = 0; i < count; i++)
        SK_TRY(sk_suspect(self->suspects, self->view->table, self->index, sk_ranked_key(entries[i]),
                          err));
    return SIDEKEY_OK;
}

static sk_status demote(cover_round *self, sk_ranked *const *entries, size_t count, sk_error *err)
{
    SK_TRY(list_suspects(self, entries, count, err));
    return sk_repair(&self->writing, self->suspects, err);
}

static sk_status promote(cover_round *self, sk_ranked *const *entries, size_t count, sk_error *err)
{
    SK_TRY(list_suspects(self, entries, count, err));
    return sk_promote(&self->writing, self->suspects, err);
}

typedef sk_status step(cover_round *self, sk_ranked *const *entries, size_t count, sk_error *err);

static sk_status in_batches(cover_round *self, step *take, const sk_ranked_list *list, size_t most,
                            sk_error *err)
{
    size_t count = SK_MIN(sk_ranked_count(list), most);
    for (size_t done = 0, size; done < count; done += size) {
        size = sk_pace_stride(&self->pace, SK_MIN(count - done, BATCH));
        sk_arena_reset(&self->arena);
        SK_TRY(take(self, sk_ranked_items(list) + done, size, err));
        SK_TRY(sk_pace_advance(&self->pace, size, err));
    }
    return SIDEKEY_OK;
}

static sk_status weigh_applicants(cover_round *self, sk_error *err)
{
    SK_TRY(sk_planner_init(&self->planner, self->view->table, self->index, false, err));
    self->planner.in_full = true;
    return in_batches(self, weigh_batch, &self->ranking->applicants,
                      second_of(self, MOST_APPLICANTS), err);
}

/* Demotions come first, so that the budget holds at every moment. */
static sk_status move_entries(cover_round *self, sk_error *err)
{
    const sk_view *view = self->view;
    const sk_ranking *ranking = self->ranking;
    if (!sk_ranked_count(&ranking->demoted) && !sk_ranked_count(&ranking->promoted))
        return SIDEKEY_OK;
    SK_TRY(sk_sorter_open(&self->suspects, SORTER_MEMORY, view->db->store->spill_folder, err));
    SK_TRY(sk_view_open(&self->writing, view->db, SK_WRITE, view->table->name, err));
    SK_TRY(in_batches(self, demote, &ranking->demoted, SIZE_MAX, err));
    return in_batches(self, promote, &ranking->promoted, SIZE_MAX, err);
}

static sk_status play(cover_round *self, sk_cover *cover, uint64_t now, sk_error *err)
{
    sk_pace_begin(&self->pace, "covering", 0, 0);
    if (!cover->moving) {
        SK_TRY(take_census(self, &cover->census, err));
        SK_TRY(sk_heat_collect(&cover->latest_report, self->view, self->index, sight, self, err));
        cover->moving = true;
        SK_TRY(sk_ranking_review(self->ranking, now, err));
        SK_TRY(weigh_applicants(self, err));
    }
    SK_TRY(move_entries(self, err));
    cover->moving = false;
    return SIDEKEY_OK;
}

sk_status sk_cover_tend(sk_cover *cover, const sk_view *view, const sk_index *index, sk_error *err)
{
    uint64_t now = view->session->ops->cluster->steady_ms(view->db->store);
    cover_round self = {&cover->ranking, view, index, {view->db, index->name}};
    sk_status status = play(&self, cover, now, err);
    cover->due =
        now + SK_MIN(cover->ranking.cool_ms / 4, ROUND_MS) + cover->ranking.count / ENTRIES_PER_MS;
    sk_planner_free(&self.planner);
    sk_sorter_close(self.suspects);
    sk_view_close(&self.writing);
    sk_arena_free(&self.arena);
    return status;
}
