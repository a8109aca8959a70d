#include "core/ranges.h"

#include <stdlib.h>

#include "core/limits.h"
#include "core/rowkey.h"

static const sk_edge BELOW_NULL = {.side = SK_EDGE_BELOW};
static const sk_edge ABOVE_NULL = {.side = SK_EDGE_ABOVE};
static const sk_edge TOP = {.side = SK_EDGE_TOP};

static int compare_edges(const sk_edge *a, const sk_edge *b)
{
    if (a->side == SK_EDGE_TOP || b->side == SK_EDGE_TOP)
        return (a->side == SK_EDGE_TOP) - (b->side == SK_EDGE_TOP);
    int order = sk_value_compare(&a->value, &b->value);
    return order ? order : (int)a->side - (int)b->side;
}

static int compare_lows(const void *a, const void *b)
{
    return compare_edges(&((const sk_interval *)a)->low, &((const sk_interval *)b)->low);
}

static bool is_empty(const sk_interval *interval)
{
    return compare_edges(&interval->low, &interval->high) >= 0;
}

/* Sorts intervals, drops the empty ones and joins those that touch. */
static sk_ranges normalize(sk_interval *intervals, size_t count)
{
    if (count > 1) qsort(intervals, count, sizeof *intervals, compare_lows);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_empty(&intervals[i])) continue;
        if (!kept || compare_edges(&intervals[i].low, &intervals[kept - 1].high) > 0)
            intervals[kept++] = intervals[i];
        else if (compare_edges(&intervals[i].high, &intervals[kept - 1].high) > 0)
            intervals[kept - 1].high = intervals[i].high;
    }
    return (sk_ranges){intervals, kept};
}

/* The edges just below and just above a constant: the same edge, if no value equals it. */
static sk_status enclose(sk_interval *out, sk_arena *arena, sk_type type, const sk_value *constant,
                         sk_error *err)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_value value;
    sk_place place;
    SK_TRY(sk_value_locate(&value, &place, buffer, constant, type, err));
    if (value.kind == SIDEKEY_TEXT || value.kind == SIDEKEY_BLOB) {
        value.as.bytes = sk_arena_copy(arena, value.as.bytes);
        if (!value.as.bytes.data) return sk_no_memory(err);
    }
    out->low = (sk_edge){value, place == SK_JUST_ABOVE ? SK_EDGE_ABOVE : SK_EDGE_BELOW};
    out->high = (sk_edge){value, place == SK_JUST_BELOW ? SK_EDGE_BELOW : SK_EDGE_ABOVE};
    return SIDEKEY_OK;
}

/* Widens the interval of one string to all that start with it. */
static sk_status widen_to_prefix(sk_interval *interval, sk_arena *arena, sk_error *err)
{
    sk_slice prefix = interval->low.value.as.bytes;
    uint8_t *end = (uint8_t *)sk_arena_copy(arena, prefix).data;
    if (!end) return sk_no_memory(err);
    size_t size = sk_raise_prefix(end, prefix.size);
    interval->low.side = SK_EDGE_BELOW;
    interval->high = size ? interval->low : TOP;
    if (size) interval->high.value.as.bytes = sk_slice_of(end, size);
    return SIDEKEY_OK;
}

/* Turns `count` intervals into the `count + 1` gaps around them, NULL aside. */
static sk_ranges complement(sk_interval *intervals, size_t count)
{
    sk_edge low = ABOVE_NULL;
    for (size_t i = 0; i < count; i++) {
        sk_interval taken = intervals[i];
        intervals[i] = (sk_interval){low, taken.low};
        low = taken.high;
    }
    intervals[count] = (sk_interval){low, TOP};
    return (sk_ranges){intervals, count + 1};
}

static sk_status check_operands(sk_type type, sidekey_operator op, size_t count, sk_error *err)
{
    switch (op) {
    case SIDEKEY_LT:
    case SIDEKEY_LE:
    case SIDEKEY_GT:
    case SIDEKEY_GE:
        if (count == 1) return SIDEKEY_OK;
        return sk_fail(err, SIDEKEY_INVALID, "a comparison takes one value, not %zu", count);
    case SIDEKEY_IS_NULL:
    case SIDEKEY_NOT_NULL:
        if (count == 0) return SIDEKEY_OK;
        return sk_fail(err, SIDEKEY_INVALID, "a test for NULL takes no value");
    case SIDEKEY_PREFIX:
    case SIDEKEY_EQ:
    case SIDEKEY_NE:
        if (op == SIDEKEY_PREFIX && type.id != SK_TEXT && type.id != SK_BLOB)
            return sk_fail(err, SIDEKEY_INVALID, "only TEXT and BLOB values have prefixes");
        if (count <= SK_MAX_IN_LIST) return SIDEKEY_OK;
        return sk_fail(err, SIDEKEY_LIMIT, "a list may have at most %d values", SK_MAX_IN_LIST);
    case SIDEKEY_MATCH: return sk_fail(err, SIDEKEY_INVALID, "MATCH needs a search index");
    }
    return sk_fail(err, SIDEKEY_INVALID, "there is no operator number %d", (int)op);
}

