/* The write plan for a table whose cells expire.
 *
 * Such a row changes with no write, and passes through a known series of states as its cells go. It
 * gets an entry under every key of that series. An entry that is the same in all of them is firm.
 * Any other is only ever a hint, so no reader has to know what time it is. */
#include "core/cells.h"
#include "core/entry.h"
#include "core/plan.h"

static const int64_t NEVER = INT64_MAX;

typedef struct outlook {
    sk_buf steps; /* sk_index_step: each entry once, with `key` and `cells` */
    sk_buf seen;  /* size_t: for each, the states in which it was exactly that */
    size_t states;
} outlook;

static int64_t expiry_of(const sk_table *table, sk_row_state row, size_t cell)
{
    int64_t end, ttl = table->ttl_ms[cell];
    return !ttl || __builtin_add_overflow(row.times[cell], ttl, &end) ? NEVER : end;
}

/* Adds the cells that outlive `time`, and returns when the first of them goes. */
static int64_t add_survivors(sk_buf *out, const sk_table *table, sk_row_state row, int64_t time)
{
    int64_t next = NEVER;
    size_t end = 0;
    for (size_t i = 0; row.cells.size; i++) {
        sk_slice bytes;
        if (sk_cells_take(&bytes, &row.cells) == SK_CELL_SET && expiry_of(table, row, i) > time) {
            sk_cells_add(out, bytes);
            end = out->size;
            next = SK_MIN(next, expiry_of(table, row, i));
        } else {
            sk_cells_add_empty(out, SK_CELL_UNSET);
        }
    }
    out->size = end;
    return next;
}

static size_t count_of(const outlook *self)
{
    return self->steps.size / sizeof(sk_index_step);
}

static sk_index_step *find(const outlook *self, const sk_index_step *wanted)
{
    sk_index_step *steps = (sk_index_step *)self->steps.data;
    for (size_t i = 0; i < count_of(self); i++)
        if (steps[i].index == wanted->index && sk_slice_equal(steps[i].key, wanted->key))
            return &steps[i];
    return NULL;
}

static sk_status add_state(outlook *self, sk_planner *planner, sk_slice key, sk_slice cells,
                           sk_error *err)
{
    SK_TRY(sk_plan_lasting(planner, key, (sk_row_state){0}, (sk_row_state){true, cells}, err));
    self->states++;
    for (size_t i = 0; i < planner->step_count; i++) {
        sk_index_step step = planner->steps[i];
        const sk_index_step *known = find(self, &step);
        if (known) {
            ((size_t *)self->seen.data)[known - (const sk_index_step *)self->steps.data] +=
                sk_slice_equal(known->cells, step.cells);
            continue;
        }
        step.key = sk_arena_copy(&planner->kept, step.key);
        step.cells = sk_arena_copy(&planner->kept, step.cells);
        sk_buf_add(&self->steps, sk_slice_of(&step, sizeof step));
        sk_buf_add(&self->seen, sk_slice_of(&(size_t){1}, sizeof(size_t)));
        if (self->steps.failed || self->seen.failed || planner->kept.failed)
            return sk_no_memory(err);
    }
    return SIDEKEY_OK;
}

static sk_status foresee(outlook *self, sk_planner *planner, sk_slice key, sk_row_state row,
                         sk_buf *cells, sk_error *err)
{
    if (!row.exists) return SIDEKEY_OK;
    for (int64_t time = INT64_MIN; time != NEVER;) {
        sk_buf_clear(cells);
        time = add_survivors(cells, planner->table, row, time);
        SK_TRY(sk_buf_check(cells, err));
        if (cells->size || row.lingers)
            SK_TRY(add_state(self, planner, key, sk_buf_slice(cells), err));
    }
    self->states += !cells->size; /* with no cell that stays for ever, the row may be gone */
    for (size_t i = 0; i < count_of(self); i++)
        if (((const size_t *)self->seen.data)[i] < self->states)
            ((sk_index_step *)self->steps.data)[i].cells = sk_entry_hint();
    return SIDEKEY_OK;
}

/* A hint is put again by every write, since its own life counts from the last. */
static sk_status compare(sk_planner *planner, const outlook *before, const outlook *after,
                         sk_error *err)
{
    sk_index_step *steps =
        sk_arena_new(&planner->kept, sk_index_step, count_of(before) + count_of(after));
    if (!steps) return sk_no_memory(err);
    planner->steps = steps;
    for (size_t i = 0; i < count_of(after); i++) {
        const sk_index_step *new = (const sk_index_step *)after->steps.data + i;
        const sk_index_step *old = find(before, new);
        if (!old || sk_entry_flags(new->cells) || !sk_slice_equal(old->cells, new->cells))
            *steps++ = *new;
    }
    for (size_t i = 0; i < count_of(before); i++) {
        const sk_index_step *old = (const sk_index_step *)before->steps.data + i;
        if (!find(after, old)) *steps++ = (sk_index_step){.index = old->index, .retired = old->key};
    }
    planner->step_count = (size_t)(steps - planner->steps);
    return SIDEKEY_OK;
}

sk_status sk_plan_expiring(sk_planner *planner, sk_slice row_key, sk_row_state before,
                           sk_row_state after, sk_error *err)
{
    outlook old = {0}, new = {0};
    sk_buf cells = {0};
    sk_arena_reset(&planner->kept);
    sk_status status = foresee(&old, planner, row_key, before, &cells, err);
    if (!status) status = foresee(&new, planner, row_key, after, &cells, err);
    /* Leaves the planner's values and bad values as those of the row now. */
    if (!status) status = sk_plan_lasting(planner, row_key, (sk_row_state){0}, after, err);
    if (!status) status = compare(planner, &old, &new, err);
    sk_buf *buffers[] = {&old.steps, &old.seen, &new.steps, &new.seen, &cells};
    for (size_t i = 0; i < SK_COUNT(buffers); i++)
        sk_buf_free(buffers[i]);
    return status;
}
