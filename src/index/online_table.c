/* Creates or adopts a table on a cluster. */
#include "catalog/ddl.h"
#include "catalog/shelf.h"
#include "index/coprocessed.h"
#include "index/installation.h"
#include "index/online.h"

enum { DEFAULT_LEASE_MS = 2000 };

sk_status sk_find_family(const sk_family **family, const sk_layout *layout, const sk_table *table,
                         sk_slice name, sk_error *err)
{
    for (*family = layout->families; *family < layout->families + layout->family_count; ++*family)
        if (sk_slice_equal(sk_slice_str((*family)->name), name)) return SIDEKEY_OK;
    sk_buf names = {0};
    for (size_t i = 0; i < layout->family_count; i++)
        sk_buf_printf(&names, "%s'%s'", i ? ", " : "", layout->families[i].name);
    sk_error_set(err, SIDEKEY_INVALID,
                 "HBase table %s has no family '%.*s', only %s: name one with WITH (family = ...)",
                 table->stored.name, SK_PRINT(name), sk_buf_str(&names));
    sk_buf_free(&names);
    return SIDEKEY_INVALID;
}

/* `layout` has no families if the table is yet to be created. */
static sk_status define_table(sk_table *table, sk_definer *self, const char *sql,
                              const sk_layout *layout, sk_error *err)
{
    const char *family = layout->family_count == 1 ? layout->families[0].name : SK_DEFAULT_FAMILY;
    SK_TRY(sk_ddl_define_table(table, &self->arena, sql, family, err));
    sk_stored_table *stored = &table->stored;
    const sk_family *found;
    for (size_t i = 0; layout->family_count && i < stored->cell_count; i++)
        SK_TRY(sk_find_family(&found, layout, table, stored->cells[i].family, err));
    stored->id = sk_online_new_id(self);
    stored->stamp_family =
        stored->cell_count ? stored->cells[0].family
                           : sk_slice_str(layout->family_count ? layout->families[0].name : family);
    table->default_family = family;
    uint64_t lease_ms = self->view.db->store->lease_ms;
    table->lease_ms = lease_ms ? lease_ms : DEFAULT_LEASE_MS;
    return SIDEKEY_OK;
}

static sk_status make_table(sk_table *table, sk_definer *self, sk_error *err)
{
    sk_blueprint blueprint = {.table = &table->stored, .tuning = table->tuning};
    SK_TRY(sk_cluster_of(self)->create(self->view.session, &blueprint, err));
    return sk_online_identify(&table->created_as, self, table->stored.name, err);
}

static sk_status adopt_table(sk_table *table, sk_definer *self, const char *sql,
                             const sk_layout *layout, sk_error *err)
{
    if (table->tuning.block_encoding || table->tuning.compression || table->tuning.memstore_bytes)
        sk_db_notice(
            self->view.db,
            "HBase table %s exists, and keeps its own block encoding, compression and memstore",
            table->stored.name);
    return define_table(table, self, sql, layout, err);
}

sk_status sk_online_create_table(sk_table *table, sk_definer *self, const char *sql, sk_error *err)
{
    sk_session *session = self->view.session;
    sk_layout layout = {0};
    SK_TRY(define_table(table, self, sql, &layout, err));
    const char *name = table->stored.name;
    SK_TRY(sk_shelf_prepare(session, err));
    SK_TRY(sk_definer_check_unclaimed(self, name, err));
    sk_status status = sk_online_describe(&layout, self, name, err);
    if (status && status != SIDEKEY_NOT_FOUND) return status;
    bool creates = status, attached;
    SK_TRY(sk_starts_attached(&attached, self, table, creates, err));
    SK_TRY(creates ? make_table(table, self, err) : adopt_table(table, self, sql, &layout, err));
    table->stampless = attached;
    return attached ? sk_attach(&table->attachment, session, table, err) : SIDEKEY_OK;
}
