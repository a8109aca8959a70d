#include "store/hbase/leg.h"

#include "store/hbase/wire.h"

/* Of one request. The server sorts its ranges, and a small scan may need only the first few. */
enum { MAX_RANGES = 1024, MAX_RANGE_BYTES = 256 << 10 };

/* Whether a key is below an upper bound, which if empty is past every key. */
static bool is_below(sk_slice key, sk_slice end)
{
    return !end.size || sk_slice_compare(key, end) < 0;
}

static sk_key_range overlap(sk_key_range a, sk_key_range b)
{
    if (b.start.size && sk_slice_compare(b.start, a.start) > 0) a.start = b.start;
    if (b.end.size && is_below(b.end, a.end)) a.end = b.end;
    return a;
}

/* Bounds may be longer than any key, and then hold none between them unless they differ early. */
static bool is_void(sk_key_range range)
{
    if (range.start.size > SK_MAX_HBASE_KEY)
        return !is_below(sk_slice_head(range.start, SK_MAX_HBASE_KEY),
                         sk_slice_head(range.end, SK_MAX_HBASE_KEY));
    return !is_below(range.start, range.end);
}

/* The range that is `ahead` of the first one left, in the scan's direction. */
static const sk_key_range *upcoming(const sk_course *course, size_t ahead)
{
    const sk_scan *scan = course->scan;
    size_t number = course->passed + ahead;
    return &scan->ranges[scan->reverse ? scan->range_count - 1 - number : number];
}

static sk_key_range keys_left(const sk_course *course)
{
    sk_slice position = sk_buf_slice(&course->position);
    return course->scan->reverse ? (sk_key_range){.end = position}
                                 : (sk_key_range){.start = position};
}

bool sk_course_next(sk_spot *spot, sk_course *course)
{
    for (; course->passed < course->scan->range_count; course->passed++) {
        sk_key_range left = overlap(*upcoming(course, 0), keys_left(course));
        if (is_void(left)) continue;
        spot->below = course->scan->reverse;
        spot->key = spot->below ? left.end : left.start;
        return true;
    }
    return false;
}

/* How many of the upcoming ranges go in one request to the region. */
static size_t ranges_within(const sk_course *course, sk_key_range region)
{
    /* A request has one filter, which sampling needs for itself. And in reverse, the filter for
     * ranges sorts an open end below every key, and then skips rows. */
    if (course->scan->sample > 0 || !upcoming(course, 0)->end.size) return 1;
    size_t most = SK_MIN(MAX_RANGES, course->scan->range_count - course->passed);
    size_t count = 1, bytes = 0;
    for (; count < most && bytes < MAX_RANGE_BYTES; count++) {
        sk_key_range range = *upcoming(course, count);
        if (is_void(overlap(range, region))) break;
        bytes += range.start.size + range.end.size;
    }
    return count;
}

sk_leg sk_course_leg(const sk_course *course, sk_key_range region)
{
    size_t count = ranges_within(course, region);
    sk_leg leg = {.ranges = upcoming(course, course->scan->reverse ? count - 1 : 0),
                  .range_count = count};
    sk_key_range all = {leg.ranges[0].start, leg.ranges[count - 1].end};
    leg.span = overlap(overlap(all, region), keys_left(course));
    leg.after = course->after && sk_slice_equal(leg.span.start, sk_buf_slice(&course->position));
    return leg;
}

static void move_to(sk_course *course, sk_slice key, bool after)
{
    course->position.size = 0;
    sk_buf_add(&course->position, key);
    course->after = after;
}

void sk_course_pass_row(sk_course *course, sk_slice key)
{
    move_to(course, key, !course->scan->reverse);
}

void sk_course_pass_leg(sk_course *course, const sk_leg *leg)
{
    sk_slice far = course->scan->reverse ? leg->span.start : leg->span.end;
    if (far.size)
        move_to(course, far, false);
    else
        course->passed = course->scan->range_count;
}

/* ---- Requests -------------------------------------------------------------------------------- */

/* A server refuses a bound that is too long for a key. Cutting it changes which side holds it. */
static void set_range(Skpb__MultiRowRangeFilter__Range *message, sk_key_range range, bool after)
{
    SK_PB_SET(message, start, sk_pb_bytes(sk_slice_head(range.start, SK_MAX_HBASE_KEY)));
    SK_PB_SET(message, stop, sk_pb_bytes(sk_slice_head(range.end, SK_MAX_HBASE_KEY)));
    SK_PB_SET(message, include_start, !after && range.start.size <= SK_MAX_HBASE_KEY);
    SK_PB_SET(message, include_stop, range.end.size > SK_MAX_HBASE_KEY);
}

static Skpb__Plugin *new_filter(const char *class_name, const ProtobufCMessage *message,
                                sk_arena *arena)
{
    Skpb__Plugin *filter = sk_pb_new(&skpb__plugin__descriptor, 1, arena);
    if (!filter) return NULL;
    filter->class_name = (char *)class_name;
    SK_PB_SET(filter, message, sk_pb_pack(message, arena));
    return filter;
}

static Skpb__Plugin *range_filter(const sk_leg *leg, sk_arena *arena)
{
    Skpb__MultiRowRangeFilter filter = SKPB__MULTI_ROW_RANGE_FILTER__INIT;
    filter.n_ranges = leg->range_count;
    filter.ranges =
        sk_pb_list(&skpb__multi_row_range_filter__range__descriptor, filter.n_ranges, arena);
    if (!filter.ranges) return NULL;
    for (size_t i = 0; i < filter.n_ranges; i++)
        set_range(filter.ranges[i], leg->ranges[i], false);
    return new_filter("org.apache.hadoop.hbase.filter.MultiRowRangeFilter", &filter.base, arena);
}

static Skpb__Plugin *sample_filter(double chance, sk_arena *arena)
{
    Skpb__RandomRowFilter filter = SKPB__RANDOM_ROW_FILTER__INIT;
    filter.chance = (float)chance;
    return new_filter("org.apache.hadoop.hbase.filter.RandomRowFilter", &filter.base, arena);
}

void sk_leg_describe(Skpb__Scan *message, const sk_leg *leg, const sk_scan *scan, sk_arena *arena)
{
    Skpb__MultiRowRangeFilter__Range span;
    bool reverse = scan->reverse;
    set_range(&span, leg->span, leg->after);
    if (reverse) SK_PB_SET(message, reversed, true);
    SK_PB_SET(message, start, reverse ? span.stop : span.start);
    SK_PB_SET(message, stop, reverse ? span.start : span.stop);
    SK_PB_SET(message, include_start,
              !message->start.len || (reverse ? span.include_stop : span.include_start));
    SK_PB_SET(message, include_stop, reverse ? span.include_start : span.include_stop);
    if (scan->sample > 0) message->filter = sample_filter(scan->sample, arena);
    if (leg->range_count > 1) message->filter = range_filter(leg, arena);
}
