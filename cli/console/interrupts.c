#include "console/interrupts.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "console/console.h"

enum {
    SAME_PRESS_NS = 250 * 1000 * 1000, /* timeout(1) and sudo deliver one signal twice */
    REPEAT_MS = 50, /* an interrupt that falls just before a statement starts is lost: repeat it */
};

static void count_press(interrupts *in)
{
    uint64_t now = clock_ns();
    if (in->presses && now - in->pressed_ns < SAME_PRESS_NS) return;
    in->pressed_ns = now;
    if (++in->presses > 1U + in->patient) {
        dprintf(STDERR_FILENO, "\nsidekey: interrupted\n");
        _exit(EXIT_FAILED);
    }
    eventfd_write(in->pressed_fd, 1);
}

/* Either thread may be the first to see a signal. */
static void take_signals(interrupts *in)
{
    pthread_mutex_lock(&in->lock);
    struct signalfd_siginfo info;
    while (read(in->signal_fd, &info, sizeof info) > 0)
        count_press(in);
    if (in->presses && in->sql) sidekey_interrupt(in->sql);
    pthread_mutex_unlock(&in->lock);
}

static void *watch(void *context)
{
    interrupts *in = context;
    struct pollfd fds[] = {{in->stop_fd, POLLIN, 0}, {in->signal_fd, POLLIN, 0}};
    while (!fds[0].revents) {
        take_signals(in);
        poll(fds, SK_COUNT(fds), in->presses ? REPEAT_MS : -1);
    }
    return NULL;
}

/* The watcher takes no signal itself, so that the line editor's handlers run where it does. */
static int start_watcher(interrupts *in, const sigset_t *caught)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, caught, NULL);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(&in->watcher, NULL, watch, in);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static void close_descriptors(interrupts *in)
{
    const int fds[] = {in->signal_fd, in->pressed_fd, in->stop_fd};
    for (size_t i = 0; i < SK_COUNT(fds); i++)
        if (fds[i] >= 0) close(fds[i]);
}

sk_status interrupts_start(interrupts *in, sk_error *err)
{
    /* A script's background job is born ignoring SIGINT, and should go on doing so. */
    struct sigaction inherited;
    sigset_t caught;
    sigemptyset(&caught);
    sigaction(SIGINT, NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&caught, SIGINT);

    in->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    in->signal_fd = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
    in->pressed_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    in->stop_fd = eventfd(0, EFD_CLOEXEC);
    bool opened = in->signal_fd >= 0 && in->pressed_fd >= 0 && in->stop_fd >= 0;
    int failure = opened ? start_watcher(in, &caught) : errno;
    in->started = !failure;
    if (in->started) return SIDEKEY_OK;
    close_descriptors(in);
    return sk_fail_errno(err, failure, "cannot watch for Ctrl-C");
}

void interrupts_stop(interrupts *in)
{
    if (!in->started) return;
    eventfd_write(in->stop_fd, 1);
    pthread_join(in->watcher, NULL);
    close_descriptors(in);
    in->started = false;
}

void interrupts_aim(interrupts *in, sidekey_sql *sql)
{
    pthread_mutex_lock(&in->lock);
    in->sql = sql;
    pthread_mutex_unlock(&in->lock);
}

bool interrupts_cancel(interrupts *in)
{
    return in->presses > (unsigned)in->patient;
}

void interrupts_clear(interrupts *in)
{
    pthread_mutex_lock(&in->lock);
    eventfd_t ignored;
    eventfd_read(in->pressed_fd, &ignored);
    in->presses = 0;
    pthread_mutex_unlock(&in->lock);
}

sk_status interrupts_wait(bool *ready, interrupts *in, int fd, int timeout_ms, sk_error *err)
{
    struct pollfd fds[] = {{fd, POLLIN, 0}, {in->pressed_fd, POLLIN, 0}};
    *ready = false;
    while (poll(fds, SK_COUNT(fds), timeout_ms) < 0)
        if (errno != EINTR) return sk_fail_errno(err, errno, "cannot wait for input");
    take_signals(in);
    *ready = fds[0].revents != 0;
    return interrupts_check(in, err);
}
