/* SQL: SQLite parses and runs it, and reaches Sidekey's tables as virtual tables.
 *
 *     connection.c   the SQLite connection, and which tables it has been shown
 *     prepare.c      from text to a statement, ours or SQLite's
 *     statement.c    running one
 *     vtab.c         a table as SQLite sees it, and its writes
 *     pushdown.c     SQLite's constraints, turned into a request for the one planner
 *     scan.c         SQLite's cursors, which run those requests
 *     join.c         fetching for many runs of a cursor at once
 *     explain.c      EXPLAIN [ANALYZE]
 *     exact*.c       decimals and timestamps, which SQLite has no types for
 *
 * SQLite itself stores nothing. A statement reads through one session, and commits what it wrote
 * when it has run to its end.
 *
 * sqlite/ compiles these files again, to show the same tables to another program's SQLite. */
#ifndef SK_SQL_SQL_H
#define SK_SQL_SQL_H

#include <sqlite3.h>

#include "catalog/ddl.h"
#include "index/writer.h"
#include "query/query.h"

/* A virtual table's first columns are hidden. Its own follow. */
enum { SK_SQL_ROW, SK_SQL_KEY, SK_SQL_CURSOR, SK_SQL_AFTER, SK_SQL_HIDDEN };

/* A table that SQLite has been shown. Its columns never change; its indexes may be out of date. */
typedef struct sk_shown {
    struct sk_shown *next;
    sidekey_sql *sql;
    const sk_table *table;
} sk_shown;

typedef struct sk_vtab {
    sqlite3_vtab base;
    sk_shown *shown;
} sk_vtab;

struct sidekey_sql {
    sidekey_db *db;
    sqlite3 *connection;
    const sqlite3_module *module;
    sk_shown *shown;
    sidekey_stmt *current; /* the statement that SQLite is preparing or running */
    sk_error failure;      /* from a callback; SQLite would keep only its text */
    atomic_bool cancelled;
};

/* One place in a statement that reads a table, for EXPLAIN. */
typedef struct sk_site {
    const char *plan;
    const char *remedy; /* for its lookups, should they be slow */
    uint64_t loops;
    sidekey_stats stats;
} sk_site;

typedef enum sk_explain { SK_RUN, SK_EXPLAIN, SK_EXPLAIN_ANALYZE } sk_explain;

struct sidekey_stmt {
    sidekey_sql *sql;
    sk_arena arena;
    sk_ddl ddl;
    sqlite3_stmt *prepared; /* NULL for DDL */
    const sidekey_result_column *columns;
    size_t column_count;
    sk_value *row;

    /* What SQLite said that the statement does, as it prepared it. */
    sk_buf tables;          /* const sk_table *, each retained: those that it reads or writes */
    const sk_table *target; /* the one that it writes */
    bool changes_rows;      /* it is an UPDATE or a DELETE */
    sk_columns assigned;    /* the columns that an UPDATE sets */
    bool pages;             /* it mentions _cursor or _after */
    bool pages_directly;    /* ... and in no subquery */

    /* While it runs. */
    bool running;
    sk_session *session;       /* NULL until it reads */
    struct sk_sql_scan *scans; /* its open cursors, the newest first */
    sk_writer writer;
    const sk_value **given;
    sk_value *values;
    int64_t changes;
    sk_scan_budget scan;
    sk_buf awaited; /* the ids of the tables whose async indexes these reads have waited for */
    /* On a cluster, an UPDATE or DELETE runs again for the rows that others changed under it. */
    bool guarded;
    sk_buf redo_keys, redo; /* those rows' keys, and an sk_slice for each, rising; none at first */

    sk_explain explain;
    sk_buf sites;  /* sk_site, by the idxNum given to SQLite */
    sk_buf report; /* the rows of an EXPLAIN, as sk_value */
    size_t reported;
};

/* connection.c */

