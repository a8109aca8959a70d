#include "catalog/reach.h"

#include "core/future.h"

sk_status sk_reach_find(sk_reach *reach, const sk_table *table, const sk_index *index,
                        sk_error *err)
{
    sk_table alone = *table;
    alone.indexes = index;
    alone.index_count = 1;
    sk_planner planner;
    sk_status status = sk_planner_init(&planner, &alone, index, false, err);
    if (!status) status = sk_planner_find_reliances(&planner, err);
    if (!status) *reach = (sk_reach){planner.reliances->keyed, planner.reliances->dense};
    sk_planner_free(&planner);
    return status;
}

bool sk_reach_has(const sk_reach *reach, const sk_table *table, sk_cell_name name)
{
    for (size_t i = 0; !reach->all && i < table->stored.cell_count; i++) {
        const sk_cell_name *cell = &table->stored.cells[i];
        if (sk_columns_has(&reach->cells, i) && sk_slice_equal(cell->family, name.family) &&
            (!name.qualifier.size || sk_slice_equal(cell->qualifier, name.qualifier)))
            return true;
    }
    return reach->all;
}
