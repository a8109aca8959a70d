package sidekey.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * One table's rows in the catalog, as one server knows them.
 *
 * <pre>
 *   name                  d:record   its definition
 *   00 'V' table          d:ceiling  a timestamp that no version of its entries exceeds
 *   00 'L' index id (8)   d:ID       a bulk load that this index lacks
 * </pre>
 *
 * <p>An old definition is safe to use: a build first has every region read it again. So it is
 * renewed in the background, and writes go on while the catalog is away.
 */
final class Catalog {
  private static final byte[] FAMILY = Bytes.toBytes("d");
  private static final byte[] RECORD = Bytes.toBytes("record");
  private static final byte[] CEILING = Bytes.toBytes("ceiling");

  /** How far the ceiling is raised ahead of the clock, or of a version that is ahead already. */
  private static final long CLOCK_LEAD_MS = 60_000, VERSION_LEAD_MS = 1000;

  private static final long BRIEF_MS = 200;

  final Server server;
  final Attachment attachment;
  int regions; // Server's to count

  private volatile Definition definition;
  private long changedAt; // by System.nanoTime()
  private final AtomicLong renewedAt = new AtomicLong(Failures.steadyMs());
  private final AtomicLong ceiling = new AtomicLong();
  private volatile CompletableFuture<?> raising = CompletableFuture.completedFuture(null);

  Catalog(Server server, Attachment attachment) {
    this.server = server;
    this.attachment = attachment;
  }

  private IOException unreachable(IOException cause) {
    return Failures.passing(
        "the catalog " + attachment.catalog + " does not answer: " + Failures.causeOf(cause));
  }

  private CompletableFuture<Result> get(byte[] row) throws IOException {
    return server.table(attachment.catalog).get(new Get(row).setPriority(Server.PRIORITY));
  }

  /** A table that was copied to a cluster without its catalog has no definition. */
  private Result read(byte[] row) throws IOException {
    try {
      return Failures.await(get(row));
    } catch (TableNotFoundException e) {
      return Result.EMPTY_RESULT;
    } catch (IOException e) {
      throw unreachable(e);
    }
  }

  // ---- The definition ---------------------------------------------------------------------------

  /** Returns one that is at least as new as this call. */
  Definition readDefinition() throws IOException {
    long started = System.nanoTime();
    return accept(read(attachment.row), started);
  }

  /** The last one read, of which there must be one. */
  Definition definition() throws IOException {
    long now = Failures.steadyMs(), last = renewedAt.get();
    if (now - last > attachment.leaseMs / 4 && renewedAt.compareAndSet(last, now)) {
      long started = System.nanoTime();
      CompletableFuture<?> read = get(attachment.row).thenAccept(result -> accept(result, started));
      if (now - last > attachment.leaseMs / 2) awaitBriefly(read);
    }
    return definition;
  }

  /** After an idle spell, that spares a write from trying an index that is long gone. */
  private static void awaitBriefly(CompletableFuture<?> read) throws IOException {
    try {
      read.get(BRIEF_MS, TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      IndexObserver.LOG.debug("sidekey: going on with an old definition", e);
    } catch (InterruptedException e) {
      throw Failures.interrupted();
    }
  }

  /**
   * Readings may overlap, and then either may hold the later record. Revisions tell which, except
   * that they start again with a new table, so a reading that began after all others ended wins.
   */
  private synchronized Definition accept(Result result, long started) {
    byte[] record = result.getValue(FAMILY, RECORD);
    if (record == null) record = HConstants.EMPTY_BYTE_ARRAY;
    if (definition == null || !Arrays.equals(record, definition.record)) {
      Definition read = new Definition(record, attachment);
      if (definition == null || read.revision > definition.revision || started - changedAt > 0) {
        definition = read;
        changedAt = System.nanoTime();
      }
    }
    return definition;
  }

  // ---- The ceiling ------------------------------------------------------------------------------

  private byte[] ceilingRow() {
    return Bytes.add(new byte[] {0, 'V'}, attachment.table.getName());
  }

  /** At least every version under which any server has committed a write. */
  long readCeiling() throws IOException {
    Result result = read(ceilingRow());
    return result.isEmpty() ? 0 : result.rawCells()[0].getTimestamp();
  }

  /** Returns once the stored ceiling is at least the version. */
  void reserve(long version) throws IOException {
    long now = System.currentTimeMillis();
    try {
      if (ceiling.get() < now + CLOCK_LEAD_MS / 2) raise(version, now);
      while (ceiling.get() < version) Failures.await(raise(version, now));
    } catch (IOException e) {
      throw unreachable(e);
    }
  }

  /** Reads return the highest timestamp, so a plain put never lowers it. */
  private synchronized CompletableFuture<?> raise(long version, long now) throws IOException {
    if (!raising.isDone()) return raising;
    long wanted = Math.max(now + CLOCK_LEAD_MS, Math.addExact(version, VERSION_LEAD_MS));
    Put put = new Put(ceilingRow()).addColumn(FAMILY, CEILING, wanted, HConstants.EMPTY_BYTE_ARRAY);
    raising =
        server
            .table(attachment.catalog)
            .put(put.setPriority(Server.PRIORITY))
            .thenRun(() -> ceiling.accumulateAndGet(wanted, Math::max));
    return raising;
  }

  // ---- Bulk loads -------------------------------------------------------------------------------

  /** Readers look for marks every quarter of a lease. */
  void outwaitReaders() throws IOException {
    Failures.sleep(attachment.leaseMs / 2);
  }

  /** Both at one timestamp, so that a mark that arrives late cannot outlive its removal. */
  void markLoad(List<Index> indexes, byte[] load, boolean lacking) throws IOException {
    List<Mutation> marks = new ArrayList<>();
    for (Index index : indexes) {
      byte[] row = Bytes.add(new byte[] {0, 'L'}, Bytes.toBytes(index.id));
      marks.add(
          lacking
              ? new Put(row).addColumn(FAMILY, load, 1, attachment.table.getName())
              : new Delete(row).addColumns(FAMILY, load, 1));
    }
    try {
      Failures.await(server.entries.send(attachment.catalog, marks));
    } catch (IOException e) {
      throw unreachable(e);
    }
  }
}
