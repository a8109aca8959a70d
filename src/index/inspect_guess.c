/* Every candidate decodes every value and encodes it again. One may be proposed only if all values
 * come back as the same bytes, which is what keeps '007' from becoming 7. Among those, ratings
 * decide. */
#include "index/inspect_guess.h"

#include "core/calendar.h"
#include "core/decimal.h"
#include "index/inspect_candidates.h"

enum {
    HEADROOM = 6,         /* digits that a DECIMAL gets beyond those seen */
    LEAST_PRECISION = 18, /* and in all */
};

/* How one candidate fared. */
typedef struct trial {
    const sk_candidate *candidate;
    sk_reading reading;
    bool decodes_all;
    sk_rating rating; /* that nine in ten values reach */
    size_t likely;    /* values */
    size_t odd;       /* the first other one */
} trial;

bool sk_is_plain_text(sk_slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte == 0x7f || (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r'))
            return false;
    }
    return sk_is_utf8(bytes);
}

size_t sk_common_width(const sk_values *values)
{
    for (size_t i = 1; i < values->count; i++)
        if (values->items[i].size != values->items[0].size) return 0;
    return values->items[0].size;
}

/* ---- Fitting a candidate to the values ------------------------------------------------------- */

/* The places that a value was written with; -1 if its encoding does not tell. */
static int written_scale(sk_encoding encoding, sk_slice bytes)
{
    sk_decimal number;
    if (encoding == SK_ENCODING_BINARY) return (int32_t)sk_load_be(bytes.data, 4);
    return encoding == SK_ENCODING_TEXT && sk_decimal_parse(&number, bytes) ? number.scale : -1;
}

/* A scale is fixed only if all values have it, since one with more places would read as NULL. */
static void size_decimal(sk_codec *codec, const sk_values *values)
{
    int scale = -1, whole = 0;
    for (size_t i = 0; i < values->count; i++) {
        sk_value value;
        if (!values->items[i].size || !sk_codec_decode(&value, codec, values->items[i])) continue;
        int written = written_scale(codec->encoding, values->items[i]);
        if (written < 0 || written > SK_DECIMAL_DIGITS || (scale >= 0 && written != scale)) return;
        scale = written;
        sk_decimal number = value.as.decimal;
        sk_uint128 magnitude = sk_magnitude(sk_decimal_digits(number));
        while (whole + number.scale < SK_DECIMAL_DIGITS &&
               magnitude >= (sk_uint128)sk_pow10(whole + number.scale))
            whole++;
    }
    if (scale < 0 || whole + scale + HEADROOM > SK_DECIMAL_DIGITS) return;
    codec->type.precision = (uint8_t)SK_MAX(whole + scale + HEADROOM, LEAST_PRECISION);
    codec->type.scale = (uint8_t)scale;
}

/* Takes the offset that a time ends with as its zone, so that it is written back the same. */
static void find_zone(sk_reading *reading, sk_slice time)
{
    for (size_t size = strlen("+08:00"); size >= strlen("+0800") && size <= time.size; size--) {
        sk_slice offset = sk_slice_skip(time, time.size - size), rest = offset;
        int seconds;
        if (sk_take_offset(&seconds, &rest) && !rest.size) memcpy(reading->zone, offset.data, size);
    }
}

static bool fit(sk_reading *reading, sk_arena *arena, const sk_candidate *candidate,
                const sk_values *values)
{
    sk_codec *codec = &reading->codec;
    sk_error ignored;
    *codec = (sk_codec){.type.id = candidate->type, .encoding = candidate->encoding};
    if (codec->encoding == SK_ENCODING_PADDED)
        codec->width = (unsigned)values->items[values->count / 2].size;
    if (codec->type.id == SK_DECIMAL) size_decimal(codec, values);
    if (!candidate->pattern) return !sk_codec_check(codec, &ignored);
    if (strpbrk(candidate->pattern, "XZ")) find_zone(reading, values->items[0]);
    return !sk_codec_set_pattern(codec, arena, candidate->pattern,
                                 *reading->zone ? reading->zone : NULL, NULL, &ignored);
}

/* ---- Trying it ------------------------------------------------------------------------------- */

static bool writes_back(sk_buf *scratch, const sk_codec *codec, const sk_value *value,
                        sk_slice bytes)
{
    sk_error ignored;
    scratch->size = 0;
    return !sk_codec_encode(scratch, codec, value, &ignored) &&
           sk_slice_equal(sk_buf_slice(scratch), bytes);
}

