/* sidekey load: its options, the choice of reader, and the account of what was loaded.
 *
 * However a load ends, the rows read before that point are committed first. */
#include "command.h"
#include "console/text.h"
#include "load/csv.h"
#include "load/loader.h"

static sk_status read_separator(loader *l, const char *text, sk_error *err)
{
    if (!text) return SIDEKEY_OK;
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) text = "\t";
    l->separator = (uint8_t)text[0];
    if (strlen(text) == 1 && csv_may_separate(l->separator)) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_INVALID,
                   "--separator takes 'tab' or one ASCII character, other than a space or a quote");
}

static sk_status read_options(loader *l, const arguments *args, sk_error *err)
{
    bool comma = option_value(args, "decimal-comma"), point = option_value(args, "decimal-point");
    if (comma && point)
        return sk_fail(err, SIDEKEY_INVALID, "give --decimal-comma or --decimal-point, not both");
    sk_arena *arena = &l->session->arena;
    l->spelling = (spelling){.nulls = option_values(arena, args, "null"),
                             .date_formats = option_values(arena, args, "date-format")};
    if (!l->spelling.nulls || !l->spelling.date_formats) return sk_no_memory(err);
    if (comma || point) l->spelling.decimal_mark = comma ? ',' : '.';
    l->sink.action = option_value(args, "replace") ? SIDEKEY_REPLACE : SIDEKEY_ENSURE;
    l->ignore_extra = option_value(args, "ignore-extra");
    l->spelling.trim = option_value(args, "trim");
    l->no_quotes = option_value(args, "no-quotes");
    SK_TRY(read_separator(l, option_value(args, "separator"), err));
    return spelling_check(&l->spelling, err);
}

static sk_status prepare_columns(loader *l, const char *numbered, sk_error *err)
{
    sk_arena *arena = &l->session->arena;
    l->named = sk_arena_new(arena, bool, l->table->column_count);
    l->row = sk_arena_new(arena, sidekey_value, l->table->column_count);
    l->written = sk_arena_new(arena, sk_slice, l->table->column_count);
    if (!l->named || !l->row || !l->written) return sk_no_memory(err);
    SK_TRY(names_open(&l->names, l->table, err));
    if (!numbered) return SIDEKEY_OK;
    for (size_t i = 0; i < l->table->column_count; i++)
        if (text_is(sk_slice_str(numbered), l->table->columns[i].name)) l->number_column = i;
    if (l->number_column != NO_COLUMN) return SIDEKEY_OK;
    return sk_fail(err, SIDEKEY_NOT_FOUND, "--number: table %s has no column %s", l->table->name,
                   numbered);
}

/* The first character tells the formats apart; after a bracket, the second. */
static sk_status read_file(loader *l, sk_error *err)
{
    const input *in = &l->input;
    while (!in->ended && text_trim(input_window(in)).size < 2)
        SK_TRY(loader_more(l, err));
    sk_slice start = text_trim(input_window(in));
    if (!start.size) return sk_fail(err, SIDEKEY_INVALID, "%s is empty", in->name);
    if (l->separator) return delimited_load(l, err);
    if (start.data[0] == '{') return json_lines_load(l, err);
    sk_slice next = text_trim(sk_slice_skip(start, 1));
    if (start.data[0] == '[' && (!next.size || strchr("{[]\"", next.data[0])))
        return sk_fail(err, SIDEKEY_INVALID,
                       "%s is a JSON array, but load reads one object a line; convert it with: "
                       "jq -c '.[]' FILE | sidekey load %s - (jq before 1.7 rounds long numbers)",
                       in->name, l->table->name);
    return delimited_load(l, err);
}

