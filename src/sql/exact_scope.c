/* Walks FROM and WITH, and finds what a name means by SQLite's rules: a column of the nearest
 * query that has one, or failing that in each query, an alias. */
#include "sql/exact_rewrite.h"

/* An item of a FROM clause. */
struct sk_rw_source {
    sk_slice name;
    sk_slice group; /* the alias of the parenthesized join that it is in */
    sk_rw_row columns;
    bool natural;
    size_t using_list, condition, arguments; /* where each starts, or 0 */
    struct sk_rw_source *next;
};

/* A table of a WITH clause. It is walked on first use, as SQLite ignores one that has none. */
struct sk_rw_cte {
    size_t token; /* its name's */
    sk_slice name;
    size_t body;
    enum { UNSEEN, OPEN, WALKED } state;
    sk_rw_row columns;
    sk_rw_row assumed;         /* what its own body took the columns to be */
    struct sk_rw_cte *visible; /* to its body: the whole clause, and those around it */
    struct sk_rw_cte *next;
};

/* ---- Names ----------------------------------------------------------------------------------- */

const sk_rw_operand *sk_rw_find(const sk_rw_row *columns, sk_slice name)
{
    for (size_t i = 0; i < columns->count; i++)
        if (sk_rw_same_name(columns->items[i].name, name)) return &columns->items[i];
    return NULL;
}

const sk_rw_operand *sk_rw_find_alias(const sk_rw_scope *scope, sk_slice name)
{
    for (size_t i = 0; i < scope->results.count; i++) {
        const sk_rw_operand *result = &scope->results.items[i];
        if (result->first && !result->unnamed && sk_rw_same_name(result->name, name)) return result;
    }
    return NULL;
}

sk_rw_operand sk_rw_reference(const sk_rw_operand *column)
{
    return (sk_rw_operand){.kind = column->kind,
                           .mixed = column->mixed,
                           .by_value = column->by_value,
                           .imposes = column->imposes,
                           .name = column->name,
                           .literals = column->literals};
}

static bool is_called(const struct sk_rw_source *source, sk_slice table)
{
    return !table.data || sk_rw_same_name(source->name, table) ||
           sk_rw_same_name(source->group, table);
}

/* Under FULL JOIN, a name that both sides share means the coalesce() of the two. */
static sk_rw_operand column_of(const sk_rw_scope *scope, const struct sk_rw_source *source,
                               const sk_rw_operand *column, bool qualified)
{
    sk_rw_operand operand = sk_rw_reference(column);
    if (!scope->full_join || qualified) return operand;
    for (source = source->next; source; source = source->next)
        if ((source->natural || source->using_list) && sk_rw_find(&source->columns, column->name))
            operand.by_value = false;
    return operand;
}

static bool resolve_in(sk_rw_operand *operand, const sk_rw_scope *scope, sk_slice table,
                       sk_slice name)
{
    for (const struct sk_rw_source *source = scope->sources; source; source = source->next) {
        const sk_rw_operand *column =
            is_called(source, table) ? sk_rw_find(&source->columns, name) : NULL;
        if (!column) continue;
        *operand = column_of(scope, source, column, table.data);
        return true;
    }
    const sk_rw_operand *result = table.data ? NULL : sk_rw_find_alias(scope, name);
    if (result) *operand = sk_rw_reference(result);
    return result != NULL;
}

sk_rw_operand sk_rw_resolve(const sk_rewriter *rw, sk_slice table, sk_slice name)
{
    sk_rw_operand operand = {.name = name};
    const sk_rw_scope *scope = rw->scope;
    while (scope && !resolve_in(&operand, scope, table, name))
        scope = scope->outer;
    operand.imposes = !operand.by_value;
    return operand;
}

