/* Shared libraries that are loaded when first needed. Linking them would make every program start
 * later, whether or not it uses them.
 *
 *     #define FUNCTIONS(X) X(foo_open) X(foo_close)
 *     static struct { FUNCTIONS(SK_DYNAMIC_FIELD) } foo;
 *     static sk_dynamic library = {"libfoo.so.1", FUNCTIONS(SK_DYNAMIC_NAME), &foo}; */
#ifndef SK_IO_DYNAMIC_H
#define SK_IO_DYNAMIC_H

#include "base/error.h"

#define SK_DYNAMIC_FIELD(name) __typeof__(name) *(name);
#define SK_DYNAMIC_NAME(name) #name "\0"

typedef struct sk_dynamic {
    const char *file;
    const char *names;
    void *functions;
    sk_status (*start)(sk_error *err); /* if not NULL, runs once they are there */
    bool loaded;
} sk_dynamic;

/* Any thread may call it, any number of times. The library stays for the life of the process. */
sk_status sk_dynamic_load(sk_dynamic *library, sk_error *err);

#endif
