/* The catalog: one row per table, in the store itself, keyed by the table's name in lower case.
 *
 * A definition is immutable and counted: a change makes a new one, and whoever holds the old keeps
 * it until released. Definitions are cached for as long as the store's epoch stays the same.
 *
 * Threads: any number may share a catalog. */
#ifndef SK_CATALOG_CATALOG_H
#define SK_CATALOG_CATALOG_H

#include "store/store.h"

typedef struct sk_catalog sk_catalog;

sk_status sk_catalog_open(sk_catalog **catalog, sk_error *err);
void sk_catalog_close(sk_catalog *catalog);

/* The table as `session` sees it, or SIDEKEY_NOT_FOUND. The caller releases it. */
sk_status sk_catalog_find(const sk_table **table, sk_catalog *catalog, sk_session *session,
                          const char *name, sk_error *err);

/* Likewise the table that has an index of this name, and that index. */
sk_status sk_catalog_find_index(const sk_table **table, const sk_index **index, sk_catalog *catalog,
                                sk_session *session, const char *name, sk_error *err);

const sk_table *sk_table_retain(const sk_table *table);
void sk_table_release(const sk_table *table);

typedef struct sk_table_list {
    const sk_table **tables; /* by name */
    size_t count;
} sk_table_list;

/* Every table. The caller frees the list, also after a failure. */
sk_status sk_catalog_list(sk_table_list *list, sk_catalog *catalog, sk_session *session,
                          sk_error *err);
void sk_table_list_free(sk_table_list *list);

/* Replaces `before`, which came from the catalog, with `after`, which need only be a struct filled
 * in by the caller. NULL stands for no table. Fails with SIDEKEY_UNAVAILABLE if someone else has
 * changed the table since. */
sk_status sk_catalog_save(sk_session *session, const sk_table *before, const sk_table *after,
                          sk_error *err);

#endif
