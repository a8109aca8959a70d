#include "index/define.h"

#include <stdio.h>

#include "catalog/record.h"
#include "index/build.h"

static const char DEFAULT_FAMILY[] = "d";

/* One statement's work. The view's table is the one that it is about, once that is known. */
typedef struct definer {
    sk_view view;
    sk_arena arena;
    sk_table_list all;
} definer;

static sk_status find_table(definer *self, const char *name, sk_error *err)
{
    const sk_table *table;
    SK_TRY(sk_catalog_find(&table, self->view.db->catalog, self->view.session, name, err));
    sk_table_release(self->view.table);
    self->view.table = table;
    return SIDEKEY_OK;
}

static sk_status find_index(const sk_index **index, definer *self, const char *name, sk_error *err)
{
    sk_view *view = &self->view;
    return sk_catalog_find_index(&view->table, index, view->db->catalog, view->session, name, err);
}

static sk_status drop_stored(definer *self, const sk_stored_table *stored, sk_error *err)
{
    return self->view.session->ops->drop_table(self->view.session, stored, err);
}

/* ---- Tables ---------------------------------------------------------------------------------- */

static sk_status create_table(definer *self, const sk_ddl *ddl, sk_error *err)
{
    sk_session *session = self->view.session;
    sk_table table;
    SK_TRY(sk_ddl_define_table(&table, &self->arena, ddl->sql, DEFAULT_FAMILY, err));
    table.default_family = DEFAULT_FAMILY;

    SK_TRY(sk_catalog_list(&self->all, self->view.db->catalog, session, err));
    for (size_t i = 0; i < self->all.count; i++)
        if (sk_same_name(self->all.tables[i]->name, table.name))
            return ddl->conditional
                       ? SIDEKEY_OK
                       : sk_fail(err, SIDEKEY_EXISTS, "table %s already exists", table.name);
    /* Writes through one definition would miss the indexes of the other. */
    for (size_t i = 0; i < self->all.count; i++)
        if (strcmp(self->all.tables[i]->stored.name, table.stored.name) == 0)
            return sk_fail(err, SIDEKEY_EXISTS,
                           "the store's table '%s' already belongs to table %s", table.stored.name,
                           self->all.tables[i]->name);

    SK_TRY(session->ops->create_table(session, &table.stored, err));
    return sk_catalog_save(session, NULL, &table, err);
}

static sk_status drop_table(definer *self, const sk_ddl *ddl, sk_error *err)
{
    sk_status status = find_table(self, ddl->table, err);
    if (status) return status == SIDEKEY_NOT_FOUND && ddl->conditional ? SIDEKEY_OK : status;
    const sk_table *table = self->view.table;
    SK_TRY(sk_catalog_save(self->view.session, table, NULL, err));
    for (size_t i = 0; i < table->index_count; i++)
        SK_TRY(drop_stored(self, &table->indexes[i].stored, err));
    return drop_stored(self, &table->stored, err);
}

/* ---- Indexes --------------------------------------------------------------------------------- */

/* Saves the table with `index` in place of the one called `name`, and reads it back. Either may
 * be absent, to add an index or to remove one. */
static sk_status save_index(definer *self, const char *name, const sk_index *index, sk_error *err)
{
    const sk_table *before = self->view.table;
    sk_index *indexes = sk_arena_new(&self->arena, sk_index, before->index_count + 1);
    if (!indexes) return sk_no_memory(err);
    sk_table after = *before;
    after.indexes = indexes;
    after.index_count = 0;
    for (size_t i = 0; i < before->index_count; i++)
        if (!sk_same_name(before->indexes[i].name, name))
            indexes[after.index_count++] = before->indexes[i];
        else if (index)
            indexes[after.index_count++] = *index;
    if (index && !sk_table_find_index(before, name)) indexes[after.index_count++] = *index;
    if (after.index_count > SK_MAX_INDEXES)
        return sk_fail(err, SIDEKEY_LIMIT, "a table may have at most %d indexes", SK_MAX_INDEXES);
    SK_TRY(sk_catalog_save(self->view.session, before, &after, err));
    return find_table(self, before->name, err);
}

