/* Makes up conditions: those that the C API has, and predicates that only SQL can say. */
#include "property.h"

static condition with_values(world *w, size_t on, sidekey_operator op, size_t count)
{
    condition made = {.column = on, .op = op, .value_count = count};
    for (size_t i = 0; i < count; i++)
        made.values[i] = probe_for(w, &w->columns[on]);
    return made;
}

static bool has_prefixes(const column *c)
{
    return c->type->family->kind == SIDEKEY_TEXT || c->type->family->kind == SIDEKEY_BLOB;
}

condition equality(world *w, size_t on)
{
    if (chance(w, 8)) return with_values(w, on, SIDEKEY_IS_NULL, 0);
    return with_values(w, on, SIDEKEY_EQ, chance(w, 70) ? 1 : below(w, MAX_LIST + 1));
}

condition range(world *w, size_t on)
{
    static const sidekey_operator OPERATORS[] = {SIDEKEY_LT, SIDEKEY_LE, SIDEKEY_GT, SIDEKEY_GE};
    if (chance(w, 12)) return with_values(w, on, SIDEKEY_NOT_NULL, 0);
    if (chance(w, 12)) return with_values(w, on, SIDEKEY_NE, 1 + below(w, 2));
    if (has_prefixes(&w->columns[on]) && chance(w, 25))
        return with_values(w, on, SIDEKEY_PREFIX, 1 + below(w, 2));
    return with_values(w, on, PICK(w, OPERATORS), 1);
}

condition any_condition(world *w, size_t on)
{
    return chance(w, 35) ? equality(w, on) : range(w, on);
}

const char *dialect(world *w, const char *plain, const char *postgres)
{
    return w->postgres ? either(w, postgres, plain) : plain;
}

const char *sort_script(world *w, sort_key key)
{
    return format(w, "%s%s", w->columns[key.column].name, key.descending ? " DESC" : "");
}

const char *order_script(world *w, sort_key key)
{
    if (!w->postgres) return sort_script(w, key);
    return format(w, "%s NULLS %s", sort_script(w, key),
                  key.descending == key.nulls_high ? "FIRST" : "LAST");
}

const char *test_script(world *w, const char *name, const condition *c, const char *values)
{
    static const char *const SYMBOLS[] = {"=", "<>", "<", "<=", ">", ">="};
    if (c->op == SIDEKEY_IS_NULL) return format(w, "%s IS NULL", name);
    if (c->op == SIDEKEY_NOT_NULL) return format(w, "%s IS NOT NULL", name);
    if (c->value_count == 1) return format(w, "%s %s %s", name, SYMBOLS[c->op], values);
    if (!c->value_count)
        return format(w, "%s %s", name,
                      c->op == SIDEKEY_EQ ? dialect(w, "IN ()", "= ANY ('{}')")
                                          : dialect(w, "NOT IN ()", "<> ALL ('{}')"));
    return format(w, "%s %s (%s)", name, c->op == SIDEKEY_EQ ? "IN" : "NOT IN", values);
}

/* SQL has no test for a prefix of bytes, but their hex has one. */
static const char *prefix_script(world *w, const char *name, const condition *c)
{
    const column *on = &w->columns[c->column];
    const char *tests = "FALSE";
    for (size_t i = 0; i < c->value_count; i++) {
        const char *prefix = native_literal(w, c->values[i]);
        const char *plain = format(w, "%s IS NOT NULL AND instr('^' || hex(%s), '^' || hex(%s))",
                                   prefix, name, prefix);
        tests = format(w, "%s OR %s", tests,
                       w->postgres ? either(w, postgres_prefix(w, name, on, c->values[i]), plain)
                                   : plain);
    }
    return format(w, "(%s IS NOT NULL AND (%s))", name, tests);
}

const char *condition_script(world *w, const char *table, const condition *c)
{
    const column *on = &w->columns[c->column];
    const char *name = format(w, "%s%s", table, on->name), *values = "";
    if (c->op == SIDEKEY_PREFIX) return prefix_script(w, name, c);
    for (size_t i = 0; i < c->value_count; i++)
        values = listed(w, values, ", ", constant(w, on, c->values[i]));
    return test_script(w, name, c, values);
}

/* The start of a value, which may itself hold wildcards, and then a wildcard. */
static const char *pattern_script(world *w, const char *name, const column *on)
{
    static const char *const ENDINGS[][2] = {
        {"LIKE", "%"}, {"LIKE", "%"}, {"LIKE", "_%"}, {"LIKE", ""},
        {"GLOB", "*"}, {"GLOB", "*"}, {"GLOB", "?"},  {"NOT LIKE", "%"},
    };
    static const int LENGTHS[] = {0, 1, 1, 2, 3, 280};
    const char *const *ending;
    do
        ending = PICK(w, ENDINGS);
    while (w->postgres && strcmp(ending[0], "GLOB") == 0);
    const char *value = native_literal(w, probe_for(w, on));
    sidekey_value pattern = evaluate(
        w, format(w, "quote(substr(%s, 1, %d) || '%s')", value, PICK(w, LENGTHS), ending[1]));
    return format(w, "%s %s %.*s", name, ending[0], SK_PRINT(pattern.as.bytes));
}

static const char *term_script(world *w, const char *table, size_t place)
{
    static const char *const OPERATORS[] = {"=", "<", ">=", "IS NOT DISTINCT FROM",
                                            "IS DISTINCT FROM"};
    const column *on = &w->columns[place];
    const char *name = format(w, "%s%s", table, on->name);
    if (on->type->family->kind == SIDEKEY_TEXT && chance(w, 30)) return pattern_script(w, name, on);
    if (chance(w, 55)) {
        condition c = any_condition(w, place);
        return condition_script(w, table, &c);
    }
    const char *value = constant(w, on, probe_for(w, on));
    if (chance(w, 50)) return format(w, "%s %s %s", value, PICK(w, OPERATORS), name);
    const char *high = constant(w, on, probe_for(w, on));
    return format(w, "%s %sBETWEEN %s AND %s", name, chance(w, 15) ? "NOT " : "", value, high);
}

/* Half of the terms are on a column that leads an index. */
const char *predicate_script(world *w, const char *table, unsigned depth)
{
    if (depth == 0 || chance(w, 30)) {
        bool indexed = w->index_count && chance(w, 50);
        size_t on = indexed ? w->indexes[below(w, w->index_count)].keys[0].column : any_column(w);
        return term_script(w, table, on);
    }
    const char *left = predicate_script(w, table, depth - 1);
    if (chance(w, 10)) return format(w, "NOT (%s)", left);
    const char *right = predicate_script(w, table, depth - 1);
    return format(w, "(%s %s %s)", left, chance(w, 50) ? "AND" : "OR", right);
}
