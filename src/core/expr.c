/* Evaluates the expressions of generated columns.
 *
 * An operand counts as what SQL shows of it: a decimal or a time as its text, a boolean as 0 or 1.
 * The functions then follow SQLite 3.40 down to its corners, such as text that ends at a zero byte
 * for length() but not for upper(), so that a generated column equals its expression in a query.
 * Indexes store these results: a change of meaning here makes them wrong. */
#include "core/expr_node.h"

#include <math.h>
#include <stdio.h>

#include "core/ascii.h"
#include "core/calendar.h"
#include "core/limits.h"
#include "core/real.h"

typedef struct evaluation {
    const sk_value *row;
    sk_arena *arena;
    size_t budget; /* of bytes that intermediate results may still take */
} evaluation;

static uint8_t *allocate(evaluation *e, size_t size)
{
    if (size > SK_MAX_VALUE || size > e->budget) return NULL;
    e->budget -= size;
    return sk_arena_alloc(e->arena, size);
}

static bool set_text(sk_value *out, sk_slice text)
{
    *out = (sk_value){SIDEKEY_TEXT, {.bytes = text}};
    return true;
}

/* ---- Operands -------------------------------------------------------------------------------- */

/* SQLite's text of a double: 15 digits with halves away from zero, and always a point. */
static size_t format_real(char out[SIDEKEY_FORMAT_SIZE], double number)
{
    if (number == 0 || isinf(number)) return sk_real_format(out, number == 0 ? 0 : number);
    char printed[SIDEKEY_FORMAT_SIZE];
    snprintf(printed, sizeof printed, "%.15Lg", nextafterl(number, 2.0L * number));
    int whole = (int)strspn(printed, "-0123456789");
    const char *rest = printed + whole;
    rest += strcspn(rest, "0123456789e"); /* the point, which the locale spells */
    return (size_t)snprintf(out, SIDEKEY_FORMAT_SIZE, "%.*s.%s%s", whole, printed,
                            sk_ascii_is_digit((uint8_t)*rest) ? "" : "0", rest);
}

static bool text_of(sk_slice *text, const sk_value *value, evaluation *e)
{
    if (value->kind == SIDEKEY_TEXT || value->kind == SIDEKEY_BLOB) {
        *text = value->as.bytes.size ? value->as.bytes : sk_slice_str("");
        return true;
    }
    if (value->kind == SIDEKEY_BOOLEAN) {
        *text = sk_slice_str(value->as.integer ? "1" : "0");
        return true;
    }
    char *buffer = (char *)allocate(e, SIDEKEY_FORMAT_SIZE);
    if (!buffer) return false;
    *text = value->kind == SIDEKEY_DOUBLE ? sk_slice_of(buffer, format_real(buffer, value->as.real))
                                          : sidekey_format(buffer, value);
    return true;
}

static int64_t leading_integer(sk_slice text)
{
    text = sk_ascii_trim(text);
    bool negative = sk_take_minus(&text);
    int64_t number = 0;
    for (size_t i = 0; i < text.size && sk_ascii_is_digit(text.data[i]); i++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, text.data[i] - '0', &number))
            return negative ? INT64_MIN : INT64_MAX;
    return negative ? -number : number;
}

/* A position or a length: the nearest 64-bit integer towards zero, cut to 32 bits. */
static int32_t int_of(const sk_value *value)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    if (value->kind == SIDEKEY_INTEGER || value->kind == SIDEKEY_BOOLEAN)
        return (int32_t)value->as.integer;
    if (value->kind != SIDEKEY_DOUBLE)
        return (int32_t)leading_integer(sidekey_format(buffer, value));
    double number = value->as.real;
    return (int32_t)(number >= 0x1p63 ? INT64_MAX : number < -0x1p63 ? INT64_MIN : (int64_t)number);
}

/* ---- Text ------------------------------------------------------------------------------------ */

static sk_slice before_zero(sk_slice text)
{
    return sk_slice_of(text.data, strnlen((const char *)text.data, text.size));
}

/* The size of the first `count` characters, or of all if there are fewer. */
static size_t size_of_characters(sk_slice text, int64_t count)
{
    size_t size = 0;
    for (; count > 0 && size < text.size; count--)
        if (text.data[size++] >= 0xc0)
            while (size < text.size && (text.data[size] & 0xc0) == 0x80)
                size++;
    return size;
}

