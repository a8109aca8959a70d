#include "load/spelling.h"

#include "console/text.h"
#include "load/dates.h"

enum { SHOWN = 40 }; /* columns of a value in a message */

static sidekey_value text_value(sk_slice text)
{
    return (sidekey_value){.kind = SIDEKEY_TEXT, .as.bytes = text};
}

static bool holds(sk_slice text, int c)
{
    return text.size && memchr(text.data, c, text.size);
}

static sk_status refuse(sk_slice text, const char *reason, sk_error *err)
{
    sk_slice shown = text_fit(text, SHOWN);
    return sk_fail(err, SIDEKEY_INVALID, "'%.*s%s' %s", SK_PRINT(shown),
                   shown.size < text.size ? "..." : "", reason);
}

static sk_slice without_sign(sk_slice number)
{
    return sk_slice_skip(number, number.data[0] == '-' || number.data[0] == '+');
}

/* The size of the mark between thousands that `text` starts with, if three digits follow it. */
static size_t group_mark(sk_slice text, uint8_t decimal_mark)
{
    const char *const marks[] = {decimal_mark == ',' ? "." : ",", " ", "'", "\u00a0", "\u202f"};
    for (size_t i = 0; i < SK_COUNT(marks); i++) {
        sk_slice mark = sk_slice_str(marks[i]);
        if (sk_slice_starts_with(text, mark) && text_digits(sk_slice_skip(text, mark.size)) == 3)
            return mark.size;
    }
    return 0;
}

static bool can_lead_groups(sk_slice digits, size_t count)
{
    return count >= 1 && count <= 3 && digits.data[0] != '0';
}

/* Rewrites 1.234,5 or 1,234.5 as 1234.5. */
static sk_status read_marked(sk_slice *text, uint8_t decimal_mark, sk_arena *arena, sk_error *err)
{
    uint8_t *plain = sk_arena_alloc(arena, text->size);
    if (!plain) return sk_no_memory(err);
    sk_slice rest = without_sign(*text);
    size_t lead = text_digits(rest), size = text->size - rest.size + lead;
    bool grouped = can_lead_groups(rest, lead);
    memcpy(plain, text->data, size);
    rest = sk_slice_skip(rest, lead);
    for (size_t mark; grouped && (mark = group_mark(rest, decimal_mark)); size += 3) {
        memcpy(plain + size, rest.data + mark, 3);
        rest = sk_slice_skip(rest, mark + 3);
    }
    if (holds(rest, decimal_mark == ',' ? '.' : ','))
        return refuse(*text,
                      decimal_mark == ','
                          ? "has a point that marks no thousands, against --decimal-comma"
                          : "has a comma that marks no thousands, against --decimal-point",
                      err);
    for (size_t i = 0; i < rest.size; i++)
        plain[size++] = rest.data[i] == decimal_mark ? '.' : rest.data[i];
    *text = sk_slice_of(plain, size);
    return SIDEKEY_OK;
}

/* Refuses what the library would accept, and might get wrong. */
static sk_status check_number(spelling *s, sidekey_kind kind, sk_slice text, sk_error *err)
{
    sk_slice digits = without_sign(text);
    size_t lead = text_digits(digits);
    if (lead == digits.size || digits.data[lead] != '.') return SIDEKEY_OK;
    size_t decimals = text_digits(sk_slice_skip(digits, lead + 1));
    sk_slice rest = sk_slice_skip(digits, lead + 1 + decimals);
    if (!rest.size && decimals == 3 && can_lead_groups(digits, lead))
        return refuse(text,
                      "is ambiguous: pass --decimal-comma if its point marks thousands, or else "
                      "--decimal-point",
                      err);
    s->point_in_doubt = false;
    /* Spreadsheets shorten integers of twelve digits or more to 1.23457E+11. */
    bool shortened = kind == SIDEKEY_INTEGER && rest.size == 4 && decimals <= 5 &&
                     sk_slice_starts_with(rest, sk_slice_str("E+1")) && rest.data[3] != '0';
    if (!shortened) return SIDEKEY_OK;
    return refuse(text, "looks rounded by a spreadsheet: export it with all its digits", err);
}

