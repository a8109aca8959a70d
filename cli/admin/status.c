/* sidekey status: one row for each table, followed by one for each of its indexes. */
#include "command.h"
#include "output/printer.h"

static const sidekey_result_column columns[] = {
    {"table", SIDEKEY_TEXT},   {"index", SIDEKEY_TEXT},    {"state", SIDEKEY_TEXT},
    {"rows", SIDEKEY_INTEGER}, {"bytes", SIDEKEY_INTEGER}, {"buckets", SIDEKEY_INTEGER},
    {"detail", SIDEKEY_TEXT},
};

static sidekey_value measure(const printer *p, int64_t number)
{
    return number < 0 ? printer_nothing(p) : sidekey_integer(number);
}

static sk_status print_table(printer *p, const sidekey_table_info *table, sk_error *err)
{
    sidekey_value name = sidekey_text(table->name), none = printer_nothing(p);
    sidekey_value own[] = {name, none, none, measure(p, table->rows), measure(p, table->bytes),
                           none, none};
    SK_TRY(printer_row(p, own, err));
    for (size_t i = 0; i < table->index_count; i++) {
        const sidekey_index_info *index = &table->indexes[i];
        sidekey_value row[] = {name,
                               sidekey_text(index->name),
                               sidekey_text(index->state),
                               measure(p, index->entries),
                               measure(p, index->bytes),
                               sidekey_integer(index->buckets),
                               *index->detail ? sidekey_text(index->detail) : none};
        SK_TRY(printer_row(p, row, err));
    }
    return SIDEKEY_OK;
}

static void advise(console *c, const sidekey_table_info *table)
{
    for (size_t i = 0; i < table->index_count; i++) {
        const sidekey_index_info *index = &table->indexes[i];
        if (strcmp(index->state, "ready") == 0) continue;
        console_say(c, "Index %s answers no queries. If no build is running: sidekey build %s",
                    index->name, index->name);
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
        "not counted, and `detail` says how far a build is, or why an index is outdated.",
    .options = (const option_spec[]){FORMAT_OPTION, {0}},
    .examples = "sidekey --store shop status\n"
                "sidekey --store shop status orders --format json",
    .run = run_status,
};
