/* The store's scans and peeks: a scanner's cells, as rows or as they are. */
#include "store/hbase/relay.h"
#include "store/hbase/unpack.h"

typedef struct scan_reader {
    sk_hbase_reader base;
    sk_arena arena; /* holds the reader itself */
    const sk_hbase *store;
    const char *table;
    sk_scanner *scanner; /* NULL if the relay reads */
    sk_relay relay;
    sk_unpacker unpacker;
    sk_slice cells; /* what is left of the scanner's batch */
    sk_arena rows;  /* those of the last read */
} scan_reader;

static sk_status read_batch(sk_row *rows, size_t *count, size_t capacity, scan_reader *reader,
                            sk_error *err)
{
    sk_arena_reset(&reader->rows);
    while (*count < capacity && reader->cells.size) {
        SK_TRY(sk_unpack_row(&rows[*count], &reader->unpacker, &reader->cells, &reader->rows, err));
        *count += rows[*count].exists;
    }
    return SIDEKEY_OK;
}

static sk_status read_rows(sk_row *rows, size_t *count, size_t capacity, sk_reader *base,
                           sk_error *err)
{
    scan_reader *reader = (scan_reader *)base;
    for (*count = 0; !*count && capacity;) {
        if (!reader->cells.size) {
            sk_status status = reader->scanner
                                   ? sk_scanner_next(&reader->cells, reader->scanner, err)
                                   : sk_relay_next(&reader->cells, &reader->relay, err);
            if (status) return sk_table_failure(reader->store, reader->table, status, err);
            if (!reader->cells.size) break;
        }
        SK_TRY(read_batch(rows, count, capacity, reader, err));
    }
    return SIDEKEY_OK;
}

static void close_reader(sk_reader *base)
{
    scan_reader *reader = (scan_reader *)base;
    sk_scanner_close(reader->scanner);
    sk_relay_close(&reader->relay);
    sk_arena_free(&reader->rows);
    sk_arena_free(&reader->arena);
}

static sk_status start_reader(scan_reader *reader, sk_session *session, const sk_scan *scan,
                              sk_error *err)
{
    sk_table_name name;
    SK_TRY(sk_hbase_resolve(&name, &reader->arena, session->store, scan->table->name, err));
    SK_TRY(sk_unpacker_init(&reader->unpacker, &reader->arena, scan->table, scan->only,
                            scan->history, err));
    SK_TRY(sk_unpacker_ask(&reader->unpacker, &reader->arena, scan->question, err));
    SK_TRY(sk_unpacker_join(&reader->unpacker, &reader->arena, scan->join, err));
    reader->table = name.full;
    sk_scanner_spec spec = {name.full, *scan, reader->unpacker.selection, scan->deadline};
    sk_hbase_session *own = sk_hbase_session_of(session);
    sk_status status = sk_relay_suits(scan) ? sk_relay_open(&reader->relay, own, &spec, err)
                                            : sk_scanner_open(&reader->scanner, own, &spec, err);
    return sk_table_failure(reader->store, name.full, status, err);
}

sk_status sk_hbase_scan(sk_reader **out, sk_session *session, const sk_scan *scan, sk_error *err)
{
    sk_arena arena = {0};
    scan_reader *reader = sk_arena_new(&arena, scan_reader, 1);
    *out = NULL;
    if (!reader) return sk_no_memory(err);
    reader->base = (sk_hbase_reader){{session->ops}, read_rows, close_reader};
    reader->arena = arena;
    reader->store = sk_hbase_session_of(session)->store;
    sk_status status = start_reader(reader, session, scan, err);
    if (status)
        close_reader(&reader->base.base);
    else
        *out = &reader->base.base;
    return status;
}

/* ---- Peeking --------------------------------------------------------------------------------- */

/* Adds whole rows to a cell block, until it has enough. */
static sk_status gather(sk_buf *block, sk_scanner *scanner, size_t rows, size_t bytes,
                        sk_error *err)
{
    sk_slice batch = {0}, key, row;
    for (; rows && block->size <= bytes; rows--) {
        if (!batch.size) SK_TRY(sk_scanner_next(&batch, scanner, err));
        if (!sk_take_row(&key, &row, &batch)) break;
        sk_buf_add(block, row);
    }
    return sk_buf_check(block, err);
}

static sk_status list_cells(const sk_raw_cell **cells, size_t *count, sk_arena *arena,
                            sk_slice block, sk_error *err)
{
    sk_raw_cell cell;
    size_t total = 0;
    for (sk_slice rest = block; sk_take_cell(&cell, &rest);)
        total++;
    sk_raw_cell *list = sk_arena_new(arena, sk_raw_cell, total);
    block = sk_arena_copy(arena, block);
    if (!list || !block.data) return sk_no_memory(err);
    for (size_t i = 0; i < total; i++)
        sk_take_cell(&list[i], &block);
    *cells = list;
    *count = total;
    return SIDEKEY_OK;
}

sk_status sk_hbase_peek(const sk_raw_cell **cells, size_t *count, sk_arena *arena,
                        sk_session *session, const char *table, sk_key_range range, bool reverse,
                        size_t rows, size_t bytes, sk_error *err)
{
    sk_hbase_session *own = sk_hbase_session_of(session);
    sk_table_name name;
    SK_TRY(sk_hbase_resolve(&name, arena, session->store, table, err));
    sk_scanner_spec spec = {
        name.full,
        {.ranges = &range, .range_count = 1, .reverse = reverse, .expected = rows, .bulk = true}};
    sk_scanner *scanner;
    sk_buf block = {0};
    sk_status status = sk_scanner_open(&scanner, own, &spec, err);
    if (!status) status = gather(&block, scanner, rows, bytes, err);
    if (!status) status = list_cells(cells, count, arena, sk_buf_slice(&block), err);
    sk_scanner_close(scanner);
    sk_buf_free(&block);
    return sk_table_failure(own->store, name.full, status, err);
}
