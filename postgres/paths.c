/* Offers PostgreSQL its ways to read a table: as it comes, in the query's order, and by the values
 * of other tables.
 *
 * The planner is tried here only for costs, with stand-ins for the values that are not known. The
 * real plan is made at each start of the scan. So a generic plan serves as well as a custom one,
 * and uses indexes that are created later. */
#include "fdw.h"

#include <access/table.h>
#include <nodes/makefuncs.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/paramassign.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/planmain.h>
#include <optimizer/restrictinfo.h>
#include <utils/selfuncs.h>

#include "query/estimate.h"

/* In PostgreSQL's units. */
static const Cost QUERY_COST = 5, SHARED_QUERY_COST = 0.1, ROW_COST = 0.02;

enum {
    ROWS_PER_PARTNER = 10,    /* a join is taken to find fewer rows than a constant would */
    LIMITED_SCAN_PENALTY = 50 /* a scan that may fail at the limit is worth many lookups */
};

/* A relation's fdw_private. */
typedef struct planning {
    List *description;
    fdw_table *table;
    sk_arena *arena;
    List *conditions; /* of its own clauses */
    List *wanted;
    bool sights, pages;
} planning;

/* What a path adds to that. */
typedef struct way {
    fdw_order order;
    List *joined;    /* conditions */
    int window;      /* as FDW_WINDOW */
    List *row_count; /* the operands of LIMIT and OFFSET */

    sk_estimate estimate;
    bool sorts, scans;
    char *text;
} way;

static bool is_ours(const RelOptInfo *rel)
{
    return rel && rel->fdwroutine && rel->fdwroutine->GetForeignRelSize == fdw_size;
}

static way *way_of(const ForeignPath *path)
{
    return linitial(path->fdw_private);
}

/* ---- Trying the planner ---------------------------------------------------------------------- */

static void assume_all(sk_request *request, const fdw_table *table, List *conditions)
{
    ListCell *cell;
    foreach (cell, conditions) {
        const fdw_condition *each = lfirst(cell);
        const Const *known = (Const *)each->operand;
        int column = fdw_column(table, each->attribute);
        sk_error err;
        if (column == FDW_AFTER) continue;
        if (IsA(known, Const))
            fdw_request_where(request, table, each,
                              (NullableDatum){known->constvalue, known->constisnull});
        else
            fdw_check(sk_request_assume(request, column, each->op, each->form == FDW_ARRAY, &err),
                      &err);
    }
}

static way *try_way(const planning *self, way proposed)
{
    const fdw_table *table = self->table;
    sk_request request;
    sk_path best, second;
    sk_error err;
    sk_arena_reset(self->arena);
    fdw_check(sk_request_init(&request, self->arena, table->table, &err), &err);
    assume_all(&request, table, self->conditions);
    assume_all(&request, table, proposed.joined);
    fdw_request_columns(&request, table, self->wanted, proposed.order.attributes);
    for (size_t i = 0; self->sights && i < table->table->column_count; i++)
        sk_columns_add(&request.wanted, i);
    if (proposed.order.nulls_high) {
        size_t lead = fdw_column(table, abs(linitial_int(proposed.order.attributes)));
        if (lead != table->table->key_column) fdw_request_test(&request, lead, SIDEKEY_NOT_NULL);
    }
    request.expected = proposed.row_count != NIL;
    fdw_check(sk_choose_paths(&best, &second, &request, &err), &err);

    way *tried = palloc_object(way);
    *tried = proposed;
    tried->estimate = sk_path_estimate(&best, &request);
    tried->sorts = best.sort == SK_SORT_ALL;
    tried->scans = !best.index && !best.keys.bound_count && best.keys.range_count;
    tried->text = fdw_show_plan(&best, &second, &request);
    return tried;
}

/* ---- Size ------------------------------------------------------------------------------------ */