/* Whether USING or NATURAL has merged this column of a source with one before it. */
static bool is_merged(sk_rewriter *rw, const struct sk_rw_source *source, sk_slice name)
{
    size_t list = source->using_list;
    for (size_t i = list + 1; list && i < sk_rw_behind(rw, list); i += 2)
        if (sk_rw_same_name(sk_rw_name(rw, i), name)) return true;
    if (!source->natural) return false;
    for (const struct sk_rw_source *left = rw->scope->sources; left != source; left = left->next)
        if (sk_rw_find(&left->columns, name)) return true;
    return false;
}

void sk_rw_expand(sk_rewriter *rw, sk_rw_row *columns, sk_slice table)
{
    for (const struct sk_rw_source *source = rw->scope->sources; source; source = source->next) {
        if (!is_called(source, table)) continue;
        columns->partial |= source->columns.partial;
        for (size_t i = 0; i < source->columns.count; i++) {
            const sk_rw_operand *column = &source->columns.items[i];
            if (table.data || !is_merged(rw, source, column->name))
                sk_rw_append(rw, columns, column_of(rw->scope, source, column, table.data));
        }
    }
}

/* ---- WITH ------------------------------------------------------------------------------------ */

void sk_rw_with(sk_rewriter *rw)
{
    if (!sk_rw_take(rw, "with")) return;
    sk_rw_take(rw, "recursive");
    struct sk_rw_cte *outer = rw->ctes;
    do {
        struct sk_rw_cte *cte = sk_rw_alloc(rw, 1, sizeof *cte);
        if (!cte || !sk_rw_is_name(rw, rw->at)) break;
        *cte = (struct sk_rw_cte){.token = rw->at, .next = rw->ctes};
        cte->name = sk_rw_name(rw, cte->token);
        cte->body = sk_rw_behind(rw, cte->token + 1); /* past its columns, or past AS */
        while (cte->body < rw->end && !sk_rw_is(rw, cte->body, "("))
            cte->body++;
        rw->ctes = cte;
        sk_rw_seek(rw, sk_rw_behind(rw, cte->body));
    } while (sk_rw_take(rw, ","));
    for (struct sk_rw_cte *cte = rw->ctes; cte != outer; cte = cte->next)
        cte->visible = rw->ctes;
}

/* The columns so far, under the names that the table gives them. */
static sk_rw_row named_columns(sk_rewriter *rw, const struct sk_rw_cte *cte)
{
    bool listed = sk_rw_is(rw, cte->token + 1, "(");
    sk_rw_row columns = {.partial = cte->columns.partial};
    for (size_t i = 0; i < cte->columns.count && !(listed && columns.partial); i++) {
        sk_rw_operand column = sk_rw_reference(&cte->columns.items[i]);
        if (listed) column.name = sk_rw_name(rw, cte->token + 2 + 2 * i);
        sk_rw_append(rw, &columns, column);
    }
    return columns;
}

/* A recursive table sees itself as an earlier walk left it, or else as its first arm. */
static sk_rw_row recur(sk_rewriter *rw, struct sk_rw_cte *cte)
{
    uint32_t place = rw->tokens[cte->token].link;
    const sk_rw_row *seen = (const void *)rw->recursions.data;
    cte->assumed = place ? seen[place - 1] : named_columns(rw, cte);
    return cte->assumed;
}

static void check_assumption(sk_rewriter *rw, const struct sk_rw_cte *cte)
{
    bool held = true;
    for (size_t i = 0; i < SK_MIN(cte->assumed.count, cte->columns.count); i++)
        held &= cte->assumed.items[i].kind == cte->columns.items[i].kind;
    if (held) return;
    sk_buf_add(&rw->recursions, sk_slice_of(&cte->columns, sizeof cte->columns));
    if (rw->recursions.failed) sk_rw_fail(rw, SIDEKEY_NO_MEMORY, "out of memory");
    rw->tokens[cte->token].link = (uint32_t)(rw->recursions.size / sizeof cte->columns);
    rw->again = true;
}

