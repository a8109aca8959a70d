/* There is no state for "connecting": a send to a socket that is not yet connected either would
 * block or reports why it never will be. */
#include "store/hbase/channel.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/hbase/timing.h"

enum {
    NEXT_ADDRESS_MS = 1000, /* how long one address may take while there are others to try */
    READ_BYTES = 32 << 10,
    KEPT_BYTES = 256 << 10, /* of an empty output buffer */
};

static sk_status network_failure(const sk_channel *channel, int number, sk_error *err)
{
    sk_fail_errno(err, number,
                  channel->connected ? "lost the connection to %s" : "cannot connect to %s",
                  channel->server);
    return err->status = SIDEKEY_UNAVAILABLE;
}

/* Returns the port; NULL if there is none. */
static const char *split_name(char host[SK_SERVER_NAME], const char *name)
{
    const char *colon = strrchr(name, ':');
    int brackets = name[0] == '[', size = colon ? (int)(colon - name) - 2 * brackets : 0;
    snprintf(host, SK_SERVER_NAME, "%.*s", size, name + brackets);
    return colon ? colon + 1 : NULL;
}

static sk_status resolve(sk_channel *channel, sk_error *err)
{
    char host[SK_SERVER_NAME];
    const char *port = split_name(host, channel->server);
    if (!port) return sk_fail(err, SIDEKEY_CORRUPT, "the server %s has no port", channel->server);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(host, port, &hints, &channel->addresses);
    if (!code) return SIDEKEY_OK;
    channel->addresses = NULL;
    return sk_fail(err, SIDEKEY_UNAVAILABLE, "cannot find the host %s: %s", host,
                   gai_strerror(code));
}

