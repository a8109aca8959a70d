/* Walks calls, CAST and CASE. A function that is not listed here sees a decimal as its text.
 *
 * Each leaves the tokens of its result for the caller to fill in. */
#include "sql/exact_rewrite.h"

typedef enum role {
    COMPUTES, /* it has an exact twin */
    CHOOSES,  /* it returns one of its arguments */
    COMPARES, /* it does so by their collation */
    SLICES,   /* it returns a blob for a blob */
    COUNTS,
    EXACT, /* it is one of ours */
} role;

/* Which arguments the result comes from. Those after the third go with the third. */
enum { FIRST = 1, SECOND = 2, THIRD = 4, ALL = 7 };

typedef struct function {
    const char *name;
    role role;
    unsigned arguments;
    const char *twin;
    sidekey_kind kind; /* of the result, if it is EXACT */
} function;

static const function FUNCTIONS[] = {
    {"sum", COMPUTES, FIRST, "sidekey_sum"},
    {"avg", COMPUTES, FIRST, "sidekey_avg"},
    {"total", COMPUTES, FIRST, "sidekey_total"},
    {"abs", COMPUTES, FIRST, "sidekey_abs"},
    {"round", COMPUTES, FIRST, "sidekey_round"},
    {"floor", COMPUTES, FIRST, "sidekey_floor"},
    {"ceil", COMPUTES, FIRST, "sidekey_ceil"},
    {"ceiling", COMPUTES, FIRST, "sidekey_ceil"},
    {"trunc", COMPUTES, FIRST, "sidekey_trunc"},
    {"mod", COMPUTES, ALL, "sidekey_mod"},
    {"coalesce", CHOOSES, ALL, NULL},
    {"ifnull", CHOOSES, ALL, NULL},
    {"iif", CHOOSES, SECOND | THIRD, NULL},
    {"if", CHOOSES, SECOND | THIRD, NULL},
    {"lag", CHOOSES, FIRST | THIRD, NULL},
    {"lead", CHOOSES, FIRST | THIRD, NULL},
    {"first_value", CHOOSES, FIRST, NULL},
    {"last_value", CHOOSES, FIRST, NULL},
    {"nth_value", CHOOSES, FIRST, NULL},
    {"likely", CHOOSES, FIRST, NULL},
    {"unlikely", CHOOSES, FIRST, NULL},
    {"likelihood", CHOOSES, FIRST, NULL},
    {"min", COMPARES, ALL, NULL},
    {"max", COMPARES, ALL, NULL},
    {"nullif", COMPARES, ALL, NULL},
    {"substr", SLICES, FIRST, NULL},
    {"substring", SLICES, FIRST, NULL},
    {"count", COUNTS, 0, NULL},
    {"sidekey_calc", EXACT, .kind = SIDEKEY_DECIMAL},
    {"sidekey_decimal", EXACT, .kind = SIDEKEY_DECIMAL},
    {"sidekey_date", EXACT, .kind = SIDEKEY_DATE},
    {"sidekey_timestamp", EXACT, .kind = SIDEKEY_TIMESTAMP},
};

static const function *find_function(sk_slice name)
{
    static const function TWIN = {.role = EXACT, .kind = SIDEKEY_DECIMAL};
    for (const function *each = FUNCTIONS; each < FUNCTIONS + SK_COUNT(FUNCTIONS); each++) {
        if (sk_rw_same_name(name, sk_slice_str(each->name))) return each;
        if (each->twin && sk_rw_same_name(name, sk_slice_str(each->twin))) return &TWIN;
    }
    return NULL;
}

static sk_rw_operand apply(sk_rewriter *rw, const function *known, size_t name, sk_rw_row arguments)
{
    sk_rw_operand result = {.is_null = true};
    for (size_t i = 0; i < arguments.count; i++)
        if (known->arguments >> SK_MIN(i, 2) & 1) sk_rw_merge(rw, &result, &arguments.items[i]);
    result.is_null = false;

    switch (known->role) {
    case COMPUTES:
        sk_rw_compute(rw, &result, &(sk_rw_operand){.kind = SIDEKEY_INTEGER});
        if (result.kind == SIDEKEY_DECIMAL) sk_rw_replace(rw, name, known->twin);
        return result;
    case COMPARES:
        for (size_t i = 0; i < arguments.count; i++) {
            if (sk_rw_is_collated(result.kind) || result.kind == SIDEKEY_BLOB)
                sk_rw_cast(rw, &arguments.items[i], result.kind);
            else
                sk_rw_sort(rw, &arguments.items[i]);
        }
        return result;
    case SLICES: return result.kind == SIDEKEY_BLOB ? result : (sk_rw_operand){0};
    case COUNTS: return (sk_rw_operand){.kind = SIDEKEY_INTEGER};
    case EXACT:
        for (size_t i = 0; i < arguments.count; i++)
            sk_rw_store(rw, &arguments.items[i], known->kind);
        return (sk_rw_operand){.kind = known->kind};
    case CHOOSES: break;
    }
    return result;
}

