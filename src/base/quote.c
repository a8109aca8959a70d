#include "base/quote.h"

static bool is_plain(const char *name)
{
    static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return *name > '9' && !name[strspn(name, WORD)];
}

/* Puts `before` and `after` around each of the `special` characters. */
static void add_quoted(sk_buf *out, const char *text, char quote, const char *special,
                       const char *before, const char *after)
{
    sk_buf_add_byte(out, (uint8_t)quote);
    for (; *text; text++) {
        bool escaped = strchr(special, *text);
        sk_buf_printf(out, "%s%c%s", escaped ? before : "", *text, escaped ? after : "");
    }
    sk_buf_add_byte(out, (uint8_t)quote);
}

void sk_add_sql_name(sk_buf *out, const char *name)
{
    if (is_plain(name))
        sk_buf_add_str(out, name);
    else
        add_quoted(out, name, '"', "\"", "\"", "");
}

void sk_add_shell_word(sk_buf *out, const char *word)
{
    if (is_plain(word))
        sk_buf_add_str(out, word);
    else
        add_quoted(out, word, '\'', "'", "'\\", "'");
}

void sk_add_ruby_string(sk_buf *out, const char *text)
{
    add_quoted(out, text, '\'', "'\\", "\\", "");
}
