#include "output/printer.h"

#include "console/text.h"

static const format *const formats[] = {&table_format, &csv_format, &json_format};

sk_status format_find(const format **found, const console *c, const char *name, sk_error *err)
{
    *found = c->out_is_terminal ? &table_format : &csv_format;
    if (!name) return SIDEKEY_OK;
    for (size_t i = 0; i < SK_COUNT(formats); i++) {
        if (!text_is(sk_slice_str(name), formats[i]->name)) continue;
        *found = formats[i];
        return SIDEKEY_OK;
    }
    return sk_fail(err, SIDEKEY_INVALID, "unknown format '%s': use table, csv or json", name);
}

sk_status printer_begin(printer *p, console *c, const format *f,
                        const sidekey_result_column *columns, size_t column_count, sk_error *err)
{
    *p = (printer){.format = f, .console = c, .columns = columns, .column_count = column_count};
    return f->begin(p, err);
}

sk_status printer_row(printer *p, const sidekey_value *values, sk_error *err)
{
    SK_TRY(p->format->row(p, values, err));
    p->rows++;
    return console_flush_if_full(p->console, err);
}

sk_status printer_end(printer *p, sk_status status, sk_error *err)
{
    sk_error later;
    sk_status ended = p->format->end ? p->format->end(p, !status, &later) : SIDEKEY_OK;
    if (!ended) ended = console_flush(p->console, &later);
    if (status || !ended) return status;
    *err = later;
    return ended;
}

void add_blob(sk_buf *out, sk_slice bytes)
{
    sk_buf_add_str(out, "\\x");
    text_add_hex(out, bytes);
}
