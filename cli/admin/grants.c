/* sidekey grants: a row for each change to the rights on an index, or to its encryption. */
#include "command.h"
#include "output/printer.h"

static const sidekey_result_column columns[] = {{"index", SIDEKEY_TEXT},
                                                {"hbase_table", SIDEKEY_TEXT},
                                                {"user", SIDEKEY_TEXT},
                                                {"before", SIDEKEY_TEXT},
                                                {"after", SIDEKEY_TEXT}};

typedef struct listing {
    printer printer;
    sk_error failure; /* output that fails must not stop a change halfway */
} listing;

static void print_change(void *context, const sidekey_access_change *change)
{
    listing *self = context;
    sidekey_value row[] = {sidekey_text(change->index), sidekey_text(change->hbase_table),
                           sidekey_text(change->user ? change->user : "(encryption)"),
                           sidekey_text(change->before), sidekey_text(change->after)};
    if (!self->failure.status) printer_row(&self->printer, row, &self->failure);
}

static sk_status run_grants(session *s, const arguments *args, sk_error *err)
{
    listing list = {0};
    sidekey_access_options options = {sizeof options, option_value(args, "dry-run"), print_change,
                                      &list};
    const format *f;
    SK_TRY(format_find(&f, &s->console, option_value(args, "format"), err));
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    sk_status status =
        printer_begin(&list.printer, &s->console, f, columns, SK_COUNT(columns), err);
    if (!status) status = sidekey_sync_access(s->db, args->operands[0], &options, err);
    if (!status && (status = list.failure.status)) *err = list.failure;
    SK_TRY(printer_end(&list.printer, status, err));
    s->found_fault = options.dry_run && list.printer.rows;
    sk_buf_add_str(&s->summary, s->found_fault
                                    ? "This was a dry run: nothing has changed."
                                    : "The indexes have their tables' grants and encryption.");
    return SIDEKEY_OK;
}

const command grants_command = {
    .name = "grants",
    .operands = "[TABLE]",
    .max_operands = 1,
    .summary = "copy tables' grants and encryption to their indexes",
    .description =
        "An index gets its table's grants and encryption when it is built. Run this after a\n"
        "later grant, revoke or change of encryption, unless sidekey serve is there to do it.\n"
        "Prints each change. Needs the right ADMIN on the tables.",
    .options = (const option_spec[]){{"dry-run", NULL, "change nothing; exit with 1 if it would"},
                                     FORMAT_OPTION,
                                     {0}},
    .examples = "sidekey --store /etc/hbase/conf/hbase-site.xml grants orders",
    .run = run_grants,
};
