/* The SQL functions that rewritten statements call, and their registration. docs/decimals.md has
 * the rules that they follow.
 *
 * They take integers, doubles and text, and return a decimal as its text. NULL in gives NULL out.
 * A result that needs more than 38 digits is an error, never an approximation. */
#include "sql/exact.h"

#include "core/calendar.h"
#include "core/decimal.h"
#include "sql/exact_collate.h"

enum {
    QUOTIENT_DIGITS = 16, /* significant ones, so that a quotient is never coarser than a double */
    QUOTIENT_PLACES = 6,  /* beyond those of the dividend */
};

/* ---- Arguments and results ------------------------------------------------------------------- */

static bool is_null(sqlite3_value *argument)
{
    return sqlite3_value_type(argument) == SQLITE_NULL;
}

static void report(sqlite3_context *call, const sk_error *err)
{
    sqlite3_result_error(call, err->message, -1);
}

static bool read_text(sk_slice *text, sqlite3_context *call, sqlite3_value *argument)
{
    text->data = sqlite3_value_text(argument);
    text->size = (size_t)sqlite3_value_bytes(argument);
    if (!text->data) sqlite3_result_error_nomem(call);
    return text->data != NULL;
}

/* Returns false if the call is over: the argument is NULL, or an error was reported. */
static bool read_decimal(sk_decimal *number, sqlite3_context *call, sqlite3_value *argument)
{
    int type = sqlite3_value_type(argument);
    if (type == SQLITE_NULL) return false;
    if (type == SQLITE_INTEGER) {
        *number = sk_decimal_of(sqlite3_value_int64(argument), 0);
        return true;
    }
    if (type == SQLITE_FLOAT && sk_decimal_from_double(number, sqlite3_value_double(argument)))
        return true;
    sk_slice text;
    if (!read_text(&text, call, argument)) return false;
    if (sk_decimal_parse(number, text)) return true;
    char shown[SK_SHOWN_SIZE];
    sk_error err;
    sk_error_set(&err, SIDEKEY_INVALID, "%s is not a decimal of at most 38 digits",
                 sk_value_shown(shown, &(sk_value){.kind = SIDEKEY_TEXT, .as.bytes = text}));
    report(call, &err);
    return false;
}

static void return_decimal(sqlite3_context *call, sk_decimal number)
{
    char text[SIDEKEY_FORMAT_SIZE];
    size_t size = sk_decimal_format(text, number);
    sqlite3_result_text(call, text, (int)size, SQLITE_TRANSIENT);
}

/* ---- Arithmetic ------------------------------------------------------------------------------ */

/* The digits before the point; less than none for 0.01. */
static int whole_digits(sk_decimal number)
{
    sk_uint128 magnitude = sk_magnitude(sk_decimal_digits(number));
    int digits = 0;
    while (magnitude >= (sk_uint128)sk_pow10(digits))
        digits++;
    return digits - number.scale;
}

static bool divide(sk_decimal *out, sk_decimal a, sk_decimal b)
{
    int whole = whole_digits(a) - whole_digits(b); /* the quotient has this many, or one more */
    int scale = SK_MAX(QUOTIENT_DIGITS - whole, a.scale + QUOTIENT_PLACES);
    scale = SK_MIN(scale, SK_DECIMAL_DIGITS - SK_MAX(whole, 0));
    sk_decimal quotient;
    while (scale >= 0 && !sk_decimal_divide(&quotient, a, b, scale))
        scale--;
    if (scale < 0) return false;
    *out = sk_decimal_trim(quotient);
    if (out->scale < a.scale) sk_decimal_rescale(out, *out, SK_MIN(a.scale, scale));
    return true;
}

static bool calculate(sk_decimal *out, sk_decimal a, char op, sk_decimal b)
{
    switch (op) {
    case '+': return sk_decimal_add(out, a, b);
    case '-': return sk_decimal_subtract(out, a, b);
    case '*': return sk_decimal_multiply(out, a, b);
    case '%': return sk_decimal_remainder(out, a, b);
    default: return divide(out, a, b);
    }
}

/* Sets *a to a OP b. Returns false if the call is over, as read_decimal() does. */
static bool apply(sqlite3_context *call, sk_decimal *a, char op, sk_decimal b)
{
    if ((op == '/' || op == '%') && sk_decimal_digits(b) == 0) return false;
    if (calculate(a, *a, op, b)) return true;
    char left[SIDEKEY_FORMAT_SIZE], right[SIDEKEY_FORMAT_SIZE];
    sk_decimal_format(left, *a);
    sk_decimal_format(right, b);
    sk_error err;
    sk_error_set(&err, SIDEKEY_INVALID, "decimal overflow: %s %c %s needs more than 38 digits",
                 left, op, right);
    report(call, &err);
    return false;
}

