#include "server.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include "rows.pb-c.h"
#include "tests.h"

enum { MOST_SOCKETS = 8, PREAMBLE_BYTES = 6 };

typedef struct exchange {
    server *server;
    int socket;
    sk_arena arena;
    Skpb__ResponseHeader header;
    sk_buf cells;
} exchange;

int bind_loopback(unsigned *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int bound = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(bound, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(bound, (struct sockaddr *)&address, &size), 0);
    *port = ntohs(address.sin_port);
    return bound;
}

static void reply(exchange *call, const ProtobufCMessage *message)
{
    Skpb__CellBlock block = SKPB__CELL_BLOCK__INIT;
    sk_buf out = {0};
    SK_PB_SET(&block, size, (uint32_t)call->cells.size);
    call->header.cell_block = &block;
    sk_add_frame(&out, &call->header.base, message, sk_buf_slice(&call->cells));
    call->header.cell_block = NULL;
    send(call->socket, out.data, out.size, MSG_NOSIGNAL);
    sk_buf_free(&out);
}

static void add_cell(exchange *call, sk_slice row, const char *family, sk_slice qualifier,
                     sk_slice value)
{
    sk_raw_cell cell = {row, {sk_slice_str(family), qualifier}, value, 1};
    sk_add_cell(&call->cells, &cell, SK_PUT_CELL);
}

static void reply_with_rows(exchange *call, bool more, bool cut)
{
    Skpb__ScanResponse response = SKPB__SCAN_RESPONSE__INIT;
    protobuf_c_boolean partial = cut;
    SK_PB_SET(&response, scanner_id, 1);
    SK_PB_SET(&response, more_in_region, more);
    response.partial = &partial;
    response.n_partial = call->cells.size > 0;
    reply(call, &response.base);
}

/* The registry's answer, and the one row of hbase:meta. */
static void reply_with_place(exchange *call, bool as_row)
{
    Skpb__TableName table = SKPB__TABLE_NAME__INIT;
    Skpb__RegionInfo region = SKPB__REGION_INFO__INIT;
    Skpb__ServerName name = SKPB__SERVER_NAME__INIT;
    Skpb__MetaLocations__Location location = SKPB__META_LOCATIONS__LOCATION__INIT;
    Skpb__MetaLocations__Location *list = &location;
    Skpb__MetaLocations locations = SKPB__META_LOCATIONS__INIT;
    region.table = &table;
    name.host = "127.0.0.1";
    SK_PB_SET(&name, port, call->server->port);
    location.region = &region;
    location.server = &name;
    locations.locations = &list;
    locations.n_locations = 1;
    if (!as_row) {
        reply(call, &locations.base);
        return;
    }
    sk_buf info = {0};
    char place[32];
    snprintf(place, sizeof place, "%s:%u", name.host, name.port);
    sk_buf_add_str(&info, "PBUF");
    sk_buf_add(&info, sk_pb_slice(sk_pb_pack(&region.base, &call->arena)));
    add_cell(call, sk_slice_str("t,,1"), "info", sk_slice_str("regioninfo"), sk_buf_slice(&info));
    add_cell(call, sk_slice_str("t,,1"), "info", sk_slice_str("server"), sk_slice_str(place));
    sk_buf_free(&info);
    reply_with_rows(call, false, false);
}

/* Answers a Multi of one mutation. */
static void reply_to_multi(exchange *call, step now)
{
    Skpb__NamedBytes thrown = SKPB__NAMED_BYTES__INIT;
    Skpb__ActionResult__Row row = SKPB__ACTION_RESULT__ROW__INIT;
    Skpb__ActionResult result = SKPB__ACTION_RESULT__INIT, *results = &result;
    Skpb__RegionActionResult group = SKPB__REGION_ACTION_RESULT__INIT, *groups = &group;
    Skpb__MultiResponse response = SKPB__MULTI_RESPONSE__INIT;
    thrown.name = (char *)now.text;
    if (now.message) SK_PB_SET(&thrown, value, sk_pb_bytes(sk_slice_str(now.message)));
    if (now.kind == THROW_FOR_REGION) group.exception = &thrown;
    if (now.kind == THROW_FOR_ACTION) result.exception = &thrown;
    result.row = &row;
    SK_PB_SET(&group, processed, true);
    group.results = &results;
    group.n_results = 1;
    response.region_results = &groups;
    response.n_region_results = now.kind != SEND_GARBAGE;
    reply(call, &response.base);
}

