package sidekey.hbase;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Query;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The families of a table that hold local indexes, and keeping them out of everyone else's way. The
 * descriptor alone tells which they are, so they stay hidden in a clone, and without the catalog.
 */
final class Guests {
  /** Marks such a family, and is the attribute of a read that is meant for one. */
  static final String MARK = "sidekey.guest";

  /** The table's other families. */
  final List<byte[]> hosts = new ArrayList<>();

  private final Set<byte[]> families = new TreeSet<>(Bytes.BYTES_COMPARATOR);

  Guests(TableDescriptor table) {
    for (ColumnFamilyDescriptor family : table.getColumnFamilies())
      (family.getValue(Bytes.toBytes(MARK)) == null ? hosts : families).add(family.getName());
  }

  boolean areNone() {
    return families.isEmpty();
  }

  boolean has(byte[] family) {
    return families.contains(family);
  }

  /** Whether a write to these families is one of entries, which needs no indexing itself. */
  boolean areAll(Collection<byte[]> written) {
    return !families.isEmpty() && !written.isEmpty() && families.containsAll(written);
  }

  /** HBase has given every family to a read that named none, and would do so again. */
  void hideFrom(Query read, Map<byte[], ?> named) {
    if (families.isEmpty() || read.getAttribute(MARK) != null) return;
    for (byte[] family : families)
      if (named.size() > 1) named.remove(family);
      else if (named.containsKey(family)) read.setColumnFamilyTimeRange(family, 0, 0);
  }

  /** Deleting a row marks every family, which would take an entry that has the same key along. */
  void spareFrom(Mutation mutation) {
    if (mutation instanceof Delete) families.forEach(mutation.getFamilyCellMap()::remove);
  }
}
