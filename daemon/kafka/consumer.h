/* Reads a topic as a member of a consumer group, on a thread of its own, and indexes its changes.
 * An offset moves only once all before it have been delivered. A message that cannot be read is
 * logged and passed over. Messages that the topic has lost make the indexes outdated. */
#ifndef DAEMON_KAFKA_CONSUMER_H
#define DAEMON_KAFKA_CONSUMER_H

#include "kafka/client.h"
#include "parcel.h"

typedef struct consumer consumer;

/* `group` counts unless the settings name one. Borrows the topic. */
sk_status consumer_start(consumer **out, const kafka_options *options, const char *topic,
                         const char *group, sk_feed *feed, sk_error *err);

/* Commits its offsets and leaves the group. Takes NULL. */
void consumer_stop(consumer *c);

#endif
