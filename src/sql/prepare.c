/* From a statement's text to a sidekey_stmt: our DDL, or SQL for SQLite, perhaps under EXPLAIN. */
#include <stdlib.h>

#include "catalog/lexer.h"
#include "sql/exact.h"
#include "sql/sql.h"

static sk_token peek(const char *text)
{
    return sk_lex(&text);
}

static bool take(const char **text, const char *word)
{
    if (!sk_token_is(peek(*text), word)) return false;
    sk_lex(text);
    return true;
}

static bool is_any(sk_token token, const char *const *words)
{
    for (; *words; words++)
        if (sk_token_is(token, *words)) return true;
    return false;
}

/* SQLite would run anything else on its own empty database, where it is silently lost. */
static sk_status check_verb(sk_token verb, sk_error *err)
{
    static const char *const KNOWN[] = {"SELECT", "INSERT", "UPDATE",  "DELETE",
                                        "WITH",   "VALUES", "REPLACE", NULL};
    static const char *const TRANSACTIONS[] = {"BEGIN",     "COMMIT",  "END", "ROLLBACK",
                                               "SAVEPOINT", "RELEASE", NULL};
    if (is_any(verb, KNOWN)) return SIDEKEY_OK;
    if (is_any(verb, TRANSACTIONS))
        return sk_fail(err, SIDEKEY_INVALID,
                       "%.*s: there are no transactions; each statement commits on its own",
                       SK_PRINT(verb.text));
    return sk_fail(err, SIDEKEY_INVALID,
                   "near \"%.*s\": expected SELECT, INSERT, UPDATE, DELETE, EXPLAIN of one of "
                   "those, or CREATE or DROP of a table or an index",
                   SK_PRINT(sk_slice_head(verb.text, 40)));
}

/* ---- Statements for SQLite ------------------------------------------------------------------- */

/* SQLite expects "INSERT INTO t VALUES" to give every column of a virtual table. This names those
 * that are not generated instead, as it would assume for a table of its own. */
static bool name_stored_columns(sk_buf *out, const char **rest, const sk_table *table,
                                const char *text)
{
    const char *at = text;
    for (sk_token token = sk_lex(&at); !sk_token_is(token, "INTO"); token = sk_lex(&at))
        if (token.kind == SK_TOKEN_END || sk_token_is(token, ";")) return false;
    sk_lex(&at);
    if (sk_token_is(peek(at), "(")) return false;

    sk_buf_add(out, sk_slice_of(text, (size_t)(at - text)));
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].source == SIDEKEY_GENERATED) continue;
        char *quoted = sqlite3_mprintf("%s\"%w\"", count++ ? ", " : " (", table->columns[i].name);
        out->failed |= !quoted;
        if (quoted) sk_buf_add_str(out, quoted);
        sqlite3_free(quoted);
    }
    sk_buf_add_byte(out, ')');
    *rest = at;
    while (peek(*rest).kind != SK_TOKEN_END && !take(rest, ";"))
        sk_lex(rest);
    sk_buf_add(out, sk_slice_of(at, (size_t)(*rest - at)));
    return count < table->column_count && !out->failed;
}

static sk_status prepare_as_typed(sidekey_stmt *stmt, const char **rest, const char *text,
                                  sk_error *err)
{
    sk_status status = sk_sql_prepare(&stmt->prepared, rest, stmt, text, err);
    sk_buf named = {0};
    if (status == SIDEKEY_INVALID && stmt->target &&
        name_stored_columns(&named, rest, stmt->target, text))
        status = sk_sql_prepare(&stmt->prepared, NULL, stmt, sk_buf_str(&named), err);
    sk_buf_free(&named);
    return status;
}

