#include "console/text.h"

#include <inttypes.h>
#include <utf8proc.h>

/* The size of the first character; 0 if `text` does not start with a valid one. */
static size_t first_character(int32_t *code, sk_slice text)
{
    utf8proc_ssize_t size = utf8proc_iterate(text.data, (utf8proc_ssize_t)text.size, code);
    return size > 0 ? (size_t)size : 0;
}

size_t text_digits(sk_slice text)
{
    size_t count = 0;
    while (count < text.size && is_digit(text.data[count]))
        count++;
    return count;
}

static bool is_at(sk_slice text, size_t at, uint8_t a, uint8_t b)
{
    return at < text.size && (text.data[at] == a || text.data[at] == b);
}

size_t text_json_number(sk_slice text)
{
    size_t size = is_at(text, 0, '-', '-');
    size_t digits = text_digits(sk_slice_skip(text, size));
    if (!digits || (digits > 1 && text.data[size] == '0')) return 0;
    size += digits;
    if (is_at(text, size, '.', '.')) {
        digits = text_digits(sk_slice_skip(text, size + 1));
        if (!digits) return 0;
        size += 1 + digits;
    }
    if (!is_at(text, size, 'e', 'E')) return size;
    size += 1 + is_at(text, size + 1, '+', '-');
    digits = text_digits(sk_slice_skip(text, size));
    return digits ? size + digits : 0;
}

static bool is_ascii_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !(word & 0x8080808080808080);
}

size_t text_valid_size(sk_slice text)
{
    size_t at = 0;
    while (at < text.size) {
        int32_t code;
        size_t size = text.size - at >= 8 && is_ascii_word(text.data + at) ? 8
                      : text.data[at] < 0x80                               ? 1
                                             : first_character(&code, sk_slice_skip(text, at));
        if (!size) break;
        at += size;
    }
    return at;
}

uint64_t text_line_ends(sk_slice text)
{
    uint64_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n' || (text.data[i] == '\r' && !is_at(text, i + 1, '\n', '\n'));
    return count;
}

size_t text_first_line(sk_slice *line, sk_slice text, bool ended)
{
    size_t size = 0;
    while (size < text.size && text.data[size] != '\n' && text.data[size] != '\r')
        size++;
    *line = sk_slice_head(text, size);
    size += is_at(text, size, '\r', '\r');
    if (size == text.size && !ended) return 0;
    return size + is_at(text, size, '\n', '\n');
}

static int lower(int c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool text_starts_with(sk_slice text, sk_slice prefix)
{
    if (text.size < prefix.size) return false;
    for (size_t i = 0; i < prefix.size; i++)
        if (lower(text.data[i]) != lower(prefix.data[i])) return false;
    return true;
}

bool text_is(sk_slice text, const char *word)
{
    return text.size == strlen(word) && text_starts_with(text, sk_slice_str(word));
}

sk_slice text_fit(sk_slice text, size_t width)
{
    size_t at = 0;
    for (size_t used = 0; at < text.size;) {
        int32_t code;
        size_t size = first_character(&code, sk_slice_skip(text, at));
        used += size ? SK_MAX((size_t)utf8proc_charwidth(code), 1) : 1;
        if (used > width) break;
        at += SK_MAX(size, 1);
    }
    return sk_slice_head(text, at);
}

/* Besides the control codes, line separators and bidirectional overrides would upset a row. */
static bool is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static size_t add_escape(sk_buf *out, sk_slice character)
{
    size_t before = out->size;
    for (size_t i = 0; i < character.size; i++) {
        uint8_t c = character.data[i];
        const char *name = c == '\n' ? "\\n" : c == '\r' ? "\\r" : c == '\t' ? "\\t" : NULL;
        sk_buf_add_str(out, name ? name : "\\x");
        if (!name) text_add_hex(out, sk_slice_of(&c, 1));
    }
    return out->size - before;
}

size_t text_add_printable(sk_buf *out, sk_slice text)
{
    size_t width = 0;
    while (text.size) {
        size_t size = 0;
        while (size < text.size && text.data[size] >= ' ' && text.data[size] <= '~')
            size++;
        size_t columns = size;
        int32_t code = ' ';
        if (!size) {
            size = first_character(&code, text);
            columns = size ? (size_t)utf8proc_charwidth(code) : 0;
        }
        sk_slice piece = sk_slice_head(text, SK_MAX(size, 1));
        if (size && !is_control(code))
            sk_buf_add(out, piece);
        else
            columns = add_escape(out, piece);
        width += columns;
        text = sk_slice_skip(text, piece.size);
    }
    return width;
}

void text_add_hex(sk_buf *out, sk_slice bytes)
{
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t *room = sk_buf_extend(out, 2 * bytes.size);
    for (size_t i = 0; room && i < bytes.size; i++) {
        room[2 * i] = digits[bytes.data[i] >> 4];
        room[2 * i + 1] = digits[bytes.data[i] & 15];
    }
}

void text_add_time(sk_buf *out, int64_t epoch_ms)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sidekey_value time = sidekey_timestamp(epoch_ms);
    sk_buf_add(out, sidekey_format(buffer, &time));
    sk_buf_add_str(out, " UTC");
}

void text_add_number(sk_buf *out, uint64_t number)
{
    if (number >= 1000) text_add_number(out, number / 1000);
    sk_buf_printf(out, number >= 1000 ? ",%03" PRIu64 : "%" PRIu64, number % 1000);
}

void text_add_count(sk_buf *out, uint64_t number, const char *one, const char *many)
{
    text_add_number(out, number);
    sk_buf_printf(out, " %s", number == 1 ? one : many);
}

void text_add_remark(sk_buf *out, uint64_t number, const char *one, const char *many)
{
    if (!number) return;
    sk_buf_add_byte(out, ' ');
    text_add_count(out, number, one, many);
}
