/* What the client does and reports when a server misbehaves in ways that a real one seldom does on
 * demand. */
#include <sys/socket.h>

#include "server.h"
#include "store/hbase/timing.h"
#include "store/stream.h"
#include "support/scan_all.h"
#include "tests.h"

enum { TIMEOUT_MS = 4000 };

static const uint8_t letters[] = "dxy";
static const sk_cell_name cells[] = {{{letters, 1}, {letters + 1, 1}},
                                     {{letters, 1}, {letters + 2, 1}}};
static const sk_stored_table table = {"t", 0, cells, SK_COUNT(cells)};

typedef struct stage {
    server server;
    sk_store *store;
    sk_session *session;
    sk_error err;
} stage;

static sk_status open_port(stage *s, const char *scheme, unsigned port, uint64_t timeout_ms)
{
    char address[64];
    snprintf(address, sizeof address, "hbase+%s://127.0.0.1:%u", scheme, port);
    return sk_hbase_open(&s->store, address, &(sidekey_options){.timeout_ms = timeout_ms}, &s->err);
}

static void begin(stage *s, const step *script)
{
    server_start(&s->server);
    s->server.script = script;
    if (open_port(s, "rpc", s->server.port, TIMEOUT_MS) ||
        sk_session_begin(&s->session, s->store, SK_WRITE, &s->err))
        fail_msg("%s", s->err.message);
}

static void close_store(stage *s)
{
    sk_session_end(s->session);
    s->store->ops->close(s->store);
}

/* The script must have been followed to its end, and no further. */
static void end(stage *s, const step *script)
{
    size_t steps = 0;
    while (script[steps].kind != END)
        steps++;
    assert_int_equal(s->session->requests, steps);
    close_store(s);
    server_stop(&s->server);
    close(s->server.listener);
}

static sk_status write_row(sk_write_outcome *outcome, stage *s, bool checked, uint64_t send_by)
{
    sk_check absent = {0, true};
    sk_mutation row = {sk_slice_str("k"), sk_slice_str("\3v"), .check = checked ? &absent : NULL};
    sk_status status = sk_mutate(s->session, &(sk_write){&table, &row, 1, send_by}, 1, &s->err);
    *outcome = row.outcome;
    return status;
}

static void outcomes_claim_only_what_is_proven(void **state)
{
    static const struct {
        bool checked;
        sk_status status;
        sk_write_outcome outcome;
        step script[5];
    } cases[] = {
        {true,
         SIDEKEY_OK,
         SK_APPLIED,
         {{THROW_FOR_CALL, "a.CallQueueTooBigException"},
          {THROW_FOR_REGION, "a.RegionMovedException"},
          {THROW_FOR_REGION, "a.RegionTooBusyException"},
          {APPLY}}},
        {true, SIDEKEY_OK, SK_MAYBE_APPLIED, {{HANG_UP}}},
        {true, SIDEKEY_OK, SK_MAYBE_APPLIED, {{STAY_SILENT}}},
        {true, SIDEKEY_OK, SK_MAYBE_APPLIED, {{THROW_FOR_REGION, "a.DamagedWALException"}}},
        {true, SIDEKEY_OUTCOME_UNKNOWN, SK_MAYBE_APPLIED, {{SEND_GARBAGE}}},
        {true, SIDEKEY_IO, SK_NOT_APPLIED, {{THROW_FOR_REGION, "a.AccessDeniedException"}}},
        {false, SIDEKEY_OK, SK_APPLIED, {{HANG_UP}, {STAY_SILENT}, {APPLY}}},
        {false,
         SIDEKEY_IO,
         SK_NOT_APPLIED,
         {{THROW_FOR_REGION, "a.NotServingRegionException"},
          {THROW_FOR_ACTION, "a.AccessDeniedException"}}},
        {false,
         SIDEKEY_OUTCOME_UNKNOWN,
         SK_MAYBE_APPLIED,
         {{THROW_FOR_ACTION, "a.NotServingRegionException"},
          {THROW_FOR_ACTION, "a.AccessDeniedException"}}},
        {false,
         SIDEKEY_OK,
         SK_APPLIED,
         {{THROW_FOR_ACTION, "a.MultiActionResultTooLarge"}, {APPLY}}},
    };
    (void)state;
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        stage s;
        sk_write_outcome outcome;
        begin(&s, cases[i].script);
        sk_status status = write_row(&outcome, &s, cases[i].checked, 0);
        if (status != cases[i].status || outcome != cases[i].outcome)
            fail_msg("case %zu gave status %d and outcome %d", i, status, outcome);
        end(&s, cases[i].script);
    }
}

