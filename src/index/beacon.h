/* Beacons: edits that change nothing, and whose arrival shows how far the feed has come.
 *
 * A beacon is a delete marker in a replicated family, for a column that no row has. It expires at
 * once, so the next flush drops it. Its qualifier is
 *
 *     "_sk_beacon" | format (1) | the table's id (8 bytes) | a ticket (8)
 *
 * A serial peer ships a region's edits in order, and only after those of the regions that it came
 * from. So once a beacon has arrived, so has every write to its region that was acknowledged before
 * its ticket was taken. A write also returns only when all earlier ones in its region are visible,
 * which makes a beacon a barrier too. */
#ifndef SK_INDEX_BEACON_H
#define SK_INDEX_BEACON_H

#include "catalog/db.h"

/* The row that takes the beacons of each of a table's regions, rising. */
typedef struct sk_beacon_rows {
    const sk_slice *keys;
    size_t count;
} sk_beacon_rows;

sk_status sk_beacon_rows_find(sk_beacon_rows *rows, sk_arena *arena, const sk_view *view,
                              sk_error *err);

/* Writes a beacon to each row. A ticket of 0 makes mere barriers. `send_by` is as in sk_write. */
sk_status sk_beacons_send(const sk_view *view, sk_beacon_rows rows, int64_t ticket,
                          uint64_t send_by, sk_error *err);

/* Returns once every edit that is in the table's log is visible. */
sk_status sk_await_logged_edits(const sk_view *view, sk_error *err);

typedef struct sk_beacon {
    uint64_t table_id;
    int64_t ticket;
} sk_beacon;

/* False if the qualifier is no beacon's. */
bool sk_beacon_parse(sk_beacon *beacon, sk_slice qualifier);

/* The time between the daemon's beacons, which grows with the number of regions. */
int64_t sk_beacon_period_ms(size_t regions);

enum { SK_LEAST_BEACON_PERIOD_MS = 500 };

#endif
