#include "index/inspect_census.h"

#include <stdlib.h>

enum {
    RARE_SHARE = 50,    /* a qualifier in fewer than one row in so many is rare */
    MOST_RARE = 32,     /* a family with more rare qualifiers uses them as data */
    MOST_COLUMNS = 900, /* with more than this, so does the table, ... */
    FEW_COLUMNS = 100,  /* ... and only so many are declared */
    LONGEST_QUALIFIER = 1024,
};

static int compare_names(const sk_cell_name *a, const sk_cell_name *b)
{
    int order = sk_slice_compare(a->family, b->family);
    return order ? order : sk_slice_compare(a->qualifier, b->qualifier);
}

static int by_row(const void *a, const void *b)
{
    return sk_slice_compare(((const sk_raw_cell *)a)->row, ((const sk_raw_cell *)b)->row);
}

static int by_name_and_row(const void *a, const void *b)
{
    int order = compare_names(&((const sk_raw_cell *)a)->name, &((const sk_raw_cell *)b)->name);
    return order ? order : by_row(a, b);
}

static int by_name(const void *a, const void *b)
{
    return compare_names(&((const sk_sampled_column *)a)->name,
                         &((const sk_sampled_column *)b)->name);
}

static int commonest_first(const void *a, const void *b)
{
    size_t x = ((const sk_sampled_column *)a)->count, y = ((const sk_sampled_column *)b)->count;
    return x == y ? by_name(a, b) : x < y ? 1 : -1;
}

static size_t drop_stamps(sk_raw_cell *cells, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!sk_slice_equal(cells[i].name.qualifier, sk_slice_str(SK_STAMP_QUALIFIER)))
            cells[kept++] = cells[i];
    return kept;
}

/* Each array has room for one item per cell. Returns how many columns there are. */
static size_t group(sk_sampled_column *columns, sk_slice *values, sk_slice *rows,
                    const sk_raw_cell *cells, size_t count)
{
    size_t found = 0;
    for (const sk_raw_cell *cell = cells; cell < cells + count; cell++) {
        if (cell == cells || compare_names(&cell[-1].name, &cell->name) != 0)
            columns[found++] = (sk_sampled_column){cell->name, values, rows};
        else if (by_row(cell - 1, cell) == 0)
            continue;
        *values++ = cell->value;
        *rows++ = cell->row;
        columns[found - 1].count++;
    }
    return found;
}

static bool is_rare(const sk_sampled_column *column, size_t rows)
{
    return column->count * RARE_SHARE < rows || (column->count == 1 && rows > 2);
}

/* Moves the columns worth declaring to the front, and returns how many they are. */
static size_t select_columns(sk_sampled_column *columns, size_t count, size_t rows)
{
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        size_t rare = 0;
        for (; end < count && sk_slice_equal(columns[end].name.family, columns[start].name.family);
             end++)
            rare += is_rare(&columns[end], rows);
        for (size_t i = start; i < end; i++) {
            sk_sampled_column column = columns[i];
            if (column.name.qualifier.size > LONGEST_QUALIFIER) continue;
            if (rare > MOST_RARE && is_rare(&column, rows)) continue;
            columns[i] = columns[kept];
            columns[kept++] = column;
        }
    }
    if (kept <= MOST_COLUMNS) return kept;
    qsort(columns, kept, sizeof *columns, commonest_first);
    return FEW_COLUMNS;
}

sk_status sk_take_census(sk_census *census, sk_arena *arena, sk_raw_cell *cells, size_t count,
                         sk_error *err)
{
    *census = (sk_census){0};
    count = drop_stamps(cells, count);
    if (!count) return SIDEKEY_OK;
    sk_slice *keys = sk_arena_new(arena, sk_slice, count);
    sk_slice *values = sk_arena_new(arena, sk_slice, count);
    sk_slice *rows = sk_arena_new(arena, sk_slice, count);
    sk_sampled_column *columns = sk_arena_new(arena, sk_sampled_column, count);
    if (!keys || !values || !rows || !columns) return sk_no_memory(err);

    qsort(cells, count, sizeof *cells, by_row);
    for (size_t i = 0; i < count; i++)
        if (!i || by_row(&cells[i - 1], &cells[i]) != 0) keys[census->key_count++] = cells[i].row;
    census->keys = keys;

    qsort(cells, count, sizeof *cells, by_name_and_row);
    size_t found = group(columns, values, rows, cells, count);
    size_t kept = select_columns(columns, found, census->key_count);
    qsort(columns, kept, sizeof *columns, by_name);
    qsort(columns + kept, found - kept, sizeof *columns, by_name);
    census->columns = columns;
    census->column_count = kept;
    census->others = columns + kept;
    census->other_count = found - kept;
    return SIDEKEY_OK;
}
