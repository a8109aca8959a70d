/* Turns the rows of INSERT, COPY, UPDATE and DELETE into changes, and says when to apply them. */
#include "modify.h"

#include <executor/executor.h>
#include <miscadmin.h>
#include <nodes/makefuncs.h>
#include <optimizer/appendinfo.h>
#include <utils/datum.h>
#include <utils/memutils.h>
#include <utils/rel.h>

#include "core/row.h"

void fdw_add_update_targets(PlannerInfo *root, Index number, RangeTblEntry *entry,
                            Relation relation)
{
    (void)entry, (void)relation;
    Var *ctid = makeVar((int)number, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0);
    add_row_identity_var(root, ctid, number, "ctid");
    if (root->parse->commandType != CMD_DELETE || !root->parse->returningList) return;
    Var *row = makeVar((int)number, InvalidAttrNumber, RECORDOID, -1, InvalidOid, 0);
    add_row_identity_var(root, row, number, "wholerow");
}

/* ---- Values ---------------------------------------------------------------------------------- */

static void give_nothing(fdw_modify *self)
{
    memset(self->given, 0, self->table->table->column_count * sizeof *self->given);
}

static void give(fdw_modify *self, TupleTableSlot *row, int attribute)
{
    struct fdw_attribute as = self->table->attributes[attribute - 1];
    bool is_null;
    Datum datum = slot_getattr(row, attribute, &is_null);
    self->values[as.column] = is_null ? sidekey_null() : fdw_value(datum, as.type);
    self->given[as.column] = &self->values[as.column];
}

/* NULL for an attribute that stands for no column. */
static const sk_column *column_of(const fdw_modify *self, int attribute)
{
    int column = fdw_column(self->table, attribute);
    return column < 0 ? NULL : &self->table->table->columns[column];
}

static void give_all(fdw_modify *self, TupleTableSlot *row, sidekey_source source)
{
    for (int i = 1; i <= self->table->attribute_count; i++)
        if (column_of(self, i) && column_of(self, i)->source == source) give(self, row, i);
}

static bool differs(TupleTableSlot *old, TupleTableSlot *new, int attribute)
{
    const FormData_pg_attribute *type = TupleDescAttr(new->tts_tupleDescriptor, attribute - 1);
    bool was_null, is_null;
    Datum was = slot_getattr(old, attribute, &was_null),
          is = slot_getattr(new, attribute, &is_null);
    if (was_null || is_null) return was_null != is_null;
    return !datum_image_eq(was, is, type->attbyval, type->attlen);
}

/* ---- Changes --------------------------------------------------------------------------------- */

/* Only the cells that the statement or a trigger sets are written, so the others keep their very
 * bytes. Setting any other column to what it is does nothing, as mappers of objects expect. */
static sk_status gather_update(fdw_modify *self, const fdw_sighting *seen, TupleTableSlot *old,
                               TupleTableSlot *new, sk_error *err)
{
    const Bitmapset *assigned = ExecGetUpdatedCols(self->target, self->node->ps.state);
    bool sets_key = false, sets_field = false;
    for (int i = 1; i <= self->table->attribute_count; i++) {
        const sk_column *column = column_of(self, i);
        bool is_set = column && column->source == SIDEKEY_FROM_CELL &&
                      bms_is_member(i - FirstLowInvalidHeapAttributeNumber, assigned);
        if (!is_set && !(column && differs(old, new, i))) continue;
        if (column->source == SIDEKEY_GENERATED)
            return sk_fail(err, SIDEKEY_INVALID, "column %s is generated, and cannot be set",
                           column->name);
        give(self, new, i);
        sets_key |= column->source == SIDEKEY_FROM_KEY;
        sets_field |= column->source == SIDEKEY_FROM_FIELD;
    }
    if (!sets_key && !sets_field)
        return sk_writer_add(&self->writer, (sk_change){SIDEKEY_UPDATE, .guard = seen->guard},
                             seen->key, self->given, err);
    if (!sets_key) give_all(self, new, SIDEKEY_FROM_FIELD);
    fdw_lock(self);
    return sk_writer_move(&self->writer, (sk_change){SIDEKEY_INSERT, .guard = seen->guard},
                          seen->key, self->given, err);
}

void fdw_gather(fdw_modify *self, const fdw_sighting *seen, TupleTableSlot *old,
                TupleTableSlot *new)
{
    MemoryContext before = MemoryContextSwitchTo(self->scratch);
    sk_error err;
    give_nothing(self);
    fdw_check(self->command == CMD_UPDATE
                  ? gather_update(self, seen, old, new, &err)
                  : sk_writer_add(&self->writer, (sk_change){SIDEKEY_DELETE, .guard = seen->guard},
                                  seen->key, self->given, &err),
              &err);
    MemoryContextSwitchTo(before);
}

