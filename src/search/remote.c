#include "search/remote.h"

#include <stdio.h>

#include "search/settings.h"
#include "store/cluster.h"

enum {
    FIRST_PAUSE_MS = 20,
    LONGEST_PAUSE_MS = 1000,
    HASTE_MS = 1000,  /* for so long, a hasty call tries to connect */
    NOTICE_MS = 5000, /* after so long, any other tells what it is waiting for */
    SHOWN = 200,      /* bytes of the server's own words */
};

sk_remote sk_remote_of(sidekey_db *db, const sk_table *table, const sk_index *index)
{
    sk_remote remote = {db, table, index};
    remote.timeout_ms = db->options.timeout_ms ? db->options.timeout_ms : SK_DEFAULT_TIMEOUT_MS;
    const char *stored = index->stored.name ? index->stored.name : "sidekey_";
    const char *colon = strchr(stored, ':');
    if (colon) stored = colon + 1;
    for (size_t i = 0; stored[i] && i < SK_MAX_NAME; i++) {
        uint8_t byte = sk_ascii_lower((uint8_t)stored[i]);
        bool plain = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9');
        remote.name[i] = remote.alias[i] = (char)(plain ? byte : '_');
    }
    memcpy(remote.alias + strlen(remote.name), "_Live", sizeof "_Live");
    return remote;
}

/* ---- JSON ------------------------------------------------------------------------------------ */

static int add_text(const char *text, size_t size, void *out)
{
    sk_buf_add(out, sk_slice_of(text, size));
    return 0;
}

void sk_json_add_line(sk_buf *out, const json_t *json)
{
    if (!json || json_dump_callback(json, add_text, out, JSON_COMPACT)) out->failed = true;
    sk_buf_add_byte(out, '\n');
}

json_t *sk_json_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *sk_json_set(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) == 0) return object;
    json_decref(object);
    return NULL;
}

/* ---- Answers --------------------------------------------------------------------------------- */

static sk_status status_of(long code, const char *type)
{
    if (!strcmp(type, "index_not_found_exception") || !strcmp(type, "invalid_index_name_exception"))
        return SIDEKEY_NOT_FOUND;
    if (!strcmp(type, "resource_already_exists_exception")) return SIDEKEY_EXISTS;
    if (code == 408 || code == 429 || code >= 500) return SIDEKEY_UNAVAILABLE;
    return code == 413 ? SIDEKEY_LIMIT : code == 400 && *type ? SIDEKEY_INVALID : SIDEKEY_IO;
}

sk_status sk_remote_failure(long code, const json_t *error, sk_error *err)
{
    /* What a server says of credentials may quote them. */
    if (code == 401)
        return sk_fail(err, SIDEKEY_IO,
                       "HTTP 401: it wants valid credentials, under this URL in the file that "
                       "$" SK_SEARCH_CONFIG " names");
    const json_t *root = json_array_get(json_object_get(error, "root_cause"), 0);
    const char *type = sk_json_text(root ? root : error, "type");
    sk_buf words = {0};
    sk_escape(&words, sk_slice_head(sk_slice_str(type), SHOWN));
    if (*type) sk_buf_add_str(&words, ": ");
    sk_escape(&words,
              sk_slice_head(sk_slice_str(sk_json_text(root ? root : error, "reason")), SHOWN));
    sk_status status = status_of(code, type);
    sk_error_set(err, status, "HTTP %ld%s%s", code, words.size ? ": " : "", sk_buf_str(&words));
    sk_buf_free(&words);
    return status;
}

sk_status sk_remote_nonsense(sk_error *err)
{
    return sk_fail(err, SIDEKEY_IO, "its answer is not that of OpenSearch or Elasticsearch");
}

sk_status sk_remote_check_shards(sk_call *call, const sk_remote *remote, json_t *answer,
                                 sk_error *err)
{
    (void)call, (void)remote;
    const json_t *shards = json_object_get(answer, "_shards");
    json_int_t total = sk_json_number(shards, "total");
    if (!json_is_object(shards)) return sk_remote_nonsense(err);
    if (sk_json_number(shards, "failed") || !total || sk_json_number(shards, "successful") < total)
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "only %lld of %lld shards answered",
                       (long long)sk_json_number(shards, "successful"), (long long)total);
    return SIDEKEY_OK;
}

