/* Turns what SQLite wants of a table into a request.
 *
 * At prepare time SQLite offers constraints whose values are mostly unknown. All that can narrow a
 * read are taken, and the planner is tried with stand-in values only to give SQLite a cost for
 * ordering its joins. The real plan is made at each xFilter, from the real values. */
#include "query/estimate.h"
#include "sql/sql.h"

enum { MAX_CASED_LETTERS = 6 };

static const double LAST_RESORT = 1e50;

/* One argument of xFilter. */
typedef struct term {
    int column; /* as SQLite numbers it */
    int op;     /* SQLITE_INDEX_CONSTRAINT_... */
    bool list;  /* a whole IN list */
    bool literal;
} term;

/* SQLite carries this as its idxStr, and frees it. */
typedef struct pushdown {
    char label[sizeof SK_SITE_LABEL];
    sqlite3_uint64 used; /* SQLite's colUsed */
    bool pages;
    size_t term_count, order_count;
    sk_key_column *order; /* behind the terms */
    term terms[];
} pushdown;

/* ---- Conditions ------------------------------------------------------------------------------ */

/* How SQLite would compare a value with those of a column. */
typedef enum fit { COMPARABLE, BELOW_ALL, ABOVE_ALL, UNKNOWN } fit;

static fit take_operand(sk_value *out, sqlite3_value *value, const sk_column *column, bool literal)
{
    sidekey_kind kind = sk_type_kind(column->codec.type);
    bool numeric = kind == SIDEKEY_BOOLEAN || kind == SIDEKEY_INTEGER || kind == SIDEKEY_DOUBLE;
    int type = numeric ? sqlite3_value_numeric_type(value) : sqlite3_value_type(value);
    bool number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    *out = sk_value_from_sql(value);
    if (type == SQLITE_NULL) return COMPARABLE;
    if (numeric) return number ? COMPARABLE : ABOVE_ALL;
    if (kind == SIDEKEY_BLOB) return number ? BELOW_ALL : COMPARABLE;
    if (type == SQLITE_BLOB) return ABOVE_ALL;
    if (kind != SIDEKEY_TEXT || !number) return COMPARABLE;
    /* A literal number becomes text. But one from a numeric column turns the text into a number,
     * so that '05' equals 5, and no range of text says that. */
    const char *text = literal ? (const char *)sqlite3_value_text(value) : NULL;
    if (text) *out = sidekey_text(text);
    return text ? COMPARABLE : UNKNOWN;
}

static sk_status add_comparison(sk_request *request, size_t column, sidekey_operator op,
                                sqlite3_value *value, bool literal, sk_error *err)
{
    sk_value operand;
    fit how = take_operand(&operand, value, &request->table->columns[column], literal);
    if (how == UNKNOWN) return SIDEKEY_OK;
    if (how == COMPARABLE) return sk_request_where(request, column, op, &operand, 1, err);
    bool holds = op == SIDEKEY_NE || (how == ABOVE_ALL ? op == SIDEKEY_LT || op == SIDEKEY_LE
                                                       : op == SIDEKEY_GT || op == SIDEKEY_GE);
    return sk_request_where(request, column, holds ? SIDEKEY_NOT_NULL : SIDEKEY_EQ, NULL, 0, err);
}

static sk_status add_list(sk_request *request, size_t column, sqlite3_value *list, sk_error *err)
{
    sk_buf values = {0};
    sqlite3_value *item;
    fit how = COMPARABLE;
    int code = sqlite3_vtab_in_first(list, &item);
    for (; !code && item && how != UNKNOWN && values.size <= SK_MAX_IN_LIST * sizeof(sk_value);
         code = sqlite3_vtab_in_next(list, &item)) {
        sk_value value;
        how = take_operand(&value, item, &request->table->columns[column], false);
        if (how != COMPARABLE) continue;
        if (value.kind == SIDEKEY_TEXT || value.kind == SIDEKEY_BLOB)
            value.as.bytes = sk_arena_copy(request->arena, value.as.bytes);
        sk_buf_add(&values, sk_slice_of(&value, sizeof value));
    }
    sk_status status = SIDEKEY_OK;
    if ((code && code != SQLITE_DONE) || values.failed || request->arena->failed)
        status = sk_no_memory(err);
    else if (how != UNKNOWN)
        status = sk_request_where(request, column, SIDEKEY_EQ, (const sk_value *)values.data,
                                  values.size / sizeof(sk_value), err);
    sk_buf_free(&values);
    return status;
}

