#include "tables.h"

#include "core/cells.h"

/* ---- Tables ---------------------------------------------------------------------------------- */

static void add_family(sim_table *table, sk_slice name, int64_t ttl_ms)
{
    sk_family *family = table->families, *end = family + table->family_count;
    while (family < end && sk_slice_compare(sk_slice_str(family->name), name) < 0)
        family++;
    if (!name.size || (family < end && sk_slice_equal(sk_slice_str(family->name), name))) return;
    memmove(family + 1, family, (size_t)(end - family) * sizeof *family);
    *family = (sk_family){.name = world_escape(table->world, name),
                          .ttl_ms = ttl_ms,
                          .block_encoding = "ROW_INDEX_V1",
                          .compression = "NONE"};
    table->family_count++;
}

static int64_t ttl_of(const sim_table *table, sk_slice family)
{
    for (size_t i = 0; i < table->family_count; i++)
        if (sk_slice_equal(sk_slice_str(table->families[i].name), family))
            return table->families[i].ttl_ms;
    world_fail(table->world, "table %s has no family %.*s", table->name, SK_PRINT(family));
    return 0;
}

sim_table *table_create(sim_world *world, const sk_blueprint *blueprint)
{
    const sk_stored_table *shape = blueprint->table;
    sk_key_range *regions = world_new(world, sk_key_range, blueprint->split_count + 1);
    for (size_t i = 0; i < blueprint->split_count; i++)
        regions[i].end = regions[i + 1].start = world_copy(world, blueprint->splits[i]);

    sim_table *table = world_new(world, sim_table, 1);
    *table = (sim_table){.world = world,
                         .name = world_text(world, "%s", shape->name),
                         .index = blueprint->index,
                         .families = world_new(world, sk_family, shape->cell_count + 1),
                         .regions = regions,
                         .region_count = blueprint->split_count + 1};
    for (size_t i = 0; i < shape->cell_count; i++)
        add_family(table, shape->cells[i].family, blueprint->ttl_ms);
    add_family(table, shape->stamp_family, blueprint->ttl_ms);
    table_truncate(table);
    return table;
}

void table_truncate(sim_table *table)
{
    table->rows = NULL;
    table->incarnation = world_random(table->world) | 1;
}

/* ---- Reading --------------------------------------------------------------------------------- */

static int compare_names(sk_cell_name a, sk_cell_name b)
{
    int order = sk_slice_compare(a.family, b.family);
    return order ? order : sk_slice_compare(a.qualifier, b.qualifier);
}

static sk_cell_name name_of(const sk_stored_table *shape, size_t cell)
{
    if (cell != SK_STAMP_CELL) return shape->cells[cell];
    return (sk_cell_name){shape->stamp_family, sk_slice_str(SK_STAMP_QUALIFIER)};
}

const sim_row *table_row(const sim_table *table, sk_slice key)
{
    const sim_row *row = table->rows;
    while (row && !sk_slice_equal(row->key, key))
        row = row->next;
    return row;
}

const sim_row *table_next_row(const sim_table *table, sk_key_range range, const sk_slice *after,
                              bool reverse)
{
    const sim_row *found = NULL;
    for (const sim_row *row = table->rows; row && (reverse || !found); row = row->next) {
        if (range.end.size && sk_slice_compare(row->key, range.end) >= 0) break;
        if (sk_slice_compare(row->key, range.start) < 0) continue;
        if (!after || sk_slice_compare(row->key, *after) * (reverse ? -1 : 1) > 0) found = row;
    }
    return found;
}

static sk_slice copy(sk_arena *arena, sk_slice bytes)
{
    return sk_slice_of(must(sk_arena_copy(arena, bytes).data), bytes.size);
}

/* The number that the table gives this cell; cell_count if it does not name it. */
static size_t number_of(const sk_stored_table *shape, sk_cell_name name)
{
    if (!compare_names(name, name_of(shape, SK_STAMP_CELL))) return SK_STAMP_CELL;
    size_t number = 0;
    while (number < shape->cell_count && compare_names(name, shape->cells[number]))
        number++;
    return number;
}

static bool is_wanted(const sk_scan *options, size_t number)
{
    if (!options->only) return true;
    if (number == SK_STAMP_CELL) return options->history;
    return number < options->table->cell_count && sk_columns_has(options->only, number);
}

static sk_slice pack(sk_arena *arena, const sk_slice *values, size_t count)
{
    while (count && !values[count - 1].data)
        count--;
    sk_buf cells = {0};
    for (size_t i = 0; i < count; i++)
        if (values[i].data)
            sk_cells_add(&cells, values[i]);
        else
            sk_cells_add_empty(&cells, SK_CELL_UNSET);
    must(cells.failed ? NULL : &cells);
    sk_slice packed = copy(arena, sk_buf_slice(&cells));
    sk_buf_free(&cells);
    return packed;
}

