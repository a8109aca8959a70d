/* Decimals: their text, their scales and their arithmetic, up to the last of 38 digits. */
#include "values.h"

#define NINES "99999999999999999999999999999999999999"
#define TINY "0.00000000000000000000000000000000000001"

static sk_decimal number(const char *text)
{
    sk_decimal parsed;
    if (!sk_decimal_parse(&parsed, sk_slice_str(text))) fail_msg("%s does not parse", text);
    return parsed;
}

/* NULL expects a failure. */
static void assert_result(bool ok, const sk_decimal *result, const char *expected)
{
    char text[SIDEKEY_FORMAT_SIZE] = "fails";
    if (ok) sk_decimal_format(text, *result);
    assert_string_equal(text, expected ? expected : "fails");
}

static void text_keeps_its_scale(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"12.50", "12.50"},
        {" +.5\t", "0.5"},
        {"5.", "5"},
        {"-0.00", "0.00"},
        {"007", "7"},
        {"1.5e3", "1500"},
        {"15E-3", "0.015"},
        {"1e-38", TINY},
        {"-" NINES, "-" NINES},
        {NINES ".000", NINES},
        {"-0." NINES, "-0." NINES},
        {"0e99999999999999999999", "0"},
        {NINES "9", NULL},
        {"1e38", NULL},
        {"1e-39", NULL},
        {"1e99999999999999999999", NULL},
        {"", NULL},
        {".", NULL},
        {"-", NULL},
        {"1e", NULL},
        {"1e+", NULL},
        {"+-1", NULL},
        {"1,000", NULL},
        {"1 000", NULL},
        {"0x10", NULL},
        {"1.2.3", NULL},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_decimal parsed;
        assert_result(sk_decimal_parse(&parsed, sk_slice_str(cases[i][0])), &parsed, cases[i][1]);
    }
}

static void arithmetic_is_exact_or_fails(void **state)
{
    (void)state;
    static const struct {
        bool (*operation)(sk_decimal *, sk_decimal, sk_decimal);
        const char *a, *b, *result;
    } cases[] = {
        {sk_decimal_add, "0.1", "0.20", "0.30"},
        {sk_decimal_add, "-5", "0.25", "-4.75"},
        {sk_decimal_add, NINES, "0.00", NINES},
        {sk_decimal_add, NINES, "1", NULL},
        {sk_decimal_add, "1", TINY, NULL},
        {sk_decimal_subtract, "1", TINY, "0." NINES},
        {sk_decimal_subtract, "-" NINES, NINES, NULL},
        {sk_decimal_multiply, "-1.50", "2.5", "-3.750"},
        {sk_decimal_multiply, NINES, "1.0000000000000000000000000000000000000", NINES},
        {sk_decimal_multiply, NINES, TINY, "0." NINES},
        {sk_decimal_multiply, NINES, NINES, NULL},
        {sk_decimal_multiply, TINY, "0.1", NULL},
        {sk_decimal_remainder, "-7.5", "2", "-1.5"},
        {sk_decimal_remainder, NINES, "7e-38", "0.00000000000000000000000000000000000002"},
        {sk_decimal_remainder, "1", "0.0", NULL},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_decimal result;
        bool ok = cases[i].operation(&result, number(cases[i].a), number(cases[i].b));
        assert_result(ok, &result, cases[i].result);
    }
}

static void halves_round_away_from_zero(void **state)
{
    (void)state;
    static const struct {
        const char *a, *divisor; /* no divisor rounds */
        int scale;
        const char *result;
    } cases[] = {
        {"2.345", NULL, 2, "2.35"},
        {"-2.345", NULL, 2, "-2.35"},
        {"2.3449", NULL, 2, "2.34"},
        {"2", NULL, 2, "2.00"},
        {"1250.1", NULL, -2, "1300"},
        {NINES, NULL, -1, NULL},
        {NINES, NULL, -39, "0"},
        {"1", NULL, 38, NULL},
        {"0", NULL, 39, NULL},
        {"2", "3", 4, "0.6667"},
        {"1", "-8", 2, "-0.13"},
        {"0.125", "1", 0, "0"},
        {"1", "0", 2, NULL},
        {NINES, "0.1", 0, NULL},
        {"1", TINY, 38, NULL},
        {"2", "3.0000000000000000000000000000000000000", 38,
         "0.66666666666666666666666666666666666667"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_decimal result, a = number(cases[i].a);
        bool ok = cases[i].divisor
                      ? sk_decimal_divide(&result, a, number(cases[i].divisor), cases[i].scale)
                      : sk_decimal_round(&result, a, cases[i].scale);
        assert_result(ok, &result, cases[i].result);
    }
}

static void rescaling_drops_only_zeros(void **state)
{
    (void)state;
    sk_decimal result;
    assert_result(sk_decimal_rescale(&result, number("1.500"), 1), &result, "1.5");
    assert_result(sk_decimal_rescale(&result, number("1.501"), 2), &result, NULL);
    result = sk_decimal_trim(number("-100.00000000000000000000000000000"));
    assert_result(true, &result, "-100");
}

static void doubles_lose_their_noise_but_no_cents(void **state)
{
    (void)state;
    sk_decimal result;
    assert_result(sk_decimal_from_double(&result, 0.1 + 0.2), &result, "0.3");
    assert_result(sk_decimal_from_double(&result, -1e20), &result, "-100000000000000000000");
    assert_result(sk_decimal_from_double(&result, 12345678901234.56), &result, "12345678901234.56");
    assert_result(sk_decimal_from_double(&result, 1e38), &result, NULL);
    assert_result(sk_decimal_from_double(&result, INFINITY), &result, NULL);
    assert_true(sk_decimal_to_double(number("-0." NINES)) == -1);
}

static void operations_undo_each_other(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        sk_decimal a = random_decimal(&seed), b = random_decimal(&seed), c, back;
        char text[SIDEKEY_FORMAT_SIZE];
        sk_decimal_format(text, a);
        assert_result(sk_decimal_parse(&back, sk_slice_str(text)), &back, text);
        assert_int_equal(sk_decimal_compare(a, sk_decimal_trim(back)), 0);
        if (sk_decimal_subtract(&c, a, b)) {
            assert_int_equal(sk_decimal_compare(a, b), sk_decimal_compare(c, number("0")));
            assert_true(sk_decimal_add(&back, c, b));
            assert_int_equal(sk_decimal_compare(a, back), 0);
        }
        if (sk_decimal_digits(b) && sk_decimal_multiply(&c, a, b))
            assert_result(sk_decimal_divide(&back, c, b, a.scale), &back, text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_keeps_its_scale),
        cmocka_unit_test(arithmetic_is_exact_or_fails),
        cmocka_unit_test(halves_round_away_from_zero),
        cmocka_unit_test(rescaling_drops_only_zeros),
        cmocka_unit_test(doubles_lose_their_noise_but_no_cents),
        cmocka_unit_test(operations_undo_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
