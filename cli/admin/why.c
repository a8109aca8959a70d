/* sidekey why: one row's columns and then its index entries, as a single result. */
#include "command.h"
#include "output/printer.h"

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

static sk_status run_why(session *s, const arguments *args, sk_error *err)
{
    const char *table = args->operands[0], *key = args->operands[1];
    const format *f;
    sidekey_diagnosis *diagnosis;
    SK_TRY(format_find(&f, &s->console, option_value(args, "format"), err));
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    SK_TRY(sidekey_why(&diagnosis, s->db, table, key, err));

    printer p;
    sk_status status = printer_begin(&p, &s->console, f, columns, SK_COUNT(columns), err);
    if (!status) status = print_diagnosis(&p, diagnosis, err);
    status = printer_end(&p, status, err);
    if (!status) summarise(&s->summary, diagnosis, table, key);
    s->found_fault = !diagnosis->clean;
    sidekey_diagnosis_free(diagnosis);
    return status;
}

const command why_command = {
    .name = "why",
    .operands = "TABLE ROWKEY",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "show one row beside its index entries, with a verdict",
    .description =
        "Shows a row's columns and its entry in each index, to explain why a query does or\n"
        "does not find it. ROWKEY is the primary key's value, in which \\xHH stands for any\n"
        "byte. Reads the indexes whole. Exits with 1 if an entry is missing, orphan or stale.",
    .options =
        (const option_spec[]){
            {"allow-scan", NULL, "on HBase, read past the first 100,000 entries of each index"},
            FORMAT_OPTION,
            {0},
        },
    .examples = "sidekey --store shop why orders o1001\n"
                "sidekey --store shop why contacts '\\x00\\x01abc'",
    .run = run_why,
};
