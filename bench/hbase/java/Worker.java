/* The worker for all that runs in a JVM. It obeys the commands that driver/workers.py describes. */

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.util.Tool;

final class Worker {
  private final Configuration settings = HBaseConfiguration.create();
  private final ExecutorService pool = Executors.newCachedThreadPool();
  private final Connection connection;
  private final Tables tables;

  private Worker() throws IOException {
    connection = ConnectionFactory.createConnection(settings);
    tables = new Tables(connection.getAdmin());
  }

  private Session open(String engine, Shape shape, String table) throws IOException, SQLException {
    return switch (engine) {
      case "model" -> new Model(shape);
      case "stock" -> new Stock(connection, shape, table);
      case "recipe" -> new Recipe(connection, shape, table);
      case "phoenix" -> new Phoenix(settings, shape, table, false);
      case "phoenix-in" -> new Phoenix(settings, shape, table, true);
      default -> Pooled.open(engine, shape, table);
    };
  }

  private void execute(String text) throws SQLException {
    try (java.sql.Connection phoenix = Phoenix.connect(settings);
        Statement statement = phoenix.createStatement()) {
      statement.execute(text);
    }
  }

  /**
   * Runs Phoenix's IndexTool in this JVM, and returns the entries that it found valid. It is
   * reached by name, so that compiling needs none of Phoenix's jars.
   */
  private long verify(String table, String index) throws Exception {
    Class<?> type = Class.forName("org.apache.phoenix.mapreduce.index.IndexTool");
    Tool tool = (Tool) type.getConstructor().newInstance();
    String scratch = System.getProperty("java.io.tmpdir") + "/index-tool";
    tool.setConf(new Configuration(settings));
    tool.getConf().set("hadoop.tmp.dir", scratch);
    tool.getConf().set("mapreduce.jobtracker.staging.root.dir", scratch + "/staging");
    String[] arguments = {"-dt", table, "-it", index, "-v", "ONLY", "-runfg", "-op", scratch};
    if (tool.run(arguments) != 0) {
      throw new IOException("IndexTool failed on " + index);
    }
    String group = "org.apache.phoenix.mapreduce.index.PhoenixIndexToolJobCounters";
    Job job = (Job) type.getMethod("getJob").invoke(tool);
    return job.getCounters().findCounter(group, "BEFORE_REBUILD_VALID_INDEX_ROW_COUNT").getValue();
  }

  private String obey(Iterator<String> fields) throws Exception {
    String command = fields.next(), subject = fields.next();
    switch (command) {
      case "run" -> {
        String table = fields.next();
        Round round = new Round(fields);
        return round.run(pool, () -> open(subject, round.shape, table));
      }
      case "verify" -> {
        return Long.toString(
            verify(subject, subject + "_by_owner") + verify(subject, subject + "_by_state"));
      }
      case "sql" -> execute(subject);
      case "create" -> tables.create(TableName.valueOf(subject), fields);
      case "tidy" -> tables.tidy(subject);
      default -> throw new IllegalArgumentException("there is no command " + command);
    }
    return "";
  }

  public static void main(String[] arguments) {
    PrintStream replies = System.out;
    System.setOut(System.err);
    try {
      Worker worker = new Worker();
      BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line; (line = commands.readLine()) != null; ) {
        replies.println(worker.obey(List.of(line.split("\t")).iterator()));
      }
    } catch (Exception | LinkageError failure) {
      failure.printStackTrace();
      System.exit(2);
    }
    System.exit(0); // the clients' threads would keep it alive
  }
}
