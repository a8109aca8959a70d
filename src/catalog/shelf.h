/* The catalog's own table: values by key, each replaced only if it is still what was read. An empty
 * value is an absent one. A table's record is under its name in lower case, and keys that start
 * with a zero byte hold other things. */
#ifndef SK_CATALOG_SHELF_H
#define SK_CATALOG_SHELF_H

#include "store/store.h"

extern const sk_stored_table sk_shelf;

/* Replaces the contents of `value`. */
sk_status sk_shelf_get(sk_buf *value, sk_session *session, sk_slice key, sk_error *err);

/* Sets *swapped unless the value is no longer `before`. */
sk_status sk_shelf_swap(bool *swapped, sk_session *session, sk_slice key, sk_slice before,
                        sk_slice after, sk_error *err);

/* Creates the table on a cluster that lacks it. */
sk_status sk_shelf_prepare(sk_session *session, sk_error *err);

#endif
