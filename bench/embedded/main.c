/* Sets the embedded store beside SQLite, on the same orders with the same two indexes and the same
 * durability, and prints a Markdown table.
 *
 * For each workload, trials first find SQLite's fastest setup. The two then take turns, and must
 * give the same answers in every round. */
#include <err.h>
#include <getopt.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run.h"
#include "sidekey.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { TRIAL_ROUNDS = 3 };
enum { MOST_ROUNDS = 99, MOST_SIZES = 8, FEWEST_ROWS = 1000, MOST_ROWS = 1000000000 };

static const workload workloads[] = {
    {"load", "Load, indexes declared", .activity = LOAD},
    {"load-then-index", "Load, SQLite indexing afterwards", LOAD, .sqlite_setup = SETUP_INDEX_LAST},
    {"build", "Build both indexes", .activity = BUILD},
    {"covered", "Covered page", PAGES, .page = USER_PAGE},
    {"lookups", "Page with lookups", PAGES, .page = STATUS_PAGE},
    {"lookups-random", "Page with lookups, random row keys", PAGES, STATUS_PAGE,
     .random_ids = true},
    {"covered-exclusive", "Covered page, SQLite locking others out", PAGES, USER_PAGE,
     .sqlite_setup = SETUP_EXCLUSIVE},
    {"covered-sql", "Covered page, in SQL", PAGES, USER_PAGE, .sidekey_setup = SETUP_SQL},
    {"lookups-sql", "Page with lookups, in SQL", PAGES, STATUS_PAGE, .sidekey_setup = SETUP_SQL},
    {"insert", "Durable insert of one row", .activity = INSERTS},
    {"load-random", "Load, random row keys", LOAD, .random_ids = true},
};

/* The choices that trials make for SQLite, and the activities that they bear on. */
static const struct choice {
    unsigned flag;
    const char *with, *without;
    unsigned activities;
} choices[] = {
    {SETUP_ROWID, "rowid", "WITHOUT ROWID", ~0U},
    {SETUP_WAL, "WAL", "journal", ~0U},
    {SETUP_LARGE_PAGES, "16K pages", "4K pages", ~0U},
    {SETUP_SMALL_CACHE, "small cache", "large cache", 1 << LOAD | 1 << BUILD},
    {SETUP_MANY_VALUES, "50 rows an INSERT", "1 row an INSERT", 1 << LOAD},
};

typedef struct options {
    size_t sizes[MOST_SIZES], size_count;
    bool chosen[COUNT(workloads)];
    size_t rounds, trial_rows;
    uint64_t seed;
    char *folder, *sidekey_folder, *sqlite_folder;
} options;

/* ---- Contests -------------------------------------------------------------------------------- */

/* A short trial is repeated, so that noise does not choose the setup. */
static double trial(contestant c, unsigned setup)
{
    c.setup = setup;
    double best = run_round(&c).seconds;
    while (best < 1 && c.rounds_done < TRIAL_ROUNDS) {
        double seconds = run_round(&c).seconds;
        if (seconds < best) best = seconds;
    }
    run_finish(&c);
    return best;
}

/* Makes each of the `open` choices the other way in turn, and keeps the changes that help. */
static unsigned improve(const options *o, const workload *w, size_t rows, unsigned setup,
                        unsigned open)
{
    dataset data = dataset_make(rows, TRIAL_ROUNDS * TIMED_INSERTS, w->random_ids, o->seed);
    contestant c = {&sqlite_engine, setup, w, &data, o->sqlite_folder, .on_trial = true};
    double best = trial(c, c.setup);
    for (size_t i = 0; i < COUNT(choices); i++) {
        if (!(choices[i].flag & open) || !(choices[i].activities >> w->activity & 1)) continue;
        double seconds = trial(c, c.setup ^ choices[i].flag);
        if (seconds >= best) continue;
        best = seconds;
        c.setup ^= choices[i].flag;
    }
    dataset_free(&data);
    return c.setup;
}

/* Starts from what usually wins. The best cache and page size for writing depend on whether the
 * data fits the cache, so those are settled at the full size. */
static unsigned tune_sqlite(const options *o, const workload *w, size_t rows)
{
    bool bulk = w->activity == LOAD || w->activity == BUILD;
    unsigned setup = w->sqlite_setup | (bulk ? SETUP_LARGE_PAGES | SETUP_MANY_VALUES : SETUP_WAL);
    if (w->activity == BUILD || setup & SETUP_INDEX_LAST) setup |= SETUP_SMALL_CACHE;
    if (rows <= o->trial_rows) return improve(o, w, rows, setup, ~0U);
    setup = improve(o, w, o->trial_rows, setup, ~0U);
    return bulk ? improve(o, w, rows, setup, SETUP_SMALL_CACHE | SETUP_LARGE_PAGES) : setup;
}

typedef struct score {
    double seconds[MOST_ROUNDS];
    double peak_mb;
} score;

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare_doubles);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

static void print_time(double seconds)
{
    if (seconds >= 1)
        printf(" %.2f s |", seconds);
    else if (seconds >= 1e-3)
        printf(" %.1f ms |", seconds * 1e3);
    else
        printf(" %.2f µs |", seconds * 1e6);
}

static void print_row(const contestant *sqlite, score scores[2], size_t rounds)
{
    double ours = median(scores[0].seconds, rounds), theirs = median(scores[1].seconds, rounds);
    printf("| %zu | %s |", sqlite->data->count, sqlite->workload->title);
    print_time(ours);
    print_time(theirs);
    printf(" %.2f | %.0f | %.0f |", theirs / ours, scores[0].peak_mb, scores[1].peak_mb);
    for (size_t i = 0; i < COUNT(choices); i++)
        if (choices[i].activities >> sqlite->workload->activity & 1)
            printf("%s %s", i ? "," : "",
                   sqlite->setup & choices[i].flag ? choices[i].with : choices[i].without);
    printf(" |\n");
}

