/* What passes between the process that spreads a job over a fleet and the shares of that job. Both
 * run the same program, and none of it outlives the job, so it has no version. */
#ifndef SK_INDEX_ORDERS_H
#define SK_INDEX_ORDERS_H

#include "catalog/db.h"

/* ---- Orders and inputs ----------------------------------------------------------------------- */

typedef struct sk_orders {
    struct {
        bool builds, repairs; /* unless it builds, it verifies */
        uint64_t only;        /* the id of the one index; 0 for all that are ready */
        uint64_t print;       /* sk_orders_print() */
        size_t part_count;
        int64_t begun;  /* a time of day before any row was read */
        int64_t ticket; /* for the build of an asynchronous index */
        uint64_t seed;  /* of all tallies */
    } plain;
    const char *table;
    const sk_slice *starts; /* build: the first key of each part, rising */
} sk_orders;

void sk_orders_add(sk_buf *out, const sk_orders *orders);

/* The result lives in the arena. */
sk_status sk_orders_read(sk_orders *orders, sk_arena *arena, sk_slice bytes, sk_error *err);

/* Whether a job is about an index. `only` is NULL for all that are ready. */
static inline bool sk_job_covers(const sk_index *only, const sk_index *index)
{
    return only ? index == only : index->state == SK_INDEX_READY && !sk_index_is_search(index);
}

/* A hash of those indexes and their places, on which all shares must agree. */
uint64_t sk_orders_print(const sk_table *table, const sk_index *only);

/* An input is a range of rows or, if `index` is not NULL, of its entries. */
void sk_input_add(sk_buf *out, const sk_table *table, const sk_index *index, sk_key_range range);
sk_status sk_input_read(const sk_index **index, sk_key_range *range, const sk_table *table,
                        sk_slice bytes, sk_error *err);

/* ---- News: what shares report. Any two runs of news, joined, are news. ----------------------- */

void sk_news_add_counts(sk_buf *out, const sidekey_report *counts);
void sk_news_add_finding(sk_buf *out, const sidekey_finding *finding, uint64_t times);
void sk_news_add_notice(sk_buf *out, const char *message);

/* Adds the counts to *report, and passes on the findings, and the notices that differ. */
sk_status sk_news_tell(sidekey_report *report, const sidekey_db *db,
                       const sidekey_verify_options *options, sk_slice news, sk_error *err);

sk_status sk_garbled_job(sk_error *err);

#endif
