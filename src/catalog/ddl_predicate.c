/* The WHERE of a partial index, which becomes the allowed values of each column that it names.
 *
 *     predicate   = conjunction {OR conjunction}        with OR, all on one column
 *     conjunction = term {AND term}
 *     term        = ( predicate ) | [NOT] column | column test | constant comparison column
 *
 * Each production pushes restrictions that must all hold onto one stack. An OR replaces those of
 * its operands with their union; those that are left at the end are intersected by column. */
#include "catalog/ddl_parser.h"

#include <stdlib.h>

typedef struct predicate {
    sk_parser *p;
    const sk_table *table;
    sk_buf stack;  /* of sk_restriction */
    sk_buf values; /* of sk_value: the list being read */
    unsigned depth;
} predicate;

static const struct {
    const char *symbol;
    sidekey_operator op, mirrored;
} COMPARISONS[] = {
    {"=", SIDEKEY_EQ, SIDEKEY_EQ},  {"==", SIDEKEY_EQ, SIDEKEY_EQ}, {"<>", SIDEKEY_NE, SIDEKEY_NE},
    {"!=", SIDEKEY_NE, SIDEKEY_NE}, {"<", SIDEKEY_LT, SIDEKEY_GT},  {"<=", SIDEKEY_LE, SIDEKEY_GE},
    {">", SIDEKEY_GT, SIDEKEY_LT},  {">=", SIDEKEY_GE, SIDEKEY_LE},
};

static sk_status too_complex(const predicate *w, const char *expected)
{
    return sk_parser_expected(w->p,
                              "%s; a partial index compares columns with constants, so put "
                              "anything else in a generated column and compare that",
                              expected);
}

/* ---- The stack ------------------------------------------------------------------------------- */

static size_t height(const predicate *w)
{
    return w->stack.size / sizeof(sk_restriction);
}

static sk_restriction *entry(const predicate *w, size_t i)
{
    return (sk_restriction *)w->stack.data + i;
}

static sk_status push(predicate *w, size_t column, sidekey_operator op, const sk_value *values,
                      size_t count)
{
    const sk_column *about = &w->table->columns[column];
    sk_restriction made = {.column = column};
    sk_status status =
        sk_ranges_make(&made.ranges, w->p->arena, about->codec.type, op, values, count, w->p->err);
    SK_TRY(sk_parser_within(w->p, status, "column", about->name));
    sk_buf_add(&w->stack, sk_slice_of(&made, sizeof made));
    return sk_buf_check(&w->stack, w->p->err);
}

typedef sk_status combiner(sk_ranges *out, sk_arena *arena, sk_ranges a, sk_ranges b,
                           sk_error *err);

/* Combines by halves, which keeps a long list n log n in time and linear in memory. */
static sk_status fold(sk_ranges *out, sk_arena *arena, combiner *combine,
                      const sk_restriction *items, size_t count, sk_error *err)
{
    if (count == 1) {
        *out = items->ranges;
        return SIDEKEY_OK;
    }
    sk_arena halves = {0};
    sk_ranges left, right;
    size_t half = count / 2;
    sk_status status = fold(&left, &halves, combine, items, half, err);
    if (!status) status = fold(&right, &halves, combine, items + half, count - half, err);
    if (!status) status = combine(out, arena, left, right, err);
    sk_arena_free(&halves);
    return status;
}

/* Replaces the entries from `first` up, which must be on one column, with their combination. */
static sk_status collapse(predicate *w, size_t first, combiner *combine)
{
    sk_restriction *items = entry(w, first);
    size_t count = height(w) - first;
    for (size_t i = 1; i < count; i++)
        if (items[i].column != items[0].column)
            return sk_parser_refuse(w->p,
                                    "OR joins conditions on %s and %s, but a partial index takes "
                                    "it only within one column; make an index for each side, or "
                                    "compare a generated column",
                                    w->table->columns[items[0].column].name,
                                    w->table->columns[items[i].column].name);
    w->stack.size = (first + 1) * sizeof *items;
    return fold(&items->ranges, w->p->arena, combine, items, count, w->p->err);
}

