#include "search/http.h"

#include "search/libcurl.h"
#include "search/settings.h"

enum { MAX_ANSWER = 128 << 20, CONNECT_MS = 10000 };

/* ---- Handles. Each keeps its connections, so idle ones wait in the db. ----------------------- */

static CURL *take_handle(sidekey_db *db, const sk_libcurl *curl)
{
    for (size_t i = 0; i < SK_COUNT(db->idle_http); i++) {
        CURL *handle = atomic_exchange(&db->idle_http[i], NULL);
        if (handle) return handle;
    }
    return curl->init();
}

static void put_handle(sidekey_db *db, const sk_libcurl *curl, CURL *handle)
{
    curl->reset(handle);
    db->close_http = curl->cleanup;
    for (size_t i = 0; handle && i < SK_COUNT(db->idle_http); i++)
        handle = atomic_exchange(&db->idle_http[i], handle);
    curl->cleanup(handle);
}

/* ---- A transfer ------------------------------------------------------------------------------ */

typedef struct transfer {
    const sk_libcurl *curl;
    CURL *handle;
    sk_http *request;
    sk_buf *answer;
    sk_arena arena;
    struct curl_slist *headers;
    bool failed; /* for want of memory, while it was being set up */
    char complaint[CURL_ERROR_SIZE];
} transfer;

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    sk_buf *answer = context;
    if (answer->size + size * count > MAX_ANSWER) return 0;
    sk_buf_add(answer, sk_slice_of(bytes, size * count));
    return answer->failed ? 0 : size * count;
}

static int is_cancelled(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                        curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    const sk_http *request = context;
    return request->cancelled && *request->cancelled;
}

static void add_header(transfer *self, const char *header)
{
    struct curl_slist *first = sk_arena_new(&self->arena, struct curl_slist, 1);
    if (!first) return;
    *first = (struct curl_slist){(char *)header, self->headers};
    self->headers = first;
}

/* NULL leaves the option as it is. */
static void set_text(transfer *self, CURLoption option, const char *text)
{
    if (text) self->failed |= self->curl->setopt(self->handle, option, text) != CURLE_OK;
}

static void apply_settings(transfer *self, const sk_server_settings *settings)
{
    set_text(self, CURLOPT_USERNAME, settings->user);
    set_text(self, CURLOPT_PASSWORD, settings->password);
    set_text(self, CURLOPT_CAINFO, settings->ca_file);
    set_text(self, CURLOPT_SSLCERT, settings->certificate_file);
    set_text(self, CURLOPT_SSLKEY, settings->key_file);
    /* Empty, these keep libcurl from asking the environment. */
    set_text(self, CURLOPT_PROXY, settings->proxy ? settings->proxy : "");
    set_text(self, CURLOPT_NOPROXY, "");
    if (settings->authorization)
        add_header(self,
                   sk_arena_printf(&self->arena, "Authorization: %s", settings->authorization));
}

static void describe_request(transfer *self)
{
    const sk_libcurl *curl = self->curl;
    CURL *handle = self->handle;
    const sk_http *request = self->request;
    set_text(self, CURLOPT_URL,
             sk_arena_printf(&self->arena, "%s%s", request->server, request->path));
    set_text(self, CURLOPT_CUSTOMREQUEST, request->method);
    set_text(self, CURLOPT_USERAGENT, "sidekey/" SIDEKEY_VERSION);
    add_header(self, "Accept: application/json");
    if (request->body.size) {
        add_header(self, request->lines ? "Content-Type: application/x-ndjson"
                                        : "Content-Type: application/json");
        curl->setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl->setopt(handle, CURLOPT_POSTFIELDS, request->body.data);
    }
    curl->setopt(handle, CURLOPT_HTTPHEADER, self->headers);
    curl->setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl->setopt(handle, CURLOPT_TIMEOUT_MS, (long)SK_MIN(request->timeout_ms, INT32_MAX));
    curl->setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MS);
    curl->setopt(handle, CURLOPT_ERRORBUFFER, self->complaint);
    curl->setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl->setopt(handle, CURLOPT_WRITEDATA, self->answer);
    curl->setopt(handle, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl->setopt(handle, CURLOPT_XFERINFODATA, request);
    curl->setopt(handle, CURLOPT_NOPROGRESS, 0L);
}

static sk_status explain(const transfer *self, CURLcode code, sk_error *err)
{
    const char *cause = *self->complaint ? self->complaint : self->curl->strerror(code);
    curl_off_t ready_after = 0;
    switch (code) {
    case CURLE_OUT_OF_MEMORY: return sk_no_memory(err);
    case CURLE_ABORTED_BY_CALLBACK: return sk_fail(err, SIDEKEY_CANCELLED, "interrupted");
    case CURLE_WRITE_ERROR:
        SK_TRY(sk_buf_check(self->answer, err));
        return sk_fail(err, SIDEKEY_LIMIT, "an answer is larger than %d MiB", MAX_ANSWER >> 20);
    case CURLE_PEER_FAILED_VERIFICATION:
        return sk_fail(err, SIDEKEY_IO, "%s (its ca_file goes in $" SK_SEARCH_CONFIG ")", cause);
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE: return sk_fail(err, SIDEKEY_IO, "%s", cause);
    default:
        self->curl->getinfo(self->handle, CURLINFO_PRETRANSFER_TIME_T, &ready_after);
        self->request->unreachable = !ready_after || code == CURLE_COULDNT_CONNECT ||
                                     code == CURLE_COULDNT_RESOLVE_HOST ||
                                     code == CURLE_SSL_CONNECT_ERROR;
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "%s", cause);
    }
}

static sk_status perform(transfer *self, sk_error *err)
{
    sk_server_settings settings;
    SK_TRY(sk_server_settings_read(&settings, &self->arena, self->request->server, err));
    apply_settings(self, &settings);
    describe_request(self);
    if (self->failed || self->arena.failed) return sk_no_memory(err);
    CURLcode code = self->curl->perform(self->handle);
    if (code) return explain(self, code, err);
    self->curl->getinfo(self->handle, CURLINFO_RESPONSE_CODE, &self->request->code);
    return SIDEKEY_OK;
}

sk_status sk_http_send(sk_buf *answer, sk_http *request, sidekey_db *db, sk_error *err)
{
    sk_buf_clear(answer);
    request->code = 0;
    request->unreachable = false;
    transfer self = {.request = request, .answer = answer};
    SK_TRY(sk_libcurl_load(&self.curl, err));
    if (!(self.handle = take_handle(db, self.curl))) return sk_no_memory(err);
    sk_status status = perform(&self, err);
    put_handle(db, self.curl, self.handle);
    sk_arena_free(&self.arena);
    return status;
}
