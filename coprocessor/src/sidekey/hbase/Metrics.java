package sidekey.hbase;

import java.io.IOException;
import org.apache.hadoop.hbase.metrics.Counter;
import org.apache.hadoop.hbase.metrics.MetricRegistry;
import org.apache.hadoop.hbase.metrics.Timer;

/**
 * One server's figures, which HBase publishes beside its own: docs/monitoring.md lists them. HBase
 * keeps the registry while any region runs the coprocessor, and so for as long as a Server lasts.
 */
final class Metrics {
  final Counter durableEntries, journaledEntries, settles, droppedSettles;
  private final Counter mutations, refusedMutations;
  private final Timer announceTime;

  Metrics(MetricRegistry registry) {
    mutations = registry.counter("Mutations");
    refusedMutations = registry.counter("RefusedMutations");
    durableEntries = registry.counter("DurableEntries");
    journaledEntries = registry.counter("JournaledEntries");
    settles = registry.counter("Settles");
    droppedSettles = registry.counter("DroppedSettles");
    announceTime = registry.timer("AnnounceTime");
  }

  /** Runs all that the coprocessor does for a mini-batch before its commit. */
  void measure(int size, IndexObserver.Work announce) throws IOException {
    long started = System.nanoTime();
    Counter outcome = refusedMutations;
    try {
      announce.run();
      outcome = mutations;
    } finally {
      outcome.increment(size);
      announceTime.updateNanos(System.nanoTime() - started);
    }
  }
}
