/* One run of a command: its store, its console, and how it ends. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "base/arena.h"
#include "console/console.h"
#include "console/interrupts.h"

typedef struct session {
    const char *store;                      /* as the user named it, or NULL */
    sidekey_options options;                /* for the next opening of the store */
    void (*on_progress)(struct session *s); /* if set, called instead of showing the library's */
    sidekey_db *db;
    console console;
    interrupts interrupts;
    sk_arena arena;   /* lives as long as the session */
    sk_buf summary;   /* the last words on stderr, also after a failure */
    bool found_fault; /* selects EXIT_FAULT */
} session;

typedef enum store_policy { STORE_MUST_EXIST, STORE_MAY_BE_NEW } store_policy;

void session_init(session *s);

/* Fails if the user named no store. */
sk_status session_check_named(const session *s, sk_error *err);

/* Opens s->db, with its progress and notices on the console, and starts to catch Ctrl-C. */
sk_status session_open(session *s, store_policy policy, sk_error *err);
void session_close(session *s);

/* Whether the store, which must be named, is a cluster. */
bool session_is_on_hbase(const session *s);

#endif
