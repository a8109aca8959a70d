package sidekey.spark;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaSparkContext;

/** Spark's executors as the fleet of src/index/fleet.h. The native library calls these methods. */
final class Fleet {
  private static final long MOMENT_MS = 200;

  private final JavaSparkContext spark;
  private final Store store;
  private Future<List<byte[]>> job;

  Fleet(JavaSparkContext spark, Store store) {
    this.spark = spark;
    this.store = store;
  }

  /** An Integer is its own hash, so each part is a partition. */
  void start(byte[] name, byte[] orders, byte[][] inputs, int parts) {
    Store where = store; // the tasks must not capture `this`
    spark.setJobDescription(new String(name, StandardCharsets.UTF_8));
    job =
        spark
            .parallelize(Arrays.asList(inputs), inputs.length)
            .flatMapToPair(input -> Share.blocksOf(where, orders, input))
            .partitionBy(new HashPartitioner(parts))
            .mapPartitions(blocks -> Share.resultOf(where, orders, blocks))
            .collectAsync();
  }

  /** Returns the results, joined, or null if the job goes on. */
  byte[] await() throws IOException, InterruptedException {
    try {
      ByteArrayOutputStream joined = new ByteArrayOutputStream();
      for (byte[] result : job.get(MOMENT_MS, TimeUnit.MILLISECONDS)) joined.write(result);
      return joined.toByteArray();
    } catch (TimeoutException e) {
      return null;
    } catch (ExecutionException e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof Library.Failure) throw (Library.Failure) cause;
      }
      throw new IOException(e.getMessage(), e);
    }
  }

  void cancel() {
    job.cancel(true);
  }

  /** The first line of what a method here threw. */
  static byte[] describe(Throwable failure) {
    String text = failure instanceof IOException ? failure.getMessage() : failure.toString();
    return Library.utf8(String.valueOf(text).split("\n", 2)[0]);
  }
}
