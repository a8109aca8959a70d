/* The kinds of operands, and the edits that make SQLite compare them by value.
 *
 * SQLite compares two decimals or times rightly if one side has TEXT affinity, which turns a number
 * on the other side into text, and our collation. A column has both, and CAST(x AS TEXT) COLLATE
 * gives them to anything else. Two rules of SQLite's get in the way: a numeric column's affinity
 * wins over TEXT, and a COLLATE deep inside an expression becomes that of the whole. */
#include "sql/exact_rewrite.h"

#include <float.h>

#include "core/decimal.h"
#include "sql/exact.h"
#include "sql/exact_collate.h"

static bool is_time(sidekey_kind kind)
{
    return kind == SIDEKEY_DATE || kind == SIDEKEY_TIMESTAMP;
}

static bool is_number(sidekey_kind kind)
{
    return kind == SIDEKEY_INTEGER || kind == SIDEKEY_DOUBLE;
}

bool sk_rw_is_collated(sidekey_kind kind)
{
    return kind == SIDEKEY_DECIMAL || is_time(kind);
}

const char *sk_rw_collation(sidekey_kind kind)
{
    return is_time(kind) ? SK_TIME_COLLATION : SK_DECIMAL_COLLATION;
}

sidekey_kind sk_rw_collated_by(sk_slice collation)
{
    if (sk_rw_same_name(collation, sk_slice_str(SK_TIME_COLLATION))) return SIDEKEY_TIMESTAMP;
    return sk_rw_same_name(collation, sk_slice_str(SK_DECIMAL_COLLATION)) ? SIDEKEY_DECIMAL
                                                                          : SIDEKEY_NULL;
}

/* ---- Literals -------------------------------------------------------------------------------- */

/* Whether SQLite reads the literal as an integer. It does so for 2^63 only behind a minus. */
static bool is_integer(sk_slice text, bool negative)
{
    if (memchr(text.data, 'x', text.size) || memchr(text.data, 'X', text.size)) return true;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < '0' || text.data[i] > '9') return false;
    sk_decimal number;
    return sk_decimal_parse(&number, text) && sk_decimal_digits(number) - negative <= INT64_MAX;
}

bool sk_rw_is_lossy(sk_token number)
{
    sk_spelling spelling;
    if (is_integer(number.text, false) || !sk_spelling_read(&spelling, number.text)) return false;
    return spelling.digit_count > DBL_DIG || spelling.exponent < DBL_MIN_10_EXP + 1;
}

static sk_rw_token *head_of(sk_rewriter *rw, size_t literal)
{
    sk_rw_token *token = &rw->tokens[literal];
    while (token->link) {
        sk_rw_token *next = &rw->tokens[token->link];
        if (next->link) token->link = next->link; /* halves the way for the next search */
        token = next;
    }
    return token;
}

/* Returns one literal of the joint group. Either may be 0. */
static size_t join_groups(sk_rewriter *rw, size_t a, size_t b)
{
    if (!a || !b) return a + b;
    sk_rw_token *head = head_of(rw, a), *other = head_of(rw, b);
    if (head == other) return a;
    head->lossy |= other->lossy;
    head->computed |= other->computed;
    head->decimal |= other->decimal;
    other->link = (uint32_t)(head - rw->tokens);
    return a;
}

static void make_decimal(sk_rewriter *rw, size_t literals)
{
    if (!literals) return;
    head_of(rw, literals)->decimal = true;
    rw->again = true;
}

static void quote(sk_rewriter *rw, size_t first, size_t number)
{
    const char *opening = sk_rw_is(rw, first, "-") ? "'-" : "'";
    if (first != number) sk_rw_replace(rw, first, "");
    sk_rw_replace(rw, number, sk_rw_concat(rw, opening, rw->tokens[number].token.text, "'"));
}

sk_rw_operand sk_rw_literal(sk_rewriter *rw, size_t first, size_t number)
{
    sk_rw_operand literal = {.first = first, .last = number, .kind = SIDEKEY_INTEGER};
    sk_token token = rw->tokens[number].token;
    if (is_integer(token.text, sk_rw_is(rw, first, "-"))) return literal;
    sk_rw_token *head = head_of(rw, number);
    head->lossy |= sk_rw_is_lossy(token);
    literal.kind = head->decimal ? SIDEKEY_DECIMAL : SIDEKEY_DOUBLE;
    if (head->decimal)
        quote(rw, first, number);
    else
        literal.literals = number;
    return literal;
}

