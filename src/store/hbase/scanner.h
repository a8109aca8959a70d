/* Reads ranges of a table as raw cells, in whole rows, from region to region.
 *
 * Invariant: every row before the scanner's position has been handed over, once. Whatever fails,
 * the scanner opens a new one on a server from there, and drops any part of a row that it held, so
 * no row is ever made of two moments. */
#ifndef SK_STORE_HBASE_SCANNER_H
#define SK_STORE_HBASE_SCANNER_H

#include "store/hbase/internal.h"

#include "rows.pb-c.h"

/* The cells to read; all if there are none. */
typedef struct sk_selection {
    Skpb__Column **columns;
    size_t count;
    Skpb__NamedBytes **attribute; /* NULL, or the one that speaks to the coprocessor */
} sk_selection;

typedef struct sk_scanner_spec {
    const char *table; /* its full name */
    sk_scan scan;      /* but for `table`, `only` and `history` */
    sk_selection selection;
    uint64_t deadline; /* of the whole scan; if 0, each wait has the store's timeout */
} sk_scanner_spec;

typedef struct sk_scanner sk_scanner;

/* Finds the first region and sends it a request. What the spec points to is borrowed. */
sk_status sk_scanner_open(sk_scanner **out, sk_hbase_session *session, const sk_scanner_spec *spec,
                          sk_error *err);

/* Waits for more rows, as a well-formed cell block that lives until the next call. It is empty only
 * at the end. */
sk_status sk_scanner_next(sk_slice *cells, sk_scanner *scanner, sk_error *err);
void sk_scanner_close(sk_scanner *scanner); /* takes NULL */

/* Whether it has given the rows that were expected, and asks for no more until it is read on. */
bool sk_scanner_has_paused(const sk_scanner *scanner);

/* Going forward, adds the lowest key that is left, or returns false if none is. */
bool sk_scanner_add_position(sk_buf *out, sk_scanner *scanner);

#endif
