/* Prints one user's orders, newest first, page by page. The table is that of ../orders.sql.
 *
 *     cc orders.c $(pkg-config --cflags --libs sidekey) -o orders
 *     ./orders STORE USER
 */
#include <sidekey.h>
#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 3, PAGE_ROWS = 3, TOKEN_SIZE = 1024 };

static void check(sidekey_status status, const sidekey_error *err)
{
    if (status == SIDEKEY_OK) return;
    fprintf(stderr, "orders: %s\n", err->message);
    exit(EXIT_FAILURE);
}

static void print_row(const sidekey_value *row)
{
    for (int i = 0; i < COLUMNS; i++) {
        char buffer[SIDEKEY_FORMAT_SIZE];
        sidekey_bytes text = sidekey_format(buffer, &row[i]);
        printf("%.*s%s", (int)text.size, (const char *)text.data, i + 1 < COLUMNS ? "  " : "\n");
    }
}

/* Prints the page behind `token`, and moves that to its last row. Returns how many it had. */
static int print_page(sidekey_db *db, const char *user, char token[TOKEN_SIZE])
{
    sidekey_value id = sidekey_text(user);
    sidekey_query query = {
        .size = sizeof query,
        .table = "orders",
        .columns = (const char *[]){"order_id", "create_time", "amount"},
        .column_count = COLUMNS,
        .where = &(sidekey_condition){"user_id", SIDEKEY_EQ, &id, 1},
        .where_count = 1,
        .order = &(sidekey_order){"create_time", .descending = true},
        .order_count = 1,
        .limit = PAGE_ROWS,
        .after = token,
    };
    sidekey_error err;
    sidekey_cursor *cursor;
    check(sidekey_select(&cursor, db, &query, &err), &err);
    int count = 0;
    for (const sidekey_value *row;; count++) {
        check(sidekey_next(&row, cursor, &err), &err);
        if (!row) break;
        print_row(row);
        const char *position;
        check(sidekey_position(&position, cursor, &err), &err);
        snprintf(token, TOKEN_SIZE, "%s", position);
    }
    sidekey_cursor_close(cursor);
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: orders STORE USER\n");
        return EXIT_FAILURE;
    }
    sidekey_options options = {.size = sizeof options, .must_exist = true};
    sidekey_error err;
    sidekey_db *db;
    check(sidekey_open(&db, argv[1], &options, &err), &err);
    char token[TOKEN_SIZE] = "";
    while (print_page(db, argv[2], token) == PAGE_ROWS)
        puts("-- next page");
    sidekey_close(db);
    return EXIT_SUCCESS;
}
