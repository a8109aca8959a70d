/* The types under test, and their values: few, so that they collide, and awkward. */
#include "property.h"

/* Longer than the part of a value that an index key holds, or about that long. */
#define P50 "pppppppppppppppppppppppppppppppppppppppppppppppppp"
#define P250 P50 P50 P50 P50 P50
#define FF25 "ffffffffffffffffffffffffffffffffffffffffffffffffff"
#define FF300 FF25 FF25 FF25 FF25 FF25 FF25 FF25 FF25 FF25 FF25 FF25 FF25
#define ZERO25 "00000000000000000000000000000000000000000000000000"
#define ZERO150 ZERO25 ZERO25 ZERO25 ZERO25 ZERO25 ZERO25

const sample NULL_SAMPLE = {0, "NULL"};

static const sample TEXTS[] = {
    {0, "'a'"},
    {0, "'aa'"},
    {0, "'aaa'"},
    {0, "'aaab'"},
    {0, "'A'"},
    {0, "'Ab '"},
    {0, "'b'"},
    {0, "'a%'"},
    {0, "'a_c'"},
    {0, "'it''s'"},
    {0, "'1' ~ 1"},
    {0, "'10' ~ 10"},
    {0, "'2.5' ~ 2.5"},
    {0, "'张'"},
    {0, "'张伟'"},
    {0, "'张三'"},
    {0, "'\xf4\x8f\xbf\xbf'"},
    {0, "CAST(x'00' AS TEXT)"},
    {0, "CAST(x'6100' AS TEXT)"},
    {0, "CAST(x'610062' AS TEXT)"},
    {0, "CAST(x'6101' AS TEXT)"},
    {0, "'" P250 "'"},
    {0, "'" P250 "pppp'"},
    {0, "'" P250 "ppppp'"},
    {0, "'" P250 "pppppp'"},
    {0, "'" P250 "pppp张伟'"},
    {0, "'" P250 P50 "'"},
    {0, "'" P250 P50 "a'"},
    {0, "'" P250 P50 "b'"},
    {0, "'" P250 P250 P250 "'"},
    {1, "''"},
};

static const sample BLOBS[] = {
    {0, "x'00'"},
    {0, "x'0000'"},
    {0, "x'0001'"},
    {0, "x'00ff'"},
    {0, "x'01'"},
    {0, "x'61' ~ 'a'"},
    {0, "x'6100'"},
    {0, "x'6162' ~ 'ab'"},
    {0, "x'61ff'"},
    {0, "x'e5bca0' ~ '张'"},
    {0, "x'80'"},
    {0, "x'feff'"},
    {0, "x'ff'"},
    {0, "x'ff00'"},
    {0, "x'ffff'"},
    {0, "x'" ZERO150 "'"},
    {0, "x'" ZERO150 "01'"},
    {0, "x'" ZERO150 ZERO150 "'"},
    {0, "x'" FF300 "'"},
    {0, "x'" FF300 "00'"},
    {0, "x'" FF300 "ff'"},
    {1, "x'' ~ ''"},
};

static const sample BOOLEANS[] = {
    {0, "0 ~ FALSE ~ 0.0"}, {0, "1 ~ TRUE ~ '1'"}, {UNSTORABLE, "2"},
    {UNSTORABLE, "-1"},     {UNSTORABLE, "0.5"},
};

static const sample INTEGERS[] = {
    {0, "0 ~ -0.0"},
    {0, "1 ~ 1.0"},
    {0, "2 ~ '2'"},
    {0, "5"},
    {0, "13"},
    {0, "255"},
    {0, "256 ~ 2.56e2"},
    {0, "32767"},
    {1, "-1 ~ '-1'"},
    {1, "-2 ~ -2.0"},
    {1, "-256"},
    {1, "-32768"},
    {2, "32768"},
    {2, "2147483647"},
    {2, "-2147483648"},
    {3, "4294967296"},
    {3, "9007199254740993"},
    {3, "9223372036854775807"},
    {3, "-9223372036854775808"},
    {UNSTORABLE, "2.5 ~ '2.5'"},
    {UNSTORABLE, "-0.5"},
    {UNSTORABLE, "9007199254740992.0"},
    {UNSTORABLE, "1e30"},
    {UNSTORABLE, "-1e30"},
};

static const sample DOUBLES[] = {
    {0, "0.0 ~ 0 ~ -0.0"},
    {0, "0.1 ~ '0.1'"},
    {0, "-0.1"},
    {0, "1.0 ~ 1"},
    {0, "2.5"},
    {0, "-2.5"},
    {0, "13.0 ~ 13"},
    {0, "16777216.0"},
    {0, "1e20"},
    {0, "-1e-20"},
    {0, "1e999"},
    {0, "-1e999"},
    {1, "0.3"},
    {1, "0.30000000000000004"},
    {1, "0.10000000001"},
    {1, "9007199254740992.0"},
    {1, "16777217.0 ~ 16777217"},
    {1, "1e300"},
    {UNSTORABLE, "9007199254740993"},
};

