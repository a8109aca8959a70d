/* A scan that expects few rows opens, reads and closes a server's scanner in one request, and asks
 * for more, in growing batches, only when its caller reads on. Any other keeps the scanner open,
 * with the next batch on its way while the caller has this one. */
#include "store/hbase/scanner.h"

#include <stdlib.h>

#include "store/hbase/leg.h"

enum {
    SESSION_BYTES = 8 << 20, /* which its scanners' batches share, within the next two limits */
    LEAST_BATCH_BYTES = 64 << 10,
    MOST_BATCH_BYTES = 2 << 20,
    MOST_BATCH_ROWS = 1 << 16,
    MOST_JOINED_ROWS = 1024, /* the limit in bytes does not count what is joined */
    GROWTH = 4,
    MOST_GROWN_ROWS = 4096, /* past this, a small scan turns into a long one */
    MOST_FALSE_STARTS = 3,
    CLOSE_PATIENCE_MS = 5000,
};

struct sk_scanner {
    sk_hbase_session *session;
    sk_scanner_spec spec;
    sk_course course;

    size_t batch;    /* the rows that a small scan is now after; 0 in a long one */
    size_t lacking;  /* how many of those are still to come */
    bool keeps_open; /* its scanners outlive a request */
    size_t row_bytes;
    unsigned false_starts; /* scanners opened since the position last moved */

    sk_region *region; /* of the leg under way */
    sk_leg leg;
    bool is_open; /* the server has a scanner for it: */
    uint64_t id, sequence;
    sk_call *call; /* under way, or done but not yet looked at */
    size_t asked;  /* rows */

    sk_buf partial; /* the start of a row */
    /* What the caller has points into one of these. */
    sk_call *answer;
    sk_buf joined;
};

/* ---- Closing --------------------------------------------------------------------------------- */

static void post_close(sk_link *link, const char *server, uint64_t id)
{
    Skpb__ScanRequest message = SKPB__SCAN_REQUEST__INIT;
    SK_PB_SET(&message, scanner_id, id);
    SK_PB_SET(&message, close, true);
    sk_request request = {server, "ClientService", "Scan", &message.base,
                          .patience_ms = CLOSE_PATIENCE_MS};
    sk_link_post(link, &request);
}

static bool has_more(const Skpb__ScanResponse *response)
{
    return response->more_in_region && (response->more || !response->has_more);
}

/* A scanner cannot be closed while it serves a request, and until then may not have an id. */
static void close_after_answer(sk_link *link, const sk_call *call)
{
    sk_arena arena = {0};
    const Skpb__ScanResponse *response =
        sk_pb_unpack(&skpb__scan_response__descriptor, call->message, &arena);
    if (response && has_more(response)) post_close(link, call->server, response->scanner_id);
    sk_arena_free(&arena);
}

static void end_leg(sk_scanner *scanner)
{
    sk_link *link = &scanner->session->link;
    sk_call *call = scanner->call;
    if (!call && scanner->is_open) post_close(link, scanner->region->server, scanner->id);
    if (call && scanner->keeps_open && sk_call_is_done(call) && !call->failed)
        close_after_answer(link, call);
    sk_call_release(call, scanner->keeps_open ? close_after_answer : NULL);
    sk_region_release(scanner->region);
    sk_buf_free(&scanner->partial);
    scanner->call = NULL;
    scanner->region = NULL;
    scanner->is_open = false;
}

static void drop_answer(sk_scanner *scanner)
{
    sk_call_release(scanner->answer, NULL);
    scanner->answer = NULL;
    sk_buf_free(&scanner->joined);
}

void sk_scanner_close(sk_scanner *scanner)
{
    if (!scanner) return;
    end_leg(scanner);
    drop_answer(scanner);
    sk_buf_free(&scanner->course.position);
    scanner->session->scanners--;
    free(scanner);
}

/* ---- Asking ---------------------------------------------------------------------------------- */

