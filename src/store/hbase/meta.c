/* Reads hbase:meta. It has these rows for each table, in this order:
 *
 *     TABLE                       table:state    whether it is enabled
 *     TABLE,START KEY,ID.HASH.    info:regioninfo and info:server, for each region
 *
 * Its keys are ordered part by part, not as bytes. Every range here ends at or before "TABLE-",
 * which in both orders follows the table's rows and is not above any other table's. */
#include "store/hbase/unpack.h"

#include "core/cells.h"

enum {
    FIRST_LOOKUP_ROWS = 256, /* the first lookup in a table also caches this many from its start */
    PROBE_ROWS = 4,
};

enum { INFO_CELL, SERVER_CELL, STATE_CELL };
#define TEXT(literal)                                                                              \
    {                                                                                              \
        (const uint8_t *)(literal), sizeof(literal) - 1                                            \
    }
static const sk_cell_name meta_cells[] = {
    [INFO_CELL] = {TEXT("info"), TEXT("regioninfo")},
    [SERVER_CELL] = {TEXT("info"), TEXT("server")},
    [STATE_CELL] = {TEXT("table"), TEXT("state")},
};
static const sk_stored_table meta_table = {SK_META_TABLE, 0, meta_cells, SK_COUNT(meta_cells)};

/* ---- Rows ------------------------------------------------------------------------------------ */

typedef struct meta_row {
    bool exists;
    bool disabled; /* in the table's own row */
    bool live;     /* it is a region's, and one that has not been split: */
    sk_slice name;
    sk_key_range range;
    sk_slice server; /* empty if it has never had one */
} meta_row;

/* Reads one table's rows, up to or down from an end. */
typedef struct meta_reader {
    sk_arena arena;
    sk_buf end;
    sk_key_range range;
    sk_unpacker unpacker;
    sk_scanner *scanner;
    sk_slice cells;
} meta_reader;

/* The reader is zeroed but for `end`. */
static sk_status open_reader(meta_reader *reader, sk_hbase_session *session, const char *table,
                             sk_scan scan, uint64_t deadline, sk_error *err)
{
    const sk_columns all = {{(1 << SK_COUNT(meta_cells)) - 1}};
    SK_TRY(sk_buf_check(&reader->end, err));
    SK_TRY(sk_unpacker_init(&reader->unpacker, &reader->arena, &meta_table, &all, false, err));
    reader->range = (sk_key_range){sk_slice_str(table), sk_buf_slice(&reader->end)};
    scan.ranges = &reader->range;
    scan.range_count = 1;
    sk_scanner_spec spec = {SK_META_TABLE, scan, reader->unpacker.selection, deadline};
    return sk_scanner_open(&reader->scanner, session, &spec, err);
}

static void close_reader(meta_reader *reader)
{
    sk_scanner_close(reader->scanner);
    sk_buf_free(&reader->end);
    sk_arena_free(&reader->arena);
}

static sk_status decode_row(meta_row *row, sk_row raw, sk_arena *arena, sk_error *err)
{
    sk_slice info, state;
    *row = (meta_row){.exists = raw.exists, .name = raw.key};
    sk_cells_take(&info, &raw.cells);
    sk_cells_take(&row->server, &raw.cells);
    if (sk_cells_take(&state, &raw.cells) == SK_CELL_SET) {
        const Skpb__MetaState *table = sk_pb_unpack(&skpb__meta_state__descriptor, state, arena);
        if (!table) return sk_pb_failure(err, arena, SK_META_TABLE);
        row->disabled = table->state == SKPB__META_STATE__STATE__DISABLED ||
                        table->state == SKPB__META_STATE__STATE__DISABLING;
    }
    if (!info.size) return SIDEKEY_OK;
    const Skpb__RegionInfo *region =
        sk_pb_unpack_stored(&skpb__region_info__descriptor, info, arena);
    if (!region) return sk_pb_failure(err, arena, SK_META_TABLE);
    row->live = !region->split && !region->offline;
    row->range = (sk_key_range){sk_pb_slice(region->start_key), sk_pb_slice(region->end_key)};
    return SIDEKEY_OK;
}

/* The row does not exist at the end. Its name lives until the next read, the rest until closing. */
static sk_status read_row(meta_row *row, meta_reader *reader, sk_error *err)
{
    sk_row raw;
    if (!reader->cells.size) SK_TRY(sk_scanner_next(&reader->cells, reader->scanner, err));
    SK_TRY(sk_unpack_row(&raw, &reader->unpacker, &reader->cells, &reader->arena, err));
    return decode_row(row, raw, &reader->arena, err);
}

