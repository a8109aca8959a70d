/* A short part of a long read, after which the work can be recorded, and left for another time. */
#ifndef SK_INDEX_STRETCH_H
#define SK_INDEX_STRETCH_H

#include "base/buf.h"

enum { SK_LONGEST_STRETCH = 100000 };

typedef struct sk_stretch {
    /* These say where it starts, and afterwards where the next does. At first they are zero. */
    enum sk_stage { SK_STAGE_ROWS, SK_STAGE_ENTRIES, SK_STAGE_OVER } stage;
    sk_buf position;
    sk_buf boundary; /* afterwards: the start of a region at or before that, which is no secret */

    size_t length; /* about how many rows to read, ... */
    size_t read;   /* ... and how many were */
} sk_stretch;

/* Whether a stage is to be read. Without a stretch, all are. */
static inline bool sk_stretch_is_in(const sk_stretch *stretch, enum sk_stage stage)
{
    return !stretch || stretch->stage == stage;
}

/* An empty position ends the stage. */
static inline sk_status sk_stretch_end_at(sk_stretch *stretch, sk_slice position, sk_slice boundary,
                                          sk_error *err)
{
    sk_buf_clear(&stretch->boundary);
    sk_buf_add(&stretch->boundary, boundary);
    SK_TRY(sk_buf_check(&stretch->boundary, err));
    sk_buf_clear(&stretch->position);
    sk_buf_add(&stretch->position, position);
    stretch->stage += !position.size;
    return sk_buf_check(&stretch->position, err);
}

static inline void sk_stretch_free(sk_stretch *stretch)
{
    sk_buf_free(&stretch->position);
    sk_buf_free(&stretch->boundary);
}

#endif
