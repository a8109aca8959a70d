/* The DDL parser's cursor, and the productions that are a single token: names and literals. */
#include "catalog/ddl_parser.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/decimal.h"

enum { SHOWN_BYTES = 40 };

const char sk_no_collate[] = "COLLATE is not supported: text compares by its bytes, so index a "
                             "generated column such as lower(name)";

sk_parser sk_parser_start(const char *text, sk_arena *arena, sk_error *err)
{
    sk_parser p = {.rest = text, .arena = arena, .err = err};
    sk_parser_advance(&p);
    return p;
}

void sk_parser_advance(sk_parser *p)
{
    p->token = sk_lex(&p->rest);
}

sk_token sk_parser_peek(const sk_parser *p)
{
    const char *rest = p->rest;
    return sk_lex(&rest);
}

bool sk_parser_accept(sk_parser *p, const char *words)
{
    sk_parser ahead = *p;
    while (*words) {
        char word[24] = {0};
        size_t size = strcspn(words, " ");
        memcpy(word, words, SK_MIN(size, sizeof word - 1));
        if (!sk_token_is(ahead.token, word)) return false;
        sk_parser_advance(&ahead);
        words += size + (words[size] == ' ');
    }
    *p = ahead;
    return true;
}

bool sk_parser_at(const sk_parser *p, const char *words)
{
    sk_parser ahead = *p;
    return sk_parser_accept(&ahead, words);
}

sk_status sk_parser_expect(sk_parser *p, const char *words)
{
    if (sk_parser_accept(p, words)) return SIDEKEY_OK;
    bool keyword = *words >= 'A' && *words <= 'Z';
    return sk_parser_expected(p, keyword ? "%s" : "\"%s\"", words);
}

sk_status sk_parser_end_list(sk_parser *p)
{
    return sk_parser_accept(p, ")") ? SIDEKEY_OK : sk_parser_expected(p, "\",\" or \")\"");
}

bool sk_parser_at_name(const sk_parser *p)
{
    return p->token.kind == SK_TOKEN_WORD || p->token.kind == SK_TOKEN_QUOTED;
}

bool sk_parser_at_literal(const sk_parser *p)
{
    sk_token token = p->token;
    if (sk_token_is(token, "-") || sk_token_is(token, "+"))
        return sk_parser_peek(p).kind == SK_TOKEN_NUMBER;
    return token.kind == SK_TOKEN_NUMBER || token.kind == SK_TOKEN_STRING ||
           token.kind == SK_TOKEN_BLOB || sk_token_is(token, "NULL") ||
           sk_token_is(token, "TRUE") || sk_token_is(token, "FALSE");
}

void sk_parser_report_expected(const sk_parser *p, const char *format, ...)
{
    char what[sizeof p->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    if (p->token.kind == SK_TOKEN_END) {
        sk_error_set(p->err, SIDEKEY_INVALID, "syntax error at the end: expected %s", what);
        return;
    }
    sk_buf near = {0};
    sk_escape(&near, sk_slice_head(p->token.text, SHOWN_BYTES));
    sk_error_set(p->err, SIDEKEY_INVALID, "syntax error near \"%s%s\": expected %s",
                 sk_buf_str(&near), p->token.text.size > SHOWN_BYTES ? "..." : "", what);
    sk_buf_free(&near);
}

sk_status sk_parser_screen(const sk_parser *p, const sk_refusal *refusals)
{
    for (; refusals->words; refusals++)
        if (sk_parser_at(p, refusals->words)) return sk_parser_refuse(p, "%s", refusals->message);
    return SIDEKEY_OK;
}

void *sk_parser_keep(sk_parser *p, sk_buf *list)
{
    void *kept = list->failed ? NULL : sk_arena_alloc(p->arena, list->size);
    if (kept && list->size) memcpy(kept, list->data, list->size);
    sk_buf_free(list);
    return kept;
}

static sk_status take_unquoted(sk_slice *bytes, sk_parser *p)
{
    *bytes = sk_token_unquote(p->arena, p->token);
    if (!bytes->data) return sk_no_memory(p->err);
    sk_parser_advance(p);
    return SIDEKEY_OK;
}

sk_status sk_parse_name(const char **name, sk_parser *p, const char *noun)
{
    if (!sk_parser_at_name(p)) return sk_parser_expected(p, "the name of the %s", noun);
    sk_slice text;
    SK_TRY(take_unquoted(&text, p));
    if (!text.size) return sk_parser_refuse(p, "the name of the %s is empty", noun);
    if (text.size > SK_MAX_NAME)
        return sk_fail(p->err, SIDEKEY_LIMIT, "the name of the %s has %zu bytes; the limit is %d",
                       noun, text.size, SK_MAX_NAME);
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < ' ' || text.data[i] == 0x7f)
            return sk_parser_refuse(p, "the name of the %s has a control character", noun);
    *name = (const char *)text.data;
    return SIDEKEY_OK;
}

