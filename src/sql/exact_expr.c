/* Walks expressions by SQLite's precedence, and turns arithmetic on decimals into calls. */
#include "sql/exact_rewrite.h"

/* How tightly operators bind. */
typedef enum level {
    NO_OPERATOR,
    OR,
    AND,
    NOT,
    EQUALITY,
    INEQUALITY,
    BITS,
    SUM,
    PRODUCT,
    CONCATENATION,
    COLLATE,
    PREFIX,
} level;

/* A call takes at most 127 arguments, and each operator adds two. */
enum { MAX_CALL_OPERATORS = 60 };

static sk_rw_operand walk(sk_rewriter *rw, level loosest);

/* A result of `kind`, from `inside` up to the last token read. */
static sk_rw_operand result_of(const sk_rewriter *rw, const sk_rw_operand *inside,
                               sidekey_kind kind)
{
    sk_rw_operand result = {.first = inside->first, .last = rw->at - 1, .kind = kind};
    sk_rw_contain(&result, inside);
    return result;
}

/* ---- Operands -------------------------------------------------------------------------------- */

sk_rw_row sk_rw_list(sk_rewriter *rw)
{
    size_t behind = sk_rw_behind(rw, rw->at);
    sk_rw_row list = {0};
    sk_rw_take(rw, "(");
    if (!sk_rw_take(rw, "distinct")) sk_rw_take(rw, "all");
    if (!sk_rw_is(rw, rw->at, ")") && !sk_rw_is(rw, rw->at, "*")) {
        do
            sk_rw_append(rw, &list, sk_rw_expr(rw));
        while (sk_rw_take(rw, ","));
    }
    sk_rw_seek(rw, behind);
    return list;
}

/* One value as itself, and several as a row value. */
static sk_rw_operand operand_of(sk_rewriter *rw, sk_rw_row row)
{
    if (row.count == 1 && !row.partial) return row.items[0];
    sk_rw_operand operand = {.row = sk_rw_alloc(rw, 1, sizeof row)};
    if (operand.row) *operand.row = row;
    return operand;
}

static sk_rw_operand subquery(sk_rewriter *rw)
{
    size_t behind = sk_rw_behind(rw, rw->at);
    sk_rw_row columns = {0};
    sk_rw_take(rw, "(");
    sk_rw_select(rw, &columns);
    sk_rw_seek(rw, behind);
    return operand_of(rw, columns);
}

static sk_rw_operand parenthesized(sk_rewriter *rw)
{
    if (!sk_rw_starts_select(rw, rw->at + 1)) return operand_of(rw, sk_rw_list(rw));
    sk_rw_operand column = subquery(rw);
    if (column.row) return column;
    /* A subquery passes on the affinity of its column, but not the collation. */
    return (sk_rw_operand){.kind = column.kind,
                           .mixed = column.mixed,
                           .imposes = column.imposes,
                           .literals = column.literals};
}

static sk_rw_operand named(sk_rewriter *rw)
{
    sk_slice table = {0}, name = sk_rw_name(rw, rw->at);
    sk_rw_seek(rw, rw->at + 1);
    while (sk_rw_take(rw, ".")) {
        table = name;
        name = sk_rw_name(rw, rw->at);
        sk_rw_seek(rw, rw->at + 1);
    }
    return sk_rw_resolve(rw, table, name);
}

static sk_rw_operand signed_operand(sk_rewriter *rw)
{
    size_t sign = rw->at++;
    if (sk_rw_token_at(rw, rw->at).kind == SK_TOKEN_NUMBER)
        return sk_rw_literal(rw, sign, rw->at++);
    sk_rw_operand operand = walk(rw, PREFIX);
    if (sk_rw_is(rw, sign, "+")) { /* it drops the affinity, and nothing else */
        operand.by_value = false;
        operand.name = (sk_slice){0};
        return operand;
    }
    sk_rw_operand result = {.first = sign, .kind = SIDEKEY_INTEGER};
    sk_rw_compute(rw, &result, &operand);
    if (result.kind == SIDEKEY_DECIMAL) {
        sk_rw_replace(rw, sign, "");
        sk_rw_wrap(rw, &result, "sidekey_calc(0, '-', ", ")");
    }
    return result;
}

static sk_rw_operand logical(sk_rewriter *rw, level loosest)
{
    sk_rw_operand operand = walk(rw, loosest);
    return result_of(rw, &operand, SIDEKEY_INTEGER);
}

