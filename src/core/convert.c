/* Changing a value's type.
 *
 * Storing a value and comparing with it ask the same question, where it lies among the values of
 * the type, so they cannot disagree. Storing then insists that it is one of them. */
#include <float.h>
#include <math.h>

#include "core/ascii.h"
#include "core/calendar.h"
#include "core/real.h"
#include "core/value.h"

typedef enum outcome {
    EXACT,
    BETWEEN, /* two values of the type */
    OUTSIDE, /* the type's range */
    /* The rest have no place at all. */
    MALFORMED, /* against the rules of sidekey.h */
    UNREADABLE,
    AMBIGUOUS_DATE,
    AMBIGUOUS_DIGITS,
    IMPOSSIBLE_TIME,
    NOT_UTF8,
} outcome;

static inline bool is_well_formed(const sk_value *value)
{
    switch (value->kind) {
    case SIDEKEY_TEXT:
    case SIDEKEY_BLOB: return value->as.bytes.data || !value->as.bytes.size;
    case SIDEKEY_BOOLEAN: return value->as.integer == 0 || value->as.integer == 1;
    case SIDEKEY_DOUBLE: return !isnan(value->as.real);
    case SIDEKEY_DECIMAL: return sk_decimal_is_valid(value->as.decimal);
    case SIDEKEY_INTEGER:
    case SIDEKEY_DATE:
    case SIDEKEY_TIMESTAMP: return true;
    default: return false;
    }
}

static sk_place side_of(bool above)
{
    return above ? SK_JUST_ABOVE : SK_JUST_BELOW;
}

/* Finishes a type that is held in as.integer, given a whole number and a place beside it. */
static inline outcome place_whole(sk_value *out, sk_place *place, sk_int128 number, sk_type type)
{
    static const struct {
        sidekey_kind kind;
        int64_t least, most;
    } ranges[] = {
        [SK_BOOLEAN] = {SIDEKEY_BOOLEAN, 0, 1},
        [SK_SMALLINT] = {SIDEKEY_INTEGER, INT16_MIN, INT16_MAX},
        [SK_INT] = {SIDEKEY_INTEGER, INT32_MIN, INT32_MAX},
        [SK_BIGINT] = {SIDEKEY_INTEGER, INT64_MIN, INT64_MAX},
        [SK_DATE] = {SIDEKEY_DATE, SK_MIN_DATE, SK_MAX_DATE},
        [SK_TIMESTAMP] = {SIDEKEY_TIMESTAMP, SK_MIN_TIMESTAMP, SK_MAX_TIMESTAMP},
    };
    int64_t least = ranges[type.id].least, most = ranges[type.id].most;
    out->kind = ranges[type.id].kind;
    if (number < least || number > most) {
        out->as.integer = number < least ? least : most;
        *place = side_of(number > most);
        return OUTSIDE;
    }
    out->as.integer = (int64_t)number;
    return *place == SK_AT ? EXACT : BETWEEN;
}

/* ---- Numbers --------------------------------------------------------------------------------- */

static inline bool read_numeral(sk_numeral *numeral, const sk_value *in)
{
    switch (in->kind) {
    case SIDEKEY_TEXT: return sk_numeral_parse(numeral, in->as.bytes);
    case SIDEKEY_BOOLEAN:
    case SIDEKEY_INTEGER: *numeral = sk_numeral_of(in->as.integer, 0); return true;
    case SIDEKEY_DECIMAL:
        *numeral = sk_numeral_of(sk_decimal_digits(in->as.decimal), -in->as.decimal.scale);
        return true;
    case SIDEKEY_DOUBLE: /* infinity is as far outside any decimal as the greatest double */
        *numeral = sk_real_significant(SK_MIN(SK_MAX(in->as.real, -DBL_MAX), DBL_MAX));
        return true;
    default: return false;
    }
}

static outcome place_decimal(sk_value *out, sk_place *place, const sk_value *in, sk_type type)
{
    sk_numeral numeral;
    if (!read_numeral(&numeral, in)) return UNREADABLE;
    out->kind = SIDEKEY_DECIMAL;
    sk_fit fit = sk_numeral_fit(&out->as.decimal, &numeral, type.precision, type.scale);
    if (fit == SK_FIT_EXACT) return EXACT;
    *place = side_of(!numeral.negative);
    return fit == SK_FIT_CUT ? BETWEEN : OUTSIDE;
}

