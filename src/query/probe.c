#include "query/probe.h"

#include <stdlib.h>

#include "base/hash.h"
#include "core/entry.h"
#include "query/strands.h"

enum { BATCH = 256, MAX_ENTRIES = 1 << 20 };

sk_status sk_probe_open(sk_probe *probe, sk_session *session, const sk_path *path,
                        const sk_request *request, size_t expected, sk_error *err)
{
    *probe = (sk_probe){.table = request->table, .index = path->index};
    sk_path unordered = {
        .index = path->index, .points = path->points, .ranged = path->ranged, .sort = SK_SORT_ALL};
    sk_strands strands;
    SK_TRY(sk_strands_make(&strands, &unordered, request, &(sk_position){0}, err));
    strands.expected = expected;
    return sk_merge_open(&probe->merge, request->arena, session, &strands, err);
}

void sk_probe_close(sk_probe *probe)
{
    sk_merge_close(&probe->merge);
    free(probe->hashes);
    *probe = (sk_probe){0};
}

static uint64_t hash_of(sk_slice row_key)
{
    return sk_hash(row_key, 0) | UINT64_C(1) << 63;
}

/* The slot that holds the hash, or the free one where it belongs. */
static uint64_t *find_slot(uint64_t *hashes, size_t capacity, uint64_t hash)
{
    size_t at = hash & (capacity - 1);
    while (hashes[at] && hashes[at] != hash)
        at = (at + 1) & (capacity - 1);
    return &hashes[at];
}

/* Keeps the table at most half full after another batch. */
static sk_status make_room(sk_probe *probe, sk_error *err)
{
    if (2 * (probe->entries + BATCH) <= probe->capacity) return SIDEKEY_OK;
    size_t capacity = probe->capacity ? 2 * probe->capacity : 4 * BATCH;
    uint64_t *hashes = calloc(capacity, sizeof *hashes);
    if (!hashes) return sk_no_memory(err);
    for (size_t i = 0; i < probe->capacity; i++)
        if (probe->hashes[i]) *find_slot(hashes, capacity, probe->hashes[i]) = probe->hashes[i];
    free(probe->hashes);
    probe->hashes = hashes;
    probe->capacity = capacity;
    return SIDEKEY_OK;
}

sk_status sk_probe_advance(sk_probe *probe, size_t count, sk_error *err)
{
    uint64_t goal = SK_MIN(probe->entries + count, MAX_ENTRIES - BATCH);
    while (probe->index && !probe->complete && probe->entries < goal) {
        sk_row rows[BATCH];
        size_t read;
        SK_TRY(make_room(probe, err));
        SK_TRY(sk_merge_read(rows, &read, BATCH, &probe->merge, err));
        for (size_t i = 0; i < read; i++) {
            sk_entry entry;
            if (!sk_entry_parse_key(&entry, probe->table, probe->index, rows[i].key)) continue;
            uint64_t hash = hash_of(entry.row_key);
            *find_slot(probe->hashes, probe->capacity, hash) = hash;
        }
        probe->entries += read;
        probe->complete = read == 0;
    }
    return SIDEKEY_OK;
}

bool sk_probe_rules_out(const sk_probe *probe, sk_slice row_key)
{
    return probe->complete && !*find_slot(probe->hashes, probe->capacity, hash_of(row_key));
}
