/* Runs scripts on each side, and compares what they answer. */
#include "property.h"

#include <stdlib.h>

typedef struct ranked_row {
    const char *text;
    int64_t rank;
} ranked_row;

/* ---- Native SQLite --------------------------------------------------------------------------- */

enum { HALF_WIDTH = 48 };

/* Writes the digits of a plain decimal with the point in the middle. Returns its sign. */
static int align(char digits[2 * HALF_WIDTH], const char *text, size_t size)
{
    bool negative = text[0] == '-';
    text += negative;
    size -= negative;
    const char *point = memchr(text, '.', size);
    size_t whole = point ? (size_t)(point - text) : size;
    memset(digits, '0', 2 * HALF_WIDTH);
    memcpy(digits + HALF_WIDTH - whole, text, whole);
    if (point) memcpy(digits + HALF_WIDTH, point + 1, size - whole - 1);
    return negative ? -1 : 1;
}

static int collate_exactly(void *unused, int a_size, const void *a, int b_size, const void *b)
{
    (void)unused;
    char x[2 * HALF_WIDTH], y[2 * HALF_WIDTH];
    int x_sign = align(x, a, (size_t)a_size), y_sign = align(y, b, (size_t)b_size);
    int order = memcmp(x, y, sizeof x);
    return x_sign != y_sign ? x_sign : x_sign * order;
}

/* Some versions of SQLite get collations wrong in an automatic index. */
void open_native(world *w)
{
    if (sqlite3_open(":memory:", &w->native) ||
        sqlite3_create_collation(w->native, "exact", SQLITE_UTF8, NULL, collate_exactly) ||
        sqlite3_exec(w->native, "PRAGMA automatic_index = OFF", NULL, NULL, NULL) ||
        (w->postgres &&
         sqlite3_exec(w->native, "PRAGMA case_sensitive_like = ON", NULL, NULL, NULL)))
        report(w, "native SQLite: %s", sqlite3_errmsg(w->native));
}

static sqlite3_stmt *prepare_native(world *w, const char *text)
{
    sqlite3_stmt *stmt;
    if (sqlite3_prepare_v2(w->native, text, -1, &stmt, NULL))
        report(w, "native SQLite: %s: %s", text, sqlite3_errmsg(w->native));
    return stmt;
}

/* Text is terminated. */
static sidekey_value native_value(world *w, sqlite3_stmt *stmt, int place)
{
    int stored = sqlite3_column_type(stmt, place);
    if (stored == SQLITE_NULL) return sidekey_null();
    if (stored == SQLITE_INTEGER) return sidekey_integer(sqlite3_column_int64(stmt, place));
    if (stored == SQLITE_FLOAT) return sidekey_double(sqlite3_column_double(stmt, place));
    const void *data = sqlite3_column_blob(stmt, place);
    size_t size = (size_t)sqlite3_column_bytes(stmt, place);
    char *copy = allocate(w, size);
    if (size) memcpy(copy, data, size);
    return stored == SQLITE_TEXT ? sidekey_text_n(copy, size) : sidekey_blob(copy, size);
}

sidekey_value evaluate(world *w, const char *expression)
{
    sqlite3_stmt *stmt = prepare_native(w, format(w, "SELECT %s", expression));
    if (sqlite3_step(stmt) != SQLITE_ROW) report(w, "native SQLite: %s", sqlite3_errmsg(w->native));
    sidekey_value value = native_value(w, stmt, 0);
    sqlite3_finalize(stmt);
    return value;
}

static int64_t change_native(world *w, const char *text)
{
    int code = sqlite3_exec(w->native, text, NULL, NULL, NULL);
    if (code == SQLITE_CONSTRAINT) return -1;
    if (code) report(w, "native SQLite: %s: %s", text, sqlite3_errmsg(w->native));
    return sqlite3_changes64(w->native);
}

static void ask_native(world *w, answer *to, const char *text)
{
    sqlite3_stmt *stmt = prepare_native(w, text);
    int count = sqlite3_column_count(stmt) - 1;
    while (sqlite3_step(stmt) == SQLITE_ROW) {
        sidekey_value values[MAX_COLUMNS];
        for (int i = 0; i < count; i++)
            values[i] = native_value(w, stmt, i);
        add_row(w, to, values, (size_t)count, sqlite3_column_int64(stmt, count));
    }
    if (sqlite3_finalize(stmt)) report(w, "native SQLite: %s: %s", text, sqlite3_errmsg(w->native));
}

/* ---- Sidekey --------------------------------------------------------------------------------- */

static void announce_statement(world *w, const statement *s)
{
    const char *values = "";
    for (size_t i = 0; i < s->value_count; i++)
        values = listed(w, values, ", ", show_value(w, &s->values[i]));
    announce(w, format(w, "%s;%s%s", s->text, *values ? " -- " : "", values));
}

