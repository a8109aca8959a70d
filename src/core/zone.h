/* Time zones: the offset from UTC at any moment. Times and offsets are in milliseconds, and a
 * *local* time is a timestamp plus its offset. */
#ifndef SK_CORE_ZONE_H
#define SK_CORE_ZONE_H

#include "base/arena.h"
#include "base/error.h"

typedef struct sk_transition {
    int64_t at;
    int32_t offset; /* from then on */
} sk_transition;

/* A zeroed sk_zone is UTC. */
typedef struct sk_zone {
    int32_t first_offset;
    const sk_transition *transitions; /* in order */
    size_t count;
    bool repeats; /* the transitions go on for ever, as in their last 400 years */
} sk_zone;

/* Reads a TZif file (RFC 8536) of version 2 or later. The zone borrows only the arena. */
sk_status sk_zone_parse(sk_zone *zone, sk_arena *arena, sk_slice tzif, sk_error *err);

int32_t sk_zone_offset(const sk_zone *zone, int64_t timestamp);

/* The moment of a local time, as java.util.GregorianCalendar finds it. A time that the clocks show
 * twice is the later one, and a time that they skip has the offset from before the change. */
int64_t sk_zone_resolve(const sk_zone *zone, int64_t local);

#endif
