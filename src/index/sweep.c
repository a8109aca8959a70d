#include "index/sweep.h"

#include <stdlib.h>

#include "core/future.h"
#include "store/cluster.h"

enum { LANES = 8, MAX_RANGES = 256 };

sk_status sk_sweep_add_range(sk_sweep *sweep, sk_key_range range, sk_error *err)
{
    struct sk_sweep_range *ranges =
        realloc(sweep->ranges, (sweep->range_count + 1) * sizeof *ranges);
    if (!ranges) return sk_no_memory(err);
    sweep->ranges = ranges;
    struct sk_sweep_range *added = &ranges[sweep->range_count++];
    *added = (struct sk_sweep_range){0};
    sk_buf_add(&added->start, range.start);
    sk_buf_add(&added->end, range.end);
    sk_buf_add(&added->origin, range.start);
    return added->start.failed || added->end.failed || added->origin.failed ? sk_no_memory(err)
                                                                            : SIDEKEY_OK;
}

sk_status sk_sweep_cover(sk_sweep *sweep, sk_error *err)
{
    const sk_cluster_ops *cluster = sweep->session->ops->cluster;
    if (sweep->within) return sk_sweep_add_range(sweep, *sweep->within, err);
    if (!cluster) return sk_sweep_add_range(sweep, (sk_key_range){0}, err);
    sk_arena arena = {0};
    const sk_key_range *regions;
    size_t count = 0;
    sk_status status =
        cluster->regions(&regions, &count, &arena, sweep->session, sweep->scan.table->name, err);
    size_t each = count / MAX_RANGES + 1;
    for (size_t i = 0; !status && i < count; i += each)
        status = sk_sweep_add_range(
            sweep, (sk_key_range){regions[i].start, regions[SK_MIN(i + each, count) - 1].end}, err);
    sk_arena_free(&arena);
    return status;
}

sk_status sk_sweep_narrow(sk_sweep *sweep, sk_planner *planner, sk_error *err)
{
    const sk_table *table = planner->table;
    if (!planner->only || table->ttl_ms || sweep->scan.question.size) return SIDEKEY_OK;
    SK_TRY(sk_planner_find_reliances(planner, err));
    const sk_reliance *needs = &planner->reliances[planner->only - table->indexes];
    size_t needed = 0;
    for (size_t i = 0; i < table->stored.cell_count; i++)
        needed += sk_columns_has(&needs->cells, i);
    if (!needs->dense && needed && needed <= table->stored.cell_count / 2)
        sweep->scan.only = &needs->cells;
    return SIDEKEY_OK;
}

void sk_sweep_free(sk_sweep *sweep)
{
    for (size_t i = 0; i < sweep->range_count; i++) {
        sk_buf_free(&sweep->ranges[i].start);
        sk_buf_free(&sweep->ranges[i].end);
        sk_buf_free(&sweep->ranges[i].origin);
    }
    free(sweep->ranges);
}

/* One scan under way. The store reads ahead on each while another is being visited. */
typedef struct lane {
    sk_reader *reader; /* NULL if the lane is free */
    struct sk_sweep_range *range;
    sk_key_range keys;
    sk_buf start; /* as it was when the scan began */
} lane;

static sk_status open_lane(lane *self, sk_sweep *sweep, struct sk_sweep_range *range, sk_error *err)
{
    sk_buf_clear(&self->start);
    SK_ASSUME_DATA(range->start);
    sk_buf_add(&self->start, sk_buf_slice(&range->start));
    SK_TRY(sk_buf_check(&self->start, err));
    self->range = range;
    self->keys = (sk_key_range){sk_buf_slice(&self->start), sk_buf_slice(&range->end)};
    sk_scan scan = sweep->scan;
    scan.ranges = &self->keys;
    scan.range_count = 1;
    scan.bulk = true;
    return sweep->session->ops->scan(&self->reader, sweep->session, &scan, err);
}

static sk_status advance_lane(lane *self, sk_sweep *sweep, sk_row *rows, sk_error *err)
{
    size_t count;
    SK_TRY(sk_read(rows, &count, sk_pace_stride(sweep->pace, SK_SWEEP_BATCH), self->reader, err));
    if (!count) {
        self->range->done = true;
        sk_reader_close(self->reader);
        self->reader = NULL;
        return SIDEKEY_OK;
    }
    SK_TRY(sweep->visit(sweep->context, rows, count, err));
    sk_buf *start = &self->range->start;
    sk_buf_clear(start);
    sk_buf_add(start, rows[count - 1].key);
    sk_buf_add_byte(start, 0);
    SK_TRY(sk_buf_check(start, err));
    return sk_pace_advance(sweep->pace, count, err);
}

static sk_status run_lanes(lane *lanes, sk_sweep *sweep, sk_row *rows, sk_error *err)
{
    size_t started = 0;
    for (bool busy = true; busy;) {
        for (size_t i = 0; i < LANES && started < sweep->range_count; i++)
            if (!lanes[i].reader)
                SK_TRY(open_lane(&lanes[i], sweep, &sweep->ranges[started++], err));
        busy = started < sweep->range_count;
        for (size_t i = 0; i < LANES; i++) {
            if (lanes[i].reader) SK_TRY(advance_lane(&lanes[i], sweep, rows, err));
            busy |= lanes[i].reader != NULL;
        }
    }
    return SIDEKEY_OK;
}

/* It ends with its range at the latest, since a server that filters may return few rows of many. */
static sk_status run_stretch(lane *lanes, sk_sweep *sweep, sk_row *rows, sk_error *err)
{
    sk_stretch *stretch = sweep->pace->stretch;
    sk_slice position = sk_buf_slice(&stretch->position);
    struct sk_sweep_range *range = sweep->ranges;
    while (range->end.size && sk_slice_compare(sk_buf_slice(&range->end), position) <= 0)
        range++;
    sk_buf_clear(&range->start);
    sk_buf_add(&range->start, position);
    SK_TRY(sk_buf_check(&range->start, err));
    sweep->scan.expected = stretch->length;
    stretch->read = 0;
    SK_TRY(open_lane(lanes, sweep, range, err));
    for (uint64_t before = sweep->pace->done; lanes->reader && stretch->read < stretch->length;) {
        SK_TRY(advance_lane(lanes, sweep, rows, err));
        stretch->read = sweep->pace->done - before;
    }
    return sk_stretch_end_at(stretch, sk_buf_slice(range->done ? &range->end : &range->start),
                             sk_buf_slice(range->done ? &range->end : &range->origin), err);
}

typedef sk_status runner(lane *lanes, sk_sweep *sweep, sk_row *rows, sk_error *err);

static sk_status run_with(runner *run, sk_sweep *sweep, sk_error *err)
{
    lane lanes[LANES] = {0};
    sk_row *rows = malloc(SK_SWEEP_BATCH * sizeof *rows);
    sk_status status = rows ? run(lanes, sweep, rows, err) : sk_no_memory(err);
    for (size_t i = 0; i < LANES; i++) {
        sk_reader_close(lanes[i].reader);
        sk_buf_free(&lanes[i].start);
    }
    free(rows);
    return status;
}

sk_status sk_sweep_run(sk_sweep *sweep, sk_error *err)
{
    return run_with(run_lanes, sweep, err);
}

sk_status sk_sweep_table(sk_sweep *sweep, sk_error *err)
{
    sk_status status = sk_sweep_cover(sweep, err);
    if (!status) status = run_with(sweep->pace->stretch ? run_stretch : run_lanes, sweep, err);
    sk_sweep_free(sweep);
    return status;
}
