/* The application whose table is indexed. It reads one command a line, and ends each answer with
 * `done`. Rows have the columns d:g (text), d:n (a long) and d:pad (100 bytes).
 *
 *   pace TABLE RATE BATCHES FIRST
 *       Puts batches of 50 rows on a fixed schedule, at RATE rows a second. The rows are drawn from
 *       100,000 keys, and each gets one of 1,000 groups. Batches are numbered from FIRST. Every fifth
 *       holds a probe: a new row with g = probe and n = that number. For each batch it prints the
 *       number, whether it held a probe, and the System.nanoTime() of its start and its end.
 *   flood TABLE RATE ROWS
 *       Puts new rows in batches of 1,000 from one thread, at RATE rows a second or as fast as HBase
 *       takes them. Row i has the group f and i % 1000. */

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

final class Writer {
  private static final int BATCH = 50;
  private static final int FLOOD_BATCH = 1000;
  private static final int KEYS = 100_000;
  private static final int GROUPS = 1000;
  private static final int PROBE_EVERY = 5;
  private static final int THREADS = 4;
  private static final byte[] FAMILY = {'d'};
  private static final byte[] PAD = Bytes.toBytes("x".repeat(100));

  private final Connection connection;
  private final TableName name;

  private Writer(Connection connection, String table) {
    this.connection = connection;
    name = TableName.valueOf(table);
  }

  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    try (Connection connection = ConnectionFactory.createConnection(HBaseConfiguration.create())) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        String[] words = line.split(" ");
        Writer writer = new Writer(connection, words[1]);
        long rate = Long.parseLong(words[2]);
        if (words[0].equals("flood")) {
          writer.flood(rate, Long.parseLong(words[3]));
        } else {
          writer.pace(rate, Long.parseLong(words[3]), Long.parseLong(words[4]));
        }
        System.out.println("done");
      }
    }
  }

  /** A key starts with a digit that spreads the rows evenly over the regions. */
  private static Put row(String kind, long number, String group, long n) {
    return new Put(Bytes.toBytes(number * 7 % 8 + kind + number))
        .addColumn(FAMILY, Bytes.toBytes("g"), Bytes.toBytes(group))
        .addColumn(FAMILY, Bytes.toBytes("n"), Bytes.toBytes(n))
        .addColumn(FAMILY, Bytes.toBytes("pad"), PAD);
  }

  private void put(List<Put> puts) throws IOException {
    try (Table table = connection.getTable(name)) {
      table.put(puts);
    }
  }

  private Void sendBatch(long number) throws IOException {
    Random random = new Random(number * 0x9E3779B97F4A7C15L);
    boolean probes = number % PROBE_EVERY == 0;
    List<Put> puts = new ArrayList<>();
    if (probes) puts.add(row("p", number, "probe", number));
    while (puts.size() < BATCH) {
      puts.add(row("r", random.nextInt(KEYS), "g" + random.nextInt(GROUPS), number));
    }
    long start = System.nanoTime();
    put(puts);
    long end = System.nanoTime();
    System.out.println(number + " " + (probes ? 1 : 0) + " " + start + " " + end);
    return null;
  }

  private void pace(long rate, long batches, long first) throws Exception {
    ScheduledExecutorService threads = new ScheduledThreadPoolExecutor(THREADS);
    List<Future<Void>> sent = new ArrayList<>();
    for (long i = 0; i < batches; i++) {
      long number = first + i;
      long due = TimeUnit.SECONDS.toNanos(i * BATCH) / rate;
      sent.add(threads.schedule(() -> sendBatch(number), due, TimeUnit.NANOSECONDS));
    }
    threads.shutdown();
    for (Future<Void> batch : sent) batch.get();
  }

  private void flood(long rate, long rows) throws IOException, InterruptedException {
    long start = System.nanoTime();
    for (long i = 0; i < rows; ) {
      TimeUnit.NANOSECONDS.sleep(start + TimeUnit.SECONDS.toNanos(i) / rate - System.nanoTime());
      List<Put> puts = new ArrayList<>();
      for (; puts.size() < FLOOD_BATCH && i < rows; i++) puts.add(row("f", i, "f" + i % GROUPS, i));
      put(puts);
    }
  }
}
