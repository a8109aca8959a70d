/* The rewriter's tokens: reading them, noting edits on them, and writing them out.
 *
 * Invariant: rw->at never passes rw->end, and stays there once the rewrite has failed. */
#include "sql/exact_rewrite.h"

#include <sqlite3.h>

/* SQLite's parser stops at a nesting of 100, so only a chain of WITH tables gets this far. */
enum { MAX_DEPTH = 500 };

struct sk_rw_edit {
    const char *before, *after;
    const char *instead; /* NULL keeps the token */
    sk_slice alias;
};

void sk_rw_fail(sk_rewriter *rw, sk_status status, const char *message)
{
    if (!rw->status) rw->status = sk_fail(rw->err, status, "%s", message);
    rw->at = rw->end;
}

static void run_out_of_memory(sk_rewriter *rw)
{
    sk_rw_fail(rw, SIDEKEY_NO_MEMORY, "out of memory");
}

void *sk_rw_alloc(sk_rewriter *rw, size_t count, size_t size)
{
    void *memory = sk_arena_calloc(&rw->arena, count, size);
    if (!memory) run_out_of_memory(rw);
    return memory;
}

void sk_rw_append(sk_rewriter *rw, sk_rw_row *row, sk_rw_operand item)
{
    if ((row->count & (row->count - 1)) == 0) { /* it is full at each power of two */
        sk_rw_operand *items = sk_rw_alloc(rw, SK_MAX(row->count * 2, 1), sizeof *items);
        if (!items) return;
        if (row->count) memcpy(items, row->items, row->count * sizeof *items);
        row->items = items;
    }
    row->items[row->count++] = item;
}

bool sk_rw_enter(sk_rewriter *rw)
{
    if (rw->depth == MAX_DEPTH) sk_rw_fail(rw, SIDEKEY_LIMIT, "the statement is nested too deeply");
    rw->depth += !rw->status;
    return !rw->status;
}

