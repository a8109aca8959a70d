/* Runs lie end to end in the file, each a series of records as in a pile. A pile that starts at or
 * above the end of the run before it extends that run, so sorted input needs no merge.
 *
 * The file is written with write(), so a full disk is an error, and read through a mapping. The
 * merge thus holds no buffers, and takes one pass however many runs there are and however large
 * their records. */
#include "io/sorter_runs.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buf.h"
#include "io/file.h"

enum {
    WRITE_SIZE = 256 << 10,
    READ_AHEAD = 512,
    PADDING = 16,
    RESIDENT_SIZE = 32 << 20, /* how much is read before the pages behind are unmapped */
};

/* A run that is being read. */
typedef struct source {
    uint64_t high, low; /* the first 16 bytes of the key, which decide most matches */
    sk_record record;
    sk_slice rest;
    bool spent;
} source;

struct sk_runs {
    const char *folder;
    int file;
    size_t size;
    sk_buf starts;   /* of each run in the file, as size_t */
    sk_buf last_key; /* of the last run */
    sk_buf output;

    uint8_t *map;
    size_t resident;
    size_t count;
    source *sources;
    /* A tournament. Source i is leaf count + i, node n holds the loser of the match between nodes
     * 2n and 2n + 1, and node 0 the overall winner. */
    source **losers;
};

/* ---- Writing --------------------------------------------------------------------------------- */

sk_status sk_runs_open(sk_runs **runs, const char *folder, sk_error *err)
{
    int file = sk_file_open_unnamed(folder);
    if (file < 0) return sk_fail_errno(err, errno, "create a temporary file in %s", folder);
    *runs = malloc(sizeof **runs);
    if (!*runs) {
        close(file);
        return sk_no_memory(err);
    }
    **runs = (sk_runs){.folder = folder, .file = file};
    return SIDEKEY_OK;
}

static sk_status write_bytes(sk_runs *runs, sk_slice bytes, sk_error *err)
{
    while (bytes.size) {
        ssize_t written = write(runs->file, bytes.data, bytes.size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0)
            return sk_fail_errno(err, errno, "write a temporary file in %s", runs->folder);
        bytes = sk_slice_skip(bytes, (size_t)written);
        runs->size += (size_t)written;
    }
    return SIDEKEY_OK;
}

static sk_status flush(sk_runs *runs, sk_error *err)
{
    SK_TRY(write_bytes(runs, sk_buf_slice(&runs->output), err));
    sk_buf_clear(&runs->output);
    return SIDEKEY_OK;
}

static sk_status write_in_order(sk_runs *runs, const sk_pile *pile, sk_error *err)
{
    sk_buf *output = &runs->output;
    if (!sk_buf_reserve(output, WRITE_SIZE)) return sk_no_memory(err);
    for (size_t i = 0; i < pile->count; i++) {
        sk_record record = sk_pile_record(pile, i);
        uint8_t varint[SK_VARINT_MAX];
        const uint8_t *start = record.key.data - sk_store_varint(varint, record.key.size);
        sk_slice bytes =
            sk_slice_of(start, (size_t)(record.value.data - start) + record.value.size);
        if (output->size + bytes.size > WRITE_SIZE) SK_TRY(flush(runs, err));
        if (bytes.size > WRITE_SIZE)
            SK_TRY(write_bytes(runs, bytes, err));
        else
            sk_buf_add(output, bytes);
    }
    return flush(runs, err);
}

sk_status sk_runs_add(sk_runs *runs, sk_pile *pile, sk_error *err)
{
    sk_pile_sort(pile);
    sk_slice all = sk_slice_of(pile->bytes, pile->size), rest = all, first = {0};
    sk_slice last = sk_slice_of(pile->bytes + pile->last_key_offset, pile->last_key_size);
    if (pile->order) {
        first = sk_pile_record(pile, 0).key;
        last = sk_pile_record(pile, pile->count - 1).key;
    } else {
        sk_take_sized(&first, &rest);
    }
    if (!runs->size || sk_slice_compare(first, sk_buf_slice(&runs->last_key)) < 0)
        sk_buf_add(&runs->starts, sk_slice_of(&runs->size, sizeof runs->size));
    sk_buf_clear(&runs->last_key);
    sk_buf_add(&runs->last_key, last);
    if (runs->starts.failed || runs->last_key.failed) return sk_no_memory(err);
    return pile->order ? write_in_order(runs, pile, err) : write_bytes(runs, all, err);
}

/* ---- Merging --------------------------------------------------------------------------------- */

