/* The part of a sorter that is in memory: a pile of records, and their order.
 *
 *     record = varint size, key, varint size, value
 *
 * Records lie end to end in the order added, in the same form as in a spilled run. Room for sorting
 * them is kept behind the last, so that sorting cannot fail. */
#ifndef SK_IO_SORTER_PILE_H
#define SK_IO_SORTER_PILE_H

#include "io/sorter.h"

/* Offsets have 32 bits, which this bound on a pile, and on one record, keeps safe. */
enum { SK_PILE_MAX = 1 << 30 };

/* A record's place in the order. */
typedef struct sk_pile_slot {
    uint64_t word; /* the part of the key that is being sorted on */
    uint32_t key_offset, key_size;
} sk_pile_slot;

/* A zeroed pile, once given a limit, is empty. */
typedef struct sk_pile {
    size_t limit; /* of the memory that it takes, unless a single record needs more */
    uint8_t *bytes;
    size_t size, capacity;
    bool mapped; /* whether `bytes` came from mmap() rather than malloc() */
    size_t count;
    bool shuffled; /* whether any key was below the one before it */
    size_t last_key_offset, last_key_size;
    const sk_pile_slot *order; /* set by sorting a shuffled pile */
} sk_pile;

/* The most that a pile takes with one more record, whose key and value have `size` bytes. */
static inline size_t sk_pile_need(const sk_pile *pile, size_t size)
{
    return pile->size + size + 2 * SK_VARINT_MAX + (2 * pile->count + 3) * sizeof(sk_pile_slot);
}

static inline bool sk_pile_has_room(const sk_pile *pile, size_t size)
{
    return !pile->count || sk_pile_need(pile, size) <= pile->limit;
}

/* The pile must have room. Returns false if memory ran out. */
bool sk_pile_add(sk_pile *pile, sk_slice key, sk_slice value);

/* Sets `order` if the pile is shuffled. */
void sk_pile_sort(sk_pile *pile);

/* Record number `rank` of a pile that has `order`. Made for reading them in turn. */
static inline sk_record sk_pile_record(const sk_pile *pile, size_t rank)
{
    enum { AHEAD = 16 };
    if (rank + AHEAD < pile->count) {
        const uint8_t *soon = pile->bytes + pile->order[rank + AHEAD].key_offset;
        __builtin_prefetch(soon);
        __builtin_prefetch(soon + 56);
    }
    sk_pile_slot slot = pile->order[rank];
    sk_record record = {.key = sk_slice_of(pile->bytes + slot.key_offset, slot.key_size)};
    sk_slice rest =
        sk_slice_skip(sk_slice_of(pile->bytes, pile->size), slot.key_offset + slot.key_size);
    sk_take_sized(&record.value, &rest);
    return record;
}

/* Both leave the pile empty; the first keeps its memory. */
void sk_pile_clear(sk_pile *pile);
void sk_pile_free(sk_pile *pile);

static inline bool sk_record_take(sk_record *record, sk_slice *in)
{
    return sk_take_sized(&record->key, in) && sk_take_sized(&record->value, in);
}

#endif
