/* An edit is acknowledged by a definition that may be a quarter of a lease old, and so lack a new
 * index. Such an edit was in the log before that index's lease ran out, and the build waits until
 * all those are visible before it scans. */
#include "index/feed.h"

#include <stdlib.h>

#include "catalog/reach.h"
#include "index/beacon.h"
#include "index/directory.h"
#include "index/ledger.h"
#include "index/peering.h"
#include "index/reconcile.h"
#include "index/ticket.h"

enum { PROBES = 4 }; /* of a region's read point, before a barrier is written instead */

struct sk_feed {
    sidekey_db *db;
    const sk_cluster_ops *cluster;
    sk_directory directory;
};

sk_status sk_feed_open(sk_feed **feed, sidekey_db *db, sk_error *err)
{
    const sk_cluster_ops *cluster = db->store->ops->cluster;
    *feed = NULL;
    if (!cluster || !cluster->replication)
        return sk_fail(err, SIDEKEY_INVALID,
                       "only HBase has asynchronous indexes: an embedded store needs no daemon");
    if (!(*feed = malloc(sizeof **feed))) return sk_no_memory(err);
    **feed = (sk_feed){db, cluster};
    sk_directory_init(&(*feed)->directory, db);
    return SIDEKEY_OK;
}

void sk_feed_close(sk_feed *feed)
{
    if (feed) sk_directory_free(&feed->directory);
    free(feed);
}

sk_status sk_feed_locate(sk_feed_address *address, sk_arena *arena, sk_feed *feed, sk_error *err)
{
    return feed->cluster->replication->locate(&address->quorum, &address->znode, arena,
                                              feed->db->store, err);
}

static bool is_beacon(sk_beacon *beacon, const sk_edit *edit)
{
    return edit->cell_count == 1 && sk_beacon_parse(beacon, edit->cells->qualifier);
}

bool sk_edit_is_beacon(const sk_edit *edit)
{
    return is_beacon(&(sk_beacon){0}, edit);
}

/* ---- Table by table -------------------------------------------------------------------------- */

/* The edits of one table, by rising row. */
typedef struct share {
    sk_feed *feed;
    sk_view view;
    const sk_edit **edits;
    size_t count;
    unsigned part, parts;
} share;

typedef sk_status share_visitor(share *self, sk_error *err);

static int compare_edits(const void *left, const void *right)
{
    const sk_edit *a = *(const sk_edit *const *)left, *b = *(const sk_edit *const *)right;
    int order = sk_slice_compare(a->table, b->table);
    return order ? order : sk_slice_compare(a->row, b->row);
}

static sk_status visit_share(share *self, bool *listed, share_visitor *visit, sk_error *err)
{
    sk_slice table = self->edits[0]->table;
    SK_TRY(sk_directory_open(&self->view, listed, &self->feed->directory, table, err));
    if (!self->view.table) return SIDEKEY_OK;
    sk_status status = visit(self, err);
    if (status) {
        sk_ledger_record_failure(&self->view, err->message);
        sk_error_prefix(err, "table %s", self->view.table->name);
    }
    sk_view_close(&self->view);
    return status;
}

/* Passes the beacons among the edits, or else the others, but for those that no row can have. */
static sk_status visit_shares(share each, const sk_edit *edits, size_t count, bool beacons,
                              share_visitor *visit, sk_error *err)
{
    const sk_edit **sorted = malloc((count + 1) * sizeof *sorted), **end = sorted;
    if (!sorted) return sk_no_memory(err);
    for (const sk_edit *edit = edits; count--; edit++)
        if (sk_edit_is_beacon(edit) == beacons && edit->row.size && edit->row.size <= INT16_MAX)
            *end++ = edit;
    qsort(sorted, (size_t)(end - sorted), sizeof *sorted, compare_edits);

    sk_status status = SIDEKEY_OK;
    bool listed = false;
    for (const sk_edit **next = sorted; !status && next < end;) {
        each.edits = next;
        while (next < end && sk_slice_equal((*next)->table, (*each.edits)->table))
            next++;
        each.count = (size_t)(next - each.edits);
        status = visit_share(&each, &listed, visit, err);
    }
    free(sorted);
    return status;
}

/* ---- Visibility ------------------------------------------------------------------------------ */

/* Waits for the first of the edits and all others in its region, and sets *count to how many. The
 * barrier is for a number that the region may never reach, as after a truncation or a forgery. */
