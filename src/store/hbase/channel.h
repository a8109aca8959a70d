/* One TCP connection that carries frames and never blocks, but for looking up its host's name
 * and asking the KDC for a ticket.
 *
 * Whatever goes wrong with the network is SIDEKEY_UNAVAILABLE. After a failure a channel must be
 * closed. */
#ifndef SK_STORE_HBASE_CHANNEL_H
#define SK_STORE_HBASE_CHANNEL_H

#include <poll.h>

#include "store/hbase/security/shield.h"
#include "store/hbase/wire.h"

/* The size of "host:port" as a string. An IPv6 host is in brackets. */
enum { SK_SERVER_NAME = 272 };

/* The longest that one poll() should last, so that channels get to their next address in time. */
enum { SK_POLL_MS = 100 };

/* A zeroed channel is closed. */
typedef struct sk_channel {
    char server[SK_SERVER_NAME];
    struct addrinfo *addresses; /* NULL if it is closed */
    struct addrinfo *untried;
    int socket;
    bool connected, answered; /* bytes have left, and have come */
    sk_buf out;               /* add to this, then flush */
    size_t out_sent;
    uint64_t sent;      /* how many of those bytes, in all, may have left */
    uint64_t active_ms; /* when bytes last moved, or it began to connect */
    sk_framer framer;

    /* If it is secured, `out` goes by way of `wire`, a piece at a time. */
    sk_shield *shield;
    sk_buf wire;
    size_t wire_sent;
    size_t piece; /* how many bytes of `sent` are still in it */
} sk_channel;

/* Takes a frame, and the duty to free it. */
typedef sk_status sk_frame_handler(void *context, sk_buf *frame, sk_error *err);

sk_status sk_channel_open(sk_channel *channel, const char *server, sk_error *err);
/* Comes right after opening, if at all. A refusal, now or later, is not SIDEKEY_UNAVAILABLE. */
sk_status sk_channel_secure(sk_channel *channel, const sk_security *security, const char *service,
                            sk_error *err);
void sk_channel_close(sk_channel *channel);

/* Sends what the socket will take. While connecting, moves on from an address that fails or is
 * slow. */
sk_status sk_channel_flush(sk_channel *channel, sk_error *err);

/* Hands over each frame that has come. */
sk_status sk_channel_receive(sk_channel *channel, sk_frame_handler *handle, void *context,
                             sk_error *err);

/* Describes a server that has been silent for `ms`. */
void sk_channel_describe_silence(const sk_channel *channel, uint64_t ms, sk_error *err);

static inline bool sk_channel_is_open(const sk_channel *channel)
{
    return channel->addresses;
}

/* How many bytes have been added to `out` in all. */
static inline uint64_t sk_channel_added(const sk_channel *channel)
{
    return channel->sent + channel->out.size - channel->out_sent;
}

static inline bool sk_channel_has_unsent(const sk_channel *channel)
{
    return channel->out.size || channel->wire.size;
}

static inline struct pollfd sk_channel_interest(const sk_channel *channel)
{
    bool shaking_hands = channel->shield && !sk_shield_is_ready(channel->shield);
    bool writes = shaking_hands ? channel->wire.size : sk_channel_has_unsent(channel);
    return (struct pollfd){channel->socket, writes ? POLLIN | POLLOUT : POLLIN};
}

#endif
