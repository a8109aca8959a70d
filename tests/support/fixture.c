#include "support/fixture.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

void give_up(const fixture *f, const char *call, const char *file, int line)
{
    print_error("%s: %s\n", call, f->err.message);
    _fail(file, line);
    abort(); /* not reached, but cmocka does not declare that */
}

static void note(void *context, const char *message)
{
    sk_buf_printf(&((fixture *)context)->notices, "%s\n", message);
}

static void name_store(fixture *f)
{
    if (!f->on_hbase) {
        const char *temporary = getenv("TMPDIR");
        snprintf(f->store, sizeof f->store, "%s/sidekey-test-XXXXXX",
                 temporary ? temporary : "/tmp");
        assert_non_null(mkdtemp(f->store));
        return;
    }
    const char *cluster = getenv("SIDEKEY_TEST_HBASE");
    if (!cluster) fail_msg("set SIDEKEY_TEST_HBASE, or run this under: tests/cluster/cluster with");
    snprintf(f->store, sizeof f->store, "%s?namespace=api_%08x%s&lease_ms=200", cluster,
             arc4random(), f->coprocessed ? "" : "&maintenance=client");
}

/* A missing jar aborts servers, so it goes into the cluster's folder, which outlives the tables. */
static void install(fixture *f)
{
    char folder[PATH_MAX], to[PATH_MAX + 32];
    const char *cluster = getenv("SIDEKEY_TEST_CLUSTER");
    assert_true(cluster && realpath(cluster, folder));
    snprintf(to, sizeof to, "file://%s/coprocessor", folder);
    sidekey_install_options options = {sizeof options, getenv("SIDEKEY_TEST_JAR"), to};
    must(f, sidekey_install(f->db, &options, &f->err));
}

static int open_store(void **state, bool on_hbase)
{
    fixture *f = *state = calloc(1, sizeof *f);
    assert_non_null(f);
    f->on_hbase = on_hbase;
    f->coprocessed = on_hbase && getenv("SIDEKEY_TEST_JAR");
    name_store(f);
    sidekey_options options = {.size = sizeof options, .notice = note, .context = f};
    must(f, sidekey_open(&f->db, f->store, &options, &f->err));
    if (f->coprocessed) install(f);
    must(f, sidekey_sql_open(&f->sql, f->db, &f->err));
    return 0;
}

int fixture_setup(void **state)
{
    const char *kind = getenv("SIDEKEY_TEST_STORE");
    return open_store(state, kind && strcmp(kind, "hbase") == 0);
}

int fixture_setup_embedded(void **state)
{
    return open_store(state, false);
}

int fixture_setup_on_hbase(void **state)
{
    return open_store(state, true);
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int fixture_teardown(void **state)
{
    fixture *f = *state;
    sidekey_sql_close(f->sql);
    sidekey_close(f->db);
    int result = f->on_hbase ? 0 : nftw(f->store, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    sk_buf_free(&f->text);
    sk_buf_free(&f->notices);
    free(f);
    return result;
}

static void add_value(sk_buf *out, const sidekey_value *value)
{
    char buffer[SIDEKEY_FORMAT_SIZE];
    if (value->kind != SIDEKEY_BLOB) {
        sk_buf_add(out, value->kind ? sidekey_format(buffer, value) : sk_slice_str("NULL"));
        return;
    }
    sk_buf_add_str(out, "x'");
    for (size_t i = 0; i < value->as.bytes.size; i++)
        sk_buf_printf(out, "%02x", value->as.bytes.data[i]);
    sk_buf_add_byte(out, '\'');
}

sidekey_status try_sql(fixture *f, const char *statements)
{
    sidekey_status status = SIDEKEY_OK;
    size_t rows = 0;
    sk_buf_clear(&f->text);
    while (!status && *statements) {
        sidekey_stmt *stmt;
        status = sidekey_prepare(&stmt, &statements, f->sql, statements, &f->err);
        if (!stmt) break;
        const sidekey_result_column *columns;
        size_t count = sidekey_columns(&columns, stmt);
        const sidekey_value *row;
        while (!(status = sidekey_step(&row, stmt, &f->err)) && row) {
            if (rows++) sk_buf_add_byte(&f->text, '\n');
            for (size_t i = 0; i < count; i++) {
                if (i) sk_buf_add_byte(&f->text, '|');
                add_value(&f->text, &row[i]);
            }
        }
        sidekey_stmt_close(stmt);
    }
    return status;
}

const char *run_sql(fixture *f, const char *format, ...)
{
    char *statements;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&statements, format, arguments);
    va_end(arguments);
    assert_true(size >= 0);
    sidekey_status status = try_sql(f, statements);
    if (status) print_error("%.2000s\n", statements);
    free(statements);
    must(f, status);
    return sk_buf_str(&f->text);
}

void assert_contains_at(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part)) return;
    print_error("\"%s\" is not in: %s\n", part, text);
    _fail(file, line);
}

void settle(fixture *f, const char *table)
{
    sidekey_report report;
    sidekey_verify_options repair = {.size = sizeof repair, .repair = true};
    must(f, sidekey_verify(&report, f->db, table, &repair, &f->err));
    assert_int_equal(report.repaired, 0);
}

sidekey_report verify_clean(fixture *f, const char *table)
{
    sidekey_report report;
    must(f, sidekey_verify(&report, f->db, table, NULL, &f->err));
    assert_int_equal(report.missing, 0);
    assert_int_equal(report.orphans, 0);
    assert_int_equal(report.stale, 0);
    return report;
}
