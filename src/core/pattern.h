/* Times spelt by a java.text.SimpleDateFormat pattern, in a time zone.
 *
 * Reading is strict where Java is lenient: the whole text must match, each field must have the
 * digits that Java would write, and there is no 13th month. */
#ifndef SK_CORE_PATTERN_H
#define SK_CORE_PATTERN_H

#include "core/zone.h"

enum {
    SK_MAX_PATTERN = 128,                       /* bytes in a pattern */
    SK_PATTERN_TEXT_SIZE = SK_MAX_PATTERN + 32, /* bytes in what one writes */
};

typedef struct sk_pattern {
    const char *source;
    const struct sk_pattern_part *parts;
    size_t part_count;
    sk_zone zone;
    size_t width;    /* of every text that it writes, or 0 if that varies */
    bool has_offset; /* the text tells its own offset from UTC */
    bool ordered;    /* times that read back sort as their texts do */
} sk_pattern;

/* Leaves the zone at UTC. The pattern borrows only the arena. */
sk_status sk_pattern_compile(sk_pattern *pattern, sk_arena *arena, const char *source,
                             sk_error *err);

/* These take the zone apart from the pattern, because a DATE is in none. Times given to them lie
 * in the years 0000 to 9999. */
bool sk_pattern_read(int64_t *timestamp, const sk_pattern *pattern, const sk_zone *zone,
                     sk_slice text);

/* The text may read back as another time, or not at all. */
sk_slice sk_pattern_write(char text[SK_PATTERN_TEXT_SIZE], const sk_pattern *pattern,
                          const sk_zone *zone, int64_t timestamp);

/* Whether the time can be written at all, and what it then reads back as. */
bool sk_pattern_reread(int64_t *reread, const sk_pattern *pattern, const sk_zone *zone,
                       int64_t timestamp);

/* For an ordered pattern: the latest time at or before `timestamp` that reads back as itself. */
bool sk_pattern_floor(int64_t *floor, const sk_pattern *pattern, const sk_zone *zone,
                      int64_t timestamp);

#endif
