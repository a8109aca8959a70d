/* Threads that send a table the writes of a Script each, until they are stopped. A write that fails
 * after the client's own retries ends its thread, and fails the next command on the storm. */

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Supplier;
import org.apache.hadoop.hbase.client.Connection;

final class Storm {
  private static final long PATIENCE_SECONDS = 120;

  private final Writes writes;
  private final List<Thread> threads = new ArrayList<>();
  private final AtomicLongArray steps;
  private final Map<String, Long> acknowledged = new ConcurrentSkipListMap<>();
  private volatile boolean stopping;
  private volatile Exception failure;

  Storm(Connection connection, Command command) {
    Map<String, String> options =
        command.options(3, "seed", "threads", "pause", "hot", "overwrites");
    long seed = Long.parseLong(options.getOrDefault("seed", "1"));
    long pause = Long.parseLong(options.getOrDefault("pause", "10"));
    int rows = Integer.parseInt(command.word(2));
    int hotRows = Integer.parseInt(options.getOrDefault("hot", "4"));
    writes = new Writes(connection, new PrintStream(OutputStream.nullOutputStream()));
    steps = new AtomicLongArray(Integer.parseInt(options.getOrDefault("threads", "6")));
    for (int i = 0; i < steps.length(); i++) {
      int number = i;
      Script script = new Script(command.word(1), rows, hotRows, seed * steps.length() + number);
      Supplier<Script.Write> source =
          options.containsKey("overwrites") ? script::overwrite : script::next;
      threads.add(new Thread(() -> run(number, source, pause)));
      threads.get(i).setDaemon(true);
    }
    threads.forEach(Thread::start);
  }

  private void run(int number, Supplier<Script.Write> source, long pause) {
    while (!stopping) {
      Script.Write write = source.get();
      try {
        writes.send(new Command(write.line()));
        acknowledged.merge(write.kind(), 1L, Long::sum);
        steps.incrementAndGet(number);
        Thread.sleep(pause);
      } catch (Exception cause) {
        failure = new Exception(write.line() + ": " + cause, cause);
        return;
      }
    }
  }

  /** Waits until every thread has had that many more writes acknowledged. */
  void advance(long more) throws Exception {
    long[] goals = new long[steps.length()];
    for (int i = 0; i < goals.length; i++) goals[i] = steps.get(i) + more;
    long start = System.nanoTime();
    for (int i = 0; i < goals.length; i++) {
      while (failure == null && steps.get(i) < goals[i]) {
        if (System.nanoTime() - start > TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)) {
          throw new TimeoutException("thread " + i + " makes no progress");
        }
        Thread.sleep(10);
      }
    }
    if (failure != null) throw failure;
  }

  void stop(PrintStream out) throws Exception {
    stopping = true;
    for (Thread thread : threads) thread.join();
    if (failure != null) throw failure;
    acknowledged.forEach((kind, count) -> out.println(kind + " " + count));
  }
}
