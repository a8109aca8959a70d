#include "catalog/db.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "catalog/heat.h"

enum { DEFAULT_SCAN_LIMIT = 100000 };

sk_status sk_db_open(sidekey_db **db, sk_store *store, const sidekey_options *options,
                     sk_error *err)
{
    sidekey_db *self = *db = calloc(1, sizeof *self);
    if (!self) {
        store->ops->close(store);
        return sk_no_memory(err);
    }
    self->store = store;
    sk_status status = sk_copy_sized(&self->options, sizeof self->options, options, err);
    if (!status) status = sk_catalog_open(&self->catalog, err);
    if (!status) status = sk_heat_open(&self->heat, err);
    if (!status) return SIDEKEY_OK;
    sidekey_close(self);
    *db = NULL;
    return status;
}

void sidekey_close(sidekey_db *db)
{
    if (!db) return;
    sk_heat_close(db->heat, db->store);
    db->store->ops->close(db->store);
    sk_catalog_close(db->catalog);
    sk_http_pool_free(&db->http);
    free(db);
}

uint64_t sk_db_scan_limit(const sidekey_db *db)
{
    if (!db->store->ops->cluster) return SIDEKEY_ANY_SCAN;
    return db->options.scan_limit ? db->options.scan_limit : DEFAULT_SCAN_LIMIT;
}

sk_status sk_view_open(sk_view *view, sidekey_db *db, sk_access access, const char *table,
                       sk_error *err)
{
    *view = (sk_view){.db = db};
    if (!table) return sk_fail(err, SIDEKEY_INVALID, "no table was named");
    SK_TRY(sk_session_begin(&view->session, db->store, access, err));
    sk_lookup found;
    sk_status status =
        sk_catalog_look_up(&found, db->catalog, view->session, table, SK_CACHED, err);
    view->table = found.table;
    view->read_at = found.read_at;
    if (status) sk_view_close(view);
    return status;
}

sk_status sk_view_renew(sk_view *view, sk_freshness freshness, sk_error *err)
{
    sk_lookup found;
    SK_TRY(sk_catalog_look_up(&found, view->db->catalog, view->session, view->table->name,
                              freshness, err));
    sk_status status = sk_check_same_table(view->table, found.table, err);
    sk_table_release(status ? found.table : view->table);
    if (status) return status;
    view->table = found.table;
    view->read_at = found.read_at;
    return SIDEKEY_OK;
}

void sk_view_close(sk_view *view)
{
    sk_table_release(view->table);
    sk_session_end(view->session);
    *view = (sk_view){0};
}

sk_status sk_check_same_table(const sk_table *known, const sk_table *current, sk_error *err)
{
    if (known == current ||
        (known->stored.id == current->stored.id && strcmp(known->sql, current->sql) == 0))
        return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_NOT_FOUND, "table %s was dropped and created again meanwhile",
                   known->name);
}

sk_status sk_db_progress(const sidekey_db *db, const char *subject, const char *step, uint64_t done,
                         uint64_t total, sk_error *err)
{
    if (!db->options.progress) return SIDEKEY_OK;
    char task[2 * SK_MAX_NAME];
    snprintf(task, sizeof task, "%s: %s", subject, step);
    if (db->options.progress(db->options.context, &(sidekey_progress){task, done, total}))
        return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_CANCELLED, "cancelled");
}

void sk_db_notice(const sidekey_db *db, const char *format, ...)
{
    if (!db->options.notice) return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    db->options.notice(db->options.context, message);
}

sk_status sk_copy_sized(void *out, size_t size, const void *given, sk_error *err)
{
    memset(out, 0, size);
    if (!given) return SIDEKEY_OK;
    size_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size)
        return sk_fail(err, SIDEKEY_INVALID, "set the struct's `size` field to its sizeof");
    memcpy(out, given, SK_MIN(size, given_size));
    return SIDEKEY_OK;
}
