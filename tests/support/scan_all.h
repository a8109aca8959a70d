/* A scan of a whole table, for tests of any layer from the store up. */
#ifndef TESTS_SUPPORT_SCAN_ALL_H
#define TESTS_SUPPORT_SCAN_ALL_H

#include "store/store.h"

static inline sk_status scan_all(sk_reader **reader, sk_session *session,
                                 const sk_stored_table *table, sk_error *err)
{
    static const sk_key_range all = {{NULL, 0}, {NULL, 0}};
    sk_scan scan = {.table = table, .ranges = &all, .range_count = 1};
    return session->ops->scan(reader, session, &scan, err);
}

#endif
