/* The JSON scanner by example. tests/unit/sql/generated_test.c sets it against SQLite. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"
#include "core/json.h"
#include "core/limits.h"

/* `expected` is the value as written, "" if there is none, or "malformed". */
static void assert_finds(sk_slice document, const char *text, const char *expected)
{
    sk_arena arena = {0};
    sk_error err;
    sk_json_path path;
    sk_slice found;
    assert_int_equal(sk_json_path_parse(&path, &arena, text, &err), SIDEKEY_OK);
    if (!sk_json_find(&found, document, path)) found = sk_slice_str("malformed");
    assert_string_equal(sk_arena_str(&arena, found), expected);
    sk_arena_free(&arena);
}

static void follows_paths(void **state)
{
    (void)state;
    sk_slice document = sk_slice_str(" {\"a\": [1, {\"b.c\": 2.50}, [ ]], \"a\": {\"x\": 3}} ");
    static const char *const CASES[][2] = {
        {"$.a[0]", "1"}, {"$.a[1].\"b.c\"", "2.50"}, {"$.a[3]", ""},   {"$.a[#-1]", "[ ]"},
        {"$.a[#]", ""},  {"$.a[#-3]", "1"},          {"$.a[#-4]", ""}, {"$.a.x", ""},
        {"$[0]", ""},    {"$.a[0].b", ""},
    };
    for (size_t i = 0; i < SK_COUNT(CASES); i++)
        assert_finds(document, CASES[i][0], CASES[i][1]);
}

static void refuses_bad_paths(void **state)
{
    (void)state;
    static const char *const PATHS[] = {"",
                                        "a",
                                        "$a",
                                        "$.",
                                        "$..a",
                                        "$.\"a",
                                        "$[]",
                                        "$[-1]",
                                        "$[#1]",
                                        "$[0]a",
                                        "$[#-]",
                                        "$[1",
                                        "$[99999999999999999999999]"};
    sk_arena arena = {0};
    for (size_t i = 0; i < SK_COUNT(PATHS); i++) {
        sk_error err;
        sk_json_path path;
        assert_int_equal(sk_json_path_parse(&path, &arena, PATHS[i], &err), SIDEKEY_INVALID);
    }
    sk_arena_free(&arena);
}

static void checks_the_whole_document(void **state)
{
    (void)state;
    static const char *const DOCUMENTS[] = {"",      "[1,]",       "[1] x",       "[1,01]",
                                            "[1,-]", "[1,\"\t\"]", "[1,\"\\x\"]", "[1,{a:1}]"};
    for (size_t i = 0; i < SK_COUNT(DOCUMENTS); i++)
        assert_finds(sk_slice_str(DOCUMENTS[i]), "$[0]", "malformed");

    /* Each copy ends where its memory does, so that a sanitizer sees any read beyond. */
    sk_slice whole = sk_slice_str("[1,{\"\\u00e9\\n\":-1.5e+3},true]");
    sk_arena arena = {0};
    for (size_t size = 1; size < whole.size; size++) {
        void *copy = sk_arena_alloc(&arena, size);
        if (copy) memcpy(copy, whole.data, size);
        assert_finds(sk_slice_of(copy, size), "$[0]", "malformed");
    }
    sk_arena_free(&arena);
}

static void assert_nesting(size_t depth, const char *expected)
{
    sk_buf document = {0};
    for (size_t i = 0; i < 2 * depth; i++)
        sk_buf_add_byte(&document, i < depth ? '[' : ']');
    assert_finds(sk_buf_slice(&document), "$.a", expected);
    sk_buf_free(&document);
}

static void limits_nesting(void **state)
{
    (void)state;
    assert_nesting(SK_MAX_JSON_DEPTH, "");
    assert_nesting(SK_MAX_JSON_DEPTH + 1, "malformed");
    assert_nesting(1000000, "malformed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_paths),
        cmocka_unit_test(refuses_bad_paths),
        cmocka_unit_test(checks_the_whole_document),
        cmocka_unit_test(limits_nesting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
