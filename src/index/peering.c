/* Scopes are raised before the peer is added, and restored after it is removed: HBase starts a
 * serial peer from the regions that are replicated at that moment, and would otherwise wait for
 * ever for edits from before. */
#include "index/peering.h"

#include <inttypes.h>

#include "catalog/reach.h"
#include "index/ledger.h"
#include "index/online.h"

#define PEER_PREFIX "sidekey_"

static const sk_replication_ops *replication_of(const sk_view *view)
{
    return view->session->ops->cluster->replication;
}

/* A definer that shares the view's session, and may renew its table. */
static sk_definer borrow(const sk_view *view)
{
    sk_table_retain(view->table);
    return (sk_definer){.view = *view};
}

static sk_status give_back(sk_definer *borrowed, sk_status status)
{
    sk_table_release(borrowed->view.table);
    sk_arena_free(&borrowed->arena);
    return status;
}

bool sk_table_is_fed(const sk_table *table)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_index_is_fed(&table->indexes[i])) return true;
    return false;
}

/* "sidekey_orders_5f2e3d4c1b0a9988". NULL if memory ran out. */
static const char *peer_id(sk_arena *arena, const sk_table *table)
{
    sk_buf id = {0};
    sk_buf_add_str(&id, PEER_PREFIX);
    sk_add_name_part(&id, table->name);
    sk_buf_printf(&id, "%016" PRIx64, table->stored.id);
    const char *kept = id.failed ? NULL : sk_arena_str(arena, sk_buf_slice(&id));
    sk_buf_free(&id);
    return kept;
}

sk_status sk_peering_find(const sk_peer **peer, sk_arena *arena, const sk_view *view, sk_error *err)
{
    const char *id = peer_id(arena, view->table);
    if (!id) return sk_no_memory(err);
    const sk_peer *peers;
    size_t count;
    SK_TRY(replication_of(view)->peers(&peers, &count, arena, view->session,
                                       view->table->stored.name, NULL, err));
    *peer = NULL;
    for (size_t i = 0; i < count; i++)
        if (strcmp(peers[i].id, id) == 0) *peer = &peers[i];
    return SIDEKEY_OK;
}

/* ---- Cutting indexes off --------------------------------------------------------------------- */

static sk_status mark(sk_definer *self, const sk_index *known, sk_basis part, sk_error *err)
{
    SK_TRY(sk_view_renew(&self->view, SK_FRESH, err));
    const sk_index *now = sk_table_find_maintained(self->view.table, known->stored.id);
    if (!now || now->basis[part]) return SIDEKEY_OK;
    sk_index index = *now;
    index.basis[part] = true;
    return sk_definer_save_index(self, known->name, &index, NULL, err);
}

sk_status sk_peering_mark(const sk_view *view, const sk_index *index, sk_basis part, sk_error *err)
{
    if (index->basis[part]) return SIDEKEY_OK;
    sk_definer own = borrow(view);
    return give_back(&own, mark(&own, index, part, err));
}

sk_status sk_peering_cut(const sk_view *view, const sk_index *index, sk_error *err)
{
    return sk_peering_mark(view, index, SK_BASIS_FEED, err);
}

/* Cuts off those that are in `state` or a later one, but for one that is announcing as `spared`. */
static sk_status cut_from(const sk_view *view, sk_index_state state, const char *spared,
                          sk_error *err)
{
    const sk_table *table = view->table;
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++) {
        bool spare = index->state == SK_INDEX_ANNOUNCING && sk_same_name(index->name, spared);
        if (sk_index_is_async(index) && index->state >= state && !spare)
            SK_TRY(sk_peering_cut(view, index, err));
    }
    return SIDEKEY_OK;
}

sk_status sk_peering_cut_all(const sk_view *view, sk_error *err)
{
    return cut_from(view, SK_INDEX_ANNOUNCING, "", err);
}

sk_status sk_peering_cut_outdated(const sk_view *view, sk_error *err)
{
    return cut_from(view, SK_INDEX_OUTDATED, "", err);
}

/* Another process may have come to rely on the peer meanwhile. */
static sk_status remove_peer(sk_definer *self, const sk_peer *peer, const char *spared,
                             sk_error *err)
{
    sk_view *view = &self->view;
    SK_TRY(
        replication_of(view)->remove_peer(view->session, peer->id, view->table->stored.name, err));
    SK_TRY(sk_view_renew(view, SK_FRESH, err));
    return cut_from(view, SK_INDEX_ANNOUNCING, spared, err);
}

/* ---- Joining --------------------------------------------------------------------------------- */

typedef struct families {
    const char **names;
    size_t count;
} families;

/* The families that the index needs, and that are not replicated yet. */
static sk_status find_lacking(families *lacking, sk_definer *self, const sk_index *index,
                              sk_error *err)
{
    const sk_table *table = self->view.table;
    sk_layout layout;
    sk_reach reach;
    SK_TRY(sk_online_describe(&layout, self, table->stored.name, err));
    SK_TRY(sk_reach_find(&reach, table, index, err));
    *lacking = (families){sk_arena_new(&self->arena, const char *, layout.family_count)};
    if (!lacking->names) return sk_no_memory(err);
    for (const sk_family *each = layout.families; each < layout.families + layout.family_count;
         each++)
        if (!each->replicated && sk_reach_has_family(&reach, table, each->name))
            lacking->names[lacking->count++] = each->name;
    return SIDEKEY_OK;
}

