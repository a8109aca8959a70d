/* Loads the rows of a CSV or TSV file. A row must be as wide as its header, since a lost or stray
 * separator would shift values into the wrong columns. */
#include <stdlib.h>

#include "console/text.h"
#include "load/header.h"

typedef struct reader {
    loader *loader;
    csv_dialect dialect;
    size_t header_width;
    size_t named_width;    /* up to the last field that has a name */
    size_t trailing_width; /* of every row, if the first ends with more separators; else 0 */
    size_t *columns;       /* for each field of the header */
    sk_slice header;       /* as written */
    csv_record record;
} reader;

static bool is_empty(const csv_field *field)
{
    return !text_trim(field->raw).size;
}

/* A byte order mark comes with a header that repeats where files were joined. */
static sk_slice record_text(const reader *r)
{
    sk_slice text = sk_slice_head(input_window(&r->loader->input), r->record.size);
    return text_trim(sk_slice_skip(text, text_mark_size(text)));
}

static sk_status name_field(reader *r, size_t field, sk_error *err)
{
    loader *l = r->loader;
    sk_slice name = csv_value(&l->row_arena, &r->record.fields[field]);
    if (!name.data) return sk_no_memory(err);
    size_t *column = &r->columns[field];
    SK_TRY(names_find(column, &l->names, name, err));
    if (is_empty(&r->record.fields[field])) return SIDEKEY_OK;
    r->named_width = field + 1;
    if (*column != NO_COLUMN && l->named[*column])
        return loader_fail(l, err, "the header names column %s twice",
                           l->table->columns[*column].name);
    return loader_name(l, *column, name, err);
}

static sk_status read_header(reader *r, sk_error *err)
{
    loader *l = r->loader;
    SK_TRY(header_find(&r->dialect, &r->record, l, err));
    r->header_width = r->record.count;
    r->header = sk_arena_copy(&l->session->arena, record_text(r));
    r->columns = sk_arena_new(&l->session->arena, size_t, r->header_width);
    if (!r->header.data || !r->columns) return sk_no_memory(err);
    l->quotes_all = true;
    for (size_t i = 0; i < r->header_width; i++) {
        SK_TRY(name_field(r, i, err));
        l->quotes_all &= r->record.fields[i].quoted;
    }
    l->spelling.point_in_doubt = r->dialect.separator == ';';
    return loader_begin(l, false, err);
}

static bool is_blank_row(const csv_record *record)
{
    for (size_t i = 0; i < record->count; i++)
        if (record->fields[i].quoted || !is_empty(&record->fields[i])) return false;
    return true;
}

/* A spreadsheet's totals: that word, then numbers and empty fields alone. Taken for a row, they
 * would double every sum. */
static bool is_totals_row(const reader *r)
{
    static const char *const words[] = {"total", "totals", "grand total", "合计", "总计"};
    const csv_field *fields = r->record.fields;
    size_t empty = 0, numbers = 0, count = SK_MIN(r->record.count, r->header_width);
    for (size_t i = 1; i < count; i++) {
        if (r->columns[i] == NO_COLUMN) continue;
        if (is_empty(&fields[i]))
            empty++;
        else if (is_number_kind(r->loader->table->columns[r->columns[i]].kind))
            numbers++;
        else
            return false;
    }
    for (size_t i = 0; empty && numbers && !fields[0].quoted && i < SK_COUNT(words); i++)
        if (text_is(text_trim(fields[0].raw), words[i])) return true;
    return false;
}

