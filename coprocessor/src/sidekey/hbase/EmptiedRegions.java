package sidekey.hbase;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.CommonFSUtils;
import org.apache.hadoop.hbase.wal.WALSplitUtil;

/**
 * Notices the truncation of a single region, which leaves its table's state and descriptor alone.
 * Such a region opens as if for the first time, as none of a table with a sound index ever does.
 */
final class EmptiedRegions {
  private static final byte[] MARK = Bytes.toBytes("emptied");

  private EmptiedRegions() {}

  /** Comes before the region opens. Its indexes get the mark of a load that is never indexed. */
  static void check(Configuration settings, IndexedRegion region) throws IOException {
    if (!isBlank(settings, region)) return;
    Failures.await(
        region.catalog.server.loaders.submit(
            () -> {
              region.persist(() -> mark(region.catalog));
              return null;
            }));
  }

  /** An opening leaves a sequence id behind, and a split or a merge gives its regions one. */
  private static boolean isBlank(Configuration settings, IndexedRegion region) throws IOException {
    TableName table = region.catalog.attachment.table;
    String name = region.region.getRegionInfo().getEncodedName();
    Path logs = CommonFSUtils.getWALRegionDir(settings, table, name);
    if (WALSplitUtil.getMaxRegionSequenceId(logs.getFileSystem(settings), logs) >= 0) return false;
    Path folder =
        new Path(CommonFSUtils.getTableDir(CommonFSUtils.getRootDir(settings), table), name);
    for (byte[] family : region.region.getTableDescriptor().getColumnFamilyNames())
      if (folder.getFileSystem(settings).exists(new Path(folder, Bytes.toString(family))))
        return false;
    return true;
  }

  private static void mark(Catalog catalog) throws IOException {
    Definition definition = catalog.readDefinition();
    if (!definition.hasIndexes) return;
    catalog.markLoad(definition.compiled().indexes, MARK, true);
    catalog.outwaitReaders();
  }
}
