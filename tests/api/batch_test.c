/* Batches of the C API: their actions, their refusals, and commits too large for a transaction. */
#include <stdio.h>
#include <stdlib.h>

#include "support/fixture.h"

static sidekey_batch *open_batch(fixture *f)
{
    const char *columns[] = {"k", "v"};
    sidekey_batch *batch;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, v INT, w INT); CREATE INDEX i ON t (v);"
               "INSERT INTO t VALUES ('old', 1, 1)");
    must(f, sidekey_batch_open(&batch, f->db, "t", columns, 2, &f->err));
    return batch;
}

static void add(fixture *f, sidekey_batch *batch, sidekey_action action, const char *key, int value,
                uint64_t tag)
{
    sidekey_value values[] = {sidekey_text(key), sidekey_integer(value)};
    must(f, sidekey_batch_add(batch, action, values, tag, &f->err));
}

static void each_action_on_a_row_and_on_none(void **state)
{
    static const struct {
        sidekey_action action;
        const char *rows; /* NULL if the commit is refused */
    } CASES[] = {
        {SIDEKEY_INSERT, NULL},
        {SIDEKEY_ENSURE, NULL},
        {SIDEKEY_IGNORE, "new|2|NULL\nold|1|1"},
        {SIDEKEY_REPLACE, "new|2|NULL\nold|2|NULL"},
        {SIDEKEY_UPSERT, "new|2|NULL\nold|2|1"},
        {SIDEKEY_UPDATE, "old|2|1"},
        {SIDEKEY_DELETE, ""},
    };
    fixture *f = *state;
    sidekey_batch *batch = open_batch(f);
    for (size_t i = 0; i < SK_COUNT(CASES); i++) {
        run_sql(f, "DELETE FROM t; INSERT INTO t VALUES ('old', 1, 1)");
        add(f, batch, CASES[i].action, "old", 2, 0);
        add(f, batch, CASES[i].action, "new", 2, 0);
        assert_int_equal(sidekey_batch_commit(NULL, batch, SIDEKEY_APPLY_NONE, &f->err),
                         CASES[i].rows ? SIDEKEY_OK : SIDEKEY_EXISTS);
        assert_rows(f, "SELECT * FROM t WHERE v > 0 ORDER BY k",
                    CASES[i].rows ? CASES[i].rows : "old|1|1");
    }
    sidekey_batch_close(batch);
}

static void changes_before_a_refusal_can_be_kept(void **state)
{
    fixture *f = *state;
    sidekey_batch *batch = open_batch(f);
    add(f, batch, SIDEKEY_ENSURE, "z", 1, 1);
    add(f, batch, SIDEKEY_ENSURE, "z", 1, 2);
    add(f, batch, SIDEKEY_ENSURE, "z", 2, 3);
    add(f, batch, SIDEKEY_ENSURE, "a", 1, 4);
    add(f, batch, SIDEKEY_ENSURE, "old", 9, 5);
    sidekey_outcome outcome;
    assert_int_equal(sidekey_batch_commit(&outcome, batch, SIDEKEY_APPLY_EARLIER, &f->err),
                     SIDEKEY_EXISTS);
    assert_contains(f->err.message, "key 'z' already exists, with other values");
    assert_true(outcome.refused);
    assert_int_equal(outcome.refused_tag, 3);
    assert_int_equal(outcome.applied, 1);
    assert_int_equal(outcome.skipped, 1);
    assert_rows(f, "SELECT k FROM t", "old\nz");
    sidekey_batch_close(batch);
}

static void many_changes_to_one_row_fold_in_order(void **state)
{
    fixture *f = *state;
    sidekey_batch *batch = open_batch(f);
    for (int i = 1; i <= 5000; i++)
        add(f, batch, i % 7 ? SIDEKEY_UPSERT : SIDEKEY_DELETE, "old", i, 0);
    must(f, sidekey_batch_commit(NULL, batch, SIDEKEY_APPLY_NONE, &f->err));
    assert_rows(f, "SELECT * FROM t WHERE v > 0", "old|5000|NULL");
    settle(f, "t");
    assert_int_equal(verify_clean(f, "t").entries, 1);
    sidekey_batch_close(batch);
}

