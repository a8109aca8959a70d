/* Where a cluster is, as its address or its hbase-site.xml says. Nothing here touches the network.
 *
 *     hbase+zk://HOST[:PORT][,...][/ZNODE]     ZooKeeper; by default port 2181 and /hbase
 *     hbase+rpc://HOST[:PORT][,...]            masters or region servers; by default port 16000
 *     PATH.xml
 *
 * Each may end in ?KEY=VALUE&..., with the keys namespace, maintenance, lease_ms and zookeeper,
 * and after a file that asks for Kerberos also keytab and principal. */
#ifndef SK_STORE_HBASE_ADDRESS_H
#define SK_STORE_HBASE_ADDRESS_H

#include "store/hbase/client.h"
#include "store/hbase/security/settings.h"

enum { SK_ZOOKEEPER_PORT = 2181, SK_MASTER_PORT = 16000 };

typedef struct sk_address {
    const char **seeds; /* "host:port" of each server that can say where the others are */
    size_t seed_count;
    const char *znode; /* without a final slash; NULL if the seeds are HBase's own servers */
    const char *space; /* the namespace of the tables that name none */
    sk_maintenance maintenance;
    uint64_t lease_ms;
    /* ZooKeeper as the servers reach it, "host:port,...", and HBase's znode; NULL if not known. */
    const char *quorum, *quorum_znode;
    sk_security_settings security;
} sk_address;

/* The result lives in the arena. */
sk_status sk_address_parse(sk_address *address, sk_arena *arena, const char *text, sk_error *err);

/* Puts a table's name in `space` unless it names its own. Fails as sk_hbase_resolve() does. */
sk_status sk_table_name_parse(sk_table_name *name, sk_arena *arena, const char *space,
                              const char *table, sk_error *err);

/* ---- Between address.c and site.c ------------------------------------------------------------ */

sk_status sk_parse_port(unsigned *port, sk_slice text, sk_error *err);
sk_status sk_address_set_seeds(sk_address *address, sk_arena *arena, sk_slice list,
                               unsigned default_port, sk_error *err);
sk_status sk_address_set_znode(sk_address *address, sk_arena *arena, sk_slice znode, sk_error *err);

/* Sets the seeds, the znode and the security from an hbase-site.xml. */
sk_status sk_address_read_site(sk_address *address, sk_arena *arena, const char *path,
                               sk_error *err);

#endif
