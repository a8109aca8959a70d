#include "round.h"

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "session.h"

typedef struct runner {
    const round_plan *plan;
    atomic_uint_fast64_t *next;
    uint64_t deadline_ns;
    pthread_t thread;
    session session;
    digest sum;
    uint64_t *latencies;
    size_t count, capacity;
} runner;

static uint64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void record(runner *self, uint64_t latency)
{
    if (self->count == self->capacity) {
        self->capacity = self->capacity * 2 + 4096;
        uint64_t *grown = reallocarray(self->latencies, self->capacity, sizeof *grown);
        if (!grown) err(2, "latencies");
        self->latencies = grown;
    }
    self->latencies[self->count++] = latency;
}

/* Looks for a written row under every state: it must be found once, as it was written. */
static void probe(runner *self, change c)
{
    self->sum.columns = 1U << KEY | 1U << c.column;
    for (uint64_t state = 0; state < self->plan->shape->states; state++)
        session_read(&self->sum, &self->session, (question){LOOKUP_PAGE, state, c.row, c.row + 1});
}

static void perform(runner *self, uint64_t serial, size_t step)
{
    const round_plan *plan = self->plan;
    if (plan->kind < INSERT) {
        session_read(&self->sum, &self->session, shape_question(plan->shape, plan->kind, serial));
    } else if (plan->purpose == PROBING) {
        probe(self, shape_change(plan->shape, plan->kind, serial));
    } else if (plan->kind <= BATCH) {
        session_insert(&self->session, serial, step);
        self->sum.rows += step;
    } else {
        session_update(&self->session, shape_change(plan->shape, plan->kind, serial));
        self->sum.rows++;
    }
}

static void *work(void *argument)
{
    runner *self = argument;
    size_t step = self->plan->kind == BATCH ? BATCH_ROWS : 1;
    for (uint64_t start = now_ns(); start < self->deadline_ns;) {
        uint64_t serial = atomic_fetch_add(self->next, step);
        if (serial >= self->plan->end) break;
        perform(self, serial, step);
        uint64_t end = now_ns();
        record(self, end - start);
        start = end;
    }
    return NULL;
}

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Adds up and releases the runners. */
static void gather(round_result *result, runner *runners, size_t count)
{
    runner all = {0};
    for (runner *each = runners; each < runners + count; each++) {
        result->rows += each->sum.rows;
        result->hash += each->sum.hash;
        for (size_t i = 0; i < each->count; i++)
            record(&all, each->latencies[i]);
        free(each->latencies);
        session_close(&each->session);
    }
    if (!all.latencies) errx(2, "the round was too short for one operation");
    qsort(all.latencies, all.count, sizeof *all.latencies, compare);
    result->operations = all.count;
    result->median_ns = all.latencies[all.count / 2];
    result->p99_ns = all.latencies[all.count * 99 / 100];
    free(all.latencies);
}

round_result round_run(const round_plan *plan)
{
    atomic_uint_fast64_t next = plan->first;
    size_t count = plan->threads;
    runner *runners = calloc(count, sizeof *runners);
    if (!runners) err(2, "threads");
    for (size_t i = 0; i < count; i++)
        runners[i] =
            (runner){.plan = plan,
                     .next = &next,
                     .session = session_open(plan->db, plan->shape, plan->table, plan->by_sql),
                     .sum.columns = plan->purpose == HASHING ? UINT32_MAX : 0};
    uint64_t start = now_ns();
    for (size_t i = 0; i < count; i++) {
        runners[i].deadline_ns = start + plan->milliseconds * 1000000;
        if (pthread_create(&runners[i].thread, NULL, work, &runners[i]))
            errx(2, "cannot start a thread");
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(runners[i].thread, NULL);
    round_result result = {.elapsed_ns = now_ns() - start};
    gather(&result, runners, count);
    free(runners);
    return result;
}
