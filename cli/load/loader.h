/* What the readers of CSV and of JSON Lines share: the input, the row being filled, and its way to
 * the table. A failure here already names the file and line. */
#ifndef CLI_LOAD_LOADER_H
#define CLI_LOAD_LOADER_H

#include "console/input.h"
#include "load/names.h"
#include "load/sink.h"
#include "load/spelling.h"
#include "session.h"

enum { MAX_RECORD = 64 << 20 };
#define MAX_RECORD_TEXT "64 MB"

typedef struct loader {
    session *session;
    const sidekey_table_info *table;
    input input;
    names names;
    spelling spelling;
    sink sink;

    uint8_t separator; /* 0 to find it from the header */
    bool no_quotes;
    bool ignore_extra;
    size_t number_column; /* or NO_COLUMN */

    bool *named;        /* for each column, whether the file has named it so far */
    sidekey_value *row; /* a value for each column */
    sk_slice *written;  /* and each as the file has it */
    sk_arena row_arena; /* lives as long as the row */

    uint64_t rows; /* read so far */
    uint64_t title_lines, blank_rows, repeated_headers;
    bool quotes_all; /* to judge by its header, the file may have no way to tell "" from NULL */
} loader;

/* The readers load all of the input, and may leave rows to commit. */
sk_status delimited_load(loader *l, sk_error *err);
sk_status json_lines_load(loader *l, sk_error *err);

/* Reads on for a record that the window holds only the start of. Commits if the input is silent. */
sk_status loader_more(loader *l, sk_error *err);
sk_status loader_fail_too_long(loader *l, sk_error *err);

/* Notes that the file has `column`, spelt `name`. NO_COLUMN fails unless extras are ignored. */
sk_status loader_name(loader *l, size_t column, sk_slice name, sk_error *err);

/* Starts the batch, for the columns named so far or, with `more_to_come`, for any that may be. */
sk_status loader_begin(loader *l, bool more_to_come, sk_error *err);

sk_status loader_set(loader *l, size_t column, sk_slice text, literal form, sk_error *err);

/* Adds the row, which starts on the input's line, and takes in `inner_line_ends` more. */
sk_status loader_add(loader *l, uint64_t inner_line_ends, sk_error *err);
sk_status loader_commit(loader *l, sk_error *err);

/* Fails with SIDEKEY_INVALID at the input's line. */
#define loader_fail(l, err, ...)                                                                   \
    (sk_error_set(err, SIDEKEY_INVALID, __VA_ARGS__),                                              \
     input_blame(&(l)->input, (l)->input.line, err), SIDEKEY_INVALID)

/* Adds "a, b, c", cut short if there are many. */
void loader_add_columns(sk_buf *out, const loader *l, bool only_absent);

#endif
