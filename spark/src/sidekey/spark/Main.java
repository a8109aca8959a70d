package sidekey.spark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** What spark-submit runs. It hands a command to the native library, with Spark as its fleet. */
public final class Main {
  private static final String USAGE =
      "Usage: spark-submit ... sidekey-spark.jar [--store STORE] [--timeout SECONDS] COMMAND\n"
          + "  sql STATEMENT            CREATE INDEX, or ALTER INDEX ... REBUILD\n"
          + "  build INDEX              finish or redo the build of an index\n"
          + "  verify TABLE [--repair]  exit with 0 if it is clean, and with 1 if not";
  private static final int FAULT = 1;
  private static final int FAILED = 2;

  private String address = System.getenv("SIDEKEY_STORE");
  private long timeoutMs;
  private boolean repair;
  private final List<String> words = new ArrayList<>();

  private Main() {}

  private static native void sql(Store store, Fleet fleet, byte[] statement) throws IOException;

  private static native void build(Store store, Fleet fleet, byte[] index) throws IOException;

  /** Returns whether no fault is left. */
  private static native boolean verify(Store store, Fleet fleet, byte[] table, boolean repair)
      throws IOException;

  private static IOException misuse(String what) {
    return new IOException(what + "\n" + USAGE);
  }

  private static String valueOf(String[] option, Iterator<String> rest) throws IOException {
    if (option.length > 1) return option[1];
    if (!rest.hasNext()) throw misuse(option[0] + " needs a value");
    return rest.next();
  }

  private static long milliseconds(String seconds) throws IOException {
    if (!seconds.matches("[1-9][0-9]{0,8}")) throw misuse("--timeout takes whole seconds");
    return 1000 * Long.parseLong(seconds);
  }

  private void parse(String[] args) throws IOException {
    for (Iterator<String> rest = Arrays.asList(args).iterator(); rest.hasNext(); ) {
      String word = rest.next();
      String[] option = word.split("=", 2);
      if (option[0].equals("--store")) address = valueOf(option, rest);
      else if (option[0].equals("--timeout")) timeoutMs = milliseconds(valueOf(option, rest));
      else if (word.equals("--repair")) repair = true;
      else if (word.matches("--?[a-z][^\n]*")) throw misuse("unknown option " + option[0]);
      else words.add(word);
    }
    if (words.size() != 2 || !Arrays.asList("sql", "build", "verify").contains(words.get(0))) {
      throw misuse("expected a command and its one operand");
    }
    if (repair && !words.get(0).equals("verify")) throw misuse("only verify takes --repair");
    if (address == null || address.isEmpty()) throw misuse("no store given");
  }

  private int run() throws IOException {
    Library.require();
    Store store = new Store(address, timeoutMs);
    String command = words.get(0);
    byte[] operand = Library.utf8(words.get(1));
    // Otherwise the stream to each part would hold on to its last fifty blocks.
    SparkConf settings = new SparkConf().setIfMissing("spark.serializer.objectStreamReset", "1");
    try (JavaSparkContext spark = new JavaSparkContext(settings)) {
      Fleet fleet = new Fleet(spark, store);
      if (command.equals("verify")) return verify(store, fleet, operand, repair) ? 0 : FAULT;
      if (command.equals("build")) build(store, fleet, operand);
      else sql(store, fleet, operand);
      return 0;
    }
  }

  public static void main(String[] args) {
    int status = FAILED;
    try {
      Main main = new Main();
      main.parse(args);
      status = main.run();
    } catch (IOException e) {
      System.err.println("sidekey: " + e.getMessage());
    }
    if (status != 0) System.exit(status); // YARN takes any exit for a failure
  }
}
