/* A table's definition as the catalog stores it: one JSON object, with the statements as they were
 * typed and what was chosen for them since.
 *
 *     {"format": 1, "sql": "CREATE TABLE ...", "family": "d", "id": 2,
 *      "indexes": [{"sql": "CREATE INDEX ...", "table": "orders.by_user", "id": 3,
 *                   "state": "ready", "buckets": 1, "salt": "column"}]}
 *
 * `format` is the version of this record and of the index entries that it describes. */
#ifndef SK_CATALOG_RECORD_H
#define SK_CATALOG_RECORD_H

#include "core/schema.h"

/* The cells of every index's table. */
extern const sk_cell_name sk_entry_cell;

const char *sk_index_state_name(sk_index_state state);

sk_status sk_record_write(sk_buf *out, const sk_table *table, sk_error *err);
sk_status sk_record_read(sk_table *table, sk_arena *arena, sk_slice record, sk_error *err);

#endif
