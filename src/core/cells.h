/* The cells of one row, or of one change to it, packed in the order of the table's cell columns.
 *
 *     cell = varint 0                 unset: a row lacks it, a change leaves it alone
 *          | varint 1                 erased: only in a change
 *          | varint size + 2, bytes
 *
 * Cells past the end are unset. Rows travel between all layers in this form, and the embedded
 * store keeps them so. */
#ifndef SK_CORE_CELLS_H
#define SK_CORE_CELLS_H

#include "base/buf.h"

typedef enum sk_cell_state { SK_CELL_UNSET, SK_CELL_ERASED, SK_CELL_SET } sk_cell_state;

/* Takes the next cell off *cells. *bytes is empty unless the cell is set. */
static inline sk_cell_state sk_cells_take(sk_slice *bytes, sk_slice *cells)
{
    uint64_t tag;
    *bytes = (sk_slice){0};
    if (!sk_take_varint(&tag, cells)) return SK_CELL_UNSET;
    if (tag < SK_CELL_SET) return (sk_cell_state)tag;
    if (sk_take_bytes(bytes, cells, tag - SK_CELL_SET)) return SK_CELL_SET;
    cells->size = 0;
    return SK_CELL_UNSET;
}

static inline bool sk_cells_have(sk_slice cells, sk_cell_state state)
{
    for (sk_slice bytes; cells.size;)
        if (sk_cells_take(&bytes, &cells) == state) return true;
    return false;
}

static inline void sk_cells_add(sk_buf *cells, sk_slice bytes)
{
    sk_buf_add_varint(cells, bytes.size + SK_CELL_SET);
    sk_buf_add(cells, bytes);
}

/* Adds a cell that is unset or erased. */
static inline void sk_cells_add_empty(sk_buf *cells, sk_cell_state state)
{
    sk_buf_add_byte(cells, (uint8_t)state);
}

/* For a cell that is written piece by piece: open it, add its bytes, and close it with what opening
 * returned. Closing returns its size. */
static inline size_t sk_cells_open(sk_buf *cells)
{
    sk_buf_add_byte(cells, 0); /* room enough for the size of most cells */
    return cells->size;
}

size_t sk_cells_close(sk_buf *cells, size_t start);

/* Adds the cells of the row that `change` makes of `row`, without trailing unset ones. */
void sk_cells_apply(sk_buf *out, sk_slice row, sk_slice change);

/* Adds the least change that turns one row into the other. */
void sk_cells_diff(sk_buf *out, sk_slice before, sk_slice after);

#endif
