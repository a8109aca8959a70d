#include "index/reconcile.h"

#include <stdlib.h>

#include "catalog/reach.h"
#include "core/entry.h"
#include "index/entry_batch.h"
#include "index/peering.h"
#include "index/search_index.h"
#include "index/ticket.h"
#include "index/trail.h"
#include "store/state.h"
#include "store/stream.h"

enum { CHUNK_ROWS = 4096, CHUNK_KEY_BYTES = 1 << 20 };

typedef struct reconciler {
    const sk_view *view;
    int64_t ticket;
    const sk_suspect_entry *suspects; /* from those of the row in hand on */
    size_t suspect_count;
    sk_planner planner;
    sk_reach reach; /* of all the indexes */
    sk_buf scratch;

    /* For one chunk of the rows. */
    sk_arena arena;
    sk_stream *trails[SK_MAX_INDEXES]; /* by the index's place; NULL if none is being read */
    sk_entry_batch entries, new_trails;
} reconciler;

static bool has_bit(uint64_t bits, size_t place)
{
    return bits >> place & 1;
}

/* An entry expires a grace period after a row that is no younger than itself. One that is put above
 * its ticket cannot be erased, so that is only for rows from the far future. */
int64_t sk_hint_version(int64_t ticket, int64_t newest)
{
    return newest - SK_GRACE_MS / 2 > ticket ? newest : ticket;
}

/* ---- One row --------------------------------------------------------------------------------- */

static sk_slice keep(reconciler *self, sk_slice bytes)
{
    return sk_arena_copy(&self->arena, bytes);
}

static void erase_if_stale(reconciler *self, size_t index, sk_slice key)
{
    if (!sk_planned_cells(&self->planner, index, key))
        sk_entry_batch_add(&self->entries, index, keep(self, key), (sk_slice){0}, self->ticket);
}

static bool is_suspect(const reconciler *self, size_t suspects, size_t index, sk_slice key)
{
    for (const sk_suspect_entry *each = self->suspects; suspects--; each++)
        if (each->index_id == self->view->table->indexes[index].stored.id &&
            sk_slice_equal(each->key, key))
            return true;
    return false;
}

/* `suspects` is how many the row has. */
static sk_status follow_trail(reconciler *self, size_t index, sk_slice row_key, size_t suspects,
                              sk_error *err)
{
    const sk_row *old;
    SK_TRY(sk_stream_answer(&old, self->trails[index], err));
    sk_buf *scratch = &self->scratch;
    for (sk_slice list = sk_trail_open(old->cells); sk_trail_take(scratch, &list, row_key);)
        if (!is_suspect(self, suspects, index, sk_buf_slice(scratch)))
            erase_if_stale(self, index, sk_buf_slice(scratch));

    scratch->size = 0;
    sk_trail_add_cells(scratch, &self->planner, index, row_key);
    if (!sk_slice_equal(sk_buf_slice(scratch), old->cells))
        sk_entry_batch_add(&self->new_trails, index, row_key, keep(self, sk_buf_slice(scratch)),
                           self->ticket);
    return sk_buf_check(scratch, err);
}

/* Returns how many the row has. */
static size_t erase_suspects(reconciler *self, const sk_dirty_row *dirty)
{
    const sk_table *table = self->view->table;
    size_t count = 0;
    for (; count < self->suspect_count; count++) {
        const sk_suspect_entry *suspect = &self->suspects[count];
        if (!sk_slice_equal(suspect->row_key, dirty->key)) break;
        const sk_index *index = sk_table_find_maintained(table, suspect->index_id);
        if (index && sk_index_follows_feed(index))
            erase_if_stale(self, (size_t)(index - table->indexes), suspect->key);
    }
    return count;
}

/* Failing would hold up the feed for good, and going on would hide the row from queries. */
static sk_status give_up(const reconciler *self, const sk_index *index, sk_error *err)
{
    sk_db_notice(self->view->db, "index %s is outdated, as a row's key is longer than %d bytes",
                 index->name, SK_MAX_ROW_KEY);
    return sk_peering_cut(self->view, index, err);
}

/* An entry is put even if it seems to be there: an erasure with a lower ticket may be under way. */
static sk_status put_entries(reconciler *self, const sk_dirty_row *dirty, const sk_row *row,
                             sk_error *err)
{
    const sk_planner *plan = &self->planner;
    int64_t version = sk_hint_version(self->ticket, row->history ? row->history->newest : 0);
    for (const sk_index_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (!has_bit(dirty->indexes, step->index)) continue;
        if (dirty->key.size > SK_MAX_ROW_KEY)
            SK_TRY(give_up(self, &plan->table->indexes[step->index], err));
        else
            sk_entry_batch_add(&self->entries, step->index, keep(self, step->key), sk_entry_hint(),
                               version);
    }
    return SIDEKEY_OK;
}

