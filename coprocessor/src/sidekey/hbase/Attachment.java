package sidekey.hbase;

import java.nio.charset.StandardCharsets;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;

/** What `sidekey` wrote into a table's descriptor when it attached the coprocessor. */
final class Attachment {
  final TableName table;
  final TableName catalog;
  final byte[] row;
  final long leaseMs;

  /** Equal for the regions that may share a definition. */
  final String identity;

  private Attachment(TableDescriptor descriptor) {
    table = descriptor.getTableName();
    catalog = TableName.valueOf(descriptor.getValue("sidekey.catalog"));
    row = descriptor.getValue("sidekey.row").getBytes(StandardCharsets.UTF_8);
    leaseMs = Long.parseLong(descriptor.getValue("sidekey.lease.ms"));
    identity = table + "/" + descriptor.getValue("sidekey.token");
  }

  /** Whether this is the instance meant: a region has two if it is also loaded statically. */
  static boolean chooses(RegionCoprocessorEnvironment env) {
    String loaded = env.getRegion().getTableDescriptor().getValue("sidekey.loaded");
    return env.getConfiguration().get("sidekey.instance", "static").equals(loaded);
  }

  /** Null if there is none, or it is another table's, as a clone's is. */
  static Attachment of(TableDescriptor descriptor) {
    String table = descriptor.getValue("sidekey.table");
    if (table == null || !TableName.valueOf(table).equals(descriptor.getTableName())) return null;
    return new Attachment(descriptor);
  }

  /** A name without a namespace is in the catalog's. */
  TableName resolve(String name) {
    return name.contains(":")
        ? TableName.valueOf(name)
        : TableName.valueOf(catalog.getNamespaceAsString(), name);
  }
}
