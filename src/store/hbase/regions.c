#include "store/hbase/regions.h"

#include <stdlib.h>

/* ---- Regions --------------------------------------------------------------------------------- */

/* Copies bytes and a terminator to *room, and moves that on. */
static sk_slice place(uint8_t **room, sk_slice bytes)
{
    uint8_t *copy = *room;
    if (bytes.size) memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = 0;
    *room += bytes.size + 1;
    return sk_slice_of(copy, bytes.size);
}

sk_region *sk_region_new(const char *table, sk_slice name, sk_key_range range, sk_slice server)
{
    size_t size = strlen(table) + name.size + range.start.size + range.end.size + server.size + 5;
    sk_region *region = malloc(sizeof *region + size);
    if (!region) return NULL;
    uint8_t *room = (uint8_t *)(region + 1);
    region->table = (const char *)place(&room, sk_slice_str(table)).data;
    region->server = (const char *)place(&room, server).data;
    region->name = place(&room, name);
    region->range.start = place(&room, range.start);
    region->range.end = place(&room, range.end);
    atomic_init(&region->stale, false);
    atomic_init(&region->holders, 1);
    return region;
}

sk_region *sk_region_hold(sk_region *region)
{
    region->holders++;
    return region;
}

void sk_region_release(sk_region *region)
{
    if (region && --region->holders == 0) free(region);
}

/* Whether the region starts at or before the spot, in the order of the cache. */
static bool starts_by(const sk_region *region, const sk_spot *spot)
{
    int order = strcmp(region->table, spot->table);
    if (order) return order < 0;
    order = sk_slice_compare(region->range.start, spot->key);
    return spot->below ? order < 0 || !spot->key.size : order <= 0;
}

bool sk_region_covers(const sk_region *region, const sk_spot *spot)
{
    if (strcmp(region->table, spot->table) != 0 || !starts_by(region, spot)) return false;
    if (!region->range.end.size) return true;
    int order = sk_slice_compare(spot->key, region->range.end);
    return spot->below ? spot->key.size && order <= 0 : order < 0;
}

/* ---- The cache ------------------------------------------------------------------------------- */

static sk_region **entries(const sk_region_cache *cache)
{
    return (sk_region **)cache->regions.data;
}

static size_t entry_count(const sk_region_cache *cache)
{
    return cache->regions.size / sizeof(sk_region *);
}

/* How many regions start at or before the spot. */
static size_t rank(const sk_region_cache *cache, const sk_spot *spot)
{
    size_t low = 0, high = entry_count(cache);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (starts_by(entries(cache)[middle], spot))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts a region, or nothing, in place of those that overlap a range. There must be room for it. */
static void replace(sk_region_cache *cache, const char *table, sk_key_range range, sk_region *with)
{
    sk_region **all = entries(cache);
    sk_spot start = {table, range.start, false}, end = {table, range.end, true};
    size_t first = rank(cache, &start), last = rank(cache, &end), count = entry_count(cache);
    if (first && sk_region_covers(all[first - 1], &start)) first--;
    last = SK_MAX(first, last);
    for (size_t i = first; i < last; i++)
        sk_region_release(all[i]);
    size_t kept = first + (with != NULL);
    memmove(all + kept, all + last, (count - last) * sizeof *all);
    if (with) all[first] = sk_region_hold(with);
    cache->regions.size = (kept + count - last) * sizeof *all;
}

void sk_region_cache_free(sk_region_cache *cache)
{
    for (size_t i = 0; i < entry_count(cache); i++)
        sk_region_release(entries(cache)[i]);
    sk_buf_free(&cache->regions);
    pthread_mutex_destroy(&cache->lock);
}

sk_region *sk_region_cache_find(sk_region_cache *cache, const sk_spot *spot)
{
    pthread_mutex_lock(&cache->lock);
    size_t count = rank(cache, spot);
    sk_region *region = count ? entries(cache)[count - 1] : NULL;
    bool found = region && !region->stale && sk_region_covers(region, spot);
    if (found) sk_region_hold(region);
    pthread_mutex_unlock(&cache->lock);
    return found ? region : NULL;
}

bool sk_region_cache_knows(sk_region_cache *cache, const char *table)
{
    pthread_mutex_lock(&cache->lock);
    size_t count = rank(cache, &(sk_spot){.table = table, .below = true});
    bool known = count && strcmp(entries(cache)[count - 1]->table, table) == 0;
    pthread_mutex_unlock(&cache->lock);
    return known;
}

void sk_region_cache_add(sk_region_cache *cache, sk_region *region)
{
    pthread_mutex_lock(&cache->lock);
    if (sk_buf_reserve(&cache->regions, sizeof region))
        replace(cache, region->table, region->range, region);
    pthread_mutex_unlock(&cache->lock);
}

void sk_region_cache_forget(sk_region_cache *cache, const char *table)
{
    pthread_mutex_lock(&cache->lock);
    if (entry_count(cache)) replace(cache, table, (sk_key_range){0}, NULL);
    pthread_mutex_unlock(&cache->lock);
}

void sk_region_cache_doubt(sk_region_cache *cache, sk_region *region, sk_remedy remedy)
{
    if (remedy != SK_RELOCATE && remedy != SK_LEAVE_SERVER) return;
    bool doubted_before = atomic_exchange(&region->stale, true);
    if (remedy == SK_RELOCATE || doubted_before) return;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < entry_count(cache); i++)
        if (strcmp(entries(cache)[i]->server, region->server) == 0) entries(cache)[i]->stale = true;
    pthread_mutex_unlock(&cache->lock);
}