/* ---- Calls ----------------------------------------------------------------------------------- */

static sk_status try_call(const sk_remote *remote, sk_call *call, sk_http *request, sk_error *err)
{
    sk_buf text = {0};
    if (call->lines.size) request->body = call->lines;
    sk_status status = sk_search_send(&text, request, remote->db, err);
    json_t *answer =
        status ? NULL : json_loadb((const char *)text.data, text.size, JSON_ALLOW_NUL, NULL);
    sk_buf_free(&text);
    SK_TRY(status);
    if (request->code / 100 != 2)
        status = sk_remote_failure(request->code, json_object_get(answer, "error"), err);
    else if (!json_is_object(answer))
        status = sk_remote_nonsense(err);
    else if (call->read)
        status = call->read(call, remote, answer, err);
    json_decref(answer);
    return status;
}

/* A server that is starting knows no index yet, and says so to most calls. A search it turns away
 * as too early. */
static sk_status confirm_absence(const sk_remote *remote, sk_http request, sk_error *err)
{
    char path[SK_REMOTE_NAME_SIZE + 32];
    snprintf(path, sizeof path, "/%s/_count?terminate_after=1", remote->alias);
    request.method = "GET";
    request.path = path;
    request.body = (sk_slice){0};
    SK_TRY(try_call(remote, &(sk_call){0}, &request, err));
    return sk_fail(err, SIDEKEY_UNAVAILABLE, "it lost sight of index %s", remote->name);
}

static sk_status repeat(const sk_remote *remote, sk_call *call, sk_http *request, sk_error *err)
{
    sk_store *store = remote->db->store;
    const sk_cluster_ops *cluster = store->ops->cluster;
    const char *name = remote->index->name;
    uint64_t started = cluster->steady_ms(store);
    bool told = remote->hasty;
    for (uint64_t pause = FIRST_PAUSE_MS;; pause = SK_MIN(2 * pause, LONGEST_PAUSE_MS)) {
        sk_status status = try_call(remote, call, request, err);
        if (status == SIDEKEY_NOT_FOUND && call->target == remote->alias)
            status = confirm_absence(remote, *request, err);
        uint64_t spent = cluster->steady_ms(store) - started;
        if (status != SIDEKEY_UNAVAILABLE || spent >= request->timeout_ms ||
            (remote->hasty && request->unreachable && spent >= HASTE_MS))
            return status;
        if (!told && spent >= NOTICE_MS) {
            sk_db_notice(remote->db, "index %s: waiting for search server %s: %s", name,
                         request->server, err->message);
            told = true;
        }
        if (remote->cancelled && *remote->cancelled)
            return sk_fail(err, SIDEKEY_CANCELLED, "interrupted");
        if (!remote->hasty)
            SK_TRY(sk_db_progress(remote->db, name, "waiting for the search server", 0, 0, err));
        cluster->sleep(store, pause / 2 + cluster->random(store) % (pause / 2));
    }
}

sk_status sk_remote_call(const sk_remote *remote, sk_call *call, sk_error *err)
{
    sk_buf path = {0}, body = {0};
    sk_buf_printf(&path, "/%s%s", call->target, call->action);
    if (call->body) sk_json_add_line(&body, call->body);
    sk_http request = {.server = remote->index->search.url,
                       .method = call->method,
                       .path = sk_buf_str(&path),
                       .body = sk_buf_slice(&body),
                       .lines = call->lines.size > 0,
                       .timeout_ms = remote->timeout_ms,
                       .cancelled = remote->cancelled};
    sk_status status =
        path.failed || body.failed ? sk_no_memory(err) : repeat(remote, call, &request, err);
    sk_buf_free(&path);
    sk_buf_free(&body);
    if (status == SIDEKEY_NOT_FOUND)
        sk_error_set(err, status, "it no longer has index %s; run: sidekey build %s", remote->name,
                     remote->index->name);
    if (status && status != SIDEKEY_CANCELLED)
        sk_error_prefix(err, "search server %s", request.server);
    return status;
}
