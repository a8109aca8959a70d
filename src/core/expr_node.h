/* The tree of an expression, shared by the DDL parser that builds it and the evaluator. */
#ifndef SK_CORE_EXPR_NODE_H
#define SK_CORE_EXPR_NODE_H

#include "core/expr.h"
#include "core/json.h"

typedef enum sk_expr_op {
    SK_EXPR_COLUMN,
    SK_EXPR_LITERAL,
    SK_EXPR_COALESCE,
    SK_EXPR_AS_DECIMAL, /* its operand, whose literals and JSON numbers keep all their digits */

    /* The rest are NULL if any operand is. */
    SK_EXPR_AS_TEXT, /* its operand, as SQLite would store it in a TEXT column */
    SK_EXPR_JSON,
    SK_EXPR_SUBSTR,
    SK_EXPR_LOWER,
    SK_EXPR_UPPER,
    SK_EXPR_TRIM, /* the three trims have a second operand only if it is a text literal */
    SK_EXPR_LTRIM,
    SK_EXPR_RTRIM,
    SK_EXPR_LENGTH,
    SK_EXPR_CONCAT, /* a whole chain of ||, so that each byte is copied once */
    SK_EXPR_DATE,   /* its operand is a DATE or a TIMESTAMP */
} sk_expr_op;

/* A tree is at most about SK_MAX_DEPTH deep, so it is safe to recurse on. */
struct sk_expr {
    sk_expr_op op;
    const sk_expr *operands;
    size_t operand_count;
    union {
        size_t column;
        sk_value literal;
        sk_json_path path;
    } as;
};

#endif
