/* Results as RFC 4180 CSV with LF line ends. NULL is an empty field and the empty string is "". */
#include "console/text.h"
#include "output/printer.h"

/* Blanks at either end are quoted too, since many readers trim them from a bare field. */
static bool needs_quotes(sk_slice text)
{
    static const bool special[256] = {[','] = true, ['"'] = true, ['\n'] = true, ['\r'] = true};
    if (!text.size || is_blank(text.data[0]) || is_blank(text.data[text.size - 1])) return true;
    for (size_t i = 0; i < text.size; i++)
        if (special[text.data[i]]) return true;
    return false;
}

static void add_text(sk_buf *out, sk_slice text)
{
    if (!needs_quotes(text)) {
        sk_buf_add(out, text);
        return;
    }
    sk_buf_add_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"') sk_buf_add_byte(out, '"');
        sk_buf_add_byte(out, text.data[i]);
    }
    sk_buf_add_byte(out, '"');
}

static sk_status print_header(printer *p, sk_error *err)
{
    sk_buf *out = &p->console->out;
    for (size_t i = 0; i < p->column_count; i++) {
        add_text(out, sk_slice_str(p->columns[i].name));
        sk_buf_add_byte(out, i + 1 < p->column_count ? ',' : '\n');
    }
    return sk_buf_check(out, err);
}

static sk_status print_row(printer *p, const sidekey_value *values, sk_error *err)
{
    sk_buf *out = &p->console->out;
    for (size_t i = 0; i < p->column_count; i++) {
        char buffer[SIDEKEY_FORMAT_SIZE];
        if (values[i].kind == SIDEKEY_TEXT)
            add_text(out, values[i].as.bytes);
        else if (values[i].kind == SIDEKEY_BLOB)
            add_blob(out, values[i].as.bytes);
        else
            sk_buf_add(out, sidekey_format(buffer, &values[i]));
        sk_buf_add_byte(out, i + 1 < p->column_count ? ',' : '\n');
    }
    return sk_buf_check(out, err);
}

const format csv_format = {"csv", print_header, print_row, NULL};
