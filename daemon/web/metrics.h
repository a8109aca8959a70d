/* Metrics in Prometheus's text format: the facts of a report, and the daemon's own counters. */
#ifndef DAEMON_WEB_METRICS_H
#define DAEMON_WEB_METRICS_H

#include "report/facts.h"

void metrics_add_report(sk_buf *out, const report *r);

/* Whether the latest examination succeeded, and when one last did. */
void metrics_add_freshness(sk_buf *out, bool succeeded, int64_t reported_at);

/* Any thread may call these two. */
void metrics_count_delivery(size_t changes, uint64_t ns, bool failed);
void metrics_add_own(sk_buf *out);

#endif