/* ---- Conditions ------------------------------------------------------------------------------ */

static sk_status parse_constant(sk_value *value, predicate *w)
{
    if (sk_parser_at_literal(w->p)) return sk_parse_literal(value, w->p);
    return too_complex(w, "a constant, such as 5 or 'text'");
}

static sk_status parse_column(size_t *column, predicate *w)
{
    if (!sk_parser_at_name(w->p) || sk_token_is(sk_parser_peek(w->p), "("))
        return too_complex(w, "a column");
    return sk_parse_column(column, w->p, w->table);
}

static bool accept_comparison(sidekey_operator *op, sk_parser *p, bool mirrored)
{
    for (size_t i = 0; i < SK_COUNT(COMPARISONS); i++) {
        if (!sk_parser_accept(p, COMPARISONS[i].symbol)) continue;
        *op = mirrored ? COMPARISONS[i].mirrored : COMPARISONS[i].op;
        return true;
    }
    return false;
}

static sk_status parse_list(predicate *w, size_t column, sidekey_operator op)
{
    sk_buf_clear(&w->values);
    SK_TRY(sk_parser_expect(w->p, "("));
    size_t count = 0;
    do {
        sk_value value;
        SK_TRY(parse_constant(&value, w));
        sk_buf_add(&w->values, sk_slice_of(&value, sizeof value));
    } while (++count <= SK_MAX_IN_LIST && sk_parser_accept(w->p, ","));
    SK_TRY(sk_buf_check(&w->values, w->p->err));
    SK_TRY(push(w, column, op, (const sk_value *)w->values.data, count));
    return sk_parser_end_list(w->p);
}

static sk_status parse_between(predicate *w, size_t column, bool negated)
{
    sk_value low, high;
    SK_TRY(parse_constant(&low, w));
    SK_TRY(sk_parser_expect(w->p, "AND"));
    SK_TRY(parse_constant(&high, w));
    SK_TRY(push(w, column, negated ? SIDEKEY_LT : SIDEKEY_GE, &low, 1));
    SK_TRY(push(w, column, negated ? SIDEKEY_GT : SIDEKEY_LE, &high, 1));
    return negated ? collapse(w, height(w) - 2, sk_ranges_unite) : SIDEKEY_OK;
}

static bool at_term_end(const sk_parser *p)
{
    static const char *const FOLLOWERS[] = {"AND", "OR", ")", "WITH", "INCLUDE"};
    for (size_t i = 0; i < SK_COUNT(FOLLOWERS); i++)
        if (sk_token_is(p->token, FOLLOWERS[i])) return true;
    return p->token.kind == SK_TOKEN_END;
}

static sk_status push_truth(predicate *w, size_t column, bool truth)
{
    const sk_column *about = &w->table->columns[column];
    if (about->codec.type.id != SK_BOOLEAN)
        return sk_parser_refuse(w->p, "column %s is not BOOLEAN: compare it with a constant",
                                about->name);
    sk_value value = sidekey_boolean(truth);
    return push(w, column, SIDEKEY_EQ, &value, 1);
}

static sk_status parse_test(predicate *w, size_t column)
{
    sk_parser *p = w->p;
    sidekey_operator op;
    if (accept_comparison(&op, p, false)) {
        sk_value value;
        SK_TRY(parse_constant(&value, w));
        return push(w, column, op, &value, 1);
    }
    if (sk_parser_accept(p, "IN")) return parse_list(w, column, SIDEKEY_EQ);
    if (sk_parser_accept(p, "NOT IN")) return parse_list(w, column, SIDEKEY_NE);
    if (sk_parser_accept(p, "BETWEEN")) return parse_between(w, column, false);
    if (sk_parser_accept(p, "NOT BETWEEN")) return parse_between(w, column, true);
    if (sk_parser_accept(p, "IS NULL")) return push(w, column, SIDEKEY_IS_NULL, NULL, 0);
    if (sk_parser_accept(p, "IS NOT NULL")) return push(w, column, SIDEKEY_NOT_NULL, NULL, 0);
    if (at_term_end(p)) return push_truth(w, column, true);
    return too_complex(w, "a comparison, IN, BETWEEN or IS [NOT] NULL");
}