static sidekey_stmt *prepare(world *w, const statement *s)
{
    sidekey_stmt *stmt;
    sidekey_error err;
    require(w, sidekey_prepare(&stmt, NULL, w->sql, s->text, &err), &err);
    require(w, sidekey_bind(stmt, s->values, s->value_count, &err), &err);
    return stmt;
}

int64_t change(world *w, side on, const char *script)
{
    const statement *s = render(w, on, script);
    if (on == NATIVE) return change_native(w, s->text);
    announce_statement(w, s);
    if (w->postgres) return change_postgres(w, s);
    sidekey_stmt *stmt = prepare(w, s);
    const sidekey_value *row;
    sidekey_error err;
    sidekey_status status = sidekey_step(&row, stmt, &err);
    int64_t changes = status ? -1 : sidekey_changes(stmt);
    sidekey_stmt_close(stmt);
    if (status != SIDEKEY_EXISTS) require(w, status, &err);
    return changes;
}

void ask(world *w, answer *to, side on, const char *script, const char **token)
{
    const statement *s = render(w, on, script);
    if (on == NATIVE) {
        ask_native(w, to, s->text);
        return;
    }
    announce_statement(w, s);
    if (w->postgres) {
        ask_postgres(w, to, s, token);
        return;
    }
    sidekey_stmt *stmt = prepare(w, s);
    const sidekey_result_column *columns;
    size_t count = sidekey_columns(&columns, stmt) - (token != NULL);
    for (;;) {
        const sidekey_value *row;
        sidekey_error err;
        require(w, sidekey_step(&row, stmt, &err), &err);
        if (!row) break;
        add_row(w, to, row, count, 0);
        if (token) *token = format(w, "%.*s", SK_PRINT(row[count].as.bytes));
    }
    sidekey_stmt_close(stmt);
}

/* ---- Answers --------------------------------------------------------------------------------- */

void add_row(world *w, answer *to, const sidekey_value *values, size_t count, int64_t rank)
{
    sk_buf text = {0};
    for (size_t i = 0; i < count; i++) {
        sk_buf_add_str(&text, i ? ", " : "");
        sk_buf_add_str(&text, show_value(w, &values[i]));
    }
    ranked_row row = {sk_arena_str(&w->scratch, sk_buf_slice(&text)), rank};
    sk_buf_add(&to->rows, sk_slice_of(&row, sizeof row));
    if (text.failed || to->rows.failed || !row.text) report(w, "out of memory");
    sk_buf_free(&text);
}

size_t row_count(const answer *of)
{
    return of->rows.size / sizeof(ranked_row);
}

static ranked_row *rows_of(const answer *of)
{
    return (void *)of->rows.data;
}

static const char *show_rows(world *w, const answer *of, size_t around)
{
    const char *text = "";
    for (size_t i = around < 5 ? 0 : around - 5; i < SK_MIN(row_count(of), around + 10); i++)
        text = format(w, "%s  %zu: %s\n", text, i, rows_of(of)[i].text);
    return text;
}

static int compare_rows(const void *a, const void *b)
{
    const ranked_row *x = a, *y = b;
    return x->rank != y->rank ? (x->rank < y->rank ? -1 : 1) : strcmp(x->text, y->text);
}

static void sort_rows(const answer *rows)
{
    if (row_count(rows)) qsort(rows_of(rows), row_count(rows), sizeof(ranked_row), compare_rows);
}

/* Each row takes the rank of its place. The rows are then right if they all occur, with those
 * ranks, among the expected ones: within a tie, any may have come first. */
void check_answer(world *w, answer *got, const answer *expected, size_t offset, size_t limit)
{
    size_t total = row_count(expected), due = SK_MIN(limit, total - SK_MIN(offset, total));
    if (row_count(got) != due)
        report(w, "got %zu rows, not %zu:\n%sall that match:\n%s", row_count(got), due,
               show_rows(w, got, 5), show_rows(w, expected, offset + 5));
    for (size_t i = 0; i < due; i++)
        rows_of(got)[i].rank = rows_of(expected)[offset + i].rank;
    sort_rows(got);
    sort_rows(expected);
    for (size_t i = 0, at = 0; i < due; i++, at++) {
        while (at < total && compare_rows(&rows_of(expected)[at], &rows_of(got)[i]) < 0)
            at++;
        if (at == total || compare_rows(&rows_of(expected)[at], &rows_of(got)[i]) != 0)
            report(
                w,
                "row %zu is wrong or out of place (ties are sorted here):\n%sall that match:\n%s",
                i, show_rows(w, got, i), show_rows(w, expected, offset + i));
    }
    sk_buf_free(&got->rows);
}
