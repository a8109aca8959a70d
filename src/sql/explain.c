/* EXPLAIN and EXPLAIN ANALYZE: SQLite's outline of a statement, with Sidekey's plan and figures in
 * place of each line that reads one of its tables. */
#include <stdlib.h>

#include "io/clock.h"
#include "sql/sql.h"

enum {
    PLAN,
    LOOPS,
    ROWS,
    ENTRIES,
    FETCHED,
    SCAN_MS,
    LOOKUP_MS,
    TOTAL_MS,
    ADVICE,
    REQUESTS,
    COLUMNS
};

/* Lookups are slow if they take longer than the scan, and are long or many. */
enum { SLOW_LOOKUP_NS = 5000000, MANY_LOOKUPS = 1000 };

void sk_explain_set_columns(sidekey_stmt *stmt)
{
    static const sidekey_result_column ALL[COLUMNS] = {
        {"plan", SIDEKEY_TEXT},
        {"loops", SIDEKEY_INTEGER},
        {"rows", SIDEKEY_INTEGER},
        {"entries_read", SIDEKEY_INTEGER},
        {"rows_fetched", SIDEKEY_INTEGER},
        {"scan_ms", SIDEKEY_DOUBLE},
        {"lookup_ms", SIDEKEY_DOUBLE},
        {"total_ms", SIDEKEY_DOUBLE},
        {"advice", SIDEKEY_TEXT},
        {"requests", SIDEKEY_INTEGER},
    };
    stmt->columns = ALL;
    stmt->column_count = stmt->explain == SK_EXPLAIN          ? 1
                         : stmt->sql->db->store->ops->cluster ? COLUMNS
                                                              : REQUESTS;
}

static sk_site *site_at(const sidekey_stmt *stmt, size_t site)
{
    return site < stmt->sites.size / sizeof(sk_site) ? (sk_site *)stmt->sites.data + site : NULL;
}

/* A site is planned again for each of its loops, mostly in the same words. */
static void keep(const char **kept, sidekey_stmt *stmt, sk_buf *text)
{
    if (!*kept || strcmp(*kept, sk_buf_str(text)) != 0)
        *kept = sk_arena_str(&stmt->arena, sk_buf_slice(text));
    stmt->arena.failed |= text->failed;
}

sk_status sk_explain_set_plan(sidekey_stmt *stmt, size_t number, const sk_path *best,
                              const sk_path *second, const sk_request *request, sk_error *err)
{
    if (!site_at(stmt, number))
        sk_buf_add(&stmt->sites, sk_slice_of(&(sk_site){0}, sizeof(sk_site)));
    SK_TRY(sk_buf_check(&stmt->sites, err));
    sk_site *site = site_at(stmt, number);
    if (site->stats.entries_read || site->stats.rows_fetched)
        return SIDEKEY_OK; /* the first stands */
    sk_buf text = {0};
    sk_path_show(&text, best, second, request);
    keep(&site->plan, stmt, &text);
    sk_buf_clear(&text);
    if (best->index && stmt->explain == SK_EXPLAIN_ANALYZE) sk_path_advise(&text, best, request);
    keep(&site->remedy, stmt, &text);
    sk_buf_free(&text);
    return stmt->arena.failed ? sk_no_memory(err) : SIDEKEY_OK;
}

void sk_explain_count(sidekey_stmt *stmt, size_t number, const sidekey_stats *stats)
{
    sk_site *site = site_at(stmt, number);
    site->loops++;
    site->stats.rows_returned += stats->rows_returned;
    site->stats.entries_read += stats->entries_read;
    site->stats.rows_fetched += stats->rows_fetched;
    site->stats.bad_values += stats->bad_values;
    site->stats.requests += stats->requests;
    site->stats.scan_ns += stats->scan_ns;
    site->stats.lookup_ns += stats->lookup_ns;
}

/* ---- The report ------------------------------------------------------------------------------ */

static sk_value milliseconds(uint64_t ns)
{
    uint64_t microseconds = ns / 1000;
    return sidekey_double((double)microseconds / 1000);
}

static sk_value count(uint64_t number)
{
    return sidekey_integer((int64_t)number);
}

/* The site that a line of SQLite's outline stands for, or NULL. */
static const sk_site *site_of(const sidekey_stmt *stmt, const char *line)
{
    static const char BEFORE[] = " VIRTUAL TABLE INDEX ", AFTER[] = ":" SK_SITE_LABEL;
    const char *at = strstr(line, BEFORE);
    char *end;
    size_t number = at ? strtoul(at + strlen(BEFORE), &end, 10) : 0;
    return at && strncmp(end, AFTER, strlen(AFTER)) == 0 ? site_at(stmt, number) : NULL;
}

