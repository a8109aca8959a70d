/* Parses one record of CSV or TSV, as in RFC 4180 with any separator and any line end. It does no
 * I/O and leaves its text as it is, so the same lines can be tried in several dialects. */
#ifndef CLI_LOAD_CSV_H
#define CLI_LOAD_CSV_H

#include "base/arena.h"

enum { CSV_MAX_FIELDS = 20000 }; /* more than a spreadsheet has columns */

typedef struct csv_dialect {
    uint8_t separator;
    bool quotes; /* a field that starts with a quote is quoted */
    bool padded; /* spaces around a field are layout */
} csv_dialect;

static inline bool csv_may_separate(uint8_t c)
{
    return c < 0x80 && !strchr(" \"\r\n", c);
}

typedef struct csv_field {
    sk_slice raw; /* without its outer quotes */
    bool quoted;
    bool doubled; /* `raw` holds "" for a quote */
} csv_field;

typedef struct csv_record {
    size_t count;
    size_t size;        /* in bytes, with the line end */
    uint64_t line_ends; /* in the record; after a fault of a quote, before that quote opened */
    csv_field fields[CSV_MAX_FIELDS];
} csv_record;

typedef enum csv_result {
    CSV_RECORD,
    CSV_UNFINISHED,  /* more text is needed */
    CSV_OPEN_QUOTE,  /* the text ends inside quotes */
    CSV_AFTER_QUOTE, /* something other than a separator follows a closing quote */
    CSV_TOO_WIDE,
} csv_result;

/* Parses the record that `text` starts with. A '\n' must follow `text` in memory. */
csv_result csv_parse(csv_record *record, csv_dialect dialect, sk_slice text, bool ended);

/* The field's value. Its data is NULL if memory ran out. */
sk_slice csv_unquote(sk_arena *arena, const csv_field *field);

static inline sk_slice csv_value(sk_arena *arena, const csv_field *field)
{
    return field->doubled ? csv_unquote(arena, field) : field->raw;
}

#endif
