/* A server on loopback that is its own registry and hbase:meta, and has one region of the table
 * "t". It answers the requests for that region from a script, one step each. */
#ifndef TESTS_UNIT_STORE_HBASE_TEST_SERVER_H
#define TESTS_UNIT_STORE_HBASE_TEST_SERVER_H

#include <pthread.h>
#include <stdatomic.h>

#include "store/hbase/wire.h"

typedef enum step_kind {
    END,
    HANG_UP,
    STAY_SILENT,
    SEND_GARBAGE, /* a well-formed frame whose message is not an answer */
    THROW_FOR_CALL,
    THROW_FOR_REGION,
    THROW_FOR_ACTION,
    APPLY,
    /* For scans. `text` has two letters for each cell: its row and its qualifier. */
    ROWS,
    ROWS_CUT_SHORT,
    LAST_ROWS,
} step_kind;

typedef struct step {
    step_kind kind;
    const char *text;    /* or an exception's class */
    const char *message; /* of an exception for a region or an action */
} step;

typedef struct server {
    int listener;
    unsigned port;
    const step *_Atomic script; /* its next step */
    /* The first byte of the row that the last scanner started after, or 0. */
    atomic_int resumed_after;
    atomic_int scanners_closed;
    pthread_t thread;
} server;

/* A socket bound to a free port of loopback. */
int bind_loopback(unsigned *port);

void server_start(server *self);
/* Hangs up and refuses connections. The listener is the caller's to close. */
void server_stop(server *self);

#endif
