#include "server/hook.h"

#include "catalog/record.h"
#include "core/entry.h"
#include "core/note.h"
#include "core/versions.h"

/* No floor is higher, so that there are always versions left above it. */
#define HIGHEST_FLOOR (INT64_C(1) << 62)

/* What a room starts with. The rest of it holds what this points to. */
typedef struct compiled {
    const struct compiled *self; /* set last, so it shows a room that is whole and has not moved */
    sk_table table;
    uint8_t places[SK_MAX_INDEXES]; /* of each index in the summary */
} compiled;

enum { ALIGNMENT = 16 }; /* an arena's */
_Static_assert(sizeof(compiled) + 2 * ALIGNMENT <= SK_HOOK_LEAST_ROOM, "the least room is enough");

static size_t padding_of(const void *room)
{
    return -(uintptr_t)room % ALIGNMENT;
}

static sk_status open_room(const compiled **head, const void *room, sk_error *err)
{
    *head = (const compiled *)((const uint8_t *)room + padding_of(room));
    if ((*head)->self == *head) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "the room holds no definition");
}

static sk_status start_planner(sk_planner *planner, const sk_table *table, sk_error *err)
{
    sk_status status = sk_planner_init(planner, table, NULL, false, err);
    planner->mode = SK_MAINTENANCE_COPROCESSOR;
    return status;
}

/* ---- Compiling ------------------------------------------------------------------------------- */

static void add_index(sk_buf *summary, const sk_stored_table *table, const sk_index *index,
                      const sk_reliance *reliance)
{
    sk_buf_add_be(summary, 8, index->stored.id);
    sk_buf_add_sized32(summary, sk_slice_str(index->name));
    sk_buf_add_sized32(summary, sk_slice_str(index->stored.name));
    sk_buf_add_sized32(summary, sk_slice_str(index->journals ? index->journal.name : ""));
    sk_buf_add_sized32(summary, index->stored.cells[0].family);
    sk_buf_add_byte(summary, reliance->dense);
    size_t count = 0;
    for (size_t i = 0; i < table->cell_count; i++)
        count += sk_columns_has(&reliance->cells, i);
    sk_buf_add_be(summary, 4, count);
    for (size_t i = 0; i < table->cell_count; i++) {
        if (!sk_columns_has(&reliance->cells, i)) continue;
        sk_buf_add_sized32(summary, table->cells[i].family);
        sk_buf_add_sized32(summary, table->cells[i].qualifier);
    }
}

static sk_status summarize(sk_buf *summary, compiled *head, sk_error *err)
{
    const sk_table *table = &head->table;
    sk_planner planner;
    sk_status status = start_planner(&planner, table, err);
    if (!status) status = sk_planner_find_reliances(&planner, err);
    uint8_t place = 0;
    size_t count = 0;
    for (size_t i = 0; i < table->index_count; i++)
        count += sk_planner_covers(&planner, i);
    sk_buf_add_be(summary, 4, count);
    for (size_t i = 0; !status && i < table->index_count; i++) {
        if (!sk_planner_covers(&planner, i)) continue;
        head->places[i] = place++;
        add_index(summary, &table->stored, &table->indexes[i], &planner.reliances[i]);
    }
    sk_planner_free(&planner);
    return status ? status : sk_buf_check(summary, err);
}

sk_status sk_hook_compile(sk_buf *summary, void *room, size_t room_size, sk_slice record,
                          sk_error *err)
{
    if (room_size < SK_HOOK_LEAST_ROOM) return SIDEKEY_OK;
    size_t padding = padding_of(room);
    sk_arena arena = {.next = (uint8_t *)room + padding,
                      .left = (room_size - padding) / ALIGNMENT * ALIGNMENT};
    compiled *head = sk_arena_new(&arena, compiled, 1);
    sk_status status = head ? sk_record_read(&head->table, &arena, record, err) : sk_no_memory(err);
    bool outgrown = arena.chunks;
    sk_arena_free(&arena);
    if (status || outgrown) return status;
    SK_TRY(summarize(summary, head, err));
    head->self = head;
    return SIDEKEY_OK;
}

/* ---- Planning -------------------------------------------------------------------------------- */

typedef struct row {
    sk_slice key, stored, written, note, other;
} row;