static void a_note_is_repeated_only_where_that_is_safe(void **state)
{
    static const sk_stored_table stamped = {"t", 0, cells, SK_COUNT(cells), {letters, 1}};
    static const char sanity[] = "a.FailedSanityCheckException",
                      changed[] = "sidekey: the row changed";
    static const struct {
        const char *note, *cells;
        sk_status status;
        sk_write_outcome outcome;
        step script[3];
        const char *complaint;
    } cases[] = {
        {"W", "\3v", SIDEKEY_OK, SK_CONDITION_FAILED, {{THROW_FOR_ACTION, sanity, changed}}},
        {"W", "\3v\1", SIDEKEY_OK, SK_CONDITION_FAILED, {{THROW_FOR_REGION, sanity, changed}}},
        {"W", "\3v", SIDEKEY_OK, SK_MAYBE_APPLIED, {{HANG_UP}}},
        {"R", "", SIDEKEY_OK, SK_APPLIED, {{HANG_UP}, {APPLY}}},
        {"W",
         "\3v",
         SIDEKEY_OK,
         SK_APPLIED,
         {{THROW_FOR_ACTION, "a.RegionTooBusyException", "sidekey: slow"}, {APPLY}}},
        {"W",
         "\3v",
         SIDEKEY_IO,
         SK_NOT_APPLIED,
         {{THROW_FOR_ACTION, "a.DoNotRetryIOException", "sidekey: gone"}},
         "sidekey: gone"},
        {"W",
         "\3v\1",
         SIDEKEY_INVALID,
         SK_NOT_APPLIED,
         {{THROW_FOR_REGION, "a.NoSuchColumnFamilyException",
           "Column family .sidekey does not exist"}},
         "sidekey upgrade"},
    };
    (void)state;
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        stage s;
        sk_mutation row = {sk_slice_str("k"), sk_slice_str(cases[i].cells),
                           .note = sk_slice_str(cases[i].note)};
        begin(&s, cases[i].script);
        sk_status status = sk_mutate(s.session, &(sk_write){&stamped, &row, 1}, 1, &s.err);
        if (status != cases[i].status || row.outcome != cases[i].outcome)
            fail_msg("case %zu gave status %d and outcome %d", i, status, row.outcome);
        if (status) assert_failure(&s.err, status, cases[i].complaint);
        end(&s, cases[i].script);
    }
}

static void a_write_that_never_left_is_not_applied(void **state)
{
    static const step script[] = {{APPLY}, {HANG_UP}, {END}};
    stage s;
    sk_write_outcome outcome;
    (void)state;
    begin(&s, script);
    assert_int_equal(write_row(&outcome, &s, true, 0), SIDEKEY_OK);
    assert_int_equal(write_row(&outcome, &s, true, 0), SIDEKEY_OK);
    server_stop(&s.server);

    assert_int_equal(write_row(&outcome, &s, true, sk_steady_ms() + 100), SIDEKEY_OK);
    assert_int_equal(outcome, SK_NOT_APPLIED);
    assert_int_equal(write_row(&outcome, &s, true, 0), SIDEKEY_UNAVAILABLE);
    assert_int_equal(outcome, SK_NOT_APPLIED);
    assert_failure(&s.err, SIDEKEY_UNAVAILABLE, "table t was unavailable for 4000 ms");
    assert_failure(&s.err, SIDEKEY_UNAVAILABLE, "Connection refused");
    close_store(&s);
    close(s.server.listener);
}

