package sidekey.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.hbase.HConstants.OperationStatusCode;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.AsyncTableRegionLocator;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.ipc.RpcCall;
import org.apache.hadoop.hbase.ipc.RpcServer;
import org.apache.hadoop.hbase.regionserver.OperationStatus;
import org.apache.hadoop.hbase.regionserver.Region;

/**
 * Delivers mutations that may be repeated to one table. Those for other servers leave first. Those
 * for this one are applied by the caller's thread meanwhile, with no RPC.
 */
final class Courier {
  private static final int MUTATIONS_PER_CALL = 2000;
  private static final int FEW = 32; // so few durable ones join a convoy

  private final Server server;
  private final TableName table;
  private final Map<Region, List<Mutation>> local = new HashMap<>();
  private final List<CompletableFuture<?>> calls = new ArrayList<>();

  Courier(Server server, TableName table, List<Mutation> mutations) throws IOException {
    this.server = server;
    this.table = table;
    AsyncTableRegionLocator locator = server.connection().getRegionLocator(table);
    Map<ServerName, List<Mutation>> remote = new HashMap<>();
    int located = 0; // without asking hbase:meta, which is left to the client
    for (Mutation mutation : mutations) mutation.setPriority(Server.PRIORITY);
    for (Mutation mutation : mutations) {
      CompletableFuture<HRegionLocation> where = locator.getRegionLocation(mutation.getRow());
      if (!where.isDone() || where.isCompletedExceptionally()) break;
      Region region = server.regions.getRegion(where.join().getRegion().getEncodedName());
      if (region == null)
        remote.computeIfAbsent(where.join().getServerName(), s -> new ArrayList<>()).add(mutation);
      else local.computeIfAbsent(region, r -> new ArrayList<>()).add(mutation);
      located++;
    }
    send(mutations.subList(located, mutations.size()));
    for (Map.Entry<ServerName, List<Mutation>> each : remote.entrySet()) {
      List<Mutation> some = each.getValue();
      if (some.size() <= FEW && some.get(0).getDurability() == Durability.SYNC_WAL)
        calls.add(server.convoys.join(server.table(table), each.getKey(), some));
      else send(some);
    }
  }

  private void send(List<Mutation> all) throws IOException {
    for (int at = 0; at < all.size(); at += MUTATIONS_PER_CALL)
      calls.add(
          call(
              server.table(table), all.subList(at, Math.min(all.size(), at + MUTATIONS_PER_CALL))));
  }

  static CompletableFuture<?> call(AsyncTable<?> table, List<Mutation> all) {
    boolean onePut = all.size() == 1 && all.get(0) instanceof Put;
    return onePut ? table.put((Put) all.get(0)) : table.batchAll(all);
  }

  /** Applies the local ones. The result completes once all are applied. */
  CompletableFuture<?> deliver() throws IOException {
    // They are the server's own writes, not those of the client that its handler is serving.
    Optional<RpcCall> call = RpcServer.unsetCurrentCall();
    try {
      for (Map.Entry<Region, List<Mutation>> each : local.entrySet())
        if (!apply(each.getKey(), each.getValue())) send(each.getValue());
    } finally {
      call.ifPresent(RpcServer::setCurrentCall);
    }
    return CompletableFuture.allOf(calls.toArray(new CompletableFuture<?>[0]));
  }

  private static boolean apply(Region region, List<Mutation> mutations) {
    try {
      for (OperationStatus status : region.batchMutate(mutations.toArray(new Mutation[0])))
        if (status.getOperationStatusCode() != OperationStatusCode.SUCCESS) return false;
      return true;
    } catch (IOException e) {
      return false; // the client finds the region, or the cause
    }
  }
}
