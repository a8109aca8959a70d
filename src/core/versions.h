/* What a row may come to be, told from the cells and delete markers that HBase holds of it.
 *
 * A row can change with no write. A cell expires; a major compaction drops a marker and so reveals
 * a later put that it hid; a compaction drops a surplus version that a delete or an expiry had
 * exposed. So each column has a list of *prospects*, of which readers see one or none. Nothing here
 * says which that is now: where there is a choice, entries are hints, and readers look.
 *
 * The coprocessor lists a row's *versions* so, with big-endian numbers, and sizes in 4 bytes:
 *
 *     versions = (family cell*)*
 *     family   = 0 (1) | sized name | most versions kept (4) | TTL in ms, or 0 (8)
 *     cell     = HBase's type (1) | timestamp (8) | sequence (8) | own TTL in ms, or 0 (8)
 *                | sized qualifier | sized value
 *
 * Cells come in any order, and a family may come twice. A write's own cells have the sequence
 * INT64_MAX. Of two puts alike in timestamp and sequence the later in the list counts, and a marker
 * hides for good every put whose sequence is not above its own. A column may be cut short below a
 * put that no marker covers and that has no TTL of its own, unless the write could change that. */
#ifndef SK_CORE_VERSIONS_H
#define SK_CORE_VERSIONS_H

#include "core/future.h"

typedef struct sk_versions {
    sk_future future;
    int64_t newest_put, newest_marker; /* timestamps; INT64_MIN if there is none */
} sk_versions;

/* Reads two lists as one. Unless `restamp` is NULL, it is the timestamp of all that is `written`.
 */
sk_status sk_versions_read(sk_versions *out, sk_planner *planner, sk_slice stored, sk_slice written,
                           const int64_t *restamp, sk_error *err);

/* As sk_plan(), for a row that has the versions `before` and then `after`. It fails with
 * SIDEKEY_LIMIT past SK_MAX_PROSPECTS, and with SIDEKEY_CORRUPT if a list is malformed. */
sk_status sk_plan_versions(sk_planner *planner, sk_slice row_key, sk_slice before, sk_slice after,
                           sk_error *err);

#endif
