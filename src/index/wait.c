/* A wait lists the regions, takes a ticket, and writes a beacon to each. Every write acknowledged
 * before is in one of those regions or in an ancestor, and any beacon with that ticket or a later
 * one follows it, whoever sent it and whatever has split since. */
#include "index/wait.h"

#include "index/beacon.h"
#include "index/lag.h"
#include "index/ledger.h"
#include "index/peering.h"
#include "index/search_index.h"
#include "index/ticket.h"

enum { LEAST_POLL_MS = 5, MOST_POLL_MS = 100, CHECK_MS = 2000 };

typedef struct waiter {
    const sk_view *view;
    const sk_cluster_ops *cluster;
    uint64_t timeout_ms;
    const atomic_bool *cancelled;
    sk_arena arena;
    sk_ledger ledger;
} waiter;

static size_t count_behind(const sk_ledger *ledger, sk_beacon_rows rows, int64_t ticket)
{
    size_t behind = 0;
    for (size_t i = 0; i < rows.count; i++)
        behind += sk_ledger_find(ledger, rows.keys[i]).ticket < ticket;
    return behind;
}

static bool is_fed_search(const sk_index *index)
{
    return sk_index_is_search(index) && sk_index_is_fed(index);
}

static sk_status check_search_servers(const sk_view *view, sk_error *err)
{
    for (size_t i = 0; i < view->table->index_count; i++)
        if (is_fed_search(&view->table->indexes[i]))
            SK_TRY(sk_search_index_check(view, &view->table->indexes[i], CHECK_MS, err));
    return SIDEKEY_OK;
}

static sk_status time_out(waiter *self, size_t behind, size_t regions, sk_error *err)
{
    sk_lag lag;
    SK_TRY(sk_lag_measure(&lag, &self->arena, self->view, err));
    sk_error unreachable;
    if (!lag.obstacle && check_search_servers(self->view, &unreachable))
        lag.obstacle = unreachable.message;
    if (lag.obstacle)
        sk_error_set(err, SIDEKEY_UNAVAILABLE, "%s", lag.obstacle);
    else
        sk_error_set(err, SIDEKEY_UNAVAILABLE,
                     "%zu of its %zu regions are behind. The daemon may have stopped just now or "
                     "be working off a backlog, a region may have moved, or with Kafka no "
                     "consumer may be running",
                     behind, regions);
    sk_error_prefix(err, "the asynchronous indexes of table %s did not catch up in %g s",
                    self->view->table->name, (double)self->timeout_ms / 1000);
    return SIDEKEY_UNAVAILABLE;
}

/* Whoever may not write waits for the daemon's next beacons instead. */
static sk_status send_beacons(int64_t *ticket, const sk_view *view, sk_beacon_rows rows,
                              uint64_t send_by, sk_error *err)
{
    sk_status status = sk_ticket_take(ticket, view, err);
    if (!status) status = sk_beacons_send(view, rows, *ticket, send_by, err);
    if (!sk_was_denied(status, err)) return status;
    SK_TRY(sk_ticket_latest(ticket, view, err));
    ++*ticket;
    return SIDEKEY_OK;
}

static sk_status await_beacons(waiter *self, sk_error *err)
{
    const sk_view *view = self->view;
    uint64_t began = self->cluster->steady_ms(view->db->store);
    sk_beacon_rows rows;
    int64_t ticket;
    SK_TRY(sk_beacon_rows_find(&rows, &self->arena, view, err));
    SK_TRY(send_beacons(&ticket, view, rows, began + self->timeout_ms, err));
    for (;;) {
        SK_TRY(sk_ledger_read(&self->ledger, view, err));
        size_t behind = count_behind(&self->ledger, rows, ticket);
        if (!behind) return SIDEKEY_OK;
        uint64_t waited = self->cluster->steady_ms(view->db->store) - began;
        if (waited >= self->timeout_ms) return time_out(self, behind, rows.count, err);
        if (self->cancelled && *self->cancelled)
            return sk_fail(err, SIDEKEY_CANCELLED, "cancelled");
        SK_TRY(sk_db_progress(view->db, view->table->name, "waiting for regions",
                              rows.count - behind, rows.count, err));
        self->cluster->sleep(view->db->store, SK_MIN(LEAST_POLL_MS + waited / 10, MOST_POLL_MS));
    }
}

/* An index that is still announcing, or not yet in the view, has its scan before it. */
sk_status sk_wait(const sk_view *view, uint64_t timeout_ms, const atomic_bool *cancelled,
                  sk_error *err)
{
    if (!view->session->ops->cluster || !sk_table_has_async_index(view->table)) return SIDEKEY_OK;
    if (!timeout_ms) timeout_ms = view->db->options.timeout_ms;
    sk_view fresh = *view;
    waiter self = {&fresh, view->session->ops->cluster,
                   timeout_ms ? SK_MIN(timeout_ms, UINT64_MAX / 4) : SK_DEFAULT_TIMEOUT_MS,
                   cancelled};
    sk_table_retain(fresh.table);
    sk_status status = sk_view_renew(&fresh, SK_FRESH, err);
    if (!status && sk_table_is_fed(fresh.table)) status = await_beacons(&self, err);
    for (size_t i = 0; !status && i < fresh.table->index_count; i++)
        if (is_fed_search(&fresh.table->indexes[i]))
            status = sk_search_index_refresh(&fresh, &fresh.table->indexes[i], self.timeout_ms,
                                             cancelled, err);
    sk_table_release(fresh.table);
    sk_ledger_free(&self.ledger);
    sk_arena_free(&self.arena);
    return status;
}

sidekey_status sidekey_wait(sidekey_db *db, const char *table, uint64_t timeout_ms,
                            sidekey_error *err)
{
    sk_view view;
    SK_TRY(sk_view_open(&view, db, SK_READ, table, err));
    sk_status status = sk_wait(&view, timeout_ms, NULL, err);
    sk_view_close(&view);
    return status;
}
