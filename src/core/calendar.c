/* The Gregorian calendar, and dates and times as text.
 *
 * The arithmetic counts years from March, which puts the leap day last, and in eras of 400 years,
 * after which the calendar repeats. */
#include "core/calendar.h"

#include "core/ascii.h"

enum {
    DAYS_PER_ERA = 146097,
    EPOCH_DAY = 719468, /* 1970-01-01, counted from 0000-03-01 */
    MOST_OFFSET = 18 * 3600,
};

int sk_days_in_month(int year, int month)
{
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static unsigned days_before_year(unsigned year_of_era)
{
    return year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + year_of_era / 400;
}

/* From March on, every five months have 153 days. */
static unsigned days_before_month(unsigned months_from_march)
{
    return (153 * months_from_march + 2) / 5;
}

int64_t sk_days_of(int year, int month, int day)
{
    int64_t years = (int64_t)year - (month < 3);
    int64_t era = sk_floor_div(years, 400);
    return era * DAYS_PER_ERA + days_before_year((unsigned)(years - era * 400)) +
           days_before_month((unsigned)(month < 3 ? month + 9 : month - 3)) + day - 1 - EPOCH_DAY;
}

typedef struct date {
    int64_t year;
    unsigned month, day;
} date;

static inline date date_of(int64_t days)
{
    /* Whole eras go first, so that no count of days overflows. */
    int64_t era = days / DAYS_PER_ERA;
    unsigned day = (unsigned)(days % DAYS_PER_ERA + EPOCH_DAY);
    era += day / DAYS_PER_ERA;
    day %= DAYS_PER_ERA;

    unsigned year = day / 365;
    if (days_before_year(year) > day) year--;
    day -= days_before_year(year);
    unsigned month = (5 * day + 2) / 153;
    day -= days_before_month(month);
    return (date){era * 400 + year + (month >= 10), month < 10 ? month + 3 : month - 9, day + 1};
}

bool sk_civil_is_valid(const sk_civil *civil)
{
    return (unsigned)civil->year <= 9999 && civil->month >= 1 && civil->month <= 12 &&
           civil->day >= 1 && civil->day <= sk_days_in_month(civil->year, civil->month) &&
           (unsigned)civil->hour < 24 && (unsigned)civil->minute < 60 &&
           (unsigned)civil->second < 60 && (unsigned)civil->millisecond < 1000;
}

int64_t sk_civil_to_timestamp(const sk_civil *civil)
{
    int seconds = (civil->hour * 60 + civil->minute) * 60 + civil->second;
    return sk_days_of(civil->year, civil->month, civil->day) * SK_MS_PER_DAY + seconds * 1000 +
           civil->millisecond;
}

sk_civil sk_civil_of(int64_t timestamp)
{
    date today = date_of(sk_floor_div(timestamp, SK_MS_PER_DAY));
    int time = (int)(timestamp % SK_MS_PER_DAY);
    if (time < 0) time += (int)SK_MS_PER_DAY;
    return (sk_civil){(int)today.year,   (int)today.month, (int)today.day, time / 3600000,
                      time / 60000 % 60, time / 1000 % 60, time % 1000};
}

/* ---- Reading --------------------------------------------------------------------------------- */

static inline bool take_field(int *field, sk_slice *in)
{
    return sk_take_digits(field, in, 1, 2);
}

/* Takes what parts the fields of a date, and returns it; 0 if there is none. */
static inline uint8_t take_separator(sk_slice *in)
{
    uint8_t byte = in->size ? in->data[0] : 0;
    return (byte == '-' || byte == '/' || byte == '.') && sk_take_char(in, byte) ? byte : 0;
}

/* Takes a date, and what parts it from a time if more follows. */
static inline bool take_date(sk_civil *civil, sk_slice *in)
{
    if (!sk_take_digits(&civil->year, in, 4, 4)) return false;
    uint8_t separator = take_separator(in);
    if (!separator) {
        bool taken = sk_take_prefix(in, sk_slice_str("年")) && take_field(&civil->month, in) &&
                     sk_take_prefix(in, sk_slice_str("月")) && take_field(&civil->day, in) &&
                     sk_take_prefix(in, sk_slice_str("日"));
        *in = sk_ascii_trim(*in);
        return taken;
    }
    if (!take_field(&civil->month, in) || !sk_take_char(in, separator) ||
        !take_field(&civil->day, in))
        return false;
    if (!in->size) return true;
    if (!sk_take_char(in, ' ')) return (sk_take_char(in, 'T') || sk_take_char(in, 't')) && in->size;
    *in = sk_ascii_trim(*in);
    return true;
}

static inline bool take_fraction(int *millisecond, bool *cut, sk_slice *in)
{
    size_t before = in->size;
    if (!sk_take_digits(millisecond, in, 1, 3)) return false;
    for (size_t places = before - in->size; places < 3; places++)
        *millisecond *= 10;
    for (int digit; sk_take_digits(&digit, in, 1, 1);)
        *cut |= digit != 0;
    return true;
}

static inline bool take_time(sk_civil *civil, bool *cut, sk_slice *in)
{
    if (!take_field(&civil->hour, in) || !sk_take_char(in, ':') || !take_field(&civil->minute, in))
        return false;
    if (!sk_take_char(in, ':')) return true;
    if (!take_field(&civil->second, in)) return false;
    if (!sk_take_char(in, '.') && !sk_take_char(in, ',')) return true;
    return take_fraction(&civil->millisecond, cut, in);
}

bool sk_take_offset(int *seconds, sk_slice *in)
{
    *seconds = 0;
    if (sk_take_char(in, 'Z') || sk_take_char(in, 'z')) return true;
    sk_slice rest = *in;
    int hours, minutes = 0;
    bool west = sk_take_minus(&rest);
    if (rest.size == in->size || !take_field(&hours, &rest)) return false;
    bool colon = sk_take_char(&rest, ':');
    if (!sk_take_digits(&minutes, &rest, 2, 2) && colon) return false;
    int size = hours * 3600 + minutes * 60;
    if (minutes >= 60 || size > MOST_OFFSET) return false;
    *seconds = west ? -size : size;
    *in = rest;
    return true;
}

static bool read_zone(int *offset, sk_slice text)
{
    text = sk_ascii_trim(text);
    return sk_ascii_is_word(text, "utc") || (sk_take_offset(offset, &text) && !text.size);
}

static bool starts_with_day_or_month(sk_slice text)
{
    int field;
    return take_field(&field, &text) && take_separator(&text) && take_field(&field, &text) &&
           take_separator(&text) && take_field(&field, &text);
}

sk_time_reading sk_time_parse(int64_t *timestamp, sk_slice text)
{
    sk_civil civil = {0};
    bool cut = false;
    int offset = 0;
    text = sk_ascii_trim(text);
    sk_slice rest = text;
    if (!take_date(&civil, &rest))
        return starts_with_day_or_month(text) ? SK_TIME_AMBIGUOUS : SK_TIME_MALFORMED;
    if (rest.size && !take_time(&civil, &cut, &rest)) return SK_TIME_MALFORMED;
    if (rest.size && !read_zone(&offset, rest)) return SK_TIME_MALFORMED;
    if (!sk_civil_is_valid(&civil)) return SK_TIME_IMPOSSIBLE;
    *timestamp = sk_civil_to_timestamp(&civil) - offset * 1000;
    return cut ? SK_TIME_CUT : SK_TIME_EXACT;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static inline char *put_field(char *out, char separator, unsigned field)
{
    out[0] = separator;
    out[1] = (char)('0' + field / 10);
    out[2] = (char)('0' + field % 10);
    return out + 3;
}

static inline char *put_date(char *out, date day)
{
    return put_field(put_field(sk_put_signed(out, day.year, 4), '-', day.month), '-', day.day);
}

size_t sk_date_format(char buffer[SIDEKEY_FORMAT_SIZE], int64_t days)
{
    return sk_put_end(buffer, put_date(buffer, date_of(days)));
}

size_t sk_timestamp_format(char buffer[SIDEKEY_FORMAT_SIZE], int64_t timestamp)
{
    sk_civil civil = sk_civil_of(timestamp);
    char *out = put_date(buffer, (date){civil.year, (unsigned)civil.month, (unsigned)civil.day});
    out = put_field(out, ' ', (unsigned)civil.hour);
    out = put_field(out, ':', (unsigned)civil.minute);
    out = put_field(out, ':', (unsigned)civil.second);
    if (civil.millisecond) {
        *out++ = '.';
        out = sk_put_fixed(out, (uint64_t)civil.millisecond, 3);
    }
    return sk_put_end(buffer, out);
}
