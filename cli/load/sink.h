/* Takes rows to a table in batches, and knows exactly which are durable. */
#ifndef CLI_LOAD_SINK_H
#define CLI_LOAD_SINK_H

#include "base/arena.h"
#include "base/buf.h"

typedef struct sink {
    sidekey_action action;
    bool on_hbase;
    sidekey_batch *batch; /* NULL until sink_open() */
    size_t width;
    size_t *columns;       /* of the batch, as positions in the table */
    sidekey_value *values; /* one change */

    uint64_t pending, batch_rows; /* rows added since the last commit, and how many make it due */
    size_t pending_bytes;         /* of their text and blobs */
    uint64_t pending_through;     /* the last line of the last row added */

    uint64_t loaded, through;      /* the durable rows are all those up to this line, ... */
    uint64_t stray, stray_through; /* ... and these, from later lines, if a commit broke off */
    bool unknown;                  /* a commit got no answer */
    uint64_t present, replaced;    /* among `loaded` and `stray` */
    uint64_t refused_line;         /* or 0 */
} sink;

/* `chosen` says which of the table's columns the rows have. */
sk_status sink_open(sink *k, sk_arena *arena, sidekey_db *db, const sidekey_table_info *table,
                    const bool *chosen, sk_error *err);
void sink_close(sink *k);

/* Adds a row, with a value for each column of the table, that lies on lines `first` to `last`. */
sk_status sink_add(sink *k, const sidekey_value *row, uint64_t first, uint64_t last, sk_error *err);

bool sink_is_due(const sink *k);
sk_status sink_commit(sink *k, sk_error *err);

/* Adds a sentence that says what was loaded. */
void sink_describe(sk_buf *out, const sink *k, const char *table, bool complete);

#endif
