package sidekey.hbase;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.HConstants.OperationStatusCode;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.exceptions.FailedSanityCheckException;
import org.apache.hadoop.hbase.regionserver.MiniBatchOperationInProgress;
import org.apache.hadoop.hbase.regionserver.OperationStatus;
import org.apache.hadoop.hbase.util.Bytes;

/** One of HBase's mini-batches, from before its WAL entry until it is visible. */
final class Batch {
  private static final String NOTE = "sidekey.note", ATOMIC = "sidekey.atomic";
  private static final String CHANGED = "sidekey: the row changed";
  private static final byte OWN_WRITE = 'W', REPAIR = 'R'; // as in src/core/note.h

  /** All that the mini-batch does to one row. */
  private static final class Row {
    final List<Integer> operations = new ArrayList<>(1);
    final List<Cell> cells = new ArrayList<>();
    byte[] note = HConstants.EMPTY_BYTE_ARRAY;
    boolean matters;

    boolean is(byte kind) {
      return note.length > 0 && note[0] == kind;
    }
  }

  private final IndexedRegion region;
  private final MiniBatchOperationInProgress<Mutation> operations;
  private final Round round;
  private final NavigableMap<byte[], Row> rows = new TreeMap<>(Bytes.BYTES_COMPARATOR);
  private boolean repairs, committed;
  private long newestOwnMarker;

  Batch(IndexedRegion region, MiniBatchOperationInProgress<Mutation> operations) {
    this.region = region;
    this.operations = operations;
    round = new Round(region);
  }

  /** A note comes as a cell that HBase would refuse, so that it can never be ignored. */
  static void takeNote(Mutation mutation) {
    List<Cell> cells = mutation.getFamilyCellMap().remove(Questions.FAMILY);
    if (cells != null) mutation.setAttribute(NOTE, CellUtil.cloneValue(cells.get(0)));
  }

  private boolean isPending(int operation) {
    return operations.getOperationStatus(operation).getOperationStatusCode()
        == OperationStatusCode.NOT_RUN;
  }

  // ---- Before the commit ------------------------------------------------------------------------

  /** `results` has the cells that each Increment and Append comes to. */
  void announce(Map<Mutation, Map<byte[], List<Cell>>> results) throws IOException {
    Definition definition = definition();
    for (int i = 0; i < operations.size(); i++) if (isPending(i)) gather(i, definition, results);
    rows.values().removeIf(row -> !row.matters);
    if (rows.isEmpty()) return;

    Definition.Compiled compiled = definition.compiled();
    for (byte[] key : rows.keySet()) round.lock(key);
    Packer request = new Packer();
    for (Map.Entry<byte[], Row> row : rows.entrySet())
      describe(request, row.getKey(), row.getValue(), compiled.columns);
    ByteBuffer plan = compiled.plan(request);
    for (Map.Entry<byte[], Row> row : rows.entrySet()) {
      obey(plan.get(), plan.getLong(), row.getKey(), row.getValue());
      Companions companions = new Companions(row.getKey());
      round.takeSteps(plan, row.getKey(), compiled.indexes, companions);
      List<Integer> own = row.getValue().operations;
      if (!own.isEmpty()) companions.join(operations, own.get(0));
    }
    round.reserveVersions();
    try {
      region.catalog.server.entries.write(round.announces, !repairs);
    } catch (IOException e) {
      if (region.catalog.readDefinition() == definition) throw e;
      throw Failures.passing("the table's indexes changed during the write");
    }
  }

  /** A repair must know whether it may settle, and a guard needs a table that may be brand new. */
  private Definition definition() throws IOException {
    Definition known = region.definition();
    byte[] note = operations.getOperation(0).getAttribute(NOTE);
    boolean renews =
        note != null && (known.record.length == 0 || note.length > 0 && note[0] == REPAIR);
    return renews ? region.catalog.readDefinition() : known;
  }

