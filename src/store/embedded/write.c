/* Merges sorted mutations into the blocks of a table, rewriting each block once.
 *
 * A block's rows and its mutations flow into a draft. While the draft holds more than two blocks'
 * worth, full blocks are cut from its front, so a long insertion packs densely. What is left at the
 * end is split evenly, to leave room where more rows may come; at the end of a table, where they
 * will only follow, the first part is filled instead.
 *
 * The draft runs on into the next block, rather than end, if it has become tiny, or if it has
 * overflowed and that block is about to be rewritten anyway. */
#include "core/cells.h"
#include "store/embedded/internal.h"

enum { PAGE_HEADER = 16, NODE_OVERHEAD = 18 }; /* LMDB's, in bytes */

typedef struct merge {
    sk_lmdb_session *session;
    sk_block_cursor cursor;
    size_t block_size; /* the most that fits one page */
    sk_mutation *next, *end;
    sk_draft draft;

    /* The block being rewritten. It is copied, since a write may move or reuse its page. */
    sk_block_key key;
    sk_buf old;
    const void *old_address;
    bool changed;   /* the draft is not just that block's rows */
    bool spilled;   /* blocks were cut from the draft */
    bool appending; /* the draft's last row is new, and the last of the table */
} merge;

static sk_slice block_key(const merge *m)
{
    return sk_slice_of(m->key.bytes, m->key.size);
}

static size_t draft_size(const merge *m)
{
    return sk_draft_block_size(&m->draft, sk_draft_count(&m->draft));
}

/* ---- Storing blocks -------------------------------------------------------------------------- */

/* A block that this transaction wrote before is overwritten in place, which takes no more memory.
 * Any other takes whole pages, unless small, and an entry in a leaf that is about half full. */
static void count_dirty(merge *m, MDB_val key, MDB_val value)
{
    size_t page = m->session->store->page_size, size = value.mv_size;
    if (value.mv_data == m->old_address) return;
    if (size > page / 2) size = (size + PAGE_HEADER + page - 1) / page * page;
    m->session->dirty_bytes += size + 2 * (key.mv_size + NODE_OVERHEAD);
}

static sk_status put_block(merge *m, const sk_block_key *key, size_t rows, sk_error *err)
{
    MDB_val name = sk_lmdb_value(key->bytes, key->size);
    MDB_val value = sk_lmdb_value(NULL, sk_draft_block_size(&m->draft, rows));
    int code = mdb_cursor_put(m->cursor.lmdb, &name, &value, MDB_RESERVE);
    SK_TRY(sk_lmdb_check(m->cursor.store, code, err));
    sk_draft_take(value.mv_data, &m->draft, rows);
    count_dirty(m, name, value);
    if (key == &m->key && value.mv_data != m->old_address) m->session->dirty_spots++;
    return SIDEKEY_OK;
}

static sk_status delete_block(merge *m, sk_error *err)
{
    const sk_lmdb_store *store = m->cursor.store;
    MDB_val name = sk_lmdb_value(m->key.bytes, m->key.size);
    m->session->dirty_spots++;
    return sk_lmdb_check(store, mdb_del(m->session->writing, store->dbi, &name, NULL), err);
}

/* Cuts blocks from the front of the draft until at most `keep` bytes are left, or no cut is. */
static sk_status cut_blocks(merge *m, size_t keep, bool evenly, sk_error *err)
{
    for (size_t size; (size = draft_size(m)) > keep;) {
        size_t rows = sk_draft_cut(&m->draft, m->block_size);
        if (!rows) break;
        if (evenly) {
            size_t half = sk_draft_cut(&m->draft, SK_MIN(size / 2, m->block_size));
            /* An even split is not worth a third block. */
            if (size - sk_draft_block_size(&m->draft, half) < m->block_size) rows = half;
        }
        sk_block_key key;
        sk_block_key_bounded(&key, m->cursor.table->id, sk_draft_bound(&m->draft, rows));
        SK_TRY(put_block(m, &key, rows, err));
        m->spilled = m->changed = true;
    }
    return SIDEKEY_OK;
}

/* Follows each row that is added. Waiting for a row that can start a block keeps a long stretch of
 * rows that cannot from being searched again and again. */
static inline sk_status end_row(merge *m, sk_error *err)
{
    if (sk_draft_failed(&m->draft)) return sk_no_memory(err);
    if (m->draft.rows.size <= 2 * m->block_size) return SIDEKEY_OK;
    size_t count = sk_draft_count(&m->draft);
    if (count < 2 || !sk_draft_bound(&m->draft, count - 1).size) return SIDEKEY_OK;
    return cut_blocks(m, 2 * m->block_size, false, err);
}

/* ---- Merging rows ---------------------------------------------------------------------------- */

static bool check_holds(const sk_check *check, sk_slice cells)
{
    sk_slice bytes;
    for (size_t i = 0; i < check->cell && cells.size; i++)
        sk_cells_take(&bytes, &cells);
    if (sk_cells_take(&bytes, &cells) != SK_CELL_SET) return check->absent;
    return !check->absent && sk_slice_equal(bytes, check->bytes);
}

/* Whether a change, made to no row, yields its own bytes. */
static bool is_whole_row(sk_slice change)
{
    sk_cell_state state = SK_CELL_SET;
    for (sk_slice bytes; change.size && state != SK_CELL_ERASED;)
        state = sk_cells_take(&bytes, &change);
    return state == SK_CELL_SET;
}

static sk_status keep_row(merge *m, const sk_row *row, sk_error *err)
{
    m->appending = false;
    sk_draft_add_key(&m->draft, row->key);
    sk_buf_add(&m->draft.rows, row->cells);
    return end_row(m, err);
}

