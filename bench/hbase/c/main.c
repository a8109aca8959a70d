/* The worker for Sidekey's C API and SQL: `bench_hbase STORE`. It obeys the commands that
 * driver/workers.py describes. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "round.h"
#include "session.h"

static char *take(char **line)
{
    char *field = strsep(line, "\t\n");
    if (!field) errx(2, "a command lacks a field");
    return field;
}

static uint64_t take_number(char **line)
{
    return strtoull(take(line), NULL, 10);
}

/* The field's place among `words`, which end with NULL. */
static int take_choice(char **line, const char *const *words)
{
    const char *field = take(line);
    for (int i = 0; words[i]; i++)
        if (strcmp(field, words[i]) == 0) return i;
    errx(2, "a command has the unknown word %s", field);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void take_shape(shape *s, char **line)
{
    static const sidekey_kind kinds[] = {SIDEKEY_TEXT, SIDEKEY_INTEGER, SIDEKEY_DECIMAL,
                                         SIDEKEY_TIMESTAMP};
    s->rows = take_number(line);
    s->owners = take_number(line);
    s->states = take_number(line);
    s->block = take_number(line);
    s->clustered = take_number(line);
    s->keyed_by_owner = take_number(line);
    s->column_count = take_number(line);
    if (s->column_count > MAX_COLUMNS) errx(2, "a table has over %d columns", MAX_COLUMNS);
    for (size_t i = 0; i < s->column_count; i++) {
        s->names[i] = take(line);
        s->kinds[i] = kinds[take_choice(line, WORDS("TEXT", "BIGINT", "DECIMAL", "TIMESTAMP"))];
        s->widths[i] = take_number(line);
        if (s->widths[i] > MAX_WIDTH) errx(2, "%s is over %d bytes wide", s->names[i], MAX_WIDTH);
    }
}

static void run(sidekey_db *db, char *line)
{
    shape s;
    round_plan plan = {.db = db, .shape = &s};
    plan.by_sql = take_choice(&line, WORDS("calls", "sql"));
    plan.table = take(&line);
    plan.kind = take_choice(&line, WORDS("PAGE", "RANGE", "LOOKUP_PAGE", "LOOKUP_RANGE", "INSERT",
                                         "BATCH", "UPDATE", "UPDATE_HOT", "UPDATE_NOTE"));
    plan.purpose = take_choice(&line, WORDS("TIMING", "HASHING", "PROBING"));
    plan.threads = take_number(&line);
    plan.milliseconds = take_number(&line);
    plan.first = take_number(&line);
    plan.end = take_number(&line);
    take_shape(&s, &line);
    round_result r = round_run(&plan);
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, r.operations,
           r.rows, r.hash, r.elapsed_ns, r.median_ns, r.p99_ns);
}

static void verify(sidekey_db *db, const char *table)
{
    sidekey_report report;
    sidekey_error err;
    check(sidekey_verify(&report, db, table, NULL, &err), &err);
    bool clean = !(report.missing || report.orphans || report.stale || report.outdated);
    printf("%" PRIu64, clean ? report.entries : 0);
}

static void show_notice(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "  %s\n", message);
}

int main(int argc, char **argv)
{
    if (argc != 2) errx(2, "usage: bench_hbase STORE");
    sidekey_db *db;
    sidekey_error err;
    sidekey_options options = {.size = sizeof options, .notice = show_notice};
    check(sidekey_open(&db, argv[1], &options, &err), &err);
    char *buffer = NULL;
    for (size_t size = 0; getline(&buffer, &size, stdin) > 0;) {
        char *line = buffer;
        switch (take_choice(&line, WORDS("run", "sql", "verify"))) {
        case 0: run(db, line); break;
        case 1: check(sidekey_exec(db, take(&line), &err), &err); break;
        default: verify(db, take(&line));
        }
        putchar('\n');
        fflush(stdout);
    }
    free(buffer);
    sidekey_close(db);
    return 0;
}