static void limits_are_refused_at_once(void **state)
{
    enum { TOO_LONG = 11 << 20 };
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k BLOB PRIMARY KEY, v BLOB); CREATE INDEX i ON t (v) INCLUDE (k);"
               "CREATE INDEX j ON t (k) INCLUDE (v)");
    sidekey_batch *batch;
    must(f, sidekey_batch_open(&batch, f->db, "t", NULL, 0, &f->err));
    char *zeros = calloc(1, TOO_LONG);
    const size_t sizes[][2] = {{32001, 1}, {0, 1}, {1, TOO_LONG}, {32000, 10000000}};
    for (size_t i = 0; i < SK_COUNT(sizes); i++) {
        sidekey_value values[] = {sidekey_blob(zeros, sizes[i][0]),
                                  sidekey_blob(zeros, sizes[i][1])};
        assert_int_equal(!sidekey_batch_add(batch, SIDEKEY_INSERT, values, 0, &f->err), i == 3);
    }
    free(zeros);
    must(f, sidekey_batch_commit(NULL, batch, SIDEKEY_APPLY_NONE, &f->err));
    sidekey_batch_close(batch);
    assert_rows(f, "SELECT length(k), length(v) FROM t WHERE v > x'00'", "32000|10000000");
    assert_int_equal(verify_clean(f, "t").entries, 2);
}

/* ---- A commit of several transactions, on the embedded store -----------------------------------
 */

enum { ROWS = 40000, PADDING = 3000 };

typedef struct watcher {
    fixture *f;
    uint64_t stop_at_percent;
    int looks;
} watcher;

/* Looks at the table from outside now and then, and in the end cancels the commit. */
static bool watch(void *context, const sidekey_progress *progress)
{
    watcher *self = context;
    if (!strstr(progress->task, "writing")) return true;
    uint64_t percent = 100 * progress->done / progress->total;
    if (percent >= (uint64_t)self->looks * 10) {
        self->looks++;
        assert_rows(self->f,
                    "SELECT (SELECT count(*) || '/' || total(v) FROM t WHERE v >= 0) ="
                    " (SELECT count(*) || '/' || total(v) FROM t WHERE +v >= 0 AND +w IS NULL)",
                    "1");
    }
    return percent < self->stop_at_percent;
}

static uint64_t write_large(fixture *f, int value, uint64_t stop_at_percent)
{
    watcher seen = {f, stop_at_percent, 0};
    sidekey_options options = {.size = sizeof options, .progress = watch, .context = &seen};
    sidekey_db *db;
    sidekey_batch *batch;
    const char *columns[] = {"k", "v", "padding"};
    must(f, sidekey_open(&db, f->store, &options, &f->err));
    must(f, sidekey_batch_open(&batch, db, "t", columns, 3, &f->err));
    char padding[PADDING];
    memset(padding, 'a' + value, sizeof padding);
    for (int i = 0; i < ROWS; i++) {
        sidekey_value values[] = {sidekey_integer(i * 7919 % ROWS), sidekey_integer(value),
                                  sidekey_text_n(padding, sizeof padding)};
        must(f, sidekey_batch_add(batch, SIDEKEY_REPLACE, values, 0, &f->err));
    }
    sidekey_outcome outcome;
    assert_int_equal(sidekey_batch_commit(&outcome, batch, SIDEKEY_APPLY_NONE, &f->err),
                     stop_at_percent > 100 ? SIDEKEY_OK : SIDEKEY_CANCELLED);
    sidekey_batch_close(batch);
    sidekey_close(db);
    assert_true(seen.looks > 3);
    return outcome.applied;
}

static void readers_are_exact_throughout_a_large_commit(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k INT PRIMARY KEY, v INT, w INT, padding TEXT);"
               "CREATE INDEX i ON t (v)");
    assert_int_equal(write_large(f, 1, 101), ROWS);
    assert_int_equal(verify_clean(f, "t").pending, 0);

    uint64_t applied = write_large(f, 2, 70);
    assert_in_range(applied, 1, ROWS - 1);
    assert_int_equal(strtol(run_sql(f, "SELECT count(*) FROM t WHERE v = 2"), NULL, 10), applied);
    assert_int_equal(verify_clean(f, "t").pending, 2 * ROWS);

    sidekey_report report;
    sidekey_verify_options repair = {.size = sizeof repair, .repair = true};
    must(f, sidekey_verify(&report, f->db, "t", &repair, &f->err));
    report = verify_clean(f, "t");
    assert_int_equal(report.pending, 0);
    assert_int_equal(report.entries, ROWS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_action_on_a_row_and_on_none),
        FIXTURE_TEST(changes_before_a_refusal_can_be_kept),
        FIXTURE_TEST(many_changes_to_one_row_fold_in_order),
        FIXTURE_TEST(limits_are_refused_at_once),
        cmocka_unit_test_setup_teardown(readers_are_exact_throughout_a_large_commit,
                                        fixture_setup_embedded, fixture_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
