/* Examines the store every few seconds, and keeps the result ready in each form that is served. So
 * a request costs the cluster nothing, and is answered even while the cluster does not. */
#ifndef DAEMON_WEB_WATCH_H
#define DAEMON_WEB_WATCH_H

#include "base/buf.h"

typedef struct watch watch;

typedef enum watch_form {
    WATCH_STATUS,  /* as `status --format json`, from the last report that succeeded */
    WATCH_HISTORY, /* JSON: when that was, any failure since, and the lag of the last hour */
    WATCH_METRICS,
    WATCH_FORMS
} watch_form;

sk_status watch_start(watch **out, sidekey_db *db, sk_error *err);
void watch_stop(watch *w); /* takes NULL */

/* Adds nothing if there is none yet. Any thread may call this. */
void watch_copy(sk_buf *out, watch *w, watch_form form);

#endif
