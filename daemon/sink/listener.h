/* The socket that the sink listens on, and the name under which region servers reach it. */
#ifndef DAEMON_SINK_LISTENER_H
#define DAEMON_SINK_LISTENER_H

#include "base/arena.h"

typedef struct endpoint {
    const char *host; /* without brackets */
    unsigned port;
} endpoint;

typedef struct listener {
    int socket; /* -1 if there is none */
    endpoint advertised;
    bool is_private; /* only this host can reach what is advertised */
} listener;

/* Both addresses are HOST[:PORT], or NULL for the default. The caller closes the socket, even after
 * a failure. */
sk_status listener_open(listener *l, sk_arena *arena, const char *address, const char *advertised,
                        sk_error *err);

/* Likewise for the address of another option, which is advertised as it is. */
sk_status listener_open_for(listener *l, sk_arena *arena, const char *option, const char *address,
                            sk_error *err);

/* False only if the name is known to be another machine's. */
bool may_be_this_host(const char *host);

#endif
