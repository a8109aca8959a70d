#include "index/staging.h"

#include <inttypes.h>

#include "index/installation.h"
#include "store/depot.h"

sk_status sk_staging_find(const char **uri, sk_arena *arena, sk_session *session,
                          const sk_index *index, sk_error *err)
{
    sk_installation installation;
    *uri = NULL;
    if (!session->ops->cluster->bulk_load) return SIDEKEY_OK;
    SK_TRY(sk_installation_read(&installation, arena, session, err));
    const char *folder = installation.folder;
    if (folder && sk_is_depot(folder))
        *uri = sk_arena_printf(arena, "%sstaging-%016" PRIx64 "/", folder, index->stored.id);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

void sk_staging_remove(sk_store *store, const char *uri)
{
    sk_depot *depot;
    sk_error ignored;
    if (!uri || sk_depot_open(&depot, store, uri, &ignored)) return;
    depot->ops->remove(depot, "");
    sk_depot_close(depot);
}
