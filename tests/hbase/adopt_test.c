/* Inspecting, adopting and indexing tables that HBase's Java client wrote, through the public API.
 * That client also reads back how the index tables were laid out. */
#include "cluster/cluster.h"
#include "support/fixture.h"

/* All tests share one namespace, and the table `big` in it. */
static java_client client;
static char space[32];

static int set_up(void **state)
{
    fixture_setup_on_hbase(state);
    const char *name = strstr(((fixture *)*state)->store, "namespace=") + strlen("namespace=");
    snprintf(space, sizeof space, "%.*s", (int)strcspn(name, "&"), name);
    java_open(&client);
    java(&client, "create %s:big compression=GZ splits=r000004000,r000009000", space);
    java(&client, "fill %s:big 12000 groups=5", space);
    return 0;
}

static int tear_down(void **state)
{
    int result = fixture_teardown(state);
    java(&client, "drop_namespace %s", space);
    java_close(&client);
    return result;
}

/* The proposal lives in f->text. */
static const char *inspect(fixture *f, const char *table, uint64_t rows)
{
    char *statement;
    must(f, sidekey_inspect(&statement, f->db, table, rows, &f->err));
    sk_buf_clear(&f->text);
    sk_buf_add_str(&f->text, statement);
    free(statement);
    return sk_buf_str(&f->text);
}

static const char *adopt(fixture *f, const char *table)
{
    const char *proposal = inspect(f, table, 0);
    must(f, sidekey_exec(f->db, proposal, &f->err));
    return proposal;
}

/* ---- Inspecting ------------------------------------------------------------------------------ */

static void adopts_what_java_wrote(void **state)
{
    fixture *f = *state;
    java(&client, "create %s:orders families=info,pay splits=u2", space);
    for (int i = 0; i < 40; i++) {
        long long ms = 1772352000000 + i * 1000LL;
        java(&client,
             "put %s:orders u%d_%04d info:name=张\\x20'%d info:zip=00%d info:age=int:%d "
             "info:paid=boolean:%s info:ratio=double:%d.37 info:created=long:%lld "
             "info:day=date(yyyyMMddHHmmss,UTC):%lld info:visits=text(long):%d "
             "info:stock=phoenix(INTEGER):%d pay:amount=decimal:%d.50 pay:name=Visa",
             space, i % 4, i, i, 100 + i, i - 3, i % 2 ? "true" : "false", i, ms, ms, i * 11, i, i);
    }
    assert_contains(adopt(f, "orders"), "from the table's 40 rows, in 2 regions");
    assert_rows(f,
                "SELECT key_1, key_2, name, zip, age, paid, ratio, created, day, visits, stock, "
                "amount, pay_name FROM orders WHERE row_key = 'u3_0007'",
                "u3|7|张 '7|00107|4|1|7.37|2026-03-01 08:00:07|2026-03-01 08:00:07|77|7|7.50|Visa");
    assert_int_equal(verify_clean(f, "orders").bad_values, 0);

    /* What Sidekey then writes, its stamps included, changes no guess. */
    run_sql(f, "INSERT INTO orders (key_1, key_2, age) VALUES ('u9', 41, 30);"
               "DELETE FROM orders WHERE key_1 = 'u0' AND key_2 = 0");
    assert_contains(java(&client, "get %s:orders u9_0041 info:age=int", space), " 30\n");
    const char *proposal = inspect(f, "orders", 0);
    assert_contains(proposal, "from the table's 40 rows");
    assert_null(strstr(proposal, "_sk"));
}

static void samples_every_region(void **state)
{
    fixture *f = *state;
    java(&client, "put %s:big r000006000 d:odd=x", space);
    java(&client, "put %s:big r000011999 d:last=x", space);
    const char *proposal = inspect(f, "big", 0);
    char *rest;
    assert_in_range(strtol(proposal + strlen("-- Guessed from a sample of "), &rest, 10), 1500,
                    2000);
    assert_contains(rest, " rows, in 3 regions");
    assert_contains(proposal, "\"last\" TEXT");
    assert_contains(proposal, "\"n\" BIGINT");
    assert_contains(inspect(f, "big", 1), "a sample of 1 row,");
    assert_contains(inspect(f, "big", 100000), "\"odd\" TEXT");
}

static void adopts_an_empty_table(void **state)
{
    fixture *f = *state;
    java(&client, "create %s:empty-one families=a,b", space);
    assert_contains(adopt(f, "empty-one"), "No rows were found");
    assert_rows(f, "SELECT count(*) FROM empty_one", "0");
}

static void assert_not_inspected(fixture *f, const char *table, uint64_t rows,
                                 sidekey_status status, const char *part)
{
    char *statement;
    assert_int_equal(sidekey_inspect(&statement, f->db, table, rows, &f->err), status);
    assert_null(statement);
    assert_contains(f->err.message, part);
}

