/* A thread that works until it is told to stop. A zeroed chore is not running. */
#ifndef DAEMON_CHORE_H
#define DAEMON_CHORE_H

#include <pthread.h>

#include "base/error.h"

typedef struct chore {
    bool running;
    pthread_t thread;
    int stop_fd; /* becomes readable when it should stop */
} chore;

sk_status chore_start(chore *c, void *(*run)(void *context), void *context, sk_error *err);

/* For the thread itself: sleeps, and returns false as soon as it should stop. */
bool chore_rest(const chore *c, int ms);

/* Returns once the thread has ended. */
void chore_stop(chore *c);

#endif
