/* The expressions of generated columns: a small closed set, each with SQLite's meaning. */
#ifndef SK_CORE_EXPR_H
#define SK_CORE_EXPR_H

#include "base/arena.h"
#include "core/value.h"

typedef struct sk_expr sk_expr;

/* Evaluates over a row, given as one value per column. The result is not yet of the generated
 * column's type, and may borrow the row or the arena. Returns false, with *out NULL, if an operand
 * is malformed, such as a document that is not JSON. The caller checks arena->failed. */
bool sk_expr_eval(sk_value *out, const sk_expr *expr, const sk_value *row, sk_arena *arena);

#endif
