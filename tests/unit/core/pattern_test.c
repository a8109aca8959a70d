/* The encoding date('pattern', 'zone'). Expected texts and times are those of Java 17's
 * SimpleDateFormat. Zones come from the system's tzdata; for times to come they are made here, as
 * governments change the real ones. */
#include <stdio.h>

#include "core/codec.h"
#include "core/zone.h"
#include "values.h"

/* A TZif file with no transitions, and a rule. */
static sk_slice file_with_rule(sk_arena *arena, const char *rule)
{
    enum { BLOCK = 44 + 6 + 1 };
    const uint8_t block[BLOCK] = {'T', 'Z', 'i', 'f', '2', [39] = 1, [43] = 1};
    size_t size = 2 * BLOCK + strlen(rule) + 2;
    char *file = sk_arena_alloc(arena, size + 1);
    memcpy(file, block, BLOCK);
    memcpy(file + BLOCK, block, BLOCK);
    snprintf(file + 2 * BLOCK, size + 1 - 2 * BLOCK, "\n%s\n", rule);
    return sk_slice_of(file, size);
}

/* A name with a comma is a rule. */
static sk_status read_zone(sk_slice *tzif, sk_arena *arena, const char *zone, sk_error *err)
{
    enum { ROOM = 1 << 16 };
    if (strchr(zone, ',')) {
        *tzif = file_with_rule(arena, zone);
        return SIDEKEY_OK;
    }
    char path[100];
    snprintf(path, sizeof path, "/usr/share/zoneinfo/%s", zone);
    FILE *file = fopen(path, "rb");
    if (!file) return sk_fail(err, SIDEKEY_INVALID, "cannot open %s", path);
    uint8_t *bytes = sk_arena_alloc(arena, ROOM);
    *tzif = sk_slice_of(bytes, fread(bytes, 1, ROOM, file));
    fclose(file);
    return SIDEKEY_OK;
}

static sk_codec codec_of(sk_arena *arena, sk_type type, const char *pattern, const char *zone)
{
    sk_codec codec = {.type = type};
    sk_error err;
    assert_ok(sk_codec_set_pattern(&codec, arena, pattern, zone, read_zone, &err), &err);
    assert_ok(sk_codec_check(&codec, &err), &err);
    return codec;
}

/* NULL expects a bad value. */
static void reads(const sk_codec *codec, const char *text, const char *expected)
{
    sk_value value;
    assert_int_equal(sk_codec_decode(&value, codec, sk_slice_str(text)), expected != NULL);
    assert_prints(value, expected ? expected : "");
}

static void spells(const sk_codec *codec, const char *printed, const char *text)
{
    sk_buf out = {0};
    sk_error err;
    sk_value value = value_of(codec->type, printed);
    assert_ok(sk_codec_encode(&out, codec, &value, &err), &err);
    assert_bytes(sk_buf_slice(&out), text);
    if (sk_codec_width(codec)) assert_int_equal(out.size, sk_codec_width(codec));
    reads(codec, text, printed);
    sk_buf_free(&out);
}

