/* The sorter against qsort(), on keys of the shapes that its passes treat differently. */
#include "io/sorter.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include <cmocka.h>

#include "base/arena.h"
#include "base/buf.h"

static const char folder[] = ".";

static size_t below(unsigned short seed[3], size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

typedef enum shape {
    RANDOM_BYTES,
    TINY_ALPHABET, /* many equal keys, and keys that differ only in trailing zeros */
    USER_AND_TIME,
    RISING,
    FALLING,
    NEARLY_RISING,
    LONG_PREFIX,
    SHAPE_COUNT
} shape;

static void make_key(sk_buf *key, shape kind, size_t i, unsigned short seed[3])
{
    sk_buf_clear(key);
    switch (kind) {
    case RANDOM_BYTES:
        for (size_t size = below(seed, 24); size--;)
            sk_buf_add_byte(key, (uint8_t)below(seed, 256));
        break;
    case TINY_ALPHABET:
        for (size_t size = below(seed, 20); size--;)
            sk_buf_add_byte(key, below(seed, 8) ? 0 : 0xff);
        break;
    case USER_AND_TIME:
        sk_buf_printf(key, "u%zu", below(seed, 700));
        sk_buf_add_be(key, 8, ~(uint64_t)(i * 37));
        break;
    case RISING: sk_buf_printf(key, "order-%09zu", i / 3); break;
    case FALLING: sk_buf_printf(key, "order-%09zu", 999999 - i / 3); break;
    case NEARLY_RISING: sk_buf_printf(key, "order-%09zu", i + below(seed, 5)); break;
    default: sk_buf_printf(key, "%0100zu", below(seed, 5000));
    }
}

/* Values start with the record's number, so this is the stable order. */
static int compare_records(const void *left, const void *right)
{
    const sk_record *a = left, *b = right;
    int order = sk_slice_compare(a->key, b->key);
    return order ? order : sk_slice_compare(a->value, b->value);
}

typedef struct model {
    sk_arena arena;
    sk_buf records;
    uint64_t bytes;
} model;

static void add(sk_sorter *sorter, model *m, sk_slice key, size_t value_size)
{
    sk_error err;
    uint8_t *value = sk_arena_alloc(&m->arena, value_size + 4);
    assert_non_null(value);
    sk_store_be(value, 4, m->records.size / sizeof(sk_record));
    memset(value + 4, (int)key.size, value_size);
    sk_record record = {sk_arena_copy(&m->arena, key), sk_slice_of(value, value_size + 4)};
    sk_buf_add(&m->records, sk_slice_of(&record, sizeof record));
    m->bytes += record.key.size + record.value.size;
    assert_int_equal(sk_sorter_add(sorter, key, record.value, &err), SIDEKEY_OK);
}

/* Reads everything twice, and empties both the sorter and the model. */
static void check_and_clear(sk_sorter *sorter, model *m)
{
    sk_error err;
    sk_record *expected = (sk_record *)m->records.data;
    size_t total = m->records.size / sizeof *expected;
    if (total) qsort(expected, total, sizeof *expected, compare_records);
    assert_int_equal(sk_sorter_count(sorter), total);
    assert_int_equal(sk_sorter_bytes(sorter), m->bytes);
    for (int pass = 0; pass < 2; pass++) {
        assert_int_equal(sk_sorter_rewind(sorter, &err), SIDEKEY_OK);
        size_t seen = 0, count;
        do {
            const sk_record *records;
            assert_int_equal(sk_sorter_read(&records, &count, sorter, &err), SIDEKEY_OK);
            assert_in_range(count, 0, SK_MIN(1024, total - seen));
            for (size_t i = 0; i < count && seen < total; i++)
                assert_int_equal(compare_records(&records[i], &expected[seen++]), 0);
        } while (count);
        assert_int_equal(seen, total);
    }
    sk_sorter_clear(sorter);
    sk_arena_free(&m->arena);
    sk_buf_free(&m->records);
    m->bytes = 0;
}

static sk_sorter *open_sorter(size_t memory, const char *where)
{
    sk_sorter *sorter;
    sk_error err;
    assert_int_equal(sk_sorter_open(&sorter, memory, where, &err), SIDEKEY_OK);
    return sorter;
}

static void sorts_every_shape_in_every_budget(void **state)
{
    (void)state;
    static const size_t budgets[] = {8 << 10, 600 << 10, 16 << 20};
    static const size_t counts[] = {0, 1, 2, 24, 25, 1025, 20000};
    unsigned short seed[3] = {1};
    sk_buf key = {0};
    model m = {0};
    for (size_t b = 0; b < SK_COUNT(budgets); b++) {
        sk_sorter *sorter = open_sorter(budgets[b], folder);
        for (shape kind = 0; kind < SHAPE_COUNT; kind++) {
            for (size_t c = 0; c < SK_COUNT(counts); c++) {
                for (size_t i = 0; i < counts[c]; i++) {
                    make_key(&key, kind, i, seed);
                    add(sorter, &m, sk_buf_slice(&key), below(seed, 20) ? below(seed, 9) : 200);
                }
                check_and_clear(sorter, &m);
            }
        }
        sk_sorter_close(sorter);
    }
    sk_buf_free(&key);
}

static void takes_records_larger_than_its_memory(void **state)
{
    (void)state;
    unsigned short seed[3] = {2};
    sk_sorter *sorter = open_sorter(1 << 20, folder);
    sk_buf key = {0};
    model m = {0};
    for (size_t i = 0; i < 600; i++) {
        make_key(&key, RANDOM_BYTES, i, seed);
        size_t size = i == 300 ? 33 << 20 : i % 100 == 0 ? 2 << 20 : i % 70 == 0 ? 300 << 10 : 9;
        add(sorter, &m, sk_buf_slice(&key), size);
    }
    check_and_clear(sorter, &m);
    sk_sorter_close(sorter);
    sk_buf_free(&key);
}

/* Each word of these keys parts one of them from all the rest. */
static void sorts_keys_that_are_prefixes_of_each_other(void **state)
{
    (void)state;
    static const uint8_t zeros[3000 * 7];
    sk_sorter *sorter = open_sorter(128 << 20, folder);
    model m = {0};
    for (size_t i = 0; i < 3000; i++)
        add(sorter, &m, sk_slice_of(zeros, i * 1777 % 3000 * 7), 0);
    check_and_clear(sorter, &m);
    sk_sorter_close(sorter);
}

static void keeps_empty_keys_and_values(void **state)
{
    (void)state;
    sk_error err;
    sk_sorter *sorter = open_sorter(1 << 20, folder);
    assert_int_equal(sk_sorter_add(sorter, sk_slice_str("k"), (sk_slice){0}, &err), SIDEKEY_OK);
    assert_int_equal(sk_sorter_add(sorter, (sk_slice){0}, (sk_slice){0}, &err), SIDEKEY_OK);
    assert_int_equal(sk_sorter_rewind(sorter, &err), SIDEKEY_OK);
    const sk_record *records;
    size_t count;
    assert_int_equal(sk_sorter_read(&records, &count, sorter, &err), SIDEKEY_OK);
    assert_int_equal(count, 2);
    assert_int_equal(records[0].key.size + records[0].value.size + records[1].value.size, 0);
    assert_true(sk_slice_equal(records[1].key, sk_slice_str("k")));
    sk_sorter_close(sorter);
}

static sk_status add_until_failure(sk_sorter *sorter, sk_error *err)
{
    static const uint8_t value[1000];
    for (size_t i = 0; i < 10000; i++)
        SK_TRY(sk_sorter_add(sorter, sk_slice_of(&i, sizeof i), sk_slice_of(value, 1000), err));
    return SIDEKEY_OK;
}

static void a_failed_spill_fails_every_call_until_cleared(void **state)
{
    (void)state;
    sk_error err;
    sk_sorter *sorter = open_sorter(1 << 20, folder);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 << 20, before.rlim_max}), 0);
    sk_status status = add_until_failure(sorter, &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(status, SIDEKEY_FULL);
    assert_int_equal(sk_sorter_add(sorter, (sk_slice){0}, (sk_slice){0}, &err), SIDEKEY_FULL);
    assert_int_equal(sk_sorter_rewind(sorter, &err), SIDEKEY_FULL);
    assert_non_null(strstr(err.message, "temporary file"));

    sk_sorter_clear(sorter);
    assert_int_equal(add_until_failure(sorter, &err), SIDEKEY_OK);
    sk_sorter_close(sorter);
}

static void names_a_folder_that_it_cannot_spill_to(void **state)
{
    (void)state;
    sk_error err;
    sk_sorter *sorter = open_sorter(1 << 20, "no/such/folder");
    assert_int_equal(add_until_failure(sorter, &err), SIDEKEY_IO);
    assert_non_null(strstr(err.message, "no/such/folder"));
    sk_sorter_close(sorter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_every_shape_in_every_budget),
        cmocka_unit_test(takes_records_larger_than_its_memory),
        cmocka_unit_test(sorts_keys_that_are_prefixes_of_each_other),
        cmocka_unit_test(keeps_empty_keys_and_values),
        cmocka_unit_test(a_failed_spill_fails_every_call_until_cleared),
        cmocka_unit_test(names_a_folder_that_it_cannot_spill_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
