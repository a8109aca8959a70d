/* Blocks: neighbouring rows of one table, packed into one LMDB value of about a page.
 *
 *     key    = table id, 0, bound       holds the rows below `bound` that no earlier block holds
 *            | table id, 1              the table's last block, which has no bound
 *     value  = offset[count + 1], row[count]
 *     row    = varint size, row key, cells
 *
 * The table id has 4 bytes, big-endian. Row i lies from offset i to offset i + 1, counted from the
 * start of the value, so the first offset tells the count. Offsets have 2 bytes, or 4 in a value of
 * 64 KiB or more, in the machine's byte order like the rest of an LMDB file.
 *
 * Keying a block by its upper bound lets one LMDB seek find it. A table has its last block for as
 * long as it exists, and only that one may be empty. A bound is the shortest string that parts two
 * rows; LMDB limits its size, so rows that agree further than that stay in one block.
 *
 * Nothing read from a block is trusted: a damaged one yields false, never a wild pointer. */
#ifndef SK_STORE_EMBEDDED_BLOCK_H
#define SK_STORE_EMBEDDED_BLOCK_H

#include <endian.h>

#include "base/buf.h"
#include "store/store.h"

enum {
    SK_TABLE_ID_SIZE = 4,
    SK_BLOCK_KEY_HEAD = SK_TABLE_ID_SIZE + 1,
    SK_MAX_BOUND = 500,
};

/* ---- Keys ------------------------------------------------------------------------------------ */

static inline uint64_t sk_key_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}

/* The order of sk_slice_compare(). Most keys differ within two words, sooner than a call to
 * memcmp() pays off, and searches do little else. */
static inline int sk_key_compare(sk_slice a, sk_slice b)
{
    size_t common = SK_MIN(a.size, b.size);
    if (common < 8 || common > 64) return sk_slice_compare(a, b);
    for (size_t at = 0;; at = SK_MIN(at + 8, common - 8)) {
        uint64_t left = sk_key_word(a.data + at), right = sk_key_word(b.data + at);
        if (left != right) return 1 - 2 * (left < right);
        if (at == common - 8) return (a.size > b.size) - (a.size < b.size);
    }
}

typedef struct sk_block_key {
    size_t size;
    uint8_t bytes[SK_BLOCK_KEY_HEAD + SK_MAX_BOUND + 1];
} sk_block_key;

void sk_block_key_bounded(sk_block_key *key, uint64_t table, sk_slice bound);
void sk_block_key_last(sk_block_key *key, uint64_t table);

/* The first block key at or above this one is that of the row's block. */
void sk_block_key_seeking(sk_block_key *key, uint64_t table, sk_slice row_key);

static inline bool sk_block_key_in_table(sk_slice key, uint64_t table)
{
    return key.size >= SK_BLOCK_KEY_HEAD && sk_load_be(key.data, SK_TABLE_ID_SIZE) == table;
}

static inline bool sk_block_key_is_last(sk_slice key)
{
    return key.data[SK_TABLE_ID_SIZE] != 0;
}

/* Whether the row belongs in this block or an earlier one. */
static inline bool sk_block_key_is_above(sk_slice key, sk_slice row_key)
{
    return sk_block_key_is_last(key) ||
           sk_key_compare(row_key, sk_slice_skip(key, SK_BLOCK_KEY_HEAD)) < 0;
}

/* ---- Reading --------------------------------------------------------------------------------- */

typedef struct sk_block {
    sk_slice bytes;
    size_t count;
} sk_block;

static inline size_t sk_block_offset_size(size_t block_size)
{
    return block_size > UINT16_MAX ? sizeof(uint32_t) : sizeof(uint16_t);
}

static inline size_t sk_block_offset(const sk_block *block, size_t index)
{
    uint16_t narrow;
    uint32_t wide;
    if (sk_block_offset_size(block->bytes.size) == sizeof wide) {
        memcpy(&wide, block->bytes.data + index * sizeof wide, sizeof wide);
        return wide;
    }
    memcpy(&narrow, block->bytes.data + index * sizeof narrow, sizeof narrow);
    return narrow;
}

bool sk_block_open(sk_block *block, sk_slice bytes);

/* `index` must be below the count. */
__attribute__((always_inline)) static inline bool sk_block_row(sk_row *row, const sk_block *block,
                                                               size_t index)
{
    size_t start = sk_block_offset(block, index), end = sk_block_offset(block, index + 1);
    if (start >= end || end > block->bytes.size) return false;
    sk_slice key, rest = sk_slice_of(block->bytes.data + start, end - start);
    size_t size = rest.data[0];
    if (size < 0x80 && size < rest.size) { /* the usual varint, of one byte */
        key = sk_slice_of(rest.data + 1, size);
        rest = sk_slice_skip(rest, 1 + size);
    } else if (!sk_take_sized(&key, &rest)) {
        return false;
    }
    *row = (sk_row){key, rest, true};
    return true;
}

/* Finds the first row from `low` up to `high` that is not below `key`; `high` if there is none. */
bool sk_block_search(size_t *index, const sk_block *block, size_t low, size_t high, sk_slice key);

/* ---- Writing --------------------------------------------------------------------------------- */

/* Rows in key order that wait to become blocks. A zeroed draft is empty. Allocation failures are
 * kept, as in an sk_buf. */
typedef struct sk_draft {
    sk_buf rows;
    sk_buf starts; /* of each row in `rows`, as size_t */
} sk_draft;

static inline size_t sk_draft_count(const sk_draft *draft)
{
    return draft->starts.size / sizeof(size_t);
}

static inline bool sk_draft_failed(const sk_draft *draft)
{
    return draft->rows.failed || draft->starts.failed;
}

/* Starts a row, whose cells the caller then adds to `rows`. */
static inline void sk_draft_add_key(sk_draft *draft, sk_slice key)
{
    sk_buf_add(&draft->starts, sk_slice_of(&draft->rows.size, sizeof(size_t)));
    sk_buf_add_sized(&draft->rows, key);
}

/* The size of a block of the first `count` rows. */
size_t sk_draft_block_size(const sk_draft *draft, size_t count);

/* The bound that parts row `index` from the one before it; empty if it would be too long. */
sk_slice sk_draft_bound(const sk_draft *draft, size_t index);

/* How many rows make the largest block of at most `size` bytes or, failing that, the smallest one
 * above. Some rows must be left over; returns 0 if no two can be parted. */
size_t sk_draft_cut(const sk_draft *draft, size_t size);

/* Moves the first `count` rows into a block at `out`. */
void sk_draft_take(uint8_t *out, sk_draft *draft, size_t count);

void sk_draft_free(sk_draft *draft);

#endif
