/* Waits for a table's asynchronous indexes. */
#ifndef SK_INDEX_WAIT_H
#define SK_INDEX_WAIT_H

#include <stdatomic.h>

#include "catalog/db.h"

/* As sidekey_wait(), on any store. It fails with SIDEKEY_CANCELLED once *cancelled is set, unless
 * that is NULL. */
sk_status sk_wait(const sk_view *view, uint64_t timeout_ms, const atomic_bool *cancelled,
                  sk_error *err);

#endif
