package sidekey.hbase;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.regionserver.OnlineRegions;
import org.apache.hadoop.hbase.security.User;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * What the regions of one server share: a connection, background threads and the catalog's state.
 * It lasts while any of them is open. Nothing is asked of the cluster before the first write, so
 * regions open in any order.
 */
final class Server {
  /**
   * Selects HBase's priority handlers, which data writes do not use. Writes to indexes and to the
   * catalog call nothing further, so servers that wait for each other always get an answer.
   */
  static final int PRIORITY = HConstants.ADMIN_QOS;

  private static final Map<ServerName, Server> RUNNING = new HashMap<>();

  final ScheduledExecutorService timer = Executors.newScheduledThreadPool(1, threads("settle"));
  final ExecutorService loaders = Executors.newFixedThreadPool(2, threads("bulk-load"));
  final Entries entries = new Entries(this);
  final Convoys convoys = new Convoys();
  final OnlineRegions regions;
  final Metrics metrics;

  private final ServerName name;
  private final Configuration settings;
  private final Map<String, Catalog> catalogs = new HashMap<>();
  private volatile CompletableFuture<AsyncConnection> connection;

  private Server(RegionCoprocessorEnvironment env) {
    name = env.getServerName();
    regions = env.getOnlineRegions();
    metrics = new Metrics(env.getMetricRegistryForRegionServer());
    settings = HBaseConfiguration.create(env.getConfiguration());
    // Enough to follow a region that moves. A handler must not sit out a dead server's recovery.
    settings.setInt(HConstants.HBASE_CLIENT_RETRIES_NUMBER, 5);
    settings.setLong(HConstants.HBASE_CLIENT_PAUSE, 20);
    settings.setLong(HConstants.HBASE_CLIENT_OPERATION_TIMEOUT, Failures.PATIENCE_MS);
    settings.setLong(HConstants.HBASE_RPC_TIMEOUT_KEY, Failures.PATIENCE_MS);
  }

  private static ThreadFactory threads(String job) {
    return work -> {
      Thread thread = new Thread(work, "sidekey-" + job);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Counts one more open region of the table. */
  static Catalog join(RegionCoprocessorEnvironment env, Attachment attachment) {
    synchronized (RUNNING) {
      Server server = RUNNING.computeIfAbsent(env.getServerName(), name -> new Server(env));
      Catalog catalog =
          server.catalogs.computeIfAbsent(
              attachment.identity, id -> new Catalog(server, attachment));
      catalog.regions++;
      return catalog;
    }
  }

  static void leave(Catalog catalog) {
    Server server = catalog.server;
    synchronized (RUNNING) {
      if (--catalog.regions == 0) server.catalogs.remove(catalog.attachment.identity);
      if (!server.catalogs.isEmpty()) return;
      RUNNING.remove(server.name);
    }
    server.loaders.shutdown();
    server.timer.execute(server::close);
  }

  private void close() {
    try {
      entries.flushSettling();
      if (connection != null) Failures.await(connection).close();
    } catch (IOException e) {
      IndexObserver.LOG.warn("sidekey: closing the connection failed", e);
    } finally {
      timer.shutdown();
    }
  }

  AsyncConnection connection() throws IOException {
    if (connection == null || connection.isCompletedExceptionally()) connect();
    return Failures.await(connection);
  }

  /** As the server itself, whichever user's call is the first to need it. */
  private synchronized void connect() throws IOException {
    if (connection == null || connection.isCompletedExceptionally())
      connection =
          ConnectionFactory.createAsyncConnection(
              settings, User.create(UserGroupInformation.getLoginUser()));
  }

  AsyncTable<?> table(TableName table) throws IOException {
    return connection().getTable(table);
  }
}
