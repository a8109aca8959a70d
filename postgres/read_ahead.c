/* Joins in batches.
 *
 * A nested loop starts its inner scan once for each outer row, which would be a round trip each. So
 * this node is put above the outer side. It passes the rows on as they come, but reads them a
 * window at a time, and shows the inner scan what all of them will ask for. The two meet in an
 * executor parameter. Windows grow, so that a LIMIT wastes little. */
#include "fdw.h"

#include <executor/executor.h>
#include <nodes/extensible.h>
#include <nodes/nodeFuncs.h>
#include <optimizer/optimizer.h>
#include <optimizer/paths.h>
#include <utils/datum.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>

#include "query/hold.h"

#define NAME "Sidekey Read-Ahead"

enum { FIRST_WIDTH = 16, MOST_WIDTH = 1024, GROWTH = 4 };

/* ---- Running --------------------------------------------------------------------------------- */

typedef struct read_ahead {
    CustomScanState base;
    PlanState *outer;
    ExprState *operand;
    int16 operand_size;
    bool operand_by_value;

    MemoryContext memory; /* for one window */
    fdw_window window;
    MinimalTuple *rows;
    int next, width;
    bool ended;
} read_ahead;

static void begin(CustomScanState *node, EState *estate, int flags)
{
    read_ahead *self = (read_ahead *)node;
    const CustomScan *plan = (CustomScan *)node->ss.ps.plan;
    Expr *operand = linitial(plan->custom_exprs);
    self->outer = ExecInitNode(linitial(plan->custom_plans), estate, flags);
    node->custom_ps = list_make1(self->outer);
    self->operand = ExecInitExpr(operand, &node->ss.ps);
    get_typlenbyval(exprType((Node *)operand), &self->operand_size, &self->operand_by_value);
    self->memory = AllocSetContextCreate(CurrentMemoryContext, NAME, ALLOCSET_DEFAULT_SIZES);
    self->width = FIRST_WIDTH;
    estate->es_param_exec_vals[linitial_int(plan->custom_private)].value =
        PointerGetDatum(&self->window);
}

/* Makes a row the one that the node's expressions see. */
static TupleTableSlot *show_row(read_ahead *self, int number)
{
    TupleTableSlot *slot = self->base.ss.ss_ScanTupleSlot;
    ExprContext *context = self->base.ss.ps.ps_ExprContext;
    ResetExprContext(context);
    ExecForceStoreMinimalTuple(self->rows[number], slot, false);
    return context->ecxt_scantuple = slot;
}

static void add_row(read_ahead *self, TupleTableSlot *row)
{
    int number = self->window.count++;
    NullableDatum *value = &self->window.values[number];
    MemoryContext before = MemoryContextSwitchTo(self->memory);
    self->rows[number] = ExecCopySlotMinimalTuple(row);
    show_row(self, number);
    value->value =
        ExecEvalExprSwitchContext(self->operand, self->base.ss.ps.ps_ExprContext, &value->isnull);
    if (!value->isnull)
        value->value = datumCopy(value->value, self->operand_by_value, self->operand_size);
    MemoryContextSwitchTo(before);
}

static void fill_window(read_ahead *self)
{
    MemoryContextReset(self->memory);
    self->rows = MemoryContextAlloc(self->memory, self->width * sizeof *self->rows);
    self->window =
        (fdw_window){self->window.number + 1,
                     MemoryContextAlloc(self->memory, self->width * sizeof(NullableDatum))};
    self->next = 0;
    while (!self->ended && self->window.count < self->width &&
           MemoryContextMemAllocated(self->memory, false) < SK_MOST_HELD_BYTES) {
        TupleTableSlot *row = ExecProcNode(self->outer);
        self->ended = TupIsNull(row);
        if (!self->ended) add_row(self, row);
    }
    self->width = SK_MIN(self->width * GROWTH, MOST_WIDTH);
}

