/* Files on this machine. */
#ifndef SK_IO_FILE_H
#define SK_IO_FILE_H

#include "base/arena.h"

/* The bytes live in the arena. Refuses anything but a regular file of up to 256 MiB. */
sk_status sk_file_read(sk_slice *bytes, sk_arena *arena, const char *path, sk_error *err);

/* A new file for reading and writing, which goes when it is closed. -1, with errno set, on failure.
 */
int sk_file_open_unnamed(const char *folder);

#endif
