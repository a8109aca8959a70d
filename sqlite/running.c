/* Reads the statements that the host is running. One of them has called the table; the others, if
 * any, are waiting between two rows. SQLite does not say which is which, so all are checked. */
#include "base/hash.h"
#include "catalog/lexer.h"
#include "host.h"
#include "sql/exact.h"

/* The first if `statement` is NULL, and NULL after the last. */
static sqlite3_stmt *next_running(const host *self, sqlite3_stmt *statement)
{
    do
        statement = sqlite3_next_stmt(self->sql.connection, statement);
    while (statement && !sqlite3_stmt_busy(statement));
    return statement;
}

static const char *text_of(sqlite3_stmt *statement)
{
    const char *text = sqlite3_sql(statement);
    return text ? text : ""; /* as for one that reads a blob */
}

/* A statement may take the address of an earlier one. If that changed a row, the total tells. */
uint64_t running_moment(const host *self)
{
    uint64_t moment = (uint64_t)sqlite3_total_changes64(self->sql.connection);
    for (sqlite3_stmt *each = NULL; (each = next_running(self, each));) {
        uint64_t run[] = {(uintptr_t)each,
                          (uint64_t)sqlite3_stmt_status(each, SQLITE_STMTSTATUS_RUN, false)};
        moment = sk_hash(sk_slice_of(run, sizeof run), moment);
    }
    return moment | 1;
}

bool running_writes(const host *self)
{
    for (sqlite3_stmt *each = NULL; (each = next_running(self, each));)
        if (!sqlite3_stmt_readonly(each)) return true;
    return false;
}

/* ---- Names ----------------------------------------------------------------------------------- */

/* "" if memory ran out. */
static const char *name_of(sk_arena *arena, sk_token token)
{
    const char *name = (const char *)sk_token_unquote(arena, token).data;
    return name ? name : "";
}

static bool mentions(const char *text, const char *name)
{
    sk_arena arena = {0};
    bool found = false;
    for (sk_token token; !found && (token = sk_lex(&text)).kind != SK_TOKEN_END;) {
        found = sk_same_name(name_of(&arena, token), name) || arena.failed;
        sk_arena_reset(&arena);
    }
    sk_arena_free(&arena);
    return found;
}

static sk_status refuse_indirect(const sk_table *table, sk_error *err)
{
    return sk_fail(err, SIDEKEY_INVALID,
                   "a view or a trigger cannot use Sidekey's table %s: name it in the statement, "
                   "as by WITH",
                   table->name);
}

/* ---- Exactness ------------------------------------------------------------------------------- */

sk_status host_correct(sk_buf *out, const host *self, const char *statement, sk_error *err)
{
    sk_buf tables = {0};
    for (const sk_shown *shown = self->sql.shown; shown; shown = shown->next)
        sk_buf_add(&tables, sk_slice_of(&shown->table, sizeof shown->table));
    sk_status status = sk_buf_check(&tables, err);
    if (!status)
        status = sk_exact_correct(out, statement, (const sk_table *const *)tables.data,
                                  tables.size / sizeof(sk_table *), err);
    sk_buf_free(&tables);
    return status;
}

static sk_status check_exact(const host *self, const char *text, sk_error *err)
{
    enum { LONGEST_SHOWN = 400 };
    sk_buf exact = {0};
    sk_status status = host_correct(&exact, self, text, err);
    if (!status && exact.size)
        status = sk_fail(err, SIDEKEY_INVALID, "SQLite would not compute this exactly. Write: %s",
                         exact.size <= LONGEST_SHOWN ? sk_buf_str(&exact)
                                                     : "what sidekey_exact(statement) returns");
    sk_buf_free(&exact);
    return status;
}

