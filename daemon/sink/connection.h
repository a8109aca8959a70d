/* One region server's connection: calls come in as parcels, and are answered as those come back.
 *
 * A small call is one parcel, and any number of those may be out at once. A large call is several,
 * and nothing more is read until the one that is out has been delivered. So a beacon never passes
 * the edits before it, and a call is acknowledged only after all its parts. */
#ifndef DAEMON_SINK_CONNECTION_H
#define DAEMON_SINK_CONNECTION_H

#include "sink/decoder.h"
#include "store/hbase/security/shield.h"

typedef struct connection {
    uint64_t id;
    int socket; /* -1 once it is closed */
    char peer[64];
    sk_shield *shield; /* NULL unless the cluster is secured */
    decoder *decoder;
    sk_buf answers; /* not yet sent */
    size_t parcels_out;
    bool paused;         /* part of a call is out */
    uint64_t heard_ms;   /* when bytes last came */
    uint64_t holding_ms; /* when the decoder was last empty, or gave up a parcel */
} connection;

/* Returns 0 or an errno value. */
int connection_accept(connection *c, int listener, uint64_t id, bool keeps_values,
                      const sk_security *security);

/* What to poll for. It takes no more calls from a peer that does not read its answers. */
short connection_events(const connection *c);

/* Reads a little, adds the parcels that this completes at *end, and returns the list's new end.
 * This and the next two close the connection if it fails. */
parcel **connection_read(connection *c, parcel **end);
/* Takes note of the outcome of one of its parcels. */
void connection_answer(connection *c, const parcel *p);
void connection_write(connection *c);

/* Closes it, and tells the peer and the log why. */
void connection_refuse(connection *c, const char *reason);
void connection_close(connection *c);

#endif
