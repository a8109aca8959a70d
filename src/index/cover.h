/* Hot covering: gives covered values to the entries that catalog/heat.h reports, and takes them
 * back. Both are repairs, so nothing here bears on what queries answer.
 *
 * A stored list of the entries that hold values would be larger than most values, so there is none.
 * A daemon that takes over knows only their total from the logbook. It hears of the hot ones at
 * once, and finds the others by a *census*, a stretch of the index in each round. */
#ifndef SK_INDEX_COVER_H
#define SK_INDEX_COVER_H

#include "index/pace.h"
#include "index/ranking.h"

typedef struct sk_cover {
    sk_ranking ranking;
    sk_stretch census;
    int64_t latest_report;
    uint64_t due; /* the steady time of the next round; 0 until it is started */
    bool moving;  /* the ranking has moves that may not have been made */
} sk_cover;

/* Entries hold `covered_bytes` so far, and go cold after `cool_ms` without a sighting. */
void sk_cover_start(sk_cover *cover, const sk_view *view, const sk_index *index,
                    uint64_t covered_bytes, uint64_t cool_ms);

/* Plays a round on a ready index. After a failure, the next goes on from there. */
sk_status sk_cover_tend(sk_cover *cover, const sk_view *view, const sk_index *index, sk_error *err);

static inline uint64_t sk_cover_bytes(const sk_cover *cover)
{
    return cover->ranking.bytes + cover->ranking.unfound;
}

void sk_cover_free(sk_cover *cover); /* takes a zeroed one */

#endif
