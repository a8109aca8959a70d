/* The threads that carry the sink's parcels to their destination. Each takes all that wait of one
 * table, up to a weight, so the busier the daemon is, the larger its batches are. With one lane, a
 * table's parcels are delivered in order. */
#ifndef DAEMON_SINK_CREW_H
#define DAEMON_SINK_CREW_H

#include "parcel.h"

typedef struct crew crew;

sk_status crew_start(crew **out, const destination *to, sk_error *err);
/* Waits for the deliveries under way, and drops the other parcels. Takes NULL. */
void crew_stop(crew *c);

/* Takes over a list of parcels. */
void crew_submit(crew *c, parcel *parcels);

/* Hands back the parcels whose `outcome` is set. The descriptor is readable while there are any. */
parcel *crew_collect(crew *c);
int crew_descriptor(const crew *c);

#endif
