/* What the API tests share: a fresh store for each test, and SQL that must succeed or fail.
 *
 * The store is an embedded one, unless $SIDEKEY_TEST_STORE is "hbase": then it is a new namespace
 * on the cluster at $SIDEKEY_TEST_HBASE. Its indexes are in `client` mode, unless $SIDEKEY_TEST_JAR
 * names the coprocessor's jar, which is then installed into the folder $SIDEKEY_TEST_CLUSTER. */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buf.h"

typedef struct fixture {
    char store[512];
    bool on_hbase, coprocessed;
    sidekey_db *db;
    sidekey_sql *sql;
    sidekey_error err;
    sk_buf text;    /* the last result */
    sk_buf notices; /* one per line */
} fixture;

/* cmocka's setup and teardown: *state is a fixture. */
int fixture_setup(void **state);
int fixture_setup_embedded(void **state);
int fixture_setup_on_hbase(void **state);
int fixture_teardown(void **state);
#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

/* Fails the test, with the message in f->err, unless the call succeeds. */
#define must(f, call) ((call) ? give_up(f, #call, __FILE__, __LINE__) : (void)0)
_Noreturn void give_up(const fixture *f, const char *call, const char *file, int line);

/* Runs statements, and leaves their rows in f->text: values joined by "|", rows by "\n", NULL as
 * NULL and blobs as x'00ff'. On failure the error is in f->err. */
sidekey_status try_sql(fixture *f, const char *statements);

/* Likewise for statements that must succeed. The rows live until the next call. */
const char *run_sql(fixture *f, const char *format, ...) SK_PRINTF(2, 3);

#define assert_rows(f, statements, rows) assert_string_equal(run_sql(f, "%s", statements), rows)
#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)
void assert_contains_at(const char *text, const char *part, const char *file, int line);

/* The statement's EXPLAIN has `part` in it. */
#define assert_plan(f, statement, part) assert_contains(run_sql(f, "EXPLAIN %s", statement), part)

/* The statements fail, with `part` in the message. */
#define assert_fails(f, statements, part)                                                          \
    assert_contains(try_sql(f, statements) ? (f)->err.message : "(no failure)", part)

/* Leaves the table no pending entries, as writes to HBase do for a moment. */
void settle(fixture *f, const char *table);

/* Verifies a table, fails the test on any fault, and returns the report. */
sidekey_report verify_clean(fixture *f, const char *table);

#endif
