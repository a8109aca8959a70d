/* What the daemons tell of a table's feed, kept beside the catalog under: 00 | 'F' | the table's
 * id. Of two writes to a row, the one with the higher timestamp stays.
 *
 *     rest of the key                            timestamp   value, after its format (1)
 *     'A' | hash of a beacon's row (8 bytes)     its ticket  how long it took, in ms (varint)
 *         | parts (4) | part (4)
 *     'E'                                        the clock   the latest failure to index, as text
 *     'P'                                        the clock   ms until the next beacons (varint) */
#ifndef SK_INDEX_LEDGER_H
#define SK_INDEX_LEDGER_H

#include "catalog/db.h"

/* A beacon that has arrived. */
typedef struct sk_arrival {
    uint64_t place; /* from sk_ledger_place() */
    int64_t ticket;
    int64_t transit_ms;
} sk_arrival;

uint64_t sk_ledger_place(sk_slice beacon_row);

/* Reorders the arrivals. `part` and `parts` are as in sk_feed_record_beacons(). */
sk_status sk_ledger_record(const sk_view *view, sk_arrival *arrivals, size_t count, unsigned part,
                           unsigned parts, sk_error *err);

/* A daemon's latest sending of beacons. */
typedef struct sk_pulse {
    int64_t time; /* 0 if there was none */
    int64_t period_ms;
} sk_pulse;

sk_status sk_ledger_record_pulse(const sk_view *view, sk_pulse pulse, sk_error *err);
sk_status sk_ledger_read_pulse(sk_pulse *pulse, const sk_view *view, sk_error *err);

/* Gives up soon, and silently: the catalog may be what failed. */
void sk_ledger_record_failure(const sk_view *view, const char *message);

/* A zeroed ledger is empty. */
typedef struct sk_ledger {
    sk_pulse pulse;
    int64_t failed_at; /* 0 if no daemon ever did */
    sk_error failure;
    sk_buf arrivals; /* by place: the latest beacon that has come through all parts */
} sk_ledger;

/* Replaces the ledger's contents. The caller frees it, also after a failure. */
sk_status sk_ledger_read(sk_ledger *ledger, const sk_view *view, sk_error *err);
void sk_ledger_free(sk_ledger *ledger);

/* Zeroed if none has arrived from that row. */
sk_arrival sk_ledger_find(const sk_ledger *ledger, sk_slice beacon_row);

sk_status sk_ledger_erase(const sk_view *view, sk_error *err);

#endif
