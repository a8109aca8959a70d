/* A change as a Kafka message: a JSON object, with bytes in base64. docs/kafka.md is the format's
 * reference. */
#ifndef DAEMON_KAFKA_MESSAGE_H
#define DAEMON_KAFKA_MESSAGE_H

#include "parcel.h"

enum { MAX_PARTITIONS = 1024 };

/* Replaces the contents of `out`. `partitions` is 0 unless the change is a beacon, and then how
 * many get a copy. */
sk_status message_encode(sk_buf *out, const change *c, unsigned partitions, sk_error *err);

/* Adds a message's change to the parcel, without details, and as one that is known to be visible.
 * SIDEKEY_CORRUPT if it names no row. */
sk_status message_decode(parcel *p, sk_slice text, unsigned partition, sk_error *err);

#endif
