/* Rewrites whole statements: see exact_rewrite.h for how. */
#include "sql/exact.h"

#include "sql/exact_rewrite.h"

/* Two are usual when a literal meets a decimal; more only come of recursive tables. */
enum { MAX_WALKS = 16 };

static const char TOO_INTRICATE[] = "the statement is too intricate to tell where its decimals go";

/* Walks the name of a column, or a list of them, and returns those columns of the table. */
static sk_rw_row assigned_columns(sk_rewriter *rw, const sk_rw_row *table)
{
    bool listed = sk_rw_take(rw, "(");
    sk_rw_row columns = {0};
    do {
        const sk_rw_operand *column = sk_rw_find(table, sk_rw_name(rw, rw->at));
        sk_rw_append(rw, &columns, column ? *column : (sk_rw_operand){0});
        sk_rw_seek(rw, rw->at + 1);
    } while (listed && sk_rw_take(rw, ","));
    if (listed) sk_rw_take(rw, ")");
    return columns;
}

static void store_row(sk_rewriter *rw, const sk_rw_row *values, const sk_rw_row *columns)
{
    for (size_t i = 0; i < SK_MIN(values->count, columns->count) && !values->partial; i++)
        sk_rw_store(rw, &values->items[i], columns->items[i].kind);
}

/* Unlike the rows of a compound, these need no common kind, and nothing is kept of them. */
static void insert_values(sk_rewriter *rw, const sk_rw_row *columns)
{
    do {
        sk_rw_take(rw, "(");
        size_t place = 0;
        do {
            sk_rw_operand value = sk_rw_expr(rw);
            if (place < columns->count) sk_rw_store(rw, &value, columns->items[place++].kind);
        } while (sk_rw_take(rw, ","));
        sk_rw_take(rw, ")");
    } while (sk_rw_take(rw, ","));
}

static void insert(sk_rewriter *rw, sk_rw_scope *scope)
{
    sk_rw_row columns = sk_rw_target(rw, scope);
    if (sk_rw_is(rw, rw->at, "(")) columns = assigned_columns(rw, &columns);
    rw->scope = NULL;
    if (sk_rw_is(rw, rw->at, "values") && !sk_rw_joins_selects(rw, sk_rw_clause_end(rw, rw->at))) {
        rw->at++;
        insert_values(rw, &columns);
    } else if (sk_rw_starts_select(rw, rw->at)) {
        sk_rw_row values = {0};
        sk_rw_select(rw, &values);
        store_row(rw, &values, &columns);
    }
    rw->scope = scope;
    sk_rw_seek(rw, sk_rw_clause_end(rw, rw->at));
}

static void update(sk_rewriter *rw, sk_rw_scope *scope)
{
    sk_rw_row table = sk_rw_target(rw, scope);
    sk_rw_take(rw, "set");
    size_t assignments = rw->at;
    sk_rw_seek(rw, sk_rw_clause_end(rw, assignments));
    if (sk_rw_take(rw, "from")) sk_rw_from(rw, scope);
    size_t filters = rw->at;

    sk_rw_seek(rw, assignments);
    do {
        sk_rw_row columns = assigned_columns(rw, &table);
        sk_rw_seek(rw, rw->at + 1); /* = */
        sk_rw_operand value = sk_rw_expr(rw);
        store_row(rw, value.row ? value.row : &(sk_rw_row){&value, 1, false}, &columns);
    } while (sk_rw_take(rw, ","));
    sk_rw_join_conditions(rw);
    sk_rw_seek(rw, filters);
}

static void change(sk_rewriter *rw, sk_rw_row *results)
{
    size_t verb = rw->at++;
    if (sk_rw_take(rw, "or")) sk_rw_seek(rw, rw->at + 1);
    sk_rw_scope scope = {0};
    rw->scope = &scope;
    if (sk_rw_is(rw, verb, "update"))
        update(rw, &scope);
    else if (sk_rw_take(rw, "into"))
        insert(rw, &scope);
    else if (sk_rw_take(rw, "from"))
        sk_rw_target(rw, &scope);
    sk_rw_filters(rw);
    if (sk_rw_take(rw, "returning")) sk_rw_results(rw, results);
    sk_rw_ordering(rw);
    rw->scope = NULL;
}

/* Returns the columns of the result. */
static sk_rw_row walk_statement(sk_rewriter *rw)
{
    static const char *const CHANGES[] = {"insert", "replace", "update", "delete", NULL};
    sk_rw_rewind(rw);
    while (sk_rw_take(rw, ";"))
        continue;
    bool explained = sk_rw_take(rw, "explain");
    if (sk_rw_take(rw, "query")) sk_rw_take(rw, "plan");
    if (sk_rw_is(rw, rw->at, "create")) /* TABLE name AS SELECT */
        while (rw->at < rw->end && !sk_rw_take(rw, "as"))
            rw->at++;
    sk_rw_with(rw);
    sk_rw_row results = {0};
    if (sk_rw_starts_select(rw, rw->at))
        sk_rw_select(rw, &results);
    else if (sk_rw_is_any(rw, rw->at, CHANGES))
        change(rw, &results);
    return explained ? (sk_rw_row){0} : results;
}

