/* Types and values: making, comparing and printing them. See convert.c for changes of type, and
 * show.c for values in messages. */
#include "core/value.h"

#include <stdio.h>

#include "core/ascii.h"
#include "core/calendar.h"
#include "core/real.h"

static const struct {
    const char *name;
    sidekey_kind kind;
} types[] = {
    [SK_TEXT] = {"TEXT", SIDEKEY_TEXT},
    [SK_BLOB] = {"BLOB", SIDEKEY_BLOB},
    [SK_BOOLEAN] = {"BOOLEAN", SIDEKEY_BOOLEAN},
    [SK_SMALLINT] = {"SMALLINT", SIDEKEY_INTEGER},
    [SK_INT] = {"INT", SIDEKEY_INTEGER},
    [SK_BIGINT] = {"BIGINT", SIDEKEY_INTEGER},
    [SK_REAL] = {"REAL", SIDEKEY_DOUBLE},
    [SK_DOUBLE] = {"DOUBLE", SIDEKEY_DOUBLE},
    [SK_DECIMAL] = {"DECIMAL", SIDEKEY_DECIMAL},
    [SK_DATE] = {"DATE", SIDEKEY_DATE},
    [SK_TIMESTAMP] = {"TIMESTAMP", SIDEKEY_TIMESTAMP},
};

sidekey_kind sk_type_kind(sk_type type)
{
    return types[type.id].kind;
}

const char *sk_type_name(char name[SK_TYPE_NAME_SIZE], sk_type type)
{
    if (type.id == SK_DECIMAL && type.precision)
        snprintf(name, SK_TYPE_NAME_SIZE, "DECIMAL(%d,%d)", type.precision, type.scale);
    else
        snprintf(name, SK_TYPE_NAME_SIZE, "%s", types[type.id].name);
    return name;
}

sidekey_value sidekey_null(void)
{
    return (sk_value){.kind = SIDEKEY_NULL};
}

sidekey_value sidekey_boolean(bool truth)
{
    return (sk_value){SIDEKEY_BOOLEAN, {.integer = truth}};
}

sidekey_value sidekey_integer(int64_t number)
{
    return (sk_value){SIDEKEY_INTEGER, {.integer = number}};
}

sidekey_value sidekey_double(double number)
{
    return (sk_value){SIDEKEY_DOUBLE, {.real = number}};
}

sidekey_value sidekey_scaled(int64_t digits, int scale)
{
    return (sk_value){SIDEKEY_DECIMAL, {.decimal = sk_decimal_of(digits, scale)}};
}

sidekey_value sidekey_date(int64_t days)
{
    return (sk_value){SIDEKEY_DATE, {.integer = days}};
}

sidekey_value sidekey_timestamp(int64_t milliseconds)
{
    return (sk_value){SIDEKEY_TIMESTAMP, {.integer = milliseconds}};
}

sidekey_value sidekey_text(const char *string)
{
    return string ? sidekey_text_n(string, strlen(string)) : sidekey_null();
}

sidekey_value sidekey_text_n(const char *text, size_t size)
{
    return (sk_value){SIDEKEY_TEXT, {.bytes = sk_slice_of(text, size)}};
}

sidekey_value sidekey_blob(const void *data, size_t size)
{
    return (sk_value){SIDEKEY_BLOB, {.bytes = sk_slice_of(data, size)}};
}

sidekey_bytes sidekey_format(char buffer[SIDEKEY_FORMAT_SIZE], const sidekey_value *value)
{
    switch (value->kind) {
    case SIDEKEY_TEXT:
    case SIDEKEY_BLOB: return value->as.bytes;
    case SIDEKEY_BOOLEAN:
    case SIDEKEY_INTEGER:
        return sk_slice_of(buffer, sk_put_end(buffer, sk_put_signed(buffer, value->as.integer, 1)));
    case SIDEKEY_DOUBLE: return sk_slice_of(buffer, sk_real_format(buffer, value->as.real));
    case SIDEKEY_DECIMAL:
        if (!sk_decimal_is_valid(value->as.decimal)) break;
        return sk_slice_of(buffer, sk_decimal_format(buffer, value->as.decimal));
    case SIDEKEY_DATE: return sk_slice_of(buffer, sk_date_format(buffer, value->as.integer));
    case SIDEKEY_TIMESTAMP:
        return sk_slice_of(buffer, sk_timestamp_format(buffer, value->as.integer));
    case SIDEKEY_NULL: break;
    }
    return sk_slice_of(buffer, sk_put_end(buffer, buffer));
}

int sk_value_compare(const sk_value *a, const sk_value *b)
{
    if (sk_is_null(a) || sk_is_null(b)) return sk_is_null(b) - sk_is_null(a);
    switch (a->kind) {
    case SIDEKEY_TEXT:
    case SIDEKEY_BLOB: return sk_slice_compare(a->as.bytes, b->as.bytes);
    case SIDEKEY_DOUBLE: return (a->as.real > b->as.real) - (a->as.real < b->as.real);
    case SIDEKEY_DECIMAL: return sk_decimal_compare(a->as.decimal, b->as.decimal);
    default: return (a->as.integer > b->as.integer) - (a->as.integer < b->as.integer);
    }
}