/* Caches the row's region if it has a server, and then returns it for the caller to release. */
static sk_status remember(sk_region **region, sk_hbase *store, const char *table,
                          const meta_row *row, sk_error *err)
{
    *region = NULL;
    if (!row->live || !row->server.size) return SIDEKEY_OK;
    *region = sk_region_new(table, row->name, row->range, row->server);
    if (!*region) return sk_no_memory(err);
    sk_region_cache_add(&store->regions, *region);
    return SIDEKEY_OK;
}

static sk_status no_such_table(const char *table, sk_error *err)
{
    return sk_fail(err, SIDEKEY_NOT_FOUND, "the HBase table %s does not exist", table);
}

/* ---- Locating -------------------------------------------------------------------------------- */

sk_region *sk_place_meta(sk_hbase *store, const char *server)
{
    sk_region *region = sk_region_new(SK_META_TABLE, sk_slice_str(SK_META_TABLE ",,1"),
                                      (sk_key_range){0}, sk_slice_str(server));
    if (region) sk_region_cache_add(&store->regions, region);
    return region;
}

static sk_status locate_meta(sk_region **region, sk_hbase_session *session, uint64_t deadline,
                             sk_error *err)
{
    char server[SK_SERVER_NAME];
    uint64_t until = sk_steady_ms() + sk_patience_ms(session->store);
    sk_status status =
        sk_registry_find(server, session, SK_ROLE_META, SK_MIN(until, deadline), err);
    /* That the cluster is gone must not pass for a missing table. */
    if (status == SIDEKEY_NOT_FOUND) return err->status = SIDEKEY_IO;
    if (status) return status;
    if (!server[0]) return sk_fail(err, SIDEKEY_UNAVAILABLE, "no server has " SK_META_TABLE);
    *region = sk_place_meta(session->store, server);
    return *region ? SIDEKEY_OK : sk_no_memory(err);
}

/* A key just above the name of the spot's region, and below that of the next. */
static void add_probe_key(sk_buf *key, const sk_spot *spot)
{
    sk_buf_add_str(key, spot->table);
    if (spot->below && !spot->key.size) {
        sk_buf_add_byte(key, '-');
        return;
    }
    /* Ids are digits. No region starts at a key so long that it is cut here. */
    sk_buf_add_byte(key, ',');
    sk_buf_add(key, sk_slice_head(spot->key, SK_MAX_HBASE_KEY - key->size - 2));
    sk_buf_add_str(key, spot->below ? ",0" : ",:");
}

/* Checks that the table is in service, and caches the regions among its first rows. */
static sk_status read_head(meta_reader *head, sk_hbase *store, const char *table, size_t rows,
                           sk_error *err)
{
    for (size_t i = 0; i < rows; i++) {
        meta_row row;
        sk_region *region;
        SK_TRY(read_row(&row, head, err));
        if (!row.exists) return i ? SIDEKEY_OK : no_such_table(table, err);
        if (row.disabled) return sk_fail(err, SIDEKEY_IO, "the HBase table %s is disabled", table);
        SK_TRY(remember(&region, store, table, &row, err));
        sk_region_release(region);
    }
    return SIDEKEY_OK;
}

static sk_status read_probe(sk_region **region, meta_reader *probe, sk_hbase *store,
                            const sk_spot *spot, sk_error *err)
{
    meta_row row;
    do {
        SK_TRY(read_row(&row, probe, err));
    } while (row.exists && !row.live);
    SK_TRY(remember(region, store, spot->table, &row, err));
    if (*region && sk_region_covers(*region, spot)) return SIDEKEY_OK;
    sk_region_release(*region);
    *region = NULL;
    return sk_fail(err, SIDEKEY_UNAVAILABLE, "one of its regions has no server");
}

/* Two scans at once: from the table's first row, and back from the spot. */
static sk_status look_up(sk_region **region, sk_hbase_session *session, const sk_spot *spot,
                         uint64_t deadline, sk_error *err)
{
    sk_hbase *store = session->store;
    size_t rows = sk_region_cache_knows(&store->regions, spot->table) ? 1 : FIRST_LOOKUP_ROWS;
    sk_scan forward = {.expected = rows}, back = {.expected = PROBE_ROWS, .reverse = true};
    meta_reader head = {0}, probe = {0};
    sk_buf_printf(&head.end, "%s-", spot->table);
    add_probe_key(&probe.end, spot);

    sk_status status = open_reader(&head, session, spot->table, forward, deadline, err);
    if (!status) status = open_reader(&probe, session, spot->table, back, deadline, err);
    if (!status) status = read_head(&head, store, spot->table, rows, err);
    if (!status) status = read_probe(region, &probe, store, spot, err);
    close_reader(&head);
    close_reader(&probe);
    if (status && status != SIDEKEY_UNAVAILABLE)
        sk_region_cache_forget(&store->regions, spot->table);
    return status;
}