/* Nearly every integer in text is a few bare digits, which need no numeral. */
static inline bool read_bare_digits(int64_t *number, sk_slice text)
{
    if (text.size < 1 || text.size > 18) return false;
    int64_t sum = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!sk_ascii_is_digit(text.data[i])) return false;
        sum = sum * 10 + (text.data[i] - '0');
    }
    *number = sum;
    return true;
}

static inline outcome place_integer(sk_value *out, sk_place *place, const sk_value *in,
                                    sk_type type)
{
    int64_t bare;
    if (in->kind == SIDEKEY_INTEGER) return place_whole(out, place, in->as.integer, type);
    if (in->kind == SIDEKEY_TEXT && read_bare_digits(&bare, in->as.bytes))
        return place_whole(out, place, bare, type);
    if (in->kind == SIDEKEY_DOUBLE) {
        double number = SK_MIN(SK_MAX(in->as.real, -1e30), 1e30), whole = floor(number);
        if (whole != number) *place = SK_JUST_ABOVE;
        return place_whole(out, place, (sk_int128)whole, type);
    }
    sk_value whole;
    if (place_decimal(&whole, place, in, (sk_type){SK_DECIMAL, SK_DECIMAL_DIGITS, 0}) == UNREADABLE)
        return UNREADABLE;
    return place_whole(out, place, sk_decimal_digits(whole.as.decimal), type);
}

static outcome place_boolean(sk_value *out, sk_place *place, const sk_value *in, sk_type type)
{
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes"};
    if (in->kind == SIDEKEY_TEXT) {
        sk_slice text = sk_ascii_trim(in->as.bytes);
        for (size_t i = 0; i < SK_COUNT(words); i++)
            if (sk_ascii_is_word(text, words[i])) return place_whole(out, place, i % 2, type);
    }
    return place_integer(out, place, in, type);
}

static outcome place_real(sk_value *out, sk_place *place, const sk_value *in, sk_type type)
{
    double number;
    bool overflow = false;
    switch (in->kind) {
    case SIDEKEY_DOUBLE: number = in->as.real; break;
    case SIDEKEY_BOOLEAN:
    case SIDEKEY_INTEGER: number = (double)in->as.integer; break;
    case SIDEKEY_DECIMAL: number = sk_decimal_to_double(in->as.decimal); break;
    case SIDEKEY_TEXT:
        if (!sk_real_parse(&number, &overflow, in->as.bytes)) return UNREADABLE;
        break;
    default: return UNREADABLE;
    }
    double nearest = type.id == SK_REAL ? sk_real_widen((float)number) : number;
    out->kind = SIDEKEY_DOUBLE;
    if (overflow || (isinf(nearest) && !isinf(number))) {
        out->as.real = copysign(type.id == SK_REAL ? sk_real_widen(FLT_MAX) : DBL_MAX, number);
        *place = side_of(number > 0);
        return OUTSIDE;
    }
    out->as.real = nearest == 0 ? 0 : nearest;
    if (nearest != number)
        *place = side_of(number > nearest);
    else if (in->kind == SIDEKEY_INTEGER && in->as.integer != (sk_int128)nearest)
        *place = side_of(in->as.integer > (sk_int128)nearest);
    return *place == SK_AT ? EXACT : BETWEEN;
}

/* ---- Dates and times ------------------------------------------------------------------------- */

/* Whether the digits are also a likely yyyyMMddHHmm or yyyyMMddHHmmss. */
static bool spells_a_time(int64_t digits)
{
    if (digits < sk_pow10(12)) digits *= 100;
    if (digits < 1900 * sk_pow10(10) || digits >= 2100 * sk_pow10(10)) return false;
    sk_civil civil = {0};
    int *fields[] = {&civil.second, &civil.minute, &civil.hour, &civil.day, &civil.month};
    for (size_t i = 0; i < SK_COUNT(fields); i++, digits /= 100)
        *fields[i] = (int)(digits % 100);
    civil.year = (int)digits;
    return sk_civil_is_valid(&civil);
}

