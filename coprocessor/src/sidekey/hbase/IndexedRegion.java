package sidekey.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.regionserver.FlushLifeCycleTracker;
import org.apache.hadoop.hbase.regionserver.HRegion;

/** What one open region of an attached table keeps: its locks, versions and work under way. */
final class IndexedRegion {
  private static final int STRIPES = 1024;
  private static final long RETRY_MS = 120_000, PAUSE_MS = 500;

  final HRegion region;
  final Catalog catalog;
  final Guests guests;
  final Versions versions;
  final Mailbox mailbox; // null but in the table's first region
  final RowLocks locks = new RowLocks();
  final Set<Round> rounds = ConcurrentHashMap.newKeySet();

  /**
   * Bulk loads that are about to become visible. No write can know its row then, so none settles.
   */
  final AtomicInteger loading = new AtomicInteger();

  private final AtomicLongArray lastVersions = new AtomicLongArray(STRIPES); // by a hash of the row
  private volatile long inherited = -1; // the table's ceiling when the region's first entry was due
  private volatile boolean hasReadDefinition;
  private volatile boolean hasUnloggedWrites;

  IndexedRegion(RegionCoprocessorEnvironment env, Attachment attachment, Guests guests) {
    region = (HRegion) env.getRegion();
    this.guests = guests;
    versions = new Versions(region, guests.hosts);
    mailbox = env.getRegionInfo().isFirst() ? new Mailbox() : null;
    catalog = Server.join(env, attachment);
  }

  boolean holds(byte[] row) {
    return region.getRegionInfo().containsRow(row);
  }

  /** The first reading is the region's own, as it may have been away while an index was drained. */
  Definition definition() throws IOException {
    if (hasReadDefinition) return catalog.definition();
    Definition definition = catalog.readDefinition();
    hasReadDefinition = true;
    return definition;
  }

  /** The clock, but above the floor and above every version that the locked row has ever had. */
  long nextVersion(byte[] row, long floor) throws IOException {
    if (inherited < 0) inherited = catalog.readCeiling();
    if (floor >= Long.MAX_VALUE - Integer.MAX_VALUE)
      throw new DoNotRetryIOException("sidekey: an entry has a timestamp that no write can exceed");
    long least = Math.max(System.currentTimeMillis(), Math.max(floor, inherited) + 1);
    return lastVersions.updateAndGet(
        Arrays.hashCode(row) & (STRIPES - 1), last -> Math.max(least, last + 1));
  }

  /** For background work, which has no client to retry it. */
  void persist(IndexObserver.Work work) throws IOException {
    for (long started = Failures.steadyMs(); ; Failures.sleep(PAUSE_MS)) {
      try {
        work.run();
        return;
      } catch (IOException e) {
        boolean hopeless = e instanceof DoNotRetryIOException || region.isClosed();
        if (hopeless || Failures.steadyMs() - started > RETRY_MS) throw e;
      }
    }
  }

  // ---- Durability -------------------------------------------------------------------------------

  boolean skipsSync(Mutation mutation) {
    Durability durability = mutation.getDurability();
    if (durability == Durability.USE_DEFAULT)
      durability = region.getTableDescriptor().getDurability();
    return durability == Durability.SKIP_WAL || durability == Durability.ASYNC_WAL;
  }

  void noteUnloggedWrite() {
    hasUnloggedWrites = true;
  }

  void requestFlush() throws IOException {
    region.requestFlush(FlushLifeCycleTracker.DUMMY);
  }

  // ---- Draining ---------------------------------------------------------------------------------

  /** Returns once every write that is under way now has failed, or is visible. */
  void awaitWrites() throws IOException {
    long deadline = Failures.steadyMs() + Failures.PATIENCE_MS;
    for (Round round : new ArrayList<>(rounds)) round.awaitRelease(deadline);
    region.getMVCC().await();
  }

  /** Afterwards, whatever was written without knowing today's indexes is visible and durable. */
  synchronized void drain() throws IOException {
    catalog.readDefinition().compiled();
    if (loading.get() > 0) throw Failures.passing("a bulk load is under way");
    awaitWrites();
    if (!hasUnloggedWrites) return;
    hasUnloggedWrites = false;
    boolean flushed = false;
    try {
      flushed = region.flush(true).getResult() != HRegion.FlushResult.Result.CANNOT_FLUSH;
    } finally {
      if (!flushed) noteUnloggedWrite();
    }
    if (!flushed) throw Failures.passing("the region cannot flush its unlogged writes just now");
  }
}
