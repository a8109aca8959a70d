/* Reads several strands of one stored table as one: in key order, or each in turn. All their scans
 * start at once, so that on a network they overlap. */
#ifndef SK_QUERY_MERGE_H
#define SK_QUERY_MERGE_H

#include "store/store.h"

/* One scan. Its keys all share their first `skip` bytes, and merge by the rest. */
typedef struct sk_strand {
    const sk_key_range *ranges;
    size_t range_count;
    size_t skip;
} sk_strand;

typedef struct sk_strands {
    const sk_stored_table *table;
    const sk_index *journaled; /* the index that has this table, if it also has a journal */
    sk_strand *strands;
    size_t count;
    bool exact_keys; /* each range is one key, to get rather than scan; absent rows come too */
    bool backward;
    bool merged;
    size_t expected; /* as in sk_scan, like the rest */
    const sk_columns *only;
    bool bulk;
    const sk_get *join;
} sk_strands;

typedef struct sk_merge {
    struct sk_lane *lanes; /* one per strand */
    size_t lane_count;
    struct sk_lane **heap; /* when merging: the lanes that have rows left, the next row's first */
    size_t live;
    size_t turn;  /* when not merging: the lane being read */
    size_t depth; /* of each lane's buffer */
    bool backward, primed;
} sk_merge;

/* The caller closes the merge, also after a failure. A zeroed one is closed. */
sk_status sk_merge_open(sk_merge *merge, sk_arena *arena, sk_session *session,
                        const sk_strands *strands, sk_error *err);

/* As sk_read(). */
sk_status sk_merge_read(sk_row *rows, size_t *count, size_t capacity, sk_merge *merge,
                        sk_error *err);
void sk_merge_close(sk_merge *merge);

#endif
