/* Decides which entries of an index with cover = 'hot' should hold covered values. It does no I/O.
 *
 * Each sighting adds one to an entry's *score*, which halves four times in the time that it takes
 * an entry to go cold. An entry *applies* once it has been seen twice without its values. It is
 * admitted if they fit the budget, if need be in place of entries that score well below it. */
#ifndef SK_INDEX_RANKING_H
#define SK_INDEX_RANKING_H

#include "base/buf.h"

enum { SK_MOST_COVERED = 1000000, SK_MOST_WATCHED = 500000 }; /* entries with values, and without */

typedef struct sk_ranked {
    struct sk_ranked *next; /* in its chain */
    uint64_t seen_at;       /* 0 if that was since the last review */
    float score;
    uint32_t bytes; /* of its covered values; 0 if it has none */
    uint16_t key_size;
    uint8_t misses;
    bool just_moved; /* reports that are on their way still tell how it was before */
    uint8_t key[];
} sk_ranked;

static inline sk_slice sk_ranked_key(const sk_ranked *entry)
{
    return sk_slice_of(entry->key, entry->key_size);
}

/* A list of entries. Those in it live until the next review. */
typedef struct sk_ranked_list {
    sk_buf pointers;
} sk_ranked_list;

static inline size_t sk_ranked_count(const sk_ranked_list *list)
{
    return list->pointers.size / sizeof(sk_ranked *);
}

static inline sk_ranked **sk_ranked_items(const sk_ranked_list *list)
{
    return (sk_ranked **)list->pointers.data;
}

/* The caller sets the first four, and zeroes the rest. */
typedef struct sk_ranking {
    uint64_t budget, cool_ms;
    uint64_t now;     /* a steady time: that of the last review */
    uint64_t unfound; /* bytes that entries held before, and that count until those are found */

    uint64_t bytes; /* that its own entries hold */
    size_t count, covered;
    /* What the last review, and the admissions since, have found. */
    sk_ranked_list applicants; /* the hottest first */
    sk_ranked_list demoted, promoted;

    sk_ranked_list holders; /* the coldest first; sorted only once room is needed */
    size_t evicted;
    bool sorted;
    sk_ranked **chains;
    size_t chain_count;
} sk_ranking;

void sk_ranking_free(sk_ranking *ranking);

/* Notes that an entry holds `bytes` of values. One that is news counts as just seen. */
sk_status sk_ranking_restore(sk_ranking *ranking, sk_slice key, uint32_t bytes, sk_error *err);

/* `bytes` is what the query found the entry to hold. */
sk_status sk_ranking_sight(sk_ranking *ranking, sk_slice key, uint32_t bytes, sk_error *err);

/* Starts a round: lets time pass, demotes the cold and any excess, and lists the applicants that
 * have a chance. */
sk_status sk_ranking_review(sk_ranking *ranking, uint64_t now, sk_error *err);

/* Decides on an applicant whose values take `bytes`, or 0 if it can have none. */
sk_status sk_ranking_admit(sk_ranking *ranking, sk_ranked *applicant, uint32_t bytes,
                           sk_error *err);

#endif
