#include "web/metrics.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

static struct {
    _Atomic uint64_t deliveries, failures, changes, ns;
} delivered;

static bool ends_with(const char *text, const char *end)
{
    size_t size = strlen(text);
    return size >= strlen(end) && strcmp(text + size - strlen(end), end) == 0;
}

static void add_header(sk_buf *out, const char *name, const char *help)
{
    sk_buf_printf(out, "# HELP sidekey_%s %s\n# TYPE sidekey_%s %s\n", name, help, name,
                  ends_with(name, "_total") ? "counter" : "gauge");
}

static void add_single(sk_buf *out, const char *name, const char *help, double value)
{
    add_header(out, name, help);
    sk_buf_printf(out, "sidekey_%s %.15g\n", name, value);
}

/* A sample is opened, gets at least one label, and is closed. */
static void open_sample(sk_buf *out, const char *name)
{
    sk_buf_printf(out, "sidekey_%s{", name);
}

static void add_label(sk_buf *out, const char *name, sk_slice text)
{
    if (!text.size || out->failed) return;
    sk_buf_printf(out, "%s%s=\"", out->data[out->size - 1] == '{' ? "" : ",", name);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == '"' || byte == '\\' || byte == '\n') sk_buf_add_byte(out, '\\');
        sk_buf_add_byte(out, byte == '\n' ? 'n' : byte);
    }
    sk_buf_add_byte(out, '"');
}

static void close_sample(sk_buf *out, double value)
{
    sk_buf_printf(out, "} %.15g\n", value);
}

/* ---- A report -------------------------------------------------------------------------------- */

typedef struct group {
    const char *prefix;
    const fact_list *list;
    const void *records;
    size_t count;
    int kind; /* of the lines to take, or -1 for other records */
} group;

static void add_labels(sk_buf *out, const fact_list *list, const void *record)
{
    for (const fact *f = list->facts; f < list->facts + list->count; f++) {
        sidekey_value value = fact_value(f, record);
        if (f->metric && value.kind == SIDEKEY_TEXT) add_label(out, f->name, value.as.bytes);
    }
}

static void add_fact(sk_buf *out, const group *g, const fact *f)
{
    char name[64];
    snprintf(name, sizeof name, "%s_%s", g->prefix, f->metric);
    size_t start = out->size;
    for (size_t i = 0; i < g->count; i++) {
        const void *record = (const char *)g->records + i * g->list->record_size;
        if (g->kind >= 0 && (int)((const report_line *)record)->kind != g->kind) continue;
        sidekey_value value = fact_value(f, record);
        if (value.kind == SIDEKEY_NULL) continue;
        double number = value.kind == SIDEKEY_DOUBLE ? value.as.real : (double)value.as.integer;
        if (out->size == start) add_header(out, name, f->help);
        open_sample(out, name);
        add_labels(out, g->list, record);
        close_sample(out, ends_with(name, "_seconds") ? number / 1000 : number);
    }
}

static void add_states(sk_buf *out, const report *r)
{
    static const char *const STATES[] = {"ready", "building", "offline", "outdated"};
    add_header(out, "index_state", "1 for the state that the index is in.");
    for (const report_line *line = r->lines; line < r->lines + r->line_count; line++)
        for (size_t i = 0; line->kind == LINE_INDEX && i < SK_COUNT(STATES); i++) {
            open_sample(out, "index_state");
            add_labels(out, &line_facts, line);
            add_label(out, "state", sk_slice_str(STATES[i]));
            close_sample(out, strcmp(line->index.state, STATES[i]) == 0);
        }
}

static void add_warnings(sk_buf *out, const sidekey_catalog *catalog)
{
    add_header(out, "warning", "1 for each warning that sidekey status would give.");
    for (size_t i = 0; i < catalog->warning_count; i++) {
        const sidekey_warning *warning = &catalog->warnings[i];
        open_sample(out, "warning");
        add_label(out, "level", sk_slice_str(sidekey_level_name(warning->level)));
        add_label(out, "trouble", sk_slice_str(sidekey_trouble_name(warning->trouble)));
        add_label(out, "table", sk_slice_str(warning->table));
        add_label(out, "index", sk_slice_str(warning->index));
        add_label(out, "server", sk_slice_str(warning->server));
        close_sample(out, 1);
    }
}

void metrics_add_report(sk_buf *out, const report *r)
{
    const group groups[] = {
        {"table", &line_facts, r->lines, r->line_count, LINE_TABLE},
        {"index", &line_facts, r->lines, r->line_count, LINE_INDEX},
        {"region", &region_facts, r->regions, r->region_count, -1},
        {"server", &server_facts, r->catalog->servers, r->catalog->server_count, -1},
    };
    for (const group *g = groups; g < groups + SK_COUNT(groups); g++)
        for (const fact *f = g->list->facts; f < g->list->facts + g->list->count; f++)
            if (f->metric && f->type != FACT_TEXT) add_fact(out, g, f);
    add_states(out, r);
    add_warnings(out, r->catalog);
}

void metrics_add_freshness(sk_buf *out, bool succeeded, int64_t reported_at)
{
    add_single(out, "report_up", "1 if the latest examination of the store succeeded.", succeeded);
    add_single(out, "report_timestamp_seconds", "When one last did.", (double)reported_at / 1000);
}

/* ---- The daemon's own ------------------------------------------------------------------------ */

void metrics_count_delivery(size_t changes, uint64_t ns, bool failed)
{
    delivered.deliveries++;
    delivered.failures += failed;
    delivered.changes += failed ? 0 : changes;
    delivered.ns += ns;
}

void metrics_add_own(sk_buf *out)
{
    add_header(out, "daemon_info", "The daemon's version.");
    sk_buf_add_str(out, "sidekey_daemon_info{version=\"" SIDEKEY_VERSION "\"} 1\n");
    add_single(out, "daemon_changes_total", "Changes, beacons included, indexed or published.",
               (double)delivered.changes);
    add_single(out, "daemon_deliveries_total", "Attempts to index or publish a batch of changes.",
               (double)delivered.deliveries);
    add_single(out, "daemon_delivery_failures_total", "Those that failed, and will be repeated.",
               (double)delivered.failures);
    add_single(out, "daemon_delivery_seconds_total", "Time spent in those attempts.",
               (double)delivered.ns / 1e9);
}
