#include "query/merge.h"

#include "query/heap.h"

#include "catalog/journal.h"

enum { BUFFERED_ROWS = 16384, LEAST_DEPTH = 16, MOST_DEPTH = 1024 };

typedef struct sk_lane {
    sk_reader *reader;
    size_t skip;
    sk_row *rows;
    size_t next, count;
} lane;

/* How many rows each of so many lanes may hold. */
static size_t share_of(size_t lanes)
{
    return SK_MIN(SK_MAX(BUFFERED_ROWS / lanes, LEAST_DEPTH), MOST_DEPTH);
}

static sk_status start(lane *self, sk_arena *arena, sk_session *session, const sk_strands *all,
                       const sk_strand *strand, sk_error *err)
{
    self->skip = strand->skip;
    size_t count = strand->range_count;
    if (!all->exact_keys) {
        sk_scan scan = {.table = all->table,
                        .ranges = strand->ranges,
                        .range_count = count,
                        .reverse = all->backward,
                        .expected = all->expected,
                        .only = all->only,
                        .bulk = all->bulk,
                        .join = all->join};
        if (all->journaled)
            return sk_journal_scan(&self->reader, session, all->journaled, &scan,
                                   share_of(all->count), err);
        return session->ops->scan(&self->reader, session, &scan, err);
    }
    sk_slice *keys = sk_arena_alloc(arena, count * sizeof *keys);
    if (!keys) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        keys[i] = strand->ranges[all->backward ? count - 1 - i : i].start;
    sk_get get = {.table = all->table, .keys = keys, .key_count = count, .only = all->only};
    return session->ops->get(&self->reader, session, &get, err);
}

sk_status sk_merge_open(sk_merge *merge, sk_arena *arena, sk_session *session,
                        const sk_strands *strands, sk_error *err)
{
    size_t count = strands->count;
    *merge = (sk_merge){.lanes = sk_arena_new(arena, lane, count), .backward = strands->backward};
    if (!merge->lanes) return sk_no_memory(err);
    merge->lane_count = count;
    if (strands->merged && count > 1) {
        size_t depth = share_of(count);
        merge->depth = strands->expected ? SK_MIN(strands->expected, depth) : depth;
        merge->heap = sk_arena_new(arena, lane *, count);
        for (size_t i = 0; i < count; i++)
            merge->lanes[i].rows = sk_arena_alloc(arena, merge->depth * sizeof(sk_row));
        if (arena->failed) return sk_no_memory(err);
    }
    for (size_t i = 0; i < count; i++)
        SK_TRY(start(&merge->lanes[i], arena, session, strands, &strands->strands[i], err));
    for (size_t i = 0; strands->journaled && i < count; i++)
        SK_TRY(sk_journal_proceed(merge->lanes[i].reader, err));
    return SIDEKEY_OK;
}

void sk_merge_close(sk_merge *merge)
{
    for (size_t i = 0; i < merge->lane_count; i++)
        sk_reader_close(merge->lanes[i].reader);
    *merge = (sk_merge){0};
}

static sk_status read_in_turn(sk_row *rows, size_t *count, size_t capacity, sk_merge *merge,
                              sk_error *err)
{
    for (; merge->turn < merge->lane_count; merge->turn++) {
        SK_TRY(sk_read(rows, count, capacity, merge->lanes[merge->turn].reader, err));
        if (*count) break;
    }
    return SIDEKEY_OK;
}

static bool precedes(const void *first, const void *second, const void *context)
{
    const sk_merge *merge = context;
    const lane *a = *(lane *const *)first, *b = *(lane *const *)second;
    int order = sk_slice_compare(sk_slice_skip(a->rows[a->next].key, a->skip),
                                 sk_slice_skip(b->rows[b->next].key, b->skip));
    return merge->backward ? order > 0 : order < 0;
}

static void settle(sk_merge *merge, size_t at)
{
    lane *spare;
    sk_sift_down(merge->heap, merge->live, sizeof spare, at, &spare, precedes, merge);
}

static sk_status refill(lane *self, size_t depth, sk_error *err)
{
    self->next = 0;
    return sk_read(self->rows, &self->count, depth, self->reader, err);
}

static sk_status prime(sk_merge *merge, sk_error *err)
{
    merge->primed = true;
    for (lane *each = merge->lanes; each < merge->lanes + merge->lane_count; each++) {
        SK_TRY(refill(each, merge->depth, err));
        if (each->count) merge->heap[merge->live++] = each;
    }
    for (size_t i = merge->live / 2; i-- > 0;)
        settle(merge, i);
    return SIDEKEY_OK;
}

/* A refill ends the life of that lane's rows, so a batch ends when a lane runs dry, and the lane
 * stays on top of the heap to be refilled by the next call. */
sk_status sk_merge_read(sk_row *rows, size_t *count, size_t capacity, sk_merge *merge,
                        sk_error *err)
{
    *count = 0;
    if (!merge->heap) return read_in_turn(rows, count, capacity, merge, err);
    if (!merge->primed) SK_TRY(prime(merge, err));
    lane **top = merge->heap;
    if (merge->live && (*top)->next == (*top)->count) {
        SK_TRY(refill(*top, merge->depth, err));
        if (!(*top)->count) *top = merge->heap[--merge->live];
        settle(merge, 0);
    }
    while (merge->live && *count < capacity) {
        rows[(*count)++] = (*top)->rows[(*top)->next++];
        if ((*top)->next == (*top)->count) break;
        settle(merge, 0);
    }
    return SIDEKEY_OK;
}
