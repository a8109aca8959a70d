#include "base/error.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Sets the message to FORMAT, followed by ": " and `cause` if there is one. */
static void SK_PRINTF(3, 0)
    describe(sk_error *err, const char *cause, const char *format, va_list arguments)
{
    char text[sizeof err->message];
    assert(err);
    int size = vsnprintf(text, sizeof text, format, arguments);
    if (cause && size >= 0 && (size_t)size < sizeof text)
        snprintf(text + size, sizeof text - (size_t)size, ": %s", cause);
    memcpy(err->message, text, sizeof text);
}

void sk_error_set(sk_error *err, sk_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(err, NULL, format, arguments);
    va_end(arguments);
    err->status = status;
}

void sk_error_prefix(sk_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(err, err->message, format, arguments);
    va_end(arguments);
}

sk_status sk_fail_errno(sk_error *err, int number, const char *format, ...)
{
    char text[128];
    bool full = number == ENOSPC || number == EDQUOT || number == EFBIG;
    const char *cause = number == ENOSPC ? "the disk is full (no space left on device)"
                                         : strerror_r(number, text, sizeof text);
    va_list arguments;
    va_start(arguments, format);
    describe(err, cause, format, arguments);
    va_end(arguments);
    err->status = full ? SIDEKEY_FULL : number == ENOMEM ? SIDEKEY_NO_MEMORY : SIDEKEY_IO;
    return err->status;
}
