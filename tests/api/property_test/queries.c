/* Makes up queries that both SQL and the C API can ask, and asks them whole and page by page. */
#include "property.h"

typedef struct query {
    size_t columns[MAX_COLUMNS], column_count;
    condition where[MAX_CONDITIONS];
    size_t where_count;
    const char *more; /* a further predicate, which leaves the C API out; or NULL */
    sort_key order[MAX_COLUMNS];
    size_t order_count;
} query;

/* ---- Making them up -------------------------------------------------------------------------- */

static void add_condition(query *q, condition c)
{
    if (q->where_count < MAX_CONDITIONS) q->where[q->where_count++] = c;
}

static void add_order(world *w, query *q, sort_key key)
{
    for (size_t i = 0; i < q->order_count; i++)
        if (q->order[i].column == key.column) return;
    key.nulls_high = w->postgres && chance(w, q->order_count ? 25 : 50);
    q->order[q->order_count++] = key;
}

/* Binds some leading columns, bounds the next, and follows the others in order: what an index or
 * a row key is for, or nearly. */
static void aim(world *w, query *q, const index_model *index)
{
    size_t bound = below(w, index->key_count + 1);
    if (index->local && !bound) bound = chance(w, 80);
    for (size_t i = 0; i < bound; i++)
        add_condition(q, equality(w, index->keys[i].column));
    for (size_t ends = below(w, 3); ends > 0 && bound < index->key_count; ends--)
        add_condition(q, range(w, index->keys[bound].column));
    if (index->partial && chance(w, 85))
        add_condition(q, chance(w, 70) ? index->where : any_condition(w, index->where.column));

    bool backward = chance(w, 45);
    for (size_t i = chance(w, 80) ? bound : 0; i <= index->key_count && chance(w, 75); i++) {
        sort_key key = i < index->key_count ? index->keys[i] : (sort_key){0};
        key.descending ^= backward ^ chance(w, 10);
        add_order(w, q, key);
    }
    if (chance(w, 50)) return;
    q->columns[q->column_count++] = 0;
    for (size_t i = 0; i < index->key_count; i++)
        if (chance(w, 60)) q->columns[q->column_count++] = index->keys[i].column;
    for (size_t i = 0; i < index->covered_count; i++)
        if (chance(w, 60)) q->columns[q->column_count++] = index->covered[i];
}

static query any_query(world *w)
{
    static const index_model KEY = {.keys = {{0}}, .key_count = 1};
    static const index_model FIELDS = {.keys = {{1, false}, {2, false}}, .key_count = 2};
    query q = {0};
    if (w->index_count && chance(w, 75))
        aim(w, &q, &w->indexes[below(w, w->index_count)]);
    else if (chance(w, 70))
        aim(w, &q, w->columns[1].source == SIDEKEY_FROM_FIELD && chance(w, 75) ? &FIELDS : &KEY);

    if (w->index_count && chance(w, 20)) /* for an intersection */
        add_condition(&q, any_condition(w, w->indexes[below(w, w->index_count)].keys[0].column));
    while (chance(w, 20))
        add_condition(&q, any_condition(w, any_column(w)));
    while (chance(w, 25)) {
        size_t place = any_column(w);
        add_order(w, &q, (sort_key){place, chance(w, 50)});
    }
    if (q.column_count) return q;
    for (size_t i = 0; i < w->column_count; i++)
        if (chance(w, i ? 50 : 85)) q.columns[q.column_count++] = i;
    if (!q.column_count) q.columns[q.column_count++] = any_column(w);
    return q;
}

/* ---- In SQL ---------------------------------------------------------------------------------- */

/* `extra` and `term` are added to Sidekey's select list and conditions. */
static const char *query_script(world *w, const query *q, const char *extra, const char *term)
{
    const char *columns = "", *where = q->more ? q->more : "", *order = "";
    for (size_t i = 0; i < q->column_count; i++)
        columns = listed(w, columns, ", ", w->columns[q->columns[i]].name);
    for (size_t i = 0; i < q->where_count; i++)
        where = listed(w, where, " AND ", condition_script(w, "", &q->where[i]));
    if (term) where = listed(w, where, " AND ", term);
    for (size_t i = 0; i < q->order_count; i++)
        order = listed(w, order, ", ", order_script(w, q->order[i]));
    if (*order) order = format(w, " ORDER BY %s", order);
    return format(w, "SELECT %s%s FROM @%s%s%s", columns,
                  either(w, extra, format(w, ", dense_rank() OVER (%s)", order)),
                  *where ? " WHERE " : "", where, order);
}

