/* Brings asynchronous indexes into line with some rows.
 *
 * It takes a ticket, reads the rows, and writes all that follows from them with the ticket as its
 * version. Once a row's last edit is visible, whoever takes a ticket reads the final row, and those
 * who read anything else hold lower ones. So calls may overlap, repeat and fail halfway. */
#ifndef SK_INDEX_RECONCILE_H
#define SK_INDEX_RECONCILE_H

#include "index/suspects.h"

typedef struct sk_dirty_row {
    sk_slice key;
    uint64_t indexes; /* a bit for the place of each one to look at; they all follow the feed */
} sk_dirty_row;

/* The rows' keys are strictly rising. */
sk_status sk_reconcile(const sk_view *view, const sk_dirty_row *rows, size_t count, sk_error *err);

/* Likewise for the rows of suspects, which also go unless their rows yield them. Those of an index
 * that does not follow the feed are passed over. */
sk_status sk_reconcile_suspects(const sk_view *view, const sk_suspect_entry *suspects, size_t count,
                                sk_error *err);

/* The version at which to put an entry. `newest` is its row's timestamp if the table has a TTL, and
 * otherwise 0. */
int64_t sk_hint_version(int64_t ticket, int64_t newest);

#endif
