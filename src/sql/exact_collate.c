/* Orders decimals and times by their text.
 *
 * Invariant: a comparison here agrees with sk_value_locate(), so a condition selects the same rows
 * whether SQLite tests it or hands it to the planner. SQLite has turned any number into text by the
 * time it gets here. */
#include "sql/exact_collate.h"

#include "core/ascii.h"
#include "core/calendar.h"
#include "core/value.h"

/* Past this, exponents count as equal. It leaves room to add the length of any text. */
#define MAX_EXPONENT (INT64_C(1) << 50)

static int order_of(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* The order of two texts, of which at least one has no value. */
static int order_unread(bool a_read, sk_slice a, bool b_read, sk_slice b)
{
    return a_read == b_read ? sk_slice_compare(a, b) : b_read - a_read;
}

/* Takes digits with at most one point, and fills in all but the sign. */
static bool take_digits(sk_spelling *spelling, sk_slice *in)
{
    size_t at = 0, point = SIZE_MAX, first = SIZE_MAX, last = 0;
    for (; at < in->size; at++) {
        uint8_t c = in->data[at];
        if (c == '.' && point == SIZE_MAX) {
            point = at;
        } else if (!sk_ascii_is_digit(c)) {
            break;
        } else if (c != '0') {
            first = SK_MIN(first, at);
            last = at;
        }
    }
    if (at == (point == SIZE_MAX ? 0 : 1)) return false;
    point = SK_MIN(point, at);
    *spelling = (sk_spelling){0};
    if (first != SIZE_MAX) {
        spelling->digits = sk_slice_of(in->data + first, last + 1 - first);
        spelling->digit_count = spelling->digits.size - (first < point && point < last);
        spelling->exponent = (int64_t)point - (int64_t)first + (point < first);
    }
    *in = sk_slice_skip(*in, at);
    return true;
}

static bool read_exponent(int64_t *exponent, sk_slice text)
{
    if (!sk_take_char(&text, 'e') && !sk_take_char(&text, 'E')) return false;
    int sign = sk_take_minus(&text) ? -1 : 1;
    for (size_t i = 0; i < text.size; i++) {
        if (!sk_ascii_is_digit(text.data[i])) return false;
        *exponent = SK_MIN(*exponent * 10 + (text.data[i] - '0'), MAX_EXPONENT);
    }
    *exponent *= sign;
    return text.size > 0;
}

bool sk_spelling_read(sk_spelling *spelling, sk_slice text)
{
    text = sk_ascii_trim(text);
    int sign = sk_take_minus(&text) ? -1 : 1;
    if (!take_digits(spelling, &text)) {
        *spelling = (sk_spelling){.sign = sign, .exponent = INT64_MAX};
        return sk_slice_equal(text, sk_slice_str("Inf"));
    }
    int64_t exponent = 0;
    if (text.size && !read_exponent(&exponent, text)) return false;
    if (spelling->digit_count) {
        spelling->sign = sign;
        spelling->exponent += exponent;
    }
    return true;
}

static int compare_magnitudes(const sk_spelling *a, const sk_spelling *b)
{
    if (a->exponent != b->exponent) return order_of(a->exponent, b->exponent);
    const uint8_t *x = a->digits.data, *y = b->digits.data;
    for (size_t left = SK_MIN(a->digit_count, b->digit_count); left > 0; left--, x++, y++) {
        x += *x == '.';
        y += *y == '.';
        if (*x != *y) return *x - *y;
    }
    return order_of((int64_t)a->digit_count, (int64_t)b->digit_count);
}

/* Where the point is in a number as a column prints it, without a sign: its size if it has none.
 * 0 for any other text. */
static size_t plain_point(sk_slice text)
{
    size_t point = 0;
    while (point < text.size && sk_ascii_is_digit(text.data[point]))
        point++;
    if (point > 1 && text.data[0] == '0') return 0;
    if (point < text.size && text.data[point] != '.') return 0;
    for (size_t i = point + 1; i < text.size; i++)
        if (!sk_ascii_is_digit(text.data[i])) return 0;
    return point;
}

int sk_collate_decimals(void *unused, int a_size, const void *a, int b_size, const void *b)
{
    (void)unused;
    sk_slice a_text = sk_slice_of(a, (size_t)a_size), b_text = sk_slice_of(b, (size_t)b_size);
    size_t a_point = plain_point(a_text), b_point = plain_point(b_text);
    if (a_point && b_point) {
        if (a_point != b_point) return a_point < b_point ? -1 : 1;
        if (a_size == b_size) return memcmp(a, b, a_text.size);
    }

    sk_spelling x, y;
    bool a_read = sk_spelling_read(&x, a_text), b_read = sk_spelling_read(&y, b_text);
    if (!a_read || !b_read) return order_unread(a_read, a_text, b_read, b_text);
    return x.sign != y.sign ? x.sign - y.sign : x.sign * compare_magnitudes(&x, &y);
}

static int two_digits(const uint8_t *digits)
{
    return (digits[0] - '0') * 10 + digits[1] - '0';
}

/* Whether the text is a valid time as a column prints it. It leaves 29 February to the parser. */
static bool is_plain_time(sk_slice text)
{
    static const uint8_t LEAST[] = "0000-00-00 00:00:00.000", MOST[] = "9999-19-39 29:59:59.999";
    if (text.size != 10 && text.size != 19 && text.size != 23) return false;
    bool stray = false;
    for (size_t i = 0; i < text.size; i++)
        stray |= (text.data[i] < LEAST[i]) | (text.data[i] > MOST[i]);
    int month = two_digits(text.data + 5), day = two_digits(text.data + 8);
    return !stray && month >= 1 && month <= 12 && day >= 1 && day <= sk_days_in_month(1, month) &&
           (text.size == 10 || two_digits(text.data + 11) < 24);
}

typedef struct instant {
    int64_t timestamp;
    int side; /* -1 or 1 if it lies a little below or above */
} instant;

/* Any number is epoch milliseconds here, since it may have been an integer. */
static bool read_instant(instant *out, sk_slice text)
{
    sk_time_reading reading = sk_time_parse(&out->timestamp, text);
    out->side = reading == SK_TIME_CUT;
    if (reading != SK_TIME_MALFORMED) return reading == SK_TIME_EXACT || reading == SK_TIME_CUT;

    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_value number, constant = {.kind = SIDEKEY_TEXT, .as.bytes = text};
    sk_place place;
    sk_error ignored;
    if (sk_value_locate(&number, &place, buffer, &constant, (sk_type){.id = SK_BIGINT}, &ignored))
        return false;
    *out = (instant){number.as.integer, (place == SK_JUST_ABOVE) - (place == SK_JUST_BELOW)};
    return true;
}

int sk_collate_times(void *unused, int a_size, const void *a, int b_size, const void *b)
{
    (void)unused;
    sk_slice a_text = sk_slice_of(a, (size_t)a_size), b_text = sk_slice_of(b, (size_t)b_size);
    if (a_size == b_size && is_plain_time(a_text) && is_plain_time(b_text))
        return memcmp(a, b, a_text.size);

    instant x, y;
    bool a_read = read_instant(&x, a_text), b_read = read_instant(&y, b_text);
    if (!a_read || !b_read) return order_unread(a_read, a_text, b_read, b_text);
    return x.timestamp != y.timestamp ? order_of(x.timestamp, y.timestamp) : x.side - y.side;
}