/* FILTER and OVER are keywords only where they could be no alias. */
static void filter_and_window(sk_rewriter *rw)
{
    if (sk_rw_is(rw, rw->at + 1, "(") && sk_rw_take(rw, "filter")) {
        size_t behind = sk_rw_behind(rw, rw->at++);
        sk_rw_filters(rw);
        sk_rw_seek(rw, behind);
    }
    if (!sk_rw_is(rw, rw->at, "over")) return;
    if (sk_rw_is(rw, rw->at + 1, "(")) {
        rw->at++;
        sk_rw_window(rw);
    } else if (sk_rw_is_name(rw, rw->at + 1) && !sk_rw_ends_clause(rw, rw->at + 1)) {
        rw->at += 2;
    }
}

sk_rw_operand sk_rw_call(sk_rewriter *rw)
{
    size_t name = rw->at++;
    sk_rw_row arguments = sk_rw_list(rw);
    if (sk_rw_is(rw, name + 2, "distinct") && arguments.count) sk_rw_sort(rw, &arguments.items[0]);
    filter_and_window(rw);

    const function *known = find_function(sk_rw_name(rw, name));
    sk_rw_operand result = known ? apply(rw, known, name, arguments) : (sk_rw_operand){0};
    for (size_t i = 0; i < arguments.count; i++)
        sk_rw_contain(&result, &arguments.items[i]);
    return result;
}

sidekey_kind sk_rw_cast_kind(sk_token type)
{
    if (sk_token_is(type, "decimal")) return SIDEKEY_DECIMAL;
    if (sk_token_is(type, "timestamp")) return SIDEKEY_TIMESTAMP;
    if (sk_token_is(type, "date")) return SIDEKEY_DATE;
    if (sk_token_is(type, "text")) return SIDEKEY_TEXT;
    if (sk_token_is(type, "real") || sk_token_is(type, "double")) return SIDEKEY_DOUBLE;
    return SIDEKEY_NULL;
}

/* CAST(x AS DECIMAL(12,2)) becomes sidekey_decimal(x, 12,2). SQLite would take DECIMAL, DATE and
 * TIMESTAMP alike for "a double, or an integer". */
static void call_instead_of_cast(sk_rewriter *rw, size_t cast, size_t as, sidekey_kind kind)
{
    sk_rw_replace(rw, cast,
                  kind == SIDEKEY_DECIMAL ? "sidekey_decimal"
                  : kind == SIDEKEY_DATE  ? "sidekey_date"
                                          : "sidekey_timestamp");
    size_t close = sk_rw_behind(rw, cast + 1) - 1;
    bool sized = kind == SIDEKEY_DECIMAL && sk_rw_is(rw, as + 2, "(");
    for (size_t i = as; i < close; i++)
        if (!sized || i <= as + 2 || i == close - 1) sk_rw_replace(rw, i, "");
    if (sized) sk_rw_replace(rw, as, ",");
}

sk_rw_operand sk_rw_cast_expr(sk_rewriter *rw)
{
    size_t cast = rw->at;
    sk_rw_seek(rw, cast + 2);
    sk_rw_operand operand = sk_rw_expr(rw);
    size_t as = rw->at;
    sk_rw_operand result = {.kind = sk_rw_cast_kind(sk_rw_token_at(rw, as + 1))};
    if (operand.kind == SIDEKEY_DECIMAL && sk_rw_is(rw, as + 1, "numeric"))
        result.kind = SIDEKEY_DECIMAL;
    result.imposes = !sk_rw_is_collated(result.kind);
    if (!result.imposes) call_instead_of_cast(rw, cast, as, result.kind);
    if (result.kind == SIDEKEY_DECIMAL) sk_rw_merge(rw, &operand, &result); /* for its literals */
    sk_rw_contain(&result, &operand);
    sk_rw_seek(rw, SK_MAX(as, sk_rw_behind(rw, cast + 1)));
    return result;
}

static void branch(sk_rewriter *rw, sk_rw_operand *result)
{
    sk_rw_operand value = sk_rw_expr(rw);
    sk_rw_merge(rw, result, &value);
    sk_rw_contain(result, &value);
}

sk_rw_operand sk_rw_case(sk_rewriter *rw)
{
    sk_rw_take(rw, "case");
    bool searched = sk_rw_is(rw, rw->at, "when");
    sk_rw_operand base = searched ? (sk_rw_operand){0} : sk_rw_expr(rw);
    sk_rw_operand result = {.is_null = true};
    while (sk_rw_take(rw, "when")) {
        sk_rw_operand test = sk_rw_expr(rw);
        if (!searched) sk_rw_compare(rw, &base, &test);
        sk_rw_contain(&result, &base);
        sk_rw_contain(&result, &test);
        sk_rw_take(rw, "then");
        branch(rw, &result);
    }
    if (sk_rw_take(rw, "else")) branch(rw, &result);
    sk_rw_take(rw, "end");
    return result;
}
