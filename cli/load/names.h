/* Finds the column that a header or a JSON key means. Case, blanks at the ends, the Unicode normal
 * form and a space or hyphen for an underscore do not count, but the exact name comes first. */
#ifndef CLI_LOAD_NAMES_H
#define CLI_LOAD_NAMES_H

#include <jansson.h>

#include "base/buf.h"

#define NO_COLUMN SIZE_MAX

typedef struct names {
    json_t *spellings; /* hash tables of column numbers: by the spellings met so far, ... */
    json_t *folded;    /* ... and by folded name */
    sk_buf scratch;
} names;

/* Close it even if this fails. */
sk_status names_open(names *n, const sidekey_table_info *table, sk_error *err);
void names_close(names *n);

/* Sets *column to a position in the table, or NO_COLUMN. `name` is valid UTF-8. */
sk_status names_find(size_t *column, names *n, sk_slice name, sk_error *err);

#endif
