/* Puts the Saboteur on a table, and gives it its orders. */

import java.io.IOException;
import java.io.InputStream;
import java.util.UUID;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CoprocessorDescriptorBuilder;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;

record Sabotage(Admin admin) {
  private static final String CLASS = Saboteur.class.getName();

  /** The jar stays in the cluster's folder, since a server aborts if a table's jar is gone. */
  private Path writeJar() throws IOException {
    String folder = admin.getConfiguration().get("hbase.fs.tmp.dir");
    Path path = new Path(folder, "saboteur-" + UUID.randomUUID() + ".jar");
    try (InputStream code = Saboteur.class.getResourceAsStream(CLASS + ".class");
        JarOutputStream jar =
            new JarOutputStream(path.getFileSystem(admin.getConfiguration()).create(path))) {
      jar.putNextEntry(new JarEntry(CLASS + ".class"));
      code.transferTo(jar);
    }
    return path;
  }

  private void attach(TableName name) throws IOException {
    TableDescriptor table = admin.getDescriptor(name);
    if (table.hasCoprocessor(CLASS)) return;
    CoprocessorDescriptorBuilder saboteur =
        CoprocessorDescriptorBuilder.newBuilder(CLASS)
            .setJarPath(writeJar().toString())
            .setPriority(Coprocessor.PRIORITY_LOWEST);
    admin.modifyTable(
        TableDescriptorBuilder.newBuilder(table).setCoprocessor(saboteur.build()).build());
  }

  void order(TableName name, String order) throws IOException {
    attach(name);
    try (Table table = admin.getConnection().getTable(name)) {
      for (RegionInfo region : admin.getRegions(name)) {
        byte[] row = region.isFirst() ? new byte[1] : region.getStartKey();
        table.get(new Get(row).setAttribute(Saboteur.ATTRIBUTE, Bytes.toBytes(order)));
      }
    }
  }
}