static sk_rw_row cte_columns(sk_rewriter *rw, struct sk_rw_cte *cte)
{
    if (cte->state == OPEN) return recur(rw, cte);
    if (cte->state == WALKED) return cte->columns;
    size_t at = rw->at;
    struct sk_rw_cte *ctes = rw->ctes;
    cte->state = OPEN;
    rw->ctes = cte->visible;
    sk_rw_seek(rw, cte->body + 1);
    sk_rw_select(rw, &cte->columns);
    cte->columns = named_columns(rw, cte);
    check_assumption(rw, cte);
    cte->state = WALKED;
    rw->ctes = ctes;
    sk_rw_seek(rw, at);
    return cte->columns;
}

/* ---- Tables ---------------------------------------------------------------------------------- */

static sk_rw_row table_columns(sk_rewriter *rw, size_t place)
{
    const sk_table *table = rw->tables[place];
    sk_rw_row *columns = &rw->table_rows[place];
    for (size_t i = columns->count; i < table->column_count; i++) {
        sidekey_kind kind = sk_type_kind(table->columns[i].codec.type);
        sk_rw_append(rw, columns,
                     (sk_rw_operand){.kind = kind == SIDEKEY_BOOLEAN ? SIDEKEY_INTEGER : kind,
                                     .by_value = sk_rw_is_collated(kind),
                                     .imposes = !sk_rw_is_collated(kind),
                                     .name = sk_slice_str(table->columns[i].name)});
    }
    return *columns;
}

/* Of SQLite's own tables, these two have columns that often hide those of an outer query. */
static sk_rw_row other_columns(sk_rewriter *rw, sk_slice table)
{
    static const char *const JSON[] = {"key", "value",  "type",    "atom",
                                       "id",  "parent", "fullkey", "path"};
    sk_rw_row columns = {.partial = !sk_rw_same_name(table, sk_slice_str("json_each")) &&
                                    !sk_rw_same_name(table, sk_slice_str("json_tree"))};
    for (size_t i = 0; i < SK_COUNT(JSON) && !columns.partial; i++)
        sk_rw_append(rw, &columns, (sk_rw_operand){.imposes = true, .name = sk_slice_str(JSON[i])});
    return columns;
}

sk_rw_row sk_rw_table(sk_rewriter *rw)
{
    bool qualified = sk_rw_is(rw, rw->at + 1, ".");
    sk_slice name = sk_rw_name(rw, rw->at + (qualified ? 2 : 0));
    sk_rw_seek(rw, rw->at + (qualified ? 3 : 1));
    for (struct sk_rw_cte *cte = rw->ctes; cte && !qualified; cte = cte->next)
        if (sk_rw_same_name(cte->name, name)) return cte_columns(rw, cte);
    for (size_t i = 0; i < rw->table_count; i++)
        if (sk_rw_same_name(sk_slice_str(rw->tables[i]->name), name)) return table_columns(rw, i);
    return other_columns(rw, name);
}

/* ---- FROM ------------------------------------------------------------------------------------ */

static const char *const JOIN_WORDS[] = {"natural", "left",  "right", "full", "outer",
                                         "inner",   "cross", "join",  NULL};

static void take_alias(sk_rewriter *rw, sk_slice *alias)
{
    static const char *const KEYWORDS[] = {"on",     "using",  "indexed", "not",     "set",
                                           "values", "select", "with",    "default", NULL};
    size_t at = rw->at;
    if (!sk_rw_take(rw, "as") &&
        (!sk_rw_is_name(rw, at) || sk_rw_ends_clause(rw, at) || sk_rw_is_any(rw, at, KEYWORDS) ||
         sk_rw_is_any(rw, at, JOIN_WORDS)))
        return;
    *alias = sk_rw_name(rw, rw->at);
    sk_rw_seek(rw, rw->at + 1);
}

static void add_source(sk_rewriter *rw, sk_rw_scope *scope, struct sk_rw_source source)
{
    take_alias(rw, &source.name);
    if (sk_rw_take(rw, "not")) sk_rw_take(rw, "indexed");
    struct sk_rw_source *added = sk_rw_alloc(rw, 1, sizeof *added);
    if (!added) return;
    *added = source;
    *(scope->last_source ? &scope->last_source->next : &scope->sources) = added;
    scope->last_source = added;
}

