/* What the tests of definitions share: an arena per test, tables from DDL, and seeded choices. */
#ifndef TESTS_UNIT_CATALOG_DEFINITIONS_H
#define TESTS_UNIT_CATALOG_DEFINITIONS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "catalog/ddl.h"

typedef struct bench {
    sk_arena arena;
    sk_buf text; /* for a statement or a result, as the test likes */
    sk_error err;
    sk_table table; /* the last one defined */
    uint64_t random;
} bench;

static inline int bench_setup(void **state)
{
    *state = calloc(1, sizeof(bench));
    return *state ? 0 : -1;
}

static inline int bench_teardown(void **state)
{
    bench *b = *state;
    sk_arena_free(&b->arena);
    sk_buf_free(&b->text);
    free(b);
    return 0;
}

#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, bench_setup, bench_teardown)

/* cmocka's failures do not return, but are not declared so. */
#define give_up(...)                                                                               \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        abort();                                                                                   \
    } while (0)

static inline sk_status try_table(bench *b, const char *sql)
{
    return sk_ddl_define_table(&b->table, &b->arena, sql, "d", &b->err);
}

static inline const sk_table *define_table(bench *b, const char *sql)
{
    if (try_table(b, sql)) give_up("%.300s: %s", sql, b->err.message);
    return &b->table;
}

/* The call on `input` ended with `status`, which must be a failure with `part` in its message. */
static inline void assert_refused(const bench *b, sk_status status, const char *input,
                                  const char *part)
{
    if (!status) give_up("%.300s: accepted", input);
    if (!strstr(b->err.message, part))
        give_up("%.300s: \"%s\" lacks \"%s\"", input, b->err.message, part);
    assert_int_equal(b->err.status, status);
}

/* A string that lives as long as the arena. */
static inline const char *keep_text(bench *b, sk_buf *text)
{
    const char *kept = sk_arena_str(&b->arena, sk_buf_slice(text));
    if (!kept || text->failed) give_up("%s", "out of memory");
    sk_buf_clear(text);
    return kept;
}

/* `front`, then `middle` so many times, then `back`. */
static inline const char *repeated(bench *b, const char *front, const char *middle, size_t times,
                                   const char *back)
{
    sk_buf_clear(&b->text);
    sk_buf_add_str(&b->text, front);
    for (size_t i = 0; i < times; i++)
        sk_buf_add_str(&b->text, middle);
    sk_buf_add_str(&b->text, back);
    return keep_text(b, &b->text);
}

/* A number below `count`, from a linear congruential generator's better bits. */
static inline size_t roll(bench *b, size_t count)
{
    b->random = b->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return count ? (size_t)(b->random >> 33) % count : 0;
}

#define PICK(b, array) ((array)[roll(b, SK_COUNT(array))])

#endif