static TupleTableSlot *next_row(CustomScanState *node)
{
    read_ahead *self = (read_ahead *)node;
    if (self->next == self->window.count) fill_window(self);
    if (!self->window.count) return NULL;
    TupleTableSlot *slot = show_row(self, self->next++);
    return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo) : slot;
}

static void rescan(CustomScanState *node)
{
    read_ahead *self = (read_ahead *)node;
    self->next = self->window.count;
    self->width = FIRST_WIDTH;
    self->ended = false;
    if (node->ss.ps.chgParam) UpdateChangedParamSet(self->outer, node->ss.ps.chgParam);
    if (!self->outer->chgParam) ExecReScan(self->outer);
}

static void end(CustomScanState *node)
{
    ExecEndNode(((read_ahead *)node)->outer);
}

static Node *create_state(CustomScan *plan)
{
    static const CustomExecMethods METHODS = {NAME, begin, next_row, end, rescan};
    (void)plan;
    read_ahead *self = palloc0_object(read_ahead);
    NodeSetTag(self, T_CustomScanState);
    self->base.methods = &METHODS;
    return (Node *)self;
}

/* ---- Planning -------------------------------------------------------------------------------- */

static const CustomScanMethods SCAN_METHODS = {NAME, create_state};

/* The outer side has tested the clauses already. */
static Plan *create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets,
                         List *clauses, List *outer)
{
    (void)root, (void)rel, (void)clauses;
    CustomScan *plan = palloc_object(CustomScan);
    *plan = (CustomScan){
        .scan.plan = {.type = T_CustomScan, .targetlist = targets},
        .custom_plans = outer,
        .custom_exprs = list_make1(copyObjectImpl(linitial(path->custom_private))),
        .custom_private = lsecond(path->custom_private),
        .custom_scan_tlist = copyObjectImpl(((Plan *)linitial(outer))->targetlist),
        .methods = &SCAN_METHODS,
    };
    return &plan->scan.plan;
}

static const CustomPathMethods PATH_METHODS = {NAME, create_plan};

static void add_to_loop(PlannerInfo *root, JoinPath *loop)
{
    Path *outer = loop->outerjoinpath, *inner = loop->innerjoinpath;
    if (IsA(inner, MemoizePath)) inner = ((MemoizePath *)inner)->subpath;
    int window;
    Expr *operand = fdw_joined_operand(&window, inner);
    if (!operand || outer->param_info ||
        (IsA(outer, CustomPath) && ((CustomPath *)outer)->methods == &PATH_METHODS) ||
        !bms_is_subset(PATH_REQ_OUTER(inner), outer->parent->relids) ||
        !bms_overlap(pull_varnos(root, (Node *)operand), outer->parent->relids))
        return;
    CustomPath *path = palloc_object(CustomPath);
    *path = (CustomPath){.path = *outer,
                         .custom_paths = list_make1(outer),
                         .custom_private = list_make2(operand, list_make1_int(window)),
                         .methods = &PATH_METHODS};
    path->path.type = T_CustomPath;
    path->path.pathtype = T_CustomScan;
    path->path.parallel_aware = path->path.parallel_safe = false;
    loop->outerjoinpath = &path->path;
}

static set_join_pathlist_hook_type other_hook;

/* Writes to a tree of tables have stand-ins among their columns, which this node cannot pass on. */
static void add_to_loops(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
                         JoinType type, JoinPathExtraData *extra)
{
    if (other_hook) other_hook(root, join, outer, inner, type, extra);
    if (root->row_identity_vars) return;
    ListCell *cell;
    foreach (cell, join->pathlist)
        if (IsA(lfirst(cell), NestPath)) add_to_loop(root, lfirst(cell));
}

void fdw_install_read_ahead(void)
{
    RegisterCustomScanMethods(&SCAN_METHODS);
    other_hook = set_join_pathlist_hook;
    set_join_pathlist_hook = add_to_loops;
}
