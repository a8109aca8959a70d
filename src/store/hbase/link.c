#include "store/hbase/link.h"

#include <stdio.h>
#include <stdlib.h>

#include "store/hbase/timing.h"

enum {
    SYSTEM_PRIORITY = 200,
    IDLE_MS = 1000,     /* after which a connection is checked before it is used */
    MAX_POSTED = 16,    /* calls on one connection */
    POST_WAIT_MS = 250, /* how long a silent server holds up whoever posts to it */
};

/* The id under which a server refuses the connection itself. */
#define NO_CALL UINT32_MAX

/* Once closed, it waits in its link to be used again, for any server. */
struct sk_connection {
    sk_connection *next;
    sk_link *link;
    const char *service;
    sk_channel channel;
    sk_call *calls; /* oldest first */
    uint32_t last_id;
    size_t posted;
};

/* ---- Ending calls ---------------------------------------------------------------------------- */

static void free_call(sk_call *call)
{
    sk_buf_free(&call->frame);
    free(call);
}

/* Ends the call that *place points to. */
static void finish(sk_connection *connection, sk_call **place)
{
    sk_call *call = *place;
    *place = call->next;
    call->connection = NULL;
    connection->posted -= call->posted;
    if (!call->abandoned) return;
    if (call->epilogue && !call->failed) {
        call->next = connection->link->late;
        connection->link->late = call;
    } else {
        free_call(call);
    }
}

static bool has_left(const sk_connection *connection, const sk_call *call)
{
    return connection->channel.sent >= call->end;
}

static void fail_connection(sk_connection *connection, const sk_error *cause)
{
    sk_channel_close(&connection->channel);
    while (connection->calls) {
        sk_call *call = connection->calls;
        call->failed = true;
        sk_fault_from_error(&call->fault, cause, has_left(connection, call));
        finish(connection, &connection->calls);
    }
}

static void fail_for_silence(sk_connection *connection, const sk_call *call)
{
    sk_error cause;
    sk_channel_describe_silence(&connection->channel, sk_steady_ms() - call->started_ms, &cause);
    fail_connection(connection, &cause);
}

void sk_call_release(sk_call *call, sk_epilogue *epilogue)
{
    if (!call) return;
    call->abandoned = true;
    call->epilogue = epilogue;
    if (sk_call_is_done(call)) free_call(call);
}

/* ---- Moving bytes ---------------------------------------------------------------------------- */

static void read_exception(sk_fault *fault, const Skpb__ResponseHeader__Exception *thrown,
                           const char *server)
{
    sk_exception exception = {thrown->class_name ? thrown->class_name : "",
                              sk_pb_slice(thrown->trace), thrown->do_not_retry, SK_WHOLE_CALL};
    sk_fault_from_exception(fault, &exception, server);
}

/* Gives an answer to its call, which takes the frame. */
static sk_status answer(sk_connection *connection, sk_buf *frame, sk_error *err)
{
    const char *server = connection->channel.server;
    sk_arena *arena = &connection->link->headers;
    sk_response response;
    sk_arena_reset(arena);
    if (!sk_response_parse(&response, sk_buf_slice(frame), arena)) {
        if (arena->failed) return sk_no_memory(err);
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "%s speaks another protocol", server);
    }
    const Skpb__ResponseHeader *header = response.header;
    if (header->call_id == NO_CALL && header->exception) {
        sk_fault refusal;
        read_exception(&refusal, header->exception, server);
        return sk_fault_report(&refusal, err);
    }

    sk_call **place = &connection->calls;
    while (*place && (*place)->id != header->call_id)
        place = &(*place)->next;
    sk_call *call = *place;
    if (!call) return SIDEKEY_OK;
    call->failed = header->exception;
    if (call->failed) read_exception(&call->fault, header->exception, server);
    call->message = response.message;
    call->cells = response.cells;
    call->frame = *frame;
    *frame = (sk_buf){0};
    finish(connection, place);
    return SIDEKEY_OK;
}

static sk_status handle_frame(void *connection, sk_buf *frame, sk_error *err)
{
    sk_status status = answer(connection, frame, err);
    sk_buf_free(frame);
    return status;
}

static void receive(sk_connection *connection)
{
    sk_error cause;
    if (!sk_channel_receive(&connection->channel, handle_frame, connection, &cause)) return;
    if (cause.status == SIDEKEY_LIMIT && connection->link->overflows < SK_MAX_OVERFLOWS) {
        connection->link->overflows++;
        cause.status = SIDEKEY_UNAVAILABLE;
    }
    fail_connection(connection, &cause);
}

