/* How long attempts last, how they are spaced, and what is said when they end. */
#include "store/hbase/internal.h"

enum {
    ATTEMPTS_AT_SILENCE = 4, /* that fit in the timeout */
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 1000,
};

uint64_t sk_hbase_deadline(const sk_store *store)
{
    return sk_steady_ms() + ((const sk_hbase *)store)->timeout_ms;
}

uint64_t sk_patience_ms(const sk_hbase *store)
{
    return store->timeout_ms / ATTEMPTS_AT_SILENCE + 1;
}

sk_request sk_region_request(sk_hbase_session *session, const sk_region *region, const char *method,
                             const ProtobufCMessage *message)
{
    bool meta = sk_is_meta(region->table);
    session->base.requests += !meta;
    return (sk_request){.server = region->server,
                        .service = "ClientService",
                        .method = method,
                        .message = message,
                        .urgent = meta,
                        .patience_ms = sk_patience_ms(session->store)};
}

/* The first failure is usually a stale cache, which needs no pause. */
static uint64_t pause_ms(sk_hbase *store, unsigned failures)
{
    if (!failures) return 0;
    uint64_t most = SK_MIN((uint64_t)FIRST_PAUSE_MS << SK_MIN(failures - 1, 10), LONGEST_PAUSE_MS);
    return most - sk_hbase_random(&store->base) % (most / 2);
}

sk_status sk_retry_pause(sk_retry *retry, sk_hbase_session *session, sk_error *err)
{
    if (err->status != SIDEKEY_UNAVAILABLE) return err->status;
    uint64_t end = sk_steady_ms() + pause_ms(session->store, retry->failures++);
    /* An attempt with no time left would only hide this failure behind a timeout. */
    if (end + FIRST_PAUSE_MS >= retry->deadline) return SIDEKEY_UNAVAILABLE;
    while (!sk_store_is_cancelled(&session->store->base)) {
        if (!sk_ms_until(end)) return SIDEKEY_OK;
        sk_link_drive(&session->link, end);
    }
    return sk_fail(err, SIDEKEY_CANCELLED, "interrupted");
}

bool sk_may_wait(const sk_hbase_session *session, uint64_t deadline)
{
    return sk_ms_until(deadline) && !sk_store_is_cancelled(&session->store->base);
}

sk_status sk_table_failure(const sk_hbase *store, const char *table, sk_status status,
                           sk_error *err)
{
    if (status == SIDEKEY_UNAVAILABLE)
        sk_error_prefix(err, "HBase table %s was unavailable for %llu ms", table,
                        (unsigned long long)store->timeout_ms);
    else if (status && !strstr(err->message, table))
        sk_error_prefix(err, "HBase table %s", table);
    return status;
}
