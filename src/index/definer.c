#include "index/definer.h"

#include "store/cluster.h"

sk_status sk_definer_run(sk_definer_work *work, sidekey_db *db, const sk_ddl *ddl, sk_error *err)
{
    sk_definer self = {.view.db = db};
    sk_status status = sk_session_begin(&self.view.session, db->store, SK_WRITE, err);
    if (!status) status = work(&self, ddl, err);
    if (!status) status = sk_session_commit(self.view.session, err);
    sk_view_close(&self.view);
    sk_arena_free(&self.arena);
    return status;
}

sk_status sk_definer_find(sk_definer *self, const char *table, sk_error *err)
{
    sk_view *view = &self->view;
    sk_lookup found;
    SK_TRY(sk_catalog_look_up(&found, view->db->catalog, view->session, table, SK_FRESH, err));
    sk_table_release(view->table);
    view->table = found.table;
    view->read_at = found.read_at;
    return SIDEKEY_OK;
}

static sk_status try_save(bool *saved, sk_definer *self, const char *name, const sk_index *index,
                          const int64_t *const *ttls, sk_error *err)
{
    const sk_table *before = self->view.table;
    sk_index *indexes = sk_arena_new(&self->arena, sk_index, before->index_count + 1);
    if (!indexes) return sk_no_memory(err);
    sk_table after = *before;
    after.indexes = indexes;
    after.index_count = 0;
    if (ttls) after.ttl_ms = *ttls;
    for (size_t i = 0; i < before->index_count; i++)
        if (!sk_same_name(before->indexes[i].name, name))
            indexes[after.index_count++] = before->indexes[i];
        else if (index)
            indexes[after.index_count++] = *index;
    if (index && !sk_table_find_index(before, name)) indexes[after.index_count++] = *index;
    if (after.index_count > SK_MAX_INDEXES)
        return sk_fail(err, SIDEKEY_LIMIT, "a table may have at most %d indexes", SK_MAX_INDEXES);
    SK_TRY(sk_catalog_save(saved, self->view.db->catalog, self->view.session, before, &after, err));
    return sk_view_renew(&self->view, SK_FRESH, err);
}

/* Whether two indexes, either of which may be absent, are one at the same point of its life. */
static bool is_same(const sk_index *a, const sk_index *b, bool by_marks)
{
    if (!a || !b) return a == b;
    if (by_marks && (a->basis[SK_BASIS_FEED] != b->basis[SK_BASIS_FEED] ||
                     a->basis[SK_BASIS_SEARCH] != b->basis[SK_BASIS_SEARCH]))
        return false;
    return a->stored.id == b->stored.id && !a->basis[SK_BASIS_TABLE] == !b->basis[SK_BASIS_TABLE] &&
           (a->state == b->state || (sk_index_was_ready(a) && sk_index_was_ready(b)));
}

sk_status sk_definer_save_index(sk_definer *self, const char *name, const sk_index *index,
                                const int64_t *const *ttls, sk_error *err)
{
    const sk_table *start = sk_table_retain(self->view.table); /* `index` may borrow from it */
    /* A daemon may mark an index as outdated at any time. That is nothing to one that is going. */
    bool by_marks = index && index->state != SK_INDEX_CLOSING && index->state != SK_INDEX_IDLE;
    sk_status status;
    for (bool saved = false; !(status = try_save(&saved, self, name, index, ttls, err));) {
        const sk_index *now = sk_table_find_index(self->view.table, name);
        if (is_same(now, index, by_marks)) break;
        if (!saved && is_same(now, sk_table_find_index(start, name), by_marks)) continue;
        status = sk_fail(err, SIDEKEY_UNAVAILABLE, "another process is changing index %s", name);
        break;
    }
    sk_table_release(start);
    return status;
}

sk_status sk_definer_save_attachment(sk_definer *self, uint64_t attachment, bool stampless,
                                     sk_error *err)
{
    sk_view *view = &self->view;
    while (view->table->attachment != attachment || view->table->stampless != stampless) {
        sk_table after = *view->table;
        bool saved;
        after.attachment = attachment;
        after.stampless = stampless;
        SK_TRY(sk_catalog_save(&saved, view->db->catalog, view->session, view->table, &after, err));
        SK_TRY(sk_view_renew(view, SK_FRESH, err));
    }
    return SIDEKEY_OK;
}

static const char *full_name(sk_definer *self, const char *name)
{
    sk_store *store = self->view.db->store;
    return store->ops->cluster ? store->ops->cluster->full_name(store, &self->arena, name) : name;
}

sk_status sk_definer_check_unclaimed(sk_definer *self, const char *stored_name, sk_error *err)
{
    sk_table_list all;
    sk_status status = sk_catalog_list(&all, self->view.db->catalog, self->view.session, err);
    for (size_t i = 0; !status && i < all.count; i++) {
        const char *wanted = full_name(self, stored_name),
                   *taken = full_name(self, all.tables[i]->stored.name);
        if (!wanted || !taken)
            status = sk_no_memory(err);
        else if (strcmp(wanted, taken) == 0)
            status =
                sk_fail(err, SIDEKEY_EXISTS, "the store's table '%s' already belongs to table %s",
                        wanted, all.tables[i]->name);
    }
    sk_table_list_free(&all);
    return status;
}