static void summarise(const loader *l, bool complete)
{
    sk_buf *out = &l->session->summary, absent = {0};
    sink_describe(out, &l->sink, l->table->name, complete);
    if (!complete) return;
    text_add_remark(out, l->title_lines, "line above the header was skipped.",
                    "lines above the header were skipped.");
    text_add_remark(out, l->blank_rows, "blank row was skipped.", "blank rows were skipped.");
    text_add_remark(out, l->repeated_headers, "repeat of the header was skipped.",
                    "repeats of the header were skipped.");
    text_add_remark(out, l->spelling.padded_texts, "value keeps the blanks around it; see --trim.",
                    "values keep the blanks around them; see --trim.");
    text_add_remark(out, l->spelling.no_break_spaces, "value holds a no-break space.",
                    "values hold no-break spaces.");
    text_add_remark(out, l->quotes_all ? l->spelling.quoted_empties : 0,
                    "\"\" is empty text, not NULL; see --null.",
                    "\"\" are empty text, not NULL; see --null.");
    loader_add_columns(&absent, l, true);
    if (absent.size) sk_buf_printf(out, " Not in the file, so left NULL: %s.", sk_buf_str(&absent));
    sk_buf_free(&absent);
}

/* A failure of the last commit concerns earlier lines than whatever stopped the reader. */
static sk_status load_input(loader *l, sk_error *err)
{
    sk_error of_commit;
    sk_status status = read_file(l, err);
    if (loader_commit(l, &of_commit)) {
        *err = of_commit;
        status = err->status;
    }
    summarise(l, !status);
    return status;
}

/* The progress of each small commit would only make that of the file flicker. */
static void keep_own_progress(session *s)
{
    (void)s;
}

static sk_status run_load(session *s, const arguments *args, sk_error *err)
{
    loader l = {.session = s, .number_column = NO_COLUMN};
    sidekey_catalog *catalog;
    SK_TRY(read_options(&l, args, err));
    s->interrupts.patient = true; /* Ctrl-C must not cancel the commit that it brings about */
    SK_TRY(session_open(s, STORE_MUST_EXIST, err));
    l.sink.on_hbase = session_is_on_hbase(s);
    if (l.sink.on_hbase) s->on_progress = keep_own_progress;
    SK_TRY(sidekey_describe(&catalog, s->db, args->operands[0], false, err));
    l.table = &catalog->tables[0];

    sk_status status = prepare_columns(&l, option_value(args, "number"), err);
    if (!status)
        status = input_open(&l.input, &s->interrupts, args->operands[1],
                            option_value(args, "encoding"), err);
    if (!status) status = load_input(&l, err);
    input_close(&l.input);
    sink_close(&l.sink);
    names_close(&l.names);
    sk_arena_free(&l.row_arena);
    sidekey_catalog_free(catalog);
    return status;
}

const command load_command = {
    .name = "load",
    .operands = "TABLE FILE",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "load CSV, TSV or JSON Lines into a table",
    .description =
        "Streams FILE, or standard input if it is -, into TABLE. Columns are matched by the\n"
        "header or by JSON keys. At a line that it cannot read, it keeps the rows before it\n"
        "and stops. Rows that are already there are no error, so it is safe to run again.",
    .options =
        (const option_spec[]){
            {"replace", NULL, "overwrite a row whose key is taken, instead of stopping"},
            {"number", "COLUMN", "fill COLUMN with 1, 2, 3..., for a file with no key"},
            {"ignore-extra", NULL, "skip columns of the file that the table lacks"},
            {"encoding", "NAME", "the file's character set, such as GBK (default: UTF-8)"},
            {"null", "TEXT", "read TEXT as NULL, or \"\" if TEXT is empty; may be repeated"},
            {"trim", NULL, "remove blanks from both ends of text"},
            {"date-format", "FORMAT",
             "a layout of dates, as for strptime: '%d/%m/%Y %H:%M'; or\n"
             "%s or %Q for Unix seconds or milliseconds; may be repeated"},
            {"decimal-comma", NULL, "numbers are written like 1.234,50"},
            {"decimal-point", NULL, "numbers are written like 1,234.50"},
            {"separator", "CHAR", "the separator, if it is none of , ; | and tab"},
            {"no-quotes", NULL, "quotes are plain text, as in many TSV files"},
            {0},
        },
    .examples = "sidekey --store shop load orders orders.csv\n"
                "sidekey --store shop load contacts contacts.csv --encoding GBK --number id\n"
                "zcat events.jsonl.gz | sidekey --store shop load events -",
    .run = run_load,
};