/* The item in hand. Its steps go straight to `out`, and its head is filled in after them. */
typedef struct item {
    const compiled *room;
    sk_planner *planner;
    sk_buf *out;
    enum sk_hook_verdict verdict;
    int64_t timestamp, floor;
    size_t step_count;
} item;

enum { ITEM_HEAD = 1 + 8 + 8 + 4 };

static sk_status malformed(const char *what, sk_error *err)
{
    return sk_fail(err, SIDEKEY_CORRUPT, "%s is malformed", what);
}

/* Adds the step that puts an entry with these packed cells or, with NULL, retires it. */
static void add_step(item *self, size_t index, sk_slice key, const sk_slice *cells)
{
    static const uint8_t PENDING[] = {SK_ENTRY_PENDING};
    sk_slice value = {0}, packed = cells ? *cells : value;
    bool hint = sk_entry_flags(packed);
    sk_cells_take(&value, &packed);

    enum sk_hook_settling settling = cells ? SK_HOOK_PUT : SK_HOOK_ERASE;
    if (hint || self->room->table.indexes[index].state == SK_INDEX_ANNOUNCING)
        settling = SK_HOOK_LEAVE;
    sk_buf_add_byte(self->out, self->room->places[index]);
    sk_buf_add_sized32(self->out, key);
    sk_buf_add_sized32(self->out, hint ? value : sk_slice_of(PENDING, sizeof PENDING));
    sk_buf_add_byte(self->out, (uint8_t)settling);
    sk_buf_add_sized32(self->out, settling == SK_HOOK_PUT ? value : (sk_slice){0});
    self->step_count++;
}

static sk_status read_list(sk_versions *out, item *self, sk_slice list, sk_error *err)
{
    return sk_versions_read(out, self->planner, list, (sk_slice){0}, NULL, err);
}

static sk_status foresee(item *self, const row *given, const sk_future *before,
                         const sk_versions *after, bool restate, sk_error *err)
{
    /* The index's table may have a TTL too, and no entry may expire before its row. */
    if (self->room->table.ttl_ms)
        self->floor = SK_MAX(self->floor, SK_MIN(after->newest_put, HIGHEST_FLOOR));
    return sk_plan_futures(self->planner, given->key, before, &after->future, restate, err);
}

static void add_planned_steps(item *self)
{
    for (size_t i = 0; i < self->planner->step_count; i++) {
        const sk_index_step *step = &self->planner->steps[i];
        if (step->key.size) add_step(self, step->index, step->key, &step->cells);
        if (step->retired.size) add_step(self, step->index, step->retired, NULL);
    }
}

static sk_status plan_write(item *self, const row *given, const sk_versions *stored,
                            const int64_t *restamp, sk_error *err)
{
    sk_versions after;
    SK_TRY(sk_versions_read(&after, self->planner, given->stored, given->written, restamp, err));
    SK_TRY(foresee(self, given, &stored->future, &after, false, err));
    add_planned_steps(self);
    return SIDEKEY_OK;
}

static sk_status plan_own_write(item *self, const row *given, const sk_versions *stored,
                                sk_slice note, sk_error *err)
{
    uint64_t guard;
    if (!sk_take_be(&guard, &note, 8) || note.size) return malformed("a write's note", err);
    sk_versions seen, written;
    SK_TRY(read_list(&seen, self, given->other, err));
    sk_row_state now = seen.future.likely;
    if (sk_guard_of(now.exists, now.cells, SK_MAX(seen.newest_put, 0)) != guard) {
        self->verdict = SK_HOOK_ROW_CHANGED;
        return SIDEKEY_OK;
    }
    SK_TRY(read_list(&written, self, given->written, err));
    int64_t times[] = {written.newest_put, written.newest_marker, stored->newest_put,
                       stored->newest_marker + (stored->newest_marker < INT64_MAX)};
    for (size_t i = 0; i < SK_COUNT(times); i++)
        self->timestamp = SK_MAX(self->timestamp, times[i]);
    return plan_write(self, given, stored, &self->timestamp, err);
}

