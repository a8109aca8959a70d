/* Sidekey as a loadable extension of another program's SQLite, the *host*.
 *
 *     extension.c     the entry point, and the SQL functions
 *     module.c        the host's calls to a virtual table, passed on to src/sql
 *     transaction.c   its writes, kept until it commits
 *     running.c       what can be told of the statements that it is running
 *
 * src/sql expects to have prepared each statement itself. Here the host has, and calls a table
 * without saying for which. So these files stand in a sidekey_stmt for it, and fill that in from
 * the text of the statements that are running. They take none of the host's hooks.
 *
 * Threads: the host calls for one connection at a time. */
#ifndef SQLITE_HOST_H
#define SQLITE_HOST_H

#include "sql/sql.h"

enum { CHECKED_STATEMENTS = 256 };

/* The changes to one table that the host has not committed. */
typedef struct transaction {
    sidekey_stmt stmt; /* its target is NULL outside a transaction */
    uint64_t changes;
    sk_buf savepoints; /* uint64_t: `changes` at each */
    bool spoilt;       /* the host has undone some of the changes, which a writer cannot */
    uint64_t moment;   /* of the statement that `stmt` is set up for, or 0 */
} transaction;

typedef struct host {
    sidekey_sql sql;  /* over the host's connection. Its db is NULL until a store is open. */
    sidekey_sql *own; /* a connection that runs statements as the library does */
    char *store;      /* as it was named */
    struct reading *readings;
    transaction transaction;
    uint64_t checked[CHECKED_STATEMENTS]; /* hashes of statements that passed running_check() */
} host;

static inline host *host_of(const sqlite3_vtab *vtab)
{
    return (host *)((const sk_vtab *)vtab)->shown->sql;
}

/* module.c */

extern const sqlite3_module host_module;

/* SQLite's code for a failure. */
int host_code(const sk_error *err);

/* transaction.c. The methods of a table leave their errors in sql.failure. */

sk_status transaction_begin(sqlite3_vtab *vtab);
sk_status transaction_add(sqlite3_vtab *vtab, int count, sqlite3_value **arguments);
sk_status transaction_save(sqlite3_vtab *vtab, int savepoint);
void transaction_undo(sqlite3_vtab *vtab, int savepoint);
sk_status transaction_commit(sqlite3_vtab *vtab);
void transaction_end(transaction *self);

/* Comes before each read of a table. Sets *target to the table whose changes may depend on that
 * read, or to NULL. */
sk_status transaction_admit(const sk_table **target, host *self, const sk_table *table,
                            sk_error *err);

/* running.c */

/* A number, never 0, that stays the same while the same runs of the same statements are under way.
 */
uint64_t running_moment(const host *self);
bool running_writes(const host *self);

/* Fails unless SQLite computes exactly what the running statements ask of this table. */
sk_status running_check(host *self, const sk_table *table, sk_error *err);

/* Notes in `stmt` the columns of its target that the running UPDATE sets. */
sk_status running_assignments(sidekey_stmt *stmt, const host *self, sk_error *err);

/* sk_exact_correct() for the tables that the host has been shown. */
sk_status host_correct(sk_buf *out, const host *self, const char *statement, sk_error *err);

#endif
