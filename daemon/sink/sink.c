#include "sink/sink.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "chore.h"
#include "log.h"
#include "sink/connection.h"
#include "sink/crew.h"
#include "store/hbase/timing.h"

enum {
    MAX_CONNECTIONS = 2048,
    MAX_WEIGHT_OUT = 32 << 20,  /* in parcels that the crew has */
    MAX_WEIGHT_HELD = 48 << 20, /* in unfinished calls */
    ACCEPT_PAUSE_MS = 100,
};

enum { POLL_STOP, POLL_CREW, POLL_LISTENER, POLL_CONNECTIONS };

struct sink {
    chore chore;
    crew *crew;
    int listener;
    const sk_security *security;
    bool keeps_values, stopping;
    size_t weight_out;
    uint64_t last_id;
    size_t turn; /* the connection that is read first, so that each gets to be */
    size_t count, capacity;
    connection connections[MAX_CONNECTIONS + 1];
    struct pollfd polled[POLL_CONNECTIONS + MAX_CONNECTIONS + 1];
};

/* ---- Making room ----------------------------------------------------------------------------- */

/* One that waits for its answers goes only if all do. */
static void drop_idlest(sink *s)
{
    connection *idlest = &s->connections[0];
    for (connection *c = idlest; c < s->connections + s->count; c++) {
        bool waits = c->parcels_out, idlest_waits = idlest->parcels_out;
        if (waits == idlest_waits ? c->heard_ms < idlest->heard_ms : idlest_waits) idlest = c;
    }
    connection_refuse(idlest, "there are too many, and it was silent longest");
}

/* Returns whether it had to. */
static bool drop_hoarder(sink *s)
{
    connection *worst = NULL;
    uint64_t now = sk_steady_ms(), total = 0, worst_cost = 0;
    for (connection *c = s->connections; c < s->connections + s->count; c++) {
        uint64_t weight = c->decoder ? decoder_weight(c->decoder) : 0;
        uint64_t cost = weight * (now - c->holding_ms + 1);
        total += weight;
        if (cost <= worst_cost) continue;
        worst = c;
        worst_cost = cost;
    }
    if (total <= MAX_WEIGHT_HELD || !worst) return false;
    connection_refuse(worst, "unfinished calls hold too much memory, and its own most of all");
    return true;
}

static void forget_closed(sink *s)
{
    for (size_t i = s->count; i-- > 0;)
        if (s->connections[i].socket < 0) s->connections[i] = s->connections[--s->count];
}

/* ---- Events ---------------------------------------------------------------------------------- */

static void accept_one(sink *s)
{
    connection *c = &s->connections[s->count];
    int failure = connection_accept(c, s->listener, ++s->last_id, s->keeps_values, s->security);
    if (!failure && ++s->count > s->capacity) drop_idlest(s);
    if (!failure || failure == EAGAIN || failure == ECONNABORTED) return;
    log_trouble("Cannot accept a connection: %s", strerror(failure));
    chore_rest(&s->chore, ACCEPT_PAUSE_MS);
}

static void answer_delivered(sink *s)
{
    parcel *parcels = crew_collect(s->crew);
    for (const parcel *p = parcels; p; p = p->next) {
        s->weight_out -= p->weight;
        for (connection *c = s->connections; c < s->connections + s->count; c++)
            if (c->id == p->connection && c->socket >= 0) connection_answer(c, p);
    }
    parcel_free(parcels);
}

/* Half of the weight is kept for connections that have nothing out, such as those of other tables
 * than one that is stuck. */
static bool may_read(const sink *s, const connection *c)
{
    return !s->stopping && s->weight_out < (c->parcels_out ? MAX_WEIGHT_OUT / 2 : MAX_WEIGHT_OUT);
}

/* What one round reads is submitted together, to be one batch. */
static void serve_connections(sink *s)
{
    parcel *parcels = NULL, **end = &parcels;
    size_t first = s->turn;
    for (size_t n = 0; n < s->count; n++) {
        size_t i = (first + n) % s->count;
        connection *c = &s->connections[i];
        short events = s->polled[POLL_CONNECTIONS + i].revents;
        if (events & (POLLERR | POLLHUP)) {
            connection_close(c);
        } else if (events & POLLOUT) {
            connection_write(c);
        } else if (events & POLLIN && may_read(s, c)) {
            parcel **fresh = end;
            end = connection_read(c, end);
            for (const parcel *p = *fresh; p; p = p->next)
                s->weight_out += p->weight;
            s->turn = i + 1;
        }
    }
    if (parcels) crew_submit(s->crew, parcels);
}

static void await_events(sink *s)
{
    s->polled[POLL_STOP] = (struct pollfd){s->stopping ? -1 : s->chore.stop_fd, POLLIN, 0};
    s->polled[POLL_CREW] = (struct pollfd){crew_descriptor(s->crew), POLLIN, 0};
    s->polled[POLL_LISTENER] = (struct pollfd){s->stopping ? -1 : s->listener, POLLIN, 0};
    for (size_t i = 0; i < s->count; i++) {
        short events = connection_events(&s->connections[i]);
        if (events == POLLIN && !may_read(s, &s->connections[i])) events = 0;
        s->polled[POLL_CONNECTIONS + i] = (struct pollfd){s->connections[i].socket, events, 0};
    }
    poll(s->polled, POLL_CONNECTIONS + s->count, -1);
}

static void *serve(void *context)
{
    sink *s = context;
    while (!s->stopping || s->weight_out) {
        await_events(s);
        if (s->polled[POLL_STOP].revents) s->stopping = true;
        serve_connections(s);
        if (s->polled[POLL_CREW].revents) answer_delivered(s);
        while (drop_hoarder(s))
            continue;
        forget_closed(s);
        if (s->polled[POLL_LISTENER].revents) accept_one(s);
        forget_closed(s);
    }
    return NULL;
}

/* ---- Starting and stopping ------------------------------------------------------------------- */

/* Half of the process's descriptors are left for its own connections to HBase. */
static size_t choose_capacity(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return MAX_CONNECTIONS;
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
    return SK_MIN(limit.rlim_cur / 2, MAX_CONNECTIONS);
}

sk_status sink_start(sink **out, int listener, const sk_security *security, const destination *to,
                     sk_error *err)
{
    sink *s = calloc(1, sizeof *s);
    if (!s) return sk_no_memory(err);
    s->listener = listener;
    s->security = security;
    s->keeps_values = to->wants_values;
    s->capacity = choose_capacity();
    sk_status status = crew_start(&s->crew, to, err);
    if (!status) status = chore_start(&s->chore, serve, s, err);
    if (status) sink_stop(s);
    *out = status ? NULL : s;
    return status;
}

void sink_stop(sink *s)
{
    if (!s) return;
    chore_stop(&s->chore);
    crew_stop(s->crew);
    for (size_t i = 0; i < s->count; i++)
        connection_close(&s->connections[i]);
    free(s);
}
