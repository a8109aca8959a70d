/* Narrows a scan of a table by the conditions on its key columns.
 *
 * The plan starts as one prefix, the empty one. While some column with a condition starts right
 * behind every prefix, each prefix is extended by that column's spans. Equality leaves longer
 * prefixes, or whole keys; a range ends the search. With `user` and `time` split on '_':
 *
 *     ""  --user IN ('a', 'b')-->  a, a_*, b, b_*  --time >= 5-->  a_5 to a`, b_5 to b`
 *
 * Invariant: after each step the spans hold every key that meets the conditions used so far. */
#include <stdlib.h>

#include "core/rowkey_field.h"

enum {
    MOST_COMBINATIONS = 10000,      /* of two lists; one list alone may be of any length */
    MOST_REPEATED_BYTES = 64 << 20, /* that combining may add to those of the conditions */
    LONGEST_STORED_KEY = INT16_MAX, /* in HBase, where others may write longer keys than we do */
};

typedef struct planner {
    sk_key_plan *plan;
    sk_arena *arena;
    const sk_table *table;
    const sk_ranges *const *allowed;
    size_t order_column;
    sk_spans spans;
    bool signed_order;    /* the order column is two's complement, ... */
    sk_slice sign_prefix; /* ... and starts behind this */
} planner;

typedef struct choice {
    sk_field field;
    size_t column;
    bool points;
} choice;

/* ---- Choosing the next column ---------------------------------------------------------------- */

/* A whole key beside a prefix, as `a` is beside `a_*`, is too short for any further field. */
static bool is_open(const sk_span *span)
{
    return span->kind == SK_SPAN_PREFIX;
}

static bool excludes_null(const sk_ranges *allowed)
{
    return allowed && !sk_ranges_allow_null(*allowed);
}

static bool allows_every_value(sk_ranges allowed)
{
    return allowed.count == 1 && sk_is_null(&allowed.intervals->low.value) &&
           allowed.intervals->high.side == SK_EDGE_TOP;
}

/* How many prefixes there are; 0 unless the field follows them all. */
static size_t count_followed(const sk_field *field, sk_spans spans)
{
    size_t count = 0;
    for (size_t i = 0; i < spans.count; i++) {
        if (!is_open(&spans.items[i])) continue;
        if (!sk_field_follows(field, spans.items[i].range.start)) return 0;
        count++;
    }
    return count;
}

static bool can_narrow(choice *c, const planner *self, size_t number)
{
    const sk_column *column = &self->table->columns[number];
    const sk_ranges *allowed = self->allowed[number];
    if (!allowed || !sk_column_is_in_key(column) || !excludes_null(allowed) ||
        !sk_field_of(&c->field, column))
        return false;
    size_t prefixes = count_followed(&c->field, self->spans);
    if (!prefixes) return false;
    if (prefixes > 1 && allowed->count > 1 && prefixes * allowed->count > MOST_COMBINATIONS)
        return false;
    c->column = number;
    c->points = sk_ranges_are_points(*allowed);
    return c->points || (!c->field.reversed && sk_codec_order(&column->codec) != SK_UNORDERED &&
                         !allows_every_value(*allowed));
}

/* Of two fields that start at the same place, the longer tells more. */
static bool narrows_more(const choice *a, const choice *b)
{
    if (a->points != b->points) return a->points;
    if (a->field.ending != b->field.ending) return a->field.ending > b->field.ending;
    return a->field.width > b->field.width;
}

static bool choose(choice *best, const planner *self)
{
    bool found = false;
    for (size_t i = 0; i < self->table->column_count; i++) {
        choice candidate;
        if (!can_narrow(&candidate, self, i)) continue;
        if (!found || narrows_more(&candidate, best)) *best = candidate;
        found = true;
    }
    return found;
}

/* Keys are in the order of a column that follows the only prefix, however they narrow later. */
static void find_byte_order(planner *self)
{
    if (self->plan->ordered || self->order_column == SIZE_MAX) return;
    const sk_column *column = &self->table->columns[self->order_column];
    bool placed =
        column->source == SIDEKEY_FROM_KEY ||
        (column->source == SIDEKEY_FROM_FIELD && excludes_null(self->allowed[self->order_column]));
    sk_field field;
    if (!placed || !sk_field_of(&field, column) || count_followed(&field, self->spans) != 1) return;
    sk_byte_order order = sk_field_order(&field);
    self->plan->ordered = order != SK_UNORDERED;
    self->signed_order = order == SK_ORDERED_BY_SIGN;
    for (size_t i = 0; i < self->spans.count; i++)
        if (is_open(&self->spans.items[i])) self->sign_prefix = self->spans.items[i].range.start;
}

/* ---- Extending the prefixes ------------------------------------------------------------------ */

static size_t total_bytes(sk_spans spans)
{
    size_t total = 0;
    for (size_t i = 0; i < spans.count; i++)
        total += spans.items[i].range.start.size + spans.items[i].range.end.size;
    return total;
}

static bool repeats_too_much(sk_spans prefixes, sk_spans tails)
{
    if (!tails.count) return false;
    return total_bytes(prefixes) * (tails.count - 1) + total_bytes(tails) * (prefixes.count - 1) >
           MOST_REPEATED_BYTES;
}

static sk_span extended(sk_arena *arena, const sk_span *prefix, sk_span tail)
{
    sk_slice front = prefix->range.start;
    if (!front.size) return tail;
    tail.range.start = sk_joined(arena, front, tail.range.start);
    tail.range.end =
        tail.range.end.size ? sk_joined(arena, front, tail.range.end) : prefix->range.end;
    return tail;
}

