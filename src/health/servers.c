/* HBase's RPC tells nothing of block caches or garbage collection. Each region server's web
 * interface does, as JSON under /jmx. Where that is off or closed to us, those facts stay unknown.
 */
#include <inttypes.h>
#include <jansson.h>

#include "health/exam.h"
#include "io/http.h"
#include "store/hbase/timing.h"

#define BEAN(name) "/jmx?qry=Hadoop:service=HBase,name=" name

enum { PATIENCE_MS = 1000, ALL_PATIENCE_MS = 5000 };
enum { WARM_CACHE_READS = 100000, LOW_HIT_PERCENT = 80, WARM_MS = 600000, HIGH_GC_PERCENT = 10 };

/* The caller releases the answer, which is NULL if there is none. */
static json_t *ask(sk_exam *exam, const char *url, const char *path, uint64_t deadline)
{
    sk_http request = {url, "GET", path, .timeout_ms = SK_MIN(PATIENCE_MS, sk_ms_until(deadline))};
    sk_buf body = {0};
    sk_error ignored;
    json_t *answer = NULL;
    if (request.timeout_ms &&
        !sk_http_send(&body, &request, &(sk_http_access){0}, &exam->db->http, &ignored) &&
        body.size)
        answer = json_loadb((const char *)body.data, body.size, JSON_DECODE_INT_AS_REAL, NULL);
    sk_buf_free(&body);
    return answer;
}

/* -1 if it is not there, or is no plausible count. */
static double attribute(const json_t *answer, const char *name)
{
    json_t *value = json_object_get(json_array_get(json_object_get(answer, "beans"), 0), name);
    double number = json_is_real(value) ? json_real_value(value) : -1;
    return number >= 0 && number < 1e18 ? number : -1;
}

static int64_t sum(const json_t *answer, const char *first, const char *second)
{
    double a = attribute(answer, first), b = attribute(answer, second);
    return a < 0 || b < 0 ? -1 : (int64_t)(a + b);
}

static void consult(sidekey_server_info *server, sk_exam *exam, const char *url, uint64_t deadline)
{
    json_t *own = ask(exam, url, BEAN("RegionServer,sub=Server"), deadline);
    if (!own) return;
    server->cache_reads = sum(own, "blockCacheHitCount", "blockCacheMissCount");
    double hit_percent = attribute(own, "blockCacheExpressHitPercent");
    if (server->cache_reads > 0 && hit_percent >= 0) server->cache_hits = hit_percent / 100;
    server->pauses = sum(own, "pauseInfoThresholdExceeded", "pauseWarnThresholdExceeded");
    json_decref(own);

    json_t *jvm = ask(exam, url, BEAN("JvmMetrics"), deadline);
    double gc_ms = attribute(jvm, "GcTimeMillis");
    if (gc_ms >= 0 && exam->now > server->started_at)
        server->gc = SK_MIN(1, gc_ms / (double)(exam->now - server->started_at));
    json_decref(jvm);
}

static void judge(const sidekey_server_info *server, sk_exam *exam)
{
    sk_about about = {.server = server->name};
    if (server->cache_reads >= WARM_CACHE_READS && server->cache_hits >= 0 &&
        100 * server->cache_hits < LOW_HIT_PERCENT)
        sk_warn(exam, about, SIDEKEY_NOTE, SIDEKEY_TROUBLE_CACHE_MISSES,
                (sk_fix){"hbase.bucketcache.ioengine=offheap, with hbase.bucketcache.size",
                         "hbase-site.xml"},
                "Server %s finds only %.0f%% of blocks in its cache, so lookups wait for disks.",
                server->name, 100 * server->cache_hits);
    bool toils = exam->now - server->started_at >= WARM_MS && 100 * server->gc >= HIGH_GC_PERCENT;
    if (!toils && (server->pauses <= 0 || server->gc < 0)) return;
    const char *heap = sk_arena_printf(exam->arena, "export HBASE_HEAPSIZE=%" PRId64 "M",
                                       (server->max_heap_bytes >> 20) * 3 / 2);
    sk_warn(exam, about, toils ? SIDEKEY_WARNING : SIDEKEY_NOTE, SIDEKEY_TROUBLE_GC,
            (sk_fix){heap, "hbase-env.sh"},
            "Server %s has spent %.1f%% of its time collecting garbage. Its pauses of over a "
            "second, in which every request waits: %" PRId64 ".",
            server->name, 100 * server->gc, server->pauses);
}

static bool holds_a_region(const sk_cluster_load *load, const sk_server_load *server)
{
    for (size_t i = 0; i < load->region_count; i++)
        if (strcmp(load->regions[i].info.server, server->name) == 0) return true;
    return false;
}

void sk_examine_servers(sidekey_catalog *report, sk_exam *exam)
{
    const sk_cluster_load *load = &exam->load;
    sidekey_server_info *servers =
        sk_arena_new(exam->arena, sidekey_server_info, load->server_count);
    uint64_t deadline = sk_steady_ms() + ALL_PATIENCE_MS;
    report->servers = servers;
    for (size_t i = 0; servers && i < load->server_count; i++) {
        const sk_server_load *told = &load->servers[i];
        if (!holds_a_region(load, told)) continue;
        sidekey_server_info *server = &servers[report->server_count++];
        *server = (sidekey_server_info){told->name,           told->info_url ? told->info_url : "",
                                        told->started_at,     told->heap_bytes,
                                        told->max_heap_bytes, .cache_reads = -1,
                                        .cache_hits = -1,     .gc = -1,
                                        .pauses = -1};
        if (told->info_url) consult(server, exam, told->info_url, deadline);
        judge(server, exam);
    }
}
