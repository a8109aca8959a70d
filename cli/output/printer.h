/* Prints a result on standard output as it arrives, in bounded memory. */
#ifndef CLI_OUTPUT_PRINTER_H
#define CLI_OUTPUT_PRINTER_H

#include "console/console.h"

#define FORMAT_OPTION                                                                              \
    {                                                                                              \
        "format", "table|csv|json", "how rows print (default: table on a terminal, else csv)"      \
    }

typedef struct printer printer;

/* A format adds to the console's buffer, and may keep `state`. */
typedef struct format {
    const char *name;
    sk_status (*begin)(printer *p, sk_error *err);
    sk_status (*row)(printer *p, const sidekey_value *values, sk_error *err);
    /* Releases `state`. Unless `complete`, a failure has cut the rows short. May be NULL. */
    sk_status (*end)(printer *p, bool complete, sk_error *err);
} format;

extern const format table_format, csv_format, json_format;

struct printer {
    const format *format;
    console *console;
    const sidekey_result_column *columns;
    size_t column_count;
    uint64_t rows; /* printed so far */
    void *state;
};

/* The format with this name; if `name` is NULL, the one that suits standard output. */
sk_status format_find(const format **found, const console *c, const char *name, sk_error *err);

/* Borrows `columns`. Call printer_end() whether or not this succeeds. */
sk_status printer_begin(printer *p, console *c, const format *f,
                        const sidekey_result_column *columns, size_t column_count, sk_error *err);
sk_status printer_row(printer *p, const sidekey_value *values, sk_error *err);

/* Prints what is held back. Returns `status`, how the rows ended, or else its own failure. */
sk_status printer_end(printer *p, sk_status status, sk_error *err);

/* For a field that does not apply: NULL, but in a table for people a blank is easier to read. */
static inline sidekey_value printer_nothing(const printer *p)
{
    return p->format == &table_format ? sidekey_text("") : sidekey_null();
}

/* For a time in epoch milliseconds, which is 0 if unknown. */
static inline sidekey_value printer_time(const printer *p, int64_t time)
{
    return time ? sidekey_timestamp(time) : printer_nothing(p);
}

/* One value as the JSON format prints it, in a column of the kind given. */
void json_add_value(sk_buf *out, const sidekey_value *value, sidekey_kind column);

/* A BLOB in every format: \x and two hex digits a byte, which `load` reads back. */
void add_blob(sk_buf *out, sk_slice bytes);

#endif
