/* Spells the parts of a proposed CREATE TABLE. Whatever bytes these are given, what they add is
 * valid UTF-8 on one line, with its quotes closed, so it may also stand in a -- comment. */
#ifndef SK_INDEX_INSPECT_SQL_H
#define SK_INDEX_INSPECT_SQL_H

#include "core/schema.h"
#include "index/inspect_guess.h"

/* Whether sk_add_literal() would write the bytes as a string, not as a blob. */
bool sk_is_literal_text(sk_slice bytes);
void sk_add_literal(sk_buf *out, sk_slice bytes);

/* Adds the letters and digits of `bytes`, with _ for anything else, or hexadecimal digits if they
 * are not text. The result needs no escaping, and leaves room in a name for a suffix. */
void sk_add_name(sk_buf *out, sk_slice bytes);

/* Adds "BIGINT ENCODING text" or the like. */
void sk_add_reading(sk_buf *out, const sk_reading *reading);

/* Adds the value that the reading finds in bytes which it decodes. */
void sk_add_example(sk_buf *out, const sk_reading *reading, sk_slice bytes);

/* Adds " FROM KEY" and the steps. */
void sk_add_steps(sk_buf *out, const sk_key_step *steps, size_t count);

#endif
