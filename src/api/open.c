/* Opens a store by its name, and runs what needs nothing but the handle. */
#include "catalog/db.h"
#include "store/embedded/embedded.h"
#include "store/hbase/hbase.h"

sidekey_status sidekey_open(sidekey_db **db, const char *name, const sidekey_options *given,
                            sidekey_error *err)
{
    *db = NULL;
    if (!name || !*name) return sk_fail(err, SIDEKEY_INVALID, "no store was named");
    sidekey_options options;
    sk_store *store;
    SK_TRY(sk_copy_sized(&options, sizeof options, given, err));
    SK_TRY((sk_is_hbase_address(name) ? sk_hbase_open : sk_embedded_open)(&store, name, &options,
                                                                          err));
    return sk_db_open(db, store, given, err);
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
