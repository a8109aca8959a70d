/* Runs index/upkeep.h while this daemon is on duty. It has connections of its own, so that its rate
 * and its failures hold up no edits. */
#ifndef DAEMON_UPKEEPER_H
#define DAEMON_UPKEEPER_H

#include "upkeep_options.h"

typedef struct upkeeper upkeeper;

/* The caller stops it, also after a failure. */
sk_status upkeeper_start(upkeeper **out, const upkeep_options *options, const char *store,
                         uint64_t timeout_ms, sk_error *err);

/* Abandons the stretch that is under way, and hands the duty on. Takes NULL. */
void upkeeper_stop(upkeeper *u);

#endif