static void patterns_write_what_java_writes(void **state)
{
    static const char *const cases[][3] = {
        {"yyyyMMddHHmmss", "Asia/Shanghai", "20260301160000"},
        {"yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "Asia/Kolkata", "2026-03-01T13:30:00.000+05:30"},
        {"yyyy-MM-dd'T'HH:mm:ssX", "UTC", "2026-03-01T08:00:00Z"},
        {"yyyy-MM-dd HH:mmX", "+08:00", "2026-03-01 16:00+08"},
        {"yyyy-MM-dd HH:mmXX", "America/St_Johns", "2026-03-01 04:30-0330"},
        {"yyyy-MM-dd HH:mm Z", "UTC", "2026-03-01 08:00 +0000"},
        {"d/M/yyyy H:m:s.S", "GMT-03:30", "1/3/2026 4:30:0.0"},
        {"yyyy-MM-dd H 'o''clock' ''", "America/New_York", "2026-03-01 3 o'clock '"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_codec codec = codec_of(*state, TYPE(TIMESTAMP), cases[i][0], cases[i][1]);
        spells(&codec, "2026-03-01 08:00:00", cases[i][2]);
    }
    sk_codec day = codec_of(*state, TYPE(DATE), "yyyy年MM月dd日", "Asia/Shanghai");
    spells(&day, "2026-03-01", "2026年03月01日");
}

static void local_times_resolve_as_in_java(void **state)
{
    static const char new_york[] = "EST5EDT,M3.2.0,M11.1.0";
    static const char lord_howe[] = "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0";
    static const char *const cases[][3] = {
        {"Asia/Shanghai", "1988-07-01 12:00", "1988-07-01 03:00:00"},
        {"America/Sao_Paulo", "2017-10-15 00:00", "2017-10-15 03:00:00"},
        {"Pacific/Apia", "2011-12-30 12:00", "2011-12-30 22:00:00"},
        {new_york, "2026-03-08 02:30", "2026-03-08 07:30:00"},
        {new_york, "2026-11-01 00:59", "2026-11-01 04:59:00"},
        {new_york, "2026-11-01 01:30", "2026-11-01 06:30:00"},
        {new_york, "2500-07-01 12:00", "2500-07-01 16:00:00"},
        {new_york, "9999-12-01 12:00", "9999-12-01 17:00:00"},
        {lord_howe, "2050-04-03 01:45", "2050-04-02 15:15:00"},
        {lord_howe, "2050-10-02 02:15", "2050-10-01 15:45:00"},
        {"IST-1GMT0,M10.5.0,M3.5.0/1", "2060-10-31 01:30", "2060-10-31 01:30:00"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_codec codec = codec_of(*state, TYPE(TIMESTAMP), "yyyy-MM-dd HH:mm", cases[i][0]);
        reads(&codec, cases[i][1], cases[i][2]);
    }
}

static void summer_time_may_last_all_year(void **state)
{
    sk_zone zone;
    sk_error err;
    assert_ok(sk_zone_parse(&zone, *state, file_with_rule(*state, "EST5EDT,0/0,J365/25"), &err),
              &err);
    for (int year = 1971; year < 3000; year++)
        for (int64_t hour = -6; hour <= 6; hour++)
            assert_int_equal(sk_zone_offset(&zone, (sk_days_of(year, 1, 1) * 24 + hour) * 3600000),
                             -4 * 3600000);
}

static void reading_is_strict(void **state)
{
    sk_codec codec = codec_of(*state, TYPE(TIMESTAMP), "yyyyMMdd", "UTC");
    static const char *const bad[] = {"",         "2026031",  "202603011",
                                      "20261301", "20260230", "2026-3-1"};
    for (size_t i = 0; i < SK_COUNT(bad); i++)
        reads(&codec, bad[i], NULL);
    codec = codec_of(*state, TYPE(TIMESTAMP), "yyyy-MM-dd HH:mmXXX", "Asia/Shanghai");
    reads(&codec, "2026-03-01 03:00-05:00", "2026-03-01 08:00:00");
}

static void a_time_that_would_change_is_refused(void **state)
{
    static const char *const cases[][4] = {
        {"yyyyMMdd", "UTC", "2026-03-01 08:00", "read it back as '2026-03-01 00:00:00'"},
        {"yyyyMMddHHmm", "America/New_York", "2024-11-03 05:30", "as '2024-11-03 06:30:00'"},
        {"yyyyMMddHHmmX", "Asia/Kolkata", "2026-03-01 08:00", "as '2026-03-01 08:30:00'"},
        {"yyyyMMddHH", "+08:00", "9999-12-31 20:00", "could not read it back"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        sk_codec codec = codec_of(*state, TYPE(TIMESTAMP), cases[i][0], cases[i][1]);
        sk_value value = value_of(codec.type, cases[i][2]);
        sk_buf out = {0};
        sk_error err;
        assert_invalid(sk_codec_encode(&out, &codec, &value, &err), &err, cases[i][3]);
        assert_int_equal(out.size, 0);
    }
}

static void unsupported_patterns_are_refused_by_name(void **state)
{
    static const char *const cases[][2] = {
        {"yyMMdd", "yy is not supported"},       {"YYYY-MM-dd", "YYYY is not supported"},
        {"dd MMM yyyy", "MMM is not supported"}, {"yyyy hh:mm", "hh is not supported"},
        {"yyyy-MM-ddTHH", "T is not supported"}, {"yyyy XXXX", "XXXX is not supported"},
        {"yyyy 'T", "quote is not closed"},      {"yyyyMd", "M would run into"},
        {"yyyy-mm-dd HH:mm", "m comes twice"},   {"", "no field"},
    };
    sk_codec codec = {.type = TYPE(DATE)};
    sk_error err;
    for (size_t i = 0; i < SK_COUNT(cases); i++)
        assert_invalid(sk_codec_set_pattern(&codec, *state, cases[i][0], "UTC", NULL, &err), &err,
                       cases[i][1]);
    assert_ok(sk_codec_set_pattern(&codec, *state, "yyyyMMddZ", "UTC", NULL, &err), &err);
    assert_invalid(sk_codec_check(&codec, &err), &err, "cannot hold DATE");
}

static void damaged_zone_files_are_refused(void **state)
{
    sk_slice whole = {0};
    sk_zone zone;
    sk_error err;
    assert_ok(read_zone(&whole, *state, "Asia/Shanghai", &err), &err);
    for (size_t size = 0; size < whole.size; size++) {
        sk_arena arena = {0};
        sk_slice part = sk_arena_copy(&arena, sk_slice_head(whole, size));
        assert_invalid(sk_zone_parse(&zone, &arena, part, &err), &err, "damaged");
        sk_arena_free(&arena);
    }
    sk_slice bad_rule = file_with_rule(*state, "EST5EDT,M13.2.0,M11.1.0");
    assert_invalid(sk_zone_parse(&zone, *state, bad_rule, &err), &err, "damaged");
}

static void only_falling_fixed_fields_claim_order(void **state)
{
    static const char *const unordered[] = {"dd/MM/yyyy", "yyyy-M-d", "yyyyMMddHHZ", "MMdd",
                                            "yyyydd"};
    for (size_t i = 0; i < SK_COUNT(unordered); i++) {
        sk_codec codec = codec_of(*state, TYPE(TIMESTAMP), unordered[i], "UTC");
        assert_int_equal(sk_codec_order(&codec), SK_UNORDERED);
    }
}

/* Walks across a change of the clocks. Each time that can be spelt must sort above the one before,
 * and be the floor of every time until the next. */
static void check_order_around(const sk_codec *codec, const char *change)
{
    enum { STEP = 5 * 60 * 1000 };
    sk_buf last = {0}, text = {0};
    sk_error err;
    int64_t middle = value_of(TYPE(TIMESTAMP), change).as.integer;
    assert_int_equal(sk_codec_order(codec), SK_ORDERED);
    for (int64_t at = middle - 3 * SK_MS_PER_DAY; at < middle + 2 * SK_MS_PER_DAY; at += STEP) {
        sk_value value = sidekey_timestamp(at);
        sk_buf_clear(&text);
        if (!sk_codec_encode(&text, codec, &value, &err)) {
            assert_true(sk_slice_compare(sk_buf_slice(&last), sk_buf_slice(&text)) < 0);
            sk_buf_clear(&last);
            sk_buf_add(&last, sk_buf_slice(&text));
        }
        sk_buf_clear(&text);
        value.as.integer += STEP - 1;
        assert_true(sk_codec_encode_floor(&text, codec, &value));
        if (last.size) assert_bytes(sk_buf_slice(&text), sk_buf_str(&last));
    }
    assert_true(last.size > 0);
    sk_buf_free(&last);
    sk_buf_free(&text);
}

static void order_holds_when_the_clocks_change(void **state)
{
    static const char *const changes[][2] = {
        {"America/New_York", "2024-03-10"},    {"America/New_York", "2024-11-03"},
        {"America/Sao_Paulo", "2017-10-15"},   {"America/Havana", "2023-11-05"},
        {"Pacific/Chatham", "2024-04-07"},     {"Pacific/Chatham", "2024-09-29"},
        {"Australia/Lord_Howe", "2024-04-07"}, {"Pacific/Apia", "2011-12-30"},
        {"Pacific/Kwajalein", "1969-10-01"},
    };
    for (size_t i = 0; i < SK_COUNT(changes); i++) {
        sk_codec days = codec_of(*state, TYPE(TIMESTAMP), "yyyyMMdd", changes[i][0]);
        sk_codec hours = codec_of(*state, TYPE(TIMESTAMP), "yyyy-MM-dd HH", changes[i][0]);
        check_order_around(&days, changes[i][1]);
        check_order_around(&hours, changes[i][1]);
    }
}

int main(void)
{
    sk_arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(patterns_write_what_java_writes, &arena),
        cmocka_unit_test_prestate(local_times_resolve_as_in_java, &arena),
        cmocka_unit_test_prestate(summer_time_may_last_all_year, &arena),
        cmocka_unit_test_prestate(reading_is_strict, &arena),
        cmocka_unit_test_prestate(a_time_that_would_change_is_refused, &arena),
        cmocka_unit_test_prestate(unsupported_patterns_are_refused_by_name, &arena),
        cmocka_unit_test_prestate(damaged_zone_files_are_refused, &arena),
        cmocka_unit_test_prestate(only_falling_fixed_fields_claim_order, &arena),
        cmocka_unit_test_prestate(order_holds_when_the_clocks_change, &arena),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sk_arena_free(&arena);
    return failed;
}
