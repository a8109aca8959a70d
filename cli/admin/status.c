/* sidekey status: one row for each table, followed by one for each of its indexes, and after an
 * index one for each cause that its journal holds. */
#include "command.h"
#include "console/text.h"
#include "output/printer.h"

static const sidekey_result_column columns[] = {
    {"table", SIDEKEY_TEXT},       {"index", SIDEKEY_TEXT},        {"state", SIDEKEY_TEXT},
    {"rows", SIDEKEY_INTEGER},     {"bytes", SIDEKEY_INTEGER},     {"buckets", SIDEKEY_INTEGER},
    {"maintenance", SIDEKEY_TEXT}, {"journaled", SIDEKEY_INTEGER}, {"lag_ms", SIDEKEY_INTEGER},
    {"detail", SIDEKEY_TEXT},
};

static sidekey_value measure(const printer *p, int64_t number)
{
    return number < 0 ? printer_nothing(p) : sidekey_integer(number);
}

static sidekey_value text_or_nothing(const printer *p, const char *text)
{
    return *text ? sidekey_text(text) : printer_nothing(p);
}

static sk_status print_cause(printer *p, sidekey_value table, sidekey_value index,
                             const sidekey_journal_cause *cause, sk_error *err)
{
    sk_buf detail = {0};
    sk_buf_add_str(&detail, "last at ");
    text_add_time(&detail, cause->latest);
    sk_buf_printf(&detail, ": %s", cause->text);
    sidekey_value none = printer_nothing(p);
    sidekey_value row[] = {table,
                           index,
                           sidekey_text("journaled"),
                           none,
                           none,
                           none,
                           none,
                           sidekey_integer((int64_t)cause->entries),
                           none,
                           sidekey_text(sk_buf_str(&detail))};
    sk_status status = sk_buf_check(&detail, err);
    if (!status) status = printer_row(p, row, err);
    sk_buf_free(&detail);
    return status;
}

static sk_status print_table(printer *p, const sidekey_table_info *table, sk_error *err)
{
    sidekey_value name = sidekey_text(table->name), none = printer_nothing(p);
    sidekey_value own[] = {
        name, none, none, measure(p, table->rows), measure(p, table->bytes), none, none,
        none, none, none};
    SK_TRY(printer_row(p, own, err));
    for (size_t i = 0; i < table->index_count; i++) {
        const sidekey_index_info *index = &table->indexes[i];
        sidekey_value row[] = {name,
                               sidekey_text(index->name),
                               sidekey_text(index->state),
                               measure(p, index->entries),
                               measure(p, index->bytes),
                               sidekey_integer(index->buckets),
                               text_or_nothing(p, index->maintenance),
                               measure(p, index->journal.entries),
                               measure(p, index->lag_ms),
                               text_or_nothing(p, index->detail)};
        SK_TRY(printer_row(p, row, err));
        for (size_t j = 0; j < index->journal.cause_count; j++)
            SK_TRY(print_cause(p, name, sidekey_text(index->name), &index->journal.causes[j], err));
    }
    return SIDEKEY_OK;
}

static const char *remedy_for(const sidekey_index_info *index)
{
    if (strcmp(index->state, "offline") == 0)
        return "is offline: it answers no queries, and writes pass it by. To bring it back";
    if (strcmp(index->state, "outdated") == 0 && strcmp(index->maintenance, "coprocessor") == 0)
        return "answers no queries. If a table is only disabled, enable it. Otherwise";
    return "answers no queries. If no build is running";
}

static void advise(console *c, const sidekey_table_info *table)
{
    for (size_t i = 0; i < table->index_count; i++) {
        const sidekey_index_info *index = &table->indexes[i];
        if (strcmp(index->state, "ready") != 0)
            console_say(c, "Index %s %s: sidekey build %s", index->name, remedy_for(index),
                        index->name);
        if (*index->advice) console_say(c, "Index %s lags: %s", index->name, index->advice);
        if (index->journal.entries > 0)
            console_say(
                c, "The journal of %s has %s. Once the cause is gone: sidekey verify %s --repair",
                index->name, index->journal.has_more ? "more entries than were counted" : "entries",
                table->name);
    }
}

static sk_status run_status(session *s, const arguments *args, sk_error *err)
{
    const format *f;
    sidekey_catalog *catalog;
    SK_TRY(format_find(&f, &s->console, option_value(args, "format"), err));
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    SK_TRY(sidekey_describe(&catalog, s->db, args->operands[0], true, err));

    printer p;
    sk_status status = printer_begin(&p, &s->console, f, columns, SK_COUNT(columns), err);
    for (size_t i = 0; !status && i < catalog->table_count; i++)
        status = print_table(&p, &catalog->tables[i], err);
    status = printer_end(&p, status, err);
    for (size_t i = 0; !status && i < catalog->table_count; i++)
        advise(&s->console, &catalog->tables[i]);
    sidekey_catalog_free(catalog);
    return status;
}

const command status_command = {
    .name = "status",
    .operands = "[TABLE]",
    .max_operands = 1,
    .summary = "show tables and indexes, with their states and sizes",
    .description =
        "Lists each table, or just TABLE, with its rows and bytes, and then each of\n"
        "its indexes with its state, entries, bytes and salt buckets. On HBase rows are\n"
        "not counted, and `detail` says how far a build is, or why an index is outdated.\n"
        "There `maintenance` says who writes an index, and `journaled` how many entries\n"
        "wait in its journal. Each cause of those gets a row of its own. `lag_ms` is how far\n"
        "an asynchronous index is behind its table.",
    .options = (const option_spec[]){FORMAT_OPTION, {0}},
    .examples = "sidekey --store shop status\n"
                "sidekey --store shop status orders --format json",
    .run = run_status,
};
