/* Encodings: their bytes, and their claims of width and order. Date patterns are in
 * pattern_test.c. */
#include <stdlib.h>

#include "core/codec.h"
#include "values.h"

#define CODEC(type, name) ((sk_codec){type, SK_ENCODING_##name, 0, NULL})
#define PADDED(type, width) ((sk_codec){type, SK_ENCODING_PADDED, width, NULL})

/* The bytes last until the test ends. */
static sk_slice from_hex(sk_arena *arena, const char *hex)
{
    size_t size = strlen(hex) / 2;
    uint8_t *bytes = sk_arena_alloc(arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return sk_slice_of(bytes, size);
}

/* NULL expects a bad value. */
static void reads(sk_codec codec, sk_slice bytes, const char *expected)
{
    sk_value value;
    assert_int_equal(sk_codec_decode(&value, &codec, bytes), expected != NULL);
    assert_int_equal(value.kind, expected ? sk_type_kind(codec.type) : SIDEKEY_NULL);
    assert_prints(value, expected ? expected : "");
}

static void spells(sk_codec codec, const char *printed, sk_slice bytes)
{
    sk_buf out = {0};
    sk_error err;
    sk_value value = value_of(codec.type, printed);
    assert_ok(sk_codec_encode(&out, &codec, &value, &err), &err);
    if (!sk_slice_equal(sk_buf_slice(&out), bytes)) fail_msg("%s has other bytes", printed);
    reads(codec, bytes, printed);
    sk_buf_free(&out);
}

static void cannot_spell(sk_codec codec, const char *printed, const char *words)
{
    sk_buf out = {0};
    sk_error err;
    sk_value value = value_of(codec.type, printed);
    assert_invalid(sk_codec_encode(&out, &codec, &value, &err), &err, words);
    assert_int_equal(out.size, 0);
    sk_buf_free(&out);
}

/* From Bytes.toBytes in HBase 2.6.4, and the PDataType classes of Phoenix 5.2.1. */
static void bytes_are_those_of_hbase_and_phoenix(void **state)
{
    const struct {
        sk_type type;
        const char *value, *binary, *phoenix;
    } cases[] = {
        {TYPE(TEXT), "张a", "e5bca061", "e5bca061"},
        {TYPE(BOOLEAN), "1", "ff", "01"},
        {TYPE(BOOLEAN), "0", "00", "00"},
        {TYPE(SMALLINT), "-2", "fffe", "7ffe"},
        {TYPE(SMALLINT), "32767", "7fff", "ffff"},
        {TYPE(INT), "-2", "fffffffe", "7ffffffe"},
        {TYPE(INT), "7", "00000007", "80000007"},
        {TYPE(BIGINT), "-9223372036854775808", "8000000000000000", "0000000000000000"},
        {TYPE(BIGINT), "113", "0000000000000071", "8000000000000071"},
        {TYPE(REAL), "0.1", "3dcccccd", "bdccccce"},
        {TYPE(REAL), "-2.5", "c0200000", "3fe00000"},
        {TYPE(DOUBLE), "0.0", "0000000000000000", "8000000000000001"},
        {TYPE(DOUBLE), "0.1", "3fb999999999999a", "bfb999999999999b"},
        {TYPE(DOUBLE), "-2.5", "c004000000000000", "3ffc000000000000"},
        {TYPE(DOUBLE), "-Inf", "fff0000000000000", "0010000000000000"},
        {DECIMAL(12, 2), "12.50", "0000000204e2", "c10d33"},
        {DECIMAL(0, 0), "0", "0000000000", "80"},
        {DECIMAL(0, 0), "-12.5", "0000000183", "3e593366"},
        {DECIMAL(0, 0), "1.27", "000000027f", "c1021c"},
        {DECIMAL(0, 0), "1.28", "000000020080", "c1021d"},
        {DECIMAL(0, 0), "-1.28", "0000000280", "3e644966"},
        {DECIMAL(0, 0), "-1.29", "00000002ff7f", "3e644866"},
        {DECIMAL(0, 0), "100", "0000000064", "c202"},
        {DECIMAL(0, 0), "0.001", "0000000301", "bf0b"},
        {DECIMAL(0, 0), "-0.00000000000000000000000000000000000001", "00000026ff", "516466"},
        {DECIMAL(0, 0), "99999999999999999999999999999999999999",
         "000000004b3b4ca85a86c47a098a223fffffffff", "d364646464646464646464646464646464646464"},
        {DECIMAL(0, 0), "-99999999999999999999999999999999999999",
         "00000000b4c4b357a5793b85f675ddc000000001", "2c0202020202020202020202020202020202020266"},
        {DECIMAL(0, 0), "-9999999999999999999999999999999999999.9",
         "00000001b4c4b357a5793b85f675ddc000000001", "2c5c0202020202020202020202020202020202020b"},
        {TYPE(DATE), "2026-03-01", "0000019ca6b1dc00", "8000019ca6b1dc00"},
        {TYPE(DATE), "1969-12-31", "fffffffffad9a400", "7ffffffffad9a400"},
        {TYPE(TIMESTAMP), "2026-03-01 08:00:00.123", "0000019ca869507b",
         "8000019ca869507b00000000"},
        {TYPE(TIMESTAMP), "1969-12-31 23:59:59.999", "ffffffffffffffff",
         "7fffffffffffffff00000000"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        spells(CODEC(cases[i].type, BINARY), cases[i].value, from_hex(*state, cases[i].binary));
        spells(CODEC(cases[i].type, PHOENIX), cases[i].value, from_hex(*state, cases[i].phoenix));
    }
}

static void other_writers_bytes_are_read_or_reported(void **state)
{
    const struct {
        sk_codec codec;
        const char *hex, *value;
    } cases[] = {
        {CODEC(TYPE(TEXT), BINARY), "d5c5", NULL},
        {CODEC(TYPE(BOOLEAN), BINARY), "02", "1"},
        {CODEC(TYPE(BIGINT), BINARY), "313133", NULL},
        {CODEC(TYPE(BIGINT), BINARY), "", NULL},
        {CODEC(TYPE(DOUBLE), BINARY), "7ff8000000000000", NULL},
        {CODEC(TYPE(REAL), BINARY), "7fc00000", NULL},
        {CODEC(TYPE(DATE), BINARY), "0000019ca869507b", NULL},
        {CODEC(TYPE(TIMESTAMP), BINARY), "7fffffffffffffff", NULL},
        {CODEC(DECIMAL(12, 2), BINARY), "000000017d", "12.50"},
        {CODEC(DECIMAL(12, 2), BINARY), "fffffffd01", "1000.00"},
        {CODEC(DECIMAL(12, 2), BINARY), "00000033fbfda889b6606bfe0aa683b1e5225f24000000000000",
         "-1.50"},
        {CODEC(DECIMAL(12, 2), BINARY), "0000000301", NULL},
        {CODEC(DECIMAL(0, 0), BINARY), "ffffffda01", NULL},
        {CODEC(DECIMAL(0, 0), BINARY), "8000000001", NULL},
        {CODEC(DECIMAL(0, 0), BINARY), "00000002", NULL},
        {CODEC(DECIMAL(0, 0), PHOENIX), "d402", NULL},
        {CODEC(DECIMAL(0, 0), PHOENIX), "3132", NULL},
        {CODEC(TYPE(TIMESTAMP), PHOENIX), "8000019ca869507b", "2026-03-01 08:00:00.123"},
        {CODEC(TYPE(TIMESTAMP), PHOENIX), "8000019ca869507b0754d4c0", "2026-03-01 08:00:00.123"},
        {CODEC(TYPE(TIMESTAMP), PHOENIX), "8000019ca869507b0006f540", NULL},
        {CODEC(TYPE(TIMESTAMP), EPOCH_SECONDS), "ffffffff", "1969-12-31 23:59:59"},
        {CODEC(TYPE(TIMESTAMP), EPOCH_SECONDS), "0000019ca869507b", NULL},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++)
        reads(cases[i].codec, from_hex(*state, cases[i].hex), cases[i].value);

    sk_value value;
    assert_true(sk_codec_decode(&value, &CODEC(TYPE(REAL), BINARY), from_hex(*state, "80000000")));
    assert_false(signbit(value.as.real));
    assert_true(sk_codec_decode(&value, &CODEC(TYPE(TEXT), PHOENIX), sk_slice_str("")));
    assert_true(sk_is_null(&value));
}

static void the_other_encodings_spell_what_they_can(void **state)
{
    spells(CODEC(TYPE(BOOLEAN), TEXT), "1", sk_slice_str("true"));
    spells(CODEC(TYPE(DOUBLE), TEXT), "-Inf", sk_slice_str("-Infinity"));
    spells(CODEC(DECIMAL(12, 2), TEXT), "12.50", sk_slice_str("12.50"));
    reads(CODEC(TYPE(DOUBLE), TEXT), sk_slice_str("1.0E10"), "10000000000.0");
    reads(CODEC(TYPE(INT), TEXT), sk_slice_str("n/a"), NULL);

    sk_codec seconds = CODEC(TYPE(TIMESTAMP), EPOCH_SECONDS);
    spells(seconds, "1970-01-01 00:01:00", from_hex(*state, "000000000000003c"));
    cannot_spell(seconds, "2026-03-01 08:00:00.5", "no milliseconds");
    cannot_spell(CODEC(TYPE(TEXT), PHOENIX), "", "empty value as NULL");

    spells(PADDED(TYPE(BIGINT), 20), "42", sk_slice_str("00000000000000000042"));
    spells(PADDED(TYPE(TIMESTAMP), 13), "2026-03-01 08:00:00", sk_slice_str("1772352000000"));
    cannot_spell(PADDED(TYPE(INT), 3), "1000", "cannot store 1000: encoding padded(3) has too few");
    cannot_spell(PADDED(TYPE(INT), 3), "-1", "no negative");
    reads(PADDED(TYPE(INT), 3), sk_slice_str("42"), NULL);
    reads(PADDED(TYPE(INT), 3), sk_slice_str("-42"), NULL);
    reads(PADDED(TYPE(SMALLINT), 5), sk_slice_str("65537"), NULL);
    reads(PADDED(TYPE(BIGINT), 20), sk_slice_str("18446744073709551617"), NULL);
}

static void an_encoding_must_suit_its_type(void **state)
{
    (void)state;
    sk_error err;
    assert_invalid(sk_codec_check(&CODEC(TYPE(INT), EPOCH_SECONDS), &err), &err,
                   "epoch_seconds cannot hold INT");
    assert_invalid(sk_codec_check(&CODEC(TYPE(TEXT), DATE), &err), &err, "date cannot hold TEXT");
    assert_invalid(sk_codec_check(&PADDED(TYPE(DOUBLE), 9), &err), &err, "cannot hold DOUBLE");
    assert_invalid(sk_codec_check(&PADDED(TYPE(INT), 0), &err), &err, "width");
    assert_invalid(sk_codec_check(&PADDED(TYPE(TIMESTAMP), 10), &err), &err, "13 digits");
}

static int sign(int number)
{
    return (number > 0) - (number < 0);
}

static bool is_negative(sk_slice bytes)
{
    return bytes.size && bytes.data[0] >= 0x80;
}

static void check_order(sk_byte_order claim, const sk_value values[2], const sk_buf bytes[2])
{
    sk_slice a = sk_buf_slice(&bytes[0]), b = sk_buf_slice(&bytes[1]);
    int order = sign(sk_slice_compare(a, b));
    if (claim == SK_ORDERED_BY_SIGN && is_negative(a) != is_negative(b)) order = -order;
    if (claim != SK_UNORDERED) assert_int_equal(order, sign(sk_value_compare(values, values + 1)));
}

/* Draws values until one can be spelt. */
static void draw(sk_value *value, sk_buf *bytes, const sk_codec *codec, uint64_t *seed)
{
    sk_error err;
    sk_value back;
    sk_buf_clear(bytes);
    do
        *value = random_value(seed, codec->type);
    while (sk_codec_encode(bytes, codec, value, &err));
    assert_true(sk_codec_decode(&back, codec, sk_buf_slice(bytes)));
    assert_int_equal(back.kind, value->kind);
    assert_int_equal(sk_value_compare(&back, value), 0);
    if (back.kind == SIDEKEY_DECIMAL)
        assert_int_equal(back.as.decimal.scale, value->as.decimal.scale);
    if (sk_codec_width(codec)) assert_int_equal(bytes->size, sk_codec_width(codec));
}

/* Whatever a few changed bytes decode to must be canonical. */
static void check_damaged(const sk_codec *codec, sk_buf *bytes, uint64_t *seed)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_value value, canonical;
    sk_error err;
    if (!bytes->size) return;
    uint64_t random = next_random(seed);
    bytes->data[random % bytes->size] = (uint8_t)(random >> 56);
    if (!sk_codec_decode(&value, codec, sk_buf_slice(bytes))) return;
    assert_ok(sk_value_convert(&canonical, buffer, &value, codec->type, &err), &err);
    assert_int_equal(sk_value_compare(&canonical, &value), 0);
}

static void check_codec(const sk_codec *codec, uint64_t *seed)
{
    sk_value values[2];
    sk_buf bytes[2] = {{0}};
    for (int i = 0; i < 2000; i++) {
        draw(&values[0], &bytes[0], codec, seed);
        draw(&values[1], &bytes[1], codec, seed);
        check_order(sk_codec_order(codec), values, bytes);
        check_damaged(codec, &bytes[0], seed);
    }
    sk_buf_free(&bytes[0]);
    sk_buf_free(&bytes[1]);
}

static void every_codec_keeps_its_claims(void **state)
{
    (void)state;
    const sk_type types[] = {TYPE(TEXT),     TYPE(BLOB),     TYPE(BOOLEAN),  TYPE(SMALLINT),
                             TYPE(INT),      TYPE(BIGINT),   TYPE(REAL),     TYPE(DOUBLE),
                             DECIMAL(0, 0),  DECIMAL(12, 2), DECIMAL(38, 7), TYPE(DATE),
                             TYPE(TIMESTAMP)};
    uint64_t seed = 1;
    size_t checked = 0;
    for (sk_encoding encoding = SK_ENCODING_BINARY; encoding < SK_ENCODING_DATE; encoding++) {
        for (size_t i = 0; i < SK_COUNT(types); i++) {
            sk_codec codec = {types[i], encoding, 15, NULL};
            sk_error err;
            if (sk_codec_check(&codec, &err)) continue;
            check_codec(&codec, &seed);
            checked++;
        }
    }
    assert_int_equal(checked, 3 * SK_COUNT(types) + 2 + 4);
}

static void a_floor_is_the_last_value_that_can_be_spelt(void **state)
{
    (void)state;
    sk_buf out = {0};
    sk_value value = sidekey_integer(1000);
    assert_false(sk_codec_encode_floor(&out, &PADDED(TYPE(INT), 3), &value));
    assert_int_equal(out.size, 0);
    sk_codec seconds = CODEC(TYPE(TIMESTAMP), EPOCH_SECONDS);
    value = sidekey_timestamp(-1);
    assert_true(sk_codec_encode_floor(&out, &seconds, &value));
    reads(seconds, sk_buf_slice(&out), "1969-12-31 23:59:59");
    sk_buf_free(&out);
}

int main(void)
{
    sk_arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(bytes_are_those_of_hbase_and_phoenix, &arena),
        cmocka_unit_test_prestate(other_writers_bytes_are_read_or_reported, &arena),
        cmocka_unit_test_prestate(the_other_encodings_spell_what_they_can, &arena),
        cmocka_unit_test(an_encoding_must_suit_its_type),
        cmocka_unit_test(every_codec_keeps_its_claims),
        cmocka_unit_test(a_floor_is_the_last_value_that_can_be_spelt),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sk_arena_free(&arena);
    return failed;
}