/* Sorts out the clauses that PostgreSQL must still test, and those that it can leave to Sidekey. */
static void divide(List **local, List **left, PlannerInfo *root, RelOptInfo *rel, List *clauses)
{
    const fdw_table *table = ((planning *)rel->fdw_private)->table;
    ListCell *cell;
    foreach (cell, clauses) {
        RestrictInfo *clause = lfirst(cell);
        if (clause->pseudoconstant) continue;
        const fdw_condition *condition = fdw_translate(root, rel, table, clause);
        if (!condition || !condition->exact)
            *local = lappend(*local, clause->clause);
        else if (fdw_column(table, condition->attribute) >= 0 && condition->op != SIDEKEY_MATCH)
            *left = lappend(*left, clause->clause);
    }
}

static bool has_attribute(const Bitmapset *attributes, int attribute)
{
    return bms_is_member(attribute - FirstLowInvalidHeapAttributeNumber, attributes);
}

static void find_wanted(planning *self, RelOptInfo *rel, List *local)
{
    Bitmapset *used = NULL;
    pull_varattnos((Node *)local, rel->relid, &used);
    for (int attribute = 1; attribute <= self->table->attribute_count; attribute++)
        if (fdw_column(self->table, attribute) == FDW_AFTER && has_attribute(used, attribute))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("_after works only as WHERE ... AND _after = value"));
    pull_varattnos((Node *)rel->reltarget->exprs, rel->relid, &used);
    self->sights = has_attribute(used, SelfItemPointerAttributeNumber);
    self->wanted = NIL;
    for (int attribute = 1; attribute <= self->table->attribute_count; attribute++)
        if (has_attribute(used, attribute) || has_attribute(used, InvalidAttrNumber))
            self->wanted = lappend_int(self->wanted, attribute);
}

void fdw_size(PlannerInfo *root, RelOptInfo *rel, Oid relation)
{
    planning *self = rel->fdw_private = palloc0_object(planning);
    Relation opened = table_open(relation, NoLock);
    self->description = fdw_describe(opened);
    sidekey_db *db = fdw_open_store(list_nth(self->description, FDW_SERVER_OPTIONS));
    self->table = fdw_open_table(opened, self->description, db, NULL);
    table_close(opened, NoLock);
    self->arena = fdw_new_arena();
    self->conditions = fdw_translate_all(root, rel, self->table, rel->baserestrictinfo);
    ListCell *cell;
    foreach (cell, self->conditions)
        self->pages |= fdw_column(self->table, ((fdw_condition *)lfirst(cell))->attribute) < 0;

    List *local = NIL, *left = NIL;
    divide(&local, &left, root, rel, rel->baserestrictinfo);
    find_wanted(self, rel, local);
    rel->tuples = SK_ASSUMED_ROWS;
    rel->rows = clamp_row_est(try_way(self, (way){0})->estimate.rows *
                              clauselist_selectivity(root, local, 0, JOIN_INNER, NULL));
}

static get_relation_stats_hook_type other_statistics;

/* Unless it knows that keys are unique, PostgreSQL expects thousands of partners for each row. */
static bool note_unique_key(PlannerInfo *root, RangeTblEntry *entry, AttrNumber attribute,
                            VariableStatData *data)
{
    const planning *self = is_ours(data->rel) ? data->rel->fdw_private : NULL;
    if (self && attribute > 0 && IS_SIMPLE_REL(data->rel) &&
        root->simple_rte_array[data->rel->relid] == entry)
        data->isunique |= fdw_column(self->table, attribute) == (int)self->table->table->key_column;
    return other_statistics && other_statistics(root, entry, attribute, data);
}

void fdw_install_statistics(void)
{
    other_statistics = get_relation_stats_hook;
    get_relation_stats_hook = note_unique_key;
}

/* ---- Paths ----------------------------------------------------------------------------------- */

static void offer(PlannerInfo *root, RelOptInfo *rel, way *how, double rows, Relids outer)
{
    Cost start = how->window < 0 ? QUERY_COST : SHARED_QUERY_COST;
    List *pathkeys =
        list_truncate(list_copy(root->query_pathkeys), list_length(how->order.attributes));
    add_path(rel, (Path *)create_foreignscan_path(root, rel, NULL, clamp_row_est(rows), start,
                                                  start + how->estimate.cost * ROW_COST, pathkeys,
                                                  outer, NULL, list_make1(how)));
}

