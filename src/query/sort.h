/* Sorts rows that a path does not yield in order: all of them, or one run at a time.
 *
 * If only the first few are likely to be read, it keeps just the rows that may be among those, so
 * that "the top 20 of a million" costs little more than the scan. */
#ifndef SK_QUERY_SORT_H
#define SK_QUERY_SORT_H

#include "io/sorter.h"
#include "query/request.h"

typedef struct sk_row_sort {
    /* The row last read, which lives until the next. */
    sk_value *row;
    sk_slice key, position;

    const sk_request *request;
    sk_sorter *sorter; /* NULL if the sort is closed, as a zeroed one is */
    const sk_record *records;
    size_t next, count;
    uint64_t taken;

    size_t keep;  /* 0 to keep every row */
    sk_buf *best; /* the `keep` lowest positions so far: a heap, highest first */
    size_t best_count;
    bool dropped;
    sk_buf record;
    sk_arena scratch;
} sk_row_sort;

/* Starts on a new set of rows, of which the caller will probably read `expected`, or 0 for all. */
sk_status sk_row_sort_start(sk_row_sort *sort, const sk_request *request, const char *folder,
                            uint64_t expected, sk_error *err);
sk_status sk_row_sort_add(sk_row_sort *sort, sk_slice position, const sk_value *row, sk_slice key,
                          sk_error *err);

typedef enum sk_sorted {
    SK_SORTED_ROW,
    SK_SORTED_END,
    SK_SORTED_SHORT, /* there are more rows after `position`, but they were not kept */
} sk_sorted;

sk_status sk_row_sort_next(sk_sorted *result, sk_row_sort *sort, sk_error *err);
void sk_row_sort_close(sk_row_sort *sort);

#endif
