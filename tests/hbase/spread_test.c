/* Builds and verifies through a fleet of this process, which takes the liberties that fleet.h
 * allows: its parts get blocks from different runs of an input, and writes come between the stages.
 */
#include "cluster/cluster.h"
#include "index/fleet.h"
#include "index/share.h"
#include "support/fixture.h"

enum { ROWS = 3000 };

typedef struct fleet {
    sk_fleet base;
    fixture *f;
    const char *meanwhile; /* SQL that runs once, before the first part does */
    sk_buf results;
    unsigned jobs;
} fleet;

static java_client client;
static char space[32];

static bool always(void *context)
{
    (void)context;
    return true;
}

static sk_status open_share(sk_share **share, fleet *self, const sk_fleet_job *job, sk_error *err)
{
    sidekey_db *db;
    must(self->f, sidekey_open(&db, self->f->store, NULL, &self->f->err));
    return sk_share_open(share, db, job->orders, always, NULL, err);
}

/* Runs every input, and keeps the blocks for one part. */
static sk_status gather(sk_buf *blocks, fleet *self, const sk_fleet_job *job, size_t wanted,
                        sk_error *err)
{
    for (size_t i = 0, part; i < job->input_count; i++) {
        sk_share *share;
        SK_TRY(open_share(&share, self, job, err));
        must(self->f, sk_share_map(share, job->inputs[i], &self->f->err));
        for (sk_slice block = {.size = 1}; block.size;) {
            must(self->f, sk_share_next(&block, &part, share, &self->f->err));
            if (block.size && part == wanted) sk_buf_add_sized(blocks, block);
        }
        sk_share_close(share);
    }
    return SIDEKEY_OK;
}

static sk_status reduce(fleet *self, const sk_fleet_job *job, sk_slice blocks, sk_error *err)
{
    sk_share *share;
    sk_slice bytes;
    SK_TRY(open_share(&share, self, job, err));
    while (sk_take_sized(&bytes, &blocks))
        must(self->f, sk_share_take(share, bytes, &self->f->err));
    must(self->f, sk_share_reduce(&bytes, share, &self->f->err));
    sk_buf_add(&self->results, bytes);
    sk_share_close(share);
    return SIDEKEY_OK;
}

static sk_status start(sk_fleet *base, const sk_fleet_job *job, sk_error *err)
{
    fleet *self = (fleet *)base;
    sk_status status = SIDEKEY_OK;
    self->jobs++;
    for (size_t part = 0; !status && part < job->part_count; part++) {
        sk_buf blocks = {0};
        status = gather(&blocks, self, job, part, err);
        if (self->meanwhile) run_sql(self->f, "%s", self->meanwhile);
        self->meanwhile = NULL;
        if (!status) status = reduce(self, job, sk_buf_slice(&blocks), err);
        sk_buf_free(&blocks);
    }
    if (status) sk_buf_free(&self->results);
    return status;
}

static sk_status await(bool *done, sk_buf *results, sk_fleet *base, sk_error *err)
{
    fleet *self = (fleet *)base;
    *done = true;
    sk_buf_add(results, sk_buf_slice(&self->results));
    sk_buf_free(&self->results);
    return sk_buf_check(results, err);
}

/* A db that has the fleet. */
static sidekey_db *open_with(fleet *self, fixture *f, const char *meanwhile)
{
    sidekey_db *db;
    *self = (fleet){{start, await}, f, meanwhile};
    must(f, sidekey_open(&db, f->store, NULL, &f->err));
    db->fleet = &self->base;
    return db;
}

static void a_build_loses_to_the_writes_between_its_stages(void **state)
{
    fixture *f = *state;
    fleet workers;
    sidekey_db *db = open_with(&workers, f,
                               "UPDATE t SET g = 'g4' WHERE k = 'r000000000';"
                               "UPDATE t SET n = -1 WHERE k = 'r000000005';"
                               "DELETE FROM t WHERE k = 'r000000010'");
    must(f, sidekey_exec(db, "CREATE INDEX by_g ON t (g) INCLUDE (n) WITH (regions = 2)", &f->err));
    sidekey_close(db);
    assert_int_equal(workers.jobs, 2);
    assert_plan(f, "SELECT n FROM t WHERE g = 'g0'", "index by_g");
    assert_rows(f, "SELECT n FROM t WHERE g = 'g0' ORDER BY k LIMIT 2", "-1\n15");
    assert_rows(f, "SELECT min(n), count(*) FROM t WHERE g = 'g4'", "0|601");
    assert_int_equal(verify_clean(f, "t").entries, ROWS - 1);
}

static void count_finding(void *context, const sidekey_finding *finding)
{
    assert_string_equal(finding->subject, "by_g");
    ((unsigned *)context)[*finding->key != 0]++;
}

static void a_verify_counts_each_fault_once_and_repairs_it(void **state)
{
    fixture *f = *state;
    fleet workers;
    unsigned found[2] = {0}; /* without a key, and with one */
    sidekey_report report;
    sidekey_verify_options options = {sizeof options, true, count_finding, found};
    java(&client, "put %s:t r000000021 d:n=long:-21", space);
    java(&client, "delete %s:t r000002000", space);
    java(&client, "fill %s:t 200 first=%d groups=5", space, ROWS);
    sidekey_db *db = open_with(&workers, f, "UPDATE t SET g = 'g1' WHERE n BETWEEN 1500 AND 1520");
    must(f, sidekey_verify(&report, db, "t", &options, &f->err));
    sidekey_close(db);
    assert_int_equal(workers.jobs, 1);
    assert_int_equal(report.rows, ROWS + 198);
    assert_int_equal(report.missing, 200);
    assert_int_equal(report.orphans, 1);
    assert_int_equal(report.stale, 1);
    assert_int_equal(report.repaired, 202);
    assert_int_equal(found[0] + found[1], 202);
    assert_int_equal(found[1], 2 * 20 + 2); /* of the missing ones, the first few in each part */
    verify_clean(f, "t");
}

static void a_job_fails_once_its_index_is_gone(void **state)
{
    fixture *f = *state;
    fleet workers;
    sidekey_db *db = open_with(&workers, f, "DROP INDEX by_g");
    assert_int_equal(sidekey_build(db, "by_g", &f->err), SIDEKEY_UNAVAILABLE);
    assert_contains(f->err.message, "the indexes of table t changed meanwhile");
    sidekey_close(db);
}

static int create_table(void **state)
{
    fixture_setup_on_hbase(state);
    sscanf(strstr(((fixture *)*state)->store, "namespace="), "namespace=%31[^&]", space);
    java_open(&client);
    java(&client, "create %s:t splits=r000001000", space);
    java(&client, "fill %s:t %d groups=5", space, ROWS);
    run_sql(*state, "CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT, g TEXT)");
    return 0;
}

static int drop_table(void **state)
{
    java(&client, "drop_namespace %s", space);
    java_close(&client);
    return fixture_teardown(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_loses_to_the_writes_between_its_stages),
        cmocka_unit_test(a_verify_counts_each_fault_once_and_repairs_it),
        cmocka_unit_test(a_job_fails_once_its_index_is_gone),
    };
    return cmocka_run_group_tests(tests, create_table, drop_table);
}
