/* Walks SELECT and its clauses.
 *
 * Invariant: a result column of decimals or times leaves here comparing by value in every arm, so
 * DISTINCT, UNION, ORDER BY and the queries around it treat it like a table's column. A sparing
 * walk edits such a column only once something sorts by it. */
#include "sql/exact_rewrite.h"

#include <stdio.h>
#include <stdlib.h>

bool sk_rw_starts_select(const sk_rewriter *rw, size_t token)
{
    static const char *const STARTS[] = {"select", "values", "with", NULL};
    return sk_rw_is_any(rw, token, STARTS);
}

bool sk_rw_joins_selects(const sk_rewriter *rw, size_t token)
{
    static const char *const JOINS[] = {"union", "intersect", "except", NULL};
    return sk_rw_is_any(rw, token, JOINS);
}

/* ---- Clauses --------------------------------------------------------------------------------- */

/* The result column that a key stands for by its number or its alias, or NULL. */
static sk_rw_operand *result_of_key(sk_rewriter *rw, const sk_rw_operand *key, bool aliases_first)
{
    if (!rw->scope || key->first != key->last) return NULL;
    const sk_rw_row *results = &rw->scope->results;
    sk_token token = sk_rw_token_at(rw, key->first);
    if (token.kind == SK_TOKEN_NUMBER) {
        size_t place = strtoul((const char *)token.text.data, NULL, 10) - 1;
        return place < results->count && !results->partial ? &results->items[place] : NULL;
    }
    const sk_rw_operand *named = aliases_first ? sk_rw_find_alias(rw->scope, key->name) : NULL;
    return named ? &results->items[named - results->items] : NULL;
}

/* Walks "WORD BY key, ..." if it is there. Returns the kind of the last key. */
static sidekey_kind keys(sk_rewriter *rw, const char *word, bool aliases_first)
{
    if (!sk_rw_is(rw, rw->at + 1, "by") || !sk_rw_take(rw, word)) return SIDEKEY_NULL;
    rw->at++;
    sk_rw_operand key;
    do {
        key = sk_rw_expr(rw);
        sk_rw_operand *result = result_of_key(rw, &key, aliases_first);
        if (!result || rw->sparing) sk_rw_sort(rw, result ? result : &key);
        if (!sk_rw_take(rw, "asc")) sk_rw_take(rw, "desc");
        if (sk_rw_take(rw, "nulls")) sk_rw_seek(rw, rw->at + 1);
    } while (sk_rw_take(rw, ","));
    return key.kind;
}

static bool frame_has_offset(const sk_rewriter *rw, size_t behind)
{
    static const char *const SIDES[] = {"preceding", "following", NULL};
    for (size_t i = rw->at; i < behind; i = sk_rw_behind(rw, i))
        if (sk_rw_is_any(rw, i, SIDES) && !sk_rw_is(rw, i - 1, "unbounded")) return true;
    return false;
}

void sk_rw_window(sk_rewriter *rw)
{
    size_t behind = sk_rw_behind(rw, rw->at);
    sk_rw_take(rw, "(");
    if (sk_rw_is(rw, rw->at + 2, "by")) rw->at++; /* the window that this one extends */
    keys(rw, "partition", false);
    sidekey_kind kind = keys(rw, "order", false);
    /* SQLite would quietly ignore the offset, as it does for any text. */
    if (sk_rw_is_collated(kind) && sk_rw_take(rw, "range") && frame_has_offset(rw, behind))
        sk_rw_fail(rw, SIDEKEY_INVALID,
                   "RANGE cannot measure an offset in decimals or times: order the window by "
                   "CAST(x AS REAL) or unixepoch(x), or use ROWS or GROUPS");
    sk_rw_seek(rw, behind);
}

void sk_rw_filters(sk_rewriter *rw)
{
    if (sk_rw_take(rw, "where")) sk_rw_expr(rw);
    keys(rw, "group", false);
    if (sk_rw_take(rw, "having")) sk_rw_expr(rw);
    if (!sk_rw_take(rw, "window")) return;
    do {
        sk_rw_seek(rw, rw->at + 2);
        sk_rw_window(rw);
    } while (sk_rw_take(rw, ","));
}

void sk_rw_ordering(sk_rewriter *rw)
{
    keys(rw, "order", true);
    if (!sk_rw_take(rw, "limit")) return;
    sk_rw_expr(rw);
    if (sk_rw_take(rw, "offset") || sk_rw_take(rw, ",")) sk_rw_expr(rw);
}

/* ---- Result columns -------------------------------------------------------------------------- */

static bool star(sk_rewriter *rw, sk_rw_row *columns)
{
    bool qualified = sk_rw_is(rw, rw->at + 1, ".") && sk_rw_is(rw, rw->at + 2, "*");
    if (!qualified && !sk_rw_is(rw, rw->at, "*")) return false;
    size_t behind = rw->at + (qualified ? 3 : 1);
    sk_rw_expand(rw, columns, qualified ? sk_rw_name(rw, rw->at) : (sk_slice){0});
    sk_rw_seek(rw, behind);
    return true;
}

