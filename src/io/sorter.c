/* A sorter has two piles, each with half of its memory. While the caller fills one, a thread sorts
 * the other and writes it out as a run. If the first never fills, there is no file and no thread.
 *
 * Threads: from start_spill() to finish_spill(), `runs`, `spilling` and `failure` belong to the
 * thread. A failed spill has lost records, so it fails every later call until the sorter is
 * cleared. */
#include "io/sorter.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "io/sorter_runs.h"

enum { MOST_RECORDS = 1024 };

struct sk_sorter {
    const char *folder;
    uint64_t count, bytes;
    sk_pile filling;
    bool failed, reading;

    size_t rank;   /* of the next record to read from `filling`, if that has an order */
    sk_slice rest; /* of `filling`, if it came sorted */
    sk_record *records;
    size_t record_capacity;

    pthread_t thread;
    bool thread_runs;
    sk_runs *runs;
    sk_error failure; /* also keeps the two piles off one cache line */
    sk_pile spilling;
};

sk_status sk_sorter_open(sk_sorter **sorter, size_t memory, const char *folder, sk_error *err)
{
    *sorter = malloc(sizeof **sorter);
    if (!*sorter) return sk_no_memory(err);
    sk_pile pile = {.limit = SK_MIN(memory / 2, SK_PILE_MAX)};
    **sorter = (sk_sorter){.folder = folder, .filling = pile, .spilling = pile};
    return SIDEKEY_OK;
}

/* ---- Spilling -------------------------------------------------------------------------------- */

static void *spill(void *context)
{
    sk_sorter *sorter = context;
    sk_pile *pile = &sorter->spilling;
    if (sorter->runs || !sk_runs_open(&sorter->runs, sorter->folder, &sorter->failure))
        sk_runs_add(sorter->runs, pile, &sorter->failure);
    if (pile->size > pile->limit)
        sk_pile_free(pile);
    else
        sk_pile_clear(pile);
    return NULL;
}

static void join(sk_sorter *sorter)
{
    if (sorter->thread_runs) pthread_join(sorter->thread, NULL);
    sorter->thread_runs = false;
}

static sk_status finish_spill(sk_sorter *sorter, sk_error *err)
{
    join(sorter);
    sorter->failed = sorter->failure.status != SIDEKEY_OK;
    if (sorter->failed) *err = sorter->failure;
    return sorter->failure.status;
}

/* The thread takes no signals, which are the application's to handle. */
static bool start_thread(sk_sorter *sorter)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    sorter->thread_runs = pthread_create(&sorter->thread, NULL, spill, sorter) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return sorter->thread_runs;
}

static sk_status start_spill(sk_sorter *sorter, sk_error *err)
{
    SK_TRY(finish_spill(sorter, err));
    sk_pile full = sorter->filling;
    sorter->filling = sorter->spilling;
    sorter->spilling = full;
    /* A record past the limit must be gone before the next is taken in. */
    if (full.size <= full.limit && start_thread(sorter)) return SIDEKEY_OK;
    spill(sorter);
    return finish_spill(sorter, err);
}

sk_status sk_sorter_add(sk_sorter *sorter, sk_slice key, sk_slice value, sk_error *err)
{
    assert(!sorter->reading);
    size_t size = key.size + value.size;
    if (size > SK_PILE_MAX)
        return sk_fail(err, SIDEKEY_LIMIT, "a record of more than 1 GiB cannot be sorted");
    if (sorter->failed || !sk_pile_has_room(&sorter->filling, size))
        SK_TRY(start_spill(sorter, err));
    if (!sk_pile_add(&sorter->filling, key, value)) return sk_no_memory(err);
    sorter->count++;
    sorter->bytes += size;
    return SIDEKEY_OK;
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* The last pile is spilled too, which leaves its memory to whoever takes the records. */
static sk_status rewind_runs(sk_sorter *sorter, sk_error *err)
{
    if (sorter->filling.count) SK_TRY(start_spill(sorter, err));
    sk_pile_free(&sorter->filling);
    SK_TRY(finish_spill(sorter, err));
    sk_pile_free(&sorter->spilling);
    sk_runs_rewind(sorter->runs, &sorter->failure);
    return finish_spill(sorter, err);
}

sk_status sk_sorter_rewind(sk_sorter *sorter, sk_error *err)
{
    SK_TRY(finish_spill(sorter, err));
    size_t capacity = SK_MIN(sorter->count, MOST_RECORDS);
    if (capacity > sorter->record_capacity) {
        sk_record *records = realloc(sorter->records, capacity * sizeof *records);
        if (!records) return sk_no_memory(err);
        sorter->records = records;
        sorter->record_capacity = capacity;
    }
    sorter->reading = true;
    if (sorter->runs) return rewind_runs(sorter, err);
    sk_pile_sort(&sorter->filling);
    sorter->rank = 0;
    sorter->rest = sk_slice_of(sorter->filling.bytes, sorter->filling.size);
    return SIDEKEY_OK;
}

static size_t read_pile(sk_sorter *sorter)
{
    const sk_pile *pile = &sorter->filling;
    size_t count = SK_MIN(pile->count - sorter->rank, sorter->record_capacity);
    sk_slice rest = sorter->rest;
    for (size_t i = 0; i < count; i++) {
        if (pile->order)
            sorter->records[i] = sk_pile_record(pile, sorter->rank + i);
        else
            sk_record_take(&sorter->records[i], &rest);
    }
    sorter->rank += count;
    sorter->rest = rest;
    return count;
}

sk_status sk_sorter_read(const sk_record **records, size_t *count, sk_sorter *sorter, sk_error *err)
{
    *records = sorter->records;
    *count = 0;
    SK_TRY(finish_spill(sorter, err));
    assert(sorter->reading);
    *count = sorter->runs ? sk_runs_read(sorter->records, sorter->record_capacity, sorter->runs)
                          : read_pile(sorter);
    return SIDEKEY_OK;
}

bool sk_sorter_next(sk_sorter_pass *pass, sk_error *err)
{
    if (!pass->count) pass->status = sk_sorter_rewind(pass->sorter, err);
    if (!pass->status)
        pass->status = sk_sorter_read(&pass->records, &pass->count, pass->sorter, err);
    return !pass->status && pass->count;
}

uint64_t sk_sorter_count(const sk_sorter *sorter)
{
    return sorter->count;
}

uint64_t sk_sorter_bytes(const sk_sorter *sorter)
{
    return sorter->bytes;
}

void sk_sorter_clear(sk_sorter *sorter)
{
    join(sorter);
    sk_runs_close(sorter->runs);
    sk_pile_free(&sorter->filling);
    sk_pile_free(&sorter->spilling);
    sorter->runs = NULL;
    sorter->count = sorter->bytes = 0;
    sorter->failure.status = SIDEKEY_OK;
    sorter->failed = sorter->reading = false;
}

void sk_sorter_close(sk_sorter *sorter)
{
    if (!sorter) return;
    sk_sorter_clear(sorter);
    free(sorter->records);
    free(sorter);
}
