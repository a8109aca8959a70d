/* The folder in which a build leaves files for the servers: one for each index's table, under the
 * installation's folder, if that is a depot. It exists only during a bulk load, or after one that
 * was killed. */
#ifndef SK_INDEX_STAGING_H
#define SK_INDEX_STAGING_H

#include "store/store.h"

/* Sets *uri, in the arena, or to NULL if there is no place for the folder. */
sk_status sk_staging_find(const char **uri, sk_arena *arena, sk_session *session,
                          const sk_index *index, sk_error *err);

/* Removes the folder and its files, as far as it can. Takes NULL. */
void sk_staging_remove(sk_store *store, const char *uri);

#endif
