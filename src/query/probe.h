/* Intersection. A probe gathers the row keys that a second index holds for the query, a few at a
 * time. Once it has them all, entries of the first index that it lacks need no lookup.
 *
 * It only ever spares work: fetched rows are tested anyway, so it may keep mere hashes, give up on
 * a range that is too large, or never finish. */
#ifndef SK_QUERY_PROBE_H
#define SK_QUERY_PROBE_H

#include "query/merge.h"
#include "query/path.h"

typedef struct sk_probe {
    uint64_t entries; /* read so far */
    bool complete;

    const sk_table *table;
    const sk_index *index; /* NULL if the probe is closed, as a zeroed one is */
    sk_merge merge;
    uint64_t *hashes; /* open addressing; 0 is a free slot */
    size_t capacity;
} sk_probe;

/* The caller closes the probe, also after a failure. */
sk_status sk_probe_open(sk_probe *probe, sk_session *session, const sk_path *path,
                        const sk_request *request, size_t expected, sk_error *err);
void sk_probe_close(sk_probe *probe);

/* Reads about `count` more entries. */
sk_status sk_probe_advance(sk_probe *probe, size_t count, sk_error *err);

bool sk_probe_rules_out(const sk_probe *probe, sk_slice row_key);

#endif