static sk_status check_send_by(const sk_connection *connection, sk_error *err)
{
    uint64_t gone = connection->channel.sent - connection->channel.piece;
    for (const sk_call *call = connection->calls; call; call = call->next)
        if (call->send_by && gone < call->end && sk_steady_ms() > call->send_by)
            return sk_fail(err, SIDEKEY_UNAVAILABLE, "a request could not be sent to %s in time",
                           connection->channel.server);
    return SIDEKEY_OK;
}

static void flush(sk_connection *connection)
{
    sk_error cause;
    if (!sk_channel_has_unsent(&connection->channel)) return;
    if (check_send_by(connection, &cause) || sk_channel_flush(&connection->channel, &cause))
        fail_connection(connection, &cause);
}

/* A server drops, without a word, a call that it could not start in time. */
static void expire_calls(sk_connection *connection, uint64_t now)
{
    for (sk_call **place = &connection->calls; *place;) {
        sk_call *call = *place;
        bool forgettable = call->abandoned && has_left(connection, call);
        uint64_t since = call->started_ms;
        if (!forgettable) since = SK_MAX(since, connection->channel.active_ms);
        if (now < since + call->patience_ms) {
            place = &call->next;
        } else if (forgettable) {
            call->failed = true;
            finish(connection, place);
        } else {
            fail_for_silence(connection, call);
            return;
        }
    }
}

static void run_epilogues(sk_link *link)
{
    while (link->late) {
        sk_call *call = link->late;
        link->late = call->next;
        call->epilogue(link, call);
        free_call(call);
    }
}

void sk_link_drive(sk_link *link, uint64_t deadline)
{
    struct pollfd *polled = (struct pollfd *)link->polled.data;
    size_t count = 0;
    for (sk_connection *each = link->connections; each; each = each->next)
        if (each->calls) polled[count++] = sk_channel_interest(&each->channel);
    uint64_t left = sk_ms_until(deadline);
    /* After a signal nothing is known of the sockets, so no silence can be judged. */
    if (poll(polled, count, (int)SK_MIN(left, SK_POLL_MS)) < 0) return;

    uint64_t now = sk_steady_ms();
    for (sk_connection *each = link->connections; each; each = each->next) {
        if (!each->calls) continue;
        if (polled++->revents & ~POLLOUT) receive(each);
        flush(each);
        expire_calls(each, now);
    }
    run_epilogues(link);
}

void sk_call_wait(sk_call *call, sk_link *link, uint64_t deadline)
{
    while (!sk_call_is_done(call)) {
        sk_link_drive(link, deadline);
        if (!sk_call_is_done(call) && !sk_ms_until(deadline))
            fail_for_silence(call->connection, call);
    }
}

/* ---- Starting calls -------------------------------------------------------------------------- */

static sk_connection *add_connection(sk_link *link)
{
    if (!sk_buf_extend(&link->polled, sizeof(struct pollfd))) return NULL;
    sk_connection *connection = calloc(1, sizeof *connection);
    if (!connection) return NULL;
    connection->link = link;
    connection->next = link->connections;
    return link->connections = connection;
}

/* The open connection for a request, or else a closed one. NULL if memory ran out. */
static sk_connection *find_connection(sk_link *link, const sk_request *request)
{
    sk_connection *spare = NULL;
    for (sk_connection *each = link->connections; each; each = each->next) {
        if (!sk_channel_is_open(&each->channel)) {
            spare = each;
        } else if (strcmp(each->channel.server, request->server) == 0 &&
                   strcmp(each->service, request->service) == 0) {
            /* A write to a server that has since hung up would have an unknown outcome. */
            if (sk_steady_ms() > each->channel.active_ms + IDLE_MS) receive(each);
            return each;
        }
    }
    return spare ? spare : add_connection(link);
}

static sk_status open_connection(sk_connection *connection, const sk_request *request,
                                 sk_error *err)
{
    const sk_link *link = connection->link;
    if (link->security && link->security->kerberos)
        sk_kerberos_keep_alive(link->security->kerberos);
    if (sk_channel_is_open(&connection->channel)) return SIDEKEY_OK;
    connection->service = request->service;
    SK_TRY(sk_channel_open(&connection->channel, request->server, err));
    if (sk_is_secured(link->security))
        SK_TRY(sk_channel_secure(&connection->channel, link->security, request->service, err));
    sk_add_greeting(&connection->channel.out, request->service, link->user, link->wants_tags);
    return sk_buf_check(&connection->channel.out, err);
}

