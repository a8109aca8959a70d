/* The foreign data wrapper: PostgreSQL parses and runs SQL, and asks the one planner for rows.
 *
 *     wrapper.c      what PostgreSQL calls first
 *     options.c      the options of servers, tables and columns, and who may set them
 *     import.c       IMPORT FOREIGN SCHEMA
 *     store.c        open stores, cancelling, and errors
 *     table.c        a foreign table beside Sidekey's, and what a statement's scans share
 *     values.c       datums to and from values
 *     clauses.c      which clauses and orders mean to Sidekey what they mean to PostgreSQL
 *     request.c      those, turned into a request
 *     paths.c        planning
 *     scan.c         reading
 *     read_ahead.c   the node that lets a join's inner scan fetch for many outer rows at once
 *     modify.c       INSERT, UPDATE, DELETE and COPY, gathered row by row
 *     apply.c        committing them, and again for rows that changed meanwhile
 *     jansson.c      a name that the server has taken
 *
 * PostgreSQL raises an error by longjmp. So Sidekey never calls back into it, and whatever holds
 * Sidekey's memory, sessions or locks is released by fdw_on_reset(), not at the end of a function.
 *
 * An *attribute* is PostgreSQL's number for a column, from 1. A *column* is Sidekey's, from 0. */
#ifndef FDW_H
#define FDW_H

#include <postgres.h>

#include <foreign/fdwapi.h>

/* Jansson, which Sidekey's headers include, has these two names too. */
#define json_object postgres_json_object
#define json_typeof postgres_json_typeof
#include <utils/builtins.h>
#undef json_object
#undef json_typeof

#include "catalog/db.h"
#include "query/request.h"

/* ---- wrapper.c ------------------------------------------------------------------------------- */

extern bool fdw_allow_scan, fdw_wait; /* the settings sidekey.allow_scan and sidekey.wait */

bool fdw_is_match(Oid function);

/* ---- options.c ------------------------------------------------------------------------------- */

typedef struct fdw_server {
    const char *store;
    uint64_t timeout_ms, scan_limit; /* 0 for the default */
} fdw_server;

fdw_server fdw_read_server(List *options);

/* What a foreign table stands for, as a list that a plan can hold: its server's options, then the
 * name of Sidekey's table, then that of each attribute's column. */
enum { FDW_SERVER_OPTIONS, FDW_TABLE_NAME, FDW_COLUMN_NAMES };
List *fdw_describe(Relation relation);

/* ---- import.c -------------------------------------------------------------------------------- */

List *fdw_import(ImportForeignSchemaStmt *statement, Oid server);

/* ---- store.c --------------------------------------------------------------------------------- */

/* A store stays open, with its connections and its caches, as long as the backend. */
sidekey_db *fdw_open_store(List *server_options);

/* Serves a pending cancel, and forgets one that came while no statement ran. Call it before work
 * that may wait. */
void fdw_heed_interrupts(void);

/* Raises a failure as PostgreSQL's error. */
_Noreturn void fdw_raise(const sk_error *err);

static inline void fdw_check(sk_status status, const sk_error *err)
{
    if (status) fdw_raise(err);
}

/* Calls `release` when the current memory context ends, by whatever way: the latest first. */
void fdw_on_reset(MemoryContextCallbackFunction release, void *argument);

/* An arena that ends with the current memory context. */
sk_arena *fdw_new_arena(void);

/* ---- table.c --------------------------------------------------------------------------------- */

/* Attributes that stand for no column. */
enum { FDW_DROPPED = -1, FDW_CURSOR = -2, FDW_AFTER = -3 };

typedef struct fdw_table {
    sidekey_db *db;
    const sk_table *table;
    int attribute_count;
    struct fdw_attribute {
        int column;
        Oid type;
    } attributes[];
} fdw_table;

static inline int fdw_column(const fdw_table *self, int attribute)
{
    return self->attributes[attribute - 1].column;
}

/* Looks the table up, through `session` unless that is NULL, and checks the attributes against it.
 * The result ends with the current memory context. */
fdw_table *fdw_open_table(Relation relation, List *description, sidekey_db *db,
                          sk_session *session);

/* Sets the slot's attributes that are in `attributes`, or with `all` every one, and the others to
 * NULL. The caller clears the slot before, and stores it afterwards. */
void fdw_fill_slot(TupleTableSlot *slot, const fdw_table *self, const List *attributes, bool all,
                   const sk_value *row, sk_slice key);

/* A row as an UPDATE or a DELETE read it. */
typedef struct fdw_sighting {
    sk_slice key;
    uint64_t guard;
} fdw_sighting;

/* What one statement does in one store. It ends with the statement's memory. */
typedef struct fdw_statement {
    struct fdw_statement *next;
    EState *estate;
    sidekey_db *db;
    sk_session *session; /* for all its reads */
    sk_scan_budget scan;
    List *awaited;   /* the tables whose async indexes it has waited for */
    List *sightings; /* a row's ctid is its place here */
    bool matches;    /* it has a MATCH, which PostgreSQL cannot test again */
} fdw_statement;

fdw_statement *fdw_statement_of(EState *estate, sidekey_db *db);
void fdw_note_sighting(ItemPointer ctid, fdw_statement *self, fdw_sighting sighting);
const fdw_sighting *fdw_find_sighting(const fdw_statement *self, ItemPointer ctid);

/* ---- values.c -------------------------------------------------------------------------------- */

