/* sidekey verify: findings go to standard output as rows, and the verdict to standard error. */
#include "admin/listing.h"
#include "command.h"
#include "console/text.h"
#include "output/printer.h"
#include "quantities.h"

static bool is_sampled(const sidekey_verify_options *options)
{
    return options->sample > 0 && options->sample < 1;
}

static void add_part(sk_buf *out, const sidekey_verify_options *options)
{
    sk_buf_add_str(out, " in ");
    if (is_sampled(options)) sk_buf_printf(out, "a sample of %g%%", options->sample * 100);
    if (!options->since) return;
    sk_buf_printf(out, "%swhat was written since ", is_sampled(options) ? " of " : "");
    text_add_time(out, options->since);
}

/* Only a check of everything may call a table clean. */
static void add_verdict(sk_buf *out, const char *table, const sidekey_report *report,
                        const sidekey_verify_options *options)
{
    uint64_t faults = report->missing + report->orphans + report->stale;
    bool sound = !faults && !report->outdated, partial = is_sampled(options) || options->since;
    if (sound) {
        sk_buf_printf(out, "%s %s", table, partial ? "has no faults" : "is clean");
    } else {
        sk_buf_printf(out, "%s %s ", table, options->repair ? "had" : "has");
        listing_add_faults(out, report);
    }
    if (partial) add_part(out, options);
    sk_buf_add_str(out, ": checked ");
    text_add_count(out, report->rows, "row and ", "rows and ");
    text_add_count(out, report->entries, "entry in ", "entries in ");
    text_add_count(out, report->indexes, "index.", "indexes.");
    if (partial) sk_buf_add_str(out, " The rest was not checked.");
    if (sound) return;
    if (options->repair) {
        sk_buf_add_str(out, " Repaired ");
        text_add_count(out, report->repaired, "fault.", "faults.");
    } else {
        sk_buf_add_str(out, " Run again with --repair.");
    }
}

static void summarise(const listing *l, const char *table, const sidekey_report *report,
                      const sidekey_verify_options *options)
{
    sk_buf *out = &l->session->summary;
    l->session->found_fault =
        report->repaired < report->missing + report->orphans + report->stale + report->outdated;
    add_verdict(out, table, report, options);
    text_add_remark(out, l->found[SIDEKEY_NOT_READY] - report->outdated,
                    "index is not ready, and was not checked.",
                    "indexes are not ready, and were not checked.");
    text_add_remark(out, report->bad_values, "bad value reads as NULL.",
                    "bad values read as NULL.");
    text_add_remark(out, report->pending, "entry was pending, which is harmless.",
                    "entries were pending, which is harmless.");
    if (options->repair)
        text_add_remark(out, report->journaled, "journaled entry was replayed.",
                        "journaled entries were replayed.");
    else
        text_add_remark(out, report->journaled, "entry waits in a journal: --repair replays it.",
                        "entries wait in a journal: --repair replays them.");
    text_add_remark(out, l->unlisted, "more finding is listed with --all.",
                    "more findings are listed with --all.");
}

static sk_status run_verify(session *s, const arguments *args, sk_error *err)
{
    const char *table = args->operands[0];
    listing l = {.session = s, .all = option_value(args, "all") != NULL};
    SK_TRY(format_find(&l.format, &s->console, option_value(args, "format"), err));
    sidekey_verify_options options = {.size = sizeof options,
                                      .repair = option_value(args, "repair") != NULL,
                                      .found = listing_add,
                                      .context = &l};
    SK_TRY(option_past(&options.since, args, "since", err));
    SK_TRY(option_share(&options.sample, args, "sample", err));
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    if (options.since && !session_is_on_hbase(s)) {
        console_say(&s->console, "Note: an embedded store keeps no times, so --since is ignored");
        options.since = 0;
    }
    sidekey_report report;
    SK_TRY(listing_end(&l, sidekey_verify(&report, s->db, table, &options, err), err));
    summarise(&l, table, &report, &options);
    return SIDEKEY_OK;
}

const command verify_command = {
    .name = "verify",
    .operands = "TABLE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "check a table's indexes against its rows",
    .description =
        "Compares every ready index of TABLE with its rows, while writers go on, and lists\n"
        "missing, orphan and stale entries. A value that does not decode as its type is\n"
        "listed too, but is no fault. Exits with 1 if it finds a fault or an outdated\n"
        "index, unless all were repaired.",
    .options =
        (const option_spec[]){
            {"repair", NULL,
             "put faulty entries right, replay journals, and rebuild\n"
             "outdated indexes"},
            {"since", "TIME",
             "on HBase, check only what was written since a time such as\n"
             "2026-03-01T08:00:00Z, or within an age: 90s, 30m, 2h, 7d"},
            {"sample", "SHARE", "check only a random share, such as 0.01 or 1%"},
            RATE_OPTION,
            {"all", NULL, "list every finding, not just the first 20 of each kind"},
            FORMAT_OPTION,
            {0},
        },
    .examples = "sidekey --store shop verify orders\n"
                "sidekey --store shop verify orders --repair --all > findings.csv\n"
                "sidekey --store hbase+zk://zk1:2181/hbase verify orders --since 2h --rate 5000",
    .run = run_verify,
};