static sk_status enqueue(sk_connection *connection, sk_call *call, const sk_request *request,
                         sk_error *err)
{
    Skpb__RequestHeader header = SKPB__REQUEST_HEADER__INIT;
    Skpb__CellBlock block = SKPB__CELL_BLOCK__INIT;
    sk_channel *channel = &connection->channel;
    call->id = connection->last_id = connection->last_id % INT32_MAX + 1;
    header.method = (char *)request->method;
    SK_PB_SET(&header, call_id, call->id);
    SK_PB_SET(&header, message_follows, true);
    SK_PB_SET(&header, timeout_ms, (uint32_t)SK_MIN(request->patience_ms, INT32_MAX));
    if (request->urgent) SK_PB_SET(&header, priority, SYSTEM_PRIORITY);
    SK_PB_SET(&block, size, (uint32_t)request->cells.size);
    if (request->cells.size) header.cell_block = &block;
    sk_add_frame(&channel->out, &header.base, request->message, request->cells);
    SK_TRY(sk_buf_check(&channel->out, err));

    sk_call **last = &connection->calls;
    while (*last)
        last = &(*last)->next;
    *last = call;
    call->connection = connection;
    call->end = sk_channel_added(channel);
    return SIDEKEY_OK;
}

static sk_call *start_on(sk_connection *connection, const sk_request *request)
{
    sk_error cause;
    sk_call *call = malloc(sizeof *call);
    if (!call) return NULL;
    *call = (sk_call){.started_ms = sk_steady_ms(),
                      .patience_ms = request->patience_ms,
                      .send_by = request->send_by};
    memcpy(call->server, request->server, strnlen(request->server, sizeof call->server - 1));
    if (open_connection(connection, request, &cause) ||
        enqueue(connection, call, request, &cause)) {
        call->failed = true;
        sk_fault_from_error(&call->fault, &cause, false);
        fail_connection(connection, &cause);
    }
    flush(connection);
    return call;
}

sk_status sk_call_start(sk_call **call, sk_link *link, const sk_request *request, sk_error *err)
{
    sk_connection *connection = find_connection(link, request);
    *call = connection ? start_on(connection, request) : NULL;
    return *call ? SIDEKEY_OK : sk_no_memory(err);
}

static bool is_behind(const sk_connection *connection)
{
    return connection->posted > MAX_POSTED || sk_channel_has_unsent(&connection->channel);
}

/* Returns whether the connection has caught up. It is waited for only while it makes progress. */
static bool catch_up(sk_connection *connection)
{
    while (connection->calls && is_behind(connection)) {
        sk_link_drive(connection->link, connection->channel.active_ms + POST_WAIT_MS);
        if (!sk_ms_until(connection->channel.active_ms + POST_WAIT_MS)) break;
    }
    return !is_behind(connection);
}

void sk_link_post(sk_link *link, const sk_request *request)
{
    sk_connection *connection = find_connection(link, request);
    if (!connection || !catch_up(connection)) return;
    /* Meanwhile it may have closed, and an epilogue have opened it to another server. */
    connection = find_connection(link, request);
    sk_call *call = connection ? start_on(connection, request) : NULL;
    if (!call) return;
    call->posted = !sk_call_is_done(call);
    connection->posted += call->posted;
    sk_call_release(call, NULL);
    /* Nothing sends the rest of it once the session has ended. */
    catch_up(connection);
}

/* ---- Closing --------------------------------------------------------------------------------- */

static bool has_posted_calls(const sk_link *link)
{
    for (const sk_connection *each = link->connections; each; each = each->next)
        if (each->posted) return true;
    return false;
}

void sk_link_close(sk_link *link, uint64_t deadline)
{
    const sk_error cause = {SIDEKEY_UNAVAILABLE, "the store was closed"};
    run_epilogues(link);
    /* A server skips the calls of a client that has hung up. */
    while (has_posted_calls(link) && sk_ms_until(deadline))
        sk_link_drive(link, deadline);
    while (link->connections) {
        sk_connection *connection = link->connections;
        link->connections = connection->next;
        fail_connection(connection, &cause);
        free(connection);
    }
    sk_buf_free(&link->polled);
    sk_arena_free(&link->headers);
}
