/* The daemon's parts, put together as its options ask.
 *
 *     HBase -> sink -> indexer                             by default
 *     HBase -> sink -> publisher -> Kafka                  --publish
 *                                   Kafka -> consumer -> indexer        --consume
 *
 * Beside any of those runs the upkeeper. */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include "kafka/client.h"
#include "upkeeper.h"

/* The strings are NULL where the option was not given. */
typedef struct service_options {
    const char *store;
    uint64_t timeout_ms;
    const char *listen, *advertise, *http;
    const char *publish, *consume; /* topics */
    bool with_values;
    kafka_options kafka;
    upkeep_options upkeep;
} service_options;

static inline bool service_listens(const service_options *options)
{
    return options->publish || !options->consume;
}

typedef struct service service;

/* Borrows the options. */
sk_status service_start(service **out, const service_options *options, sk_error *err);

/* Finishes the work that is under way, however long that takes. */
void service_stop(service *s);

#endif
