/* sidekey why: one row's columns and then its index entries, as a single result; or, for a
 * condition, the rows that differ from their entries. */
#include "admin/listing.h"
#include "command.h"
#include "console/text.h"

static const sidekey_result_column columns[] = {{"part", SIDEKEY_TEXT},
                                                {"name", SIDEKEY_TEXT},
                                                {"value", SIDEKEY_TEXT},
                                                {"verdict", SIDEKEY_TEXT},
                                                {"since", SIDEKEY_TIMESTAMP}};

static sk_status print_diagnosis(printer *p, const sidekey_diagnosis *d, sk_error *err)
{
    sidekey_value none = printer_nothing(p);
    for (size_t i = 0; i < d->column_count; i++) {
        sidekey_value row[] = {sidekey_text("column"), sidekey_text(d->columns[i].name),
                               d->columns[i].value, none, none};
        SK_TRY(printer_row(p, row, err));
    }
    for (size_t i = 0; i < d->finding_count; i++) {
        const sidekey_finding *f = &d->findings[i];
        sidekey_value row[] = {sidekey_text(f->verdict == SIDEKEY_BAD_VALUE ? "cell" : "index"),
                               sidekey_text(f->subject), sidekey_text(f->detail),
                               sidekey_text(sidekey_verdict_name(f->verdict)),
                               printer_time(p, f->since)};
        SK_TRY(printer_row(p, row, err));
    }
    return SIDEKEY_OK;
}

static void summarise(sk_buf *out, const sidekey_diagnosis *d, const char *table, const char *key)
{
    if (d->exists)
        sk_buf_printf(out, "Row %s and its index entries %s.", key,
                      d->clean ? "agree" : "disagree");
    else
        sk_buf_printf(out, "%s has no row %s, %s index entry points to it.", table, key,
                      d->clean ? "and no settled" : "but an");
    if (!d->clean) sk_buf_printf(out, " To repair: sidekey verify %s --repair", table);
}

/* `objection` is why the key did not pass for a condition, if it looked like one. */
static sk_status explain_row(session *s, const format *f, const char *table, const char *key,
                             const char *objection, sk_error *err)
{
    sidekey_diagnosis *diagnosis;
    SK_TRY(sidekey_why(&diagnosis, s->db, table, key, err));
    printer p;
    sk_status status = printer_begin(&p, &s->console, f, columns, SK_COUNT(columns), err);
    if (!status) status = print_diagnosis(&p, diagnosis, err);
    status = printer_end(&p, status, err);
    if (!status) summarise(&s->summary, diagnosis, table, key);
    if (!status && !diagnosis->exists && objection)
        sk_buf_printf(&s->summary, " Nor is that a condition: %s", objection);
    s->found_fault = !diagnosis->clean;
    sidekey_diagnosis_free(diagnosis);
    return status;
}

static void summarise_rows(const listing *l, const sidekey_report *report, bool complete,
                           const char *table)
{
    sk_buf *out = &l->session->summary;
    bool faulty = report->missing || report->orphans || report->stale || report->outdated;
    text_add_count(out, report->rows, "row meets", "rows meet");
    sk_buf_printf(out, " the condition%s. Found ",
                  complete ? "" : " in the part that was searched");
    if (faulty)
        listing_add_faults(out, report);
    else
        sk_buf_add_str(out, "no faults");
    if (l->earliest) {
        sk_buf_add_str(out, ", the earliest since ");
        text_add_time(out, l->earliest);
    }
    sk_buf_add_byte(out, '.');
    if (!complete) sk_buf_add_str(out, " --allow-scan searches the whole table.");
    text_add_remark(out, report->pending, "entry is pending, which is harmless.",
                    "entries are pending, which is harmless.");
    text_add_remark(out, l->unlisted, "more finding is listed with --all.",
                    "more findings are listed with --all.");
    if (faulty) sk_buf_printf(out, " To repair: sidekey verify %s --repair", table);
    l->session->found_fault = faulty;
}

static sk_status explain_rows(listing *l, const char *table, const char *condition, sk_error *err)
{
    sidekey_verify_options options = {.size = sizeof options, .found = listing_add, .context = l};
    sidekey_report report;
    bool complete;
    sk_status status =
        sidekey_why_where(&report, &complete, l->session->db, table, condition, &options, err);
    SK_TRY(listing_end(l, status, err));
    summarise_rows(l, &report, complete, table);
    return SIDEKEY_OK;
}

static sk_status run_why(session *s, const arguments *args, sk_error *err)
{
    const char *table = args->operands[0], *key = args->operands[1];
    const char *condition = option_value(args, "where");
    listing l = {.session = s, .all = option_value(args, "all") != NULL};
    if (!key == !condition)
        return sk_fail(err, SIDEKEY_INVALID, "why takes one row KEY or one CONDITION");
    SK_TRY(format_find(&l.format, &s->console, option_value(args, "format"), err));
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    if (!key) return explain_rows(&l, table, condition, err);
    if (!strpbrk(key, "=<> ")) return explain_row(s, l.format, table, key, NULL, err);

    sk_status status = explain_rows(&l, table, key, err);
    if (l.printer.format || (status != SIDEKEY_INVALID && status != SIDEKEY_NOT_FOUND))
        return status;
    sk_error objection = *err;
    return explain_row(s, l.format, table, key, objection.message, err);
}

const command why_command = {
    .name = "why",
    .operands = "TABLE KEY|CONDITION",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "show where rows and their index entries differ",
    .description =
        "Shows a row's columns and its entry in each index, to explain why a query does or\n"
        "does not find it. KEY is the primary key's value, in which \\xHH stands for any\n"
        "byte. That reads the indexes whole. Given a CONDITION instead, it lists which of\n"
        "its rows differ from their entries, and since when. Exits with 1 if an entry\n"
        "is missing, orphan or stale.",
    .options =
        (const option_spec[]){
            {"where", "CONDITION", "a condition that is never taken for a row key"},
            {"all", NULL, "list every finding, not just the first 20 of each kind"},
            {"allow-scan", NULL, "on HBase, read past the first 100,000 entries or rows"},
            FORMAT_OPTION,
            {0},
        },
    .examples = "sidekey --store shop why orders o1001\n"
                "sidekey --store shop why orders \"user_id = 'u1'\"\n"
                "sidekey --store shop why contacts '\\x00\\x01abc'",
    .run = run_why,
};
