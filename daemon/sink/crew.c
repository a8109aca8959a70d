#include "sink/crew.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "store/hbase/timing.h"

enum { BATCH_WEIGHT = 4 << 20, GATHER_MS = 3 };

typedef struct worker {
    crew *crew;
    pthread_t thread;
    parcel *batch; /* NULL while it is idle */
} worker;

struct crew {
    destination to;
    int done_fd;
    pthread_mutex_t lock; /* guards the lists, each worker's batch, `done_fd` and `stopping` */
    pthread_cond_t work;
    parcel *waiting, *done;
    bool stopping;
    size_t worker_count;
    worker workers[];
};

static void append(parcel **list, parcel *parcels)
{
    while (*list)
        list = &(*list)->next;
    *list = parcels;
}

/* Each table has a peer of its own, so a call is about one. Only speed depends on that. */
static bool are_of_one_table(const parcel *a, const parcel *b)
{
    if (!parcel_count(a) || !parcel_count(b)) return parcel_count(a) == parcel_count(b);
    return sk_slice_equal(parcel_change(a, 0)->edit.table, parcel_change(b, 0)->edit.table);
}

static bool has_free_lane(const crew *c, const parcel *p)
{
    size_t taken = 0;
    for (size_t i = 0; i < c->worker_count; i++)
        taken += c->workers[i].batch && are_of_one_table(c->workers[i].batch, p);
    return taken < c->to.lanes;
}

/* Takes the first parcel that may go, with the next ones of its table. NULL if there is none. */
static parcel *take_batch(crew *c)
{
    parcel *batch = NULL, **end = &batch;
    size_t weight = 0;
    for (parcel **link = &c->waiting, *p; (p = *link) && weight < BATCH_WEIGHT;) {
        if (batch ? !are_of_one_table(batch, p) : !has_free_lane(c, p)) {
            link = &p->next;
            continue;
        }
        *link = p->next;
        p->next = NULL;
        *end = p;
        end = &p->next;
        weight += p->weight;
    }
    return batch;
}

static void deliver(const destination *to, parcel *batch)
{
    sk_error err;
    if (!destination_deliver(to, batch, &err)) return;
    for (parcel *p = batch; p; p = p->next)
        p->outcome = err;
}

/* A region server ships one call for each of its regions, all within a moment. A batch has fixed
 * costs on the servers, so it is worth waiting for the rest. */
static void await_work(crew *c)
{
    pthread_cond_wait(&c->work, &c->lock);
    pthread_mutex_unlock(&c->lock);
    sk_sleep_ms(GATHER_MS);
    pthread_mutex_lock(&c->lock);
}

static void *work(void *context)
{
    worker *w = context;
    crew *c = w->crew;
    pthread_mutex_lock(&c->lock);
    while (!c->stopping) {
        w->batch = take_batch(c);
        if (!w->batch) {
            await_work(c);
            continue;
        }
        if (c->waiting) pthread_cond_signal(&c->work);
        pthread_mutex_unlock(&c->lock);
        deliver(&c->to, w->batch);
        pthread_mutex_lock(&c->lock);
        append(&c->done, w->batch);
        w->batch = NULL;
        eventfd_write(c->done_fd, 1);
    }
    pthread_mutex_unlock(&c->lock);
    return NULL;
}

sk_status crew_start(crew **out, const destination *to, sk_error *err)
{
    crew *c = calloc(1, sizeof *c + to->threads * sizeof *c->workers);
    if (!c) return sk_no_memory(err);
    c->to = *to;
    pthread_mutex_init(&c->lock, NULL);
    pthread_cond_init(&c->work, NULL);
    c->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int failure = c->done_fd < 0 ? errno : 0;
    while (!failure && c->worker_count < to->threads) {
        worker *w = &c->workers[c->worker_count];
        w->crew = c;
        failure = pthread_create(&w->thread, NULL, work, w);
        c->worker_count += !failure;
    }
    if (failure) crew_stop(c);
    *out = failure ? NULL : c;
    return failure ? sk_fail_errno(err, failure, "cannot start a thread") : SIDEKEY_OK;
}

void crew_stop(crew *c)
{
    if (!c) return;
    pthread_mutex_lock(&c->lock);
    c->stopping = true;
    pthread_cond_broadcast(&c->work);
    pthread_mutex_unlock(&c->lock);
    for (size_t i = 0; i < c->worker_count; i++)
        pthread_join(c->workers[i].thread, NULL);
    parcel_free(c->waiting);
    parcel_free(c->done);
    if (c->done_fd >= 0) close(c->done_fd);
    pthread_cond_destroy(&c->work);
    pthread_mutex_destroy(&c->lock);
    free(c);
}

void crew_submit(crew *c, parcel *parcels)
{
    pthread_mutex_lock(&c->lock);
    append(&c->waiting, parcels);
    pthread_cond_signal(&c->work);
    pthread_mutex_unlock(&c->lock);
}

parcel *crew_collect(crew *c)
{
    eventfd_t count;
    pthread_mutex_lock(&c->lock);
    eventfd_read(c->done_fd, &count);
    parcel *done = c->done;
    c->done = NULL;
    pthread_mutex_unlock(&c->lock);
    return done;
}

int crew_descriptor(const crew *c)
{
    return c->done_fd;
}