sk_status sk_ranges_make(sk_ranges *out, sk_arena *arena, sk_type type, sidekey_operator op,
                         const sk_value *values, size_t count, sk_error *err)
{
    SK_TRY(check_operands(type, op, count, err));
    sk_interval *intervals = sk_arena_alloc(arena, (count + 1) * sizeof *intervals);
    if (!intervals) return sk_no_memory(err);

    size_t used = 0;
    if (op == SIDEKEY_IS_NULL) intervals[used++] = (sk_interval){BELOW_NULL, ABOVE_NULL};
    if (op == SIDEKEY_NOT_NULL) intervals[used++] = (sk_interval){ABOVE_NULL, TOP};
    for (size_t i = 0; i < count; i++) {
        if (sk_is_null(&values[i])) continue;
        sk_interval *at = &intervals[used++];
        SK_TRY(enclose(at, arena, type, &values[i], err));
        if (op == SIDEKEY_LT) *at = (sk_interval){ABOVE_NULL, at->low};
        if (op == SIDEKEY_LE) at->low = ABOVE_NULL;
        if (op == SIDEKEY_GT) *at = (sk_interval){at->high, TOP};
        if (op == SIDEKEY_GE) at->high = TOP;
        if (op == SIDEKEY_PREFIX) SK_TRY(widen_to_prefix(at, arena, err));
    }
    *out = normalize(intervals, used);
    /* No value is known to differ from a NULL in the list. */
    if (op == SIDEKEY_NE) *out = used < count ? (sk_ranges){0} : complement(intervals, out->count);
    return SIDEKEY_OK;
}

sk_status sk_ranges_intersect(sk_ranges *out, sk_arena *arena, sk_ranges a, sk_ranges b,
                              sk_error *err)
{
    sk_interval *common = sk_arena_alloc(arena, (a.count + b.count) * sizeof *common);
    if (!common) return sk_no_memory(err);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        const sk_interval *x = &a.intervals[i], *y = &b.intervals[j];
        bool x_ends_first = compare_edges(&x->high, &y->high) < 0;
        common[count].low = compare_edges(&x->low, &y->low) > 0 ? x->low : y->low;
        common[count].high = x_ends_first ? x->high : y->high;
        count += !is_empty(&common[count]);
        i += x_ends_first;
        j += !x_ends_first;
    }
    *out = (sk_ranges){common, count};
    return SIDEKEY_OK;
}

sk_status sk_ranges_unite(sk_ranges *out, sk_arena *arena, sk_ranges a, sk_ranges b, sk_error *err)
{
    sk_interval *all = sk_arena_alloc(arena, (a.count + b.count) * sizeof *all);
    if (!all) return sk_no_memory(err);
    for (size_t i = 0; i < a.count + b.count; i++)
        all[i] = i < a.count ? a.intervals[i] : b.intervals[i - a.count];
    *out = normalize(all, a.count + b.count);
    return SIDEKEY_OK;
}

static bool is_below(const sk_edge *edge, const sk_value *value)
{
    if (edge->side == SK_EDGE_TOP) return false;
    int order = sk_value_compare(&edge->value, value);
    return order < 0 || (order == 0 && edge->side == SK_EDGE_BELOW);
}

bool sk_ranges_contain(sk_ranges ranges, const sk_value *value)
{
    for (size_t low = 0, high = ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (!is_below(&ranges.intervals[middle].low, value))
            high = middle;
        else if (is_below(&ranges.intervals[middle].high, value))
            low = middle + 1;
        else
            return true;
    }
    return false;
}

bool sk_ranges_include(sk_ranges outer, sk_ranges inner)
{
    size_t at = 0;
    for (size_t i = 0; i < inner.count; i++) {
        const sk_interval *wanted = &inner.intervals[i];
        while (at < outer.count && compare_edges(&outer.intervals[at].high, &wanted->high) < 0)
            at++;
        if (at == outer.count || compare_edges(&outer.intervals[at].low, &wanted->low) > 0)
            return false;
    }
    return true;
}

bool sk_ranges_allow_null(sk_ranges ranges)
{
    return ranges.count && compare_edges(&ranges.intervals[0].low, &BELOW_NULL) == 0;
}

bool sk_ranges_are_points(sk_ranges ranges)
{
    for (size_t i = 0; i < ranges.count; i++) {
        const sk_interval *interval = &ranges.intervals[i];
        if (interval->high.side != SK_EDGE_ABOVE ||
            sk_value_compare(&interval->low.value, &interval->high.value) != 0)
            return false;
    }
    return true;
}

const sk_value *sk_ranges_only_value(sk_ranges ranges)
{
    return ranges.count == 1 && sk_ranges_are_points(ranges) ? &ranges.intervals->low.value : NULL;
}

bool sk_restrictions_hold(const sk_restriction *restrictions, size_t count, const sk_value *row)
{
    for (size_t i = 0; i < count; i++)
        if (!sk_ranges_contain(restrictions[i].ranges, &row[restrictions[i].column])) return false;
    return true;
}
