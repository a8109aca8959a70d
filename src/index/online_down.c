/* Takes indexes and tables on a cluster down. */
#include "catalog/usage.h"
#include "index/checkpoint.h"
#include "index/coprocessed.h"
#include "index/logbook.h"
#include "index/online.h"
#include "index/peering.h"
#include "index/search_index.h"
#include "index/staging.h"
#include "index/ticket.h"

sk_status sk_online_set_state(sk_definer *self, const char *name, sk_index_state state,
                              sk_error *err)
{
    sk_index index = *sk_index_of(self, name);
    index.state = state;
    /* An index is also idle while it is being set up. Losing its basis stops whoever is at that. */
    if (state == SK_INDEX_IDLE) memset(index.basis, 0, sizeof index.basis);
    return sk_definer_save_index(self, name, &index, NULL, err);
}

static sk_status make_idle(sk_definer *self, const char *const *names, size_t count, sk_error *err)
{
    const sk_index *index;
    bool has_readers = false;
    for (size_t i = 0; i < count; i++) {
        SK_TRY(sk_online_find(&index, self, names[i], err));
        has_readers |= index->state >= SK_INDEX_READY;
        if (sk_index_was_ready(index))
            SK_TRY(sk_online_set_state(self, names[i], SK_INDEX_CLOSING, err));
    }
    if (has_readers) sk_wait_for_lease(self);
    for (size_t i = 0; i < count; i++) {
        SK_TRY(sk_online_find(&index, self, names[i], err));
        if (sk_index_was_ready(index))
            return sk_fail(err, SIDEKEY_UNAVAILABLE, "another process is changing index %s",
                           names[i]);
        SK_TRY(sk_online_set_state(self, names[i], SK_INDEX_IDLE, err));
    }
    return SIDEKEY_OK;
}

sk_status sk_drop_index_tables(const sk_view *view, const sk_index *index, sk_error *err)
{
    sk_session *session = view->session;
    if (sk_index_is_search(index))
        sk_search_index_drop(view, index);
    else
        SK_TRY(session->ops->drop_table(session, &index->stored, err));
    if (index->journal.name) SK_TRY(session->ops->drop_table(session, &index->journal, err));
    if (index->heat.name) SK_TRY(session->ops->drop_table(session, &index->heat, err));
    return index->trail.name ? session->ops->drop_table(session, &index->trail, err) : SIDEKEY_OK;
}

sk_status sk_take_down(sk_definer *self, const char *const *names, size_t count, sk_error *err)
{
    const sk_index *index;
    SK_TRY(make_idle(self, names, count, err));
    if (count) sk_wait_for_lease(self);
    for (size_t i = 0; i < count; i++) {
        SK_TRY(sk_online_find(&index, self, names[i], err));
        if (index->state != SK_INDEX_IDLE)
            return sk_fail(err, SIDEKEY_UNAVAILABLE, "another process is changing index %s",
                           names[i]);
        const char *staging;
        SK_TRY(sk_staging_find(&staging, &self->arena, self->view.session, index, err));
        sk_staging_remove(self->view.db->store, staging);
        SK_TRY(sk_checkpoint_remove(self->view.session, index, err));
        SK_TRY(sk_usage_erase(self->view.session, index, err));
        SK_TRY(sk_drop_index_tables(&self->view, index, err));
        SK_TRY(sk_logbook_erase(self->view.session, index, err));
    }
    return SIDEKEY_OK;
}

sk_status sk_take_down_indexes(sk_definer *self, sk_maintenance mode, sk_error *err)
{
    const sk_table *table = self->view.table;
    const char *names[SK_MAX_INDEXES];
    size_t count = 0;
    for (size_t i = 0; i < table->index_count; i++)
        if (!mode || table->indexes[i].maintenance == mode)
            names[count++] = sk_arena_str(&self->arena, sk_slice_str(table->indexes[i].name));
    return self->arena.failed ? sk_no_memory(err) : sk_take_down(self, names, count, err);
}

/* While an index is idle and still in the catalog, so that a crash leaves no peer unaccounted for.
 */
static sk_status leave_feed(sk_definer *self, const char *name, sk_error *err)
{
    const sk_index *index;
    SK_TRY(sk_online_find(&index, self, name, err));
    return sk_index_is_async(index) ? sk_peering_leave(self, true, err) : SIDEKEY_OK;
}

/* A writer whose announcement fails reads the definition again, so none has to be waited for. */
sk_status sk_online_disable_index(sk_definer *self, const char *name, sk_error *err)
{
    SK_TRY(make_idle(self, &name, 1, err));
    return leave_feed(self, name, err);
}

sk_status sk_online_drop_index(sk_definer *self, const char *name, sk_error *err)
{
    SK_TRY(sk_take_down(self, &name, 1, err));
    SK_TRY(leave_feed(self, name, err));
    SK_TRY(sk_definer_save_index(self, name, NULL, NULL, err));
    const sk_table *table = self->view.table;
    bool stays = table->created_as || table->maintenance == SK_MAINTENANCE_COPROCESSOR;
    return stays ? SIDEKEY_OK : sk_let_go_coprocessor(self, err);
}

sk_status sk_online_drop_table(sk_definer *self, sk_error *err)
{
    SK_TRY(sk_take_down_indexes(self, SK_MAINTENANCE_DEFAULT, err));
    uint64_t incarnation;
    SK_TRY(sk_online_identify(&incarnation, self, self->view.table->stored.name, err));
    bool goes = incarnation == self->view.table->created_as;
    if (sk_table_has_async_index(self->view.table)) SK_TRY(sk_peering_leave(self, !goes, err));
    if (sk_cluster_of(self)->replication) SK_TRY(sk_ticket_forget(&self->view, err));
    const sk_table *table = self->view.table;
    if (goes) return self->view.session->ops->drop_table(self->view.session, &table->stored, err);
    if (incarnation)
        sk_db_notice(self->view.db, "HBase table %s stays as it is, since %s", table->stored.name,
                     table->created_as ? "it may no longer be the one that Sidekey created"
                                       : "it was adopted");
    return sk_let_go_coprocessor(self, err);
}
