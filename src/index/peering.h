/* Connects a table to the daemons, and disconnects it: its replication peer, and the scopes of its
 * families.
 *
 * An index must have had the feed without a break since its scan began. Whoever finds or causes a
 * break *cuts* the index off, which makes it outdated for good. */
#ifndef SK_INDEX_PEERING_H
#define SK_INDEX_PEERING_H

#include "index/definer.h"
#include "store/cluster.h"

/* Whether the table has an index for which it has been connected. */
bool sk_table_is_fed(const sk_table *table);

/* The table's peer, or NULL. */
sk_status sk_peering_find(const sk_peer **peer, sk_arena *arena, const sk_view *view,
                          sk_error *err);

/* Fails if the table cannot be connected for this index, or only by feeding a peer of the user's.
 */
sk_status sk_peering_check(sk_definer *self, const sk_index *index, sk_error *err);

/* For an index that is announcing: returns once every later edit that it needs will be shipped. */
sk_status sk_peering_join(const sk_view *view, const char *name, sk_error *err);

/* Removes the peer, unless an index still needs it. With `restore`, the scopes follow. */
sk_status sk_peering_leave(sk_definer *self, bool restore, sk_error *err);

sk_status sk_peering_cut(const sk_view *view, const sk_index *index, sk_error *err);

/* Likewise, for the reason that this part of its basis stands for. */
sk_status sk_peering_mark(const sk_view *view, const sk_index *index, sk_basis part, sk_error *err);

sk_status sk_peering_cut_all(const sk_view *view, sk_error *err);

/* Cuts off the table's asynchronous indexes that are outdated, as they are about to miss edits. */
sk_status sk_peering_cut_outdated(const sk_view *view, sk_error *err);

#endif