static sk_status check_family(sk_definer *self, const char *family, sk_error *err)
{
    const char *table = self->view.table->stored.name;
    const sk_peer *peers;
    size_t count;
    SK_TRY(replication_of(&self->view)
               ->peers(&peers, &count, &self->arena, self->view.session, table, family, err));
    for (size_t i = 0; i < count; i++)
        if (!sk_slice_starts_with(sk_slice_str(peers[i].id), sk_slice_str(PEER_PREFIX)))
            return sk_fail(err, SIDEKEY_INVALID,
                           "an asynchronous index needs family '%s' of %s replicated, and then "
                           "peer '%s' would start to get it too: exclude the table from that peer "
                           "or, if it should get it, set REPLICATION_SCOPE => 1 yourself",
                           family, table, peers[i].id);
    return SIDEKEY_OK;
}

sk_status sk_peering_check(sk_definer *self, const sk_index *index, sk_error *err)
{
    const sk_replication_ops *replication = replication_of(&self->view);
    if (!replication) return sk_fail(err, SIDEKEY_INVALID, "this cluster has no replication");
    const char *quorum, *znode;
    families lacking;
    SK_TRY(replication->locate(&quorum, &znode, &self->arena, self->view.db->store, err));
    SK_TRY(find_lacking(&lacking, self, index, err));
    for (size_t i = 0; i < lacking.count; i++)
        SK_TRY(check_family(self, lacking.names[i], err));
    return SIDEKEY_OK;
}

static bool others_follow(const sk_table *table, const char *name)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_index_follows_feed(&table->indexes[i]) &&
            !sk_same_name(table->indexes[i].name, name))
            return true;
    return false;
}

/* A peer that no other index follows is replaced. The scan makes its backlog needless, and a queue
 * that HBase has got stuck goes with it. */
static sk_status join(sk_definer *self, const char *name, sk_error *err)
{
    sk_view *view = &self->view;
    const sk_peer *peer;
    SK_TRY(sk_view_renew(view, SK_FRESH, err));
    SK_TRY(sk_peering_find(&peer, &self->arena, view, err));
    SK_TRY(cut_from(view, peer ? SK_INDEX_OUTDATED : SK_INDEX_BUILDING, name, err));
    bool keeps = peer && others_follow(view->table, name);
    if (peer && !keeps) SK_TRY(remove_peer(self, peer, name, err));

    const sk_index *index;
    families lacking;
    SK_TRY(sk_online_find(&index, self, name, err));
    SK_TRY(find_lacking(&lacking, self, index, err));
    const char *table = view->table->stored.name, *id = peer_id(&self->arena, view->table);
    if (!id) return sk_no_memory(err);
    if (lacking.count)
        SK_TRY(replication_of(view)->raise_scopes(view->session, table, lacking.names,
                                                  lacking.count, err));
    /* A peer is disabled while it is being added. Adding it again waits for that to end. */
    if (keeps && peer->enabled) return SIDEKEY_OK;
    return replication_of(view)->add_peer(view->session, id, table, err);
}

/* The caller's view stays as it was, so that its next save notices what others have changed. */
sk_status sk_peering_join(const sk_view *view, const char *name, sk_error *err)
{
    sk_definer own = borrow(view);
    return give_back(&own, join(&own, name, err));
}

/* ---- Leaving --------------------------------------------------------------------------------- */

static bool needs_peer(const sk_table *table)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_index_is_async(&table->indexes[i]) && table->indexes[i].state != SK_INDEX_IDLE)
            return true;
    return false;
}

static sk_status restore_scopes(sk_definer *self, sk_error *err)
{
    sk_view *view = &self->view;
    const char *table = view->table->stored.name;
    const sk_peer *peers;
    size_t count;
    SK_TRY(
        replication_of(view)->peers(&peers, &count, &self->arena, view->session, table, NULL, err));
    if (count) {
        sk_db_notice(view->db, "the replication scopes of %s stay as they are, for peer '%s'",
                     table, peers[0].id);
        return SIDEKEY_OK;
    }
    sk_status status = replication_of(view)->restore_scopes(view->session, table, err);
    return status == SIDEKEY_NOT_FOUND ? SIDEKEY_OK : status;
}

sk_status sk_peering_leave(sk_definer *self, bool restore, sk_error *err)
{
    const sk_peer *peer;
    SK_TRY(sk_view_renew(&self->view, SK_FRESH, err));
    if (needs_peer(self->view.table)) return SIDEKEY_OK;
    SK_TRY(sk_peering_find(&peer, &self->arena, &self->view, err));
    if (peer) SK_TRY(remove_peer(self, peer, "", err));
    if (restore) SK_TRY(restore_scopes(self, err));
    return sk_ledger_erase(&self->view, err);
}