/* sidekey_calc(a, '*', b, '+', c) works from left to right. One call takes a whole chain, because
 * SQLite's parser can nest only some thirty. */
static void calc_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    sk_decimal result, operand;
    if (count == 0 || !read_decimal(&result, call, arguments[0])) return;
    for (int i = 1; i + 1 < count; i += 2) {
        sk_slice op;
        if (!read_text(&op, call, arguments[i]) || !read_decimal(&operand, call, arguments[i + 1]))
            return;
        if (!apply(call, &result, (char)op.data[0], operand)) return;
    }
    return_decimal(call, result);
}

static void mod_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sk_decimal a, b;
    if (read_decimal(&a, call, arguments[0]) && read_decimal(&b, call, arguments[1]) &&
        apply(call, &a, '%', b))
        return_decimal(call, a);
}

static void abs_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sk_decimal number;
    if (!read_decimal(&number, call, arguments[0])) return;
    sk_int128 magnitude = (sk_int128)sk_magnitude(sk_decimal_digits(number));
    return_decimal(call, sk_decimal_of(magnitude, number.scale));
}

/* ---- Rounding and casts ---------------------------------------------------------------------- */

/* As in SQLite, fewer than no places mean none. */
static void round_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    sk_decimal number;
    if ((count == 2 && is_null(arguments[1])) || !read_decimal(&number, call, arguments[0])) return;
    int64_t places = count == 2 ? sqlite3_value_int64(arguments[1]) : 0;
    int scale = (int)SK_MAX(0, SK_MIN(places, SK_DECIMAL_DIGITS));
    while (!sk_decimal_round(&number, number, scale)) /* no room for that many zeros */
        scale--;
    return_decimal(call, number);
}

/* Drops the fraction. If that had the sign of `direction`, steps on that way. */
static void return_whole(sqlite3_context *call, sqlite3_value *argument, int direction)
{
    sk_decimal number;
    if (!read_decimal(&number, call, argument)) return;
    sk_int128 digits = sk_decimal_digits(number), one = sk_pow10(number.scale);
    int step = digits % one * direction > 0 ? direction : 0;
    return_decimal(call, sk_decimal_of(digits / one + step, 0));
}

static void floor_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    return_whole(call, arguments[0], -1);
}

static void trunc_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    return_whole(call, arguments[0], 0);
}

static void ceil_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    return_whole(call, arguments[0], 1);
}

static bool fit(sk_decimal *number, sqlite3_context *call, long long precision, long long scale)
{
    char text[SIDEKEY_FORMAT_SIZE];
    sk_decimal_format(text, *number);
    sk_error err;
    if (precision < 1 || precision > SK_DECIMAL_DIGITS || scale < 0 || scale > precision)
        sk_error_set(&err, SIDEKEY_INVALID,
                     "DECIMAL(%lld,%lld): the precision must be 1 to 38, and the scale within it",
                     precision, scale);
    else if (!sk_decimal_round(number, *number, (int)scale) ||
             whole_digits(*number) > precision - scale)
        sk_error_set(&err, SIDEKEY_INVALID, "%s is too large for DECIMAL(%lld,%lld)", text,
                     precision, scale);
    else
        return true;
    report(call, &err);
    return false;
}

/* sidekey_decimal(x [, precision [, scale]]) */
static void decimal_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    sk_decimal number;
    if (count == 0 || !read_decimal(&number, call, arguments[0])) return;
    int64_t scale = count > 2 ? sqlite3_value_int64(arguments[2]) : 0;
    if (count == 1 || fit(&number, call, sqlite3_value_int64(arguments[1]), scale))
        return_decimal(call, number);
}

static void return_time(sqlite3_context *call, sqlite3_value *argument, bool date_only)
{
    if (is_null(argument)) return;
    sk_value given = {.kind = SIDEKEY_TEXT}, time;
    if (sqlite3_value_type(argument) == SQLITE_INTEGER)
        given = sidekey_integer(sqlite3_value_int64(argument));
    else if (!read_text(&given.as.bytes, call, argument))
        return;
    char text[SIDEKEY_FORMAT_SIZE];
    sk_error err;
    if (sk_value_convert(&time, text, &given, (sk_type){.id = SK_TIMESTAMP}, &err)) {
        report(call, &err);
        return;
    }
    size_t size = date_only ? sk_date_format(text, sk_floor_div(time.as.integer, SK_MS_PER_DAY))
                            : sk_timestamp_format(text, time.as.integer);
    sqlite3_result_text(call, text, (int)size, SQLITE_TRANSIENT);
}

