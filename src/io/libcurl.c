#include "io/libcurl.h"

#include "io/dynamic.h"

static sk_libcurl loaded;

static sk_status start(sk_error *err)
{
    if (!loaded.global_init(CURL_GLOBAL_DEFAULT)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_IO, "libcurl failed to start");
}

sk_status sk_libcurl_load(const sk_libcurl **library, sk_error *err)
{
    /* The names are in the order of sk_libcurl's fields. */
    static sk_dynamic curl = {"libcurl.so.4",
                              "curl_global_init\0curl_easy_init\0curl_easy_setopt\0"
                              "curl_easy_perform\0curl_easy_getinfo\0curl_easy_strerror\0"
                              "curl_easy_reset\0curl_easy_cleanup\0",
                              &loaded, start};
    *library = &loaded;
    sk_status status = sk_dynamic_load(&curl, err);
    if (status) sk_error_prefix(err, "search indexes and HDFS need libcurl");
    return status;
}