/* Eight bytes of a key, padded with zeros. The file ends in padding, so they can be read. */
static inline uint64_t word_at(sk_slice key, size_t start)
{
    uint64_t word;
    memcpy(&word, key.data + start, sizeof word);
    size_t used = key.size - SK_MIN(key.size, start);
    return be64toh(word) & (used < sizeof word ? ~(UINT64_MAX >> 8 * used) : UINT64_MAX);
}

static inline void advance(source *from)
{
    __builtin_prefetch(from->rest.data + SK_MIN(from->rest.size, READ_AHEAD));
    from->spent = !sk_record_take(&from->record, &from->rest);
    from->high = from->spent ? UINT64_MAX : word_at(from->record.key, 0);
    from->low = from->spent ? UINT64_MAX : word_at(from->record.key, 8);
}

static bool wins_tie(const source *a, const source *b)
{
    if (a->spent || b->spent) return b->spent;
    int order = sk_slice_compare(a->record.key, b->record.key);
    return order ? order < 0 : a < b;
}

/* Written without branches on who wins, which no processor can predict. */
static inline bool wins(const source *a, const source *b)
{
    if (!((a->high ^ b->high) | (a->low ^ b->low))) return wins_tie(a, b);
    return (a->high < b->high) | ((a->high == b->high) & (a->low < b->low));
}

/* Plays every match below a node, and returns the winner. */
static source *play(sk_runs *runs, size_t node)
{
    if (node >= runs->count) return &runs->sources[node - runs->count];
    source *left = play(runs, 2 * node), *right = play(runs, 2 * node + 1);
    bool left_wins = wins(left, right);
    runs->losers[node] = left_wins ? right : left;
    return left_wins ? left : right;
}

static sk_status map_file(sk_runs *runs, sk_error *err)
{
    static const uint8_t padding[PADDING];
    SK_TRY(write_bytes(runs, sk_slice_of(padding, PADDING), err));
    sk_buf_free(&runs->output);
    sk_buf_free(&runs->last_key);
    runs->count = runs->starts.size / sizeof(size_t);
    runs->sources = calloc(runs->count, sizeof *runs->sources);
    runs->losers = calloc(runs->count, sizeof *runs->losers);
    if (!runs->sources || !runs->losers) return sk_no_memory(err);
    void *map = mmap(NULL, runs->size, PROT_READ, MAP_SHARED, runs->file, 0);
    if (map == MAP_FAILED)
        return sk_fail_errno(err, errno, "map a temporary file in %s", runs->folder);
    runs->map = map;
    return SIDEKEY_OK;
}

sk_status sk_runs_rewind(sk_runs *runs, sk_error *err)
{
    if (!runs->map) SK_TRY(map_file(runs, err));
    const size_t *starts = (const size_t *)runs->starts.data;
    for (size_t i = 0; i < runs->count; i++) {
        size_t end = i + 1 < runs->count ? starts[i + 1] : runs->size - PADDING;
        runs->sources[i].rest = sk_slice_of(runs->map + starts[i], end - starts[i]);
        advance(&runs->sources[i]);
    }
    runs->losers[0] = play(runs, 1);
    return SIDEKEY_OK;
}

size_t sk_runs_read(sk_record *records, size_t capacity, sk_runs *runs)
{
    if (runs->resident > RESIDENT_SIZE) {
        madvise(runs->map, runs->size, MADV_DONTNEED);
        runs->resident = 0;
    }
    source **losers = runs->losers, *winner = losers[0];
    size_t count = 0, bytes = 0;
    while (count < capacity && bytes < RESIDENT_SIZE && !winner->spent) {
        records[count++] = winner->record;
        bytes += winner->record.key.size + winner->record.value.size;
        advance(winner);
        for (size_t node = (runs->count + (size_t)(winner - runs->sources)) / 2; node; node /= 2) {
            source *other = losers[node];
            ptrdiff_t swap = ((char *)other - (char *)winner) & -(ptrdiff_t)wins(other, winner);
            losers[node] = (source *)((char *)other - swap);
            winner = (source *)((char *)winner + swap);
        }
    }
    losers[0] = winner;
    runs->resident += bytes;
    return count;
}

void sk_runs_close(sk_runs *runs)
{
    if (!runs) return;
    if (runs->map) munmap(runs->map, runs->size);
    close(runs->file);
    sk_buf_free(&runs->starts);
    sk_buf_free(&runs->last_key);
    sk_buf_free(&runs->output);
    free(runs->sources);
    free(runs->losers);
    free(runs);
}
