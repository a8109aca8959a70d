/* Holds records in one stretch of memory, and sorts them by a stable radix sort from the front of
 * the key.
 *
 * Keys are sorted a word at a time: seven of their bytes, copied into the slot, so that most passes
 * read the slots alone. Slots with equal words then go on to the next seven. Index keys have long
 * stretches that never vary, and digits that vary in four bits of eight, so a pass looks only at
 * bits that do vary. */
#include "io/sorter_pile.h"

#include <endian.h>
#include <stdlib.h>
#include <sys/mman.h>

/* ---- Memory ---------------------------------------------------------------------------------- */

enum { FIRST_CAPACITY = 512, LARGEST_MALLOC = 256 << 10, HUGE_PAGE = 2 << 20 };

static void release(sk_pile *pile)
{
    if (pile->mapped)
        munmap(pile->bytes, pile->capacity);
    else
        free(pile->bytes);
}

/* A pile that outgrows malloc() maps its whole limit at once. Pages cost nothing until touched, and
 * huge ones save most of the faults and of the TLB misses. */
static bool grow(sk_pile *pile, size_t need)
{
    bool mapped = need > LARGEST_MALLOC;
    size_t capacity =
        SK_MAX(need, mapped ? pile->limit : SK_MAX(4 * pile->capacity, FIRST_CAPACITY));
    if (!mapped) capacity = SK_MIN(capacity, LARGEST_MALLOC);
    /* The kernel aligns a mapping to huge pages only if its size is a multiple of theirs. */
    if (capacity > HUGE_PAGE) capacity = (capacity + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;

    uint8_t *bytes =
        mapped ? mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
               : malloc(capacity);
    if (!bytes || (mapped && bytes == MAP_FAILED)) return false;
    if (mapped) madvise(bytes, capacity, MADV_HUGEPAGE);
    if (pile->size) memcpy(bytes, pile->bytes, pile->size);
    release(pile);
    pile->bytes = bytes;
    pile->capacity = capacity;
    pile->mapped = mapped;
    return true;
}

/* Returns the end of what it wrote. */
static inline uint8_t *store_sized(uint8_t *out, sk_slice bytes)
{
    out += sk_store_varint(out, bytes.size);
    if (bytes.size) memcpy(out, bytes.data, bytes.size);
    return out + bytes.size;
}

bool sk_pile_add(sk_pile *pile, sk_slice key, sk_slice value)
{
    size_t need = sk_pile_need(pile, key.size + value.size);
    if (need > pile->capacity && !grow(pile, need)) return false;
    uint8_t *key_end = store_sized(pile->bytes + pile->size, key);
    if (!pile->shuffled) {
        sk_slice last = sk_slice_of(pile->bytes + pile->last_key_offset, pile->last_key_size);
        pile->shuffled = sk_slice_compare(key, last) < 0;
        pile->last_key_offset = (size_t)(key_end - pile->bytes) - key.size;
        pile->last_key_size = key.size;
    }
    pile->size = (size_t)(store_sized(key_end, value) - pile->bytes);
    pile->count++;
    return true;
}

void sk_pile_clear(sk_pile *pile)
{
    *pile = (sk_pile){.limit = pile->limit,
                      .bytes = pile->bytes,
                      .capacity = pile->capacity,
                      .mapped = pile->mapped};
}

void sk_pile_free(sk_pile *pile)
{
    release(pile);
    *pile = (sk_pile){.limit = pile->limit};
}

/* ---- Sorting by one word --------------------------------------------------------------------- */

enum { FEW_SLOTS = 24, DIGIT_BITS = 11, DIGIT_FIELDS = 3 };

static void insertion_sort(sk_pile_slot *slots, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        sk_pile_slot slot = slots[i];
        size_t place = i;
        for (; place && slots[place - 1].word > slot.word; place--)
            slots[place] = slots[place - 1];
        slots[place] = slot;
    }
}

/* Where the slots that have the word of slots[start] end. */
static size_t group_end(const sk_pile_slot *slots, size_t start, size_t count)
{
    size_t end = start + 1;
    while (end < count && slots[end].word == slots[start].word)
        end++;
    return end;
}

static void reverse(sk_pile_slot *slots, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        sk_pile_slot slot = slots[i];
        slots[i] = slots[count - 1 - i];
        slots[count - 1 - i] = slot;
    }
}

/* Sorts slots whose words never rise, keeping equal ones in their order. */
static void turn_around(sk_pile_slot *slots, size_t count)
{
    reverse(slots, count);
    for (size_t start = 0, end; start < count; start = end) {
        end = group_end(slots, start, count);
        reverse(slots + start, end - start);
    }
}

/* The highest bits that vary among some words, gathered from a few stretches into one number. */
typedef struct digit {
    unsigned shifts[DIGIT_FIELDS];
    uint32_t masks[DIGIT_FIELDS];
    unsigned bits;
} digit;

static digit choose_digit(uint64_t varying, size_t count)
{
    unsigned wanted = SK_MIN(DIGIT_BITS, 63 - (unsigned)__builtin_clzll(count));
    unsigned lows[DIGIT_FIELDS], widths[DIGIT_FIELDS], fields = 0;
    digit chosen = {0};
    for (; fields < DIGIT_FIELDS && varying && chosen.bits < wanted; fields++) {
        unsigned low = 64 - (unsigned)__builtin_clzll(varying), width = 0;
        for (; low && varying >> (low - 1) && chosen.bits < wanted; width++, chosen.bits++)
            varying ^= UINT64_C(1) << --low;
        lows[fields] = low;
        widths[fields] = width;
    }
    for (unsigned i = 0, below = chosen.bits; i < fields; i++) {
        below -= widths[i];
        chosen.shifts[i] = lows[i] - below;
        chosen.masks[i] = ((1U << widths[i]) - 1) << below;
    }
    return chosen;
}

