/* The tool's commands on whole tables. */

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.SnapshotDescription;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.replication.ReplicationPeerDescription;
import org.apache.hadoop.hbase.util.Bytes;

record Tables(Admin admin, PrintStream out) {
  private static int seconds(String text) {
    return text.equals("forever") ? HConstants.FOREVER : Integer.parseInt(text);
  }

  private static void set(
      TableDescriptorBuilder table, ColumnFamilyDescriptorBuilder family, String key, String text) {
    String own = key.replace(family.getNameAsString() + "/", "");
    if (own.contains("/")) return;
    String[] parts = own.split("\\.", 2);
    switch (parts[0]) {
      case "table" -> table.setValue(parts[1], text);
      case "family" -> family.setValue(parts[1], text);
      case "ttl" -> family.setTimeToLive(seconds(text));
      case "versions" -> family.setMaxVersions(Integer.parseInt(text));
      case "min_versions" -> family.setMinVersions(Integer.parseInt(text));
      case "encoding" -> family.setDataBlockEncoding(DataBlockEncoding.valueOf(text));
      case "compression" -> family.setCompressionType(Compression.Algorithm.valueOf(text));
      case "blocksize" -> family.setBlocksize(Integer.parseInt(text));
      default -> throw new IllegalArgumentException("there is no setting " + key);
    }
  }

  /** The table with the settings applied to the families named, which it gains if need be. */
  private static TableDescriptor changed(
      TableDescriptor before, String families, Map<String, String> settings) {
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(before);
    for (String name : families.split(",")) {
      ColumnFamilyDescriptor old = before.getColumnFamily(Bytes.toBytes(name));
      ColumnFamilyDescriptorBuilder family =
          ColumnFamilyDescriptorBuilder.newBuilder(
              old == null ? ColumnFamilyDescriptorBuilder.of(name) : old);
      settings.forEach((key, text) -> set(table, family, key, text));
      table.removeColumnFamily(Bytes.toBytes(name)).setColumnFamily(family.build());
    }
    return table.build();
  }

  private boolean hasNamespace(String namespace) throws IOException {
    return List.of(admin.listNamespaces()).contains(namespace);
  }

  void create(Command command) throws IOException {
    Map<String, String> settings = command.settings(2);
    String families = settings.remove("families");
    String splits = settings.remove("splits");
    TableDescriptor empty = TableDescriptorBuilder.newBuilder(command.table()).build();
    TableDescriptor table = changed(empty, families == null ? "d" : families, settings);

    String namespace = command.table().getNamespaceAsString();
    if (!hasNamespace(namespace)) {
      admin.createNamespace(NamespaceDescriptor.create(namespace).build());
    }
    if (splits == null) {
      admin.createTable(table);
    } else {
      admin.createTable(
          table, Arrays.stream(splits.split(",")).map(Type::bytesOf).toArray(byte[][]::new));
    }
  }

  void alter(Command command) throws IOException {
    TableDescriptor table = admin.getDescriptor(command.table());
    Map<String, String> settings = command.settings(2);
    String families = settings.remove("families");
    if (families == null) {
      families = table.getColumnFamilyNames().stream().map(Bytes::toString).collect(joining(","));
    }
    admin.modifyTable(changed(table, families, settings));
  }

  private void print(String owner, Map<Bytes, Bytes> values, Map<String, String> configuration) {
    Map<String, String> sorted = new TreeMap<>(configuration);
    values.forEach((key, value) -> sorted.put(key.toString(), value.toString()));
    sorted.forEach((key, value) -> out.println(owner + " " + key + " " + value));
  }

  void describe(TableName name) throws IOException {
    TableDescriptor table = admin.getDescriptor(name);
    print("table", table.getValues(), Map.of("ENABLED", "" + admin.isTableEnabled(name)));
    for (ColumnFamilyDescriptor family : table.getColumnFamilies()) {
      print("family " + family.getNameAsString(), family.getValues(), family.getConfiguration());
    }
  }

  void list(String namespace) throws IOException {
    if (!hasNamespace(namespace)) return;
    for (TableName name : admin.listTableNamesByNamespace(namespace)) out.println(name);
  }

  void disable(TableName name) throws IOException {
    if (admin.isTableEnabled(name)) admin.disableTable(name);
  }

  void enable(TableName name) throws IOException {
    admin.enableTable(name);
  }

  void drop(TableName name) throws IOException {
    disable(name);
    admin.deleteTable(name);
  }

  void dropNamespace(String namespace) throws IOException {
    if (!hasNamespace(namespace)) return;
    for (SnapshotDescription snapshot : admin.listSnapshots()) {
      if (snapshot.getTableName().getNamespaceAsString().equals(namespace)) {
        admin.deleteSnapshot(snapshot.getName());
      }
    }
    for (ReplicationPeerDescription peer : admin.listReplicationPeers()) {
      if (peer.getPeerConfig().getClusterKey().endsWith("/" + namespace)) {
        admin.removeReplicationPeer(peer.getPeerId());
      }
    }
    for (TableName name : admin.listTableNamesByNamespace(namespace)) drop(name);
    admin.deleteNamespace(namespace);
  }

  void truncate(Command command) throws IOException {
    boolean keepSplits = "keep".equals(command.options(2, "splits").get("splits"));
    disable(command.table());
    admin.truncateTable(command.table(), keepSplits);
  }

  /** Snapshots share one space of names, so the table's is made part of each. */
  private static String snapshotName(TableName table, String name) {
    return table.getNameAsString().replace(':', '.') + "." + name;
  }

  void snapshot(TableName table, String name) throws IOException {
    admin.snapshot(snapshotName(table, name), table);
  }

  void cloneSnapshot(TableName table, String name, String clone) throws IOException {
    admin.cloneSnapshot(snapshotName(table, name), TableName.valueOf(clone));
  }

  void restore(TableName table, String name) throws IOException {
    disable(table);
    admin.restoreSnapshot(snapshotName(table, name));
    enable(table);
  }
}
