/* SQL tokens. Lexing never fails: what SQLite would call an illegal token comes out as a symbol
 * that no grammar has, as a number with letters stuck to it, or as a word and a string. */
#include "catalog/lexer.h"

#include "core/ascii.h"
#include "core/schema.h"

static const char BLANKS[] = " \t\n\f\r";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
static const char DIGITS[] = "0123456789";
static const char HEX_DIGITS[] = "0123456789abcdefABCDEF";

static bool is_digit(char c)
{
    return sk_ascii_is_digit((uint8_t)c);
}

static char lower(char c)
{
    return (char)sk_ascii_lower((uint8_t)c);
}

static bool starts_word(char c)
{
    return sk_ascii_is_letter((uint8_t)c) || c == '_' || (uint8_t)c >= 0x80;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, BLANKS);
        if (starts_with(at, BYTE_ORDER_MARK)) {
            at += strlen(BYTE_ORDER_MARK);
        } else if (starts_with(at, "--")) {
            at += strcspn(at, "\n");
        } else if (starts_with(at, "/*") && at[2]) {
            const char *close = strstr(at + 2, "*/");
            at = close ? close + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static const char *word_end(const char *at)
{
    while (starts_word(*at) || is_digit(*at) || *at == '$')
        at++;
    return at;
}

static const char *number_end(const char *at)
{
    at += strspn(at, DIGITS);
    if (*at == '.') at += 1 + strspn(at + 1, DIGITS);
    if (lower(*at) == 'e' && (at[1] == '+' || at[1] == '-') && is_digit(at[2])) at += 2;
    return word_end(at);
}

/* Behind the closing quote, or NULL if there is none. A doubled quote stands for one. */
static const char *quote_end(const char *at)
{
    if (*at == '[') {
        at = strchr(at, ']');
        return at ? at + 1 : NULL;
    }
    for (char quote = *at; *at == quote; at++) {
        at = strchr(at + 1, quote);
        if (!at) return NULL;
    }
    return at;
}

/* Behind a well-formed blob, or NULL. */
static const char *blob_end(const char *at)
{
    if (lower(at[0]) != 'x' || at[1] != '\'') return NULL;
    size_t digits = strspn(at + 2, HEX_DIGITS);
    return digits % 2 == 0 && at[2 + digits] == '\'' ? at + digits + 3 : NULL;
}

static const char *symbol_end(const char *at)
{
    static const char *const LONG[] = {"->>", "->", "||", "==", "<>", "!=", "<=", ">=", "<<", ">>"};
    for (size_t i = 0; i < SK_COUNT(LONG); i++)
        if (at[0] == LONG[i][0] && starts_with(at, LONG[i])) return at + strlen(LONG[i]);
    return at + 1;
}

static sk_token token_of(sk_token_kind kind, const char *start, const char *end)
{
    return (sk_token){kind, sk_slice_of(start, (size_t)(end - start))};
}

static sk_token token_at(const char *at)
{
    if (!*at) return token_of(SK_TOKEN_END, at, at);
    if (strchr("'\"`[", *at)) {
        const char *end = quote_end(at);
        if (!end) return token_of(SK_TOKEN_BROKEN, at, at + strlen(at));
        return token_of(*at == '\'' ? SK_TOKEN_STRING : SK_TOKEN_QUOTED, at, end);
    }
    const char *blob = blob_end(at);
    if (blob) return token_of(SK_TOKEN_BLOB, at, blob);
    if (starts_word(*at)) return token_of(SK_TOKEN_WORD, at, word_end(at));
    if (is_digit(*at) || (*at == '.' && is_digit(at[1])))
        return token_of(SK_TOKEN_NUMBER, at, number_end(at));
    if (*at == '?') return token_of(SK_TOKEN_PARAMETER, at, at + 1 + strspn(at + 1, DIGITS));
    if (strchr(":@$", *at) && word_end(at + 1) > at + 1)
        return token_of(SK_TOKEN_PARAMETER, at, word_end(at + 1));
    return token_of(SK_TOKEN_SYMBOL, at, symbol_end(at));
}

sk_token sk_lex(const char **text)
{
    sk_token token = token_at(skip_blanks(*text));
    *text = (const char *)token.text.data + token.text.size;
    return token;
}

bool sk_token_is(sk_token token, const char *word)
{
    if (token.kind != SK_TOKEN_WORD && token.kind != SK_TOKEN_SYMBOL) return false;
    for (size_t i = 0; i < token.text.size; i++)
        if (lower((char)token.text.data[i]) != lower(word[i])) return false;
    return !word[token.text.size];
}

static unsigned hex_value(char digit)
{
    return (unsigned)(is_digit(digit) ? digit - '0' : lower(digit) - 'a' + 10);
}

sk_slice sk_token_unquote(sk_arena *arena, sk_token token)
{
    bool blob = token.kind == SK_TOKEN_BLOB;
    if (!blob && token.kind != SK_TOKEN_STRING && token.kind != SK_TOKEN_QUOTED)
        return sk_arena_copy(arena, token.text);

    uint8_t *bytes = sk_arena_alloc(arena, token.text.size);
    if (!bytes) return (sk_slice){0};
    const char *text = (const char *)token.text.data;
    size_t size = 0, close = token.text.size - 1;
    if (blob) {
        for (size_t i = 2; i < close; i += 2)
            bytes[size++] = (uint8_t)(hex_value(text[i]) << 4 | hex_value(text[i + 1]));
    } else {
        for (size_t i = 1; i < close; i += text[i] == text[close] ? 2 : 1)
            bytes[size++] = (uint8_t)text[i];
    }
    bytes[size] = 0;
    return sk_slice_of(bytes, size);
}