static sk_status parse_mirrored(predicate *w)
{
    sk_value value;
    sidekey_operator op;
    size_t column;
    SK_TRY(sk_parse_literal(&value, w->p));
    if (!accept_comparison(&op, w->p, true)) return too_complex(w, "a comparison with a column");
    if (sk_parser_at_literal(w->p)) return too_complex(w, "a column");
    SK_TRY(parse_column(&column, w));
    return push(w, column, op, &value, 1);
}

/* ---- AND, OR and parentheses ----------------------------------------------------------------- */

static sk_status parse_disjunction(predicate *w);

static sk_status parse_term(predicate *w)
{
    if (sk_parser_accept(w->p, "(")) {
        if (++w->depth > SK_MAX_DEPTH) return sk_parser_too_deep(w->p);
        SK_TRY(parse_disjunction(w));
        w->depth--;
        return sk_parser_expect(w->p, ")");
    }
    if (sk_parser_at_literal(w->p)) return parse_mirrored(w);
    bool negated = sk_parser_accept(w->p, "NOT");
    size_t column;
    SK_TRY(parse_column(&column, w));
    if (!negated) return parse_test(w, column);
    if (!at_term_end(w->p)) return too_complex(w, "only a BOOLEAN column after NOT");
    return push_truth(w, column, false);
}

static sk_status parse_conjunction(predicate *w)
{
    do {
        SK_TRY(parse_term(w));
        if (!at_term_end(w->p)) return too_complex(w, "AND, OR or the end of the condition");
    } while (sk_parser_accept(w->p, "AND"));
    return SIDEKEY_OK;
}

static sk_status parse_disjunction(predicate *w)
{
    size_t first = height(w);
    SK_TRY(parse_conjunction(w));
    if (!sk_parser_at(w->p, "OR")) return SIDEKEY_OK;
    SK_TRY(collapse(w, first, sk_ranges_intersect));
    while (sk_parser_accept(w->p, "OR")) {
        size_t operand = height(w);
        SK_TRY(parse_conjunction(w));
        SK_TRY(collapse(w, operand, sk_ranges_intersect));
    }
    return collapse(w, first, sk_ranges_unite);
}

static int compare_columns(const void *a, const void *b)
{
    size_t x = ((const sk_restriction *)a)->column, y = ((const sk_restriction *)b)->column;
    return (x > y) - (x < y);
}

static sk_status intersect_by_column(sk_index *index, const predicate *w)
{
    size_t count = height(w);
    sk_restriction *items = entry(w, 0);
    sk_restriction *where =
        sk_arena_new(w->p->arena, sk_restriction, SK_MIN(count, w->table->column_count));
    if (!where) return sk_no_memory(w->p->err);
    index->where = where;
    qsort(items, count, sizeof *items, compare_columns);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].column == items[first].column)
            end++;
        sk_restriction *out = &where[index->where_count++];
        out->column = items[first].column;
        SK_TRY(fold(&out->ranges, w->p->arena, sk_ranges_intersect, items + first, end - first,
                    w->p->err));
    }
    return SIDEKEY_OK;
}

sk_status sk_parse_predicate(sk_index *index, sk_parser *p, const sk_table *table)
{
    predicate w = {.p = p, .table = table};
    sk_status status = parse_disjunction(&w);
    if (!status) status = intersect_by_column(index, &w);
    sk_buf_free(&w.stack);
    sk_buf_free(&w.values);
    return status;
}
