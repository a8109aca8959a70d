/* Questions to a table's coprocessor. The coprocessor's Questions.java lists them. */
#ifndef SK_CATALOG_QUESTIONS_H
#define SK_CATALOG_QUESTIONS_H

#include "store/cluster.h"

/* For a scan: each row comes as in core/versions.h. */
#define SK_ASK_VERSIONS "versions"

/* A key in the first region of any table. */
extern const sk_slice sk_lowest_key;

/* Returns once every region knows the table's indexes as they are now, and the writes that did not
 * are over. Fails if a region cannot maintain them. */
sk_status sk_ask_to_drain(sk_session *session, const sk_table *table, sk_error *err);

/* Whether any region is still indexing a bulk load. */
sk_status sk_ask_about_loads(bool *loading, sk_session *session, const sk_table *table,
                             sk_error *err);

/* Sets *file as an index's `files` are, for any table of the cluster. */
sk_status sk_ask_about_file(uint64_t *file, sk_session *session, const sk_table *table,
                            const char *other, sk_error *err);

/* What the regions know of the table's families and of its attachment's token, for whoever may read
 * the table but not its descriptor. SIDEKEY_NOT_FOUND if they do not run the coprocessor. */
sk_status sk_ask_about_layout(sk_layout *layout, sk_arena *arena, sk_session *session,
                              const sk_table *table, sk_error *err);

#endif
