package sidekey.hbase;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.regionserver.HStore;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.regionserver.Region;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.regionserver.Shipper;
import org.apache.hadoop.hbase.regionserver.StoreFileScanner;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The rows of a bulk load in key order, each with what was stored of it before. Open scanners keep
 * both sets of files, whatever is compacted meanwhile. The work is in proportion to the load.
 */
final class LoadedRows implements Closeable {
  static final class Row {
    final byte[] key, before;

    Row(byte[] key, byte[] before) {
      this.key = key;
      this.before = before;
    }
  }

  private final IndexedRegion region;
  private final Collection<byte[]> families;
  private final Set<String> known = new HashSet<>(); // the names of files
  private final List<StoreFileScanner> files = new ArrayList<>();
  private final RegionScanner past;
  private Row ahead; // the last that `past` gave
  private boolean started, pastEnded;
  private Exception lost; // why the load's files are not all there

  /** Comes before the load is visible. */
  LoadedRows(IndexedRegion region, Collection<byte[]> families) throws IOException {
    this.region = region;
    this.families = families;
    for (HStoreFile file : storeFiles()) known.add(file.getPath().getName());
    Scan scan = region.versions.whole(new Scan());
    scan.setReadType(Scan.ReadType.PREAD).setCacheBlocks(false);
    Region stable = region.region; // HRegion's own getScanner has another signature in each release
    past = stable.getScanner(Versions.raw(scan, new VersionFilter(Columns.ALL, false)));
  }

  /** A file that a compaction replaces meanwhile is listed twice rather than never. */
  private List<HStoreFile> storeFiles() {
    List<HStoreFile> all = new ArrayList<>();
    for (byte[] family : families) {
      HStore store = region.region.getStore(family);
      if (store == null) continue; // HBase will refuse the load
      all.addAll(store.getStorefiles());
      all.addAll(store.getCompactedFiles());
    }
    return all;
  }

  /** Comes right after the load. `loaded` is what HBase reports, or null. */
  void findFiles(Map<byte[], List<Path>> loaded) {
    try {
      for (HStoreFile file : storeFiles())
        if (known.add(file.getPath().getName()) && file.isBulkLoadResult())
          files.add(file.getPreadScanner(false, Long.MAX_VALUE, 0, false));
      if (loaded == null) return;
      for (List<Path> paths : loaded.values())
        for (Path path : paths)
          if (!known.contains(path.getName())) lost = new IOException(path + " is gone");
    } catch (RuntimeException e) {
      lost = e;
    }
  }

  /** Empty at the end. */
  List<Row> next(int most) throws IOException {
    if (lost != null) throw new IOException("the loaded files cannot be read", lost);
    if (!started) for (StoreFileScanner file : files) file.seek(KeyValue.LOWESTKEY);
    started = true;
    List<Row> rows = new ArrayList<>();
    for (byte[] key; rows.size() < most && (key = takeKey()) != null; )
      rows.add(new Row(key, before(key)));
    for (StoreFileScanner file : files) file.shipped();
    ((Shipper) past).shipped();
    return rows;
  }

  private byte[] takeKey() throws IOException {
    byte[] least = null;
    for (StoreFileScanner file : files) {
      byte[] key = file.peek() == null ? null : CellUtil.cloneRow(file.peek());
      if (key != null && (least == null || Bytes.compareTo(key, least) < 0)) least = key;
    }
    for (StoreFileScanner file : files)
      while (file.peek() != null && CellUtil.matchingRows(file.peek(), least)) file.next();
    return least;
  }

  private byte[] before(byte[] key) throws IOException {
    if (!pastEnded && (ahead == null || Bytes.compareTo(ahead.key, key) < 0)) {
      List<Cell> cells = new ArrayList<>();
      past.reseek(key);
      past.next(cells);
      pastEnded = cells.isEmpty();
      if (pastEnded) return HConstants.EMPTY_BYTE_ARRAY;
      Packer out = new Packer();
      region.versions.add(out, cells, true);
      ahead = new Row(CellUtil.cloneRow(cells.get(0)), Arrays.copyOf(out.array(), out.size()));
    }
    return ahead != null && Bytes.equals(ahead.key, key)
        ? ahead.before
        : HConstants.EMPTY_BYTE_ARRAY;
  }

  @Override
  public void close() throws IOException {
    for (StoreFileScanner file : files) file.close();
    past.close();
  }
}
