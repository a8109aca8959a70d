/* An open store with its catalog: what every operation starts from. */
#ifndef SK_CATALOG_DB_H
#define SK_CATALOG_DB_H

#include "catalog/catalog.h"
#include "io/http.h"

struct sidekey_db {
    sk_store *store;
    sk_catalog *catalog;
    sidekey_options options;
    struct sk_heat *heat;
    sk_http_pool http;      /* to search servers */
    struct sk_fleet *fleet; /* NULL, or the processes that share builds and verifies */
    /* The indexes whose use has lately been recorded, which usage.c keeps here. */
    _Atomic uint64_t used[256];
};

/* Takes over the store, even if it fails. `options` may be NULL. */
sk_status sk_db_open(sidekey_db **db, sk_store *store, const sidekey_options *options,
                     sk_error *err);

/* How many rows a query may read by a scan that nothing narrows. */
uint64_t sk_db_scan_limit(const sidekey_db *db);

/* A session, and one table as that session sees it. A zeroed view is closed. */
typedef struct sk_view {
    sidekey_db *db;
    sk_session *session;
    const sk_table *table;
    uint64_t read_at; /* as in sk_lookup */
} sk_view;

sk_status sk_view_open(sk_view *view, sidekey_db *db, sk_access access, const char *table,
                       sk_error *err);
void sk_view_close(sk_view *view);

/* Looks the view's table up again, for its indexes may have changed. Fails, and leaves the view as
 * it was, if the table is no longer the same. */
sk_status sk_view_renew(sk_view *view, sk_freshness freshness, sk_error *err);

/* Fails unless `current` is still the table that `known` was: its indexes may differ. */
sk_status sk_check_same_table(const sk_table *known, const sk_table *current, sk_error *err);

/* Work of fewer rows than this is over too soon to report progress on. */
enum { SK_PROGRESS_STEP = 16384 };

/* Reports progress on "SUBJECT: STEP". Fails with SIDEKEY_CANCELLED if the user says stop. */
sk_status sk_db_progress(const sidekey_db *db, const char *subject, const char *step, uint64_t done,
                         uint64_t total, sk_error *err);

void sk_db_notice(const sidekey_db *db, const char *format, ...) SK_PRINTF(2, 3);

/* Copies a public struct that starts with its size, and zeroes the fields that the caller's
 * version lacks. `given` may be NULL. */
sk_status sk_copy_sized(void *out, size_t size, const void *given, sk_error *err);

#endif
