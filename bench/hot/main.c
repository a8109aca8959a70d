/* Asks for users' newest orders, the users drawn by Zipf's law, from each of several tables in
 * turn. All get the same questions, and must give the same rows. `run` sets the tables up.
 *
 * Usage: bench_hot STORE USERS SKEW SECONDS TABLE... */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "sidekey.h"

enum { PAGE_ROWS = 20, ROUND_PAGES = 200, COLUMNS = 3, FIRST_TABLE = 5 };

typedef struct contestant {
    const char *table;
    double seconds;
    uint64_t pages, rows, lookups, digest;
} contestant;

static sidekey_error error;

static void check(sidekey_status status)
{
    if (status) errx(2, "Sidekey: %s", error.message);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* `weights` are cumulative. */
static size_t draw(const double *weights, size_t count)
{
    double point = drand48() * weights[count - 1];
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (weights[middle] > point)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void digest_row(contestant *c, const sidekey_value *row)
{
    for (size_t i = 0; i < COLUMNS; i++) {
        char buffer[SIDEKEY_FORMAT_SIZE];
        sidekey_bytes text = sidekey_format(buffer, &row[i]);
        for (size_t at = 0; at < text.size; at++)
            c->digest = c->digest * 31 + text.data[at];
    }
    c->rows++;
}

static void read_page(contestant *c, sidekey_db *db, size_t user)
{
    static const char *const NAMES[COLUMNS] = {"order_id", "status", "amount"};
    char name[32];
    snprintf(name, sizeof name, "u%05zu", user);
    sidekey_value value = sidekey_text(name);
    sidekey_query query = {.size = sizeof query,
                           .table = c->table,
                           .columns = NAMES,
                           .column_count = COLUMNS,
                           .where = &(sidekey_condition){"user_id", SIDEKEY_EQ, &value, 1},
                           .where_count = 1,
                           .order = &(sidekey_order){"create_time", true},
                           .order_count = 1,
                           .limit = PAGE_ROWS};
    sidekey_cursor *cursor;
    check(sidekey_select(&cursor, db, &query, &error));
    for (const sidekey_value *row;; digest_row(c, row)) {
        check(sidekey_next(&row, cursor, &error));
        if (!row) break;
    }
    c->pages++;
    c->lookups += sidekey_cursor_stats(cursor)->rows_fetched;
    sidekey_cursor_close(cursor);
}

/* Each round another goes first. */
static void play_round(contestant *all, size_t count, size_t round, sidekey_db *db,
                       const size_t *users)
{
    for (size_t turn = 0; turn < count; turn++) {
        contestant *c = &all[(round + turn) % count];
        double start = now();
        for (size_t i = 0; i < ROUND_PAGES; i++)
            read_page(c, db, users[i]);
        c->seconds += now() - start;
    }
    for (const contestant *c = all; c < all + count; c++)
        if (c->digest != all->digest || c->rows != c->pages * PAGE_ROWS)
            errx(1, "table %s gave other rows than table %s, or too few", c->table, all->table);
}

int main(int argc, char **argv)
{
    if (argc <= FIRST_TABLE) errx(2, "usage: bench_hot STORE USERS SKEW SECONDS TABLE...");
    size_t user_count = strtoul(argv[2], NULL, 10), count = (size_t)argc - FIRST_TABLE;
    double skew = strtod(argv[3], NULL), *weights = calloc(user_count, sizeof *weights);
    contestant *all = calloc(count, sizeof *all);
    if (!user_count || !weights || !all) errx(2, "no users, or too many");
    for (size_t i = 0; i < user_count; i++)
        weights[i] = (i ? weights[i - 1] : 0) + pow((double)i + 1, -skew);
    for (size_t i = 0; i < count; i++)
        all[i].table = argv[FIRST_TABLE + i];

    sidekey_db *db;
    check(sidekey_open(&db, argv[1], NULL, &error));
    srand48((long)now()); /* so that no run repeats the questions of its warm-up */
    double end = now() + strtod(argv[4], NULL);
    for (size_t round = 0; !round || now() < end; round++) {
        size_t users[ROUND_PAGES];
        for (size_t i = 0; i < ROUND_PAGES; i++)
            users[i] = draw(weights, user_count);
        play_round(all, count, round, db, users);
    }
    for (const contestant *c = all; c < all + count; c++)
        printf("%s %.1f %.4f\n", c->table, (double)c->pages / c->seconds,
               (double)c->lookups / (double)c->rows);
    sidekey_close(db);
    free(all);
    free(weights);
    return 0;
}