/* Of a blob in bytes, and of anything else in characters. */
static int64_t length_of(sk_slice text, bool blob)
{
    if (blob) return (int64_t)text.size;
    int64_t count = 0;
    for (text = before_zero(text); text.size; count++)
        text = sk_slice_skip(text, size_of_characters(text, 1));
    return count;
}

static void substring(sk_value *out, sk_slice text, const sk_value *operands, size_t count)
{
    enum { SQLITE_LONGEST = 1000000000 };
    bool blob = operands[0].kind == SIDEKEY_BLOB;
    if (blob && !text.size) return;
    int64_t position = int_of(&operands[1]);
    int64_t length = count == 3 ? int_of(&operands[2]) : SQLITE_LONGEST;
    /* Position 0 is just before the text, and a negative length reaches backwards. */
    int64_t from = position < 0 ? length_of(text, blob) + position : position - 1;
    int64_t start = SK_MAX(from + SK_MIN(length, 0), 0), end = SK_MAX(from + SK_MAX(length, 0), 0);

    if (!blob) text = before_zero(text);
    text.size = blob ? SK_MIN((size_t)end, text.size) : size_of_characters(text, end);
    size_t skipped = blob ? SK_MIN((size_t)start, text.size) : size_of_characters(text, start);
    *out = (sk_value){blob ? SIDEKEY_BLOB : SIDEKEY_TEXT, {.bytes = sk_slice_skip(text, skipped)}};
}

static bool change_case(sk_value *out, sk_slice text, bool upper, evaluation *e)
{
    uint8_t *changed = allocate(e, text.size);
    if (!changed) return false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        changed[i] = !sk_ascii_is_letter(byte) ? byte : upper ? byte & ~0x20 : byte | 0x20;
    }
    return set_text(out, sk_slice_of(changed, text.size));
}

/* The size of the character of `set` that the text starts or ends with; 0 if there is none. */
static size_t trimmable(sk_slice text, sk_slice set, bool at_end)
{
    for (sk_slice character; set.size; set = sk_slice_skip(set, character.size)) {
        character = sk_slice_head(set, size_of_characters(set, 1));
        if (character.size > text.size) continue;
        if (sk_slice_starts_with(sk_slice_skip(text, at_end ? text.size - character.size : 0),
                                 character))
            return character.size;
    }
    return 0;
}

static sk_slice trim(sk_slice text, sk_slice set, sk_expr_op op)
{
    for (size_t size; op != SK_EXPR_RTRIM && (size = trimmable(text, set, false));)
        text = sk_slice_skip(text, size);
    for (size_t size; op != SK_EXPR_LTRIM && (size = trimmable(text, set, true));)
        text.size -= size;
    return text;
}

static bool concatenate(sk_value *out, const sk_value *operands, size_t count, evaluation *e)
{
    sk_slice *parts = sk_arena_alloc(e->arena, count * sizeof *parts);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!parts || !text_of(&parts[i], &operands[i], e)) return false;
        size += parts[i].size;
    }
    uint8_t *joined = allocate(e, size);
    if (!joined) return false;
    for (size_t i = 0, at = 0; i < count; at += parts[i++].size)
        memcpy(joined + at, parts[i].data, parts[i].size);
    return set_text(out, sk_slice_of(joined, size));
}

/* ---- JSON ------------------------------------------------------------------------------------ */

static bool read_json_number(sk_value *out, sk_slice number, bool exact)
{
    if (exact) {
        out->kind = SIDEKEY_DECIMAL;
        return sk_decimal_parse(&out->as.decimal, number);
    }
    size_t end = 1;
    while (end < number.size && sk_ascii_is_digit(number.data[end]))
        end++;
    if (end == number.size && sk_value_parse(out, number, (sk_type){.id = SK_BIGINT})) return true;
    bool overflow;
    out->kind = SIDEKEY_DOUBLE;
    return sk_real_parse(&out->as.real, &overflow, number);
}