static trial try_candidate(sk_arena *arena, const sk_candidate *candidate, const sk_values *values,
                           const sk_looks *looks)
{
    trial result = {.candidate = candidate};
    if (!fit(&result.reading, arena, candidate, values)) return result;
    const sk_codec *codec = &result.reading.codec;
    size_t rated[SK_TELLING + 1] = {0}, decoded = 0;
    sk_buf scratch = {0};
    for (size_t i = values->count; i-- > 0;) {
        sk_value value;
        sk_slice bytes = values->items[i];
        sk_rating rating = SK_UNLIKELY;
        if (sk_codec_decode(&value, codec, bytes) && !sk_is_null(&value)) {
            decoded++;
            rating = candidate->rate(&value, bytes, looks);
            if (candidate->kin != SK_KIN_BYTES && !writes_back(&scratch, codec, &value, bytes))
                result.reading.respells = true;
        }
        rated[rating]++;
        if (rating < SK_LIKELY) result.odd = i;
    }
    arena->failed |= scratch.failed;
    sk_buf_free(&scratch);

    result.decodes_all = decoded == values->count;
    result.likely = rated[SK_LIKELY] + rated[SK_TELLING];
    for (size_t below = rated[0]; below <= values->count / 10; below += rated[result.rating])
        result.rating++;
    return result;
}

static const trial *choose(trial *trials, sk_arena *arena, const sk_values *values)
{
    sk_looks looks = sk_looks_of(values);
    const trial *best = NULL;
    for (size_t i = 0; i < SK_CANDIDATE_COUNT; i++) {
        const trial *next = &trials[i];
        trials[i] = try_candidate(arena, &sk_candidates[i], values, &looks);
        bool faithful = !next->reading.respells || (next->candidate->may_respell && !looks.in_key);
        if (next->decodes_all && faithful && (!best || next->rating > best->rating)) best = next;
    }
    return best ? best : &trials[SK_CANDIDATE_COUNT - 1];
}

/* ---- What else there is to say --------------------------------------------------------------- */

static void find_rivals(sk_guess *guess, const trial *trials, const trial *best)
{
    unsigned named = 1U << SK_KIN_BYTES | 1U << best->candidate->kin;
    /* Four digits are no int by chance. */
    if (best->candidate->encoding == SK_ENCODING_TEXT || best->candidate->kin == SK_KIN_NUMERAL)
        named |= 1U << SK_KIN_INTEGER;
    /* Most floats pass for epoch seconds, but few such times make short floats. */
    if (best->rating == SK_TELLING) named |= 1U << SK_KIN_TIME;
    for (const trial *next = trials; next < trials + SK_CANDIDATE_COUNT; next++) {
        sk_kin kin = next->candidate->kin;
        /* Phoenix is rare enough to need evidence as good as the winner's. */
        sk_rating needed = kin == SK_KIN_PHOENIX ? best->rating : SK_POSSIBLE;
        if (!next->decodes_all || next->rating < needed || named >> kin & 1) continue;
        named |= 1U << kin;
        if (guess->rival_count < SK_MOST_RIVALS)
            guess->rivals[guess->rival_count++] = next->reading;
    }
}

/* The reading that much of the column has, but not all; NULL if there is none. */
static const trial *find_usual(const trial *trials, const trial *best, size_t count)
{
    if (best->likely == count && best->candidate->type != SK_TEXT) return NULL;
    if (best->rating >= SK_LIKELY && best->candidate->type != SK_TEXT) return best;
    /* Among ints of every size, some will look like floats. */
    if (best->candidate->type == SK_INT || best->candidate->type == SK_SMALLINT) return NULL;
    size_t share = best->likely == count ? 2 : 3;
    for (const trial *next = trials; next < trials + SK_CANDIDATE_COUNT; next++)
        if (next->likely * share >= count) return next->likely < count ? next : NULL;
    return NULL;
}

sk_guess sk_guess_column(sk_arena *arena, const sk_values *values)
{
    trial trials[SK_CANDIDATE_COUNT];
    const trial *best = choose(trials, arena, values);
    sk_guess guess = {.best = best->reading};
    find_rivals(&guess, trials, best);

    const trial *found = find_usual(trials, best, values->count);
    if (!found) return guess;
    trial usual = *found;
    sk_values odd = {&values->items[usual.odd], 1, values->name, values->in_key};
    const trial *alone = choose(trials, arena, &odd);
    if (alone->candidate == usual.candidate) return guess; /* only larger, or the like */
    guess.odd_count = values->count - usual.likely;
    guess.odd = usual.odd;
    guess.usual = usual.reading;
    guess.odd_reading = alone->reading;
    return guess;
}