static void says_what_it_cannot_inspect(void **state)
{
    assert_not_inspected(*state, "absent", 0, SIDEKEY_NOT_FOUND, "absent");
    assert_not_inspected(*state, NULL, 0, SIDEKEY_INVALID, "no table was named");
    assert_not_inspected(*state, "big", UINT64_MAX, SIDEKEY_LIMIT, "at most 1000000 rows");

    void *embedded;
    fixture_setup_embedded(&embedded);
    assert_not_inspected(embedded, "big", 0, SIDEKEY_INVALID, "inspect needs HBase");
    fixture_teardown(&embedded);
}

/* ---- Tuning ---------------------------------------------------------------------------------- */

/* Runs a command of the Java client on an index's table. */
static const char *ask_about(const char *command, const char *index)
{
    char part[32], table[128];
    snprintf(part, sizeof part, "_%s_", index);
    const char *tables = java(&client, "tables %s", space), *name = strstr(tables, part);
    assert_non_null(name);
    while (name > tables && name[-1] != '\n')
        name--;
    snprintf(table, sizeof table, "%.*s", (int)strcspn(name, "\n"), name);
    return java(&client, "%s %s", command, table);
}

/* Where the index's regions start, in hexadecimal. It lives in f->text. */
static const char *starts_of(fixture *f, const char *index)
{
    sk_buf_clear(&f->text);
    for (const char *line = ask_about("regions", index); *line; line = strchr(line, '\n') + 1)
        sk_buf_add(&f->text, sk_slice_of(line, strcspn(line, " ") + 1));
    return sk_buf_str(&f->text);
}

static void lays_indexes_out_from_a_sample(void **state)
{
    fixture *f = *state;
    run_sql(f,
            "CREATE TABLE big (k TEXT PRIMARY KEY, n BIGINT, g TEXT, tail TEXT AS (substr(k, -3)));"
            "CREATE INDEX few ON big (g); CREATE INDEX many ON big (tail)");
    assert_contains(sk_buf_str(&f->notices), "few: 2 buckets by row key (g has few values)");
    assert_string_equal(starts_of(f, "few"), "- 01 ");
    const char *settings = ask_about("describe", "few");
    assert_contains(settings, "DATA_BLOCK_ENCODING ROW_INDEX_V1\n");
    assert_contains(settings, "COMPRESSION GZ\n");
    assert_contains(settings, "MEMSTORE_FLUSHSIZE 67108864\n");
    assert_rows(f, "SELECT count(*) FROM big WHERE g = 'g3'", "2400");

    /* The tails run evenly from 000 to 999, and their keys are 01 and then those digits. */
    assert_contains(sk_buf_str(&f->notices), "many: no salt (tail spreads writes), 4 regions");
    const char *start = starts_of(f, "many");
    for (int quartile = 250; quartile < 1000; quartile += 250) {
        start = strstr(start + 1, " 013");
        assert_non_null(start);
        assert_in_range(start[strlen(" 013")] - '0', (quartile - 100) / 100,
                        (quartile + 100) / 100);
    }
    assert_rows(f, "SELECT count(*) FROM big WHERE tail BETWEEN '200' AND '799'", "7200");
}

static void keeps_what_the_user_chose(void **state)
{
    fixture *f = *state;
    run_sql(f, "CREATE TABLE own (k INT PRIMARY KEY, at TIMESTAMP) WITH (block_encoding = prefix, "
               "compression = gz, memstore = '8MB'); INSERT INTO own VALUES (1, '2026-03-01');"
               "CREATE INDEX small ON own (at);"
               "CREATE INDEX chosen ON own (at) WITH (buckets = 6, salt = 'column', regions = 3, "
               "block_encoding = 'fast_diff', compression = 'none', memstore = '5MB')");
    const char *settings = java(&client, "describe %s:own", space);
    assert_contains(settings, "DATA_BLOCK_ENCODING PREFIX\n");
    assert_contains(settings, "COMPRESSION GZ\n");
    assert_contains(settings, "MEMSTORE_FLUSHSIZE 8388608\n");
    assert_string_equal(starts_of(f, "small"), "- ");

    assert_string_equal(starts_of(f, "chosen"), "- 02 04 ");
    settings = ask_about("describe", "chosen");
    assert_contains(settings, "DATA_BLOCK_ENCODING FAST_DIFF\n");
    assert_contains(settings, "COMPRESSION NONE\n");
    assert_contains(settings, "MEMSTORE_FLUSHSIZE 5242880\n");

    run_sql(f, "ALTER INDEX chosen SET (compression = gz, memstore = '1GB')");
    settings = ask_about("describe", "chosen");
    assert_contains(settings, "DATA_BLOCK_ENCODING FAST_DIFF\n");
    assert_contains(settings, "COMPRESSION GZ\n");
    assert_contains(settings, "MEMSTORE_FLUSHSIZE 1073741824\n");
    verify_clean(f, "own");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adopts_what_java_wrote),
        cmocka_unit_test(samples_every_region),
        cmocka_unit_test(adopts_an_empty_table),
        cmocka_unit_test(says_what_it_cannot_inspect),
        cmocka_unit_test(lays_indexes_out_from_a_sample),
        cmocka_unit_test(keeps_what_the_user_chose),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
