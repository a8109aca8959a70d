/* Splits SQL into tokens, by SQLite's rules. */
#ifndef SK_CATALOG_LEXER_H
#define SK_CATALOG_LEXER_H

#include "base/arena.h"

typedef enum sk_token_kind {
    SK_TOKEN_END,
    SK_TOKEN_WORD,      /* a keyword or a bare name */
    SK_TOKEN_QUOTED,    /* a name in "", `` or [] */
    SK_TOKEN_STRING,    /* 'text' */
    SK_TOKEN_BLOB,      /* x'00ff' */
    SK_TOKEN_NUMBER,    /* without a sign */
    SK_TOKEN_PARAMETER, /* ?, ?1, :name, @name or $name */
    SK_TOKEN_SYMBOL,    /* an operator or punctuation, such as ->> or ; */
    SK_TOKEN_BROKEN,    /* a quote that is never closed, up to the end of the text */
} sk_token_kind;

typedef struct sk_token {
    sk_token_kind kind;
    sk_slice text; /* as written, quotes included */
} sk_token;

/* Skips blanks and comments, and takes one token off the front of the terminated string *text. */
sk_token sk_lex(const char **text);

/* Whether the token is this keyword, in any case, or this symbol. */
bool sk_token_is(sk_token token, const char *word);

/* A name, string or blob without its quoting, terminated. Its data is NULL if memory ran out. */
sk_slice sk_token_unquote(sk_arena *arena, sk_token token);

#endif
