#include "sink/registration.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#define THREADED /* declares the calls that wait */
#include <zookeeper/zookeeper.h>

#include "chore.h"
#include "console/console.h"
#include "log.h"
#include "store/hbase/timing.h"

enum {
    SESSION_MS = 6000, /* how long HBase may go on trying a daemon that has died */
    CHECK_MS = 1000,
    RETRY_MS = 50,
    PATH_BYTES = 2048,
};

struct registration {
    chore chore;
    sk_feed_address address;
    endpoint advertised;
    const char *destination_name;

    zhandle_t *session;    /* or NULL */
    uint64_t connected_ms; /* when it last was, or was opened */
    char own[PATH_BYTES];  /* each session has a start code of its own */
};

static int create_if_missing(zhandle_t *session, const char *path, const char *data)
{
    int code = zoo_exists(session, path, 0, NULL);
    if (code == ZNONODE)
        code = zoo_create(session, path, data, (int)strlen(data), &ZOO_OPEN_ACL_UNSAFE, 0, NULL, 0);
    return code == ZNODEEXISTS ? ZOK : code;
}

static int create_with_parents(zhandle_t *session, char *path)
{
    int code = ZOK;
    for (char *slash = path; code == ZOK && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        code = create_if_missing(session, path, "");
        *slash = '/';
    }
    return code == ZOK ? create_if_missing(session, path, "") : code;
}

static int create_identity(const registration *r)
{
    char path[PATH_BYTES], uuid[40];
    uint16_t n[8];
    if (getentropy(n, sizeof n)) return ZSYSTEMERROR;
    snprintf(path, sizeof path, "%s/hbaseid", r->address.znode);
    snprintf(uuid, sizeof uuid, "%04x%04x-%04x-%04x-%04x-%04x%04x%04x", n[0], n[1], n[2], n[3],
             n[4], n[5], n[6], n[7]);
    return create_if_missing(r->session, path, uuid);
}

/* Setting the list's data at the version that was read shuts out a rival who read it too. */
static int join(const registration *r, const char *list)
{
    char theirs[512] = "";
    int size = sizeof theirs - 1;
    struct Stat seen;
    int code = zoo_get(r->session, list, 0, theirs, &size, &seen);
    if (code != ZOK) return code;
    if (seen.numChildren && strcmp(theirs, r->destination_name) != 0) {
        log_trouble("Standing by while other daemons send the edits to %s", theirs);
        return ZOK;
    }
    zoo_op_t steps[2];
    zoo_op_result_t results[2];
    zoo_set_op_init(&steps[0], list, r->destination_name, (int)strlen(r->destination_name),
                    seen.version, NULL);
    zoo_create_op_init(&steps[1], r->own, "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, NULL, 0);
    code = zoo_multi(r->session, SK_COUNT(steps), steps, results);
    if (code == ZOK)
        log_event("Receiving edits for %s at %s:%u", r->destination_name, r->advertised.host,
                  r->advertised.port);
    return code == ZBADVERSION ? ZOK : code;
}

static int stay_listed(const registration *r)
{
    char list[PATH_BYTES];
    int code = zoo_exists(r->session, r->own, 0, NULL);
    if (code != ZNONODE) return code;
    snprintf(list, sizeof list, "%s/rs", r->address.znode);
    code = create_with_parents(r->session, list);
    if (code == ZOK) code = create_identity(r);
    return code == ZOK ? join(r, list) : code;
}

static void open_session(registration *r)
{
    if (r->session) zookeeper_close(r->session);
    r->session = zookeeper_init(r->address.quorum, NULL, SESSION_MS, NULL, NULL, 0);
    r->connected_ms = sk_steady_ms();
    snprintf(r->own, sizeof r->own, "%s/rs/%s,%u,%" PRId64, r->address.znode, r->advertised.host,
             r->advertised.port, clock_epoch_ms());
}

/* Returns how long to rest. */
static int check(registration *r)
{
    int state = r->session ? zoo_state(r->session) : 0;
    if (state == ZOO_CONNECTED_STATE) {
        r->connected_ms = sk_steady_ms();
        int code = stay_listed(r);
        if (code != ZOK)
            log_trouble("Cannot register in %s on ZooKeeper: %s", r->address.znode, zerror(code));
        return CHECK_MS;
    }
    /* A ZooKeeper that has lost its data never tells a client that its session is over. */
    bool expired = state == ZOO_EXPIRED_SESSION_STATE;
    if (expired || sk_steady_ms() > r->connected_ms + 2 * SESSION_MS) {
        log_trouble("ZooKeeper at %s %s", r->address.quorum,
                    expired ? "ended the session" : "does not answer");
        open_session(r);
    }
    return RETRY_MS;
}

static void *keep_registered(void *context)
{
    registration *r = context;
    open_session(r);
    for (int ms = 10; chore_rest(&r->chore, ms);)
        ms = check(r);
    if (r->session) zookeeper_close(r->session);
    return NULL;
}

sk_status registration_start(registration **out, const sk_feed_address *address,
                             endpoint advertised, const char *destination_name, sk_error *err)
{
    registration *r = malloc(sizeof *r);
    if (!r) return sk_no_memory(err);
    *r = (registration){
        .address = *address, .advertised = advertised, .destination_name = destination_name};
    zoo_set_debug_level(0); /* silence */
    sk_status status = chore_start(&r->chore, keep_registered, r, err);
    if (status) free(r);
    *out = status ? NULL : r;
    return status;
}

void registration_stop(registration *r)
{
    if (r) chore_stop(&r->chore);
    free(r);
}
