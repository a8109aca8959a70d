/* The stamp that `client` maintenance keeps in each row that it writes. Every commit is conditional
 * on the stamp that its writer read, and replaces it.
 *
 *     live (1 byte) | version (8) | tokens (8 each, newest first)
 *
 * `live` is 1 if the row exists by its key alone, and otherwise 0; a later format would take
 * another value. Each write has a random token, and a stamp keeps the last few, so that a writer
 * whose commit went unanswered can tell whether it landed. */
#ifndef SK_CORE_STAMP_H
#define SK_CORE_STAMP_H

#include "base/buf.h"

enum { SK_STAMP_LIVE = 1 };
#define SK_STAMP_QUALIFIER "_sk"

/* An empty slice is the stamp of a row that has none, and fine for each of these. */
bool sk_stamp_is_valid(sk_slice stamp);
bool sk_stamp_is_live(sk_slice stamp);
int64_t sk_stamp_version(sk_slice stamp);
uint64_t sk_stamp_token(sk_slice stamp); /* of the last write; 0 if there was none */

void sk_stamp_add(sk_buf *out, sk_slice before, bool live, int64_t version, uint64_t token);

typedef enum sk_fate {
    SK_LANDED,
    SK_BEATEN,    /* another write came first, so this one never will land */
    SK_UNDECIDED, /* the row is as it was: the commit may still be on its way */
    SK_FORGOTTEN, /* too many writes have followed to tell */
} sk_fate;

/* What became of the write with `token`, whose commit was conditional on the write with `base`. */
sk_fate sk_stamp_fate(sk_slice stamp, uint64_t token, uint64_t base);

#endif