const fdw_sighting *fdw_sighting_of(const fdw_modify *self, TupleTableSlot *source)
{
    bool is_null;
    Datum ctid = ExecGetJunkAttribute(source, self->ctid, &is_null);
    return fdw_find_sighting(self->statement, (ItemPointer)DatumGetPointer(ctid));
}

/* Returns false for a row that the statement has changed already: a join may meet one twice. */
static bool change_once(fdw_modify *self, TupleTableSlot *row, TupleTableSlot *source)
{
    const fdw_sighting *seen = fdw_sighting_of(self, source);
    bool again;
    hash_search(self->changed, &seen->key, HASH_ENTER, &again);
    if (again) return false;
    MemoryContextReset(self->scratch);
    fdw_gather(self, seen, self->target->ri_oldTupleSlot, row);
    if (self->sources) tuplestore_puttupleslot(self->sources, source);
    self->gathered++;
    return true;
}

/* ---- RETURNING ------------------------------------------------------------------------------- */

static bool is_observed(const ResultRelInfo *target)
{
    return target->ri_projectReturning || target->ri_TrigDesc || target->ri_WithCheckOptions;
}

/* The row last gathered, with the key, the fields and the generated columns that Sidekey gives it.
 */
static TupleTableSlot *complete(fdw_modify *self, TupleTableSlot *row)
{
    sk_encoder *encoder = &self->writer.encoder;
    MemoryContext before = MemoryContextSwitchTo(self->scratch);
    sk_slice key = sk_slice_of(
        memcpy(palloc(encoder->key.size), encoder->key.data, encoder->key.size), encoder->key.size);
    sk_error err;
    give_nothing(self);
    give_all(self, row, SIDEKEY_FROM_CELL);
    fdw_check(sk_encode(encoder, (sk_change){SIDEKEY_UPSERT}, key, self->given, &err), &err);
    sk_row_decode(self->values, NULL, &encoder->decoder, key,
                  sk_change_unpack(sk_buf_slice(&encoder->change)).cells, &encoder->scratch);
    if (encoder->scratch.failed) fdw_check(sk_no_memory(&err), &err);
    fdw_fill_slot(ExecClearTuple(self->shown), self->table, NIL, true, self->values, key);
    MemoryContextSwitchTo(before);
    return ExecStoreVirtualTuple(self->shown);
}

/* A statement that can have only one row is applied before RETURNING sees that. So a counter can be
 * raised and read, or a job claimed, by many sessions at once. */
static bool applies_at_once(const fdw_modify *self)
{
    if (!self->may_redo || !self->target->ri_projectReturning) return false;
    const PlanState *source = outerPlanState(self->node);
    if (self->command != CMD_INSERT) return fdw_reads_one_row(source);
    return IsA(source, ResultState) && !outerPlanState(source);
}

/* ---- Rows ------------------------------------------------------------------------------------ */

TupleTableSlot *fdw_insert(EState *estate, ResultRelInfo *target, TupleTableSlot *row,
                           TupleTableSlot *source)
{
    (void)estate, (void)source;
    fdw_modify *self = target->ri_FdwState;
    bool ignores = self->insertion == SIDEKEY_IGNORE, observed = is_observed(target);
    if (ignores && observed && !applies_at_once(self))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("on a Sidekey table, ON CONFLICT DO NOTHING works with RETURNING only for "
                       "one row of VALUES, and not with triggers or CHECK OPTION"));
    MemoryContextReset(self->scratch);
    MemoryContext before = MemoryContextSwitchTo(self->scratch);
    give_nothing(self);
    for (int i = 1; i <= self->table->attribute_count; i++)
        if (column_of(self, i)) give(self, row, i);
    MemoryContextSwitchTo(before);
    sk_error err;
    fdw_check(sk_writer_add(&self->writer, (sk_change){self->insertion}, (sk_slice){0}, self->given,
                            &err),
              &err);
    self->gathered++;
    if (!observed) return row;
    row = complete(self, row);
    return ignores && fdw_apply(self, false) ? NULL : row;
}

TupleTableSlot *fdw_update(EState *estate, ResultRelInfo *target, TupleTableSlot *row,
                           TupleTableSlot *source)
{
    (void)estate;
    fdw_modify *self = target->ri_FdwState;
    if (!change_once(self, row, source)) return NULL;
    if (applies_at_once(self) && fdw_apply(self, false)) return NULL;
    return is_observed(target) ? complete(self, self->redone ? self->redone : row) : row;
}

TupleTableSlot *fdw_delete(EState *estate, ResultRelInfo *target, TupleTableSlot *row,
                           TupleTableSlot *source)
{
    (void)estate;
    fdw_modify *self = target->ri_FdwState;
    if (!change_once(self, NULL, source)) return NULL;
    if (applies_at_once(self) && fdw_apply(self, false)) return NULL;
    if (self->redone) return self->redone;
    bool is_null;
    if (self->whole_row)
        ExecStoreHeapTupleDatum(ExecGetJunkAttribute(source, self->whole_row, &is_null), row);
    return row;
}

