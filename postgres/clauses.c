/* Finds the clauses and orders that mean to Sidekey exactly what they mean to PostgreSQL.
 *
 * An operator counts if it is in the default B-tree family of the attribute's type. Sidekey
 * compares text by its bytes: that is equality under any deterministic collation, but order only
 * under "C".
 */
#include "fdw.h"

#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <optimizer/restrictinfo.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/pg_locale.h>
#include <utils/typcache.h>

typedef struct translator {
    PlannerInfo *root;
    RelOptInfo *rel;
    const fdw_table *table;
} translator;

int fdw_attribute_of(const RelOptInfo *rel, Node *expression)
{
    while (IsA(expression, RelabelType))
        expression = (Node *)((RelabelType *)expression)->arg;
    const Var *var = (Var *)expression;
    bool own = IsA(expression, Var) && var->varno == (int)rel->relid && !var->varlevelsup;
    return own && var->varattno > 0 ? var->varattno : 0;
}

bool fdw_is_operand(PlannerInfo *root, RelOptInfo *rel, Node *expression)
{
    return !bms_is_member((int)rel->relid, pull_varnos(root, expression)) &&
           !contain_volatile_functions(expression) && !contain_subplans(expression);
}

static Oid family_of(const fdw_table *table, int attribute)
{
    Oid type = table->attributes[attribute - 1].type;
    return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

static bool equates_bytes(Oid collation)
{
    return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

static bool orders_bytes(Oid collation)
{
    return !OidIsValid(collation) || lc_collate_is_c(collation);
}

/* ---- Conditions ------------------------------------------------------------------------------ */

/* An exact condition, if `subject` is an attribute and `operand` can be one. */
static fdw_condition *make(const translator *self, Node *subject, sidekey_operator op,
                           fdw_form form, Node *operand)
{
    int attribute = fdw_attribute_of(self->rel, subject);
    if (!attribute || !fdw_is_operand(self->root, self->rel, operand)) return NULL;
    int column = fdw_column(self->table, attribute);
    if (column < 0 && !(column == FDW_AFTER && op == SIDEKEY_EQ && form == FDW_VALUE)) return NULL;
    fdw_condition *made = palloc_object(fdw_condition);
    Oid type = self->table->attributes[attribute - 1].type;
    *made = (fdw_condition){attribute, op, form, type, (Expr *)operand, .exact = true};
    return made;
}

static fdw_condition *comparison(const translator *self, Node *subject, Oid operator_id,
                                 Oid collation, fdw_form form, Node *operand)
{
    static const sidekey_operator OPERATORS[] = {
        [BTLessStrategyNumber] = SIDEKEY_LT,    [BTLessEqualStrategyNumber] = SIDEKEY_LE,
        [BTEqualStrategyNumber] = SIDEKEY_EQ,   [BTGreaterEqualStrategyNumber] = SIDEKEY_GE,
        [BTGreaterStrategyNumber] = SIDEKEY_GT,
    };
    int attribute = fdw_attribute_of(self->rel, subject);
    if (!attribute || !OidIsValid(operator_id)) return NULL;
    Oid family = family_of(self->table, attribute), left, right;
    int strategy = get_op_opfamily_strategy(operator_id, family);
    if (!strategy &&
        get_op_opfamily_strategy(get_negator(operator_id), family) != BTEqualStrategyNumber)
        return NULL;
    sidekey_operator op = strategy ? OPERATORS[strategy] : SIDEKEY_NE;
    bool ordering = op != SIDEKEY_EQ && op != SIDEKEY_NE;
    op_input_types(operator_id, &left, &right);
    if (!(ordering ? orders_bytes : equates_bytes)(collation) || !fdw_compares(left, right))
        return NULL;
    fdw_condition *made = make(self, subject, op, form, operand);
    if (made) made->type = right;
    return made;
}

/* LIKE, ^@, starts_with() and sidekey_match(). */
static fdw_condition *from_function(const translator *self, Oid function, Oid collation, List *args)
{
    if (list_length(args) != 2) return NULL;
    if (fdw_is_match(function))
        return make(self, linitial(args), SIDEKEY_MATCH, FDW_VALUE, lsecond(args));
    bool like = function == F_TEXTLIKE || function == F_BYTEALIKE;
    if (!(like || function == F_STARTS_WITH) || !equates_bytes(collation)) return NULL;
    fdw_condition *made =
        make(self, linitial(args), SIDEKEY_PREFIX, like ? FDW_PATTERN : FDW_VALUE, lsecond(args));
    if (made) made->exact = !like;
    return made;
}

static fdw_condition *from_operator(const translator *self, const OpExpr *clause)
{
    if (list_length(clause->args) != 2) return NULL;
    Node *left = linitial(clause->args), *right = lsecond(clause->args);
    Oid collation = clause->inputcollid;
    fdw_condition *made = comparison(self, left, clause->opno, collation, FDW_VALUE, right);
    if (!made)
        made = comparison(self, right, get_commutator(clause->opno), collation, FDW_VALUE, left);
    return made ? made : from_function(self, get_opcode(clause->opno), collation, clause->args);
}

/* = ANY and <> ALL, which IN and NOT IN become. */
static fdw_condition *from_array(const translator *self, const ScalarArrayOpExpr *clause)
{
    fdw_condition *made = comparison(self, linitial(clause->args), clause->opno,
                                     clause->inputcollid, FDW_ARRAY, lsecond(clause->args));
    return made && made->op == (clause->useOr ? SIDEKEY_EQ : SIDEKEY_NE) ? made : NULL;
}

/* (a, b) < (x, y) says that a <= x. */
static fdw_condition *from_rows(const translator *self, const RowCompareExpr *clause)
{
    fdw_condition *made =
        comparison(self, linitial(clause->largs), linitial_oid(clause->opnos),
                   linitial_oid(clause->inputcollids), FDW_VALUE, linitial(clause->rargs));
    if (!made) return NULL;
    made->op = made->op == SIDEKEY_LT || made->op == SIDEKEY_LE ? SIDEKEY_LE : SIDEKEY_GE;
    made->exact = false;
    return made;
}

static fdw_condition *is_truth(const translator *self, void *subject, bool truth)
{
    return make(self, subject, SIDEKEY_EQ, FDW_VALUE, makeBoolConst(truth, false));
}

/* a = 1 OR a = 2 is a list. */
static fdw_condition *from_alternatives(const translator *self, List *clauses)
{
    fdw_condition *first = NULL;
    ArrayExpr *array = makeNode(ArrayExpr);
    ListCell *cell;
    foreach (cell, clauses) {
        fdw_condition *each = is_opclause(lfirst(cell)) ? from_operator(self, lfirst(cell)) : NULL;
        if (!first) first = each;
        if (!each || each->op != SIDEKEY_EQ || each->attribute != first->attribute ||
            each->type != first->type || fdw_column(self->table, each->attribute) < 0)
            return NULL;
        array->elements = lappend(array->elements, each->operand);
    }
    if (!first) return NULL;
    array->element_typeid = first->type;
    array->array_typeid = get_array_type(first->type);
    array->location = -1;
    first->form = FDW_ARRAY;
    first->operand = (Expr *)array;
    return first;
}

static fdw_condition *from_clause(const translator *self, Node *clause)
{
    const FuncExpr *call = (FuncExpr *)clause;
    const NullTest *null = (NullTest *)clause;
    const BooleanTest *truth = (BooleanTest *)clause;
    switch (nodeTag(clause)) {
    case T_OpExpr: return from_operator(self, (OpExpr *)clause);
    case T_ScalarArrayOpExpr: return from_array(self, (ScalarArrayOpExpr *)clause);
    case T_RowCompareExpr: return from_rows(self, (RowCompareExpr *)clause);
    case T_FuncExpr: return from_function(self, call->funcid, call->inputcollid, call->args);
    case T_NullTest:
        return make(self, (Node *)null->arg,
                    null->nulltesttype == IS_NULL ? SIDEKEY_IS_NULL : SIDEKEY_NOT_NULL,
                    FDW_NO_OPERAND, makeBoolConst(true, false));
    case T_BooleanTest:
        if (truth->booltesttype != IS_TRUE && truth->booltesttype != IS_FALSE) return NULL;
        return is_truth(self, truth->arg, truth->booltesttype == IS_TRUE);
    case T_BoolExpr:
        if (is_notclause(clause)) return is_truth(self, get_notclausearg(clause), false);
        return is_orclause(clause) ? from_alternatives(self, ((BoolExpr *)clause)->args) : NULL;
    default: return is_truth(self, clause, true);
    }
}

fdw_condition *fdw_translate(PlannerInfo *root, RelOptInfo *rel, const fdw_table *table,
                             RestrictInfo *clause)
{
    if (clause->pseudoconstant || !restriction_is_securely_promotable(clause, rel)) return NULL;
    return from_clause(&(translator){root, rel, table}, (Node *)clause->clause);
}

List *fdw_translate_all(PlannerInfo *root, RelOptInfo *rel, const fdw_table *table, List *clauses)
{
    List *conditions = NIL;
    ListCell *cell;
    foreach (cell, clauses) {
        fdw_condition *condition = fdw_translate(root, rel, table, lfirst(cell));
        if (condition) conditions = lappend(conditions, condition);
    }
    return conditions;
}

/* ---- Orders ---------------------------------------------------------------------------------- */

static int sorted_attribute(RelOptInfo *rel, const fdw_table *table, const PathKey *key)
{
    const EquivalenceClass *equals = key->pk_eclass;
    if (equals->ec_has_volatile || !orders_bytes(equals->ec_collation)) return 0;
    ListCell *cell;
    foreach (cell, equals->ec_members) {
        int attribute = fdw_attribute_of(rel, (Node *)((EquivalenceMember *)lfirst(cell))->em_expr);
        if (attribute && fdw_column(table, attribute) >= 0 &&
            key->pk_opfamily == family_of(table, attribute))
            return attribute;
    }
    return 0;
}

/* Whether the conditions leave the attribute only NULLs, or none. */
static bool settles_nulls(List *conditions, int attribute)
{
    ListCell *cell;
    foreach (cell, conditions) {
        const fdw_condition *each = lfirst(cell);
        bool may_be_void = each->op == SIDEKEY_NE && each->form == FDW_ARRAY; /* <> ALL ('{}') */
        if (each->attribute == attribute && !may_be_void) return true;
    }
    return false;
}

fdw_order fdw_translate_order(RelOptInfo *rel, const fdw_table *table, List *conditions,
                              List *pathkeys)
{
    fdw_order order = {0};
    ListCell *cell;
    foreach (cell, pathkeys) {
        const PathKey *key = lfirst(cell);
        int attribute = sorted_attribute(rel, table, key);
        if (!attribute) break;
        bool descending = key->pk_strategy == BTGreaterStrategyNumber;
        bool nulls_high =
            key->pk_nulls_first == descending && !settles_nulls(conditions, attribute);
        if (!order.attributes)
            order.nulls_high = nulls_high;
        else if (nulls_high && fdw_column(table, attribute) != (int)table->table->key_column)
            break;
        order.attributes = lappend_int(order.attributes, descending ? -attribute : attribute);
    }
    return order;
}