/* Leaves the tokens of the result for the caller to fill in. */
static sk_rw_operand operand_here(sk_rewriter *rw)
{
    size_t at = rw->at;
    sk_token_kind kind = sk_rw_token_at(rw, at).kind;
    if (kind == SK_TOKEN_NUMBER) return sk_rw_literal(rw, at, rw->at++);
    if (sk_rw_is(rw, at, "(")) return parenthesized(rw);
    if (sk_rw_is(rw, at, "-") || sk_rw_is(rw, at, "+")) return signed_operand(rw);
    if (sk_rw_take(rw, "~") || sk_rw_take(rw, "exists")) return logical(rw, PREFIX);
    if (sk_rw_take(rw, "not")) return logical(rw, NOT);
    if (sk_rw_take(rw, "null")) return (sk_rw_operand){.is_null = true};
    if (sk_rw_is(rw, at, "case")) return sk_rw_case(rw);
    if (sk_rw_is(rw, at, "cast")) return sk_rw_cast_expr(rw);
    if (kind == SK_TOKEN_WORD || kind == SK_TOKEN_QUOTED)
        return sk_rw_is(rw, at + 1, "(") ? sk_rw_call(rw) : named(rw);
    if (kind == SK_TOKEN_STRING && sk_rw_is(rw, at + 1, ".")) return named(rw);
    sk_rw_seek(rw, at + 1);
    return (sk_rw_operand){0};
}

/* ---- Operators ------------------------------------------------------------------------------- */

static level level_here(const sk_rewriter *rw)
{
    static const char *const OPERATORS[][15] = {
        [NO_OPERATOR] = {",", ")"},
        [OR] = {"or"},
        [AND] = {"and"},
        [EQUALITY] = {"=", "==", "<>", "!=", "is", "in", "between", "not", "isnull", "notnull",
                      "like", "glob", "regexp", "match"},
        [INEQUALITY] = {"<", "<=", ">", ">="},
        [BITS] = {"&", "|", "<<", ">>"},
        [SUM] = {"+", "-"},
        [PRODUCT] = {"*", "/", "%"},
        [CONCATENATION] = {"||", "->", "->>"},
        [COLLATE] = {"collate"},
    };
    for (level i = NO_OPERATOR; i < SK_COUNT(OPERATORS); i++)
        if (sk_rw_is_any(rw, rw->at, OPERATORS[i])) return i;
    return NO_OPERATOR;
}

/* From the first decimal on, a + b * c - d becomes sidekey_calc(a, '+', b * c, '-', d). */
static void arithmetic(sk_rewriter *rw, sk_rw_operand *value, level loosest)
{
    unsigned in_call = 0;
    for (level at; (at = level_here(rw)) >= loosest && (at == SUM || at == PRODUCT);) {
        size_t symbol = rw->at++;
        sk_rw_operand right = walk(rw, at + 1);
        sk_rw_compute(rw, value, &right);
        if (value->kind != SIDEKEY_DECIMAL) continue;
        sk_rw_replace(rw, symbol, sk_rw_concat(rw, ", '", sk_rw_text(rw, symbol, symbol), "',"));
        in_call = (in_call + 1) % MAX_CALL_OPERATORS;
        if (!in_call) sk_rw_wrap(rw, value, "sidekey_calc(", ")");
    }
    if (in_call) sk_rw_wrap(rw, value, "sidekey_calc(", ")");
}

/* Under another collation than its own, a decimal or a time is plain text. Under one of ours, what
 * has TEXT affinity is as sk_rw_cast() leaves it. */
static void collate(sk_rewriter *rw, sk_rw_operand *value)
{
    sk_rw_seek(rw, rw->at + 2);
    value->last = rw->at - 1;
    sidekey_kind kind = sk_rw_collated_by(sk_rw_name(rw, value->last));
    if (kind != SIDEKEY_NULL && value->kind == SIDEKEY_TEXT && value->imposes) {
        *value = (sk_rw_operand){value->first,  value->last,      kind,
                                 .mixed = true, .by_value = true, .leaks = true};
        return;
    }
    value->collation = sk_rw_token_at(rw, value->last).text;
    value->leaks = false;
    if (sk_rw_is_collated(value->kind) &&
        sk_rw_same_name(sk_rw_name(rw, value->last), sk_slice_str(sk_rw_collation(value->kind))))
        return;
    value->kind = SIDEKEY_TEXT;
    value->by_value = false;
}

/* Compares `value` with the next operand, and gathers that one's collations in `others`. */
static void compare_with_next(sk_rewriter *rw, sk_rw_operand *value, level loosest,
                              sk_rw_operand *others)
{
    sk_rw_operand right = walk(rw, loosest);
    sk_rw_compare(rw, value, &right);
    sk_rw_contain(others, &right);
}