static const sample PRICES[] = {
    {0, "'0.00' ~ 0 ~ '-0.0'"},
    {0, "'0.01' ~ 0.01 ~ '1e-2'"},
    {0, "'-0.01' ~ -0.01"},
    {0, "'0.10' ~ 0.1"},
    {0, "'1.00' ~ 1 ~ 1.0"},
    {0, "'2.00' ~ 2"},
    {0, "'9.99' ~ 9.99"},
    {0, "'10.00' ~ 10 ~ '10'"},
    {0, "'12.50' ~ 12.5 ~ '12.500'"},
    {0, "'100.00' ~ 1e2"},
    {0, "'-2.00' ~ -2"},
    {0, "'-10.00' ~ -10.0"},
    {0, "'-12.50' ~ -12.5"},
    {0, "'9999999999.99' ~ 9999999999.99"},
    {0, "'-9999999999.99' ~ -9999999999.99"},
    {1, "'100000000000000000000.00' ~ 1e20"},
    {1, "'12345678901234567890.12' ~ 12345678901234567890.12"},
    {1, "'12345678901234567890.13' ~ 12345678901234567890.13"},
    {1, "'-12345678901234567890.12' ~ -12345678901234567890.12"},
    {1, "'999999999999999999999999999999999999.99' ~ 999999999999999999999999999999999999.99"},
    {1, "'-999999999999999999999999999999999999.99'"},
    {UNSTORABLE, "'12.505' ~ 12.505"},
    {UNSTORABLE, "'-0.005' ~ -0.005"},
    {UNSTORABLE, "'12.5000000000000000000000000000000000000001' ~ "
                 "12.5000000000000000000000000000000000000001"},
    {UNSTORABLE, "'10000000000000000000000000000000000000000' ~ 1e40"},
};

static const sample DECIMALS[] = {
    {0, "'0' ~ 0.0 ~ '0.00'"},
    {0, "'1' ~ 1"},
    {0, "'1.5' ~ '1.50' ~ 1.5"},
    {0, "'1.55'"},
    {0, "'10' ~ '1e1'"},
    {0, "'12.5' ~ 12.50"},
    {0, "'100'"},
    {0, "'-1' ~ -1"},
    {0, "'-1.5'"},
    {0, "'-1.55' ~ -1.55"},
    {0, "'-100'"},
    {0, "'0.00000000000000000000000000000000000001' ~ 1e-38"},
    {0, "'1.0000000000000000000000000000000000001' ~ 1.0000000000000000000000000000000000001"},
    {0, "'99999999999999999999999999999999999999' ~ 99999999999999999999999999999999999999"},
    {0, "'-99999999999999999999999999999999999999'"},
    {UNSTORABLE, "'0.0000000000000000000000000000000000000001' ~ 1e-40"},
};

static const sample DATES[] = {
    {0, "'2026-03-01' ~ '2026-03-01 00:00:00' ~ '2026-03-01T08:00:00+08:00'"},
    {0, "'2026-02-28'"},
    {0, "'2026-03-02'"},
    {0, "'2024-02-29'"},
    {0, "'1970-01-01'"},
    {0, "'1969-12-31'"},
    {0, "'1900-01-01'"},
    {1, "'0000-01-01'"},
    {1, "'9999-12-31'"},
    {UNSTORABLE, "'2026-03-01 12:00:00' ~ '2026-03-01T12:00Z'"},
    {UNSTORABLE, "'1969-12-31 23:59:59.999'"},
};

static const sample TIMESTAMPS[] = {
    {0, "'2026-03-01 00:00:00' ~ '2026-03-01'"},
    {0, "'2026-03-01 08:00:00' ~ '2026-03-01T16:00:00+08:00' ~ 1772352000000"},
    {0, "'2026-03-01 08:00:01' ~ '2026-03-01T08:00:01.000Z'"},
    {0, "'2026-02-28 23:59:59'"},
    {0, "'2038-01-19 03:14:08'"},
    {0, "'1970-01-01 00:00:00'"},
    {1, "'1969-12-31 23:59:59'"},
    {2, "'0000-01-01 00:00:00' ~ -62167219200000"},
    {3, "'2026-03-01 08:00:00.001'"},
    {3, "'2026-03-01 08:00:00.500' ~ '2026-03-01T08:00:00.5'"},
    {3, "'1969-12-31 23:59:59.999'"},
    {3, "'9999-12-31 23:59:59.999'"},
    {UNSTORABLE, "'2026-03-01 08:00:00.0005'"},
};

