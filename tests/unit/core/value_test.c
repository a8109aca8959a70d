/* Converting, locating, printing and showing values. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "values.h"

static void converts(sk_value in, sk_type type, const char *expected)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_error err;
    assert_ok(sk_value_convert(&in, buffer, &in, type, &err), &err);
    assert_int_equal(in.kind, sk_type_kind(type));
    assert_prints(in, expected);
}

static void refuses(sk_value in, sk_type type, const char *words)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_value out;
    sk_error err;
    assert_invalid(sk_value_convert(&out, buffer, &in, type, &err), &err, words);
}

static void locates(sk_value in, sk_type type, sk_place expected, const char *beside)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_value out;
    sk_place place;
    sk_error err;
    assert_ok(sk_value_locate(&out, &place, buffer, &in, type, &err), &err);
    assert_prints(out, beside);
    assert_int_equal(place, expected);
}

static void integers_are_whole_and_in_range(void **state)
{
    (void)state;
    converts(sidekey_text(" +5.0 "), TYPE(INT), "5");
    converts(sidekey_text("1e3"), TYPE(SMALLINT), "1000");
    converts(sidekey_text("-9223372036854775808"), TYPE(BIGINT), "-9223372036854775808");
    converts(sidekey_double(0x1p62), TYPE(BIGINT), "4611686018427387904");
    converts(sidekey_scaled(-300, 2), TYPE(INT), "-3");
    refuses(sidekey_text("2.5"), TYPE(INT), "'2.5' is not a valid INT: it is not a whole number");
    refuses(sidekey_integer(32768), TYPE(SMALLINT), "out of range");
    refuses(sidekey_text("9223372036854775808"), TYPE(BIGINT), "out of range");
    refuses(sidekey_double(0x1p63), TYPE(BIGINT), "out of range");
    refuses(sidekey_blob("1", 1), TYPE(INT), "x'31'");
    refuses(sidekey_date(1), TYPE(INT), "not a number");

    static const char *const words[] = {"", " ", "0x1F", "nan", "1,000", "1_000", "12abc", "1 2"};
    for (size_t i = 0; i < SK_COUNT(words); i++) {
        refuses(sidekey_text(words[i]), TYPE(BIGINT), "not a number");
        refuses(sidekey_text(words[i]), TYPE(DOUBLE), "not a number");
        refuses(sidekey_text(words[i]), DECIMAL(0, 0), "not a number");
    }
}

static void booleans_have_a_few_spellings(void **state)
{
    (void)state;
    static const char *const words[] = {"FALSE", "True", "f", "T", " no", "Yes", "0", "1"};
    for (size_t i = 0; i < SK_COUNT(words); i++)
        converts(sidekey_text(words[i]), TYPE(BOOLEAN), i % 2 ? "1" : "0");
    refuses(sidekey_text("maybe"), TYPE(BOOLEAN), "true or false");
    refuses(sidekey_integer(2), TYPE(BOOLEAN), "true or false");
}

static void decimals_take_their_columns_scale(void **state)
{
    (void)state;
    converts(sidekey_text("12.5"), DECIMAL(12, 2), "12.50");
    converts(sidekey_text("12.5000"), DECIMAL(0, 0), "12.5");
    converts(sidekey_text("-0.99"), DECIMAL(2, 2), "-0.99");
    converts(sidekey_double(0.1 + 0.2), DECIMAL(12, 2), "0.30");
    converts(sidekey_integer(100), DECIMAL(0, 0), "100");
    refuses(sidekey_text("12.345"), DECIMAL(12, 2), "round()");
    refuses(sidekey_integer(100), DECIMAL(4, 2), "DECIMAL(4,2): it is out of range");
    refuses(sidekey_double(INFINITY), DECIMAL(0, 0), "out of range");
}

static void only_reals_round(void **state)
{
    (void)state;
    converts(sidekey_double(0.1F), TYPE(REAL), "0.1");
    converts(sidekey_integer(16777217), TYPE(REAL), "16777216.0");
    converts(sidekey_text("3.4028235e38"), TYPE(REAL), "3.4028235e+38");
    converts(sidekey_text("-Infinity"), TYPE(REAL), "-Inf");
    converts(sidekey_text("inf"), TYPE(DOUBLE), "Inf");
    assert_false(signbit(value_of(TYPE(DOUBLE), "-0.0").as.real));
    refuses(sidekey_text("1e309"), TYPE(DOUBLE), "out of range");
    refuses(sidekey_double(1e39), TYPE(REAL), "out of range");

    /* Halfway between two doubles, until a digit far behind tips it. */
    char text[1100];
    snprintf(text, sizeof text, "9007199254740993.%01000d", 0);
    converts(sidekey_text(text), TYPE(DOUBLE), "9.007199254740992e+15");
    snprintf(text, sizeof text, "9007199254740993.%01000d", 1);
    converts(sidekey_text(text), TYPE(DOUBLE), "9.007199254740994e+15");
}

