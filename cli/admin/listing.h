/* Prints the findings of a check as rows, as they come. */
#ifndef CLI_ADMIN_LISTING_H
#define CLI_ADMIN_LISTING_H

#include "output/printer.h"
#include "session.h"

/* The caller sets `session`, `format` and `all`, and zeroes the rest. */
typedef struct listing {
    session *session;
    const format *format;
    printer printer; /* begun with the first finding */
    bool all;
    uint64_t found[SIDEKEY_STALE + 1];
    uint64_t unlisted;
    int64_t earliest; /* the lowest `since` of a finding; 0 if none has one */
    sk_status status; /* the callback cannot fail, so its first failure waits here */
    sk_error error;
} listing;

/* For sidekey_verify_options.found, with the listing as context. */
void listing_add(void *context, const sidekey_finding *finding);

/* Returns `status`, how the check ended, or else its own failure. */
sk_status listing_end(listing *l, sk_status status, sk_error *err);

/* Adds "3 faults (1 missing, 2 orphans, 0 stale) and 1 outdated index", or a part of that. */
void listing_add_faults(sk_buf *out, const sidekey_report *report);

#endif