static void date_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    return_time(call, arguments[0], true);
}

static void timestamp_function(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    return_time(call, arguments[0], false);
}

/* ---- Aggregates ------------------------------------------------------------------------------ */

typedef struct tally {
    sk_decimal sum;
    int64_t count;
} tally;

static void accumulate(sqlite3_context *call, sqlite3_value *argument, char op)
{
    sk_decimal number;
    if (!read_decimal(&number, call, argument)) return;
    tally *total = sqlite3_aggregate_context(call, sizeof *total);
    if (!total)
        sqlite3_result_error_nomem(call);
    else if (apply(call, &total->sum, op, number))
        total->count += op == '+' ? 1 : -1;
}

static void add_row(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    accumulate(call, arguments[0], '+');
}

static void remove_row(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    accumulate(call, arguments[0], '-');
}

static tally tally_of(sqlite3_context *call)
{
    const tally *total = sqlite3_aggregate_context(call, 0);
    return total ? *total : (tally){0};
}

static void sum_result(sqlite3_context *call)
{
    tally total = tally_of(call);
    if (total.count) return_decimal(call, total.sum);
}

static void total_result(sqlite3_context *call)
{
    return_decimal(call, tally_of(call).sum);
}

static void avg_result(sqlite3_context *call)
{
    tally total = tally_of(call);
    if (apply(call, &total.sum, '/', sk_decimal_of(total.count, 0)))
        return_decimal(call, total.sum);
}

/* ---- Registration ---------------------------------------------------------------------------- */

static const struct {
    const char *name;
    int arguments; /* -1 for any number */
    void (*call)(sqlite3_context *, int, sqlite3_value **);
} SCALARS[] = {
    {"sidekey_calc", -1, calc_function},
    {"sidekey_mod", 2, mod_function},
    {"sidekey_abs", 1, abs_function},
    {"sidekey_round", 1, round_function},
    {"sidekey_round", 2, round_function},
    {"sidekey_floor", 1, floor_function},
    {"sidekey_trunc", 1, trunc_function},
    {"sidekey_ceil", 1, ceil_function},
    {"sidekey_decimal", -1, decimal_function},
    {"sidekey_date", 1, date_function},
    {"sidekey_timestamp", 1, timestamp_function},
};

static const struct {
    const char *name;
    void (*result)(sqlite3_context *);
} AGGREGATES[] = {
    {"sidekey_sum", sum_result},
    {"sidekey_total", total_result},
    {"sidekey_avg", avg_result},
};

/* In these versions a join on a subquery may pass through a Bloom filter that hashes the length of
 * a text, whatever its collation, so 12.5 would miss 12.50. No pragma turns off that alone. */
static void disable_bloom_filters(sqlite3 *connection)
{
    enum { BLOOM_FILTER = 0x80000 };
    int version = sqlite3_libversion_number();
    if (version >= 3038000 && version < 3042000)
        sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, connection, BLOOM_FILTER);
}

int sk_exact_register(sqlite3 *connection)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    disable_bloom_filters(connection);
    int code = sqlite3_create_collation(connection, SK_DECIMAL_COLLATION, SQLITE_UTF8, NULL,
                                        sk_collate_decimals);
    if (code == SQLITE_OK)
        code = sqlite3_create_collation(connection, SK_TIME_COLLATION, SQLITE_UTF8, NULL,
                                        sk_collate_times);
    for (size_t i = 0; i < SK_COUNT(SCALARS) && code == SQLITE_OK; i++)
        code = sqlite3_create_function(connection, SCALARS[i].name, SCALARS[i].arguments, flags,
                                       NULL, SCALARS[i].call, NULL, NULL);
    for (size_t i = 0; i < SK_COUNT(AGGREGATES) && code == SQLITE_OK; i++)
        code = sqlite3_create_window_function(connection, AGGREGATES[i].name, 1, flags, NULL,
                                              add_row, AGGREGATES[i].result, AGGREGATES[i].result,
                                              remove_row, NULL);
    return code;
}