void table_read(sk_row *out, sk_arena *arena, const sim_row *row, const sk_scan *options)
{
    size_t count = options->table->cell_count;
    sk_slice *values = must(sk_arena_new(arena, sk_slice, count));
    int64_t *times = must(sk_arena_new(arena, int64_t, count));
    sk_row_history *history = must(sk_arena_new(arena, sk_row_history, 1));
    history->times = times;
    out->exists = false;
    for (const sim_cell *cell = row ? row->cells : NULL; cell; cell = cell->next) {
        size_t number = number_of(options->table, cell->name);
        if (!cell->time || cell->time < options->since || !is_wanted(options, number)) continue;
        history->newest = SK_MAX(history->newest, cell->time);
        out->exists |= number != SK_STAMP_CELL || cell->value.data[0] == SK_STAMP_LIVE;
        if (number == SK_STAMP_CELL) {
            history->stamp = copy(arena, cell->value);
        } else if (number == count) {
            history->others = true;
        } else {
            values[number] = cell->value;
            times[number] = cell->time;
        }
    }
    out->cells = pack(arena, values, count);
    out->history = options->history ? history : NULL;
}

/* ---- Writing --------------------------------------------------------------------------------- */

static sim_row *touch_row(sim_table *table, sk_slice key)
{
    sim_row **link = &table->rows;
    while (*link && sk_slice_compare((*link)->key, key) < 0)
        link = &(*link)->next;
    if (*link && sk_slice_equal((*link)->key, key)) return *link;
    sim_row *row = world_new(table->world, sim_row, 1);
    *row = (sim_row){.next = *link, .key = key};
    return *link = row;
}

static sim_cell *touch_cell(sim_table *table, sim_row *row, sk_cell_name name)
{
    sim_cell **link = &row->cells;
    while (*link && compare_names((*link)->name, name) < 0)
        link = &(*link)->next;
    if (*link && !compare_names((*link)->name, name)) return *link;
    sim_cell *cell = world_new(table->world, sim_cell, 1);
    cell->next = *link;
    cell->name = (sk_cell_name){world_copy(table->world, name.family),
                                world_copy(table->world, name.qualifier)};
    return *link = cell;
}

static void put(sim_table *table, sim_row *row, sk_cell_name name, sk_slice value, int64_t time,
                int64_t life_ms)
{
    int64_t ttl_ms = ttl_of(table, name.family);
    if (ttl_ms && (!life_ms || life_ms > ttl_ms)) life_ms = ttl_ms;
    int64_t expires = life_ms ? time + life_ms + 1 : 0;
    sim_cell *cell = touch_cell(table, row, name);
    if (time <= row->marker || time <= cell->marker || time < cell->time) return;
    cell->value = value;
    cell->time = expires && expires <= world_wall_ms(table->world) ? 0 : time;
    cell->expires = expires;
}

static void erase_cell(sim_cell *cell, int64_t time)
{
    cell->marker = SK_MAX(cell->marker, time);
    if (cell->time <= time) cell->time = 0;
}

static void erase_row(sim_row *row, int64_t time)
{
    row->marker = SK_MAX(row->marker, time);
    for (sim_cell *cell = row->cells; cell; cell = cell->next)
        if (cell->time <= time) cell->time = 0;
}

static bool holds(const sk_check *check, const sim_cell *cell)
{
    return sk_slice_equal(cell->time ? cell->value : (sk_slice){0},
                          check->absent ? (sk_slice){0} : check->bytes);
}

sk_write_outcome table_apply(sim_table *table, const sk_stored_table *shape,
                             const sk_mutation *mutation)
{
    sim_row *row = touch_row(table, mutation->key);
    const sk_check *check = mutation->check;
    if (check && !holds(check, touch_cell(table, row, name_of(shape, check->cell))))
        return SK_CONDITION_FAILED;

    int64_t time = mutation->version ? mutation->version : world_wall_ms(table->world);
    if (mutation->remove) erase_row(row, mutation->stamp.size ? time - 1 : time);
    sk_slice cells = mutation->remove ? (sk_slice){0} : mutation->cells, value;
    for (size_t i = 0; i < shape->cell_count; i++) {
        sk_cell_state state = sk_cells_take(&value, &cells);
        if (state == SK_CELL_SET) put(table, row, shape->cells[i], value, time, 0);
        if (state == SK_CELL_ERASED) erase_cell(touch_cell(table, row, shape->cells[i]), time);
    }
    if (mutation->stamp.size)
        put(table, row, name_of(shape, SK_STAMP_CELL), mutation->stamp, time,
            (int64_t)mutation->stamp_life_ms);
    return SK_APPLIED;
}

/* ---- Forgetting ------------------------------------------------------------------------------ */

void table_compact(sim_table *table, int64_t kept_ms)
{
    int64_t horizon = kept_ms ? world_wall_ms(table->world) - kept_ms : INT64_MAX;
    for (sim_row *row = table->rows; row; row = row->next) {
        if (row->marker < horizon) row->marker = 0;
        for (sim_cell *cell = row->cells; cell; cell = cell->next)
            if (cell->marker < horizon) cell->marker = 0;
    }
}

bool table_expire(sim_table *table)
{
    bool any = false;
    for (sim_row *row = table->rows; row; row = row->next)
        for (sim_cell *cell = row->cells; cell; cell = cell->next)
            if (cell->time && cell->expires && cell->expires <= world_wall_ms(table->world)) {
                cell->time = 0;
                any = true;
            }
    return any;
}
