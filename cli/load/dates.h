/* Dates in the layouts that --date-format names. */
#ifndef CLI_LOAD_DATES_H
#define CLI_LOAD_DATES_H

#include "base/arena.h"
#include "base/error.h"

sk_status date_format_check(const char *format, sk_error *err);

/* If all of `text` has the format, sets *value to a form that the library reads and checks. */
bool date_read(sidekey_value *value, sk_arena *arena, sk_slice text, const char *format);

/* What to try for a date that the library refused, or NULL. */
const char *date_hint(sk_slice text, const char *const *formats);

#endif
