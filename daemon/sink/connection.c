#include "sink/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "log.h"
#include "store/hbase/timing.h"

enum { READ_BYTES = 64 << 10, PARCEL_WEIGHT = 1 << 20 };

#define NO_CALL UINT32_MAX /* in an exception that concerns the whole connection */

int connection_accept(connection *c, int listener, uint64_t id, bool keeps_values,
                      const sk_security *security)
{
    const int on = 1;
    struct sockaddr_storage from;
    socklen_t size = sizeof from;
    *c = (connection){.id = id, .heard_ms = sk_steady_ms()};
    c->socket = accept4(listener, (struct sockaddr *)&from, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (c->socket < 0) return errno;
    setsockopt(c->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(c->socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    getnameinfo((struct sockaddr *)&from, size, c->peer, sizeof c->peer, NULL, 0, NI_NUMERICHOST);
    c->decoder = decoder_new(keeps_values);
    if (!c->decoder) {
        connection_close(c);
        return ENOMEM;
    }
    sk_error err;
    if (!sk_is_secured(security) || !sk_shield_accept(&c->shield, security, c->peer, &err))
        return 0;
    log_trouble("Cannot secure a connection from %s: %s", c->peer, err.message);
    connection_close(c);
    return ECONNABORTED;
}

void connection_close(connection *c)
{
    if (c->socket >= 0) close(c->socket);
    c->socket = -1;
    decoder_free(c->decoder);
    c->decoder = NULL;
    sk_shield_free(c->shield);
    c->shield = NULL;
    sk_buf_free(&c->answers);
}

short connection_events(const connection *c)
{
    if (c->answers.size) return POLLOUT;
    return c->paused ? 0 : POLLIN;
}

/* ---- Answers --------------------------------------------------------------------------------- */

/* `failure` is NULL for an acknowledgement. HBase sends the call again after any other answer. */
static void add_answer(connection *c, uint32_t call, const char *failure)
{
    Skpb__ResponseHeader header = SKPB__RESPONSE_HEADER__INIT;
    Skpb__ResponseHeader__Exception exception = SKPB__RESPONSE_HEADER__EXCEPTION__INIT;
    Skpb__Empty nothing = SKPB__EMPTY__INIT;
    SK_PB_SET(&header, call_id, call);
    if (failure) {
        exception.class_name = call == NO_CALL
                                   ? "org.apache.hadoop.hbase.ipc.FatalConnectionException"
                                   : "java.io.IOException";
        SK_PB_SET(&exception, trace, sk_pb_bytes(sk_slice_str(failure)));
        header.exception = &exception;
    }
    sk_buf frame = {0};
    sk_error ignored;
    sk_add_frame(c->shield ? &frame : &c->answers, &header.base, failure ? NULL : &nothing.base,
                 (sk_slice){0});
    if (c->shield && sk_shield_is_ready(c->shield))
        c->answers.failed |=
            frame.failed || sk_shield_seal(&c->answers, c->shield, sk_buf_slice(&frame), &ignored);
    sk_buf_free(&frame);
}

void connection_write(connection *c)
{
    sk_buf *out = &c->answers;
    ssize_t sent = out->failed ? -1 : send(c->socket, out->data, out->size, MSG_NOSIGNAL);
    if (sent < 0) {
        if (out->failed || errno != EAGAIN) connection_close(c);
        return;
    }
    out->size -= (size_t)sent;
    if (out->size)
        memmove(out->data, out->data + sent, out->size);
    else
        sk_buf_free(out);
}

static void hang_up(connection *c, const char *reason)
{
    add_answer(c, NO_CALL, reason);
    connection_write(c);
    connection_close(c);
}

void connection_refuse(connection *c, const char *reason)
{
    log_trouble("Refused a connection from %s: %s", c->peer, reason);
    hang_up(c, reason);
}

void connection_answer(connection *c, const parcel *p)
{
    const char *failure = p->outcome.status ? p->outcome.message : NULL;
    c->parcels_out--;
    if (p->ends_call) {
        add_answer(c, p->call, failure);
        connection_write(c);
    } else if (failure) {
        hang_up(c, failure); /* the rest of the call must not count */
    } else {
        c->paused = false;
    }
}

/* ---- Calls ----------------------------------------------------------------------------------- */

static sk_status decode(connection *c, sk_slice in, parcel ***end, sk_error *err)
{
    if (c->shield) SK_TRY(sk_shield_open(&in, &c->answers, c->shield, in, err));
    while (in.size) {
        bool call_ended;
        SK_TRY(decoder_feed(&call_ended, c->decoder, &in, err));
        if (!call_ended && decoder_gathered(c->decoder) < PARCEL_WEIGHT) break;
        parcel *p;
        SK_TRY(decoder_take(&p, c->decoder, err));
        p->connection = c->id;
        **end = p;
        *end = &p->next;
        c->parcels_out++;
        c->paused = !call_ended;
        c->holding_ms = c->heard_ms;
    }
    return SIDEKEY_OK;
}

parcel **connection_read(connection *c, parcel **end)
{
    uint8_t bytes[READ_BYTES];
    sk_error err;
    ssize_t size = recv(c->socket, bytes, sizeof bytes, 0);
    if (size <= 0) {
        if (!size || errno != EAGAIN) connection_close(c);
        return end;
    }
    c->heard_ms = sk_steady_ms();
    if (!decoder_weight(c->decoder)) c->holding_ms = c->heard_ms;
    if (decode(c, sk_slice_of(bytes, (size_t)size), &end, &err)) connection_refuse(c, err.message);
    return end;
}
