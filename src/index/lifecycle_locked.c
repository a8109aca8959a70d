/* Tables and indexes on a store with transactions. The write lock is held throughout, and the
 * statement's last transaction is committed by the caller. */
#include <stdio.h>

#include "catalog/ddl.h"
#include "catalog/record.h"
#include "index/build.h"
#include "index/definer.h"
#include "index/logbook.h"

static sk_status drop_stored(sk_definer *self, const sk_stored_table *stored, sk_error *err)
{
    return self->view.session->ops->drop_table(self->view.session, stored, err);
}

static sk_status drop_entries(sk_definer *self, const sk_index *index, sk_error *err)
{
    SK_TRY(sk_logbook_erase(self->view.session, index, err));
    return drop_stored(self, &index->stored, err);
}

static sk_status create_table(sk_table *table, sk_definer *self, const char *sql, sk_error *err)
{
    SK_TRY(sk_ddl_define_table(table, &self->arena, sql, SK_DEFAULT_FAMILY, err));
    table->default_family = SK_DEFAULT_FAMILY;
    SK_TRY(sk_definer_check_unclaimed(self, table->stored.name, err));
    return self->view.session->ops->create_table(self->view.session, &table->stored, err);
}

static sk_status drop_table(sk_definer *self, sk_error *err)
{
    const sk_table *table = self->view.table;
    for (size_t i = 0; i < table->index_count; i++)
        SK_TRY(drop_entries(self, &table->indexes[i], err));
    return drop_stored(self, &table->stored, err);
}

/* It is saved as building first, since a large one takes several transactions and a crash may come
 * between them. */
static sk_status create_index(sk_definer *self, const char *name, sk_index index, sk_error *err)
{
    if (sk_index_is_search(&index))
        return sk_fail(err, SIDEKEY_INVALID,
                       "a search index follows HBase's log, so it works only on HBase");
    if (sk_index_covers_hot(&index))
        return sk_fail(err, SIDEKEY_INVALID,
                       "cover = 'hot' needs HBase and its daemon: on the embedded store, leave it "
                       "out to cover every entry");
    sk_session *session = self->view.session;
    const sk_index *old = sk_table_find_index(self->view.table, name);
    if (old) SK_TRY(drop_entries(self, old, err));

    char stored_name[2 * SK_MAX_NAME + 2];
    snprintf(stored_name, sizeof stored_name, "%s.%s", self->view.table->name, index.name);
    index.stored = (sk_stored_table){.name = stored_name, .cells = &sk_entry_cell, .cell_count = 1};
    index.state = SK_INDEX_BUILDING;
    if (!index.buckets) index.buckets = 1;
    if (index.salt == SK_SALT_DEFAULT) index.salt = SK_SALT_COLUMN;
    SK_TRY(session->ops->create_table(session, &index.stored, err));
    SK_TRY(sk_definer_save_index(self, name, &index, NULL, err));

    const sk_index *saved = sk_table_find_index(self->view.table, name);
    SK_TRY(sk_build_locked(&self->view, saved, err));
    index = *saved;
    index.state = SK_INDEX_READY;
    return sk_definer_save_index(self, name, &index, NULL, err);
}

/* Its table stays until it is rebuilt or dropped. */
static sk_status disable_index(sk_definer *self, const char *name, sk_error *err)
{
    sk_index index = *sk_table_find_index(self->view.table, name);
    index.state = SK_INDEX_IDLE;
    return sk_definer_save_index(self, name, &index, NULL, err);
}

static sk_status drop_index(sk_definer *self, const char *name, sk_error *err)
{
    SK_TRY(drop_entries(self, sk_table_find_index(self->view.table, name), err));
    return sk_definer_save_index(self, name, NULL, NULL, err);
}

const sk_lifecycle sk_locked_lifecycle = {
    .create_table = create_table,
    .drop_table = drop_table,
    .create_index = create_index,
    .disable_index = disable_index,
    .drop_index = drop_index,
};