sk_status sk_locate(sk_region **region, sk_hbase_session *session, const sk_spot *spot,
                    uint64_t deadline, sk_error *err)
{
    *region = sk_region_cache_find(&session->store->regions, spot);
    if (*region) return SIDEKEY_OK;
    return sk_is_meta(spot->table) ? locate_meta(region, session, deadline, err)
                                   : look_up(region, session, spot, deadline, err);
}

void sk_hbase_forget_table(sk_store *store, const char *full_name)
{
    sk_region_cache_forget(&((sk_hbase *)store)->regions, full_name);
}

/* ---- Listing regions ------------------------------------------------------------------------- */

/* Adds a range for each region. Only their starts are trusted, so that they always join up. */
static sk_status list_ranges(sk_buf *list, sk_arena *arena, meta_reader *reader, const char *table,
                             sk_error *err)
{
    sk_key_range range = {0};
    meta_row row;
    SK_TRY(read_row(&row, reader, err));
    if (!row.exists) return no_such_table(table, err);
    while (row.exists) {
        if (row.live && sk_slice_compare(row.range.start, range.start) > 0) {
            range.end = sk_arena_copy(arena, row.range.start);
            if (!range.end.data) return sk_no_memory(err);
            sk_buf_add(list, sk_slice_of(&range, sizeof range));
            range = (sk_key_range){.start = range.end};
        }
        SK_TRY(read_row(&row, reader, err));
    }
    sk_buf_add(list, sk_slice_of(&range, sizeof range));
    return sk_buf_check(list, err);
}

sk_status sk_hbase_regions(const sk_key_range **ranges, size_t *count, sk_arena *arena,
                           sk_session *session, const char *table, sk_error *err)
{
    sk_hbase_session *own = sk_hbase_session_of(session);
    sk_table_name name;
    meta_reader reader = {0};
    sk_buf list = {0};
    SK_TRY(sk_hbase_resolve(&name, arena, session->store, table, err));
    sk_buf_printf(&reader.end, "%s-", name.full);
    sk_status status = open_reader(&reader, own, name.full, (sk_scan){0}, 0, err);
    if (!status) status = list_ranges(&list, arena, &reader, name.full, err);
    if (!status) {
        *ranges = (const sk_key_range *)sk_arena_copy(arena, sk_buf_slice(&list)).data;
        *count = list.size / sizeof **ranges;
        if (!*ranges) status = sk_no_memory(err);
    }
    close_reader(&reader);
    sk_buf_free(&list);
    return sk_table_failure(own->store, name.full, status, err);
}

/* ---- Identifying tables ---------------------------------------------------------------------- */

static uint64_t incarnation_of(const sk_row *row)
{
    static const uint8_t ENABLED[] = {0x08, 0}; /* the message TableState, with field 1 at 0 */
    sk_slice cells = row->cells, state = {0};
    for (size_t i = 0; i <= STATE_CELL; i++)
        sk_cells_take(&state, &cells);
    bool serves = !state.size || sk_slice_equal(state, sk_slice_of(ENABLED, sizeof ENABLED));
    return (uint64_t)row->history->newest | (serves ? 0 : SK_NOT_SERVING);
}

/* A table's state is written when it is created, disabled or enabled, and at no other time. */
static sk_status read_incarnations(uint64_t *incarnations, sk_session *session,
                                   const sk_slice *names, size_t count, sk_error *err)
{
    const sk_columns only = {{1 << STATE_CELL}};
    sk_get get = {&meta_table, names, count, &only, .history = true};
    sk_reader *reader;
    sk_status status = sk_hbase_get(&reader, session, &get, err);
    for (size_t i = 0, one; !status && i < count; i++) {
        sk_row row;
        status = sk_read(&row, &one, 1, reader, err);
        if (!status) incarnations[i] = incarnation_of(&row);
    }
    sk_reader_close(reader);
    return status;
}

sk_status sk_hbase_identify(uint64_t *incarnations, sk_session *session, const char *const *tables,
                            size_t count, sk_error *err)
{
    sk_arena arena = {0};
    sk_slice *names = sk_arena_new(&arena, sk_slice, count);
    sk_status status = names ? SIDEKEY_OK : sk_no_memory(err);
    for (size_t i = 0; !status && i < count; i++) {
        sk_table_name name;
        status = sk_hbase_resolve(&name, &arena, session->store, tables[i], err);
        if (!status) names[i] = sk_slice_str(name.full);
    }
    if (!status) status = read_incarnations(incarnations, session, names, count, err);
    sk_arena_free(&arena);
    return status;
}
