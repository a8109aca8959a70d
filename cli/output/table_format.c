/* Results as a table for people, aligned by the columns that text fills on a terminal.
 *
 * Rows are held back a page at a time to measure them. Widths only grow, and when a later page
 * widens a column the header is printed again. No value is ever cut. */
#include <stdlib.h>

#include "console/text.h"
#include "output/printer.h"

enum {
    PAGE_ROWS = 1000,
    PAGE_BYTES = 1 << 20,
    WIDEST = 120, /* a wider value overhangs, rather than pad every other row to its size */
    GAP = 2,
};

typedef struct cell {
    size_t start, size; /* in the text of its page */
    size_t width;
    bool right;
} cell;

typedef struct page {
    sk_buf text;
    sk_buf cells; /* of `cell`, row by row */
} page;

typedef struct table_column {
    size_t width;
    bool right; /* it holds numbers */
} table_column;

typedef struct table {
    page header, body;
    size_t held_rows;
    bool header_due;
    table_column columns[];
} table;

static void hold(table *t, page *into, size_t column, const sidekey_value *value, bool right)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    sk_slice text =
        value->kind == SIDEKEY_NULL ? sk_slice_str("NULL") : sidekey_format(buffer, value);
    cell c = {.start = into->text.size, .right = right};
    if (value->kind == SIDEKEY_BLOB)
        add_blob(&into->text, text);
    else
        c.width = text_add_printable(&into->text, text);
    c.size = into->text.size - c.start;
    if (value->kind == SIDEKEY_BLOB) c.width = c.size;
    sk_buf_add(&into->cells, sk_slice_of(&c, sizeof c));

    size_t width = SK_MIN(c.width, WIDEST);
    if (width <= t->columns[column].width) return;
    t->columns[column].width = width;
    t->header_due = true;
}

static void add_run(sk_buf *out, char c, size_t count)
{
    void *room = sk_buf_extend(out, count);
    if (room) memset(room, c, count);
}

/* Blanks are owed until text follows them, so that no line ends with any. A name or a NULL goes
 * to the side of its column. */
static void add_line(printer *p, const page *from, size_t row)
{
    const table *t = p->state;
    const cell *cells = (const cell *)from->cells.data + row * p->column_count;
    sk_buf *out = &p->console->out;
    size_t owed = 0;
    for (size_t i = 0; i < p->column_count; i++) {
        size_t padding = t->columns[i].width - SK_MIN(cells[i].width, t->columns[i].width);
        bool right = cells[i].right && t->columns[i].right;
        owed += right ? padding : 0;
        if (cells[i].size) {
            add_run(out, ' ', owed);
            sk_buf_add(out, sk_slice_of(from->text.data + cells[i].start, cells[i].size));
            owed = 0;
        }
        owed += GAP + (right ? 0 : padding);
    }
    sk_buf_add_byte(out, '\n');
}

static void add_header(printer *p)
{
    table *t = p->state;
    sk_buf *out = &p->console->out;
    if (p->rows > t->held_rows) sk_buf_add_byte(out, '\n');
    add_line(p, &t->header, 0);
    for (size_t i = 0; i < p->column_count; i++) {
        add_run(out, ' ', i ? GAP : 0);
        add_run(out, '-', t->columns[i].width);
    }
    sk_buf_add_byte(out, '\n');
    t->header_due = false;
}

static sk_status print_page(printer *p, sk_error *err)
{
    table *t = p->state;
    if (t->header.text.failed || t->header.cells.failed || t->body.text.failed ||
        t->body.cells.failed)
        return sk_no_memory(err);
    if (t->header_due) add_header(p);
    for (size_t row = 0; row < t->held_rows; row++) {
        add_line(p, &t->body, row);
        SK_TRY(console_flush_if_full(p->console, err));
    }
    sk_buf_clear(&t->body.text);
    sk_buf_clear(&t->body.cells);
    t->held_rows = 0;
    return console_flush(p->console, err);
}

static sk_status begin_table(printer *p, sk_error *err)
{
    table *t = p->state = calloc(1, sizeof *t + p->column_count * sizeof t->columns[0]);
    if (!t) return sk_no_memory(err);
    for (size_t i = 0; i < p->column_count; i++) {
        sidekey_value name = sidekey_text(p->columns[i].name);
        hold(t, &t->header, i, &name, true);
        t->columns[i].right = is_number_kind(p->columns[i].kind);
    }
    t->header_due = true;
    return SIDEKEY_OK;
}

static sk_status hold_row(printer *p, const sidekey_value *values, sk_error *err)
{
    table *t = p->state;
    if (t->held_rows == PAGE_ROWS || t->body.text.size + t->body.cells.size >= PAGE_BYTES)
        SK_TRY(print_page(p, err));
    for (size_t i = 0; i < p->column_count; i++) {
        sidekey_kind declared = p->columns[i].kind;
        bool number = is_number_kind(values[i].kind) || is_number_kind(declared);
        if (number && declared != SIDEKEY_TEXT) t->columns[i].right = true;
        hold(t, &t->body, i, &values[i], number || values[i].kind == SIDEKEY_NULL);
    }
    t->held_rows++;
    return SIDEKEY_OK;
}

static void free_page(page *held)
{
    sk_buf_free(&held->text);
    sk_buf_free(&held->cells);
}

static sk_status end_table(printer *p, bool complete, sk_error *err)
{
    table *t = p->state;
    if (!t) return SIDEKEY_OK;
    bool due = complete || (t->held_rows && !p->console->out_broken);
    sk_status status = due ? print_page(p, err) : SIDEKEY_OK;
    free_page(&t->header);
    free_page(&t->body);
    free(t);
    return status;
}

const format table_format = {"table", begin_table, hold_row, end_table};
