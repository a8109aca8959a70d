/* The destination that writes changes to a topic, keyed by row, and beacons to all its partitions.
 * A change is published once readers of its table can see it, and counts as delivered once all the
 * partition's replicas that are in step have it. */
#ifndef DAEMON_KAFKA_PUBLISHER_H
#define DAEMON_KAFKA_PUBLISHER_H

#include "kafka/client.h"
#include "parcel.h"

typedef struct publisher publisher;

/* Borrows its arguments. */
sk_status publisher_open(publisher **out, const kafka_options *options, const char *topic,
                         sk_feed *feed, sk_error *err);
void publisher_close(publisher *p);

destination publisher_destination(publisher *p, bool with_values);

#endif
