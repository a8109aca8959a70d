#include "store/hbase/multi.h"

#include <stdlib.h>

enum {
    LANE_WEIGHT = SK_REQUEST_WEIGHT / 4, /* less work than this is not worth another request */
    SERVER_LANES = 6,
    POST_LOOKUP_MS = 1000,
};

/* A run of the items, all for one server. Those from `first` to `next` are in the call. */
typedef struct sk_lane {
    sk_item **first, **next, **end;
    sk_call *call;
    uint64_t send_by;
} sk_lane;

static bool has_failed(const sk_multi *multi)
{
    return multi->failure.status && multi->failure.status != SIDEKEY_UNAVAILABLE;
}

static void note_failure(sk_multi *multi, const sk_item *item, const sk_error *error)
{
    if (has_failed(multi)) return;
    multi->failure = *error;
    multi->failed_table = item->table;
}

static bool is_late(const sk_item *item)
{
    return item->send_by && sk_steady_ms() > item->send_by;
}

/* ---- Routing --------------------------------------------------------------------------------- */

static void end_round(sk_multi *multi)
{
    size_t kept = 0;
    for (size_t i = 0; i < multi->lane_count; i++)
        sk_call_release(multi->lanes[i].call, NULL);
    free(multi->lanes);
    multi->lanes = NULL;
    multi->lane_count = 0;
    for (size_t i = 0; i < multi->count; i++) {
        sk_item *item = multi->items[i];
        sk_region_release(item->region);
        item->region = NULL;
        if (!item->settled && !is_late(item)) multi->items[kept++] = item;
    }
    multi->count = kept;
}

