/* Tickets: the versions of what asynchronous indexes hold. A table's tickets follow the clock, but
 * no two are equal and each is above all that were taken before. The latest is kept beside the
 * catalog:
 *
 *     key     00 | 'T' | the table's id
 *     value   format (1) | ticket (8 bytes) | random (8), which tells its taker from another */
#ifndef SK_INDEX_TICKET_H
#define SK_INDEX_TICKET_H

#include "catalog/db.h"

sk_status sk_ticket_take(int64_t *ticket, const sk_view *view, sk_error *err);

/* 0 if none was ever taken. */
sk_status sk_ticket_latest(int64_t *ticket, const sk_view *view, sk_error *err);

/* For a table that is being dropped. */
sk_status sk_ticket_forget(const sk_view *view, sk_error *err);

#endif