/* Takes the result's names from the statement as typed, and then makes it exact. */
static sk_status make_exact(sidekey_stmt *stmt, sk_buf *exact, sk_error *err)
{
    size_t count = (size_t)sqlite3_column_count(stmt->prepared);
    sidekey_result_column *columns = sk_arena_new(&stmt->arena, sidekey_result_column, count);
    sidekey_kind *kinds = sk_arena_new(&stmt->arena, sidekey_kind, count);
    stmt->row = sk_arena_new(&stmt->arena, sk_value, count);
    if (stmt->arena.failed) return sk_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(stmt->prepared, (int)i);
        columns[i].name = name ? sk_arena_str(&stmt->arena, sk_slice_str(name)) : NULL;
        if (!columns[i].name) return sk_no_memory(err);
        kinds[i] = sk_declared_kind(sqlite3_column_decltype(stmt->prepared, (int)i));
    }
    SK_TRY(sk_exact_rewrite(exact, kinds, count, sqlite3_sql(stmt->prepared),
                            (const sk_table *const *)stmt->tables.data,
                            stmt->tables.size / sizeof(sk_table *), err));
    for (size_t i = 0; i < count; i++)
        columns[i].kind = kinds[i];
    stmt->columns = columns;
    stmt->column_count = count;
    if (!exact->size) return SIDEKEY_OK;

    const char *text = sk_buf_str(exact);
    SK_TRY(sk_buf_check(exact, err));
    sqlite3_finalize(stmt->prepared);
    stmt->prepared = NULL;
    return sk_sql_prepare(&stmt->prepared, NULL, stmt, text, err);
}

bool sk_sql_selects_twice(const char *text)
{
    size_t count = 0;
    for (sk_token token = sk_lex(&text); token.kind != SK_TOKEN_END && !sk_token_is(token, ";");
         token = sk_lex(&text))
        count += sk_token_is(token, "SELECT");
    return count > 1;
}

static sk_status prepare_for_sqlite(sidekey_stmt *stmt, const char **rest, const char *text,
                                    sk_error *err)
{
    if (take(&text, "EXPLAIN")) {
        stmt->explain = take(&text, "ANALYZE") ? SK_EXPLAIN_ANALYZE : SK_EXPLAIN;
        if (take(&text, "QUERY")) take(&text, "PLAN");
    }
    SK_TRY(check_verb(peek(text), err));
    SK_TRY(prepare_as_typed(stmt, rest, text, err));
    if (stmt->target && sqlite3_column_count(stmt->prepared))
        return sk_fail(err, SIDEKEY_INVALID, "RETURNING is not supported");

    sk_buf exact = {0};
    sk_status status = make_exact(stmt, &exact, err);
    sk_buf_free(&exact);
    SK_TRY(status);
    stmt->pages_directly = stmt->pages && !sk_sql_selects_twice(text);
    if (stmt->explain) sk_explain_set_columns(stmt);
    if (stmt->target) {
        stmt->changes = 0;
        stmt->values = sk_arena_new(&stmt->arena, sk_value, stmt->target->column_count);
        stmt->given = sk_arena_new(&stmt->arena, const sk_value *, stmt->target->column_count);
    }
    return stmt->arena.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

/* Skips blanks, comments and empty statements. Returns whether any text is left. */
static bool find_statement(const char **text)
{
    while (take(text, ";"))
        continue;
    sk_token first = peek(*text);
    *text = first.kind == SK_TOKEN_END ? *text + strlen(*text) : (const char *)first.text.data;
    return first.kind != SK_TOKEN_END;
}

sidekey_status sidekey_prepare(sidekey_stmt **out, const char **rest, sidekey_sql *sql,
                               const char *text, sidekey_error *err)
{
    *out = NULL;
    bool found = find_statement(&text);
    if (rest) *rest = text;
    if (!found) return SIDEKEY_OK;
    sidekey_stmt *stmt = calloc(1, sizeof *stmt);
    if (!stmt) return sk_no_memory(err);
    stmt->sql = sql;
    stmt->changes = -1;
    sql->cancelled = false;

    const char *end = text;
    sk_status status = sk_ddl_parse(&stmt->ddl, &end, &stmt->arena, text, err);
    if (!status && stmt->ddl.kind == SK_DDL_NONE)
        status = prepare_for_sqlite(stmt, &end, text, err);
    if (!status && !rest && find_statement(&end))
        status = sk_fail(err, SIDEKEY_INVALID, "there is more than one statement");
    if (status) {
        sidekey_stmt_close(stmt);
        return status;
    }
    if (rest) *rest = end;
    *out = stmt;
    return SIDEKEY_OK;
}
