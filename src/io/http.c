#include "io/http.h"

#include <errno.h>

#include "base/arena.h"
#include "io/libcurl.h"

enum { MAX_ANSWER = 128 << 20, CONNECT_MS = 10000 };

/* ---- Handles. Each keeps its connections, so idle ones wait in the pool. --------------------- */

static CURL *take_handle(sk_http_pool *pool, const sk_libcurl *curl)
{
    for (size_t i = 0; i < SK_COUNT(pool->idle); i++) {
        CURL *handle = atomic_exchange(&pool->idle[i], NULL);
        if (handle) return handle;
    }
    return curl->init();
}

static void put_handle(sk_http_pool *pool, const sk_libcurl *curl, CURL *handle)
{
    curl->reset(handle);
    pool->close = curl->cleanup;
    for (size_t i = 0; handle && i < SK_COUNT(pool->idle); i++)
        handle = atomic_exchange(&pool->idle[i], handle);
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

static void apply_access(transfer *self, const sk_http_access *access)
{
    if (access->negotiate) {
        self->curl->setopt(self->handle, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
        set_text(self, CURLOPT_USERPWD, ":"); /* libcurl authenticates only if it has a user */
    }
    set_text(self, CURLOPT_USERNAME, access->user);
    set_text(self, CURLOPT_PASSWORD, access->password);
    set_text(self, CURLOPT_CAINFO, access->ca_file);
    set_text(self, CURLOPT_SSLCERT, access->certificate_file);
    set_text(self, CURLOPT_SSLKEY, access->key_file);
    /* Empty, these keep libcurl from asking the environment. */
    set_text(self, CURLOPT_PROXY, access->proxy ? access->proxy : "");
    set_text(self, CURLOPT_NOPROXY, "");
    if (access->authorization)
        add_header(self, sk_arena_printf(&self->arena, "Authorization: %s", access->authorization));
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
    long timeout_ms = (long)SK_MIN(request->timeout_ms, INT32_MAX);
    curl->setopt(handle, CURLOPT_TIMEOUT_MS, request->upload ? 0L : timeout_ms);
    curl->setopt(handle, CURLOPT_LOW_SPEED_LIMIT, request->upload ? 1L : 0L);
    curl->setopt(handle, CURLOPT_LOW_SPEED_TIME, timeout_ms / 1000 + 1);
    curl->setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MS);
    curl->setopt(handle, CURLOPT_ERRORBUFFER, self->complaint);
    curl->setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl->setopt(handle, CURLOPT_WRITEDATA, self->answer);
    curl->setopt(handle, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl->setopt(handle, CURLOPT_XFERINFODATA, request);
    curl->setopt(handle, CURLOPT_NOPROGRESS, 0L);
}

static sk_status describe_upload(transfer *self, FILE *file, sk_error *err)
{
    off_t size = fseeko(file, 0, SEEK_END) ? -1 : ftello(file);
    if (size < 0 || fseeko(file, 0, SEEK_SET))
        return sk_fail_errno(err, errno, "cannot read the file to upload");
    add_header(self, "Content-Type: application/octet-stream");
    self->curl->setopt(self->handle, CURLOPT_UPLOAD, 1L);
    self->curl->setopt(self->handle, CURLOPT_READDATA, file);
    self->curl->setopt(self->handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)size);
    return SIDEKEY_OK;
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
        self->request->untrusted = true;
        return sk_fail(err, SIDEKEY_IO, "%s", cause);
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

static sk_status perform(transfer *self, const sk_http_access *access, sk_error *err)
{
    apply_access(self, access);
    if (self->request->upload) SK_TRY(describe_upload(self, self->request->upload, err));
    describe_request(self);
    if (self->failed || self->arena.failed) return sk_no_memory(err);
    CURLcode code = self->curl->perform(self->handle);
    if (code) return explain(self, code, err);
    self->curl->getinfo(self->handle, CURLINFO_RESPONSE_CODE, &self->request->code);
    if (!sk_http_is_redirected(self->request)) return SIDEKEY_OK;
    const char *url = NULL;
    self->curl->getinfo(self->handle, CURLINFO_REDIRECT_URL, &url);
    sk_buf_clear(self->answer);
    sk_buf_add_str(self->answer, url ? url : "");
    return sk_buf_check(self->answer, err);
}

sk_status sk_http_send(sk_buf *answer, sk_http *request, const sk_http_access *access,
                       sk_http_pool *pool, sk_error *err)
{
    sk_buf_clear(answer);
    request->code = 0;
    request->unreachable = request->untrusted = false;
    transfer self = {.request = request, .answer = answer};
    SK_TRY(sk_libcurl_load(&self.curl, err));
    if (!(self.handle = take_handle(pool, self.curl))) return sk_no_memory(err);
    sk_status status = perform(&self, access, err);
    put_handle(pool, self.curl, self.handle);
    sk_arena_free(&self.arena);
    return status;
}