static int hex_digit(uint8_t c)
{
    if (is_digit(c)) return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static sk_status read_blob(sidekey_value *value, sk_arena *arena, sk_slice text, sk_error *err)
{
    *value = sidekey_blob(text.data, text.size);
    if (!sk_slice_starts_with(text, sk_slice_str("\\x"))) return SIDEKEY_OK;
    uint8_t *bytes = sk_arena_alloc(arena, text.size / 2);
    if (!bytes) return sk_no_memory(err);
    size_t size = 0;
    for (size_t i = 2; i < text.size; i += 2) {
        int high = hex_digit(text.data[i]);
        int low = i + 1 < text.size ? hex_digit(text.data[i + 1]) : -1;
        if (high < 0 || low < 0)
            return refuse(text, "is not a BLOB: write \\x once, then two hex digits a byte", err);
        bytes[size++] = (uint8_t)(high << 4 | low);
    }
    *value = sidekey_blob(bytes, size);
    return SIDEKEY_OK;
}

static bool is_null(const spelling *s, sk_slice text)
{
    for (const char *const *null = s->nulls; *null; null++)
        if (sk_slice_equal(text, sk_slice_str(*null))) return true;
    return false;
}

/* A query for what such a value looks like would not find it. */
static void count_doubts(spelling *s, sk_slice text, literal form)
{
    s->padded_texts += text_trim(text).size < text.size;
    s->no_break_spaces += holds(text, 0xc2) && memmem(text.data, text.size, "\u00a0", 2);
    s->quoted_empties += !text.size && form == LITERAL_QUOTED;
}

sk_status spelling_check(const spelling *s, sk_error *err)
{
    for (const char *const *format = s->date_formats; *format; format++)
        SK_TRY(date_format_check(*format, err));
    return SIDEKEY_OK;
}

sk_status spelling_read(sidekey_value *value, spelling *s, sk_arena *arena, sidekey_kind kind,
                        sk_slice text, literal form, sk_error *err)
{
    *value = (sidekey_value){.kind = SIDEKEY_NULL};
    if (s->trim || (kind != SIDEKEY_TEXT && kind != SIDEKEY_BLOB)) text = text_trim(text);
    if (!text.size && (form == LITERAL_BARE || kind != SIDEKEY_TEXT)) return SIDEKEY_OK;
    /* Quotes tell the text "NA" from NULL, but some files put them around every field. */
    bool may_be_null = form != LITERAL_QUOTED || kind != SIDEKEY_TEXT || !text.size;
    if (*s->nulls && may_be_null && is_null(s, text)) return SIDEKEY_OK;
    if (kind == SIDEKEY_TEXT) count_doubts(s, text, form);

    if (kind == SIDEKEY_BLOB) return read_blob(value, arena, text, err);
    if (is_number_kind(kind) && form != LITERAL_JSON) {
        if (s->decimal_mark)
            SK_TRY(read_marked(&text, s->decimal_mark, arena, err));
        else if (s->point_in_doubt || kind == SIDEKEY_INTEGER)
            SK_TRY(check_number(s, kind, text, err));
    }
    *value = text_value(text);
    if (kind == SIDEKEY_DATE || kind == SIDEKEY_TIMESTAMP)
        for (const char *const *format = s->date_formats; *format; format++)
            if (date_read(value, arena, text, *format)) break;
    return arena->failed ? sk_no_memory(err) : SIDEKEY_OK;
}

static bool holds_digit(sk_slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (is_digit(text.data[i])) return true;
    return false;
}

static bool holds_group_mark(sk_slice text)
{
    for (size_t i = 1; i < text.size; i++)
        if (is_digit(text.data[i - 1]) && group_mark(sk_slice_skip(text, i), '.')) return true;
    return false;
}

const char *spelling_hint(const spelling *s, sidekey_kind kind, sk_slice text)
{
    if (kind == SIDEKEY_TEXT || kind == SIDEKEY_BLOB) return NULL;
    if (!holds_digit(text)) return "if it stands for NULL, name it with --null";
    if (kind == SIDEKEY_DATE || kind == SIDEKEY_TIMESTAMP) return date_hint(text, s->date_formats);
    if (is_number_kind(kind) && !s->decimal_mark && (holds(text, ',') || holds_group_mark(text)))
        return "pass --decimal-comma for numbers like 1.234,50, or --decimal-point for 1,234.50";
    return NULL;
}
