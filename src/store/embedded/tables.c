/* Tables, and the records that the store keeps for itself under table id 0:
 *
 *     0 0 0 0 "sidekey"         the format's version, 4 bytes
 *     0 0 0 0 "next"            the id that the next table gets, 4 bytes
 *     0 0 0 0 "dropped" id      a table whose blocks are yet to be freed; no value
 *
 * Numbers are big-endian. Dropping a table only writes its record. Later transactions, each of a
 * bounded size, delete the blocks and at last the record, so the work resumes after a crash. */
#include "store/embedded/internal.h"

enum { FORMAT_VERSION = 1, NUMBER_SIZE = 4 };

/* Blocks freed in one transaction. The first are small, as they must fit a store that is full. */
enum { FIRST_RECLAIM = 256, LARGEST_RECLAIM = 32768 };

#define OWN_KEY(name) sk_lmdb_value("\0\0\0\0" name, SK_TABLE_ID_SIZE + sizeof(name) - 1)
#define VERSION_KEY OWN_KEY("sidekey")
#define NEXT_ID_KEY OWN_KEY("next")
#define DROPPED_PREFIX OWN_KEY("dropped")

static int put_number(const sk_lmdb_store *store, MDB_txn *txn, MDB_val key, uint64_t number)
{
    uint8_t bytes[NUMBER_SIZE];
    sk_store_be(bytes, sizeof bytes, number);
    MDB_val value = sk_lmdb_value(bytes, sizeof bytes);
    return mdb_put(txn, store->dbi, &key, &value, 0);
}

static int get_number(uint64_t *number, const sk_lmdb_store *store, MDB_txn *txn, MDB_val key)
{
    MDB_val value;
    int code = mdb_get(txn, store->dbi, &key, &value);
    if (code) return code;
    if (value.mv_size != NUMBER_SIZE) return MDB_CORRUPTED;
    *number = sk_load_be(value.mv_data, NUMBER_SIZE);
    return 0;
}

static int add_table(const sk_lmdb_store *store, MDB_txn *txn, uint64_t id)
{
    sk_block_key last;
    sk_block_key_last(&last, id);
    sk_draft empty = {0};
    MDB_val key = sk_lmdb_value(last.bytes, last.size);
    MDB_val value = sk_lmdb_value(NULL, sk_draft_block_size(&empty, 0));
    int code = mdb_put(txn, store->dbi, &key, &value, MDB_RESERVE | MDB_NOOVERWRITE);
    if (code) return code;
    sk_draft_take(value.mv_data, &empty, 0);
    return put_number(store, txn, NEXT_ID_KEY, id + 1);
}

sk_status sk_lmdb_format(sk_lmdb_store *store, MDB_txn *txn, sk_error *err)
{
    SK_TRY(sk_lmdb_check(store, put_number(store, txn, VERSION_KEY, FORMAT_VERSION), err));
    return sk_lmdb_check(store, add_table(store, txn, SK_CATALOG_ID), err);
}

sk_status sk_lmdb_check_format(sk_lmdb_store *store, MDB_txn *txn, sk_error *err)
{
    uint64_t version = 0;
    int code = get_number(&version, store, txn, VERSION_KEY);
    SK_TRY(sk_lmdb_check(store, code == MDB_NOTFOUND ? MDB_INVALID : code, err));
    if (version == FORMAT_VERSION) return SIDEKEY_OK;
    return sk_fail(
        err, SIDEKEY_CORRUPT,
        "the store %s has format %u, and needs a newer Sidekey: this one reads format %d",
        store->path, (unsigned)version, FORMAT_VERSION);
}

sk_status sk_lmdb_create_table(sk_lmdb_session *session, sk_stored_table *table, sk_error *err)
{
    const sk_lmdb_store *store = session->store;
    uint64_t id = 0;
    SK_TRY(sk_lmdb_check(store, get_number(&id, store, session->writing, NEXT_ID_KEY), err));
    if (id == UINT32_MAX)
        return sk_fail(err, SIDEKEY_LIMIT, "the store %s has used up its table ids", store->path);
    SK_TRY(sk_lmdb_check(store, add_table(store, session->writing, id), err));
    session->dirty_spots++;
    table->id = id;
    return SIDEKEY_OK;
}

/* ---- Dropping -------------------------------------------------------------------------------- */

