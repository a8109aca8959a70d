#include "store/hbase/unpack.h"

#include <stdlib.h>

#include "core/cells.h"

#define GUEST_ATTRIBUTE "sidekey.guest"

typedef struct known_cell {
    sk_cell_name name;
    size_t number; /* or SK_STAMP_CELL */
} known_cell;

static int compare_names(const void *a, const void *b)
{
    return sk_compare_cell_names(a, b);
}

static sk_status select_cells(sk_unpacker *unpacker, sk_arena *arena, const sk_columns *only,
                              sk_error *err)
{
    sk_selection *selection = &unpacker->selection;
    ProtobufCBinaryData *names = sk_arena_new(arena, ProtobufCBinaryData, unpacker->known_count);
    selection->columns = sk_pb_list(&skpb__column__descriptor, unpacker->known_count, arena);
    if (!names || !selection->columns) return sk_no_memory(err);

    Skpb__Column *column = NULL;
    for (size_t i = 0; i < unpacker->known_count; i++) {
        const known_cell *cell = &unpacker->known[i];
        if (cell->number != SK_STAMP_CELL && !sk_columns_has(only, cell->number)) continue;
        if (!column || !sk_slice_equal(sk_pb_slice(column->family), cell->name.family)) {
            column = selection->columns[selection->count++];
            column->family = sk_pb_bytes(cell->name.family);
            column->qualifiers = names;
        }
        *names++ = sk_pb_bytes(cell->name.qualifier);
        column->n_qualifiers++;
    }
    return SIDEKEY_OK;
}

static sk_status set_attribute(sk_selection *selection, sk_arena *arena, const char *name,
                               sk_slice value, sk_error *err)
{
    selection->attribute = sk_pb_list(&skpb__named_bytes__descriptor, 1, arena);
    if (!selection->attribute) return sk_no_memory(err);
    selection->attribute[0]->name = (char *)name;
    SK_PB_SET(selection->attribute[0], value, sk_pb_bytes(value));
    return SIDEKEY_OK;
}

/* Without the attribute, the coprocessor would hide the family: see Guests.java. */
static sk_status select_guest(sk_unpacker *unpacker, sk_arena *arena, sk_error *err)
{
    sk_selection *selection = &unpacker->selection;
    selection->columns = sk_pb_list(&skpb__column__descriptor, 1, arena);
    if (!selection->columns) return sk_no_memory(err);
    selection->columns[selection->count++]->family = sk_pb_bytes(unpacker->table->cells[0].family);
    return set_attribute(selection, arena, GUEST_ATTRIBUTE, sk_slice_str("R"), err);
}

sk_status sk_unpacker_init(sk_unpacker *unpacker, sk_arena *arena, const sk_stored_table *table,
                           const sk_columns *only, bool history, sk_error *err)
{
    size_t count = table->cell_count;
    known_cell *known = sk_arena_new(arena, known_cell, count + 1);
    sk_slice *values = sk_arena_new(arena, sk_slice, count);
    if (!known || !values) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++)
        known[i] = (known_cell){table->cells[i], i};
    if (table->stamp_family.size)
        known[count++] =
            (known_cell){{table->stamp_family, sk_slice_str(SK_STAMP_QUALIFIER)}, SK_STAMP_CELL};
    qsort(known, count, sizeof *known, compare_names);

    *unpacker = (sk_unpacker){table, history, .known = known, count, values};
    if (table->guest) return select_guest(unpacker, arena, err);
    return only ? select_cells(unpacker, arena, only, err) : SIDEKEY_OK;
}

sk_status sk_unpacker_ask(sk_unpacker *unpacker, sk_arena *arena, sk_slice question, sk_error *err)
{
    unpacker->answers = question.size > 0;
    if (!unpacker->answers) return SIDEKEY_OK;
    return set_attribute(&unpacker->selection, arena, "sidekey", question, err);
}

/* Join.java has the attribute's format. The cells are not named in the scan itself: HBase would
 * answer a user who may read only those with no entries, and not with a refusal. */
sk_status sk_unpacker_join(sk_unpacker *unpacker, sk_arena *arena, const sk_get *join,
                           sk_error *err)
{
    if (!join) return SIDEKEY_OK;
    unpacker->joins = sk_arena_new(arena, sk_unpacker, 1);
    if (!unpacker->joins) return sk_no_memory(err);
    SK_TRY(sk_unpacker_init(unpacker->joins, arena, join->table, join->only, false, err));
    const sk_selection *cells = &unpacker->joins->selection;
    sk_buf asked = {0};
    sk_buf_add_byte(&asked, 'J');
    for (size_t i = 0; i < cells->count; i++)
        for (size_t j = 0; j < cells->columns[i]->n_qualifiers; j++) {
            sk_buf_add_sized32(&asked, sk_pb_slice(cells->columns[i]->family));
            sk_buf_add_sized32(&asked, sk_pb_slice(cells->columns[i]->qualifiers[j]));
        }
    sk_slice value = sk_arena_copy(arena, sk_buf_slice(&asked));
    bool failed = asked.failed || !value.data;
    sk_buf_free(&asked);
    return failed ? sk_no_memory(err)
                  : set_attribute(&unpacker->selection, arena, GUEST_ATTRIBUTE, value, err);
}

