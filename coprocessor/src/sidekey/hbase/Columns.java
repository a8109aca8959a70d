package sidekey.hbase;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.util.Bytes;

/** Some of a table's columns, or all that it may ever have. */
final class Columns {
  static final Columns ALL = new Columns().addEverything();

  private final NavigableMap<byte[], NavigableSet<byte[]>> byFamily =
      new TreeMap<>(Bytes.BYTES_COMPARATOR);
  private boolean everything;

  Columns addEverything() {
    everything = true;
    return this;
  }

  void add(byte[] family, byte[] qualifier) {
    byFamily.computeIfAbsent(family, f -> new TreeSet<>(Bytes.BYTES_COMPARATOR)).add(qualifier);
  }

  void addAll(Columns more) {
    everything |= more.everything;
    more.byFamily.forEach((family, all) -> all.forEach(qualifier -> add(family, qualifier)));
  }

  boolean isEverything() {
    return everything;
  }

  Set<byte[]> families() {
    return byFamily.keySet();
  }

  /** Null if it has none of the family. */
  NavigableSet<byte[]> qualifiers(byte[] family) {
    return byFamily.get(family);
  }

  boolean hasAnyOf(Collection<byte[]> families) {
    return everything || families.stream().anyMatch(byFamily::containsKey);
  }

  boolean touchedBy(Map<byte[], List<Cell>> cells) {
    if (everything) return true;
    for (Map.Entry<byte[], List<Cell>> family : cells.entrySet()) {
      NavigableSet<byte[]> qualifiers = byFamily.get(family.getKey());
      if (qualifiers == null) continue;
      for (Cell cell : family.getValue())
        if (isFamilyMarker(cell) || qualifiers.contains(CellUtil.cloneQualifier(cell))) return true;
    }
    return false;
  }

  static boolean isFamilyMarker(Cell cell) {
    Cell.Type type = cell.getType();
    return type == Cell.Type.DeleteFamily || type == Cell.Type.DeleteFamilyVersion;
  }
}
