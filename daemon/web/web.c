/* Serves fixed paths, by libmicrohttpd, on one thread. No answer holds any part of a request. */
#include "web/web.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "log.h"
#include "sink/listener.h"
#include "web/metrics.h"
#include "web/watch.h"

#include "page_files.h" /* the build makes it from page/ */

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 30 };

#define PLAIN "text/plain; charset=utf-8"

struct web {
    sk_arena arena;
    listener listener;
    watch *watch;
    struct MHD_Daemon *server;
};

typedef struct resource {
    const char *path, *type;
    const unsigned char *file; /* terminated; NULL for ... */
    watch_form form;           /* ... this */
} resource;

static const resource RESOURCES[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/page.css", "text/css; charset=utf-8", page_css},
    {"/page.js", "text/javascript; charset=utf-8", page_js},
    {"/status.json", "application/json", NULL, WATCH_STATUS},
    {"/history.json", "application/json", NULL, WATCH_HISTORY},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", NULL, WATCH_METRICS},
};

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned code, const char *type,
                             sk_slice body)
{
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Allow", "GET, HEAD"},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; "
                                    "connect-src 'self'; img-src data:; frame-ancestors 'none'"},
    };
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY);
    if (!response) return MHD_NO;
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; result && i < SK_COUNT(headers); i++)
        result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (result) result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code, const char *why)
{
    return reply(connection, code, PLAIN, sk_slice_str(why));
}

static enum MHD_Result serve_resource(web *w, struct MHD_Connection *connection, const resource *r)
{
    if (r->file)
        return reply(connection, MHD_HTTP_OK, r->type, sk_slice_str((const char *)r->file));
    sk_buf body = {0};
    watch_copy(&body, w->watch, r->form);
    if (r->form == WATCH_METRICS) metrics_add_own(&body);
    enum MHD_Result result =
        body.size && !body.failed
            ? reply(connection, MHD_HTTP_OK, r->type, sk_buf_slice(&body))
            : refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "There is no report yet.\n");
    sk_buf_free(&body);
    return result;
}

/* Whether a Host header is localhost or an address. Any other name that leads to loopback may be a
 * web site's, which has pointed it there to read the page through a visitor's browser. */
static bool is_direct(const char *host)
{
    if (!host || host[0] == '[') return true;
    char name[INET_ADDRSTRLEN] = "";
    struct in_addr address;
    size_t size = strcspn(host, ":");
    if (size < sizeof name) memcpy(name, host, size);
    return strcasecmp(name, "localhost") == 0 || inet_pton(AF_INET, name, &address) == 1;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    (void)version, (void)upload, (void)upload_size, (void)request;
    web *w = context;
    if (w->listener.is_private &&
        !is_direct(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "Ask for localhost, or for an address.\n");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "This interface is read-only.\n");
    for (size_t i = 0; i < SK_COUNT(RESOURCES); i++)
        if (strcmp(path, RESOURCES[i].path) == 0)
            return serve_resource(w, connection, &RESOURCES[i]);
    return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such page.\n");
}

sk_status web_start(web **out, sidekey_db *db, const char *address, sk_error *err)
{
    web *w = *out = calloc(1, sizeof *w);
    if (!w) return sk_no_memory(err);
    SK_TRY(listener_open_for(&w->listener, &w->arena, "--http", address, err));
    SK_TRY(watch_start(&w->watch, db, err));
    w->server =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, w,
                         MHD_OPTION_LISTEN_SOCKET, w->listener.socket, MHD_OPTION_CONNECTION_LIMIT,
                         (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
                         (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!w->server) return sk_fail(err, SIDEKEY_IO, "--http %s: cannot start serving", address);
    endpoint at = w->listener.advertised;
    bool is_ipv6 = strchr(at.host, ':');
    log_event("Serving the page and metrics at http://%s%s%s:%u/", is_ipv6 ? "[" : "", at.host,
              is_ipv6 ? "]" : "", at.port);
    return SIDEKEY_OK;
}

void web_stop(web *w)
{
    if (!w) return;
    if (w->server)
        MHD_stop_daemon(w->server); /* which closes the socket */
    else if (w->listener.socket >= 0)
        close(w->listener.socket);
    watch_stop(w->watch);
    sk_arena_free(&w->arena);
    free(w);
}