/* Gives the index a fresh table and fills it. `name` outlives the view's table. The index is saved
 * as building first, since a large one takes several transactions and a crash may come between. */
static sk_status build(definer *self, const char *name, sk_index index, sk_error *err)
{
    sk_session *session = self->view.session;
    const sk_index *old = sk_table_find_index(self->view.table, name);
    if (old) SK_TRY(drop_stored(self, &old->stored, err));

    char stored_name[2 * SK_MAX_NAME + 2];
    snprintf(stored_name, sizeof stored_name, "%s.%s", self->view.table->name, index.name);
    index.stored = (sk_stored_table){.name = stored_name, .cells = &sk_entry_cell, .cell_count = 1};
    index.state = SK_INDEX_BUILDING;
    if (!index.buckets) index.buckets = 1;
    if (index.salt == SK_SALT_DEFAULT) index.salt = SK_SALT_COLUMN;
    SK_TRY(session->ops->create_table(session, &index.stored, err));
    SK_TRY(save_index(self, name, &index, err));

    const sk_index *saved = sk_table_find_index(self->view.table, name);
    sk_status status = sk_build_locked(&self->view, saved, err);
    if (status) {
        sk_error_prefix(err, "build %s", name);
        return status;
    }
    index = *saved;
    index.state = SK_INDEX_READY;
    return save_index(self, name, &index, err);
}

static sk_status create_index(definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_index *existing;
    sk_status status = find_index(&existing, self, ddl->index, err);
    if (status && status != SIDEKEY_NOT_FOUND) return status;
    /* An index whose build was stopped has never answered, so the statement may replace it. */
    if (!status &&
        (existing->state == SK_INDEX_READY || !sk_same_name(self->view.table->name, ddl->table)))
        return ddl->conditional
                   ? SIDEKEY_OK
                   : sk_fail(err, SIDEKEY_EXISTS, "index %s already exists, on table %s",
                             existing->name, self->view.table->name);
    sk_index index;
    SK_TRY(find_table(self, ddl->table, err));
    SK_TRY(sk_ddl_define_index(&index, &self->arena, ddl->sql, self->view.table, err));
    return build(self, ddl->index, index, err);
}

static sk_status drop_index(definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_index *index;
    sk_status status = find_index(&index, self, ddl->index, err);
    if (status) return status == SIDEKEY_NOT_FOUND && ddl->conditional ? SIDEKEY_OK : status;
    SK_TRY(drop_stored(self, &index->stored, err));
    return save_index(self, ddl->index, NULL, err);
}

static sk_status rebuild_index(definer *self, const sk_ddl *ddl, sk_error *err)
{
    const sk_index *index;
    SK_TRY(find_index(&index, self, ddl->index, err));
    return build(self, ddl->index, *index, err);
}

typedef sk_status statement(definer *self, const sk_ddl *ddl, sk_error *err);

static sk_status run(statement *work, sidekey_db *db, const sk_ddl *ddl, sk_error *err)
{
    definer self = {.view.db = db};
    sk_status status = sk_session_begin(&self.view.session, db->store, SK_WRITE, err);
    if (!status) status = work(&self, ddl, err);
    if (!status) status = sk_session_commit(self.view.session, err);
    sk_view_close(&self.view);
    sk_table_list_free(&self.all);
    sk_arena_free(&self.arena);
    return status;
}

sk_status sk_define(sidekey_db *db, const sk_ddl *ddl, sk_error *err)
{
    static statement *const WORK[] = {[SK_DDL_CREATE_TABLE] = create_table,
                                      [SK_DDL_CREATE_INDEX] = create_index,
                                      [SK_DDL_DROP_TABLE] = drop_table,
                                      [SK_DDL_DROP_INDEX] = drop_index};
    return run(WORK[ddl->kind], db, ddl, err);
}

sk_status sk_rebuild(sidekey_db *db, const char *index, sk_error *err)
{
    return run(rebuild_index, db, &(sk_ddl){.index = index}, err);
}
