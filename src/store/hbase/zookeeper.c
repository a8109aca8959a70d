/* The few of ZooKeeper's messages that a reader needs. Each is a frame, with big-endian integers.
 *
 *     bytes   = i32 size or -1, data
 *     connect = i32 protocol, i64 last change seen, i32 timeout, i64 session, bytes password, u8
 *     welcome = i32 protocol, i32 timeout, i64 session, bytes password, [u8]
 *     request = i32 id, i32 operation, [bytes path, u8 watch]
 *     reply   = i32 id, i64 last change, i32 error, [bytes data, statistics]
 *
 * All requests are sent at once, and the replies come in their order. */
#include "store/hbase/zookeeper.h"

#include "store/hbase/channel.h"
#include "store/hbase/timing.h"

enum { GET_DATA = 4, CLOSE_SESSION = -11 };
enum { NO_NODE = -101, NO_AUTH = -102 };
enum { SESSION_MS = 10000, PASSWORD_BYTES = 16, WELCOME_BYTES = 20 + PASSWORD_BYTES };

/* The replies, in order. A request's id is its place here. */
enum { WELCOME, CLUSTER_ID, WANTED, FAREWELL };

typedef struct exchange {
    sk_channel channel;
    const char *parent;
    int due; /* the next reply */
    sk_arena *arena;
    sk_slice data;
} exchange;

static void add_int(sk_buf *out, int32_t number)
{
    sk_buf_add_be(out, 4, (uint32_t)number);
}

static bool take_int(int32_t *number, sk_slice *in)
{
    sk_slice bytes;
    if (!sk_take_bytes(&bytes, in, 4)) return false;
    *number = (int32_t)sk_load_be(bytes.data, 4);
    return true;
}

static bool take_counted(sk_slice *bytes, sk_slice *in)
{
    int32_t size;
    return take_int(&size, in) && sk_take_bytes(bytes, in, size < 0 ? 0 : (size_t)size);
}

static void add_connect(sk_buf *out)
{
    static const uint8_t password[PASSWORD_BYTES];
    add_int(out, 29 + PASSWORD_BYTES);
    add_int(out, 0);
    sk_buf_add_be(out, 8, 0);
    add_int(out, SESSION_MS);
    sk_buf_add_be(out, 8, 0);
    add_int(out, PASSWORD_BYTES);
    sk_buf_add(out, sk_slice_of(password, sizeof password));
    sk_buf_add_byte(out, false); /* a server cut off from its quorum will not do */
}

static void add_get(sk_buf *out, int32_t id, const char *parent, const char *name)
{
    int32_t path_size = (int32_t)(strlen(parent) + 1 + strlen(name));
    add_int(out, 13 + path_size);
    add_int(out, id);
    add_int(out, GET_DATA);
    add_int(out, path_size);
    sk_buf_printf(out, "%s/%s", parent, name);
    sk_buf_add_byte(out, false);
}

static void add_close(sk_buf *out)
{
    add_int(out, 8);
    add_int(out, FAREWELL);
    add_int(out, CLOSE_SESSION);
}

static sk_status not_zookeeper(const exchange *talk, sk_slice frame, sk_error *err)
{
    static const char package[] = "org.apache.hadoop.hbase";
    const char *server = talk->channel.server;
    if (!memmem(frame.data, frame.size, package, sizeof package - 1))
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "%s speaks another protocol", server);
    return sk_fail(err, SIDEKEY_INVALID, "%s is an HBase server, not ZooKeeper: use hbase+rpc://%s",
                   server, server);
}

/* HBase may put 0xFF and some counted bytes in front of what it stores. */
static sk_slice unwrapped(sk_slice data)
{
    sk_slice rest = data, skipped;
    if (!sk_take_bytes(&skipped, &rest, 1) || skipped.data[0] != 0xff) return data;
    return take_counted(&skipped, &rest) ? rest : data;
}

static sk_status read_reply(exchange *talk, sk_slice frame, sk_error *err)
{
    const char *server = talk->channel.server;
    sk_slice in = frame, change, data = {0};
    int32_t id, code;
    if (!take_int(&id, &in) || id != talk->due || !sk_take_bytes(&change, &in, 8) ||
        !take_int(&code, &in) || (!code && !take_counted(&data, &in)))
        return not_zookeeper(talk, frame, err);
    if (code == NO_NODE && id == CLUSTER_ID)
        return sk_fail(err, SIDEKEY_NOT_FOUND, "ZooKeeper at %s has no HBase under the znode %s",
                       server, *talk->parent ? talk->parent : "/");
    if (code == NO_AUTH)
        return sk_fail(err, SIDEKEY_IO, "ZooKeeper at %s forbids reading under the znode %s",
                       server, talk->parent);
    if (code && code != NO_NODE)
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "ZooKeeper at %s answered with error %d", server,
                       code);
    talk->data = sk_arena_copy(talk->arena, unwrapped(data));
    return talk->data.data ? SIDEKEY_OK : sk_no_memory(err);
}

static bool is_welcome(sk_slice frame)
{
    return frame.size >= WELCOME_BYTES && sk_load_be(frame.data, 4) == 0;
}

static sk_status handle_frame(void *context, sk_buf *frame, sk_error *err)
{
    exchange *talk = context;
    sk_slice bytes = sk_buf_slice(frame);
    sk_status status = SIDEKEY_OK;
    if (talk->due == WELCOME)
        status = is_welcome(bytes) ? SIDEKEY_OK : not_zookeeper(talk, bytes, err);
    else if (talk->due < FAREWELL)
        status = read_reply(talk, bytes, err);
    talk->due += !status;
    sk_buf_free(frame);
    return status;
}

static sk_status converse(exchange *talk, const char *name, uint64_t deadline, sk_error *err)
{
    sk_channel *channel = &talk->channel;
    uint64_t allowed = sk_ms_until(deadline);
    add_connect(&channel->out);
    add_get(&channel->out, CLUSTER_ID, talk->parent, "hbaseid");
    add_get(&channel->out, WANTED, talk->parent, name);
    add_close(&channel->out);
    SK_TRY(sk_buf_check(&channel->out, err));

    for (uint64_t left = allowed; left; left = sk_ms_until(deadline)) {
        SK_TRY(sk_channel_flush(channel, err));
        struct pollfd interest = sk_channel_interest(channel);
        poll(&interest, 1, (int)SK_MIN(left, SK_POLL_MS));
        sk_status status = sk_channel_receive(channel, handle_frame, talk, err);
        /* Ending the session waits for ZooKeeper's disks, and need not be waited for. */
        if (talk->due > WANTED) return SIDEKEY_OK;
        if (status) return status;
    }
    sk_channel_describe_silence(channel, allowed, err);
    return SIDEKEY_UNAVAILABLE;
}

sk_status sk_zookeeper_read(sk_slice *data, sk_arena *arena, const char *server, const char *parent,
                            const char *name, uint64_t deadline, sk_error *err)
{
    exchange talk = {.parent = parent, .arena = arena};
    sk_status status = sk_channel_open(&talk.channel, server, err);
    if (!status) status = converse(&talk, name, deadline, err);
    sk_channel_close(&talk.channel);
    *data = talk.data;
    return status;
}
