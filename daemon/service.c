#include "service.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "chore.h"
#include "indexer.h"
#include "kafka/consumer.h"
#include "kafka/publisher.h"
#include "log.h"
#include "sink/registration.h"
#include "sink/sink.h"
#include "store/hbase/hbase.h"
#include "warden.h"
#include "web/web.h"

struct service {
    const service_options *options;
    atomic_bool stopping;
    sk_arena arena;
    sidekey_db *db;
    sk_feed *feed;
    sk_feed_address address;

    web *web;
    listener listener;
    publisher *publisher;
    sink *sink;
    registration *registration;
    chore ticker;
    warden warden;
    consumer *consumer;
    upkeeper *upkeeper;
};

static void on_notice(void *context, const char *message)
{
    (void)context;
    log_trouble("%s", message);
}

/* The library asks this between its tries to reach a search server. */
static bool should_go_on(void *context, const sidekey_progress *progress)
{
    (void)progress;
    return !((const service *)context)->stopping;
}

/* Nothing else would tell why no edits come. */
static void warn_of_distant_servers(const service *s)
{
    sk_arena arena = {0};
    sk_session *session = NULL;
    sk_store *store = s->db->store;
    const char *const *names = NULL;
    size_t count = 0;
    sk_error err;
    if (sk_session_begin(&session, store, SK_READ, &err) ||
        store->ops->cluster->servers(&names, &count, &arena, session, &err))
        count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *host = sk_arena_str(&arena, sk_slice_of(names[i], strcspn(names[i], ",")));
        if (!host || may_be_this_host(host)) continue;
        log_event("The region server on %s cannot reach this host's loopback: pass --listen", host);
        break;
    }
    sk_session_end(session);
    sk_arena_free(&arena);
}

static void *tick(void *context)
{
    const service *s = context;
    if (s->listener.is_private) warn_of_distant_servers(s);
    do {
        sk_error err;
        if (sk_feed_tick(s->feed, &err)) log_trouble("Cannot send beacons: %s", err.message);
    } while (chore_rest(&s->ticker, SK_FEED_TICK_MS));
    return NULL;
}

static sk_status start_sink(service *s, sk_error *err)
{
    destination to = s->publisher ? publisher_destination(s->publisher, s->options->with_values)
                                  : indexer_of(s->feed);
    SK_TRY(sink_start(&s->sink, s->listener.socket, sk_hbase_security(s->db->store), &to, err));
    return registration_start(&s->registration, &s->address, s->listener.advertised, to.name, err);
}

/* Each catalog has a group of its own, named as its znode: sidekey.hbase.default. */
static sk_status start_consumer(service *s, sk_error *err)
{
    char *group = sk_arena_printf(&s->arena, "%s", s->address.znode + 1);
    if (!group) return sk_no_memory(err);
    for (char *slash = group; (slash = strchr(slash, '/'));)
        *slash = '.';
    return consumer_start(&s->consumer, &s->options->kafka, s->options->consume, group, s->feed,
                          err);
}

/* An address without ZooKeeper will do for upkeep, as long as nothing asks for edits. */
static bool can_do_without_edits(const service *s)
{
    const service_options *o = s->options;
    if (!o->upkeep.wanted || o->listen || o->advertise || o->publish || o->consume) return false;
    sk_session *session = NULL;
    sk_table_list list = {0};
    sk_error err;
    bool can = !sk_session_begin(&session, s->db->store, SK_READ, &err) &&
               !sk_catalog_list(&list, s->db->catalog, session, &err);
    for (size_t i = 0; i < list.count; i++)
        can &= !sk_table_has_async_index(list.tables[i]);
    sk_table_list_free(&list);
    sk_session_end(session);
    return can;
}

static sk_status start_feed(service *s, sk_error *err)
{
    const service_options *o = s->options;
    if (sk_feed_locate(&s->address, &s->arena, s->feed, err)) {
        if (!can_do_without_edits(s)) return err->status;
        log_event("Receiving no edits: %s", err->message);
        if (s->listener.socket >= 0) close(s->listener.socket);
        s->listener.socket = -1;
        return SIDEKEY_OK;
    }
    if (o->publish) SK_TRY(publisher_open(&s->publisher, &o->kafka, o->publish, s->feed, err));
    if (o->consume) SK_TRY(start_consumer(s, err));
    if (service_listens(o)) SK_TRY(start_sink(s, err));
    return chore_start(&s->ticker, tick, s, err);
}

/* All that the options can make fail comes before HBase hears of this daemon. */
static sk_status start(service *s, sk_error *err)
{
    const service_options *o = s->options;
    sidekey_options settings = {.size = sizeof settings,
                                .timeout_ms = o->timeout_ms,
                                .progress = should_go_on,
                                .notice = on_notice,
                                .context = s};
    if (service_listens(o))
        SK_TRY(listener_open(&s->listener, &s->arena, o->listen, o->advertise, err));
    SK_TRY(sidekey_open(&s->db, o->store, &settings, err));
    if (service_listens(o))
        SK_TRY(sk_security_check_accepting(sk_hbase_security(s->db->store), err));
    if (o->http) SK_TRY(web_start(&s->web, s->db, o->http, err));
    SK_TRY(sk_feed_open(&s->feed, s->db, err));
    SK_TRY(start_feed(s, err));
    SK_TRY(warden_start(&s->warden, s->db, err));
    if (!o->upkeep.wanted) return SIDEKEY_OK;
    return upkeeper_start(&s->upkeeper, &o->upkeep, o->store, o->timeout_ms, err);
}

sk_status service_start(service **out, const service_options *options, sk_error *err)
{
    service *s = malloc(sizeof *s);
    if (!s) return sk_no_memory(err);
    *s = (service){.options = options, .listener.socket = -1};
    sk_status status = start(s, err);
    if (status) service_stop(s);
    *out = status ? NULL : s;
    return status;
}

void service_stop(service *s)
{
    s->stopping = true;
    registration_stop(s->registration); /* first, so that HBase turns to the others */
    sink_stop(s->sink);
    if (s->listener.socket >= 0) close(s->listener.socket);
    consumer_stop(s->consumer);
    upkeeper_stop(s->upkeeper);
    chore_stop(&s->ticker);
    chore_stop(&s->warden.chore);
    publisher_close(s->publisher);
    web_stop(s->web);
    if (s->feed) sk_feed_close(s->feed);
    sidekey_close(s->db);
    sk_arena_free(&s->arena);
    free(s);
}
