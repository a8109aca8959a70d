/* The hours of each day in which verifies may run. A zeroed window is never open. */
#ifndef DAEMON_WINDOW_H
#define DAEMON_WINDOW_H

#include "base/error.h"

typedef struct window {
    int start, length; /* in minutes; it may reach past midnight */
} window;

/* Takes "HH:MM-HH:MM" or "always". */
sk_status window_parse(window *w, const char *text, sk_error *err);

/* By this host's time zone. */
bool window_is_open(window w);

#endif