/* In a list, only the left side's affinity and collation count. */
static void in_list(sk_rewriter *rw, sk_rw_operand *value, sk_rw_operand *others)
{
    size_t behind = sk_rw_behind(rw, rw->at);
    sk_rw_take(rw, "(");
    while (rw->at + 1 < behind && rw->at < rw->end) {
        sk_rw_operand member = sk_rw_expr(rw);
        sidekey_kind kind = sk_rw_is_collated(value->kind) ? value->kind : member.kind;
        if (sk_rw_is_collated(kind)) sk_rw_cast(rw, value, kind);
        sk_rw_compare(rw, value, &member);
        sk_rw_contain(others, &member);
        if (!sk_rw_take(rw, ",")) break;
    }
    sk_rw_seek(rw, behind);
}

static void in_table(sk_rewriter *rw, sk_rw_operand *value)
{
    sk_rw_row table = sk_rw_table(rw), columns = {.partial = table.partial};
    for (size_t i = 0; i < table.count; i++)
        sk_rw_append(rw, &columns, sk_rw_reference(&table.items[i]));
    if (sk_rw_is(rw, rw->at, "(")) sk_rw_list(rw);
    sk_rw_operand members = operand_of(rw, columns);
    sk_rw_compare(rw, value, &members);
}

static void in(sk_rewriter *rw, sk_rw_operand *value, sk_rw_operand *others)
{
    if (!sk_rw_is(rw, rw->at, "(")) {
        in_table(rw, value);
    } else if (sk_rw_starts_select(rw, rw->at + 1)) {
        sk_rw_operand members = subquery(rw);
        sk_rw_compare(rw, value, &members);
    } else {
        in_list(rw, value, others);
    }
}

static void is(sk_rewriter *rw, sk_rw_operand *value, sk_rw_operand *others)
{
    static const char *const TESTS[] = {"null", "true", "false", NULL};
    sk_rw_take(rw, "not");
    if (sk_rw_take(rw, "distinct")) sk_rw_take(rw, "from");
    if (sk_rw_is_any(rw, rw->at, TESTS))
        walk(rw, INEQUALITY);
    else
        compare_with_next(rw, value, INEQUALITY, others);
}

static void uncompared(sk_rewriter *rw, level loosest, sk_rw_operand *others)
{
    sk_rw_operand right = walk(rw, loosest);
    sk_rw_contain(others, &right);
}

static void equality(sk_rewriter *rw, sk_rw_operand *value, sk_rw_operand *others)
{
    static const char *const TESTS[] = {"null", "isnull", "notnull", NULL};
    sk_rw_take(rw, "not");
    size_t word = rw->at;
    sk_rw_seek(rw, word + 1);
    if (sk_rw_token_at(rw, word).kind == SK_TOKEN_SYMBOL) {
        compare_with_next(rw, value, INEQUALITY, others);
    } else if (sk_rw_is(rw, word, "is")) {
        is(rw, value, others);
    } else if (sk_rw_is(rw, word, "in")) {
        in(rw, value, others);
    } else if (sk_rw_is(rw, word, "between")) {
        compare_with_next(rw, value, NOT, others);
        sk_rw_take(rw, "and");
        compare_with_next(rw, value, INEQUALITY, others);
    } else if (!sk_rw_is_any(rw, word, TESTS)) { /* LIKE and its kin */
        uncompared(rw, INEQUALITY, others);
        if (sk_rw_take(rw, "escape")) uncompared(rw, INEQUALITY, others);
    }
}

static void other_operator(sk_rewriter *rw, sk_rw_operand *value, level at)
{
    sk_rw_operand others = {0};
    rw->at += at != EQUALITY;
    if (at == EQUALITY)
        equality(rw, value, &others);
    else if (at == INEQUALITY)
        compare_with_next(rw, value, at + 1, &others);
    else
        uncompared(rw, at + 1, &others);
    *value = result_of(rw, value, at == CONCATENATION ? SIDEKEY_NULL : SIDEKEY_INTEGER);
    sk_rw_contain(value, &others);
}

/* Walks an expression whose operators bind at least as tightly as `loosest`. */
static sk_rw_operand walk(sk_rewriter *rw, level loosest)
{
    size_t first = rw->at;
    if (!sk_rw_enter(rw)) return (sk_rw_operand){.first = first, .last = first};
    sk_rw_operand value = operand_here(rw);
    value.first = first;
    value.last = rw->at - 1;
    for (level at; (at = level_here(rw)) >= loosest;) {
        if (at == SUM || at == PRODUCT)
            arithmetic(rw, &value, loosest);
        else if (at == COLLATE)
            collate(rw, &value);
        else
            other_operator(rw, &value, at);
    }
    sk_rw_leave(rw);
    return value;
}

sk_rw_operand sk_rw_expr(sk_rewriter *rw)
{
    return walk(rw, OR);
}
