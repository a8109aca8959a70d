/* The tool's commands on regions. HBase only starts most of this work, so each awaits its end. */

import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.RegionMetrics;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.util.Bytes;

record Regions(Admin admin, PrintStream out) {
  private static final long PATIENCE_SECONDS = 60;

  /** Repeats a step until it returns true. A busy region refuses, so failures repeat too. */
  private static void until(Callable<Boolean> step) throws Exception {
    long start = System.nanoTime();
    Exception failure = new TimeoutException("not done in " + PATIENCE_SECONDS + " s");
    while (System.nanoTime() - start < TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)) {
      try {
        if (step.call()) return;
      } catch (IOException | ExecutionException refusal) {
        failure = refusal;
      }
      Thread.sleep(100);
    }
    throw failure;
  }

  private List<HRegionLocation> all(TableName table) throws IOException {
    if (!admin.isTableEnabled(table)) throw new DoNotRetryIOException(table + " is disabled");
    try (RegionLocator locator = admin.getConnection().getRegionLocator(table)) {
      return locator.getAllRegionLocations();
    }
  }

  private HRegionLocation holding(TableName table, byte[] row) throws IOException {
    try (RegionLocator locator = admin.getConnection().getRegionLocator(table)) {
      return locator.getRegionLocation(row, true);
    }
  }

  private List<ServerName> servers() throws IOException {
    return admin.getRegionServers().stream().sorted().toList();
  }

  void listServers() throws IOException {
    for (ServerName server : servers()) out.println(server.getPort());
  }

  private static String bound(byte[] key) {
    return key.length == 0 ? "-" : Bytes.toHex(key);
  }

  void list(TableName table) throws IOException {
    for (HRegionLocation at : all(table)) {
      String start = bound(at.getRegion().getStartKey());
      out.println(start + " " + bound(at.getRegion().getEndKey()) + " " + at.getPort());
    }
  }

  void countRequests(TableName table) throws IOException {
    long reads = 0;
    long writes = 0;
    for (ServerName server : servers()) {
      for (RegionMetrics load : admin.getRegionMetrics(server, table)) {
        reads += load.getReadRequestCount();
        writes += load.getWriteRequestCount();
      }
    }
    out.println(reads + " " + writes);
  }

  void move(Command command) throws Exception {
    TableName table = command.table();
    List<ServerName> servers = servers();
    if (servers.size() < 2) throw new IllegalStateException("there is no other server");
    var regions = command.has(2) ? List.of(holding(table, command.row())) : all(table);
    for (HRegionLocation from : regions) {
      ServerName target = servers.get((servers.indexOf(from.getServerName()) + 1) % servers.size());
      until(
          () -> {
            admin.move(from.getRegion().getEncodedNameAsBytes(), target);
            return target.equals(holding(table, from.getRegion().getStartKey()).getServerName());
          });
    }
  }

  void split(Command command) throws Exception {
    TableName table = command.table();
    byte[] row = command.row();
    byte[] start = Type.bytesOf(command.options(3, "at").getOrDefault("at", command.word(2)));
    HRegionLocation parent = holding(table, row);
    if (Bytes.equals(parent.getRegion().getStartKey(), start)) return;
    until(
        () -> {
          shedReferences(parent);
          byte[] name = parent.getRegion().getRegionName();
          admin.splitRegionAsync(name, row).get(PATIENCE_SECONDS, TimeUnit.SECONDS);
          return Bytes.equals(holding(table, row).getRegion().getStartKey(), start);
        });
  }

  void merge(TableName table, byte[] row) throws Exception {
    HRegionLocation first = holding(table, row);
    if (first.getRegion().isLast()) throw new IllegalStateException("there is no next region");
    HRegionLocation second = holding(table, first.getRegion().getEndKey());
    byte[][] names = {first.getRegion().getRegionName(), second.getRegion().getRegionName()};
    until(
        () -> {
          shedReferences(first);
          shedReferences(second);
          admin.mergeRegionsAsync(names, false).get(PATIENCE_SECONDS, TimeUnit.SECONDS);
          return true;
        });
  }

  void truncate(TableName table, byte[] row) throws IOException {
    admin.truncateRegion(holding(table, row).getRegion().getRegionName());
  }

  /** A region that still reads its parent's files can neither split nor merge. */
  private void shedReferences(HRegionLocation at) throws IOException {
    admin.compactRegion(at.getRegion().getRegionName());
  }

  void flush(TableName table) throws IOException {
    for (HRegionLocation at : all(table)) admin.flushRegion(at.getRegion().getRegionName());
  }

  private boolean compactedSince(HRegionLocation at, long time) throws IOException {
    byte[] name = at.getRegion().getRegionName();
    for (RegionMetrics load : admin.getRegionMetrics(at.getServerName())) {
      if (!Bytes.equals(load.getRegionName(), name)) continue;
      return load.getStoreFileCount() == 0 || load.getLastMajorCompactionTimestamp() >= time;
    }
    return false;
  }

  void compact(Command command) throws Exception {
    TableName table = command.table();
    if (!command.options(2, "unflushed").containsKey("unflushed")) flush(table);
    long start = System.currentTimeMillis();
    for (HRegionLocation at : all(table)) {
      byte[] name = at.getRegion().getRegionName();
      until(
          () -> {
            if (admin.getCompactionStateForRegion(name) != CompactionState.NONE) return false;
            if (compactedSince(at, start)) return true;
            admin.majorCompactRegion(name);
            return false;
          });
    }
  }
}
