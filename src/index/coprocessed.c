#include "index/coprocessed.h"

#include "catalog/questions.h"
#include "index/installation.h"

enum { LOAD_POLL_MS = 200 };

/* ---- Choosing -------------------------------------------------------------------------------- */

/* Sets *mode to the one that was asked for, or else the default, which there may not be. */
static sk_status find_mode(sk_maintenance *mode, const sk_definer *self, sk_error *err)
{
    bool installed;
    if (!*mode) *mode = self->view.db->store->maintenance;
    if (*mode == SK_MAINTENANCE_CLIENT || *mode == SK_MAINTENANCE_ASYNC) return SIDEKEY_OK;
    SK_TRY(sk_is_installed(&installed, self->view.session, err));
    if (installed) *mode = SK_MAINTENANCE_COPROCESSOR;
    if (installed || !*mode) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "maintenance = 'coprocessor' needs the coprocessor: run sidekey install, or use "
                   "'async', or 'client' if every write will go through Sidekey");
}

static bool depends_on_key(const sk_table *table, const sk_column *column)
{
    for (size_t i = 0; column->source == SIDEKEY_GENERATED && i < table->column_count; i++)
        if (sk_columns_has(&column->inputs, i) && sk_column_is_in_key(&table->columns[i]))
            return true;
    return sk_column_is_in_key(column);
}

sk_status sk_choose_mode(sk_index *index, sk_definer *self, sk_error *err)
{
    const sk_table *table = self->view.table;
    if (!index->maintenance) index->maintenance = table->maintenance;
    SK_TRY(find_mode(&index->maintenance, self, err));
    if (!index->maintenance)
        return sk_fail(
            err, SIDEKEY_INVALID,
            "on HBase an index needs a maintenance mode: run sidekey install, or add WITH "
            "(maintenance = 'client') if every write to table %s will go through Sidekey, or "
            "'async' if the index may lag",
            table->name);
    if (index->journals && !sk_index_is_coprocessed(index))
        return sk_fail(err, SIDEKEY_INVALID,
                       "on_failure = 'journal' needs maintenance = 'coprocessor'");
    if (sk_index_covers_hot(index) && sk_index_is_async(index))
        return sk_fail(err, SIDEKEY_INVALID,
                       "cover = 'hot' needs maintenance = 'coprocessor' or 'client': an 'async' "
                       "index always looks its rows up");
    if (index->nulls) return SIDEKEY_OK;

    /* If a row needs some cell to have an entry, writes to other columns need not read the row. */
    bool skips = index->maintenance != SK_MAINTENANCE_CLIENT &&
                 !depends_on_key(table, &table->columns[index->keys[0].column]);
    index->nulls = skips ? SK_NULLS_SKIP : SK_NULLS_KEEP;
    return skips ? sk_index_skip_nulls(index, &self->arena, table, err) : SIDEKEY_OK;
}

/* An adopted table is left alone until it is asked for, as attaching reopens its regions. */
sk_status sk_starts_attached(bool *attached, sk_definer *self, const sk_table *table, bool created,
                             sk_error *err)
{
    sk_maintenance mode = table->maintenance;
    if (mode || created) SK_TRY(find_mode(&mode, self, err));
    *attached = mode == SK_MAINTENANCE_COPROCESSOR;
    return SIDEKEY_OK;
}

/* ---- Attaching and detaching ----------------------------------------------------------------- */

sk_status sk_take_on_coprocessor(sk_definer *self, sk_error *err)
{
    uint64_t token;
    SK_TRY(sk_attach(&token, self->view.session, self->view.table, err));
    SK_TRY(sk_ask_to_drain(self->view.session, self->view.table, err));
    return sk_definer_save_attachment(self, token, self->view.table->stampless, err);
}

static bool needs_coprocessor(const sk_table *table)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_index_is_coprocessed(&table->indexes[i]) &&
            (table->indexes[i].state != SK_INDEX_IDLE || table->indexes[i].basis[SK_BASIS_TABLE]))
            return true;
    return false;
}

/* Writers go back to stamps first: a guard that finds no coprocessor fails its write. */
sk_status sk_let_go_coprocessor(sk_definer *self, sk_error *err)
{
    sk_view *view = &self->view;
    const sk_cluster_ops *cluster = view->session->ops->cluster;
    if (!view->table->attachment || needs_coprocessor(view->table)) return SIDEKEY_OK;
    SK_TRY(sk_definer_save_attachment(self, view->table->attachment, false, err));
    cluster->sleep(view->db->store, view->table->lease_ms);
    SK_TRY(sk_view_renew(view, SK_FRESH, err));
    if (needs_coprocessor(view->table)) return SIDEKEY_OK;
    sk_status status = cluster->attach(view->session, view->table->stored.name, NULL, err);
    if (status && status != SIDEKEY_NOT_FOUND) return status;
    return sk_definer_save_attachment(self, 0, false, err);
}

/* ---- Bulk loads ------------------------------------------------------------------------------ */

sk_status sk_await_loads(sk_definer *self, sk_error *err)
{
    sk_view *view = &self->view;
    for (bool loading;;) {
        SK_TRY(sk_ask_about_loads(&loading, view->session, view->table, err));
        if (!loading) return sk_view_renew(view, SK_FRESH, err);
        SK_TRY(sk_db_progress(view->db, view->table->name, "indexing a bulk load", 0, 0, err));
        view->session->ops->cluster->sleep(view->db->store, LOAD_POLL_MS);
    }
}