static bool extract(sk_value *out, sk_slice document, sk_json_path path, bool exact, evaluation *e)
{
    sk_slice found;
    if (!sk_json_find(&found, document, path)) return false;
    int first = found.size ? found.data[0] : 'n';
    if (first == 'n') return true;
    if (first == 't' || first == 'f') {
        *out = sidekey_integer(first == 't');
        return true;
    }
    if (first == '-' || sk_ascii_is_digit((uint8_t)first))
        return read_json_number(out, found, exact);
    if (first == '"' && !memchr(found.data, '\\', found.size))
        return set_text(out, sk_slice_of(found.data + 1, found.size - 2));

    uint8_t *text = allocate(e, found.size);
    if (!text) return false;
    size_t size = first == '"' ? sk_json_unquote(text, found) : sk_json_minify(text, found);
    return set_text(out, sk_slice_of(text, size));
}

/* ---- Trees ----------------------------------------------------------------------------------- */

static sk_value date_of(const sk_value *time)
{
    if (time->kind == SIDEKEY_DATE) return *time;
    return sidekey_date(sk_floor_div(time->as.integer, SK_MS_PER_DAY));
}

/* Applies a function to operands that are not NULL. *out starts as NULL. */
static bool apply(sk_value *out, const sk_expr *expr, const sk_value *operands, bool exact,
                  evaluation *e)
{
    size_t count = expr->operand_count;
    if (expr->op == SK_EXPR_CONCAT) return concatenate(out, operands, count, e);
    if (expr->op == SK_EXPR_DATE) {
        *out = date_of(operands);
        return true;
    }
    sk_slice text;
    if (!text_of(&text, operands, e)) return false;
    switch (expr->op) {
    case SK_EXPR_JSON: return extract(out, text, expr->as.path, exact, e);
    case SK_EXPR_SUBSTR: substring(out, text, operands, count); return true;
    case SK_EXPR_LOWER:
    case SK_EXPR_UPPER: return change_case(out, text, expr->op == SK_EXPR_UPPER, e);
    case SK_EXPR_TRIM:
    case SK_EXPR_LTRIM:
    case SK_EXPR_RTRIM:
        return set_text(
            out, trim(text, count == 2 ? operands[1].as.bytes : sk_slice_str(" "), expr->op));
    case SK_EXPR_LENGTH:
        *out = sidekey_integer(length_of(text, operands->kind == SIDEKEY_BLOB));
        return true;
    default: return set_text(out, text);
    }
}

/* With `exact`, the result goes straight to a DECIMAL column. */
static bool evaluate(sk_value *out, const sk_expr *expr, bool exact, evaluation *e);

static bool call(sk_value *out, const sk_expr *expr, bool exact, evaluation *e)
{
    sk_value few[3] = {0}, *operands = few;
    if (expr->operand_count > SK_COUNT(few))
        operands = sk_arena_new(e->arena, sk_value, expr->operand_count);
    if (!operands) return false;
    bool any_null = false;
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (!evaluate(&operands[i], &expr->operands[i], false, e)) return false;
        any_null |= sk_is_null(&operands[i]);
    }
    return any_null || apply(out, expr, operands, exact, e);
}

static bool evaluate(sk_value *out, const sk_expr *expr, bool exact, evaluation *e)
{
    out->kind = SIDEKEY_NULL;
    switch (expr->op) {
    case SK_EXPR_COLUMN: *out = e->row[expr->as.column]; return true;
    case SK_EXPR_LITERAL:
        *out = expr->as.literal;
        if (out->kind == SIDEKEY_DECIMAL && !exact)
            *out = sidekey_double(sk_decimal_to_double(out->as.decimal));
        return true;
    case SK_EXPR_COALESCE:
        for (size_t i = 0; i < expr->operand_count && sk_is_null(out); i++)
            if (!evaluate(out, &expr->operands[i], exact, e)) return false;
        return true;
    case SK_EXPR_AS_DECIMAL: return evaluate(out, expr->operands, true, e);
    default: return call(out, expr, exact, e);
    }
}

bool sk_expr_eval(sk_value *out, const sk_expr *expr, const sk_value *row, sk_arena *arena)
{
    evaluation e = {row, arena, SK_MAX_ROW};
    if (evaluate(out, expr, false, &e)) return true;
    out->kind = SIDEKEY_NULL;
    return false;
}
