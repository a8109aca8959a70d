/* The catalog: the definitions of tables, kept in the store itself.
 *
 * A definition is immutable and counted: a change makes a new one, and whoever holds the old keeps
 * it until released. Definitions are cached. With transactions that lasts while the store's epoch
 * stays the same. On a cluster it lasts for a quarter of the table's lease, and whoever changes an
 * index waits a whole lease before relying on everyone to know.
 *
 * Threads: any number may share a catalog. */
#ifndef SK_CATALOG_CATALOG_H
#define SK_CATALOG_CATALOG_H

#include "store/store.h"

typedef struct sk_catalog sk_catalog;

sk_status sk_catalog_open(sk_catalog **catalog, sk_error *err);
void sk_catalog_close(sk_catalog *catalog);

typedef struct sk_lookup {
    const sk_table *table; /* the caller releases it */
    uint64_t read_at;      /* cluster: a steady time before the store was seen to hold it */
} sk_lookup;

typedef enum sk_freshness { SK_CACHED, SK_FRESH } sk_freshness;

/* The table as `session` sees it, or SIDEKEY_NOT_FOUND. */
sk_status sk_catalog_look_up(sk_lookup *found, sk_catalog *catalog, sk_session *session,
                             const char *name, sk_freshness freshness, sk_error *err);

static inline sk_status sk_catalog_find(const sk_table **table, sk_catalog *catalog,
                                        sk_session *session, const char *name, sk_error *err)
{
    sk_lookup found;
    sk_status status = sk_catalog_look_up(&found, catalog, session, name, SK_CACHED, err);
    *table = found.table;
    return status;
}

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
 * in by the caller. NULL stands for no table. Sets *saved unless someone else has changed the table
 * since. */
sk_status sk_catalog_save(bool *saved, sk_catalog *catalog, sk_session *session,
                          const sk_table *before, const sk_table *after, sk_error *err);

#endif
