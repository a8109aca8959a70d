/* Creates HBase tables, and brings them into the same state before they are measured. */

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.filter.RandomRowFilter;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.util.Bytes;

record Tables(Admin admin) {
  /** Replaces any table of that name. The splits are as Bytes.toStringBinary writes them. */
  void create(TableName name, Iterator<String> splits) throws IOException {
    if (!Arrays.asList(admin.listNamespaces()).contains(name.getNamespaceAsString())) {
      admin.createNamespace(NamespaceDescriptor.create(name.getNamespaceAsString()).build());
    }
    if (admin.tableExists(name)) {
      admin.disableTable(name);
      admin.deleteTable(name);
    }
    List<byte[]> keys = new ArrayList<>();
    splits.forEachRemaining(split -> keys.add(Bytes.toBytesBinary(split)));
    admin.createTable(
        TableDescriptorBuilder.newBuilder(name)
            .setColumnFamily(
                ColumnFamilyDescriptorBuilder.newBuilder(Stock.FAMILY)
                    .setDataBlockEncoding(DataBlockEncoding.ROW_INDEX_V1)
                    .setBloomFilterType(BloomType.ROW)
                    .build())
            .build(),
        keys.toArray(byte[][]::new));
  }

  /** Leaves the tables that match with one file per store, and that in the block cache. */
  void tidy(String pattern) throws IOException, InterruptedException {
    TableName[] names = admin.listTableNames(Pattern.compile(pattern, Pattern.CASE_INSENSITIVE));
    for (TableName name : names) {
      admin.flush(name);
      admin.majorCompact(name);
    }
    // A compaction that is queued does not show yet, so it takes several quiet looks.
    for (int quiet = 0; quiet < 5; quiet = isCompacting(names) ? 0 : quiet + 1) {
      Thread.sleep(250);
    }
    for (TableName name : names) {
      try (Table table = admin.getConnection().getTable(name);
          ResultScanner none = table.getScanner(new Scan().setFilter(new RandomRowFilter(-1)))) {
        none.next();
      }
    }
  }

  private boolean isCompacting(TableName[] names) throws IOException {
    for (TableName name : names) {
      try {
        if (admin.getCompactionState(name) != CompactionState.NONE) {
          return true;
        }
      } catch (NullPointerException e) {
        return true; // which is what HBase throws while one of the regions splits
      }
    }
    return false;
  }
}
