#include "kafka/publisher.h"

#include <stdio.h>
#include <stdlib.h>

#include "kafka/message.h"

enum { METADATA_MS = 5000 };

static const kafka_setting defaults[] = {
    {"partitioner", "murmur2"},      /* as Java's producer chooses */
    {"message.timeout.ms", "30000"}, /* within the minute that HBase waits for an answer */
    {"compression.type", "lz4"},
    {0},
};

struct publisher {
    const kafka_options *options;
    const char *topic_name;
    sk_feed *feed;
    char name[300];

    rd_kafka_t *producer; /* NULL after a failure to reopen it */
    rd_kafka_topic_t *topic;
    rd_kafka_resp_err_t failure; /* the first among the messages since the last flush */
    sk_buf text;
};

static sk_status check(rd_kafka_resp_err_t code, sk_error *err)
{
    return code ? sk_fail(err, SIDEKEY_UNAVAILABLE, "%s", rd_kafka_err2str(code)) : SIDEKEY_OK;
}

/* ---- The producer ---------------------------------------------------------------------------- */

static void on_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *context)
{
    (void)producer;
    publisher *p = context;
    if (!p->failure) p->failure = message->err;
}

static void close_producer(publisher *p)
{
    if (p->topic) rd_kafka_topic_destroy(p->topic);
    if (p->producer) rd_kafka_destroy(p->producer);
    p->topic = NULL;
    p->producer = NULL;
}

static sk_status open_producer(publisher *p, sk_error *err)
{
    rd_kafka_conf_t *conf;
    close_producer(p);
    SK_TRY(kafka_configure(&conf, p->options, defaults, err));
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    rd_kafka_conf_set_opaque(conf, p);
    SK_TRY(kafka_open(&p->producer, RD_KAFKA_PRODUCER, conf, err));
    p->topic = rd_kafka_topic_new(p->producer, p->topic_name, NULL);
    return p->topic ? SIDEKEY_OK : check(rd_kafka_last_error(), err);
}

/* Each message has its own time limit, so this ends. */
static sk_status flush(publisher *p, sk_error *err)
{
    rd_kafka_flush(p->producer, -1);
    rd_kafka_resp_err_t failure = p->failure;
    p->failure = RD_KAFKA_RESP_ERR_NO_ERROR;
    return check(failure, err);
}

static sk_status produce(publisher *p, int32_t partition, sk_slice key, sk_error *err)
{
    while (rd_kafka_produce(p->topic, partition, RD_KAFKA_MSG_F_COPY, p->text.data, p->text.size,
                            key.data, key.size, NULL)) {
        rd_kafka_resp_err_t code = rd_kafka_last_error();
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || !rd_kafka_outq_len(p->producer))
            return check(code, err);
        SK_TRY(flush(p, err));
    }
    return SIDEKEY_OK;
}

/* Asks afresh: another publisher may have written to a partition that was added just now. */
static sk_status count_partitions(unsigned *count, publisher *p, sk_error *err)
{
    const struct rd_kafka_metadata *metadata;
    SK_TRY(check(rd_kafka_metadata(p->producer, false, p->topic, &metadata, METADATA_MS), err));
    bool known = metadata->topic_cnt == 1;
    rd_kafka_resp_err_t code = known ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    *count = known ? (unsigned)metadata->topics[0].partition_cnt : 0;
    rd_kafka_metadata_destroy(metadata);
    SK_TRY(check(code, err));
    if (*count && *count <= MAX_PARTITIONS) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_LIMIT, "it has %u partitions, and must have 1 to %d", *count,
                   MAX_PARTITIONS);
}

/* ---- Parcels --------------------------------------------------------------------------------- */

typedef sk_status sender(publisher *p, const change *c, unsigned *partitions, sk_error *err);

static sk_status send_if_row(publisher *p, const change *c, unsigned *partitions, sk_error *err)
{
    (void)partitions;
    if (sk_edit_is_beacon(&c->edit)) return SIDEKEY_OK;
    SK_TRY(message_encode(&p->text, c, 0, err));
    return produce(p, RD_KAFKA_PARTITION_UA, c->edit.row, err);
}

/* Its key is empty, as no row's is, so that compacting the topic cannot put it in a row's place. */
static sk_status send_if_beacon(publisher *p, const change *c, unsigned *partitions, sk_error *err)
{
    if (!sk_edit_is_beacon(&c->edit)) return SIDEKEY_OK;
    if (!*partitions) SK_TRY(count_partitions(partitions, p, err));
    SK_TRY(message_encode(&p->text, c, *partitions, err));
    for (unsigned i = 0; i < *partitions; i++)
        SK_TRY(produce(p, (int32_t)i, sk_slice_str(""), err));
    return SIDEKEY_OK;
}

static sk_status send_all(publisher *p, const parcel *parcels, sender *send, sk_error *err)
{
    unsigned partitions = 0;
    sk_status status = SIDEKEY_OK;
    for (; parcels; parcels = parcels->next)
        for (size_t i = 0; !status && i < parcel_count(parcels); i++)
            status = send(p, parcel_change(parcels, i), &partitions, err);
    sk_status flushed = flush(p, status ? &(sk_error){0} : err);
    return status ? status : flushed;
}

static sk_status await_visible(publisher *p, const parcel *parcels, sk_error *err)
{
    sk_buf list = {0};
    sk_status status = parcels_list_edits(&list, parcels, err);
    const sk_edit *edits = (const sk_edit *)list.data;
    if (!status && edits)
        status = sk_feed_await_visible(p->feed, edits, list.size / sizeof *edits, err);
    sk_buf_free(&list);
    return status;
}

/* No beacon leaves before the broker has all the rows, for it could arrive though they do not. */
static sk_status publish(void *context, const parcel *parcels, sk_error *err)
{
    publisher *p = context;
    if (!p->topic || rd_kafka_fatal_error(p->producer, NULL, 0)) SK_TRY(open_producer(p, err));
    SK_TRY(await_visible(p, parcels, err));
    SK_TRY(send_all(p, parcels, send_if_row, err));
    return send_all(p, parcels, send_if_beacon, err);
}

sk_status publisher_open(publisher **out, const kafka_options *options, const char *topic,
                         sk_feed *feed, sk_error *err)
{
    SK_TRY(kafka_check_topic(topic, err));
    publisher *p = malloc(sizeof *p);
    if (!p) return sk_no_memory(err);
    *p = (publisher){.options = options, .topic_name = topic, .feed = feed};
    snprintf(p->name, sizeof p->name, "topic %s", topic);
    sk_status status = open_producer(p, err);
    if (status) publisher_close(p);
    *out = status ? NULL : p;
    return status;
}

void publisher_close(publisher *p)
{
    if (!p) return;
    close_producer(p);
    sk_buf_free(&p->text);
    free(p);
}

destination publisher_destination(publisher *p, bool with_values)
{
    return (destination){.name = p->name,
                         .lanes = 1,
                         .threads = 1,
                         .wants_values = with_values,
                         .deliver = publish,
                         .context = p};
}
