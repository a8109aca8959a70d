package sidekey.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.CoprocessorEnvironment;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.KeyValueUtil;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.apache.hadoop.hbase.regionserver.MiniBatchOperationInProgress;
import org.apache.hadoop.hbase.regionserver.RegionScanner;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;
import org.apache.hadoop.hbase.wal.WALEdit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sidekey's coprocessor: HBase's hooks, and nothing else. docs/protocol.md explains the protocol.
 *
 * <p>A hook that throws anything but an IOException aborts its server, so each does its work inside
 * `guarded`, or inside `quietly` where a failure must not fail what HBase is doing.
 */
public final class IndexObserver implements RegionCoprocessor, RegionObserver {
  static final Logger LOG = LoggerFactory.getLogger(IndexObserver.class);
  private static final long CLOSE_PATIENCE_MS = 600_000;

  private RegionCoprocessorEnvironment env;
  private boolean chosen;
  private Guests guests;
  private IndexedRegion region; // null unless the table is attached
  private Throwable failedStart;

  // HBase calls all hooks of one mini-batch, or of one bulk load, on one thread.
  private final ThreadLocal<Map<Mutation, Map<byte[], List<Cell>>>> results = new ThreadLocal<>();
  private final ThreadLocal<Batch> batch = new ThreadLocal<>();
  private final ThreadLocal<BulkLoad> load = new ThreadLocal<>();
  private final AtomicInteger unindexedLoads = new AtomicInteger();

  private final Map<InternalScanner, Join> joins = Collections.synchronizedMap(new WeakHashMap<>());

  interface Work {
    void run() throws IOException;
  }

  private void contained(Work work) throws IOException {
    try {
      if (failedStart != null) throw new IllegalStateException("it did not start", failedStart);
      work.run();
    } catch (RuntimeException | Error e) {
      LOG.error("sidekey: the coprocessor failed", e);
      throw new DoNotRetryIOException("sidekey: the coprocessor failed: " + Failures.causeOf(e), e);
    }
  }

  /** Does the work unless the table is known not to be attached. */
  private void guarded(Work work) throws IOException {
    if (region != null || failedStart != null) contained(work);
  }

  private void quietly(String what, Work work) {
    try {
      if (region != null) work.run();
    } catch (IOException | RuntimeException | Error e) {
      LOG.warn("sidekey: {} in {} failed", what, env.getRegionInfo().getRegionNameAsString(), e);
    }
  }

