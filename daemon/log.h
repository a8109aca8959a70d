/* The daemon's log: one line for each event, on standard error. Any thread may write. */
#ifndef DAEMON_LOG_H
#define DAEMON_LOG_H

#include "base/error.h"

void log_event(const char *format, ...) SK_PRINTF(1, 2);

/* For what may recur without end. The same words are not repeated within a minute, and a flood of
 * different ones is thinned to a line a second, which counts those left out. */
void log_trouble(const char *format, ...) SK_PRINTF(1, 2);

#endif
