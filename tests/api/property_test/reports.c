/* Makes up queries that only SQL can ask: joins, subqueries and aggregates. */
#include "property.h"

static sidekey_kind kind_of(const column *c)
{
    return c->type->family->kind;
}

static bool is_number(const column *c)
{
    return kind_of(c) == SIDEKEY_INTEGER || kind_of(c) == SIDEKEY_DOUBLE;
}

/* PostgreSQL compares a real by its bits and an integer with a double as a double, and never text
 * with bytes. */
static bool differs_in_postgres(const column *a, const column *b)
{
    if (kind_of(a) == SIDEKEY_DOUBLE || kind_of(b) == SIDEKEY_DOUBLE)
        return strcmp(a->type->name, b->type->name) != 0;
    return (kind_of(a) == SIDEKEY_BLOB) != (kind_of(b) == SIDEKEY_BLOB);
}

/* An operand to compare with `other`, as native SQLite must be told; NULL if they do not go
 * together. */
static const char *operand(world *w, const char *table, const column *c, const column *other)
{
    const char *name = format(w, "%s%s", table, c->name);
    sidekey_kind kind = kind_of(c), other_kind = kind_of(other);
    if (w->postgres && differs_in_postgres(c, other)) return NULL;
    if (kind == other_kind || (is_number(c) && is_number(other))) return name;
    if (kind == SIDEKEY_INTEGER && other_kind == SIDEKEY_DECIMAL)
        return either(w, name, format(w, "CAST(%s AS TEXT) COLLATE exact", name));
    if (kind == SIDEKEY_DATE && other_kind == SIDEKEY_TIMESTAMP)
        return either(w, name, format(w, "(%s || ' 00:00:00')", name));
    if (kind == SIDEKEY_TEXT && other_kind == SIDEKEY_BLOB)
        return either(w, name, format(w, "CAST(%s AS BLOB)", name));
    bool converts = (kind == SIDEKEY_DECIMAL && other_kind == SIDEKEY_INTEGER) ||
                    (kind == SIDEKEY_TIMESTAMP && other_kind == SIDEKEY_DATE) ||
                    (kind == SIDEKEY_BLOB && other_kind == SIDEKEY_TEXT);
    return converts ? name : NULL;
}

static const char *join_script(world *w)
{
    static const char *const OPERATORS[] = {"=", "=", "=", "IS NOT DISTINCT FROM", "<", ">="};
    const column *x = &w->columns[any_column(w)], *y;
    do
        y = &w->columns[any_column(w)];
    while (!operand(w, "", x, y));
    const char *left = operand(w, "a.", x, y), *right = operand(w, "b.", y, x);
    condition few = equality(w, any_column(w));
    const char *outer = condition_script(w, "a.", &few), *inner = predicate_script(w, "b.", 1);
    const char *rank = either(w, "", ", 0");
    if (chance(w, 25))
        return format(w, "SELECT a.k%s FROM @ a WHERE %s IN (SELECT %s FROM @ b WHERE %s)", rank,
                      left, right, inner);
    const char *on = format(w, "%s %s %s AND %s", left, PICK(w, OPERATORS), right, inner);
    if (chance(w, 20))
        return format(w, "SELECT a.k%s FROM @ a WHERE %s AND EXISTS (SELECT * FROM @ b WHERE %s)",
                      rank, outer, on);
    return format(w, "SELECT a.k, b.k, b.%s%s FROM @ a %sJOIN @ b ON %s WHERE %s", y->name, rank,
                  chance(w, 30) ? "LEFT " : "", on, outer);
}

/* Native SQLite sums prices as whole cents. Other sums would depend on the order of the rows, or
 * overflow. */
static const char *sum_script(world *w, const column *c)
{
    if (strcmp(c->type->name, "DECIMAL(12,2)") == 0)
        return either(w, format(w, "CAST(sum(%s) * 100 AS BIGINT)", c->name),
                      format(w, "sum(CAST(replace(%s, '.', '') AS INTEGER))", c->name));
    bool is_small = kind_of(c) == SIDEKEY_INTEGER && strcmp(c->type->name, "BIGINT") != 0;
    return format(w, "%s(%s)", is_small ? "sum" : "count", c->name);
}

/* An aggregate has no affinity, so only a decimal or a time takes other spellings. */
static const char *having_script(world *w, const column *c)
{
    sidekey_kind kind = kind_of(c);
    sample value = probe_for(w, c);
    bool by_value = kind == SIDEKEY_DECIMAL || kind == SIDEKEY_DATE || kind == SIDEKEY_TIMESTAMP;
    return format(w, " HAVING max(%s)%s >= %s", c->name,
                  either(w, "", kind == SIDEKEY_DECIMAL ? " COLLATE exact" : ""),
                  by_value || w->postgres ? constant(w, c, value) : native_literal(w, value));
}

static const char *aggregate_script(world *w)
{
    const column *c = &w->columns[any_column(w)];
    sort_key key = {any_column(w)};
    const char *group = w->columns[key.column].name, *x = c->name;
    const char *where = chance(w, 25) ? "" : format(w, " WHERE %s", predicate_script(w, "", 1));
    const char *no_rank = either(w, "", ", 0");
    switch (below(w, 5)) {
    case 0: return format(w, "SELECT count(*)%s FROM @%s", no_rank, where);
    case 1:
        return format(w, "SELECT %s(%s)%s FROM @%s", chance(w, 50) ? "min" : "max", x, no_rank,
                      where);
    case 2: return format(w, "SELECT DISTINCT %s, %s%s FROM @%s", group, x, no_rank, where);
    default: break;
    }
    key.descending = chance(w, 40);
    key.nulls_high = w->postgres && chance(w, 50);
    const char *order = format(w, "ORDER BY %s", order_script(w, key));
    return format(
        w,
        "SELECT %s, count(*), count(DISTINCT %s), min(%s), max(%s), %s%s FROM @%s GROUP BY %s%s %s",
        group, x, x, x, sum_script(w, c), either(w, "", format(w, ", rank() OVER (%s)", order)),
        where, group, chance(w, 40) ? having_script(w, c) : "", order);
}

void query_report(world *w)
{
    const char *script = chance(w, 45) ? join_script(w) : aggregate_script(w);
    answer expected = {0}, got = {0};
    ask(w, &expected, NATIVE, script, NULL);
    for (side on = INDEXED; on <= TWIN; on++) {
        ask(w, &got, on, script, NULL);
        check_answer(w, &got, &expected, 0, SIZE_MAX);
    }
    sk_buf_free(&expected.rows);
}
