/* The coprocessor's jar as a file: its name on the cluster, and how it gets there.
 *
 * A server keeps the classes that it loaded from a path, so the name tells the contents, and a file
 * is never replaced. */
#ifndef SK_INDEX_INSTALL_JAR_H
#define SK_INDEX_INSTALL_JAR_H

#include "store/depot.h"

typedef struct sk_jar {
    sk_slice bytes;
    const char *folder; /* the URI given, ending in one slash */
    const char *uri;
} sk_jar;

/* Reads a jar, and names its place in a folder. The result lives in the arena. */
sk_status sk_jar_read(sk_jar *jar, sk_arena *arena, const char *file, const char *folder,
                      sk_error *err);

/* Makes the file in the depot at jar->folder, unless it is there. */
sk_status sk_jar_write(const sk_jar *jar, sk_depot *depot, sk_error *err);

#endif