static void doubles_print_in_their_shortest_form(void **state)
{
    (void)state;
    assert_prints(sidekey_double(100), "100.0");
    assert_prints(sidekey_double(0.1 + 0.2), "0.30000000000000004");
    assert_prints(sidekey_double(-0.0001), "-0.0001");
    assert_prints(sidekey_double(0.00001), "1.0e-05");
    assert_prints(sidekey_double(1e15), "1.0e+15");
    assert_prints(sidekey_double(0x1p-44), "5.684341886080802e-14");
    assert_prints(sidekey_double(DBL_TRUE_MIN), "5.0e-324");
    assert_prints(sidekey_double(-DBL_MAX), "-1.7976931348623157e+308");

    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char text[SIDEKEY_FORMAT_SIZE];
        sk_value value = sidekey_double(random_double(&seed));
        sidekey_format(text, &value);
        assert_true(strtod(text, NULL) == value.as.real);
    }
}

static void times_are_read_year_first(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        "2026-03-01 08:00:00",    "2026-03-01T08:00",          "2026-03-01t08:00:00.000000z",
        " 2026/3/1  8:0:0 ",      "2026.03.01 08:00 UTC",      "2026年3月1日 8:00",
        "2026年03月01日08:00:00", "2026-03-01T16:00:00+08:00", "2026-03-01 16:00:00 +0800",
        "2026-03-01 16:00:00+08", "2026-02-28T22:30-09:30",    "1772352000000",
    };
    for (size_t i = 0; i < SK_COUNT(spellings); i++)
        converts(sidekey_text(spellings[i]), TYPE(TIMESTAMP), "2026-03-01 08:00:00");
    converts(sidekey_text("2024-02-29 23:59:59,5"), TYPE(TIMESTAMP), "2024-02-29 23:59:59.500");
    converts(sidekey_integer(-1), TYPE(TIMESTAMP), "1969-12-31 23:59:59.999");
    converts(sidekey_date(SK_MIN_DATE), TYPE(TIMESTAMP), "0000-01-01 00:00:00");
    converts(sidekey_text("9999-12-31 00:00"), TYPE(DATE), "9999-12-31");
    converts(sidekey_timestamp(-SK_MS_PER_DAY), TYPE(DATE), "1969-12-31");
}

static void doubtful_times_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"01/02/2024", "ambiguous; write YYYY-MM-DD"},
        {"1.2.24 08:00", "ambiguous"},
        {"2026", "ambiguous"},
        {"46082", "ambiguous"},
        {"46082.5", "ambiguous"},
        {"20260301", "ambiguous"},
        {"1772352000", "epoch milliseconds"},
        {"202603010800", "ambiguous"},
        {"20260301080000", "ambiguous"},
        {"1.77235E+12", "write 2026-03-01"},
        {"1772352000000000", "out of range"},
        {"2026-02-29", "no such day"},
        {"0000-00-00", "no such day"},
        {"2026-03-01 24:00", "no such day or time"},
        {"2026-03-01 23:59:60", "no such day or time"},
        {"2026-03-01 08:00:00.0001", "finer than a millisecond"},
        {"0000-01-01 00:00+01", "out of range"},
        {"2026-03", "write"},
        {"2026-03/01", "write"},
        {"2026-03-01T", "write"},
        {"2026-03-0108:00", "write"},
        {"2026-03-01 08", "write"},
        {"2026-03-01 08:00 PM", "write"},
        {"2026-03-01 08:00 CST", "write"},
        {"2026-03-01 08:00+080", "write"},
        {"2026-03-01 08:00+19", "write"},
        {"", "write"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++)
        refuses(sidekey_text(cases[i][0]), TYPE(TIMESTAMP), cases[i][1]);
    refuses(sidekey_text("2026-03-01 08:00"), TYPE(DATE), "time of day");
    refuses(sidekey_integer(20260301), TYPE(DATE), "ambiguous");
    refuses(sidekey_double(2461100.5), TYPE(TIMESTAMP), "ambiguous");
}

