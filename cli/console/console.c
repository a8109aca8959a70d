#include "console/console.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "console/text.h"

enum { PROGRESS_NS = 100 * 1000 * 1000, BAR_WIDTH = 24, USUAL_WIDTH = 80 };

#define ERASE_LINE "\r\033[K"

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

int64_t clock_epoch_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

size_t terminal_width(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

/* Returns 0 or an errno value. A parent may have left the descriptor non-blocking. */
static int write_all(int fd, sk_slice bytes)
{
    while (bytes.size) {
        ssize_t written = write(fd, bytes.data, bytes.size);
        if (written >= 0)
            bytes = sk_slice_skip(bytes, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

void console_init(console *c)
{
    *c = (console){.out_is_terminal = isatty(STDOUT_FILENO),
                   .err_is_terminal = isatty(STDERR_FILENO)};
}

void console_close(console *c)
{
    console_end_progress(c);
    sk_buf_free(&c->out);
}

sk_status console_flush(console *c, sk_error *err)
{
    if (c->out.size) console_end_progress(c);
    sk_status status = sk_buf_check(&c->out, err);
    int failure = status ? 0 : write_all(STDOUT_FILENO, sk_buf_slice(&c->out));
    sk_buf_clear(&c->out);
    if (!failure) return status;
    c->out_broken = true;
    return sk_fail_errno(err, failure, "cannot write to standard output");
}

void console_say(console *c, const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    sk_buf line = {0};
    if (c->is_log) {
        text_add_time(&line, clock_epoch_ms());
        sk_buf_printf(&line, " [%d] ", (int)getpid());
    }
    text_add_printable(&line, sk_slice_str(message));
    sk_buf_add_byte(&line, '\n');
    console_end_progress(c);
    write_all(STDERR_FILENO,
              line.failed ? sk_slice_str("sidekey: out of memory\n") : sk_buf_slice(&line));
    sk_buf_free(&line);
}

static void add_gauge(sk_buf *line, const sidekey_progress *progress)
{
    if (!progress->total) {
        if (progress->done) text_add_number(line, progress->done);
        return;
    }
    double share = (double)SK_MIN(progress->done, progress->total) / (double)progress->total;
    sk_buf_add_byte(line, '[');
    for (int i = 0; i < BAR_WIDTH; i++)
        sk_buf_add_byte(line, i < (int)(share * BAR_WIDTH) ? '#' : '.');
    sk_buf_printf(line, "] %3d%%", (int)(share * 100));
}

void console_progress(console *c, const sidekey_progress *progress)
{
    if (!c->err_is_terminal) return;
    uint64_t now = clock_ns();
    if (!c->next_progress_ns) c->next_progress_ns = now + PROGRESS_NS;
    if (now < c->next_progress_ns) return;
    c->next_progress_ns = now + PROGRESS_NS;

    sk_buf text = {0}, line = {0};
    text_add_printable(&text, sk_slice_str(progress->task));
    sk_buf_add_byte(&text, ' ');
    add_gauge(&text, progress);
    /* A line that wrapped could not be erased. */
    sk_buf_add_str(&line, ERASE_LINE);
    sk_buf_add(&line, text_fit(sk_buf_slice(&text), terminal_width(STDERR_FILENO) - 1));
    write_all(STDERR_FILENO, sk_buf_slice(&line));
    c->progress_shown = true;
    sk_buf_free(&text);
    sk_buf_free(&line);
}

void console_end_progress(console *c)
{
    if (c->progress_shown) write_all(STDERR_FILENO, sk_slice_str(ERASE_LINE));
    c->progress_shown = false;
    c->next_progress_ns = 0;
}
