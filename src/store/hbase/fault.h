/* Why a request failed, what may be done about it, and whether it can have changed anything.
 *
 * Throughout the client, SIDEKEY_UNAVAILABLE means that trying again may help, and any other status
 * that it will not. */
#ifndef SK_STORE_HBASE_FAULT_H
#define SK_STORE_HBASE_FAULT_H

#include "store/hbase/client.h"

typedef enum sk_remedy {
    SK_GIVE_UP,
    SK_REPEAT,       /* at once: the server only cut its answer short */
    SK_BACK_OFF,     /* later, at the same server */
    SK_RELOCATE,     /* the region may be elsewhere */
    SK_LEAVE_SERVER, /* so may all that the server had */
} sk_remedy;

/* What an exception was the answer to, which bears on what it proves. */
typedef enum sk_fault_scope {
    SK_WHOLE_CALL,
    SK_REGION_ACTION,
    SK_SINGLE_ACTION, /* one of several in a region action that is not atomic */
    SK_LONE_ACTION,   /* the only one there */
} sk_fault_scope;

typedef struct sk_fault {
    sk_remedy remedy;
    bool unapplied;                        /* proven: nothing was changed, and nothing will be */
    bool row_changed;                      /* it is only that a guard did not hold */
    bool unknown;                          /* an exception whose remedy is only a guess */
    char exception[SK_MAX_EXCEPTION_NAME]; /* as in sk_master_call */
    sk_error error;
} sk_fault;

typedef struct sk_exception {
    const char *class_name; /* with its package */
    sk_slice trace;         /* as Java prints it */
    bool do_not_retry;      /* servers say so only of a whole call */
    sk_fault_scope scope;
} sk_exception;

void sk_fault_from_exception(sk_fault *fault, const sk_exception *exception, const char *server);

/* For a request that got no usable answer. `sent` is whether all of it may have left. */
void sk_fault_from_error(sk_fault *fault, const sk_error *error, bool sent);

static inline sk_status sk_fault_report(const sk_fault *fault, sk_error *err)
{
    *err = fault->error;
    return err->status ? err->status : SIDEKEY_IO;
}

#endif