/* Keeps the digits of literals that meet a column of `kind`, where a double would change them. */
void sk_rw_store(sk_rewriter *rw, const sk_rw_operand *value, sidekey_kind kind)
{
    if (!value->literals || kind == SIDEKEY_DOUBLE || kind == SIDEKEY_NULL) return;
    const sk_rw_token *head = head_of(rw, value->literals);
    if (head->computed ? kind == SIDEKEY_DECIMAL : head->lossy) make_decimal(rw, value->literals);
}

/* A long number that a TEXT column is compared with is text, and no decimal. */
static void meet(sk_rewriter *rw, const sk_rw_operand *value, const sk_rw_operand *other)
{
    if (other->kind == SIDEKEY_DECIMAL || other->kind == SIDEKEY_INTEGER) {
        sk_rw_store(rw, value, other->kind);
    } else if (other->kind == SIDEKEY_TEXT || other->kind == SIDEKEY_BLOB) {
        bool alone = value->literals == value->last && value->last - value->first <= 1;
        if (value->literals && alone && sk_rw_is_lossy(rw->tokens[value->last].token))
            quote(rw, value->first, value->last);
    }
}

/* ---- Kinds ----------------------------------------------------------------------------------- */

void sk_rw_contain(sk_rw_operand *whole, const sk_rw_operand *inside)
{
    whole->leaks |= inside->leaks;
    if (!whole->collation.data) whole->collation = inside->collation;
}

/* A decimal, time or blob takes in numbers and unknown values, but the text of a column stays
 * text. */
static sidekey_kind common_kind(sidekey_kind a, sidekey_kind b)
{
    if (a == b) return a;
    if (is_number(a) && is_number(b)) return SIDEKEY_DOUBLE;
    if (is_time(a) && is_time(b)) return SIDEKEY_TIMESTAMP;
    if (is_number(a)) return b;
    if (is_number(b)) return a;
    if (a == SIDEKEY_NULL) return b;
    return b == SIDEKEY_NULL ? a : SIDEKEY_TEXT;
}

static bool is_of_kind(const sk_rw_operand *operand, sidekey_kind kind)
{
    if (operand->is_null) return true;
    if (operand->mixed) return false;
    if (kind == SIDEKEY_DECIMAL && is_number(operand->kind)) return true;
    return operand->kind == kind || (is_time(kind) && is_time(operand->kind));
}

void sk_rw_merge(sk_rewriter *rw, sk_rw_operand *value, const sk_rw_operand *other)
{
    if (other->is_null) return;
    sidekey_kind kind = value->is_null ? other->kind : common_kind(value->kind, other->kind);
    value->mixed = !is_of_kind(value, kind) || !is_of_kind(other, kind);
    value->is_null = false;
    value->kind = kind;
    value->literals = join_groups(rw, value->literals, other->literals);
    if (kind == SIDEKEY_DECIMAL) make_decimal(rw, value->literals);
}

void sk_rw_compute(sk_rewriter *rw, sk_rw_operand *value, const sk_rw_operand *other)
{
    sk_rw_operand result = {.first = value->first, .last = other->last, .kind = SIDEKEY_DOUBLE};
    sk_rw_contain(&result, value);
    sk_rw_contain(&result, other);
    if (value->kind == SIDEKEY_DECIMAL || other->kind == SIDEKEY_DECIMAL) {
        result.kind = SIDEKEY_DECIMAL;
        make_decimal(rw, value->literals);
        make_decimal(rw, other->literals);
    } else if ((value->literals || value->kind == SIDEKEY_INTEGER) &&
               (other->literals || other->kind == SIDEKEY_INTEGER)) {
        /* No true double has a part in it, so it can still be made exact. */
        result.literals = join_groups(rw, value->literals, other->literals);
        if (result.literals)
            head_of(rw, result.literals)->computed = true;
        else
            result.kind = SIDEKEY_INTEGER;
    }
    *value = result;
}

/* ---- Edits ----------------------------------------------------------------------------------- */

static bool needs_cast(const sk_rewriter *rw, const sk_rw_operand *operand, sidekey_kind kind)
{
    if (kind != SIDEKEY_BLOB) return !operand->by_value;
    sk_token_kind only =
        operand->first == operand->last ? sk_rw_token_at(rw, operand->first).kind : SK_TOKEN_END;
    if (rw->sparing) return only == SK_TOKEN_STRING; /* anything else may be a blob already */
    return only != SK_TOKEN_BLOB && !is_of_kind(operand, kind);
}

static void cast_text(sk_rewriter *rw, const sk_rw_operand *operand, sidekey_kind kind)
{
    const char *after =
        kind == SIDEKEY_BLOB
            ? " AS BLOB)"
            : sk_rw_concat(rw, " AS TEXT) COLLATE ", sk_slice_str(sk_rw_collation(kind)), "");
    if (operand->first)
        sk_rw_wrap(rw, operand, "CAST(", after);
    else
        sk_rw_fail(rw, SIDEKEY_INVALID,
                   "a column from * meets a decimal, time or blob, and is of another type: name "
                   "the columns instead");
}

