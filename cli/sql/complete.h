/* Completes the word before the cursor, from the keywords and the catalog as it is now. */
#ifndef CLI_SQL_COMPLETE_H
#define CLI_SQL_COMPLETE_H

#include "base/arena.h"
#include "base/buf.h"

typedef struct completion {
    sk_slice word;   /* as typed */
    sk_slice common; /* what every match starts with */
    sk_buf matches;  /* of `const char *`, sorted and distinct */
    sk_arena arena;
} completion;

/* `line` is the text before the cursor. A failure only leaves matches out. */
void completion_find(completion *c, sidekey_db *db, sk_slice line);
void completion_free(completion *c);

static inline size_t completion_count(const completion *c)
{
    return c->matches.size / sizeof(const char *);
}

static inline const char *completion_match(const completion *c, size_t i)
{
    return ((const char *const *)c->matches.data)[i];
}

#endif
