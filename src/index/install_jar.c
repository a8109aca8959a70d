#include "index/install_jar.h"

#include <inttypes.h>

#include "base/hash.h"
#include "core/value.h"
#include "io/file.h"

static sk_status check_folder(const char *folder, sk_error *err)
{
    size_t scheme = strspn(folder, "abcdefghijklmnopqrstuvwxyz0123456789+.-");
    bool is_uri = scheme && strncmp(folder + scheme, "://", 3) == 0;
    size_t local = strlen(SK_FILE_SCHEME);
    if (!is_uri || (strncmp(folder, SK_FILE_SCHEME, local) == 0 && folder[local] != '/'))
        return sk_fail(err, SIDEKEY_INVALID,
                       "'%.200s' is not a folder's URI, such as hdfs:///sidekey or "
                       "file:///opt/sidekey",
                       folder);
    /* HBase splits a coprocessor's settings at the bar, and takes its path for a glob. */
    if (strpbrk(folder, "|*?[]{}\\'\n") || !sk_is_utf8(sk_slice_str(folder)))
        return sk_fail(err, SIDEKEY_INVALID,
                       "the folder's URI must be one line of UTF-8, without | * ? [ ] { } \\ or '");
    return SIDEKEY_OK;
}

sk_status sk_jar_read(sk_jar *jar, sk_arena *arena, const char *file, const char *folder,
                      sk_error *err)
{
    *jar = (sk_jar){0};
    SK_TRY(check_folder(folder, err));
    SK_TRY(sk_file_read(&jar->bytes, arena, file, err));
    if (!sk_slice_starts_with(jar->bytes, sk_slice_str("PK\3\4")))
        return sk_fail(err, SIDEKEY_INVALID, "%s is not a jar", file);

    size_t size = strlen(folder), least = strcspn(folder, ":") + strlen("://");
    while (size > least && folder[size - 1] == '/')
        size--;
    jar->folder = sk_arena_printf(arena, "%.*s/", (int)size, folder);
    if (!jar->folder) return sk_no_memory(err);
    jar->uri =
        sk_arena_printf(arena, "%ssidekey-coprocessor-" SIDEKEY_VERSION "-%016" PRIx64 ".jar",
                        jar->folder, sk_hash(jar->bytes, 0));
    return jar->uri ? SIDEKEY_OK : sk_no_memory(err);
}

sk_status sk_jar_write(const sk_jar *jar, sk_depot *depot, sk_error *err)
{
    const char *name = jar->uri + strlen(jar->folder);
    sk_slice there;
    SK_TRY(depot->ops->publish(depot, name, jar->bytes, err));
    SK_TRY(depot->ops->read(&there, depot, name, err));
    if (sk_slice_equal(there, jar->bytes)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_EXISTS,
                   "%s is not the jar that its name says, and servers may have loaded it: choose "
                   "another folder",
                   jar->uri);
}
