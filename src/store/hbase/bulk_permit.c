#include "store/hbase/bulk_permit.h"

static Skpb__RegionSpecifier specify(const sk_region *region)
{
    Skpb__RegionSpecifier where = SKPB__REGION_SPECIFIER__INIT;
    where.type = SKPB__REGION_SPECIFIER__TYPE__NAME;
    where.value = sk_pb_bytes(region->name);
    return where;
}

/* The caller releases *call, also after a failure. */
static sk_status ask(sk_call **call, sk_hbase_session *session, sk_region *region,
                     const char *method, const ProtobufCMessage *message, sk_error *err)
{
    sk_request request = sk_region_request(session, region, method, message);
    *call = NULL;
    SK_TRY(sk_call_start(call, &session->link, &request, err));
    sk_call_wait(*call, &session->link, sk_hbase_deadline(&session->store->base));
    if (!(*call)->failed) return SIDEKEY_OK;
    sk_region_cache_doubt(&session->store->regions, region, (*call)->fault.remedy);
    return sk_fault_report(&(*call)->fault, err);
}

static sk_status get_token(sk_bulk_permit *self, sk_error *err)
{
    sk_delegation token;
    SK_TRY(self->depot->ops->delegate(&token, self->depot, err));
    skpb__delegation_token__init(&self->token);
    self->token.identifier = sk_pb_bytes(token.identifier);
    self->token.password = sk_pb_bytes(token.password);
    self->token.kind = (char *)token.kind;
    self->token.service = (char *)token.service;
    return SIDEKEY_OK;
}

static sk_status read_landing(sk_bulk_permit *self, const sk_call *call, sk_error *err)
{
    const Skpb__PrepareBulkLoadResponse *response = sk_pb_unpack(
        &skpb__prepare_bulk_load_response__descriptor, call->message, &self->depot->arena);
    if (!response) return sk_pb_failure(err, &self->depot->arena, call->server);
    self->landing = response->landing;
    return SIDEKEY_OK;
}

sk_status sk_bulk_permit_get(sk_bulk_permit *permit, sk_region *region, sk_error *err)
{
    if (permit->landing || !permit->depot->ops->delegate) return SIDEKEY_OK;
    SK_TRY(get_token(permit, err));
    Skpb__TableName table = SKPB__TABLE_NAME__INIT;
    Skpb__RegionSpecifier where = specify(region);
    Skpb__PrepareBulkLoadRequest message = SKPB__PREPARE_BULK_LOAD_REQUEST__INIT;
    table.space = sk_pb_bytes(sk_slice_str(permit->table->space));
    table.qualifier = sk_pb_bytes(sk_slice_str(permit->table->qualifier));
    message.table = &table;
    message.region = &where;
    sk_call *call;
    sk_status status = ask(&call, permit->session, region, "PrepareBulkLoad", &message.base, err);
    if (!status) status = read_landing(permit, call, err);
    sk_call_release(call, NULL);
    return status;
}

void sk_bulk_permit_show(Skpb__BulkLoadRequest *request, sk_bulk_permit *permit)
{
    request->landing = permit->landing;
    if (permit->token.identifier.len) request->token = &permit->token;
}

static sk_status clean_up(sk_bulk_permit *self, uint64_t deadline, sk_error *err)
{
    sk_region *region;
    sk_call *call;
    SK_TRY(sk_locate(&region, self->session, &(sk_spot){self->table->full}, deadline, err));
    Skpb__RegionSpecifier where = specify(region);
    Skpb__CleanupBulkLoadRequest message = SKPB__CLEANUP_BULK_LOAD_REQUEST__INIT;
    message.landing = self->landing;
    message.region = &where;
    sk_status status = ask(&call, self->session, region, "CleanupBulkLoad", &message.base, err);
    sk_call_release(call, NULL);
    sk_region_release(region);
    return status;
}

void sk_bulk_permit_return(sk_bulk_permit *permit)
{
    sk_retry retry = {sk_steady_ms() + sk_patience_ms(permit->session->store)};
    sk_error err;
    while (permit->landing && clean_up(permit, retry.deadline, &err) &&
           !sk_retry_pause(&retry, permit->session, &err))
        continue;
}
