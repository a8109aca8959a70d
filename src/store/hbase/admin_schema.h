/* Between Sidekey's terms for a table's settings and HBase's table descriptors. No I/O.
 *
 * Every result lives in the arena, and may point into the arguments. */
#ifndef SK_STORE_HBASE_ADMIN_SCHEMA_H
#define SK_STORE_HBASE_ADMIN_SCHEMA_H

#include "store/hbase/client.h"

#include "admin.pb-c.h"

/* Fills in all of a new table's schema but its name. */
sk_status sk_schema_plan(Skpb__TableSchema *schema, sk_arena *arena, const sk_blueprint *blueprint,
                         sk_error *err);

/* Sets what `tuning` sets, keeps all else, and tells whether that made a difference. */
sk_status sk_schema_tune(bool *changed, Skpb__TableSchema *schema, sk_arena *arena,
                         const sk_tuning *tuning, sk_error *err);

/* Gives every family the encryption, if that is any. Running out of memory shows in arena->failed.
 */
void sk_schema_encrypt(Skpb__TableSchema *schema, sk_arena *arena, const sk_encryption *encryption);

/* Takes out all that an attachment adds, and tells whether there was any. */
bool sk_schema_detach(Skpb__TableSchema *schema);

/* The schema must have none. */
sk_status sk_schema_attach(Skpb__TableSchema *schema, sk_arena *arena,
                           const sk_attachment *attachment, sk_error *err);

/* Adds a guest's family, and the split restriction that it needs. Fails with SIDEKEY_INVALID if the
 * table has another, which would not do. */
sk_status sk_schema_add_guest(Skpb__TableSchema *schema, sk_arena *arena,
                              const sk_blueprint *blueprint, sk_error *err);

/* Takes out a guest's family or, with NULL, those of all. A split restriction that was added for
 * them goes with the last. Tells whether there was any. */
bool sk_schema_remove_guests(Skpb__TableSchema *schema, const sk_stored_table *guest);

/* These two are as in sk_replication_ops, and tell whether they made a difference. Running out of
 * memory shows in arena->failed. */
bool sk_schema_raise_scopes(Skpb__TableSchema *schema, sk_arena *arena, const char *const *families,
                            size_t count);
bool sk_schema_restore_scopes(Skpb__TableSchema *schema, sk_arena *arena);

/* Does not point into the schema. Running out of memory shows in arena->failed. */
sk_attachment sk_schema_attachment(sk_arena *arena, const Skpb__TableSchema *schema);

/* The layout does not point into the schema. */
sk_status sk_schema_layout(sk_layout *layout, sk_arena *arena, const Skpb__TableSchema *schema,
                           sk_error *err);

#endif
