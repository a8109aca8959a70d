#include "index/lag.h"

#include <inttypes.h>

#include "index/beacon.h"
#include "index/ledger.h"
#include "index/peering.h"

enum { SILENCE_MS = 2000 }; /* on top of two periods, after which no daemon seems to run */

/* A beacon that is overdue counts with its delay so far. Sets *oldest to the lowest ticket. */
static int64_t slowest_region(int64_t *oldest, const sk_ledger *ledger, sk_beacon_rows rows,
                              int64_t now)
{
    int64_t lag = -1;
    *oldest = 0;
    for (size_t i = 0; i < rows.count; i++) {
        sk_arrival latest = sk_ledger_find(ledger, rows.keys[i]);
        if (!latest.ticket) continue;
        int64_t overdue = now - latest.ticket - sk_beacon_period_ms(rows.count);
        lag = SK_MAX(lag, SK_MAX(latest.transit_ms, overdue));
        if (!*oldest || latest.ticket < *oldest) *oldest = latest.ticket;
    }
    return lag;
}

/* Whoever may not ask the master for its peers learns nothing here. */
static const char *blame_peer(sk_lag *lag, sk_arena *arena, const sk_view *view)
{
    const sk_peer *peer;
    sk_error ignored;
    if (sk_peering_find(&peer, arena, view, &ignored)) return NULL;
    lag->cause = peer ? SK_LAG_PEER_DISABLED : SK_LAG_PEER_REMOVED;
    if (!peer)
        return "its replication peer was removed from HBase, so it misses writes: build the "
               "table's asynchronous indexes again";
    if (peer->enabled) return NULL;
    lag->peer = peer->id;
    return sk_arena_printf(
        arena, "its replication peer is disabled: run enable_peer '%s' in the HBase shell",
        peer->id);
}

static const char *blame_daemons(sk_lag *lag, sk_arena *arena, const sk_ledger *ledger,
                                 int64_t oldest, int64_t now)
{
    int64_t silence = now - ledger->pulse.time;
    lag->cause = SK_LAG_NO_DAEMON;
    if (!ledger->pulse.time) return "no daemon is running: start sidekey serve";
    if (silence > 2 * ledger->pulse.period_ms + SILENCE_MS)
        return sk_arena_printf(
            arena, "no daemon has been heard from for %" PRId64 " s: start sidekey serve",
            silence / 1000);
    if (ledger->failed_at <= oldest) return NULL;
    lag->cause = SK_LAG_FAILING;
    return sk_arena_printf(arena, "the daemon fails: %s", ledger->failure.message);
}

static sk_status measure(sk_lag *lag, sk_ledger *ledger, sk_arena *arena, const sk_view *view,
                         sk_error *err)
{
    sk_beacon_rows rows;
    SK_TRY(sk_beacon_rows_find(&rows, arena, view, err));
    SK_TRY(sk_ledger_read(ledger, view, err));
    int64_t oldest, now = view->session->ops->cluster->wall_ms(view->db->store);
    *lag = (sk_lag){slowest_region(&oldest, ledger, rows, now)};
    if (lag->ms >= 0 && lag->ms < SK_LOW_LAG_MS) return SIDEKEY_OK;
    lag->obstacle = blame_peer(lag, arena, view);
    if (!lag->obstacle) lag->obstacle = blame_daemons(lag, arena, ledger, oldest, now);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

sk_status sk_lag_measure(sk_lag *lag, sk_arena *arena, const sk_view *view, sk_error *err)
{
    sk_ledger ledger = {0};
    sk_status status = measure(lag, &ledger, arena, view, err);
    sk_ledger_free(&ledger);
    return status;
}
