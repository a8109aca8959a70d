/* sidekey status: the report of sidekey_examine() on standard output, and its warnings on standard
 * error. */
#include <limits.h>
#include <stdlib.h>

#include "command.h"
#include "output/printer.h"
#include "quantities.h"
#include "report/facts.h"

enum { BUSIEST = 10 };

typedef struct sheet {
    const char *title; /* NULL for the first */
    const fact_list *list;
    unsigned which; /* 0 for every fact, known or not */
    const void *records;
    size_t count;
} sheet;

static sidekey_value value_at(const sheet *sh, const fact *f, size_t row)
{
    return fact_value(f, (const char *)sh->records + row * sh->list->record_size);
}

/* People are spared the columns in which nothing is known. */
static bool is_shown(const sheet *sh, const fact *f)
{
    if (!sh->which || f == sh->list->facts) return true;
    for (size_t row = 0; (f->sheets & sh->which) && row < sh->count; row++)
        if (value_at(sh, f, row).kind != SIDEKEY_NULL) return true;
    return false;
}

static sk_status print_sheet(console *c, const format *f, const sheet *sh, sk_error *err)
{
    static const sidekey_kind KINDS[] = {[FACT_TEXT] = SIDEKEY_TEXT,
                                         [FACT_COUNT] = SIDEKEY_INTEGER,
                                         [FACT_NUMBER] = SIDEKEY_DOUBLE,
                                         [FACT_TIME] = SIDEKEY_TIMESTAMP,
                                         [FACT_FLAG] = SIDEKEY_BOOLEAN};
    const fact *shown[MOST_FACTS];
    sidekey_result_column columns[MOST_FACTS];
    size_t count = 0;
    for (const fact *each = sh->list->facts; each < sh->list->facts + sh->list->count; each++) {
        if (!is_shown(sh, each)) continue;
        shown[count] = each;
        columns[count++] = (sidekey_result_column){each->name, KINDS[each->type]};
    }
    if (sh->title && count <= 2) return SIDEKEY_OK; /* it would hold only names */
    if (sh->title) sk_buf_printf(&c->out, "\n%s\n", sh->title);
    printer p;
    sk_status status = printer_begin(&p, c, f, columns, count, err);
    for (size_t row = 0; !status && row < sh->count; row++) {
        sidekey_value values[MOST_FACTS];
        for (size_t i = 0; i < count; i++) {
            values[i] = value_at(sh, shown[i], row);
            if (values[i].kind == SIDEKEY_NULL) values[i] = printer_nothing(&p);
        }
        status = printer_row(&p, values, err);
    }
    return printer_end(&p, status, err);
}

static int busiest_first(const void *left, const void *right)
{
    const sidekey_region_info *a = &((const report_region *)left)->region,
                              *b = &((const report_region *)right)->region;
    double excess = a->read_rate + a->write_rate - b->read_rate - b->write_rate;
    return a->hot != b->hot ? b->hot - a->hot : (excess < 0) - (excess > 0);
}

static sk_status print_for_people(console *c, report *r, sk_error *err)
{
    qsort(r->regions, r->region_count, sizeof *r->regions, busiest_first);
    const sheet sheets[] = {
        {NULL, &line_facts, SHEET_FIRST, r->lines, r->line_count},
        {"Work and checks", &line_facts, SHEET_SECOND, r->lines, r->line_count},
        {"Busiest regions", &region_facts, SHEET_ALL, r->regions, SK_MIN(r->region_count, BUSIEST)},
        {"Servers", &server_facts, SHEET_ALL, r->catalog->servers, r->catalog->server_count},
    };
    for (size_t i = 0; i < SK_COUNT(sheets); i++)
        SK_TRY(print_sheet(c, &table_format, &sheets[i], err));
    return SIDEKEY_OK;
}

static sk_status print_report(session *s, const format *f, const sidekey_catalog *catalog,
                              sk_error *err)
{
    console *c = &s->console;
    report r;
    SK_TRY(report_lay_out(&r, &s->arena, catalog, err));
    if (f == &table_format) return print_for_people(c, &r, err);
    if (f == &csv_format)
        return print_sheet(c, f, &(sheet){NULL, &line_facts, 0, r.lines, r.line_count}, err);
    report_add_json(&c->out, &r);
    return console_flush(c, err);
}

