/* Scans and gets. The rows that they yield point into LMDB's pages: nothing is copied.
 *
 * A closed reader stays with its session, cursor and all, so a warm query allocates nothing. */
#include <stdlib.h>

#include "store/embedded/internal.h"

enum { IDLE_READERS = 8 };
enum { CACHE_LINE = 64, BLOCK_OFFSETS = 3 * CACHE_LINE, WHOLE_BLOCK = 4096 };

struct sk_lmdb_reader {
    sk_reader base;
    sk_lmdb_session *session;
    sk_lmdb_reader *next_idle;
    size_t idle_depth;
    MDB_cursor *snapshot_cursor; /* outlives transactions, unlike the cursor of one that writes */
    sk_block_cursor cursor;
    bool is_get;
    size_t done; /* ranges begun, or keys answered */

    sk_scan scan;
    sk_key_range range;
    bool range_goes_on; /* perhaps, beyond the current block */
    sk_block block;
    size_t low, high; /* the rows of `block` that are yet to be yielded */

    sk_get get;
    sk_slice floor; /* the lowest key that is known to belong in the current block */
};

/* ---- Moving among blocks --------------------------------------------------------------------- */

static sk_status move(sk_block_cursor *cursor, MDB_val key, MDB_cursor_op op, sk_error *err)
{
    MDB_val value;
    int code = mdb_cursor_get(cursor->lmdb, &key, &value, op);
    cursor->key = cursor->bytes = (sk_slice){0};
    if (code) return code == MDB_NOTFOUND ? SIDEKEY_OK : sk_lmdb_check(cursor->store, code, err);
    if (sk_block_key_in_table(sk_lmdb_slice(key), cursor->table->id)) {
        cursor->key = sk_lmdb_slice(key);
        cursor->bytes = sk_lmdb_slice(value);
    }
    return SIDEKEY_OK;
}

sk_status sk_block_seek(sk_block_cursor *cursor, const sk_slice *row_key, sk_error *err)
{
    sk_block_key key;
    if (row_key)
        sk_block_key_seeking(&key, cursor->table->id, *row_key);
    else
        sk_block_key_last(&key, cursor->table->id);
    SK_TRY(move(cursor, sk_lmdb_value(key.bytes, key.size), MDB_SET_RANGE, err));
    if (cursor->key.size) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_NOT_FOUND, "the store %s does not hold the rows of %s",
                   cursor->store->path, cursor->table->name);
}

sk_status sk_block_step(sk_block_cursor *cursor, bool backwards, sk_error *err)
{
    if (!backwards && sk_block_key_is_last(cursor->key)) {
        cursor->key = cursor->bytes = (sk_slice){0};
        return SIDEKEY_OK;
    }
    SK_TRY(move(cursor, (MDB_val){0}, backwards ? MDB_PREV : MDB_NEXT, err));
    return cursor->key.size || backwards ? SIDEKEY_OK : sk_block_damaged(cursor, err);
}

/* ---- Readers --------------------------------------------------------------------------------- */

static int attach_cursor(sk_lmdb_reader *reader, MDB_txn *txn)
{
    MDB_dbi dbi = reader->session->store->dbi;
    if (txn == reader->session->writing) return mdb_cursor_open(txn, dbi, &reader->cursor.lmdb);
    int code = reader->snapshot_cursor ? mdb_cursor_renew(txn, reader->snapshot_cursor)
                                       : mdb_cursor_open(txn, dbi, &reader->snapshot_cursor);
    reader->cursor.lmdb = reader->snapshot_cursor;
    return code;
}

