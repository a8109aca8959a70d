/* Reads and writes while regions move and split, and servers hang and die. */
#include <pthread.h>
#include <stdatomic.h>

#include "harness.h"

void scans_resume_across_moves_and_splits(void **state)
{
    enum { ROWS = 12000, STEP = ROWS / 4 };
    harness *h = *state;
    client *own = &h->own;
    sk_stored_table table = create_table(h, "long", "");
    sk_key_range all = {0};
    sk_stream streams[2] = {0};
    java(&h->java, "fill %s:long %d pad=1000", h->space, ROWS);
    for (int reverse = 0; reverse < 2; reverse++) {
        sk_scan scan = {&table, &all, 1, reverse};
        must(own,
             own->session->ops->scan(&streams[reverse].reader, own->session, &scan, &own->err));
    }
    for (int i = 0; i < ROWS; i++) {
        if (i == 1) java(&h->java, "move %s:long", h->space);
        if (i == STEP) java(&h->java, "split %s:long r%09d", h->space, 2 * STEP);
        for (int reverse = 0; reverse < 2; reverse++) {
            const sk_row *row = next_row(own, &streams[reverse]);
            assert_slice(row->key, text(h, "r%09d", reverse ? ROWS - 1 - i : i));
        }
    }
    assert_int_equal(drain(own, streams[0].reader) + drain(own, streams[1].reader), 0);
}

/* ---- Under load ------------------------------------------------------------------------------ */

enum { WORKERS = 6, COUNTERS = 4 };

/* Raises counters of its own, one in each region, by conditional writes. An outcome that was not
 * true shows as a counter with a value that it cannot have. */
typedef struct worker {
    client own;
    const sk_stored_table *table;
    const atomic_bool *stop;
    uint8_t keys[COUNTERS][2];
    uint64_t counts[COUNTERS];
    bool in_doubt[COUNTERS]; /* it may be, or become, one higher */
    atomic_uint rounds;
    atomic_bool failed;
    pthread_t thread;
} worker;

static sk_status raise_counters(worker *self)
{
    sk_mutation rows[COUNTERS];
    sk_check checks[COUNTERS];
    uint8_t before[COUNTERS][8], after[COUNTERS][9];
    for (size_t i = 0; i < COUNTERS; i++) {
        sk_store_be(before[i], 8, self->counts[i]);
        after[i][0] = 8 + SK_CELL_SET;
        sk_store_be(after[i] + 1, 8, self->counts[i] + 1);
        checks[i] = (sk_check){0, !self->counts[i], {before[i], 8}};
        rows[i] = (sk_mutation){{self->keys[i], 2},
                                {after[i], 9},
                                .check = &checks[i],
                                .version = (int64_t)self->counts[i] + 1};
    }
    SK_TRY(write_rows(&self->own, self->table, rows, COUNTERS));
    for (size_t i = 0; i < COUNTERS; i++) {
        sk_write_outcome outcome = rows[i].outcome;
        if (outcome == SK_NOT_APPLIED || (outcome == SK_CONDITION_FAILED && !self->in_doubt[i]))
            return sk_fail(&self->own.err, SIDEKEY_CORRUPT, "a write's outcome is %d", outcome);
        self->in_doubt[i] = outcome == SK_MAYBE_APPLIED;
        self->counts[i] += !self->in_doubt[i];
    }
    return SIDEKEY_OK;
}

static sk_status compare_counters(worker *self, sk_stream *stream)
{
    for (size_t i = 0; i < COUNTERS; i++) {
        const sk_row *row;
        SK_TRY(sk_stream_answer(&row, stream, &self->own.err));
        uint64_t found = row->cells.size == 9 ? sk_load_be(row->cells.data + 1, 8) : 0;
        if (found != self->counts[i] && found != self->counts[i] + self->in_doubt[i])
            return sk_fail(&self->own.err, SIDEKEY_CORRUPT, "a counter is %llu instead of %llu",
                           (unsigned long long)found, (unsigned long long)self->counts[i]);
    }
    return SIDEKEY_OK;
}

static sk_status check_counters(worker *self)
{
    sk_session *session = self->own.session;
    sk_slice keys[COUNTERS];
    sk_stream stream = {0};
    for (size_t i = 0; i < COUNTERS; i++)
        keys[i] = sk_slice_of(self->keys[i], 2);
    sk_get get = {self->table, keys, COUNTERS};
    SK_TRY(session->ops->get(&stream.reader, session, &get, &self->own.err));
    sk_status status = compare_counters(self, &stream);
    sk_reader_close(stream.reader);
    return status;
}

static void *work(void *argument)
{
    worker *self = argument;
    for (; !*self->stop && !self->failed; self->rounds++) {
        self->failed =
            sk_session_begin(&self->own.session, self->own.store, SK_WRITE, &self->own.err) ||
            raise_counters(self) || check_counters(self);
        sk_session_end(self->own.session);
        self->own.store->ops->cluster->sleep(self->own.store, 5);
    }
    return NULL;
}

/* Waits until each has done a whole round, or has failed. */
static void await_progress(harness *h, worker *workers)
{
    for (worker *each = workers; each < workers + WORKERS; each++)
        for (unsigned goal = each->rounds + 2; each->rounds < goal && !each->failed;)
            h->ops->sleep(h->own.store, 10);
}

void threads_lose_nothing_when_servers_fail(void **state)
{
    harness *h = *state;
    sk_stored_table table = create_table(h, "counters", "splits=b,c,d");
    worker workers[WORKERS];
    atomic_bool stop = false;
    client shared, hasty;
    connect_to(&shared, h, NULL, 180000);
    connect_to(&hasty, h, NULL, 2000);
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (worker){{shared.store}, &table, &stop};
        for (int j = 0; j < COUNTERS; j++)
            sk_store_be(workers[i].keys[j], 2, (uint64_t)('a' + j) << 8 | (uint64_t)('0' + i));
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    await_progress(h, workers);
    java(&h->java, "move %s:counters", h->space);
    java(&h->java, "split %s:counters b3", h->space);
    await_progress(h, workers);

    /* Servers that hang leave the outcome unknown. */
    sk_mutation row = {sk_slice_str("z"), packed(h, "x")};
    must(&hasty, write_rows(&hasty, &table, &row, 1));
    cluster_node("pause", "rs1");
    cluster_node("pause", "rs2");
    sk_status hung = write_rows(&hasty, &table, &row, 1);
    cluster_node("resume", "rs1");
    cluster_node("resume", "rs2");
    await_progress(h, workers);

    cluster_node("kill", "rs1");
    cluster_node("up", "rs1");
    await_progress(h, workers);
    stop = true;
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (int i = 0; i < WORKERS; i++)
        must(&workers[i].own, workers[i].failed);
    assert_int_equal(hung, SIDEKEY_OUTCOME_UNKNOWN);
    assert_int_equal(row.outcome, SK_MAYBE_APPLIED);
    assert_failure(&hasty.err, hung, "did not answer");
    disconnect(&hasty);
    disconnect(&shared);
}
