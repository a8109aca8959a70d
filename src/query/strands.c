#include "query/strands.h"

#include "catalog/journal.h"
#include "core/entry.h"
#include "core/keycode.h"
#include "core/local.h"
#include "core/rowkey_field.h"

static bool ends_after(sk_slice end, sk_slice key)
{
    return !end.size || sk_slice_compare(end, key) > 0;
}

/* Narrows a range to what it shares with another. Returns whether that is anything. */
static bool clip(sk_key_range *range, sk_key_range limits)
{
    if (sk_slice_compare(limits.start, range->start) > 0) range->start = limits.start;
    if (limits.end.size && ends_after(range->end, limits.end)) range->end = limits.end;
    return ends_after(range->end, range->start);
}

/* ---- The table's own key --------------------------------------------------------------------- */

/* Whether the plan's ranges rise, and one of them holds the key. */
static bool rise_through(const sk_key_plan *keys, sk_slice key)
{
    bool holds = false;
    for (const sk_key_range *range = keys->ranges; range < keys->ranges + keys->range_count;
         range++) {
        if (range > keys->ranges && sk_slice_compare(range->start, range[-1].start) < 0)
            return false;
        holds |= sk_slice_compare(range->start, key) <= 0 && ends_after(range->end, key);
    }
    return holds;
}

/* The keys that may follow a position. Where the order is not that of the keys' bytes, all may. */
static sk_key_range keys_after(const sk_path *path, const sk_request *request,
                               const sk_position *after)
{
    if (!after->bytes.size || path->sort != SK_SORT_NONE) return (sk_key_range){0};
    size_t lead = request->order.columns[sk_request_next_order(request, 0)].column;
    if (lead != SK_ROW_KEY && !(path->keys.ordered && rise_through(&path->keys, after->key)))
        return (sk_key_range){0};
    return path->backward ? (sk_key_range){.end = after->key} : (sk_key_range){.start = after->key};
}

/* A scan's ranges must rise, so a new strand starts wherever the plan's fall. */
static sk_status make_for_table(sk_strands *out, const sk_path *path, const sk_request *request,
                                const sk_position *after, sk_error *err)
{
    const sk_key_plan *keys = &path->keys;
    sk_key_range limits = keys_after(path, request, after);
    sk_key_range *ranges = sk_arena_alloc(request->arena, keys->range_count * sizeof *ranges);
    sk_strand *strands = sk_arena_alloc(request->arena, keys->range_count * sizeof *strands);
    if (!ranges || !strands) return sk_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < keys->range_count; i++) {
        *ranges = keys->ranges[i];
        if (!clip(ranges, limits)) continue;
        if (!count || sk_slice_compare(ranges->start, ranges[-1].start) < 0)
            strands[count++] = (sk_strand){.ranges = ranges};
        strands[count - 1].range_count++;
        ranges++;
    }
    for (size_t i = 0; path->backward && i < count / 2; i++) {
        sk_strand first = strands[i];
        strands[i] = strands[count - 1 - i];
        strands[count - 1 - i] = first;
    }
    out->table = &request->table->stored;
    out->exact_keys = keys->exact_keys;
    out->strands = strands;
    out->count = count;
    return SIDEKEY_OK;
}

/* ---- Indexes --------------------------------------------------------------------------------- */

enum { EVERY_BUCKET = -1 };

/* A range of entry keys, without their bucket. In a local index that is a prefix, and is numbered
 * by its place among the values of the first column. */
typedef struct span {
    sk_key_range range;
    int bucket;
} span;

/* Walks the combinations of the bound columns' values, in key order. A *group* is those that agree
 * on the columns before path->order_start; each group becomes one strand per bucket. */
typedef struct walker {
    const sk_path *path;
    const sk_request *request;
    const sk_position *after;
    sk_buf key;   /* the values of the columns being visited */
    sk_buf spans; /* of the current group */
    sk_buf strands;
    sk_buf lead; /* the bucket or prefix of the strand in hand */
    int bucket;
    sk_key_range limits; /* of the current group, from the position */
} walker;

