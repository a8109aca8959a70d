/* The expression of a generated column.
 *
 *     expression = operand {|| operand}
 *     operand    = primary {->> path}                 but for the first, without ->>
 *     primary    = constant | column | function ( expression, ... ) | ( expression )
 *
 * What is accepted means what it does in SQLite; the rest is refused. Each production returns the
 * height of its tree, in which a chain of n operators counts as n levels. */
#include "catalog/ddl_parser.h"

#include "core/expr_node.h"

typedef struct builder {
    sk_parser *p;
    const sk_table *table;
    sk_column *column; /* the one being defined */
    unsigned depth;    /* of the parser's own recursion */
} builder;

typedef struct tree {
    sk_expr root;
    size_t height;
} tree;

typedef struct function {
    const char *name;
    sk_expr_op op;
    size_t least, most; /* arguments */
} function;

static const function FUNCTIONS[] = {
    {"coalesce", SK_EXPR_COALESCE, 2, SK_MAX_DEPTH},
    {"date", SK_EXPR_DATE, 1, 1},
    {"ifnull", SK_EXPR_COALESCE, 2, 2},
    {"json_extract", SK_EXPR_JSON, 2, 2},
    {"length", SK_EXPR_LENGTH, 1, 1},
    {"lower", SK_EXPR_LOWER, 1, 1},
    {"ltrim", SK_EXPR_LTRIM, 1, 2},
    {"rtrim", SK_EXPR_RTRIM, 1, 2},
    {"substr", SK_EXPR_SUBSTR, 2, 3},
    {"substring", SK_EXPR_SUBSTR, 2, 3},
    {"trim", SK_EXPR_TRIM, 1, 2},
    {"upper", SK_EXPR_UPPER, 1, 1},
};

static sk_status parse_expression(tree *out, builder *b);

/* Puts a node with one operand on top of the tree. */
static sk_status wrap(tree *t, builder *b, sk_expr_op op)
{
    sk_expr *operand = sk_arena_new(b->p->arena, sk_expr, 1);
    if (!operand) return sk_no_memory(b->p->err);
    *operand = t->root;
    t->root = (sk_expr){.op = op, .operands = operand, .operand_count = 1};
    t->height++;
    return SIDEKEY_OK;
}

static sk_status check_height(const tree *t, const builder *b)
{
    return t->height > SK_MAX_DEPTH ? sk_parser_too_deep(b->p) : SIDEKEY_OK;
}

/* Reads further operands of the tree's root, which has its first, each after a `separator`. */
static sk_status parse_operands(tree *t, builder *b, const char *separator,
                                sk_status (*parse)(tree *out, builder *b))
{
    sk_buf list = {0};
    sk_buf_add(&list, sk_slice_of(t->root.operands, sizeof(sk_expr)));
    sk_status status = SIDEKEY_OK;
    while (!status && sk_parser_accept(b->p, separator)) {
        tree operand = {0};
        status =
            t->root.operand_count++ > SK_MAX_DEPTH ? sk_parser_too_deep(b->p) : parse(&operand, b);
        t->height = SK_MAX(t->height, operand.height + 1);
        sk_buf_add(&list, sk_slice_of(&operand.root, sizeof(sk_expr)));
    }
    t->root.operands = sk_parser_keep(b->p, &list);
    return status || t->root.operands ? status : sk_no_memory(b->p->err);
}

/* ---- JSON paths ------------------------------------------------------------------------------ */

/* After ->>, SQLite reads 3 and '3' as '$[3]', '[3]' as that too, and 'a.b' as '$.a.b'. */
static const char *expand_shorthand(sk_parser *p, const sk_value *path)
{
    char digits[SIDEKEY_FORMAT_SIZE];
    sk_slice given = sidekey_format(digits, path);
    int first = given.size ? given.data[0] : 0;
    bool index = first >= '0' && first <= '9';
    sk_buf text = {0};
    sk_buf_add_str(&text, first == '$' ? "" : index ? "$[" : first == '[' ? "$" : "$.");
    sk_buf_add(&text, given);
    if (index) sk_buf_add_byte(&text, ']');
    sk_buf_add_byte(&text, 0);
    return sk_parser_keep(p, &text);
}

