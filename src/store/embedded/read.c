/* Scans and gets. The rows that they yield point into LMDB's pages: nothing is copied.
 *
 * A closed reader stays with its session, cursor and all, so a warm query allocates nothing. */
#include <stdlib.h>

#include "store/embedded/internal.h"

enum { CACHE_LINE = 64, IDLE_READERS = 8 };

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
    sk_slice sought; /* the key that led to the current block */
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

/* Asks for all of a block at once, rather than wait for one line after another in its search. */
static void prefetch_block(const sk_block_cursor *cursor)
{
    sk_slice bytes = sk_slice_head(cursor->bytes, cursor->store->page_size);
    for (size_t i = 0; i < bytes.size; i += CACHE_LINE)
        __builtin_prefetch(bytes.data + i);
}

/* Finds the rows of the current block that are in the range. Past the range's first block, the edge
 * that the scan came from needs no search. */
static sk_status enter_block(sk_lmdb_reader *reader, bool first, sk_error *err)
{
    const sk_block_cursor *cursor = &reader->cursor;
    sk_block *block = &reader->block;
    sk_key_range range = reader->range;
    bool reverse = reader->scan.reverse;
    reader->low = reader->high = 0;
    reader->range_goes_on = false;
    if (!cursor->key.size) return SIDEKEY_OK;
    if (!sk_block_open(block, cursor->bytes)) return sk_block_damaged(cursor, err);

    size_t low = 0, high = block->count;
    bool ends_here = range.end.size && sk_block_key_is_above(cursor->key, range.end);
    if (range.start.size && (first || reverse) &&
        !sk_block_search(&low, block, 0, high, range.start))
        return sk_block_damaged(cursor, err);
    if (ends_here && !sk_block_search(&high, block, low, high, range.end))
        return sk_block_damaged(cursor, err);
    reader->low = low;
    reader->high = high;
    reader->range_goes_on = reverse ? low == 0 : !ends_here;
    return SIDEKEY_OK;
}

/* Whether the next range of a scan starts in the block where the last one ended. */
static bool starts_in_block(const sk_lmdb_reader *reader)
{
    if (!reader->cursor.key.size) return false;
    if (!reader->scan.reverse)
        return sk_block_key_is_above(reader->cursor.key, reader->range.start);
    sk_row first;
    return reader->block.count && sk_block_row(&first, &reader->block, 0) &&
           sk_slice_compare(first.key, reader->range.end) < 0;
}

static sk_status enter_range(sk_lmdb_reader *reader, sk_error *err)
{
    const sk_scan *scan = &reader->scan;
    size_t number = reader->done++;
    reader->range = scan->ranges[scan->reverse ? scan->range_count - 1 - number : number];
    if (!starts_in_block(reader)) {
        const sk_slice *end = reader->range.end.size ? &reader->range.end : NULL;
        SK_TRY(sk_block_seek(&reader->cursor, scan->reverse ? end : &reader->range.start, err));
        prefetch_block(&reader->cursor);
    }
    return enter_block(reader, true, err);
}

static sk_status yield_rows(sk_row *rows, size_t count, sk_lmdb_reader *reader, sk_error *err)
{
    const sk_block block = reader->block;
    bool reverse = reader->scan.reverse;
    size_t low = reader->low, high = reader->high;
    for (size_t i = 0; i < count; i++)
        if (!sk_block_row(&rows[i], &block, reverse ? --high : low++))
            return sk_block_damaged(&reader->cursor, err);
    reader->low = low;
    reader->high = high;
    return SIDEKEY_OK;
}

static sk_status read_scan(sk_row *rows, size_t *count, size_t capacity, sk_lmdb_reader *reader,
                           sk_error *err)
{
    size_t filled = 0;
    while (filled < capacity) {
        size_t ready = SK_MIN(reader->high - reader->low, capacity - filled);
        if (ready) {
            SK_TRY(yield_rows(rows + filled, ready, reader, err));
            filled += ready;
        } else if (reader->range_goes_on) {
            SK_TRY(sk_block_step(&reader->cursor, reader->scan.reverse, err));
            prefetch_block(&reader->cursor);
            SK_TRY(enter_block(reader, false, err));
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

static sk_status find_block(search *s, sk_lmdb_reader *reader, sk_error *err)
{
    sk_block_cursor *cursor = &reader->cursor;
    sk_slice key = s->answer->key;
    if (!cursor->key.size || !sk_block_key_is_above(cursor->key, key) ||
        sk_slice_compare(key, reader->sought) < 0) {
        SK_TRY(sk_block_seek(cursor, &key, err));
        reader->sought = key;
        for (size_t i = 0; i < SK_MIN(cursor->bytes.size, 3 * CACHE_LINE); i += CACHE_LINE)
            __builtin_prefetch(cursor->bytes.data + i);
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
    int order = sk_slice_compare(row.key, s->answer->key);
    s->low = order <= 0 ? s->middle + 1 : s->low;
    s->high = order >= 0 ? s->middle : s->high;
    if (order == 0) {
        *s->answer = row;
        __builtin_prefetch(row.cells.data + SK_MIN(row.cells.size, CACHE_LINE));
    } else {
        aim(s, (s->low + s->high) / 2);
    }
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
