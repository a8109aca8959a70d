/* One of SQLite's cursors, as scan.c and join.c share it. */
#ifndef SK_SQL_SCAN_H
#define SK_SQL_SCAN_H

#include "query/hold.h"
#include "sql/sql.h"

/* What a cursor that runs again and again has fetched in advance. */
typedef struct sk_join {
    const char *pushdown; /* that it ran with last */
    size_t width;         /* how many values the next batch is to be for; 0 for no batches */
    size_t hits;          /* runs that this one has served */
    sk_hold batch;        /* sorted by the joined column */
    sk_arena arena;       /* holds its conditions, ... */
    const sk_restriction *where;
    size_t where_count, joined; /* ... of which this one lists the values; none if the count is 0 */
} sk_join;

typedef struct sk_sql_scan {
    sqlite3_vtab_cursor base;
    sidekey_stmt *stmt;
    struct sk_sql_scan *older; /* the statement's next open cursor */
    const sk_table *table;     /* as the statement's session sees it */
    bool started, has_after;
    size_t site;
    sk_arena arena;

    sk_held_row current;           /* its values are NULL at the end */
    const sk_held_row *next, *end; /* copies that come next, ... */
    bool queries;                  /* ... and whether the query's own rows follow them */
    sk_hold ahead;                 /* those that another cursor's join made it read early */
    sk_error *setback;             /* NULL, or what that met, to be reported once it is reached */
    sk_join join;
    sk_query query; /* last, as it need not be cleared */
} sk_sql_scan;

typedef enum sk_joining {
    SK_JOIN_ALONE,  /* start the query as it is */
    SK_JOIN_SERVED, /* `next` and `end` are its rows */
    SK_JOIN_SPOILT, /* the query was used up: make it anew */
} sk_joining;

/* Starts the cursor's query, and tells EXPLAIN of its plan. */
sk_status sk_scan_start(sk_sql_scan *self, sk_error *err);

/* Takes a cursor whose query has its request, and is not started. */
sk_status sk_join_serve(sk_joining *outcome, sk_sql_scan *inner, const char *pushdown,
                        sk_error *err);
void sk_join_free(sk_sql_scan *scan);

#endif