static sk_status open_reader(sk_lmdb_reader **out, sk_session *base, const sk_stored_table *table,
                             sk_error *err)
{
    sk_lmdb_session *session = (sk_lmdb_session *)base;
    MDB_txn *txn;
    SK_TRY(sk_lmdb_reading(&txn, session, err));
    sk_lmdb_reader *reader = session->idle_readers;
    if (reader)
        session->idle_readers = reader->next_idle;
    else if (!(reader = calloc(1, sizeof *reader)))
        return sk_no_memory(err);
    session->open_readers++;
    reader->base.ops = base->ops;
    reader->session = session;
    reader->cursor = (sk_block_cursor){.store = session->store, .table = table};
    reader->done = 0;
    sk_status status = sk_lmdb_check(session->store, attach_cursor(reader, txn), err);
    if (status)
        sk_lmdb_close_reader(&reader->base);
    else
        *out = reader;
    return status;
}

static void free_reader(sk_lmdb_reader *reader)
{
    mdb_cursor_close(reader->snapshot_cursor);
    free(reader);
}

void sk_lmdb_close_reader(sk_reader *base)
{
    sk_lmdb_reader *reader = (sk_lmdb_reader *)base;
    sk_lmdb_session *session = reader->session;
    if (reader->cursor.lmdb != reader->snapshot_cursor) mdb_cursor_close(reader->cursor.lmdb);
    session->open_readers--;
    reader->next_idle = session->idle_readers;
    reader->idle_depth = reader->next_idle ? reader->next_idle->idle_depth + 1 : 0;
    if (reader->idle_depth < IDLE_READERS)
        session->idle_readers = reader;
    else
        free_reader(reader);
}

void sk_lmdb_free_readers(sk_lmdb_session *session)
{
    while (session->idle_readers) {
        sk_lmdb_reader *reader = session->idle_readers;
        session->idle_readers = reader->next_idle;
        free_reader(reader);
    }
}

/* ---- Scans ----------------------------------------------------------------------------------- */

sk_status sk_lmdb_scan(sk_reader **out, sk_session *base, const sk_scan *scan, sk_error *err)
{
    sk_lmdb_reader *reader;
    *out = NULL;
    SK_TRY(open_reader(&reader, base, scan->table, err));
    reader->is_get = false;
    reader->scan = *scan;
    reader->range_goes_on = false;
    reader->low = reader->high = 0;
    *out = &reader->base;
    return SIDEKEY_OK;
}

/* Asks for the start of a block at once, rather than wait for one line after another. GCC drops a
 * call to a function that only prefetches, so this must be inlined. */
__attribute__((always_inline)) static inline void prefetch(const sk_block_cursor *cursor,
                                                           size_t size)
{
    sk_slice bytes = sk_slice_head(cursor->bytes, size);
    for (size_t i = 0; i < bytes.size; i += CACHE_LINE)
        __builtin_prefetch(bytes.data + i);
}

static sk_status enter_block(sk_lmdb_reader *reader, sk_error *err)
{
    const sk_block_cursor *cursor = &reader->cursor;
    reader->low = reader->high = 0;
    reader->range_goes_on = cursor->key.size != 0;
    if (!reader->range_goes_on) return SIDEKEY_OK;
    if (!sk_block_open(&reader->block, cursor->bytes)) return sk_block_damaged(cursor, err);
    reader->high = reader->block.count;
    return SIDEKEY_OK;
}

/* These two leave out the rows before the range's start, or from its end on. */
static bool trim_to_start(sk_lmdb_reader *reader)
{
    return sk_block_search(&reader->low, &reader->block, reader->low, reader->high,
                           reader->range.start);
}

static bool trim_to_end(sk_lmdb_reader *reader)
{
    return !reader->range.end.size || sk_block_search(&reader->high, &reader->block, reader->low,
                                                      reader->high, reader->range.end);
}

/* Whether the next range of a scan starts in the block where the last one ended. */
static bool starts_in_block(const sk_lmdb_reader *reader)
{
    if (!reader->cursor.key.size) return false;
    if (!reader->scan.reverse)
        return sk_block_key_is_above(reader->cursor.key, reader->range.start);
    sk_row first;
    return reader->block.count && sk_block_row(&first, &reader->block, 0) &&
           sk_key_compare(first.key, reader->range.end) < 0;
}

