/* sidekey_sync_access(): one table that fails does not keep the others waiting. */
#include "index/access.h"

static sk_status sync_all(sidekey_db *db, sk_session *session, const char *only,
                          const sidekey_access_options *options, sk_error *err)
{
    sk_table_list list;
    sk_status status = sk_catalog_list(&list, db->catalog, session, err);
    bool found = false;
    for (size_t i = 0; i < list.count; i++) {
        sk_error failure;
        if (only && !sk_same_name(only, list.tables[i]->name)) continue;
        found = true;
        if (!sk_access_sync(&(sk_view){db, session, list.tables[i]}, options, &failure)) continue;
        *err = failure;
        status = failure.status;
    }
    sk_table_list_free(&list);
    if (status || found || !only) return status;
    return sk_fail(err, SIDEKEY_NOT_FOUND, "no such table: %.200s", only);
}

sidekey_status sidekey_sync_access(sidekey_db *db, const char *table,
                                   const sidekey_access_options *given, sidekey_error *err)
{
    sidekey_access_options options;
    sk_session *session;
    SK_TRY(sk_copy_sized(&options, sizeof options, given, err));
    if (!db->store->ops->cluster)
        return sk_fail(err, SIDEKEY_INVALID,
                       "grants are for HBase: an embedded store has only its folder's permissions");
    SK_TRY(sk_session_begin(&session, db->store, SK_READ, err));
    sk_status status = sync_all(db, session, table, &options, err);
    sk_session_end(session);
    return status;
}
