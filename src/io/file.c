#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"

enum { MAX_BYTES = 256 << 20 };

static sk_status read_open_file(sk_slice *bytes, sk_arena *arena, FILE *file, const char *path,
                                sk_error *err)
{
    struct stat about;
    if (fstat(fileno(file), &about)) return sk_fail_errno(err, errno, "cannot read %s", path);
    if (!S_ISREG(about.st_mode) || about.st_size > MAX_BYTES)
        return sk_fail(err, SIDEKEY_INVALID, "%s is not a file of at most %d MiB", path,
                       MAX_BYTES >> 20);
    uint8_t *room = sk_arena_alloc(arena, (size_t)about.st_size + 1);
    if (!room) return sk_no_memory(err);
    *bytes = sk_slice_of(room, fread(room, 1, (size_t)about.st_size, file));
    return ferror(file) ? sk_fail_errno(err, errno, "cannot read %s", path) : SIDEKEY_OK;
}

sk_status sk_file_read(sk_slice *bytes, sk_arena *arena, const char *path, sk_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file) return sk_fail_errno(err, errno, "cannot read %s", path);
    sk_status status = read_open_file(bytes, arena, file, path, err);
    fclose(file);
    return status;
}

/* Not every file system has O_TMPFILE. */
int sk_file_open_unnamed(const char *folder)
{
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file >= 0 || errno != EOPNOTSUPP) return file;
    sk_buf path = {0};
    sk_buf_printf(&path, "%s/sidekey-XXXXXX", folder);
    file = path.failed ? -1 : mkostemp((char *)path.data, O_CLOEXEC);
    if (file >= 0) unlink((char *)path.data);
    sk_buf_free(&path);
    return file;
}
