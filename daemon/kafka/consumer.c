#include "kafka/consumer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "chore.h"
#include "indexer.h"
#include "kafka/message.h"
#include "log.h"

enum {
    BATCH_WEIGHT = 4 << 20,
    BATCH_MESSAGES = 20000,
    POLL_MS = 100,
    RETRY_MS = 500,
    ASK_MS = 5000,
};

struct consumer {
    chore chore;
    const char *topic;
    sk_feed *feed;
    destination to;
    rd_kafka_t *handle;
    rd_kafka_message_t *batch[BATCH_MESSAGES];
    size_t count;
    int64_t due[MAX_PARTITIONS]; /* the offset that each of its partitions should bring next */
    bool closing;                /* it delivers nothing more */
    bool has_gap;                /* messages were lost before some of the batch */
};

/* ---- One batch ------------------------------------------------------------------------------- */

static void check_offset(consumer *c, const rd_kafka_message_t *m)
{
    if (m->partition >= MAX_PARTITIONS) return;
    if (m->offset != c->due[m->partition]) {
        log_event("Partition %" PRId32 " of topic %s goes on at offset %" PRId64 ", not %" PRId64
                  ": changes were lost, so the asynchronous indexes must be built again",
                  m->partition, c->topic, m->offset, c->due[m->partition]);
        c->has_gap = true;
    }
    c->due[m->partition] = m->offset + 1;
}

/* Waits for one message, and takes those that have come with it. */
static void gather(consumer *c)
{
    for (size_t bytes = 0; c->count < BATCH_MESSAGES && bytes < BATCH_WEIGHT;) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(c->handle, c->count ? 0 : POLL_MS);
        if (!message) return;
        if (message->err) {
            if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
                log_trouble("Kafka: %s", rd_kafka_message_errstr(message));
            rd_kafka_message_destroy(message);
            return;
        }
        check_offset(c, message);
        c->batch[c->count++] = message;
        bytes += message->len;
    }
}

static sk_status decode(parcel *p, const consumer *c, sk_error *err)
{
    for (size_t i = 0; i < c->count; i++) {
        const rd_kafka_message_t *m = c->batch[i];
        sk_status status =
            message_decode(p, sk_slice_of(m->payload, m->len), (unsigned)m->partition, err);
        if (status == SIDEKEY_CORRUPT)
            log_trouble("Passed over offset %" PRId64 " of partition %" PRId32 " of topic %s: %s",
                        m->offset, m->partition, c->topic, err->message);
        else if (status)
            return status;
    }
    return parcel_seal(p, err);
}

static sk_status deliver(consumer *c, sk_error *err)
{
    if (c->has_gap && sk_feed_cut(c->feed, err)) {
        log_trouble("Cannot mark the indexes as outdated: %s", err->message);
        return err->status;
    }
    c->has_gap = false;
    parcel *p = parcel_new();
    sk_status status = p ? decode(p, c, err) : sk_no_memory(err);
    if (status)
        log_trouble("Cannot read topic %s: %s", c->topic, err->message);
    else
        status = destination_deliver(&c->to, p, err);
    parcel_free(p);
    return status;
}

/* librdkafka commits the stored offsets in the background. It refuses those of a partition that has
 * gone to another member meanwhile, who then repeats the work. */
static void finish(consumer *c, bool delivered)
{
    for (size_t i = 0; i < c->count; i++) {
        rd_kafka_message_t *m = c->batch[i];
        bool ends_run = i + 1 == c->count || c->batch[i + 1]->partition != m->partition;
        if (delivered && ends_run) rd_kafka_offset_store(m->rkt, m->partition, m->offset);
        rd_kafka_message_destroy(m);
    }
    c->count = 0;
}