void sk_rw_cast(sk_rewriter *rw, sk_rw_operand *operand, sidekey_kind kind)
{
    if (!needs_cast(rw, operand, kind)) return;
    if (!operand->parts) cast_text(rw, operand, kind);
    for (sk_rw_part *part = operand->parts; part; part = part->next)
        if (needs_cast(rw, &part->operand, kind)) cast_text(rw, &part->operand, kind);

    bool blob = kind == SIDEKEY_BLOB;
    operand->mixed = !blob && !is_of_kind(operand, kind);
    operand->kind = kind;
    if (blob) return;
    operand->by_value = operand->leaks = true;
    operand->is_null = operand->imposes = false;
    operand->collation = (sk_slice){0};
}

/* Gives text the collation that it would have had without our edits. */
static void stop_leak(sk_rewriter *rw, sk_rw_operand *operand, sk_slice collation)
{
    if (!operand->leaks || is_number(operand->kind) || !operand->first) return;
    operand->collation = collation.data ? collation : sk_slice_str("BINARY");
    operand->leaks = false;
    sk_rw_wrap(rw, operand, "(", sk_rw_concat(rw, ") COLLATE ", operand->collation, ""));
}

void sk_rw_sort(sk_rewriter *rw, sk_rw_operand *operand)
{
    if (rw->sparing && is_time(operand->kind) && !operand->mixed) return; /* they sort as text */
    if (sk_rw_is_collated(operand->kind))
        sk_rw_cast(rw, operand, operand->kind);
    else
        stop_leak(rw, operand, operand->collation);
}

static bool ends_in_collate(const sk_rewriter *rw, const sk_rw_operand *operand)
{
    return operand->kind == SIDEKEY_TEXT && operand->last &&
           sk_rw_is(rw, operand->last - 1, "collate");
}

static bool interferes(const sk_rw_operand *operand)
{
    return operand->imposes || operand->leaks || operand->collation.data;
}

/* Refuses a string such as '2026-03' for a time, as a condition that reached the planner would. */
static void check_string(sk_rewriter *rw, const sk_rw_operand *string, const sk_rw_operand *other)
{
    if (!sk_rw_is_collated(other->kind) || other->mixed || string->first != string->last ||
        sk_rw_token_at(rw, string->first).kind != SK_TOKEN_STRING)
        return;
    sk_value located, text = {.kind = SIDEKEY_TEXT, .as.bytes = sk_rw_name(rw, string->first)};
    sk_type type = {.id = is_time(other->kind) ? SK_TIMESTAMP : SK_DECIMAL};
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_place place;
    sk_error err;
    if (sk_value_locate(&located, &place, buffer, &text, type, &err))
        sk_rw_fail(rw, err.status, err.message);
}

/* Edits as little as it can: a column stays bare, so that its condition reaches the planner. */
static void compare_by_value(sk_rewriter *rw, sk_rw_operand *a, sk_rw_operand *b)
{
    if (ends_in_collate(rw, a) || ends_in_collate(rw, b)) return;
    check_string(rw, a, b);
    check_string(rw, b, a);
    sidekey_kind kind = sk_rw_is_collated(a->kind) ? a->kind : b->kind;
    if (interferes(a)) sk_rw_cast(rw, a, kind);
    if (interferes(b)) sk_rw_cast(rw, b, kind);
    if (!a->by_value && !b->by_value) sk_rw_cast(rw, a, kind);
}

static void compare_values(sk_rewriter *rw, sk_rw_operand *a, sk_rw_operand *b)
{
    meet(rw, a, b);
    meet(rw, b, a);
    if (sk_rw_is_collated(a->kind) || sk_rw_is_collated(b->kind)) {
        compare_by_value(rw, a, b);
    } else if (a->kind == SIDEKEY_BLOB || b->kind == SIDEKEY_BLOB) {
        sk_rw_cast(rw, a, SIDEKEY_BLOB);
        sk_rw_cast(rw, b, SIDEKEY_BLOB);
    } else {
        sk_slice collation = a->collation.data ? a->collation : b->collation;
        stop_leak(rw, a, collation);
        stop_leak(rw, b, collation);
    }
}

void sk_rw_compare(sk_rewriter *rw, sk_rw_operand *a, sk_rw_operand *b)
{
    if (!a->row && !b->row) compare_values(rw, a, b);
    if (!a->row || !b->row || a->row->partial || b->row->partial) return;
    for (size_t i = 0; i < SK_MIN(a->row->count, b->row->count); i++)
        compare_values(rw, &a->row->items[i], &b->row->items[i]);
}
