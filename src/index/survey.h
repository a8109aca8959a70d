/* Decides which rows of a cluster's table to read for a sample, at a cost that does not grow with
 * the table. It names short scans, round after round, and its caller runs them. */
#ifndef SK_INDEX_SURVEY_H
#define SK_INDEX_SURVEY_H

#include "store/store.h"

/* The most probes in one round. */
enum { SK_SURVEY_PROBES = 64 };

/* A short scan from one end of a range. Two probes may meet, and then read some rows twice. */
typedef struct sk_probe {
    sk_key_range range;
    bool reverse;
    size_t rows; /* to read at most */

    size_t seen;       /* these two are set by sk_survey_saw() */
    sk_slice farthest; /* the key seen last */
    bool ended;        /* set by the caller if the range holds no more rows */
} sk_probe;

enum { SK_SURVEY_PLACES = 256 };

typedef struct sk_survey {
    sk_probe probes[SK_SURVEY_PROBES]; /* of this round */
    size_t probe_count;
    size_t seen;   /* rows, in all rounds */
    bool complete; /* they were all of the table's */

    size_t wanted, rounds;
    const sk_key_range *unread; /* rising; during a round, those being probed too */
    size_t unread_count;
    size_t probed[SK_SURVEY_PROBES / 2]; /* the place in `unread` of each pair of probes */
    uint8_t misfits[SK_SURVEY_PLACES];   /* for each byte of a key, the alphabets ruled out */
    sk_arena *arena;
} sk_survey;

/* Starts a survey of about `rows` rows, whose memory is the arena's. */
void sk_survey_start(sk_survey *survey, sk_arena *arena, const sk_key_range *regions,
                     size_t region_count, size_t rows);

/* Sets the next round's probes, from what the last one saw. There are none at the end. */
sk_status sk_survey_next(sk_survey *survey, sk_error *err);

/* Reports each row that a probe reads, in the order read. */
void sk_survey_saw(sk_survey *survey, sk_probe *probe, sk_slice key);

#endif
