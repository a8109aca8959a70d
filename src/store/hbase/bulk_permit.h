/* What lets region servers take files that only their user may read: HBase's secure bulk load.
 *
 * A server makes a *landing*, a folder with a secret name. Then any server moves the files there in
 * the user's name, and from there into the region in its own. Under Kerberos, the first of those
 * moves needs the user's delegation token. */
#ifndef SK_STORE_HBASE_BULK_PERMIT_H
#define SK_STORE_HBASE_BULK_PERMIT_H

#include "store/depot.h"
#include "store/hbase/internal.h"

#include "hfile.pb-c.h"

/* It starts with the first three fields set, and lives in the depot's arena. */
typedef struct sk_bulk_permit {
    sk_hbase_session *session;
    sk_depot *depot;
    const sk_table_name *table;

    char *landing; /* NULL until it is got */
    Skpb__DelegationToken token;
} sk_bulk_permit;

/* Asks a region's server for it, unless it is got already, or the depot needs none. */
sk_status sk_bulk_permit_get(sk_bulk_permit *permit, sk_region *region, sk_error *err);

/* Adds it to a request, which borrows from it. */
void sk_bulk_permit_show(Skpb__BulkLoadRequest *request, sk_bulk_permit *permit);

/* Has the landing removed, as far as that can be done. */
void sk_bulk_permit_return(sk_bulk_permit *permit);

#endif
