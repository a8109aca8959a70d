#include "upkeeper.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "chore.h"
#include "index/duty.h"
#include "index/upkeep.h"
#include "log.h"
#include "store/cluster.h"

enum { REST_MS = 1000 };

struct upkeeper {
    window window;
    sidekey_db *db;
    atomic_bool stopping;
    _Atomic uint64_t on_duty_until;
    sk_duty duty; /* the sentry's, which keeps it however long a turn takes */
    chore sentry;
    sk_upkeep upkeep; /* the worker's */
    chore worker;
};

static bool is_on_duty(const upkeeper *u)
{
    sk_store *store = u->db->store;
    return !u->stopping && store->ops->cluster->steady_ms(store) < u->on_duty_until;
}

static bool may_go_on(void *context, const sidekey_progress *progress)
{
    (void)progress;
    return is_on_duty(context);
}

static bool is_off_peak(void *context)
{
    return window_is_open(((const upkeeper *)context)->window);
}

static void tell(void *context, const char *message)
{
    (void)context;
    log_event("%s", message);
}

static void *keep_watch(void *context)
{
    upkeeper *u = context;
    bool was_on_duty = false;
    do {
        sk_error err;
        if (sk_duty_seek(&u->duty, u->db, &err)) log_trouble("Upkeep is held up: %s", err.message);
        if (u->duty.until && !was_on_duty)
            log_event("Doing the upkeep%s", u->window.length ? "" : "; verifies need --window");
        if (!u->duty.until && was_on_duty) log_event("Leaving the upkeep to another daemon");
        was_on_duty = u->duty.until;
        u->on_duty_until = u->duty.until;
    } while (chore_rest(&u->sentry, SK_DUTY_TICK_MS));
    return NULL;
}

static void *work(void *context)
{
    upkeeper *u = context;
    const sk_schedule *schedule = &u->upkeep.schedule;
    int rest_ms = (int)SK_MIN(SK_MIN(schedule->mend_ms, schedule->cool_ms) / 4, REST_MS);
    for (bool busy = false; chore_rest(&u->worker, busy ? 0 : rest_ms);) {
        sk_error err;
        busy = false;
        if (!u->on_duty_until) sk_upkeep_forget(&u->upkeep); /* but not if it has only lapsed */
        if (is_on_duty(u) && sk_upkeep_turn(&busy, &u->upkeep, &err) &&
            err.status != SIDEKEY_CANCELLED)
            log_trouble("Upkeep failed: %s", err.message);
    }
    return NULL;
}

sk_status upkeeper_start(upkeeper **out, const upkeep_options *options, const char *store,
                         uint64_t timeout_ms, sk_error *err)
{
    upkeeper *u = *out = calloc(1, sizeof *u);
    if (!u) return sk_no_memory(err);
    sidekey_options settings = {.size = sizeof settings,
                                .progress = may_go_on,
                                .notice = tell,
                                .context = u,
                                .timeout_ms = timeout_ms,
                                .rows_per_second = options->rows_per_second};
    SK_TRY(sidekey_open(&u->db, store, &settings, err));
    u->window = options->window;
    u->upkeep = (sk_upkeep){u->db, options->schedule, is_off_peak, u};
    SK_TRY(chore_start(&u->sentry, keep_watch, u, err));
    return chore_start(&u->worker, work, u, err);
}

void upkeeper_stop(upkeeper *u)
{
    if (!u) return;
    u->stopping = true;
    chore_stop(&u->worker);
    chore_stop(&u->sentry);
    sk_duty_resign(&u->duty, u->db);
    sk_upkeep_forget(&u->upkeep);
    sidekey_close(u->db);
    free(u);
}
