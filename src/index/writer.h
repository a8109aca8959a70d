/* Gathers changes to one table, and commits them with their index entries, by whichever protocol
 * the store needs. Both the batches of the C API and SQL statements write through it. */
#ifndef SK_INDEX_WRITER_H
#define SK_INDEX_WRITER_H

#include "catalog/db.h"
#include "core/change.h"
#include "io/sorter.h"

typedef struct sk_writer {
    sidekey_db *db;
    const sk_table *table;
    sk_session *session; /* with SK_WRITE access; NULL until it is needed */
    sk_encoder encoder;
    sk_sorter *changes;
    sk_sorter *arrivals; /* rows that move to another key, kept apart from their leaving the old */
    bool refusable;      /* some change might be refused */
    /* After a commit: the keys, each as by sk_buf_add_sized(), of rows that a guard kept unchanged.
     */
    sk_buf conflicts;
} sk_writer;

/* The caller frees the writer, also after a failure. */
sk_status sk_writer_init(sk_writer *writer, sidekey_db *db, const sk_table *table, sk_error *err);
void sk_writer_free(sk_writer *writer);

/* With transactions, takes the write lock now rather than at the commit, so that no row changes
 * between the caller's reading it and the commit. A cluster needs guards for that. */
sk_status sk_writer_lock(sk_writer *writer, sk_error *err);

/* The arguments are as for sk_encode(). */
sk_status sk_writer_add(sk_writer *writer, sk_change change, sk_slice key,
                        const sk_value *const *given, sk_error *err);

/* An update whose values may give the row at `key` another key. If they do, the row arrives there
 * by the change's action: INSERT or REPLACE. The writer must be locked. */
sk_status sk_writer_move(sk_writer *writer, sk_change change, sk_slice key,
                         const sk_value *const *given, sk_error *err);

/* Commits, releases the lock, and leaves the writer empty. */
sk_status sk_writer_commit(sidekey_outcome *outcome, sk_writer *writer,
                           sidekey_on_refusal on_refusal, sk_error *err);

#endif