static bool can_be_stored(const sk_span *span)
{
    size_t size = span->range.start.size;
    return span->kind != SK_SPAN_EXACT || (size && size <= LONGEST_STORED_KEY);
}

static sk_spans combine(sk_arena *arena, sk_spans prefixes, sk_spans tails, bool rank_by_tail)
{
    sk_spans out = {sk_arena_alloc(arena, prefixes.count * tails.count * sizeof(sk_span)), 0};
    for (size_t i = 0; out.items && i < prefixes.count; i++) {
        const sk_span *prefix = &prefixes.items[i];
        for (size_t j = 0; is_open(prefix) && j < tails.count; j++) {
            sk_span span = extended(arena, prefix, tails.items[j]);
            if (!rank_by_tail) span.rank = prefix->rank;
            if (can_be_stored(&span)) out.items[out.count++] = span;
        }
    }
    return out;
}

/* Binds one more column, if any can be. Returns whether yet another may follow. */
static bool extend(planner *self)
{
    sk_key_plan *plan = self->plan;
    choice next;
    if (plan->bound_count == SK_MAX_KEY_COLUMNS || !choose(&next, self)) return false;
    sk_ranges allowed = *self->allowed[next.column];
    sk_spans tails = next.points ? sk_spans_of_points(self->arena, &next.field, allowed)
                                 : sk_spans_of_intervals(self->arena, &next.field, allowed);
    if (self->arena->failed || repeats_too_much(self->spans, tails)) return false;

    /* Spans that each hold one value can be read in that column's order, whatever its bytes. */
    bool separate = next.points && next.field.ending != SK_ENDS_SOMEWHERE;
    bool gives_order = separate && !plan->ordered && next.column == self->order_column;
    self->spans = combine(self->arena, self->spans, tails, gives_order);
    plan->ordered |= gives_order;
    plan->bound[plan->bound_count++] = next.column;
    plan->last_is_range = !next.points;
    return separate && !self->arena->failed;
}

/* ---- From spans to ranges -------------------------------------------------------------------- */

static bool ends_after(const sk_key_range *range, sk_slice key)
{
    return !range->end.size || sk_slice_compare(range->end, key) > 0;
}

static int compare_spans(const void *left, const void *right)
{
    const sk_span *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return sk_slice_compare(a->range.start, b->range.start);
}

static void sort_spans(sk_spans spans)
{
    size_t sorted = 1;
    while (sorted < spans.count &&
           compare_spans(&spans.items[sorted - 1], &spans.items[sorted]) < 0)
        sorted++;
    if (sorted < spans.count) qsort(spans.items, spans.count, sizeof(sk_span), compare_spans);
}

/* Ranks the keys of negative values first, and cuts any span that holds both signs. */
static sk_spans rank_by_sign(sk_arena *arena, sk_spans spans, sk_slice prefix)
{
    sk_slice negative = sk_joined(arena, prefix, sk_slice_str("\x80"));
    sk_spans out = {sk_arena_alloc(arena, 2 * spans.count * sizeof(sk_span)), 0};
    for (size_t i = 0; out.items && i < spans.count; i++) {
        sk_span span = spans.items[i];
        span.rank = sk_slice_compare(span.range.start, negative) < 0;
        if (span.rank && ends_after(&span.range, negative)) {
            out.items[out.count++] = (sk_span){{negative, span.range.end}, SK_SPAN_BETWEEN, 0};
            span.range.end = negative;
        }
        out.items[out.count++] = span;
    }
    return out;
}

/* Grows `last` over a range that starts no earlier, if the two overlap or touch. */
static bool absorb(sk_key_range *last, const sk_key_range *next)
{
    if (last->end.size && sk_slice_compare(last->end, next->start) < 0) return false;
    if (last->end.size && ends_after(next, last->end)) last->end = next->end;
    return true;
}

static void publish(sk_key_plan *plan, sk_arena *arena, sk_spans spans)
{
    sk_key_range *ranges = sk_arena_alloc(arena, spans.count * sizeof *ranges);
    if (!ranges) return;
    sort_spans(spans);
    plan->exact_keys = true;
    for (size_t i = 0; i < spans.count; i++)
        plan->exact_keys &= spans.items[i].kind == SK_SPAN_EXACT;

    size_t count = 0;
    for (size_t i = 0; i < spans.count; i++) {
        const sk_span *span = &spans.items[i];
        bool may_merge = i > 0 && !plan->exact_keys && span[-1].rank == span->rank;
        if (!may_merge || !absorb(&ranges[count - 1], &span->range)) ranges[count++] = span->range;
    }
    plan->ranges = ranges;
    plan->range_count = count;
}

sk_status sk_rowkey_plan(sk_key_plan *plan, sk_arena *arena, const sk_table *table,
                         const sk_ranges *const *allowed, size_t order_column, sk_error *err)
{
    *plan = (sk_key_plan){0};
    sk_span everything = {.kind = SK_SPAN_PREFIX};
    planner self = {plan, arena, table, allowed, order_column, .spans = {&everything, 1}};
    do
        find_byte_order(&self);
    while (extend(&self));
    if (self.signed_order) self.spans = rank_by_sign(arena, self.spans, self.sign_prefix);
    publish(plan, arena, self.spans);
    bool at_most_one_row = plan->exact_keys && plan->range_count <= 1;
    plan->ordered |= at_most_one_row && order_column != SIZE_MAX;
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}