static void add_value(walker *self, size_t depth, const sk_value *value)
{
    sk_key_column key = self->path->index->keys[depth];
    sk_keycode_add(&self->key, value, self->request->table->columns[key.column].codec.type,
                   key.descending);
}

/* The first entry key that starts with self->key or, with `past`, the first after all of those.
 * Entries hold at most `cut` bytes of it, so a longer key gives the bound that takes them all in:
 * which one that is depends on whether it is the `end` of a range. */
static sk_slice bound(walker *self, size_t cut, bool past, bool end)
{
    if (self->key.size > cut) past = end;
    sk_slice copy =
        sk_arena_copy(self->request->arena, sk_slice_head(sk_buf_slice(&self->key), cut));
    if (!past) return copy;
    sk_buf prefix = {.data = (uint8_t *)copy.data, .size = copy.size, .capacity = copy.size};
    sk_prefix_end(&prefix);
    return sk_buf_slice(&prefix);
}

static sk_slice edge_bound(walker *self, size_t depth, const sk_edge *edge, bool end)
{
    if (edge->side == SK_EDGE_TOP) return bound(self, SK_ENTRY_VALUES_MAX, end, end);
    size_t size = self->key.size;
    add_value(self, depth, &edge->value);
    bool past = (edge->side == SK_EDGE_ABOVE) != self->path->index->keys[depth].descending;
    sk_slice result = bound(self, SK_ENTRY_VALUES_MAX, past, end);
    self->key.size = size;
    return result;
}

/* Adds the entries that start with self->key and, if there is an interval, go on with one of its
 * values in the column at `depth`. */
static void add_span(walker *self, size_t depth, const sk_interval *interval)
{
    static const sk_edge OPEN = {.side = SK_EDGE_TOP};
    const sk_edge *first = &OPEN, *last = &OPEN;
    if (interval) {
        bool descending = self->path->index->keys[depth].descending;
        first = descending ? &interval->high : &interval->low;
        last = descending ? &interval->low : &interval->high;
    }
    span added = {{edge_bound(self, depth, first, false), edge_bound(self, depth, last, true)},
                  self->bucket};
    if (clip(&added.range, self->limits))
        sk_buf_add(&self->spans, sk_slice_of(&added, sizeof added));
}

static void open_group(walker *self)
{
    const sk_path *path = self->path;
    const sk_index *index = path->index;
    sk_buf_clear(&self->spans);
    if (!self->after->bytes.size || path->sort == SK_SORT_ALL) return;

    size_t size = self->key.size, cut = SK_ENTRY_VALUES_MAX;
    for (size_t i = path->order_start; i < path->order_end && i < index->key_count; i++) {
        const sk_value *constant = sk_request_constant(self->request, index->keys[i].column);
        add_value(self, i, constant ? constant : &self->after->row[index->keys[i].column]);
    }
    if (path->order_end > index->key_count && self->key.size <= cut) {
        sk_buf_add(&self->key, self->after->key);
        cut = SIZE_MAX;
    }
    sk_slice limit = bound(self, cut, path->backward, path->backward);
    self->limits = path->backward ? (sk_key_range){.end = limit} : (sk_key_range){.start = limit};
    self->key.size = size;
}

/* Returns false for a prefix that no row has. */
static bool find_lead(walker *self, unsigned bucket)
{
    const sk_request *request = self->request;
    const sk_index *index = self->path->index;
    self->lead.size = 0;
    if (sk_entry_salt_size(index)) sk_buf_add_byte(&self->lead, (uint8_t)bucket);
    if (!sk_index_is_local(index)) return true;
    const sk_interval *point = &request->allowed[index->keys[0].column]->intervals[bucket];
    sk_local_add_point(&self->lead, request->table, index, point, request->arena);
    return self->lead.size > 0;
}

static sk_key_range behind(sk_arena *arena, sk_slice lead, sk_key_range range)
{
    if (!lead.size) return range;
    sk_slice end = sk_joined(arena, lead, range.end);
    if (!range.end.size) end.size = sk_raise_prefix((uint8_t *)end.data, end.size);
    return (sk_key_range){sk_joined(arena, lead, range.start), end};
}

