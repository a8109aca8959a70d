/* HBase can pick random rows only by reading all of them, so a survey seeks instead. Each round
 * reads both ends of a few unread ranges, which at first are the regions. What lies between the two
 * ends is cut at interpolated keys, and those pieces are unread ranges in turn. Empty pieces drop
 * out, so later rounds close in on where the rows are.
 *
 * Invariant: every row that has not been seen lies in one of the unread ranges. */
#include "index/survey.h"

enum {
    MOST_ROUNDS = 8,
    FULL_ROUNDS = 4, /* the rows wanted are spread over this many */
};

/* ---- Interpolating keys ---------------------------------------------------------------------- */

/* A key is read as a number, with each byte a digit in the first alphabet that holds all bytes seen
 * at its place. In base 256, most keys between "1000" and "2000" would lie past "1999". */
static const struct {
    uint8_t first;
    unsigned size; /* without `letters` */
    uint8_t letters;
} ALPHABETS[] = {
    {'0', 10}, {'0', 10, 'a'}, {'0', 10, 'A'}, {'a', 26}, {'A', 26}, {' ', 95}, {0, 256},
};

enum { HEX_LETTERS = 6 };

static unsigned radix_of(size_t alphabet)
{
    return ALPHABETS[alphabet].size + (ALPHABETS[alphabet].letters ? HEX_LETTERS : 0);
}

/* The radix or more if the alphabet lacks the byte. */
static unsigned digit_of(size_t alphabet, uint8_t byte)
{
    unsigned size = ALPHABETS[alphabet].size, letters = ALPHABETS[alphabet].letters;
    if (letters && byte >= letters) return size + byte - letters;
    unsigned digit = (unsigned)byte - ALPHABETS[alphabet].first;
    return digit < size ? digit : radix_of(alphabet);
}

static uint8_t byte_of(size_t alphabet, unsigned digit)
{
    unsigned size = ALPHABETS[alphabet].size;
    return (uint8_t)(digit < size ? ALPHABETS[alphabet].first + digit
                                  : ALPHABETS[alphabet].letters + digit - size);
}

static size_t alphabet_at(const sk_survey *survey, size_t place)
{
    if (place >= SK_SURVEY_PLACES) return SK_COUNT(ALPHABETS) - 1;
    size_t alphabet = 0;
    while (survey->misfits[place] >> alphabet & 1)
        alphabet++;
    return alphabet;
}

enum { DIGITS = 7 }; /* that are interpolated; their number times a count of pieces fits 64 bits */

static uint64_t number_of(const sk_survey *survey, sk_slice key, size_t start)
{
    uint64_t number = 0;
    for (size_t i = start; i < start + DIGITS; i++) {
        size_t alphabet = alphabet_at(survey, i);
        number = number * radix_of(alphabet) + (i < key.size ? digit_of(alphabet, key.data[i]) : 0);
    }
    return number;
}

/* A key about `part` of `parts` of the way from one key that was seen to a higher one. */
static sk_slice interpolate(const sk_survey *survey, sk_slice low, sk_slice high, size_t part,
                            size_t parts)
{
    size_t common = 0;
    while (common < low.size && low.data[common] == high.data[common])
        common++;
    uint8_t *key = sk_arena_alloc(survey->arena, common + DIGITS);
    if (!key) return low;
    memcpy(key, high.data, common);
    uint64_t number = number_of(survey, low, common);
    number += (number_of(survey, high, common) - number) * part / parts;
    for (size_t i = common + DIGITS; i-- > common;) {
        size_t alphabet = alphabet_at(survey, i);
        key[i] = byte_of(alphabet, (unsigned)(number % radix_of(alphabet)));
        number /= radix_of(alphabet);
    }
    return sk_slice_head(sk_slice_of(key, common + DIGITS), SK_MAX_ROW_KEY);
}

/* ---- Rounds ---------------------------------------------------------------------------------- */

void sk_survey_start(sk_survey *survey, sk_arena *arena, const sk_key_range *regions,
                     size_t region_count, size_t rows)
{
    *survey = (sk_survey){
        .wanted = rows, .unread = regions, .unread_count = region_count, .arena = arena};
}

