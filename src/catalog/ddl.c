/* Tells Sidekey's DDL from other statements, reads its names, and finds where it ends. */
#include "catalog/ddl_parser.h"

static const char NO_TEMP[] = "temporary tables are not supported";

static const sk_refusal REFUSALS[] = {
    {"CREATE TEMP TABLE", NO_TEMP},
    {"CREATE TEMPORARY TABLE", NO_TEMP},
    {"CREATE UNIQUE INDEX", "UNIQUE indexes are not supported: only the primary key is unique"},
    {0},
};

static const struct {
    const char *words, *condition;
} STATEMENTS[] = {
    [SK_DDL_CREATE_TABLE] = {"CREATE TABLE", "IF NOT EXISTS"},
    [SK_DDL_CREATE_INDEX] = {"CREATE INDEX", "IF NOT EXISTS"},
    [SK_DDL_DROP_TABLE] = {"DROP TABLE", "IF EXISTS"},
    [SK_DDL_DROP_INDEX] = {"DROP INDEX", "IF EXISTS"},
    [SK_DDL_ALTER_INDEX] = {"ALTER INDEX", NULL},
};

sk_status sk_check_not_reserved(const sk_parser *p, const char *name)
{
    static const char *const PREFIXES[] = {"sqlite_", "sidekey_"};
    for (size_t i = 0; i < SK_COUNT(PREFIXES); i++) {
        sk_token head = {SK_TOKEN_WORD, sk_slice_head(sk_slice_str(name), strlen(PREFIXES[i]))};
        if (sk_token_is(head, PREFIXES[i]))
            return sk_parser_refuse(p, "the name %s is reserved, like all that start with %s", name,
                                    PREFIXES[i]);
    }
    return SIDEKEY_OK;
}

static sk_status parse_index_names(sk_ddl *ddl, sk_parser *p)
{
    if (sk_parser_at(p, "ON")) return sk_parser_expected(p, "the name of the index");
    SK_TRY(sk_parse_name(&ddl->index, p, "index"));
    SK_TRY(sk_check_not_reserved(p, ddl->index));
    SK_TRY(sk_parser_expect(p, "ON"));
    return sk_parse_name(&ddl->table, p, "table");
}

/* Reads as far as the names, and leaves ddl->sql NULL. */
static sk_status parse_head(sk_ddl *ddl, sk_parser *p)
{
    *ddl = (sk_ddl){0};
    SK_TRY(sk_parser_screen(p, REFUSALS));
    ddl->local = sk_parser_accept(p, "CREATE LOCAL INDEX");
    if (ddl->local) ddl->kind = SK_DDL_CREATE_INDEX;
    for (sk_ddl_kind kind = SK_DDL_CREATE_TABLE; !ddl->kind && kind < SK_COUNT(STATEMENTS); kind++)
        if (sk_parser_accept(p, STATEMENTS[kind].words)) ddl->kind = kind;
    if (!ddl->kind) return SIDEKEY_OK;

    const char *condition = STATEMENTS[ddl->kind].condition;
    ddl->conditional = condition && sk_parser_at(p, "IF");
    if (ddl->conditional) SK_TRY(sk_parser_expect(p, condition));

    if (ddl->kind == SK_DDL_CREATE_INDEX) return parse_index_names(ddl, p);
    if (ddl->kind == SK_DDL_DROP_INDEX || ddl->kind == SK_DDL_ALTER_INDEX)
        return sk_parse_name(&ddl->index, p, "index");
    SK_TRY(sk_parse_name(&ddl->table, p, "table"));
    return ddl->kind == SK_DDL_CREATE_TABLE ? sk_check_not_reserved(p, ddl->table) : SIDEKEY_OK;
}

static sk_status parse_alteration(sk_ddl *ddl, sk_parser *p)
{
    if (sk_parser_accept(p, "SET")) return sk_parse_retuning(&ddl->tuning, p);
    if (sk_parser_accept(p, "DISABLE"))
        ddl->kind = SK_DDL_DISABLE_INDEX;
    else if (sk_parser_accept(p, "REBUILD"))
        ddl->kind = SK_DDL_REBUILD_INDEX;
    else
        return sk_parser_expected(p, "SET, DISABLE or REBUILD");
    return SIDEKEY_OK;
}

static bool at_statement_end(const sk_parser *p)
{
    return p->token.kind == SK_TOKEN_END || sk_token_is(p->token, ";");
}

/* Moves from a statement's first token to its end, and checks it as text. */
static sk_status skip_statement(sk_slice *text, sk_parser *p)
{
    *text = p->token.text;
    for (; !at_statement_end(p); sk_parser_advance(p)) {
        if (p->token.kind == SK_TOKEN_BROKEN) return sk_parser_expected(p, "a closing quote");
        text->size = (size_t)(p->token.text.data - text->data) + p->token.text.size;
        if (text->size > SK_MAX_VALUE)
            return sk_fail(p->err, SIDEKEY_LIMIT, "a definition may have at most %d bytes",
                           SK_MAX_VALUE);
    }
    return sk_is_utf8(*text) ? SIDEKEY_OK : sk_parser_refuse(p, "the statement is not valid UTF-8");
}

sk_status sk_ddl_parse(sk_ddl *ddl, const char **rest, sk_arena *arena, const char *text,
                       sk_error *err)
{
    sk_parser whole = sk_parser_start(text, arena, err);
    while (sk_token_is(whole.token, ";")) /* as SQLite does, which must never see our DDL */
        sk_parser_advance(&whole);

    sk_parser head = whole;
    SK_TRY(parse_head(ddl, &head));
    if (!ddl->kind) return SIDEKEY_OK;
    if (ddl->kind == SK_DDL_ALTER_INDEX) SK_TRY(parse_alteration(ddl, &head));
    bool creates = ddl->kind == SK_DDL_CREATE_TABLE || ddl->kind == SK_DDL_CREATE_INDEX;
    if (!creates && !at_statement_end(&head))
        return sk_parser_expected(&head, "the end of the statement");

    sk_slice statement;
    SK_TRY(skip_statement(&statement, &whole));
    ddl->sql = sk_arena_str(arena, statement);
    if (!ddl->sql) return sk_no_memory(err);
    *rest = whole.rest;
    return SIDEKEY_OK;
}

sk_status sk_parse_definition(sk_ddl *head, sk_parser *p, sk_ddl_kind kind, sk_arena *arena,
                              const char *sql, sk_error *err)
{
    const char *rest;
    SK_TRY(sk_ddl_parse(head, &rest, arena, sql, err));
    if (head->kind != kind)
        return sk_fail(err, SIDEKEY_INVALID, "the definition is no %s", STATEMENTS[kind].words);
    sk_ddl again;
    *p = sk_parser_start(head->sql, arena, err);
    return parse_head(&again, p);
}
