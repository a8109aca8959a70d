#include "orders.h"

#include <assert.h>
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>

#define FIRST_TIME_MS INT64_C(1767225600000) /* 2026-01-01 */

enum { MS_PER_ORDER = 800, SMALLEST_PAGE = 4096 };

static const word statuses[] = {
    {"NEW", 3}, {"PAID", 4}, {"SHIPPED", 7}, {"DONE", 4}, {"CANCELLED", 9},
};

void *shared_alloc(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) err(2, "map %zu bytes", size);
    return memory;
}

void shared_free(void *memory, size_t size)
{
    munmap(memory, size);
}

void shared_touch(const void *memory, size_t size)
{
    for (size_t i = 0; i < size; i += SMALLEST_PAGE)
        (void)((const volatile char *)memory)[i];
}

/* Knuth's 64-bit linear congruential generator, of which only the high bits are good. */
static size_t below(uint64_t *state, size_t limit)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*state >> 24) % limit;
}

static word numbered(char letter, int digits, size_t number)
{
    word name = {0};
    name.size = (uint8_t)snprintf(name.text, sizeof name.text, "%c%0*zu", letter, digits, number);
    return name;
}

static void swap(word *a, word *b)
{
    word kept = *a;
    *a = *b;
    *b = kept;
}

dataset dataset_make(size_t count, size_t extra, bool random_ids, uint64_t seed)
{
    assert(count > 0);
    order *orders = shared_alloc((count + extra) * sizeof *orders);
    uint64_t state = seed;
    for (size_t i = 0; i < count + extra; i++) {
        order *o = &orders[i];
        o->id = numbered('o', 10, i);
        o->user = numbered('u', 1, (i < count ? i : below(&state, count)) / ORDERS_PER_USER);
        o->status = &statuses[below(&state, sizeof statuses / sizeof *statuses)];
        o->time_ms = FIRST_TIME_MS + (int64_t)(i * MS_PER_ORDER + below(&state, MS_PER_ORDER));
        o->cents = 100 + (int64_t)below(&state, 99900);
    }
    for (size_t i = 1; i < count; i++) {
        swap(&orders[i].user, &orders[below(&state, i + 1)].user);
        if (random_ids) swap(&orders[i].id, &orders[below(&state, i + 1)].id);
    }
    return (dataset){orders, count, extra, seed};
}

void dataset_free(dataset *data)
{
    shared_free(data->orders, (data->count + data->extra) * sizeof *data->orders);
}

page_key *dataset_page_keys(const dataset *data, size_t count, bool by_status)
{
    page_key *keys = shared_alloc(count * sizeof *keys);
    uint64_t state = ~data->seed;
    for (size_t i = 0; i < count; i++) {
        const order *o = &data->orders[below(&state, data->count)];
        keys[i] = (page_key){by_status ? *o->status : o->user, o->time_ms};
    }
    return keys;
}
