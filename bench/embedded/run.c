#include "run.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CHECKED_PAGES = 1000, SAMPLE_EVERY_US = 2000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* RssAnon: resident memory that no file backs. 0 once the process has ended. */
static double private_mb(pid_t process)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", (int)process);
    FILE *status = fopen(line, "r");
    if (!status) err(2, "%s", line);
    double kib = 0;
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "RssAnon:", 8)) kib = strtod(line + 8, NULL);
    fclose(status);
    return kib * 1024 / 1e6;
}

/* ---- Steps, each given an open store --------------------------------------------------------- */

typedef void step(result *out, const contestant *c, void *store);

static void load_table(result *out, const contestant *c, void *store)
{
    (void)out;
    c->engine->create_table(store);
    c->engine->insert(store, c->data->orders, c->data->count);
}

static void time_build(result *out, const contestant *c, void *store)
{
    double start = now();
    c->engine->create_indexes(store);
    out->seconds = now() - start;
}

static void time_load(result *out, const contestant *c, void *store)
{
    bool index_last = c->setup & SETUP_INDEX_LAST;
    shared_touch(c->data->orders, c->data->count * sizeof(order));
    c->engine->create_table(store);
    if (!index_last) c->engine->create_indexes(store);
    double start = now();
    c->engine->insert(store, c->data->orders, c->data->count);
    if (index_last) c->engine->create_indexes(store);
    out->seconds = now() - start;
}

static void time_inserts(result *out, const contestant *c, void *store)
{
    const order *orders = c->data->orders + c->data->count + c->rounds_done * TIMED_INSERTS;
    shared_touch(orders, TIMED_INSERTS * sizeof *orders);
    double start = now();
    for (size_t i = 0; i < TIMED_INSERTS; i++)
        c->engine->insert(store, &orders[i], 1);
    out->seconds = (now() - start) / TIMED_INSERTS;
}

/* Returns the seconds per page. */
static double read_pages(digest *sum, const contestant *c, void *store, query kind, size_t count)
{
    page_key *keys = dataset_page_keys(c->data, count, kind == STATUS_PAGE);
    double start = now();
    for (size_t i = 0; i < count; i++)
        c->engine->select(sum, store, kind, &keys[i]);
    double seconds = now() - start;
    shared_free(keys, count * sizeof *keys);
    return seconds / (double)count;
}

/* The first pass records the answers, and warms the caches for the second. */
static void time_pages(result *out, const contestant *c, void *store)
{
    digest timed = {0};
    out->answers.hashing = true;
    read_pages(&out->answers, c, store, c->workload->page, TIMED_PAGES);
    out->seconds = read_pages(&timed, c, store, c->workload->page, TIMED_PAGES);
    if (timed.rows != out->answers.rows) errx(2, "%s changed its answers", c->engine->name);
}

/* Reads back the table, and a sample of each index. */
static void read_back(result *out, const contestant *c, void *store)
{
    size_t inserted = c->workload->activity == INSERTS ? (c->rounds_done + 1) * TIMED_INSERTS : 0;
    out->answers.hashing = true;
    read_pages(&out->answers, c, store, ALL_ROWS, 1);
    if (out->answers.rows != c->data->count + inserted) errx(2, "%s lost rows", c->engine->name);
    read_pages(&out->answers, c, store, USER_PAGE, CHECKED_PAGES);
    read_pages(&out->answers, c, store, STATUS_PAGE, CHECKED_PAGES);
}

/* ---- Rounds ---------------------------------------------------------------------------------- */

static result in_child(step *work, const contestant *c)
{
    result *shared = shared_alloc(sizeof *shared);
    fflush(NULL);
    pid_t child = fork();
    if (child < 0) err(2, "fork");
    if (!child) {
        void *store = c->engine->open(c->folder, c->setup);
        work(shared, c, store);
        shared->peak_mb = private_mb(getpid());
        c->engine->close(store);
        _exit(0);
    }
    double peak_mb = 0;
    int status = -1;
    for (; !waitpid(child, &status, WNOHANG); usleep(SAMPLE_EVERY_US)) {
        double mb = private_mb(child);
        if (mb > peak_mb) peak_mb = mb;
    }
    if (status) errx(2, "%s failed in %s", c->engine->name, c->folder);
    result outcome = *shared;
    shared_free(shared, sizeof *shared);
    if (peak_mb > outcome.peak_mb) outcome.peak_mb = peak_mb;
    return outcome;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void run_finish(contestant *c)
{
    if (nftw(c->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) && errno != ENOENT)
        err(2, "remove %s", c->folder);
}

/* Keeps one contestant's deletions and leftover writes out of the next one's time. */
static void settle_disk(const char *folder)
{
    int file = open(folder, O_RDONLY | O_CLOEXEC);
    if (file < 0 || syncfs(file)) err(2, "sync %s", folder);
    close(file);
}

result run_round(contestant *c)
{
    static step *const timed_steps[] = {
        [LOAD] = time_load, [BUILD] = time_build, [PAGES] = time_pages, [INSERTS] = time_inserts};
    activity kind = c->workload->activity;
    if (kind == LOAD || kind == BUILD || !c->rounds_done) {
        run_finish(c);
        if (mkdir(c->folder, 0777)) err(2, "create %s", c->folder);
        if (kind != LOAD) in_child(load_table, c);
        if (kind != LOAD && kind != BUILD) in_child(time_build, c);
    }
    settle_disk(c->folder);
    result outcome = in_child(timed_steps[kind], c);
    if (kind != PAGES && !c->on_trial) outcome.answers = in_child(read_back, c).answers;
    c->rounds_done++;
    return outcome;
}