static sk_status enter_range(sk_lmdb_reader *reader, sk_error *err)
{
    const sk_scan *scan = &reader->scan;
    size_t number = reader->done++;
    reader->range = scan->ranges[scan->reverse ? scan->range_count - 1 - number : number];
    if (!starts_in_block(reader)) {
        const sk_slice *end = reader->range.end.size ? &reader->range.end : NULL;
        SK_TRY(sk_block_seek(&reader->cursor, scan->reverse ? end : &reader->range.start, err));
        prefetch(&reader->cursor, WHOLE_BLOCK);
    }
    SK_TRY(enter_block(reader, err));
    bool sound = scan->reverse ? trim_to_end(reader) : trim_to_start(reader);
    return sound ? SIDEKEY_OK : sk_block_damaged(&reader->cursor, err);
}

/* Looks for the far edge of the range only if it lies among the next `count` rows. */
static bool watch_for_edge(sk_lmdb_reader *reader, size_t count)
{
    bool reverse = reader->scan.reverse;
    sk_slice edge = reverse ? reader->range.start : reader->range.end;
    sk_row row;
    if (!edge.size || !reader->range_goes_on) return true;
    if (!sk_block_row(&row, &reader->block,
                      reverse ? reader->high - count : reader->low + count - 1))
        return false;
    if ((sk_key_compare(row.key, edge) < 0) != reverse) return true;
    reader->range_goes_on = false;
    return reverse ? trim_to_start(reader) : trim_to_end(reader);
}

/* Adds rows of the current block, which must have some left. */
static bool yield_rows(sk_row *rows, size_t *filled, size_t capacity, sk_lmdb_reader *reader)
{
    if (!watch_for_edge(reader, SK_MIN(reader->high - reader->low, capacity - *filled)))
        return false;
    const sk_block block = reader->block;
    bool reverse = reader->scan.reverse;
    size_t low = reader->low, high = reader->high, count = *filled;
    while (low < high && count < capacity)
        if (!sk_block_row(&rows[count++], &block, reverse ? --high : low++)) return false;
    reader->low = low;
    reader->high = high;
    *filled = count;
    return true;
}

static sk_status read_scan(sk_row *rows, size_t *count, size_t capacity, sk_lmdb_reader *reader,
                           sk_error *err)
{
    size_t filled = 0;
    while (filled < capacity) {
        if (reader->low < reader->high) {
            if (!yield_rows(rows, &filled, capacity, reader))
                return sk_block_damaged(&reader->cursor, err);
        } else if (reader->range_goes_on) {
            SK_TRY(sk_block_step(&reader->cursor, reader->scan.reverse, err));
            prefetch(&reader->cursor, WHOLE_BLOCK);
            SK_TRY(enter_block(reader, err));
        } else if (reader->done < reader->scan.range_count) {
            SK_TRY(enter_range(reader, err));
        } else {
            break;
        }
    }
    *count = filled;
    return SIDEKEY_OK;
}

/* ---- Gets ------------------------------------------------------------------------------------ */

sk_status sk_lmdb_get(sk_reader **out, sk_session *base, const sk_get *get, sk_error *err)
{
    sk_lmdb_reader *reader;
    *out = NULL;
    SK_TRY(open_reader(&reader, base, get->table, err));
    reader->is_get = true;
    reader->get = *get;
    *out = &reader->base;
    return SIDEKEY_OK;
}

/* A lookup is mostly waiting for memory. So a group of binary searches goes in step: each asks for
 * the row that it will look at next, and the others take their turn while that arrives. */
enum { GROUP = 32 };

typedef struct search {
    sk_row *answer; /* holds the key that is sought */
    sk_block block;
    size_t low, high, middle;
    bool in_last_block;
} search;

/* A block that is sought twice running will probably be again, as when keys fall. Only then is it
 * worth waiting for its first row, to learn how far down it reaches. */
