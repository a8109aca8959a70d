#include "index/install_jar.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "core/value.h"

#define LOCAL "file://"

enum { MAX_JAR_BYTES = 256 << 20 };

const char *sk_local_path(const char *uri)
{
    return strncmp(uri, LOCAL, strlen(LOCAL)) == 0 ? uri + strlen(LOCAL) : NULL;
}

static sk_status read_open_file(sk_slice *bytes, sk_arena *arena, FILE *file, const char *path,
                                sk_error *err)
{
    struct stat about;
    if (fstat(fileno(file), &about)) return sk_fail_errno(err, errno, "cannot read %s", path);
    if (!S_ISREG(about.st_mode) || about.st_size > MAX_JAR_BYTES)
        return sk_fail(err, SIDEKEY_INVALID, "%s is not a jar", path);
    uint8_t *room = sk_arena_alloc(arena, (size_t)about.st_size + 1);
    if (!room) return sk_no_memory(err);
    *bytes = sk_slice_of(room, fread(room, 1, (size_t)about.st_size, file));
    return ferror(file) ? sk_fail_errno(err, errno, "cannot read %s", path) : SIDEKEY_OK;
}

static sk_status read_file(sk_slice *bytes, sk_arena *arena, const char *path, sk_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file) return sk_fail_errno(err, errno, "cannot read %s", path);
    sk_status status = read_open_file(bytes, arena, file, path, err);
    fclose(file);
    return status;
}

static sk_status check_folder(const char *folder, sk_error *err)
{
    size_t scheme = strspn(folder, "abcdefghijklmnopqrstuvwxyz0123456789+.-");
    bool is_uri = scheme && strncmp(folder + scheme, "://", 3) == 0;
    if (!is_uri || (strncmp(folder, LOCAL, strlen(LOCAL)) == 0 && folder[strlen(LOCAL)] != '/'))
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
    SK_TRY(read_file(&jar->bytes, arena, file, err));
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
    if (!jar->uri) return sk_no_memory(err);
    jar->path = sk_local_path(jar->uri);
    return SIDEKEY_OK;
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* The servers may run as another user, so all may read what is made here. */
static sk_status make_folders_of(char *path, sk_error *err)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0755) ? errno != EEXIST : chmod(path, 0755) != 0)
            return sk_fail_errno(err, errno, "cannot create %s", path);
    }
    return SIDEKEY_OK;
}

/* Returns false, with errno set, on failure. */
static bool fill(int fd, sk_slice bytes)
{
    while (bytes.size) {
        ssize_t written = write(fd, bytes.data, bytes.size);
        if (written < 0) return false;
        bytes = sk_slice_skip(bytes, (size_t)written);
    }
    return !fchmod(fd, 0644) && !fsync(fd);
}

/* The name appears with all of the contents or not at all, and link() replaces nothing. */
static sk_status create(const sk_jar *jar, sk_arena *arena, sk_error *err)
{
    char *draft = sk_arena_printf(arena, "%s.XXXXXX", jar->path);
    if (!draft) return sk_no_memory(err);
    SK_TRY(make_folders_of(draft, err));
    int fd = mkstemp(draft);
    if (fd < 0) return sk_fail_errno(err, errno, "cannot write %s", jar->path);
    sk_status status = SIDEKEY_OK;
    if (!fill(fd, jar->bytes) || (link(draft, jar->path) && errno != EEXIST))
        status = sk_fail_errno(err, errno, "cannot write %s", jar->path);
    close(fd);
    unlink(draft);
    return status;
}

sk_status sk_jar_write(const sk_jar *jar, sk_arena *arena, sk_error *err)
{
    sk_slice there = {0};
    if (access(jar->path, F_OK)) SK_TRY(create(jar, arena, err));
    SK_TRY(read_file(&there, arena, jar->path, err));
    if (sk_slice_equal(there, jar->bytes)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_EXISTS,
                   "%s is not the jar that its name says, and servers may have loaded it: choose "
                   "another folder",
                   jar->path);
}
