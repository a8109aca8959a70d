/* Names, spelt so that a statement or a command which Sidekey suggests means just them. */
#ifndef SK_BASE_QUOTE_H
#define SK_BASE_QUOTE_H

#include "base/buf.h"

/* These two leave a plain name bare. */
void sk_add_sql_name(sk_buf *out, const char *name);
void sk_add_shell_word(sk_buf *out, const char *word);

/* For the HBase shell. */
void sk_add_ruby_string(sk_buf *out, const char *text);

#endif
