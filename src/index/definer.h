/* What the DDL statements share: one table's definition, read and replaced in the catalog. */
#ifndef SK_INDEX_DEFINER_H
#define SK_INDEX_DEFINER_H

#include "catalog/db.h"
#include "catalog/ddl.h"

typedef struct sk_definer {
    sk_view view; /* with SK_WRITE access; its table is NULL until one is found */
    sk_arena arena;
    bool detached; /* on a cluster, leave the filling of a new index to sidekey_build() */
} sk_definer;

/* Does some work with a definer of its own, and commits it. */
typedef sk_status sk_definer_work(sk_definer *self, const sk_ddl *ddl, sk_error *err);
sk_status sk_definer_run(sk_definer_work *work, sidekey_db *db, const sk_ddl *ddl, sk_error *err);

/* Reads a table into the view, past any cache. */
sk_status sk_definer_find(sk_definer *self, const char *table, sk_error *err);

/* Saves the view's table with `index` in place of the one called `name`, and reads it back. Either
 * may be absent, to add an index or to remove one. Other indexes may have changed meanwhile, but it
 * fails if that one has. With `ttls`, the table also takes *ttls as its ttl_ms. */
sk_status sk_definer_save_index(sk_definer *self, const char *name, const sk_index *index,
                                const int64_t *const *ttls, sk_error *err);

/* Saves the view's table with these two fields, and reads it back. */
sk_status sk_definer_save_attachment(sk_definer *self, uint64_t attachment, bool stampless,
                                     sk_error *err);

/* The lives of tables and indexes, which differ between stores with transactions and clusters. Each
 * works on the view's table, and `name` is an index of it that outlives the view. */
typedef struct sk_lifecycle {
    /* Defines `table` from the statement, and gives it a table in the store. The view has none yet.
     */
    sk_status (*create_table)(sk_table *table, sk_definer *self, const char *sql, sk_error *err);
    /* Drops the table's indexes and its rows, and leaves only its definition to remove. */
    sk_status (*drop_table)(sk_definer *self, sk_error *err);
    /* Builds `index` afresh, in place of any index called `name`. */
    sk_status (*create_index)(sk_definer *self, const char *name, sk_index index, sk_error *err);
    /* Goes on with a build that was stopped, if that can be done. NULL if it never can. */
    sk_status (*resume_index)(bool *resumed, sk_definer *self, const char *name, sk_error *err);
    /* Makes the index idle. It needs no answer from the index's table, and may leave that be. */
    sk_status (*disable_index)(sk_definer *self, const char *name, sk_error *err);
    sk_status (*drop_index)(sk_definer *self, const char *name, sk_error *err);
} sk_lifecycle;

extern const sk_lifecycle sk_locked_lifecycle, sk_online_lifecycle;

/* On a cluster, makes the view's indexes of one mode, or with 0 all, idle, and drops their tables.
 */
sk_status sk_take_down_indexes(sk_definer *self, sk_maintenance mode, sk_error *err);

#define SK_DEFAULT_FAMILY "d"

/* Fails if another definition already has this table of the store: writes through one would miss
 * the indexes of the other. */
sk_status sk_definer_check_unclaimed(sk_definer *self, const char *stored_name, sk_error *err);

#endif