static sk_value advice_for(sidekey_stmt *stmt, const sk_site *site)
{
    const sidekey_stats *stats = &site->stats;
    if (stats->lookup_ns <= stats->scan_ns ||
        (stats->lookup_ns < SLOW_LOOKUP_NS && stats->rows_fetched < MANY_LOOKUPS))
        return sidekey_null();
    double share = (double)stats->lookup_ns / (double)(stats->lookup_ns + stats->scan_ns);
    const char *text = sk_arena_printf(&stmt->arena, "slow lookup phase, %.0f%% of this read: %s",
                                       100 * share, site->remedy);
    return text ? sidekey_text(text) : sidekey_null();
}

static void add_line(sidekey_stmt *stmt, int depth, const char *line)
{
    const sk_site *site = site_of(stmt, line);
    sk_buf text = {0};
    sk_buf_printf(&text, "%*s%s", 2 * depth, "", site ? site->plan : line);
    sk_value row[COLUMNS] = {0};
    if (site) {
        if (site->stats.bad_values)
            sk_buf_printf(&text, "; bad values read as NULL: %llu",
                          (unsigned long long)site->stats.bad_values);
        row[LOOPS] = count(site->loops);
        row[ROWS] = count(site->stats.rows_returned);
        row[ENTRIES] = count(site->stats.entries_read);
        row[FETCHED] = count(site->stats.rows_fetched);
        row[REQUESTS] = count(site->stats.requests);
        row[ADVICE] = advice_for(stmt, site);
        row[SCAN_MS] = milliseconds(site->stats.scan_ns);
        row[LOOKUP_MS] = milliseconds(site->stats.lookup_ns);
    }
    row[PLAN] =
        (sk_value){SIDEKEY_TEXT, .as.bytes = sk_arena_copy(&stmt->arena, sk_buf_slice(&text))};
    stmt->report.failed |= text.failed || stmt->arena.failed;
    sk_buf_add(&stmt->report, sk_slice_of(row, sizeof row));
    sk_buf_free(&text);
}

/* Preparing the outline numbers its sites as preparing the statement did; the second set is
 * thrown away. */
static sk_status prepare_outline(sqlite3_stmt **outline, sidekey_stmt *stmt, sk_error *err)
{
    sidekey_stmt twin = {.sql = stmt->sql, .explain = SK_EXPLAIN};
    char *text = sqlite3_mprintf("EXPLAIN QUERY PLAN %s", sqlite3_sql(stmt->prepared));
    sk_status status = text ? sk_sql_prepare(outline, NULL, &twin, text, err) : sk_no_memory(err);
    sqlite3_free(text);
    sk_sql_forget_tables(&twin);
    sk_buf_free(&twin.sites);
    sk_arena_free(&twin.arena);
    return status;
}

static sk_status add_outline(sidekey_stmt *stmt, sk_error *err)
{
    enum { ID, PARENT, DETAIL = 3, DEEPEST = 32 };
    sqlite3_stmt *outline;
    SK_TRY(prepare_outline(&outline, stmt, err));
    int ancestors[DEEPEST], depth = 0;
    while (sqlite3_step(outline) == SQLITE_ROW) {
        while (depth && ancestors[depth - 1] != sqlite3_column_int(outline, PARENT))
            depth--;
        const char *line = (const char *)sqlite3_column_text(outline, DETAIL);
        add_line(stmt, depth, line ? line : "");
        if (depth < DEEPEST) ancestors[depth++] = sqlite3_column_int(outline, ID);
    }
    return sqlite3_finalize(outline) ? sk_sql_failure(stmt->sql, err) : SIDEKEY_OK;
}

static sk_status make_report(sidekey_stmt *stmt, sk_error *err)
{
    for (sk_site *site = site_at(stmt, 0);
         site && (uint8_t *)site < stmt->sites.data + stmt->sites.size; site++)
        *site = (sk_site){site->plan, site->remedy};
    uint64_t start = sk_clock_ns(), rows = 0;
    for (bool found = true; found; rows += found)
        SK_TRY(sk_stmt_advance(&found, stmt, err));
    sk_value total[COLUMNS] = {
        [PLAN] = sidekey_text("total"),
        [ROWS] = stmt->target ? sidekey_integer(stmt->changes) : count(rows),
        [TOTAL_MS] = milliseconds(sk_clock_ns() - start),
    };
    SK_TRY(add_outline(stmt, err));
    if (stmt->explain == SK_EXPLAIN_ANALYZE)
        sk_buf_add(&stmt->report, sk_slice_of(total, sizeof total));
    return sk_buf_check(&stmt->report, err);
}

sk_status sk_explain_step(const sk_value **row, sidekey_stmt *stmt, sk_error *err)
{
    if (!stmt->reported) {
        sk_buf_clear(&stmt->report);
        SK_TRY(make_report(stmt, err));
    }
    bool more = stmt->reported < stmt->report.size / sizeof(sk_value);
    *row = more ? (const sk_value *)stmt->report.data + stmt->reported : NULL;
    stmt->reported = more ? stmt->reported + COLUMNS : 0;
    return SIDEKEY_OK;
}