sk_rw_row sk_rw_target(sk_rewriter *rw, sk_rw_scope *scope)
{
    struct sk_rw_cte *ctes = rw->ctes;
    rw->ctes = NULL;
    struct sk_rw_source source = {.columns = sk_rw_table(rw)};
    rw->ctes = ctes;
    source.name = sk_rw_name(rw, rw->at - 1);
    add_source(rw, scope, source);
    return source.columns;
}

/* A table or a subquery. Neither can see the sources beside it. */
static void single_source(sk_rewriter *rw, sk_rw_scope *scope)
{
    struct sk_rw_source source = {0};
    size_t at = rw->at;
    rw->scope = scope->outer;
    if (sk_rw_take(rw, "(")) {
        sk_rw_select(rw, &source.columns);
        sk_rw_seek(rw, sk_rw_behind(rw, at));
    } else {
        source.columns = sk_rw_table(rw);
        source.name = sk_rw_name(rw, rw->at - 1);
        if (sk_rw_is(rw, rw->at, "(")) source.arguments = rw->at;
        if (source.arguments) sk_rw_seek(rw, sk_rw_behind(rw, rw->at));
    }
    rw->scope = scope;
    add_source(rw, scope, source);
}

static void nested_join(sk_rewriter *rw, sk_rw_scope *scope)
{
    struct sk_rw_source *before = scope->last_source;
    size_t behind = sk_rw_behind(rw, rw->at++);
    sk_rw_from(rw, scope);
    sk_rw_seek(rw, behind);
    sk_slice alias = {0};
    take_alias(rw, &alias);
    struct sk_rw_source *source = before ? before->next : scope->sources;
    for (; source && alias.data; source = source->next)
        source->group = alias;
}

/* Notes ON or USING for later. A nested join may have two, so each gets a source to itself. */
static void note_constraint(sk_rewriter *rw, sk_rw_scope *scope)
{
    if (sk_rw_take(rw, "using") && scope->last_source) scope->last_source->using_list = rw->at;
    if (!sk_rw_take(rw, "on")) return;
    struct sk_rw_source *holder = sk_rw_alloc(rw, 1, sizeof *holder);
    if (!holder || !scope->last_source) return;
    holder->condition = rw->at;
    scope->last_source = scope->last_source->next = holder;
}

/* Skips to the next source, and returns whether there is one. */
static bool next_source(sk_rewriter *rw, sk_rw_scope *scope, bool *natural)
{
    while (!sk_rw_ends_clause(rw, rw->at) && !sk_rw_is(rw, rw->at, ",") &&
           !sk_rw_is(rw, rw->at, "join"))
        sk_rw_seek(rw, sk_rw_behind(rw, rw->at));
    *natural = false;
    for (size_t i = rw->at; sk_rw_is_any(rw, i, JOIN_WORDS); i--) {
        *natural |= sk_rw_is(rw, i, "natural");
        scope->full_join |= sk_rw_is(rw, i, "full");
    }
    return sk_rw_take(rw, ",") || sk_rw_take(rw, "join");
}

void sk_rw_from(sk_rewriter *rw, sk_rw_scope *scope)
{
    if (!sk_rw_enter(rw)) return;
    bool natural = false;
    do {
        if (sk_rw_is(rw, rw->at, "(") && !sk_rw_starts_select(rw, rw->at + 1))
            nested_join(rw, scope);
        else
            single_source(rw, scope);
        if (natural && scope->last_source) scope->last_source->natural = true;
        note_constraint(rw, scope);
    } while (next_source(rw, scope, &natural));
    sk_rw_leave(rw);
}

void sk_rw_join_conditions(sk_rewriter *rw)
{
    for (const struct sk_rw_source *source = rw->scope->sources; source; source = source->next) {
        sk_rw_seek(rw, source->arguments + source->condition);
        if (source->arguments) sk_rw_list(rw);
        if (source->condition) sk_rw_expr(rw);
    }
}
