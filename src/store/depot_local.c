/* A depot on this machine's disk, which the servers share or mount.
 *
 * A private folder has the group of the folder above it, and is open to that group only if that
 * folder is writable by it. Root gives it to that folder's owner. Its files follow it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/file.h"
#include "store/depot.h"

/* NULL if memory ran out. The folder's own has no slash at its end, which would follow a link. */
static char *path_of(sk_depot *depot, const char *name)
{
    const char *folder = depot->uri + strlen(SK_FILE_SCHEME);
    return sk_arena_printf(&depot->arena, "%.*s%s", (int)strlen(folder) - !*name, folder, name);
}

/* ---- Public files ---------------------------------------------------------------------------- */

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

/* link() replaces nothing. */
static sk_status publish(sk_depot *depot, const char *name, sk_slice bytes, sk_error *err)
{
    const char *path = path_of(depot, name);
    char *draft = path ? sk_arena_printf(&depot->arena, "%s.XXXXXX", path) : NULL;
    if (!draft) return sk_no_memory(err);
    if (!access(path, F_OK)) return SIDEKEY_OK;
    SK_TRY(make_folders_of(draft, err));
    int fd = mkstemp(draft);
    if (fd < 0) return sk_fail_errno(err, errno, "cannot write %s", path);
    sk_status status = SIDEKEY_OK;
    if (!fill(fd, bytes) || (link(draft, path) && errno != EEXIST))
        status = sk_fail_errno(err, errno, "cannot write %s", path);
    close(fd);
    unlink(draft);
    return status;
}

static sk_status read_file(sk_slice *bytes, sk_depot *depot, const char *name, sk_error *err)
{
    const char *path = path_of(depot, name);
    return path ? sk_file_read(bytes, &depot->arena, path, err) : sk_no_memory(err);
}

/* ---- Private files --------------------------------------------------------------------------- */

/* Others may be able to write beside it, so a link in its place is not followed. */
static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Only root can give a file away. */
static bool give(int fd, const struct stat *like)
{
    return !fchown(fd, geteuid() ? (uid_t)-1 : like->st_uid, like->st_gid);
}

static bool share_folder(int fd)
{
    struct stat parent;
    if (fstatat(fd, "..", &parent, 0)) return false;
    bool has_group = give(fd, &parent);
    return !fchmod(fd, (parent.st_mode & S_IWGRP) && has_group ? 0770 : 0700);
}

static sk_status make_private(sk_depot *depot, sk_error *err)
{
    const char *path = path_of(depot, "");
    if (!path) return sk_no_memory(err);
    int fd = mkdir(path, 0700) && errno != EEXIST ? -1 : open_folder(path);
    sk_status status = fd >= 0 && share_folder(fd)
                           ? SIDEKEY_OK
                           : sk_fail_errno(err, errno, "cannot create %s", path);
    if (fd >= 0) close(fd);
    return status;
}

static sk_status create(FILE **file, sk_depot *depot, const char *name, sk_error *err)
{
    const char *path = path_of(depot, name);
    struct stat folder;
    *file = NULL;
    if (!path) return sk_no_memory(err);
    if (stat(depot->uri + strlen(SK_FILE_SCHEME), &folder) || !(*file = fopen(path, "wbxe")))
        return sk_fail_errno(err, errno, "cannot create %s", path);
    if (!give(fileno(*file), &folder) || fchmod(fileno(*file), folder.st_mode & 0660))
        return sk_fail_errno(err, errno, "cannot share %s", path);
    return SIDEKEY_OK;
}

static sk_status keep(sk_depot *depot, const char *name, FILE *file, sk_error *err)
{
    if (!fflush(file) && !fsync(fileno(file))) return SIDEKEY_OK;
    return sk_fail_errno(err, errno, "cannot write %s%s", depot->uri, name);
}

static void remove_folder(const char *path)
{
    int fd = open_folder(path);
    if (fd < 0) return;
    DIR *files = fdopendir(fd);
    if (!files) {
        close(fd);
        return;
    }
    for (const struct dirent *file; (file = readdir(files));)
        unlinkat(fd, file->d_name, 0);
    closedir(files);
    rmdir(path);
}

static void remove_path(sk_depot *depot, const char *name)
{
    const char *path = path_of(depot, name);
    if (path && *name) unlink(path);
    if (path && !*name) remove_folder(path);
}

const sk_depot_ops sk_local_depot_ops = {.publish = publish,
                                         .read = read_file,
                                         .make_private = make_private,
                                         .create = create,
                                         .keep = keep,
                                         .remove = remove_path};
