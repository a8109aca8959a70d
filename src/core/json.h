/* Finds one value in a JSON document, as SQLite 3.40's json_extract() does. */
#ifndef SK_CORE_JSON_H
#define SK_CORE_JSON_H

#include "base/arena.h"
#include "base/error.h"

typedef struct sk_json_step {
    enum { SK_JSON_MEMBER, SK_JSON_ELEMENT, SK_JSON_FROM_END } kind;
    sk_slice key; /* of a member; it matches a key that is written the same, escapes included */
    size_t index; /* of an element, from 0; or from the end, where 1 is the last */
} sk_json_step;

typedef struct sk_json_path {
    const sk_json_step *steps;
    size_t count;
} sk_json_path;

/* Compiles a path such as $.a."b.c"[0][#-1], which it borrows. */
sk_status sk_json_path_parse(sk_json_path *path, sk_arena *arena, const char *text, sk_error *err);

/* Checks the whole document, and sets *found to the value at `path` as it is written there, or to
 * no bytes if there is none. Returns false if the document is not JSON, or is nested deeper than
 * SK_MAX_JSON_DEPTH. */
bool sk_json_find(sk_slice *found, sk_slice document, sk_json_path path);

/* These take a value that was found, write at most its size to `out`, and return how much. */
size_t sk_json_unquote(uint8_t *out, sk_slice string);
size_t sk_json_minify(uint8_t *out, sk_slice value);

#endif