static void contest(const options *o, const workload *w, size_t rows)
{
    unsigned sqlite_setup = tune_sqlite(o, w, rows);
    dataset data = dataset_make(rows, o->rounds * TIMED_INSERTS, w->random_ids, o->seed);
    contestant pair[2] = {
        {&sidekey_engine, w->sidekey_setup, w, &data, o->sidekey_folder, 0, false},
        {&sqlite_engine, sqlite_setup, w, &data, o->sqlite_folder, 0, false}};
    score scores[2] = {0};
    for (size_t round = 0; round < o->rounds; round++) {
        digest answers[2];
        for (size_t turn = 0; turn < 2; turn++) {
            size_t who = (round + turn) % 2;
            result outcome = run_round(&pair[who]);
            scores[who].seconds[round] = outcome.seconds;
            if (outcome.peak_mb > scores[who].peak_mb) scores[who].peak_mb = outcome.peak_mb;
            answers[who] = outcome.answers;
        }
        if (answers[0].rows != answers[1].rows || answers[0].hash != answers[1].hash)
            errx(1, "%s: the answers differ; the stores are in %s", w->name, o->folder);
    }
    run_finish(&pair[0]);
    run_finish(&pair[1]);
    print_row(&pair[1], scores, o->rounds);
    dataset_free(&data);
}

/* ---- Options --------------------------------------------------------------------------------- */

static _Noreturn void usage(FILE *out, int status)
{
    fputs(
        "usage: bench_embedded [OPTION]...\n"
        "  --sizes N,...         rows in the table (100000,10000000)\n"
        "  --workloads NAME,...  which to run (all)\n"
        "  --rounds N            how often to run each; the median is reported (3)\n"
        "  --trial-rows N        the most rows that all of SQLite's setups are tried on (1000000)\n"
        "  --seed N              for the data and the queries (1)\n"
        "  --folder PATH         where the stores go, which should be a real disk (.)\n"
        "workloads:",
        out);
    for (size_t i = 0; i < COUNT(workloads); i++)
        fprintf(out, "%s%s", i % 6 ? " " : "\n  ", workloads[i].name);
    fputs("\n", out);
    exit(status);
}

static size_t parse_number(const char *text, size_t least, size_t most)
{
    char *end;
    size_t number = strtoull(text, &end, 10);
    if (end == text || *end || number < least || number > most)
        errx(2, "'%s' is not a number from %zu to %zu", text, least, most);
    return number;
}

static void parse_sizes(options *o, char *list)
{
    for (o->size_count = 0; list; o->size_count++) {
        if (o->size_count == MOST_SIZES) errx(2, "more than %d sizes", MOST_SIZES);
        o->sizes[o->size_count] = parse_number(strsep(&list, ","), FEWEST_ROWS, MOST_ROWS);
    }
}

static void parse_workloads(options *o, char *list)
{
    memset(o->chosen, 0, sizeof o->chosen);
    while (list) {
        const char *name = strsep(&list, ",");
        size_t i = 0;
        while (i < COUNT(workloads) && strcmp(name, workloads[i].name) != 0)
            i++;
        if (i == COUNT(workloads)) errx(2, "there is no workload '%s': see --help", name);
        o->chosen[i] = true;
    }
}

static options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"sizes", required_argument, NULL, 'n'},  {"workloads", required_argument, NULL, 'w'},
        {"rounds", required_argument, NULL, 'r'}, {"trial-rows", required_argument, NULL, 't'},
        {"seed", required_argument, NULL, 's'},   {"folder", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},         {0}};
    options o = {{100000, 10000000}, 2, .rounds = 3, .trial_rows = 1000000, .seed = 1};
    const char *parent = ".";
    memset(o.chosen, true, sizeof o.chosen);
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (letter) {
        case 'n': parse_sizes(&o, optarg); break;
        case 'w': parse_workloads(&o, optarg); break;
        case 'r': o.rounds = parse_number(optarg, 1, MOST_ROUNDS); break;
        case 't': o.trial_rows = parse_number(optarg, FEWEST_ROWS, MOST_ROWS); break;
        case 's': o.seed = parse_number(optarg, 0, SIZE_MAX); break;
        case 'f': parent = optarg; break;
        case 'h': usage(stdout, 0);
        default: usage(stderr, 2);
        }
    }
    if (optind < argc) usage(stderr, 2);
    if (asprintf(&o.folder, "%s/bench-XXXXXX", parent) < 0 || !mkdtemp(o.folder) ||
        asprintf(&o.sidekey_folder, "%s/sidekey", o.folder) < 0 ||
        asprintf(&o.sqlite_folder, "%s/sqlite", o.folder) < 0)
        err(2, "create a folder in %s", parent);
    return o;
}

int main(int argc, char **argv)
{
    options o = parse_options(argc, argv);
    printf("Sidekey %s and SQLite %s: the median of %zu rounds, and the peak of private memory.\n\n"
           "| Rows | Workload | Sidekey | SQLite | Ratio | Sidekey MB | SQLite MB |"
           " SQLite's fastest setup |\n"
           "| ---: | --- | ---: | ---: | ---: | ---: | ---: | --- |\n",
           SIDEKEY_VERSION, sqlite3_libversion(), o.rounds);
    for (size_t size = 0; size < o.size_count; size++)
        for (size_t i = 0; i < COUNT(workloads); i++)
            if (o.chosen[i]) contest(&o, &workloads[i], o.sizes[size]);
    rmdir(o.folder);
    free(o.folder);
    free(o.sidekey_folder);
    free(o.sqlite_folder);
    return 0;
}
