/* Keeps the daemon listed in ZooKeeper, where HBase takes it for a peer cluster's region server.
 *
 *     ZNODE/hbaseid                    the peer's identity: a random UUID
 *     ZNODE/rs                         the name of the destination of all daemons below
 *     ZNODE/rs/HOST,PORT,STARTCODE     one for each daemon, as long as its session lasts
 *
 * If one daemon indexed while another published, a beacon could overtake the edits before it. So a
 * daemon stands by while those of another destination are listed. */
#ifndef DAEMON_SINK_REGISTRATION_H
#define DAEMON_SINK_REGISTRATION_H

#include "index/feed.h"
#include "sink/listener.h"

typedef struct registration registration;

/* Returns at once, and logs each time that the daemon has been listed. Borrows the strings. */
sk_status registration_start(registration **out, const sk_feed_address *address,
                             endpoint advertised, const char *destination_name, sk_error *err);

/* Takes the daemon off the list. Takes NULL. */
void registration_stop(registration *r);

#endif
