/* What real data tends to look like. Any eight bytes are a long and nearly any are a double, so
 * these ratings are all that tells readings apart. */
#include "index/inspect_candidates.h"

#include <math.h>

#include "core/ascii.h"
#include "core/calendar.h"
#include "core/decimal.h"
#include "core/real.h"

enum { CODE_DIGITS = 10 }; /* so many, in every value, are no quantity */

/* ---- The column as a whole ------------------------------------------------------------------- */

/* Whether one of the name's words, as in create_time or createTime, is in the list. */
static bool has_word(sk_slice name, const char *const *words)
{
    for (size_t start = 0, end; start < name.size; start = end) {
        end = start + 1;
        if (!sk_ascii_is_letter(name.data[start])) continue;
        while (end < name.size && sk_ascii_is_letter(name.data[end]) &&
               !(name.data[end] < 'a' && name.data[end - 1] >= 'a'))
            end++;
        for (const char *const *word = words; *word; word++)
            if (sk_ascii_is_word(sk_slice_of(name.data + start, end - start), *word)) return true;
    }
    return false;
}

sk_looks sk_looks_of(const sk_values *values)
{
    static const char *const TIMES[] = {"time",    "timestamp", "ts",       "date", "at",
                                        "created", "updated",   "modified", "seen", "expires",
                                        "ctime",   "mtime",     NULL};
    static const char *const CODES[] = {"phone", "telephone", "tel",    "mobile", "msisdn",   "fax",
                                        "zip",   "zipcode",   "postal", "isbn",   "postcode", NULL};
    static const char *const IDS[] = {"id", NULL};
    sk_looks looks = {.width = sk_common_width(values),
                      .in_key = values->in_key,
                      .text = true,
                      .named_time = has_word(values->name, TIMES),
                      .named_id = has_word(values->name, IDS)};
    size_t deep = 0; /* values with more zeros in front than a phone number has */
    for (const sk_slice *value = values->items; value < values->items + values->count; value++) {
        looks.text = looks.text && sk_is_plain_text(*value);
        looks.zero_led |= value->size > 1 && value->data[0] == '0';
        deep += sk_slice_starts_with(*value, sk_slice_str("000"));
    }
    bool named_code = has_word(values->name, CODES);
    looks.padded = looks.zero_led && !named_code &&
                   ((looks.in_key && looks.width < CODE_DIGITS) ||
                    (looks.width > 5 && 2 * deep >= values->count));
    looks.code = named_code || looks.width >= CODE_DIGITS;
    return looks;
}

/* ---- Values spelt as text -------------------------------------------------------------------- */

static bool is_digits(sk_slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (!sk_ascii_is_digit(bytes.data[i])) return false;
    return true;
}

static bool is_in_years(const sk_value *time, int first, int end)
{
    int64_t days = time->kind == SIDEKEY_DATE ? time->as.integer
                                              : sk_floor_div(time->as.integer, SK_MS_PER_DAY);
    return days >= sk_days_of(first, 1, 1) && days < sk_days_of(end, 1, 1);
}

/* All raters share a signature, of which each needs a part. */
#define RATER(name)                                                                                \
    static sk_rating name(__attribute__((unused)) const sk_value *value,                           \
                          __attribute__((unused)) sk_slice bytes,                                  \
                          __attribute__((unused)) const sk_looks *looks)

RATER(rate_word)
{
    return is_digits(bytes) ? SK_POSSIBLE : SK_LIKELY;
}

/* Epoch milliseconds are left to padded(13). */
RATER(rate_written_time)
{
    return is_digits(bytes) ? SK_UNLIKELY : SK_LIKELY;
}

RATER(rate_patterned_time)
{
    return !is_digits(bytes) || is_in_years(value, 1900, 2100) ? SK_LIKELY : SK_UNLIKELY;
}

RATER(rate_padded)
{
    return looks->padded ? SK_LIKELY : looks->zero_led ? SK_POSSIBLE : SK_UNLIKELY;
}

RATER(rate_numeral)
{
    bool too_long = value->kind != SIDEKEY_INTEGER && bytes.size > 18;
    return is_digits(bytes) && (looks->code || too_long) ? SK_POSSIBLE : SK_LIKELY;
}

RATER(rate_text)
{
    if (sk_is_plain_text(bytes)) return SK_LIKELY;
    size_t controls = 0;
    for (size_t i = 0; i < bytes.size; i++)
        controls += bytes.data[i] < ' ';
    return controls <= bytes.size / 4 && bytes.data[0] ? SK_POSSIBLE : SK_UNLIKELY;
}

/* ---- Values in binary ------------------------------------------------------------------------ */

