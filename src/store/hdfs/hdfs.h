/* A depot in HDFS, reached through WebHDFS.
 *
 *     site      where the name nodes are, by core-site.xml and hdfs-site.xml
 *     webhdfs   one operation, through failovers and the redirect to a data node
 *     hdfs      the depot's calls */
#ifndef SK_STORE_HDFS_HDFS_H
#define SK_STORE_HDFS_HDFS_H

#include <jansson.h>

#include "io/http.h"
#include "store/depot.h"

#define SK_HDFS_CA_FILE "SIDEKEY_HDFS_CA_FILE"

/* ---- site.c ---------------------------------------------------------------------------------- */

typedef struct sk_hdfs_site {
    const char *name;        /* of the file system: a name service, or "host:port" */
    const char *folder;      /* the absolute path that the URI names */
    const char **name_nodes; /* the URL of each one's web server */
    size_t name_node_count;
    bool kerberos;
    bool fails_over;    /* `name` is a name service with standby name nodes */
    bool tokens_use_ip; /* otherwise, a token names the name node by its address */
} sk_hdfs_site;

/* Reads the files in $HADOOP_CONF_DIR, and is SIDEKEY_NOT_FOUND if they are not there. The result
 * lives in the arena. */
sk_status sk_hdfs_site_read(sk_hdfs_site *site, sk_arena *arena, const char *uri, sk_error *err);

/* The name under which Hadoop's clients look for a token to this file system. */
sk_status sk_hdfs_token_service(const char **service, sk_arena *arena, const sk_hdfs_site *site,
                                sk_error *err);

/* ---- hdfs.c ---------------------------------------------------------------------------------- */

typedef struct sk_hdfs {
    sk_depot base;
    struct sk_hbase *store;
    sk_hdfs_site site;
    size_t active; /* the name node to ask first */
    sk_http_pool pool;
    sk_buf answer;
    const char *token; /* to cancel, as WebHDFS spells it; NULL if there is none */
} sk_hdfs;

/* Takes a zeroed one that has its URI. */
sk_status sk_hdfs_init(sk_hdfs *hdfs, sk_store *store, sk_error *err);

/* ---- webhdfs.c ------------------------------------------------------------------------------- */

/* It may be applied more than once. */
typedef struct sk_webhdfs_call {
    const char *method;
    const char *name;      /* of a file in the folder, or "" */
    const char *operation; /* with its parameters, such as "MKDIRS&permission=700", ... */
    const char *argument;  /* ... of which the last may end in this, which is escaped */
    FILE *upload;
    bool in_passing; /* ask each name node once, instead of waiting for one to be active */
} sk_webhdfs_call;

/* Leaves the answer's body in hdfs->answer. A missing file is SIDEKEY_NOT_FOUND. */
sk_status sk_webhdfs(sk_hdfs *hdfs, const sk_webhdfs_call *call, sk_error *err);

/* That body as JSON, for the caller to release; NULL if it is not. */
json_t *sk_webhdfs_json(const sk_hdfs *hdfs);

#endif