/* Shows SQLite a table, unless it has one of that name already. */
sk_status sk_sql_show(sidekey_sql *sql, const sk_table *table, sk_error *err);

/* Brings a shown table's indexes up to date, or sets *gone. */
sk_status sk_shown_renew(bool *gone, sk_shown *shown, sk_session *session, sk_error *err);

/* Does so for all, and withdraws those that are gone. */
sk_status sk_sql_refresh(sidekey_sql *sql, sk_session *session, sk_error *err);

/* Prepares the first statement of `text`, showing SQLite the tables that it turns out to need. */
sk_status sk_sql_prepare(sqlite3_stmt **prepared, const char **rest, sidekey_stmt *stmt,
                         const char *text, sk_error *err);
void sk_sql_forget_tables(sidekey_stmt *stmt);

/* Notes that an UPDATE sets this column of its target. */
sk_status sk_stmt_assign(sidekey_stmt *stmt, const char *name, sk_error *err);

/* Describes what an SQLite call failed with. */
sk_status sk_sql_failure(sidekey_sql *sql, sk_error *err);

/* What a callback returns to SQLite, given a status whose error is in sql->failure. */
static inline int sk_sql_code(sk_status status)
{
    return status ? SQLITE_ERROR : SQLITE_OK;
}

/* prepare.c */

/* Whether the first statement of `text` has a subquery, or is a compound. */
bool sk_sql_selects_twice(const char *text);

/* statement.c */

/* Fails a statement that pages, and whose rows SQLite sorts again. A cursor is a place in the
 * table's own read, so its pages would go wrong. */
sk_status sk_sql_refuse_sort(sk_error *err);

/* Runs to SQLite's next row, and ends the run if there is none. */
sk_status sk_stmt_advance(bool *found, sidekey_stmt *stmt, sk_error *err);

/* Whether this run of the statement may change the row. */
bool sk_stmt_may_change(const sidekey_stmt *stmt, sk_slice key);

/* vtab.c */

enum { SK_GUARD_SIZE = 8 };

extern const sqlite3_module sk_vtab_module;

/* The kind of a column that a virtual table declared with this type. */
sidekey_kind sk_declared_kind(const char *type);

/* The collation that a virtual table declares for a column. */
const char *sk_collation_of(const sk_column *column);

/* Borrows the SQLite value's bytes. */
sk_value sk_value_from_sql(sqlite3_value *value);

/* pushdown.c */

int sk_vtab_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);

/* Fills in a request from the idxStr that sk_vtab_best_index() made, and its arguments. */
sk_status sk_pushdown_apply(sk_request *request, const char *text, sqlite3_value **arguments,
                            sk_error *err);
bool sk_pushdown_has_after(const char *text);

/* Whether it equates the column with a value that may change from run to run, and asks for no more
 * than the rows that meet its conditions. */
bool sk_pushdown_joins(const char *text, size_t column);

/* scan.c */

int sk_scan_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor);
int sk_scan_close(sqlite3_vtab_cursor *cursor);
int sk_scan_filter(sqlite3_vtab_cursor *cursor, int site, const char *pushdown, int count,
                   sqlite3_value **arguments);
int sk_scan_next(sqlite3_vtab_cursor *cursor);
int sk_scan_eof(sqlite3_vtab_cursor *cursor);
int sk_scan_column(sqlite3_vtab_cursor *cursor, sqlite3_context *context, int column);

/* explain.c */

/* How SQLite's own plan names a site: this, after its idxNum and a colon. */
#define SK_SITE_LABEL "sidekey"

void sk_explain_set_columns(sidekey_stmt *stmt);
sk_status sk_explain_set_plan(sidekey_stmt *stmt, size_t number, const sk_path *best,
                              const sk_path *second, const sk_request *request, sk_error *err);
void sk_explain_count(sidekey_stmt *stmt, size_t number, const sidekey_stats *stats);
sk_status sk_explain_step(const sk_value **row, sidekey_stmt *stmt, sk_error *err);

#endif
