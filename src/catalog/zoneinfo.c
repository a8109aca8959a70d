/* A zone's name comes from a statement, which anyone who may create a table can write. It is
 * therefore held to the characters that zone names have, and cannot leave the folder. */
#include "catalog/zoneinfo.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/limits.h"

/* Real files have a few kilobytes. */
enum { LARGEST_FILE = 1 << 20 };

static bool is_zone_name(const char *zone)
{
    size_t size = strspn(zone, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                               "0123456789/_+-");
    return size && size <= SK_MAX_NAME && !zone[size] && zone[0] != '/';
}

/* These two mean whatever one machine is set to, and a table must read the same on all. */
static bool is_local(const char *zone)
{
    return strcmp(zone, "localtime") == 0 || strcmp(zone, "posixrules") == 0;
}

static sk_status read_file(sk_slice *bytes, sk_arena *arena, const char *path, size_t size,
                           sk_error *err)
{
    uint8_t *data = sk_arena_alloc(arena, size);
    if (!data) return sk_no_memory(err);
    FILE *file = fopen(path, "rbe");
    if (!file) return sk_fail_errno(err, errno, "open %s", path);
    *bytes = sk_slice_of(data, fread(data, 1, size, file));
    sk_status status = ferror(file) ? sk_fail_errno(err, errno, "read %s", path) : SIDEKEY_OK;
    fclose(file);
    return status;
}

sk_status sk_zoneinfo_read(sk_slice *tzif, sk_arena *arena, const char *zone, sk_error *err)
{
    if (!is_zone_name(zone) || is_local(zone))
        return sk_fail(err, SIDEKEY_INVALID,
                       "a time zone is UTC, an offset such as +08:00, or a name such as "
                       "Asia/Shanghai");
    const char *folder = secure_getenv("TZDIR");
    if (!folder || !*folder) folder = "/usr/share/zoneinfo";

    char path[PATH_MAX];
    struct stat file;
    if ((size_t)snprintf(path, sizeof path, "%s/%s", folder, zone) >= sizeof path)
        return sk_fail_errno(err, ENAMETOOLONG, "TZDIR");
    bool exists = stat(path, &file) == 0;
    if (!exists && errno != ENOENT && errno != ENOTDIR)
        return sk_fail_errno(err, errno, "open %s", path);
    if (!exists || !S_ISREG(file.st_mode) || file.st_size > LARGEST_FILE)
        return sk_fail(err, SIDEKEY_INVALID, "there is no time zone %s in %s", zone, folder);
    return read_file(tzif, arena, path, (size_t)file.st_size, err);
}
