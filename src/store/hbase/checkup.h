/* The checks of sidekey_doctor() that only HBase's client can make. */
#ifndef SK_STORE_HBASE_CHECKUP_H
#define SK_STORE_HBASE_CHECKUP_H

#include "store/checkup.h"
#include "store/store.h"

/* All that comes before opening: the settings, the login, the TLS stores and each ZooKeeper server.
 * Returns whether opening is worth a try. */
bool sk_hbase_check_address(const sk_checkup *checkup, const char *text);

/* The master, the version, and each region server with its clock. Returns whether a master
 * answers. */
bool sk_hbase_check_servers(const sk_checkup *checkup, sk_session *session);

#endif
