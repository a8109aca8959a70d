/* Time zones from TZif files.
 *
 *     header | data with 32-bit times | header | data with 64-bit times | \n rule \n
 *
 * The rule, a POSIX TZ string, covers the time after the last transition. It is unrolled for one
 * cycle of the calendar, 400 years, so that every lookup is one binary search. */
#include "core/zone.h"

#include "core/ascii.h"
#include "core/calendar.h"

enum {
    HEADER_SIZE = 44,
    TYPE_SIZE = 6,
    HOUR = 3600 * 1000,
    RULE_YEARS = 404, /* a cycle, and a margin at each end */
};

#define CYCLE (146097 * SK_MS_PER_DAY)

/* ---- Lookups --------------------------------------------------------------------------------- */

/* The offset after the last transition at or before `time`. */
static int32_t find(const sk_zone *zone, int64_t time, bool is_local)
{
    const sk_transition *transitions = zone->transitions;
    size_t low = 0, high = zone->count;
    if (zone->repeats && time > transitions[high - 1].at) {
        int64_t end = transitions[high - 1].at;
        time -= ((time - end) / CYCLE + 1) * CYCLE;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (transitions[middle].at + (is_local ? transitions[middle].offset : 0) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? transitions[low - 1].offset : zone->first_offset;
}

int32_t sk_zone_offset(const sk_zone *zone, int64_t timestamp)
{
    return find(zone, timestamp, false);
}

int64_t sk_zone_resolve(const sk_zone *zone, int64_t local)
{
    return local - find(zone, local, true);
}

/* ---- The rule -------------------------------------------------------------------------------- */

/* When in the year the clocks change, and to what. */
typedef struct change {
    enum { WEEKDAY_OF_MONTH, DAY_FROM_ZERO, DAY_WITHOUT_LEAP } form; /* M3.2.0, 59 and J60 */
    int month, week, day;
    int32_t time; /* on the clocks before the change */
    int32_t before, after;
} change;

static bool take_name(sk_slice *in)
{
    bool quoted = sk_take_char(in, '<');
    size_t size = 0;
    while (size < in->size && (quoted ? in->data[size] != '>' : sk_ascii_is_letter(in->data[size])))
        size++;
    *in = sk_slice_skip(*in, size);
    return size > 0 && (!quoted || sk_take_char(in, '>'));
}

/* [+-]h[:mm[:ss]] */
static bool take_duration(int32_t *duration, sk_slice *in, int most_hours)
{
    int hours, minutes = 0, seconds = 0;
    bool negative = sk_take_minus(in);
    if (!sk_take_digits(&hours, in, 1, 3) || hours > most_hours) return false;
    if (sk_take_char(in, ':') && !sk_take_digits(&minutes, in, 1, 2)) return false;
    if (sk_take_char(in, ':') && !sk_take_digits(&seconds, in, 1, 2)) return false;
    *duration = ((hours * 60 + minutes) * 60 + seconds) * (negative ? -1000 : 1000);
    return true;
}

/* POSIX counts offsets westward. */
static bool take_offset(int32_t *offset, sk_slice *in)
{
    if (!take_duration(offset, in, 24)) return false;
    *offset = -*offset;
    return true;
}

static bool take_day(change *when, sk_slice *in)
{
    if (!sk_take_char(in, 'M')) {
        when->form = sk_take_char(in, 'J') ? DAY_WITHOUT_LEAP : DAY_FROM_ZERO;
        return sk_take_digits(&when->day, in, 1, 3) && when->day <= 365;
    }
    when->form = WEEKDAY_OF_MONTH;
    return sk_take_digits(&when->month, in, 1, 2) && when->month >= 1 && when->month <= 12 &&
           sk_take_char(in, '.') && sk_take_digits(&when->week, in, 1, 1) && when->week >= 1 &&
           when->week <= 5 && sk_take_char(in, '.') && sk_take_digits(&when->day, in, 1, 1) &&
           when->day <= 6;
}

static bool take_change(change *when, sk_slice *in, int32_t before, int32_t after)
{
    *when = (change){.time = 2 * HOUR, .before = before, .after = after};
    return sk_take_char(in, ',') && take_day(when, in) &&
           (!sk_take_char(in, '/') || take_duration(&when->time, in, 167));
}

static int64_t day_in(const change *when, int year)
{
    if (when->form == DAY_FROM_ZERO) return sk_days_of(year, 1, 1) + when->day;
    if (when->form == DAY_WITHOUT_LEAP)
        return when->day < 60 ? sk_days_of(year, 1, when->day)
                              : sk_days_of(year, 3, when->day - 59);
    int64_t first = sk_days_of(year, when->month, 1);
    int64_t ahead = when->day - (first + 4); /* day 0 was a Thursday */
    int64_t day = ahead - sk_floor_div(ahead, 7) * 7 + (when->week - 1) * 7;
    return first + (day < sk_days_in_month(year, when->month) ? day : day - 7);
}

static sk_transition transition_in(const change *when, int year)
{
    return (sk_transition){day_in(when, year) * SK_MS_PER_DAY + when->time - when->before,
                           when->after};
}

static void append(sk_zone *zone, sk_transition *list, sk_transition next)
{
    /* Summer time all year round is written as ending at the moment that it starts again. */
    if (zone->count && list[zone->count - 1].at == next.at) zone->count--;
    if (!zone->count || list[zone->count - 1].at < next.at) list[zone->count++] = next;
}

/* Adds the rule's transitions to the list, which has room for them. */
static bool unroll_rule(sk_zone *zone, sk_transition *list, sk_slice rule)
{
    int32_t winter;
    if (!rule.size) return true;
    if (!take_name(&rule) || !take_offset(&winter, &rule)) return false;
    if (!rule.size) return true;

    change start, end;
    int32_t summer = winter + HOUR;
    if (!take_name(&rule) || (rule.size && rule.data[0] != ',' && !take_offset(&summer, &rule)) ||
        !take_change(&start, &rule, winter, summer) || !take_change(&end, &rule, summer, winter) ||
        rule.size)
        return false;

    int first_year = zone->count ? sk_civil_of(list[zone->count - 1].at).year : 1970;
    for (int year = first_year; year < first_year + RULE_YEARS; year++) {
        sk_transition a = transition_in(&start, year), b = transition_in(&end, year);
        append(zone, list, a.at < b.at ? a : b);
        append(zone, list, a.at < b.at ? b : a);
    }
    zone->count--; /* only the year after could confirm the last one */
    zone->repeats = true;
    return true;
}

/* ---- The file -------------------------------------------------------------------------------- */

typedef struct block {
    sk_slice times, type_of_time, types;
    bool has_leap_seconds;
} block;

static bool take_block(block *data, sk_slice *in, uint64_t time_size)
{
    enum { UT_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, TIMES, TYPES, NAME_BYTES, COUNTS };
    sk_slice header, unused;
    if (!sk_take_bytes(&header, in, HEADER_SIZE) ||
        !sk_slice_starts_with(header, sk_slice_str("TZif")) || header.data[4] < '2')
        return false;
    uint64_t count[COUNTS];
    for (size_t i = 0; i < COUNTS; i++)
        count[i] = sk_load_be(header.data + HEADER_SIZE - 4 * (COUNTS - i), 4);
    data->has_leap_seconds = count[LEAP_SECONDS] > 0;
    return sk_take_bytes(&data->times, in, count[TIMES] * time_size) &&
           sk_take_bytes(&data->type_of_time, in, count[TIMES]) &&
           sk_take_bytes(&data->types, in, count[TYPES] * TYPE_SIZE) &&
           sk_take_bytes(&unused, in,
                         count[NAME_BYTES] + count[LEAP_SECONDS] * (time_size + 4) +
                             count[STANDARD_FLAGS] + count[UT_FLAGS]);
}

static bool offset_of_type(int32_t *offset, const block *data, size_t type)
{
    if (type >= data->types.size / TYPE_SIZE) return false;
    int32_t seconds = (int32_t)sk_load_be(data->types.data + type * TYPE_SIZE, 4);
    if (seconds < -26 * 3600 || seconds > 26 * 3600) return false;
    *offset = seconds * 1000;
    return true;
}

static bool read_transitions(sk_zone *zone, sk_transition *list, const block *data)
{
    const int64_t far = INT64_C(1) << 40; /* seconds, well outside the years 0000 to 9999 */
    for (size_t i = 0; i < data->type_of_time.size; i++) {
        int64_t seconds = (int64_t)sk_load_be(data->times.data + i * 8, 8);
        sk_transition next = {.at = SK_MIN(SK_MAX(seconds, -far), far) * 1000};
        if (!offset_of_type(&next.offset, data, data->type_of_time.data[i])) return false;
        if (zone->count && next.at < list[zone->count - 1].at) return false;
        append(zone, list, next);
    }
    return offset_of_type(&zone->first_offset, data, 0);
}

static sk_status not_tzif(sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID, "its file is damaged, or not TZif of version 2 or later");
}

sk_status sk_zone_parse(sk_zone *zone, sk_arena *arena, sk_slice tzif, sk_error *err)
{
    block data;
    if (!take_block(&data, &tzif, 4) || !take_block(&data, &tzif, 8) ||
        !sk_take_char(&tzif, '\n') || !tzif.size || tzif.data[tzif.size - 1] != '\n')
        return not_tzif(err);
    if (data.has_leap_seconds)
        return sk_fail(err, SIDEKEY_INVALID, "it counts leap seconds, and timestamps do not");

    sk_transition *list =
        sk_arena_new(arena, sk_transition, data.type_of_time.size + 2 * RULE_YEARS);
    if (!list) return sk_no_memory(err);
    *zone = (sk_zone){.transitions = list};
    if (!read_transitions(zone, list, &data) ||
        !unroll_rule(zone, list, sk_slice_head(tzif, tzif.size - 1)))
        return not_tzif(err);
    return SIDEKEY_OK;
}
