#include "index/tally.h"

#include <stdlib.h>

#include "base/hash.h"
#include "core/entry.h"
#include "io/clock.h"

/* A spooled entry is a record with no key: hash (8) | whether pending (1) | index (1) | entry key.
 * To be sorted, its last two parts become the key. */
enum { SUMS = 1 << 16, HASH = 8, MARK = HASH + 1, MEMORY = 32 << 20 };

sk_status sk_tally_init(sk_tally *tally, const char *folder, sk_error *err)
{
    *tally = (sk_tally){folder, sk_clock_ns(), calloc(SUMS, sizeof *tally->sums)};
    return tally->sums ? sk_sorter_open(&tally->spool, MEMORY, folder, err) : sk_no_memory(err);
}

void sk_tally_free(sk_tally *tally)
{
    free(tally->sums);
    sk_sorter_close(tally->spool);
    sk_buf_free(&tally->scratch);
    *tally = (sk_tally){0};
}

static uint64_t hash_in(sk_slice mark)
{
    uint64_t hash;
    assert(mark.data && mark.size >= HASH);
    memcpy(&hash, mark.data, HASH);
    return hash;
}

uint64_t sk_tally_key_hash(sk_slice spooled)
{
    return sk_hash(sk_slice_skip(spooled, MARK), 0);
}

sk_status sk_tally_merge(sk_tally *tally, sk_slice spooled, sk_error *err)
{
    uint64_t hash = hash_in(spooled);
    tally->sums[hash % SUMS] ^= hash;
    return sk_sorter_add(tally->spool, sk_slice_str(""), spooled, err);
}

sk_status sk_tally_add(sk_tally *tally, sk_side side, size_t index, sk_slice key, sk_slice cells,
                       sk_error *err)
{
    uint64_t hash = sk_hash(cells, sk_hash(key, tally->seed + index));
    sk_buf *record = &tally->scratch;
    sk_buf_clear(record);
    sk_buf_add(record, sk_slice_of(&hash, HASH));
    sk_buf_add_byte(record, side == SK_STORED && sk_entry_flags(cells));
    sk_buf_add_byte(record, (uint8_t)index);
    sk_buf_add(record, key);
    SK_TRY(sk_buf_check(record, err));
    return sk_tally_merge(tally, sk_buf_slice(record), err);
}

static bool is_balanced(const sk_tally *tally)
{
    for (size_t i = 0; i < SUMS; i++)
        if (tally->sums[i]) return false;
    return true;
}

static sk_status sift(sk_sorter *doubtful, sk_tally *tally, sk_error *err)
{
    SK_TRY(sk_sorter_rewind(tally->spool, err));
    for (size_t count = 1; count;) {
        const sk_record *records;
        SK_TRY(sk_sorter_read(&records, &count, tally->spool, err));
        for (size_t i = 0; i < count; i++) {
            sk_slice entry = records[i].value;
            if (tally->sums[hash_in(entry) % SUMS])
                SK_TRY(sk_sorter_add(doubtful, sk_slice_skip(entry, MARK),
                                     sk_slice_head(entry, MARK), err));
        }
    }
    return SIDEKEY_OK;
}

/* The one or two records under a key. */
typedef struct pair {
    sk_buf *key;
    uint64_t difference; /* of their hashes */
    bool pending;
} pair;

static sk_status pass_pair(const pair *last, sk_difference_visitor *visit, void *context,
                           sk_error *err)
{
    if (!last->difference) return SIDEKEY_OK;
    SK_TRY(sk_buf_check(last->key, err));
    sk_slice key = sk_buf_slice(last->key);
    assert(key.data);
    return visit(context, key.data[0], sk_slice_skip(key, 1), last->pending, err);
}

static sk_status pair_off(sk_sorter *doubtful, sk_buf *key, sk_difference_visitor *visit,
                          void *context, sk_error *err)
{
    pair last = {key};
    sk_buf_clear(key);
    SK_TRY(sk_sorter_rewind(doubtful, err));
    for (size_t count = 1; count;) {
        const sk_record *records;
        SK_TRY(sk_sorter_read(&records, &count, doubtful, err));
        for (size_t i = 0; i < count; i++) {
            if (!sk_slice_equal(records[i].key, sk_buf_slice(key))) {
                SK_TRY(pass_pair(&last, visit, context, err));
                last = (pair){key};
                sk_buf_clear(key);
                sk_buf_add(key, records[i].key);
            }
            last.difference ^= hash_in(records[i].value);
            last.pending |= records[i].value.data[HASH];
        }
    }
    return pass_pair(&last, visit, context, err);
}

sk_status sk_tally_compare(sk_tally *tally, sk_difference_visitor *visit, void *context,
                           sk_error *err)
{
    if (is_balanced(tally)) return SIDEKEY_OK;
    sk_sorter *doubtful;
    SK_TRY(sk_sorter_open(&doubtful, MEMORY, tally->folder, err));
    sk_status status = sift(doubtful, tally, err);
    if (!status) status = pair_off(doubtful, &tally->scratch, visit, context, err);
    sk_sorter_close(doubtful);
    return status;
}
