/* The tally, on enough entries that they spill, and that many share each sum. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/entry.h"
#include "index/tally.h"

enum { KEYS = 400000, PERIOD = 1000, KEY_SIZE = 24 };
enum { MISSING, ORPHAN, STALE, PENDING, PENDING_ORPHAN, MISPLACED, SOUND_HINT };

static sk_status note(void *context, size_t index, sk_slice key, bool pending, sk_error *err)
{
    (void)err;
    size_t kind = sk_load_be(key.data, 4) % PERIOD;
    assert_int_equal(key.size, KEY_SIZE);
    assert_in_range(kind, MISSING, MISPLACED);
    assert_true(!index || kind == MISPLACED);
    assert_int_equal(pending, kind == PENDING || kind == PENDING_ORPHAN);
    ((size_t *)context)[kind]++;
    return SIDEKEY_OK;
}

static void add(sk_tally *tally, sk_side side, size_t number)
{
    size_t kind = number % PERIOD;
    bool stored = side == SK_STORED;
    uint8_t key[KEY_SIZE] = {0}, cells[] = {SK_CELL_SET + 2, 0, stored && kind == STALE};
    sk_error err;
    if (stored ? kind == MISSING : kind == ORPHAN || kind == PENDING_ORPHAN) return;
    if (stored && (kind == PENDING || kind == PENDING_ORPHAN)) cells[1] = SK_ENTRY_PENDING;
    if (kind == SOUND_HINT) cells[1] = SK_ENTRY_HINT;
    sk_store_be(key, 4, number);
    assert_int_equal(sk_tally_add(tally, side, stored && kind == MISPLACED,
                                  sk_slice_of(key, sizeof key), sk_slice_of(cells, sizeof cells),
                                  &err),
                     SIDEKEY_OK);
}

static void each_difference_is_passed_once(void **state)
{
    (void)state;
    sk_tally tally;
    sk_error err;
    size_t found[SOUND_HINT] = {0};
    assert_int_equal(sk_tally_init(&tally, "/tmp", &err), SIDEKEY_OK);
    for (size_t i = 0; i < KEYS; i++)
        add(&tally, SK_EXPECTED, i);
    for (size_t i = 0; i < KEYS; i++)
        add(&tally, SK_STORED, i * 7919 % KEYS);
    assert_int_equal(sk_tally_compare(&tally, note, found, &err), SIDEKEY_OK);
    for (size_t kind = MISSING; kind <= MISPLACED; kind++)
        assert_int_equal(found[kind], (kind == MISPLACED ? 2 : 1) * KEYS / PERIOD);
    sk_tally_free(&tally);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_difference_is_passed_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