static size_t batch_bytes(const sk_scanner *scanner)
{
    size_t share = SESSION_BYTES / scanner->session->scanners;
    return SK_MAX(LEAST_BATCH_BYTES, SK_MIN(share, MOST_BATCH_BYTES));
}

/* A scanner's limit in bytes is fixed when it opens, so a share that has shrunk is kept by rows. */
static size_t batch_rows(const sk_scanner *scanner)
{
    size_t rows = scanner->batch ? scanner->lacking : MOST_BATCH_ROWS;
    if (scanner->row_bytes) rows = SK_MIN(rows, batch_bytes(scanner) / scanner->row_bytes + 1);
    return SK_MIN(rows, scanner->spec.scan.join ? MOST_JOINED_ROWS : MOST_BATCH_ROWS);
}

static sk_status send_request(sk_scanner *scanner, Skpb__ScanRequest *message, sk_error *err)
{
    sk_hbase_session *session = scanner->session;
    scanner->asked = batch_rows(scanner);
    SK_PB_SET(message, rows, (uint32_t)scanner->asked);
    SK_PB_SET(message, close, !scanner->keeps_open);
    SK_PB_SET(message, sequence, scanner->sequence++);
    SK_PB_SET(message, takes_partials, true);
    SK_PB_SET(message, takes_heartbeats, true);
    sk_request request = sk_region_request(session, scanner->region, "Scan", &message->base);
    return sk_call_start(&scanner->call, &session->link, &request, err);
}

static sk_status continue_leg(sk_scanner *scanner, sk_error *err)
{
    Skpb__ScanRequest message = SKPB__SCAN_REQUEST__INIT;
    SK_PB_SET(&message, scanner_id, scanner->id);
    return send_request(scanner, &message, err);
}

/* Takes over the region. */
static sk_status begin_leg(sk_scanner *scanner, sk_region *region, sk_error *err)
{
    const sk_scanner_spec *spec = &scanner->spec;
    sk_arena *scratch = &scanner->session->scratch;
    Skpb__RegionSpecifier where = SKPB__REGION_SPECIFIER__INIT;
    Skpb__TimeRange times = SKPB__TIME_RANGE__INIT;
    Skpb__Scan scan = SKPB__SCAN__INIT;
    Skpb__ScanRequest message = SKPB__SCAN_REQUEST__INIT;

    end_leg(scanner);
    scanner->region = region;
    scanner->leg = sk_course_leg(&scanner->course, region->range);
    scanner->sequence = 0;
    sk_arena_reset(scratch);
    sk_leg_describe(&scan, &scanner->leg, &spec->scan, scratch);
    if (scratch->failed) return sk_no_memory(err);

    scan.columns = spec->selection.columns;
    scan.n_columns = spec->selection.count;
    scan.attributes = spec->selection.attribute;
    scan.n_attributes = scan.attributes != NULL;
    SK_PB_SET(&scan, max_bytes, batch_bytes(scanner));
    if (spec->scan.bulk) SK_PB_SET(&scan, cache_blocks, false);
    /* Otherwise the server opens the files anew, as streams, once it has read a few blocks. */
    if (!spec->scan.bulk || scanner->batch)
        SK_PB_SET(&scan, read_type, SKPB__SCAN__READ_TYPE__PREAD);
    SK_PB_SET(&times, from, (uint64_t)spec->scan.since);
    if (spec->scan.since > 0) scan.time_range = &times;
    where.type = SKPB__REGION_SPECIFIER__TYPE__NAME;
    where.value = sk_pb_bytes(region->name);
    message.region = &where;
    message.scan = &scan;
    return send_request(scanner, &message, err);
}

/* Sends the next request, unless the scan is over. A deadline of 0 allows no lookup. */
static sk_status ask(sk_scanner *scanner, uint64_t deadline, sk_error *err)
{
    sk_spot spot = {scanner->spec.table};
    if (scanner->is_open) return continue_leg(scanner, err);
    if (!sk_course_next(&spot, &scanner->course)) return SIDEKEY_OK;
    sk_region *region = sk_region_cache_find(&scanner->session->store->regions, &spot);
    if (!region && deadline) SK_TRY(sk_locate(&region, scanner->session, &spot, deadline, err));
    return region ? begin_leg(scanner, region, err) : SIDEKEY_OK;
}

