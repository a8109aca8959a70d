/* A session's connections, one to each service of each server, and the calls under way on them.
 *
 * There are no threads. Starting a call sends what the socket will take, and waiting for any call
 * drives them all. A link serves one thread at a time.
 *
 * A connection that fails or falls silent is closed, and all its calls fail. A request that had not
 * wholly left by then never will, so its fault is `unapplied`. */
#ifndef SK_STORE_HBASE_LINK_H
#define SK_STORE_HBASE_LINK_H

#include "store/hbase/channel.h"
#include "store/hbase/fault.h"

enum { SK_MAX_OVERFLOWS = 8 }; /* after which the call fails for good */

typedef struct sk_connection sk_connection;
typedef struct sk_call sk_call;

/* A zeroed link, once given a user, is ready. */
typedef struct sk_link {
    const char *user;            /* NULL with Kerberos */
    const sk_security *security; /* may be NULL */
    bool wants_tags;             /* cells then come with theirs */
    /* How often an answer was too large for SASL. Callers then ask for less at a time. */
    unsigned overflows;
    sk_connection *connections;
    sk_call *late; /* abandoned calls whose epilogue is due */
    sk_buf polled; /* of struct pollfd */
    sk_arena headers;
} sk_link;

typedef struct sk_request {
    const char *server;
    const char *service, *method; /* constants */
    const ProtobufCMessage *message;
    sk_slice cells;
    bool urgent;          /* for the handlers that a server keeps for its own tables */
    uint64_t patience_ms; /* how long the server may be silent */
    uint64_t send_by;     /* if not 0, it fails rather than leave after this */
} sk_request;

/* What to do with the answer to a call that was abandoned. */
typedef void sk_epilogue(sk_link *link, const sk_call *call);

struct sk_call {
    char server[SK_SERVER_NAME];
    /* Once it is done: */
    bool failed;
    sk_fault fault;
    sk_slice message, cells;

    /* The rest is the link's own. */
    sk_connection *connection; /* NULL once it is done */
    sk_call *next;
    uint32_t id;
    uint64_t end; /* how many bytes the channel has sent once this has left */
    uint64_t started_ms, patience_ms, send_by;
    bool abandoned, posted;
    sk_epilogue *epilogue;
    sk_buf frame;
};

/* Fails only for lack of memory: any other failure is the call's. */
sk_status sk_call_start(sk_call **call, sk_link *link, const sk_request *request, sk_error *err);

static inline bool sk_call_is_done(const sk_call *call)
{
    return !call->connection;
}

/* Returns once the call is done, which at the deadline it is made to be. */
void sk_call_wait(sk_call *call, sk_link *link, uint64_t deadline);

/* Frees a call, or takes NULL. If it is under way, its answer is discarded when it comes, after the
 * epilogue, if there is one, has seen it. */
void sk_call_release(sk_call *call, sk_epilogue *epilogue);

/* Starts a call that nobody will wait for. It is dropped if the server is far behind with such. */
void sk_link_post(sk_link *link, const sk_request *request);

/* Waits until something happens on any connection, but not past the deadline. */
void sk_link_drive(sk_link *link, uint64_t deadline);

/* Waits for the posted calls until the deadline, and frees the link. No other call may be held. */
void sk_link_close(sk_link *link, uint64_t deadline);

#endif
