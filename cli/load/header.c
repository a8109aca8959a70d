/* The header is the first line that, with some separator, names two or more of the table's columns.
 * A line that names just one may be a title, or a detail such as "Status;all": it is taken only if
 * no better line follows soon. */
#include "load/header.h"

#include "console/text.h"

enum { SEARCHED_LINES = 100, SEARCHED_BYTES = 1 << 20 };

typedef struct candidate {
    size_t offset; /* in the input's window */
    uint8_t separator;
    size_t matches, fields;
} candidate;

typedef struct search {
    loader *loader;
    csv_record *record;
    uint8_t separator; /* 0 if any may be */
    size_t offset;
    uint64_t title_lines, best_title_lines; /* above `offset`, and above `best` */
    candidate best;
} search;

static csv_dialect dialect_of(const loader *l, uint8_t separator)
{
    return (csv_dialect){.separator = separator, .quotes = !l->no_quotes, .padded = true};
}

static sk_status count_matches(candidate *c, search *s, sk_error *err)
{
    loader *l = s->loader;
    c->fields = s->record->count;
    for (size_t i = 0; i < c->fields; i++) {
        size_t column;
        sk_slice name = csv_value(&l->row_arena, &s->record->fields[i]);
        SK_TRY(names_find(&column, &l->names, name, err));
        c->matches += column != NO_COLUMN;
    }
    if (l->row_arena.failed) return sk_no_memory(err);
    sk_arena_reset(&l->row_arena);
    return SIDEKEY_OK;
}

/* Tries each separator on the line at s->offset, unless more text is needed for that. */
static sk_status try_line(bool *tried, search *s, sk_slice text, sk_error *err)
{
    const input *in = &s->loader->input;
    const uint8_t usual[] = {',', ';', '\t', '|', 0}, given[] = {s->separator, 0};
    *tried = false;
    for (const uint8_t *separator = s->separator ? given : usual; *separator; separator++) {
        csv_result result =
            csv_parse(s->record, dialect_of(s->loader, *separator), text, in->ended);
        bool may_grow = !in->ended && text.size < SEARCHED_BYTES;
        if (may_grow && (result == CSV_UNFINISHED || result == CSV_OPEN_QUOTE)) return SIDEKEY_OK;
        if (result != CSV_RECORD) continue;
        candidate c = {.offset = s->offset, .separator = *separator};
        SK_TRY(count_matches(&c, s, err));
        /* Among lines that name one column, "id,x" is a likelier header than the title "id". */
        bool wider =
            c.matches && c.matches == s->best.matches && s->best.fields == 1 && c.fields > 1;
        if (c.matches <= s->best.matches && !wider) continue;
        s->best = c;
        s->best_title_lines = s->title_lines;
    }
    *tried = true;
    return SIDEKEY_OK;
}

static bool has_words(sk_slice line)
{
    for (size_t i = 0; i < line.size; i++)
        if (!is_blank(line.data[i]) && !strchr(",;|\"", line.data[i])) return true;
    return false;
}

/* Steps over one line, and heeds Excel's "sep=;". */
static void pass_line(search *s, sk_slice text)
{
    sk_slice line, prefix = sk_slice_str("sep=");
    s->offset += text_first_line(&line, text, true);
    if (line.size && line.data[0] == '"') line = sk_slice_skip(line, 1);
    if (line.size > prefix.size && text_starts_with(line, prefix) && !s->best.matches) {
        if (!s->separator && csv_may_separate(line.data[prefix.size]))
            s->separator = line.data[prefix.size];
    } else if (has_words(line)) {
        s->title_lines++;
    }
}

static sk_status search_lines(search *s, sk_error *err)
{
    const input *in = &s->loader->input;
    while (s->best.matches < 2 && s->title_lines < SEARCHED_LINES && s->offset < SEARCHED_BYTES) {
        sk_slice text = sk_slice_skip(input_window(in), s->offset);
        if (in->ended && !text.size) break;
        bool tried;
        SK_TRY(try_line(&tried, s, text, err));
        if (tried)
            pass_line(s, text);
        else if (s->best.matches && (in->silent || in->stuck))
            break;
        else
            SK_TRY(loader_more(s->loader, err));
    }
    return SIDEKEY_OK;
}

static const char *likely_fix(sk_slice start)
{
    if (memchr(start.data, 0, start.size))
        return "the file holds zero bytes: if it is UTF-16, pass --encoding UTF-16LE or UTF-16BE";
    if (memmem(start.data, start.size, "\n{\"", 3))
        return "if this is JSON Lines, remove what lies above the first object";
    return "add a line with their names, or pass --separator if it is none of , ; | and tab";
}

static sk_status fail_without_header(loader *l, sk_error *err)
{
    sk_buf columns = {0};
    loader_add_columns(&columns, l, false);
    sk_status status =
        loader_fail(l, err, "no header names any column of table %s (%s); %s", l->table->name,
                    sk_buf_str(&columns), likely_fix(sk_slice_head(input_window(&l->input), 1000)));
    sk_buf_free(&columns);
    return status;
}

/* "a, b, c": a space follows every separator that has a name behind it. */
static bool is_padded(const csv_record *header)
{
    size_t spaced = 0;
    for (size_t i = 1; i < header->count; i++) {
        const csv_field *field = &header->fields[i];
        if (!field->raw.size) continue;
        if (field->raw.data[field->quoted ? -2 : -1] != ' ') return false;
        spaced++;
    }
    return spaced > 0;
}

sk_status header_find(csv_dialect *dialect, csv_record *record, loader *l, sk_error *err)
{
    search s = {.loader = l, .record = record, .separator = l->separator};
    SK_TRY(search_lines(&s, err));
    if (!s.best.matches) return fail_without_header(l, err);

    sk_slice above = sk_slice_head(input_window(&l->input), s.best.offset);
    input_consume(&l->input, above.size, text_line_ends(above));
    l->title_lines = s.best_title_lines;
    *dialect = dialect_of(l, s.best.separator);
    csv_parse(record, *dialect, input_window(&l->input), l->input.ended);
    dialect->padded = is_padded(record);
    return SIDEKEY_OK;
}