/* The host would count a sort only once it has returned a row, so this looks at its program. */
static sk_status check_pages(const host *self, const char *text, sk_error *err)
{
    enum { OPCODE = 1 };
    if ((!mentions(text, "_cursor") && !mentions(text, "_after")) || sk_sql_selects_twice(text))
        return SIDEKEY_OK;
    for (const char *at = text; sk_token_is(sk_lex(&at), ";");)
        text = at;
    char *explain = sqlite3_mprintf("EXPLAIN %s", text);
    if (!explain) return sk_no_memory(err);
    sqlite3_stmt *program;
    int code = sqlite3_prepare_v2(self->sql.connection, explain, -1, &program, NULL);
    sqlite3_free(explain);
    if (code) return sk_fail(err, SIDEKEY_INVALID, "%s", sqlite3_errmsg(self->sql.connection));
    bool sorts = false;
    while (sqlite3_step(program) == SQLITE_ROW)
        sorts |= !sqlite3_strglob("*Sort", (const char *)sqlite3_column_text(program, OPCODE));
    sqlite3_finalize(program);
    return sorts ? sk_sql_refuse_sort(err) : SIDEKEY_OK;
}

sk_status running_check(host *self, const sk_table *table, sk_error *err)
{
    bool named = false;
    for (sqlite3_stmt *each = NULL; (each = next_running(self, each));) {
        const char *text = text_of(each);
        uint64_t hash = sk_hash(sk_slice_str(text), table->stored.id);
        uint64_t *checked = &self->checked[hash % CHECKED_STATEMENTS];
        if (*checked != hash) {
            if (!mentions(text, table->name)) continue;
            SK_TRY(check_exact(self, text, err));
            SK_TRY(check_pages(self, text, err));
        }
        *checked = hash;
        named = true;
    }
    return named ? SIDEKEY_OK : refuse_indirect(table, err);
}

/* ---- UPDATE ---------------------------------------------------------------------------------- */

static bool ends_assignments(sk_token token)
{
    return token.kind == SK_TOKEN_END || sk_token_is(token, "WHERE") ||
           sk_token_is(token, "ORDER") || sk_token_is(token, "FROM");
}

/* Goes behind the next `word` outside parentheses. Returns false if `stop` comes first. */
static bool pass(const char **text, const char *word, bool (*stop)(sk_token))
{
    sk_token last = {0};
    for (int depth = 0;;) {
        sk_token token = sk_lex(text);
        if (!depth && sk_token_is(token, word)) return true;
        if (token.kind == SK_TOKEN_END) return false;
        if (!depth && stop && stop(token) && !sk_token_is(last, "DISTINCT")) return false;
        depth += sk_token_is(token, "(") - sk_token_is(token, ")");
        last = token;
    }
}

/* Goes behind UPDATE [OR action] [schema.]table [AS alias] SET, if the statement has that. */
static bool pass_head(const char **text, sk_arena *arena, const sk_table *table)
{
    if (!pass(text, "UPDATE", NULL)) return false;
    sk_token name = sk_lex(text);
    if (sk_token_is(name, "OR")) {
        sk_lex(text);
        name = sk_lex(text);
    }
    const char *at = *text;
    if (sk_token_is(sk_lex(&at), ".")) name = sk_lex(&at);
    return sk_same_name(name_of(arena, name), table->name) && pass(text, "SET", NULL);
}

/* Each assignment is `column = value` or `(column, ...) = values`. */
static sk_status read_assignments(sidekey_stmt *stmt, sk_arena *arena, const char *text,
                                  sk_error *err)
{
    do {
        for (sk_token token = sk_lex(&text);
             token.kind != SK_TOKEN_END && !sk_token_is(token, "=") && !sk_token_is(token, "==");
             token = sk_lex(&text))
            if (token.kind != SK_TOKEN_SYMBOL)
                SK_TRY(sk_stmt_assign(stmt, name_of(arena, token), err));
    } while (pass(&text, ",", ends_assignments));
    return SIDEKEY_OK;
}

/* SQLite marks the columns that it leaves alone, but not in an UPDATE with FROM. */
sk_status running_assignments(sidekey_stmt *stmt, const host *self, sk_error *err)
{
    sk_arena arena = {0};
    const char *assignments = NULL;
    for (sqlite3_stmt *each = NULL; !assignments && (each = next_running(self, each));) {
        const char *text = text_of(each);
        if (pass_head(&text, &arena, stmt->target)) assignments = text;
    }
    sk_status status = assignments ? read_assignments(stmt, &arena, assignments, err)
                                   : refuse_indirect(stmt->target, err);
    if (arena.failed) status = sk_no_memory(err);
    sk_arena_free(&arena);
    return status;
}
