/* Reads along a path, and yields the rows that meet the request's conditions.
 *
 * Through an index it works a batch at a time. It drops the entries that can be ruled out as they
 * are, fetches in one call the rows of all that cannot answer alone, and then yields in entry
 * order. A fetched row counts only if it meets every condition and yields the very entry that named
 * it. That one rule makes pending, cut and outdated entries harmless. A local index's entries
 * bring their rows with them. The hits of a search stand in
 * for entries: see match.h. */
#ifndef SK_QUERY_SOURCE_H
#define SK_QUERY_SOURCE_H

#include "core/entry.h"
#include "core/row.h"
#include "query/position.h"
#include "query/probe.h"
#include "store/stream.h"

typedef struct sk_source {
    /* The row last yielded, which lives until the next. */
    sk_value *row;
    sk_slice key;
    /* Not empty if the row may be out of order among its neighbours that have the same. */
    sk_slice run;

    const sk_request *request;
    const sk_path *path;
    sk_session *session;
    sk_probe *probe;
    sidekey_stats *stats;

    sk_decoder tested, rest; /* of a table's row: what decides on it, and what else is needed */
    sk_decoder indexed;      /* ... and what else its entry is made from */
    sk_columns from_entry;   /* what a trusted entry must give, ... */
    sk_decoder from_key;     /* ... and of that, its row key */
    sk_restriction *tests;   /* the conditions to test on a trusted entry */
    size_t test_count;
    bool needs_values;      /* cover = 'hot': a bare entry does not give all of `from_entry` */
    const sk_columns *only; /* the table's cells that will do, as in sk_scan */
    sk_get join;            /* has a table if entries may bring their rows, as in sk_scan */

    sk_merge merge;
    sk_hits hits; /* in place of that, through a search index */
    sk_row *batch;
    struct sk_candidate *candidates; /* through an index: what is left of the batch */
    sk_slice *keys;
    size_t next, usable; /* among the batch's rows, or else its candidates */
    size_t count, capacity, first_batch;
    sk_arena scratch;
    sk_buf entry_key;
    sk_stream fetched;
} sk_source;

/* Starts the reads. The caller has set `request` to `stats`, and closes the source, also after a
 * failure. `after` is as for sk_strands_make(): earlier rows may still come. */
sk_status sk_source_open(sk_source *source, const sk_position *after, sk_error *err);
void sk_source_close(sk_source *source);

sk_status sk_source_next(bool *found, sk_source *source, sk_error *err);

#endif