static sk_status apply(merge *m, sk_mutation *mutation, const sk_row *row, sk_error *err)
{
    if (mutation->check && !check_holds(mutation->check, row->cells)) {
        mutation->outcome = SK_CONDITION_FAILED;
        return row->exists ? keep_row(m, row, err) : SIDEKEY_OK;
    }
    mutation->outcome = SK_APPLIED;
    m->changed |= row->exists || !mutation->remove;
    if (mutation->remove) return SIDEKEY_OK;
    m->appending = !row->exists && sk_block_key_is_last(block_key(m));
    sk_draft_add_key(&m->draft, mutation->key);
    if (!row->cells.size && is_whole_row(mutation->cells))
        sk_buf_add(&m->draft.rows, mutation->cells);
    else
        sk_cells_apply(&m->draft.rows, row->cells, mutation->cells);
    return end_row(m, err);
}

/* Adds the block's rows to the draft, changed by the mutations that belong there. */
static sk_status merge_rows(merge *m, sk_error *err)
{
    const sk_row no_row = {0};
    sk_block block;
    if (!sk_block_open(&block, sk_buf_slice(&m->old))) return sk_block_damaged(&m->cursor, err);
    for (size_t i = 0; i < block.count; i++) {
        sk_row row;
        if (!sk_block_row(&row, &block, i) ||
            (i + 1 == block.count && !sk_block_key_is_above(block_key(m), row.key)))
            return sk_block_damaged(&m->cursor, err);
        int order = 1;
        while (m->next < m->end && (order = sk_key_compare(m->next->key, row.key)) < 0)
            SK_TRY(apply(m, m->next++, &no_row, err));
        SK_TRY(order == 0 ? apply(m, m->next++, &row, err) : keep_row(m, &row, err));
    }
    while (m->next < m->end && sk_block_key_is_above(block_key(m), m->next->key))
        SK_TRY(apply(m, m->next++, &no_row, err));
    return SIDEKEY_OK;
}

/* ---- Merging blocks -------------------------------------------------------------------------- */

/* Makes the cursor's block the one being rewritten. */
static sk_status take_block(merge *m, sk_error *err)
{
    sk_slice key = m->cursor.key;
    if (key.size > SK_BLOCK_KEY_HEAD + SK_MAX_BOUND) return sk_block_damaged(&m->cursor, err);
    memcpy(m->key.bytes, key.data, key.size);
    m->key.size = key.size;
    m->old_address = m->cursor.bytes.data;
    sk_buf_clear(&m->old);
    sk_buf_add(&m->old, m->cursor.bytes);
    return sk_buf_check(&m->old, err);
}

static sk_status seek_next_block(merge *m, sk_error *err)
{
    sk_slice bound = sk_slice_skip(block_key(m), SK_BLOCK_KEY_HEAD);
    return sk_block_seek(&m->cursor, &bound, err);
}

static sk_status should_run_on(bool *run_on, merge *m, sk_error *err)
{
    size_t size = draft_size(m);
    bool tiny = sk_draft_count(&m->draft) && size < m->block_size / 4;
    bool overflowed = (m->spilled || size > m->block_size) && m->next < m->end;
    *run_on = false;
    if (sk_block_key_is_last(block_key(m)) || !(tiny || overflowed)) return SIDEKEY_OK;
    SK_TRY(seek_next_block(m, err));
    *run_on = m->cursor.bytes.size <= m->block_size &&
              (tiny || sk_block_key_is_above(m->cursor.key, m->next->key));
    return SIDEKEY_OK;
}

static sk_status store_draft(merge *m, sk_error *err)
{
    if (!sk_draft_count(&m->draft) && !sk_block_key_is_last(block_key(m)))
        return delete_block(m, err);
    SK_TRY(cut_blocks(m, m->block_size, !m->appending, err));
    return put_block(m, &m->key, sk_draft_count(&m->draft), err);
}

/* Rewrites the block of the next mutation, and those that the draft runs on into. */
static sk_status merge_stretch(merge *m, sk_error *err)
{
    const sk_mutation *first = m->next;
    m->changed = m->spilled = m->appending = false;
    sk_buf_clear(&m->draft.rows);
    sk_buf_clear(&m->draft.starts);
    SK_TRY(sk_block_seek(&m->cursor, &first->key, err));
    for (;;) {
        SK_TRY(take_block(m, err));
        SK_TRY(merge_rows(m, err));
        if (m->next == first) return sk_block_damaged(&m->cursor, err);
        if (!m->changed) return SIDEKEY_OK;
        bool run_on;
        SK_TRY(should_run_on(&run_on, m, err));
        if (!run_on) return store_draft(m, err);
        SK_TRY(delete_block(m, err));
        SK_TRY(seek_next_block(m, err));
    }
}

sk_status sk_lmdb_write(sk_lmdb_session *session, const sk_write *write, sk_error *err)
{
    if (!write->count) return SIDEKEY_OK;
    for (size_t i = 1; i < write->count; i++)
        if (sk_key_compare(write->mutations[i - 1].key, write->mutations[i].key) >= 0)
            return sk_fail(err, SIDEKEY_INVALID, "the keys of a write to %s do not rise",
                           write->table->name);
    const sk_lmdb_store *store = session->store;
    merge m = {.session = session,
               .cursor = {.store = store, .table = write->table},
               .block_size = store->page_size - PAGE_HEADER,
               .next = write->mutations,
               .end = write->mutations + write->count};
    int code = mdb_cursor_open(session->writing, store->dbi, &m.cursor.lmdb);
    sk_status status = sk_lmdb_check(store, code, err);
    while (!status && m.next < m.end)
        status = merge_stretch(&m, err);
    mdb_cursor_close(m.cursor.lmdb);
    sk_draft_free(&m.draft);
    sk_buf_free(&m.old);
    return status;
}