/* A number counts as epoch milliseconds only if it is unlikely to be anything else: a year,
 * 20260301, a spreadsheet's serial number, or epoch seconds. */
static outcome read_epoch(int64_t *timestamp, sk_place *place, const sk_value *in)
{
    sk_value number;
    if (place_integer(&number, place, in, (sk_type){.id = SK_BIGINT}) == UNREADABLE)
        return UNREADABLE;
    *timestamp = number.as.integer;
    bool is_short = sk_magnitude(*timestamp) < (sk_uint128)sk_pow10(11);
    return is_short || (*timestamp > 0 && spells_a_time(*timestamp)) ? AMBIGUOUS_DIGITS : EXACT;
}

/* A spreadsheet turns a long number into 1.77235E+12, which has lost its last digits. */
static bool has_exponent(sk_slice text)
{
    return text.size && (memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size));
}

static outcome read_time(int64_t *timestamp, sk_place *place, const sk_value *in)
{
    switch (sk_time_parse(timestamp, in->as.bytes)) {
    case SK_TIME_EXACT: return EXACT;
    case SK_TIME_CUT: *place = SK_JUST_ABOVE; return EXACT;
    case SK_TIME_IMPOSSIBLE: return IMPOSSIBLE_TIME;
    case SK_TIME_AMBIGUOUS: return AMBIGUOUS_DATE;
    default: return has_exponent(in->as.bytes) ? UNREADABLE : read_epoch(timestamp, place, in);
    }
}

static inline outcome place_time(sk_value *out, sk_place *place, const sk_value *in, sk_type type)
{
    int64_t timestamp = 0;
    outcome read = EXACT;
    if (in->kind == SIDEKEY_TIMESTAMP || (in->kind == SIDEKEY_INTEGER && type.id == SK_TIMESTAMP))
        timestamp = in->as.integer;
    else if (in->kind == SIDEKEY_DATE)
        timestamp = SK_MIN(SK_MAX(in->as.integer, INT32_MIN), INT32_MAX) * SK_MS_PER_DAY;
    else if (in->kind == SIDEKEY_TEXT)
        read = read_time(&timestamp, place, in);
    else
        read = read_epoch(&timestamp, place, in);
    if (read != EXACT) return read;

    if (type.id == SK_TIMESTAMP) return place_whole(out, place, timestamp, type);
    if (timestamp % SK_MS_PER_DAY) *place = SK_JUST_ABOVE;
    return place_whole(out, place, sk_floor_div(timestamp, SK_MS_PER_DAY), type);
}

/* ---- Any type -------------------------------------------------------------------------------- */

static inline outcome place_bytes(sk_value *out, char buffer[SIDEKEY_FORMAT_SIZE],
                                  const sk_value *in, sk_type type)
{
    bool is_bytes = in->kind == SIDEKEY_TEXT || in->kind == SIDEKEY_BLOB;
    sk_slice bytes = is_bytes ? in->as.bytes : sidekey_format(buffer, in);
    out->kind = type.id == SK_TEXT ? SIDEKEY_TEXT : SIDEKEY_BLOB;
    out->as.bytes = bytes.data ? bytes : sk_slice_str("");
    return EXACT;
}

/* `out` is not `in`. */
static inline outcome place_value(sk_value *out, sk_place *place, char buffer[SIDEKEY_FORMAT_SIZE],
                                  const sk_value *in, sk_type type)
{
    *place = SK_AT;
    if (!is_well_formed(in)) return MALFORMED;
    switch (type.id) {
    case SK_TEXT:
    case SK_BLOB: return place_bytes(out, buffer, in, type);
    case SK_BOOLEAN: return place_boolean(out, place, in, type);
    case SK_REAL:
    case SK_DOUBLE: return place_real(out, place, in, type);
    case SK_DECIMAL: return place_decimal(out, place, in, type);
    case SK_DATE:
    case SK_TIMESTAMP: return place_time(out, place, in, type);
    default: return place_integer(out, place, in, type);
    }
}

