package sidekey.hbase;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;

/**
 * One pass of some rows through the write protocol: it owns their locks, and turns C's plan into
 * entries with versions. It is under way, for those who drain the region, until it is released.
 */
final class Round {
  /** These mirror src/server/hook.h. */
  static final byte PROCEED = 0, ROW_CHANGED = 1, TOO_MANY_PROSPECTS = 2;

  private static final byte LEAVE = 0, PUT = 1;

  /** To be durable before the rows commit. */
  final Entries.Sheaf announces = new Entries.Sheaf();

  /** To follow once they have. */
  final Entries.Sheaf settles = new Entries.Sheaf();

  private final IndexedRegion region;
  private final List<ByteBuffer> locked = new ArrayList<>();
  private final CountDownLatch released = new CountDownLatch(1);
  private final boolean maySettle;
  private long highestVersion;

  /** Whatever it depends on is read after it is listed, so that a drain cannot miss it. */
  Round(IndexedRegion region) {
    this.region = region;
    region.rounds.add(this);
    maySettle = region.loading.get() == 0;
  }

  /** HBase's own lock is shared among plain writes. Rows must be locked in rising order. */
  void lock(byte[] row) throws IOException {
    ByteBuffer key = ByteBuffer.wrap(row);
    region.locks.lock(key);
    locked.add(key);
  }

  void awaitRelease(long deadline) throws IOException {
    try {
      if (!released.await(deadline - Failures.steadyMs(), TimeUnit.MILLISECONDS))
        throw Failures.passing("an earlier write is still under way");
    } catch (InterruptedException e) {
      throw Failures.interrupted();
    }
  }

  void release() {
    locked.forEach(region.locks::unlock);
    locked.clear();
    region.rounds.remove(this);
    released.countDown();
  }

  /**
   * Takes a locked row's floor and steps off a plan. An entry that lies in this region goes to
   * `companions`, as it is to end up. That is null if the row is committed already, and then a step
   * that settles is not announced first.
   */
  void takeSteps(ByteBuffer plan, byte[] row, List<Index> indexes, Companions companions)
      throws IOException {
    long floor = plan.getLong();
    int count = plan.getInt();
    if (count == 0) return;
    long version = region.nextVersion(row, floor);
    highestVersion = Math.max(highestVersion, version);
    for (; count > 0; count--) {
      Index index = indexes.get(plan.get());
      byte[] key = Packer.takeSized(plan), announced = Packer.takeSized(plan);
      byte settling = plan.get();
      byte[] settled = Packer.takeSized(plan);
      if (key.length > HConstants.MAX_ROW_LENGTH)
        throw new DoNotRetryIOException(
            "sidekey: a row key of " + row.length + " bytes is too long for index " + index.name);
      if (!maySettle) settling = LEAVE;
      // A family that is gone has taken its index along, which the definition may not say yet.
      if (index.isLocal && !region.guests.has(index.family)) continue;
      if (index.isLocal && companions != null && region.holds(key)) {
        byte[] value = settling == LEAVE ? announced : settling == PUT ? settled : null;
        companions.add(index, key, version, value);
        continue;
      }
      if (companions != null || settling == LEAVE) announces.put(index, key, version, announced);
      if (settling == PUT) settles.put(index, key, version, settled);
      else if (settling != LEAVE) settles.erase(index, key, version);
    }
  }

  /** Comes before any entry is sent. */
  void reserveVersions() throws IOException {
    if (highestVersion > 0) region.catalog.reserve(highestVersion);
  }
}