/* The type that a column is imported with, as SQL. */
const char *fdw_type_name(sk_type type);

/* Whether PostgreSQL's type holds all the values of Sidekey's, in the same order. */
bool fdw_type_fits(Oid declared, sk_type type);

/* `value` is not NULL, and its type fits. */
Datum fdw_datum(const sk_value *value, Oid type);

/* Whether fdw_operand() takes `operand` for an attribute of that type. */
bool fdw_compares(Oid attribute, Oid operand);

/* These two borrow the datum, or allocate. The first is for a write, and leaves it to Sidekey to
 * refuse what it cannot store. */
sk_value fdw_value(Datum datum, Oid type);

/* Sets *value to what an attribute is compared with. If no value of Sidekey's can stand for that,
 * returns false, and sets the nearest below. */
bool fdw_operand(sk_value *value, Datum datum, Oid type, Oid attribute);

/* ---- clauses.c ------------------------------------------------------------------------------- */

typedef enum fdw_form { FDW_VALUE, FDW_ARRAY, FDW_PATTERN, FDW_NO_OPERAND } fdw_form;

typedef struct fdw_condition {
    int attribute;
    sidekey_operator op;
    fdw_form form;
    Oid type;      /* of the operand, or of its elements */
    Expr *operand; /* a placeholder if there is none */
    bool exact;    /* else it lets more rows through than its clause does */
} fdw_condition;

/* NULL if Sidekey cannot use the clause. */
fdw_condition *fdw_translate(PlannerInfo *root, RelOptInfo *rel, const fdw_table *table,
                             RestrictInfo *clause);

/* The conditions of all the clauses that have one. */
List *fdw_translate_all(PlannerInfo *root, RelOptInfo *rel, const fdw_table *table, List *clauses);

/* Whether an expression has one value for a whole scan, which can be had at its start. */
bool fdw_is_operand(PlannerInfo *root, RelOptInfo *rel, Node *expression);

/* The attribute that an expression is, or 0. */
int fdw_attribute_of(const RelOptInfo *rel, Node *expression);

/* Sidekey sorts NULL below every value, and PostgreSQL by default above. A scan can put it there
 * for the first attribute of its order, by reading the rows that have NULL on their own. */
typedef struct fdw_order {
    List *attributes; /* negative for descending */
    bool nulls_high;
} fdw_order;

/* As many of the leading path keys as a scan with these conditions can follow. */
fdw_order fdw_translate_order(RelOptInfo *rel, const fdw_table *table, List *conditions,
                              List *pathkeys);

/* ---- request.c ------------------------------------------------------------------------------- */

/* For a condition on _after, sets request->after: NULL matches no row. */
void fdw_request_where(sk_request *request, const fdw_table *table, const fdw_condition *condition,
                       NullableDatum operand);
void fdw_request_any_of(sk_request *request, const fdw_table *table, const fdw_condition *condition,
                        const NullableDatum *operands, int count);
void fdw_request_test(sk_request *request, size_t column, sidekey_operator op);
void fdw_request_columns(sk_request *request, const fdw_table *table, const List *wanted,
                         const List *order);

/* sk_path_show(), in the current memory context. */
struct sk_path;
char *fdw_show_plan(const struct sk_path *best, const struct sk_path *second,
                    const sk_request *request);

/* ---- paths.c --------------------------------------------------------------------------------- */

/* The items of a ForeignScan's fdw_private. Its fdw_exprs are one operand for each condition, and
 * then any numbers whose sum is how many rows will probably be read. */
enum {
    FDW_DESCRIPTION,
    FDW_CONDITIONS, /* each a list of attribute, op, form and type */
    FDW_WANTED,     /* attributes */
    FDW_ORDER,      /* as in fdw_order, like the next */
    FDW_NULLS_HIGH,
    FDW_SIGHTS, /* whether rows need a ctid */
    FDW_WINDOW, /* the parameter that may hold a window for the last condition, or -1 */
    FDW_PLAN_TEXT,
};

void fdw_install_statistics(void);
void fdw_size(PlannerInfo *root, RelOptInfo *rel, Oid relation);
void fdw_paths(PlannerInfo *root, RelOptInfo *rel, Oid relation);
ForeignScan *fdw_plan(PlannerInfo *root, RelOptInfo *rel, Oid relation, ForeignPath *path,
                      List *targets, List *clauses, Plan *outer);

/* If the path is a scan of ours that can fetch for many outer rows at once, returns what it equates
 * a column with, and sets the parameter in which it looks for a window. Otherwise NULL. */
Expr *fdw_joined_operand(int *window, Path *path);

/* ---- scan.c ---------------------------------------------------------------------------------- */

void fdw_begin_scan(ForeignScanState *node, int flags);
TupleTableSlot *fdw_next_row(ForeignScanState *node);
void fdw_stop_scan(ForeignScanState *node);
void fdw_explain_scan(ForeignScanState *node, struct ExplainState *explain);

/* Whether the node is a scan of ours that is reading one row by its key. */
bool fdw_reads_one_row(const PlanState *node);

/* ---- read_ahead.c ---------------------------------------------------------------------------- */

/* What a join's inner scan is being asked for: by the current outer row, and those around it. */
typedef struct fdw_window {
    uint64_t number; /* changes with the values */
    NullableDatum *values;
    int count;
} fdw_window;

void fdw_install_read_ahead(void);

#endif
