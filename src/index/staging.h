/* The folder in which a build leaves files for the servers: one for each index's table, under the
 * installation's folder, if that is on this machine. It exists only during a bulk load, or after
 * one that was killed.
 *
 * Others are shut out of it. It has the group of the installation's folder, and is open to that
 * group only if that folder is writable by it. Root gives it to that folder's owner. */
#ifndef SK_INDEX_STAGING_H
#define SK_INDEX_STAGING_H

#include "store/store.h"

/* Sets *path, in the arena, or to NULL if there is no place for the folder. */
sk_status sk_staging_find(const char **path, sk_arena *arena, sk_session *session,
                          const sk_index *index, sk_error *err);

sk_status sk_staging_create(const char *path, sk_error *err);

/* Removes the folder and its files, as far as it can. Takes NULL. */
void sk_staging_remove(const char *path);

#endif
