/* The orders that the benchmark stores, and the pages that it asks for. */
#ifndef BENCH_ORDERS_H
#define BENCH_ORDERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ORDERS_PER_USER = 50, PAGE_ROWS = 20 };

/* A terminated string that knows its size. */
typedef struct word {
    char text[15];
    uint8_t size;
} word;

typedef struct order {
    word id, user;
    const word *status;
    int64_t time_ms, cents;
} order;

/* What a page is asked for by: a user, or a status and the latest time. */
typedef struct page_key {
    word name;
    int64_t time_ms;
} page_key;

/* It lies in shared memory, so it counts as no contestant's own. */
typedef struct dataset {
    order *orders; /* oldest first: `count`, then `extra` to insert later */
    size_t count, extra;
    uint64_t seed;
} dataset;

/* Users take turns at random. Ids rise with time, unless `random_ids`. */
dataset dataset_make(size_t count, size_t extra, bool random_ids, uint64_t seed);
void dataset_free(dataset *data);

/* Keys drawn at random, the same for the same data. Free them with shared_free(). */
page_key *dataset_page_keys(const dataset *data, size_t count, bool by_status);

/* Zeroed memory that child processes share. */
void *shared_alloc(size_t size);
void shared_free(void *memory, size_t size);

/* Maps shared memory into this process, so that no page fault on it is timed. */
void shared_touch(const void *memory, size_t size);

#endif
