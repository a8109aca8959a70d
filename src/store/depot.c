#include "store/depot.h"

#include <stdlib.h>

#include "store/hdfs/hdfs.h"

static bool has_scheme(const char *uri, const char *scheme)
{
    return strncmp(uri, scheme, strlen(scheme)) == 0;
}

bool sk_is_depot(const char *uri)
{
    return has_scheme(uri, SK_FILE_SCHEME) || has_scheme(uri, SK_HDFS_SCHEME);
}

static sk_status set_up(sk_depot *depot, sk_store *store, const char *uri, sk_error *err)
{
    if (!(depot->uri = sk_arena_str(&depot->arena, sk_slice_str(uri)))) return sk_no_memory(err);
    if (has_scheme(uri, SK_HDFS_SCHEME)) return sk_hdfs_init((sk_hdfs *)depot, store, err);
    depot->ops = &sk_local_depot_ops;
    return SIDEKEY_OK;
}

sk_status sk_depot_open(sk_depot **depot, sk_store *store, const char *uri, sk_error *err)
{
    *depot = NULL;
    if (!sk_is_depot(uri))
        return sk_fail(err, SIDEKEY_NOT_FOUND, "it is neither a file: nor an hdfs: URI");
    sk_depot *opened =
        calloc(1, has_scheme(uri, SK_HDFS_SCHEME) ? sizeof(sk_hdfs) : sizeof *opened);
    if (!opened) return sk_no_memory(err);
    sk_status status = set_up(opened, store, uri, err);
    if (status)
        sk_depot_close(opened);
    else
        *depot = opened;
    return status;
}

void sk_depot_close(sk_depot *depot)
{
    if (!depot) return;
    if (depot->ops && depot->ops->close) depot->ops->close(depot);
    sk_arena_free(&depot->arena);
    free(depot);
}