RATER(rate_flag)
{
    return bytes.data[0] <= 1 || bytes.data[0] == 0xff ? SK_LIKELY : SK_UNLIKELY;
}

/* That a number is whole days is evidence enough. */
RATER(rate_day)
{
    return value->as.integer && is_in_years(value, 1900, 2100) ? SK_LIKELY : SK_UNLIKELY;
}

RATER(rate_millis)
{
    if (is_in_years(value, 2000, 2050) && !looks->named_id) return SK_LIKELY;
    if (!is_in_years(value, 1973, 2100)) return SK_UNLIKELY;
    return looks->named_time ? SK_LIKELY : SK_POSSIBLE;
}

/* Many other numbers are as large as epoch seconds. */
RATER(rate_seconds)
{
    if (!is_in_years(value, 2000, 2050) || looks->text) return SK_UNLIKELY;
    return looks->named_time ? SK_LIKELY : SK_POSSIBLE;
}

/* Small ones are likely. Those at the ends of the range are small ones of Phoenix, or the reverse.
 */
RATER(rate_integer)
{
    if (looks->text) return bytes.size == 4 ? SK_POSSIBLE : SK_UNLIKELY;
    uint64_t magnitude = (uint64_t)sk_magnitude(value->as.integer);
    uint64_t limit = UINT64_C(1) << (8 * bytes.size - 1);
    if (magnitude < limit >> (bytes.size == 8 ? 10 : 2)) return SK_LIKELY;
    return magnitude < limit - limit / 128 || looks->in_key ? SK_POSSIBLE : SK_UNLIKELY;
}

/* Phoenix is rarer, so it takes smaller numbers to point to it. */
RATER(rate_phoenix_integer)
{
    sk_rating rating = rate_integer(value, bytes, looks);
    bool small = sk_magnitude(value->as.integer) >> (8 * bytes.size - 5) == 0;
    if (looks->text || (!small && value->as.integer < 0)) return SK_UNLIKELY;
    return small ? rating : SK_MIN(rating, SK_POSSIBLE);
}

/* A number of Phoenix is also one in binary, but one bit off: 12.5 is -12.500000000000002. */
RATER(rate_real)
{
    double magnitude = fabs(value->as.real);
    bool wide = bytes.size == 8;
    if (looks->text || looks->in_key) return SK_UNLIKELY;
    if (magnitude == 0) return SK_LIKELY;
    if (magnitude < (wide ? 1e-9 : 1e-6) || magnitude > (wide ? 1e15 : 1e9)) return SK_UNLIKELY;
    char printed[SIDEKEY_FORMAT_SIZE];
    return sk_real_format(printed, magnitude) <= (wide ? 13U : 6U) ? SK_TELLING : SK_LIKELY;
}

/* Java writes a modest scale, and then no more bytes than the digits need. */
RATER(rate_bigdecimal)
{
    int32_t scale = (int32_t)sk_load_be(bytes.data, 4);
    const uint8_t *digits = bytes.data + 4;
    bool wasteful = bytes.size > 5 && digits[0] == (digits[1] < 0x80 ? 0 : 0xff);
    bool modest = scale >= -SK_DECIMAL_DIGITS && scale <= SK_DECIMAL_DIGITS;
    bool is_long = looks->width == 8 && scale <= 0;
    return modest && !wasteful && !is_long ? SK_LIKELY : SK_UNLIKELY;
}

RATER(rate_phoenix_decimal)
{
    double magnitude = fabs(sk_decimal_to_double(value->as.decimal));
    bool modest = magnitude == 0 || (magnitude > 1e-9 && magnitude < 1e20);
    return modest && !looks->text ? SK_LIKELY : SK_UNLIKELY;
}

RATER(rate_blob)
{
    return SK_POSSIBLE;
}

#define PATTERN(type, kin, pattern)                                                                \
    {                                                                                              \
        type, SK_ENCODING_DATE, kin, rate_patterned_time, pattern                                  \
    }