/* ---- Beginning and ending -------------------------------------------------------------------- */

static ExecProcNodeMtd run_modify_table;

/* PostgreSQL takes a statement's count of rows before it calls fdw_end_modify(). So where the count
 * is all that the statement reports, this applies the changes earlier, and corrects it. */
static TupleTableSlot *run_and_apply(PlanState *state)
{
    ModifyTableState *node = (ModifyTableState *)state;
    TupleTableSlot *end = run_modify_table(state);
    for (const ResultRelInfo *each = node->resultRelInfo;
         each < node->resultRelInfo + node->mt_nrels; each++) {
        bool is_ours = each->ri_FdwRoutine && each->ri_FdwRoutine->ExecForeignUpdate == fdw_update;
        fdw_modify *self = is_ours ? each->ri_FdwState : NULL;
        if (self && self->may_redo) state->state->es_processed -= fdw_apply(self, false);
    }
    return end;
}

static void release(void *argument)
{
    fdw_modify *self = argument;
    fdw_unlock(self);
    sk_writer_free(&self->writer);
}

static fdw_modify *begin(ModifyTableState *node, ResultRelInfo *target, CmdType command)
{
    Relation relation = target->ri_RelationDesc;
    const ModifyTable *plan = (ModifyTable *)node->ps.plan; /* NULL for COPY */
    List *description = fdw_describe(relation);
    sidekey_db *db = fdw_open_store(list_nth(description, FDW_SERVER_OPTIONS));
    fdw_modify *self = target->ri_FdwState = palloc_object(fdw_modify);
    bool ignores = plan && plan->onConflictAction == ONCONFLICT_NOTHING;
    *self = (fdw_modify){node, target, command, ignores ? SIDEKEY_IGNORE : SIDEKEY_INSERT,
                         fdw_open_table(relation, description, db, NULL)};
    const sk_table *table = self->table->table;
    self->values = palloc(table->column_count * sizeof(sk_value));
    self->given = palloc(table->column_count * sizeof(const sk_value *));
    self->scratch =
        AllocSetContextCreate(CurrentMemoryContext, "Sidekey row", ALLOCSET_SMALL_SIZES);
    self->shown =
        ExecInitExtraTupleSlot(node->ps.state, RelationGetDescr(relation), &TTSOpsVirtual);
    fdw_on_reset(release, self);
    sk_error err;
    fdw_check(sk_writer_init(&self->writer, db, table, &err), &err);
    return self;
}

static bool may_redo(const fdw_modify *self)
{
    const ResultRelInfo *target = self->target;
    for (int i = 1; i <= self->table->attribute_count; i++)
        if (TupleDescAttr(RelationGetDescr(target->ri_RelationDesc), i - 1)->attgenerated &&
            column_of(self, i))
            return false;
    return self->node->canSetTag && !self->node->ps.state->es_plannedstmt->hasModifyingCTE &&
           !target->ri_TrigDesc && !((ModifyTable *)self->node->ps.plan)->withCheckOptionLists;
}

void fdw_begin_modify(ModifyTableState *node, ResultRelInfo *target, List *unused, int number,
                      int flags)
{
    (void)unused, (void)number;
    if (flags & EXEC_FLAG_EXPLAIN_ONLY) return;
    const ModifyTable *plan = (ModifyTable *)node->ps.plan;
    fdw_modify *self = begin(node, target, node->operation);
    self->may_redo = may_redo(self);
    if (self->may_redo && !plan->returningLists && node->ps.ExecProcNode != run_and_apply) {
        run_modify_table = node->ps.ExecProcNode;
        node->ps.ExecProcNode = run_and_apply;
    }
    if (self->command == CMD_INSERT) return;

    self->statement = fdw_statement_of(node->ps.state, self->table->db);
    self->ctid = ExecFindJunkAttributeInTlist(outerPlan(plan)->targetlist, "ctid");
    self->whole_row = ExecFindJunkAttributeInTlist(outerPlan(plan)->targetlist, "wholerow");
    self->changed = fdw_new_key_set();
    if (self->may_redo) self->sources = tuplestore_begin_heap(false, false, work_mem);
}

/* Also for rows that PostgreSQL routes to a partition. */
void fdw_begin_copy(ModifyTableState *node, ResultRelInfo *target)
{
    if (target->ri_FdwState)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot move rows into foreign table \"%s\" while updating it",
                       RelationGetRelationName(target->ri_RelationDesc)));
    begin(node, target, CMD_INSERT);
}

void fdw_end_modify(EState *estate, ResultRelInfo *target)
{
    (void)estate;
    fdw_modify *self = target->ri_FdwState;
    if (!self) return;
    fdw_apply(self, self->command != CMD_INSERT);
    if (self->sources) tuplestore_end(self->sources);
}