static sk_rw_row walk_until_settled(sk_rewriter *rw)
{
    for (int walks = 0; walks < MAX_WALKS && !rw->status; walks++) {
        sk_rw_row results = walk_statement(rw);
        if (!rw->again) return results;
    }
    sk_rw_fail(rw, SIDEKEY_LIMIT, TOO_INTRICATE);
    return (sk_rw_row){0};
}

/* Whether anything could need an edit. This takes no memory. */
static bool is_concerned(const char *statement, const sk_table *const *tables, size_t table_count)
{
    for (size_t i = 0; i < table_count; i++) {
        for (size_t j = 0; j < tables[i]->column_count; j++) {
            sidekey_kind kind = sk_type_kind(tables[i]->columns[j].codec.type);
            if (sk_rw_is_collated(kind) || kind == SIDEKEY_BLOB) return true;
        }
    }
    bool after_as = false;
    for (sk_token token; (token = sk_lex(&statement)).kind != SK_TOKEN_END;) {
        if (token.kind == SK_TOKEN_NUMBER && sk_rw_is_lossy(token)) return true;
        if (after_as && sk_rw_is_collated(sk_rw_cast_kind(token))) return true;
        after_as = sk_token_is(token, "as");
    }
    return false;
}

static void tell_kinds(sidekey_kind *kinds, size_t count, const sk_rw_row *results)
{
    if (results->partial || results->count != count) return;
    for (size_t i = 0; i < count; i++) {
        const sk_rw_operand *result = &results->items[i];
        if (kinds[i] == SIDEKEY_NULL && sk_rw_is_collated(result->kind) && !result->mixed)
            kinds[i] = result->kind;
    }
}

static sk_status rewrite(sk_buf *out, sidekey_kind *kinds, size_t kind_count, const char *statement,
                         sk_rewriter rw)
{
    sk_buf_clear(out);
    if (!is_concerned(statement, rw.tables, rw.table_count)) return SIDEKEY_OK;

    rw.table_rows = sk_rw_alloc(&rw, rw.table_count + 1, sizeof *rw.table_rows);
    sk_rw_lex(&rw, statement);
    sk_rw_row results = walk_until_settled(&rw);
    if (!rw.status) tell_kinds(kinds, kind_count, &results);
    if (!rw.status && rw.edit_count) {
        sk_rw_write(out, &rw);
        sk_buf_str(out);
        rw.status = sk_buf_check(out, rw.err);
    }
    sk_buf_free(&rw.recursions);
    sk_arena_free(&rw.arena);
    return rw.status;
}

sk_status sk_exact_rewrite(sk_buf *out, sidekey_kind *kinds, size_t kind_count,
                           const char *statement, const sk_table *const *tables, size_t table_count,
                           sk_error *err)
{
    sk_rewriter rw = {.tables = tables, .table_count = table_count, .err = err};
    return rewrite(out, kinds, kind_count, statement, rw);
}

/* Copies a statement for people to read: on one line, and without the blanks that edits leave. */
static void tidy(sk_buf *out, const char *text)
{
    sk_buf_clear(out);
    sk_token last = {0};
    for (sk_token token; (token = sk_lex(&text)).kind != SK_TOKEN_END; last = token) {
        bool apart = last.text.data && last.text.data + last.text.size != token.text.data;
        bool ours = sk_rw_same_name(sk_slice_head(last.text, 8), sk_slice_str("sidekey_"));
        if (apart && !sk_token_is(last, "(") && !sk_token_is(token, ")") &&
            !sk_token_is(token, ",") && !(ours && sk_token_is(token, "(")))
            sk_buf_add_byte(out, ' ');
        sk_buf_add(out, token.text);
    }
}

sk_status sk_exact_correct(sk_buf *out, const char *statement, const sk_table *const *tables,
                           size_t table_count, sk_error *err)
{
    sk_rewriter rw = {.sparing = true, .tables = tables, .table_count = table_count, .err = err};
    sk_buf edited = {0};
    sk_buf_clear(out);
    sk_status status = rewrite(&edited, NULL, 0, statement, rw);
    for (int rounds = 1; !status && edited.size; rounds++) {
        tidy(out, sk_buf_str(&edited));
        status = rounds < MAX_WALKS ? rewrite(&edited, NULL, 0, sk_buf_str(out), rw)
                                    : sk_fail(err, SIDEKEY_LIMIT, "%s", TOO_INTRICATE);
    }
    sk_buf_free(&edited);
    return status ? status : sk_buf_check(out, err);
}
