package sidekey.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.util.Bytes;

/** Carries entries to their tables: durably while a write waits, or later and expendably. */
final class Entries {
  private static final byte[] QUALIFIER = HConstants.EMPTY_BYTE_ARRAY;
  private static final byte[] PENDING = {1};
  private static final int LONGEST_CAUSE = 200;
  private static final long OUTAGE_MS = 1000, SETTLE_DELAY_MS = 10, MOST_SETTLING_BYTES = 32 << 20;

  private final Server server;
  private Map<TableName, List<Mutation>> settling = new HashMap<>();
  private final AtomicLong settlingBytes = new AtomicLong(); // waiting, or on their way

  Entries(Server server) {
    this.server = server;
  }

  /** Mutations by index. */
  static final class Sheaf {
    private final Map<Index, List<Mutation>> byIndex = new LinkedHashMap<>();

    void put(Index index, byte[] key, long version, byte[] value) {
      add(index, new Put(key, true).addColumn(index.family, QUALIFIER, version, value));
    }

    void erase(Index index, byte[] key, long version) {
      add(index, new Delete(key).addColumns(index.family, QUALIFIER, version));
    }

    int size() {
      int size = 0;
      for (List<Mutation> all : byIndex.values()) size += all.size();
      return size;
    }

    private void add(Index index, Mutation mutation) {
      byIndex.computeIfAbsent(index, i -> new ArrayList<>()).add(mutation);
    }
  }

  /** Why an index could not be written. */
  static final class Outage {
    final long at = Failures.steadyMs();
    final String cause;
    final boolean lasting; // it will not end by itself

    Outage(String cause, boolean lasting) {
      this.cause = cause;
      this.lasting = lasting;
    }
  }

  CompletableFuture<?> send(TableName table, List<Mutation> all) throws IOException {
    return new Courier(server, table, all).deliver();
  }

  // ---- Durably ----------------------------------------------------------------------------------

  /** Returns once all are durable. With `journaling`, an index's journal may stand in for it. */
  void write(Sheaf sheaf, boolean journaling) throws IOException {
    Map<Index, Courier> couriers = new HashMap<>();
    for (Index index : sheaf.byIndex.keySet()) {
      Outage outage = index.outage;
      boolean isOut = outage != null && Failures.steadyMs() - outage.at < OUTAGE_MS;
      if (isOut && journaling && index.journal != null) continue;
      sheaf.byIndex.get(index).forEach(mutation -> mutation.setDurability(Durability.SYNC_WAL));
      couriers.put(index, new Courier(server, index.table, sheaf.byIndex.get(index)));
    }
    Map<Index, CompletableFuture<?>> calls = new HashMap<>();
    for (Index index : couriers.keySet()) calls.put(index, couriers.get(index).deliver());
    for (Index index : sheaf.byIndex.keySet()) {
      Outage outage =
          calls.containsKey(index) ? await(calls.get(index), index.table) : index.outage;
      if (outage == null) continue;
      index.outage = outage;
      if (!journaling || index.journal == null) throw refusal(index, outage.cause, outage);
      Outage second = await(journal(index, sheaf.byIndex.get(index), outage), index.journal);
      if (second != null) throw refusal(index, outage.cause + ", and " + second.cause, second);
      server.metrics.journaledEntries.increment(sheaf.byIndex.get(index).size());
    }
    server.metrics.durableEntries.increment(sheaf.size());
  }

  private CompletableFuture<?> journal(Index index, List<Mutation> announced, Outage outage)
      throws IOException {
    String cause = outage.cause.substring(0, Math.min(outage.cause.length(), LONGEST_CAUSE));
    byte[] value = Bytes.add(PENDING, Bytes.toBytes(cause));
    List<Mutation> puts = new ArrayList<>();
    for (Mutation each : announced) {
      long version = each.getFamilyCellMap().get(index.family).get(0).getTimestamp();
      Put put = new Put(each.getRow(), true).addColumn(index.family, QUALIFIER, version, value);
      puts.add(put.setDurability(Durability.SYNC_WAL));
    }
    return send(index.journal, puts);
  }

  /** Null if the call succeeds. */
  private Outage await(CompletableFuture<?> call, TableName table) {
    try {
      Failures.await(call);
      return null;
    } catch (IOException failure) {
      try {
        if (Failures.await(server.connection().getAdmin().isTableDisabled(table)))
          return new Outage("table " + table + " is disabled", true);
      } catch (TableNotFoundException e) {
        return new Outage("table " + table + " does not exist", true);
      } catch (IOException e) {
        failure.addSuppressed(e);
      }
      return new Outage("table " + table + " does not answer: " + Failures.causeOf(failure), false);
    }
  }

  private static IOException refusal(Index index, String cause, Outage outage) {
    String message =
        "the row was not written, since index " + index.name + " could not be: " + cause;
    if (!outage.lasting) return Failures.passing(message);
    return new DoNotRetryIOException(
        "sidekey: " + message + ". To go on without it: ALTER INDEX " + index.name + " DISABLE");
  }

  // ---- Expendably -------------------------------------------------------------------------------

  /**
   * Sends them soon, with others and without a WAL entry, or drops them if too many are waiting.
   */
  void settle(Sheaf sheaf) {
    boolean drops = settlingBytes.get() > MOST_SETTLING_BYTES;
    (drops ? server.metrics.droppedSettles : server.metrics.settles).increment(sheaf.size());
    if (sheaf.byIndex.isEmpty() || drops) return;
    for (List<Mutation> all : sheaf.byIndex.values()) settlingBytes.addAndGet(bytesOf(all));
    synchronized (this) {
      if (settling.isEmpty())
        server.timer.schedule(this::sendSettling, SETTLE_DELAY_MS, TimeUnit.MILLISECONDS);
      for (Map.Entry<Index, List<Mutation>> each : sheaf.byIndex.entrySet())
        settling
            .computeIfAbsent(each.getKey().table, t -> new ArrayList<>())
            .addAll(each.getValue());
    }
  }

  private static long bytesOf(List<Mutation> mutations) {
    long bytes = 0;
    for (Mutation mutation : mutations) bytes += mutation.heapSize();
    return bytes;
  }

  private CompletableFuture<?> sendSettling() throws IOException {
    Map<TableName, List<Mutation>> taken;
    synchronized (this) {
      taken = settling;
      settling = new HashMap<>();
    }
    CompletableFuture<?> all = CompletableFuture.completedFuture(null);
    for (Map.Entry<TableName, List<Mutation>> table : taken.entrySet()) {
      long bytes = bytesOf(table.getValue());
      table.getValue().forEach(mutation -> mutation.setDurability(Durability.SKIP_WAL));
      CompletableFuture<?> call = send(table.getKey(), table.getValue());
      all = CompletableFuture.allOf(all, call.handle((r, e) -> settlingBytes.addAndGet(-bytes)));
    }
    return all;
  }

  void flushSettling() throws IOException {
    Failures.await(sendSettling());
  }
}
