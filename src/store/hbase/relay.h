/* A long scan as several scanners, so that more than one handler works on it.
 *
 * A *piece* of the range is read for one batch. If it has more, the rest is cut in two, and both
 * halves are asked for at once. Rows still come in order, each once. */
#ifndef SK_STORE_HBASE_RELAY_H
#define SK_STORE_HBASE_RELAY_H

#include "store/hbase/scanner.h"

/* A zeroed one is closed. */
typedef struct sk_relay {
    sk_hbase_session *session;
    sk_scanner_spec spec;
    struct sk_piece *pieces; /* rising */
    struct sk_piece *spent;  /* holds the rows that the caller has */
} sk_relay;

/* Whether a scan is to read one range forward, to its end, for somebody who waits. */
bool sk_relay_suits(const sk_scan *scan);

/* These are as a scanner's. A relay must be closed even if it failed to open. */
sk_status sk_relay_open(sk_relay *relay, sk_hbase_session *session, const sk_scanner_spec *spec,
                        sk_error *err);
sk_status sk_relay_next(sk_slice *cells, sk_relay *relay, sk_error *err);
void sk_relay_close(sk_relay *relay);

#endif
