#include "index/trail.h"

#include "core/cells.h"

enum { FORMAT = 1 };

void sk_trail_add_cells(sk_buf *out, const sk_planner *plan, size_t index, sk_slice row_key)
{
    size_t start = 0;
    for (const sk_index_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->index != index) continue;
        if (!start) {
            start = sk_cells_open(out);
            sk_buf_add_byte(out, FORMAT);
        }
        sk_buf_add_sized(out, sk_slice_head(step->key, step->key.size - row_key.size));
    }
    if (start) sk_cells_close(out, start);
}

sk_slice sk_trail_open(sk_slice cells)
{
    sk_slice cell;
    sk_cells_take(&cell, &cells);
    return cell.size && cell.data[0] == FORMAT ? sk_slice_skip(cell, 1) : (sk_slice){0};
}

bool sk_trail_take(sk_buf *key, sk_slice *list, sk_slice row_key)
{
    sk_slice head;
    if (!sk_take_sized(&head, list)) return false;
    key->size = 0;
    sk_buf_add(key, head);
    sk_buf_add(key, row_key);
    return true;
}
