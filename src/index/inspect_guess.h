/* Guesses what the sampled values of one column are, by trying the real codecs on them. */
#ifndef SK_INDEX_INSPECT_GUESS_H
#define SK_INDEX_INSPECT_GUESS_H

#include "core/codec.h"

/* One way to read a column. */
typedef struct sk_reading {
    sk_codec codec;
    char zone[8];  /* of a date pattern that ends in an offset; else empty */
    bool respells; /* it would write some value back as other bytes */
} sk_reading;

enum { SK_MOST_RIVALS = 3 };

typedef struct sk_guess {
    /* It decodes every value, and reads two alike only if they are the same number or time. */
    sk_reading best;
    sk_reading rivals[SK_MOST_RIVALS]; /* they too decode every value */
    size_t rival_count;

    /* If `odd_count` is not 0, the values are mixed: all but so many look like `usual`. The first
     * of those is number `odd`, and by itself would be read as `odd_reading`. */
    size_t odd_count, odd;
    sk_reading usual, odd_reading;
} sk_guess;

typedef struct sk_values {
    const sk_slice *items;
    size_t count;  /* not 0 */
    sk_slice name; /* of the column, which may hint at its meaning */
    bool in_key;
} sk_values;

/* The caller checks arena->failed. */
sk_guess sk_guess_column(sk_arena *arena, const sk_values *values);

/* Whether the bytes are UTF-8 with no control character but blanks. */
bool sk_is_plain_text(sk_slice bytes);

/* The size that all values have; 0 if they differ. */
size_t sk_common_width(const sk_values *values);

static inline bool sk_reads_times(const sk_reading *reading)
{
    return reading->codec.type.id == SK_DATE || reading->codec.type.id == SK_TIMESTAMP;
}

#endif
