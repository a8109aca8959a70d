/* verify, why and repair, on damage that is staged below the API. */
#include "support/tamper.h"

static int setup(void **state)
{
    fixture_setup(state);
    fixture *f = *state;
    run_sql(f, "CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT, w TEXT, n INT);"
               "CREATE INDEX i ON t (v DESC) INCLUDE (w) WITH (buckets = 4);"
               "CREATE INDEX few ON t (w) WHERE n = 1;"
               "INSERT INTO t (k, v, w) VALUES ('fine', 'a', 'x'), ('lost', 'a', 'x'),"
               " ('moved', 'a', 'x'), ('outdated', 'a', 'x'), ('unsettled', 'a', 'x')");
    settle(f, "t");
    tamper_entries(f, "i", "lost", REMOVE_ENTRY);
    tamper_entries(f, "i", "unsettled", MAKE_PENDING);
    tamper_cell(f, "t", "moved", "v", sk_slice_str("b"));
    tamper_cell(f, "t", "outdated", "w", sk_slice_str("y"));
    tamper_cell(f, "t", "fine", "n", sk_slice_str("\xff"));
    return 0;
}

static void list_finding(void *text, const sidekey_finding *finding)
{
    sk_buf_printf(text, "%s %s %s: %s\n", sidekey_verdict_name(finding->verdict), finding->subject,
                  finding->key, finding->detail);
}

static void verify_names_each_fault_and_repairs_it(void **state)
{
    fixture *f = *state;
    sidekey_report report;
    sidekey_verify_options options = {
        .size = sizeof options, .found = list_finding, .context = &f->text};
    must(f, sidekey_verify(&report, f->db, "t", &options, &f->err));
    const char *found = sk_buf_str(&f->text);
    assert_contains(found, "missing i lost: v = 'a', covering w = 'x'\n");
    assert_contains(found, "missing i moved: v = 'b'");
    assert_contains(found, "orphan i moved: v = 'a'");
    assert_contains(
        found,
        "stale i outdated: v = 'a', covering w = 'x'; the row has v = 'a', covering w = 'y'");
    assert_contains(found, "bad value n fine: '\\xFF' (1 bytes) is no INT");
    assert_int_equal(report.missing + report.orphans + report.stale, 4);
    assert_int_equal(report.pending, 1);
    assert_int_equal(report.repaired, 0);

    options.repair = true;
    must(f, sidekey_verify(&report, f->db, "t", &options, &f->err));
    assert_int_equal(report.repaired, 4);
    assert_int_equal(verify_clean(f, "t").pending, 0);
    assert_rows(f, "SELECT k, w FROM t WHERE v = 'a' ORDER BY k",
                "fine|x\nlost|x\noutdated|y\nunsettled|x");
}

static sidekey_report verify_part(fixture *f, int64_t since, double sample)
{
    sidekey_report report;
    sidekey_verify_options options = {.size = sizeof options, .since = since, .sample = sample};
    must(f, sidekey_verify(&report, f->db, "t", &options, &f->err));
    return report;
}

static void a_partial_verify_checks_its_share(void **state)
{
    fixture *f = *state;
    sidekey_report report = verify_part(f, 2, 0.999999);
    assert_int_equal(report.rows, 5);
    assert_int_equal(report.missing, 2);
    assert_int_equal(report.orphans, 1);
    assert_int_equal(report.stale, 1);
    assert_int_equal(report.pending, 1);

    run_sql(f, "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 995)"
               " INSERT INTO t (k, v) SELECT i, i FROM s");
    assert_in_range(verify_part(f, 0, 0.2).rows, 100, 300);
    /* Only HBase knows when a row was written. */
    assert_int_equal(verify_part(f, INT64_MAX / 2, 0).rows, f->on_hbase ? 0 : 1000);
}

static const char *why(fixture *f, const char *key, bool exists, bool clean)
{
    sidekey_diagnosis *diagnosis;
    must(f, sidekey_why(&diagnosis, f->db, "t", key, &f->err));
    assert_int_equal(diagnosis->exists, exists);
    assert_int_equal(diagnosis->clean, clean);
    assert_int_equal(diagnosis->column_count, exists ? 4 : 0);
    sk_buf_clear(&f->text);
    for (size_t i = 0; i < diagnosis->finding_count; i++)
        list_finding(&f->text, &diagnosis->findings[i]);
    sidekey_diagnosis_free(diagnosis);
    return sk_buf_str(&f->text);
}

static void why_gives_a_verdict_per_index(void **state)
{
    fixture *f = *state;
    assert_contains(why(f, "fine", true, true), "sound i fine");
    assert_contains(why(f, "fine", true, true), "bad value n");
    assert_contains(why(f, "\\x66ine", true, true), "excluded few");
    assert_contains(why(f, "moved", true, false), "orphan i moved: v = 'a'");
    assert_contains(why(f, "moved", true, false), "missing i moved: v = 'b'");
    assert_contains(why(f, "unsettled", true, true), "pending i");
    assert_contains(why(f, "absent", false, true), "there is no such row");
}

static void a_rebuild_starts_from_the_rows(void **state)
{
    fixture *f = *state;
    must(f, sidekey_build(f->db, "I", &f->err));
    assert_int_equal(verify_clean(f, "t").entries, 5);
    assert_int_equal(sidekey_build(f->db, "none", &f->err), SIDEKEY_NOT_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(verify_names_each_fault_and_repairs_it, setup,
                                        fixture_teardown),
        cmocka_unit_test_setup_teardown(a_partial_verify_checks_its_share, setup, fixture_teardown),
        cmocka_unit_test_setup_teardown(why_gives_a_verdict_per_index, setup, fixture_teardown),
        cmocka_unit_test_setup_teardown(a_rebuild_starts_from_the_rows, setup, fixture_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
