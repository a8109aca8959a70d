/* Where regions were last seen. Threads share the cache, and regions, which never change but to go
 * stale. A wrong entry costs only a retry, since servers refuse regions that they do not have. */
#ifndef SK_STORE_HBASE_REGIONS_H
#define SK_STORE_HBASE_REGIONS_H

#include <pthread.h>
#include <stdatomic.h>

#include "store/hbase/fault.h"

typedef struct sk_region {
    const char *table;  /* its full name */
    const char *server; /* "host:port" */
    sk_slice name;
    sk_key_range range;
    atomic_bool stale;
    atomic_size_t holders;
} sk_region;

/* Which region is wanted: the one that holds `key` or, with `below`, the keys just below it. Below
 * an empty key is the end of the table. */
typedef struct sk_spot {
    const char *table;
    sk_slice key;
    bool below;
} sk_spot;

/* A copy of everything given, held once. NULL if memory ran out. */
sk_region *sk_region_new(const char *table, sk_slice name, sk_key_range range, sk_slice server);
sk_region *sk_region_hold(sk_region *region);
void sk_region_release(sk_region *region); /* takes NULL */
bool sk_region_covers(const sk_region *region, const sk_spot *spot);

typedef struct sk_region_cache {
    pthread_mutex_t lock;
    sk_buf regions; /* of sk_region *, disjoint, by table and then by key */
} sk_region_cache;

#define SK_REGION_CACHE_INIT ((sk_region_cache){.lock = PTHREAD_MUTEX_INITIALIZER})
void sk_region_cache_free(sk_region_cache *cache);

/* A region for the caller to release, or NULL if none is known that is not stale. */
sk_region *sk_region_cache_find(sk_region_cache *cache, const sk_spot *spot);
bool sk_region_cache_knows(sk_region_cache *cache, const char *table);

/* Holds the region in place of those that it overlaps, if there is memory for it. */
void sk_region_cache_add(sk_region_cache *cache, sk_region *region);
void sk_region_cache_forget(sk_region_cache *cache, const char *table);

/* Marks as stale what a failed request to the region casts doubt on. */
void sk_region_cache_doubt(sk_region_cache *cache, sk_region *region, sk_remedy remedy);

#endif
