/* The Java side of the coprocessor's calls: writes what server/hook.h takes, and reads what it
 * gives. */
#ifndef TESTS_UNIT_SERVER_CALLS_H
#define TESTS_UNIT_SERVER_CALLS_H

#include "server/hook.h"

enum { PUT = 4, DELETE = 8, DELETE_FAMILY_VERSION = 10, DELETE_COLUMN = 12, DELETE_FAMILY = 14 };
enum { FIRST_INDEX_ID = 10 };

#define WRITTEN INT64_MAX /* the sequence of a write's own cells */

typedef struct index_spec {
    const char *sql;         /* NULL ends a list */
    const char *state;       /* NULL for ready */
    const char *maintenance; /* NULL for coprocessor */
    const char *more;        /* NULL, or members that each start with a comma */
} index_spec;

/* The default family, which also holds the stamps, is d. `more` is as in index_spec. */
static inline void add_record(sk_buf *out, const char *sql, const char *more,
                              const index_spec *indexes)
{
    sk_buf_printf(out,
                  "{\"format\":1,\"revision\":1,\"sql\":\"%s\",\"family\":\"d\",\"id\":2,"
                  "\"stamp_family\":\"d\",\"lease_ms\":1000%s,\"indexes\":[",
                  sql, more ? more : "");
    for (int i = 0; indexes[i].sql; i++) {
        index_spec index = indexes[i];
        sk_buf_printf(
            out,
            "%s{\"sql\":\"%s\",\"table\":\"t.%d\",\"id\":%d,\"state\":\"%s\","
            "\"buckets\":1,\"salt\":\"column\",\"maintenance\":\"%s\"%s}",
            i ? "," : "", index.sql, i, FIRST_INDEX_ID + i, index.state ? index.state : "ready",
            index.maintenance ? index.maintenance : "coprocessor", index.more ? index.more : "");
    }
    sk_buf_add_str(out, "]}");
}

static inline void add_family(sk_buf *list, const char *name, uint32_t most_versions,
                              int64_t ttl_ms)
{
    sk_buf_add_byte(list, 0);
    sk_buf_add_sized32(list, sk_slice_str(name));
    sk_buf_add_be(list, 4, most_versions);
    sk_buf_add_be(list, 8, (uint64_t)ttl_ms);
}

static inline void add_cell(sk_buf *list, uint8_t type, int64_t time, int64_t sequence,
                            int64_t ttl_ms, const char *qualifier, sk_slice value)
{
    sk_buf_add_byte(list, type);
    sk_buf_add_be(list, 8, (uint64_t)time);
    sk_buf_add_be(list, 8, (uint64_t)sequence);
    sk_buf_add_be(list, 8, (uint64_t)ttl_ms);
    sk_buf_add_sized32(list, sk_slice_str(qualifier));
    sk_buf_add_sized32(list, value);
}

enum { STORED_PART, WRITTEN_PART, NOTE_PART, OTHER_PART, PART_COUNT };

/* Adds a row that has these parts, and empties them. */
static inline void add_row(sk_buf *rows, sk_slice key, sk_buf parts[PART_COUNT])
{
    sk_buf_add_sized32(rows, key);
    for (size_t i = 0; i < PART_COUNT; i++) {
        sk_buf_add_sized32(rows, sk_buf_slice(&parts[i]));
        sk_buf_free(&parts[i]);
    }
}

typedef struct plan_item {
    uint64_t verdict, timestamp, floor, count;
} plan_item;

typedef struct plan_step {
    uint64_t place, settling;
    sk_slice key, announced, settled;
} plan_step;

static inline bool take_item(plan_item *item, sk_slice *plan)
{
    *item = (plan_item){0};
    return sk_take_be(&item->verdict, plan, 1) && sk_take_be(&item->timestamp, plan, 8) &&
           sk_take_be(&item->floor, plan, 8) && sk_take_be(&item->count, plan, 4);
}

static inline bool take_step(plan_step *step, sk_slice *plan)
{
    *step = (plan_step){0};
    return sk_take_be(&step->place, plan, 1) && sk_take_sized32(&step->key, plan) &&
           sk_take_sized32(&step->announced, plan) && sk_take_be(&step->settling, plan, 1) &&
           sk_take_sized32(&step->settled, plan);
}

#endif
