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
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncTableRegionLocator;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.ipc.RpcCall;
import org.apache.hadoop.hbase.ipc.RpcServer;
import org.apache.hadoop.hbase.regionserver.OperationStatus;
import org.apache.hadoop.hbase.regionserver.Region;

/**
 * Delivers mutations that may be repeated to one table. Those for other servers leave at once.
 * Those for this one are applied by the caller's thread meanwhile, with no RPC.
 */
final class Courier {
  private static final int MUTATIONS_PER_CALL = 2000;

  private final Server server;
  private final TableName table;
  private final Map<Region, List<Mutation>> local = new HashMap<>();
  private final List<CompletableFuture<?>> calls = new ArrayList<>();

  Courier(Server server, TableName table, List<Mutation> mutations) throws IOException {
    this.server = server;
    this.table = table;
    AsyncTableRegionLocator locator = server.connection().getRegionLocator(table);
    List<Mutation> remote = new ArrayList<>();
    boolean located = true; // without asking hbase:meta, which is left to the client
    for (Mutation mutation : mutations) {
      Region region = null;
      if (located) {
        CompletableFuture<HRegionLocation> where = locator.getRegionLocation(mutation.getRow());
        located = where.isDone() && !where.isCompletedExceptionally();
        if (located) region = server.regions.getRegion(where.join().getRegion().getEncodedName());
      }
      (region == null ? remote : local.computeIfAbsent(region, r -> new ArrayList<>()))
          .add(mutation);
    }
    send(remote);
  }

  private void send(List<Mutation> all) throws IOException {
    for (Mutation mutation : all) mutation.setPriority(Server.PRIORITY);
    for (int at = 0; at < all.size(); at += MUTATIONS_PER_CALL) {
      List<Mutation> some = all.subList(at, Math.min(all.size(), at + MUTATIONS_PER_CALL));
      boolean onePut = some.size() == 1 && some.get(0) instanceof Put;
      calls.add(
          onePut ? server.table(table).put((Put) some.get(0)) : server.table(table).batchAll(some));
    }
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
    return CompletableFuture.allOf(calls.toArray(new CompletableFuture<?>[ 0 ]));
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
