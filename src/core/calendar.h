/* Dates and times in ISO 8601's calendar: Gregorian in every year, with no leap seconds. A date
 * is days, and a timestamp milliseconds, since 1970-01-01 00:00:00 UTC. */
#ifndef SK_CORE_CALENDAR_H
#define SK_CORE_CALENDAR_H

#include "base/slice.h"

#define SK_MS_PER_DAY INT64_C(86400000)

/* The years 0000 to 9999. */
#define SK_MIN_DATE INT64_C(-719528)
#define SK_MAX_DATE INT64_C(2932896)
#define SK_MIN_TIMESTAMP (SK_MIN_DATE * SK_MS_PER_DAY)
#define SK_MAX_TIMESTAMP ((SK_MAX_DATE + 1) * SK_MS_PER_DAY - 1)

/* Division that rounds down, by a positive number. */
static inline int64_t sk_floor_div(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

/* What a calendar and a clock show. Months and days count from 1. */
typedef struct sk_civil {
    int year, month, day;
    int hour, minute, second, millisecond;
} sk_civil;

int sk_days_in_month(int year, int month);
int64_t sk_days_of(int year, int month, int day);

/* Whether there is such a day and time, in the years 0000 to 9999. */
bool sk_civil_is_valid(const sk_civil *civil);
int64_t sk_civil_to_timestamp(const sk_civil *civil);
sk_civil sk_civil_of(int64_t timestamp);

typedef enum sk_time_reading {
    SK_TIME_EXACT,
    SK_TIME_CUT,        /* digits below the millisecond were dropped, and not all were zero */
    SK_TIME_MALFORMED,  /* from here on, *timestamp is not set */
    SK_TIME_IMPOSSIBLE, /* such as 30 February */
    SK_TIME_AMBIGUOUS,  /* the year does not come first, as in 01/02/2024 */
} sk_time_reading;

/* Reads a date, with or without a time and an offset, in the spellings of docs/types.md. An offset
 * may carry the result just outside the years 0000 to 9999. */
sk_time_reading sk_time_parse(int64_t *timestamp, sk_slice text);

/* Consumes Z, +08, +0800 or +08:00 from the front of *in, as seconds east of UTC. */
bool sk_take_offset(int *seconds, sk_slice *in);

/* These write 2026-03-01, or 2026-03-01 08:00:00 with .mmm if there are milliseconds, and a
 * terminator. They take any number, and return the length. */
size_t sk_date_format(char buffer[SIDEKEY_FORMAT_SIZE], int64_t days);
size_t sk_timestamp_format(char buffer[SIDEKEY_FORMAT_SIZE], int64_t timestamp);

#endif