static void expect_row(stage *s, sk_stream *stream, const char *packed)
{
    const sk_row *row = NULL;
    if (sk_stream_next(&row, stream, &s->err)) fail_msg("%s", s->err.message);
    assert_true(packed ? row && sk_slice_equal(row->cells, sk_slice_str(packed)) : !row);
}

static void scans_rejoin_rows_and_resume_after_whole_ones(void **state)
{
    static const step script[] = {
        {ROWS, ""}, /* a heartbeat */
        {ROWS_CUT_SHORT, "ax"},
        {ROWS, ""},
        {ROWS_CUT_SHORT, "aybx"},
        {ROWS_CUT_SHORT, "cx"}, /* so b had no more */
        {THROW_FOR_CALL, "a.UnknownScannerException"},
        {STAY_SILENT},
        {ROWS_CUT_SHORT, "cxcydx"},
        {LAST_ROWS, ""},
        {END},
    };
    stage s;
    sk_stream stream = {0};
    (void)state;
    begin(&s, script);
    assert_int_equal(scan_all(&stream.reader, s.session, &table, &s.err), SIDEKEY_OK);
    expect_row(&s, &stream, "\4ax\4ay");
    expect_row(&s, &stream, "\4bx");
    expect_row(&s, &stream, "\4cx\4cy");
    assert_int_equal(s.server.resumed_after, 'b');
    expect_row(&s, &stream, "\4dx");
    expect_row(&s, &stream, NULL);
    sk_reader_close(stream.reader);
    end(&s, script);
}

static void an_abandoned_scanner_is_closed_on_its_server(void **state)
{
    static const step script[] = {{ROWS, "ax"}, {ROWS, "bx"}, {APPLY}, {END}};
    stage s;
    sk_stream stream = {0};
    sk_write_outcome outcome;
    (void)state;
    begin(&s, script);
    assert_int_equal(scan_all(&stream.reader, s.session, &table, &s.err), SIDEKEY_OK);
    expect_row(&s, &stream, "\4ax");
    sk_reader_close(stream.reader);
    assert_int_equal(write_row(&outcome, &s, false, 0), SIDEKEY_OK);
    end(&s, script);
    assert_int_equal(s.server.scanners_closed, 1);
}

static void expect_no_cluster(unsigned port, const char *cause)
{
    static const char *const schemes[] = {"zk", "rpc"};
    for (size_t i = 0; i < SK_COUNT(schemes); i++) {
        stage s;
        assert_int_equal(open_port(&s, schemes[i], port, 300), SIDEKEY_UNAVAILABLE);
        assert_failure(&s.err, SIDEKEY_UNAVAILABLE, cause);
    }
}

static void opening_names_what_is_wrong_with_a_port(void **state)
{
    unsigned port;
    int listener = bind_loopback(&port);
    (void)state;
    expect_no_cluster(port, "Connection refused");
    /* Nothing accepts, so the queue takes two connections and then ignores the rest. */
    assert_int_equal(listen(listener, 1), 0);
    expect_no_cluster(port, "did not answer within");
    expect_no_cluster(port, "it is unreachable");
    close(listener);
}

int test_conduct(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outcomes_claim_only_what_is_proven),
        cmocka_unit_test(a_note_is_repeated_only_where_that_is_safe),
        cmocka_unit_test(a_write_that_never_left_is_not_applied),
        cmocka_unit_test(scans_rejoin_rows_and_resume_after_whole_ones),
        cmocka_unit_test(an_abandoned_scanner_is_closed_on_its_server),
        cmocka_unit_test(opening_names_what_is_wrong_with_a_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