static void learn_floor(sk_lmdb_reader *reader)
{
    sk_block block;
    sk_row first;
    prefetch(&reader->cursor, WHOLE_BLOCK);
    if (sk_block_open(&block, reader->cursor.bytes) && block.count &&
        sk_block_row(&first, &block, 0) && sk_key_compare(first.key, reader->floor) < 0)
        reader->floor = first.key;
}

static sk_status find_block(search *s, sk_lmdb_reader *reader, sk_error *err)
{
    sk_block_cursor *cursor = &reader->cursor;
    sk_slice key = s->answer->key;
    if (!cursor->key.size || !sk_block_key_is_above(cursor->key, key) ||
        sk_key_compare(key, reader->floor) < 0) {
        const uint8_t *before = cursor->bytes.data;
        SK_TRY(sk_block_seek(cursor, &key, err));
        reader->floor = key;
        if (cursor->bytes.data == before) learn_floor(reader);
        prefetch(cursor, BLOCK_OFFSETS);
    }
    s->block.bytes = cursor->bytes;
    s->in_last_block = sk_block_key_is_last(cursor->key);
    return SIDEKEY_OK;
}

static void aim(search *s, size_t middle)
{
    s->middle = middle;
    size_t offset = sk_block_offset(&s->block, middle);
    __builtin_prefetch(s->block.bytes.data + SK_MIN(offset, s->block.bytes.size));
}

/* The keys of a load mostly lie past the end of the table, which a look at its last row tells. */
static bool start_search(search *s)
{
    if (!sk_block_open(&s->block, s->block.bytes)) return false;
    s->low = 0;
    s->high = s->block.count;
    if (s->high) aim(s, s->in_last_block ? s->high - 1 : s->high / 2);
    return true;
}

static bool continue_search(search *s)
{
    sk_row row;
    if (!sk_block_row(&row, &s->block, s->middle)) return false;
    int order = sk_key_compare(row.key, s->answer->key);
    if (order == 0) {
        *s->answer = row;
        s->high = s->low;
        __builtin_prefetch(row.cells.data + SK_MIN(row.cells.size, CACHE_LINE));
        return true;
    }
    size_t go_up = (size_t)0 - (order < 0); /* a mask, since a branch would be a coin toss */
    s->low = (s->low & ~go_up) | ((s->middle + 1) & go_up);
    s->high = (s->high & go_up) | (s->middle & ~go_up);
    aim(s, (s->low + s->high) / 2);
    return true;
}

static sk_status read_group(sk_row *rows, size_t count, sk_lmdb_reader *reader, sk_error *err)
{
    search searches[GROUP], *active[GROUP];
    for (size_t i = 0; i < count; i++) {
        rows[i] = (sk_row){.key = reader->get.keys[reader->done++]};
        searches[i].answer = &rows[i];
        SK_TRY(find_block(&searches[i], reader, err));
    }
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (!start_search(&searches[i])) return sk_block_damaged(&reader->cursor, err);
        if (searches[i].high) active[left++] = &searches[i];
    }
    while (left) {
        size_t round = left;
        left = 0;
        for (size_t i = 0; i < round; i++) {
            search *s = active[i];
            if (!continue_search(s)) return sk_block_damaged(&reader->cursor, err);
            if (s->low < s->high) active[left++] = s;
        }
    }
    return SIDEKEY_OK;
}

sk_status sk_lmdb_read(sk_row *rows, size_t *count, size_t capacity, sk_reader *base, sk_error *err)
{
    sk_lmdb_reader *reader = (sk_lmdb_reader *)base;
    *count = 0;
    if (!reader->is_get) return read_scan(rows, count, capacity, reader, err);
    size_t wanted = SK_MIN(capacity, reader->get.key_count - reader->done);
    for (size_t i = 0; i < wanted; i += GROUP)
        SK_TRY(read_group(rows + i, SK_MIN(wanted - i, GROUP), reader, err));
    *count = wanted;
    return SIDEKEY_OK;
}