  // ---- Life -------------------------------------------------------------------------------------

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return chosen ? Optional.of(this) : Optional.empty();
  }

  @Override
  @SuppressWarnings("rawtypes")
  public void start(CoprocessorEnvironment environment) {
    try {
      env = (RegionCoprocessorEnvironment) environment;
      guests = new Guests(env.getRegion().getTableDescriptor());
      chosen = Attachment.chooses(env);
      Attachment attachment = chosen ? Attachment.of(env.getRegion().getTableDescriptor()) : null;
      if (attachment != null) region = new IndexedRegion(env, attachment, guests);
    } catch (RuntimeException | Error e) {
      LOG.error("sidekey: the coprocessor did not start, and refuses writes", e);
      failedStart = e;
    }
  }

  @Override
  @SuppressWarnings("rawtypes")
  public void stop(CoprocessorEnvironment environment) {
    quietly("stopping", () -> Server.leave(region.catalog));
  }

  @Override
  public void preOpen(ObserverContext<RegionCoprocessorEnvironment> c) {
    quietly(
        "looking at the descriptor",
        () -> DescriptorFiles.outwaitReaders(env.getConfiguration(), region.catalog.attachment));
    quietly("looking for a truncation", () -> EmptiedRegions.check(env.getConfiguration(), region));
  }

  /** A large load often leads to a split, which would cut its indexing short. */
  @Override
  public void preClose(ObserverContext<RegionCoprocessorEnvironment> c, boolean aborting) {
    long deadline = Failures.steadyMs() + CLOSE_PATIENCE_MS;
    quietly(
        "waiting for bulk loads",
        () -> {
          while (!aborting && unindexedLoads.get() > 0 && Failures.steadyMs() < deadline)
            Failures.sleep(20);
        });
  }

  // ---- Writes -----------------------------------------------------------------------------------

  private static boolean protectsCells(Mutation mutation) {
    return mutation.getACL() != null || mutation.getAttribute("VISIBILITY") != null;
  }

  /** A row that a crash lost would leave its entry behind. Later hooks are too late for this. */
  private void admit(Mutation mutation) throws IOException {
    guarded(
        () -> {
          Batch.takeNote(mutation);
          if (protectsCells(mutation) && region.definition().hasIndexes)
            throw new DoNotRetryIOException(
                "sidekey: an indexed table takes no cell ACLs or visibility labels, since its"
                    + " indexes could not honour them");
          if (region.skipsSync(mutation) && region.definition().hasIndexes)
            mutation.setDurability(Durability.SYNC_WAL);
        });
  }

  @Override
  public void prePut(ObserverContext<RegionCoprocessorEnvironment> c, Put put, WALEdit edit)
      throws IOException {
    admit(put);
  }

  @Override
  public void preDelete(
      ObserverContext<RegionCoprocessorEnvironment> c, Delete delete, WALEdit edit)
      throws IOException {
    admit(delete);
  }

  @Override
  public Result preIncrement(
      ObserverContext<RegionCoprocessorEnvironment> c, Increment increment, WALEdit edit)
      throws IOException {
    admit(increment);
    return null;
  }

  @Override
  public Result preAppend(
      ObserverContext<RegionCoprocessorEnvironment> c, Append append, WALEdit edit)
      throws IOException {
    admit(append);
    return null;
  }

  @Override
  public List<Pair<Cell, Cell>> postIncrementBeforeWAL(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Mutation mutation,
      List<Pair<Cell, Cell>> pairs)
      throws IOException {
    guarded(() -> noteResults(mutation, pairs));
    return pairs;
  }

  @Override
  public List<Pair<Cell, Cell>> postAppendBeforeWAL(
      ObserverContext<RegionCoprocessorEnvironment> c,
      Mutation mutation,
      List<Pair<Cell, Cell>> pairs)
      throws IOException {
    guarded(() -> noteResults(mutation, pairs));
    return pairs;
  }

  /**
   * An Increment or an Append itself holds only the differences. The results are copied, since
   * HBase goes on to wrap a cell that has a TTL, which strips the tags from the one inside.
   */
  private void noteResults(Mutation mutation, List<Pair<Cell, Cell>> pairs) {
    if (results.get() == null) results.set(new IdentityHashMap<>());
    Map<byte[], List<Cell>> cells =
        results.get().computeIfAbsent(mutation, m -> new TreeMap<>(Bytes.BYTES_COMPARATOR));
    for (Pair<Cell, Cell> pair : pairs)
      cells
          .computeIfAbsent(CellUtil.cloneFamily(pair.getSecond()), f -> new ArrayList<>())
          .add(KeyValueUtil.copyToNewKeyValue(pair.getSecond()));
  }

  @Override
  public void preBatchMutate(
      ObserverContext<RegionCoprocessorEnvironment> c, MiniBatchOperationInProgress<Mutation> all)
      throws IOException {
    guarded(
        () -> {
          Map<Mutation, Map<byte[], List<Cell>>> noted = results.get();
          Batch started = new Batch(region, all);
          batch.set(started);
          region.catalog.server.metrics.measure(
              all.size(), () -> started.announce(noted == null ? Collections.emptyMap() : noted));
        });
  }

  /** The locks go here, since the next hook is skipped if another coprocessor's postPut throws. */
  @Override
  public void postBatchMutate(
      ObserverContext<RegionCoprocessorEnvironment> c, MiniBatchOperationInProgress<Mutation> all) {
    quietly(
        "unlocking",
        () -> {
          if (batch.get() != null) batch.get().commit();
        });
  }

  @Override
  public void postBatchMutateIndispensably(
      ObserverContext<RegionCoprocessorEnvironment> c,
      MiniBatchOperationInProgress<Mutation> all,
      boolean success) {
    quietly(
        "settling",
        () -> {
          Batch ended = batch.get();
          batch.set(null);
          results.set(null);
          if (ended != null) ended.finish(success);
        });
  }

  // ---- Bulk loads -------------------------------------------------------------------------------

  @Override
  public void preBulkLoadHFile(
      ObserverContext<RegionCoprocessorEnvironment> c, List<Pair<byte[], String>> files)
      throws IOException {
    try {
      guarded(
          () -> {
            Set<byte[]> families = new TreeSet<>(Bytes.BYTES_COMPARATOR);
            for (Pair<byte[], String> file : files) families.add(file.getFirst());
            if (guests.areAll(families)) return;
            load.set(new BulkLoad(region, families));
            unindexedLoads.incrementAndGet();
            load.get().prepare();
          });
    } catch (IOException e) {
      postBulkLoadHFile(c, files, null);
      throw e;
    }
  }

  @Override
  public void postBulkLoadHFile(
      ObserverContext<RegionCoprocessorEnvironment> c,
      List<Pair<byte[], String>> files,
      Map<byte[], List<Path>> loaded) {
    BulkLoad ended = load.get();
    if (ended == null) return;
    load.remove();
    quietly(
        "ending a bulk load",
        () -> {
          ended.loaded(loaded);
          region.catalog.server.loaders.execute(
              () -> {
                quietly("indexing a bulk load", ended::catchUp);
                unindexedLoads.decrementAndGet();
              });
        });
  }

  // ---- Reads ------------------------------------------------------------------------------------

  @Override
  public void preGetOp(ObserverContext<RegionCoprocessorEnvironment> c, Get get, List<Cell> cells)
      throws IOException {
    guests.hideFrom(get, get.getFamilyMap());
    if (Questions.bytesOf(get) == null) return;
    contained(
        () -> {
          byte[] reply = Questions.reply(get, env, region, unindexedLoads.get());
          if (reply == null) return;
          cells.add(Questions.answer(get.getRow(), reply));
          c.bypass();
        });
  }

  @Override
  public void preScannerOpen(ObserverContext<RegionCoprocessorEnvironment> c, Scan scan)
      throws IOException {
    guests.hideFrom(scan, scan.getFamilyMap());
    if ("versions".equals(Questions.of(scan)))
      guarded(() -> region.versions.answerWith(scan, region.definition().compiled().columns));
  }

  @Override
  public RegionScanner postScannerOpen(
      ObserverContext<RegionCoprocessorEnvironment> c, Scan scan, RegionScanner scanner) {
    if (region != null && Join.isAskedBy(scan)) joins.put(scanner, new Join(region, scan));
    return scanner;
  }

  @Override
  public boolean postScannerNext(
      ObserverContext<RegionCoprocessorEnvironment> c,
      InternalScanner scanner,
      List<Result> entries,
      int limit,
      boolean more) {
    Join join = entries.isEmpty() || guests.areNone() ? null : joins.get(scanner);
    if (join != null)
      quietly(
          "joining", () -> join.complete(entries, ((RegionScanner) scanner).getMvccReadPoint()));
    return more;
  }
}