/* Returns false to hang up. */
static bool follow_script(exchange *call)
{
    Skpb__ResponseHeader__Exception thrown = SKPB__RESPONSE_HEADER__EXCEPTION__INIT;
    step now = *call->server->script;
    if (now.kind != END) call->server->script++;
    if (now.kind == THROW_FOR_CALL) {
        thrown.class_name = (char *)now.text;
        call->header.exception = &thrown;
        reply(call, &thrown.base);
        call->header.exception = NULL;
    } else if (now.kind >= ROWS) {
        for (const char *cell = now.text; *cell; cell += 2)
            add_cell(call, sk_slice_of(cell, 1), "d", sk_slice_of(cell + 1, 1),
                     sk_slice_of(cell, 2));
        reply_with_rows(call, now.kind != LAST_ROWS, now.kind == ROWS_CUT_SHORT);
    } else if (now.kind > STAY_SILENT) {
        reply_to_multi(call, now);
    }
    return now.kind > HANG_UP;
}

static bool answer(exchange *call, sk_slice frame)
{
    sk_slice head, body;
    if (!sk_take_sized(&head, &frame) || !sk_take_sized(&body, &frame)) return false;
    const Skpb__RequestHeader *header =
        sk_pb_unpack(&skpb__request_header__descriptor, head, &call->arena);
    SK_PB_SET(&call->header, call_id, header->call_id);
    if (strcmp(header->method, "Multi") == 0) return follow_script(call);
    bool is_scan = strcmp(header->method, "Scan") == 0;
    if (!is_scan || header->priority) {
        reply_with_place(call, is_scan);
        return true;
    }
    const Skpb__ScanRequest *request =
        sk_pb_unpack(&skpb__scan_request__descriptor, body, &call->arena);
    const Skpb__Scan *scan = request->scan;
    if (scan) call->server->resumed_after = scan->include_start ? 0 : scan->start.data[0];
    if (request->has_rows) return follow_script(call);
    call->server->scanners_closed++;
    reply_with_rows(call, false, false);
    return true;
}

static bool receive(sk_slice *bytes, exchange *call, size_t size)
{
    uint8_t *room = sk_arena_alloc(&call->arena, size);
    *bytes = sk_slice_of(room, size);
    return room && recv(call->socket, room, size, MSG_WAITALL) == (ssize_t)size;
}

/* Reads a request or, on a new connection, the greeting. Returns false to hang up. */
static bool serve(server *self, int socket, bool is_new)
{
    exchange call = {self, socket, .header = SKPB__RESPONSE_HEADER__INIT};
    sk_slice size, frame;
    bool alive = (!is_new || receive(&frame, &call, PREAMBLE_BYTES)) && receive(&size, &call, 4) &&
                 receive(&frame, &call, sk_load_be(size.data, 4)) &&
                 (is_new || answer(&call, frame));
    sk_buf_free(&call.cells);
    sk_arena_free(&call.arena);
    return alive;
}

static void *run(void *argument)
{
    server *self = argument;
    struct pollfd sockets[MOST_SOCKETS] = {{self->listener, POLLIN}};
    size_t count = 1;
    while (poll(sockets, count, -1) > 0 && !(sockets[0].revents & POLLHUP)) {
        for (size_t i = count; i-- > 1;) {
            if (!sockets[i].revents || serve(self, sockets[i].fd, false)) continue;
            close(sockets[i].fd);
            sockets[i] = sockets[--count];
        }
        if (!sockets[0].revents || count == MOST_SOCKETS) continue;
        sockets[count] = (struct pollfd){accept(self->listener, NULL, NULL), POLLIN};
        serve(self, sockets[count++].fd, true);
    }
    while (count > 1)
        close(sockets[--count].fd);
    return NULL;
}

void server_start(server *self)
{
    *self = (server){0};
    self->listener = bind_loopback(&self->port);
    assert_int_equal(listen(self->listener, MOST_SOCKETS), 0);
    assert_int_equal(pthread_create(&self->thread, NULL, run, self), 0);
}

void server_stop(server *self)
{
    assert_int_equal(shutdown(self->listener, SHUT_RDWR), 0);
    assert_int_equal(pthread_join(self->thread, NULL), 0);
}
