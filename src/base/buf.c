#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool sk_buf_grow(sk_buf *buf, size_t extra)
{
    size_t capacity = SK_MAX(buf->size + extra, SK_MAX(2 * buf->capacity, 128));
    uint8_t *data = extra < SIZE_MAX / 4 ? realloc(buf->data, capacity) : NULL;
    if (!data) {
        buf->failed = true;
        return false;
    }
    buf->data = data;
    buf->capacity = capacity;
    return true;
}

void sk_buf_free(sk_buf *buf)
{
    free(buf->data);
    *buf = (sk_buf){0};
}

void sk_buf_printf(sk_buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!sk_buf_reserve(buf, size + 1)) return;
    va_start(arguments, format);
    vsnprintf((char *)buf->data + buf->size, size + 1, format, arguments);
    va_end(arguments);
    buf->size += size;
}

const char *sk_buf_str(sk_buf *buf)
{
    if (!sk_buf_reserve(buf, 1)) return "";
    buf->data[buf->size] = 0;
    return (const char *)buf->data;
}
