/* sidekey doctor: a row for each check. For people, the fixes follow the table instead of widening
 * it. */
#include "command.h"
#include "output/printer.h"

enum { PATIENCE_MS = 15000 };

static const sidekey_result_column columns[] = {{"check", SIDEKEY_TEXT},
                                                {"subject", SIDEKEY_TEXT},
                                                {"result", SIDEKEY_TEXT},
                                                {"detail", SIDEKEY_TEXT},
                                                {"fix", SIDEKEY_TEXT}};

static const char *const RESULTS[] = {
    [SIDEKEY_HEALTHY] = "ok", [SIDEKEY_DOUBTFUL] = "warning", [SIDEKEY_FAULTY] = "failed"};

typedef struct report {
    session *s;
    printer printer;
    sk_error failure;
    size_t counts[SK_COUNT(RESULTS)];
    sk_buf fixes; /* each a C string */
} report;

static void print_check(void *context, const sidekey_check *check)
{
    report *self = context;
    bool apart = check->health && self->printer.format == &table_format;
    sidekey_value row[] = {sidekey_text(check->name), sidekey_text(check->subject),
                           sidekey_text(RESULTS[check->health]),
                           sidekey_text(apart ? "see below" : check->detail),
                           sidekey_text(check->fix)};
    self->counts[check->health]++;
    if (apart)
        sk_buf_printf(&self->fixes, "%s, %s: %s%c  Fix: %s%c", check->name, check->subject,
                      check->detail, 0, check->fix, 0);
    if (!self->failure.status) printer_row(&self->printer, row, &self->failure);
}

static sk_status examine(report *self, const format *f, sk_error *err)
{
    session *s = self->s;
    size_t width = SK_COUNT(columns) - (f == &table_format);
    sk_status status = printer_begin(&self->printer, &s->console, f, columns, width, err);
    if (!status) sidekey_doctor(s->store, &s->options, print_check, self);
    if (!status && (status = self->failure.status)) *err = self->failure;
    SK_TRY(printer_end(&self->printer, status, err));
    SK_TRY(sk_buf_check(&self->fixes, err));
    SK_TRY(console_flush(&s->console, err));
    for (size_t at = 0; at < self->fixes.size; at += strlen((char *)self->fixes.data + at) + 1)
        console_say(&s->console, "%s", (char *)self->fixes.data + at);
    return SIDEKEY_OK;
}

static sk_status run_doctor(session *s, const arguments *args, sk_error *err)
{
    const format *f;
    report self = {s};
    SK_TRY(format_find(&f, &s->console, option_value(args, "format"), err));
    SK_TRY(session_check_named(s, err));
    if (!s->options.timeout_ms) s->options.timeout_ms = PATIENCE_MS;
    sk_status status = examine(&self, f, err);
    sk_buf_free(&self.fixes);
    s->found_fault = self.counts[SIDEKEY_FAULTY];
    if (!status)
        sk_buf_printf(&s->summary, "Checks: %zu ok, %zu with a warning, %zu failed.",
                      self.counts[SIDEKEY_HEALTHY], self.counts[SIDEKEY_DOUBTFUL],
                      self.counts[SIDEKEY_FAULTY]);
    return status;
}

const command doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "check the way to the cluster, and say how to fix faults",
    .description =
        "Checks the settings, the Kerberos ticket, the TLS stores, ZooKeeper, the master and each\n"
        "region server, versions, clocks, your rights, the grants on indexes, and the folders\n"
        "that builds use. Changes nothing. Exits with 1 if a check fails.",
    .options = (const option_spec[]){FORMAT_OPTION, {0}},
    .examples = "sidekey --store /etc/hbase/conf/hbase-site.xml doctor",
    .run = run_doctor,
};