static void ask_in_sql(world *w, side on, const query *q, const answer *expected)
{
    size_t limit = SIZE_MAX, offset = 0;
    const char *script = query_script(w, q, "", NULL);
    if (chance(w, 50)) {
        limit = below(w, 25);
        script = format(w, "%s LIMIT %zu", script, limit);
        offset = chance(w, 40) ? below(w, 12) : 0;
        if (offset) script = format(w, "%s OFFSET %zu", script, offset);
    }
    answer got = {0};
    ask(w, &got, on, script, NULL);
    check_answer(w, &got, expected, offset, limit);
}

static void page_in_sql(world *w, answer *got, side on, const query *q, size_t limit,
                        const char **token)
{
    size_t parameter_count = w->parameter_count;
    const char *after = format(w, "_after = %s", parameter(w, sidekey_text(*token), ""));
    ask(w, got, on, format(w, "%s LIMIT %zu", query_script(w, q, ", _cursor", after), limit),
        token);
    w->parameter_count = parameter_count;
}

/* ---- Through the C API ----------------------------------------------------------------------- */

static void note_features(world *w, const char *plan)
{
    static const char *const SIGNS[] = {
        [HOT_COVER] = "where hot",     [COVERED_READ] = ", covered",
        [LOOKUP] = "with row lookups", [INTERSECTION] = "intersected",
        [KEY_RANGE] = "row key range", [BACKWARD_SCAN] = "backward",
        [PARTIAL_INDEX] = "partial ",  [LOCAL_INDEX] = "local index",
    };
    for (size_t i = 0; i < SK_COUNT(SIGNS); i++)
        w->features[i] += strstr(plan, SIGNS[i]) != NULL;
    for (const index_model *index = w->indexes; index < w->indexes + w->index_count; index++)
        if (index->salted && strstr(plan, index->name))
            w->features[index->salted_by_key ? SALTED_BY_KEY : SALTED_BY_COLUMN]++;
}

/* Returns the conditions in words. */
static const char *fill_conditions(world *w, sidekey_condition *where, const query *q)
{
    static const char *const OPERATORS[] = {"EQ", "NE",     "LT",      "LE",      "GT",
                                            "GE", "PREFIX", "IS_NULL", "NOT_NULL"};
    const char *words = "";
    for (size_t i = 0; i < q->where_count; i++) {
        const condition *c = &q->where[i];
        const column *on = &w->columns[c->column];
        sidekey_value *values = allocate(w, c->value_count * sizeof *values);
        words = format(w, "%s; %s %s", words, on->name, OPERATORS[c->op]);
        for (size_t j = 0; j < c->value_count; j++) {
            values[j] = api_value(w, on, c->values[j]);
            words = listed(w, words, " ", show_value(w, &values[j]));
        }
        where[i] = (sidekey_condition){on->name, c->op, values, c->value_count};
    }
    return words;
}

static sidekey_cursor *open_cursor(world *w, side on, const query *q, size_t limit,
                                   const char *after)
{
    const char *columns[MAX_COLUMNS], *doing = format(w, "-- from %s select", w->tables[on]);
    sidekey_condition where[MAX_CONDITIONS];
    sidekey_order order[MAX_COLUMNS];
    for (size_t i = 0; i < q->column_count; i++) {
        columns[i] = w->columns[q->columns[i]].name;
        doing = listed(w, doing, " ", columns[i]);
    }
    doing = format(w, "%s%s; order", doing, fill_conditions(w, where, q));
    for (size_t i = 0; i < q->order_count; i++) {
        order[i] = (sidekey_order){w->columns[q->order[i].column].name, q->order[i].descending};
        doing = listed(w, doing, " ", sort_script(w, q->order[i]));
    }
    announce(w, format(w, "%s; limit %zu; after %s", doing, limit, after ? after : "NULL"));

    sidekey_query request = {.size = sizeof request,
                             .table = w->tables[on],
                             .columns = columns,
                             .column_count = q->column_count,
                             .where = where,
                             .where_count = q->where_count,
                             .order = order,
                             .order_count = q->order_count,
                             .limit = limit,
                             .after = after};
    sidekey_cursor *cursor;
    sidekey_error err;
    require(w, sidekey_select(&cursor, w->db, &request, &err), &err);
    return cursor;
}