/* Returns an errno value, or 0 if the connection is made or under way. */
static int dial(sk_channel *channel, const struct addrinfo *address)
{
    const int on = 1;
    if (channel->socket >= 0) close(channel->socket);
    channel->active_ms = sk_steady_ms();
    channel->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel->socket < 0) return errno;
    setsockopt(channel->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(channel->socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    if (connect(channel->socket, address->ai_addr, address->ai_addrlen) == 0) return 0;
    return errno == EINPROGRESS ? 0 : errno;
}

/* `failure` is what became of the address before. */
static sk_status dial_next(sk_channel *channel, int failure, sk_error *err)
{
    while (channel->untried) {
        const struct addrinfo *address = channel->untried;
        channel->untried = address->ai_next;
        int number = dial(channel, address);
        if (!number) return SIDEKEY_OK;
        /* That this machine lacks IPv6 says less than what another address answered. */
        if (!failure || (number != EAFNOSUPPORT && number != EADDRNOTAVAIL)) failure = number;
    }
    return network_failure(channel, failure, err);
}

sk_status sk_channel_open(sk_channel *channel, const char *server, sk_error *err)
{
    *channel = (sk_channel){.socket = -1};
    snprintf(channel->server, sizeof channel->server, "%s", server);
    SK_TRY(resolve(channel, err));
    channel->untried = channel->addresses;
    return dial_next(channel, 0, err);
}

static sk_status name_server(const sk_channel *channel, sk_status status, sk_error *err)
{
    if (status) sk_error_prefix(err, "server %s", channel->server);
    return status;
}

sk_status sk_channel_secure(sk_channel *channel, const sk_security *security, const char *service,
                            sk_error *err)
{
    char host[SK_SERVER_NAME];
    split_name(host, channel->server);
    return name_server(
        channel, sk_shield_connect(&channel->shield, &channel->wire, security, host, service, err),
        err);
}

void sk_channel_close(sk_channel *channel)
{
    if (!sk_channel_is_open(channel)) return;
    if (channel->socket >= 0) close(channel->socket);
    freeaddrinfo(channel->addresses);
    channel->addresses = NULL;
    channel->out_sent = 0;
    sk_shield_free(channel->shield);
    channel->shield = NULL;
    sk_buf_free(&channel->out);
    sk_buf_free(&channel->wire);
    sk_buf_free(&channel->framer.frame);
}

static bool should_try_another(const sk_channel *channel)
{
    return !channel->connected && channel->untried &&
           sk_steady_ms() >= channel->active_ms + NEXT_ADDRESS_MS;
}

/* Sends from *offset on, and advances that. */
static sk_status transmit(sk_channel *channel, const sk_buf *bytes, size_t *offset, sk_error *err)
{
    while (*offset < bytes->size) {
        ssize_t size =
            send(channel->socket, bytes->data + *offset, bytes->size - *offset, MSG_NOSIGNAL);
        int number = errno;
        if (size >= 0) {
            *offset += (size_t)size;
            channel->connected = true;
            channel->active_ms = sk_steady_ms();
        } else if (number == EAGAIN) {
            if (!should_try_another(channel)) return SIDEKEY_OK;
            SK_TRY(dial_next(channel, ETIMEDOUT, err));
        } else if (channel->connected) {
            return network_failure(channel, number, err);
        } else {
            SK_TRY(dial_next(channel, number, err));
        }
    }
    return SIDEKEY_OK;
}

static sk_status transmit_sealed(sk_channel *channel, sk_error *err)
{
    for (;;) {
        SK_TRY(transmit(channel, &channel->wire, &channel->wire_sent, err));
        if (channel->wire_sent < channel->wire.size) return SIDEKEY_OK;
        channel->wire.size = channel->wire_sent = channel->piece = 0;
        sk_slice rest = sk_slice_skip(sk_buf_slice(&channel->out), channel->out_sent);
        if (!rest.size || !sk_shield_is_ready(channel->shield)) return SIDEKEY_OK;
        sk_slice piece = sk_slice_head(rest, SK_SEAL_BYTES);
        SK_TRY(sk_shield_seal(&channel->wire, channel->shield, piece, err));
        channel->piece = piece.size;
        channel->out_sent += piece.size;
    }
}

sk_status sk_channel_flush(sk_channel *channel, sk_error *err)
{
    size_t before = channel->out_sent;
    sk_status status = channel->shield ? transmit_sealed(channel, err)
                                       : transmit(channel, &channel->out, &channel->out_sent, err);
    channel->sent += channel->out_sent - before;
    if (channel->out_sent < channel->out.size) return status;
    channel->out.size = channel->out_sent = 0;
    if (channel->out.capacity > KEPT_BYTES) sk_buf_free(&channel->out);
    return status;
}

static sk_status deliver(sk_channel *channel, sk_slice in, sk_frame_handler *handle, void *context,
                         sk_error *err)
{
    if (channel->shield)
        SK_TRY(name_server(channel, sk_shield_open(&in, &channel->wire, channel->shield, in, err),
                           err));
    while (in.size) {
        sk_buf frame;
        sk_status status = sk_framer_feed(&frame, &channel->framer, &in, err);
        if (status == SIDEKEY_CORRUPT)
            return sk_fail(err, SIDEKEY_UNAVAILABLE, "%s speaks another protocol", channel->server);
        if (status) return status;
        if (frame.data) SK_TRY(handle(context, &frame, err));
    }
    return SIDEKEY_OK;
}

static const char *when_closed(const sk_channel *channel)
{
    if (channel->shield && !sk_shield_is_ready(channel->shield))
        return " during the handshake of TLS or Kerberos, and its log may say why";
    return channel->answered ? "" : " without answering";
}

sk_status sk_channel_receive(sk_channel *channel, sk_frame_handler *handle, void *context,
                             sk_error *err)
{
    uint8_t bytes[READ_BYTES];
    /* A failure to connect is left for the next flush, which can try another address. */
    for (ssize_t size = sizeof bytes; channel->connected && size == sizeof bytes;) {
        size = recv(channel->socket, bytes, sizeof bytes, 0);
        if (size < 0 && errno == EAGAIN) break;
        if (size < 0 && errno != ECONNRESET) return network_failure(channel, errno, err);
        if (size <= 0)
            return sk_fail(err, SIDEKEY_UNAVAILABLE, "%s closed the connection%s", channel->server,
                           when_closed(channel));
        channel->answered = true;
        channel->active_ms = sk_steady_ms();
        SK_TRY(deliver(channel, sk_slice_of(bytes, (size_t)size), handle, context, err));
    }
    return SIDEKEY_OK;
}

void sk_channel_describe_silence(const sk_channel *channel, uint64_t ms, sk_error *err)
{
    sk_error_set(err, SIDEKEY_UNAVAILABLE,
                 channel->connected
                     ? "%s did not answer within %llu ms"
                     : "cannot connect to %s: it is unreachable, or took over %llu ms",
                 channel->server, (unsigned long long)ms);
}
