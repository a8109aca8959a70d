package sidekey.hbase;

import java.util.NavigableSet;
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
  private NavigableSet<byte[]> wanted; // of its family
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
    if (!sameFamily) {
      wanted = columns.qualifiers(CellUtil.cloneFamily(cell));
      familyMarked = -1;
      skips = 0;
    }
    // Family markers lie among the cells with an empty qualifier, so that column is read whole.
    boolean amongMarkers = cell.getQualifierLength() == 0;
    if (!sameFamily || !CellUtil.matchingQualifier(cell, last)) {
      inDoubt = deep || amongMarkers;
      ended = false;
    }
    last = cell;

    if (!columns.isEverything() && wanted == null) return ReturnCode.NEXT_ROW;
    if (Columns.isFamilyMarker(cell)) {
      familyMarked = Math.max(familyMarked, cell.getTimestamp());
      return ReturnCode.INCLUDE;
    }
    if (!columns.isEverything() && !wanted.contains(CellUtil.cloneQualifier(cell)))
      return amongMarkers ? ReturnCode.SKIP : pass(cell);
    if (ended) return ++skips < SKIPS_BEFORE_SEEKING ? ReturnCode.SKIP : ReturnCode.NEXT_COL;
    inDoubt |= Versions.mayExpose(cell) || cell.getType() != Cell.Type.Put;
    inDoubt |= cell.getTimestamp() <= familyMarked;
    ended = !inDoubt;
    return ReturnCode.INCLUDE;
  }

  private ReturnCode pass(Cell unwanted) {
    if (++skips < SKIPS_BEFORE_SEEKING) return ReturnCode.SKIP;
    boolean isLast = wanted.higher(CellUtil.cloneQualifier(unwanted)) == null;
    return isLast ? ReturnCode.NEXT_ROW : ReturnCode.SEEK_NEXT_USING_HINT;
  }

  @Override
  public Cell getNextCellHint(Cell unwanted) {
    return KeyValueUtil.createFirstOnRow(CellUtil.cloneRow(unwanted),
        CellUtil.cloneFamily(unwanted), wanted.higher(CellUtil.cloneQualifier(unwanted)));
  }
}
