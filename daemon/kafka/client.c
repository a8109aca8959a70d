#include "kafka/client.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

#include "log.h"
#include "store/hbase/address.h"

enum { MAX_TOPIC = 249 };

static const kafka_setting common_defaults[] = {
    {"client.id", "sidekey"},
    {"reconnect.backoff.max.ms", "1000"},
    {"socket.keepalive.enable", "true"},
    {"socket.nagle.disable", "true"},
    {0},
};

/* A NULL value keeps librdkafka's own. */
static const kafka_setting fixed[] = {
    {"acks", "all"},
    {"request.required.acks", NULL},
    {"enable.idempotence", "true"},
    {"delivery.report.only.error", NULL},
    {"transactional.id", NULL},
    {"enable.auto.commit", NULL},
    {"enable.auto.offset.store", "false"},
    {"auto.offset.reset", "earliest"},
    {0},
};

static sk_status set(rd_kafka_conf_t *conf, const char *name, const char *value, sk_error *err)
{
    char why[256];
    if (rd_kafka_conf_set(conf, name, value, why, sizeof why) == RD_KAFKA_CONF_OK)
        return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "%s", why);
}

static sk_status set_all(rd_kafka_conf_t *conf, const kafka_setting *settings, sk_error *err)
{
    for (; settings->name; settings++)
        if (settings->value) SK_TRY(set(conf, settings->name, settings->value, err));
    return SIDEKEY_OK;
}

/* ---- The file -------------------------------------------------------------------------------- */

static char *trim(char *text)
{
    sk_slice kept = sk_trimmed(sk_slice_str(text));
    text += kept.data - (const uint8_t *)text;
    text[kept.size] = '\0';
    return text;
}

/* A line that cannot be read may be part of a secret, so it is not quoted. */
static sk_status read_line(rd_kafka_conf_t *conf, char *line, sk_error *err)
{
    line = trim(line);
    if (!*line || *line == '#') return SIDEKEY_OK;
    char *equals = strchr(line, '=');
    if (!equals) return sk_fail(err, SIDEKEY_INVALID, "expected KEY=VALUE");
    *equals = '\0';
    const char *name = trim(line), *bare = strncmp(name, "topic.", 6) == 0 ? name + 6 : name;
    for (const kafka_setting *each = fixed; each->name; each++)
        if (strcmp(each->name, bare) == 0)
            return sk_fail(err, SIDEKEY_INVALID, "%s cannot be set: changes could be lost", name);
    return set(conf, name, trim(equals + 1), err);
}

static sk_status read_file(rd_kafka_conf_t *conf, const char *path, sk_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file) return sk_fail_errno(err, errno, "cannot open %s", path);
    char *line = NULL;
    size_t capacity = 0, number = 0;
    sk_status status = SIDEKEY_OK;
    for (; !status && getline(&line, &capacity, file) >= 0; number++)
        status = read_line(conf, line, err);
    if (status)
        sk_error_prefix(err, "%s, line %zu", path, number);
    else if (ferror(file))
        status = sk_fail_errno(err, errno, "cannot read %s", path);
    free(line);
    fclose(file);
    return status;
}

/* ---- Handles --------------------------------------------------------------------------------- */

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    (void)handle;
    const char *after_thread = strncmp(text, "[thrd:", 6) == 0 ? strstr(text, "]: ") : NULL;
    if (after_thread) text = after_thread + 3;
    /* One file serves both roles, and a failure of a broker also comes as an error. */
    if (strstr(text, "will be ignored by this") || strcmp(facility, "FAIL") == 0) return;
    if (level == LOG_DEBUG)
        log_event("Kafka: %s", text);
    else if (level <= LOG_WARNING)
        log_trouble("Kafka: %s", text);
}

static void on_error(rd_kafka_t *handle, int code, const char *text, void *context)
{
    (void)handle;
    (void)context;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) log_trouble("Kafka: %s", text);
}

static sk_status fill(rd_kafka_conf_t *conf, const kafka_options *options,
                      const kafka_setting *defaults, sk_error *err)
{
    SK_TRY(set_all(conf, common_defaults, err));
    SK_TRY(set_all(conf, defaults, err));
    SK_TRY(set_all(conf, fixed, err));
    if (options->settings_path) SK_TRY(read_file(conf, options->settings_path, err));
    if (options->brokers) SK_TRY(set(conf, "bootstrap.servers", options->brokers, err));
    size_t size = 0;
    rd_kafka_conf_get(conf, "bootstrap.servers", NULL, &size);
    if (size > 1) return SIDEKEY_OK;
    return sk_fail(
        err, SIDEKEY_INVALID,
        "no brokers given: pass --brokers, or set bootstrap.servers in --kafka-settings");
}

sk_status kafka_configure(rd_kafka_conf_t **conf, const kafka_options *options,
                          const kafka_setting *defaults, sk_error *err)
{
    *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(*conf, on_log);
    rd_kafka_conf_set_error_cb(*conf, on_error);
    sk_status status = fill(*conf, options, defaults, err);
    if (status) rd_kafka_conf_destroy(*conf);
    return status;
}

sk_status kafka_open(rd_kafka_t **handle, rd_kafka_type_t type, rd_kafka_conf_t *conf,
                     sk_error *err)
{
    char why[400];
    *handle = rd_kafka_new(type, conf, why, sizeof why);
    if (*handle) return SIDEKEY_OK;
    rd_kafka_conf_destroy(conf);
    return sk_fail(err, SIDEKEY_INVALID, "Kafka's settings: %s", why);
}

sk_status kafka_check_topic(const char *topic, sk_error *err)
{
    size_t size =
        strspn(topic, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (size && size <= MAX_TOPIC && !topic[size]) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "'%.100s' is not a topic: use up to %d letters, digits, '.', '_' and '-'", topic,
                   MAX_TOPIC);
}