static sk_status plan_row(reconciler *self, const sk_dirty_row *dirty, const sk_row *row,
                          sk_error *err)
{
    SK_TRY(sk_plan_row(&self->planner, row, err));
    SK_TRY(put_entries(self, dirty, row, err));
    size_t suspects = erase_suspects(self, dirty);
    for (size_t i = 0; i < self->view->table->index_count; i++)
        if (self->trails[i] && has_bit(dirty->indexes, i))
            SK_TRY(follow_trail(self, i, dirty->key, suspects, err));
    if (suspects) self->suspects += suspects;
    self->suspect_count -= suspects;
    return SIDEKEY_OK;
}

/* ---- A chunk of rows ------------------------------------------------------------------------- */

static sk_status write_documents(reconciler *self, size_t index, const sk_dirty_row *dirty,
                                 const sk_row *rows, size_t count, sk_error *err)
{
    sk_row *own = sk_arena_alloc(&self->arena, count * sizeof *own);
    size_t own_count = 0;
    if (!own) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        if (has_bit(dirty[i].indexes, index)) own[own_count++] = rows[i];
    return sk_search_index_write(self->view, &self->view->table->indexes[index], own, own_count,
                                 self->ticket, err);
}

/* Takes rows as they were read after the ticket, each beside the reason for reading it. */
static sk_status write_rows(reconciler *self, const sk_dirty_row *dirty, const sk_row *rows,
                            size_t count, sk_error *err)
{
    for (size_t i = 0; i < count; i++)
        SK_TRY(plan_row(self, &dirty[i], &rows[i], err));
    for (size_t i = 0; i < self->view->table->index_count; i++)
        if (sk_index_is_search(&self->view->table->indexes[i]))
            SK_TRY(write_documents(self, i, dirty, rows, count, err));
    return SIDEKEY_OK;
}

/* Starts a get of the rows that are dirty in any of `indexes`. *reader is NULL if there are none.
 */
static sk_status start_get(sk_reader **reader, reconciler *self, sk_get get,
                           const sk_dirty_row *dirty, size_t count, uint64_t indexes, sk_error *err)
{
    sk_session *session = self->view->session;
    sk_slice *keys = sk_arena_new(&self->arena, sk_slice, count);
    if (!keys) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        if (dirty[i].indexes & indexes) keys[get.key_count++] = dirty[i].key;
    get.keys = keys;
    *reader = NULL;
    return get.key_count ? session->ops->get(reader, session, &get, err) : SIDEKEY_OK;
}

static sk_status open_trails(reconciler *self, const sk_dirty_row *dirty, size_t count,
                             sk_error *err)
{
    const sk_table *table = self->view->table;
    for (size_t i = 0; i < table->index_count; i++) {
        if (!table->indexes[i].trail.name) continue;
        sk_stream *trail = sk_arena_alloc(&self->arena, sizeof *trail);
        if (!trail) return sk_no_memory(err);
        sk_reader *reader;
        SK_TRY(start_get(&reader, self, (sk_get){&table->indexes[i].trail}, dirty, count,
                         UINT64_C(1) << i, err));
        sk_stream_init(trail, reader);
        self->trails[i] = reader ? trail : NULL;
    }
    return SIDEKEY_OK;
}

static void close_trails(reconciler *self)
{
    for (size_t i = 0; i < self->view->table->index_count; i++) {
        if (self->trails[i]) sk_reader_close(self->trails[i]->reader);
        self->trails[i] = NULL;
    }
}

