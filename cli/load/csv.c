#include "load/csv.h"

#include "console/text.h"

static const uint8_t *skip_spaces(const uint8_t *at)
{
    while (*at == ' ')
        at++;
    return at;
}

static inline bool ends_field(uint8_t c, uint8_t separator)
{
    return c == separator || (c <= '\r' && (c == '\n' || c == '\r'));
}

static inline const uint8_t *read_bare(csv_field *field, const uint8_t *start, csv_dialect dialect)
{
    const uint8_t *at = start;
    while (!ends_field(*at, dialect.separator))
        at++;
    size_t size = (size_t)(at - start);
    while (dialect.padded && size && start[size - 1] == ' ')
        size--;
    *field = (csv_field){.raw = sk_slice_of(start, size)};
    return at;
}

/* `start` is behind the opening quote. Returns what follows the closing one, or NULL. */
static const uint8_t *read_quoted(csv_field *field, const uint8_t *start, const uint8_t *end)
{
    *field = (csv_field){.quoted = true};
    for (const uint8_t *at = start; (at = memchr(at, '"', (size_t)(end - at))); at += 2) {
        if (at[1] != '"') {
            field->raw = sk_slice_of(start, (size_t)(at - start));
            return skip_spaces(at + 1);
        }
        field->doubled = true;
    }
    return NULL;
}

csv_result csv_parse(csv_record *record, csv_dialect dialect, sk_slice text, bool ended)
{
    const uint8_t *at = text.data, *end = text.data + text.size;
    record->count = 0;
    record->line_ends = 0;
    for (;; at++) {
        if (record->count == CSV_MAX_FIELDS) return CSV_TOO_WIDE;
        csv_field *field = &record->fields[record->count++];
        if (dialect.padded) at = skip_spaces(at);
        if (*at == '"' && dialect.quotes) {
            at = read_quoted(field, at + 1, end);
            if (!at) return CSV_OPEN_QUOTE;
            if (!ends_field(*at, dialect.separator)) return CSV_AFTER_QUOTE;
            record->line_ends += text_line_ends(field->raw);
        } else {
            at = read_bare(field, at, dialect);
        }
        if (*at != dialect.separator) break;
    }
    if (!ended && at + (*at == '\r') == end) return CSV_UNFINISHED;
    if (at < end) {
        at += at[0] == '\r' && at + 1 < end && at[1] == '\n' ? 2 : 1;
        record->line_ends++;
    }
    record->size = (size_t)(at - text.data);
    return CSV_RECORD;
}

sk_slice csv_unquote(sk_arena *arena, const csv_field *field)
{
    uint8_t *value = sk_arena_alloc(arena, field->raw.size);
    size_t size = 0;
    for (size_t i = 0; value && i < field->raw.size; i += 1 + (field->raw.data[i] == '"'))
        value[size++] = field->raw.data[i];
    return sk_slice_of(value, size);
}
