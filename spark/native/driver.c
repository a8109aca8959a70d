/* The native methods of Main.java. Each runs the library's own call on a db that has a fleet.
 * Findings go to standard output, as lines of JSON, and notes and verdicts to standard error. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "index/define.h"
#include "index/finding.h"
#include "java_fleet.h"

typedef struct command {
    sidekey_db *db;
    const char *operand;
    bool repair, clean;
} command;

/* ---- Builds ---------------------------------------------------------------------------------- */

static sk_status build(command *self, sk_error *err)
{
    SK_TRY(sidekey_build(self->db, self->operand, err));
    fprintf(stderr, "Index %s is ready.\n", self->operand);
    return SIDEKEY_OK;
}

static sk_status define(command *self, sk_arena *arena, sk_error *err)
{
    sk_ddl ddl;
    const char *rest;
    SK_TRY(sk_ddl_parse(&ddl, &rest, arena, self->operand, err));
    if ((ddl.kind != SK_DDL_CREATE_INDEX && ddl.kind != SK_DDL_REBUILD_INDEX) ||
        rest[strspn(rest, " \t\r\n;")])
        return sk_fail(err, SIDEKEY_INVALID,
                       "Spark runs one CREATE INDEX or ALTER INDEX ... REBUILD: give other "
                       "statements to 'sidekey sql'");
    return sk_define(self->db, &ddl, err);
}

static sk_status sql(command *self, sk_error *err)
{
    sk_arena arena = {0};
    sk_status status = define(self, &arena, err);
    sk_arena_free(&arena);
    return status;
}

/* ---- Verifies -------------------------------------------------------------------------------- */

static void print_finding(void *context, const sidekey_finding *finding)
{
    (void)context;
    if (sk_is_fault(finding->verdict) && !*finding->detail) return; /* it is only counted */
    json_t *line =
        json_pack("{s:s, s:s, s:s, s:s}", "verdict", sidekey_verdict_name(finding->verdict),
                  "subject", finding->subject, "row_key", finding->key, "detail", finding->detail);
    json_dumpf(line, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(line);
}

static sk_status verify(command *self, sk_error *err)
{
    sidekey_verify_options options = {sizeof options, self->repair, print_finding};
    sidekey_report report;
    sk_status status = sidekey_verify(&report, self->db, self->operand, &options, err);
    fflush(stdout);
    SK_TRY(status);
    uint64_t faults = report.missing + report.orphans + report.stale + report.outdated;
    self->clean = report.repaired >= faults;
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {{"rows", report.rows},          {"indexes", report.indexes},
                  {"entries", report.entries},    {"missing", report.missing},
                  {"orphans", report.orphans},    {"stale", report.stale},
                  {"outdated", report.outdated},  {"repaired", report.repaired},
                  {"pending", report.pending},    {"bad_values", report.bad_values},
                  {"journaled", report.journaled}};
    sk_buf line = {0};
    for (size_t i = 0; i < SK_COUNT(counts); i++)
        sk_buf_printf(&line, " %s=%" PRIu64, counts[i].name, counts[i].count);
    fprintf(stderr, "%s %s:%s\n", self->operand,
            !faults       ? "is clean"
            : self->clean ? "had faults"
                          : "has faults",
            sk_buf_str(&line));
    sk_buf_free(&line);
    return SIDEKEY_OK;
}

/* ---- The methods ----------------------------------------------------------------------------- */

static void print_notice(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "Note: %s\n", message);
}

static void run(sk_status (*work)(command *, sk_error *), command *self, java_fleet fleet,
                jobject store, jbyteArray operand)
{
    sk_error err;
    sk_buf text = {0};
    sk_status status = copy_array(&text, fleet.env, operand, &err);
    if (!status)
        status = open_store(&self->db, fleet.env, store, (sidekey_options){.notice = print_notice},
                            &err);
    if (!status) {
        self->db->fleet = &fleet.base;
        self->operand = sk_buf_str(&text);
        status = work(self, &err);
    }
    sidekey_close(self->db);
    sk_buf_free(&text);
    throw_failure(fleet.env, status, &err);
}

NATIVE(void, Main_sql, jobject store, jobject fleet, jbyteArray statement)
{
    run(sql, &(command){0}, java_fleet_of(env, fleet), store, statement);
}

NATIVE(void, Main_build, jobject store, jobject fleet, jbyteArray index)
{
    run(build, &(command){0}, java_fleet_of(env, fleet), store, index);
}

NATIVE(jboolean, Main_verify, jobject store, jobject fleet, jbyteArray table, jboolean repair)
{
    command self = {.repair = repair};
    run(verify, &self, java_fleet_of(env, fleet), store, table);
    return self.clean;
}
