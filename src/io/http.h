/* One HTTP request, through libcurl. It follows no redirect, and takes no proxy from the
 * environment. */
#ifndef SK_IO_HTTP_H
#define SK_IO_HTTP_H

#include <stdatomic.h>
#include <stdio.h>

#include "base/buf.h"

/* Idle connections. A zeroed pool is empty, and threads may share it. */
typedef struct sk_http_pool {
    void *_Atomic idle[8];
    void (*_Atomic close)(void *idle);
} sk_http_pool;

static inline void sk_http_pool_free(sk_http_pool *pool)
{
    for (size_t i = 0; i < SK_COUNT(pool->idle); i++)
        if (pool->idle[i]) pool->close(pool->idle[i]);
}

/* How to reach a server. Any of the strings may be NULL. */
typedef struct sk_http_access {
    const char *user, *password;
    const char *authorization; /* the value of that header */
    const char *ca_file, *certificate_file, *key_file;
    const char *proxy;
    bool negotiate; /* SPNEGO, with GSSAPI's default credential */
} sk_http_access;

typedef struct sk_http {
    const char *server; /* its URL */
    const char *method;
    const char *path;             /* from the slash that follows `server` */
    sk_slice body;                /* JSON, if any, ... */
    bool lines;                   /* ... or several lines of it, ... */
    FILE *upload;                 /* ... or all of a file, ... */
    uint64_t timeout_ms;          /* ... and then this limits only how long nothing may move */
    const atomic_bool *cancelled; /* NULL, or a flag that stops the request */

    long code;        /* of the answer */
    bool unreachable; /* it failed because no connection came about, ... */
    bool untrusted;   /* ... or because of the server's certificate */
} sk_http;

static inline bool sk_http_is_redirected(const sk_http *request)
{
    return request->code == 307;
}

/* Replaces `answer` with the answer's body or, if it is redirected, the URL. It is
 * SIDEKEY_UNAVAILABLE if another try may get an answer, and SIDEKEY_LIMIT if that is too large. */
sk_status sk_http_send(sk_buf *answer, sk_http *request, const sk_http_access *access,
                       sk_http_pool *pool, sk_error *err);

#endif
