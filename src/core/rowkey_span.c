/* Turns the allowed values of one key field into ranges of tails: see rowkey_field.h.
 *
 * Invariant: a tail whose field decodes to an allowed value lies in a span. A key decodes only
 * from the one spelling that its value encodes to, so it is enough to place those. Where a bound
 * cannot be placed, the span grows; the rows are filtered anyway. */
#include "core/rowkey_field.h"

/* ---- Where a field lies ---------------------------------------------------------------------- */

bool sk_field_of(sk_field *field, const sk_column *column)
{
    *field = (sk_field){.column = column, .ending = SK_ENDS_WITH_KEY};
    size_t i = 0;
    for (; i < column->step_count && column->steps[i].kind != SK_STEP_REVERSE; i++) {
        const sk_key_step *step = &column->steps[i];
        if (step->length) field->ending = SK_ENDS_SOMEWHERE;
        if (step->kind != SK_STEP_SPLIT) continue;
        field->ending =
            field->ending == SK_ENDS_WITH_KEY ? SK_ENDS_AT_SEPARATOR : SK_ENDS_SOMEWHERE;
        field->separator = step->separator;
    }
    for (; i < column->step_count; i++) {
        if (column->steps[i].kind != SK_STEP_REVERSE) return false;
        field->reversed = !field->reversed;
    }
    field->width = sk_rowkey_field_width(column);
    if (!field->width) field->width = sk_codec_width(&column->codec);
    if (field->width && field->ending == SK_ENDS_SOMEWHERE) field->ending = SK_ENDS_AT_WIDTH;
    return true;
}

/* Where a step's result ends can be ignored: if that cuts off a later step, the field is NULL. */
bool sk_field_follows(const sk_field *field, sk_slice prefix)
{
    const sk_column *column = field->column;
    for (size_t i = 0; i < column->step_count && column->steps[i].kind != SK_STEP_REVERSE; i++)
        if (!sk_skip_to_field(&prefix, &column->steps[i])) return false;
    return prefix.size == 0;
}

/* What follows a field of varying width breaks its order: "a" is below "a1", but "a_" is not. */
sk_byte_order sk_field_order(const sk_field *field)
{
    if (field->reversed || (!field->width && field->ending != SK_ENDS_WITH_KEY))
        return SK_UNORDERED;
    return sk_codec_order(&field->column->codec);
}

/* ---- Bytes ----------------------------------------------------------------------------------- */

static uint8_t *join(sk_arena *arena, sk_slice front, sk_slice back)
{
    uint8_t *bytes = sk_arena_alloc(arena, front.size + back.size + 1);
    if (!bytes) return NULL;
    if (front.size) memcpy(bytes, front.data, front.size);
    if (back.size) memcpy(bytes + front.size, back.data, back.size);
    bytes[front.size + back.size] = 0;
    return bytes;
}

sk_slice sk_joined(sk_arena *arena, sk_slice front, sk_slice back)
{
    const uint8_t *bytes = join(arena, front, back);
    return sk_slice_of(bytes, bytes ? front.size + back.size : 0);
}

/* The lowest string above `bytes`. */
static sk_slice just_after(sk_arena *arena, sk_slice bytes)
{
    const uint8_t *copy = join(arena, bytes, (sk_slice){0});
    return sk_slice_of(copy, copy ? bytes.size + 1 : 0);
}

/* The lowest string above all that start with `front` and `back`; empty if there is none. */
static sk_slice past_prefix(sk_arena *arena, sk_slice front, sk_slice back)
{
    uint8_t *bytes = join(arena, front, back);
    return sk_slice_of(bytes, bytes ? sk_raise_prefix(bytes, front.size + back.size) : 0);
}

/* Every encoding leaves these as they are, valid or not. */
static bool is_bytes(const sk_value *value)
{
    return value->kind == SIDEKEY_TEXT || value->kind == SIDEKEY_BLOB;
}

/* ---- Points ---------------------------------------------------------------------------------- */

static void add_exact(sk_spans *spans, sk_arena *arena, sk_slice tail, size_t rank)
{
    sk_slice end = just_after(arena, tail);
    spans->items[spans->count++] =
        (sk_span){{sk_slice_head(end, tail.size), end}, SK_SPAN_EXACT, rank};
}

static void add_prefix(sk_spans *spans, sk_arena *arena, sk_slice prefix, size_t rank)
{
    sk_slice end = past_prefix(arena, prefix, (sk_slice){0});
    spans->items[spans->count++] = (sk_span){{prefix, end}, SK_SPAN_PREFIX, rank};
}

static void add_point(sk_spans *spans, sk_arena *arena, const sk_field *field, sk_slice bytes,
                      size_t rank)
{
    if (field->width && bytes.size != field->width) return;
    if (field->reversed) bytes = sk_reversed(arena, bytes);
    if (field->ending == SK_ENDS_WITH_KEY) {
        add_exact(spans, arena, bytes, rank);
    } else if (field->ending != SK_ENDS_AT_SEPARATOR) {
        add_prefix(spans, arena, sk_joined(arena, bytes, (sk_slice){0}), rank);
    } else if (sk_find_separator(bytes, field->separator) == bytes.size) {
        add_exact(spans, arena, bytes, rank);
        /* With the separator __, the value a_ can only end a key: a___ splits after the a. */
        sk_slice prefix = sk_joined(arena, bytes, field->separator);
        if (sk_find_separator(prefix, field->separator) == bytes.size)
            add_prefix(spans, arena, prefix, rank);
    }
}