/* Narrows by what a pattern has before its first wildcard. LIKE ignores ASCII case, so it takes
 * every spelling of the first few letters. */
static sk_status add_pattern(sk_request *request, size_t column, sqlite3_value *value, bool like,
                             sk_error *err)
{
    const char *pattern = (const char *)sqlite3_value_text(value);
    if (!pattern) return SIDEKEY_OK;
    size_t size = strcspn(pattern, like ? "%_" : "*?["), letters[MAX_CASED_LETTERS], count = 0;
    for (size_t i = 0; like && i < size; i++) {
        uint8_t lower = sk_ascii_lower((uint8_t)pattern[i]);
        if (lower < 'a' || lower > 'z') continue;
        if (count == MAX_CASED_LETTERS)
            size = i;
        else
            letters[count++] = i;
    }
    if (!size) return SIDEKEY_OK;
    sk_value prefixes[1 << MAX_CASED_LETTERS];
    for (size_t i = 0; i < (size_t)1 << count; i++) {
        char *prefix = (char *)sk_arena_str(request->arena, sk_slice_of(pattern, size));
        if (!prefix) return sk_no_memory(err);
        for (size_t j = 0; j < count; j++)
            if (i >> j & 1) prefix[letters[j]] ^= 'a' - 'A';
        prefixes[i] = sidekey_text_n(prefix, size);
    }
    return sk_request_where(request, column, SIDEKEY_PREFIX, prefixes, (size_t)1 << count, err);
}

/* The operator for a constraint; -1 if it has none. */
static int operator_of(int op)
{
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_IS:
    case SQLITE_INDEX_CONSTRAINT_EQ: return SIDEKEY_EQ;
    case SQLITE_INDEX_CONSTRAINT_NE: return SIDEKEY_NE;
    case SQLITE_INDEX_CONSTRAINT_LT: return SIDEKEY_LT;
    case SQLITE_INDEX_CONSTRAINT_LE: return SIDEKEY_LE;
    case SQLITE_INDEX_CONSTRAINT_GT: return SIDEKEY_GT;
    case SQLITE_INDEX_CONSTRAINT_GE: return SIDEKEY_GE;
    case SQLITE_INDEX_CONSTRAINT_LIKE:
    case SQLITE_INDEX_CONSTRAINT_GLOB: return SIDEKEY_PREFIX;
    case SQLITE_INDEX_CONSTRAINT_MATCH: return SIDEKEY_MATCH;
    case SQLITE_INDEX_CONSTRAINT_ISNULL: return SIDEKEY_IS_NULL;
    case SQLITE_INDEX_CONSTRAINT_ISNOTNULL: return SIDEKEY_NOT_NULL;
    default: return -1;
    }
}

static bool is_limit(int op)
{
    return op == SQLITE_INDEX_CONSTRAINT_LIMIT || op == SQLITE_INDEX_CONSTRAINT_OFFSET;
}

static sk_status add_term(sk_request *request, const term *by, sqlite3_value *value, sk_error *err)
{
    if (is_limit(by->op)) { /* a negative LIMIT means none, and so does a huge one */
        sqlite3_int64 rows = sqlite3_value_int64(value);
        if (rows >= 0 || by->op == SQLITE_INDEX_CONSTRAINT_LIMIT)
            request->expected += SK_MIN((uint64_t)rows, UINT32_MAX);
        return SIDEKEY_OK;
    }
    if (by->column == SK_SQL_AFTER) {
        const char *token = (const char *)sqlite3_value_text(value);
        request->after = sk_arena_str(request->arena, sk_slice_str(token ? token : ""));
        return request->after ? SIDEKEY_OK : sk_no_memory(err);
    }
    size_t column = (size_t)by->column - SK_SQL_HIDDEN;
    sidekey_operator op = (sidekey_operator)operator_of(by->op);
    if (by->op == SQLITE_INDEX_CONSTRAINT_IS && sqlite3_value_type(value) == SQLITE_NULL)
        op = SIDEKEY_IS_NULL;
    if (op == SIDEKEY_IS_NULL || op == SIDEKEY_NOT_NULL)
        return sk_request_where(request, column, op, NULL, 0, err);
    if (op == SIDEKEY_PREFIX)
        return add_pattern(request, column, value, by->op == SQLITE_INDEX_CONSTRAINT_LIKE, err);
    if (op == SIDEKEY_MATCH) {
        sk_value text = sk_value_from_sql(value);
        return sk_request_where(request, column, op, &text, 1, err);
    }
    return by->list ? add_list(request, column, value, err)
                    : add_comparison(request, column, op, value, by->literal, err);
}

