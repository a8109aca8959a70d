/* Runs one operation of WebHDFS.
 *
 * The name nodes are asked in turn until one is active. It sends reads and writes on to a data
 * node, with a token in the URL, so no message quotes a URL beyond its port. */
#include <ctype.h>
#include <stdlib.h>

#include "store/hbase/hbase.h"
#include "store/hbase/internal.h"
#include "store/hbase/security/shield.h"
#include "store/hdfs/hdfs.h"

enum { PAUSE_MS = 250, UNAUTHORIZED = 401, NOT_FOUND = 404 };

json_t *sk_webhdfs_json(const sk_hdfs *hdfs)
{
    return json_loadb((const char *)hdfs->answer.data, hdfs->answer.size, 0, NULL);
}

/* ---- Failures -------------------------------------------------------------------------------- */

static bool passes(const char *exception)
{
    static const char *const PASSING[] = {
        "StandbyException",  "ObserverRetryOnActiveException", "RetriableException",
        "SafeModeException", "RetryStartFileException",        "ConnectException"};
    for (size_t i = 0; i < SK_COUNT(PASSING); i++)
        if (strcmp(exception, PASSING[i]) == 0) return true;
    return false;
}

static sk_status explain_refusal(const sk_hdfs *self, long code, sk_error *err)
{
    json_t *answer = sk_webhdfs_json(self);
    const char *exception, *message;
    if (!json_unpack(answer, "{s:{s:s, s:s}}", "RemoteException", "exception", &exception,
                     "message", &message))
        sk_error_set(err,
                     passes(exception)   ? SIDEKEY_UNAVAILABLE
                     : code == NOT_FOUND ? SIDEKEY_NOT_FOUND
                                         : SIDEKEY_IO,
                     "%.*s", (int)strcspn(message, "\r\n"), message);
    else if (code == UNAUTHORIZED && self->site.kerberos)
        sk_error_set(err, SIDEKEY_IO,
                     "it took no Kerberos ticket: check yours with klist, and that the name node "
                     "has the principal HTTP/HOST");
    else if (code == UNAUTHORIZED)
        sk_error_set(err, SIDEKEY_IO,
                     "it asks for a login, but core-site.xml does not set "
                     "hadoop.security.authentication to kerberos");
    else
        sk_error_set(err, code >= 500 ? SIDEKEY_UNAVAILABLE : SIDEKEY_IO,
                     "it answered with HTTP status %ld", code);
    json_decref(answer);
    return err->status;
}

/* ---- Requests -------------------------------------------------------------------------------- */

static sk_status exchange(sk_hdfs *self, sk_http *request, bool negotiate, sk_error *err)
{
    sk_http_access access = {.ca_file = secure_getenv(SK_HDFS_CA_FILE), .negotiate = negotiate};
    sk_kerberos *login = negotiate ? sk_hbase_security(&self->store->base)->kerberos : NULL;
    if (login) SK_TRY(sk_kerberos_lend(login, err));
    sk_status status = sk_http_send(&self->answer, request, &access, &self->pool, err);
    if (login) sk_kerberos_reclaim(login);
    if (request->untrusted) sk_error_prefix(err, "name its CA's certificate in $" SK_HDFS_CA_FILE);
    if (!status && request->code / 100 != 2 && !sk_http_is_redirected(request))
        status = explain_refusal(self, request->code, err);
    if (status) sk_error_prefix(err, "%s", request->server);
    return status;
}

/* Takes the URL in the last answer, which must be as secure as the name node's. */
static sk_status follow(sk_hdfs *self, const sk_webhdfs_call *call, const char *name_node,
                        sk_error *err)
{
    sk_arena *arena = &self->base.arena;
    size_t scheme = strcspn(name_node, ":") + strlen("://");
    const char *url = sk_arena_str(arena, sk_buf_slice(&self->answer));
    if (!url) return sk_no_memory(err);
    if (strncmp(url, name_node, scheme) != 0)
        return sk_fail(err, SIDEKEY_IO, "%s redirects to another protocol", name_node);
    size_t server = scheme + strcspn(url + scheme, "/?");
    sk_http request = {.server = sk_arena_str(arena, sk_slice_of(url, server)),
                       .method = call->method,
                       .path = url + server,
                       .upload = call->upload,
                       .timeout_ms = self->store->timeout_ms};
    if (!request.server) return sk_no_memory(err);
    SK_TRY(exchange(self, &request, false, err));
    if (!sk_http_is_redirected(&request)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_IO, "%s redirects a second time", request.server);
}

static sk_status ask(sk_hdfs *self, const sk_webhdfs_call *call, const char *path, sk_error *err)
{
    sk_http request = {.server = self->site.name_nodes[self->active],
                       .method = call->method,
                       .path = path,
                       .timeout_ms = sk_patience_ms(self->store)};
    SK_TRY(exchange(self, &request, self->site.kerberos, err));
    if (sk_http_is_redirected(&request)) return follow(self, call, request.server, err);
    if (!call->upload) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_IO, "%s named no data node to write to", request.server);
}

static sk_status ask_in_turn(sk_hdfs *self, const sk_webhdfs_call *call, const char *path,
                             sk_error *err)
{
    uint64_t deadline = sk_hbase_deadline(&self->store->base);
    for (;; sk_sleep_ms(PAUSE_MS)) {
        for (size_t i = 0; i < self->site.name_node_count; i++) {
            sk_status status = ask(self, call, path, err);
            if (status != SIDEKEY_UNAVAILABLE) return status;
            self->active = (self->active + 1) % self->site.name_node_count;
        }
        if (call->in_passing || sk_ms_until(deadline) <= PAUSE_MS) break;
    }
    /* Not SIDEKEY_UNAVAILABLE, which would have HBase's calls wait as long again. */
    sk_error_prefix(err, "it was unavailable for %llu ms",
                    (unsigned long long)self->store->timeout_ms);
    return err->status = SIDEKEY_IO;
}

static void add_escaped(sk_buf *out, const char *text)
{
    for (; text && *text; text++)
        if (isascii(*text) && (isalnum(*text) || strchr("/-._", *text)))
            sk_buf_add_byte(out, (uint8_t)*text);
        else
            sk_buf_printf(out, "%%%02X", (uint8_t)*text);
}

sk_status sk_webhdfs(sk_hdfs *hdfs, const sk_webhdfs_call *call, sk_error *err)
{
    sk_buf path = {0};
    sk_buf_add_str(&path, "/webhdfs/v1");
    add_escaped(&path, hdfs->site.folder);
    add_escaped(&path, call->name);
    sk_buf_printf(&path, "?op=%s", call->operation);
    add_escaped(&path, call->argument);
    if (!hdfs->site.kerberos) {
        sk_buf_add_str(&path, "&user.name=");
        add_escaped(&path, hdfs->store->user);
    }
    const char *text = sk_buf_str(&path);
    sk_status status = path.failed ? sk_no_memory(err) : ask_in_turn(hdfs, call, text, err);
    sk_buf_free(&path);
    if (status) sk_error_prefix(err, "HDFS %s", hdfs->site.name);
    return status;
}
