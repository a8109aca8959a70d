/* A folder that a cluster's servers see too: on this machine's disk (file:), or in HDFS (hdfs:). It
 * holds the coprocessor's jars, or the files of a bulk load. It need not exist when it is opened.
 *
 * Threads: one at a time. */
#ifndef SK_STORE_DEPOT_H
#define SK_STORE_DEPOT_H

#include <stdio.h>

#include "store/store.h"

typedef struct sk_depot sk_depot;

/* Hadoop's delegation token, which lets a server act in HDFS as the user who got it. */
typedef struct sk_delegation {
    sk_slice identifier, password; /* empty where HDFS takes a user's word */
    const char *kind, *service;
} sk_delegation;

typedef struct sk_depot_ops {
    void (*close)(sk_depot *depot); /* may be NULL */

    /* Makes a file that all may read, and its folders, unless the name is taken. The name appears
     * with all of the bytes or not at all. */
    sk_status (*publish)(sk_depot *depot, const char *name, sk_slice bytes, sk_error *err);
    /* The bytes live as long as the depot. */
    sk_status (*read)(sk_slice *bytes, sk_depot *depot, const char *name, sk_error *err);

    /* Makes the folder, unless it is there, and shuts out all but the user and the servers. */
    sk_status (*make_private)(sk_depot *depot, sk_error *err);
    /* Starts a new file in a private folder. Once it is written, `keep` makes it durable under its
     * name. The caller closes it, also after a failure, unless it is NULL. */
    sk_status (*create)(FILE **file, sk_depot *depot, const char *name, sk_error *err);
    sk_status (*keep)(sk_depot *depot, const char *name, FILE *file, sk_error *err);
    /* Removes a file or, if `name` is empty, the folder with its files, as far as it can. */
    void (*remove)(sk_depot *depot, const char *name);

    /* NULL if the servers take private files as themselves. Otherwise they must act as the user,
     * with this token, which is good until the depot is closed. */
    sk_status (*delegate)(sk_delegation *token, sk_depot *depot, sk_error *err);
} sk_depot_ops;

/* Each implementation's struct starts with this. */
struct sk_depot {
    const sk_depot_ops *ops;
    const char *uri; /* ends in a slash */
    sk_arena arena;
};

/* Whether the URI is of one of the two kinds. */
bool sk_is_depot(const char *uri);

/* Opens a folder of an HBase store, without touching it. `uri` ends in a slash. It is
 * SIDEKEY_NOT_FOUND if it is of another kind, or if this machine has no settings for HDFS. */
sk_status sk_depot_open(sk_depot **depot, sk_store *store, const char *uri, sk_error *err);
void sk_depot_close(sk_depot *depot); /* takes NULL */

/* ---- For depot.c ----------------------------------------------------------------------------- */

#define SK_FILE_SCHEME "file://"
#define SK_HDFS_SCHEME "hdfs://"

extern const sk_depot_ops sk_local_depot_ops;

#endif
