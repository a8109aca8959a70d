/* A region numbers its edits in one sequence, for its log and for its readers, and goes on with it
 * after a move, a split or a crash. A scanner tells up to which number it sees, even one that is
 * closed as it opens and reads no row. */
#include "store/hbase/internal.h"

#include "rows.pb-c.h"

static sk_status read_answer(uint64_t *sequence, sk_hbase_session *session, sk_region *region,
                             const sk_call *call, sk_error *err)
{
    if (call->failed) {
        sk_region_cache_doubt(&session->store->regions, region, call->fault.remedy);
        return sk_fault_report(&call->fault, err);
    }
    sk_arena_reset(&session->scratch);
    const Skpb__ScanResponse *response =
        sk_pb_unpack(&skpb__scan_response__descriptor, call->message, &session->scratch);
    if (!response) return sk_pb_failure(err, &session->scratch, call->server);
    *sequence = response->read_point;
    return SIDEKEY_OK;
}

static sk_status ask(uint64_t *sequence, sk_hbase_session *session, sk_region *region, sk_slice key,
                     uint64_t deadline, sk_error *err)
{
    Skpb__RegionSpecifier where = SKPB__REGION_SPECIFIER__INIT;
    Skpb__Scan scan = SKPB__SCAN__INIT;
    Skpb__ScanRequest message = SKPB__SCAN_REQUEST__INIT;
    where.type = SKPB__REGION_SPECIFIER__TYPE__NAME;
    where.value = sk_pb_bytes(region->name);
    SK_PB_SET(&scan, start, sk_pb_bytes(key));
    SK_PB_SET(&scan, stop, sk_pb_bytes(key));
    SK_PB_SET(&scan, include_stop, true);
    message.region = &where;
    message.scan = &scan;
    SK_PB_SET(&message, rows, 0);
    SK_PB_SET(&message, close, true);

    sk_call *call;
    sk_request request = sk_region_request(session, region, "Scan", &message.base);
    SK_TRY(sk_call_start(&call, &session->link, &request, err));
    sk_call_wait(call, &session->link, deadline);
    sk_status status = read_answer(sequence, session, region, call, err);
    sk_call_release(call, NULL);
    return status;
}

static sk_status attempt(uint64_t *sequence, sk_buf *end, sk_hbase_session *session,
                         const sk_spot *spot, uint64_t deadline, sk_error *err)
{
    sk_region *region;
    SK_TRY(sk_locate(&region, session, spot, deadline, err));
    sk_status status = ask(sequence, session, region, spot->key, deadline, err);
    sk_buf_clear(end);
    sk_buf_add(end, region->range.end);
    sk_region_release(region);
    return status ? status : sk_buf_check(end, err);
}

static sk_status persist(uint64_t *sequence, sk_buf *end, sk_hbase_session *session,
                         const sk_spot *spot, sk_error *err)
{
    sk_retry retry = {sk_hbase_deadline(&session->store->base)};
    while (attempt(sequence, end, session, spot, retry.deadline, err))
        if (sk_retry_pause(&retry, session, err))
            return sk_table_failure(session->store, spot->table, err->status, err);
    return SIDEKEY_OK;
}

sk_status sk_hbase_read_point(uint64_t *sequence, sk_buf *end, sk_session *session,
                              const char *table, sk_slice key, sk_error *err)
{
    sk_arena arena = {0};
    sk_table_name name;
    sk_status status = sk_hbase_resolve(&name, &arena, session->store, table, err);
    if (!status)
        status =
            persist(sequence, end, sk_hbase_session_of(session), &(sk_spot){name.full, key}, err);
    sk_arena_free(&arena);
    return status;
}