static MDB_val dropped_key(uint8_t bytes[static 16], uint64_t id)
{
    MDB_val prefix = DROPPED_PREFIX;
    memcpy(bytes, prefix.mv_data, prefix.mv_size);
    sk_store_be(bytes + prefix.mv_size, SK_TABLE_ID_SIZE, id);
    return sk_lmdb_value(bytes, prefix.mv_size + SK_TABLE_ID_SIZE);
}

sk_status sk_lmdb_drop_table(sk_lmdb_session *session, const sk_stored_table *table, sk_error *err)
{
    if (table->id <= SK_CATALOG_ID)
        return sk_fail(err, SIDEKEY_INVALID, "%s cannot be dropped", table->name);
    uint8_t bytes[16];
    MDB_val key = dropped_key(bytes, table->id), nothing = sk_lmdb_value("", 0);
    session->dirty_spots++;
    int code = mdb_put(session->writing, session->store->dbi, &key, &nothing, 0);
    return sk_lmdb_check(session->store, code, err);
}

/* Sets *id to a dropped table, or to 0 if there is none. */
static int find_dropped(uint64_t *id, MDB_cursor *cursor)
{
    MDB_val prefix = DROPPED_PREFIX, key = prefix, value;
    int code = mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE);
    bool found = !code && key.mv_size == prefix.mv_size + SK_TABLE_ID_SIZE &&
                 sk_slice_starts_with(sk_lmdb_slice(key), sk_lmdb_slice(prefix));
    *id = found ? sk_load_be((uint8_t *)key.mv_data + prefix.mv_size, SK_TABLE_ID_SIZE) : 0;
    return code;
}

/* Deletes up to `limit` blocks of a table, and its record once none is left. */
static int free_blocks(MDB_cursor *cursor, uint64_t id, size_t limit)
{
    sk_block_key lowest;
    sk_block_key_bounded(&lowest, id, (sk_slice){0});
    for (size_t i = 0; i < limit; i++) {
        MDB_val key = sk_lmdb_value(lowest.bytes, lowest.size), value;
        int code = mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE);
        if (code == MDB_NOTFOUND || (!code && !sk_block_key_in_table(sk_lmdb_slice(key), id))) {
            uint8_t bytes[16];
            key = dropped_key(bytes, id);
            return mdb_del(mdb_cursor_txn(cursor), mdb_cursor_dbi(cursor), &key, NULL);
        }
        if (code || (code = mdb_cursor_del(cursor, 0))) return code;
    }
    return 0;
}

sk_status sk_lmdb_reclaim(sk_lmdb_store *store, sk_error *err)
{
    for (size_t limit = FIRST_RECLAIM;; limit = SK_MIN(2 * limit, LARGEST_RECLAIM)) {
        MDB_txn *txn;
        MDB_cursor *cursor; /* ends with the transaction */
        uint64_t id = 0;
        SK_TRY(sk_lmdb_check(store, mdb_txn_begin(store->env, NULL, 0, &txn), err));
        int code = mdb_cursor_open(txn, store->dbi, &cursor);
        if (!code) code = find_dropped(&id, cursor);
        if (!code && id) code = free_blocks(cursor, id, limit);
        if (code || !id) {
            mdb_txn_abort(txn);
            return sk_lmdb_check(store, code, err);
        }
        SK_TRY(sk_lmdb_commit(store, txn, err));
    }
}

/* ---- Measuring ------------------------------------------------------------------------------- */

static sk_status add_up_blocks(sk_size *size, sk_block_cursor *cursor, sk_error *err)
{
    SK_TRY(sk_block_seek(cursor, &(sk_slice){0}, err));
    while (cursor->key.size) {
        sk_block block;
        if (!sk_block_open(&block, cursor->bytes)) return sk_block_damaged(cursor, err);
        size->rows += (int64_t)block.count;
        if (block.count) size->bytes += (int64_t)block.bytes.size;
        SK_TRY(sk_block_step(cursor, false, err));
    }
    return SIDEKEY_OK;
}

sk_status sk_lmdb_measure(sk_size *size, sk_session *base, const sk_stored_table *table,
                          sk_error *err)
{
    sk_lmdb_session *session = (sk_lmdb_session *)base;
    sk_block_cursor cursor = {.store = session->store, .table = table};
    MDB_txn *txn;
    *size = (sk_size){0};
    SK_TRY(sk_lmdb_reading(&txn, session, err));
    SK_TRY(sk_lmdb_check(cursor.store, mdb_cursor_open(txn, cursor.store->dbi, &cursor.lmdb), err));
    sk_status status = add_up_blocks(size, &cursor, err);
    mdb_cursor_close(cursor.lmdb);
    return status;
}
