/* Small things done with text, none of which depends on the locale. */
#ifndef CLI_CONSOLE_TEXT_H
#define CLI_CONSOLE_TEXT_H

#include "base/buf.h"

static inline bool is_number_kind(sidekey_kind kind)
{
    return kind == SIDEKEY_INTEGER || kind == SIDEKEY_DOUBLE || kind == SIDEKEY_DECIMAL;
}

static inline bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_blank(int c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static inline sk_slice text_trim(sk_slice text)
{
    while (text.size && is_blank(text.data[0]))
        text = sk_slice_skip(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* The size of the byte order mark that `text` starts with, if it does. */
static inline size_t text_mark_size(sk_slice text)
{
    return text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* How many digits `text` starts with. */
size_t text_digits(sk_slice text);

/* The size of the JSON number that `text` starts with; 0 if there is none. */
size_t text_json_number(sk_slice text);

/* The size of the longest start of `text` that is valid UTF-8. */
size_t text_valid_size(sk_slice text);

/* Counts LF, CRLF and CR. */
uint64_t text_line_ends(sk_slice text);

/* Sets *line to the first line of `text`, and returns its size with its line end. Unless `ended`,
 * returns 0 if the line may go on behind `text`. */
size_t text_first_line(sk_slice *line, sk_slice text, bool ended);

/* These two ignore ASCII case. */
bool text_starts_with(sk_slice text, sk_slice prefix);
bool text_is(sk_slice text, const char *word);

/* The start of `text` that fills at most `width` columns of a terminal. */
sk_slice text_fit(sk_slice text, size_t width);

/* Adds text that is safe on a terminal: control characters and bytes that are not UTF-8 become
 * escapes such as \n and \x1b. Returns the number of columns that it fills. */
size_t text_add_printable(sk_buf *out, sk_slice text);

void text_add_hex(sk_buf *out, sk_slice bytes);

/* "2026-03-01 08:00:00.123 UTC". */
void text_add_time(sk_buf *out, int64_t epoch_ms);

/* "1,234", and "1,234 rows" or "1 row". */
void text_add_number(sk_buf *out, uint64_t number);
void text_add_count(sk_buf *out, uint64_t number, const char *one, const char *many);

/* A space and a sentence that starts with a count; nothing if that is 0. */
void text_add_remark(sk_buf *out, uint64_t number, const char *one, const char *many);

#endif
