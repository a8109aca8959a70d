#include "query/hold.h"

#include <stdlib.h>

void sk_hold_free(sk_hold *hold)
{
    sk_arena_free(&hold->arena);
    sk_buf_free(&hold->rows);
    *hold = (sk_hold){0};
}

sk_status sk_hold_add(sk_hold *hold, const sk_request *request, sk_held_row row, sk_error *err)
{
    size_t count = request->table->column_count;
    sk_value *values = sk_arena_new(&hold->arena, sk_value, count);
    hold->bytes += count * sizeof *values + row.key.size;
    for (size_t i = 0; values && i < count; i++) {
        if (!sk_columns_has(&request->wanted, i)) continue;
        values[i] = row.values[i];
        if (values[i].kind != SIDEKEY_TEXT && values[i].kind != SIDEKEY_BLOB) continue;
        values[i].as.bytes = sk_arena_copy(&hold->arena, values[i].as.bytes);
        hold->bytes += values[i].as.bytes.size;
    }
    sk_held_row copy = {values, sk_arena_copy(&hold->arena, row.key)};
    sk_buf_add(&hold->rows, sk_slice_of(&copy, sizeof copy));
    return hold->arena.failed || hold->rows.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

sk_status sk_hold_fill(sk_hold *hold, sk_query *query, size_t count, sk_error *err)
{
    while (sk_hold_count(hold) < count && hold->bytes < SK_MOST_HELD_BYTES) {
        SK_TRY(sk_query_next(query, err));
        if (!query->row) break;
        SK_TRY(sk_hold_add(hold, &query->request, (sk_held_row){query->row, query->key}, err));
    }
    return SIDEKEY_OK;
}

static int compare_rows(const void *a, const void *b, void *column)
{
    const sk_held_row *left = a, *right = b;
    size_t number = *(const size_t *)column;
    int order = sk_value_compare(&left->values[number], &right->values[number]);
    return order ? order : sk_slice_compare(left->key, right->key);
}

void sk_hold_sort(sk_hold *hold, size_t column)
{
    size_t count = sk_hold_count(hold);
    if (count) qsort_r(sk_hold_first(hold), count, sizeof(sk_held_row), compare_rows, &column);
}

void sk_hold_find(const sk_held_row **first, const sk_held_row **end, const sk_hold *hold,
                  size_t column, const sk_value *value)
{
    const sk_held_row *rows = sk_hold_first(hold);
    size_t count = sk_hold_count(hold), low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sk_value_compare(&rows[middle].values[column], value) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t after = low;
    while (after < count && sk_value_compare(&rows[after].values[column], value) == 0)
        after++;
    *first = low < after ? rows + low : NULL;
    *end = low < after ? rows + after : NULL;
}