static void the_calendar_agrees_with_libc(void **state)
{
    (void)state;
    for (int64_t day = SK_MIN_DATE; day <= SK_MAX_DATE; day += 11) {
        time_t seconds = day * 86400;
        struct tm expected;
        assert_non_null(gmtime_r(&seconds, &expected));
        sk_civil civil = sk_civil_of(day * SK_MS_PER_DAY);
        assert_int_equal(civil.year, expected.tm_year + 1900);
        assert_int_equal(civil.month, expected.tm_mon + 1);
        assert_int_equal(civil.day, expected.tm_mday);
        assert_true(sk_civil_is_valid(&civil));
        assert_int_equal(sk_days_of(civil.year, civil.month, civil.day), day);
    }
}

static void text_is_valid_utf8(void **state)
{
    (void)state;
    converts(sidekey_text(" 007 张伟 \xf4\x8f\xbf\xbf"), TYPE(TEXT), " 007 张伟 \xf4\x8f\xbf\xbf");
    converts(sidekey_text_n(NULL, 0), TYPE(TEXT), "");
    converts(sidekey_scaled(1250, 2), TYPE(TEXT), "12.50");
    converts(sidekey_text("\xff"), TYPE(BLOB), "\xff");
    static const char *const bad[] = {"\x80",
                                      "\xc0\xaf",
                                      "\xe0\x9f\xbf",
                                      "\xed\xa0\x80",
                                      "\xf4\x90\x80\x80",
                                      "\xf8\x88\x80\x80",
                                      "\xe5\xbc",
                                      "\xe5zz"};
    for (size_t i = 0; i < SK_COUNT(bad); i++)
        refuses(sidekey_text(bad[i]), TYPE(TEXT), "not valid UTF-8");

    for (size_t size = 1; size < 26; size++) {
        for (size_t at = 0; at < size; at++) {
            uint8_t text[26] = {0};
            text[at] = 0xff;
            assert_false(sk_is_utf8(sk_slice_of(text, size)));
        }
    }
}

static void malformed_values_are_errors(void **state)
{
    (void)state;
    refuses(sidekey_double(NAN), TYPE(DOUBLE), "NaN");
    refuses(sidekey_scaled(1, 39), TYPE(TEXT), "scale of 0 to 38");
    refuses(sidekey_scaled(1, -1), DECIMAL(0, 0), "scale of 0 to 38");
    refuses((sk_value){SIDEKEY_DECIMAL, {.decimal = {0, INT64_MIN, 0}}}, TYPE(INT), "38 digits");
    refuses((sk_value){SIDEKEY_BOOLEAN, {.integer = 2}}, TYPE(BOOLEAN), "0 or 1");
    refuses((sk_value){.kind = (sidekey_kind)12}, TYPE(TEXT), "no known kind");
    refuses(sidekey_blob(NULL, 3), TYPE(BLOB), "no data");
    refuses(sidekey_date(INT64_MAX), TYPE(TIMESTAMP), "out of range");
    refuses(sidekey_date(INT64_MIN), TYPE(DATE), "out of range");
    refuses(sidekey_timestamp(INT64_MIN), TYPE(DATE), "out of range");
    assert_prints(sidekey_scaled(1, 1000), "");
}