static bool is_from_coprocessor(const sk_raw_cell *cell)
{
    return sk_slice_equal(cell->name.family, sk_slice_str(SK_COPROCESSOR_FAMILY));
}

static sk_status unpack_answer(sk_row *row, sk_slice *block, sk_arena *arena, sk_error *err)
{
    sk_raw_cell cell;
    if (!sk_take_cell(&cell, block) || !is_from_coprocessor(&cell))
        return sk_fail(err, SIDEKEY_NOT_FOUND, "a region does not run Sidekey's coprocessor");
    *row = (sk_row){cell.row, sk_arena_copy(arena, cell.value), true};
    return row->cells.data ? SIDEKEY_OK : sk_no_memory(err);
}

/* Cells come in the order of `known`, so the one after the last found is tried first. */
static const known_cell *find_cell(const sk_unpacker *unpacker, const known_cell *likely,
                                   const sk_cell_name *name)
{
    if (likely < unpacker->known + unpacker->known_count && compare_names(name, likely) == 0)
        return likely;
    return bsearch(name, unpacker->known, unpacker->known_count, sizeof *likely, compare_names);
}

/* Packs the first `count` values, which hold `bytes`, and unsets them for the next row. */
static sk_slice pack_values(sk_slice *values, size_t count, size_t bytes, sk_arena *arena)
{
    enum { TAG_BYTES = 5 }; /* no cell outgrows a frame */
    uint8_t *start = sk_arena_alloc(arena, bytes + count * TAG_BYTES), *end = start;
    for (size_t i = 0; start && i < count; i++) {
        end += sk_store_varint(end, values[i].data ? values[i].size + SK_CELL_SET : SK_CELL_UNSET);
        if (values[i].data) end = mempcpy(end, values[i].data, values[i].size);
    }
    memset(values, 0, count * sizeof *values);
    return sk_slice_of(start, (size_t)(end - start));
}

static sk_status keep_history(sk_row *row, sk_row_history history, sk_arena *arena, sk_error *err)
{
    sk_row_history *kept = sk_arena_new(arena, sk_row_history, 1);
    history.stamp = sk_arena_copy(arena, history.stamp);
    if (!kept || !history.stamp.data) return sk_no_memory(err);
    *kept = history;
    row->history = kept;
    return SIDEKEY_OK;
}

/* Sets *joined to the value of the coprocessor's cell, if the row has one. */
static sk_status unpack_cells(sk_row *row, sk_slice *joined, sk_unpacker *unpacker, sk_slice *block,
                              sk_arena *arena, sk_error *err)
{
    size_t cell_count = unpacker->table->cell_count, used = 0, bytes = 0;
    int64_t *times = unpacker->history ? sk_arena_new(arena, int64_t, cell_count) : NULL;
    if (unpacker->history && !times) return sk_no_memory(err);
    sk_row_history history = {.times = times};
    const known_cell *likely = unpacker->known;
    sk_raw_cell cell;
    size_t before = block->size;

    *row = (sk_row){0};
    for (sk_slice rest = *block; sk_take_cell(&cell, &rest); *block = rest) {
        if (row->key.data && !sk_slice_equal(cell.row, row->key)) break;
        row->key = cell.row;
        history.newest = SK_MAX(history.newest, cell.time);
        const known_cell *known = find_cell(unpacker, likely, &cell.name);
        if (known) likely = known + 1;
        if (!known && is_from_coprocessor(&cell)) {
            *joined = cell.value;
        } else if (!known) {
            history.others = true;
        } else if (known->number == SK_STAMP_CELL) {
            history.stamp = cell.value;
        } else {
            unpacker->values[known->number] = cell.value;
            if (times) times[known->number] = cell.time;
            used = SK_MAX(used, known->number + 1);
            bytes += cell.value.size;
        }
    }
    if (unpacker->girth)
        unpacker->girth->largest_row = SK_MAX(unpacker->girth->largest_row, before - block->size);
    bool stamped_live = history.stamp.size && history.stamp.data[0] == SK_STAMP_LIVE;
    row->exists = used || history.others || stamped_live;
    row->cells = pack_values(unpacker->values, used, bytes, arena);
    if (!row->cells.data) return sk_no_memory(err);
    return unpacker->history ? keep_history(row, history, arena, err) : SIDEKEY_OK;
}

sk_status sk_unpack_row(sk_row *row, sk_unpacker *unpacker, sk_slice *block, sk_arena *arena,
                        sk_error *err)
{
    if (unpacker->answers) return unpack_answer(row, block, arena, err);
    sk_slice joined = {0}, ignored;
    SK_TRY(unpack_cells(row, &joined, unpacker, block, arena, err));
    if (!joined.data || !unpacker->joins) return SIDEKEY_OK;
    sk_row *named = sk_arena_new(arena, sk_row, 1);
    row->joined = named;
    return named ? unpack_cells(named, &ignored, unpacker->joins, &joined, arena, err)
                 : sk_no_memory(err);
}
