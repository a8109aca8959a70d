package sidekey.hbase;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * A bulk load into one region. Before its rows are visible, the indexes that it bears on are marked
 * in the catalog, and stop answering. Then its rows' entries are put right in the background, and
 * the marks go. If that is cut short they stay, and the indexes must be built again.
 */
final class BulkLoad {
  private static final byte[] NOTE = {'L'}; // as in src/core/note.h
  private static final byte[] STAMP = Bytes.toBytes("_sk");
  private static final int ROWS_PER_ROUND = 1000;

  private final IndexedRegion region;
  private final Collection<byte[]> families;
  private final byte[] id = Bytes.toBytes(UUID.randomUUID().toString());
  private final List<Index> marked = new ArrayList<>();
  private LoadedRows rows; // null if it bears on no index

  BulkLoad(IndexedRegion region, Collection<byte[]> families) {
    this.region = region;
    this.families = families;
    region.loading.incrementAndGet();
  }

  /** Comes before the load. Whether or not it fails, `loaded` and then `catchUp` must follow. */
  void prepare() throws IOException {
    Definition definition = region.definition();
    if (!definition.hasIndexes) return;
    for (Index index : definition.compiled().indexes)
      if (index.columns.hasAnyOf(families)) marked.add(index);
    if (marked.isEmpty()) return;
    region.catalog.markLoad(marked, id, true);
    region.catalog.outwaitReaders();
    region.awaitWrites();
    rows = new LoadedRows(region, families);
  }

  /** `files` is null if the load failed, which may still have added some. */
  void loaded(Map<byte[], List<Path>> files) {
    if (rows != null) rows.findFiles(files);
    region.loading.decrementAndGet();
  }

  void catchUp() throws IOException {
    try (LoadedRows all = rows) {
      for (List<LoadedRows.Row> some;
          all != null && !(some = all.next(ROWS_PER_ROUND)).isEmpty(); ) {
        List<LoadedRows.Row> these = some;
        region.persist(() -> putRight(these));
      }
    }
    region.persist(() -> region.catalog.markLoad(marked, id, false));
  }

  private void putRight(List<LoadedRows.Row> some) throws IOException {
    Round repair = new Round(region);
    try {
      Definition.Compiled compiled = region.catalog.readDefinition().compiled();
      if (compiled.indexes.isEmpty()) return;
      Packer request = new Packer();
      for (LoadedRows.Row row : some) {
        repair.lock(row.key);
        int part = request.addSized(row.key).open();
        region.versions.addStored(request, row.key, compiled.columns, false);
        request.close(part);
        request.addSized(HConstants.EMPTY_BYTE_ARRAY).addSized(NOTE).addSized(row.before);
      }
      ByteBuffer plan = compiled.plan(request);
      for (LoadedRows.Row row : some) {
        if (plan.get() != Round.PROCEED)
          throw new DoNotRetryIOException(
              "row " + Bytes.toStringBinary(row.key) + " has too many versions");
        plan.getLong();
        repair.takeSteps(plan, row.key, compiled.indexes, null);
      }
      repair.reserveVersions();
    } finally {
      repair.release();
    }
    // A WAL entry that changes nothing proves that this server had the region when it read the
    // rows.
    byte[] family = families.iterator().next();
    region.region.delete(
        new Delete(some.get(0).key).addColumn(family, STAMP, 0).setDurability(Durability.SYNC_WAL));
    region.catalog.server.entries.write(repair.announces, true);
    region.catalog.server.entries.write(repair.settles, false);
  }
}
