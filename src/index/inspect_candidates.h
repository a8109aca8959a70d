/* The readings that a guess tries, and how each judges a value that it has decoded. */
#ifndef SK_INDEX_INSPECT_CANDIDATES_H
#define SK_INDEX_INSPECT_CANDIDATES_H

#include "index/inspect_guess.h"

typedef enum sk_rating { SK_UNLIKELY, SK_POSSIBLE, SK_LIKELY, SK_TELLING } sk_rating;

/* What a column looks like as a whole. */
typedef struct sk_looks {
    size_t width; /* of every value, or 0 */
    bool in_key;
    bool text;     /* every value is plain text */
    bool zero_led; /* some value starts with a zero that a number would not have */
    bool padded;   /* and so they do in the way of numbers, not of codes */
    bool code;     /* digits here would be a phone number or the like */
    bool named_time, named_id;
} sk_looks;

sk_looks sk_looks_of(const sk_values *values);

/* Readings of one kin mean much the same, so a guess names only one of them. */
typedef enum sk_kin {
    SK_KIN_BYTES,
    SK_KIN_TRUTH,
    SK_KIN_TIME,
    SK_KIN_DAY_FIRST,
    SK_KIN_MONTH_FIRST,
    SK_KIN_NUMERAL,
    SK_KIN_INTEGER,
    SK_KIN_REAL,
    SK_KIN_DECIMAL,
    SK_KIN_PHOENIX,
} sk_kin;

typedef struct sk_candidate {
    sk_type_id type;
    sk_encoding encoding;
    sk_kin kin;
    sk_rating (*rate)(const sk_value *value, sk_slice bytes, const sk_looks *looks);
    const char *pattern;
    bool may_respell; /* in a cell, since that loses nothing: 1.50 is 1.5 in a BigDecimal */
} sk_candidate;

/* Of two that rate alike, the earlier wins. The last is BLOB. */
enum { SK_CANDIDATE_COUNT = 52 };
extern const sk_candidate sk_candidates[SK_CANDIDATE_COUNT];

#endif