static const sample JSON[] = {
    {0, "'{\"address\": {\"city\": \"北京\"}, \"n\": 5, \"tags\": [\"a\", \"b\"]}'"},
    {0, "'{\"address\": {\"city\": \"\\u5317\\u4eac\"}, \"n\": -2, \"tags\": [\"aa\"]}'"},
    {0, "'{\"address\": {\"city\": \"\"}, \"n\": 9007199254740993, \"tags\": []}'"},
    {0, "'{\"address\": {\"city\": null}, \"n\": 0, \"tags\": [10, \"a\"]}'"},
    {0, "'{\"n\": 5, \"address\": {\"zip\": 1, \"city\": \"" P250 P50 "a\"}}'"},
    {0, "'{\"address\": {\"city\": \"" P250 P50 "b\"}, \"n\": 13}'"},
    {0, "'{\"address\": \"a\"}'"},
    {0, "'[1, 2]'"},
    {0, "'{\"n\": 5'"},
};

#define SAMPLES(array) array, SK_COUNT(array)

static const family TEXT = {SIDEKEY_TEXT, "TEXT", SAMPLES(TEXTS)};
static const family BLOB = {SIDEKEY_BLOB, "BLOB", SAMPLES(BLOBS)};
static const family BOOLEAN = {SIDEKEY_BOOLEAN, "INT", SAMPLES(BOOLEANS)};
static const family INTEGER = {SIDEKEY_INTEGER, "INT", SAMPLES(INTEGERS)};
static const family DOUBLE = {SIDEKEY_DOUBLE, "REAL", SAMPLES(DOUBLES)};
static const family PRICE = {SIDEKEY_DECIMAL, "TEXT COLLATE exact", SAMPLES(PRICES)};
static const family DECIMAL = {SIDEKEY_DECIMAL, "TEXT COLLATE exact", SAMPLES(DECIMALS)};
static const family DATE = {SIDEKEY_DATE, "TEXT", SAMPLES(DATES)};
static const family TIMESTAMP = {SIDEKEY_TIMESTAMP, "TEXT", SAMPLES(TIMESTAMPS)};
static const family DOCUMENT = {SIDEKEY_TEXT, "TEXT", SAMPLES(JSON)};

const type DOCUMENT_TYPE = {"TEXT", "binary", &DOCUMENT, 0};

static const type TYPES[] = {
    {"TEXT", "binary", &TEXT, 1},
    {"TEXT", "text", &TEXT, 1},
    {"TEXT", "phoenix", &TEXT, 0},
    {"BLOB", "binary", &BLOB, 1},
    {"BLOB", "phoenix", &BLOB, 0},
    {"BOOLEAN", "binary", &BOOLEAN, 0},
    {"BOOLEAN", "text", &BOOLEAN, 0},
    {"BOOLEAN", "phoenix", &BOOLEAN, 0},
    {"SMALLINT", "binary", &INTEGER, 1},
    {"SMALLINT", "phoenix", &INTEGER, 1},
    {"SMALLINT", "padded(5)", &INTEGER, 0},
    {"INT", "binary", &INTEGER, 2},
    {"INT", "text", &INTEGER, 2},
    {"INT", "phoenix", &INTEGER, 2},
    {"BIGINT", "binary", &INTEGER, 3},
    {"BIGINT", "text", &INTEGER, 3},
    {"BIGINT", "phoenix", &INTEGER, 3},
    {"BIGINT", "padded(20)", &INTEGER, 0},
    {"REAL", "binary", &DOUBLE, 0},
    {"REAL", "text", &DOUBLE, 0},
    {"REAL", "phoenix", &DOUBLE, 0},
    {"DOUBLE", "binary", &DOUBLE, 1},
    {"DOUBLE", "text", &DOUBLE, 1},
    {"DOUBLE", "phoenix", &DOUBLE, 1},
    {"DECIMAL(12,2)", "binary", &PRICE, 0},
    {"DECIMAL(12,2)", "text", &PRICE, 0},
    {"DECIMAL(38,2)", "binary", &PRICE, 1},
    {"DECIMAL(38,2)", "phoenix", &PRICE, 1},
    {"DECIMAL", "binary", &DECIMAL, 0},
    {"DECIMAL", "text", &DECIMAL, 0},
    {"DECIMAL", "phoenix", &DECIMAL, 0},
    {"DATE", "binary", &DATE, 1},
    {"DATE", "text", &DATE, 1},
    {"DATE", "phoenix", &DATE, 1},
    {"DATE", "epoch_seconds", &DATE, 1},
    {"DATE", "date('dd/MM/yyyy')", &DATE, 0},
    {"TIMESTAMP", "binary", &TIMESTAMP, 3},
    {"TIMESTAMP", "text", &TIMESTAMP, 3},
    {"TIMESTAMP", "phoenix", &TIMESTAMP, 3},
    {"TIMESTAMP", "epoch_seconds", &TIMESTAMP, 2},
    {"TIMESTAMP", "padded(13)", &TIMESTAMP, 0},
    {"TIMESTAMP", "date('yyyyMMddHHmmss', '+08:00')", &TIMESTAMP, 1},
};

