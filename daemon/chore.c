#include "chore.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

sk_status chore_start(chore *c, void *(*run)(void *context), void *context, sk_error *err)
{
    c->stop_fd = eventfd(0, EFD_CLOEXEC);
    int failure = c->stop_fd < 0 ? errno : pthread_create(&c->thread, NULL, run, context);
    c->running = !failure;
    if (!failure) return SIDEKEY_OK;
    if (c->stop_fd >= 0) close(c->stop_fd);
    return sk_fail_errno(err, failure, "cannot start a thread");
}

bool chore_rest(const chore *c, int ms)
{
    return poll(&(struct pollfd){c->stop_fd, POLLIN, 0}, 1, ms) <= 0;
}

void chore_stop(chore *c)
{
    if (!c->running) return;
    eventfd_write(c->stop_fd, 1);
    pthread_join(c->thread, NULL);
    close(c->stop_fd);
    c->running = false;
}