void sk_survey_saw(sk_survey *survey, sk_probe *probe, sk_slice key)
{
    survey->seen++;
    probe->seen++;
    probe->farthest = sk_arena_copy(survey->arena, key);
    for (size_t i = 0; i < key.size && i < SK_SURVEY_PLACES; i++)
        for (size_t alphabet = 0; alphabet < SK_COUNT(ALPHABETS); alphabet++)
            if (digit_of(alphabet, key.data[i]) >= radix_of(alphabet))
                survey->misfits[i] |= (uint8_t)(1U << alphabet);
}

/* How many ranges a round probes. */
static size_t breadth(const sk_survey *survey)
{
    return SK_MAX(1, SK_MIN(SK_SURVEY_PROBES / 2, survey->wanted / (2 * (size_t)FULL_ROUNDS)));
}

/* Whether a pair of probes has left rows unread between them. */
static bool leaves_gap(const sk_probe *pair)
{
    if (pair[0].ended || pair[1].ended) return false;
    return !pair[0].seen || !pair[1].seen ||
           sk_slice_compare(pair[0].farthest, pair[1].farthest) < 0;
}

/* Writes the gap as up to `pieces` ranges, and returns their end. */
static sk_key_range *cut_gap(sk_key_range *out, const sk_survey *survey, const sk_probe *pair,
                             size_t pieces)
{
    if (!pair[0].seen || !pair[1].seen) {
        *out = pair->range;
        return out + 1;
    }
    sk_slice low = pair[0].farthest, high = pair[1].farthest;
    sk_slice start = sk_slice_of(low.data, low.size + 1); /* the arena's copy ends in a zero */
    for (size_t i = 1; i <= pieces; i++) {
        sk_slice end = i < pieces ? interpolate(survey, low, high, i, pieces) : high;
        if (sk_slice_compare(start, end) >= 0 || sk_slice_compare(end, high) > 0) continue;
        *out++ = (sk_key_range){start, end};
        start = end;
    }
    return out;
}

/* Replaces each range that was probed with the pieces of its gap. */
static void close_round(sk_survey *survey)
{
    size_t pairs = survey->probe_count / 2, gaps = 0;
    for (size_t i = 0; i < pairs; i++)
        gaps += leaves_gap(&survey->probes[2 * i]);
    size_t pieces = SK_MAX(2, breadth(survey) / SK_MAX(gaps, 1));
    sk_key_range *unread =
        sk_arena_new(survey->arena, sk_key_range, survey->unread_count + gaps * pieces);
    if (survey->arena->failed) return;

    sk_key_range *out = unread;
    for (size_t i = 0, pair = 0; i < survey->unread_count; i++) {
        if (pair == pairs || survey->probed[pair] != i) {
            *out++ = survey->unread[i];
            continue;
        }
        const sk_probe *probes = &survey->probes[2 * pair++];
        if (leaves_gap(probes)) out = cut_gap(out, survey, probes, pieces);
    }
    survey->unread = unread;
    survey->unread_count = (size_t)(out - unread);
}

sk_status sk_survey_next(sk_survey *survey, sk_error *err)
{
    if (survey->probe_count) close_round(survey);
    survey->probe_count = 0;
    if (survey->arena->failed) return sk_no_memory(err);
    survey->complete = !survey->unread_count;
    if (survey->seen >= survey->wanted || survey->rounds++ == MOST_ROUNDS) return SIDEKEY_OK;

    size_t pairs = SK_MIN(survey->unread_count, breadth(survey));
    size_t rows = SK_MAX(1, survey->wanted / (2 * breadth(survey) * FULL_ROUNDS));
    for (size_t i = 0; i < pairs; i++) {
        /* Evenly, from the first range to the last. */
        survey->probed[i] = i * (survey->unread_count - 1) / SK_MAX(pairs - 1, 1);
        sk_key_range range = survey->unread[survey->probed[i]];
        survey->probes[survey->probe_count++] = (sk_probe){range, false, rows};
        survey->probes[survey->probe_count++] = (sk_probe){range, true, rows};
    }
    return SIDEKEY_OK;
}
