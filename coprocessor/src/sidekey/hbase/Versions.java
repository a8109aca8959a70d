package sidekey.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.ExtendedCell;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.TagType;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.IsolationLevel;
import org.apache.hadoop.hbase.client.PackagePrivateFieldAccessor;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.regionserver.HStore;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.apache.hadoop.hbase.regionserver.KeyValueScanner;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Reads what a region holds of a row, markers included, and lists it as src/core/versions.h says.
 */
final class Versions {
  private final Region region;
  private final List<byte[]> families; // that make up a row

  /** What starts each family's cells in a list. A descriptor parses its numbers at every call. */
  private final Map<byte[], byte[]> heads = new TreeMap<>(Bytes.BYTES_COMPARATOR);

  Versions(Region region, List<byte[]> families) {
    this.region = region;
    this.families = families;
    for (ColumnFamilyDescriptor family : region.getTableDescriptor().getColumnFamilies()) {
      Packer head = new Packer().addByte((byte) 0).addSized(family.getName());
      head.addInt(family.getMaxVersions());
      head.addLong(ttlOf(family));
      heads.put(family.getName(), head.toBytes());
    }
  }

  /** Whether the cell can bring an older version to light: by deleting just one, or by expiring. */
  static boolean mayExpose(Cell cell) {
    Cell.Type type = cell.getType();
    return type == Cell.Type.Delete || type == Cell.Type.DeleteFamilyVersion || ttlOf(cell) != 0;
  }

  /** In ms, or 0 if its cells live for ever. */
  static long ttlOf(ColumnFamilyDescriptor family) {
    int seconds = family.getTimeToLive();
    return seconds == HConstants.FOREVER || seconds <= 0 ? 0 : seconds * 1000L;
  }

  private static long ttlOf(Cell cell) {
    if (((ExtendedCell) cell).getTagsLength() == 0) return 0;
    return PrivateCellUtil.getTag(cell, TagType.TTL_TAG_TYPE)
        .map(tag -> Math.max(1, Tag.getValueAsLong(tag)))
        .orElse(0L);
  }

  private static long sequenceOf(Cell cell) {
    return ((ExtendedCell) cell).getSequenceId();
  }

  // ---- Listing ----------------------------------------------------------------------------------

  void add(Packer out, List<Cell> cells, boolean stored) {
    Cell last = null;
    for (Cell cell : cells) {
      if (last == null || !CellUtil.matchingFamily(cell, last))
        out.add(heads.get(CellUtil.cloneFamily(cell)));
      last = cell;
      out.addByte(cell.getType().getCode()).addLong(cell.getTimestamp());
      out.addLong(stored ? Math.max(0, sequenceOf(cell)) : Long.MAX_VALUE).addLong(ttlOf(cell));
      int at = out.addInt(cell.getQualifierLength()).extend(cell.getQualifierLength());
      CellUtil.copyQualifierTo(cell, out.array(), at);
      at = out.addInt(cell.getValueLength()).extend(cell.getValueLength());
      CellUtil.copyValueTo(cell, out.array(), at);
    }
  }

  // ---- Reading ----------------------------------------------------------------------------------

  /** Row locks pass on once a write is in the memstore, which is a moment before readers see it. */
  private static Scan ofRow(byte[] row) {
    return new Scan()
        .withStartRow(row)
        .withStopRow(row, true)
        .setIsolationLevel(IsolationLevel.READ_UNCOMMITTED);
  }

  /** A scan that names no family would read the entries of local indexes too. */
  Scan whole(Scan scan) {
    families.forEach(scan::addFamily);
    return scan;
  }

  static Scan raw(Scan scan, Filter filter) {
    if (scan.hasFilter()) filter = new FilterList(scan.getFilter(), filter);
    return scan.setRaw(true).readAllVersions().setFilter(filter);
  }

  /** Adds a row's versions, and returns whether it has any. */
  boolean addStored(Packer out, byte[] row, Columns columns, boolean deep) throws IOException {
    Scan scan = raw(ofRow(row), new VersionFilter(columns, deep));
    boolean any = false;
    for (byte[] family : columns.isEverything() ? families : columns.families())
      any |= addStored(out, row, (HStore) region.getStore(family), scan);
    return any;
  }

  /**
   * Every indexed write pays for this, and most find nothing. So it asks the store itself, and
   * spares the locks, hooks, metrics and tracing of a region's scanner.
   */
  private boolean addStored(Packer out, byte[] row, HStore store, Scan scan) throws IOException {
    if (store == null) return false;
    List<Cell> cells = new ArrayList<>();
    try (KeyValueScanner scanner = store.getScanner(scan, null, Long.MAX_VALUE)) {
      boolean more = true;
      while (more && scanner.peek() != null && CellUtil.matchingRows(scanner.peek(), row))
        more = ((InternalScanner) scanner).next(cells);
      addWithShadowed(out, cells);
    }
    return !cells.isEmpty();
  }

  /** Adds what an ordinary read gives. */
  void addVisible(Packer out, byte[] row) throws IOException {
    List<Cell> cells = new ArrayList<>();
    try (RegionScanner scanner = region.getScanner(whole(ofRow(row)))) {
      scanner.next(cells);
      add(out, cells, true);
    }
  }

  private void addWithShadowed(Packer out, List<Cell> cells) throws IOException {
    add(out, cells, true);
    for (Cell cell : cells) addShadowed(out, cell);
  }

  /**
   * Of several puts with one timestamp even a raw scan gives only the last. Yet if that expires,
   * readers see the one before. A scan from just before it was written finds that one.
   */
  private void addShadowed(Packer out, Cell cell) throws IOException {
    long ttl = ttlOf(cell), before = sequenceOf(cell) - 1;
    while (ttl != 0 && before > 0) {
      Columns column = new Columns();
      column.add(CellUtil.cloneFamily(cell), CellUtil.cloneQualifier(cell));
      Scan scan = raw(ofRow(CellUtil.cloneRow(cell)), new VersionFilter(column, true));
      scan.addFamily(CellUtil.cloneFamily(cell)).setTimestamp(cell.getTimestamp());
      PackagePrivateFieldAccessor.setMvccReadPoint(scan, before);
      List<Cell> found = new ArrayList<>();
      try (RegionScanner scanner = region.getScanner(scan)) {
        scanner.next(found);
        found.removeIf(other -> other.getType() != Cell.Type.Put);
        if (found.isEmpty() || sequenceOf(found.get(0)) > before) return;
        add(out, found, true);
        ttl = ttlOf(found.get(0));
        before = sequenceOf(found.get(0)) - 1;
      }
    }
  }

  /** Makes a build's scan return each row as one answer: its versions. */
  void answerWith(Scan scan, Columns columns) {
    raw(
        scan,
        new VersionFilter(columns, false) {
          @Override
          public boolean hasFilterRow() {
            return true;
          }

          @Override
          public void filterRowCells(List<Cell> cells) throws IOException {
            if (cells.isEmpty()) return;
            Packer out = new Packer();
            addWithShadowed(out, cells);
            Cell answer = Questions.answer(CellUtil.cloneRow(cells.get(0)), out.toBytes());
            cells.clear();
            cells.add(answer);
          }
        });
  }
}
