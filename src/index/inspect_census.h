/* Sorts sampled cells into rows and columns, and tells columns from qualifiers that are data. */
#ifndef SK_INDEX_INSPECT_CENSUS_H
#define SK_INDEX_INSPECT_CENSUS_H

#include "store/cluster.h"

typedef struct sk_sampled_column {
    sk_cell_name name;
    const sk_slice *values, *rows; /* in the order of the rows */
    size_t count;
} sk_sampled_column;

typedef struct sk_census {
    const sk_slice *keys; /* rising */
    size_t key_count;
    const sk_sampled_column *columns; /* worth declaring, by family and qualifier */
    size_t column_count;
    const sk_sampled_column *others; /* likewise those that are not */
    size_t other_count;
} sk_census;

/* Sorts the cells, which may repeat, and overlooks stamps. The census borrows their bytes. */
sk_status sk_take_census(sk_census *census, sk_arena *arena, sk_raw_cell *cells, size_t count,
                         sk_error *err);

#endif