sk_status sk_parse_column(size_t *column, sk_parser *p, const sk_table *table)
{
    const char *name;
    SK_TRY(sk_parse_name(&name, p, "column"));
    return sk_table_find_column(column, table, name, p->err);
}

sk_status sk_parse_string(const char **string, sk_parser *p, const char *what)
{
    if (p->token.kind != SK_TOKEN_STRING) return sk_parser_expected(p, "%s in single quotes", what);
    sk_slice bytes;
    SK_TRY(take_unquoted(&bytes, p));
    *string = (const char *)bytes.data;
    return SIDEKEY_OK;
}

sk_status sk_parse_bytes(sk_slice *bytes, sk_parser *p, const char *what)
{
    if (p->token.kind != SK_TOKEN_STRING && p->token.kind != SK_TOKEN_BLOB)
        return sk_parser_expected(p, "%s in single quotes", what);
    return take_unquoted(bytes, p);
}

/* Reads a number that is only digits, or 0x and hexadecimal digits, and fits 64 bits. */
static bool read_unsigned(uint64_t *number, bool *hex, sk_token token)
{
    if (token.kind != SK_TOKEN_NUMBER) return false;
    const char *text = (const char *)token.text.data;
    char *end;
    *hex = token.text.size > 2 && sk_ascii_lower(token.text.data[1]) == 'x';
    errno = 0;
    *number = strtoull(text, &end, *hex ? 16 : 10);
    return !errno && end == text + token.text.size;
}

sk_status sk_parse_count(size_t *count, sk_parser *p, const char *what, size_t least, size_t most)
{
    uint64_t number;
    bool hex;
    if (!read_unsigned(&number, &hex, p->token) || number < least || number > most)
        return sk_parser_expected(p, "%s from %zu to %zu", what, least, most);
    sk_parser_advance(p);
    *count = number;
    return SIDEKEY_OK;
}

static bool read_number(sk_value *value, sk_token token, bool negative)
{
    uint64_t whole;
    bool hex;
    if (read_unsigned(&whole, &hex, token) && (hex || whole <= (uint64_t)INT64_MAX + negative)) {
        *value = sidekey_integer((int64_t)(negative ? 0 - whole : whole));
        return true;
    }
    sk_decimal exact;
    if (sk_decimal_parse(&exact, token.text)) {
        if (negative) exact = sk_decimal_of(-sk_decimal_digits(exact), exact.scale);
        *value = (sk_value){SIDEKEY_DECIMAL, {.decimal = exact}};
        return true;
    }
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_error ignored;
    sk_value text = {SIDEKEY_TEXT, {.bytes = token.text}};
    if (sk_value_convert(value, buffer, &text, (sk_type){.id = SK_DOUBLE}, &ignored)) return false;
    if (negative) value->as.real = -value->as.real;
    return true;
}

sk_status sk_parse_literal(sk_value *value, sk_parser *p)
{
    if (!sk_parser_at_literal(p)) return sk_parser_expected(p, "a constant");
    sk_token_kind kind = p->token.kind;
    if (kind == SK_TOKEN_STRING || kind == SK_TOKEN_BLOB) {
        value->kind = kind == SK_TOKEN_STRING ? SIDEKEY_TEXT : SIDEKEY_BLOB;
        return take_unquoted(&value->as.bytes, p);
    }
    if (kind == SK_TOKEN_WORD) {
        *value =
            sk_parser_at(p, "NULL") ? sidekey_null() : sidekey_boolean(sk_parser_at(p, "TRUE"));
    } else {
        bool negative = sk_parser_at(p, "-");
        if (kind == SK_TOKEN_SYMBOL) sk_parser_advance(p);
        if (!read_number(value, p->token, negative)) return sk_parser_expected(p, "a number");
    }
    sk_parser_advance(p);
    return SIDEKEY_OK;
}
