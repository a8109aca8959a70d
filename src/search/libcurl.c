#include "search/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static sk_libcurl loaded;
static sk_error failure;

static bool find(void *function, void *library, const char *name)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static void load(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library || !find(&loaded.global_init, library, "curl_global_init") ||
        !find(&loaded.init, library, "curl_easy_init") ||
        !find(&loaded.setopt, library, "curl_easy_setopt") ||
        !find(&loaded.perform, library, "curl_easy_perform") ||
        !find(&loaded.getinfo, library, "curl_easy_getinfo") ||
        !find(&loaded.strerror, library, "curl_easy_strerror") ||
        !find(&loaded.reset, library, "curl_easy_reset") ||
        !find(&loaded.cleanup, library, "curl_easy_cleanup"))
        sk_error_set(&failure, SIDEKEY_IO, "search indexes need libcurl: %s", dlerror());
    else if (loaded.global_init(CURL_GLOBAL_DEFAULT))
        sk_error_set(&failure, SIDEKEY_IO, "libcurl failed to start");
}

sk_status sk_libcurl_load(const sk_libcurl **library, sk_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *library = &loaded;
    if (failure.status) *err = failure;
    return failure.status;
}
