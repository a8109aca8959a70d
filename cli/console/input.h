/* A file or pipe, read as UTF-8 text through a window that holds only what is not yet consumed.
 *
 * A reader parses from the start of the window, and if that ends too soon it asks for more and
 * parses again. A large window doubles each time, which keeps the total work linear. */
#ifndef CLI_CONSOLE_INPUT_H
#define CLI_CONSOLE_INPUT_H

#include <iconv.h>

#include "base/buf.h"
#include "console/interrupts.h"

typedef struct input {
    const char *name; /* for messages */
    uint64_t line;    /* of the window's first byte, from 1 */
    bool ended;       /* the window holds all that is left */
    bool silent;      /* the last input_more() gave up after a second without a byte */
    bool undecodable; /* input_more() failed on bytes that are not of the encoding */
    uint64_t bytes_read;
    uint64_t size; /* 0 if unknown */

    interrupts *interrupts;
    int fd;
    const char *encoding; /* NULL for UTF-8 */
    iconv_t converter;
    sk_buf raw;   /* read, and not yet decoded */
    sk_buf text;  /* the window is its end, ... */
    size_t start; /* ... from here */
    bool begun;   /* the place for a byte order mark is behind us */
    bool stuck;   /* `raw` starts with bytes that do not decode */
} input;

/* `path` is "-" for standard input. Close the input even if this fails. */
sk_status input_open(input *in, interrupts *ctrl_c, const char *path, const char *encoding,
                     sk_error *err);
void input_close(input *in);

/* Valid until input_more(). A '\n' that is not counted follows it, to stop a scan. */
static inline sk_slice input_window(const input *in)
{
    return sk_slice_of(in->text.data + in->start, in->text.size - in->start);
}

static inline void input_consume(input *in, size_t size, uint64_t line_ends)
{
    in->start += size;
    in->line += line_ends;
}

/* Reads on, or sets `ended` or `silent`. Bytes that do not decode fail only once all the text
 * before them has been in the window. */
sk_status input_more(input *in, sk_error *err);

/* Puts the file and a line in front of the failure in `err`, and returns its status. */
sk_status input_blame(const input *in, uint64_t line, sk_error *err);

#endif