/* After one lookup fails, the items that would need another wait for the next round. */
static void find_regions(sk_multi *multi, uint64_t deadline)
{
    sk_region *last = NULL;
    for (size_t i = 0; i < multi->count && !has_failed(multi); i++) {
        sk_item *item = multi->items[i];
        sk_spot spot = {item->table, item->key};
        uint64_t until = item->send_by ? SK_MIN(item->send_by, deadline) : deadline;
        sk_error error;
        if (last && sk_region_covers(last, &spot)) {
            item->region = sk_region_hold(last);
        } else if (multi->needs_pause || is_late(item)) {
            item->region = sk_region_cache_find(&multi->session->store->regions, &spot);
        } else if (sk_locate(&item->region, multi->session, &spot, until, &error)) {
            note_failure(multi, item, &error);
            multi->needs_pause = true;
        }
        last = item->region;
    }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* By server, then so that those which can share a region action are neighbours. Those without a
 * region come last. */
static int compare_items(const void *a, const void *b)
{
    const sk_item *left = *(sk_item *const *)a, *right = *(sk_item *const *)b;
    if (left->region != right->region) {
        if (!left->region || !right->region) return left->region ? -1 : 1;
        int order = strcmp(left->region->server, right->region->server);
        return order ? order : COMPARE((uintptr_t)left->region, (uintptr_t)right->region);
    }
    if (left->alone != right->alone) return COMPARE(left->alone, right->alone);
    return COMPARE((uintptr_t)left, (uintptr_t)right);
}

/* Deals the first server's items into lanes of about equal weight, and returns where they end. */
static sk_item **add_lanes(sk_buf *lanes, sk_item **first, sk_item **limit)
{
    const char *server = (*first)->region->server;
    sk_item **end = first;
    size_t total = 0;
    for (; end < limit && (*end)->region && strcmp((*end)->region->server, server) == 0; end++)
        total += (*end)->weight;
    size_t share = total / SK_MIN(total / LANE_WEIGHT + 1, SERVER_LANES) + 1;

    while (first < end) {
        sk_lane lane = {first, first, first};
        for (size_t weight = 0; lane.end < end && weight < share; lane.end++)
            weight += (*lane.end)->weight;
        sk_buf_add(lanes, sk_slice_of(&lane, sizeof lane));
        first = lane.end;
    }
    return end;
}

static void route(sk_multi *multi, uint64_t deadline)
{
    sk_item **next = multi->items, **limit = next + multi->count;
    sk_buf lanes = {0};
    sk_error error;
    multi->needs_pause = false;
    if (!multi->count) return;
    find_regions(multi, deadline);
    qsort(multi->items, multi->count, sizeof *multi->items, compare_items);
    while (next < limit && (*next)->region)
        next = add_lanes(&lanes, next, limit);
    if (sk_buf_check(&lanes, &error)) note_failure(multi, multi->items[0], &error);
    multi->lanes = (sk_lane *)lanes.data;
    multi->lane_count = lanes.size / sizeof(sk_lane);
}

/* ---- Requests -------------------------------------------------------------------------------- */

/* Chooses the items of the lane's next request. Returns false if there are none. */
static bool load_lane(sk_lane *lane, const sk_link *link)
{
    size_t weight = 0, most = SK_REQUEST_WEIGHT >> link->overflows;
    while (lane->next < lane->end && is_late(*lane->next))
        lane->next++;
    lane->first = lane->next;
    lane->send_by = 0;
    for (; lane->next < lane->end && weight < most; lane->next++) {
        const sk_item *item = *lane->next;
        if (is_late(item)) break;
        weight += item->weight;
        if (item->send_by && (!lane->send_by || item->send_by < lane->send_by))
            lane->send_by = item->send_by;
    }
    return lane->next > lane->first;
}

/* How many items, from `first`, make one region action. */
static size_t group_size(sk_item *const *first, sk_item *const *limit)
{
    size_t count = 1;
    while (!first[0]->alone && first + count < limit && !first[count]->alone &&
           first[count]->region == first[0]->region)
        count++;
    return count;
}

static size_t group_count(const sk_lane *lane)
{
    size_t count = 0;
    for (sk_item **item = lane->first; item < lane->next; item += group_size(item, lane->next))
        count++;
    return count;
}

Skpb__Action *sk_draft_action(sk_draft *draft)
{
    Skpb__RegionAction *group = draft->region_action;
    Skpb__Action *action = group->actions[group->n_actions];
    SK_PB_SET(action, index, (uint32_t)group->n_actions++);
    return action;
}

static void encode_group(sk_draft *draft, const sk_multi *multi, sk_item **items, size_t count)
{
    Skpb__RegionAction *group = draft->region_action;
    bool alone = items[0]->alone;
    group->region = sk_pb_new(&skpb__region_specifier__descriptor, 1, draft->arena);
    group->actions =
        sk_pb_list(&skpb__action__descriptor, alone ? SK_MAX_ITEM_ACTIONS : count, draft->arena);
    if (!group->region || !group->actions) return;
    group->region->type = SKPB__REGION_SPECIFIER__TYPE__NAME;
    group->region->value = sk_pb_bytes(items[0]->region->name);
    if (alone) SK_PB_SET(group, atomic, true);
    for (size_t i = 0; i < count; i++)
        multi->ops->encode(draft, items[i], multi->context);
}

static sk_status encode(Skpb__MultiRequest *message, sk_draft *draft, const sk_multi *multi,
                        const sk_lane *lane, sk_error *err)
{
    sk_item **items = lane->first;
    sk_arena_reset(draft->arena);
    message->n_region_actions = group_count(lane);
    message->region_actions =
        sk_pb_list(&skpb__region_action__descriptor, message->n_region_actions, draft->arena);
    for (size_t i = 0; message->region_actions && i < message->n_region_actions; i++) {
        size_t count = group_size(items, lane->next);
        draft->region_action = message->region_actions[i];
        encode_group(draft, multi, items, count);
        items += count;
    }
    return draft->arena->failed ? sk_no_memory(err) : sk_buf_check(&draft->cells, err);
}

/* Sends the lane's next request, if it has one, and returns whether it did. */
static bool send_next(sk_multi *multi, sk_lane *lane, bool posted)
{
    sk_hbase_session *session = multi->session;
    Skpb__MultiRequest message = SKPB__MULTI_REQUEST__INIT;
    sk_draft draft = {.arena = &session->scratch};
    sk_error error;
    if (has_failed(multi) || !load_lane(lane, &session->link)) return false;

    sk_status status = encode(&message, &draft, multi, lane, &error);
    if (!status) {
        sk_request request =
            sk_region_request(session, (*lane->first)->region, "Multi", &message.base);
        request.cells = sk_buf_slice(&draft.cells);
        request.send_by = lane->send_by;
        if (posted)
            sk_link_post(&session->link, &request);
        else
            status = sk_call_start(&lane->call, &session->link, &request, &error);
    }
    if (status) note_failure(multi, *lane->first, &error);
    sk_buf_free(&draft.cells);
    return !status;
}

/* ---- Answers --------------------------------------------------------------------------------- */

static void fail_items(sk_multi *multi, sk_item **items, size_t count, const sk_fault *fault)
{
    for (size_t i = 0; i < count; i++) {
        if (items[i]->settled) continue;
        sk_region_cache_doubt(&multi->session->store->regions, items[i]->region, fault->remedy);
        if (multi->ops->fail) multi->ops->fail(items[i], fault);
    }
    if (fault->remedy != SK_REPEAT) multi->needs_pause = true;
    note_failure(multi, items[0], &fault->error);
}

static sk_status succeed(sk_multi *multi, sk_item *item, bool held, sk_slice cells, sk_error *err)
{
    SK_TRY(multi->ops->succeed(item, held, cells, multi->context, err));
    item->settled = true;
    return SIDEKEY_OK;
}

static sk_status absorb_exception(sk_multi *multi, sk_item **items, size_t count,
                                  const Skpb__NamedBytes *thrown, sk_fault_scope scope,
                                  sk_error *err)
{
    sk_exception exception = {thrown->name, sk_pb_slice(thrown->value), .scope = scope};
    sk_fault fault;
    sk_fault_from_exception(&fault, &exception, items[0]->region->server);
    if (fault.row_changed && count == 1) return succeed(multi, items[0], false, (sk_slice){0}, err);
    fail_items(multi, items, count, &fault);
    return SIDEKEY_OK;
}

static sk_status malformed(const sk_multi *multi, const sk_item *item, sk_error *err)
{
    return sk_pb_failure(err, &multi->session->scratch, item->region->server);
}

/* Each action has one result, in any order. Their cells follow the order of the results. */
static sk_status absorb_actions(sk_multi *multi, sk_item **items, size_t count,
                                const Skpb__RegionActionResult *group, sk_slice *block,
                                sk_error *err)
{
    sk_fault_scope scope = count == 1 ? SK_LONE_ACTION : SK_SINGLE_ACTION;
    bool *answered = sk_arena_new(&multi->session->scratch, bool, count);
    if (!answered || group->n_results != count) return malformed(multi, items[0], err);
    for (size_t i = 0; i < count; i++) {
        const Skpb__ActionResult *result = group->results[i];
        sk_slice cells;
        if (result->index >= count || answered[result->index])
            return malformed(multi, items[0], err);
        answered[result->index] = true;
        if (result->exception)
            SK_TRY(
                absorb_exception(multi, &items[result->index], 1, result->exception, scope, err));
        else if (result->row && sk_take_cells(&cells, block, (size_t)result->row->cell_count))
            SK_TRY(succeed(multi, items[result->index], true, cells, err));
        else
            return malformed(multi, items[0], err);
    }
    return SIDEKEY_OK;
}

static sk_status absorb_group(sk_multi *multi, sk_item **items, size_t count,
                              const Skpb__RegionActionResult *group, sk_slice *block, sk_error *err)
{
    if (group->exception)
        return absorb_exception(multi, items, count, group->exception, SK_REGION_ACTION, err);
    if (!items[0]->alone) return absorb_actions(multi, items, count, group, block, err);
    if (!group->has_processed)
        return sk_fail(err, SIDEKEY_IO, "%s runs an HBase older than 2.4, which ignores conditions",
                       items[0]->region->server);
    return succeed(multi, items[0], group->processed, (sk_slice){0}, err);
}

static sk_status absorb(sk_multi *multi, const sk_lane *lane, sk_error *err)
{
    sk_arena *scratch = &multi->session->scratch;
    sk_item **items = lane->first;
    sk_slice block = lane->call->cells;
    sk_arena_reset(scratch);
    const Skpb__MultiResponse *response =
        sk_pb_unpack(&skpb__multi_response__descriptor, lane->call->message, scratch);
    if (!response || response->n_region_results != group_count(lane))
        return malformed(multi, items[0], err);
    for (size_t i = 0; i < response->n_region_results; i++) {
        size_t count = group_size(items, lane->next);
        SK_TRY(absorb_group(multi, items, count, response->region_results[i], &block, err));
        items += count;
    }
    return SIDEKEY_OK;
}

/* Returns whether the lane's server took the call. */
static bool conclude(sk_multi *multi, sk_lane *lane)
{
    sk_call *call = lane->call;
    sk_error error;
    bool failed = call->failed;
    if (!failed && absorb(multi, lane, &error)) {
        sk_fault_from_error(&call->fault, &error, true);
        failed = true;
    }
    if (failed) fail_items(multi, lane->first, (size_t)(lane->next - lane->first), &call->fault);
    sk_call_release(call, NULL);
    lane->call = NULL;
    return !failed;
}

/* ---- Rounds ---------------------------------------------------------------------------------- */

static void start_round(sk_multi *multi, uint64_t deadline)
{
    route(multi, deadline);
    for (size_t i = 0; i < multi->lane_count; i++)
        send_next(multi, &multi->lanes[i], false);
}

static void await_round(sk_multi *multi, uint64_t deadline)
{
    sk_link *link = &multi->session->link;
    for (bool busy = true; busy;) {
        bool in_time = sk_may_wait(multi->session, deadline), progressed = false;
        busy = false;
        for (sk_lane *lane = multi->lanes; lane < multi->lanes + multi->lane_count; lane++) {
            if (lane->call && !in_time) sk_call_wait(lane->call, link, 0);
            if (lane->call && sk_call_is_done(lane->call)) {
                if (conclude(multi, lane) && in_time) send_next(multi, lane, false);
                progressed = true;
            }
            busy |= lane->call != NULL;
        }
        if (busy && !progressed) sk_link_drive(link, deadline);
    }
}

static sk_status report(sk_multi *multi, sk_error *err)
{
    if (!multi->failure.status) {
        sk_error_set(&multi->failure, SIDEKEY_UNAVAILABLE, "its servers were too slow");
        multi->failed_table = multi->items[0]->table;
    }
    *err = multi->failure;
    return sk_table_failure(multi->session->store, multi->failed_table, err->status, err);
}

sk_status sk_multi_start(sk_multi *multi, uint64_t deadline, sk_error *err)
{
    start_round(multi, deadline);
    return has_failed(multi) ? report(multi, err) : SIDEKEY_OK;
}

sk_status sk_multi_finish(sk_multi *multi, uint64_t deadline, sk_error *err)
{
    sk_retry retry = {deadline};
    for (;;) {
        await_round(multi, deadline);
        end_round(multi);
        if (has_failed(multi)) return report(multi, err);
        if (!multi->count) return SIDEKEY_OK;
        if (multi->needs_pause ? sk_retry_pause(&retry, multi->session, &multi->failure) != 0
                               : !sk_ms_until(deadline))
            return report(multi, err);
        start_round(multi, deadline);
    }
}

void sk_multi_post(sk_multi *multi)
{
    route(multi, sk_steady_ms() + POST_LOOKUP_MS);
    for (bool sent = true; sent;) {
        sent = false;
        for (size_t i = 0; i < multi->lane_count; i++)
            sent |= send_next(multi, &multi->lanes[i], true);
    }
}

void sk_multi_free(sk_multi *multi)
{
    end_round(multi);
}
