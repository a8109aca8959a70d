/* Reads the values of options that are numbers and times. If the option was not given, the result
 * is 0, which the library takes for its default. */
#ifndef CLI_QUANTITIES_H
#define CLI_QUANTITIES_H

#include "command.h"

/* A whole number above 0. */
sk_status option_count(uint64_t *count, const arguments *args, const char *name, sk_error *err);

/* Seconds, such as 5 or 0.25. */
sk_status option_duration(uint64_t *ms, const arguments *args, const char *name, sk_error *err);

/* Such as 90s, 30m, 2h or 7d. Unlike the others, it leaves *ms alone if it was not given. */
sk_status option_period(uint64_t *ms, const arguments *args, const char *name, sk_error *err);

/* Yes, unless it was given as no. */
sk_status option_yes_or_no(bool *yes, const arguments *args, const char *name, sk_error *err);

/* Fails if the option was given although it is not used, saying `when` it is. */
sk_status option_check_use(const arguments *args, const char *name, bool is_used, const char *when,
                           sk_error *err);

/* Such as 0.01 or 1%: above 0, and up to 1. */
sk_status option_share(double *share, const arguments *args, const char *name, sk_error *err);

/* A past time, as a TIMESTAMP column reads it, or an age such as 2h. In epoch milliseconds. */
sk_status option_past(int64_t *time, const arguments *args, const char *name, sk_error *err);

#endif
