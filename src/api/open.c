/* Opens a store by its name, and runs what needs nothing but the handle. */
#include <stdlib.h>

#include "index/define.h"
#include "store/embedded/embedded.h"

static sk_status open_store(sidekey_db *db, const char *store, sk_error *err)
{
    if (!store || !*store) return sk_fail(err, SIDEKEY_INVALID, "no store was named");
    if (strstr(store, "://"))
        return sk_fail(err, SIDEKEY_INVALID, "cannot open %s: a store is a folder", store);
    return sk_embedded_open(&db->store, store, &db->options, err);
}

sidekey_status sidekey_open(sidekey_db **out, const char *store, const sidekey_options *options,
                            sidekey_error *err)
{
    *out = NULL;
    sidekey_db *db = calloc(1, sizeof *db);
    if (!db) return sk_no_memory(err);
    sk_status status = sk_copy_sized(&db->options, sizeof db->options, options, err);
    if (!status) status = sk_catalog_open(&db->catalog, err);
    if (!status) status = open_store(db, store, err);
    if (status)
        sidekey_close(db);
    else
        *out = db;
    return status;
}

void sidekey_close(sidekey_db *db)
{
    if (!db) return;
    if (db->store) db->store->ops->close(db->store);
    sk_catalog_close(db->catalog);
    free(db);
}

static sk_status run_first(const char **text, sidekey_sql *sql, sk_error *err)
{
    sidekey_stmt *stmt;
    SK_TRY(sidekey_prepare(&stmt, text, sql, *text, err));
    if (!stmt) return SIDEKEY_OK;
    const sidekey_value *row;
    sk_status status;
    do
        status = sidekey_step(&row, stmt, err);
    while (!status && row);
    sidekey_stmt_close(stmt);
    return status;
}

sidekey_status sidekey_exec(sidekey_db *db, const char *statements, sidekey_error *err)
{
    sidekey_sql *sql;
    sk_status status = sidekey_sql_open(&sql, db, err);
    while (!status && *statements)
        status = run_first(&statements, sql, err);
    sidekey_sql_close(sql);
    return status;
}

sidekey_status sidekey_build(sidekey_db *db, const char *index, sidekey_error *err)
{
    return sk_rebuild(db, index, err);
}
