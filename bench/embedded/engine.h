/* What a contestant must do. Any failure ends the process with a message. */
#ifndef BENCH_ENGINE_H
#define BENCH_ENGINE_H

#include "orders.h"

/* A setup is a set of these. */
enum {
    SETUP_ROWID = 1,        /* SQLite: a rowid table, rather than WITHOUT ROWID */
    SETUP_WAL = 2,          /* SQLite: a write-ahead log, rather than a rollback journal */
    SETUP_LARGE_PAGES = 4,  /* SQLite: pages of 16 KiB, rather than 4 */
    SETUP_SMALL_CACHE = 8,  /* SQLite: a cache of 8 MB, with which it sorts on its threads */
    SETUP_MANY_VALUES = 16, /* SQLite: many rows to each INSERT */
    SETUP_INDEX_LAST = 32,  /* create the indexes after the load */
    SETUP_EXCLUSIVE = 64,   /* SQLite: keep the file locked, which shuts other processes out */
    SETUP_SQL = 128,        /* Sidekey: query through SQL, rather than sidekey_select() */
};

/* Each query yields an order's id, one more text, and its amount. */
typedef enum query {
    USER_PAGE,   /* id, status, amount: covered by the index on users */
    STATUS_PAGE, /* id, user, amount: the index on statuses lacks the last two */
    ALL_ROWS,    /* id, user, amount, by id */
    QUERY_COUNT
} query;

#define USER_PAGE_SQL                                                                              \
    "SELECT order_id, status, amount FROM orders WHERE user_id = ?"                                \
    " ORDER BY create_time DESC LIMIT 20"
#define STATUS_PAGE_SQL                                                                            \
    "SELECT order_id, user_id, amount FROM orders WHERE status = ? AND create_time <= ?"           \
    " ORDER BY create_time DESC LIMIT 20"
#define ALL_ROWS_SQL "SELECT order_id, user_id, amount FROM orders ORDER BY order_id"

/* Sums up rows. Every value is always fetched, but only hashed outside the timed part. */
typedef struct digest {
    bool hashing;
    uint64_t rows, hash;
} digest;

/* FNV-1a, with the size as a last byte. */
static inline void digest_bytes(digest *sum, const void *bytes, size_t size)
{
    for (size_t i = 0; sum->hashing && i <= size; i++)
        sum->hash = (sum->hash ^ (i < size ? ((const uint8_t *)bytes)[i] : size)) * 0x100000001b3;
}

static inline void digest_end_row(digest *sum, int64_t cents)
{
    digest_bytes(sum, &cents, sizeof cents);
    sum->rows++;
}

typedef struct engine {
    const char *name;
    void *(*open)(const char *folder, unsigned setup);
    void (*create_table)(void *self);
    void (*create_indexes)(void *self);
    /* One transaction, durable on return. */
    void (*insert)(void *self, const order *orders, size_t count);
    void (*select)(digest *sum, void *self, query kind, const page_key *key);
    void (*close)(void *self);
} engine;

extern const engine sidekey_engine, sqlite_engine;

#endif
