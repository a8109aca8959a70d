/* What the tests of values and codecs share: types, seeded random values, and assertions. */
#ifndef TESTS_UNIT_CORE_VALUES_H
#define TESTS_UNIT_CORE_VALUES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "core/calendar.h"
#include "core/decimal.h"
#include "core/value.h"

#define TYPE(name) ((sk_type){.id = SK_##name})
#define DECIMAL(precision, scale) ((sk_type){SK_DECIMAL, precision, scale})

static inline void assert_bytes(sk_slice bytes, const char *expected)
{
    if (!sk_slice_equal(bytes, sk_slice_str(expected)))
        fail_msg("\"%.*s\" should be \"%s\"", SK_PRINT(bytes), expected);
}

static inline void assert_prints(sk_value value, const char *expected)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    assert_bytes(sidekey_format(buffer, &value), expected);
}

static inline void assert_ok(sk_status status, const sk_error *err)
{
    if (status) fail_msg("%s", err->message);
}

static inline void assert_invalid(sk_status status, const sk_error *err, const char *words)
{
    if (status != SIDEKEY_INVALID) fail_msg("status %d, and not a refusal with: %s", status, words);
    if (!strstr(err->message, words)) fail_msg("\"%s\" lacks \"%s\"", err->message, words);
}

static inline sk_value value_of(sk_type type, const char *text)
{
    sk_value value;
    if (!sk_value_parse(&value, sk_slice_str(text), type)) fail_msg("%s does not parse", text);
    return value;
}

/* SplitMix64. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline int64_t random_between(uint64_t *seed, int64_t least, int64_t most)
{
    return least + (int64_t)(next_random(seed) % (uint64_t)(most - least + 1));
}

/* Short numbers are as likely as long ones. */
static inline int64_t random_integer(uint64_t *seed)
{
    int64_t number = (int64_t)next_random(seed);
    return number >> next_random(seed) % 64;
}

static inline sk_decimal random_decimal(uint64_t *seed)
{
    sk_uint128 bits = (sk_uint128)next_random(seed) << 64;
    bits |= next_random(seed);
    sk_int128 digits = (sk_int128)bits % sk_pow10((int)random_between(seed, 0, 38));
    return sk_decimal_of(digits, (int)random_between(seed, 0, 38));
}

/* Half are of everyday size, and half have any bits but those of NaN. */
static inline double random_double(uint64_t *seed)
{
    uint64_t bits = next_random(seed);
    double number;
    memcpy(&number, &bits, sizeof number);
    if (bits % 2 && !isnan(number)) return number;
    number = (double)random_integer(seed);
    return number / (double)sk_pow10((int)random_between(seed, 0, 20));
}

/* Times are often whole seconds or days, as coarse encodings need them. */
static inline int64_t random_timestamp(uint64_t *seed)
{
    static const int64_t units[] = {1, 1000, SK_MS_PER_DAY};
    int64_t unit = units[next_random(seed) % SK_COUNT(units)];
    if (next_random(seed) % 2)
        return random_between(seed, -2000000000000, 4000000000000) / unit * unit;
    return random_between(seed, SK_MIN_TIMESTAMP, SK_MAX_TIMESTAMP) / unit * unit;
}

/* A canonical value: the nearest to a random one of the type's kind. */
static inline sk_value random_value(uint64_t *seed, sk_type type)
{
    static const char text[] = "aaab\0a\0\0zb a\x7f";
    sk_value any, value;
    switch (sk_type_kind(type)) {
    case SIDEKEY_BOOLEAN:
    case SIDEKEY_INTEGER: any = sidekey_integer(random_integer(seed)); break;
    case SIDEKEY_DOUBLE: any = sidekey_double(random_double(seed)); break;
    case SIDEKEY_DECIMAL:
        any = (sk_value){SIDEKEY_DECIMAL, {.decimal = random_decimal(seed)}};
        break;
    case SIDEKEY_DATE:
    case SIDEKEY_TIMESTAMP: any = sidekey_timestamp(random_timestamp(seed)); break;
    default: {
        size_t start = next_random(seed) % 9;
        any = sidekey_text_n(text + start, next_random(seed) % 5);
    }
    }
    char unused[SIDEKEY_FORMAT_SIZE];
    sk_place place;
    sk_error err;
    assert_ok(sk_value_locate(&value, &place, unused, &any, type, &err), &err);
    return value;
}

#endif
