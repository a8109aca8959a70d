#include "index/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "index/install_jar.h"
#include "index/installation.h"

sk_status sk_staging_find(const char **path, sk_arena *arena, sk_session *session,
                          const sk_index *index, sk_error *err)
{
    sk_installation installation;
    *path = NULL;
    if (!session->ops->cluster->bulk_load) return SIDEKEY_OK;
    SK_TRY(sk_installation_read(&installation, arena, session, err));
    const char *folder = installation.folder ? sk_local_path(installation.folder) : NULL;
    if (folder) *path = sk_arena_printf(arena, "%sstaging-%016" PRIx64, folder, index->stored.id);
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Others may be able to write beside it, so a link in its place is not followed. */
static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool share(int fd)
{
    struct stat parent;
    if (fstatat(fd, "..", &parent, 0)) return false;
    bool with_group = parent.st_mode & S_IWGRP;
    bool has_group = !fchown(fd, geteuid() ? (uid_t)-1 : parent.st_uid, parent.st_gid);
    return !fchmod(fd, with_group && has_group ? 0770 : 0700);
}

sk_status sk_staging_create(const char *path, sk_error *err)
{
    int fd = mkdir(path, 0700) ? -1 : open_folder(path);
    sk_status status =
        fd >= 0 && share(fd) ? SIDEKEY_OK : sk_fail_errno(err, errno, "cannot create %s", path);
    if (fd >= 0) close(fd);
    return status;
}

void sk_staging_remove(const char *path)
{
    int fd = path ? open_folder(path) : -1;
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
