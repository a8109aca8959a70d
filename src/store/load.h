/* The figures that a cluster's servers report of themselves and of their regions. */
#ifndef SK_STORE_LOAD_H
#define SK_STORE_LOAD_H

#include "base/slice.h"

typedef struct sk_server_load {
    const char *name;     /* "HOST:PORT" */
    const char *info_url; /* of its web interface; NULL if it has none */
    int64_t started_at;
    int64_t heap_bytes, max_heap_bytes;
} sk_server_load;

typedef struct sk_region_load {
    size_t table;             /* its place among those asked about */
    sk_slice row;             /* its full name, which is its key in hbase:meta */
    sk_slice start;           /* its first key */
    sidekey_region_info info; /* but for `start`, the rates and `hot` */
} sk_region_load;

typedef struct sk_cluster_load {
    const sk_server_load *servers; /* all that are live, by name */
    size_t server_count;
    const sk_region_load *regions; /* those that are open, by table and then by key */
    size_t region_count;
} sk_cluster_load;

#endif