static sk_status await_region(size_t *count, sk_buf *end, const share *self, size_t first,
                              sk_error *err)
{
    const sk_view *view = &self->view;
    const sk_edit **edits = self->edits + first;
    for (unsigned probe = 0; probe < PROBES; probe++) {
        uint64_t seen, needed = 0;
        if (probe) self->feed->cluster->sleep(view->db->store, UINT64_C(1) << probe);
        SK_TRY(self->feed->cluster->replication->read_point(
            &seen, end, view->session, view->table->stored.name, edits[0]->row, err));
        for (*count = 0; first + *count < self->count; ++*count) {
            if (end->size && sk_slice_compare(edits[*count]->row, sk_buf_slice(end)) >= 0) break;
            needed = SK_MAX(needed, edits[*count]->sequence);
        }
        if (seen >= needed) return SIDEKEY_OK;
    }
    return sk_beacons_send(view, (sk_beacon_rows){&edits[0]->row, 1}, 0, 0, err);
}

static sk_status await_visible(share *self, sk_error *err)
{
    sk_buf end = {0};
    sk_status status = SIDEKEY_OK;
    for (size_t done = 0, count; !status && done < self->count; done += count) {
        count = 1;
        if (self->edits[done]->sequence) status = await_region(&count, &end, self, done, err);
    }
    sk_buf_free(&end);
    return status;
}

sk_status sk_feed_await_visible(sk_feed *feed, const sk_edit *edits, size_t count, sk_error *err)
{
    return visit_shares((share){feed}, edits, count, false, await_visible, err);
}

/* ---- Indexing -------------------------------------------------------------------------------- */

static bool touches(const sk_edit *edit, const sk_reach *reach, const sk_table *table)
{
    for (size_t i = 0; i < edit->cell_count; i++)
        if (sk_reach_has(reach, table, edit->cells[i])) return true;
    return !edit->cell_count;
}

/* Leaves only the edits that concern an index in the share, and lists their rows. */
static sk_status find_dirty(sk_dirty_row *rows, size_t *count, share *self, sk_error *err)
{
    const sk_table *table = self->view.table;
    sk_reach reaches[SK_MAX_INDEXES];
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_index_follows_feed(&table->indexes[i]))
            SK_TRY(sk_reach_find(&reaches[i], table, &table->indexes[i], err));

    size_t kept = 0;
    for (const sk_edit **edit = self->edits; edit < self->edits + self->count; edit++) {
        uint64_t indexes = 0;
        for (size_t i = 0; i < table->index_count; i++)
            if (sk_index_follows_feed(&table->indexes[i]) && touches(*edit, &reaches[i], table))
                indexes |= UINT64_C(1) << i;
        if (!indexes) continue;
        self->edits[kept++] = *edit;
        if (!*count || !sk_slice_equal(rows[*count - 1].key, (*edit)->row))
            rows[(*count)++] = (sk_dirty_row){(*edit)->row};
        rows[*count - 1].indexes |= indexes;
    }
    self->count = kept;
    return SIDEKEY_OK;
}

static sk_status index_share(share *self, sk_error *err)
{
    SK_TRY(sk_peering_cut_outdated(&self->view, err));
    sk_dirty_row *rows = malloc(self->count * sizeof *rows);
    size_t count = 0;
    sk_status status = rows ? find_dirty(rows, &count, self, err) : sk_no_memory(err);
    if (!status) status = await_visible(self, err);
    if (!status) status = sk_reconcile(&self->view, rows, count, err);
    free(rows);
    return status;
}

sk_status sk_feed_index(sk_feed *feed, const sk_edit *edits, size_t count, sk_error *err)
{
    return visit_shares((share){feed}, edits, count, false, index_share, err);
}

static sk_status cut_table(uint64_t *lease_ms, sk_feed *feed, const char *name, sk_error *err)
{
    sk_view view;
    sk_status status = sk_view_open(&view, feed->db, SK_READ, name, err);
    if (!status) status = sk_view_renew(&view, SK_FRESH, err);
    if (!status) *lease_ms = SK_MAX(*lease_ms, view.table->lease_ms);
    if (!status) status = sk_peering_cut_all(&view, err);
    sk_view_close(&view);
    return status;
}

