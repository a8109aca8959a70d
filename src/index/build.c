#include "index/build.h"

#include <inttypes.h>
#include <stdio.h>

#include "index/finding.h"
#include "index/sweep.h"
#include "index/writeset.h"

typedef struct builder {
    sk_writeset set;
    uint64_t bad_values;
    sidekey_finding first_bad;
    sk_arena arena;
} builder;

static void count_bad_values(builder *self, const sk_row *row, const sk_planner *plan)
{
    if (!self->bad_values) {
        size_t column = 0;
        while (!sk_columns_has(&plan->bad, column))
            column++;
        self->first_bad = sk_find_bad_value(&self->arena, plan->table, column, row);
    }
    self->bad_values += plan->bad_count;
}

static sk_status add_row(void *context, const sk_row *row, const sk_planner *plan, sk_error *err)
{
    builder *self = context;
    if (plan->bad_count) count_bad_values(self, row, plan);
    return sk_writeset_add_plan(&self->set, plan, err);
}

sk_status sk_build_locked(const sk_view *view, const sk_index *index, sk_error *err)
{
    char subject[SK_MAX_NAME + 8];
    snprintf(subject, sizeof subject, "build %s", index->name);
    builder self = {0};
    sk_sweep sweep = {
        .view = view, .subject = subject, .only = index, .visit = add_row, .context = &self};
    sk_status status = sk_writeset_init(&self.set, view, err);
    if (!status) status = sk_sweep_run(&sweep, err);
    if (!status) status = sk_writeset_apply_entries(&self.set, subject, err);
    if (!status && self.bad_values && !self.arena.failed)
        sk_db_notice(view->db,
                     "index %s: %" PRIu64 " bad value%s read as NULL (verify lists all); "
                     "the first is column %s of row '%s': %s",
                     index->name, self.bad_values, self.bad_values == 1 ? "" : "s",
                     self.first_bad.subject, self.first_bad.key, self.first_bad.detail);
    sk_writeset_free(&self.set);
    sk_arena_free(&self.arena);
    return status;
}
