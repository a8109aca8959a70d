/* The HBase store, over HBase's own RPC protocol. */
#ifndef SK_STORE_HBASE_HBASE_H
#define SK_STORE_HBASE_HBASE_H

#include "store/cluster.h"

/* Whether a store's name is an HBase address: a URI, or the path of an XML file. */
bool sk_is_hbase_address(const char *address);

/* Finds the cluster, or fails within seconds with the cause. `options` has every field. */
sk_status sk_hbase_open(sk_store **store, const char *address, const sidekey_options *options,
                        sk_error *err);

/* How its connections are secured: see security/shield.h. */
const struct sk_security *sk_hbase_security(const sk_store *store);

#endif
