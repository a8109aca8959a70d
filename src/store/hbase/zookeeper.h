/* Reads one of HBase's znodes, in a ZooKeeper session that lasts one round trip. */
#ifndef SK_STORE_HBASE_ZOOKEEPER_H
#define SK_STORE_HBASE_ZOOKEEPER_H

#include "store/hbase/wire.h"

/* Sets *data to the contents of PARENT/NAME in the arena, without the wrapper that HBase puts
 * around them. They are empty if that znode is missing. If there is no HBase under `parent` at all,
 * that is SIDEKEY_NOT_FOUND. */
sk_status sk_zookeeper_read(sk_slice *data, sk_arena *arena, const char *server, const char *parent,
                            const char *name, uint64_t deadline, sk_error *err);

#endif