sk_status sk_feed_cut(sk_feed *feed, sk_error *err)
{
    sk_session *session;
    SK_TRY(sk_session_begin(&session, feed->db->store, SK_READ, err));
    sk_table_list list = {0};
    uint64_t lease_ms = 0;
    sk_status status = sk_catalog_list(&list, feed->db->catalog, session, err);
    for (size_t i = 0; !status && i < list.count; i++)
        if (sk_table_has_async_index(list.tables[i]))
            status = cut_table(&lease_ms, feed, list.tables[i]->name, err);
    sk_table_list_free(&list);
    sk_session_end(session);
    if (!status) feed->cluster->sleep(feed->db->store, lease_ms);
    return status;
}

/* ---- Beacons --------------------------------------------------------------------------------- */

/* One that another catalog sent, or whose ticket nobody has taken, proves nothing. */
static sk_status record_share(share *self, sk_error *err)
{
    const sk_view *view = &self->view;
    int64_t latest, now = self->feed->cluster->wall_ms(view->db->store);
    SK_TRY(sk_ticket_latest(&latest, view, err));
    sk_arrival *arrivals = malloc(self->count * sizeof *arrivals);
    if (!arrivals) return sk_no_memory(err);
    size_t count = 0;
    for (const sk_edit **edit = self->edits; edit < self->edits + self->count; edit++) {
        sk_beacon beacon;
        if (is_beacon(&beacon, *edit) && beacon.table_id == view->table->stored.id &&
            beacon.ticket > 0 && beacon.ticket <= latest)
            arrivals[count++] =
                (sk_arrival){sk_ledger_place((*edit)->row), beacon.ticket, now - beacon.ticket};
    }
    sk_status status = sk_ledger_record(view, arrivals, count, self->part, self->parts, err);
    free(arrivals);
    return status;
}

sk_status sk_feed_record_beacons(sk_feed *feed, const sk_edit *edits, size_t count, unsigned part,
                                 unsigned parts, sk_error *err)
{
    if (part >= parts)
        return sk_fail(err, SIDEKEY_INVALID, "there is no part %u of %u", part, parts);
    return visit_shares((share){feed, .part = part, .parts = parts}, edits, count, true,
                        record_share, err);
}

/* Daemons share the work: whichever finds the beacons due sends them. A region that does not take
 * its own at once goes without, so that it holds up no other table. */
static sk_status send_if_due(sk_feed *feed, const sk_view *view, sk_arena *arena, sk_error *err)
{
    SK_TRY(sk_peering_cut_outdated(view, err));
    if (!sk_table_is_fed(view->table)) return SIDEKEY_OK;
    sk_pulse last;
    SK_TRY(sk_ledger_read_pulse(&last, view, err));
    int64_t ticket, now = feed->cluster->wall_ms(feed->db->store);
    if (last.time <= now && now - last.time + SK_FEED_TICK_MS / 4 < last.period_ms)
        return SIDEKEY_OK;
    sk_beacon_rows rows;
    SK_TRY(sk_beacon_rows_find(&rows, arena, view, err));
    int64_t period_ms = sk_beacon_period_ms(rows.count);
    SK_TRY(sk_ledger_record_pulse(view, (sk_pulse){now, period_ms}, err));
    SK_TRY(sk_ticket_take(&ticket, view, err));
    return sk_beacons_send(view, rows, ticket,
                           feed->cluster->steady_ms(feed->db->store) + (uint64_t)period_ms, err);
}

static sk_status tick_table(sk_feed *feed, sk_slice table, sk_error *err)
{
    sk_view view;
    SK_TRY(sk_directory_open(&view, &(bool){true}, &feed->directory, table, err));
    sk_arena arena = {0};
    sk_status status = view.table ? send_if_due(feed, &view, &arena, err) : SIDEKEY_OK;
    sk_arena_free(&arena);
    sk_view_close(&view);
    return status;
}

sk_status sk_feed_tick(sk_feed *feed, sk_error *err)
{
    sk_buf names = {0};
    sk_status status = sk_directory_list(&names, &feed->directory, err);
    sk_slice table, left = status ? (sk_slice){0} : sk_buf_slice(&names);
    for (sk_error failure; sk_take_sized(&table, &left);) {
        if (!tick_table(feed, table, &failure)) continue;
        *err = failure;
        sk_error_prefix(err, "send beacons to %.*s", SK_PRINT(table));
        status = failure.status;
    }
    sk_buf_free(&names);
    return status;
}
