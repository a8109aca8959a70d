package sidekey.hbase;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.ExtendedCell;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.client.PackagePrivateFieldAccessor;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Gives each entry that a scan of a local index returns one more cell, which holds its row as a
 * cell block. That is empty if there is no such row. The reader fetches whatever is left out.
 *
 * <p>The scan asks for this by its attribute: 'J', and then a sized family and a sized qualifier
 * for each cell that is wanted, or nothing for whole rows.
 */
final class Join {
  private static final int MOST_BYTES = 4 << 20; // for one answer

  private final IndexedRegion region;
  private final Scan scan; // of the entries

  static boolean isAskedBy(Scan scan) {
    byte[] asked = scan.getAttribute(Guests.MARK);
    return asked != null && asked.length > 0 && asked[0] == 'J';
  }

  Join(IndexedRegion region, Scan scan) {
    this.region = region;
    this.scan = scan;
  }

  /** The rows are read at the entries' own read point. */
  void complete(List<Result> entries, long readPoint) throws IOException {
    List<byte[]> keys = nameRows(entries);
    NavigableMap<byte[], byte[]> rows = new TreeMap<>(Bytes.BYTES_COMPARATOR);
    for (byte[] key : keys) if (key.length > 0 && region.holds(key)) rows.put(key, null);
    if (rows.isEmpty()) return;
    read(rows, readPoint);
    for (int i = 0, bytes = 0; i < entries.size() && bytes < MOST_BYTES; i++) {
      byte[] row = rows.get(keys.get(i));
      if (row == null) continue;
      entries.set(i, joined(entries.get(i), row));
      bytes += row.length;
    }
  }

  /** Names none if the index is not known here. */
  private List<byte[]> nameRows(List<Result> entries) throws IOException {
    List<byte[]> keys = new ArrayList<>(entries.size());
    Definition definition = region.definition();
    Index index = definition.hasIndexes ? definition.compiled().local(scan.getFamilies()[0]) : null;
    if (index == null) return keys;
    Packer request = new Packer().addLong(index.id);
    for (Result entry : entries) request.addSized(entry.getRow());
    for (ByteBuffer named = definition.compiled().nameRows(request); named.hasRemaining(); )
      keys.add(Packer.takeSized(named));
    return keys;
  }

  /** Other coprocessors see this scan as any other, and may refuse or filter it. */
  private RegionScanner open(byte[] first, byte[] last, long readPoint) throws IOException {
    Scan rows = new Scan().withStartRow(first).withStopRow(last, true);
    rows.setReadType(Scan.ReadType.PREAD).setCacheBlocks(scan.getCacheBlocks());
    ByteBuffer asked = ByteBuffer.wrap(scan.getAttribute(Guests.MARK));
    for (asked.get(); asked.hasRemaining(); )
      rows.addColumn(Packer.takeSized(asked), Packer.takeSized(asked));
    if (!rows.hasFamilies()) region.versions.whole(rows);
    PackagePrivateFieldAccessor.setMvccReadPoint(rows, readPoint);
    region.region.getCoprocessorHost().preScannerOpen(rows);
    return ((Region) region.region).getScanner(rows); // HRegion's own differs between releases
  }

  /** The rows lie close together, so one scanner that seeks ahead beats a Get for each. */
  private void read(NavigableMap<byte[], byte[]> rows, long readPoint) throws IOException {
    try (RegionScanner scanner = open(rows.firstKey(), rows.lastKey(), readPoint)) {
      List<Cell> cells = new ArrayList<>();
      boolean more = scanner.next(cells);
      long bytes = 0;
      for (Map.Entry<byte[], byte[]> row : rows.entrySet()) {
        byte[] key = row.getKey();
        if (more && (cells.isEmpty() || isBefore(cells.get(0), key))) {
          cells.clear();
          scanner.reseek(key);
          more = scanner.next(cells);
        }
        boolean found = !cells.isEmpty() && CellUtil.matchingRows(cells.get(0), key);
        row.setValue(found ? blockOf(cells) : new byte[0]);
        if ((bytes += row.getValue().length) > MOST_BYTES) return;
      }
    }
  }

  private boolean isBefore(Cell cell, byte[] key) {
    return region.region.getCellComparator().compareRows(cell, key, 0, key.length) < 0;
  }

  /** As KeyValueCodec writes them. */
  private static byte[] blockOf(List<Cell> cells) {
    int size = 0;
    for (Cell cell : cells) size = Math.addExact(size, Bytes.SIZEOF_INT + sizeOf(cell));
    byte[] block = new byte[size];
    int at = 0;
    for (Cell cell : cells)
      at =
          KeyValueUtil.appendToByteArray(cell, block, Bytes.putInt(block, at, sizeOf(cell)), false);
    return block;
  }

  private static int sizeOf(Cell cell) {
    return ((ExtendedCell) cell).getSerializedSize(false);
  }

  private static Result joined(Result entry, byte[] row) {
    Cell[] cells = Arrays.copyOf(entry.rawCells(), entry.size() + 1);
    cells[entry.size()] = Questions.answer(entry.getRow(), row);
    return Result.create(cells, null, entry.isStale(), entry.mayHaveMoreCellsInRow());
  }
}