static _Noreturn void refuse_paged_join(void)
{
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a table that is paged with _after must be alone in its FROM"),
            errhint("Page it in a subquery with a LIMIT, and join that."));
}

static bool is_attribute(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *equals,
                         EquivalenceMember *member, void *attribute)
{
    (void)root, (void)equals;
    return fdw_attribute_of(rel, (Node *)member->em_expr) == *(int *)attribute;
}

/* A ParamPathInfo for each set of tables that some condition needs, and for all of them. */
static List *find_partners(PlannerInfo *root, RelOptInfo *rel, const fdw_table *table)
{
    List *clauses = list_copy(rel->joininfo), *partners = NIL;
    for (int i = 1; rel->has_eclass_joins && i <= table->attribute_count; i++)
        clauses = list_concat(clauses, generate_implied_equalities_for_column(
                                           root, rel, is_attribute, &i, rel->lateral_referencers));
    Relids all = NULL;
    ListCell *cell;
    foreach (cell, clauses) {
        RestrictInfo *clause = lfirst(cell);
        const fdw_condition *condition = fdw_translate(root, rel, table, clause);
        if (condition && fdw_column(table, condition->attribute) == FDW_AFTER) refuse_paged_join();
        if (!condition || !join_clause_is_movable_to(clause, rel)) continue;
        Relids outer =
            bms_difference(bms_union(clause->clause_relids, rel->lateral_relids), rel->relids);
        if (bms_is_empty(outer)) continue;
        all = bms_union(all, outer);
        partners = list_append_unique_ptr(partners, get_baserel_parampathinfo(root, rel, outer));
    }
    return all ? list_append_unique_ptr(partners, get_baserel_parampathinfo(root, rel, all)) : NIL;
}

/* Returns whether any is better than reading the table on its own. */
static bool offer_lookups(PlannerInfo *root, RelOptInfo *rel, const way *plain)
{
    const planning *self = rel->fdw_private;
    bool offered = false;
    ListCell *cell;
    foreach (cell, find_partners(root, rel, self->table)) {
        const ParamPathInfo *partner = lfirst(cell);
        List *joined = fdw_translate_all(root, rel, self->table, partner->ppi_clauses);
        way *how = try_way(self, (way){.joined = joined, .window = -1});
        if (!joined || how->estimate.cost >= plain->estimate.cost) continue;
        const fdw_condition *only = list_length(joined) == 1 ? linitial(joined) : NULL;
        if (only && only->op == SIDEKEY_EQ && only->form == FDW_VALUE)
            how->window = assign_special_exec_param(root);
        how->estimate.cost = SK_MAX(1, how->estimate.cost / ROWS_PER_PARTNER);
        offer(root, rel, how, how->estimate.rows / ROWS_PER_PARTNER, partner->ppi_req_outer);
        offered = true;
    }
    return offered;
}

/* The operands of LIMIT and OFFSET, if it is this table's rows that they count, or their joins. */
static List *find_row_count(PlannerInfo *root, RelOptInfo *rel)
{
    const Query *query = root->parse;
    if (!query->limitCount || query->groupClause || query->groupingSets || query->distinctClause ||
        query->hasAggs || query->hasWindowFuncs || root->hasHavingQual)
        return NIL;
    List *operands = list_make1(query->limitCount);
    if (query->limitOffset) operands = lappend(operands, query->limitOffset);
    return fdw_is_operand(root, rel, (Node *)operands) ? operands : NIL;
}

/* A cursor is a place in the table's own read. If PostgreSQL sorted that again, pages would go
 * wrong. So no other path is offered. */
