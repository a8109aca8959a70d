/* The daemon's read-only HTTP interface: a page, the JSON behind it, and metrics. */
#ifndef DAEMON_WEB_WEB_H
#define DAEMON_WEB_WEB_H

#include "base/error.h"

typedef struct web web;

/* `address` is HOST[:PORT], or a port on loopback. The caller stops it, also after a failure. */
sk_status web_start(web **out, sidekey_db *db, const char *address, sk_error *err);
void web_stop(web *w); /* takes NULL */

#endif
