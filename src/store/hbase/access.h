/* HBase's access control, as store/access.h describes it. */
#ifndef SK_STORE_HBASE_ACCESS_H
#define SK_STORE_HBASE_ACCESS_H

#include "store/access.h"

extern const sk_access_ops sk_hbase_access;

/* access_cells.c */
sk_status sk_hbase_find_protected_cell(const char **found, sk_session *session, const char *table,
                                       sk_error *err);

#endif