static outcome convert(sk_value *out, char buffer[SIDEKEY_FORMAT_SIZE], const sk_value *in,
                       sk_type type)
{
    sk_place place;
    outcome result = place_value(out, &place, buffer, in, type);
    if (result == EXACT && type.id == SK_TEXT && !sk_is_utf8(out->as.bytes)) return NOT_UTF8;
    return result == BETWEEN && (type.id == SK_REAL || type.id == SK_DOUBLE) ? EXACT : result;
}

/* ---- Messages -------------------------------------------------------------------------------- */

static const char *malformation(const sk_value *value)
{
    switch (value->kind) {
    case SIDEKEY_TEXT:
    case SIDEKEY_BLOB: return "the value has a size but no data";
    case SIDEKEY_BOOLEAN: return "a boolean must be 0 or 1";
    case SIDEKEY_DOUBLE: return "NaN is not a value: use NULL";
    case SIDEKEY_DECIMAL: return "a decimal must have at most 38 digits, and a scale of 0 to 38";
    default: return "the value is of no known kind";
    }
}

static const char *complaint(outcome result, sk_type type)
{
    bool is_time = type.id == SK_DATE || type.id == SK_TIMESTAMP;
    if (result == NOT_UTF8) return "it is not valid UTF-8";
    if (result == IMPOSSIBLE_TIME) return "there is no such day or time";
    if (result == AMBIGUOUS_DATE)
        return "the order of day, month and year is ambiguous; write YYYY-MM-DD, as in 2026-03-01";
    if (result == AMBIGUOUS_DIGITS)
        return "this number is ambiguous; write 2026-03-01, 2026-03-01 08:00:00, or epoch "
               "milliseconds such as 1772352000000";
    if (type.id == SK_BOOLEAN) return "write true or false";
    if (result == OUTSIDE)
        return is_time ? "it is out of range, which is the years 0000 to 9999"
                       : "it is out of range";
    if (result == UNREADABLE)
        return is_time ? "write 2026-03-01, 2026-03-01 08:00:00 or 2026-03-01T08:00:00+08:00"
                       : "it is not a number";
    if (type.id == SK_DATE) return "it has a time of day in UTC, which needs a TIMESTAMP";
    if (type.id == SK_TIMESTAMP) return "it is finer than a millisecond";
    if (type.id == SK_DECIMAL) return "it has too many decimal places; use round() to drop them";
    return "it is not a whole number";
}

static sk_status refuse(sk_error *err, outcome result, const sk_value *in, sk_type type)
{
    if (result == MALFORMED) return sk_fail(err, SIDEKEY_INVALID, "%s", malformation(in));
    char shown[SK_SHOWN_SIZE], name[SK_TYPE_NAME_SIZE];
    return sk_fail(err, SIDEKEY_INVALID, "%s is not a valid %s: %s", sk_value_shown(shown, in),
                   sk_type_name(name, type), complaint(result, type));
}

sk_status sk_value_convert(sk_value *out, char buffer[SIDEKEY_FORMAT_SIZE], const sk_value *in,
                           sk_type type, sk_error *err)
{
    sk_value copy;
    if (out == in) {
        copy = *in;
        in = &copy;
    }
    out->kind = SIDEKEY_NULL;
    outcome result = sk_is_null(in) ? EXACT : convert(out, buffer, in, type);
    return result == EXACT ? SIDEKEY_OK : refuse(err, result, in, type);
}

bool sk_value_parse(sk_value *out, sk_slice text, sk_type type)
{
    char unused[SIDEKEY_FORMAT_SIZE];
    sk_value in = {SIDEKEY_TEXT, {.bytes = text}};
    return convert(out, unused, &in, type) == EXACT;
}

sk_status sk_value_locate(sk_value *out, sk_place *place, char buffer[SIDEKEY_FORMAT_SIZE],
                          const sk_value *in, sk_type type, sk_error *err)
{
    sk_value constant = *in;
    outcome result = place_value(out, place, buffer, &constant, type);
    return result <= OUTSIDE ? SIDEKEY_OK : refuse(err, result, &constant, type);
}
