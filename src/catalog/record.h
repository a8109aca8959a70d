/* A table's definition as the catalog stores it: one JSON object, with the statements as they were
 * typed and what was chosen for them since.
 *
 *     {"format": 1, "revision": 3, "sql": "CREATE TABLE ...", "family": "d", "id": 2,
 *      "indexes": [{"sql": "CREATE INDEX ...", "table": "orders.by_user", "id": 3,
 *                   "state": "ready", "buckets": 1, "salt": "column"}]}
 *
 * On a cluster the table also has "stamp_family", "lease_ms", "created_as" and perhaps "ttl_ms",
 * "attachment" and "stampless"; and each index "maintenance", "skips_nulls", "basis", "files" and
 * perhaps "journal". schema.h says what they mean. The coprocessor's Definition.java reads
 * "revision", "state" and "maintenance", to tell without C whether it has anything to do.
 *
 * `format` is the version of this record and of the index entries that it describes. */
#ifndef SK_CATALOG_RECORD_H
#define SK_CATALOG_RECORD_H

#include "core/schema.h"

/* The cells of every index's table. */
extern const sk_cell_name sk_entry_cell;

/* Names `trail` and `heat`, where needed, after the index's table. The caller checks arena->failed.
 */
void sk_index_name_annexes(sk_index *index, sk_arena *arena);

/* Makes the `stored` of a local index on a cluster a guest of the table, in a family that is named
 * after its id. The caller checks arena->failed. */
void sk_index_name_family(sk_index *index, const sk_table *table, sk_arena *arena);

/* The mode and the state as users see them. */
const char *sk_maintenance_name(sk_maintenance mode);
const char *sk_index_state_name(sk_index_state state);

sk_status sk_record_write(sk_buf *out, const sk_table *table, sk_error *err);
sk_status sk_record_read(sk_table *table, sk_arena *arena, sk_slice record, sk_error *err);

#endif