/* A `limit` of 0 is none, and a NULL `token` asks for no paging. */
static void page_by_api(world *w, answer *got, side on, const query *q, size_t limit,
                        const char **token)
{
    sidekey_cursor *cursor = open_cursor(w, on, q, limit, token ? *token : NULL);
    const char *plan = format(w, "%s", sidekey_plan(cursor));
    w->doing = format(w, "%s\n-- %s", w->doing, plan);
    for (bool first = true;; first = false) {
        const sidekey_value *row;
        sidekey_error err;
        require(w, sidekey_next(&row, cursor, &err), &err);
        if (!row) break;
        if (first && on == INDEXED) note_features(w, plan); /* a plan counts if it finds a row */
        for (size_t i = 0; i < q->column_count; i++)
            if (row[i].kind && row[i].kind != w->columns[q->columns[i]].type->family->kind)
                report(w, "column %zu is of kind %d", i, (int)row[i].kind);
        add_row(w, got, row, q->column_count, 0);
        if (!token) continue;
        require(w, sidekey_position(token, cursor, &err), &err);
        *token = format(w, "%s", *token);
    }
    sidekey_cursor_close(cursor);
}

static void ask_by_api(world *w, side on, const query *q, const answer *expected)
{
    size_t limit = chance(w, 50) ? 0 : 1 + below(w, 25);
    answer got = {0};
    page_by_api(w, &got, on, q, limit, NULL);
    check_answer(w, &got, expected, 0, limit ? limit : SIZE_MAX);
}

/* ---- Steps ----------------------------------------------------------------------------------- */

static bool has_high_nulls(const query *q, size_t from)
{
    for (size_t i = from; i < q->order_count; i++)
        if (q->order[i].nulls_high) return true;
    return false;
}

static bool needs_sql(const query *q)
{
    return q->more || has_high_nulls(q, 0);
}

static void ask_in_pages(world *w, side on, const query *q, const answer *expected)
{
    bool in_sql = needs_sql(q) || chance(w, 50);
    size_t total = row_count(expected);
    size_t change_after = on == INDEXED && chance(w, w->churn) ? below(w, total) : SIZE_MAX;
    const char *token = "";
    answer got = {0};
    for (bool full = true; full && row_count(&got) <= total;) {
        size_t before = row_count(&got), limit = 1 + below(w, 3 + total / 3);
        (in_sql ? page_in_sql : page_by_api)(w, &got, on, q, limit, &token);
        full = row_count(&got) == before + limit;
        if (row_count(&got) <= change_after || row_count(&got) >= total) continue;
        change_after = SIZE_MAX;
        create_or_drop_index(w);
        w->features[PAGE_ACROSS_INDEXES]++;
    }
    check_answer(w, &got, expected, 0, SIZE_MAX);
}

static void ask_every_way(world *w, const query *q)
{
    answer expected = {0};
    ask(w, &expected, NATIVE, query_script(w, q, "", NULL), NULL);
    for (side on = INDEXED; on <= TWIN; on++) {
        ask_in_sql(w, on, q, &expected);
        if (!needs_sql(q)) ask_by_api(w, on, q, &expected);
        if (chance(w, on == INDEXED ? 30 : 10) && !has_high_nulls(q, 1))
            ask_in_pages(w, on, q, &expected);
    }
    sk_buf_free(&expected.rows);
}

void query_rows(world *w)
{
    query q = any_query(w);
    if (chance(w, 30)) {
        q.where_count = below(w, q.where_count + 1);
        q.more = predicate_script(w, "", 2);
    }
    ask_every_way(w, &q);
}

void compare_tables(world *w)
{
    query q = {.column_count = w->column_count};
    for (size_t i = 0; i < q.column_count; i++)
        q.columns[i] = i;
    ask_every_way(w, &q);
}
