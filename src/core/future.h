/* The write plan for a row that may change with no write.
 *
 * Such a row gets an entry under every key that it may come to have. An entry that nothing can
 * change is *firm*. Any other is only ever a hint, so no reader has to know what time it is, and
 * neither does the plan.
 *
 * A row's *future* is what each of its cells may show. expiry.c tells it from the cells that a
 * reader sees, and versions.c from all that HBase holds. It lives in the planner's `kept` arena,
 * which the caller resets between rows. */
#ifndef SK_CORE_FUTURE_H
#define SK_CORE_FUTURE_H

#include "core/plan.h"

enum { SK_MAX_PROSPECTS = 1024 }; /* keys that one row may come to have in one index */

#define SK_NEVER INT64_MAX
#define SK_ALREADY INT64_MIN

/* A value that a cell may show until it expires. A sure one does, unless one above it shows. */
typedef struct sk_prospect {
    sk_slice value;
    int64_t expiry;
    bool sure;
} sk_prospect;

/* The prospects of one cell, from the top. Each outlives every sure one above it. */
typedef struct sk_prospects {
    sk_prospect *list;
    size_t count; /* if above SK_MAX_PROSPECTS, some are left out */
} sk_prospects;

typedef struct sk_future {
    const sk_prospects *cells; /* one for each of the table's */
    int64_t end;               /* the row is surely gone from then on */
    bool lasts;                /* it surely exists for ever */
    sk_row_state likely;       /* each cell's first sure prospect */
    bool still;                /* the row can be nothing but that */
} sk_future;

/* When a cell expires. A TTL of 0 is none. */
static inline int64_t sk_expiry_of(int64_t timestamp, int64_t ttl_ms)
{
    int64_t end;
    if (!ttl_ms) return SK_NEVER;
    if (__builtin_add_overflow(timestamp, ttl_ms, &end)) end = ttl_ms > 0 ? SK_NEVER : SK_ALREADY;
    return SK_MAX(end, SK_ALREADY + 1);
}

/* A row that does not exist and never will. */
#define SK_NO_FUTURE ((sk_future){.end = SK_ALREADY, .still = true})

/* Completes a future whose `cells` are set, and whose `end` and `lasts` count all that may make the
 * row exist. */
sk_status sk_future_finish(sk_future *future, sk_planner *planner, sk_error *err);

/* As sk_plan(). With `restate`, it also puts the entries that do not change. It fails with
 * SIDEKEY_LIMIT if `after` has too many prospects, and leaves the planner's values and bad values
 * as those of the likely row. */
sk_status sk_plan_futures(sk_planner *planner, sk_slice row_key, const sk_future *before,
                          const sk_future *after, bool restate, sk_error *err);

/* What an index's entries depend on, through generated columns too. Cells go by their numbers. */
typedef struct sk_reliance {
    sk_columns cells;
    sk_columns keyed; /* those of them that decide an entry's key, and whether there is one */
    bool dense;       /* a row with none of them may have an entry */
} sk_reliance;

/* Sets planner->reliances, unless they are set: one for each index, if the planner covers it. */
sk_status sk_planner_find_reliances(sk_planner *planner, sk_error *err);

#endif
