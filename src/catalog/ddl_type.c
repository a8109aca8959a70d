/* The names of types and encodings. docs/types.md says what each means. */
#include "catalog/ddl_parser.h"

#include "catalog/zoneinfo.h"
#include "core/decimal.h"

static const struct {
    const char *words;
    sk_type_id id;
    bool takes_length; /* which is read and ignored, as in SQLite */
} TYPES[] = {
    {"TEXT", SK_TEXT, false},          {"VARCHAR", SK_TEXT, true},
    {"BLOB", SK_BLOB, false},          {"VARBINARY", SK_BLOB, true},
    {"BOOLEAN", SK_BOOLEAN, false},    {"BOOL", SK_BOOLEAN, false},
    {"SMALLINT", SK_SMALLINT, false},  {"INT", SK_INT, false},
    {"BIGINT", SK_BIGINT, false},      {"INTEGER", SK_BIGINT, false},
    {"REAL", SK_REAL, false},          {"DOUBLE PRECISION", SK_DOUBLE, false},
    {"DOUBLE", SK_DOUBLE, false},      {"FLOAT", SK_DOUBLE, false},
    {"DECIMAL", SK_DECIMAL, false},    {"NUMERIC", SK_DECIMAL, false},
    {"DATE", SK_DATE, false},          {"TIMESTAMP", SK_TIMESTAMP, false},
    {"DATETIME", SK_TIMESTAMP, false},
};

static sk_status parse_precision(sk_type *type, sk_parser *p)
{
    size_t precision, scale = 0;
    SK_TRY(sk_parse_count(&precision, p, "a precision", 1, SK_DECIMAL_DIGITS));
    if (sk_parser_accept(p, ",")) SK_TRY(sk_parse_count(&scale, p, "a scale", 0, precision));
    type->precision = (uint8_t)precision;
    type->scale = (uint8_t)scale;
    return sk_parser_expect(p, ")");
}

static sk_status skip_length(sk_parser *p)
{
    size_t length;
    SK_TRY(sk_parse_count(&length, p, "a length", 1, INT32_MAX));
    return sk_parser_expect(p, ")");
}

sk_status sk_parse_type(sk_type *type, sk_parser *p)
{
    for (size_t i = 0; i < SK_COUNT(TYPES); i++) {
        if (!sk_parser_accept(p, TYPES[i].words)) continue;
        *type = (sk_type){.id = TYPES[i].id};
        if (!sk_parser_accept(p, "(")) return SIDEKEY_OK;
        if (type->id == SK_DECIMAL) return parse_precision(type, p);
        if (TYPES[i].takes_length) return skip_length(p);
        return sk_parser_refuse(p, "the type %s takes no size", TYPES[i].words);
    }
    return sk_parser_expected(p, "a type: TEXT, BLOB, BOOLEAN, SMALLINT, INT, BIGINT, REAL, "
                                 "DOUBLE, DECIMAL, DATE or TIMESTAMP");
}

static sk_status parse_width(sk_codec *codec, sk_parser *p)
{
    size_t width;
    SK_TRY(sk_parser_expect(p, "("));
    SK_TRY(sk_parse_count(&width, p, "a width", 1, SK_MAX_ROW_KEY));
    codec->width = (unsigned)width;
    return sk_parser_expect(p, ")");
}

static sk_status parse_pattern(sk_codec *codec, sk_parser *p)
{
    const char *pattern, *zone = "UTC";
    SK_TRY(sk_parser_expect(p, "("));
    SK_TRY(sk_parse_string(&pattern, p, "a pattern"));
    if (sk_parser_accept(p, ",")) SK_TRY(sk_parse_string(&zone, p, "a time zone"));
    SK_TRY(sk_parser_expect(p, ")"));
    return sk_codec_set_pattern(codec, p->arena, pattern, zone, sk_zoneinfo_read, p->err);
}

static const struct {
    const char *word;
    sk_encoding encoding;
    sk_status (*parse_arguments)(sk_codec *codec, sk_parser *p);
} ENCODINGS[] = {
    {"binary", SK_ENCODING_BINARY, NULL},        {"text", SK_ENCODING_TEXT, NULL},
    {"phoenix", SK_ENCODING_PHOENIX, NULL},      {"epoch_seconds", SK_ENCODING_EPOCH_SECONDS, NULL},
    {"padded", SK_ENCODING_PADDED, parse_width}, {"date", SK_ENCODING_DATE, parse_pattern},
};

static sk_status parse_bare_encoding(sk_codec *codec, sk_parser *p)
{
    for (size_t i = 0; i < SK_COUNT(ENCODINGS); i++) {
        if (!sk_parser_accept(p, ENCODINGS[i].word)) continue;
        codec->encoding = ENCODINGS[i].encoding;
        return ENCODINGS[i].parse_arguments ? ENCODINGS[i].parse_arguments(codec, p) : SIDEKEY_OK;
    }
    return sk_parser_expected(p, "an encoding: binary, text, phoenix, epoch_seconds, padded(n) or "
                                 "date('pattern', 'zone')");
}

sk_status sk_parse_encoding(sk_codec *codec, sk_parser *p)
{
    if (p->token.kind != SK_TOKEN_STRING) return parse_bare_encoding(codec, p);
    const char *text;
    SK_TRY(sk_parse_string(&text, p, "an encoding"));
    sk_parser inside = sk_parser_start(text, p->arena, p->err);
    SK_TRY(parse_bare_encoding(codec, &inside));
    if (inside.token.kind == SK_TOKEN_END) return SIDEKEY_OK;
    return sk_parser_expected(&inside, "the end of the encoding");
}