static sk_status parse_arrow(tree *t, builder *b)
{
    sk_parser *p = b->p, start = *p;
    sk_value path = {0};
    if (p->token.kind == SK_TOKEN_STRING || p->token.kind == SK_TOKEN_NUMBER)
        SK_TRY(sk_parse_literal(&path, p));
    if (path.kind != SIDEKEY_TEXT && (path.kind != SIDEKEY_INTEGER || path.as.integer < 0))
        return sk_parser_expected(&start, "a JSON path, such as '$.a.b', '$[#-1]', 'a' or 0");
    const char *text = expand_shorthand(p, &path);
    if (!text) return sk_no_memory(p->err);
    SK_TRY(wrap(t, b, SK_EXPR_JSON));
    SK_TRY(check_height(t, b));
    return sk_json_path_parse(&t->root.as.path, p->arena, text, p->err);
}

/* ---- Functions ------------------------------------------------------------------------------- */

static sk_status find_function(const function **found, sk_parser *p)
{
    const char *name;
    SK_TRY(sk_parse_name(&name, p, "function"));
    for (*found = FUNCTIONS; *found < FUNCTIONS + SK_COUNT(FUNCTIONS); ++*found)
        if (sk_same_name(name, (*found)->name)) return SIDEKEY_OK;

    sk_buf valid = {0};
    for (size_t i = 0; i < SK_COUNT(FUNCTIONS); i++)
        sk_add_alternative(&valid, FUNCTIONS[i].name, i, SK_COUNT(FUNCTIONS));
    sk_status status = sk_parser_refuse(p, "a generated column cannot call %s(): use %s", name,
                                        sk_buf_str(&valid));
    sk_buf_free(&valid);
    return status;
}

/* Whether every value is a DATE or a TIMESTAMP. SQLite's date() also reads numbers as Julian
 * days, and 'now' as the clock, which no index could follow. */
static bool is_time(const sk_expr *expr, const sk_table *table)
{
    if (expr->op == SK_EXPR_COLUMN) {
        sk_type_id type = table->columns[expr->as.column].codec.type.id;
        return type == SK_DATE || type == SK_TIMESTAMP;
    }
    if (expr->op != SK_EXPR_COALESCE) return expr->op == SK_EXPR_DATE;
    for (size_t i = 0; i < expr->operand_count; i++)
        if (!is_time(&expr->operands[i], table)) return false;
    return true;
}

/* Checks the arguments of a call, and compiles a path among them. */
static sk_status complete_call(sk_expr *call, const function *f, builder *b)
{
    sk_parser *p = b->p;
    size_t count = call->operand_count;
    if (count < f->least || count > f->most)
        return sk_parser_refuse(p, "%s() takes %s %zu argument%s, not %zu", f->name,
                                count < f->least ? "at least" : "at most",
                                count < f->least ? f->least : f->most, f->most == 1 ? "" : "s",
                                count);
    if (f->op == SK_EXPR_DATE && !is_time(call->operands, b->table))
        return sk_parser_refuse(p, "date() takes a DATE or TIMESTAMP column, which may itself be "
                                   "generated from text or JSON");
    if (count == 1 || f->op == SK_EXPR_COALESCE || f->op == SK_EXPR_SUBSTR) return SIDEKEY_OK;

    const sk_expr *second = &call->operands[1];
    if (second->op != SK_EXPR_LITERAL || second->as.literal.kind != SIDEKEY_TEXT)
        return sk_parser_refuse(p, "the second argument of %s() must be a string", f->name);
    if (f->op != SK_EXPR_JSON) return SIDEKEY_OK;
    call->operand_count = 1;
    const char *path = (const char *)second->as.literal.as.bytes.data;
    return sk_json_path_parse(&call->as.path, p->arena, path, p->err);
}

