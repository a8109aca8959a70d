#include "io/dynamic.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static sk_status load(const sk_dynamic *library, sk_error *err)
{
    void *handle = dlopen(library->file, RTLD_NOW);
    if (!handle) return sk_fail(err, SIDEKEY_IO, "cannot load %s", dlerror());
    char *field = library->functions;
    for (const char *name = library->names; *name; name += strlen(name) + 1) {
        void *address = dlsym(handle, name);
        if (!address) return sk_fail(err, SIDEKEY_IO, "%s lacks %s", library->file, name);
        memcpy(field, &address, sizeof address);
        field += sizeof address;
    }
    return library->start ? library->start(err) : SIDEKEY_OK;
}

sk_status sk_dynamic_load(sk_dynamic *library, sk_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    sk_status status = library->loaded ? SIDEKEY_OK : load(library, err);
    library->loaded = !status;
    pthread_mutex_unlock(&lock);
    return status;
}
