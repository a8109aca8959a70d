/* The rules of the write protocol, each of which the simulator can switch off to show that it is
 * needed. In the product they are constants. docs/protocol.md explains them. */
#ifndef SK_INDEX_RULES_H
#define SK_INDEX_RULES_H

typedef enum sk_rule {
    SK_RULE_INDEX_FIRST,    /* announce the new entry before the row commits */
    SK_RULE_RETIRE_MARK,    /* announce the entry that retires, too */
    SK_RULE_EXCLUSION,      /* commit only if no other write did since the read */
    SK_RULE_VERSIONS,       /* choose a version above the row's, whatever the clock says */
    SK_RULE_KNOWN_COMMIT,   /* settle only after a commit that is known to have landed */
    SK_RULE_REPAIR_COMMITS, /* a repair commits like any write */
    SK_RULE_ANNOUNCE_ONLY,  /* settle nothing while some writers may not know the index */
    SK_RULE_DRAIN,          /* scan only once every writer knows the index */
    SK_RULE_LATE_WRITE,     /* a write that outlasts its lease mends the indexes that it missed */
    SK_RULE_BUILD_VERSION,  /* a build writes below every live write */
    SK_RULE_COUNT,
} sk_rule;

#ifdef SK_SIMULATION
#include <stdbool.h>
bool sk_keeps_rule(sk_rule rule); /* the simulator defines this */
#else
#define sk_keeps_rule(rule) true
#endif

#endif
