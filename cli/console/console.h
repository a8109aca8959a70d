/* Standard output, which carries results alone, and standard error, which carries messages and,
 * on a terminal, one line of progress. That line is erased before anything else is written. */
#ifndef CLI_CONSOLE_CONSOLE_H
#define CLI_CONSOLE_CONSOLE_H

#include "base/buf.h"

typedef struct console {
    sk_buf out; /* add to it freely, then flush */
    bool out_is_terminal, err_is_terminal;
    bool out_broken; /* a write to standard output has failed */
    bool is_log;     /* standard error is a shared file, so messages name their time and process */
    bool progress_shown;
    uint64_t next_progress_ns; /* 0 while no task runs */
} console;

void console_init(console *c);
void console_close(console *c);

sk_status console_flush(console *c, sk_error *err);

static inline sk_status console_flush_if_full(console *c, sk_error *err)
{
    return c->out.size < 64 * 1024 ? SIDEKEY_OK : console_flush(c, err);
}

/* Writes one line to standard error, with control characters escaped. */
void console_say(console *c, const char *format, ...) SK_PRINTF(2, 3);

/* Shows progress a few times a second; a short task shows none. */
void console_progress(console *c, const sidekey_progress *progress);
void console_end_progress(console *c);

/* The width of the terminal behind `fd`, or a usual one. */
size_t terminal_width(int fd);

/* Nanoseconds from some fixed moment. */
uint64_t clock_ns(void);

/* Milliseconds since 1970. */
int64_t clock_epoch_ms(void);

#endif
