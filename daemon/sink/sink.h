/* The replication sink: one thread that serves all connections, and a crew that delivers.
 *
 * No peer can make it wait, and its memory is bounded. While too many parcels are out, it reads
 * nothing. When connections are too many, the one that has been silent longest goes. When
 * unfinished calls hold too much, the one that has held the most for the longest goes. HBase sends
 * again whatever was not acknowledged. */
#ifndef DAEMON_SINK_SINK_H
#define DAEMON_SINK_SINK_H

#include "parcel.h"
#include "store/hbase/security/shield.h"

typedef struct sink sink;

/* Borrows a socket that is listening, and the security that each connection must have. */
sk_status sink_start(sink **out, int listener, const sk_security *security, const destination *to,
                     sk_error *err);

/* Answers the calls that have been read, and hangs up. Takes NULL. */
void sink_stop(sink *s);

#endif