static void offer_pages(PlannerInfo *root, RelOptInfo *rel, way ordered)
{
    if (bms_membership(root->all_baserels) != BMS_SINGLETON || IS_OTHER_REL(rel))
        refuse_paged_join();
    if (list_length(ordered.order.attributes) < list_length(root->query_pathkeys))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("to page with _after, ORDER BY must name plain columns of that table"),
                errhint("Text needs the collation \"C\". Behind the first, each column but the "
                        "primary key needs ASC NULLS FIRST or DESC NULLS LAST."));
    offer(root, rel, try_way(rel->fdw_private, ordered), rel->rows, rel->lateral_relids);
}

/* Where no index gives the order, PostgreSQL does the sorting. */
static void offer_order(PlannerInfo *root, RelOptInfo *rel, way ordered, const way *plain)
{
    while (ordered.order.attributes) {
        way *how = try_way(rel->fdw_private, ordered);
        if (!how->sorts) {
            how->estimate.cost = SK_MAX(how->estimate.cost, plain->estimate.cost);
            offer(root, rel, how, rel->rows, rel->lateral_relids);
            return;
        }
        ordered.order.attributes = list_delete_last(ordered.order.attributes);
    }
}

void fdw_paths(PlannerInfo *root, RelOptInfo *rel, Oid relation)
{
    (void)relation;
    const planning *self = rel->fdw_private;
    way ordered = {fdw_translate_order(rel, self->table, self->conditions, root->query_pathkeys),
                   .window = -1, .row_count = find_row_count(root, rel)};
    if (self->pages) {
        offer_pages(root, rel, ordered);
        return;
    }
    bool alone = bms_membership(root->all_baserels) == BMS_SINGLETON;
    way *plain =
        try_way(self, (way){.window = -1,
                            .row_count = alone && !root->query_pathkeys ? ordered.row_count : NIL});
    bool limited = !fdw_allow_scan && sk_db_scan_limit(self->table->db) != SIDEKEY_ANY_SCAN;
    if (offer_lookups(root, rel, plain) && plain->scans && limited)
        plain->estimate.cost *= LIMITED_SCAN_PENALTY;
    offer(root, rel, plain, rel->rows, rel->lateral_relids);
    offer_order(root, rel, ordered, plain);
}

Expr *fdw_joined_operand(int *window, Path *path)
{
    if (!IsA(path, ForeignPath) || !is_ours(path->parent)) return NULL;
    const way *how = way_of((ForeignPath *)path);
    *window = how->window;
    return how->window < 0 ? NULL : ((fdw_condition *)linitial(how->joined))->operand;
}

/* ---- The plan -------------------------------------------------------------------------------- */

ForeignScan *fdw_plan(PlannerInfo *root, RelOptInfo *rel, Oid relation, ForeignPath *path,
                      List *targets, List *clauses, Plan *outer)
{
    (void)relation;
    planning *self = rel->fdw_private;
    const way *how = way_of(path);
    List *local = NIL, *left = NIL, *conditions = NIL, *operands = NIL;
    divide(&local, &left, root, rel, clauses);
    find_wanted(self, rel, local);

    /* The partners' clauses are taken from the path, which PostgreSQL may have adapted since. */
    List *joined = path->path.param_info ? path->path.param_info->ppi_clauses : NIL;
    ListCell *cell;
    foreach (cell, list_concat_copy(self->conditions,
                                    fdw_translate_all(root, rel, self->table, joined))) {
        const fdw_condition *each = lfirst(cell);
        conditions = lappend(
            conditions, list_make4_int(each->attribute, each->op, each->form, (int)each->type));
        operands = lappend(operands, each->operand);
    }
    List *items = list_make5(self->description, conditions, self->wanted, how->order.attributes,
                             makeBoolean(how->order.nulls_high));
    items = list_concat(items, list_make3(makeBoolean(self->sights), makeInteger(how->window),
                                          makeString(how->text)));
    bool rechecks = root->parse->commandType != CMD_SELECT || root->rowMarks;
    return make_foreignscan(targets, local, rel->relid,
                            copyObjectImpl(list_concat(operands, how->row_count)), items, NIL,
                            rechecks ? left : NIL, outer);
}