static inline size_t digit_of(digit d, uint64_t word)
{
    return (word >> d.shifts[0] & d.masks[0]) | (word >> d.shifts[1] & d.masks[1]) |
           (word >> d.shifts[2] & d.masks[2]);
}

/* Not inlined, so that the counters are off the stack before the caller recurses. */
__attribute__((noinline)) static void distribute(sk_pile_slot *slots, sk_pile_slot *spare,
                                                 size_t count, digit d)
{
    uint32_t places[1 << DIGIT_BITS];
    size_t buckets = (size_t)1 << d.bits;
    memset(places, 0, buckets * sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[digit_of(d, slots[i].word)]++;
    for (uint32_t i = 0, next = 0; i < buckets; i++) {
        uint32_t size = places[i];
        places[i] = next;
        next += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[places[digit_of(d, slots[i].word)]++] = slots[i];
    memcpy(slots, spare, count * sizeof *slots);
}

static void sort_words(sk_pile_slot *slots, sk_pile_slot *spare, size_t count)
{
    if (count <= FEW_SLOTS) {
        insertion_sort(slots, count);
        return;
    }
    uint64_t varying = 0;
    bool rises = false, falls = false;
    for (size_t i = 1; i < count; i++) {
        varying |= slots[i].word ^ slots[i - 1].word;
        rises |= slots[i].word > slots[i - 1].word;
        falls |= slots[i].word < slots[i - 1].word;
    }
    if (!falls) return;
    if (!rises) {
        turn_around(slots, count);
        return;
    }
    digit d = choose_digit(varying, count);
    distribute(slots, spare, count, d);
    for (size_t start = 0, end; start < count; start = end) {
        size_t bucket = digit_of(d, slots[start].word);
        for (end = start + 1; end < count && digit_of(d, slots[end].word) == bucket;)
            end++;
        if (end - start > 1) sort_words(slots + start, spare, end - start);
    }
}

/* ---- Sorting by whole keys ------------------------------------------------------------------- */

enum { WORD_BYTES = 7, KEY_GOES_ON = WORD_BYTES + 1, PREFETCH_AHEAD = 16 };

/* Seven bytes of a key, padded with zeros, then how many were there, or KEY_GOES_ON. Reading past
 * the key is safe, as the slots lie behind the last record. */
static inline uint64_t word_at(const uint8_t *key, size_t size)
{
    uint64_t word;
    memcpy(&word, key, sizeof word);
    size_t used = SK_MIN(size, WORD_BYTES);
    return (be64toh(word) & ~(UINT64_MAX >> 8 * used)) | SK_MIN(size, KEY_GOES_ON);
}

static void load_words(const uint8_t *bytes, sk_pile_slot *slots, size_t count, size_t depth)
{
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count)
            __builtin_prefetch(bytes + slots[i + PREFETCH_AHEAD].key_offset + depth);
        slots[i].word = word_at(bytes + slots[i].key_offset + depth, slots[i].key_size - depth);
    }
}

/* Sorts slots whose keys agree in their first `depth` bytes, and whose words come from there. A
 * group of more than half of them is left to the loop, so that long keys cannot exhaust the stack.
 */
static void sort_keys(const uint8_t *bytes, sk_pile_slot *slots, sk_pile_slot *spare, size_t count,
                      size_t depth)
{
    while (count) {
        sort_words(slots, spare, count);
        depth += WORD_BYTES;
        size_t major_start = 0, major_count = 0, prefetched = 0;
        for (size_t start = 0, end; start < count; start = end) {
            end = group_end(slots, start, count);
            size_t size = end - start;
            if (size == 1 || (uint8_t)slots[start].word != KEY_GOES_ON) continue;
            /* Small groups would each wait for their own keys, so look ahead across them. */
            size_t horizon = SK_MIN(start + PREFETCH_AHEAD, count);
            for (prefetched = SK_MAX(prefetched, start); prefetched < horizon; prefetched++)
                __builtin_prefetch(bytes + slots[prefetched].key_offset + depth);
            load_words(bytes, slots + start, size, depth);
            if (size > count / 2) {
                major_start = start;
                major_count = size;
            } else {
                sort_keys(bytes, slots + start, spare, size, depth);
            }
        }
        slots += major_start;
        count = major_count;
    }
}

void sk_pile_sort(sk_pile *pile)
{
    if (!pile->shuffled || pile->order) return;
    sk_pile_slot *slots = (sk_pile_slot *)pile->bytes + pile->size / sizeof *slots + 1;
    sk_slice rest = sk_slice_of(pile->bytes, pile->size);
    sk_record record;
    for (size_t i = 0; sk_record_take(&record, &rest); i++)
        slots[i] =
            (sk_pile_slot){word_at(record.key.data, record.key.size),
                           (uint32_t)(record.key.data - pile->bytes), (uint32_t)record.key.size};
    sort_keys(pile->bytes, slots, slots + pile->count, pile->count, 0);
    pile->order = slots;
}
