/* libcurl, loaded for the first request over HTTP. Linking it would make every program start
 * some milliseconds later, for the thirty libraries that it brings. */
#ifndef SK_IO_LIBCURL_H
#define SK_IO_LIBCURL_H

#include <curl/curl.h>

#include "base/error.h"

typedef struct sk_libcurl {
    __typeof__(curl_global_init) *global_init;
    __typeof__(curl_easy_init) *init;
    __typeof__(curl_easy_setopt) *setopt;
    __typeof__(curl_easy_perform) *perform;
    __typeof__(curl_easy_getinfo) *getinfo;
    __typeof__(curl_easy_strerror) *strerror;
    __typeof__(curl_easy_reset) *reset;
    __typeof__(curl_easy_cleanup) *cleanup;
} sk_libcurl;

/* It is ready for use, and stays for the life of the process. */
sk_status sk_libcurl_load(const sk_libcurl **library, sk_error *err);

#endif
