/* What it takes for a fault to count, where rows may change and change back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "index/confirm.h"

static void a_row_written_again_with_the_same_values_has_changed(void **state)
{
    (void)state;
    sk_table table = {.stored.cell_count = 2};
    int64_t times[] = {9, 5};
    sk_row_history history = {.newest = 9, .times = times};
    sk_row row = {.cells = sk_slice_str("\x03x\x03y"), .exists = true, .history = &history};
    uint64_t before = sk_row_fingerprint(&table, &row);
    assert_int_equal(sk_row_fingerprint(&table, &row), before);
    times[1] = 7;
    assert_int_not_equal(sk_row_fingerprint(&table, &row), before);
}

static void under_the_coprocessor_several_looks_must_agree(void **state)
{
    (void)state;
    sk_table stamped = {0}, attached = {.attachment = 1};
    assert_true(sk_streak_convicts(&(sk_streak){0}, &stamped, 7));

    static const uint64_t SEEN[] = {7, 7, 7, 8, 7, 7, 7};
    sk_streak streak = {0};
    for (size_t i = 0; i < SK_COUNT(SEEN); i++)
        assert_false(sk_streak_convicts(&streak, &attached, SEEN[i]));
    assert_true(sk_streak_convicts(&streak, &attached, 7));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_written_again_with_the_same_values_has_changed),
        cmocka_unit_test(under_the_coprocessor_several_looks_must_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
