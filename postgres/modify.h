/* Writes. A statement's changes to a table are gathered, and applied together once it has no more.
 * Sidekey has no transactions, so they are then there for good.
 *
 * No row is locked while it is read. Each change of an UPDATE or a DELETE is guarded by the row
 * that it was computed from, and is computed again if that has changed, as PostgreSQL does for its
 * own tables under READ COMMITTED. That cannot be done once RETURNING or a trigger has seen the
 * row. */
#ifndef FDW_MODIFY_H
#define FDW_MODIFY_H

#include "fdw.h"

#include <utils/tuplestore.h>

#include "index/writer.h"

typedef struct fdw_modify {
    ModifyTableState *node;
    ResultRelInfo *target;
    CmdType command;
    sidekey_action insertion;
    fdw_table *table;
    fdw_statement *statement;   /* NULL for an INSERT */
    AttrNumber ctid, whole_row; /* their places in the plan's rows */

    sk_writer writer;
    uint64_t gathered; /* changes that wait in the writer */
    HTAB *changed;     /* their keys, but for an INSERT */
    sk_value *values;
    const sk_value **given;
    MemoryContext scratch; /* for one row */
    TupleTableSlot *shown; /* a row as Sidekey has it, or will */

    /* Whether nothing but RETURNING has seen the rows, or can tell when they are applied. */
    bool may_redo;
    Tuplestorestate *sources; /* the plan's row for each change, if it may be redone */
    TupleTableSlot *redone;   /* the last row that was computed again */
    int lock_level;           /* the transaction's nesting when it took the store's write lock */
} fdw_modify;

/* ---- modify.c -------------------------------------------------------------------------------- */

void fdw_add_update_targets(PlannerInfo *root, Index number, RangeTblEntry *entry,
                            Relation relation);
void fdw_begin_modify(ModifyTableState *node, ResultRelInfo *target, List *unused, int number,
                      int flags);
void fdw_begin_copy(ModifyTableState *node, ResultRelInfo *target);
TupleTableSlot *fdw_insert(EState *estate, ResultRelInfo *target, TupleTableSlot *row,
                           TupleTableSlot *source);
TupleTableSlot *fdw_update(EState *estate, ResultRelInfo *target, TupleTableSlot *row,
                           TupleTableSlot *source);
TupleTableSlot *fdw_delete(EState *estate, ResultRelInfo *target, TupleTableSlot *row,
                           TupleTableSlot *source);
void fdw_end_modify(EState *estate, ResultRelInfo *target);

/* Adds the change from `old` to `new`, or for a DELETE the removal. */
void fdw_gather(fdw_modify *self, const fdw_sighting *seen, TupleTableSlot *old,
                TupleTableSlot *new);

const fdw_sighting *fdw_sighting_of(const fdw_modify *self, TupleTableSlot *source);

/* ---- apply.c --------------------------------------------------------------------------------- */

void fdw_watch_transactions(void);

/* A set of sk_slice, whose bytes it borrows. */
HTAB *fdw_new_key_set(void);

/* Takes the store's write lock, if it has one, until the changes are applied. */
void fdw_lock(fdw_modify *self);
void fdw_unlock(fdw_modify *self);

/* Applies what was gathered. Returns how many of those changes turned out to have nothing to do. If
 * the statement has `reported` its rows, as a count or otherwise, that is an error. */
uint64_t fdw_apply(fdw_modify *self, bool reported);

#endif
