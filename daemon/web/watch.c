#include "web/watch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "chore.h"
#include "log.h"
#include "output/printer.h"
#include "store/hbase/timing.h"
#include "web/metrics.h"

enum {
    PERIOD_MS = 5000,
    REST_FACTOR = 4, /* it rests at least this many times as long as it works, up to ... */
    LONGEST_REST_MS = 60000,
    HISTORY_MS = 3600000,
};

/* A table's asynchronous indexes share its feed, and so its lag. */
typedef struct lag_point {
    int64_t time, ms;
    char *table;
} lag_point;

struct watch {
    sidekey_db *db;
    chore chore;

    /* The thread's own. */
    sidekey_catalog *latest;
    int64_t reported_at;
    sk_buf points; /* lag_point, the oldest first */

    pthread_mutex_t lock; /* guards the rest */
    sk_buf forms[WATCH_FORMS];
};

/* ---- Lag over time --------------------------------------------------------------------------- */

static void forget_points(watch *w, int64_t before)
{
    lag_point *points = (lag_point *)w->points.data;
    size_t count = w->points.size / sizeof *points, old = 0;
    while (old < count && points[old].time < before)
        free(points[old++].table);
    if (!old) return;
    w->points.size -= old * sizeof *points;
    memmove(points, points + old, w->points.size);
}

static void add_points(watch *w, const sidekey_catalog *catalog)
{
    for (size_t i = 0; i < catalog->table_count; i++) {
        const sidekey_table_info *table = &catalog->tables[i];
        int64_t ms = -1;
        for (size_t j = 0; j < table->index_count; j++)
            ms = SK_MAX(ms, table->indexes[j].lag_ms);
        lag_point *point = ms < 0 ? NULL : sk_buf_extend(&w->points, sizeof *point);
        if (point) *point = (lag_point){w->reported_at, ms, strdup(table->name)};
    }
}

static void add_json_text(sk_buf *out, const char *text)
{
    sidekey_value value = text ? sidekey_text(text) : sidekey_null();
    json_add_value(out, &value, SIDEKEY_TEXT);
}

static void add_history(sk_buf *out, const watch *w, const char *failure)
{
    const lag_point *points = (const lag_point *)w->points.data;
    sk_buf_printf(out, "{\"reported_at\":%" PRId64 ",\"failure\":", w->reported_at);
    add_json_text(out, failure);
    sk_buf_add_str(out, ",\"lag\":[");
    for (size_t i = 0; i < w->points.size / sizeof *points; i++) {
        sk_buf_add_str(out, i ? ",[" : "[");
        add_json_text(out, points[i].table);
        sk_buf_printf(out, ",%" PRId64 ",%" PRId64 "]", points[i].time, points[i].ms);
    }
    sk_buf_add_str(out, "]}\n");
}

/* ---- Reports --------------------------------------------------------------------------------- */

/* Takes over the text. */
static void publish(watch *w, watch_form form, sk_buf *text)
{
    pthread_mutex_lock(&w->lock);
    sk_buf_free(&w->forms[form]);
    if (!text->failed) w->forms[form] = *text;
    pthread_mutex_unlock(&w->lock);
    if (text->failed) sk_buf_free(text);
}

static sk_status examine(watch *w, sk_buf *metrics, sk_error *err)
{
    sidekey_catalog *catalog;
    SK_TRY(sidekey_examine(&catalog, w->db, NULL, w->latest, err));
    sk_arena arena = {0};
    report r;
    sk_status status = report_lay_out(&r, &arena, catalog, err);
    if (!status) {
        sk_buf json = {0};
        report_add_json(&json, &r);
        publish(w, WATCH_STATUS, &json);
        metrics_add_report(metrics, &r);
        w->reported_at = sk_wall_ms();
        add_points(w, catalog);
    }
    sk_arena_free(&arena);
    sidekey_catalog_free(w->latest);
    w->latest = catalog;
    return status;
}

static void *keep_watch(void *context)
{
    watch *w = context;
    for (bool goes_on = true; goes_on;) {
        uint64_t began = sk_steady_ms();
        sk_buf metrics = {0}, history = {0};
        sk_error err;
        sk_status status = examine(w, &metrics, &err);
        if (status) log_trouble("Cannot examine the store: %s", err.message);
        metrics_add_freshness(&metrics, !status, w->reported_at);
        publish(w, WATCH_METRICS, &metrics);
        forget_points(w, sk_wall_ms() - HISTORY_MS);
        add_history(&history, w, status ? err.message : NULL);
        publish(w, WATCH_HISTORY, &history);
        uint64_t rest = SK_MIN(REST_FACTOR * (sk_steady_ms() - began), LONGEST_REST_MS);
        goes_on = chore_rest(&w->chore, status ? PERIOD_MS : (int)SK_MAX(rest, PERIOD_MS));
    }
    return NULL;
}

sk_status watch_start(watch **out, sidekey_db *db, sk_error *err)
{
    watch *w = *out = malloc(sizeof *w);
    if (!w) return sk_no_memory(err);
    *w = (watch){db, .lock = PTHREAD_MUTEX_INITIALIZER};
    return chore_start(&w->chore, keep_watch, w, err);
}

void watch_stop(watch *w)
{
    if (!w) return;
    chore_stop(&w->chore);
    sidekey_catalog_free(w->latest);
    forget_points(w, INT64_MAX);
    sk_buf_free(&w->points);
    for (size_t i = 0; i < WATCH_FORMS; i++)
        sk_buf_free(&w->forms[i]);
    pthread_mutex_destroy(&w->lock);
    free(w);
}

void watch_copy(sk_buf *out, watch *w, watch_form form)
{
    pthread_mutex_lock(&w->lock);
    sk_buf_add(out, sk_buf_slice(&w->forms[form]));
    pthread_mutex_unlock(&w->lock);
}
