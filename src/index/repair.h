/* Makes suspect entries right: each becomes what its row yields at that moment, or goes.
 *
 * On a cluster a repair is a write that changes nothing. It must commit like any other, as that is
 * what shuts out a stalled writer whose announcement it is about to erase. For an index in
 * `coprocessor` mode that write is a note, and the row's region does the rest under the row's lock.
 * An asynchronous index needs no write: its rows are reconciled. */
#ifndef SK_INDEX_REPAIR_H
#define SK_INDEX_REPAIR_H

#include "index/suspects.h"

/* The view has SK_WRITE access. Suspects of an index that has been dropped or rebuilt since they
 * were noted are passed over. */
sk_status sk_repair(sk_view *view, sk_sorter *suspects, sk_error *err);

/* Likewise through a view of its own, which leaves the caller's as it is. */
sk_status sk_repair_beside(const sk_view *view, sk_sorter *suspects, sk_error *err);

/* On a cluster: the repair that gives bare entries their covered values. Any other takes them. */
sk_status sk_promote(sk_view *view, sk_sorter *suspects, sk_error *err);

#endif