static void constants_lie_beside_values(void **state)
{
    (void)state;
    locates(sidekey_double(-2.5), TYPE(INT), SK_JUST_ABOVE, "-3");
    locates(sidekey_text("-2.5"), TYPE(INT), SK_JUST_BELOW, "-2");
    locates(sidekey_text("1e-999"), TYPE(INT), SK_JUST_ABOVE, "0");
    locates(sidekey_double(1e30), TYPE(INT), SK_JUST_ABOVE, "2147483647");
    locates(sidekey_double(-INFINITY), TYPE(SMALLINT), SK_JUST_BELOW, "-32768");
    locates(sidekey_double(0.5), TYPE(BOOLEAN), SK_JUST_ABOVE, "0");
    locates(sidekey_text("1.005"), DECIMAL(4, 2), SK_JUST_ABOVE, "1.00");
    locates(sidekey_integer(-100), DECIMAL(4, 2), SK_JUST_BELOW, "-99.99");
    locates(sidekey_text("1.000000000000000000000000000000000000001"), DECIMAL(0, 0), SK_JUST_ABOVE,
            "1");
    locates(sidekey_double(0.1), TYPE(REAL), SK_AT, "0.1");
    locates(sidekey_double(0.100000001), TYPE(REAL), SK_JUST_ABOVE, "0.1");
    locates(sidekey_double(1e39), TYPE(REAL), SK_JUST_ABOVE, "3.4028235e+38");
    locates(sidekey_integer(INT64_MAX), TYPE(DOUBLE), SK_JUST_BELOW, "9.223372036854776e+18");
    locates(sidekey_text("1969-12-31 12:00"), TYPE(DATE), SK_JUST_ABOVE, "1969-12-31");
    locates(sidekey_text("2026-03-01 08:00:00.0001"), TYPE(TIMESTAMP), SK_JUST_ABOVE,
            "2026-03-01 08:00:00");
    locates(sidekey_integer(INT64_MAX), TYPE(TIMESTAMP), SK_JUST_ABOVE, "9999-12-31 23:59:59.999");
    locates(sidekey_text("\xe5"), TYPE(TEXT), SK_AT, "\xe5");
}

static void a_place_orders_values_as_its_constant_does(void **state)
{
    (void)state;
    const sk_type types[] = {DECIMAL(0, 0), DECIMAL(3, 1), DECIMAL(38, 38), DECIMAL(38, 0)};
    uint64_t seed = 1;
    for (size_t i = 0; i < 40000; i++) {
        char buffer[SIDEKEY_FORMAT_SIZE];
        sk_type type = types[i % SK_COUNT(types)];
        sk_value constant = random_value(&seed, DECIMAL(0, 0)), near;
        sk_value value = random_value(&seed, type);
        sk_place place;
        sk_error err;
        assert_ok(sk_value_locate(&near, &place, buffer, &constant, type, &err), &err);
        int order = sk_value_compare(&value, &near);
        if (!order) order = (place == SK_JUST_BELOW) - (place == SK_JUST_ABOVE);
        assert_int_equal(order, sk_value_compare(&value, &constant));
    }
}

static void messages_show_every_byte(void **state)
{
    (void)state;
    char shown[SK_SHOWN_SIZE];
    sk_value value = sidekey_text("it's\n张\xc2\xa0\xe5\\");
    assert_string_equal(sk_value_shown(shown, &value), "'it''s\\x0A张\\xC2\\xA0\\xE5\\x5C'");
    const uint8_t zeros[100] = {0};
    value = sidekey_text_n((const char *)zeros, sizeof zeros);
    assert_non_null(strstr(sk_value_shown(shown, &value), "\\x00...'"));

    uint64_t seed = 1;
    sk_buf text = {0}, bytes = {0};
    for (int i = 0; i < 5000; i++) {
        uint64_t random = next_random(&seed);
        sk_buf_clear(&text);
        sk_buf_clear(&bytes);
        sk_escape(&text, sk_slice_of(&random, sizeof random));
        assert_true(sk_is_utf8(sk_buf_slice(&text)));
        sk_unescape(&bytes, sk_buf_slice(&text));
        assert_true(sk_slice_equal(sk_buf_slice(&bytes), sk_slice_of(&random, sizeof random)));
    }
    sk_buf_clear(&bytes);
    sk_unescape(&bytes, sk_slice_str("\\x4a\\xZZ\\x4"));
    assert_bytes(sk_buf_slice(&bytes), "J\\xZZ\\x4");
    sk_buf_free(&text);
    sk_buf_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_whole_and_in_range),
        cmocka_unit_test(booleans_have_a_few_spellings),
        cmocka_unit_test(decimals_take_their_columns_scale),
        cmocka_unit_test(only_reals_round),
        cmocka_unit_test(doubles_print_in_their_shortest_form),
        cmocka_unit_test(times_are_read_year_first),
        cmocka_unit_test(doubtful_times_are_refused),
        cmocka_unit_test(the_calendar_agrees_with_libc),
        cmocka_unit_test(text_is_valid_utf8),
        cmocka_unit_test(malformed_values_are_errors),
        cmocka_unit_test(constants_lie_beside_values),
        cmocka_unit_test(a_place_orders_values_as_its_constant_does),
        cmocka_unit_test(messages_show_every_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