/* The caller wants more rows than it expected to. */
static void grow(sk_scanner *scanner)
{
    scanner->batch = scanner->batch <= MOST_GROWN_ROWS / GROWTH ? scanner->batch * GROWTH : 0;
    scanner->lacking = scanner->batch;
    if (!scanner->batch) scanner->keeps_open = true;
}

/* ---- Answers --------------------------------------------------------------------------------- */

typedef struct rows_seen {
    size_t count;
    sk_slice last_key, last_cells;
} rows_seen;

/* Returns false if the block is malformed. */
static bool look_over(rows_seen *seen, sk_slice block)
{
    *seen = (rows_seen){0};
    while (sk_take_row(&seen->last_key, &seen->last_cells, &block))
        seen->count++;
    return !block.size;
}

static bool continues_partial(const sk_scanner *scanner, sk_slice key)
{
    sk_slice partial = sk_buf_slice(&scanner->partial);
    sk_raw_cell first;
    return sk_take_cell(&first, &partial) && sk_slice_equal(first.row, key);
}

/* Makes *cells whole rows, by adding the partial one from before, and if `cut` by holding back the
 * last. */
static sk_status rejoin(sk_slice *cells, sk_scanner *scanner, const rows_seen *seen, bool cut,
                        sk_error *err)
{
    sk_slice tail = cut ? seen->last_cells : (sk_slice){0};
    bool unfinished = cut && (!seen->count || continues_partial(scanner, seen->last_key));
    cells->size -= tail.size;
    if (scanner->partial.size && !unfinished) {
        scanner->joined = scanner->partial;
        scanner->partial = (sk_buf){0};
        sk_buf_add(&scanner->joined, *cells);
        SK_TRY(sk_buf_check(&scanner->joined, err));
        *cells = sk_buf_slice(&scanner->joined);
    }
    if (scanner->partial.size + tail.size > SK_MAX_FRAME)
        return sk_fail(err, SIDEKEY_LIMIT, "a row holds over %d MiB", SK_MAX_FRAME >> 20);
    if (tail.size) sk_buf_add(&scanner->partial, tail);
    return sk_buf_check(&scanner->partial, err);
}

static void advance(sk_scanner *scanner, const rows_seen *whole, size_t bytes, bool more)
{
    if (whole->count) scanner->row_bytes = bytes / whole->count;
    scanner->lacking -= SK_MIN(scanner->lacking, whole->count);
    if (whole->count || !more) scanner->false_starts = 0;
    if (!more)
        sk_course_pass_leg(&scanner->course, &scanner->leg);
    else if (whole->count)
        sk_course_pass_row(&scanner->course, whole->last_key);

    scanner->is_open = more && scanner->keeps_open;
    /* A limit in bytes or in time cut the answer short, and might cut a new scanner's as early. */
    if (more && whole->count < scanner->asked) scanner->keeps_open = true;
}

static sk_status accept_answer(sk_slice *cells, sk_scanner *scanner, sk_error *err)
{
    const sk_call *call = scanner->answer;
    sk_arena *scratch = &scanner->session->scratch;
    rows_seen seen;
    sk_arena_reset(scratch);
    const Skpb__ScanResponse *response =
        sk_pb_unpack(&skpb__scan_response__descriptor, call->message, scratch);
    if (!response || !look_over(&seen, call->cells))
        return sk_pb_failure(err, scratch, call->server);
    if (!response->has_more_in_region)
        return sk_fail(err, SIDEKEY_UNAVAILABLE, "%s closed a scanner early", call->server);
    if (!scanner->is_open) {
        scanner->id = response->scanner_id;
        scanner->false_starts++;
    }

    bool more = has_more(response);
    bool cut = more && (!response->n_partial || response->partial[response->n_partial - 1]);
    *cells = call->cells;
    if (cut || scanner->partial.size) {
        SK_TRY(rejoin(cells, scanner, &seen, cut, err));
        look_over(&seen, *cells);
    }
    advance(scanner, &seen, cells->size, more);
    return sk_buf_check(&scanner->course.position, err);
}