sk_spans sk_spans_of_points(sk_arena *arena, const sk_field *field, sk_ranges allowed)
{
    size_t each = field->ending == SK_ENDS_AT_SEPARATOR ? 2 : 1;
    sk_spans spans = {sk_arena_alloc(arena, each * allowed.count * sizeof(sk_span)), 0};
    sk_buf encoded = {0};
    for (size_t i = 0; spans.items && i < allowed.count; i++) {
        const sk_value *value = &allowed.intervals[i].low.value;
        sk_error unspellable; /* and so in no key */
        encoded.size = 0;
        if (is_bytes(value))
            add_point(&spans, arena, field, value->as.bytes, i);
        else if (!sk_codec_encode(&encoded, &field->column->codec, value, &unspellable))
            add_point(&spans, arena, field, sk_buf_slice(&encoded), i);
    }
    arena->failed |= encoded.failed;
    sk_buf_free(&encoded);
    return spans;
}

/* ---- Intervals ------------------------------------------------------------------------------- */

/* An edge among the spellings of a field: just below `bytes`, or just above. */
typedef struct spelt_edge {
    sk_slice bytes;
    bool above;
} spelt_edge;

/* A place among tails: just below `bytes`, or above them all. */
typedef struct bound {
    sk_slice bytes;
    bool top;
} bound;

static const bound BOTTOM = {0}, TOP = {.top = true};

/* False if the edge has no value, or one that the codec cannot place. */
static bool spell_edge(spelt_edge *out, sk_arena *arena, const sk_codec *codec, const sk_edge *edge)
{
    if (edge->side == SK_EDGE_TOP || sk_is_null(&edge->value)) return false;
    out->above = edge->side == SK_EDGE_ABOVE;
    if (is_bytes(&edge->value)) {
        out->bytes = edge->value.as.bytes;
        return true;
    }
    sk_buf encoded = {0};
    sk_value floor;
    bool spelt = sk_codec_encode_floor(&encoded, codec, &edge->value) &&
                 sk_codec_decode(&floor, codec, sk_buf_slice(&encoded));
    if (spelt) {
        out->bytes = sk_joined(arena, sk_buf_slice(&encoded), (sk_slice){0});
        out->above |= sk_value_compare(&floor, &edge->value) < 0;
    }
    arena->failed |= encoded.failed;
    sk_buf_free(&encoded);
    return spelt;
}

static bound bound_past(sk_arena *arena, sk_slice front, sk_slice back)
{
    sk_slice bytes = past_prefix(arena, front, back);
    return (bound){bytes, bytes.size == 0};
}

/* For a field whose tails are in order. */
static bound place_edge(sk_arena *arena, const sk_field *field, spelt_edge edge)
{
    if (!field->width)
        return (bound){edge.above ? just_after(arena, edge.bytes) : edge.bytes, false};
    if (edge.bytes.size < field->width + !edge.above) return (bound){edge.bytes, false};
    return bound_past(arena, sk_slice_head(edge.bytes, field->width), (sk_slice){0});
}

/* The end of the tails of values from `low` to `high`, for a field of varying width that more may
 * follow. A value that is a prefix of `high` can have a tail above it: "a" is below "a1", but "a_"
 * is not. The shortest such value in the interval has the highest tail. */
static bound place_loose_end(sk_arena *arena, const sk_field *field, sk_slice low, spelt_edge high)
{
    uint8_t follower = field->ending == SK_ENDS_AT_SEPARATOR ? field->separator.data[0] : 0xff;
    const uint8_t *bytes = high.bytes.data;
    size_t size = 0;
    while (size < low.size && size < high.bytes.size && low.data[size] == bytes[size])
        size++;
    size += size < low.size; /* now of the shortest prefix that is not below `low` */
    while (size < high.bytes.size && follower < bytes[size])
        size++;
    if (size >= high.bytes.size + high.above) return (bound){high.bytes, false};
    return bound_past(arena, sk_slice_of(bytes, size), sk_slice_of(&follower, 1));
}

static void add_between(sk_spans *spans, bound start, bound end)
{
    if (start.top || (!end.top && sk_slice_compare(start.bytes, end.bytes) >= 0)) return;
    spans->items[spans->count++] = (sk_span){{start.bytes, end.bytes}, SK_SPAN_BETWEEN, 0};
}

static void add_interval(sk_spans *spans, sk_arena *arena, const sk_field *field,
                         const sk_interval *interval)
{
    const sk_codec *codec = &field->column->codec;
    sk_byte_order order = sk_field_order(field);
    spelt_edge low = {0}, high = {0};
    bool has_low = spell_edge(&low, arena, codec, &interval->low);
    bool has_high = spell_edge(&high, arena, codec, &interval->high);
    if (order == SK_UNORDERED) {
        bound end = has_high ? place_loose_end(arena, field, low.bytes, high) : TOP;
        add_between(spans, (bound){low.bytes, false}, end);
        return;
    }

    /* Two's complement runs from 0x80 to the top, and on from the bottom to 0x80. */
    bool by_sign = order == SK_ORDERED_BY_SIGN;
    bound sign = {sk_slice_str("\x80"), false};
    bound start = has_low ? place_edge(arena, field, low) : by_sign ? sign : BOTTOM;
    bound end = has_high ? place_edge(arena, field, high) : by_sign ? sign : TOP;
    if (by_sign && (!has_low || interval->low.value.as.integer < 0) &&
        (!has_high || interval->high.value.as.integer >= 0)) {
        add_between(spans, start, TOP);
        start = BOTTOM;
    }
    add_between(spans, start, end);
}

sk_spans sk_spans_of_intervals(sk_arena *arena, const sk_field *field, sk_ranges allowed)
{
    /* Only one interval can hold both signs. */
    sk_spans spans = {sk_arena_alloc(arena, (allowed.count + 1) * sizeof(sk_span)), 0};
    for (size_t i = 0; spans.items && !arena->failed && i < allowed.count; i++)
        add_interval(&spans, arena, field, &allowed.intervals[i]);
    return spans;
}
