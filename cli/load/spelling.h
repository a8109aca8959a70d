/* How a file spells its values. The library parses text strictly; this turns the spellings that the
 * user has named into the library's, and refuses those that could mean two things. */
#ifndef CLI_LOAD_SPELLING_H
#define CLI_LOAD_SPELLING_H

#include "base/arena.h"
#include "base/error.h"

typedef struct spelling {
    const char *const *nulls;        /* NULL ends each list */
    const char *const *date_formats; /* for strptime(), or just %s or %Q */
    uint8_t decimal_mark;            /* '.' or ',' if the user has said which, or 0 */
    bool point_in_doubt; /* such a file often groups thousands with points, and this one has not
                            yet shown a point that can only be decimal */
    bool trim;           /* blanks around text are not part of it */

    /* Text that was kept as written, and that the user may have meant otherwise. */
    uint64_t padded_texts, no_break_spaces, quoted_empties;
} spelling;

typedef enum literal {
    LITERAL_BARE,   /* an unquoted field */
    LITERAL_QUOTED, /* a quoted field */
    LITERAL_STRING, /* a JSON string */
    LITERAL_JSON,   /* any other JSON value, as written */
} literal;

/* Rejects date formats that strptime() would misread. */
sk_status spelling_check(const spelling *s, sk_error *err);

/* The value to give the library for a column of `kind`. It borrows `text` or lives in `arena`. */
sk_status spelling_read(sidekey_value *value, spelling *s, sk_arena *arena, sidekey_kind kind,
                        sk_slice text, literal form, sk_error *err);

/* The option that may help with a value that the library refused, or NULL. */
const char *spelling_hint(const spelling *s, sidekey_kind kind, sk_slice text);

#endif
