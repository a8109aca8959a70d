#include "index/beacon.h"

#include <stdlib.h>

#include "catalog/reach.h"
#include "core/cells.h"
#include "store/cluster.h"

#define PREFIX "_sk_beacon\x01"

enum { PREFIX_SIZE = sizeof PREFIX - 1, QUALIFIER_SIZE = PREFIX_SIZE + 16, MS_PER_REGION = 2 };

/* Just behind the region's start, which is often a row of the user's. */
static sk_slice row_in(sk_key_range region, sk_arena *arena)
{
    sk_slice key = sk_arena_copy(arena, region.start), next = sk_slice_of(key.data, key.size + 1);
    bool fits = key.data && next.size <= SK_MAX_ROW_KEY && !sk_slice_equal(next, region.end);
    return fits ? next : key; /* the arena's copy ends in a zero */
}

sk_status sk_beacon_rows_find(sk_beacon_rows *rows, sk_arena *arena, const sk_view *view,
                              sk_error *err)
{
    const sk_key_range *regions;
    size_t count;
    SK_TRY(view->session->ops->cluster->regions(&regions, &count, arena, view->session,
                                                view->table->stored.name, err));
    sk_slice *keys = sk_arena_new(arena, sk_slice, count);
    *rows = (sk_beacon_rows){keys};
    for (size_t i = 0; keys && i < count; i++) {
        keys[rows->count] = row_in(regions[i], arena);
        rows->count += keys[rows->count].size > 0; /* else the region can hold no row at all */
    }
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Any family that a fed index follows is replicated. */
static sk_status find_family(sk_slice *family, const sk_table *table, sk_error *err)
{
    *family = table->stored.stamp_family;
    for (const sk_index *index = table->indexes; index < table->indexes + table->index_count;
         index++) {
        if (!sk_index_is_fed(index)) continue;
        sk_reach reach;
        SK_TRY(sk_reach_find(&reach, table, index, err));
        for (size_t i = 0; i < table->stored.cell_count; i++)
            if (sk_columns_has(&reach.cells, i)) *family = table->stored.cells[i].family;
        break;
    }
    return SIDEKEY_OK;
}

sk_status sk_beacons_send(const sk_view *view, sk_beacon_rows rows, int64_t ticket,
                          uint64_t send_by, sk_error *err)
{
    static const uint8_t ERASED[] = {SK_CELL_ERASED};
    if (!rows.count) return SIDEKEY_OK;
    uint8_t qualifier[QUALIFIER_SIZE] = PREFIX;
    sk_store_be(qualifier + PREFIX_SIZE, 8, view->table->stored.id);
    sk_store_be(qualifier + PREFIX_SIZE + 8, 8, (uint64_t)ticket);
    sk_cell_name column = {.qualifier = sk_slice_of(qualifier, sizeof qualifier)};
    SK_TRY(find_family(&column.family, view->table, err));

    sk_stored_table table = {view->table->stored.name, view->table->stored.id, &column, 1};
    sk_write write = {&table, calloc(rows.count, sizeof(sk_mutation)), rows.count, send_by};
    if (!write.mutations) return sk_no_memory(err);
    for (size_t i = 0; i < rows.count; i++)
        write.mutations[i] = (sk_mutation){
            .key = rows.keys[i], .cells = sk_slice_of(ERASED, sizeof ERASED), .fleeting = true};
    sk_status status = sk_mutate(view->session, &write, 1, err);
    free(write.mutations);
    /* A beacon changes no row, so no doubt hangs on it. */
    return status == SIDEKEY_OUTCOME_UNKNOWN ? err->status = SIDEKEY_UNAVAILABLE : status;
}

sk_status sk_await_logged_edits(const sk_view *view, sk_error *err)
{
    sk_arena arena = {0};
    sk_beacon_rows rows;
    sk_status status = sk_beacon_rows_find(&rows, &arena, view, err);
    if (!status) status = sk_beacons_send(view, rows, 0, 0, err);
    sk_arena_free(&arena);
    return status;
}

bool sk_beacon_parse(sk_beacon *beacon, sk_slice qualifier)
{
    if (qualifier.size != QUALIFIER_SIZE || !sk_slice_starts_with(qualifier, sk_slice_str(PREFIX)))
        return false;
    *beacon = (sk_beacon){sk_load_be(qualifier.data + PREFIX_SIZE, 8),
                          (int64_t)sk_load_be(qualifier.data + PREFIX_SIZE + 8, 8)};
    return true;
}

int64_t sk_beacon_period_ms(size_t regions)
{
    return SK_MAX(SK_LEAST_BEACON_PERIOD_MS, (int64_t)regions * MS_PER_REGION);
}