static void add_strand(walker *self, unsigned bucket)
{
    sk_arena *arena = self->request->arena;
    const span *spans = (const span *)self->spans.data;
    size_t span_count = self->spans.size / sizeof *spans, count = 0;
    for (size_t i = 0; i < span_count; i++)
        count += spans[i].bucket == EVERY_BUCKET || spans[i].bucket == (int)bucket;
    sk_key_range *ranges = count ? sk_arena_alloc(arena, count * sizeof *ranges) : NULL;
    if (!ranges || !find_lead(self, bucket)) return;

    count = 0;
    for (size_t i = 0; i < span_count; i++) {
        if (spans[i].bucket != EVERY_BUCKET && spans[i].bucket != (int)bucket) continue;
        sk_key_range range = behind(arena, sk_buf_slice(&self->lead), spans[i].range);
        if (count && ends_after(ranges[count - 1].end, range.start)) /* both were cut alike */
            ranges[count - 1].end = range.end;
        else
            ranges[count++] = range;
    }
    sk_strand strand = {ranges, count, self->lead.size + self->key.size};
    sk_buf_add(&self->strands, sk_slice_of(&strand, sizeof strand));
}

static void visit(walker *self, size_t depth)
{
    const sk_path *path = self->path;
    const sk_index *index = path->index;
    if (depth == path->order_start) open_group(self);
    if (depth == path->points && !path->ranged) {
        add_span(self, depth, NULL);
    } else {
        sk_key_column key = index->keys[depth];
        const sk_ranges *ranges = self->request->allowed[key.column];
        size_t size = self->key.size;
        for (size_t i = 0; i < ranges->count; i++) {
            const sk_interval *next =
                &ranges->intervals[key.descending ? ranges->count - 1 - i : i];
            if (depth == path->points) {
                add_span(self, depth, next);
                continue;
            }
            add_value(self, depth, &next->low.value);
            if (depth == 0 && index->buckets > 1 && index->salt == SK_SALT_COLUMN)
                self->bucket = sk_entry_bucket(index, sk_buf_slice(&self->key));
            if (depth == 0 && sk_index_is_local(index))
                self->bucket = (int)(next - ranges->intervals);
            visit(self, depth + 1);
            self->key.size = size;
        }
    }
    if (depth != path->order_start) return;
    self->key.failed |= self->spans.failed;
    size_t buckets = sk_index_is_local(index) ? self->request->allowed[index->keys[0].column]->count
                                              : index->buckets;
    for (unsigned bucket = 0; bucket < buckets; bucket++)
        add_strand(self, bucket);
}

static sk_status make_for_index(sk_strands *out, const sk_path *path, const sk_request *request,
                                const sk_position *after, sk_error *err)
{
    walker self = {.path = path, .request = request, .after = after, .bucket = EVERY_BUCKET};
    visit(&self, 0);
    out->table = &path->index->stored;
    if (sk_has_journal(path->index)) out->journaled = path->index;
    out->strands = (sk_strand *)sk_arena_copy(request->arena, sk_buf_slice(&self.strands)).data;
    out->count = self.strands.size / sizeof(sk_strand);
    out->merged = path->sort != SK_SORT_ALL && request->order.count;
    bool failed =
        self.key.failed || self.lead.failed || self.strands.failed || request->arena->failed;
    sk_buf_free(&self.key);
    sk_buf_free(&self.lead);
    sk_buf_free(&self.spans);
    sk_buf_free(&self.strands);
    return failed ? sk_no_memory(err) : SIDEKEY_OK;
}

sk_status sk_strands_make(sk_strands *out, const sk_path *path, const sk_request *request,
                          const sk_position *after, sk_error *err)
{
    *out = (sk_strands){.backward = path->backward};
    if (path->sort != SK_SORT_ALL && request->expected)
        out->expected = request->expected + (after->bytes.size > 0); /* the last page's last row */
    return (path->index ? make_for_index : make_for_table)(out, path, request, after, err);
}