/* Returns whether any is more than a note. `ignored` has a bit for each trouble. */
static bool say_warnings(console *c, const sidekey_catalog *catalog, uint64_t ignored)
{
    bool alarming = false;
    for (size_t i = 0; i < catalog->warning_count; i++) {
        const sidekey_warning *warning = &catalog->warnings[i];
        if (ignored >> warning->trouble & 1) continue;
        console_say(c, "%s (%s): %s", sidekey_level_name(warning->level),
                    sidekey_trouble_name(warning->trouble), warning->message);
        console_say(c, "    %s: %s", warning->fix_in, warning->fix);
        alarming |= warning->level != SIDEKEY_NOTE;
    }
    return alarming;
}

static sk_status read_ignored(uint64_t *ignored, session *s, const arguments *args, sk_error *err)
{
    const char *const *names = option_values(&s->arena, args, "ignore");
    if (!names) return sk_no_memory(err);
    for (*ignored = 0; *names; names++) {
        sidekey_trouble trouble = 0;
        while (sidekey_trouble_name(trouble) && strcmp(sidekey_trouble_name(trouble), *names) != 0)
            trouble++;
        if (!sidekey_trouble_name(trouble))
            return sk_fail(err, SIDEKEY_INVALID,
                           "--ignore takes the name of a trouble, such as unused, not '%s'",
                           *names);
        *ignored |= UINT64_C(1) << trouble;
    }
    return SIDEKEY_OK;
}

static sk_status examine(sidekey_catalog **catalog, session *s, const char *table, uint64_t over_ms,
                         sk_error *err)
{
    if (!over_ms || !session_is_on_hbase(s))
        return sidekey_examine(catalog, s->db, table, NULL, err);
    sidekey_catalog *earlier;
    bool ready;
    SK_TRY(sidekey_examine(&earlier, s->db, table, NULL, err));
    sk_status status =
        interrupts_wait(&ready, &s->interrupts, -1, (int)SK_MIN(over_ms, INT_MAX), err);
    if (!status) status = sidekey_examine(catalog, s->db, table, earlier, err);
    sidekey_catalog_free(earlier);
    return status;
}

static sk_status run_status(session *s, const arguments *args, sk_error *err)
{
    const format *f;
    uint64_t ignored, over_ms;
    sidekey_catalog *catalog;
    SK_TRY(format_find(&f, &s->console, option_value(args, "format"), err));
    SK_TRY(read_ignored(&ignored, s, args, err));
    SK_TRY(option_duration(&over_ms, args, "over", err));
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    SK_TRY(examine(&catalog, s, args->operands[0], over_ms, err));
    sk_status status = print_report(s, f, catalog, err);
    if (!status && say_warnings(&s->console, catalog, ignored))
        s->found_fault = option_value(args, "check") != NULL;
    sidekey_catalog_free(catalog);
    return status;
}

const command status_command = {
    .name = "status",
    .operands = "[TABLE]",
    .max_operands = 1,
    .summary = "show how tables and indexes are doing, and what to fix",
    .description =
        "Shows each table, or just TABLE, and its indexes: state, size, lag, pending share,\n"
        "write amplification, last use and last verify. On HBase it adds the busiest regions,\n"
        "and the servers' caches and garbage collection. Warnings go to standard error, each\n"
        "with its fix. JSON holds all of that, and CSV only the tables and indexes.",
    .options =
        (const option_spec[]){
            {"check", NULL, "exit with 1 if there is a warning that is more than a note"},
            {"ignore", "TROUBLE", "neither print nor check this trouble; may be repeated"},
            {"over", "SECONDS",
             "on HBase, measure rates over this time, such as 10, and not\n"
             "since each region opened"},
            FORMAT_OPTION,
            {0},
        },
    .examples =
        "sidekey --store shop status\n"
        "sidekey --store shop status orders --format json\n"
        "sidekey --store hbase+zk://zk1:2181/hbase status --check --over 10 --ignore unused",
    .run = run_status,
};
