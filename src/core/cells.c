#include "core/cells.h"

size_t sk_cells_close(sk_buf *cells, size_t start)
{
    size_t size = cells->size - start;
    uint8_t tag[SK_VARINT_MAX];
    size_t extra = sk_store_varint(tag, size + SK_CELL_SET) - 1;
    if (cells->failed || !sk_buf_extend(cells, extra)) return 0;
    cells->data[start - 1] = tag[0];
    if (extra) {
        memmove(cells->data + start + extra, cells->data + start, size);
        memcpy(cells->data + start, tag + 1, extra);
    }
    return size;
}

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

void sk_cells_diff(sk_buf *out, sk_slice before, sk_slice after)
{
    while (before.size) {
        sk_slice old, new;
        bool had = sk_cells_take(&old, &before) == SK_CELL_SET;
        bool has = sk_cells_take(&new, &after) == SK_CELL_SET;
        if (has && !(had && sk_slice_equal(old, new)))
            sk_cells_add(out, new);
        else
            sk_cells_add_empty(out, had && !has ? SK_CELL_ERASED : SK_CELL_UNSET);
    }
    sk_buf_add(out, after);
}