const sk_candidate sk_candidates[] = {
    {SK_BOOLEAN, SK_ENCODING_TEXT, SK_KIN_TRUTH, rate_word},
    {SK_DATE, SK_ENCODING_TEXT, SK_KIN_TIME, rate_written_time},
    {SK_TIMESTAMP, SK_ENCODING_TEXT, SK_KIN_TIME, rate_written_time},
    PATTERN(SK_DATE, SK_KIN_TIME, "yyyyMMdd"),
    PATTERN(SK_DATE, SK_KIN_TIME, "yyyy/MM/dd"),
    PATTERN(SK_DATE, SK_KIN_TIME, "yyyy.MM.dd"),
    PATTERN(SK_DATE, SK_KIN_DAY_FIRST, "dd/MM/yyyy"),
    PATTERN(SK_DATE, SK_KIN_DAY_FIRST, "dd.MM.yyyy"),
    PATTERN(SK_DATE, SK_KIN_DAY_FIRST, "dd-MM-yyyy"),
    PATTERN(SK_DATE, SK_KIN_MONTH_FIRST, "MM/dd/yyyy"),
    PATTERN(SK_DATE, SK_KIN_MONTH_FIRST, "MM-dd-yyyy"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyyMMddHH"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyyMMddHHmm"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyyMMddHHmmss"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyyMMddHHmmssSSS"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy-MM-dd HH:mm"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy-MM-dd HH:mm:ss.SSS"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy-MM-dd'T'HH:mm:ss"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy-MM-dd'T'HH:mm:ss.SSS"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy-MM-dd'T'HH:mm:ssXXX"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy-MM-dd'T'HH:mm:ssZ"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy-MM-dd'T'HH:mm:ss.SSSZ"),
    PATTERN(SK_TIMESTAMP, SK_KIN_TIME, "yyyy/MM/dd HH:mm:ss"),
    PATTERN(SK_TIMESTAMP, SK_KIN_DAY_FIRST, "dd/MM/yyyy HH:mm:ss"),
    PATTERN(SK_TIMESTAMP, SK_KIN_MONTH_FIRST, "MM/dd/yyyy HH:mm:ss"),
    {SK_TIMESTAMP, SK_ENCODING_PADDED, SK_KIN_TIME, rate_millis},
    {SK_BIGINT, SK_ENCODING_PADDED, SK_KIN_NUMERAL, rate_padded},
    {SK_BIGINT, SK_ENCODING_TEXT, SK_KIN_NUMERAL, rate_numeral},
    {SK_DECIMAL, SK_ENCODING_TEXT, SK_KIN_NUMERAL, rate_numeral},
    {SK_DOUBLE, SK_ENCODING_TEXT, SK_KIN_NUMERAL, rate_numeral},
    {SK_TEXT, SK_ENCODING_BINARY, SK_KIN_BYTES, rate_text},

    {SK_BOOLEAN, SK_ENCODING_BINARY, SK_KIN_TRUTH, rate_flag},
    {SK_BOOLEAN, SK_ENCODING_PHOENIX, SK_KIN_TRUTH, rate_flag},
    {SK_DATE, SK_ENCODING_BINARY, SK_KIN_TIME, rate_day},
    {SK_DATE, SK_ENCODING_PHOENIX, SK_KIN_TIME, rate_day},
    {SK_TIMESTAMP, SK_ENCODING_BINARY, SK_KIN_TIME, rate_millis},
    {SK_TIMESTAMP, SK_ENCODING_PHOENIX, SK_KIN_TIME, rate_millis, .may_respell = true},
    {SK_TIMESTAMP, SK_ENCODING_EPOCH_SECONDS, SK_KIN_TIME, rate_seconds},
    {SK_DECIMAL, SK_ENCODING_PHOENIX, SK_KIN_PHOENIX, rate_phoenix_decimal},
    {SK_BIGINT, SK_ENCODING_BINARY, SK_KIN_INTEGER, rate_integer},
    {SK_INT, SK_ENCODING_BINARY, SK_KIN_INTEGER, rate_integer},
    {SK_SMALLINT, SK_ENCODING_BINARY, SK_KIN_INTEGER, rate_integer},
    {SK_DOUBLE, SK_ENCODING_BINARY, SK_KIN_REAL, rate_real},
    {SK_REAL, SK_ENCODING_BINARY, SK_KIN_REAL, rate_real},
    {SK_DECIMAL, SK_ENCODING_BINARY, SK_KIN_DECIMAL, rate_bigdecimal, .may_respell = true},
    {SK_BIGINT, SK_ENCODING_PHOENIX, SK_KIN_PHOENIX, rate_phoenix_integer},
    {SK_INT, SK_ENCODING_PHOENIX, SK_KIN_PHOENIX, rate_phoenix_integer},
    {SK_SMALLINT, SK_ENCODING_PHOENIX, SK_KIN_PHOENIX, rate_phoenix_integer},
    {SK_DOUBLE, SK_ENCODING_PHOENIX, SK_KIN_PHOENIX, rate_real},
    {SK_REAL, SK_ENCODING_PHOENIX, SK_KIN_PHOENIX, rate_real},
    {SK_BLOB, SK_ENCODING_BINARY, SK_KIN_BYTES, rate_blob},
};