  private void gather(int i, Definition definition, Map<Mutation, Map<byte[], List<Cell>>> results)
      throws IOException {
    Mutation mutation = operations.getOperation(i);
    if (region.guests.areAll(mutation.getFamilyCellMap().keySet())) return;
    region.guests.spareFrom(mutation);
    if (region.skipsSync(mutation)) {
      if (definition.hasIndexes)
        throw Failures.passing("the table gained an index during the write");
      region.noteUnloggedWrite();
    }
    byte[] note = mutation.getAttribute(NOTE);
    if (note == null && !definition.hasIndexes) return;

    Columns columns = definition.compiled().columns;
    Row row =
        add(i, mutation, results.getOrDefault(mutation, mutation.getFamilyCellMap()), columns);
    if (note != null) row.note = note;
    row.matters |= note != null;
    repairs |= row.is(REPAIR);
    Mutation[] added = operations.getOperationsFromCoprocessors(i);
    if (added != null) for (Mutation each : added) add(i, each, each.getFamilyCellMap(), columns);
  }

  private Row add(
      int operation, Mutation mutation, Map<byte[], List<Cell>> cells, Columns columns) {
    Row row = rows.computeIfAbsent(mutation.getRow(), key -> new Row());
    row.operations.add(operation);
    cells.values().forEach(row.cells::addAll);
    row.matters |= columns.touchedBy(cells);
    return row;
  }

  private void describe(Packer request, byte[] key, Row row, Columns indexed) throws IOException {
    boolean own = row.is(OWN_WRITE);
    boolean deep = !row.is(REPAIR) && row.cells.stream().anyMatch(Versions::mayExpose);
    int part = request.addSized(key).open();
    boolean stored = region.versions.addStored(request, key, own ? Columns.ALL : indexed, deep);
    request.close(part);
    part = request.open();
    region.versions.add(request, row.cells, false);
    request.close(part);
    part = request.addSized(row.note).open();
    if (own && stored) region.versions.addVisible(request, key);
    request.close(part);
  }

  private void obey(byte verdict, long timestamp, byte[] key, Row row) throws IOException {
    if (verdict == Round.TOO_MANY_PROSPECTS) {
      region.requestFlush();
      throw Failures.passing(
          "row "
              + Bytes.toStringBinary(key)
              + " has too many old versions that may come back; a flush has been asked for, and a"
              + " major compaction removes the rest");
    }
    if (verdict == Round.ROW_CHANGED) {
      // HBase tells the caller of an atomic action nothing of its operations' statuses.
      if (operations.getOperation(row.operations.get(0)).getAttribute(ATOMIC) != null)
        throw new FailedSanityCheckException(CHANGED);
      OperationStatus refused =
          new OperationStatus(OperationStatusCode.SANITY_CHECK_FAILURE, CHANGED);
      for (int i : row.operations) operations.setOperationStatus(i, refused);
      row.operations.clear();
    } else if (row.is(OWN_WRITE)) {
      for (Cell cell : row.cells) {
        PrivateCellUtil.setTimestamp(cell, timestamp);
        if (CellUtil.isDelete(cell)) newestOwnMarker = Math.max(newestOwnMarker, timestamp);
      }
    }
  }

  // ---- After it ---------------------------------------------------------------------------------

  /** The rows are durable and in the memstore, unless a later coprocessor took one out. */
  void commit() {
    committed = true;
    for (Row row : rows.values()) for (int i : row.operations) committed &= isPending(i);
    round.release();
  }

  /** With `visible`, readers see the rows. */
  void finish(boolean visible) throws IOException {
    round.release();
    if (!visible || !committed) return;
    Entries entries = region.catalog.server.entries;
    if (repairs) entries.write(round.settles, false);
    else entries.settle(round.settles);
    // A marker also hides the puts of its own millisecond, such as the caller's next.
    long ahead = newestOwnMarker - System.currentTimeMillis();
    if (ahead >= 0) Failures.sleep(Math.min(ahead, 10) + 1);
  }
}