static sk_status check_width(reader *r, sk_error *err)
{
    const csv_record *record = &r->record;
    loader *l = r->loader;
    if (!l->rows && record->count > r->header_width) {
        r->trailing_width = record->count;
        for (size_t i = r->header_width; i < record->count; i++)
            if (!is_empty(&record->fields[i])) r->trailing_width = 0;
    }
    size_t least = r->trailing_width ? r->trailing_width : r->named_width;
    size_t most = r->trailing_width ? r->trailing_width : r->header_width;
    if (record->count >= least && record->count <= most) return SIDEKEY_OK;
    return loader_fail(l, err, "the row has %zu field%s, but the %s has %zu; %s", record->count,
                       record->count == 1 ? "" : "s", r->trailing_width ? "first row" : "header",
                       most,
                       record->count > most ? "quote any value that holds the separator"
                                            : "complete it, or remove it if it is no row");
}

static sk_status read_row(reader *r, sk_error *err)
{
    loader *l = r->loader;
    SK_TRY(check_width(r, err));
    if (is_totals_row(r))
        return loader_fail(l, err,
                           "this looks like a row of totals; remove it, or quote its first "
                           "field to load it");
    for (size_t i = 0; i < r->record.count; i++) {
        const csv_field *field = &r->record.fields[i];
        size_t column = i < r->header_width ? r->columns[i] : NO_COLUMN;
        if (column != NO_COLUMN)
            SK_TRY(loader_set(l, column, csv_value(&l->row_arena, field),
                              field->quoted ? LITERAL_QUOTED : LITERAL_BARE, err));
        else if (!is_empty(field) && !l->ignore_extra)
            return loader_fail(l, err,
                               "field %zu has a value, but no name in the header; name it, or "
                               "skip it with --ignore-extra",
                               i + 1);
    }
    uint8_t last = input_window(&l->input).data[r->record.size - 1];
    return loader_add(l, r->record.line_ends - (last == '\n' || last == '\r'), err);
}

static sk_status take_record(reader *r, sk_error *err)
{
    loader *l = r->loader;
    if (r->record.size > MAX_RECORD) return loader_fail_too_long(l, err);
    if (is_blank_row(&r->record))
        l->blank_rows++;
    else if (r->named_width > 1 && sk_slice_equal(record_text(r), r->header))
        l->repeated_headers++;
    else
        return read_row(r, err);
    return SIDEKEY_OK;
}

static sk_status fail_to_parse(reader *r, csv_result result, sk_error *err)
{
    const input *in = &r->loader->input;
    if (result == CSV_TOO_WIDE) {
        sk_error_set(err, SIDEKEY_LIMIT, "the row has more than %d fields", CSV_MAX_FIELDS);
        return input_blame(in, in->line, err);
    }
    const char *fault = result == CSV_AFTER_QUOTE ? "has text after its closing quote"
                        : in->ended               ? "is never closed"
                                                  : "is not closed within " MAX_RECORD_TEXT;
    sk_error_set(err, SIDEKEY_INVALID,
                 "field %zu opens a quote that %s; write a quote inside quotes as \"\", or pass "
                 "--no-quotes if quotes are plain text",
                 r->record.count, fault);
    return input_blame(in, in->line + r->record.line_ends, err);
}

static sk_status read_rows(reader *r, sk_error *err)
{
    input *in = &r->loader->input;
    for (csv_result result = CSV_RECORD;;) {
        if (result == CSV_RECORD) input_consume(in, r->record.size, r->record.line_ends);
        sk_slice text = input_window(in);
        if (in->ended && !text.size) return SIDEKEY_OK;
        result = csv_parse(&r->record, r->dialect, text, in->ended);
        bool may_close = result == CSV_OPEN_QUOTE && !in->ended && text.size <= MAX_RECORD;
        if (result == CSV_RECORD)
            SK_TRY(take_record(r, err));
        else if (result == CSV_UNFINISHED || may_close)
            SK_TRY(loader_more(r->loader, err));
        else
            return fail_to_parse(r, result, err);
    }
}

sk_status delimited_load(loader *l, sk_error *err)
{
    reader *r = calloc(1, sizeof *r);
    if (!r) return sk_no_memory(err);
    r->loader = l;
    sk_status status = read_header(r, err);
    if (!status) status = read_rows(r, err);
    free(r);
    return status;
}