static sk_status read_chunk(sk_reader **reader, reconciler *self, const sk_dirty_row *dirty,
                            size_t count, sk_error *err)
{
    const sk_table *table = self->view->table;
    sk_get get = {.table = &table->stored, .history = table->ttl_ms != NULL};
    if (!self->reach.all && !table->ttl_ms) get.only = &self->reach.cells;
    sk_row *rows = sk_arena_alloc(&self->arena, count * sizeof *rows);
    if (!rows) return sk_no_memory(err);
    SK_TRY(start_get(reader, self, get, dirty, count, UINT64_MAX, err));
    SK_TRY(open_trails(self, dirty, count, err));
    for (size_t done = 0, read; done < count; done += read) {
        SK_TRY(sk_read(rows, &read, count - done, *reader, err));
        if (!read) return sk_fail(err, SIDEKEY_CORRUPT, "the store left a get unanswered");
        SK_TRY(write_rows(self, dirty + done, rows, read, err));
    }
    return self->arena.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* A trail forgets an entry only once that is erased. */
static sk_status reconcile_chunk(reconciler *self, const sk_dirty_row *dirty, size_t count,
                                 sk_error *err)
{
    sk_reader *reader = NULL;
    sk_arena_reset(&self->arena);
    sk_status status = read_chunk(&reader, self, dirty, count, err);
    sk_reader_close(reader);
    close_trails(self);
    SK_TRY(status);
    SK_TRY(sk_entry_batch_send(&self->entries, self->view, SK_DURABLY, err));
    return sk_entry_batch_send(&self->new_trails, self->view, SK_DURABLY, err);
}

/* ---- All rows -------------------------------------------------------------------------------- */

static sk_status find_reach(reconciler *self, const sk_dirty_row *dirty, size_t count,
                            sk_error *err)
{
    const sk_table *table = self->view->table;
    uint64_t indexes = 0;
    for (size_t i = 0; i < count; i++)
        indexes |= dirty[i].indexes;
    for (size_t i = 0; i < table->index_count; i++) {
        if (!has_bit(indexes, i)) continue;
        sk_reach reach;
        SK_TRY(sk_reach_find(&reach, table, &table->indexes[i], err));
        sk_columns_add_all(&self->reach.cells, &reach.cells);
        self->reach.all |= reach.all;
    }
    return SIDEKEY_OK;
}

static size_t chunk_size(const sk_dirty_row *dirty, size_t count)
{
    size_t size = 0;
    for (size_t bytes = 0; size < count && size < CHUNK_ROWS && bytes < CHUNK_KEY_BYTES; size++)
        bytes += dirty[size].key.size;
    return size;
}

static sk_status run(reconciler *self, const sk_dirty_row *dirty, size_t count, sk_error *err)
{
    SK_TRY(sk_planner_init(&self->planner, self->view->table, NULL, false, err));
    self->planner.mode = SK_MAINTENANCE_ASYNC;
    self->new_trails.to_trails = true;
    SK_TRY(find_reach(self, dirty, count, err));
    SK_TRY(sk_ticket_take(&self->ticket, self->view, err));
    for (size_t done = 0, size; done < count; done += size) {
        size = chunk_size(dirty + done, count - done);
        SK_TRY(reconcile_chunk(self, dirty + done, size, err));
    }
    return SIDEKEY_OK;
}

static sk_status reconcile(reconciler *self, const sk_dirty_row *dirty, size_t count, sk_error *err)
{
    sk_status status = count ? run(self, dirty, count, err) : SIDEKEY_OK;
    sk_planner_free(&self->planner);
    sk_buf_free(&self->scratch);
    sk_arena_free(&self->arena);
    sk_entry_batch_free(&self->entries);
    sk_entry_batch_free(&self->new_trails);
    /* Whatever was written is right, so no doubt hangs on it. */
    return status == SIDEKEY_OUTCOME_UNKNOWN ? err->status = SIDEKEY_UNAVAILABLE : status;
}

sk_status sk_reconcile(const sk_view *view, const sk_dirty_row *rows, size_t count, sk_error *err)
{
    return reconcile(&(reconciler){view}, rows, count, err);
}

sk_status sk_reconcile_suspects(const sk_view *view, const sk_suspect_entry *suspects, size_t count,
                                sk_error *err)
{
    sk_dirty_row *rows = calloc(count, sizeof *rows);
    sk_suspect_entry *ours = calloc(count, sizeof *ours);
    reconciler self = {view, .suspects = ours};
    size_t row_count = 0;
    for (size_t i = 0; rows && ours && i < count; i++) {
        const sk_index *index = sk_table_find_maintained(view->table, suspects[i].index_id);
        if (!index || !sk_index_follows_feed(index)) continue;
        if (!row_count || !sk_slice_equal(rows[row_count - 1].key, suspects[i].row_key))
            rows[row_count++].key = suspects[i].row_key;
        rows[row_count - 1].indexes |= UINT64_C(1) << (index - view->table->indexes);
        ours[self.suspect_count++] = suspects[i];
    }
    sk_status status = rows && ours ? reconcile(&self, rows, row_count, err) : sk_no_memory(err);
    free(rows);
    free(ours);
    return status;
}
