/* SQLite, set up for speed at the same durability: whole cents and milliseconds, a covering index,
 * prepared statements that borrow their text, a mapped file, a large cache, sorting threads, and no
 * mutexes. The choices that depend on the workload are the setup's. */
#include <err.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "engine.h"

enum { COLUMNS = 5, MANY_ROWS = 50, LARGE_CACHE_KIB = 240000, SMALL_CACHE_KIB = 8000 };

typedef struct store {
    unsigned setup;
    sqlite3 *db;
    sqlite3_stmt *insert_one, *insert_many, *selects[QUERY_COUNT];
} store;

static void check(const store *s, int code)
{
    if (code != SQLITE_OK && code != SQLITE_DONE) errx(2, "SQLite: %s", sqlite3_errmsg(s->db));
}

/* Frees the text, which comes from sqlite3_mprintf(). */
static void execute(store *s, char *statements)
{
    if (!statements) errx(2, "SQLite: out of memory");
    check(s, sqlite3_exec(s->db, statements, NULL, NULL, NULL));
    sqlite3_free(statements);
}

static void *open_store(const char *folder, unsigned setup)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    store *s = calloc(1, sizeof *s);
    char *path = sqlite3_mprintf("%s/orders.db", folder);
    if (!s || !path) errx(2, "SQLite: out of memory");
    s->setup = setup;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    check(s, sqlite3_open_v2(path, &s->db, flags, NULL));
    sqlite3_free(path);
    execute(s, sqlite3_mprintf("PRAGMA page_size = %d; PRAGMA locking_mode = %s;"
                               "PRAGMA journal_mode = %s; PRAGMA synchronous = FULL;"
                               "PRAGMA cache_size = -%d; PRAGMA mmap_size = 1099511627776;"
                               "PRAGMA threads = 2",
                               setup & SETUP_LARGE_PAGES ? 16384 : 4096,
                               setup & SETUP_EXCLUSIVE ? "EXCLUSIVE" : "NORMAL",
                               setup & SETUP_WAL ? "WAL" : "TRUNCATE",
                               setup & SETUP_SMALL_CACHE ? SMALL_CACHE_KIB : LARGE_CACHE_KIB));
    return s;
}

static void create_table(void *self)
{
    store *s = self;
    execute(s, sqlite3_mprintf("CREATE TABLE orders (order_id TEXT PRIMARY KEY, user_id TEXT,"
                               " status TEXT, create_time INTEGER, amount INTEGER) %s",
                               s->setup & SETUP_ROWID ? "" : "WITHOUT ROWID"));
}

/* The entries of a table WITHOUT ROWID hold its key anyway. */
static void create_indexes(void *self)
{
    store *s = self;
    execute(s, sqlite3_mprintf("BEGIN; CREATE INDEX idx_user_order ON orders"
                               " (user_id, create_time DESC, status, amount %s);"
                               "CREATE INDEX idx_status_order ON orders (status, create_time DESC);"
                               "COMMIT",
                               s->setup & SETUP_ROWID ? ", order_id" : ""));
}

static sqlite3_stmt *prepare(store *s, const char *text)
{
    sqlite3_stmt *stmt;
    check(s, sqlite3_prepare_v3(s->db, text, -1, SQLITE_PREPARE_PERSISTENT, &stmt, NULL));
    return stmt;
}

/* OR FAIL spares a statement of many rows its own journal. */
static sqlite3_stmt *prepare_insert(store *s, int rows)
{
    sqlite3_str *builder = sqlite3_str_new(s->db);
    sqlite3_str_appendall(builder, "INSERT OR FAIL INTO orders VALUES (?, ?, ?, ?, ?)");
    for (int i = 1; i < rows; i++)
        sqlite3_str_appendall(builder, ", (?, ?, ?, ?, ?)");
    char *text = sqlite3_str_finish(builder);
    sqlite3_stmt *stmt = prepare(s, text);
    sqlite3_free(text);
    return stmt;
}

static void bind_word(sqlite3_stmt *stmt, int number, const word *w)
{
    sqlite3_bind_text(stmt, number, w->text, w->size, SQLITE_STATIC);
}

static void insert_rows(store *s, sqlite3_stmt **stmt, const order *orders, int rows)
{
    if (!*stmt) *stmt = prepare_insert(s, rows);
    for (int i = 0; i < rows; i++) {
        bind_word(*stmt, COLUMNS * i + 1, &orders[i].id);
        bind_word(*stmt, COLUMNS * i + 2, &orders[i].user);
        bind_word(*stmt, COLUMNS * i + 3, orders[i].status);
        sqlite3_bind_int64(*stmt, COLUMNS * i + 4, orders[i].time_ms);
        sqlite3_bind_int64(*stmt, COLUMNS * i + 5, orders[i].cents);
    }
    check(s, sqlite3_step(*stmt));
    sqlite3_reset(*stmt);
}

static void insert(void *self, const order *orders, size_t count)
{
    store *s = self;
    size_t done = 0;
    if (count > 1) execute(s, sqlite3_mprintf("BEGIN"));
    for (; s->setup & SETUP_MANY_VALUES && count - done >= MANY_ROWS; done += MANY_ROWS)
        insert_rows(s, &s->insert_many, orders + done, MANY_ROWS);
    for (; done < count; done++)
        insert_rows(s, &s->insert_one, orders + done, 1);
    if (count > 1) execute(s, sqlite3_mprintf("COMMIT"));
}

static void select_rows(digest *sum, void *self, query kind, const page_key *key)
{
    static const char *const texts[] = {USER_PAGE_SQL, STATUS_PAGE_SQL, ALL_ROWS_SQL};
    store *s = self;
    if (!s->selects[kind]) s->selects[kind] = prepare(s, texts[kind]);
    sqlite3_stmt *stmt = s->selects[kind];
    if (kind != ALL_ROWS) bind_word(stmt, 1, &key->name);
    if (kind == STATUS_PAGE) sqlite3_bind_int64(stmt, 2, key->time_ms);
    int code;
    while ((code = sqlite3_step(stmt)) == SQLITE_ROW) {
        for (int column = 0; column < 2; column++) {
            const void *text = sqlite3_column_blob(stmt, column); /* needs no terminator */
            digest_bytes(sum, text, (size_t)sqlite3_column_bytes(stmt, column));
        }
        digest_end_row(sum, sqlite3_column_int64(stmt, 2));
    }
    check(s, code);
    sqlite3_reset(stmt);
}

static void close_store(void *self)
{
    store *s = self;
    sqlite3_finalize(s->insert_one);
    sqlite3_finalize(s->insert_many);
    for (query kind = 0; kind < QUERY_COUNT; kind++)
        sqlite3_finalize(s->selects[kind]);
    check(s, sqlite3_close(s->db));
    free(s);
}

const engine sqlite_engine = {"SQLite", open_store,  create_table, create_indexes,
                              insert,   select_rows, close_store};
