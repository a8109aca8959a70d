#include "query/sort.h"

#include <stdlib.h>

#include "core/keycode.h"
#include "query/heap.h"

enum { MEMORY = 64 << 20, MAX_KEPT = 10000 };

static void forget_best(sk_row_sort *sort)
{
    for (size_t i = 0; i < sort->best_count; i++)
        sk_buf_free(&sort->best[i]);
    free(sort->best);
    sort->best = NULL;
    sort->best_count = 0;
}

sk_status sk_row_sort_start(sk_row_sort *sort, const sk_request *request, const char *folder,
                            uint64_t expected, sk_error *err)
{
    forget_best(sort);
    sort->request = request;
    sort->next = sort->count = sort->taken = 0;
    sort->keep = expected <= MAX_KEPT ? expected : 0;
    sort->dropped = false;
    if (sort->keep && !(sort->best = malloc(sort->keep * sizeof *sort->best)))
        return sk_no_memory(err);
    if (sort->sorter) {
        sk_sorter_clear(sort->sorter);
        return SIDEKEY_OK;
    }
    sort->row = sk_arena_new(request->arena, sk_value, request->table->column_count);
    return sort->row ? sk_sorter_open(&sort->sorter, MEMORY, folder, err) : sk_no_memory(err);
}

void sk_row_sort_close(sk_row_sort *sort)
{
    forget_best(sort);
    sk_sorter_close(sort->sorter);
    sk_buf_free(&sort->record);
    sk_arena_free(&sort->scratch);
    *sort = (sk_row_sort){0};
}

static bool is_above(const void *a, const void *b, const void *context)
{
    (void)context;
    return sk_slice_compare(sk_buf_slice(a), sk_buf_slice(b)) > 0;
}

/* Sets *admitted unless `keep` lower positions have been seen. */
static sk_status admit(bool *admitted, sk_row_sort *sort, sk_slice position, sk_error *err)
{
    bool full = sort->best_count == sort->keep;
    *admitted = !full || sk_slice_compare(position, sk_buf_slice(sort->best)) < 0;
    if (!*admitted) return SIDEKEY_OK;
    sk_buf *slot = full ? sort->best : &sort->best[sort->best_count++];
    if (!full) *slot = (sk_buf){0};
    sk_buf_clear(slot);
    sk_buf_add(slot, position);
    SK_TRY(sk_buf_check(slot, err));
    if (sort->best_count == sort->keep)
        for (size_t i = full ? 1 : sort->keep / 2; i-- > 0;)
            sk_sift_down(sort->best, sort->keep, sizeof(sk_buf), i, &(sk_buf){0}, is_above, NULL);
    return SIDEKEY_OK;
}

/* A record is the row key and then the wanted values, under the row's position. */
sk_status sk_row_sort_add(sk_row_sort *sort, sk_slice position, const sk_value *row, sk_slice key,
                          sk_error *err)
{
    bool admitted = true;
    if (sort->keep) SK_TRY(admit(&admitted, sort, position, err));
    sort->dropped |= !admitted;
    if (!admitted) return SIDEKEY_OK;

    const sk_table *table = sort->request->table;
    sk_buf_clear(&sort->record);
    sk_buf_add_sized(&sort->record, key);
    for (size_t i = 0; i < table->column_count; i++)
        if (sk_columns_has(&sort->request->wanted, i))
            sk_keycode_add(&sort->record, &row[i], table->columns[i].codec.type, false);
    SK_TRY(sk_buf_check(&sort->record, err));
    return sk_sorter_add(sort->sorter, position, sk_buf_slice(&sort->record), err);
}

sk_status sk_row_sort_next(sk_sorted *result, sk_row_sort *sort, sk_error *err)
{
    *result = SK_SORTED_SHORT;
    if (sort->dropped && sort->taken == sort->keep) return SIDEKEY_OK;
    if (!sort->taken) SK_TRY(sk_sorter_rewind(sort->sorter, err));
    if (sort->next == sort->count) {
        sort->next = 0;
        SK_TRY(sk_sorter_read(&sort->records, &sort->count, sort->sorter, err));
    }
    *result = sort->count ? SK_SORTED_ROW : SK_SORTED_END;
    if (!sort->count) return SIDEKEY_OK;

    const sk_table *table = sort->request->table;
    sk_record record = sort->records[sort->next++];
    sort->taken++;
    sort->position = record.key;
    sk_take_sized(&sort->key, &record.value);
    sk_arena_reset(&sort->scratch);
    for (size_t i = 0; i < table->column_count; i++)
        if (sk_columns_has(&sort->request->wanted, i))
            sk_keycode_take(&sort->row[i], &record.value, table->columns[i].codec.type, false,
                            &sort->scratch);
    return sort->scratch.failed ? sk_no_memory(err) : SIDEKEY_OK;
}