static void add_columns(sk_request *request, const pushdown *plan)
{
    for (size_t i = 0; i < request->table->column_count; i++)
        if (plan->used >> SK_MIN(SK_SQL_HIDDEN + i, 63) & 1) sk_columns_add(&request->wanted, i);
    for (size_t i = 0; i < plan->order_count; i++)
        sk_request_order(request, plan->order[i].column, plan->order[i].descending);
    if (plan->pages) request->after = "";
    request->greedy = plan->used >> SK_SQL_ROW & 1; /* only an UPDATE reads it, of its own table */
}

sk_status sk_pushdown_apply(sk_request *request, const char *text, sqlite3_value **arguments,
                            sk_error *err)
{
    const pushdown *plan = (const pushdown *)text;
    add_columns(request, plan);
    for (size_t i = 0; i < plan->term_count; i++)
        SK_TRY(add_term(request, &plan->terms[i], arguments[i], err));
    if (request->expected >= UINT32_MAX) request->expected = 0;
    return SIDEKEY_OK;
}

bool sk_pushdown_has_after(const char *text)
{
    const pushdown *plan = (const pushdown *)text;
    for (size_t i = 0; plan->pages && i < plan->term_count; i++)
        if (plan->terms[i].column == SK_SQL_AFTER && !is_limit(plan->terms[i].op)) return true;
    return false;
}

bool sk_pushdown_joins(const char *text, size_t column)
{
    const pushdown *plan = (const pushdown *)text;
    bool joins = false;
    for (const term *each = plan->terms; each < plan->terms + plan->term_count; each++) {
        if (is_limit(each->op) || each->op == SQLITE_INDEX_CONSTRAINT_MATCH) return false;
        joins |= each->column == (int)column + SK_SQL_HIDDEN && !each->literal && !each->list &&
                 operator_of(each->op) == SIDEKEY_EQ;
    }
    return joins && !plan->pages && !plan->order_count;
}

/* ---- Preparing ------------------------------------------------------------------------------- */

static sk_status add_stand_in(sk_request *request, const term *by, sk_error *err)
{
    if (is_limit(by->op)) request->expected++;
    if (is_limit(by->op) || by->column == SK_SQL_AFTER) return SIDEKEY_OK;
    return sk_request_assume(request, (size_t)by->column - SK_SQL_HIDDEN,
                             (sidekey_operator)operator_of(by->op), by->list, err);
}

/* Whether a constraint means to SQLite what its operator means to the planner. */
static bool can_take(sqlite3_index_info *info, int i, const sk_table *table)
{
    const struct sqlite3_index_constraint *offered = &info->aConstraint[i];
    if (is_limit(offered->op)) return true;
    if (offered->iColumn == SK_SQL_AFTER)
        return offered->op == SQLITE_INDEX_CONSTRAINT_EQ && !sqlite3_vtab_in(info, i, -1);
    int op = operator_of(offered->op);
    if (offered->iColumn < SK_SQL_HIDDEN || op < 0) return false;
    const sk_column *column = &table->columns[offered->iColumn - SK_SQL_HIDDEN];
    if (op == SIDEKEY_PREFIX) return column->codec.type.id == SK_TEXT;
    return op == SIDEKEY_IS_NULL || op == SIDEKEY_NOT_NULL || op == SIDEKEY_MATCH ||
           sk_same_name(sqlite3_vtab_collation(info, i), sk_collation_of(column));
}

/* A TEXT column's conditions may be passed over at xFilter, so SQLite tests them again, but for
 * MATCH, which it cannot. LIMIT is only a hint. SQLite trusts all others to the planner. */
static bool can_omit(const term *taken, const sk_table *table)
{
    if (is_limit(taken->op)) return false;
    return taken->column == SK_SQL_AFTER || taken->op == SQLITE_INDEX_CONSTRAINT_MATCH ||
           table->columns[taken->column - SK_SQL_HIDDEN].codec.type.id != SK_TEXT;
}

static bool is_match(const sqlite3_index_info *info, int i)
{
    return info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_MATCH;
}

