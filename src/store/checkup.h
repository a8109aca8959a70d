/* Where the checks of sidekey_doctor() report. */
#ifndef SK_STORE_CHECKUP_H
#define SK_STORE_CHECKUP_H

#include "base/error.h"

typedef struct sk_checkup {
    void (*found)(void *context, const sidekey_check *check);
    void *context;
} sk_checkup;

/* The format makes its detail. */
void sk_checkup_report(const sk_checkup *checkup, sidekey_check check, const char *format, ...)
    SK_PRINTF(3, 4);

#define sk_checkup_pass(checkup, name, subject, ...)                                               \
    sk_checkup_report(checkup, (sidekey_check){name, subject, .fix = ""}, __VA_ARGS__)
#define sk_checkup_warn(checkup, name, subject, remedy, ...)                                       \
    sk_checkup_report(checkup, (sidekey_check){name, subject, SIDEKEY_DOUBTFUL, .fix = (remedy)},  \
                      __VA_ARGS__)
#define sk_checkup_fail(checkup, name, subject, remedy, ...)                                       \
    sk_checkup_report(checkup, (sidekey_check){name, subject, SIDEKEY_FAULTY, .fix = (remedy)},    \
                      __VA_ARGS__)

/* Reports the failure of a call, with the fix for its cause if that is a known one. */
void sk_checkup_blame(const sk_checkup *checkup, const char *name, const char *subject,
                      const char *otherwise, const sk_error *err);

#endif
