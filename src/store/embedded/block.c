/* Reads and writes the format that block.h draws. It knows nothing of LMDB. */
#include "store/embedded/block.h"

void sk_block_key_bounded(sk_block_key *key, uint64_t table, sk_slice bound)
{
    sk_store_be(key->bytes, SK_TABLE_ID_SIZE, table);
    key->bytes[SK_TABLE_ID_SIZE] = 0;
    if (bound.size) memcpy(key->bytes + SK_BLOCK_KEY_HEAD, bound.data, bound.size);
    key->size = SK_BLOCK_KEY_HEAD + bound.size;
}

void sk_block_key_last(sk_block_key *key, uint64_t table)
{
    sk_block_key_bounded(key, table, (sk_slice){0});
    key->bytes[SK_TABLE_ID_SIZE] = 1;
}

void sk_block_key_seeking(sk_block_key *key, uint64_t table, sk_slice row_key)
{
    sk_block_key_bounded(key, table, sk_slice_head(row_key, SK_MAX_BOUND));
    key->bytes[key->size++] = 0; /* a row that equals a bound is in the next block */
}

bool sk_block_open(sk_block *block, sk_slice bytes)
{
    *block = (sk_block){.bytes = bytes};
    size_t width = sk_block_offset_size(bytes.size);
    if (bytes.size < width) return false;
    size_t first = sk_block_offset(block, 0);
    if (first < width || first > bytes.size || first & (width - 1)) return false;
    block->count = (width == sizeof(uint16_t) ? first / 2 : first / 4) - 1;
    return sk_block_offset(block, block->count) == bytes.size;
}

bool sk_block_search(size_t *index, const sk_block *block, size_t low, size_t high, sk_slice key)
{
    while (low < high) {
        size_t middle = (low + high) / 2;
        sk_row row;
        if (!sk_block_row(&row, block, middle)) return false;
        if (sk_key_compare(row.key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return true;
}

/* Where row `index` starts, or the rows end. */
static size_t row_start(const sk_draft *draft, size_t index)
{
    const size_t *starts = (const size_t *)draft->starts.data;
    return index < sk_draft_count(draft) ? starts[index] : draft->rows.size;
}

static sk_slice row_key(const sk_draft *draft, size_t index)
{
    sk_slice key = {0}, rest = sk_slice_skip(sk_buf_slice(&draft->rows), row_start(draft, index));
    sk_take_sized(&key, &rest);
    return key;
}

size_t sk_draft_block_size(const sk_draft *draft, size_t count)
{
    size_t rows = row_start(draft, count);
    return rows + (count + 1) * sk_block_offset_size(rows + (count + 1) * sizeof(uint16_t));
}

sk_slice sk_draft_bound(const sk_draft *draft, size_t index)
{
    sk_slice below = row_key(draft, index - 1);
    sk_slice above = sk_slice_head(row_key(draft, index), SK_MAX_BOUND);
    size_t shared = 0;
    while (shared < below.size && shared < above.size && below.data[shared] == above.data[shared])
        shared++;
    return sk_slice_head(above, shared < above.size ? shared + 1 : 0);
}

size_t sk_draft_cut(const sk_draft *draft, size_t size)
{
    size_t count = sk_draft_count(draft), fitting = 0;
    for (size_t too_many = count; fitting + 1 < too_many;) {
        size_t middle = (fitting + too_many) / 2;
        if (sk_draft_block_size(draft, middle) <= size)
            fitting = middle;
        else
            too_many = middle;
    }
    for (size_t cut = fitting; cut > 0; cut--)
        if (sk_draft_bound(draft, cut).size) return cut;
    for (size_t cut = fitting + 1; cut < count; cut++)
        if (sk_draft_bound(draft, cut).size) return cut;
    return 0;
}

void sk_draft_take(uint8_t *out, sk_draft *draft, size_t count)
{
    size_t size = sk_draft_block_size(draft, count), taken = row_start(draft, count);
    size_t head = size - taken;
    for (size_t i = 0; i <= count; i++) {
        uint32_t wide = (uint32_t)(head + row_start(draft, i));
        uint16_t narrow = (uint16_t)wide;
        if (sk_block_offset_size(size) == sizeof wide)
            memcpy(out + i * sizeof wide, &wide, sizeof wide);
        else
            memcpy(out + i * sizeof narrow, &narrow, sizeof narrow);
    }
    if (!count) return;
    memcpy(out + head, draft->rows.data, taken);
    draft->rows.size -= taken;
    memmove(draft->rows.data, draft->rows.data + taken, draft->rows.size);

    size_t *starts = (size_t *)draft->starts.data, left = sk_draft_count(draft) - count;
    for (size_t i = 0; i < left; i++)
        starts[i] = starts[count + i] - taken;
    draft->starts.size = left * sizeof *starts;
}

void sk_draft_free(sk_draft *draft)
{
    sk_buf_free(&draft->rows);
    sk_buf_free(&draft->starts);
}
