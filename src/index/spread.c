#include "index/spread.h"

#include "index/fleet.h"
#include "index/orders.h"
#include "index/staging.h"
#include "store/cluster.h"

typedef struct spreader {
    const sk_view *view;
    const sk_cluster_ops *cluster;
    sk_pace *pace;
    sk_orders orders;
    sk_arena arena;
    sk_buf inputs; /* of sk_slice */
    sk_buf scratch, news;
} spreader;

static spreader start(const sk_view *view, const sk_index *only, sk_pace *pace)
{
    spreader self = {view, view->session->ops->cluster, pace, {.table = view->table->name}};
    self.orders.plain.only = only ? only->stored.id : 0;
    self.orders.plain.print = sk_orders_print(view->table, only);
    self.orders.plain.begun = self.cluster->wall_ms(view->db->store);
    self.orders.plain.seed = self.cluster->random(view->db->store);
    return self;
}

static sk_status finish(spreader *self, sk_status status)
{
    sk_arena_free(&self->arena);
    sk_buf_free(&self->inputs);
    sk_buf_free(&self->scratch);
    sk_buf_free(&self->news);
    return status;
}

/* ---- Inputs ---------------------------------------------------------------------------------- */

static sk_status list_regions(const sk_key_range **regions, size_t *count, spreader *self,
                              const sk_index *index, sk_error *err)
{
    const sk_stored_table *table = index ? &index->stored : &self->view->table->stored;
    return self->cluster->regions(regions, count, &self->arena, self->view->session, table->name,
                                  err);
}

static size_t count_inputs(const spreader *self)
{
    return self->inputs.size / sizeof(sk_slice);
}

static void add_input(spreader *self, const sk_index *index, sk_key_range range)
{
    self->scratch.size = 0;
    sk_input_add(&self->scratch, self->view->table, index, range);
    sk_slice input = sk_arena_copy(&self->arena, sk_buf_slice(&self->scratch));
    sk_buf_add(&self->inputs, sk_slice_of(&input, sizeof input));
}

static void add_overlap(spreader *self, sk_key_range region, const struct sk_sweep_range *wanted)
{
    sk_slice start = sk_buf_slice(&wanted->start), end = sk_buf_slice(&wanted->end);
    if (sk_slice_compare(start, region.start) > 0) region.start = start;
    if (end.size && (!region.end.size || sk_slice_compare(end, region.end) < 0)) region.end = end;
    if (!region.end.size || sk_slice_compare(region.start, region.end) < 0)
        add_input(self, NULL, region);
}

static sk_status add_table(spreader *self, const sk_index *index, sk_error *err)
{
    const sk_key_range *regions;
    size_t count;
    SK_TRY(list_regions(&regions, &count, self, index, err));
    for (size_t i = 0; i < count; i++)
        add_input(self, index, regions[i]);
    return SIDEKEY_OK;
}

/* ---- Jobs ------------------------------------------------------------------------------------ */

static sk_status await(spreader *self, sk_fleet *fleet, sk_error *err)
{
    for (bool done = false; !done;) {
        SK_TRY(sk_pace_advance(self->pace, 0, err));
        SK_TRY(fleet->await(&done, &self->news, fleet, err));
    }
    return sk_buf_check(&self->news, err);
}

static sk_status run(sidekey_report *report, spreader *self, const char *step,
                     const sidekey_verify_options *options, sk_error *err)
{
    sk_fleet *fleet = self->view->db->fleet;
    self->scratch.size = 0;
    sk_orders_add(&self->scratch, &self->orders);
    sk_fleet_job job = {sk_arena_printf(&self->arena, "%s: %s", self->pace->subject, step),
                        sk_buf_slice(&self->scratch), (const sk_slice *)self->inputs.data,
                        count_inputs(self), self->orders.plain.part_count};
    if (self->arena.failed || self->scratch.failed || self->inputs.failed) return sk_no_memory(err);
    if (!job.input_count) return SIDEKEY_OK;
    sk_pace_begin(self->pace, step, 0, 0);
    SK_TRY(fleet->start(fleet, &job, err));
    sk_status status = await(self, fleet, err);
    if (!status)
        return sk_news_tell(report, self->view->db, options, sk_buf_slice(&self->news), err);
    fleet->cancel(fleet);
    return status;
}

static sk_status plan_build(spreader *self, const sk_sweep *sweep, const sk_index *index,
                            sk_error *err)
{
    const sk_key_range *regions;
    size_t count;
    SK_TRY(list_regions(&regions, &count, self, NULL, err));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < sweep->range_count; j++)
            add_overlap(self, regions[i], &sweep->ranges[j]);

    SK_TRY(list_regions(&regions, &count, self, index, err));
    sk_slice *starts = sk_arena_new(&self->arena, sk_slice, count);
    if (!starts) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        starts[i] = regions[i].start;
    self->orders.starts = starts;
    self->orders.plain.part_count = count;
    return SIDEKEY_OK;
}

static sk_status build(uint64_t *rows, spreader *self, sk_sweep *sweep, const sk_index *index,
                       sk_error *err)
{
    sidekey_report report = {0};
    const char *staging;
    SK_TRY(plan_build(self, sweep, index, err));
    SK_TRY(sk_staging_find(&staging, &self->arena, self->view->session, index, err));
    sk_status status = run(&report, self, "making entries", &(sidekey_verify_options){0}, err);
    sk_staging_remove(self->view->db->store, staging);
    SK_TRY(status);
    for (size_t i = 0; i < sweep->range_count; i++)
        sweep->ranges[i].done = true;
    *rows += report.rows;
    return SIDEKEY_OK;
}

sk_status sk_spread_build(uint64_t *rows, sk_sweep *sweep, const sk_view *view,
                          const sk_index *index, int64_t ticket, sk_error *err)
{
    spreader self = start(view, index, sweep->pace);
    self.orders.plain.builds = true;
    self.orders.plain.ticket = ticket;
    return finish(&self, build(rows, &self, sweep, index, err));
}

static sk_status verify(sidekey_report *report, spreader *self, const sk_index *only,
                        const sidekey_verify_options *options, sk_error *err)
{
    const sk_table *table = self->view->table;
    SK_TRY(add_table(self, NULL, err));
    self->orders.plain.part_count = count_inputs(self);
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_job_covers(only, &table->indexes[i]))
            SK_TRY(add_table(self, &table->indexes[i], err));
    return run(report, self, "comparing rows and entries", options, err);
}

sk_status sk_spread_verify(sidekey_report *report, const sk_view *view, const sk_index *only,
                           const sidekey_verify_options *options, sk_pace *pace, sk_error *err)
{
    spreader self = start(view, only, pace);
    self.orders.plain.repairs = options->repair;
    return finish(&self, verify(report, &self, only, options, err));
}