/* Text has the most ways to go wrong, so it comes up more often than its share. */
const type *any_type(world *w)
{
    return chance(w, 25) ? &TYPES[below(w, 5)] : &PICK(w, TYPES);
}

const type *type_named(const char *name)
{
    const type *found = TYPES;
    while (strcmp(found->name, name) != 0)
        found++;
    return found;
}

/* ---- Spellings ------------------------------------------------------------------------------- */

static const char *first_spelling(world *w, const char *spellings)
{
    const char *end = strstr(spellings, " ~ ");
    return end ? format(w, "%.*s", (int)(end - spellings), spellings) : spellings;
}

const char *native_literal(world *w, sample value)
{
    return first_spelling(w, value.spellings);
}

const char *any_literal(world *w, sample value)
{
    const char *at = value.spellings;
    while (strstr(at, " ~ ") && chance(w, 50))
        at = strstr(at, " ~ ") + 3;
    return first_spelling(w, at);
}

static sidekey_value typed_decimal(const char *literal)
{
    __extension__ __int128 digits = 0;
    for (const char *at = literal; *at; at++)
        if (*at >= '0' && *at <= '9') digits = digits * 10 + (*at - '0');
    if (strchr(literal, '-')) digits = -digits;
    const char *point = strchr(literal, '.');
    int32_t scale = point ? (int32_t)strlen(point) - 2 : 0;
    return (sidekey_value){SIDEKEY_DECIMAL,
                           {.decimal = {(uint64_t)digits, (int64_t)(digits >> 64), scale}}};
}

/* The value in its column's own kind. */
static sidekey_value typed_value(world *w, sidekey_kind kind, const char *literal)
{
    if (kind == SIDEKEY_DECIMAL) return typed_decimal(literal);
    if (kind == SIDEKEY_DATE) literal = format(w, "unixepoch(%s) / 86400", literal);
    if (kind == SIDEKEY_TIMESTAMP)
        literal =
            format(w, "unixepoch(substr(%s, 1, 19)) * 1000 + substr(%s, 21)", literal, literal);
    sidekey_value value = evaluate(w, literal);
    if (value.kind == SIDEKEY_INTEGER && kind != SIDEKEY_DOUBLE) value.kind = kind;
    return value;
}

sidekey_value api_value(world *w, const column *of, sample value)
{
    sidekey_kind kind = of->type->family->kind;
    if (strcmp(value.spellings, "NULL") == 0) return sidekey_null();
    if (value.tier != UNSTORABLE && chance(w, 50))
        return typed_value(w, kind, native_literal(w, value));
    const char *literal = any_literal(w, value);
    bool too_long_for_double = kind == SIDEKEY_DECIMAL && strlen(literal) > 15;
    return evaluate(w, too_long_for_double ? native_literal(w, value) : literal);
}

const char *constant(world *w, const column *of, sample value)
{
    if (w->postgres) return postgres_constant(w, of, value);
    if (chance(w, 25)) return parameter(w, api_value(w, of, value), native_literal(w, value));
    return either(w, any_literal(w, value), native_literal(w, value));
}

/* ---- Choices --------------------------------------------------------------------------------- */

sample value_for(world *w, const column *of)
{
    return chance(w, 15) ? NULL_SAMPLE : of->pool[below(w, of->pool_size)];
}

/* Only the rows can tell what a generated column holds. */
static sample value_in_rows(world *w, const column *of)
{
    sidekey_value quoted = evaluate(
        w, format(w, "coalesce((SELECT quote(%s) FROM %s ORDER BY k LIMIT 1 OFFSET %zu), 'NULL')",
                  of->name, w->tables[NATIVE], below(w, 30)));
    return (sample){0, (const char *)quoted.as.bytes.data};
}

sample probe_for(world *w, const column *of)
{
    const family *values = of->type->family;
    if (chance(w, 2)) return NULL_SAMPLE;
    if (chance(w, 20)) {
        sample any = values->samples[below(w, values->sample_count)];
        if (can_say(w, of, any)) return any;
    }
    return of->pool_size ? of->pool[below(w, of->pool_size)] : value_in_rows(w, of);
}
