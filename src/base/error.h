/* Reporting failures. The layer that meets one names the cause, and each layer above may put its
 * context in front: "build by_email: scan users: the disk is full". Reporting never allocates. */
#ifndef SK_BASE_ERROR_H
#define SK_BASE_ERROR_H

#include "sidekey.h"

typedef sidekey_status sk_status;
typedef sidekey_error sk_error;

#define SK_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Describes a failure, and evaluates to `code`: return sk_fail(err, SIDEKEY_INVALID, "..."). These
 * are macros so that static analysis sees that the result is not SIDEKEY_OK. */
#define sk_fail(err, code, ...) (sk_error_set(err, code, __VA_ARGS__), (sk_status)(code))
#define sk_no_memory(err) sk_fail(err, SIDEKEY_NO_MEMORY, "out of memory")

/* Returns a failure to the caller. Only for functions that hold nothing to release. */
#define SK_TRY(call)                                                                               \
    do {                                                                                           \
        sk_status tried_ = (call);                                                                 \
        if (tried_) return tried_;                                                                 \
    } while (0)

void sk_error_set(sk_error *err, sk_status status, const char *format, ...) SK_PRINTF(3, 4);

/* Puts "CONTEXT: " in front of the message. */
void sk_error_prefix(sk_error *err, const char *format, ...) SK_PRINTF(2, 3);

/* Reports an errno value as "WHAT: the system's text", as SIDEKEY_FULL, NO_MEMORY or IO. */
sk_status sk_fail_errno(sk_error *err, int number, const char *format, ...) SK_PRINTF(3, 4);

#endif
