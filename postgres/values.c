/* Datums to and from Sidekey's values. */
#include "fdw.h"

#include <math.h>

#include <utils/date.h>
#include <utils/numeric.h>
#include <utils/timestamp.h>

#include "core/calendar.h"
#include "core/real.h"

/* PostgreSQL counts from 2000. */
#define EPOCH_DAYS ((int64_t)(POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE))
#define EPOCH_MS (EPOCH_DAYS * SK_MS_PER_DAY)

/* ---- Types ----------------------------------------------------------------------------------- */

static const struct {
    const char *name;
    Oid fits[3];
} TYPES[] = {
    [SK_TEXT] = {"pg_catalog.text", {TEXTOID, VARCHAROID, BYTEAOID}},
    [SK_BLOB] = {"pg_catalog.bytea", {BYTEAOID}},
    [SK_BOOLEAN] = {"boolean", {BOOLOID}},
    [SK_SMALLINT] = {"smallint", {INT2OID, INT4OID, INT8OID}},
    [SK_INT] = {"integer", {INT4OID, INT8OID}},
    [SK_BIGINT] = {"bigint", {INT8OID}},
    [SK_REAL] = {"real", {FLOAT4OID}},
    [SK_DOUBLE] = {"double precision", {FLOAT8OID}},
    [SK_DECIMAL] = {"numeric", {NUMERICOID}},
    [SK_DATE] = {"pg_catalog.date", {DATEOID}},
    [SK_TIMESTAMP] = {"timestamp(3) with time zone", {TIMESTAMPTZOID, TIMESTAMPOID}},
};

const char *fdw_type_name(sk_type type)
{
    if (type.id == SK_DECIMAL && type.precision)
        return psprintf("numeric(%d,%d)", type.precision, type.scale);
    return TYPES[type.id].name;
}

bool fdw_type_fits(Oid declared, sk_type type)
{
    const Oid *fits = TYPES[type.id].fits;
    return declared == fits[0] || declared == fits[1] || declared == fits[2];
}

/* ---- To datums ------------------------------------------------------------------------------- */

static Datum numeric_of(sk_decimal number)
{
    sk_int128 digits = sk_decimal_digits(number);
    if (digits == (int64_t)digits)
        return NumericGetDatum(int64_div_fast_to_numeric((int64_t)digits, number.scale));
    char text[SIDEKEY_FORMAT_SIZE];
    sk_decimal_format(text, number);
    return DirectFunctionCall3(numeric_in, CStringGetDatum(text), InvalidOid, Int32GetDatum(-1));
}

Datum fdw_datum(const sk_value *value, Oid type)
{
    switch (type) {
    case BOOLOID: return BoolGetDatum(value->as.integer);
    case INT2OID: return Int16GetDatum((int16)value->as.integer);
    case INT4OID: return Int32GetDatum((int32)value->as.integer);
    case INT8OID: return Int64GetDatum(value->as.integer);
    case FLOAT4OID: return Float4GetDatum((float)value->as.real);
    case FLOAT8OID: return Float8GetDatum(value->as.real);
    case NUMERICOID: return numeric_of(value->as.decimal);
    case DATEOID: return DateADTGetDatum(value->as.integer - EPOCH_DAYS);
    case TIMESTAMPOID:
    case TIMESTAMPTZOID: return TimestampGetDatum((value->as.integer - EPOCH_MS) * 1000);
    default: /* bytea is laid out as text is */
        return PointerGetDatum(
            cstring_to_text_with_len(value->as.bytes.size ? (const char *)value->as.bytes.data : "",
                                     (int)value->as.bytes.size));
    }
}

/* ---- From datums ----------------------------------------------------------------------------- */

/* Infinity comes out beyond the years that Sidekey has. */
static bool read_time(sk_value *value, Timestamp microseconds)
{
    int64_t rest = microseconds % 1000;
    *value = sidekey_timestamp(microseconds / 1000 - (rest < 0) + EPOCH_MS);
    return !rest || TIMESTAMP_NOT_FINITE(microseconds);
}

sk_value fdw_value(Datum datum, Oid type)
{
    sk_value time;
    switch (type) {
    case BOOLOID: return sidekey_boolean(DatumGetBool(datum));
    case INT2OID: return sidekey_integer(DatumGetInt16(datum));
    case INT4OID: return sidekey_integer(DatumGetInt32(datum));
    case INT8OID: return sidekey_integer(DatumGetInt64(datum));
    case FLOAT4OID: return sidekey_double(DatumGetFloat4(datum));
    case FLOAT8OID: return sidekey_double(DatumGetFloat8(datum));
    case NUMERICOID: return sidekey_text(DatumGetCString(DirectFunctionCall1(numeric_out, datum)));
    case DATEOID: return sidekey_date(DatumGetDateADT(datum) + EPOCH_DAYS);
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        if (read_time(&time, DatumGetTimestamp(datum))) return time;
        ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                errmsg("a time is finer than the millisecond that Sidekey stores"),
                errhint("Declare its column with a precision of 3, which rounds."));
    default: break;
    }
    struct varlena *bytes = PG_DETOAST_DATUM_PACKED(datum);
    return (sk_value){type == BYTEAOID ? SIDEKEY_BLOB : SIDEKEY_TEXT,
                      .as.bytes = sk_slice_of(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes))};
}

/* ---- Operands -------------------------------------------------------------------------------- */

/* The caller has found the operator in the attribute's own B-tree family. */
bool fdw_compares(Oid attribute, Oid operand)
{
    /* A time with a zone has no one place among those without. */
    return operand != NAMEOID && (operand != TIMESTAMPTZOID || attribute == TIMESTAMPTZOID);
}

/* NaN sorts above infinity. A real compares as its bits say, but Sidekey holds its shortest form.
 */
static bool float_operand(sk_value *value, double number, Oid attribute)
{
    *value = sidekey_double(isnan(number) ? INFINITY : number);
    if (isnan(number) || attribute == FLOAT8OID) return !isnan(number);
    float below = (float)number;
    if (below > number) below = nextafterf(below, -INFINITY);
    *value = sidekey_double(sk_real_widen(below));
    return below == number;
}

static sk_value numeric_operand(Numeric number)
{
    sk_value text = fdw_value(NumericGetDatum(number), NUMERICOID);
    if (!numeric_is_nan(number) && !numeric_is_inf(number)) return text;
    return sidekey_double(text.as.bytes.data[0] == '-' ? -INFINITY : INFINITY);
}

/* A time without a zone is in the session's, if the attribute has one. */
static Timestamp time_operand(Datum datum, Oid type, Oid attribute)
{
    int overflow; /* which yields an infinity */
    bool zoned = attribute == TIMESTAMPTZOID;
    if (type == DATEOID)
        return (zoned ? date2timestamptz_opt_overflow
                      : date2timestamp_opt_overflow)(DatumGetDateADT(datum), &overflow);
    if (type == TIMESTAMPOID && zoned)
        return timestamp2timestamptz_opt_overflow(DatumGetTimestamp(datum), &overflow);
    return DatumGetTimestamp(datum);
}

bool fdw_operand(sk_value *value, Datum datum, Oid type, Oid attribute)
{
    switch (type) {
    case FLOAT4OID:
    case FLOAT8OID: return float_operand(value, fdw_value(datum, type).as.real, attribute);
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID: return read_time(value, time_operand(datum, type, attribute));
    case NUMERICOID: *value = numeric_operand(DatumGetNumeric(datum)); return true;
    default: *value = fdw_value(datum, type); return true;
    }
}