static sk_status plan_repair(item *self, const row *given, const sk_versions *stored, sk_slice note,
                             sk_error *err)
{
    const sk_table *table = &self->room->table;
    uint64_t floor, id;
    if (!sk_take_be(&floor, &note, 8)) return malformed("a repair's note", err);
    self->floor = (int64_t)(floor & ~SK_NOTE_PROMOTES);
    self->planner->in_full = floor & SK_NOTE_PROMOTES;
    SK_TRY(foresee(self, given, &SK_NO_FUTURE, stored, false, err));
    for (sk_slice key; note.size;) {
        if (!sk_take_be(&id, &note, 8) || !sk_take_sized32(&key, &note) || !key.size)
            return malformed("a repair's note", err);
        const sk_index *index = sk_table_find_maintained(table, id);
        if (!index || !sk_index_is_coprocessed(index)) continue;
        size_t number = (size_t)(index - table->indexes);
        add_step(self, number, key, sk_planned_cells(self->planner, number, key));
    }
    return SIDEKEY_OK;
}

static sk_status plan_catch_up(item *self, const row *given, const sk_versions *stored,
                               sk_slice note, sk_error *err)
{
    if (note.size) return malformed("a catch-up's note", err);
    sk_versions before;
    SK_TRY(read_list(&before, self, given->other, err));
    SK_TRY(foresee(self, given, &before.future, stored, true, err));
    add_planned_steps(self);
    return SIDEKEY_OK;
}

static sk_status plan_row(item *self, const row *given, sk_error *err)
{
    sk_versions stored;
    sk_arena_reset(&self->planner->kept);
    self->planner->in_full = false;
    SK_TRY(read_list(&stored, self, given->stored, err));
    if (!given->note.size) return plan_write(self, given, &stored, NULL, err);
    sk_slice note = sk_slice_skip(given->note, 1);
    switch (given->note.data[0]) {
    case SK_NOTE_WRITE: return plan_own_write(self, given, &stored, note, err);
    case SK_NOTE_REPAIR: return plan_repair(self, given, &stored, note, err);
    case SK_NOTE_LOAD: return plan_catch_up(self, given, &stored, note, err);
    default:
        return sk_fail(err, SIDEKEY_CORRUPT,
                       "a write's note is of a kind that this coprocessor does not know");
    }
}

static sk_status add_item(item self, sk_slice *rows, sk_error *err)
{
    row given;
    sk_slice *parts[] = {&given.key, &given.stored, &given.written, &given.note, &given.other};
    for (size_t i = 0; i < SK_COUNT(parts); i++)
        if (!sk_take_sized32(parts[i], rows)) return malformed("the list of rows", err);

    size_t start = self.out->size;
    if (!sk_buf_extend(self.out, ITEM_HEAD)) return sk_no_memory(err);
    sk_status status = plan_row(&self, &given, err);
    if (status == SIDEKEY_LIMIT)
        self.verdict = SK_HOOK_TOO_MANY_PROSPECTS; /* found before any step is added */
    else if (status)
        return status;
    uint8_t *head = self.out->data + start;
    head[0] = (uint8_t)self.verdict;
    sk_store_be(head + 1, 8, (uint64_t)self.timestamp);
    sk_store_be(head + 9, 8, (uint64_t)self.floor);
    sk_store_be(head + 17, 4, self.step_count);
    return sk_buf_check(self.out, err);
}

sk_status sk_hook_plan(sk_buf *plan, const void *room, sk_slice rows, sk_error *err)
{
    const compiled *head;
    SK_TRY(open_room(&head, room, err));
    sk_planner planner;
    sk_status status = start_planner(&planner, &head->table, err);
    while (!status && rows.size)
        status = add_item((item){head, &planner, plan}, &rows, err);
    sk_planner_free(&planner);
    return status;
}

/* ---- Joining --------------------------------------------------------------------------------- */

sk_status sk_hook_name_rows(sk_buf *row_keys, const void *room, sk_slice entries, sk_error *err)
{
    const compiled *head;
    uint64_t id;
    SK_TRY(open_room(&head, room, err));
    const sk_index *index =
        sk_take_be(&id, &entries, 8) ? sk_table_find_maintained(&head->table, id) : NULL;
    if (!index) return sk_fail(err, SIDEKEY_NOT_FOUND, "the entries are of no known index");
    for (sk_slice key; entries.size;) {
        sk_entry entry;
        if (!sk_take_sized32(&key, &entries)) return malformed("the list of entries", err);
        bool whole = sk_entry_parse_key(&entry, &head->table, index, key);
        sk_buf_add_sized32(row_keys, whole ? entry.row_key : (sk_slice){0});
    }
    return sk_buf_check(row_keys, err);
}