void sk_rw_leave(sk_rewriter *rw)
{
    rw->depth--;
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* While a "(" is open, its link holds the one around it. */
static void pair_parentheses(sk_rewriter *rw)
{
    uint32_t open = 0;
    for (uint32_t i = 1; i < rw->end || open; i += i < rw->end) {
        if (sk_rw_is(rw, i, "(")) {
            rw->tokens[i].link = open;
            open = i;
        } else if (open && (i == rw->end || sk_rw_is(rw, i, ")"))) {
            uint32_t around = rw->tokens[open].link;
            rw->tokens[open].link = i;
            open = around;
        }
    }
}

void sk_rw_lex(sk_rewriter *rw, const char *statement)
{
    size_t count = 1;
    for (const char *at = statement; sk_lex(&at).kind != SK_TOKEN_END;)
        count++;
    rw->tokens = sk_rw_alloc(rw, count + 1, sizeof *rw->tokens);
    if (!rw->tokens) return;
    for (size_t i = 1; i <= count; i++)
        rw->tokens[i].token = sk_lex(&statement);
    rw->end = count;
    pair_parentheses(rw);
}

sk_token sk_rw_token_at(const sk_rewriter *rw, size_t token)
{
    return rw->tokens[SK_MIN(token, rw->end)].token;
}

bool sk_rw_is(const sk_rewriter *rw, size_t token, const char *word)
{
    return sk_token_is(sk_rw_token_at(rw, token), word);
}

bool sk_rw_is_any(const sk_rewriter *rw, size_t token, const char *const *words)
{
    while (*words && !sk_rw_is(rw, token, *words))
        words++;
    return *words != NULL;
}

/* SQLite takes a string for a name wherever it could be nothing else. */
bool sk_rw_is_name(const sk_rewriter *rw, size_t token)
{
    sk_token_kind kind = sk_rw_token_at(rw, token).kind;
    return kind == SK_TOKEN_WORD || kind == SK_TOKEN_QUOTED || kind == SK_TOKEN_STRING;
}

sk_slice sk_rw_name(sk_rewriter *rw, size_t token)
{
    sk_token name = sk_rw_token_at(rw, token);
    if (name.kind != SK_TOKEN_QUOTED && name.kind != SK_TOKEN_STRING) return name.text;
    sk_slice bare = sk_token_unquote(&rw->arena, name);
    if (!bare.data) run_out_of_memory(rw);
    return bare;
}

bool sk_rw_same_name(sk_slice a, sk_slice b)
{
    return a.data && b.data && a.size == b.size &&
           sqlite3_strnicmp((const char *)a.data, (const char *)b.data, (int)a.size) == 0;
}

void sk_rw_seek(sk_rewriter *rw, size_t token)
{
    rw->at = rw->status ? rw->end : SK_MIN(token, rw->end);
}

size_t sk_rw_behind(const sk_rewriter *rw, size_t token)
{
    return (sk_rw_is(rw, token, "(") ? rw->tokens[token].link : token) + 1;
}

bool sk_rw_take(sk_rewriter *rw, const char *word)
{
    bool found = sk_rw_is(rw, rw->at, word);
    rw->at += found;
    return found;
}

sk_slice sk_rw_text(const sk_rewriter *rw, size_t first, size_t last)
{
    sk_slice start = sk_rw_token_at(rw, first).text;
    sk_slice end = sk_rw_token_at(rw, SK_MAX(first, last)).text;
    return sk_slice_of(start.data, (size_t)(end.data - start.data) + end.size);
}

bool sk_rw_ends_clause(const sk_rewriter *rw, size_t token)
{
    static const char *const ENDS[] = {")",         ";",      "where",     "group",
                                       "having",    "order",  "limit",     "union",
                                       "intersect", "except", "returning", NULL};
    if (sk_rw_is(rw, token, "from")) return !sk_rw_is(rw, token - 1, "distinct");
    if (sk_rw_is(rw, token, "window")) return sk_rw_is(rw, token + 2, "as");
    return token >= rw->end || sk_rw_is_any(rw, token, ENDS);
}

size_t sk_rw_clause_end(const sk_rewriter *rw, size_t token)
{
    while (!sk_rw_ends_clause(rw, token))
        token = sk_rw_behind(rw, token);
    return token;
}

/* ---- Editing --------------------------------------------------------------------------------- */

const char *sk_rw_concat(sk_rewriter *rw, const char *before, sk_slice text, const char *after)
{
    char *joined = sk_rw_alloc(rw, strlen(before) + text.size + strlen(after) + 1, 1);
    if (!joined) return "";
    stpcpy(mempcpy(stpcpy(joined, before), text.data, text.size), after);
    return joined;
}

static struct sk_rw_edit *edit_of(sk_rewriter *rw, size_t token)
{
    struct sk_rw_edit **edit = &rw->tokens[SK_MIN(token, rw->end)].edit;
    if (!*edit) {
        *edit = sk_rw_alloc(rw, 1, sizeof **edit);
        if (*edit) **edit = (struct sk_rw_edit){.before = "", .after = ""};
    }
    rw->edit_count++;
    return *edit;
}

void sk_rw_wrap(sk_rewriter *rw, const sk_rw_operand *operand, const char *before,
                const char *after)
{
    struct sk_rw_edit *first = edit_of(rw, operand->first), *last = edit_of(rw, operand->last);
    if (!first || !last) return;
    first->before = sk_rw_concat(rw, "", sk_slice_str(before), first->before);
    last->after = sk_rw_concat(rw, last->after, sk_slice_str(after), "");
    sk_rw_keep_name(rw, operand);
}

void sk_rw_replace(sk_rewriter *rw, size_t token, const char *text)
{
    struct sk_rw_edit *edit = edit_of(rw, token);
    if (edit) edit->instead = text;
}

void sk_rw_keep_name(sk_rewriter *rw, const sk_rw_operand *result)
{
    struct sk_rw_edit *edit = result->unnamed ? edit_of(rw, result->last) : NULL;
    if (edit) edit->alias = result->name;
}

void sk_rw_rewind(sk_rewriter *rw)
{
    for (size_t i = 0; i <= rw->end; i++)
        rw->tokens[i].edit = NULL;
    rw->edit_count = 0;
    rw->again = false;
    rw->ctes = NULL;
    sk_rw_seek(rw, 1);
}

static void write_alias(sk_buf *out, sk_slice alias)
{
    sk_buf_add_str(out, " AS \"");
    for (size_t i = 0; i < alias.size; i++) {
        if (alias.data[i] == '"') sk_buf_add_byte(out, '"');
        sk_buf_add_byte(out, alias.data[i]);
    }
    sk_buf_add_byte(out, '"');
}

void sk_rw_write(sk_buf *out, const sk_rewriter *rw)
{
    const uint8_t *written = rw->tokens[1].token.text.data;
    for (size_t i = 1; i <= rw->end; i++) {
        const struct sk_rw_edit *edit = rw->tokens[i].edit;
        if (!edit && i < rw->end) continue;
        sk_slice text = rw->tokens[i].token.text;
        sk_buf_add(out, sk_slice_of(written, (size_t)(text.data - written)));
        written = text.data + text.size;
        if (!edit) continue;
        /* The blanks keep new text from running into its neighbours. */
        sk_buf_add_byte(out, ' ');
        sk_buf_add_str(out, edit->before);
        sk_buf_add(out, edit->instead ? sk_slice_str(edit->instead) : text);
        sk_buf_add_str(out, edit->after);
        if (edit->alias.data) write_alias(out, edit->alias);
        sk_buf_add_byte(out, ' ');
    }
}