static void *consume(void *context)
{
    consumer *c = context;
    for (int rest_ms = 0; chore_rest(&c->chore, rest_ms);) {
        sk_error err;
        if (!c->count) gather(c);
        if (c->closing) break;
        bool failed = c->count && deliver(c, &err);
        if (!failed) finish(c, true);
        rest_ms = failed ? RETRY_MS : 0;
    }
    finish(c, false);
    return NULL;
}

/* ---- The group ------------------------------------------------------------------------------- */

/* Sets the partitions to the group's offsets. One that has none is due from its very first. */
static bool find_offsets(consumer *c, rd_kafka_topic_partition_list_t *partitions)
{
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (partitions->cnt) code = rd_kafka_committed(c->handle, partitions, ASK_MS);
    for (int i = 0; !code && i < partitions->cnt; i++) {
        const rd_kafka_topic_partition_t *each = &partitions->elems[i];
        code = each->err;
        if (each->partition < MAX_PARTITIONS) c->due[each->partition] = SK_MAX(each->offset, 0);
    }
    if (code) log_trouble("Cannot read the group's offsets: %s", rd_kafka_err2str(code));
    return !code;
}

static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event,
                         rd_kafka_topic_partition_list_t *partitions, void *context)
{
    consumer *c = context;
    bool gains = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    while (gains && !c->closing && !find_offsets(c, partitions))
        c->closing = !chore_rest(&c->chore, RETRY_MS);
    rd_kafka_error_t *failure = NULL;
    if (strcmp(rd_kafka_rebalance_protocol(handle), "COOPERATIVE") != 0)
        rd_kafka_assign(handle, gains ? partitions : NULL);
    else if (gains)
        failure = rd_kafka_incremental_assign(handle, partitions);
    else
        failure = rd_kafka_incremental_unassign(handle, partitions);
    if (failure)
        log_trouble("Kafka: %s", rd_kafka_error_string(failure));
    else if (gains)
        log_event("Consuming %d partitions of topic %s", partitions->cnt, c->topic);
    rd_kafka_error_destroy(failure);
}

static sk_status subscribe(consumer *c, const kafka_options *options, const char *group,
                           sk_error *err)
{
    const kafka_setting defaults[] = {
        {"group.id", group},
        {"session.timeout.ms", "10000"}, /* how long a dead member keeps its partitions */
        {"heartbeat.interval.ms", "1000"},
        {"auto.commit.interval.ms", "1000"},
        {"topic.metadata.refresh.interval.ms", "10000"}, /* to notice a new topic or partition */
        {"queued.max.messages.kbytes", "16384"},
        {"fetch.max.bytes", "1048576"}, /* as compressed, so many times more once unpacked */
        {"fetch.wait.max.ms", "100"},
        {0},
    };
    rd_kafka_conf_t *conf;
    SK_TRY(kafka_configure(&conf, options, defaults, err));
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
    rd_kafka_conf_set_opaque(conf, c);
    SK_TRY(kafka_open(&c->handle, RD_KAFKA_CONSUMER, conf, err));
    rd_kafka_poll_set_consumer(c->handle);

    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, c->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(c->handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    if (!code) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID, "cannot consume %s: %s", c->topic, rd_kafka_err2str(code));
}

sk_status consumer_start(consumer **out, const kafka_options *options, const char *topic,
                         const char *group, sk_feed *feed, sk_error *err)
{
    SK_TRY(kafka_check_topic(topic, err));
    consumer *c = calloc(1, sizeof *c);
    if (!c) return sk_no_memory(err);
    c->topic = topic;
    c->feed = feed;
    c->to = indexer_of(feed);
    sk_status status = subscribe(c, options, group, err);
    if (!status) status = chore_start(&c->chore, consume, c, err);
    if (status) consumer_stop(c);
    *out = status ? NULL : c;
    return status;
}

void consumer_stop(consumer *c)
{
    if (!c) return;
    chore_stop(&c->chore);
    c->closing = true;
    if (c->handle) {
        rd_kafka_consumer_close(c->handle);
        rd_kafka_destroy(c->handle);
    }
    free(c);
}