/* Takes either the MATCHes or the rest. */
static sk_status take_terms(pushdown *plan, sk_request *request, sqlite3_index_info *info,
                            bool matches, sk_error *err)
{
    for (int i = 0; i < info->nConstraint; i++) {
        if (is_match(info, i) != matches || !info->aConstraint[i].usable ||
            !can_take(info, i, request->table))
            continue;
        sqlite3_value *value = NULL;
        term *taken = &plan->terms[plan->term_count++];
        *taken = (term){.column = info->aConstraint[i].iColumn,
                        .op = info->aConstraint[i].op,
                        .list = sqlite3_vtab_in(info, i, 1)};
        taken->literal = !taken->list && sqlite3_vtab_rhs_value(info, i, &value) == SQLITE_OK;
        info->aConstraintUsage[i].argvIndex = (int)plan->term_count;
        info->aConstraintUsage[i].omit = can_omit(taken, request->table);
        SK_TRY(taken->literal ? add_term(request, taken, value, err)
                              : add_stand_in(request, taken, err));
    }
    return SIDEKEY_OK;
}

static void take_order(pushdown *plan, const sqlite3_index_info *info)
{
    for (int i = 0; i < info->nOrderBy; i++) {
        int column = info->aOrderBy[i].iColumn;
        if (column < SK_SQL_HIDDEN && column != SK_SQL_KEY) return;
        plan->order[i] =
            (sk_key_column){column == SK_SQL_KEY ? SK_ROW_KEY : (size_t)column - SK_SQL_HIDDEN,
                            info->aOrderBy[i].desc};
    }
    plan->order_count = (size_t)info->nOrderBy;
}

static sk_status plan_site(pushdown *plan, sk_request *request, sqlite3_index_info *info,
                           sidekey_stmt *stmt, sk_error *err)
{
    sk_path best, second;
    take_order(plan, info);
    add_columns(request, plan);
    SK_TRY(take_terms(plan, request, info, true, err)); /* SQLite omits only the first 16 terms */
    SK_TRY(take_terms(plan, request, info, false, err));
    SK_TRY(sk_choose_paths(&best, &second, request, err));
    /* For GROUP BY and DISTINCT, order is worth having only if it comes free. */
    if (sqlite3_vtab_distinct(info) && plan->order_count &&
        (best.sort != SK_SORT_NONE || !best.covered)) {
        plan->order_count = request->order.count = 0;
        SK_TRY(sk_choose_paths(&best, &second, request, err));
    }
    info->orderByConsumed = plan->order_count > 0;

    sk_estimate estimate = sk_path_estimate(&best, request);
    info->estimatedRows = (sqlite3_int64)estimate.rows;
    info->estimatedCost = estimate.cost;
    /* Pages must come from one read, so none that SQLite splits at an OR may look cheaper. Nor may
     * one that leaves a MATCH to SQLite. */
    if (plan->pages || request->match_count) info->estimatedCost = 1;
    for (int i = 0; i < info->nConstraint; i++)
        if (is_match(info, i) && !info->aConstraint[i].usable) info->estimatedCost = LAST_RESORT;
    if (stmt->explain == SK_RUN) return SIDEKEY_OK;
    info->idxNum = (int)(stmt->sites.size / sizeof(sk_site));
    return sk_explain_set_plan(stmt, (size_t)info->idxNum, &best, &second, request, err);
}

int sk_vtab_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    const sk_shown *shown = ((sk_vtab *)vtab)->shown;
    sidekey_sql *sql = shown->sql;
    for (int i = 0; i < info->nConstraint; i++)
        if (info->aConstraint[i].iColumn == SK_SQL_AFTER && !info->aConstraint[i].usable)
            return SQLITE_CONSTRAINT;

    size_t terms = (size_t)(info->nConstraint + 1) / 2 * 2; /* even, which aligns the order */
    pushdown *plan = sqlite3_malloc64(sizeof *plan + terms * sizeof(term) +
                                      (size_t)info->nOrderBy * sizeof(sk_key_column));
    if (!plan) return SQLITE_NOMEM;
    *plan = (pushdown){
        .label = SK_SITE_LABEL,
        .used = info->colUsed,
        .pages = sql->current->pages && info->colUsed & (1 << SK_SQL_CURSOR | 1 << SK_SQL_AFTER),
        .order = (sk_key_column *)(plan->terms + terms),
    };
    info->idxStr = plan->label;
    info->needToFreeIdxStr = true;

    sk_arena arena = {0};
    sk_request request;
    sk_status status = sk_request_init(&request, &arena, shown->table, &sql->failure);
    if (!status) status = plan_site(plan, &request, info, sql->current, &sql->failure);
    sk_arena_free(&arena);
    return sk_sql_code(status);
}