static sk_rw_operand result_column(sk_rewriter *rw)
{
    size_t edit_count = rw->edit_count;
    sk_rw_operand column = sk_rw_expr(rw);
    if (sk_rw_take(rw, "as") || (sk_rw_is_name(rw, rw->at) && !sk_rw_ends_clause(rw, rw->at))) {
        column.name = sk_rw_name(rw, rw->at);
        sk_rw_seek(rw, rw->at + 1);
    } else {
        column.unnamed = true;
        if (!column.name.data) column.name = sk_rw_text(rw, column.first, column.last);
    }
    if (rw->edit_count != edit_count) sk_rw_keep_name(rw, &column);
    if (!rw->sparing || !sk_rw_is_collated(column.kind)) sk_rw_sort(rw, &column);
    return column;
}

void sk_rw_results(sk_rewriter *rw, sk_rw_row *columns)
{
    do {
        if (!star(rw, columns)) sk_rw_append(rw, columns, result_column(rw));
    } while (sk_rw_take(rw, ","));
}

static void add_part(sk_rewriter *rw, sk_rw_operand *column, const sk_rw_operand *operand)
{
    sk_rw_part *part = sk_rw_alloc(rw, 1, sizeof *part);
    if (!part) return;
    *part = (sk_rw_part){*operand, column->parts};
    column->by_value = operand->by_value && (column->by_value || !column->parts);
    column->imposes |= operand->imposes;
    column->parts = part;
    sk_rw_merge(rw, column, operand);
}

/* Merges one arm of a compound, or one row of VALUES, into the columns of the whole. */
static void add_arm(sk_rewriter *rw, sk_rw_row *columns, const sk_rw_row *arm)
{
    if (!columns->count) {
        for (size_t i = 0; i < arm->count; i++)
            sk_rw_append(rw, columns, (sk_rw_operand){.is_null = true, .name = arm->items[i].name});
    } else if (columns->partial || arm->partial) {
        return;
    }
    columns->partial |= arm->partial;
    for (size_t i = 0; i < SK_MIN(arm->count, columns->count); i++)
        add_part(rw, &columns->items[i], &arm->items[i]);
}

/* ---- Arms ------------------------------------------------------------------------------------ */

static void values_arm(sk_rewriter *rw, sk_rw_row *columns)
{
    do {
        sk_rw_row row = sk_rw_list(rw);
        for (size_t i = 0; i < row.count; i++) {
            char name[32];
            if (!columns->count && !row.items[i].name.data) {
                snprintf(name, sizeof name, "column%zu", i + 1);
                row.items[i].name = sk_slice_str(sk_rw_concat(rw, "", sk_slice_str(name), ""));
            }
            sk_rw_sort(rw, &row.items[i]);
        }
        add_arm(rw, columns, &row);
    } while (sk_rw_take(rw, ","));
}

/* FROM goes first, because it says what the names before it mean. */
static void select_arm(sk_rewriter *rw, sk_rw_row *columns, sk_rw_scope *scope)
{
    sk_rw_take(rw, "select");
    bool distinct = sk_rw_take(rw, "distinct");
    sk_rw_take(rw, "all");
    size_t results = rw->at;
    sk_rw_seek(rw, sk_rw_clause_end(rw, results));
    if (sk_rw_take(rw, "from")) sk_rw_from(rw, scope);
    size_t filters = rw->at;

    sk_rw_row arm = {0};
    sk_rw_seek(rw, results);
    sk_rw_results(rw, &arm);
    for (size_t i = 0; rw->sparing && distinct && i < arm.count; i++)
        sk_rw_sort(rw, &arm.items[i]);
    scope->results = arm;
    sk_rw_join_conditions(rw);
    sk_rw_seek(rw, filters);
    sk_rw_filters(rw);
    add_arm(rw, columns, &arm);
}

static void arm(sk_rewriter *rw, sk_rw_row *columns, sk_rw_scope *scope)
{
    rw->scope = scope;
    if (sk_rw_take(rw, "values"))
        values_arm(rw, columns);
    else
        select_arm(rw, columns, scope);
    rw->scope = scope->outer;
}

void sk_rw_select(sk_rewriter *rw, sk_rw_row *columns)
{
    if (!sk_rw_enter(rw)) return;
    struct sk_rw_cte *outer_ctes = rw->ctes;
    sk_rw_with(rw);
    sk_rw_scope first = {.outer = rw->scope};
    arm(rw, columns, &first);
    while (sk_rw_joins_selects(rw, rw->at)) {
        rw->at++;
        sk_rw_take(rw, "all");
        arm(rw, columns, &(sk_rw_scope){.outer = first.outer});
    }
    for (size_t i = 0; i < columns->count; i++) {
        sk_rw_operand *column = &columns->items[i];
        if (column->parts && column->parts->next) sk_rw_sort(rw, column);
    }

    rw->scope = &first;
    sk_rw_ordering(rw);
    rw->scope = first.outer;
    rw->ctes = outer_ctes;
    sk_rw_leave(rw);
}
