/* Opens librdkafka's handles. Settings come in three layers: the role's defaults, the user's file,
 * and those that the daemon's promises rest on, which the file may not name. */
#ifndef DAEMON_KAFKA_CLIENT_H
#define DAEMON_KAFKA_CLIENT_H

#include <librdkafka/rdkafka.h>

#include "base/error.h"

/* What the command line says of Kafka. Either may be NULL. */
typedef struct kafka_options {
    const char *brokers;
    const char *settings_path;
} kafka_options;

typedef struct kafka_setting {
    const char *name; /* NULL ends a list */
    const char *value;
} kafka_setting;

/* The caller adds its callbacks, and passes the result to kafka_open(). */
sk_status kafka_configure(rd_kafka_conf_t **conf, const kafka_options *options,
                          const kafka_setting *defaults, sk_error *err);

/* Takes over `conf`, even if it fails. It does not wait for a broker. */
sk_status kafka_open(rd_kafka_t **handle, rd_kafka_type_t type, rd_kafka_conf_t *conf,
                     sk_error *err);

sk_status kafka_check_topic(const char *topic, sk_error *err);

#endif
