package sidekey.hbase;

import java.util.ArrayList;
import java.util.Arrays;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.regionserver.MiniBatchOperationInProgress;

/**
 * The entries of local indexes that commit with one row, in its WAL entry.
 *
 * <p>HBase locks the row of each mutation that is added to a mini-batch, and then takes only its
 * cells. So they all travel in one, which has the data row's key: the lock on that is held already,
 * and entries need none of their own.
 */
final class Companions {
  private static final String TTL = "_ttl"; // the attribute behind Mutation.setTTL

  private final byte[] row;
  private Put carrier; // null while there are none

  Companions(byte[] row) {
    this.row = row;
  }

  /** A null value erases the entry. */
  void add(Index index, byte[] key, long version, byte[] value) {
    KeyValue.Type type = value == null ? KeyValue.Type.DeleteColumn : KeyValue.Type.Put;
    if (carrier == null) carrier = new Put(row, true);
    carrier
        .getFamilyCellMap()
        .computeIfAbsent(index.family, family -> new ArrayList<>(2))
        .add(new KeyValue(key, index.family, HConstants.EMPTY_BYTE_ARRAY, version, type, value));
  }

  /** Joins them to one of the row's operations, after whatever other coprocessors have added. */
  void join(MiniBatchOperationInProgress<Mutation> operations, int operation) {
    if (carrier == null) return;
    // The row's cells have their TTL by now. Entries would get it too, and must outlive them.
    operations.getOperation(operation).setAttribute(TTL, null);
    Mutation[] others = operations.getOperationsFromCoprocessors(operation);
    Mutation[] all = others == null ? new Mutation[1] : Arrays.copyOf(others, others.length + 1);
    all[all.length - 1] = carrier;
    operations.addOperationsFromCP(operation, all);
  }
}
