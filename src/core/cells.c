#include "core/cells.h"

void sk_cells_apply(sk_buf *out, sk_slice row, sk_slice change)
{
    size_t end = out->size;
    while (row.size || change.size) {
        sk_slice before, after;
        sk_cell_state had = sk_cells_take(&before, &row);
        sk_cell_state has = sk_cells_take(&after, &change);
        if (has == SK_CELL_SET || (has == SK_CELL_UNSET && had == SK_CELL_SET)) {
            sk_cells_add(out, has == SK_CELL_SET ? after : before);
            end = out->size;
        } else {
            sk_cells_add_empty(out, SK_CELL_UNSET);
        }
    }
    out->size = end;
}