static sk_status parse_call(tree *out, builder *b)
{
    const function *f;
    SK_TRY(find_function(&f, b->p));
    SK_TRY(sk_parser_expect(b->p, "("));
    SK_TRY(parse_expression(out, b));
    SK_TRY(wrap(out, b, f->op));
    SK_TRY(parse_operands(out, b, ",", parse_expression));
    SK_TRY(sk_parser_end_list(b->p));
    return complete_call(&out->root, f, b);
}

/* ---- Operators and operands ------------------------------------------------------------------ */

static sk_status parse_reference(sk_expr *out, builder *b)
{
    out->op = SK_EXPR_COLUMN;
    SK_TRY(sk_parse_column(&out->as.column, b->p, b->table));
    const sk_column *read = &b->table->columns[out->as.column];
    if (read == b->column) return sk_parser_refuse(b->p, "its expression reads the column itself");
    if (read->source == SIDEKEY_GENERATED && read > b->column)
        return sk_parser_refuse(b->p, "it reads the generated column %s, so declare that one first",
                                read->name);
    sk_columns_add(&b->column->inputs, out->as.column);
    sk_columns_add_all(&b->column->inputs, &read->inputs);
    return SIDEKEY_OK;
}

static sk_status parse_primary(tree *out, builder *b)
{
    sk_parser *p = b->p;
    *out = (tree){.root.op = SK_EXPR_LITERAL};
    if (sk_parser_at_literal(p)) return sk_parse_literal(&out->root.as.literal, p);
    if (sk_parser_accept(p, "(")) {
        SK_TRY(parse_expression(out, b));
        return sk_parser_expect(p, ")");
    }
    if (!sk_parser_at_name(p)) return sk_parser_expected(p, "a column, a constant or a function");
    if (sk_token_is(sk_parser_peek(p), "(")) return parse_call(out, b);
    return parse_reference(&out->root, b);
}

static sk_status parse_concatenation(tree *t, builder *b)
{
    SK_TRY(wrap(t, b, SK_EXPR_CONCAT));
    SK_TRY(parse_operands(t, b, "||", parse_primary));
    t->height += t->root.operand_count - 2;
    if (!sk_parser_at(b->p, "->>")) return SIDEKEY_OK;
    return sk_parser_refuse(b->p, "SQL reads a || doc ->> path as (a || doc) ->> path; add "
                                  "parentheses to say which you mean");
}

static sk_status parse_expression(tree *out, builder *b)
{
    if (b->depth++ > SK_MAX_DEPTH) return sk_parser_too_deep(b->p);
    SK_TRY(parse_primary(out, b));
    while (sk_parser_accept(b->p, "->>"))
        SK_TRY(parse_arrow(out, b));
    if (sk_parser_at(b->p, "||")) SK_TRY(parse_concatenation(out, b));
    if (!sk_parser_at(b->p, ")") && !sk_parser_at(b->p, ","))
        return sk_parser_expected(b->p,
                                  "\")\"; a generated column has no operators but || and ->>");
    b->depth--;
    return check_height(out, b);
}

sk_status sk_parse_generated(sk_column *column, sk_parser *p, const sk_table *table)
{
    builder b = {.p = p, .table = table, .column = column};
    tree t;
    SK_TRY(parse_primary(&t, &b));

    sk_type_id type = column->codec.type.id;
    if (type == SK_TEXT || type == SK_BLOB) SK_TRY(wrap(&t, &b, SK_EXPR_AS_TEXT));
    if (type == SK_DECIMAL) SK_TRY(wrap(&t, &b, SK_EXPR_AS_DECIMAL));
    sk_expr *root = sk_arena_new(p->arena, sk_expr, 1);
    if (!root) return sk_no_memory(p->err);
    *root = t.root;
    column->expr = root;
    return SIDEKEY_OK;
}
