package sidekey.hbase;

import java.util.Iterator;
import java.util.Set;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.filter.FilterBase;

/**
 * Keeps a raw scan, which takes no list of columns, to the ones wanted. Unless it is deep, it also
 * ends each column at its first put if nothing can hide that, so a hot row costs no more than a
 * cold. Stepping over a few cells is much cheaper than seeking past them, above all in a memstore.
 */
class VersionFilter extends FilterBase {
  private static final int SKIPS_BEFORE_SEEKING = 16;

  private final Columns columns;
  private final boolean deep;

  private Cell last;
  private Iterator<byte[]> wanted; // of its family; null if all are
  private byte[] upcoming; // the first of those that is not below its qualifier; null if none is
  private boolean isWanted;
  private long familyMarked; // the highest timestamp of its family's markers
  private boolean inDoubt; // its column has had a marker, or a put that may go
  private boolean ended; // its column's older versions do not matter
  private int skips;

  VersionFilter(Columns columns, boolean deep) {
    this.columns = columns;
    this.deep = deep;
  }

  @Override
  public void reset() {
    last = null;
  }

  @Override
  public ReturnCode filterCell(Cell cell) {
    boolean sameFamily =
        last != null && CellUtil.matchingFamily(cell, last) && CellUtil.matchingRows(cell, last);
    if (!sameFamily && !startFamily(cell)) return ReturnCode.NEXT_ROW;
    // Family markers lie among the cells with an empty qualifier, so that column is read whole.
    boolean amongMarkers = cell.getQualifierLength() == 0;
    if (!sameFamily || !CellUtil.matchingQualifier(cell, last)) {
      isWanted = wanted == null || reach(cell);
      inDoubt = deep || amongMarkers;
      ended = false;
    }
    last = cell;

    if (Columns.isFamilyMarker(cell)) {
      familyMarked = Math.max(familyMarked, cell.getTimestamp());
      return ReturnCode.INCLUDE;
    }
    if (isWanted && !ended) {
      inDoubt |= Versions.mayExpose(cell) || cell.getType() != Cell.Type.Put;
      inDoubt |= cell.getTimestamp() <= familyMarked;
      ended = !inDoubt;
      return ReturnCode.INCLUDE;
    }
    if (amongMarkers || ++skips < SKIPS_BEFORE_SEEKING) return ReturnCode.SKIP;
    if (isWanted) return ReturnCode.NEXT_COL;
    return upcoming == null ? ReturnCode.NEXT_ROW : ReturnCode.SEEK_NEXT_USING_HINT;
  }

  /** Returns false if nothing of the cell's family is wanted. */
  private boolean startFamily(Cell cell) {
    last = null;
    familyMarked = -1;
    skips = 0;
    if (columns.isEverything()) return true;
    Set<byte[]> qualifiers = columns.qualifiers(CellUtil.cloneFamily(cell));
    if (qualifiers == null) return false;
    wanted = qualifiers.iterator();
    upcoming = wanted.next();
    return true;
  }

  /** Moves on to the cell's qualifier, and returns whether that is wanted. */
  private boolean reach(Cell cell) {
    for (; upcoming != null; upcoming = wanted.hasNext() ? wanted.next() : null) {
      int order = CellUtil.compareQualifiers(cell, upcoming, 0, upcoming.length);
      if (order <= 0) return order == 0;
    }
    return false;
  }

  @Override
  public Cell getNextCellHint(Cell unwanted) {
    return KeyValueUtil.createFirstOnRow(
        CellUtil.cloneRow(unwanted), CellUtil.cloneFamily(unwanted), upcoming);
  }
}
