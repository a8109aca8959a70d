/* Tables and indexes on a cluster, while other processes read and write.
 *
 *     idle -> announcing -(lease)-> building -> ready -> closing -(lease)-> idle -(lease)-> gone
 *
 * At each (lease) the statement waits until no process can still be acting on the state before. The
 * state is saved first and an index's table exists only while its definition does, so whatever a
 * crash interrupts, the next statement on that index finishes.
 *
 * online_table.c creates tables, online_set_up.c takes an index to announcing, lifecycle_online.c
 * from there to ready, and online_down.c back. This is what they share. */
#ifndef SK_INDEX_ONLINE_H
#define SK_INDEX_ONLINE_H

#include "index/definer.h"
#include "store/cluster.h"

static inline const sk_cluster_ops *sk_cluster_of(const sk_definer *self)
{
    return self->view.session->ops->cluster;
}

static inline const sk_index *sk_index_of(const sk_definer *self, const char *name)
{
    return sk_table_find_index(self->view.table, name);
}

/* Likewise, but fails if the index is gone. */
static inline sk_status sk_online_find(const sk_index **index, const sk_definer *self,
                                       const char *name, sk_error *err)
{
    *index = sk_index_of(self, name);
    return *index ? SIDEKEY_OK
                  : sk_fail(err, SIDEKEY_UNAVAILABLE, "another process dropped index %s", name);
}

static inline sk_status sk_online_describe(sk_layout *layout, sk_definer *self, const char *table,
                                           sk_error *err)
{
    return sk_cluster_of(self)->describe(layout, &self->arena, self->view.session, table, false,
                                         err);
}

static inline sk_status sk_online_identify(uint64_t *incarnation, sk_definer *self,
                                           const char *table, sk_error *err)
{
    return sk_cluster_of(self)->identify(incarnation, self->view.session, &table, 1, err);
}

static inline uint64_t sk_online_new_id(const sk_definer *self)
{
    return sk_cluster_of(self)->random(self->view.db->store) >> 1 | UINT64_C(1) << 62;
}

static inline void sk_wait_for_lease(const sk_definer *self)
{
    sk_cluster_of(self)->sleep(self->view.db->store, self->view.table->lease_ms);
}

/* ---- online_table.c -------------------------------------------------------------------------- */

sk_status sk_find_family(const sk_family **family, const sk_layout *layout, const sk_table *table,
                         sk_slice name, sk_error *err);
sk_status sk_online_create_table(sk_table *table, sk_definer *self, const char *sql, sk_error *err);

/* ---- online_local.c -------------------------------------------------------------------------- */

/* Fails with SIDEKEY_INVALID, and the reason, unless the table can have this local index. */
sk_status sk_online_check_local(sk_definer *self, const sk_index *index, sk_error *err);

/* Drops the guests that belong to no index, as a restore or a clone leaves them. An index is saved
 * before its family is added, so the layout must have been read before the view's table. */
sk_status sk_online_drop_strays(sk_definer *self, const sk_layout *layout, sk_error *err);

/* ---- online_set_up.c ------------------------------------------------------------------------- */

/* Adds the start of a name, in bytes that HBase takes anywhere, and an underscore. */
void sk_add_name_part(sk_buf *out, const char *name);

/* Takes a definition from nothing to announcing. */
sk_status sk_online_set_up(sk_definer *self, const char *name, sk_index index, sk_error *err);

/* ---- online_down.c --------------------------------------------------------------------------- */

sk_status sk_online_set_state(sk_definer *self, const char *name, sk_index_state state,
                              sk_error *err);
sk_status sk_drop_index_tables(const sk_view *view, const sk_index *index, sk_error *err);

/* Brings the indexes to idle, and drops their tables. */
sk_status sk_take_down(sk_definer *self, const char *const *names, size_t count, sk_error *err);

/* As in sk_lifecycle. */
sk_status sk_online_disable_index(sk_definer *self, const char *name, sk_error *err);
sk_status sk_online_drop_index(sk_definer *self, const char *name, sk_error *err);
sk_status sk_online_drop_table(sk_definer *self, sk_error *err);

#endif
