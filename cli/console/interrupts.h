/* Ctrl-C. SIGINT stays blocked and is read from a descriptor, so no system call is cut short. A
 * thread watches it while the main thread is busy in the library.
 *
 * Each press asks for more: to stop, then (only if `patient`) to cancel the library's call, and
 * at last to exit on the spot, which the store survives as it does a crash. */
#ifndef CLI_CONSOLE_INTERRUPTS_H
#define CLI_CONSOLE_INTERRUPTS_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

enum { EXIT_FAULT = 1, EXIT_FAILED = 2 };

typedef struct interrupts {
    bool patient; /* the first press lets the library's call finish; set before the start */
    bool started;
    atomic_uint presses;
    int signal_fd, pressed_fd, stop_fd;
    pthread_t watcher;
    pthread_mutex_t lock; /* guards what follows, and changes to `presses` */
    uint64_t pressed_ns;
    sidekey_sql *sql;
} interrupts;

/* Must come before the process has other threads, which inherit the blocked signal. */
sk_status interrupts_start(interrupts *in, sk_error *err);
void interrupts_stop(interrupts *in);

/* Names the connection whose statements a press interrupts, or none. */
void interrupts_aim(interrupts *in, sidekey_sql *sql);

/* Fails with SIDEKEY_CANCELLED after a press. Cheap enough for every row. */
static inline sk_status interrupts_check(interrupts *in, sk_error *err)
{
    if (!atomic_load_explicit(&in->presses, memory_order_relaxed)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_CANCELLED, "interrupted");
}

/* Whether a call of the library should be cancelled. */
bool interrupts_cancel(interrupts *in);

/* Forgets the presses so far. */
void interrupts_clear(interrupts *in);

/* Waits until `fd` can be read, for ever if `timeout_ms` is negative. Fails after a press, even if
 * `fd` is ready: the same press ends the writer of a pipe, perhaps in the middle of a line. */
sk_status interrupts_wait(bool *ready, interrupts *in, int fd, int timeout_ms, sk_error *err);

#endif
