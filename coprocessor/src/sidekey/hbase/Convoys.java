package sidekey.hbase;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.util.Pair;

/**
 * Lets handlers share calls, which cost far more than a few entries do. A *route* is a table on
 * another server. It has one call under way, and whatever comes meanwhile travels in the next. So a
 * lone write never waits, and a server that hangs holds up only what is meant for it.
 */
final class Convoys {
  private static final class Convoy {
    final List<Mutation> mutations = new ArrayList<>();
    final CompletableFuture<Object> arrival = new CompletableFuture<>();
  }

  /** For each route with a call under way, the next. */
  private final Map<Pair<TableName, ServerName>, Convoy> forming = new HashMap<>();

  /** The result completes once the whole convoy is applied, and fails if any of it fails. */
  CompletableFuture<?> join(AsyncTable<?> table, ServerName to, List<Mutation> mutations) {
    Pair<TableName, ServerName> route = new Pair<>(table.getName(), to);
    Convoy convoy;
    boolean busy;
    synchronized (this) {
      busy = forming.containsKey(route);
      convoy = forming.computeIfAbsent(route, r -> new Convoy());
      convoy.mutations.addAll(mutations);
    }
    if (!busy) depart(table, route);
    return convoy.arrival;
  }

  private void depart(AsyncTable<?> table, Pair<TableName, ServerName> route) {
    Convoy convoy;
    synchronized (this) {
      convoy = forming.remove(route);
      if (convoy.mutations.isEmpty()) return;
      forming.put(route, new Convoy());
    }
    CompletableFuture.completedFuture(convoy.mutations)
        .thenCompose(all -> Courier.call(table, all))
        .whenComplete(
            (result, failure) -> {
              depart(table, route);
              if (failure == null) convoy.arrival.complete(null);
              else convoy.arrival.completeExceptionally(failure);
            });
  }
}
