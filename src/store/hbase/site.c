/* Reads from an hbase-site.xml where a cluster is, and how it is secured. */
#include "store/hbase/address.h"

/* The first of two properties if it is set, and otherwise the second. */
static const char *either(const sk_properties *file, const char *first, const char *second)
{
    return sk_property_raw(file, first) ? first : second;
}

static sk_status read_seeds(sk_address *address, const sk_properties *file, const char *hosts_name,
                            const char *port_name, unsigned port, sk_error *err)
{
    const char *hosts, *port_text;
    SK_TRY(sk_property_get(&hosts, file, hosts_name, "localhost", err));
    SK_TRY(sk_property_get(&port_text, file, port_name, "", err));
    if (*port_text && sk_parse_port(&port, sk_slice_str(port_text), err)) {
        sk_error_prefix(err, "%s", port_name);
        return SIDEKEY_INVALID;
    }
    sk_status status = sk_address_set_seeds(address, file->arena, sk_slice_str(hosts), port, err);
    if (status) sk_error_prefix(err, "%s", hosts_name);
    return status;
}

static sk_status read_zookeeper(sk_address *address, const sk_properties *file, sk_error *err)
{
    const char *znode;
    const char *hosts = either(file, "hbase.client.zookeeper.quorum", "hbase.zookeeper.quorum");
    const char *port = "hbase.zookeeper.property.clientPort";
    if (sk_property_raw(file, "hbase.client.zookeeper.quorum"))
        port = either(file, "hbase.client.zookeeper.property.clientPort", port);
    SK_TRY(read_seeds(address, file, hosts, port, SK_ZOOKEEPER_PORT, err));
    SK_TRY(sk_property_get(&znode, file, "zookeeper.znode.parent", "/hbase", err));
    return sk_address_set_znode(address, file->arena, sk_slice_str(znode), err);
}

sk_status sk_address_read_site(sk_address *address, sk_arena *arena, const char *path,
                               sk_error *err)
{
    sk_properties file = {.arena = arena};
    const char *registry;
    SK_TRY(sk_properties_read(&file, path, err));
    SK_TRY(sk_security_settings_read(&address->security, &file, err));
    SK_TRY(sk_property_get(&registry, &file, "hbase.client.registry.impl", ".ZKConnectionRegistry",
                           err));
    if (strstr(registry, ".ZKConnectionRegistry")) return read_zookeeper(address, &file, err);

    const char *hosts = either(&file, "hbase.masters", "hbase.master.hostname");
    if (strstr(registry, ".RpcConnectionRegistry"))
        hosts = either(&file, "hbase.client.bootstrap.servers", hosts);
    else if (!strstr(registry, ".MasterRegistry"))
        return sk_fail(err, SIDEKEY_INVALID, "Sidekey does not know the registry %s", registry);
    return read_seeds(address, &file, hosts, "hbase.master.port", SK_MASTER_PORT, err);
}