static sk_status receive(sk_slice *cells, sk_scanner *scanner, uint64_t deadline, sk_error *err)
{
    sk_call *call = scanner->call;
    while (!sk_call_is_done(call) && sk_may_wait(scanner->session, deadline))
        sk_link_drive(&scanner->session->link, deadline);
    sk_call_wait(call, &scanner->session->link, 0);
    drop_answer(scanner);
    scanner->answer = call;
    scanner->call = NULL;
    if (!call->failed) return accept_answer(cells, scanner, err);

    sk_region_cache_doubt(&scanner->session->store->regions, scanner->region, call->fault.remedy);
    /* Unless the request was turned away unread, its scanner is gone or out of reach. */
    if (!call->fault.unapplied || call->fault.remedy != SK_BACK_OFF) scanner->is_open = false;
    return sk_fault_report(&call->fault, err);
}

/* ---- The interface --------------------------------------------------------------------------- */

static uint64_t next_deadline(const sk_scanner *scanner)
{
    uint64_t fixed = scanner->spec.deadline;
    return fixed ? fixed : sk_hbase_deadline(&scanner->session->store->base);
}

bool sk_scanner_has_paused(const sk_scanner *scanner)
{
    return scanner->batch && !scanner->lacking;
}

bool sk_scanner_add_position(sk_buf *out, sk_scanner *scanner)
{
    sk_spot spot = {0};
    if (!sk_course_next(&spot, &scanner->course)) return false;
    sk_buf_add(out, spot.key);
    if (scanner->course.after) sk_buf_add_byte(out, 0);
    return true;
}

sk_status sk_scanner_next(sk_slice *cells, sk_scanner *scanner, sk_error *err)
{
    sk_retry retry = {next_deadline(scanner)};
    drop_answer(scanner);
    for (*cells = (sk_slice){0}; !cells->size;) {
        if (sk_scanner_has_paused(scanner)) grow(scanner);
        sk_status status = scanner->call ? SIDEKEY_OK : ask(scanner, retry.deadline, err);
        if (!status && !scanner->call) return SIDEKEY_OK;
        if (!status) status = receive(cells, scanner, retry.deadline, err);
        if (status) {
            *cells = (sk_slice){0};
            end_leg(scanner);
            SK_TRY(sk_retry_pause(&retry, scanner->session, err));
        } else if (scanner->false_starts <= MOST_FALSE_STARTS) {
            /* An answer without rows is progress too, unless it is made over and over. */
            retry.deadline = next_deadline(scanner);
        }
    }
    return sk_scanner_has_paused(scanner) ? SIDEKEY_OK : ask(scanner, 0, err);
}

sk_status sk_scanner_open(sk_scanner **out, sk_hbase_session *session, const sk_scanner_spec *spec,
                          sk_error *err)
{
    sk_scanner *scanner = *out = malloc(sizeof *scanner);
    if (!scanner) return sk_no_memory(err);
    *scanner = (sk_scanner){.session = session,
                            .spec = *spec,
                            .course = {&scanner->spec.scan},
                            .batch = spec->scan.expected,
                            .lacking = spec->scan.expected,
                            .keeps_open = !spec->scan.expected};
    session->scanners++;

    sk_retry retry = {next_deadline(scanner)};
    sk_status status = ask(scanner, retry.deadline, err);
    while (status && !sk_retry_pause(&retry, session, err))
        status = ask(scanner, retry.deadline, err);
    if (!status) return SIDEKEY_OK;
    sk_scanner_close(scanner);
    *out = NULL;
    return status;
}
