/* The lexer: where tokens start and end, and what they hold. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"
#include "catalog/lexer.h"

/* `expected` has each token as a letter for its kind, then its text in angle brackets. */
static void assert_tokens(const char *text, const char *expected)
{
    sk_buf seen = {0};
    for (sk_token token; (token = sk_lex(&text)).kind != SK_TOKEN_END;)
        sk_buf_printf(&seen, "%c<%.*s>", "-wqsbnpy!"[token.kind], SK_PRINT(token.text));
    assert_string_equal(sk_buf_str(&seen), expected);
    assert_string_equal(text, "");
    sk_buf_free(&seen);
}

static void splits_each_kind_of_token(void **state)
{
    (void)state;
    assert_tokens("a_1$ 名字 \"a\"\"b\" `c` [d\"]", "w<a_1$>w<名字>q<\"a\"\"b\">q<`c`>q<[d\"]>");
    assert_tokens("'it''s;' '' X'00fF' x''", "s<'it''s;'>s<''>b<X'00fF'>b<x''>");
    assert_tokens("-1.5e-3 .5 1. 0x1F 1e5", "y<->n<1.5e-3>n<.5>n<1.>n<0x1F>n<1e5>");
    assert_tokens("? ?12 :a @b $c :", "p<?>p<?12>p<:a>p<@b>p<$c>y<:>");
    assert_tokens("a->>b->c||d<>e<=f;", "w<a>y<->>>w<b>y<->>w<c>y<||>w<d>y<<>>w<e>y<<=>w<f>y<;>");
}

static void skips_blanks_and_comments(void **state)
{
    (void)state;
    assert_tokens("\xef\xbb\xbf a -- b;\n /* c; */ d /**/ e --", "w<a>w<d>w<e>");
    assert_tokens("a /* never closed", "w<a>");
    assert_tokens("a /*/ b */ c", "w<a>w<c>");
}

static void malformed_tokens_stay_recognisable(void **state)
{
    (void)state;
    assert_tokens("a 'b; c", "w<a>!<'b; c>");
    assert_tokens("'a''", "!<'a''>");
    assert_tokens("[a", "!<[a>");
    assert_tokens("x'0' x'zz'", "w<x>s<'0'>w<x>s<'zz'>");
    assert_tokens("12abc 1e+", "n<12abc>n<1e>y<+>");
}

static sk_token first(const char *text)
{
    return sk_lex(&text);
}

static void only_bare_words_are_keywords(void **state)
{
    (void)state;
    assert_true(sk_token_is(first("cReAtE"), "CREATE"));
    assert_true(sk_token_is(first("->>"), "->>"));
    assert_false(sk_token_is(first("created"), "CREATE"));
    assert_false(sk_token_is(first("creat"), "CREATE"));
    assert_false(sk_token_is(first("\"create\""), "CREATE"));
    assert_false(sk_token_is(first(""), ""));
}

static void unquotes(void **state)
{
    (void)state;
    sk_arena arena = {0};
    assert_string_equal(sk_token_unquote(&arena, first("bare word")).data, "bare");
    assert_string_equal(sk_token_unquote(&arena, first("'''a''''b'''")).data, "'a''b'");
    assert_string_equal(sk_token_unquote(&arena, first("\"a\"\"'b\"")).data, "a\"'b");
    assert_string_equal(sk_token_unquote(&arena, first("[a[[b]")).data, "a[[b");
    sk_slice blob = sk_token_unquote(&arena, first("x'00aF'"));
    assert_true(sk_slice_equal(blob, sk_slice_of("\0\xaf", 2)));
    sk_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_each_kind_of_token),
        cmocka_unit_test(skips_blanks_and_comments),
        cmocka_unit_test(malformed_tokens_stay_recognisable),
        cmocka_unit_test(only_bare_words_are_keywords),
        cmocka_unit_test(unquotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
