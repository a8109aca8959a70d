/* One input or one part of a fleet's job: see fleet.h. The work is that of build.c, freight.c and
 * verify.c; this only packs what they yield into blocks, and unpacks those. */
#ifndef SK_INDEX_SHARE_H
#define SK_INDEX_SHARE_H

#include "catalog/db.h"

typedef struct sk_share sk_share;

/* Takes over the db, even if it fails. `is_wanted` is asked often, and may stop the work. */
sk_status sk_share_open(sk_share **share, sidekey_db *db, sk_slice orders,
                        bool (*is_wanted)(void *context), void *context, sk_error *err);
void sk_share_close(sk_share *share); /* takes NULL */

/* Reads an input. Then each call for the next block sets one, which lives until the next call, and
 * is empty at the end. */
sk_status sk_share_map(sk_share *share, sk_slice input, sk_error *err);
sk_status sk_share_next(sk_slice *block, size_t *part, sk_share *share, sk_error *err);

/* Takes each block of a part, and then finishes that. The result lives as long as the share. */
sk_status sk_share_take(sk_share *share, sk_slice block, sk_error *err);
sk_status sk_share_reduce(sk_slice *result, sk_share *share, sk_error *err);

#endif
