#include "core/plan.h"

#include "core/entry.h"

bool sk_planner_covers(const sk_planner *planner, size_t index)
{
    const sk_index *candidate = &planner->table->indexes[index];
    if (planner->mode && candidate->maintenance != planner->mode) return false;
    if (planner->only) return candidate == planner->only;
    return candidate->state != SK_INDEX_IDLE && !sk_index_is_search(candidate);
}

sk_status sk_planner_init(sk_planner *planner, const sk_table *table, const sk_index *only,
                          bool inspect, sk_error *err)
{
    *planner = (sk_planner){.table = table, .only = only};
    sk_columns inputs = {0};
    for (size_t i = 0; i < table->index_count; i++)
        if (sk_planner_covers(planner, i)) sk_columns_add_all(&inputs, &table->indexes[i].inputs);
    planner->decoder = sk_decoder_make(&planner->lasting, table, inspect ? NULL : &inputs, NULL);
    planner->before = sk_arena_new(&planner->lasting, sk_value, table->column_count);
    planner->after = sk_arena_new(&planner->lasting, sk_value, table->column_count);
    planner->one_each = sk_arena_new(&planner->lasting, sk_index_step, table->index_count);
    return planner->lasting.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

void sk_planner_free(sk_planner *planner)
{
    sk_arena_free(&planner->lasting);
    sk_arena_free(&planner->scratch);
    sk_arena_free(&planner->kept);
    sk_buf *buffers[] = {&planner->bytes, &planner->versions, &planner->packed,
                         &planner->old_outlook, &planner->new_outlook};
    for (size_t i = 0; i < SK_COUNT(buffers); i++)
        sk_buf_free(buffers[i]);
}

/* Adds a row's entry to the planner's bytes, and sets the sizes of its parts. */
static void add_entry(size_t *key_size, size_t *cells_size, sk_planner *planner,
                      const sk_index *index, const sk_value *row, sk_slice row_key)
{
    sk_buf *bytes = &planner->bytes;
    size_t start = bytes->size;
    sk_entry_add_key(bytes, planner->table, index, row, row_key);
    *key_size = bytes->size - start;
    sk_entry_add_cells(bytes, planner->table, index, row);
    *cells_size = bytes->size - start - *key_size;
}

/* Leaves the step's key, cells and retired key end to end in the planner's bytes, and sets only
 * their sizes, since the bytes may yet move. Returns whether the entry changes. */
static bool plan_index(sk_index_step *step, sk_planner *planner, sk_slice row_key, bool existed,
                       bool exists)
{
    const sk_index *index = &planner->table->indexes[step->index];
    sk_buf *bytes = &planner->bytes;
    size_t start = bytes->size, old_cells_size;
    if (exists && sk_entry_exists(index, planner->after))
        add_entry(&step->key.size, &step->cells.size, planner, index, planner->after, row_key);
    if (!existed || !sk_entry_exists(index, planner->before)) return step->key.size > 0;

    size_t middle = bytes->size;
    add_entry(&step->retired.size, &old_cells_size, planner, index, planner->before, row_key);
    if (bytes->failed) return false;
    sk_slice new = sk_slice_of(bytes->data + start, middle - start);
    sk_slice old = sk_slice_of(bytes->data + middle, bytes->size - middle);
    bool same_key =
        sk_slice_equal(sk_slice_head(new, step->key.size), sk_slice_head(old, step->retired.size));
    bool changes = !same_key || !sk_slice_equal(new, old);
    if (same_key) step->retired.size = 0;
    bytes->size = changes ? middle + step->retired.size : start;
    return changes;
}

sk_status sk_plan_in_full(sk_planner *planner, sk_slice row_key, sk_row_state before,
                          sk_row_state after, sk_error *err)
{
    if (planner->bad_count) planner->bad = (sk_columns){0};
    planner->steps = planner->one_each;
    planner->step_count = planner->bad_count = 0;
    sk_buf_clear(&planner->bytes);
    sk_arena_reset(&planner->scratch);
    if (before.exists)
        sk_row_decode(planner->before, NULL, &planner->decoder, row_key, before.cells,
                      &planner->scratch);
    if (after.exists)
        planner->bad_count = sk_row_decode(planner->after, &planner->bad, &planner->decoder,
                                           row_key, after.cells, &planner->scratch);

    for (size_t i = 0; i < planner->table->index_count; i++) {
        sk_index_step *step = &planner->steps[planner->step_count];
        *step = (sk_index_step){.index = i};
        if (sk_planner_covers(planner, i))
            planner->step_count += plan_index(step, planner, row_key, before.exists, after.exists);
    }
    if (planner->scratch.failed || planner->bytes.failed) return sk_no_memory(err);

    sk_slice bytes = sk_buf_slice(&planner->bytes);
    for (sk_index_step *step = planner->steps; step < planner->steps + planner->step_count;
         step++) {
        sk_take_bytes(&step->key, &bytes, step->key.size);
        sk_take_bytes(&step->cells, &bytes, step->cells.size);
        sk_take_bytes(&step->retired, &bytes, step->retired.size);
    }
    return SIDEKEY_OK;
}

void sk_plan_strip(sk_planner *planner)
{
    for (size_t i = 0; !planner->in_full && i < planner->step_count; i++) {
        sk_index_step *step = &planner->steps[i];
        if (sk_entry_is_promoted(&planner->table->indexes[step->index], step->cells))
            step->cells = sk_entry_bare();
    }
}

sk_status sk_plan_lasting(sk_planner *planner, sk_slice row_key, sk_row_state before,
                          sk_row_state after, sk_error *err)
{
    SK_TRY(sk_plan_in_full(planner, row_key, before, after, err));
    sk_plan_strip(planner);
    return SIDEKEY_OK;
}

const sk_slice *sk_planned_cells(const sk_planner *planner, size_t index, sk_slice key)
{
    for (size_t i = 0; i < planner->step_count; i++)
        if (planner->steps[i].index == index && sk_slice_equal(planner->steps[i].key, key))
            return &planner->steps[i].cells;
    return NULL;
}
